//! The rows of `sweep --rows`.

use std::path::Path;

use skirmish_base::number::exact_text;

use super::grid::{self, Cell, Header, Request};
use super::plain::{Filled, Spellings, column_paths, filled_rows, is_bare_share_of_hp, kind_at, marks};
use crate::diagnostic::Diagnostic;
use crate::scenario::{Node, Sources, Value, ValueKind, paths, without_operator};
use crate::{Error, Files};

/// The paths that head a sheet of a sweep's points, and each row's values as `--set` takes them. An empty
/// one leaves its path as it is.
pub fn read_points(
    files: &dyn Files,
    path: &Path,
    root: &Node,
) -> Result<(Vec<String>, Vec<Vec<String>>), Error> {
    points(files, path, root, &mut Sources::default(), |_, _| {})
}

/// If a point's first error comes from a cell of this sheet, adds the cell's position to the error's advice.
pub fn trace_to_points(files: &dyn Files, path: &Path, root: &Node, mut error: Error) -> Error {
    let site = error.problems.first().and_then(|problem| problem.site.as_ref());
    let faulty = site.map(|site| error.sources.get(site.span).text.as_str());
    let mut sources = Sources::default();
    let mut found = None;
    let _ = points(files, path, root, &mut sources, |[knob, value], cell| {
        let is_match =
            faulty == Some(&format!("{knob}={value}")) || knob == "variant" && faulty == Some(value);
        found = found.or(is_match.then_some(cell.site.span));
    });
    if let Some((span, advice)) = found.zip(error.advice.as_mut()) {
        *advice += &format!(" (see {}, {})", sources.get(span).name, sources.cell(span).unwrap_or_default());
    }
    error
}

/// `see` is shown the path and value of each cell.
fn points(
    files: &dyn Files,
    path: &Path,
    root: &Node,
    sources: &mut Sources,
    mut see: impl FnMut([&str; 2], &Cell),
) -> Result<(Vec<String>, Vec<Vec<String>>), Error> {
    let mut problems = Vec::new();
    let spellings = Spellings::of(&[root]);
    let is_path = |cell: &str| {
        let path = spellings.path(cell);
        let is_section = |(first, _): (&str, &str)| {
            paths::holds_names(first) || ["teams", "rules", "campaign"].contains(&first)
        };
        cell == "variant"
            || paths::is_param(root, without_operator(&path).0)
            || path.split_once('.').is_some_and(is_section)
    };
    let header = Header::having(is_path, "a param or a path such as units.goblin.hp");
    let grid = grid::read(Request::of(files, path), &header, sources)?;
    let paths = column_paths(&grid, &spellings, &mut problems);
    for (cell, path) in grid.header().iter().zip(&paths) {
        let Some(path) = path.as_ref().filter(|path| *path != "variant") else { continue };
        let keys = paths::keys_of(root, without_operator(path).0);
        if !keys.iter().any(|key| paths::is_pattern(key)) {
            problems.extend(paths::check_names(root, &keys, &cell.site).err().map(|problem| Diagnostic {
                remedy: format!("{} (a column of notes has # before its header)", problem.remedy),
                ..problem
            }));
        }
    }
    let rows = filled_rows(&grid, &paths, &mut problems);
    let marks = marks(&grid, &[], &rows);
    let knobs: Vec<_> = paths.iter().flatten().cloned().collect();
    let mut written = |(path, _, cell): &Filled| {
        let is_list = path.contains('.') && matches!(kind_at(&[], path), Some(ValueKind::List(_)));
        let value = match marks.value(cell) {
            Ok(Value::Number(_))
                if path.contains('.') && is_bare_share_of_hp(path.trim_end_matches(['+', '-']), cell) =>
            {
                cell.text.clone()
            }
            Ok(Value::Number(number)) => exact_text(number),
            Ok(Value::Bool(flag)) => flag.to_string(),
            Ok(_) if is_list && !cell.text.starts_with('[') => format!("[{}]", cell.text.replace('|', ",")),
            Ok(_) => cell.text.clone(),
            Err(problem) => {
                problems.push(problem);
                String::new()
            }
        };
        see([path, &value], cell);
        value
    };
    let mut point = |row: &Vec<Filled>| {
        knobs
            .iter()
            .map(|knob| row.iter().find(|(path, ..)| path == knob).map(&mut written).unwrap_or_default())
            .collect()
    };
    let points = rows.iter().map(&mut point).collect();
    if problems.is_empty() { Ok((knobs, points)) } else { Err(Error::new(problems, sources)) }
}

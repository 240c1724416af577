//! A sheet whose headers are the format's own keys, and whose cells are as a scenario would have them.

use std::collections::{BTreeMap, BTreeSet};

use skirmish_base::number::{exact_text, round_to_15_digits};

use super::grid::{Cell, Grid};
use super::values::{self, DecimalMarks};
use crate::diagnostic::{Diagnostic, Site, Span};
use crate::scenario::keys::is_hp_amount;
use crate::scenario::tree::{check_path, check_size};
use crate::scenario::{Node, Table, Value, ValueKind, without_operator};

/// Every key that these trees have, to tell how a header in capitals is spelt.
pub struct Spellings<'a>(BTreeSet<&'a str>);

impl<'a> Spellings<'a> {
    pub fn of(trees: &[&'a Node]) -> Self {
        let mut keys = BTreeSet::new();
        let mut open = trees.to_vec();
        while let Some(node) = open.pop() {
            for (key, inner) in node.children() {
                keys.insert(key);
                open.push(inner);
            }
        }
        Spellings(keys)
    }

    /// Converts a header to a path, spelling each key as the scenario does, or else in lower case like the
    /// format's keys.
    pub fn path(&self, header: &str) -> String {
        let spelt = |key: &str| {
            let key = key.split_whitespace().collect::<Vec<_>>().join("_");
            let small = key.to_lowercase();
            let known = self
                .0
                .get(key.as_str())
                .or(self.0.get(small.as_str()))
                .or_else(|| self.0.iter().find(|known| known.to_lowercase() == small));
            known.map_or(small, |known| known.to_string())
        };
        let (path, operator) = without_operator(header);
        path.split('.').map(spelt).collect::<Vec<_>>().join(".") + &String::from_iter(operator)
    }
}

/// A cell that is not empty, and the path and header of its column.
pub type Filled<'a> = (&'a str, &'a Cell, &'a Cell);

/// Returns the path of each column. It is `None` if the header is empty or begins with `#`.
pub fn column_paths(
    grid: &Grid,
    spellings: &Spellings,
    problems: &mut Vec<Diagnostic>,
) -> Vec<Option<String>> {
    let mut paths: Vec<Option<String>> = Vec::new();
    for cell in grid.header() {
        let header = Some(&cell.text).filter(|text| !cell.is_empty() && !text.starts_with('#'));
        let path = header
            .filter(|text| check_path(text, &cell.site).map_err(|problem| problems.push(problem)).is_ok())
            .map(|text| spellings.path(text));
        let holds = |outer: &str, inner: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if let Some(path) = &path
            && let Some(other) = paths.iter().flatten().find(|other| holds(path, other) || holds(other, path))
        {
            problems.push(Diagnostic::error(
                &cell.site,
                format!("another column already gives `{other}`"),
                "remove one, or begin its header with #",
            ));
        }
        paths.push(path);
    }
    paths
}

/// Leaves out the rows that begin with a `#` remark.
pub fn filled_rows<'a>(
    grid: &'a Grid,
    paths: &'a [Option<String>],
    problems: &mut Vec<Diagnostic>,
) -> Vec<Vec<Filled<'a>>> {
    let is_remark = |row: &&Vec<Cell>| {
        paths[0].is_some() && row[0].text.starts_with('#') && values::text(&row[0]).is_ok()
    };
    let mut rows = Vec::new();
    for row in grid.body().filter(|row| !is_remark(row)) {
        let mut filled = Vec::new();
        for (column, cell) in row.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            match (grid.header().get(column).filter(|header| !header.is_empty()), paths.get(column)) {
                (Some(header), Some(Some(path))) => filled.push((path.as_str(), header, cell)),
                (Some(_), _) => {}
                (None, _) => problems.push(Diagnostic::error(&cell.site, "this cell has no header above it", "give its column one, with # before it for notes; in a CSV file, a cell with a comma in it goes in quotes")),
            }
        }
        rows.extend((!filled.is_empty()).then_some(filled));
    }
    rows
}

/// What the format has under a column's path. `within` is the path of the row itself.
pub fn kind_at(within: &[&str], path: &str) -> Option<ValueKind> {
    if path == "name" {
        Some(ValueKind::Text)
    } else {
        ValueKind::at(within.iter().copied().chain(path.split('.')))
    }
}

pub fn marks(grid: &Grid, within: &[&str], rows: &[Vec<Filled>]) -> DecimalMarks {
    let may_be_number = |(path, ..): &&Filled| !matches!(kind_at(within, path), Some(ValueKind::Text));
    DecimalMarks::of(grid, rows.iter().flatten().filter(may_be_number).map(|(_, _, cell)| *cell))
}

fn list(text: &str, site: &Site) -> Value {
    let item = |item: &str| {
        let start = site.span.start + (item.as_ptr() as usize - text.as_ptr() as usize);
        Node::new(
            Value::Text(item.to_owned()),
            &Site { span: Span { start, end: start + item.len(), ..site.span }, ..site.clone() },
        )
    };
    Value::List(text.split('|').map(str::trim).filter(|item| !item.is_empty()).map(item).collect())
}

/// Returns whether a row looks like a total: it has a name such as `Sum`, and only numbers besides.
fn is_total(name: &Cell, row: &[Filled], marks: &DecimalMarks) -> bool {
    let is_number =
        |(path, _, cell): &Filled| *path == "name" || matches!(marks.value(cell), Ok(Value::Number(_)));
    values::is_summary_word(&name.text) && row.iter().all(is_number)
}

/// A bare percentage for an amount of hp must stay text, so that the checker rejects it as it does in a
/// scenario.
pub fn is_bare_share_of_hp(path: &str, cell: &Cell) -> bool {
    cell.text.ends_with('%')
        && is_hp_amount(path.rsplit('.').next().unwrap_or(path))
        && !path.contains("stats.")
}

fn formula(
    cell: &Cell,
    path: &str,
    marks: &DecimalMarks,
    spellings: &Spellings,
) -> Result<Value, Diagnostic> {
    let text = cell.text.to_lowercase();
    if ["n/a", "-", "–", "—", "?"].contains(&text.as_str()) && !(spellings.0.contains("n") && text == "n/a")
    {
        let message = format!("`{}` is not a number", cell.text);
        return Err(Diagnostic::error(
            &cell.site,
            message,
            format!("for no value, leave the cell empty, or give the sheet empty = [{text:?}]"),
        ));
    }
    Ok(match marks.value(cell)? {
        Value::Number(share) if is_bare_share_of_hp(path, cell) => {
            Value::Text(format!("{}%", exact_text(round_to_15_digits(share * 100.0))))
        }
        value => value,
    })
}

pub fn definitions(
    grid: &Grid,
    section: &str,
    spellings: &Spellings,
    problems: &mut Vec<Diagnostic>,
) -> Table {
    let paths = column_paths(grid, spellings, problems);
    let rows = filled_rows(grid, &paths, problems);
    let mut size = 0;
    let within = [section, "*"];
    let marks = marks(grid, &within, &rows);
    let mut table = BTreeMap::new();
    for row in rows {
        let Some((_, _, name)) = row.iter().find(|(path, ..)| *path == "name") else {
            problems.push(Diagnostic::error(
                &row[0].2.site,
                "this row has no name",
                "give it one, or begin the row with `# ` to leave it out",
            ));
            continue;
        };
        problems.extend(values::text(name).err());
        problems.extend(is_total(name, &row, &marks).then(|| {
            Diagnostic::error(
                &name.site,
                format!("this row looks like a summary, and not one of the {section}"),
                "begin the row with `# ` to leave it out, or give it another name",
            )
        }));
        if let Err(problem) = check_path(&name.text, &name.site).and(check_size(size, &name.site)) {
            problems.push(problem);
            break;
        }
        let mut definition = Node::new(Value::table([]), &name.site);
        for (path, header, cell) in row.iter().filter(|(path, ..)| *path != "name") {
            let site = Site { key: format!("{section}.{}.{path}", name.text).into(), ..cell.site.clone() };
            let value = match kind_at(&within, path) {
                Some(ValueKind::List(_)) => values::list_text(cell).map(|text| list(text, &site)),
                Some(ValueKind::Text) => values::text(cell).map(|text| Value::Text(text.to_owned())),
                _ => formula(cell, path, &marks, spellings)
                    .map_err(|problem| Diagnostic { site: Some(site.clone()), ..problem }),
            };
            match value {
                Ok(value) => definition.merge(
                    path.rsplit('.').fold(Node { value, site, key_site: header.site.clone() }, Node::under),
                ),
                Err(problem) => problems.push(problem),
            }
        }
        size += definition.size();
        let site = Site { key: format!("{section}.{}", name.text).into(), ..name.site.clone() };
        if table.insert(name.text.clone(), Node::new(definition.value, &site)).is_some() {
            problems.push(Diagnostic::error(
                &name.site,
                format!("an earlier row is also named `{}`", name.text),
                "rename one, or remove it",
            ));
        }
    }
    table
}

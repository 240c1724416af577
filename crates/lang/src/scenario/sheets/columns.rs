//! The columns that a mapping names, and where its table has them.

use skirmish_base::limits;

use super::cells::CellFormat;
use super::grid::{Cell, Grid, Header, width};
use super::json::KEY_FIELD;
use crate::diagnostic::{Diagnostic, Site, suggest};
use crate::scenario::sources::column_letters;

/// Stands for a row's own number.
pub const ROW_NUMBER: &str = "_row";

pub struct Column {
    pub name: String,
    /// Where the mapping first names it.
    pub site: Site,
    pub reading: CellFormat,
    /// Whether some formula has it, so that its cells show which decimal mark the table uses.
    pub is_numeric: bool,
}

#[derive(Default)]
pub struct Columns(pub Vec<Column>);

/// Returns the form in which headers are compared, which ignores case and extra spaces.
pub fn folded(header: &str) -> String {
    header.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

impl Column {
    /// Returns the column's index if it is named by its letter, as in `@C`.
    fn lettered(&self) -> Option<usize> {
        let letters = self.name.strip_prefix('@')?.to_uppercase();
        (0..limits::SHEET_COLUMNS).find(|column| column_letters(*column) == letters)
    }

    fn needs_header(&self) -> bool {
        self.name != ROW_NUMBER && self.lettered().is_none()
    }

    /// Finds the column in the table. Returns `None` for `_row`, the row's number.
    pub fn find(&self, grid: &Grid, has_header: bool, file: &str) -> Result<Option<usize>, Diagnostic> {
        let refusal = |message: String, remedy: String| Err(Diagnostic::error(&self.site, message, remedy));
        let name = &self.name;
        match self.lettered() {
            Some(column) if grid.rows.iter().all(|row| row.len() <= column) => {
                let last = grid.rows.iter().map(Vec::len).max().unwrap_or(1).max(1) - 1;
                return refusal(
                    format!("{file} has no column {}", &name[1..]),
                    format!("its last is {}", column_letters(last)),
                );
            }
            Some(column) => return Ok(Some(column)),
            None if name == ROW_NUMBER => return Ok(None),
            None if !has_header => {
                return refusal(
                    format!("with header = 0 no column is called `{name}`"),
                    "write its letter, as in {@C}".into(),
                );
            }
            None => {}
        }
        let header = grid.header();
        let places = |test: &dyn Fn(&str) -> bool| {
            Vec::from_iter((0..header.len()).filter(|at| test(&header[*at].text)))
        };
        let candidates = [
            places(&|text| text == name),
            places(&|text| folded(text) == folded(name)),
            places(&|text| name == "name" && text == KEY_FIELD),
        ];
        match candidates.iter().find(|found| !found.is_empty()).map(Vec::as_slice) {
            Some(&[only]) => Ok(Some(only)),
            Some(&[first, second, ..]) => {
                let [first, second] = [first, second].map(column_letters);
                let message = format!("in {file}, the columns {first} and {second} are both called `{name}`");
                refusal(message, format!("name one by its letter, as in {{@{first}}}"))
            }
            _ => {
                let known = header.iter().map(|cell| cell.text.as_str()).filter(|text| !text.is_empty());
                let (message, otherwise) = match grid.fields.is_empty() {
                    true => (
                        format!("{file} has no column `{name}` in its header, row {}", grid.header + 1),
                        "name another column, or give the header's row, as in header = 3",
                    ),
                    false => (format!("no record of {file} has a field `{name}`"), "name another field"),
                };
                refusal(message, suggest(name, known, otherwise))
            }
        }
    }
}

impl Columns {
    /// Adds a column unless it is already named, and returns its index.
    pub fn name(&mut self, name: &str, site: &Site) -> usize {
        self.0.iter().position(|column| column.name == name).unwrap_or_else(|| {
            let name = name.to_owned();
            let site = site.clone();
            self.0.push(Column { name, site, reading: CellFormat::default(), is_numeric: false });
            self.0.len() - 1
        })
    }

    /// The first row with all of them, or else with the most, so that a message can say which is missing.
    /// `row` is the one that the mapping gives, counted from 1, with 0 for none.
    pub fn header(&self, row: Option<usize>) -> Header<'static> {
        let names: Vec<_> =
            self.0.iter().filter(|column| column.needs_header()).map(|column| folded(&column.name)).collect();
        let best = 2 * names.len() + 2;
        let score = move |at: usize, cells: &[Cell]| {
            if width(cells) == 0 || row.is_some_and(|row| row > 0 && row != at + 1) {
                return 0;
            }
            let texts: Vec<_> = cells.iter().map(|cell| folded(&cell.text)).collect();
            2 * names.iter().filter(|name| texts.contains(name)).count() + width(cells).min(2)
        };
        let wanted =
            row.map_or("any cell in it".into(), |row| format!("the number {row}: that row is empty"));
        Header { score: Box::new(score), best, wanted }
    }
}

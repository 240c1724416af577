//! A report held in memory, as the public API returns it.

use crate::report::tables::{Csv, Field, Heading, TableRow};

/// A report, with the columns and rows of the CSV file that the command writes.
#[derive(Clone)]
pub struct Table {
    heading: Heading,
    rows: Vec<Vec<Field>>,
}

/// One cell of a [`Table`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// No value, as for a rate of something that never happened.
    Empty,
    /// A name or a label.
    Text(String),
    /// `true` or `false`.
    Bool(bool),
    /// A number of battles or of events.
    Count(u128),
    /// A figure. A rate is from 0 to 1.
    Number(f64),
}

impl Cell {
    pub(super) fn new(field: &Field) -> Cell {
        match field {
            Field::Empty => Cell::Empty,
            Field::Text(text) => Cell::Text(text.clone()),
            Field::Flag(flag) => Cell::Bool(*flag),
            Field::Count(count) => Cell::Count(*count),
            Field::Number(number) | Field::Rate(number) => Cell::Number(*number + 0.0),
        }
    }
}

impl Table {
    pub(super) fn new(heading: Heading, rows: impl IntoIterator<Item = Vec<Field>>) -> Table {
        Table { heading, rows: rows.into_iter().collect() }
    }

    pub(super) fn of_rows<R: TableRow>(rows: impl IntoIterator<Item = R>) -> Table {
        Table::new(R::heading(), rows.into_iter().map(R::into_fields))
    }

    /// The names of the columns. A later release may add columns at the end.
    pub fn columns(&self) -> &[String] {
        &self.heading.columns
    }

    /// Returns the rows, each with a cell for each column.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Vec<Cell>> {
        self.rows.iter().map(|row| row.iter().map(Cell::new).collect())
    }

    /// The cells of one column, or `None` if the table has no such column.
    pub fn column(&self, name: &str) -> Option<Vec<Cell>> {
        let at = self.columns().iter().position(|column| column == name)?;
        Some(self.rows.iter().map(|row| Cell::new(&row[at])).collect())
    }

    /// Returns the CSV text that the command would write.
    pub fn to_csv(&self) -> String {
        let mut bytes = Vec::new();
        let written = Csv::begin(&mut bytes, &self.heading, None).and_then(|mut csv| {
            self.rows.iter().try_for_each(|row| csv.add(row))?;
            csv.finish()
        });
        written.expect("memory can be written to, and each row has a field for each column");
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl std::fmt::Debug for Table {
    fn fmt(&self, to: &mut std::fmt::Formatter) -> std::fmt::Result {
        to.write_str(&self.to_csv())
    }
}

//! Turns a table into columns that each hold one type, since polars refuses a list of mixed types.

use pyo3::prelude::*;
use skirmish::{Cell, Error, Table};

use crate::background;

/// The columns with their names, and the table as CSV.
pub type TableParts = (Vec<(String, Column)>, String);

#[derive(IntoPyObject)]
pub enum Column {
    Bools(Vec<Option<bool>>),
    Integers(Vec<Option<i64>>),
    Floats(Vec<Option<f64>>),
    Texts(Vec<Option<String>>),
}

pub fn build(
    py: Python,
    table: impl FnOnce() -> Result<Table, Error> + Send + 'static,
) -> PyResult<TableParts> {
    background::run(py, || {
        let table = table()?;
        let mut columns = vec![Vec::new(); table.columns().len()];
        for row in table.rows() {
            columns.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell));
        }
        let names = table.columns().iter().cloned();
        Ok((names.zip(columns.into_iter().map(Column::new)).collect(), table.to_csv()))
    })
}

impl Column {
    /// Takes the narrowest type that holds every cell. A count too large for 64 bits makes a column of floats.
    fn new(cells: Vec<Cell>) -> Column {
        convert_all(&cells, as_bool)
            .map(Column::Bools)
            .or_else(|| convert_all(&cells, as_integer).map(Column::Integers))
            .or_else(|| convert_all(&cells, as_float).map(Column::Floats))
            .unwrap_or_else(|| Column::Texts(cells.into_iter().map(into_text).collect()))
    }
}

/// Returns `None` if `convert` refuses any cell that is not empty.
fn convert_all<T>(cells: &[Cell], convert: fn(&Cell) -> Option<T>) -> Option<Vec<Option<T>>> {
    cells.iter().map(|cell| if *cell == Cell::Empty { Some(None) } else { convert(cell).map(Some) }).collect()
}

fn as_bool(cell: &Cell) -> Option<bool> {
    if let Cell::Bool(flag) = cell { Some(*flag) } else { None }
}

fn as_integer(cell: &Cell) -> Option<i64> {
    if let Cell::Count(count) = cell { i64::try_from(*count).ok() } else { None }
}

fn as_float(cell: &Cell) -> Option<f64> {
    match cell {
        Cell::Count(count) => Some(*count as f64),
        Cell::Number(number) => Some(*number),
        _ => None,
    }
}

fn into_text(cell: Cell) -> Option<String> {
    match cell {
        Cell::Empty => None,
        Cell::Text(text) => Some(text),
        Cell::Bool(flag) => Some(flag.to_string()),
        Cell::Count(count) => Some(count.to_string()),
        Cell::Number(number) => Some(number.to_string()),
        // `Cell` is non-exhaustive, and a new kind of cell must not vanish.
        other => Some(format!("{other:?}")),
    }
}

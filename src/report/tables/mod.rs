//! Tables: their cells and headings, and how they are written as CSV and as a workbook.

pub mod battles;
mod csv_writer;
pub mod declarations;
pub mod figure_rows;
pub mod workbook;

pub use csv_writer::{Csv, Excel};
pub use declarations::{TableName, TableRow};
use skirmish_base::number::parse_share;
use skirmish_stats::{ALPHA, Estimate, Interval};

/// A figure's value, and then the low and the high end of its interval.
pub type WithInterval = [Field; 3];

/// Returns the names of the three columns that a [`WithInterval`] fills.
pub fn with_interval(name: &str) -> [String; 3] {
    ["", "_low", "_high"].map(|end| format!("{name}{end}"))
}

/// One cell of a table.
#[derive(Clone)]
pub enum Field {
    Empty,
    Text(String),
    Flag(bool),
    Count(u128),
    Number(f64),
    /// A share from 0 to 1, which a workbook shows as a percentage.
    Rate(f64),
}

impl Field {
    pub fn text(text: &str) -> Field {
        if text.is_empty() { Field::Empty } else { Field::Text(text.to_owned()) }
    }

    pub fn number_or_text(text: &str) -> Field {
        parse_share(text).map_or_else(|| Field::text(text), Field::Number)
    }

    /// Returns a rate or a number, or an empty field if the value is missing or not finite.
    pub fn of(value: Option<f64>, is_rate: bool) -> Field {
        value
            .filter(|value| value.is_finite())
            .map_or(Field::Empty, if is_rate { Field::Rate } else { Field::Number })
    }

    pub fn with_ends(value: Option<f64>, ends: Option<Interval>, is_rate: bool) -> WithInterval {
        [value, ends.map(|ends| ends.low), ends.map(|ends| ends.high)].map(|value| Field::of(value, is_rate))
    }

    /// Returns the fields of a figure and of its 95% interval.
    pub fn estimate(figure: Option<Estimate>, is_rate: bool) -> WithInterval {
        Field::with_ends(
            figure.map(Estimate::value),
            figure.and_then(|figure| figure.interval(ALPHA)),
            is_rate,
        )
    }
}

/// A table's name and the names of its columns.
#[derive(Clone)]
pub struct Heading {
    pub name: TableName,
    pub columns: Vec<String>,
}

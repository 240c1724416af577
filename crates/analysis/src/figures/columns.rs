//! How a report and its columns are declared.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnKind {
    /// A total, which grows with the number of battles.
    Count,
    /// A figure from 0 to 1. The ends of its interval follow it.
    Rate,
    /// A mean. The ends of its interval follow it.
    Mean,
    /// A percentile. The ends of its interval come after all the other figures, so that those keep their
    /// positions from earlier releases.
    Percentile,
    /// A figure that is written without an interval.
    Statistic,
}

/// One column of figures or counts in a report.
#[derive(Clone, Copy, PartialEq)]
pub struct Column {
    pub report: &'static str,
    pub name: &'static str,
    pub kind: ColumnKind,
    /// The column's position among the cells of a row.
    pub index: usize,
}

impl Column {
    /// Returns whether the ends of an interval directly follow the column.
    pub fn has_interval(self) -> bool {
        matches!(self.kind, ColumnKind::Rate | ColumnKind::Mean)
    }
}

/// A column of counts. It has a type of its own, so that a count cannot be read as a figure.
#[derive(Clone, Copy)]
pub struct CountColumn(pub Column);

/// The layout of one table: the keys that name a row, and the columns that follow them.
pub struct Report {
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub columns: &'static [Column],
}

/// A value for each column of one report.
pub trait Cells<T> {
    fn report() -> &'static Report;

    /// Returns the values in the order of the columns.
    fn into_vec(self) -> Vec<T>;
}

macro_rules! column_type {
    (Count) => {
        CountColumn
    };
    ($figure:ident) => {
        Column
    };
}

macro_rules! typed_column {
    (Count, $column:expr) => {
        CountColumn($column)
    };
    ($figure:ident, $column:expr) => {
        $column
    };
}

/// Declares every report. For `WIN_RATES = win_rates as WinRatesRow("outcome") { rate: Rate }` it makes:
///
/// - the static `WIN_RATES`, which dereferences to its `Report`, and has the column `WIN_RATES.rate`;
/// - the struct `WinRatesRow<T>`, so that whatever fills a row must name each of its cells.
macro_rules! reports {
    ($($report:ident = $name:ident as $cells:ident($($key:literal),+) { $($column:ident: $kind:ident),+ $(,)? })+) => {
        $(
            pub mod $name {
                use super::*;

                #[expect(non_camel_case_types)]
                enum Index { $($column),+ }

                pub struct Columns {
                    $(pub $column: column_type!($kind)),+
                }

                const fn column(name: &'static str, kind: ColumnKind, index: Index) -> Column {
                    Column { report: stringify!($name), name, kind, index: index as usize }
                }

                pub(super) const COLUMNS: Columns = Columns {
                    $($column: typed_column!($kind, column(stringify!($column), ColumnKind::$kind, Index::$column))),+
                };

                pub(super) static REPORT: Report = Report {
                    name: stringify!($name),
                    keys: &[$($key),+],
                    columns: &[$(column(stringify!($column), ColumnKind::$kind, Index::$column)),+],
                };

                impl std::ops::Deref for Columns {
                    type Target = Report;

                    fn deref(&self) -> &Report {
                        &REPORT
                    }
                }
            }

            pub static $report: $name::Columns = $name::COLUMNS;

            pub struct $cells<T> {
                $(pub $column: T),+
            }

            impl<T> Cells<T> for $cells<T> {
                fn report() -> &'static Report {
                    &$name::REPORT
                }

                fn into_vec(self) -> Vec<T> {
                    vec![$(self.$column),+]
                }
            }
        )+

        pub static REPORTS: &[&Report] = &[$(&$name::REPORT),+];
    };
}

pub(super) use column_type;
pub(super) use reports;
pub(super) use typed_column;

//! Writes `report.xlsx`, which has a sheet for each table.

use std::io::{self, Seek, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, XlsxError};

use crate::report::tables::{Field, Heading};

const LAST_ROW: u32 = 1_048_575;
const LONGEST_TEXT: usize = 32_767;

struct Sheet {
    heading: Heading,
    /// How many sheets the table has so far. One with more rows than a sheet holds goes on in another.
    count: usize,
    index: usize,
    rows: u32,
}

pub struct Workbook {
    book: rust_xlsxwriter::Workbook,
    sheets: Vec<Sheet>,
    percent: Format,
}

/// Runs `work`, and turns a panic into an error. The library panics if it cannot write its temporary files,
/// as on a full disk.
pub fn catch_write_panic<T>(work: impl FnOnce() -> Result<T, XlsxError>) -> io::Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if panic.location().is_none_or(|place| !place.file().contains("rust_xlsxwriter")) {
                usual(panic)
            }
        }));
    });
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(Err(XlsxError::IoError(error))) => Err(error),
        Ok(result) => result.map_err(io::Error::other),
        Err(cause) => {
            let cause = cause.downcast_ref::<String>().map_or("", String::as_str);
            Err(io::Error::new(
                io::ErrorKind::StorageFull,
                format!("the workbook could not be put together ({cause})"),
            ))
        }
    }
}

/// Cuts text to what a cell holds, and replaces the two characters that XML cannot represent.
fn writable(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_TEXT)].replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

impl Workbook {
    /// Begins a workbook whose rows are kept in the folder `scratch`, and not in memory, until it is
    /// finished.
    pub fn begin(headings: Vec<Heading>, scratch: &Path) -> Result<Workbook, XlsxError> {
        let mut book = rust_xlsxwriter::Workbook::new();
        book.set_tempdir(scratch)?;
        // The date is fixed, so that the same run gives the same bytes.
        book.set_properties(
            &DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?),
        );
        let sheets =
            headings.into_iter().map(|heading| Sheet { heading, count: 0, index: 0, rows: 0 }).collect();
        let mut workbook = Workbook { book, sheets, percent: Format::new().set_num_format("0.00%") };
        (0..workbook.sheets.len()).try_for_each(|table| workbook.add_sheet(table)).map(|()| workbook)
    }

    fn add_sheet(&mut self, table: usize) -> Result<(), XlsxError> {
        let sheet = &mut self.sheets[table];
        sheet.index = self.book.worksheets().len();
        sheet.count += 1;
        sheet.rows = 0;
        let name = if sheet.count == 1 {
            sheet.heading.name.to_string()
        } else {
            format!("{} {}", sheet.heading.name, sheet.count)
        };
        let worksheet =
            self.book.add_worksheet_with_constant_memory()?.set_name(name)?.set_freeze_panes(1, 0)?;
        for (column, name) in (0..).zip(&sheet.heading.columns) {
            worksheet.set_column_width(column, (name.chars().count() + 4).clamp(14, 50) as f64)?;
            worksheet.write_string_with_format(0, column, writable(name), &Format::new().set_bold())?;
        }
        Ok(())
    }

    fn add_filter(&mut self, table: usize) -> Result<(), XlsxError> {
        let Sheet { heading, index, rows, .. } = &self.sheets[table];
        self.book
            .worksheet_from_index(*index)?
            .autofilter(0, 0, *rows, heading.columns.len() as u16 - 1)
            .map(drop)
    }

    pub fn add<'a>(
        &mut self,
        table: usize,
        fields: impl Iterator<Item = &'a Field>,
    ) -> Result<(), XlsxError> {
        if self.sheets[table].rows == LAST_ROW {
            self.add_filter(table)?;
            self.add_sheet(table)?;
        }
        self.sheets[table].rows += 1;
        let row = self.sheets[table].rows;
        let sheet = self.book.worksheet_from_index(self.sheets[table].index)?;
        for (column, field) in (0..).zip(fields) {
            match field {
                Field::Empty => continue,
                Field::Text(text) => sheet.write_string(row, column, writable(text)),
                Field::Flag(flag) => sheet.write_boolean(row, column, *flag),
                Field::Count(count) => sheet.write_number(row, column, *count as f64),
                Field::Number(value) => sheet.write_number(row, column, *value),
                Field::Rate(value) => sheet.write_number_with_format(row, column, *value, &self.percent),
            }?;
        }
        Ok(())
    }

    pub fn finish(mut self, to: impl Write + Seek + Send) -> Result<(), XlsxError> {
        (0..self.sheets.len()).try_for_each(|table| self.add_filter(table))?;
        self.book.save_to_writer(to)
    }
}

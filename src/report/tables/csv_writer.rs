//! Writes a table as CSV.

use std::fmt::Write as _;
use std::io::{self, Write};

use skirmish_base::number::exact_text;
use skirmish_lang::diagnostic::escaped_for_spreadsheet;

use super::{Field, Heading};

/// The decimal mark of the Excel that should open the files by a double click.
#[derive(Clone, Copy, PartialEq)]
pub enum Excel {
    Point,
    /// The cells are then separated by semicolons.
    Comma,
}

pub struct Csv<W: Write> {
    writer: csv::Writer<W>,
    has_decimal_commas: bool,
    field: String,
}

impl<W: Write> Csv<W> {
    pub fn begin(mut to: W, heading: &Heading, excel: Option<Excel>) -> io::Result<Self> {
        let mut builder = csv::WriterBuilder::new();
        let has_decimal_commas = excel == Some(Excel::Comma);
        if excel.is_some() {
            to.write_all("\u{feff}".as_bytes())?;
            builder.terminator(csv::Terminator::CRLF).delimiter(if has_decimal_commas { b';' } else { b',' });
        }
        let mut csv = Csv { writer: builder.from_writer(to), has_decimal_commas, field: String::new() };
        csv.add(&Vec::from_iter(heading.columns.iter().map(|name| Field::text(name)))).map(|()| csv)
    }

    pub fn add<'a>(&mut self, fields: impl IntoIterator<Item = &'a Field>) -> io::Result<()> {
        for field in fields {
            self.field.clear();
            // Writing to a string cannot fail.
            let _ = match field {
                Field::Empty => Ok(()),
                Field::Text(text) => self.field.write_str(&escaped_for_spreadsheet(text)),
                Field::Flag(flag) => write!(self.field, "{flag}"),
                Field::Count(count) => write!(self.field, "{count}"),
                Field::Number(value) | Field::Rate(value) => match zmij::Buffer::new().format(value + 0.0) {
                    _ if self.has_decimal_commas => {
                        self.field.write_str(&exact_text(*value).replace('.', ","))
                    }
                    text if text.contains('e') => self.field.write_str(&exact_text(*value)),
                    // `zmij` gives the same digits as `exact_text` in half the time, which matters in a long
                    // sweep.
                    text => self.field.write_str(text.strip_suffix(".0").unwrap_or(text)),
                },
            };
            self.writer.write_field(&self.field)?;
        }
        Ok(self.writer.write_record(None::<&[u8]>)?)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

//! A table's fields, and CSV.

use std::fmt::Write as _;
use std::io::{self, Write};

use skirmish_base::number::{exact_text, parse_share};
use skirmish_lang::diagnostic::escaped_for_spreadsheet;
use skirmish_stats::{ALPHA, Estimate, Interval};

#[derive(Clone)]
pub enum Field {
    Empty,
    Text(String),
    Flag(bool),
    Count(u128),
    Number(f64),
    /// From 0 to 1, which a workbook shows as a percentage.
    Rate(f64),
}

impl Field {
    pub fn text(text: &str) -> Field {
        if text.is_empty() { Field::Empty } else { Field::Text(text.to_owned()) }
    }

    pub fn number_or_text(text: &str) -> Field {
        parse_share(text).map_or_else(|| Field::text(text), Field::Number)
    }

    pub fn of(value: Option<f64>, is_rate: bool) -> Field {
        value
            .filter(|value| value.is_finite())
            .map_or(Field::Empty, if is_rate { Field::Rate } else { Field::Number })
    }

    pub fn with_ends(value: Option<f64>, ends: Option<Interval>, is_rate: bool) -> [Field; 3] {
        [value, ends.map(|ends| ends.low), ends.map(|ends| ends.high)].map(|value| Field::of(value, is_rate))
    }

    pub fn estimate(figure: Option<Estimate>, is_rate: bool) -> [Field; 3] {
        Field::with_ends(
            figure.map(Estimate::value),
            figure.and_then(|figure| figure.interval(ALPHA)),
            is_rate,
        )
    }
}

#[derive(Clone)]
pub struct Heading {
    /// Of its file, and of its sheet in a workbook.
    pub name: &'static str,
    pub columns: Vec<String>,
}

impl Heading {
    /// `columns` are parted by spaces.
    pub fn new(name: &'static str, columns: &str) -> Heading {
        Heading { name, columns: columns.split(' ').map(str::to_owned).collect() }
    }
}

/// The decimal mark of an Excel that is to open the files by a double click.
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
        let (mut builder, has_decimal_commas) = (csv::WriterBuilder::new(), excel == Some(Excel::Comma));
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
                    // The same digits in half the time, which a long sweep feels.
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

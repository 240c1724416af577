//! The texts that a scenario came from, kept so that a message can show the line.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skirmish_base::limits;
use skirmish_base::number::grouped;

use crate::Files;
use crate::diagnostic::{Diagnostic, Site, Span};

pub struct Source {
    pub name: String,
    pub text: String,
    cells: Cells,
    line_ends: Vec<usize>,
}

/// The positions of the cells in a sheet's text, which has one line for each row.
#[derive(Default)]
pub struct Cells {
    /// Where each cell begins, and its column.
    pub starts: Vec<(usize, usize)>,
    /// For JSON, the field that each column stands for. The first line is then not a record.
    pub fields: Vec<String>,
}

/// The row that a definition came from, so that a report can give values in a form that can be pasted back
/// into the table.
#[derive(Clone)]
pub struct TableRow {
    /// The cells from which its name is made.
    pub key_cells: Vec<String>,
    pub headers: Arc<TableHeaders>,
}

#[derive(PartialEq)]
pub struct TableHeaders {
    pub of_key: Vec<String>,
    /// The header of each column that is used unchanged, by the path of its key, such as `stats.atk`.
    pub of_values: HashMap<String, String>,
}

impl Source {
    /// The number of the line that has this byte, and the line's bytes with its end.
    pub fn line_at(&self, byte: usize) -> (usize, Range<usize>) {
        let before = self.line_ends.partition_point(|end| *end <= byte);
        let start = self.line_ends[..before].last().copied().unwrap_or(0);
        (before + 1, start..self.line_ends.get(before).copied().unwrap_or(self.text.len()))
    }
}

#[derive(Clone, Default)]
pub struct Sources {
    texts: Vec<Arc<Source>>,
    /// Where each definition that a sheet has stands in the first such sheet, by its path.
    rows: Arc<HashMap<Arc<str>, Span>>,
    /// The original row of each definition from a mapped sheet, by its path.
    table_rows: Arc<HashMap<Arc<str>, TableRow>>,
    /// Every file that was asked for, whether or not it was there.
    pub files: Vec<PathBuf>,
    bytes_read: u64,
}

/// Decodes UTF-8, or UTF-16 that has a byte-order mark.
pub(crate) fn decoded(bytes: &[u8]) -> Result<String, String> {
    decoded_from(encoding_rs::UTF_8, bytes)
}

/// A byte-order mark takes precedence over `encoding`.
pub(crate) fn decoded_from(encoding: &'static encoding_rs::Encoding, bytes: &[u8]) -> Result<String, String> {
    let (text, _, malformed) = encoding.decode(bytes);
    match text.lines().position(|line| line.contains('\0') || malformed && line.contains('\u{fffd}')) {
        Some(line) => Err(format!("line {} is not {} text", line + 1, encoding.name())),
        None => Ok(text.replace("\r\n", "\n")),
    }
}

/// `A` for column 0, and `AA` for column 26.
pub(crate) fn column_letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    match column / 26 {
        0 => last.to_string(),
        earlier => format!("{}{last}", column_letters(earlier - 1)),
    }
}

impl Sources {
    pub fn next_index(&self) -> usize {
        self.texts.len()
    }

    /// Adds a text, and gives the site that covers all of it.
    pub fn add(&mut self, name: &str, text: String) -> Site {
        let span = Span { source: self.next_index(), start: 0, end: text.len(), inner: None, is_cell: false };
        self.add_sheet(name.to_owned(), text, Cells::default());
        Site { span, key: "".into() }
    }

    pub fn add_sheet(&mut self, name: String, text: String, cells: Cells) {
        let line_ends = text.match_indices('\n').map(|(at, _)| at + 1).collect();
        self.texts.push(Arc::new(Source { name, text, cells, line_ends }));
    }

    pub(crate) fn note_rows<'a>(&mut self, sites: impl Iterator<Item = &'a Site>) {
        let rows = Arc::make_mut(&mut self.rows);
        sites.for_each(|site| _ = rows.entry(site.key.clone()).or_insert(site.span));
    }

    pub fn row_of(&self, section: &str, name: &str) -> Option<Span> {
        self.rows.get(format!("{section}.{name}").as_str()).copied()
    }

    pub(crate) fn note_table_row(&mut self, path: Arc<str>, row: TableRow) {
        Arc::make_mut(&mut self.table_rows).entry(path).or_insert(row);
    }

    pub fn table_row(&self, section: &str, name: &str) -> Option<&TableRow> {
        self.table_rows.get(format!("{section}.{name}").as_str())
    }

    /// A file's contents, or why it cannot be read.
    pub fn bytes(&mut self, files: &dyn Files, path: &Path) -> Result<Vec<u8>, String> {
        self.files.push(path.to_owned());
        let bytes = files.read(path, limits::FILE_BYTES + 1).map_err(|error| error.to_string())?;
        if bytes.len() as u64 > limits::FILE_BYTES {
            return Err(format!("it is larger than the limit of {} bytes", grouped(limits::FILE_BYTES)));
        }
        self.bytes_read += bytes.len() as u64;
        if self.bytes_read > limits::BYTES_OF_ALL_FILES {
            return Err(format!(
                "all the files together pass the limit of {} bytes",
                grouped(limits::BYTES_OF_ALL_FILES)
            ));
        }
        Ok(bytes)
    }

    pub fn read(&mut self, files: &dyn Files, path: &Path) -> Result<Site, String> {
        let text = decoded(&self.bytes(files, path)?)?;
        Ok(self.add(&path.display().to_string(), text))
    }

    /// Returns a path that is written at `span`. It is relative to its file, or to the current folder if it was typed.
    pub fn path_written_at(&self, span: Span, written: &str) -> PathBuf {
        if self.is_flag(span) {
            written.into()
        } else {
            Path::new(&self.get(span).name).with_file_name(written)
        }
    }

    /// Whether it was typed in the command, and not written in a file.
    pub(crate) fn is_flag(&self, span: Span) -> bool {
        self.get(span).name.starts_with("--")
    }

    /// Returns the column of a span in a sheet, counted from 0.
    pub fn column(&self, span: Span) -> Option<usize> {
        let starts = &self.get(span).cells.starts;
        starts[..starts.partition_point(|(start, _)| *start <= span.start)].last().map(|(_, column)| *column)
    }

    /// Describes the row of a span in a sheet, as in `row 3`, or `record 2` for JSON.
    pub fn row(&self, span: Span) -> String {
        match self.line(span) {
            line if self.get(span).cells.fields.is_empty() => format!("row {line}"),
            1 => "the list of fields".into(),
            line => format!("record {}", line - 1),
        }
    }

    /// Describes the cell of a span in a sheet, as in `row 3, column C`.
    pub fn cell(&self, span: Span) -> Option<String> {
        let column = self.column(span)?;
        Some(match self.get(span).cells.fields.get(column) {
            Some(field) => format!("{}, field {field}", self.row(span)),
            None => format!("{}, column {}", self.row(span), column_letters(column)),
        })
    }

    pub fn line(&self, span: Span) -> usize {
        self.get(span).line_at(self.range(span).start).0
    }

    pub fn get(&self, span: Span) -> &Source {
        &self.texts[span.source]
    }

    /// The bytes of its source that a span covers.
    pub fn range(&self, span: Span) -> Range<usize> {
        let Some((from, to)) = span.inner else { return span.start..span.end };
        let written = &self.get(span).text[span.start..span.end];
        span.start + written_offset(written, from)..span.start + written_offset(written, to)
    }

    pub fn text(&self, span: Span) -> &str {
        &self.get(span).text[self.range(span)]
    }

    /// Formats a span as `file:line`.
    pub fn position(&self, span: Span) -> String {
        format!("{}:{}", self.get(span).name, self.line(span))
    }

    /// A diagnostic on one line: its position, its message and its remedy.
    pub fn describe(&self, problem: &Diagnostic) -> String {
        let position = problem.site.as_ref().map_or(String::new(), |site| self.position(site.span) + ": ");
        format!("{position}{}; {}", problem.message, problem.remedy)
    }
}

/// Converts an offset in a TOML string's value to an offset in its source text, which has quotes and escapes.
fn written_offset(written: &str, offset: usize) -> usize {
    let openers = ["\"\"\"\n", "\"\"\"", "'''\n", "'''", "\"", "'"];
    let mut at = openers.iter().find(|opener| written.starts_with(**opener)).map_or(0, |opener| opener.len());
    let has_escapes = written.starts_with('"');
    let mut passed = 0;
    while let Some(rest) = written.get(at..).filter(|rest| !rest.is_empty()) {
        let (written_length, value_length) = match rest.strip_prefix('\\') {
            Some(escape) if has_escapes => escape_lengths(escape),
            _ => rest.chars().next().map_or((1, 1), |c| (c.len_utf8(), c.len_utf8())),
        };
        if passed >= offset && value_length > 0 {
            break;
        }
        at += written_length;
        passed += value_length;
    }
    written.floor_char_boundary(at)
}

/// The length of an escape with its backslash, and of what it stands for.
fn escape_lengths(escape: &str) -> (usize, usize) {
    let digits = match escape.chars().next() {
        Some('x') => 2,
        Some('u') => 4,
        Some('U') => 8,
        Some(c) if c.is_ascii_whitespace() => return (1 + escape.len() - escape.trim_ascii_start().len(), 0),
        _ => return (2, 1),
    };
    let code = escape.get(1..=digits).and_then(|hex| u32::from_str_radix(hex, 16).ok());
    (2 + digits, code.and_then(char::from_u32).map_or(1, char::len_utf8))
}

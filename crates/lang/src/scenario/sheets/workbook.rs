//! One sheet of a workbook.

use std::io::{Cursor, Read};
use std::sync::LazyLock;

use calamine::{Data, Dimensions, Ods, Range, Reader, Xls, XlsOptions, Xlsx, XlsxError};
use regex_lite::Regex;
use skirmish_base::limits;
use skirmish_base::number::grouped;

use super::grid::{Cell, Header, Request, Rows, Unreadable, place};
use super::values::{DATE, FORMULA_ERROR};
use crate::diagnostic::suggest;

pub const ENDINGS: [&str; 4] = ["xlsx", "xlsm", "xls", "ods"];

static NEEDS_CALCULATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"calcPr\b[^>]*\b(fullCalcOnLoad=["'](1|true)|calcCompleted=["'](0|false))"#)
        .expect("the pattern is well formed")
});

enum Workbook<'a> {
    /// The flag says that the workbook's formulas have not been calculated yet.
    Xlsx(Box<Xlsx<Cursor<&'a [u8]>>>, bool),
    Xls(Box<Xls<Cursor<&'a [u8]>>>),
    Ods(Box<Ods<Cursor<&'a [u8]>>>),
}

fn damaged(error: impl std::fmt::Display) -> Unreadable {
    (
        format!("it is not a workbook that can be opened ({error})"),
        "save it again as .xlsx, without a password".into(),
    )
}

/// Measures the unpacked size by unpacking, because the sizes that an archive states may be false.
fn check_size(bytes: &[u8]) -> Result<(), Unreadable> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut left = limits::WORKBOOK_BYTES + 1;
    for part in 0..archive.len() {
        left -= std::io::copy(&mut archive.by_index(part).map_err(damaged)?.take(left), &mut std::io::sink())
            .map_err(damaged)?;
        if left == 0 {
            let cause =
                format!("unpacked, it is larger than the limit of {} bytes", grouped(limits::WORKBOOK_BYTES));
            return Err((cause, "copy the sheet into a workbook of its own".into()));
        }
    }
    Ok(())
}

/// Returns whether the workbook is marked as needing calculation. A program that writes formulas without
/// evaluating them stores 0 for each and sets this mark. A spreadsheet clears it on saving.
fn needs_calculation(bytes: &[u8]) -> bool {
    let mut settings = String::new();
    let archive = zip::ZipArchive::new(Cursor::new(bytes));
    let _ = archive.map(|mut archive| {
        archive.by_name("xl/workbook.xml").map(|mut part| part.read_to_string(&mut settings)).is_ok()
    });
    NEEDS_CALCULATION.is_match(&settings)
}

fn is_placeholder(value: &Data) -> bool {
    matches!(value, Data::Int(0) | Data::Float(0.0) | Data::Bool(false)) || *value == "" || *value == "0"
}

fn cell(value: &Data, has_formula: bool) -> Cell {
    let faulty = |text: &str, fault| Cell { fault: Some(fault), ..Cell::new(text) };
    match value {
        Data::Int(value) => Cell::of_number(*value as f64),
        Data::Float(value) => Cell::of_number(*value),
        Data::String(text) => Cell::new(text),
        Data::Bool(flag) => Cell::new(&flag.to_string()),
        Data::DateTime(_) | Data::DateTimeIso(_) | Data::DurationIso(_) => faulty("(date)", DATE),
        Data::Error(error) => faulty(&error.to_string(), FORMULA_ERROR),
        Data::Empty if has_formula => faulty(
            "(formula)",
            (
                "this formula was never worked out",
                "open the workbook in a spreadsheet program, recalculate it (Ctrl+Shift+F9 in LibreOffice), and save it",
            ),
        ),
        Data::Empty => Cell::default(),
    }
}

/// The cells of one sheet so far.
#[derive(Default)]
struct SheetBuilder {
    rows: Rows,
    cells: usize,
    bytes: u64,
}

impl SheetBuilder {
    fn add(&mut self, (row, column): (u32, u32), cell: Cell) -> Result<(), Unreadable> {
        // The bytes are counted for each cell, because a small file can share one long text among all cells.
        self.bytes += cell.text.len() as u64 + 1;
        if self.bytes > limits::FILE_BYTES {
            let cause =
                format!("its cells hold more than the limit of {} bytes", grouped(limits::FILE_BYTES));
            return Err((cause, "split it".into()));
        }
        place(&mut self.rows, &mut self.cells, row as usize, column as usize, cell)
    }

    fn add_range(&mut self, range: &Range<Data>) -> Result<(), Unreadable> {
        let (top, left) = range.start().unwrap_or_default();
        range.used_cells().try_for_each(|(row, column, value)| {
            self.add((top + row as u32, left + column as u32), cell(value, false))
        })
    }

    /// Marks merged cells as unusable. Only the first of them holds the value that they all show.
    fn mark_merged(&mut self, all: Vec<Dimensions>) {
        for Dimensions { start: (row, column), .. } in all {
            let first = self.rows.get_mut(row as usize).and_then(|row| row.get_mut(column as usize));
            if let Some(first) = first.filter(|first| !first.is_empty()) {
                first.fault =
                    Some(("this cell is merged with others", "unmerge them, and give each its value"));
            }
        }
    }
}

impl<'a> Workbook<'a> {
    fn open(bytes: &'a [u8], ending: &str) -> Result<Self, Unreadable> {
        if ending == "xls" {
            let mut options = XlsOptions::default();
            options.max_cells = limits::SHEET_ROWS * limits::SHEET_COLUMNS;
            return Ok(Workbook::Xls(
                Xls::new_with_options(Cursor::new(bytes), options).map_err(damaged)?.into(),
            ));
        }
        check_size(bytes)?;
        Ok(match ending {
            "ods" => Workbook::Ods(Ods::new(Cursor::new(bytes)).map_err(damaged)?.into()),
            _ => Workbook::Xlsx(
                Xlsx::new(Cursor::new(bytes)).map_err(damaged)?.into(),
                needs_calculation(bytes),
            ),
        })
    }

    fn tabs(&self) -> Vec<String> {
        match self {
            Workbook::Xlsx(workbook, _) => workbook.sheet_names(),
            Workbook::Xls(workbook) => workbook.sheet_names(),
            Workbook::Ods(workbook) => workbook.sheet_names(),
        }
    }

    fn rows(&mut self, tab: &str) -> Result<Rows, Unreadable> {
        let mut sheet = SheetBuilder::default();
        match self {
            Workbook::Xlsx(workbook, is_waiting) => {
                let mut cells = match workbook.worksheet_cells_reader(tab) {
                    Err(XlsxError::NotAWorksheet(_)) => return Ok(sheet.rows),
                    cells => cells.map_err(damaged)?,
                };
                while let Some(found) = cells.next_cell_with_formula().map_err(damaged)? {
                    let value = Data::from(found.value);
                    let has_formula = found.formula.is_some();
                    let is_unknown = has_formula && *is_waiting && is_placeholder(&value);
                    sheet
                        .add(found.pos, cell(if is_unknown { &Data::Empty } else { &value }, has_formula))?;
                }
                drop(cells);
                sheet.mark_merged(workbook.merge_cells_by_sheet_name(tab).map_err(damaged)?);
            }
            Workbook::Xls(workbook) => {
                sheet.add_range(&workbook.worksheet_range(tab).map_err(damaged)?)?;
                sheet.mark_merged(workbook.merge_cells_by_sheet_name(tab).map_err(damaged)?);
            }
            Workbook::Ods(workbook) => sheet.add_range(&workbook.worksheet_range(tab).map_err(damaged)?)?,
        }
        Ok(sheet.rows)
    }
}

pub fn tabs(bytes: &[u8], ending: &str) -> Result<Vec<String>, Unreadable> {
    Workbook::open(bytes, ending).map(|workbook| workbook.tabs())
}

/// Returns the name and the rows of the requested sheet, or else of the one with the best header.
pub fn read(bytes: &[u8], request: &Request, header: &Header) -> Result<(String, Rows), Unreadable> {
    let Request { tab: asked, usual_tab: usual, .. } = *request;
    let mut workbook = Workbook::open(bytes, &request.ending())?;
    let tabs = workbook.tabs();
    let named = asked
        .or(usual)
        .and_then(|name| tabs.iter().find(|tab| tab.trim().to_lowercase() == name.trim().to_lowercase()));
    if let Some(tab) = named.or(tabs.first().filter(|_| tabs.len() == 1 && asked.is_none())) {
        return Ok((tab.clone(), workbook.rows(tab)?));
    }
    if let Some(name) = asked {
        return Err((
            format!("it has no sheet `{name}`"),
            suggest(name, tabs.iter().map(String::as_str), "name one of its sheets"),
        ));
    }
    if tabs.len() > limits::SEARCHED_TABS {
        return Err((
            format!("it has more sheets to search than the limit of {}", limits::SEARCHED_TABS),
            "name one with `sheet`, or copy it into a workbook of its own".into(),
        ));
    }
    // The best sheet so far, and another that is as good.
    let mut found = Default::default();
    let mut best = 0;
    let mut rival = None;
    for tab in tabs {
        let rows = workbook.rows(&tab)?;
        let score = header.find(&rows).map_or(0, |(_, score)| score);
        if score > best {
            found = (tab, rows);
            best = score;
            rival = None;
        } else if score == best && score > 0 {
            rival.get_or_insert(tab);
        }
    }
    match (rival, &found) {
        (Some(tab), (first, _)) if best + 1 >= header.best => Err((
            format!("both `{first}` and `{tab}` could be the sheet that is meant"),
            format!("add sheet = \"{first}\""),
        )),
        _ => Ok(found),
    }
}

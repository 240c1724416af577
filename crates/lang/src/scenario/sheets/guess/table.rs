//! Finds a table's header, its column of hp, and the rows that have some.

use std::collections::BTreeSet;
use std::path::Path;

use skirmish_base::limits;

use super::headers::{self, HP};
use super::{Guess, Hints};
use crate::diagnostic::{Site, closest};
use crate::scenario::Sources;
use crate::scenario::sheets::cells::{CellFormat, Operand, is_remark};
use crate::scenario::sheets::columns::{Columns, folded};
use crate::scenario::sheets::encoding_named;
use crate::scenario::sheets::grid::{self, Cell, Grid, Header, Request, width};
use crate::scenario::sheets::values::{self, DecimalMarks, is_summary_word};
use crate::scenario::sources::column_letters;
use crate::script::{self, Arithmetic, Expr, ExprKind, Operator};
use crate::{Error, Files};

/// The header is searched for only in this many rows. Real tables have far fewer titles above it.
const MOST_ROWS_ABOVE: usize = 30;
const MOST_TEXTS_FOR_NO_HP: usize = 12;
const MOST_LISTED_COLUMNS: usize = 60;
/// The most keys in a JSON path. Deeper fields are details, and can be very many.
const MOST_KEYS: usize = 3;

pub struct Column {
    /// The name by which a mapping refers to the column.
    pub name: String,
    /// One for each row that is taken.
    cells: Vec<Cell>,
}

impl Column {
    pub fn filled(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    pub fn text(&self, row: usize) -> &str {
        &self.cells[row].text
    }

    pub fn can_name(&self) -> bool {
        self.filled().next().is_some() && self.filled().all(|cell| values::text(cell).is_ok())
    }
}

pub struct Table {
    /// The columns that are not empty.
    pub columns: Vec<Column>,
    /// The fields of a JSON file that hold lists of records, which are not examined.
    pub other_fields: Vec<String>,
    pub rows: usize,
    /// The number of each row, as `{_row}` gives it.
    pub row_numbers: Vec<usize>,
    pub hp_reading: CellFormat,
    hp: usize,
    marks: DecimalMarks,
}

/// The mean of a number, a range, or a sum of dice.
fn mean_value(expr: &Expr) -> Option<f64> {
    Some(match &expr.kind {
        ExprKind::Number(value) | ExprKind::Percent(value) => *value,
        ExprKind::Dice(dice) => dice.count as f64 * (dice.sides as f64 + 1.0) / 2.0,
        ExprKind::Binary(Operator::Arithmetic(Arithmetic::Add), a, b) => mean_value(a)? + mean_value(b)?,
        ExprKind::Binary(Operator::Arithmetic(Arithmetic::Subtract), a, b) => mean_value(a)? - mean_value(b)?,
        ExprKind::Binary(Operator::Arithmetic(Arithmetic::Multiply), a, b) => mean_value(a)? * mean_value(b)?,
        ExprKind::Call(call) if ["rand", "uniform"].contains(&call.function.text.as_str()) => {
            (mean_value(call.arguments.first()?)? + mean_value(call.arguments.last()?)?) / 2.0
        }
        _ => return None,
    })
}

fn amount(operand: &Operand) -> Option<f64> {
    match operand {
        Operand::Number(value) => Some(*value),
        Operand::Formula(text) => mean_value(&script::formula(text).ok()?),
        Operand::Name(_) => None,
    }
}

fn amount_in(cell: &Cell, reading: &CellFormat, marks: &DecimalMarks) -> Option<f64> {
    amount(&reading.operand(&reading.picked(cell)?, "", marks, &|_| false).ok()?)
}

/// The ways in which tables write hp, the plainest first.
fn hp_readings() -> Vec<CellFormat> {
    let text = |text: &str| Some(text.to_owned());
    let mut readings =
        vec![CellFormat::default(), CellFormat { brackets: text("outside"), ..CellFormat::default() }];
    readings.extend(
        ["~", "-", "–", "〜"].map(|range| CellFormat { range: text(range), ..CellFormat::default() }),
    );
    readings.extend(["/", "|"].map(|sign| CellFormat {
        separator: text(sign),
        item: Some(1),
        ..CellFormat::default()
    }));
    readings
}

/// Returns the format under which the most cells give an hp. A cell such as `12/20` is taken for two numbers
/// and not for a fraction.
fn best_reading(cells: &[&Cell], marks: &DecimalMarks) -> CellFormat {
    let readable = |reading: &CellFormat| {
        let is_fraction = |cell: &Cell| cell.text.contains('/') && reading.item.is_none();
        cells.iter().filter(|cell| !is_fraction(cell) && amount_in(cell, reading, marks).is_some()).count()
    };
    let best = hp_readings().into_iter().rev().max_by_key(readable).unwrap_or_default();
    let combined = hp_readings().into_iter().map(|other| CellFormat {
        brackets: best.brackets.clone().or(other.brackets),
        range: best.range.clone().or(other.range),
        ..best.clone()
    });
    let best = combined.rev().max_by_key(readable).unwrap_or_default();
    // An hp such as `1,200` is far more likely to have a thousands separator than three decimals.
    let has_points =
        cells.iter().any(|cell| cell.text.contains('.') && amount_in(cell, &best, marks).is_none());
    let with_thousands =
        CellFormat { decimal: Some(if has_points { "," } else { "." }.into()), ..best.clone() };
    if readable(&with_thousands) > readable(&best) { with_thousands } else { best }
}

/// Ranks a header as the column of hp, where lower is better.
fn hp_rank(header: &str, column: usize, hints: &Hints) -> Option<usize> {
    match hints.hp.map(|hint| folded(hint.trim_matches(['{', '}']))) {
        Some(hint) if hint.starts_with('@') => {
            (hint[1..] == column_letters(column).to_lowercase()).then_some(0)
        }
        Some(hint) => (folded(header) == hint).then_some(0),
        None => headers::rank(header, HP),
    }
}

fn hp_column(row: &[Cell], hints: &Hints) -> Option<usize> {
    let ranked = row.iter().enumerate().filter_map(|(at, cell)| Some((hp_rank(&cell.text, at, hints)?, at)));
    ranked.min().map(|(_, column)| column)
}

/// Prefers a row of several cells that has an hp column, and among those a row of identifiers.
fn header<'a>(hints: &'a Hints) -> Header<'a> {
    let score = |at: usize, row: &[Cell]| {
        let has_hp = hp_column(row, hints).is_some();
        let is_by_letter = hints.hp.is_some_and(|hint| hint.starts_with('@'));
        let are_keys = is_by_letter || row.iter().all(|cell| headers::is_identifier(&cell.text));
        match width(row) {
            _ if at >= MOST_ROWS_ABOVE => 0,
            several @ 2.. => {
                several + limits::SHEET_COLUMNS * usize::from(has_hp) * (2 + usize::from(are_keys))
            }
            few => few,
        }
        .min(if has_hp && are_keys { 3 * limits::SHEET_COLUMNS } else { usize::MAX })
    };
    Header { score: Box::new(score), best: 3 * limits::SHEET_COLUMNS, wanted: "any cell in it".into() }
}

fn no_hp(path: &Path, grid: &Grid, hints: &Hints) -> Error {
    let named = grid.header().iter().enumerate().filter(|(_, cell)| !cell.is_empty());
    let names: Vec<_> = named.map(|(_, cell)| cell.text.as_str()).collect();
    let mut listed =
        names.iter().take(MOST_LISTED_COLUMNS).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    if names.len() > MOST_LISTED_COLUMNS {
        listed += &format!(" and {} more", names.len() - MOST_LISTED_COLUMNS);
    }
    let message = match hints.hp {
        Some(hint) => format!("{} has no column `{hint}`", path.display()),
        None => format!("cannot tell which column of {} has the hp", path.display()),
    };
    let near = hints.hp.and_then(|hint| closest(hint, names.iter().copied()));
    let remedy = near.map_or("name it with --hp COLUMN".into(), |near| format!("did you mean `{near}`?"));
    let by_letter = if grid.fields.is_empty() {
        ". Where there is no header, give its letter, as in --hp @C"
    } else {
        ""
    };
    Error::general(
        message,
        format!("{remedy}; the columns are {listed}{by_letter}").replace("?; the", "? The"),
    )
}

/// The first sheet that has a column of hp, with that column.
fn find_grid(
    files: &dyn Files,
    path: &Path,
    hints: &Hints,
    guess: &mut Guess,
) -> Result<(Grid, usize), Error> {
    let wants_field = &|field: &str| {
        let is_item = |key: &&str| *key == "*" || key.parse::<usize>().is_ok();
        let keys: Vec<_> = field.split('.').collect();
        keys.len() <= MOST_KEYS && !keys[..keys.len() - 1].iter().any(is_item)
            || hp_rank(field, 0, hints) == Some(0)
    };
    let encoding = hints.encoding.map(encoding_named).transpose()?.unwrap_or(encoding_rs::UTF_8);
    let request = Request { wants_field, encoding, ..Request::of(files, path) };
    let all = request.tabs()?;
    let tabs: Vec<_> = match hints.tab {
        None if !all.is_empty() => {
            all.iter().take(limits::SEARCHED_TABS).map(|tab| Some(tab.as_str())).collect()
        }
        asked => vec![asked],
    };
    let mut refusal = None;
    for tab in tabs {
        let read = grid::read(Request { tab, ..request }, &header(hints), &mut Sources::default());
        match read.map(|grid| (hp_column(grid.header(), hints), grid)) {
            Ok((Some(hp), grid)) => {
                guess.tab = tab.filter(|_| all.len() > 1 || !grid.fields.is_empty()).map(str::to_owned);
                guess.other_tabs = all.iter().filter(|other| Some(other.as_str()) != tab).cloned().collect();
                return Ok((grid, hp));
            }
            Ok((None, grid)) => _ = refusal.get_or_insert_with(|| no_hp(path, &grid, hints)),
            Err(mut problem) => {
                if problem.remedy.contains("UTF-8") {
                    problem.remedy +=
                        ", or name its encoding, as in --encoding windows-1252, shift_jis or gbk";
                }
                refusal.get_or_insert(problem.into());
            }
        }
    }
    Err(refusal.unwrap_or_default())
}

/// Names a column by its header, or by its letter if the header is missing, repeated, or cannot stand in
/// braces.
fn column_name(grid: &Grid, column: usize, has_header: bool) -> String {
    let header = grid.header();
    let is_usable = |text: &String| {
        let is_alone = header.iter().filter(|cell| folded(&cell.text) == folded(text)).count() == 1;
        has_header && is_alone && !text.is_empty() && !text.contains(['{', '}']) && !text.starts_with('@')
    };
    let text = header.get(column).map(|cell| cell.text.split_whitespace().collect::<Vec<_>>().join(" "));
    text.filter(is_usable).unwrap_or_else(|| format!("@{}", column_letters(column)))
}

impl Table {
    pub fn hp(&self) -> &Column {
        &self.columns[self.hp]
    }

    /// The typical value of each cell that has one.
    pub fn numbers(&self, column: &Column, reading: &CellFormat) -> Vec<f64> {
        column.filled().filter_map(|cell| amount_in(cell, reading, &self.marks)).collect()
    }

    /// Returns the distinct texts that `fits` does not accept. Returns `None` if a cell has a spreadsheet
    /// error, which no mapping can ignore.
    pub fn unreadable(
        &self,
        column: &Column,
        reading: &CellFormat,
        fits: fn(&Operand) -> bool,
    ) -> Option<Vec<String>> {
        let fails = |cell: &&Cell| {
            !reading.operand(cell, "", &self.marks, &|_| false).is_ok_and(|operand| fits(&operand))
        };
        let texts = column.filled().filter(fails).map(|cell| values::text(cell).ok().map(str::to_owned));
        texts.collect::<Option<BTreeSet<_>>>().map(Vec::from_iter)
    }

    /// Reads the table, and fills in the parts of the guess that concern rows and hp.
    pub fn read(files: &dyn Files, path: &Path, hints: &Hints) -> Result<(Table, Guess), Error> {
        let mut guess = Guess::default();
        let (grid, hp) = find_grid(files, path, hints, &mut guess)?;
        let none = Cell::default();
        let is_json = !grid.fields.is_empty();
        let cell = |row: usize, column: usize| grid.rows[row].get(column).unwrap_or(&none);
        let marks = DecimalMarks::of(&grid, grid.body().flatten());
        let is_amount = |cell: &Cell| {
            amount_in(cell, &best_reading(&[cell], &marks), &marks).is_some()
                || amount_in(cell, &CellFormat::default(), &marks).is_some()
        };
        let has_header = is_json || !is_amount(cell(grid.header, hp));
        guess.hp = column_name(&grid, hp, has_header);

        let below = grid.header + usize::from(has_header);
        let mut rows: Vec<_> = (below..grid.rows.len()).filter(|row| !grid.rows[*row].is_empty()).collect();
        rows.retain(|row| is_json || !is_remark(&grid.rows[*row]));
        let is_data = |cell: &Cell| is_amount(cell) || values::text(cell).is_err();
        let above_data = rows.iter().take_while(|row| !is_json && !is_data(cell(**row, hp)));
        if let Some(&last) = above_data.filter(|row| !cell(**row, hp).is_empty()).last() {
            guess.first_row = Some(last + 2);
            rows.retain(|row| *row > last);
        }

        let hp_cells: Vec<_> =
            rows.iter().map(|row| cell(*row, hp)).filter(|cell| !cell.is_empty()).collect();
        let mut hp_reading = best_reading(&hp_cells, &marks);
        let texts = hp_cells.iter().filter(|cell| amount_in(cell, &hp_reading, &marks).is_none());
        // A spreadsheet's error is not excused, so that reading the table refuses it with its place.
        let texts: BTreeSet<_> =
            texts.filter_map(|cell| values::text(cell).ok()).map(str::to_lowercase).collect();
        let amount = |row: usize| amount_in(cell(row, hp), &hp_reading, &marks);
        let summary = |row: usize| {
            let named =
                grid.rows[row].iter().enumerate().filter(|(_, cell)| !cell.is_empty() && !is_amount(cell));
            let [(column, only)] = named.collect::<Vec<_>>()[..] else { return None };
            is_summary_word(&only.text)
                .then(|| format!("{{{}}} != '{}'", column_name(&grid, column, has_header), only.text))
        };
        let has_hp = |row: &usize| amount(*row).is_some_and(|hp| hp > 0.0);
        let (taken, left_out): (Vec<usize>, Vec<usize>) =
            rows.iter().partition(|row| has_hp(row) && summary(**row).is_none());
        if taken.is_empty() || texts.len() > MOST_TEXTS_FOR_NO_HP {
            let example =
                texts.first().map_or(String::new(), |text| format!(": it has cells such as `{text}`"));
            let message =
                format!("the column `{}` of {} does not hold hp{example}", guess.hp, path.display());
            return Err(Error::general(message, "name the one that does with --hp COLUMN"));
        }
        let mut tests: BTreeSet<_> = left_out.iter().filter_map(|row| summary(*row)).collect();
        if !left_out.iter().all(has_hp) {
            let is_number = |cell: &&Cell| {
                matches!(
                    hp_reading.picked(cell).map(|item| hp_reading.operand(&item, "", &marks, &|_| false)),
                    Some(Ok(Operand::Number(_)) | Err(_))
                )
            };
            let test = if hp_cells.iter().all(is_number) { "{hp} > 0" } else { "{hp} != '' and {hp} != 0" };
            tests.insert(test.replace("{hp}", &format!("{{{}}}", guess.hp)));
        }
        guess.only = Some(Vec::from_iter(tests).join(" and ")).filter(|test| !test.is_empty());
        guess.rows_left_out = left_out.iter().map(|row| row + usize::from(!is_json)).collect();
        hp_reading.empty = texts.into_iter().collect();

        guess.header = (!is_json).then_some(if has_header { grid.header + 1 } else { 0 });
        let mut named = Columns::default();
        named.name(&guess.hp, &Site::default());
        guess.is_usual_header = has_header
            && !guess.hp.starts_with('@')
            && named.header(None).find(&grid.rows).is_some_and(|(row, _)| row == grid.header);

        let count = taken.iter().map(|row| grid.rows[*row].len()).max().unwrap_or(0);
        let column = |at: usize| Column {
            name: column_name(&grid, at, has_header),
            cells: taken.iter().map(|row| cell(*row, at).clone()).collect(),
        };
        let mut columns: Vec<_> =
            (0..count).map(column).filter(|column| column.filled().next().is_some()).collect();
        let is_records = |column: &Column| is_json && column.filled().any(|cell| cell.fault.is_some());
        let other_fields =
            columns.iter().filter(|column| is_records(column)).map(|column| column.name.clone()).collect();
        // The items of a list of numbers can be stats, and a list of words stands for its items.
        let is_word_item = |column: &Column| {
            let is_item =
                is_json && column.name.rsplit('.').next().is_some_and(|key| key.parse::<usize>().is_ok());
            is_item && column.filled().any(|cell| cell.number.is_none())
        };
        columns.retain(|column| column.name == guess.hp || !is_records(column) && !is_word_item(column));
        let hp = columns.iter().position(|column| column.name == guess.hp).unwrap_or(0);
        let row_numbers = taken.iter().map(|row| row + usize::from(!is_json)).collect();
        Ok((Table { columns, other_fields, rows: taken.len(), row_numbers, hp_reading, hp, marks }, guess))
    }
}

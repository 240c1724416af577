//! `init --from`: guesses at the mapping of a game's table. Reading a sheet never guesses, so this does
//! it once, for a person to correct.

mod headers;
mod table;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use headers::{ASSET, ATTACK, CATEGORY, ID, NAME};
use table::{Column, Table};

use super::cells::{CellFormat, Operand};
use super::columns::ROW_NUMBER;
use super::json::KEY_FIELD;
use crate::script::{BUILT_IN_FIELDS, name_from};
use crate::{Error, Files};

/// A column with more values than this has names, and not tags.
const MOST_TAGS: usize = 30;
const LONGEST_TAG: usize = 40;
/// A column of numbers may have this many different words that mean no value, such as `n/a`.
const MOST_WORDS_FOR_NONE: usize = 3;
/// Only the first columns are tried as the parts of a key.
const MOST_KEY_CANDIDATES: usize = 12;

/// What was asked for on the command line.
pub struct Hints<'a> {
    pub hp: Option<&'a str>,
    pub tab: Option<&'a str>,
    pub encoding: Option<&'a str>,
}

/// Each column is given as a mapping names it, without the braces.
#[derive(Default)]
pub struct Guess {
    pub tab: Option<String>,
    /// The sheets of the workbook, or keys of the JSON file, that were not taken.
    pub other_tabs: Vec<String>,
    /// The header's row, counted from 1, or 0 if there is no header. It is `None` for JSON.
    pub header: Option<usize>,
    /// Whether the reader would find that row without being told.
    pub is_usual_header: bool,
    /// This is `None` if the data comes right after the header.
    pub first_row: Option<usize>,
    pub key: Vec<String>,
    /// This is empty if no column looks like a name.
    pub label: Vec<String>,
    pub hp: String,
    /// The test that leaves out the rows without hp.
    pub only: Option<String>,
    /// The numbers of the rows that `only` leaves out.
    pub rows_left_out: Vec<usize>,
    /// Each stat's name and column.
    pub stats: Vec<(String, String)>,
    /// The stat that looks like the strength of an attack.
    pub attack: Option<String>,
    pub tags: Vec<String>,
    /// The columns whose cells need a way of reading them.
    pub readings: Vec<(String, CellFormat)>,
    pub unused: Vec<String>,
    /// The name of each row that is taken.
    pub names: Vec<String>,
    /// Every tag that they have.
    pub tag_names: BTreeSet<String>,
    /// Whether a cell of the key has a sign that would part a list.
    pub key_has_separator: bool,
    pub median_hp: f64,
    pub median_attack: f64,
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

/// Returns the name that `key` gives each row, or `None` unless the names are all different.
fn names_by(table: &Table, key: &[&Column]) -> Option<Vec<String>> {
    let name = |row: usize| name_from(&Vec::from_iter(key.iter().map(|column| column.text(row))).join(" "));
    let names: Vec<_> = (0..table.rows).map(name).collect::<Option<_>>()?;
    Some(names).filter(|names| HashSet::<&String>::from_iter(names).len() == names.len())
}

/// Returns the columns that name a row, and the names. There are no columns if only the row's number is
/// unique.
fn key<'a>(table: &'a Table, label: Option<&'a Column>) -> (Vec<&'a Column>, Vec<String>) {
    let others = || table.columns.iter().filter(|column| column.can_name() && column.name != table.hp().name);
    let ids = others().filter(|column| column.name == KEY_FIELD || headers::is_one_of(&column.name, ID));
    let id_like = || others().filter(|column| headers::rank(&column.name, ID).is_some());
    let first: Vec<_> = others().take(MOST_KEY_CANDIDATES).collect();
    let texts =
        first.iter().copied().filter(|column| table.numbers(column, &CellFormat::default()).is_empty());
    let mut candidates: Vec<Vec<&Column>> =
        ids.chain(label).chain(id_like()).map(|column| vec![column]).collect();
    candidates.extend(
        label
            .into_iter()
            .flat_map(|label| texts.clone().chain(first.clone()).map(move |other| vec![label, other])),
    );
    candidates.extend(texts.clone().map(|column| vec![column]));
    // A column of numbers is tried only together with all columns before it, or a stat with unique values
    // would be taken for a key.
    candidates.extend((1..=first.len().min(3)).map(|count| first[..count].to_vec()));
    let named = candidates.into_iter().find_map(|key| Some((key.clone(), names_by(table, &key)?)));
    named.unwrap_or_else(|| (Vec::new(), table.row_numbers.iter().map(|row| format!("_{row}")).collect()))
}

/// How to read a column of numbers, if it is one.
fn as_stat(table: &Table, column: &Column) -> Option<CellFormat> {
    let empty =
        table.unreadable(column, &CellFormat::default(), |operand| !matches!(operand, Operand::Name(_)))?;
    let reading = CellFormat { empty, ..CellFormat::default() };
    let is_mostly_numbers = 2 * table.numbers(column, &reading).len() > column.filled().count();
    let are_words = reading.empty.iter().all(|text| !text.contains(char::is_numeric));
    (is_mostly_numbers && are_words && reading.empty.len() <= MOST_WORDS_FOR_NONE).then_some(reading)
}

/// How to read a column of few values, and the tags that it gives, if it is one.
fn as_tags(column: &Column) -> Option<(CellFormat, BTreeSet<String>)> {
    let has = |sign: &char| column.filled().any(|cell| cell.items.is_none() && cell.text.contains(*sign));
    let is_list = |sign: &char| *sign != ',' || !has(&'(');
    let separator = [',', ';', '、', '，'].iter().find(|sign| has(sign));
    let separator = separator.map(|sign| if is_list(sign) { sign.to_string() } else { String::new() });
    let reading = CellFormat { separator, ..CellFormat::default() };
    let items: Vec<_> = column.filled().flat_map(|cell| reading.items(cell)).collect();
    let are_words =
        items.iter().all(|item| item.chars().count() <= LONGEST_TAG && !item.contains(['.', '/']));
    let names: Vec<_> = items.iter().filter_map(|item| name_from(item)).collect();
    let tags = BTreeSet::from_iter(names.iter().cloned());
    let is_category = tags.len() < names.len() || headers::rank(&column.name, CATEGORY).is_some();
    let has_letters = 2 * tags.iter().filter(|tag| tag.starts_with(char::is_alphabetic)).count() > tags.len();
    let are_words = are_words && headers::rank(&column.name, ASSET).is_none();
    (column.can_name() && are_words && is_category && has_letters && tags.len() <= MOST_TAGS)
        .then_some((reading, tags))
}

impl Guess {
    fn note_reading(&mut self, column: &Column, reading: CellFormat) {
        self.readings.extend((reading != CellFormat::default()).then(|| (column.name.clone(), reading)));
    }

    /// Adds a column as a stat if it holds numbers, and returns whether it did.
    fn add_stat(&mut self, table: &Table, column: &Column) -> bool {
        let Some(reading) = as_stat(table, column) else { return false };
        let is_taken = |name: &String| {
            BUILT_IN_FIELDS.contains(&name.as_str()) || self.stats.iter().any(|(stat, _)| stat == name)
        };
        let stem = column.name.strip_prefix("stats.").unwrap_or(&column.name).replace('@', "column ");
        let stem = name_from(&stem).unwrap_or("stat".into());
        let name = [stem.clone()]
            .into_iter()
            .chain((2..).map(|count| format!("{stem}_{count}")))
            .find(|name| !is_taken(name));
        self.stats.extend(name.map(|name| (name, column.name.clone())));
        self.note_reading(column, reading);
        true
    }

    fn add_tags(&mut self, column: &Column) -> bool {
        let is_stat = |tag: &String| self.stats.iter().any(|(stat, _)| stat == tag);
        let Some((reading, tags)) = as_tags(column).filter(|(_, tags)| !tags.iter().any(is_stat)) else {
            return false;
        };
        self.tags.push(column.name.clone());
        self.tag_names.extend(tags);
        self.note_reading(column, reading);
        true
    }
}

pub fn guess(files: &dyn Files, path: &Path, hints: &Hints) -> Result<Guess, Error> {
    let (table, mut guess) = Table::read(files, path, hints)?;
    let is_text = |column: &&Column| {
        column.can_name() && 2 * table.numbers(column, &CellFormat::default()).len() < column.filled().count()
    };
    let texts = || table.columns.iter().filter(|column| column.name != table.hp().name).filter(is_text);
    let named = texts()
        .filter_map(|column| Some((headers::rank(&column.name, NAME)?, column)))
        .min_by_key(|(rank, _)| *rank);
    let label = named.map(|(_, column)| column);
    let (key, names) = key(&table, label);
    let label = label.or(key.iter().copied().find(|column| key.len() == 1 && is_text(column)));

    guess.key = if key.is_empty() {
        vec![ROW_NUMBER.into()]
    } else {
        key.iter().map(|column| column.name.clone()).collect()
    };
    guess.key_has_separator = key
        .iter()
        .flat_map(|column| column.filled())
        .any(|cell| cell.text.contains(['|', ',', ';', '、', '，']));
    // Where a second word tells two rows of one name apart, as a form does, it belongs in the label too.
    let is_word = |column: &&Column| {
        column
            .filled()
            .all(|cell| !cell.text.starts_with(['+', '-']) && cell.text.contains(char::is_alphabetic))
    };
    let is_longer =
        key.len() > 1 && label.is_some_and(|label| label.name == key[0].name) && key.iter().all(is_word);
    guess.label =
        if is_longer { guess.key.clone() } else { Vec::from_iter(label.map(|column| column.name.clone())) };
    guess.names = names;
    guess.note_reading(table.hp(), table.hp_reading.clone());
    guess.median_hp = median(table.numbers(table.hp(), &table.hp_reading));

    let is_used = |column: &Column| {
        let is_whole_key = key.len() == 1 && key[0].name == column.name;
        is_whole_key || column.name == table.hp().name || label.is_some_and(|label| label.name == column.name)
    };
    let mut rest: Vec<_> = table.columns.iter().filter(|column| !is_used(column)).collect();
    rest.retain(|column| headers::is_one_of(&column.name, ID) || !guess.add_stat(&table, column));
    let is_name = |column: &Column| {
        headers::rank(&column.name, NAME).is_some() && !headers::is_one_of(&column.name, CATEGORY)
    };
    rest.retain(|column| !guess.key.contains(&column.name) && (is_name(column) || !guess.add_tags(column)));
    guess.unused =
        rest.into_iter().map(|column| column.name.clone()).chain(table.other_fields.clone()).collect();

    let attacks = guess.stats.iter().filter_map(|(stat, column)| {
        let numbers = table.numbers(
            table.columns.iter().find(|candidate| candidate.name == *column)?,
            &CellFormat::default(),
        );
        let is_usable = 2 * numbers.len() > table.rows && median(numbers.clone()) > 0.0;
        Some((headers::rank(column, ATTACK).filter(|_| is_usable)?, stat.clone(), median(numbers)))
    });
    if let Some((_, stat, mean_value)) = attacks.min_by_key(|(rank, ..)| *rank) {
        guess.attack = Some(stat);
        guess.median_attack = mean_value;
    }
    Ok(guess)
}

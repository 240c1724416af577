//! A JSON file's records as rows, with a column for each path such as `stats.hp`.

use std::collections::{HashMap, HashSet};

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use skirmish_base::limits;

use super::grid::{Cell, Grid, Request, Rows, Unreadable, place};
use crate::diagnostic::suggest;

/// The field that has a record's own key, in an object of records.
pub const KEY_FIELD: &str = "_key";

/// serde_json's own value would keep the last of two equal keys, and so lose a record in silence.
enum Json {
    Null,
    Scalar(Cell),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

struct JsonVisitor;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Json;

    fn expecting(&self, to: &mut std::fmt::Formatter) -> std::fmt::Result {
        to.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json, E> {
        Ok(Json::Scalar(Cell::new(&flag.to_string())))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json, E> {
        Ok(Json::Scalar(Cell { number: Some(value as f64), ..Cell::new(&value.to_string()) }))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json, E> {
        Ok(Json::Scalar(Cell { number: Some(value as f64), ..Cell::new(&value.to_string()) }))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json, E> {
        Ok(Json::Scalar(Cell::of_number(value)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(Json::Scalar(Cell::new(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Json, A::Error> {
        std::iter::from_fn(|| from.next_element().transpose()).collect::<Result<_, _>>().map(Json::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Json, A::Error> {
        let mut entries = Vec::new();
        let mut seen = HashSet::new();
        while let Some(key) = from.next_key::<String>()? {
            if !seen.insert(key.clone()) {
                return Err(Error::custom(format!("`{key}` is given twice")));
            }
            entries.push((key, from.next_value()?));
        }
        Ok(Json::Object(entries))
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Json, D::Error> {
        from.deserialize_any(JsonVisitor)
    }
}

impl Json {
    fn parse(text: &str) -> Result<Json, Unreadable> {
        let remedy =
            "mend it there: JSON has no comments, no comma before a closing bracket, and each key once";
        serde_json::from_str(text).map_err(|error| (format!("it is not valid JSON: {error}"), remedy.into()))
    }

    fn entries(&self) -> &[(String, Json)] {
        if let Json::Object(entries) = self { entries } else { &[] }
    }

    /// Returns the records, each with its key if it has one. Returns `None` unless there is a record and
    /// every value is a record or null.
    fn records(&self) -> Option<Vec<(Option<&str>, &Json)>> {
        let mut all: Vec<_> = match self {
            Json::Array(items) => items.iter().map(|item| (None, item)).collect(),
            _ => self.entries().iter().map(|(key, value)| (Some(key.as_str()), value)).collect(),
        };
        all.retain(|(_, value)| !matches!(value, Json::Null));
        Some(all)
            .filter(|all| !all.is_empty() && all.iter().all(|(_, value)| matches!(value, Json::Object(_))))
    }

    /// The keys under which there are records, the one with the most first.
    fn tabs(&self) -> Vec<&str> {
        let counted =
            self.entries().iter().filter_map(|(key, value)| Some((value.records()?.len(), key.as_str())));
        let mut counted: Vec<_> = counted.collect();
        counted.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
        counted.into_iter().map(|(_, key)| key).collect()
    }

    /// Gives each path within it, with its cell.
    fn flatten(&self, path: &str, take: &mut dyn FnMut(&str, Cell)) {
        let within = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
        match self {
            _ if path.len() > limits::PATH_BYTES => {}
            Json::Null => take(path, Cell::default()),
            Json::Scalar(cell) => take(path, cell.clone()),
            Json::Object(entries) => {
                entries.iter().for_each(|(key, value)| value.flatten(&within(key), take))
            }
            Json::Array(items) => {
                take(path, list_of(items.iter()));
                items.iter().enumerate().for_each(|(at, item)| item.flatten(&within(&at.to_string()), take));
                let mut fields: Vec<(&str, Vec<&Json>)> = Vec::new();
                let mut places = HashMap::new();
                for (key, value) in items.iter().flat_map(Json::entries) {
                    let at = *places.entry(key).or_insert(fields.len());
                    fields.extend((at == fields.len()).then(|| (key.as_str(), Vec::new())));
                    fields[at].1.push(value);
                }
                fields
                    .into_iter()
                    .for_each(|(key, all)| take(&within(&format!("*.{key}")), list_of(all.into_iter())));
            }
        }
    }
}

fn list_of<'a>(items: impl Iterator<Item = &'a Json>) -> Cell {
    let text = |item: &Json| if let Json::Scalar(cell) = item { Some(cell.text.clone()) } else { None };
    match items.filter(|item| !matches!(item, Json::Null)).map(text).collect::<Option<Box<[String]>>>() {
        Some(items) => Cell { items: Some(items.clone()), ..Cell::new(&items.join("|")) },
        None => Cell {
            fault: Some((
                "this is a list of records or of lists, and not a value",
                "reach inside it, as in {actions.0.name} for the first, or {actions.*.name} for all",
            )),
            ..Cell::new("[…]")
        },
    }
}

/// Whether a path picks no item of a list.
pub fn is_outside_lists(path: &str) -> bool {
    !path.split('.').any(|key| key == "*" || key.parse::<usize>().is_ok())
}

/// Returns the keys under which the file has records. The list is empty if the records are at the top level.
pub fn tabs(text: &str) -> Result<Vec<String>, Unreadable> {
    let json = Json::parse(text)?;
    let is_wrapper = json.records().is_none() || json.entries().len() == 1;
    Ok(json.tabs().into_iter().filter(|_| is_wrapper).map(str::to_owned).collect())
}

/// The first row has the paths: those that are wanted, and then as many of the others as there is room for.
pub fn read(text: &str, request: &Request) -> Result<Grid, Unreadable> {
    let whole = Json::parse(text)?;
    let mut json = &whole;
    for key in request.tab.into_iter().flat_map(|tab| tab.split('.')) {
        let known = json.entries().iter().map(|(key, _)| key.as_str());
        let missing =
            || (format!("it has no key `{key}`"), suggest(key, known, "name one that holds records"));
        json = json
            .entries()
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
            .ok_or_else(missing)?;
    }
    let records = json.records().ok_or_else(|| {
        let remedy = match json.tabs().first() {
            Some(tab) => format!(
                "add sheet = \"{}{tab}\"",
                request.tab.map_or(String::new(), |outer| format!("{outer}."))
            ),
            None => "a table in JSON is like [{\"name\": \"rat\", \"hp\": 8}]".into(),
        };
        ("it is neither a list of records nor an object of them".to_owned(), remedy)
    })?;

    let mut rows = Rows::new();
    let mut count = 0;
    let mut columns = HashMap::new();
    let mut fields = Vec::new();
    let mut others = Vec::new();
    for (row, (key, record)) in (1..).zip(records) {
        let mut placed = Ok(());
        let mut take = |path: &str, cell: Cell| {
            if !columns.contains_key(path) {
                let is_wanted = (request.wants_field)(path);
                columns.insert(path.to_owned(), is_wanted.then_some(fields.len()));
                if is_wanted { &mut fields } else { &mut others }.push(path.to_owned());
            }
            if let (Some(column), Ok(())) = (columns[path], &placed) {
                placed = place(&mut rows, &mut count, row, column, cell);
            }
        };
        key.into_iter().for_each(|key| take(KEY_FIELD, Cell::new(key)));
        record.flatten("", &mut take);
        placed?;
    }
    others.truncate(limits::SHEET_COLUMNS.saturating_sub(fields.len()));
    fields.extend(others);
    if fields.is_empty() {
        return Err(("its records are empty".into(), "name a file with a table in it".into()));
    }
    for (column, field) in fields.iter().enumerate() {
        place(&mut rows, &mut count, 0, column, Cell::new(field))?;
    }
    rows.resize(rows.len().max(1), Vec::new());
    Ok(Grid { rows, fields, ..Grid::default() })
}

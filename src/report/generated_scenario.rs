//! Generates the scenario that `init --from` writes, and the sentences that describe its guesses.

use std::fmt::Write;

use skirmish_base::limits;
use skirmish_base::number::{exact_text, grouped, significant};
use skirmish_lang::scenario::Guess;

use crate::report::text::{listed, sanitized};
use crate::report::toml::{key, string};

const MOST_ROWS_NAMED: usize = 12;

const COMMENT_WIDTH: usize = 100;
/// The placeholder attack is scaled so that a median row takes about this many hits to beat another.
const HITS_TO_WIN: f64 = 4.0;
/// With more rows than this, each is played less, so that the first run is soon over.
const MOST_ROWS_PLAYED_LONG: usize = 50;

/// How the table was named to `init`.
pub struct Source<'a> {
    /// The table's path, relative to the scenario's folder.
    pub file: &'a str,
    pub encoding: Option<&'a str>,
}

fn in_braces(columns: &[String]) -> String {
    Vec::from_iter(columns.iter().map(|column| format!("{{{column}}}"))).join(" ")
}

fn cell(column: &str) -> String {
    string(&format!("{{{column}}}"))
}

fn quoted<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    listed(names.into_iter().map(|name| format!("`{name}`")))
}

fn comment(text: &str) -> String {
    let layout = textwrap::Options::new(COMMENT_WIDTH).initial_indent("# ").subsequent_indent("# ");
    textwrap::fill(&sanitized(text), layout) + "\n"
}

fn has_encounters(guess: &Guess) -> bool {
    guess.names.len() <= limits::ENCOUNTERS
}

/// Returns a sentence for each thing that was guessed or left out.
pub fn guesses(guess: &Guess) -> Vec<String> {
    let mut sentences =
        Vec::from_iter(guess.tab.iter().map(|tab| format!("The table is the one called `{tab}`.")));
    sentences.extend(guess.header.map(|row| match (row, guess.first_row) {
        (0, _) => "There is no header, so the columns go by their letters.".into(),
        (_, None) => format!("The header is row {row}."),
        (_, Some(first)) => format!("The header is row {row}, and the data begins in row {first}."),
    }));
    sentences.push(format!("The key that names a row is {}.", quoted(&guess.key)));
    sentences.extend(
        (!guess.label.is_empty()).then(|| format!("The label that people see is {}.", quoted(&guess.label))),
    );
    sentences.push(format!("The hp is `{}`.", guess.hp));
    let stats: Vec<_> = guess.stats.iter().map(|(_, column)| column).collect();
    sentences.extend((!stats.is_empty()).then(|| format!("Stats come from {}.", quoted(stats))));
    sentences.extend((!guess.tags.is_empty()).then(|| format!("Tags come from {}.", quoted(&guess.tags))));
    for (column, reading) in &guess.readings {
        let conventions = [
            reading.brackets.as_ref().map(|_| "the number outside the brackets is taken".to_owned()),
            reading.range.as_ref().map(|sign| format!("`{sign}` makes a range")),
            reading.item.map(|_| "the first of several numbers is taken".to_owned()),
            (!reading.empty.is_empty()).then(|| {
                format!(
                    "a cell is taken as empty if it has {}",
                    quoted(&reading.empty).replace("` and `", "` or `")
                )
            }),
            reading.decimal.as_ref().map(|mark| format!("the decimal mark is `{mark}`")),
        ];
        let conventions = listed(conventions.into_iter().flatten());
        sentences.extend((!conventions.is_empty()).then(|| format!("In `{column}`, {conventions}.")));
    }
    if !guess.rows_left_out.is_empty() {
        let rows = &guess.rows_left_out;
        let shown = guess.rows_left_out.len().min(MOST_ROWS_NAMED);
        let rest = (rows.len() > shown).then(|| format!("{} more", rows.len() - shown));
        sentences.push(format!(
            "Left out, for having no hp that can be read or for being a total: {} {}.",
            if rows.len() == 1 { "row" } else { "rows" },
            listed(rows[..shown].iter().map(usize::to_string).chain(rest))
        ));
    }
    sentences
        .extend((!guess.unused.is_empty()).then(|| format!("Columns left out: {}.", quoted(&guess.unused))));
    if !guess.other_tabs.is_empty() {
        sentences.push(format!("Left out, and there for --sheet: {}.", quoted(&guess.other_tabs)));
    }
    if !has_encounters(guess) {
        let most = grouped(limits::ENCOUNTERS as u64);
        sentences.push(format!(
            "There are more rows than the limit of {most} encounters, so only the first fights."
        ));
    }
    sentences
}

/// Returns the start of a `[[sheets]]` entry, with the keys that the sheets of units and of encounters share.
fn sheet(guess: &Guess, source: &Source, into: &str) -> String {
    let mut text = format!("[[sheets]]\nfile = {}\ninto = \"{into}\"\n", string(source.file));
    let mut line =
        |key: &str, value: Option<String>| text.extend(value.map(|value| format!("{key} = {value}\n")));
    line("sheet", guess.tab.as_deref().map(string));
    line("encoding", source.encoding.map(string));
    line("header", guess.header.filter(|_| !guess.is_usual_header).map(|row| row.to_string()));
    line("first_row", guess.first_row.map(|row| row.to_string()));
    line("key", Some(string(&in_braces(&guess.key))));
    line("label", (!guess.label.is_empty()).then(|| string(&in_braces(&guess.label))));
    line("only", guess.only.as_deref().map(string));
    let is_used = |column: &String| into == "units" || *column == guess.hp && guess.only.is_some();
    for (column, reading) in guess.readings.iter().filter(|(column, _)| is_used(column)) {
        let empty = Some(&reading.empty).filter(|texts| !texts.is_empty());
        let keys = [
            ("separator", reading.separator.as_deref().map(string)),
            ("item", reading.item.map(|item| item.to_string())),
            ("brackets", reading.brackets.as_deref().map(string)),
            ("decimal", reading.decimal.as_deref().map(string)),
            ("range", reading.range.as_deref().map(string)),
            (
                "empty",
                empty.map(|texts| {
                    format!("[{}]", Vec::from_iter(texts.iter().map(|marker| string(marker))).join(", "))
                }),
            ),
        ];
        let keys: Vec<_> =
            keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", value?))).collect();
        line(&format!("cells.{}", key(column)), Some(format!("{{ {} }}", keys.join(", "))));
    }
    line("separator", (into == "encounters" && guess.key_has_separator).then(|| string("")));
    text + "\n[sheets.columns]\n"
}

/// Returns the scenario's text. `command` is the scenario's own path, as it would be typed in a shell.
pub fn scenario(guess: &Guess, source: &Source, command: &str) -> String {
    let is_taken = |name: &String| guess.names.contains(name) || guess.tag_names.contains(name);
    let unused_name = |name: &str| {
        (0..)
            .map(|count| format!("{name}{}", "_".repeat(count)))
            .find(|name| !is_taken(name))
            .unwrap_or_default()
    };
    let [hero, party, enemies, hero_hp, hero_attack, scale] =
        ["hero", "party", "enemies", "hero_hp", "hero_attack", "damage_scale"].map(unused_name);
    let rounded = |value: f64| exact_text(significant(value, 2));
    let typical_hp = guess.median_hp.max(1.0);

    let mut text = comment(&format!(
        "Made from {}, which is read afresh at each run and is never changed.",
        source.file
    ));
    text += &format!(
        "#   skirmish run {command}\n#\n# These are guesses. Correct any that is wrong, under [[sheets]] below.\n"
    );
    text.extend(guesses(guess).iter().map(|sentence| comment(sentence)));
    let battles = if guess.names.len() > MOST_ROWS_PLAYED_LONG { "10k" } else { "100k" };
    let (params, hero_stats, strength) = match &guess.attack {
        Some(stat) => (
            format!(
                "{hero_attack} = {}\n{scale} = {}\n",
                rounded(guess.median_attack),
                rounded(typical_hp / HITS_TO_WIN / guess.median_attack)
            ),
            format!("stats.{} = \"{hero_attack}\"\n", key(stat)),
            format!("self.{stat} * {scale}"),
        ),
        None => (String::new(), String::new(), format!("self.max_hp / {HITS_TO_WIN}")),
    };
    // Writing to a string cannot fail.
    let _ = write!(
        text,
        r#"
battles = "{battles}"

# The hero and the attack are assumptions, sized to the middle of the table. Put your game's rules here.
[params]
{hero_hp} = {}
{params}
[[teams]]
name = "{party}"
units = ["{hero}"]

[[teams]]
name = "{enemies}"
units = ["{}"]

[units.{hero}]
hp = "{hero_hp}"
{hero_stats}moves = ["attack"]

[moves.attack]
accuracy = "85%"
damage = "max(1, round({strength} * rand(5, 15) / 10))"

# A unit for each row. A header in braces stands for that row's cell, and may be part of a formula.
{}hp = {}
"#,
        rounded(typical_hp),
        guess.names[0],
        sheet(guess, source, "units"),
        cell(&guess.hp),
    );
    text.extend(guess.stats.iter().map(|(stat, column)| format!("stats.{} = {}\n", key(stat), cell(column))));
    if !guess.tags.is_empty() {
        text += &format!(
            "tags = [{}]\n",
            Vec::from_iter(guess.tags.iter().map(|column| cell(column))).join(", ")
        );
    }
    text += "moves = [\"attack\"]\n";
    if has_encounters(guess) {
        text += "\n# An encounter for each row, in which it meets the hero alone. For your game's own fights, map their\n";
        text += "# table here, or list them as [[encounters]].\n";
        text += &sheet(guess, source, "encounters");
        text += &format!("teams.{enemies}.units = [{}]\n", string(&in_braces(&guess.key)));
    }
    text
}

//! Presents the result of `compare` in the terminal and as a table.

mod list;
mod page;

use serde_json::Value;
use skirmish_analysis::baseline::Change;
use skirmish_analysis::compare::{Comparison, Contrast};
use skirmish_analysis::figures::{HISTOGRAMS, METRICS, STAGES, WIN_RATES};
use skirmish_analysis::resolved::Edit;
use skirmish_base::number::exact_text;
use skirmish_stats::{ALPHA, Estimate};

use crate::report::tables::Field;
use crate::report::tables::declarations::DifferenceRow;
use crate::report::text::*;

const MOST_SHOWN: usize = 12;
const LONGEST_VALUE: usize = 60;

fn row(scenario: &str, contrast: &Contrast) -> DifferenceRow {
    let Contrast { figure, is_rate, sides, difference, is_significant, .. } = contrast;
    let [a, b] = sides.map(|side| Field::of(side.map(Estimate::value), *is_rate));
    let [change, low, high] = Field::with_ends(
        difference.map(|difference| difference.value()),
        difference.and_then(|difference| difference.interval(ALPHA)),
        *is_rate,
    );
    DifferenceRow {
        figure: Field::text(figure),
        a,
        b,
        difference: change,
        significant: Field::Flag(*is_significant),
        difference_low: low,
        difference_high: high,
        scenario: Field::text(scenario),
    }
}

pub fn come_or_gone(Change { noun, name, is_new }: &Change) -> String {
    format!("the {noun} {name} {}", if *is_new { "is new" } else { "has gone" })
}

/// Formats a change with its interval, as in `-6.5 points (-6.6 to -6.4)`.
pub fn change_of(contrast: &Contrast) -> String {
    let ends = contrast
        .difference
        .and_then(|difference| difference.interval(ALPHA))
        .filter(|ends| ends.high - ends.low > 1e-12 * contrast.change().abs());
    let [low, high] = ends.map_or([String::new(), String::new()], |ends| {
        [ends.low, ends.high].map(|end| signed(end, contrast.is_rate))
    });
    let unit = match few_digits(100.0 * contrast.change().abs()).as_str() {
        _ if !contrast.is_rate => "",
        "1" => " point",
        _ => " points",
    };
    format!(
        "{}{unit}{}",
        signed(contrast.change(), contrast.is_rate),
        ends.map_or(String::new(), |_| format!(" ({low} to {high})"))
    )
}

fn sides(contrast: &Contrast) -> [String; 2] {
    contrast
        .sides
        .map(|side| side.map_or("nothing".to_owned(), |side| figure(side.value(), contrast.is_rate)))
}

/// Says how many battles each side played.
fn extent(comparison: &Comparison) -> String {
    // A run whose `--where` kept no battle has no figures, and exact odds have figures without battles.
    let describe = |side: usize| match comparison.battles[side] {
        0 if comparison.contrasts.iter().any(|contrast| contrast.sides[side].is_some()) => {
            "exact odds".to_owned()
        }
        battles => plural(battles, comparison.paired.unwrap_or("battle")),
    };
    match [0, 1].map(describe) {
        [a, _] if comparison.paired.is_some() => format!("the same {a} on both sides"),
        [a, b] => format!("{a} against {b}"),
    }
}

fn sentences(comparison: &Comparison) -> Vec<String> {
    let moved = comparison.moved();
    let figure_count = plural(comparison.contrasts.len() as u64, "figure");
    let outcome = |contrast: &Contrast| {
        contrast.figure.strip_prefix("win_rates.")?.strip_suffix(".rate").map(str::to_owned)
    };
    let of_outcome = |contrast: &&Contrast| {
        let name = outcome(contrast)?;
        let [a, b] = sides(contrast);
        let direction = if contrast.change() > 0.0 { "rises" } else { "falls" };
        Some(format!("The {} {direction} from {a} to {b}.", figure_words(&format!("win_rates.{name}.rate"))))
    };
    let mut sentences: Vec<_> = moved.iter().filter_map(of_outcome).take(4).collect();
    let rates = comparison
        .contrasts
        .iter()
        .filter(|contrast| outcome(contrast).is_some())
        .filter_map(|contrast| contrast.difference?.interval(ALPHA));
    let widest_end = rates.map(|ends| ends.high.max(-ends.low)).reduce(f64::max);
    match widest_end.filter(|_| sentences.is_empty()) {
        Some(0.0) => sentences.push("The win rates are the same.".to_owned()),
        Some(largest_change) => sentences.push(format!(
            "No win rate moved beyond noise, though a change of up to {} could have slipped by.",
            points(largest_change)
        )),
        None => {}
    }
    sentences.push(if moved.is_empty() {
        format!("None of {figure_count} moved beyond noise.")
    } else {
        format!("{} of {figure_count} moved beyond noise.", moved.len())
    });
    sentences
        .extend(comparison.changes.iter().take(MOST_SHOWN).map(|change| sentence(&come_or_gone(change))));
    sentences.extend(
        (comparison.changes.len() > MOST_SHOWN)
            .then(|| format!("{} more have come or gone.", comparison.changes.len() - MOST_SHOWN)),
    );
    sentences
}

fn edit_cells(Edit { path, sides }: &Edit) -> Vec<String> {
    let shown = |side: &Option<Value>| match side {
        None => "not set".to_owned(),
        Some(Value::Number(number)) => number.as_f64().map_or(number.to_string(), exact_text),
        Some(Value::String(text)) => shortened(&sanitized(text.trim()), LONGEST_VALUE),
        Some(other) => shortened(&sanitized(&other.to_string()), LONGEST_VALUE),
    };
    [sanitized(path)].into_iter().chain(sides.iter().map(shown)).collect()
}

/// Says what was edited, as in `Changed: units.goblin.hp from 12 to 14.`
fn edits_in_words(edits: &[Edit]) -> Option<String> {
    const MOST: usize = 4;
    let phrase = |edit| {
        let cells = edit_cells(edit);
        format!("{} from {} to {}", cells[0], cells[1], cells[2])
    };
    let rest = (edits.len() > MOST).then(|| format!("{} more", edits.len() - MOST));
    (!edits.is_empty())
        .then(|| format!("Changed: {}.", listed(edits.iter().take(MOST).map(phrase).chain(rest))))
}

/// Returns the figures that did not move: those of the outcomes, metrics and stages first, and none that never happens.
fn unmoved(comparison: &Comparison) -> Vec<&Contrast> {
    let happens = |contrast: &Contrast| contrast.sides.iter().flatten().any(|side| side.value() != 0.0);
    let is_listed = |contrast: &&Contrast| {
        !contrast.is_significant && happens(contrast) && !contrast.figure.starts_with(HISTOGRAMS.name)
    };
    let mut unmoved = Vec::from_iter(comparison.contrasts.iter().filter(is_listed));
    unmoved.sort_by_key(|contrast| headline_rank(contrast).unwrap_or(usize::MAX));
    unmoved
}

fn headline_rank(contrast: &Contrast) -> Option<usize> {
    [WIN_RATES.name, METRICS.name, STAGES.name].iter().position(|report| contrast.figure.starts_with(report))
}

fn unmoved_in_words(comparison: &Comparison) -> Option<String> {
    const MOST: usize = 4;
    let unmoved = unmoved(comparison);
    let named = unmoved.iter().take(MOST).map(|contrast| format!("the {}", figure_words(&contrast.figure)));
    let rest = (unmoved.len() > MOST).then(|| format!("{} more", unmoved.len() - MOST));
    (!unmoved.is_empty() && !comparison.moved().is_empty())
        .then(|| format!("Within noise: {}.", listed(named.chain(rest))))
}

fn line(contrast: &&Contrast) -> Vec<String> {
    let [a, b] = sides(contrast);
    vec![sanitized(&contrast.figure), a, "→".to_owned(), b, change_of(contrast)]
}

/// Returns the terminal's text on the figures that moved, without a title.
pub fn what_moved(comparison: &Comparison, width: usize) -> String {
    let moved = comparison.moved();
    let text = sentences(comparison).iter().map(|sentence| wrapped(sentence, width)).collect::<String>();
    let lines: Vec<_> = moved.iter().take(MOST_SHOWN).map(line).collect();
    text + if moved.is_empty() { "" } else { "\n" } + &aligned(&lines, &[1, 3], width)
}

fn render(comparison: &Comparison, entry: &Entry, width: usize) -> String {
    let rest =
        more(comparison.moved().len(), MOST_SHOWN, "differences").map_or(String::new(), |more| more + "\n");
    title(&comparison.scenario, &extent(comparison), &[], width)
        + &edits_in_words(&entry.edits).map_or(String::new(), |words| wrapped(&words, width))
        + &what_moved(comparison, width)
        + &rest
        + &unmoved_in_words(comparison).map_or(String::new(), |words| wrapped(&words, width))
        + "\n"
}

/// The details that a list of encounters shows for one of them, besides its figures.
pub struct Entry {
    pub title: String,
    /// The first team's name. It is `None` if both sides are stored reports, which do not say which team is
    /// first.
    pub team: Option<String>,
    /// What differs between the two versions. It is empty if a stored side did not keep its scenario.
    pub edits: Vec<Edit>,
}

/// Splits `FILE/ENCOUNTER` into its parts. Returns `None` if the name is not an encounter's.
pub fn split(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('/')
}

/// All that a comparison found.
pub struct Compared {
    pub comparisons: Vec<Comparison>,
    /// There is one entry for each comparison, in the same order.
    pub entries: Vec<Entry>,
    /// Sentences on the scenarios that only one side has, and on `--where`.
    pub notes: Vec<String>,
}

fn file_of(comparison: &Comparison) -> Option<&str> {
    split(&comparison.scenario).map(|(file, _)| file)
}

impl Compared {
    /// Groups the comparisons. The encounters of one file are one group, and any other scenario is a group by
    /// itself.
    fn groups(&self) -> Vec<Vec<(&Comparison, &Entry)>> {
        let pairs: Vec<_> = self.comparisons.iter().zip(&self.entries).collect();
        pairs
            .chunk_by(|(a, _), (b, _)| file_of(a).is_some() && file_of(a) == file_of(b))
            .map(<[_]>::to_vec)
            .collect()
    }

    pub fn rows(&self) -> impl Iterator<Item = DifferenceRow> {
        self.comparisons.iter().flat_map(|comparison| {
            comparison.contrasts.iter().map(|contrast| row(&comparison.scenario, contrast))
        })
    }

    pub fn summary(&self, width: usize) -> String {
        let groups = self.groups().into_iter().map(|group| match group[..] {
            [(only, entry)] => render(only, entry, width),
            _ => list::render_list(file_of(group[0].0).unwrap_or_default(), &group, width),
        });
        groups.chain(self.notes.iter().map(|note| wrapped(note, width))).collect()
    }
}

//! What `compare` found.

use maud::{Markup, html};
use skirmish_analysis::baseline::Change;
use skirmish_analysis::compare::{Comparison, Contrast};
use skirmish_analysis::figures::HISTOGRAMS;
use skirmish_stats::{ALPHA, Estimate};

use super::page::{self, charts};
use super::table::{Field, Heading};
use super::text::*;

const MOST_SHOWN: usize = 12;
const MOST_ON_THE_PAGE: usize = 200;

pub fn heading() -> Heading {
    Heading::new("differences", "figure a b difference significant difference_low difference_high scenario")
}

pub fn fields(scenario: &str, contrast: &Contrast) -> Vec<Field> {
    let Contrast { figure, is_rate, sides, difference, is_significant } = contrast;
    let [a, b] = sides.map(|side| Field::of(side.map(Estimate::value), *is_rate));
    let [change, low, high] = Field::with_ends(
        difference.map(|own| own.value()),
        difference.and_then(|own| own.interval(ALPHA)),
        *is_rate,
    );
    vec![Field::text(figure), a, b, change, Field::Flag(*is_significant), low, high, Field::text(scenario)]
}

pub fn come_or_gone(Change { noun, name, is_new }: &Change) -> String {
    format!("the {noun} {name} {}", if *is_new { "is new" } else { "has gone" })
}

/// `-6.5 points (-6.6 to -6.4)`.
pub fn change_of(contrast: &Contrast) -> String {
    let ends = contrast
        .difference
        .and_then(|own| own.interval(ALPHA))
        .filter(|ends| ends.high - ends.low > 1e-12 * contrast.change().abs());
    let [low, high] = ends.map_or([String::new(), String::new()], |ends| {
        [ends.low, ends.high].map(|end| signed(end, contrast.is_rate))
    });
    let unit = if contrast.is_rate { " points" } else { "" };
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

fn extent(comparison: &Comparison) -> String {
    match comparison.battles.map(|battles| {
        if battles == 0 {
            "exact odds".to_owned()
        } else {
            plural(battles, comparison.paired.unwrap_or("battle"))
        }
    }) {
        [a, _] if comparison.paired.is_some() => format!("the same {a} on both sides"),
        [a, b] => format!("{a} against {b}"),
    }
}

fn sentences(comparison: &Comparison) -> Vec<String> {
    let (moved, all) = (comparison.moved(), plural(comparison.contrasts.len() as u64, "figure"));
    let outcome = |contrast: &Contrast| {
        contrast.figure.strip_prefix("win_rates.")?.strip_suffix(".rate").map(str::to_owned)
    };
    let of_outcome = |contrast: &&Contrast| {
        let (name, [a, b], way) =
            (outcome(contrast)?, sides(contrast), if contrast.change() > 0.0 { "rises" } else { "falls" });
        Some(format!("The {} {way} from {a} to {b}.", figure_words(&format!("win_rates.{name}.rate"))))
    };
    let mut sentences: Vec<_> = moved.iter().filter_map(of_outcome).take(4).collect();
    let rates = comparison
        .contrasts
        .iter()
        .filter(|contrast| outcome(contrast).is_some())
        .filter_map(|contrast| contrast.difference?.interval(ALPHA));
    match rates.map(|ends| ends.high.max(-ends.low)).reduce(f64::max).filter(|_| sentences.is_empty()) {
        Some(0.0) => sentences.push("The win rates are the same.".to_owned()),
        Some(reach) => sentences.push(format!(
            "No win rate moved beyond noise, though a change of up to {} could have slipped by.",
            points(reach)
        )),
        None => {}
    }
    sentences.push(if moved.is_empty() {
        format!("None of {all} moved beyond noise.")
    } else {
        format!("{} of {all} moved beyond noise.", moved.len())
    });
    sentences
        .extend(comparison.changes.iter().take(MOST_SHOWN).map(|change| sentence(&come_or_gone(change))));
    sentences.extend(
        (comparison.changes.len() > MOST_SHOWN)
            .then(|| format!("{} more have come or gone.", comparison.changes.len() - MOST_SHOWN)),
    );
    sentences
}

fn line(contrast: &&Contrast) -> Vec<String> {
    let [a, b] = sides(contrast);
    vec![sanitized(&contrast.figure), a, "→".to_owned(), b, change_of(contrast)]
}

/// Without a title.
pub fn what_moved(comparison: &Comparison, width: usize) -> String {
    let (moved, text) = (
        comparison.moved(),
        sentences(comparison).iter().map(|sentence| wrapped(sentence, width)).collect::<String>(),
    );
    let lines: Vec<_> = moved.iter().take(MOST_SHOWN).map(line).collect();
    text + if moved.is_empty() { "" } else { "\n" } + &aligned(&lines, &[1, 3], width)
}

fn render(comparison: &Comparison, width: usize) -> String {
    let rest =
        more(comparison.moved().len(), MOST_SHOWN, "differences").map_or(String::new(), |more| more + "\n");
    title(&comparison.scenario, &extent(comparison), &[], width)
        + &what_moved(comparison, width)
        + &rest
        + "\n"
}

fn section(comparison: &Comparison, [a, b]: &[String; 2]) -> Markup {
    let moved = comparison.moved();
    let bar = |contrast: &&Contrast| charts::Bar {
        label: contrast.figure.clone(),
        value: contrast.change(),
        ends: contrast.difference.and_then(|own| own.interval(ALPHA)),
        text: change_of(contrast),
    };
    let rates: Vec<_> = moved
        .iter()
        .filter(|contrast| contrast.is_rate && !contrast.figure.starts_with(HISTOGRAMS.name))
        .take(MOST_SHOWN)
        .map(bar)
        .collect();
    let rows = moved
        .iter()
        .take(MOST_ON_THE_PAGE)
        .map(|contrast| [&[contrast.figure.clone()][..], &sides(contrast), &[change_of(contrast)]].concat());
    html! {
        section {
            h2 { (comparison.scenario) }
            p.quiet { "A is " (a) ", and B is " (b) ": " (extent(comparison)) "." }
            @for sentence in sentences(comparison) { p.answer { (sentence) } }
            @if !rates.is_empty() { (page::card("The rates that moved most", "B less A, with 95% intervals", charts::bars(&rates, None), true)) }
            @if !moved.is_empty() { (page::card("What moved", "differences.csv has every figure", page::table(&["Figure", "A", "B", "Change"], rows), true)) }
        }
    }
}

/// What a list of encounters shows of one, besides its figures.
pub struct Entry {
    pub title: String,
    /// The first, if the scenario is at hand. Reports alone do not say which that is.
    pub team: Option<String>,
}

const LIST_HEADER: [&str; 6] = ["Encounter", "Team", "Wins in A", "Wins in B", "Change", "Figures moved"];

fn list_line((comparison, entry): &(&Comparison, &Entry)) -> Vec<String> {
    let team = |contrast: &Contrast| {
        Some(contrast.figure.strip_prefix("win_rates.")?.strip_suffix(".rate")?.to_owned())
    };
    let is_wanted =
        |name: &String| entry.team.as_ref().map_or(name != "draw" && name != "timeout", |team| team == name);
    let found = comparison.contrasts.iter().find_map(|own| Some((team(own).filter(is_wanted)?, own)));
    let change = |own: &Contrast| if own.is_significant { change_of(own) } else { "within noise".to_owned() };
    let (team, [a, b], change) = found.map(|(team, own)| (team, sides(own), change(own))).unwrap_or_default();
    let come_or_gone = Some(comparison.changes.len()).filter(|count| *count > 0);
    let moved = comparison.moved().len().to_string()
        + &come_or_gone.map_or(String::new(), |count| format!(", and {count} new or gone"));
    vec![sanitized(&entry.title), team, a, b, change, moved]
}

/// A line for each encounter of a file.
fn render_list(file: &str, list: &[(&Comparison, &Entry)], width: usize) -> String {
    let header = LIST_HEADER.map(|name| format!("{DIM}{name}{DIM:#}")).into();
    let lines: Vec<_> = [header].into_iter().chain(list.iter().map(list_line)).collect();
    let extent = format!("{}, each with {}", plural(list.len() as u64, "encounter"), extent(list[0].0));
    format!("{}\n{}\n", title(file, &extent, &[], width), aligned(&lines, &[2, 3], width))
}

fn list_card(list: &[(&Comparison, &Entry)]) -> Markup {
    page::card(
        "The encounters",
        "Each has its own section below",
        page::table(&LIST_HEADER, list.iter().map(list_line)),
        true,
    )
}

/// The file and the encounter, if this is the name of an encounter.
pub fn split(name: &str) -> Option<(&str, &str)> {
    name.split_once('/')
}

/// All that a comparison found.
pub struct Compared {
    pub comparisons: Vec<Comparison>,
    /// One for each comparison.
    pub entries: Vec<Entry>,
    /// Sentences on the scenarios that only one side has, and on `--where`.
    pub notes: Vec<String>,
}

fn file_of(comparison: &Comparison) -> Option<&str> {
    split(&comparison.scenario).map(|(file, _)| file)
}

impl Compared {
    /// The encounters of one file are one group, and any other scenario is a group by itself.
    fn groups(&self) -> Vec<Vec<(&Comparison, &Entry)>> {
        let all: Vec<_> = self.comparisons.iter().zip(&self.entries).collect();
        all.chunk_by(|(a, _), (b, _)| file_of(a).is_some() && file_of(a) == file_of(b))
            .map(<[_]>::to_vec)
            .collect()
    }

    pub fn rows(&self) -> impl Iterator<Item = Vec<Field>> {
        self.comparisons.iter().flat_map(|comparison| {
            comparison.contrasts.iter().map(|contrast| fields(&comparison.scenario, contrast))
        })
    }

    pub fn summary(&self, width: usize) -> String {
        let groups = self.groups().into_iter().map(|group| match group[..] {
            [(only, _)] => render(only, width),
            _ => render_list(file_of(group[0].0).unwrap_or_default(), &group, width),
        });
        groups.chain(self.notes.iter().map(|note| wrapped(note, width))).collect()
    }

    pub fn page(&self, side_names: &[String; 2]) -> Markup {
        html! {
            (page::notes(&self.notes))
            @for group in self.groups().iter().filter(|group| group.len() > 1) { (list_card(group)) }
            @for comparison in &self.comparisons { (section(comparison, side_names)) }
        }
    }
}

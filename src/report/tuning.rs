//! What `tune` found.

use maud::{Markup, html};
use skirmish_analysis::tune::{Knob, Reach, Target, Tuning};
use skirmish_base::number::{exact_text, grouped, short_text};
use skirmish_lang::scenario::{Sources, TableHeaders};
use skirmish_stats::Estimate;

use super::page::{self, charts};
use super::table::{Field, Heading};
use super::text::*;
use super::tidy::with_interval;

pub fn heading() -> Heading {
    Heading::new("tuned", "knob value was result scenario")
}

fn result(tuning: &Tuning) -> Field {
    Field::text(match tuning.reach {
        Reach::OnTarget => "on_target",
        Reach::Nearest => "nearest",
        Reach::Missed => "out_of_reach",
    })
}

pub fn rows(tuning: &Tuning) -> impl Iterator<Item = [Field; 5]> {
    let row = |(knob, value): (&Knob, &f64)| {
        [
            Field::text(&knob.path),
            Field::Number(*value),
            Field::of(knob.present, false),
            result(tuning),
            Field::text(&tuning.scenario.rules().name),
        ]
    };
    tuning.knobs.iter().zip(&tuning.values).map(row)
}

/// `column.csv`: values for some definitions, under the headers and the keys that their sheet has.
pub struct Column<'a> {
    sources: &'a Sources,
    section: &'a str,
    /// Those of the mapped table, if all the definitions are its rows.
    headers: Option<&'a TableHeaders>,
}

impl<'a> Column<'a> {
    pub fn new(sources: &'a Sources, section: &'a str, names: &[String]) -> Self {
        let mut all = names.iter().map(|name| sources.table_row(section, name).map(|row| &*row.headers));
        let first = all.next().flatten();
        Column { sources, section, headers: first.filter(|_| all.all(|other| other == first)) }
    }

    pub fn is_of_mapped_table(&self) -> bool {
        self.headers.is_some()
    }

    /// A key that the table gives through a formula keeps its own path, as its value is not the cell's.
    pub fn heading(&self, keys: &[&str], targets: &[Target]) -> Heading {
        let naming = self.headers.map_or(vec!["name".to_owned()], |headers| headers.of_key.clone());
        let header = |key: &&str| {
            self.headers.and_then(|own| own.of_values.get(*key).cloned()).unwrap_or(key.to_string())
        };
        let figures = targets.iter().flat_map(|target| with_interval(&format!("#{}", target.figure)));
        let columns =
            naming.into_iter().chain(keys.iter().map(header)).chain(["#result".to_owned()]).chain(figures);
        Heading { name: "column", columns: columns.collect() }
    }

    /// `values` has one for each key.
    pub fn fields(
        &self,
        name: &str,
        values: impl Iterator<Item = Option<f64>>,
        tuning: &Tuning,
        targets: &[Target],
    ) -> Vec<Field> {
        let row = self.sources.table_row(self.section, name).filter(|_| self.headers.is_some());
        // An id such as 007 must keep its zeros.
        let key = |cell: &String| match cell.parse() {
            Ok(number) if exact_text(number) == *cell => Field::of(Some(number), false),
            _ => Field::text(cell),
        };
        let naming = row.map_or(vec![Field::text(name)], |row| row.key_cells.iter().map(key).collect());
        let found = tuning.confirmed.iter().zip(targets);
        let found = found.flat_map(|(found, target)| Field::estimate(Some(*found), target.is_rate));
        let values = values.map(|value| Field::of(value, false));
        naming.into_iter().chain(values).chain([result(tuning)]).chain(found).collect()
    }
}

fn found(estimate: Estimate, target: &Target) -> String {
    charts::Bar::with_interval(String::new(), estimate, target.is_rate).text
}

fn aim(target: &Target) -> String {
    let value = if target.is_rate {
        format!("{}%", short_text(target.value * 100.0))
    } else {
        short_text(target.value)
    };
    value + target.bound.map_or("", |side| if side.is_gt() { " or more" } else { " or less" })
}

fn sentences(tuning: &Tuning, targets: &[Target]) -> Vec<String> {
    let setting = |(knob, value): (&Knob, &f64)| {
        let now = knob.present.map_or(String::new(), |now| {
            if now == *value { " (as it is)".to_owned() } else { format!(" (now {})", short_text(now)) }
        });
        format!("{} to {}{now}", knob.path, exact_text(*value))
    };
    let settings = listed(tuning.knobs.iter().zip(&tuning.values).map(setting));
    let mut sentences = vec![match tuning.reach {
        Reach::Missed if tuning.knobs[0].range.step.is_none() && !tuning.neighbours.is_empty() => format!(
            "The target is out of reach, since the figure jumps past it. The closest found is to set {settings}."
        ),
        Reach::Missed => {
            format!("The target is out of reach in this range. The closest found is to set {settings}.")
        }
        _ => format!("Set {settings}."),
    }];
    let result = |(own, target): (&Estimate, &Target)| {
        format!(
            "The {} is then {}, for a target of {}.",
            figure_words(&target.figure),
            found(*own, target),
            aim(target)
        )
    };
    sentences.extend(tuning.confirmed.iter().zip(targets).map(result));
    sentences.extend((tuning.reach == Reach::Nearest && !tuning.is_rough).then(|| {
        "That is the nearest that its steps allow. With a decimal point in its ends, a range allows any number.".to_owned()
    }));
    sentences.extend(tuning.is_rough.then(|| {
        "The battles were too few for the precision, so this answer is rough. Raise -n.".to_owned()
    }));
    let neighbours = listed(
        tuning
            .neighbours
            .iter()
            .map(|(value, own)| format!("{} gives {}", exact_text(*value), found(*own, &targets[0]))),
    );
    sentences.extend((!neighbours.is_empty()).then(|| format!("Beside it, {neighbours}.")));
    let others = listed(tuning.other_crossings.iter().map(|value| short_text(*value)));
    let elsewhere =
        if others.is_empty() { String::new() } else { format!(" It also meets the target near {others}.") };
    sentences.extend(
        tuning.turns.then(|| {
            format!("The curve is not monotonic: it both rises and falls in this range.{elsewhere}")
        }),
    );
    sentences
}

fn cost(tuning: &Tuning) -> String {
    let fresh = tuning.findings.battles();
    format!(
        "The search played {} at {}, and the figures are from {} fresh ones.",
        plural(tuning.battles - fresh, tuning.scenario.noun()),
        plural(tuning.trials.len() as u64, "setting"),
        grouped(fresh)
    )
}

pub fn render(tuning: &Tuning, targets: &[Target], width: usize) -> String {
    let lines: Vec<_> = sentences(tuning, targets).iter().map(|sentence| wrapped(sentence, width)).collect();
    format!(
        "{BOLD}{}{BOLD:#}\n{}{DIM}{}{DIM:#}\n\n",
        lines[0].trim_end(),
        lines[1..].concat(),
        wrapped(&cost(tuning), width).trim_end()
    )
}

pub fn section(tuning: &Tuning, targets: &[Target]) -> Markup {
    let curve = |(at, target): (usize, &Target)| {
        let mut points: Vec<_> =
            tuning.trials.iter().map(|trial| (trial.values[0], trial.found[at])).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let level = [points[0].0, points[points.len() - 1].0].map(|end| (end, Estimate::Exact(target.value)));
        let series = [
            charts::Series { name: "found".into(), points },
            charts::Series { name: "target".into(), points: level.into() },
        ];
        page::card(
            &target.figure,
            "The values that were tried; those far from the target had few battles",
            charts::curves(&series, &tuning.knobs[0].path, target.is_rate),
            false,
        )
    };
    html! {
        section {
            @for sentence in sentences(tuning, targets) { p.answer { (sentence) } }
            p.quiet { (cost(tuning)) }
            @if tuning.knobs.len() == 1 { div.cards { @for own in targets.iter().enumerate() { (curve(own)) } } }
            h2 { "The fight at that point" }
        }
    }
}

/// A sentence, the header of a table, and its rows. Each tuning comes with what people are shown for its
/// unit or its encounter, which `noun` says.
fn roster(
    noun: &str,
    tunings: &[(String, Tuning)],
    keys: &[&str],
    targets: &[Target],
) -> (String, Vec<String>, Vec<Vec<String>>) {
    let missed: Vec<_> = tunings
        .iter()
        .filter(|(_, tuning)| tuning.reach == Reach::Missed)
        .map(|(unit, _)| unit.clone())
        .collect();
    let aims = listed(
        targets.iter().map(|target| format!("the {} at {}", figure_words(&target.figure), aim(target))),
    );
    let but = if missed.is_empty() {
        String::new()
    } else {
        format!(" It is out of reach for {}.", listed(missed))
    };
    let row = |(unit, tuning): &(String, Tuning)| {
        let values =
            tuning.knobs.iter().zip(&tuning.values).flat_map(|(knob, value)| {
                [knob.present.map_or(String::new(), short_text), exact_text(*value)]
            });
        let results = tuning.confirmed.iter().zip(targets).map(|(own, target)| found(*own, target));
        [unit.clone()]
            .into_iter()
            .chain(values)
            .chain(results)
            .chain([if tuning.reach == Reach::Missed { "out of reach" } else { "" }.to_owned()])
            .collect()
    };
    let rough = tunings.iter().filter(|(_, own)| own.is_rough).count();
    let rough = if rough == 0 {
        String::new()
    } else {
        format!(" For {rough}, the battles were too few for the precision: raise -n.")
    };
    let header = ["name"]
        .into_iter()
        .chain(keys.iter().flat_map(|key| ["now", key]))
        .chain(targets.iter().map(|target| target.figure.as_str()))
        .chain([""]);
    (
        format!(
            "For each of {}, these come nearest to putting {aims}.{but}{rough}",
            plural(tunings.len() as u64, noun)
        ),
        header.map(str::to_owned).collect(),
        tunings.iter().map(row).collect(),
    )
}

pub fn render_roster(
    noun: &str,
    tunings: &[(String, Tuning)],
    keys: &[&str],
    targets: &[Target],
    width: usize,
) -> String {
    let (sentence, header, rows) = roster(noun, tunings, keys, targets);
    let header = header.iter().map(|name| format!("{DIM}{}{DIM:#}", sanitized(name))).collect();
    let table = aligned(&[vec![header], rows].concat(), &Vec::from_iter(1..=2 * keys.len()), width);
    format!("{}\n{table}\ncolumn.csv has them in this order, to paste.\n", wrapped(&sentence, width))
}

pub fn roster_section(noun: &str, tunings: &[(String, Tuning)], keys: &[&str], targets: &[Target]) -> Markup {
    let (sentence, header, rows) = roster(noun, tunings, keys, targets);
    let table = page::table(&Vec::from_iter(header.iter().map(String::as_str)), rows.into_iter());
    html! { p.answer { (sentence) } (page::card("The values", "Each confirmed on fresh battles; column.csv has them in this order, to paste", table, true)) }
}

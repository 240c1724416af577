//! The figures of a run that a later one can be held against.

use std::collections::{BTreeMap, BTreeSet};

use skirmish_base::number::exact_text;
use skirmish_stats::{Estimate, Sampled, bins};

use super::Findings;
use super::figures::{HISTOGRAMS, REFUSALS, STAGES};

/// Where a metric's distribution is cut.
const CUTS: [f64; 9] = [0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99];
/// Stands for each reason of a move's refusals that has no line, which would be most of them.
const OTHER_REASONS: &str = "*";

/// Each rate, mean and distribution of one scenario, by name. Nothing for an empty one.
#[derive(Default)]
pub struct Figures(pub BTreeMap<String, Option<Estimate>>);

pub struct Baseline {
    pub seed: u64,
    pub filter: Option<String>,
    /// Whether release 0.1 wrote it, which cut each distribution after rounding the values.
    pub has_rounded_cuts: bool,
    /// With the battles that were played of each.
    pub scenarios: BTreeMap<String, (u64, Figures)>,
}

fn with_other_reasons(name: &str) -> Option<String> {
    let (stem, _) =
        name.strip_suffix(".rate").filter(|_| name.starts_with(REFUSALS.name))?.rsplit_once('.')?;
    Some(format!("{stem}.{OTHER_REASONS}.rate"))
}

impl Figures {
    pub fn of(Findings { plan, rows, results, .. }: &Findings) -> Figures {
        let mut figures = BTreeMap::new();
        for (name, _, cell) in rows
            .iter()
            .filter(|row| row.report.is_in_baseline())
            .flat_map(|row| row.named_cells())
            .filter(|(_, column, _)| column.has_interval())
        {
            let is_never = cell.figure().is_none_or(|rate| rate.value() == 0.0);
            figures.insert(with_other_reasons(&name).filter(|_| is_never).unwrap_or(name), cell.figure());
        }
        let Some(results) = results else { return Figures(figures) };
        for part in 0..results.parts.len() {
            let stage = Some(plan.outline.stage_of(part))
                .filter(|stage| !stage.is_empty())
                .map_or(String::new(), |stage| format!("{stage}."));
            for (name, metric) in plan.metrics_of(part) {
                let all = plan.bins(part, metric, results);
                for high in CUTS.iter().filter_map(|share| bins::quantile(&all, *share)).map(Estimate::value)
                {
                    let (inside, unsure) = bins::between(&all, f64::NEG_INFINITY, high);
                    let share = bins::share(inside, unsure, &all);
                    if share.is_some_and(|share| share.value() < 1.0) {
                        figures.insert(
                            format!("{}.{stage}{name}.-inf..{}.share", HISTOGRAMS.name, exact_text(high)),
                            share,
                        );
                    }
                }
            }
        }
        if !results.has_chance {
            figures.values_mut().flatten().for_each(|figure| *figure = Estimate::Exact(figure.value()));
        }
        Figures(figures)
    }

    /// Release 0.1 took every campaign for a sample of each stage, though only some may reach it.
    pub fn mend_stages(&mut self, campaigns: u64) {
        let reached = |(name, rate): (&String, &Option<Estimate>)| {
            let stage = name.strip_prefix(STAGES.name)?.strip_prefix('.')?.strip_suffix(".reach_rate")?;
            Some((stage.to_owned(), ((*rate)?.value() * campaigns as f64).round().max(1.0)))
        };
        let reached: BTreeMap<_, _> = self.0.iter().filter_map(reached).collect();
        for (name, figure) in &mut self.0 {
            let keys: Vec<_> = name.split('.').collect();
            // A metric of the whole campaign may have a stage's name.
            let is_of_stage = keys.len() > 3 && keys[0] != STAGES.name && keys[2] != "-inf";
            let (Some(&chances), Some(figure)) = (keys.get(1).and_then(|key| reached.get(*key)), figure)
            else {
                continue;
            };
            let value = figure.value();
            match figure {
                _ if !is_of_stage => {}
                Estimate::Proportion { .. } | Estimate::Share(_) if keys[0] == HISTOGRAMS.name => {
                    let variance = Some(value * (1.0 - value) / chances);
                    *figure = Estimate::Share(Sampled { value, variance, freedom: chances - 1.0, chances });
                }
                Estimate::Share(own) | Estimate::Amount(own) | Estimate::Mean { sampled: own, .. } => {
                    own.chances = own.chances.min(chances)
                }
                _ => {}
            }
        }
    }

    /// Nothing if it has no such figure.
    pub fn get(&self, name: &str) -> Option<Option<Estimate>> {
        self.0.get(name).or_else(|| self.0.get(&with_other_reasons(name)?)).copied()
    }

    /// Without those that stand for others.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|name| !name.contains(OTHER_REASONS))
    }
}

/// A unit, move or the like that only one of two versions of a scenario has.
#[derive(Clone, PartialEq)]
pub struct Change {
    pub noun: &'static str,
    pub name: String,
    pub is_new: bool,
}

/// From the names of their figures. What belongs to a unit or stage that came or went is not listed too.
pub fn changes<'a>(
    before: impl Iterator<Item = &'a str>,
    after: impl Iterator<Item = &'a str>,
) -> Vec<Change> {
    const NOUNS: [(&str, &str); 9] = [
        ("stages", "stage"),
        ("units", "unit"),
        ("moves", "move"),
        ("rerolls", "choice"),
        ("triggers", "trigger"),
        ("statuses", "status"),
        ("cooldowns", "cooldown of"),
        ("metrics", "metric"),
        ("win_rates", "outcome"),
    ];
    let thing = |name: &'a str| {
        let (report, keys) = name.rsplit_once('.')?.0.split_once('.')?;
        Some((NOUNS.iter().position(|(own, _)| *own == report)?, keys))
    };
    let (before, after): (BTreeSet<_>, BTreeSet<_>) =
        (before.filter_map(thing).collect(), after.filter_map(thing).collect());
    let mut changes: Vec<Change> = Vec::new();
    for thing @ (kind, keys) in before.symmetric_difference(&after) {
        let is_new = after.contains(thing);
        let holds_it = |outer: &Change| {
            let rest = keys.strip_prefix(&outer.name).filter(|_| outer.is_new == is_new);
            rest.is_some_and(|rest| rest.starts_with('.') || rest.is_empty() && NOUNS[*kind].0 == "cooldowns")
        };
        if !changes.iter().any(holds_it) {
            changes.push(Change { noun: NOUNS[*kind].1, name: keys.to_string(), is_new });
        }
    }
    changes
}

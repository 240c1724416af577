//! The reports as tables: which rows a scenario has, what each cell measures, and its value after a run.

mod columns;
mod damage_keys;
mod histogram;
mod names;
mod outline;
mod plan;
mod reports;
mod values;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

pub use columns::{Cells, Column, ColumnKind, CountColumn, Report};
pub use damage_keys::DamageKeys;
pub use histogram::histogram_rows;
pub use outline::{Outline, StageOutline};
pub use reports::*;
use serde::{Deserialize, Serialize};
use skirmish_sim::{Measures, Ratio, Results, Series};
use skirmish_stats::Estimate;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Measure {
    Count(Series),
    OutcomeCount(usize),
    OutcomeRate(usize),
    Share(Ratio),
    Amount(Ratio),
    Mean {
        metric: usize,
        is_truth: bool,
    },
    Deviation(usize),
    Least(usize),
    Greatest(usize),
    /// The battles of which detail was kept. The next three are of those.
    Detailed,
    Percentile {
        metric: usize,
        share: f64,
    },
    /// The share in which a metric was within these ends.
    Between {
        metric: usize,
        low: f64,
        high: f64,
        /// Whether the values are first rounded as release 0.1 kept them, to compare with its baselines.
        is_rounded: bool,
    },
    RoundHistory {
        team: usize,
        round: usize,
        of_survivors: bool,
    },
    /// The tries within which this share of those who cleared a stage did so.
    Tries {
        stage: usize,
        share: f64,
    },
    /// The hp lost per battle in the row of this number.
    Damage(u64),
}

/// A measure, and which of a run's totals it is from.
#[derive(Clone, Copy)]
pub struct Figure {
    pub part: usize,
    pub measure: Measure,
}

impl Figure {
    /// Whether it is from 0 to 1, and shown as a percentage.
    pub fn is_rate(self) -> bool {
        use Measure::*;
        matches!(self.measure, OutcomeRate(_) | Share(_) | Between { .. } | Mean { is_truth: true, .. })
    }

    pub fn needs_detail(self) -> bool {
        matches!(
            self.measure,
            Measure::Percentile { .. } | Measure::Between { .. } | Measure::RoundHistory { .. }
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Cell {
    Count(u128),
    /// Nothing for a rate with nothing under it.
    Figure(Option<Estimate>),
}

impl Cell {
    pub fn figure(self) -> Option<Estimate> {
        if let Cell::Figure(figure) = self { figure } else { None }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Row<T> {
    pub report: &'static Report,
    /// Empty for a plain scenario, and for a campaign as a whole.
    pub stage: String,
    /// Which of the run's totals it is from.
    pub part: usize,
    pub keys: Arc<[String]>,
    /// Of each key, or of none.
    #[serde(default, skip_serializing_if = "<[String]>::is_empty")]
    pub labels: Arc<[String]>,
    pub cells: Vec<T>,
}

impl<T: Copy> Row<T> {
    /// A row without labels.
    pub fn new<C: Cells<T>>(stage: &str, part: usize, keys: Arc<[String]>, cells: C) -> Row<T> {
        let report = C::report();
        assert_eq!(keys.len(), report.keys.len(), "the keys of a row of {}", report.name);
        Row { report, stage: stage.to_owned(), part, keys, labels: Arc::default(), cells: cells.into_vec() }
    }

    /// The name of a figure in it, less the column: `win_rates.heroes`.
    pub fn name(&self) -> String {
        let stage = Some(self.stage.as_str()).filter(|stage| !stage.is_empty());
        [self.report.name]
            .into_iter()
            .chain(stage)
            .chain(self.keys.iter().map(String::as_str).filter(|key| !key.is_empty()))
            .collect::<Vec<_>>()
            .join(".")
    }

    /// Each cell with its name as a figure, such as `win_rates.heroes.rate`.
    pub fn named_cells(&self) -> impl Iterator<Item = (String, Column, T)> {
        let stem = self.name();
        self.report
            .columns
            .iter()
            .zip(&self.cells)
            .map(move |(column, cell)| (format!("{stem}.{}", column.name), *column, *cell))
    }

    /// Empty if that key has none.
    pub fn label(&self, key: usize) -> &str {
        self.labels.get(key).map_or("", String::as_str)
    }

    /// A key as people are shown it.
    pub fn shown(&self, key: usize) -> &str {
        if self.label(key).is_empty() { &self.keys[key] } else { self.label(key) }
    }

    pub fn is_in(&self, report: &Report) -> bool {
        self.report.name == report.name
    }

    pub fn map<U>(&self, change: impl FnMut(T) -> U) -> Row<U> {
        let Row { report, part, .. } = *self;
        Row {
            report,
            part,
            stage: self.stage.clone(),
            keys: self.keys.clone(),
            labels: self.labels.clone(),
            cells: self.cells.iter().copied().map(change).collect(),
        }
    }

    /// `None` in a row from an earlier release's shard, which may lack the last columns.
    fn cell(&self, column: Column) -> Option<T> {
        assert_eq!(column.report, self.report.name, "the column `{}` is of another report", column.name);
        self.cells.get(column.index).copied()
    }
}

impl Row<Cell> {
    /// 0 for exact odds, which count nothing.
    pub fn count(&self, CountColumn(column): CountColumn) -> u128 {
        if let Some(Cell::Count(count)) = self.cell(column) { count } else { 0 }
    }

    pub fn figure(&self, column: Column) -> Option<Estimate> {
        self.cell(column)?.figure()
    }

    /// 0 for an empty figure.
    pub fn value(&self, column: Column) -> f64 {
        self.figure(column).map_or(0.0, Estimate::value)
    }
}

/// Every row of every report that is known before a battle is played. A shard keeps it, so that merging
/// needs no scenario.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub outline: Outline,
    /// Each stage's, then the campaign's if there is one.
    pub measures: Vec<Measures>,
    pub rows: Vec<Row<Measure>>,
    /// Each stage's. A shard of release 0.1 has none.
    #[serde(default)]
    pub damage: Vec<DamageKeys>,
    /// The rows of each name, once a figure has been looked for.
    #[serde(skip)]
    named: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Plan {
    /// The name and number of each metric of a part.
    pub fn metrics_of(&self, part: usize) -> impl Iterator<Item = (&str, usize)> {
        self.rows.iter().filter(move |row| row.part == part).filter_map(|row| match row.cells[0] {
            Measure::Mean { metric, .. } => Some((row.keys[0].as_str(), metric)),
            _ => None,
        })
    }

    /// Nothing if the part has no row of this number.
    pub fn damage_row(&self, part: usize, number: u64, cell: Cell) -> Option<Row<Cell>> {
        self.damage.get(part)?.row(number, self.outline.stage_of(part), part, cell)
    }

    /// The length of each list in these results. Nothing unless both, as read from a file, hang together.
    pub fn shape(&self, results: &Results) -> Option<Vec<[usize; 5]>> {
        let shape: Vec<_> = results
            .parts
            .iter()
            .zip(&self.measures)
            .map(|(totals, measures)| totals.shape(measures))
            .collect::<Option<_>>()?;
        let stages = &self.outline.stages;
        let fits = |row: &Row<Measure>| {
            let Some(&[outcomes, series, ratios, metrics, _]) = shape.get(row.part) else { return false };
            let is_there = |measure: &Measure| match *measure {
                Measure::Count(own) => own.is_among(series),
                Measure::OutcomeCount(id) | Measure::OutcomeRate(id) => id < outcomes,
                Measure::Share(own) | Measure::Amount(own) => own.is_among(ratios),
                Measure::Mean { metric, .. } | Measure::Percentile { metric, .. } => metric < metrics,
                Measure::Deviation(metric) | Measure::Least(metric) | Measure::Greatest(metric) => {
                    metric < metrics
                }
                Measure::Tries { stage, .. } => stage < stages.len(),
                Measure::Detailed => true,
                Measure::Between { .. } | Measure::RoundHistory { .. } | Measure::Damage(_) => false,
            };
            row.keys.len() == row.report.keys.len()
                && (1..=row.report.columns.len()).contains(&row.cells.len())
                && row.cells.iter().all(is_there)
        };
        let parts = stages.len() + usize::from(self.outline.is_campaign);
        let is_sound = !stages.is_empty()
            && [results.parts.len(), self.measures.len()] == [parts; 2]
            && results.is_sound(stages.len())
            && stages.iter().zip(&shape).all(|(stage, [.., teams])| stage.teams.len() == *teams)
            && self.rows.iter().all(fits);
        is_sound.then_some(shape)
    }
}

//! The knobs that `Scenario::sweep` takes, and its result.

use std::fmt;

use skirmish_analysis::job::{Grid, Job};
use skirmish_analysis::knobs::Axis;
use skirmish_analysis::sweep::PointSummary;

use super::results::{Fight, missed_precision, report_named, table_names};
use super::{Cell, Error, Figure, Table, Value};
use crate::report::players;
use crate::report::tables::declarations::PlayerRow;
use crate::report::tables::{Field, TableName, TableRow, figure_rows};

const SUMMARY: &str = TableName::SUMMARY.as_str();

/// A key of the scenario, and the values that a sweep gives it.
#[derive(Clone, Debug)]
pub struct Knob {
    path: String,
    values: Vec<Value>,
}

impl Knob {
    /// The path is one that [`Scenario::set`](super::Scenario::set) takes. One that ends with `*`, such as
    /// `units.*.hp*`, multiplies by each value. The path `variant` takes the names of the file's variants.
    pub fn new(path: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Knob {
        // One more than the limit is enough for the sweep to be refused, even if the values have no end.
        let values = values.into_iter().take(skirmish_base::limits::SWEEP_POINTS + 1);
        Knob { path: path.trim().to_owned(), values: values.map(Into::into).collect() }
    }

    pub(super) fn axis(&self) -> Result<Axis, Error> {
        if self.values.is_empty() {
            return Err(Error::input(
                format!("the knob `{}` has no values", self.path),
                "give it one or more",
            ));
        }
        Ok(Axis::of_rows(
            vec![self.path.clone()],
            self.values.iter().map(|value| vec![value.written()]).collect(),
        ))
    }
}

/// The results at every point of a sweep.
pub struct Sweep {
    grid: Grid,
    fights: Vec<Fight>,
    has_policies: bool,
    warnings: Vec<String>,
}

impl fmt::Debug for Sweep {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.debug_struct("Sweep").field("knobs", &self.grid.knobs).field("points", &self.fights.len()).finish()
    }
}

/// One setting of a sweep's knobs.
#[derive(Clone, Copy, Debug)]
pub struct Point<'a> {
    sweep: &'a Sweep,
    index: usize,
}

impl Point<'_> {
    /// The value of a knob here, as the tables have it, or `None` if the sweep has no such knob.
    pub fn setting(&self, knob: &str) -> Option<Cell> {
        let grid = &self.sweep.grid;
        let at = grid.knobs.iter().position(|known| known == knob)?;
        Some(Cell::new(&Field::number_or_text(&grid.points[self.index][at])))
    }

    /// Returns a figure at this point, by the same names as [`Results::figure`](super::Results::figure).
    pub fn figure(&self, name: &str) -> Result<Figure, Error> {
        self.sweep.fights[self.index].figure(name)
    }

    /// The battles that were counted here.
    pub fn battles(&self) -> u64 {
        self.sweep.fights[self.index].battles()
    }
}

impl Sweep {
    pub(super) fn new(job: Job, fights: Vec<Fight>, mut warnings: Vec<String>) -> Sweep {
        warnings.extend(missed_precision(&job, &fights, "point"));
        Sweep { grid: job.sweep.unwrap_or_default(), fights, has_policies: job.has_policies, warnings }
    }

    /// The paths of the knobs. If several encounters were played, the first is `encounter`.
    pub fn knobs(&self) -> &[String] {
        &self.grid.knobs
    }

    /// Every point, in the order of the tables.
    pub fn points(&self) -> impl ExactSizeIterator<Item = Point<'_>> {
        (0..self.fights.len()).map(|index| Point { sweep: self, index })
    }

    /// A row for each point, with its knobs and these figures, as in `summary.csv`. With no figures, it has the
    /// rate of each outcome and the mean length.
    pub fn summary(&self, figures: &[&str]) -> Result<Table, Error> {
        let mut names = Vec::new();
        for name in figures.iter().map(|name| name.to_string()) {
            if self.fights.iter().all(|fight| fight.plan().find(&name).is_none()) {
                self.fights[0].plan().figure(&name).map_err(|problem| Error::from_inner(problem.into()))?;
            }
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let names = if names.is_empty() { &self.grid.figures } else { &names };
        let row = |(fight, values): (&Fight, &Vec<String>)| {
            let Fight::Sampled(plan, results) = fight else { return None };
            let figures = figure_rows::summary_fields(&PointSummary::new(names, plan, results, None));
            Some([figure_rows::leading_fields(&plan.outline.name, values), figures].concat())
        };
        let heading = figure_rows::summary_heading(&self.grid.knobs, names);
        Ok(Table::new(heading, self.fights.iter().zip(&self.grid.points).filter_map(row)))
    }

    /// The names that [`table`](Self::table) takes.
    pub fn table_names(&self) -> Vec<&'static str> {
        let mut names = table_names(Some(SUMMARY));
        names.extend(self.has_policies.then(|| PlayerRow::TABLE.as_str()));
        names
    }

    /// A report of all the points, with a column for each knob, as the command writes it in `NAME.csv`.
    pub fn table(&self, name: &str) -> Result<Table, Error> {
        if name == SUMMARY {
            return self.summary(&[]);
        }
        if name == PlayerRow::TABLE.as_str() && self.has_policies {
            let mut rows = Vec::new();
            for (fight, values) in self.fights.iter().zip(&self.grid.points) {
                let Fight::Sampled(plan, results) = fight else { continue };
                let leading = figure_rows::leading_fields(&plan.outline.name, values);
                let row = |player| [&leading, &players::row("", player).into_fields()[1..]].concat();
                rows.extend(results.players.iter().map(row));
            }
            return Ok(Table::new(players::heading(&self.grid.knobs), rows));
        }
        let report = report_named(name, self.table_names())?;
        let rows =
            self.fights.iter().zip(&self.grid.points).flat_map(|(fight, values)| fight.rows(report, values));
        Ok(Table::new(figure_rows::heading(report, &self.grid.knobs), rows))
    }

    /// Returns the warnings that the command would have printed.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

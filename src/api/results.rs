//! The result of `Scenario::run` and of `Scenario::solve`.

use std::fmt;
use std::sync::Arc;

use skirmish_analysis::difficulty::{Difficulty, mark_spikes};
use skirmish_analysis::figures::{Plan, REPORTS, Report};
use skirmish_analysis::job::Job;
use skirmish_analysis::{Findings, is_precise};
use skirmish_lang::diagnostic::suggest;
use skirmish_stats::{ALPHA, Estimate, Interval};

use super::{Error, ErrorKind, Table};
use crate::report::encounters;
use crate::report::tables::declarations::{EncounterRow, PlayerRow};
use crate::report::tables::{Field, TableRow, figure_rows};
use crate::report::text::{plural, points};

/// A rate, a mean or a percentile, and how well it is known.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Figure {
    /// The value that the battles gave. A rate is from 0 to 1.
    pub value: f64,
    /// The low and the high end of its 95% interval, as in the reports. A figure such as a minimum has none.
    pub interval: Option<(f64, f64)>,
}

impl Figure {
    pub(super) fn new(value: f64, interval: Option<Interval>) -> Figure {
        Figure { value: value + 0.0, interval: interval.map(|ends| (ends.low + 0.0, ends.high + 0.0)) }
    }

    pub(super) fn of(estimate: Estimate) -> Figure {
        Figure::new(estimate.value(), estimate.interval(ALPHA))
    }
}

/// The results of one fight. Sampled results are kept as totals, which are far smaller than the rows made
/// from them.
pub(super) enum Fight {
    Sampled(Arc<Plan>, skirmish_sim::Results),
    Solved(Findings),
}

impl Fight {
    pub fn new(findings: Findings) -> Fight {
        match findings.results {
            Some(results) => Fight::Sampled(findings.plan, results),
            None => Fight::Solved(findings),
        }
    }

    pub fn plan(&self) -> &Arc<Plan> {
        let (Fight::Sampled(plan, _) | Fight::Solved(Findings { plan, .. })) = self;
        plan
    }

    fn findings(&self) -> Findings {
        match self {
            Fight::Sampled(plan, results) => Findings::new(plan.clone(), results.clone()),
            Fight::Solved(findings) => findings.clone(),
        }
    }

    pub fn battles(&self) -> u64 {
        if let Fight::Sampled(_, results) = self { results.whole().battles() } else { 0 }
    }

    pub fn figure(&self, name: &str) -> Result<Figure, Error> {
        let figure = self.plan().figure(name).map_err(|problem| Error::from_inner(problem.into()))?;
        let (estimate, why) = match self {
            Fight::Sampled(plan, results) if figure.needs_detail() => {
                (plan.estimate(figure, results), "no battle was kept in detail")
            }
            Fight::Sampled(plan, results) => {
                (plan.estimate(figure, results), "what it is a figure of never happened")
            }
            Fight::Solved(findings) => (
                findings.exact_figure(name, figure),
                "what it is a figure of never happens, or `solve` does not work it out",
            ),
        };
        let no_value = || {
            Error::new(
                ErrorKind::NoValue,
                format!("`{name}` has no value: {why}"),
                "read another figure, or play more battles",
            )
        };
        estimate.filter(|estimate| estimate.value().is_finite()).map(Figure::of).ok_or_else(no_value)
    }

    /// Returns this fight's rows of one report. Each begins with the scenario's name and the knobs' values.
    pub fn rows(&self, report: &Report, knob_values: &[String]) -> Vec<Vec<Field>> {
        let leading = figure_rows::leading_fields(&self.plan().outline.name, knob_values);
        let findings = self.findings();
        let rows = findings.rows.iter().filter(|row| row.is_in(report));
        rows.map(|row| [leading.clone(), figure_rows::fields(row)].concat()).collect()
    }
}

/// Returns the names of the figure reports, after `extra` if it is given.
pub(super) fn table_names(extra: Option<&'static str>) -> Vec<&'static str> {
    extra.into_iter().chain(REPORTS.iter().map(|report| report.name)).collect()
}

pub(super) fn report_named(name: &str, known: Vec<&str>) -> Result<&'static Report, Error> {
    let unknown = || {
        Error::input(
            format!("there is no table `{name}`"),
            suggest(name, known, "name a report, without .csv"),
        )
    };
    REPORTS.iter().copied().find(|report| report.name == name).ok_or_else(unknown)
}

/// The figures of a run, or the exact ones of [`solve`](super::Scenario::solve). It is cheap to clone.
#[derive(Clone)]
pub struct Results {
    job: Arc<Job>,
    /// Each fight is paired with its position among the job's scenarios.
    fights: Vec<(usize, Arc<Fight>)>,
    warnings: Arc<[String]>,
}

impl fmt::Debug for Results {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        let names = Vec::from_iter(self.fights.iter().map(|(_, fight)| &fight.plan().outline.name));
        to.debug_struct("Results").field("scenarios", &names).field("battles", &self.battles()).finish()
    }
}

/// Returns a warning if any of these fights, each of which is a `noun`, stopped short of the job's precision.
pub(super) fn missed_precision(job: &Job, fights: &[Fight], noun: &str) -> Option<String> {
    let precision = job.precision?;
    let is_short =
        |fight: &&Fight| matches!(fight, Fight::Sampled(_, results) if !is_precise(results, precision));
    let short = fights.iter().filter(is_short).count() as u64;
    (short > 0).then(|| {
        format!(
            "the precision of ±{} was not reached in {}: raise `battles`",
            points(precision),
            plural(short, noun)
        )
    })
}

impl Results {
    pub(super) fn new(job: Job, findings: Vec<Findings>, mut warnings: Vec<String>) -> Results {
        let fights = Vec::from_iter(findings.into_iter().map(Fight::new));
        warnings.extend(missed_precision(&job, &fights, "fight"));
        let fights = fights.into_iter().map(Arc::new).enumerate().collect();
        Results { job: Arc::new(job), fights, warnings: warnings.into() }
    }

    /// The figure with this name: a report, a row's keys and a column, as in `win_rates.heroes.rate`.
    ///
    /// If several encounters were played, first pick one with [`encounter`](Self::encounter).
    pub fn figure(&self, name: &str) -> Result<Figure, Error> {
        match &self.fights[..] {
            [(_, only)] => only.figure(name),
            all => Err(Error::input(
                format!("these are the results of {} encounters, and a figure is of one", all.len()),
                format!("pick one first, as in `encounter(\"{}\")`, or read a table", self.encounters()[0]),
            )),
        }
    }

    /// The battles that were counted, or for a campaign the campaigns. It is 0 for exact odds.
    pub fn battles(&self) -> u64 {
        self.fights.iter().map(|(_, fight)| fight.battles()).fold(0, u64::saturating_add)
    }

    fn encounter_at(&self, position: usize) -> Option<&str> {
        self.job.scenarios[position].encounter.as_deref()
    }

    /// The names of the encounters that were played. There are none if the file is a single fight.
    pub fn encounters(&self) -> Vec<&str> {
        self.fights.iter().filter_map(|(position, _)| self.encounter_at(*position)).collect()
    }

    /// The results of one encounter, by its name.
    pub fn encounter(&self, name: &str) -> Result<Results, Error> {
        match self.fights.iter().find(|(position, _)| self.encounter_at(*position) == Some(name)) {
            Some(fight) => Ok(Results {
                job: self.job.clone(),
                fights: vec![fight.clone()],
                warnings: self.warnings.clone(),
            }),
            None => Err(Error::input(
                format!("these results have no encounter `{name}`"),
                suggest(name, self.encounters(), "name one that was played"),
            )),
        }
    }

    /// The names that [`table`](Self::table) takes.
    pub fn table_names(&self) -> Vec<&'static str> {
        let mut names = table_names((!self.encounters().is_empty()).then(|| EncounterRow::TABLE.as_str()));
        names.extend(self.job.has_policies.then(|| PlayerRow::TABLE.as_str()));
        names
    }

    /// The report that the command writes as `NAME.csv`, such as `win_rates` or `moves`.
    pub fn table(&self, name: &str) -> Result<Table, Error> {
        if name == EncounterRow::TABLE.as_str() && self.table_names().contains(&name) {
            let mut list: Vec<_> = self
                .fights
                .iter()
                .map(|(position, fight)| Difficulty::of(*position, &fight.findings()))
                .collect();
            mark_spikes(&mut list);
            return Ok(Table::of_rows(list.iter().map(|entry| encounters::row(&self.job, entry))));
        }
        if name == PlayerRow::TABLE.as_str() && self.job.has_policies {
            return Ok(Table::of_rows(crate::report::players::rows(&self.job)));
        }
        let report = report_named(name, self.table_names())?;
        Ok(Table::new(
            figure_rows::heading(report, &[]),
            self.fights.iter().flat_map(|(_, fight)| fight.rows(report, &[])),
        ))
    }

    /// Returns the warnings that the command would have printed, such as one for a move that no unit has.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

//! `[expect]` and a baseline, against the battles.

use std::collections::{BTreeSet, HashSet};

use skirmish_base::monitor::Monitor;
use skirmish_lang::Error;
use skirmish_lang::diagnostic::{Site, Span};
use skirmish_lang::rules::{Expectation, Rules};
use skirmish_sim::lower::Options;
use skirmish_sim::{Results, stopping_point};
use skirmish_stats::{Difference, Estimate, Interval};

use super::baseline::{Baseline, Change, Figures, changes};
use super::compare::{ROUNDING, scale};
use super::figures::{Figure, Measure, Plan};
use super::guard::{Guard, affordable_resolution, guard_of};
use super::{Prepared, RunConfig, Scenario, expected};

/// How often, at most, a figure that is off by more than the resolution passes at one look.
const FALSE_PASSES: f64 = 0.01;
const FIRST_LOOK: u64 = 4_096;
/// Of the file's battles, or the baseline's, where no cap is given. Past that, more would add little.
const MOST_TIMES: u64 = 4;

/// A tolerance or a resolution is a share of a figure's `scale`.
#[derive(Clone, Copy)]
pub struct Criteria<'a> {
    /// How often, at most, a whole check fails although every figure is as expected.
    pub false_alarms: f64,
    pub tolerance: f64,
    pub resolution: f64,
    /// Whether a scenario whose own `battles` are too few for that is held to a coarser one.
    pub may_coarsen: bool,
    pub most_battles: Option<u64>,
    /// Those that choose among a baseline's figures.
    pub patterns: &'a [String],
}

#[derive(Clone)]
pub enum Reference {
    Band { low: f64, high: f64, site: Site },
    Baseline(Option<Estimate>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ruling {
    Failed,
    Undecided,
    Passed,
}

pub struct Verdict {
    pub name: String,
    pub is_rate: bool,
    pub wanted: Reference,
    /// Nothing for an empty figure.
    pub found: Option<Estimate>,
    pub ruling: Ruling,
    /// From what is wanted to what was found, as a share of the figure's scale.
    pub change: f64,
    /// The largest such change that the battles allow.
    pub slack: f64,
    guard: Guard,
}

impl Verdict {
    /// Whether it has failed, but one value too rare to have been seen could undo that. Against a baseline,
    /// either side's events count for both.
    pub fn hangs_on_rare_values(&self) -> bool {
        self.ruling == Ruling::Failed
            && matches!(self.wanted, Reference::Band { .. })
            && self.found.is_some_and(|found| found.has_open_tail(self.change < 0.0))
    }
}

struct Test {
    name: String,
    figure: Figure,
    wanted: Reference,
    guard: Guard,
    resolution: f64,
}

impl Test {
    /// Nothing if it is empty, as it was.
    fn judge(&self, plan: &Plan, results: &Results, criteria: &Criteria, alpha: f64) -> Option<Verdict> {
        let found = plan.settled(self.figure, results);
        let is_rate = self.figure.is_rate();
        let verdict = |ruling, change, slack| {
            Some(Verdict {
                name: self.name.clone(),
                is_rate,
                wanted: self.wanted.clone(),
                found,
                ruling,
                change,
                slack,
                guard: self.guard,
            })
        };
        // The nearest value that is wanted, and the true distances from what is wanted that the battles allow.
        let (nearest, distance): (_, Box<dyn Fn(f64) -> Interval>) = match (&self.wanted, found) {
            (Reference::Baseline(None), None) => return None,
            (Reference::Band { .. }, None) => return verdict(Ruling::Failed, f64::INFINITY, f64::INFINITY),
            (Reference::Baseline(None), _) | (_, None) => {
                return verdict(Ruling::Undecided, 0.0, f64::INFINITY);
            }
            (&Reference::Baseline(Some(earlier)), Some(found)) => (
                earlier.value(),
                Box::new(move |alpha| Difference::Independent([earlier, found]).plausible(alpha)),
            ),
            (&Reference::Band { low, high, .. }, Some(found)) => {
                let outside = move |value: f64| {
                    if (low..=high).contains(&value) { 0.0 } else { value - value.clamp(low, high) }
                };
                let ends = move |alpha| Interval {
                    low: outside(found.plausible(alpha).low),
                    high: outside(found.plausible(alpha).high),
                };
                (found.value().clamp(low, high), Box::new(ends))
            }
        };
        let (scale, change) = (scale(is_rate, nearest), found?.value() - nearest);
        let (ignored, allowed, likely) =
            (criteria.tolerance * scale + ROUNDING * nearest.abs(), distance(alpha), distance(FALSE_PASSES));
        let slack = match found? {
            // No run shows that an extreme is never passed, only that few battles pass it.
            Estimate::Least(_) | Estimate::Greatest(_) => {
                change.abs() / scale - libm::log(FALSE_PASSES) / results.whole().battles() as f64
            }
            _ => likely.low.abs().max(likely.high.abs()) / scale,
        };
        let ruling = match slack {
            _ if allowed.low > ignored || allowed.high < -ignored => Ruling::Failed,
            slack if slack <= self.resolution + ignored / scale => Ruling::Passed,
            _ => Ruling::Undecided,
        };
        verdict(ruling, change / scale, slack)
    }
}

/// Whether a `--where` picks among its battles.
pub fn has_filter(rules: &Rules) -> bool {
    rules.filter.is_some() || rules.stage.as_ref().is_some_and(|stage| stage.filter.is_some())
}

/// All that is to be tested of one scenario.
pub struct Suite {
    scenario: Scenario,
    variant: Option<String>,
    coarser_resolution: Option<f64>,
    tests: Vec<Test>,
    changes: Vec<Change>,
    /// The battles after which the figures are looked at.
    looks: Vec<u64>,
}

pub struct Checked {
    pub scenario: Scenario,
    /// The one whose own `expect` was checked.
    pub variant: Option<String>,
    /// What the baseline's figures were held to, if not to the usual.
    pub coarser_resolution: Option<f64>,
    /// How many more figures were tested, and did not fail.
    pub watched: usize,
    pub battles: u64,
    /// Failures first, the largest change first; then the undecided, the vaguest first. `[expect]` comes
    /// before the baseline in each.
    pub verdicts: Vec<Verdict>,
    pub changes: Vec<Change>,
}

impl Checked {
    /// The scenario's name or title, with the variant.
    pub fn with_variant(&self, name: &str) -> String {
        self.variant.as_ref().map_or(name.to_owned(), |variant| format!("{name} with --variant {variant}"))
    }

    pub fn name(&self) -> String {
        self.with_variant(&self.scenario.rules().name)
    }

    pub fn ruled(&self, ruling: Ruling) -> impl Iterator<Item = &Verdict> + Clone {
        self.verdicts.iter().filter(move |verdict| verdict.ruling == ruling)
    }

    /// With nothing to check, or with something that has come or gone, it has not passed.
    pub fn ruling(&self) -> Ruling {
        let is_open = self.verdicts.is_empty() || !self.changes.is_empty();
        self.verdicts
            .iter()
            .map(|verdict| verdict.ruling)
            .chain(is_open.then_some(Ruling::Undecided))
            .min()
            .unwrap_or(Ruling::Undecided)
    }
}

/// All that a check found.
pub struct Outcome {
    pub checked: Vec<Checked>,
    /// Scenarios that only the baseline has.
    pub gone: Vec<Change>,
    /// Where the baseline's figures are.
    pub baseline: String,
    pub is_strict: bool,
}

impl Outcome {
    pub fn ruling(&self) -> Ruling {
        self.checked
            .iter()
            .map(Checked::ruling)
            .chain(self.gone.first().map(|_| Ruling::Undecided))
            .min()
            .unwrap_or(Ruling::Undecided)
    }

    pub fn fails(&self, ruling: Ruling) -> bool {
        ruling == Ruling::Failed || self.is_strict && ruling == Ruling::Undecided
    }
}

/// `now` are the names of the figures that the scenario has before a battle is played.
fn of_baseline(
    plan: &Plan,
    now: &BTreeSet<String>,
    figures: &Figures,
    has_rounded_cuts: bool,
    patterns: &[String],
    resolution: f64,
) -> Vec<Test> {
    let test = |name: &str| {
        let (wanted, mut figure) = (Reference::Baseline(figures.get(name)?), plan.find(name)?);
        if let Measure::Between { is_rounded, .. } = &mut figure.measure {
            *is_rounded = has_rounded_cuts;
        }
        let guard = guard_of(name, figure.part + 1 == plan.measures.len(), patterns)?;
        Some(Test { name: name.to_owned(), figure, wanted, guard, resolution })
    };
    let cuts = figures.names().filter(|name| !now.contains(*name));
    now.iter().map(String::as_str).chain(cuts).filter_map(test).collect()
}

impl Suite {
    /// `[expect]` speaks of all battles, so it is left out for a scenario with a `--where`.
    pub fn new(
        scenario: Scenario,
        baseline: Option<&Baseline>,
        config: &RunConfig,
        criteria: &Criteria,
    ) -> Result<Suite, Error> {
        Suite::with(scenario, &|_| true, baseline, config, criteria)
    }

    /// With only the expectations that are written at these places, which are a variant's own.
    pub fn of_variant(
        scenario: Scenario,
        (variant, places): &(&str, HashSet<Span>),
        config: &RunConfig,
        criteria: &Criteria,
    ) -> Result<Suite, Error> {
        let suite = Suite::with(scenario, &|own| places.contains(&own.site.span), None, config, criteria)?;
        Ok(Suite { variant: Some(variant.to_string()), ..suite })
    }

    fn with(
        scenario: Scenario,
        is_wanted: &dyn Fn(&Expectation) -> bool,
        baseline: Option<&Baseline>,
        config: &RunConfig,
        criteria: &Criteria,
    ) -> Result<Suite, Error> {
        let (plan, rules) = (Plan::new(&scenario.stages), scenario.rules());
        let expected = Vec::from_iter(rules.expect.iter().filter(|own| is_wanted(own)).cloned());
        let expected = expected::resolve(&expected, &plan)
            .map_err(|problems| Error::new(problems, &scenario.sources))?;
        let mut tests: Vec<_> = expected
            .into_iter()
            .filter(|_| !has_filter(rules))
            .map(|(own, figure)| Test {
                name: own.figure,
                figure,
                wanted: Reference::Band { low: own.low, high: own.high, site: own.site },
                guard: Guard::Always,
                resolution: criteria.resolution,
            })
            .collect();
        let (mut found, mut first, mut most) =
            (Vec::new(), FIRST_LOOK, config.battles(rules).saturating_mul(MOST_TIMES));
        let mut resolution = criteria.resolution;
        match baseline.map(|baseline| (baseline, baseline.scenarios.get(&rules.name))) {
            None => {}
            Some((_, None)) => {
                found.push(Change { noun: "scenario", name: rules.name.clone(), is_new: true })
            }
            Some((baseline, Some((battles, figures)))) => {
                if criteria.may_coarsen && rules.battles.is_some_and(|own| own <= *battles) {
                    resolution = affordable_resolution(resolution, *battles);
                }
                let cells = plan.rows.iter().flat_map(|row| row.named_cells());
                let now: BTreeSet<_> =
                    cells.filter(|(_, column, _)| column.has_interval()).map(|(name, ..)| name).collect();
                tests.extend(of_baseline(
                    &plan,
                    &now,
                    figures,
                    baseline.has_rounded_cuts,
                    criteria.patterns,
                    resolution,
                ));
                found = changes(figures.names(), now.iter().map(String::as_str));
                if *battles > 0 {
                    // A check is as keen as its baseline, even where fewer battles would meet the resolution.
                    (first, most) = (
                        *battles,
                        if rules.expect.is_empty() { 0 } else { most }
                            .max(battles.saturating_mul(MOST_TIMES)),
                    );
                }
            }
        }
        let most =
            config.battles.or(criteria.most_battles).unwrap_or(most.min(skirmish_base::limits::BATTLES));
        let earlier_looks = std::iter::successors(Some(stopping_point(first.min(most))), |battles| {
            Some(stopping_point(2 * battles))
        });
        let looks = earlier_looks
            .take_while(|battles| config.battles.is_none() && *battles < most - most / 4)
            .chain([most])
            .collect();
        let coarser_resolution = Some(resolution).filter(|own| *own > criteria.resolution);
        Ok(Suite { scenario, variant: None, coarser_resolution, tests, changes: found, looks })
    }

    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// The names of the baseline's figures that it tests.
    pub fn guarded(&self) -> impl Iterator<Item = &str> {
        self.tests
            .iter()
            .filter(|test| matches!(test.wanted, Reference::Baseline(_)))
            .map(|test| test.name.as_str())
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.changes.is_empty()
    }

    pub fn figures(&self) -> usize {
        self.tests.len()
    }

    pub fn most_battles(&self) -> u64 {
        if self.tests.is_empty() { 0 } else { self.looks[self.looks.len() - 1] }
    }

    /// Plays until every figure is decided. The chance of a false alarm is shared among all `figures` of
    /// the check, and among the looks.
    pub fn play(
        &self,
        config: &RunConfig,
        criteria: &Criteria,
        figures: usize,
        monitor: &dyn Monitor,
    ) -> Result<Checked, Error> {
        let mut checked = Checked {
            scenario: self.scenario.clone(),
            variant: self.variant.clone(),
            coarser_resolution: self.coarser_resolution,
            watched: 0,
            battles: 0,
            verdicts: Vec::new(),
            changes: self.changes.clone(),
        };
        if self.tests.is_empty() {
            return Ok(checked);
        }
        let prepared = Prepared::new(
            self.scenario.clone(),
            Options::default(),
            config.engine,
            self.most_battles(),
            monitor,
        )?;
        let detail = if self.tests.iter().any(|test| test.figure.needs_detail()) { u64::MAX } else { 0 };
        let (alpha, mut results) = (criteria.false_alarms / (figures * self.looks.len()) as f64, None);
        for &last in &self.looks {
            let found = results.insert(prepared.play_on(
                results.clone(),
                RunConfig { detail, ..*config }.request(last),
                monitor,
            )?);
            checked.verdicts = self
                .tests
                .iter()
                .filter_map(|test| test.judge(&prepared.plan, found, criteria, alpha))
                .collect();
            checked.battles = last;
            let may_change = |verdict: &Verdict| {
                verdict.ruling == Ruling::Undecided
                    || verdict.found.is_none()
                    || verdict.hangs_on_rare_values()
            };
            if !found.has_chance || !checked.verdicts.iter().any(may_change) {
                break;
            }
        }
        monitor.played(self.most_battles() - checked.battles);
        let tested = checked.verdicts.len();
        checked.verdicts.retain(|verdict| match verdict.guard {
            Guard::Always => true,
            Guard::IfDecided => verdict.ruling != Ruling::Undecided,
            Guard::Watched => verdict.ruling == Ruling::Failed,
        });
        checked.watched = tested - checked.verdicts.len();
        let weight = |verdict: &Verdict| {
            if verdict.ruling == Ruling::Failed { verdict.change.abs() } else { verdict.slack }
        };
        checked.verdicts.sort_by(|a, b| {
            let rank = |own: &Verdict| (own.ruling, matches!(own.wanted, Reference::Baseline(_)));
            rank(a).cmp(&rank(b)).then(weight(b).total_cmp(&weight(a)))
        });
        Ok(checked)
    }
}

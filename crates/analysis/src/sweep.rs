//! A scenario at many settings of its knobs.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use skirmish_base::monitor::Monitor;
use skirmish_lang::Error;
use skirmish_lang::rules::{ParamId, Rules};
use skirmish_lang::scenario::{Document, Override, is_param, keys_of, without_operator};
use skirmish_sim::{Results, in_order};
use skirmish_stats::Estimate;

use super::figures::Plan;
use super::job::Grid;
use super::scheduler::{Point, Scheduler};
use super::{RunConfig, Scenario, knobs};

pub struct Sweep<'a> {
    pub document: &'a Document,
    pub overrides: &'a [Override],
    pub filter: Option<&'a str>,
    pub grid: &'a Grid,
}

/// The figures of `summary.csv` at one point.
pub struct PointSummary {
    pub battles: u64,
    pub is_precise: bool,
    pub figures: Vec<Option<Estimate>>,
}

impl PointSummary {
    pub fn new(names: &[String], plan: &Plan, results: &Results, precision: Option<f64>) -> PointSummary {
        PointSummary {
            is_precise: precision.is_none_or(|precision| super::is_precise(results, precision)),
            battles: results.whole().battles(),
            figures: names.iter().map(|name| plan.estimate(plan.find(name)?, results)).collect(),
        }
    }
}

pub fn usual_figures(scenario: &Scenario) -> Vec<String> {
    let plan = Plan::new(&scenario.stages);
    let length = if plan.outline.is_campaign { "metrics.battles.mean" } else { "metrics.rounds.mean" };
    [plan.outcome_rates(), vec![length.to_owned()]].concat()
}

fn params(stages: &[Arc<Rules>]) -> impl Iterator<Item = (usize, ParamId, f64)> {
    stages.iter().enumerate().flat_map(|(stage, rules)| {
        rules.params.iter_enumerated().map(move |(id, param)| (stage, id, param.value))
    })
}

impl<'a> Sweep<'a> {
    /// The encounter comes before it, if several are swept.
    fn first_own_knob(&self) -> usize {
        usize::from(!self.grid.encounter_labels.is_empty())
    }

    pub fn scenario(&self, at: usize) -> Result<Scenario, Error> {
        let Grid { knobs, points, .. } = self.grid;
        let (encounter, values) = points[at].split_at(self.first_own_knob());
        let own = knobs::overrides(&self.document.root, self.overrides, &knobs[encounter.len()..], values);
        let overrides = Vec::from_iter(encounter.iter().cloned().map(Override::Encounter).chain(own));
        Scenario::new(self.document, &overrides, self.filter).map_err(|mut error| {
            error.problems.retain(skirmish_lang::diagnostic::Diagnostic::is_error);
            let values: Vec<_> =
                knobs.iter().zip(&points[at]).map(|(knob, value)| format!("{knob}={value}")).collect();
            Error {
                advice: Some(format!("That is at point {} of the sweep: {}", at + 1, values.join(", "))),
                ..error
            }
        })
    }

    /// Checks every point. Those that differ only in params, and in nothing that is worked out at load,
    /// get one program.
    pub fn scheduler(&'a self, config: &RunConfig, monitor: &dyn Monitor) -> Result<Scheduler<'a>, Error> {
        let (root, Grid { knobs, figures, .. }) = (&self.document.root, self.grid);
        let mut paths = BTreeSet::new();
        if let Some(twice) = knobs
            .iter()
            .find(|knob| !paths.insert((keys_of(root, without_operator(knob).0), without_operator(knob).1)))
        {
            return Err(Error::general(
                format!("`{twice}` is varied twice"),
                "give all its values in one --vary",
            ));
        }
        let is_open: Vec<_> = (knobs.iter().enumerate())
            .map(|(at, knob)| at >= self.first_own_knob() && is_param(root, without_operator(knob).0))
            .collect();
        let (mut points, mut leaders, mut unknown) = (Vec::new(), HashMap::new(), Vec::from_iter(figures));
        let take = |at: usize, scenario: Scenario| {
            let fixed =
                scenario.stages.iter().flat_map(|rules| &rules.fixed_at_load).map(|value| value.to_bits());
            let values = self.grid.points[at].iter().zip(&is_open).filter(|(_, is_open)| !**is_open);
            let (leader, own) = leaders
                .entry((Vec::from_iter(values), Vec::from_iter(fixed)))
                .or_insert_with(|| (at, Vec::from_iter(params(&scenario.stages).map(|(.., value)| value))));
            if *leader == at && !unknown.is_empty() {
                let plan = Plan::new(&scenario.stages);
                unknown.retain(|name| plan.find(name).is_none());
            }
            let params = params(&scenario.stages)
                .zip(own)
                .filter(|((.., value), first)| value.to_bits() != first.to_bits())
                .map(|(param, _)| param)
                .collect();
            points.push(Point { battles: config.battles(scenario.rules()), leader: *leader, params });
            Ok(())
        };
        let cancel = monitor.cancel_token();
        let load = |at| if cancel.is_cancelled() { Err(Error::cancelled()) } else { self.scenario(at) };
        in_order(0..self.grid.points.len(), true, load, take)?;
        if let Some(name) = unknown.first() {
            Plan::new(&self.scenario(0)?.stages).figure(name)?;
        }
        Ok(Scheduler { points, scenario: Box::new(|at| self.scenario(at)) })
    }
}

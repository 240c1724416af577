//! How many battles to play of a scenario, and playing them.

use std::sync::Arc;

use skirmish_base::monitor::Monitor;
use skirmish_lang::Error;
use skirmish_lang::rules::Rules;
use skirmish_sim::lower::Options;
use skirmish_sim::{CompiledScenario, EngineChoice, Request, Results, Shard, stopping_point};
use skirmish_stats::{ALPHA, Estimate, normal};

use super::Scenario;
use super::figures::Plan;

const DEFAULT_BATTLES: u64 = 1_000_000;
const DEFAULT_DETAIL: u64 = 100_000;
const MOST_FOR_PRECISION: u64 = 100_000_000;
const FIRST_LOOK: u64 = 1_024;

#[derive(Clone, Copy)]
pub struct RunConfig {
    /// From `-n`.
    pub battles: Option<u64>,
    pub seed: u64,
    pub engine: EngineChoice,
    /// How many of the first battles give percentiles, histograms and figures by round.
    pub detail: u64,
    /// How far from each outcome's rate its interval may reach.
    pub precision: Option<f64>,
}

impl Default for RunConfig {
    fn default() -> RunConfig {
        RunConfig {
            battles: None,
            seed: 1,
            engine: EngineChoice::Auto,
            detail: DEFAULT_DETAIL,
            precision: None,
        }
    }
}

impl RunConfig {
    /// With a precision, the most.
    pub fn battles(&self, rules: &Rules) -> u64 {
        self.battles.or(rules.battles).unwrap_or(if self.precision.is_some() {
            MOST_FOR_PRECISION
        } else {
            DEFAULT_BATTLES
        })
    }

    pub fn request(&self, battles: u64) -> Request {
        Request { detail: self.detail, ..Request::first(battles, self.seed) }
    }
}

/// How many kept battles the precision needs. Each rate is taken to be as near a half as its interval
/// allows, so that a lucky start, which understates the spread, cannot end the run.
fn needed(results: &Results, precision: f64) -> f64 {
    let (totals, z) = (results.whole(), normal(ALPHA));
    let trials = totals.battles();
    let for_outcome = |&events: &u64| {
        let estimate = Estimate::Proportion { events, trials };
        let Some(ends) = estimate.interval(ALPHA).filter(|_| trials > 0) else { return f64::INFINITY };
        let (worst, reach) = (
            0.5f64.clamp(ends.low, ends.high),
            (ends.high - estimate.value()).max(estimate.value() - ends.low),
        );
        (z * z * worst * (1.0 - worst) / (precision * precision)).max(trials as f64 * reach / precision)
    };
    totals.outcomes.iter().map(for_outcome).fold(0.0, f64::max)
}

pub fn is_precise(results: &Results, precision: f64) -> bool {
    needed(results, precision) <= results.whole().battles() as f64
}

/// A scenario that has been compiled.
#[derive(Clone)]
pub struct Prepared {
    pub scenario: Scenario,
    pub plan: Arc<Plan>,
    pub compiled: CompiledScenario,
}

impl Scenario {
    /// `battles` is about how many will be played.
    pub fn compile(
        &self,
        options: &Options,
        engine: EngineChoice,
        battles: u64,
        monitor: &dyn Monitor,
    ) -> Result<CompiledScenario, Error> {
        if monitor.cancel_token().is_cancelled() {
            return Err(Error::cancelled());
        }
        let compiled = CompiledScenario::new(&self.stages, options, engine, battles, monitor)?;
        compiled.stages.iter().for_each(|stage| monitor.compiled(stage.program()));
        Ok(compiled)
    }
}

impl Prepared {
    pub fn new(
        scenario: Scenario,
        options: Options,
        engine: EngineChoice,
        battles: u64,
        monitor: &dyn Monitor,
    ) -> Result<Prepared, Error> {
        let compiled = scenario.compile(&Options { tallies: true, ..options }, engine, battles, monitor)?;
        Ok(Prepared { plan: Arc::new(Plan::new(&scenario.stages)), compiled, scenario })
    }

    pub fn play(&self, request: Request, monitor: &dyn Monitor) -> Result<Results, Error> {
        self.compiled
            .run(&self.plan.measures, request, monitor)
            .map_err(|failure| self.scenario.error(failure, request.seed))
    }

    /// Goes on from results that end at a stopping point.
    pub fn play_on(
        &self,
        earlier: Option<Results>,
        request: Request,
        monitor: &dyn Monitor,
    ) -> Result<Results, Error> {
        let more = self.play(
            Request { after: earlier.as_ref().map_or(0, |earlier| earlier.played), ..request },
            monitor,
        )?;
        Ok(match earlier {
            Some(earlier) => earlier.merge(more),
            None => more,
        })
    }

    /// Plays a shard of so many battles, or as many of them as the precision needs.
    pub fn play_as_asked(
        &self,
        config: &RunConfig,
        most: u64,
        shard: Shard,
        monitor: &dyn Monitor,
    ) -> Result<Results, Error> {
        let Some(precision) = config.precision else {
            return self.play(Request { shard, ..config.request(most) }, monitor);
        };
        let mut results = self.play(config.request(FIRST_LOOK.min(most)), monitor)?;
        while results.played < most && !is_precise(&results, precision) {
            let growth =
                (needed(&results, precision) / results.whole().battles().max(1) as f64).clamp(1.02, 4.0);
            let last = stopping_point(((results.played as f64 * growth) as u64).min(most)).min(most);
            results = self.play_on(Some(results), config.request(last), monitor)?;
        }
        Ok(results)
    }
}

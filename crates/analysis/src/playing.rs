//! Compiles a scenario, decides how many battles to play, and plays them.

use std::sync::Arc;

use skirmish_base::monitor::Monitor;
use skirmish_lang::Error;
use skirmish_lang::rules::Rules;
use skirmish_sim::lower::Options;
use skirmish_sim::{CompiledScenario, EngineChoice, Request, Results, Shard, Spares, stopping_point};
use skirmish_stats::{ALPHA, Estimate, normal};

use super::Scenario;
use super::figures::Plan;

const DEFAULT_BATTLES: u64 = 1_000_000;
const DEFAULT_DETAIL: u64 = 100_000;
const MAX_BATTLES_FOR_PRECISION: u64 = 100_000_000;
const INITIAL_BATTLES: u64 = 1_024;

/// The settings that every command which plays battles has in common.
#[derive(Clone, Copy)]
pub struct RunConfig {
    /// The number of battles that `-n` asks for, which overrides the scenario's own.
    pub battles: Option<u64>,
    pub seed: u64,
    pub engine: EngineChoice,
    /// How many of the first battles give percentiles, histograms and figures by round.
    pub detail: u64,
    /// If set, the run stops once each outcome's interval reaches no farther than this from its rate.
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
    /// Returns how many battles to play. If a precision is set, this is an upper limit.
    pub fn battles(&self, rules: &Rules) -> u64 {
        self.battles.or(rules.battles).unwrap_or(if self.precision.is_some() {
            MAX_BATTLES_FOR_PRECISION
        } else {
            DEFAULT_BATTLES
        })
    }

    pub fn request(&self, battles: u64) -> Request {
        Request { detail: self.detail, ..Request::first(battles, self.seed) }
    }
}

/// Estimates how many battles, of those that pass the filter, the precision needs. Each rate is taken to be
/// as near a half as its interval allows, so that a lucky start, which understates the variance, cannot end
/// the run.
fn battles_needed(results: &Results, precision: f64) -> f64 {
    let totals = results.whole();
    let z = normal(ALPHA);
    let trials = totals.battles();
    let for_outcome = |&events: &u64| {
        let estimate = Estimate::Proportion { events, trials };
        let Some(interval) = estimate.interval(ALPHA).filter(|_| trials > 0) else { return f64::INFINITY };
        let worst_rate = 0.5f64.clamp(interval.low, interval.high);
        let margin = (interval.high - estimate.value()).max(estimate.value() - interval.low);
        (z * z * worst_rate * (1.0 - worst_rate) / (precision * precision))
            .max(trials as f64 * margin / precision)
    };
    totals.outcomes.iter().map(for_outcome).fold(0.0, f64::max)
}

/// Returns whether every outcome's rate is known to this precision.
pub fn is_precise(results: &Results, precision: f64) -> bool {
    battles_needed(results, precision) <= results.whole().battles() as f64
}

/// A compiled scenario, with the plan of its reports.
#[derive(Clone)]
pub struct Prepared {
    pub scenario: Scenario,
    pub plan: Arc<Plan>,
    pub compiled: CompiledScenario,
}

impl Scenario {
    /// Compiles every stage, and finds a policy if one is needed. `battles` is about how many will be played, which
    /// guides the choice of engine.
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
        let compiled = match self.find_policy(options.ban, monitor)? {
            Some(policy) => {
                let options = policy.lowering(&self.stages, options.clone());
                CompiledScenario::new(&self.stages, &options, engine, battles, monitor)?.with_policy(&policy)
            }
            None => CompiledScenario::new(&self.stages, options, engine, battles, monitor)?,
        };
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
        self.play_with(&Spares::default(), request, monitor)
    }

    /// The same as `play`, for one of many short runs that share `spares`.
    pub(crate) fn play_with<'a>(
        &'a self,
        spares: &Spares<'a>,
        request: Request,
        monitor: &dyn Monitor,
    ) -> Result<Results, Error> {
        self.compiled
            .run_with(spares, &self.plan.measures, request, monitor)
            .map_err(|failure| self.scenario.error(failure, request.seed))
    }

    /// Plays the battles of `request` that come after the `earlier` results, and merges the two. The earlier
    /// results must end at a `stopping_point`.
    pub(crate) fn play_on(
        &self,
        earlier: Option<Results>,
        request: Request,
        monitor: &dyn Monitor,
    ) -> Result<Results, Error> {
        let after = earlier.as_ref().map_or(0, |earlier| earlier.played);
        let more = self.play(Request { after, ..request }, monitor)?;
        Ok(match earlier {
            Some(earlier) => earlier.merge(more),
            None => more,
        })
    }

    /// Plays one shard of `max_battles` battles. If a precision is set, plays unsharded until it is reached
    /// or the battles run out.
    pub(crate) fn play_as_asked(
        &self,
        config: &RunConfig,
        max_battles: u64,
        shard: Shard,
        monitor: &dyn Monitor,
    ) -> Result<Results, Error> {
        let Some(precision) = config.precision else {
            return self.play(Request { shard, ..config.request(max_battles) }, monitor);
        };
        let mut results = self.play(config.request(INITIAL_BATTLES.min(max_battles)), monitor)?;
        while results.played < max_battles && !is_precise(&results, precision) {
            let growth = (battles_needed(&results, precision) / results.whole().battles().max(1) as f64)
                .clamp(1.02, 4.0);
            let next_stop =
                stopping_point(((results.played as f64 * growth) as u64).min(max_battles)).min(max_battles);
            results = self.play_on(Some(results), config.request(next_stop), monitor)?;
        }
        Ok(results)
    }
}

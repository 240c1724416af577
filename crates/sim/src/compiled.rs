//! Plays numbered samples, on every thread of the current pool. A sample is a battle, or a whole campaign.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use skirmish_base::monitor::Monitor;
use skirmish_ir::{ASSUMPTION_FAILED, CANCELLED};
use skirmish_lang::diagnostic::Diagnostic;
use skirmish_lang::rules::{Campaign, Rules};

use super::recorder::Recorder;
use super::sample_runner::Stop;
use super::{
    Ending, EngineChoice, Measures, OwnPlayers, PlayerReport, Policy, Request, Results, SampleRunner,
    Simulator,
};
use crate::lower::{ENDED, Options};

/// How many samples one variant plays before the next plays the same. They are few, so that the branch predictor still
/// remembers them all.
const INTERLEAVED_SAMPLES: u64 = 4;

/// A sample that could not be played to its end.
#[derive(Debug, PartialEq)]
pub struct Failure {
    pub battle: u64,
    pub problem: Diagnostic,
}

/// A scenario that is ready to play: one program, or one for each stage.
#[derive(Clone)]
pub struct CompiledScenario {
    pub stages: Vec<Simulator>,
}

/// How one battle, or campaign, ended.
pub struct Sample {
    pub number: u64,
    pub ending: Ending,
    pub metrics: Vec<f64>,
}

/// Why a thread stopped, at this sample.
type Halt = (u64, Stop);

/// What a thread keeps of its work, with its runner for each variant.
type Worker<'a, W> = (W, Vec<SampleRunner<'a>>);

/// The workers of runs that have ended. In a large game, making one costs more than many battles do.
#[derive(Default)]
pub struct Spares<'a>(Mutex<Vec<Worker<'a, Vec<Recorder>>>>);

fn runners_for(variants: &[CompiledScenario]) -> Vec<SampleRunner<'_>> {
    variants.iter().map(SampleRunner::new).collect()
}

impl CompiledScenario {
    /// `battles` is about how many will be played.
    pub fn new(
        stages: &[Arc<Rules>],
        options: &Options,
        choice: EngineChoice,
        battles: u64,
        monitor: &dyn Monitor,
    ) -> Result<Self, Diagnostic> {
        Ok(CompiledScenario {
            stages: stages
                .par_iter()
                .map(|rules| Simulator::new(rules, options, choice, battles, monitor))
                .collect::<Result<_, _>>()?,
        })
    }

    pub fn campaign(&self) -> Option<&Campaign> {
        self.stages[0].rules.stage.as_ref().map(|stage| &stage.campaign)
    }

    /// Whether some team has a player, or is asked what to do.
    pub fn has_players(&self) -> bool {
        self.stages.iter().any(|stage| stage.lowered.has_checkpoints || stage.lowered.has_menus())
    }

    /// The same programs, played by this policy. They must have been lowered as `Policy::lowering` says.
    pub fn with_policy(mut self, policy: &Arc<Policy>) -> CompiledScenario {
        self.stages.iter_mut().enumerate().for_each(|(at, stage)| stage.set_policy(policy, at));
        self
    }

    pub fn policy(&self) -> Option<&Arc<Policy>> {
        self.stages[0].policy.as_ref().map(|stage| &stage.policy)
    }

    pub(crate) fn player_reports(&self) -> Vec<PlayerReport> {
        self.policy().map_or(Vec::new(), |policy| policy.reports.clone())
    }

    /// The same programs, with these values for each stage's inputs.
    pub fn with_inputs(&self, inputs: impl IntoIterator<Item = Vec<f64>>) -> CompiledScenario {
        let mut compiled = self.clone();
        compiled.stages.iter_mut().zip(inputs).for_each(|(stage, inputs)| stage.inputs = inputs);
        compiled
    }

    /// Returns the index of the filter's value among a sample's metrics, if there is a filter.
    fn filter_index(&self) -> Option<usize> {
        let rules = &self.stages[0].rules;
        let (metrics, filter) = rules
            .stage
            .as_ref()
            .map_or((&rules.metrics, &rules.filter), |stage| (&stage.metrics, &stage.filter));
        filter.as_ref().map(|_| metrics.len())
    }

    pub fn failure(&self, battle: u64, stop: Stop) -> Failure {
        Failure { battle, problem: self.problem(stop, |noun| format!("{noun} {battle}")) }
    }

    /// Words a fault. `sample` is given the word for a sample, and says which one it was.
    pub(crate) fn problem(&self, (stage, exit): Stop, sample: impl Fn(&str) -> String) -> Diagnostic {
        if exit == CANCELLED {
            return Diagnostic::general("the work was cancelled", "start it again");
        }
        let Simulator { rules, lowered, .. } = &self.stages[stage];
        let fault = lowered.fault(exit).expect("every other exit is handled where it is asked for");
        let sample = rules.stage.as_ref().map_or(sample("battle"), |stage| {
            format!("the stage `{}` of {}", stage.name, sample("campaign"))
        });
        Diagnostic::error(&fault.site, format!("{}, in {sample}", fault.message), fault.remedy)
    }

    /// Hands out the batches in order. After a halt, those before it are still finished, so the halt
    /// that is given is the lowest-numbered one.
    fn each_batch<'a, W: Send>(
        variants: &'a [CompiledScenario],
        request: Request,
        monitor: &dyn Monitor,
        worker: impl Fn() -> Worker<'a, W> + Sync,
        play: impl Fn(&mut W, &mut [SampleRunner], Range<u64>) -> Result<(), Halt> + Sync,
    ) -> Result<Vec<Worker<'a, W>>, Halt> {
        let next = AtomicU64::new(0);
        let last_wanted = AtomicU64::new(request.last);
        let take =
            || Request { last: last_wanted.load(Relaxed), ..request }.batch(next.fetch_add(1, Relaxed));
        let work = |first: Range<u64>| {
            let (mut worker, mut sample_runners) = worker();
            for numbers in [first].into_iter().chain(std::iter::from_fn(take)) {
                let mut played = play(&mut worker, &mut sample_runners, numbers.clone());
                while let Err((_, (stage, ASSUMPTION_FAILED))) = played {
                    // The first runner is the oldest, so it assumes at least as much as the one that failed.
                    let failed = &sample_runners[0].runners[stage].machine;
                    variants.iter().for_each(|compiled| compiled.stages[stage].deoptimize(failed, monitor));
                    sample_runners = runners_for(variants);
                    played = play(&mut worker, &mut sample_runners, numbers.clone());
                }
                played.inspect_err(|(number, _)| _ = last_wanted.fetch_min(*number, Relaxed))?;
                monitor.played((numbers.end - numbers.start) * variants.len() as u64);
            }
            Ok((worker, sample_runners))
        };
        let threads = (0..rayon::current_num_threads()).into_par_iter().with_max_len(1);
        let mut finished: Vec<Result<_, Halt>> = threads.filter_map(|_| take().map(work)).collect();
        finished.sort_by_key(|result| result.as_ref().err().copied());
        finished.into_iter().collect()
    }

    /// `measures` has each stage's, then the campaign's if there is one. With a filter, each sample is played
    /// once to test it, and again to be counted if it passes.
    pub fn run(
        &self,
        measures: &[Measures],
        request: Request,
        monitor: &dyn Monitor,
    ) -> Result<Results, Failure> {
        self.run_with(&Spares::default(), measures, request, monitor)
    }

    /// The same as `run`, for one of many short runs. All that share `spares` must be of this scenario and these measures.
    pub fn run_with<'a>(
        &'a self,
        spares: &Spares<'a>,
        measures: &[Measures],
        request: Request,
        monitor: &dyn Monitor,
    ) -> Result<Results, Failure> {
        CompiledScenario::run_variants(std::slice::from_ref(self), spares, measures, request, monitor)
            .map(|mut one| one.remove(0))
    }

    /// Runs several variants that differ only in their inputs, taking turns at the same few samples. With the
    /// same draws those go much alike, so the processor learns their branches from the first variant. A
    /// failure may be that of any variant.
    pub fn run_interleaved(
        variants: &[CompiledScenario],
        measures: &[Measures],
        request: Request,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Results>, Failure> {
        CompiledScenario::run_variants(variants, &Spares::default(), measures, request, monitor)
    }

    fn run_variants<'a>(
        variants: &'a [CompiledScenario],
        Spares(spares): &Spares<'a>,
        measures: &[Measures],
        request: Request,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Results>, Failure> {
        let seed = request.seed;
        let filter = variants[0].filter_index();
        let stride = if variants.len() == 1 { u64::MAX } else { INTERLEAVED_SAMPLES };
        let play = |recorders: &mut Vec<Recorder>,
                    sample_runners: &mut [SampleRunner],
                    numbers: Range<u64>| {
            let mut lanes = Vec::with_capacity(variants.len());
            for (recorder, sample_runner) in recorders.iter_mut().zip(sample_runners) {
                let evaluate =
                    |filter| numbers.clone().map(|n| passes_filter(sample_runner, filter, seed, n)).collect();
                let kept: Vec<bool> = filter.map_or(Ok(Vec::new()), evaluate)?;
                recorder.begin_batch(sample_runner);
                lanes.push((recorder, sample_runner, kept));
            }
            let split = (request.detail.saturating_add(1)).clamp(numbers.start, numbers.end);
            for (mut part, is_detailed) in [(numbers.start..split, true), (split..numbers.end, false)] {
                lanes.iter_mut().for_each(|(recorder, sample_runner, _)| {
                    recorder.set_detailed(sample_runner, is_detailed)
                });
                while !part.is_empty() {
                    let few = part.start..part.end.min(part.start.saturating_add(stride));
                    part.start = few.end;
                    for (recorder, sample_runner, kept) in &mut lanes {
                        if filter.is_none() {
                            recorder.play(sample_runner, seed, few.clone())?;
                            continue;
                        }
                        for number in few.clone().filter(|number| kept[(number - numbers.start) as usize]) {
                            recorder.play(sample_runner, seed, number..number + 1)?;
                        }
                    }
                }
            }
            for (recorder, sample_runner, _) in lanes {
                recorder.end_batch(sample_runner, numbers.end - numbers.start);
            }
            Ok(())
        };
        let worker = || {
            let spare = spares.lock().ok().and_then(|mut spares| spares.pop());
            let recorders = variants.iter().map(|compiled| Recorder::new(compiled, measures));
            spare.unwrap_or_else(|| (recorders.collect(), runners_for(variants)))
        };
        let results = |mut worker: Worker<'a, Vec<Recorder>>| {
            let results = Vec::from_iter(worker.0.iter_mut().map(Recorder::take_results));
            if let Ok(mut spares) = spares.lock() {
                spares.push(worker);
            }
            results
        };
        let merge =
            |merged: Vec<Results>, other| merged.into_iter().zip(other).map(|(a, b)| a.merge(b)).collect();
        let by_thread = CompiledScenario::each_batch(variants, request, monitor, worker, play)
            .map_err(|(number, stop)| variants[0].failure(number, stop))?;
        Ok(by_thread.into_iter().map(results).reduce(merge).unwrap_or_else(|| results(worker())))
    }

    /// Returns each sample that passes the filter, in order.
    pub fn samples(&self, request: Request, monitor: &dyn Monitor) -> Result<Vec<Sample>, Failure> {
        let rules = &self.stages[0].rules;
        let metrics = rules.stage.as_ref().map_or(&rules.metrics, |stage| &stage.metrics).len();
        let play = |kept: &mut Vec<Sample>, sample_runners: &mut [SampleRunner], numbers: Range<u64>| {
            // A batch that is broken off is played again, so none of it is kept until its end.
            let mut batch = Vec::new();
            for number in numbers {
                let ending = sample_runners[0]
                    .play(request.seed, number, &mut OwnPlayers)
                    .map_err(|stop| (number, stop))?;
                let values = || sample_runners[0].last_battle().metrics();
                if self.filter_index().is_none_or(|filter| values().nth(filter) != Some(0.0)) {
                    batch.push(Sample { number, ending, metrics: values().take(metrics).collect() });
                }
            }
            kept.append(&mut batch);
            Ok(())
        };
        let alone = std::slice::from_ref(self);
        let by_thread =
            CompiledScenario::each_batch(alone, request, monitor, || (Vec::new(), runners_for(alone)), play)
                .map_err(|(number, stop)| self.failure(number, stop))?;
        let mut samples: Vec<_> = by_thread.into_iter().flat_map(|(kept, _)| kept).collect();
        samples.sort_by_key(|sample| sample.number);
        Ok(samples)
    }

    /// Returns the number of the first sample that passes the filter.
    pub fn find(&self, request: Request, monitor: &dyn Monitor) -> Result<Option<u64>, Failure> {
        let filter = self.filter_index().unwrap_or(0);
        let play = |(): &mut (), sample_runners: &mut [SampleRunner], mut numbers: Range<u64>| {
            numbers.try_for_each(|number| {
                match passes_filter(&mut sample_runners[0], filter, request.seed, number)? {
                    true => Err((number, (0, ENDED))),
                    false => Ok(()),
                }
            })
        };
        let alone = std::slice::from_ref(self);
        match CompiledScenario::each_batch(alone, request, monitor, || ((), runners_for(alone)), play) {
            Ok(_) => Ok(None),
            Err((number, (_, ENDED))) => Ok(Some(number)),
            Err((number, stop)) => Err(self.failure(number, stop)),
        }
    }
}

fn passes_filter(
    sample_runner: &mut SampleRunner,
    filter: usize,
    seed: u64,
    number: u64,
) -> Result<bool, Halt> {
    sample_runner.play(seed, number, &mut OwnPlayers).map_err(|stop| (number, stop))?;
    Ok(sample_runner.last_battle().metrics().nth(filter) != Some(0.0))
}

//! Plays numbered samples, on every thread of the current pool. A sample is a battle, or a whole campaign.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skirmish_base::monitor::Monitor;
use skirmish_ir::{ASSUMPTION_FAILED, CANCELLED};
use skirmish_lang::diagnostic::Diagnostic;
use skirmish_lang::rules::{Campaign, Rules};

use super::recorder::Recorder;
use super::seat::Unattended;
use super::table::Stop;
use super::{Ending, EngineChoice, Measures, Request, Simulator, Table, Totals};
use crate::lower::{ENDED, Options};

/// So few that the processor remembers the branches of them all.
const SAMPLES_ABREAST: u64 = 4;

/// A sample that could not be played to its end.
#[derive(Debug, PartialEq)]
pub struct Failure {
    pub battle: u64,
    pub problem: Diagnostic,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Results {
    /// Each stage's, then the campaign's if there is one.
    pub parts: Vec<Totals>,
    /// For each stage, how many campaigns cleared it on each try.
    pub tries: Vec<BTreeMap<u64, u64>>,
    /// Of the players' futures.
    pub imagined_turns: u128,
    /// Whether one sample can differ from another.
    pub has_chance: bool,
    /// With those for which the question was false, which are in no total.
    pub played: u64,
}

impl Results {
    /// The totals of the samples themselves.
    pub fn whole(&self) -> &Totals {
        &self.parts[self.parts.len() - 1]
    }

    /// Whether what was read of it, besides its totals, can be merged and reported.
    pub fn is_sound(&self, stages: usize) -> bool {
        let is_countable = |count: u128| count <= super::totals::COUNTABLE.into();
        self.tries.len() == stages
            && self
                .tries
                .iter()
                .all(|tries| is_countable(tries.values().map(|count| u128::from(*count)).sum()))
            && is_countable(self.played.into())
            && self.played >= self.whole().battles()
            && self.imagined_turns <= u128::MAX / 4
    }

    pub fn merge(mut self, other: Results) -> Results {
        for (tries, others) in self.tries.iter_mut().zip(other.tries) {
            others.into_iter().for_each(|(count, campaigns)| *tries.entry(count).or_default() += campaigns);
        }
        let parts = self.parts.into_iter().zip(other.parts).map(|(own, other)| own.merge(other)).collect();
        Results {
            parts,
            tries: self.tries,
            imagined_turns: self.imagined_turns + other.imagined_turns,
            has_chance: self.has_chance || other.has_chance,
            played: self.played + other.played,
        }
    }
}

/// A scenario that is ready to play: one program, or one for each stage.
#[derive(Clone)]
pub struct Game {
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

impl Game {
    /// `battles` is about how many will be played.
    pub fn new(
        stages: &[Arc<Rules>],
        options: &Options,
        choice: EngineChoice,
        battles: u64,
        monitor: &dyn Monitor,
    ) -> Result<Self, Diagnostic> {
        Ok(Game {
            stages: stages
                .par_iter()
                .map(|rules| Simulator::new(rules, options, choice, battles, monitor))
                .collect::<Result<_, _>>()?,
        })
    }

    pub fn campaign(&self) -> Option<&Campaign> {
        self.stages[0].rules.stage.as_ref().map(|stage| &stage.campaign)
    }

    /// Whether a side looks ahead, or is asked what to do.
    pub fn has_players(&self) -> bool {
        self.stages.iter().any(|stage| stage.lowered.rests)
    }

    /// The same programs, with these values for each stage's inputs.
    pub fn with_inputs(&self, inputs: impl IntoIterator<Item = Vec<f64>>) -> Game {
        let mut game = self.clone();
        game.stages.iter_mut().zip(inputs).for_each(|(stage, inputs)| stage.inputs = inputs);
        game
    }

    /// Where the scenario's question is among the metrics of a sample that has ended.
    fn question(&self) -> Option<usize> {
        let rules = &self.stages[0].rules;
        let (metrics, question) = rules
            .stage
            .as_ref()
            .map_or((&rules.metrics, &rules.filter), |stage| (&stage.metrics, &stage.filter));
        question.as_ref().map(|_| metrics.len())
    }

    pub fn failure(&self, battle: u64, (stage, exit): Stop) -> Failure {
        if exit == CANCELLED {
            return Failure {
                battle,
                problem: Diagnostic::general("the work was cancelled", "start it again"),
            };
        }
        let Simulator { rules, lowered, .. } = &self.stages[stage];
        let fault = lowered.fault(exit).expect("every other exit is handled where it is asked for");
        let sample = rules.stage.as_ref().map_or(format!("battle {battle}"), |stage| {
            format!("the stage `{}` of campaign {battle}", stage.name)
        });
        Failure {
            battle,
            problem: Diagnostic::error(&fault.site, format!("{}, in {sample}", fault.message), fault.remedy),
        }
    }

    /// Hands out the batches in order. After a halt, those before it are still finished, so the halt
    /// that is given is the lowest-numbered one.
    fn each_batch<W: Send>(
        games: &[Game],
        request: Request,
        monitor: &dyn Monitor,
        worker: impl Fn() -> W + Sync,
        play: impl Fn(&mut W, &mut [Table], Range<u64>) -> Result<(), Halt> + Sync,
    ) -> Result<Vec<W>, Halt> {
        let (next, last_wanted) = (AtomicU64::new(0), AtomicU64::new(request.last));
        let take =
            || Request { last: last_wanted.load(Relaxed), ..request }.batch(next.fetch_add(1, Relaxed));
        let fresh_tables = || Vec::from_iter(games.iter().map(Table::new));
        let work = |first: Range<u64>| {
            let (mut worker, mut tables) = (worker(), fresh_tables());
            for numbers in [first].into_iter().chain(std::iter::from_fn(take)) {
                let mut played = play(&mut worker, &mut tables, numbers.clone());
                while let Err((_, (stage, ASSUMPTION_FAILED))) = played {
                    games.iter().for_each(|game| game.stages[stage].take_care(monitor));
                    tables = fresh_tables();
                    played = play(&mut worker, &mut tables, numbers.clone());
                }
                played.inspect_err(|(number, _)| _ = last_wanted.fetch_min(*number, Relaxed))?;
                monitor.played((numbers.end - numbers.start) * games.len() as u64);
            }
            Ok(worker)
        };
        let threads = (0..rayon::current_num_threads()).into_par_iter().with_max_len(1);
        let mut finished: Vec<Result<W, Halt>> = threads.filter_map(|_| take().map(work)).collect();
        finished.sort_by_key(|result| result.as_ref().err().copied());
        finished.into_iter().collect()
    }

    /// `measures` has each stage's, then the campaign's if there is one. With a question, only the
    /// samples for which it is true are kept: each is played once to ask, and again to count.
    pub fn run(
        &self,
        measures: &[Measures],
        request: Request,
        monitor: &dyn Monitor,
    ) -> Result<Results, Failure> {
        Game::run_abreast(std::slice::from_ref(self), measures, request, monitor).map(|mut one| one.remove(0))
    }

    /// What `run` gives for each of some games that differ only in their inputs. They take turns at the same
    /// few samples. With the same dice those go much alike, so the processor learns their branches from
    /// the first game and guesses them in the rest. A failure may be that of any of the games.
    pub fn run_abreast(
        games: &[Game],
        measures: &[Measures],
        request: Request,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Results>, Failure> {
        let (seed, question) = (request.seed, games[0].question());
        let stride = if games.len() == 1 { u64::MAX } else { SAMPLES_ABREAST };
        let play = |recorders: &mut Vec<Recorder>, tables: &mut [Table], numbers: Range<u64>| {
            let mut lanes = Vec::with_capacity(games.len());
            for (recorder, table) in recorders.iter_mut().zip(tables) {
                let ask = |question| numbers.clone().map(|n| is_true(table, question, seed, n)).collect();
                let kept: Vec<bool> = question.map_or(Ok(Vec::new()), ask)?;
                recorder.begin_batch(table);
                lanes.push((recorder, table, kept));
            }
            let split = (request.detail.saturating_add(1)).clamp(numbers.start, numbers.end);
            for (mut part, is_detailed) in [(numbers.start..split, true), (split..numbers.end, false)] {
                lanes.iter_mut().for_each(|(recorder, table, _)| recorder.set_detailed(table, is_detailed));
                while !part.is_empty() {
                    let few = part.start..part.end.min(part.start.saturating_add(stride));
                    part.start = few.end;
                    for (recorder, table, kept) in &mut lanes {
                        let is_kept = |n: &u64| kept.get((n - numbers.start) as usize) != Some(&false);
                        recorder.play(table, seed, few.clone().filter(is_kept))?;
                    }
                }
            }
            for (recorder, table, _) in lanes {
                recorder.end_batch(table, numbers.end - numbers.start);
            }
            Ok(())
        };
        let empty = || Vec::from_iter(games.iter().map(|game| Recorder::new(game, measures)));
        let results = |recorders: Vec<Recorder>| Vec::from_iter(recorders.into_iter().map(Recorder::results));
        let merge = |own: Vec<Results>, other| own.into_iter().zip(other).map(|(a, b)| a.merge(b)).collect();
        let by_thread = Game::each_batch(games, request, monitor, empty, play)
            .map_err(|(number, stop)| games[0].failure(number, stop))?;
        Ok(by_thread.into_iter().map(results).reduce(merge).unwrap_or_else(|| results(empty())))
    }

    /// Each sample in order. With a question, only those for which it is true.
    pub fn samples(&self, request: Request, monitor: &dyn Monitor) -> Result<Vec<Sample>, Failure> {
        let rules = &self.stages[0].rules;
        let metrics = rules.stage.as_ref().map_or(&rules.metrics, |stage| &stage.metrics).len();
        let play = |kept: &mut Vec<Sample>, tables: &mut [Table], numbers: Range<u64>| {
            // A batch that is broken off is played again, so none of it is kept until its end.
            let mut batch = Vec::new();
            for number in numbers {
                let ending =
                    tables[0].play(request.seed, number, &mut Unattended).map_err(|stop| (number, stop))?;
                let values = || tables[0].last_seat().metrics();
                if self.question().is_none_or(|question| values().nth(question) != Some(0.0)) {
                    batch.push(Sample { number, ending, metrics: values().take(metrics).collect() });
                }
            }
            kept.append(&mut batch);
            Ok(())
        };
        let by_thread = Game::each_batch(std::slice::from_ref(self), request, monitor, Vec::new, play)
            .map_err(|(number, stop)| self.failure(number, stop))?;
        let mut samples: Vec<_> = by_thread.into_iter().flatten().collect();
        samples.sort_by_key(|sample| sample.number);
        Ok(samples)
    }

    /// The first sample for which the scenario's question is true.
    pub fn find(&self, request: Request, monitor: &dyn Monitor) -> Result<Option<u64>, Failure> {
        let question = self.question().unwrap_or(0);
        let play = |(): &mut (), tables: &mut [Table], mut numbers: Range<u64>| {
            numbers.try_for_each(|number| match is_true(&mut tables[0], question, request.seed, number)? {
                true => Err((number, (0, ENDED))),
                false => Ok(()),
            })
        };
        match Game::each_batch(std::slice::from_ref(self), request, monitor, || (), play) {
            Ok(_) => Ok(None),
            Err((number, (_, ENDED))) => Ok(Some(number)),
            Err((number, stop)) => Err(self.failure(number, stop)),
        }
    }
}

fn is_true(table: &mut Table, question: usize, seed: u64, number: u64) -> Result<bool, Halt> {
    table.play(seed, number, &mut Unattended).map_err(|stop| (number, stop))?;
    Ok(table.last_seat().metrics().nth(question) != Some(0.0))
}

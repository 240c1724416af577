//! Exact figures: carries the probability of every state forward, turn by turn and round by round.

use std::collections::BTreeMap;

use skirmish_base::limits;
use skirmish_base::monitor::{CancelToken, Monitor};
use skirmish_ir::CANCELLED;
use skirmish_ir::engine::exact::{Checkpoint, Explorer, Halt, HostInterface};
use skirmish_lang::rules::Rules;
use skirmish_stats::bins::Bin;

use super::chain::Chain;
use super::damage::DamageCells;
use super::measures::Term;
use super::{Measures, Ratio, Series};
use crate::lower::{self, ADVANCE, ENDED, Fault, Lowered, Options, SCORE, TracePoint};

/// While the work has been small, only what is this unlikely is cut off, so that no product underflows.
const NEGLIGIBLE: f64 = 1e-100;
/// What adding to a state's probability costs, in operations.
const COST_OF_A_TARGET: u64 = 2;
/// The memory for each different value of a metric, in its tree and later as a bin.
const BYTES_OF_A_VALUE: usize = 64;

/// Why a scenario has no exact answer here.
#[derive(Debug, PartialEq)]
pub enum Obstacle {
    Campaign,
    /// The named team has a player.
    Player(String),
    Continuous,
    /// With the states that were met by then.
    OutOfMemory(usize),
    OutOfTime(usize),
    /// Some battles cannot be played to their end.
    Fault(Fault),
    Cancelled,
}

/// A metric over all battles.
#[derive(Clone, Default)]
pub struct Distribution {
    probability: f64,
    pub mean: f64,
    /// The squared distances from the mean, each times its probability.
    squared_deviations: f64,
    /// The lowest and highest value.
    pub range: Option<[f64; 2]>,
    /// By the bits of each value.
    bins: BTreeMap<u64, f64>,
    /// Whether it depends on a counter, so that only its mean is known.
    pub is_averaged: bool,
}

impl Distribution {
    fn add(&mut self, value: f64, probability: f64) {
        if probability == 0.0 {
            return;
        }
        self.probability += probability;
        let distance = value - self.mean;
        self.mean += distance * (probability / self.probability);
        self.squared_deviations += probability * distance * (value - self.mean);
        if !self.is_averaged {
            let [low, high] = self.range.unwrap_or([value; 2]);
            self.range = Some([low.min(value), high.max(value)]);
            *self.bins.entry((value + 0.0).to_bits()).or_default() += probability;
        }
    }

    pub fn deviation(&self) -> Option<f64> {
        self.range.map(|_| (self.squared_deviations / self.probability).max(0.0).sqrt())
    }

    /// Each value, with its probability for a count.
    pub fn bins(&self) -> Vec<Bin> {
        let bin = |(bits, probability): (&u64, &f64)| {
            Bin::of(f64::from_bits(*bits), probability / self.probability)
        };
        let mut bins: Vec<_> = self.bins.iter().map(bin).collect();
        bins.sort_by(|a, b| a.low.total_cmp(&b.low));
        bins
    }
}

pub struct Solution {
    pub states: usize,
    /// The probability of the battles that were not followed to their end.
    pub cut_off: f64,
    pub outcomes: Vec<f64>,
    /// Rounds, turns, then the scenario's own.
    pub metrics: Vec<Distribution>,
    /// The mean of each, per battle.
    series: Vec<f64>,
    /// The mean of each row of damage that can happen, by its number.
    pub damage: BTreeMap<u64, f64>,
}

impl Solution {
    pub fn mean(&self, series: Series) -> f64 {
        self.series[series.0]
    }

    /// Returns `None` if the denominator is 0.
    pub fn quotient(&self, measures: &Measures, ratio: Ratio) -> Option<f64> {
        let [top, bottom] = measures.ratios[ratio.0].map(|series| self.mean(series));
        (bottom > 0.0).then(|| top / bottom)
    }
}

/// The states that wait to go on.
#[derive(Clone, Copy)]
enum Queue {
    ThisRound,
    NextRound,
    Ended,
}

struct Solver<'a> {
    chain: Chain,
    trace_points: &'a [TracePoint],
    round: u32,
    max_rounds: u64,
    max_operations: u64,
    /// The weights of one state: its probability, then that times the mean of each counter.
    width: usize,
    /// By state: 0 unless it is in a queue.
    weights: Vec<f64>,
    queues: [Vec<u32>; 3],
    /// What has been taken from a queue and is being worked through.
    bytes_in_progress: usize,
    cancel: CancelToken,
    solution: Solution,
}

pub fn solve(
    rules: &Rules,
    measures: &Measures,
    megabytes: usize,
    monitor: &dyn Monitor,
) -> Result<Solution, Obstacle> {
    if rules.stage.is_some() {
        return Err(Obstacle::Campaign);
    } else if let Some(team) = rules.teams.iter().find(|team| team.player.rollouts > 0) {
        return Err(Obstacle::Player(team.name.clone()));
    }
    let options = Options { tallies: true, for_solver: true, ..Options::default() };
    let lowered =
        lower::specialized(rules, &options, &lower::plain(rules, &options).map_err(Obstacle::Fault)?);
    let obstacle = |halt, states| match halt {
        Halt::Stopped(CANCELLED) => Obstacle::Cancelled,
        Halt::Stopped(exit) => {
            Obstacle::Fault(lowered.fault(exit).expect("any other exit is a fault").clone())
        }
        Halt::AsksHost => unreachable!("only a player is asked"),
        Halt::ContinuousDraw => Obstacle::Continuous,
        Halt::OutOfMemory => Obstacle::OutOfMemory(states),
        Halt::OutOfTime => Obstacle::OutOfTime(states),
    };
    let mut solver =
        Solver::new(rules, &lowered, megabytes, monitor.cancel_token()).map_err(|halt| obstacle(halt, 0))?;
    solver.all_rounds(monitor).map_err(|halt| obstacle(halt, solver.chain.states.len()))?;
    Ok(solver.finish(rules, &lowered, measures))
}

impl<'a> Solver<'a> {
    fn new(rules: &Rules, lowered: &'a Lowered, megabytes: usize, cancel: CancelToken) -> Result<Self, Halt> {
        let outputs = lowered.outputs;
        let interface = HostInterface {
            start_entry: ADVANCE,
            end_exit: ENDED,
            score_entry: SCORE,
            outcome: outputs.outcome,
            observed: outputs.metrics,
            clock: outputs.rounds,
        };
        let explorer = Explorer::new(&lowered.program, interface, megabytes.saturating_mul(1 << 20))?;
        let averaged =
            [false, true].into_iter().chain((0..rules.metrics.len()).map(|at| explorer.is_averaged(at)));
        let solution = Solution {
            states: 0,
            cut_off: 0.0,
            outcomes: vec![0.0; rules.outcomes().len()],
            metrics: averaged.map(|is_averaged| Distribution { is_averaged, ..Default::default() }).collect(),
            series: Vec::new(),
            damage: BTreeMap::new(),
        };
        let (chain, weights) = Chain::new(explorer);
        Ok(Solver {
            chain,
            trace_points: &lowered.trace_points,
            round: 0,
            max_rounds: rules.max_rounds,
            max_operations: megabytes as u64 * limits::SOLVING_OPERATIONS_PER_MEGABYTE,
            width: weights.len(),
            weights,
            queues: [vec![0], Vec::new(), Vec::new()],
            bytes_in_progress: 0,
            cancel,
            solution,
        })
    }

    fn all_rounds(&mut self, monitor: &dyn Monitor) -> Result<(), Halt> {
        loop {
            self.allow_a_round();
            self.work_through(Queue::NextRound, Self::advance)?;
            while !self.queues[Queue::ThisRound as usize].is_empty() {
                self.work_through(Queue::ThisRound, Self::advance)?;
                monitor.explored(self.chain.states.len());
            }
            self.work_through(Queue::Ended, Self::score)?;
            if self.queues[Queue::NextRound as usize].is_empty() {
                return Ok(());
            }
            self.round += 1;
        }
    }

    /// A round is seldom much cheaper than the one before, so a fight that is too large shows it early.
    fn allow_a_round(&mut self) {
        let rounds_left = (self.max_rounds + 1).saturating_sub(self.round.into());
        let share = self.max_operations / rounds_left.clamp(1, limits::SOLVING_ROUNDS_AHEAD);
        let explorer = &mut self.chain.explorer;
        explorer.set_operation_limit(self.max_operations.min(explorer.operations() + share));
    }

    /// Takes all the weights out first, since a state may lead to one that is in the same queue.
    fn work_through(
        &mut self,
        queue: Queue,
        work: fn(&mut Self, usize, &[f64]) -> Result<u64, Halt>,
    ) -> Result<(), Halt> {
        let states = std::mem::take(&mut self.queues[queue as usize]);
        let width = self.width;
        self.bytes_in_progress = states.len() * (size_of::<u32>() + width * size_of::<f64>());
        self.charge(0)?;
        let mut taken = Vec::with_capacity(states.len() * width);
        for state in &states {
            taken.extend(self.weights[*state as usize * width..][..width].iter_mut().map(std::mem::take));
        }
        for (state, weights) in states.iter().zip(taken.chunks(width)) {
            let is_small = self.chain.explorer.operations() < limits::SOLVING_OPERATIONS_BEFORE_PRUNING;
            let least = if is_small { NEGLIGIBLE } else { limits::SOLVING_LEAST_PROBABILITY };
            self.chain.explorer.min_probability = least;
            if weights[0] < least {
                self.solution.cut_off += weights[0];
                continue;
            }
            let operations = work(self, *state as usize, weights)?;
            self.charge(operations)?;
        }
        Ok(())
    }

    fn charge(&mut self, operations: u64) -> Result<(), Halt> {
        if self.cancel.is_cancelled() {
            return Err(Halt::Stopped(CANCELLED));
        }
        let queued: usize = self.queues.iter().map(|queue| size_of_val(&queue[..])).sum();
        let values: usize = self.solution.metrics.iter().map(|metric| metric.bins.len()).sum();
        self.chain.explorer.host_bytes = self.chain.bytes()
            + size_of_val(&self.weights[..])
            + queued
            + self.bytes_in_progress
            + values * BYTES_OF_A_VALUE;
        self.chain.explorer.charge(operations)
    }

    /// Returns the operations that it took, beyond those of the engine.
    fn advance(&mut self, state: usize, source: &[f64]) -> Result<u64, Halt> {
        self.chain.link(state, self.round)?;
        self.chain.visit(state, source[0]);
        self.weights.resize(self.chain.states.len() * self.width, 0.0);
        let targets = self.chain.targets(state);
        let operations = COST_OF_A_TARGET * ((1 + targets.len()) * self.width) as u64;
        for (target, step) in targets {
            let sums = &mut self.weights[target * self.width..][..self.width];
            let probability = f64::from_bits(step[0]);
            if sums[0] == 0.0 {
                let queue = match self.chain.checkpoints[target] {
                    Checkpoint::Ended => Queue::Ended,
                    Checkpoint::Trace(id)
                        if matches!(self.trace_points[id.0 as usize], TracePoint::RoundCheckpoint {}) =>
                    {
                        Queue::NextRound
                    }
                    _ => Queue::ThisRound,
                };
                self.queues[queue as usize].push(target as u32);
            }
            sums[0] += source[0] * probability;
            for counter in 1..self.width {
                sums[counter] += source[counter] * probability + source[0] * f64::from_bits(step[counter]);
            }
        }
        Ok(operations)
    }

    fn score(&mut self, state: usize, weights: &[f64]) -> Result<u64, Halt> {
        let Solution { metrics, outcomes, cut_off, .. } = &mut self.solution;
        let probability = weights[0];
        let counters: Vec<_> = weights[1..].iter().map(|weight| weight / probability).collect();
        metrics[0].add(self.round.into(), probability);
        let mut observe = |at: usize, value, share: f64| metrics[2 + at].add(value, probability * share);
        let Chain { explorer, states, .. } = &mut self.chain;
        let step = explorer.step(states.get(state), &counters, self.round, &mut observe)?;
        step.record.outcome.into_iter().for_each(|outcome| outcomes[outcome as usize] += probability);
        *cut_off += probability * step.cut_off;
        Ok(self.width as u64)
    }

    fn finish(self, rules: &Rules, lowered: &Lowered, measures: &Measures) -> Solution {
        let Solver { chain, mut solution, .. } = self;
        let tally_layout = &lowered.tally_layout;
        let (cut_within_steps, tallies) = chain.totals();
        let mean = |array, cell| tallies.get(chain.explorer.address_of(array, cell)).copied().unwrap_or(0.0);
        let of_term = |term: &Term| match *term {
            Term::Tally(tally, role) => {
                let array = if tally.is_hp() { tally_layout.hp } else { tally_layout.counts };
                tally_layout.cells(tally, role).map(|cell| mean(array, cell)).sum()
            }
            Term::StageCount(..) => 0.0,
        };
        solution.series = measures.series.iter().map(|terms| terms.iter().map(of_term).sum()).collect();
        solution.series[Series::BATTLES.0] = 1.0;
        DamageCells::new(rules, tally_layout)
            .read(|cell| mean(tally_layout.hp, cell), |_, row, hp| _ = solution.damage.insert(row, hp));
        solution.metrics[1].add(mean(lowered.outputs.turns, 0), 1.0);
        solution.cut_off += cut_within_steps;
        solution.states = chain.states.len();
        solution
    }
}

//! Follows every random branch from one checkpoint to the next.
//!
//! A branch is suspended before each draw and at the end of each loop. The branches that are earliest in the
//! code resume first, so all that can still merge at a point have arrived before any of them leaves it.

use std::collections::BTreeSet;

use super::code::{Code, Instruction};
use super::liveness::Liveness;
use super::merge_point::MergePoints;
use super::processor::{Observer, Processor, StepRecord};
use super::state_set::StateSet;
use super::{Checkpoint, Halt, HostInterface, clock, counters, relevance};
use crate::{ArrayId, Draw, Layout, Program, Val};

/// The fixed cost of merging a branch, in operations. Its live words are charged separately.
const MERGE_COST: u64 = 20;
/// Memory use is checked once in this many branches.
const BRANCHES_BETWEEN_CHECKS: u64 = 256;

/// The result of following one state to the next checkpoint.
pub struct Step<'a> {
    /// The states at the next checkpoint.
    pub next: &'a StateSet,
    pub record: &'a StepRecord,
    /// The probability of the branches that were not followed.
    pub cut_off: f64,
}

pub struct Explorer {
    code: Code,
    layout: Layout,
    merge_points: MergePoints,
    averaged: BTreeSet<usize>,
    processor: Processor,
    max_bytes: usize,
    /// The suspended branches, grouped by merge point.
    suspended: Vec<(usize, StateSet)>,
    spare: Vec<StateSet>,
    at_checkpoint: StateSet,
    cut_off: f64,
    branches: u64,
    key: Vec<u8>,
    /// The live words of the branch that is being resumed, as pairs of an address and a value.
    words: Vec<(usize, u64)>,
    /// A branch that is less likely than this, given its state, is not followed.
    pub min_probability: f64,
    /// The memory that the host uses, which counts towards `max_bytes`.
    pub host_bytes: usize,
}

impl Explorer {
    /// Without `merges_counters`, a counter is part of the state like any other value.
    pub fn new(
        program: &Program,
        interface: HostInterface,
        max_bytes: usize,
        merges_counters: bool,
    ) -> Result<Explorer, Halt> {
        let layout = Layout::new(program);
        let mut code = Code::new(program, &layout, interface);
        relevance::prune(&mut code, program.arrays.len());
        let liveness = Liveness::new(program, &layout, &mut code, max_bytes)?;
        relevance::skip_merges_in_drawless_loops(&mut code);
        clock::find_thresholds(&mut code);
        let counters = if merges_counters { counters::find(program, &code) } else { Default::default() };
        code.skip_nops();
        let mut counted: Vec<_> = counters.arrays.iter().flat_map(|array| layout.of(*array)).collect();
        counted.sort_unstable();
        let processor = Processor {
            memory: layout.start.clone(),
            first_register: layout.start.len(),
            calls: Vec::new(),
            frame: 0,
            time: 0,
            answer: None,
            operations: 0,
            max_operations: u64::MAX,
            max_words: max_bytes / size_of::<u64>() / 2,
            record: StepRecord::default(),
            passed: Vec::new(),
        };
        Ok(Explorer {
            merge_points: MergePoints::new(liveness, layout.start.clone(), counted),
            code,
            layout,
            averaged: counters.averaged,
            processor,
            max_bytes,
            suspended: Vec::new(),
            spare: Vec::new(),
            at_checkpoint: StateSet::default(),
            cut_off: 0.0,
            branches: 0,
            key: Vec::new(),
            words: Vec::new(),
            min_probability: f64::MIN_POSITIVE,
            host_bytes: 0,
        })
    }

    /// Returns the state at which the program starts if `array` begins with these cells.
    pub fn start(&mut self, array: ArrayId, cells: &[u64]) -> Vec<u8> {
        let point = self.merge_points.intern(&self.code, &[self.code.start]);
        let mut memory = self.layout.start.clone();
        memory[self.layout.of(array)].iter_mut().zip(cells).for_each(|(word, cell)| *word = *cell);
        let mut key = Vec::new();
        self.merge_points.write(point, &memory, &mut key);
        key
    }

    /// Returns the initial value of each counter.
    pub fn counters(&self) -> Vec<f64> {
        self.merge_points.counters.iter().map(|word| f64::from_bits(self.layout.start[*word])).collect()
    }

    pub fn checkpoint_of(&self, state: &[u8]) -> Checkpoint {
        match self.code.instructions[self.merge_points.points[MergePoints::point_of(state)].pc] {
            Instruction::Checkpoint(checkpoint) => checkpoint,
            _ => unreachable!("a state is at a checkpoint"),
        }
    }

    /// Returns the address by which `StepRecord::tallies` identifies a cell.
    pub fn address_of(&self, array: ArrayId, cell: usize) -> usize {
        self.layout.of(array).start + cell
    }

    /// Returns whether an observation depends on a counter, in which case only its mean is exact.
    pub fn is_averaged(&self, observation: usize) -> bool {
        self.averaged.contains(&observation)
    }

    pub fn operations(&self) -> u64 {
        self.processor.operations
    }

    /// Sets the limit on operations. It includes those that have already been run.
    pub fn set_operation_limit(&mut self, limit: u64) {
        self.processor.max_operations = limit;
    }

    /// Charges for the host's work, and checks the limits on memory and operations.
    pub fn charge(&mut self, operations: u64) -> Result<(), Halt> {
        self.processor.operations += operations;
        let sets =
            self.suspended.iter().map(|(_, states)| states).chain(&self.spare).chain([&self.at_checkpoint]);
        let bytes = sets.map(StateSet::bytes).sum::<usize>()
            + self.merge_points.bytes()
            + size_of_val(&self.processor.memory[..]);
        match () {
            _ if bytes + self.host_bytes > self.max_bytes => Err(Halt::OutOfMemory),
            _ if self.processor.operations > self.processor.max_operations => Err(Halt::OutOfTime),
            _ => Ok(()),
        }
    }

    /// Returns the question that the program puts after a state's checkpoint, with its prompt. There must be one.
    pub fn prompt(&mut self, state: &[u8], time: u32) -> Result<(i64, &[u64]), Halt> {
        self.processor.answer = None;
        self.processor.record.clear(self.processor.first_register);
        self.processor.time = time;
        match self.resume(state, 1.0, std::iter::empty(), &mut |_, _, _| {}) {
            Err(Halt::Asked(question)) => Ok((question, &self.processor.memory[self.layout.prompt.clone()])),
            Err(halt) => Err(halt),
            Ok(()) => unreachable!("a question follows this checkpoint"),
        }
    }

    /// Follows a state to the next checkpoint, giving `answer` to any question. `counters` has the mean of each counter in that state. If they
    /// are all 0, the step gives the amounts that are added to them.
    pub fn step(
        &mut self,
        state: &[u8],
        counters: &[f64],
        time: u32,
        answer: i64,
        observe: Observer,
    ) -> Result<Step<'_>, Halt> {
        self.processor.answer = Some(answer);
        self.at_checkpoint.clear();
        self.processor.record.clear(self.processor.first_register);
        self.processor.time = time;
        self.cut_off = 0.0;
        self.resume(state, 1.0, counters.iter().copied(), observe)?;
        while let Some(states) = self.pop_earliest() {
            let set_bytes = states.bytes();
            self.host_bytes += set_bytes;
            for (index, weights) in states.weights.chunks(1 + counters.len()).enumerate() {
                let means = weights[1..].iter().map(|weight| weight / weights[0]);
                self.resume(states.keys.get(index), weights[0], means, observe)?;
            }
            self.host_bytes -= set_bytes;
            self.spare.push(states);
            self.spare.last_mut().into_iter().for_each(StateSet::clear);
        }
        Ok(Step { next: &self.at_checkpoint, record: &self.processor.record, cut_off: self.cut_off })
    }

    fn pop_earliest(&mut self) -> Option<StateSet> {
        let index = (0..self.suspended.len())
            .min_by_key(|index| self.merge_points.paths.get(self.suspended[*index].0))?;
        self.processor.operations += self.suspended.len() as u64;
        Some(self.suspended.swap_remove(index).1)
    }

    fn resume(
        &mut self,
        key: &[u8],
        probability: f64,
        counters: impl Iterator<Item = f64>,
        observe: Observer,
    ) -> Result<(), Halt> {
        let point = MergePoints::point_of(key);
        self.merge_points.read(key, &mut self.words);
        self.words.extend(self.merge_points.counters.iter().copied().zip(counters.map(f64::to_bits)));
        self.restore(point)?;
        let pc = self.merge_points.points[point].pc;
        let Instruction::Draw(result, draw) = &self.code.instructions[pc] else {
            return self.run_branch(pc + 1, probability, observe);
        };
        let result = *result;
        let (count, weights) = self.odds(draw)?;
        let total = if weights.is_empty() { count as f64 } else { weights.iter().sum() };
        for drawn in 0..count {
            let share = weights.get(drawn as usize).unwrap_or(&1.0) / total;
            if probability * share < self.min_probability {
                self.cut_off += probability * share;
                self.processor.operations += 1;
                continue;
            }
            self.restore(point)?;
            self.processor.set(result, drawn);
            self.run_branch(pc + 1, probability * share, observe)?;
        }
        Ok(())
    }

    /// Returns the number of results of a draw, and their weights. The weights are empty if they are all
    /// equal.
    fn odds(&self, draw: &Draw) -> Result<(u64, Vec<f64>), Halt> {
        let number = |value: &Val| f64::from_bits(self.processor.bits(*value));
        let weights: Vec<f64> = match draw {
            Draw::Uniform => return Err(Halt::ContinuousDraw),
            Draw::Below(bound) => {
                let count = self.processor.bits(*bound).max(1);
                let exceeds_limit = count > self.processor.max_operations / MERGE_COST;
                return if exceeds_limit { Err(Halt::OutOfTime) } else { Ok((count, Vec::new())) };
            }
            Draw::Chance(odds) => {
                let odds = number(odds).clamp(0.0, 1.0);
                vec![1.0 - odds, odds]
            }
            Draw::Choose(weights) => weights.iter().map(number).collect(),
            Draw::ChooseFrom(array) => {
                self.processor.memory[self.layout.of(*array)].iter().copied().map(f64::from_bits).collect()
            }
        };
        Ok((weights.len() as u64, weights))
    }

    fn restore(&mut self, point: usize) -> Result<(), Halt> {
        let path = self.merge_points.paths.get(point);
        let point = &self.merge_points.points[point];
        let processor = &mut self.processor;
        processor.enter(&self.code, point.routine, point.first_word)?;
        path[..path.len() - 1].clone_into(&mut processor.calls);
        self.words.iter().for_each(|(word, bits)| processor.memory[*word] = *bits);
        processor.operations += (self.words.len() + path.len()) as u64 / 2;
        Ok(())
    }

    /// Runs a branch until it is suspended or reaches a checkpoint.
    fn run_branch(&mut self, from: usize, probability: f64, observe: Observer) -> Result<(), Halt> {
        self.branches += 1;
        if self.branches.is_multiple_of(BRANCHES_BETWEEN_CHECKS) {
            self.charge(0)?;
        }
        let Some(pc) = self.processor.run(&self.code, from, probability, observe)? else { return Ok(()) };
        let Processor { calls, memory, operations, .. } = &mut self.processor;
        calls.push(pc);
        let point = self.merge_points.intern(&self.code, calls);
        self.merge_points.write(point, memory, &mut self.key);
        *operations +=
            MERGE_COST + (self.merge_points.points[point].words.len() + self.suspended.len()) as u64 / 2;
        let states = if let Instruction::Checkpoint(_) = self.code.instructions[pc] {
            &mut self.at_checkpoint
        } else {
            let index = self.suspended.iter().position(|(other, _)| *other == point).unwrap_or_else(|| {
                self.suspended.push((point, self.spare.pop().unwrap_or_default()));
                self.suspended.len() - 1
            });
            &mut self.suspended[index].1
        };
        states.add(
            &self.key,
            probability,
            self.merge_points.counters.iter().map(|word| f64::from_bits(memory[*word])),
        );
        Ok(())
    }
}

//! From one rest to the next, down every branch.
//!
//! A branch waits before each draw and at the end of each loop. The crowd that is furthest behind goes
//! on first, so all that can still meet at a place have met there before any of them leaves it.

use std::collections::BTreeSet;

use super::code::{Code, Instruction};
use super::crowd::Crowd;
use super::live::Liveness;
use super::processor::{Observer, Processor, Record};
use super::site::Sites;
use super::{Halt, Parts, Rest, clock, counters, relevance};
use crate::{ArrayId, Draw, Layout, Program, Val};

/// What merging a branch costs beyond its words, in operations.
const COST_OF_WAITING: u64 = 20;
/// Memory is added up once in so many branches.
const BRANCHES_BETWEEN_COUNTS: u64 = 256;

/// Where a state leads.
pub struct Step<'a> {
    /// The states at the next rest.
    pub next: &'a Crowd,
    pub record: &'a Record,
    /// The probability of the branches that were not followed.
    pub cut_off: f64,
}

pub struct Brancher {
    code: Code,
    layout: Layout,
    sites: Sites,
    averaged: BTreeSet<usize>,
    processor: Processor,
    most_bytes: usize,
    /// By site.
    waiting: Vec<(usize, Crowd)>,
    spare: Vec<Crowd>,
    rested: Crowd,
    cut_off: f64,
    branches: u64,
    key: Vec<u8>,
    /// The branch that is being taken up: its words of memory, with their bits.
    words: Vec<(usize, u64)>,
    /// A branch that is less likely than this, given its state, is not followed.
    pub least_probability: f64,
    /// What the host holds, which counts towards `most_bytes`.
    pub bytes_outside: usize,
}

impl Brancher {
    pub fn new(program: &Program, parts: Parts, most_bytes: usize) -> Result<Brancher, Halt> {
        let layout = Layout::new(program);
        let mut code = Code::new(program, &layout, parts);
        relevance::prune(&mut code, program.arrays.len());
        let liveness = Liveness::new(program, &layout, &mut code, most_bytes)?;
        relevance::open_sure_loops(&mut code);
        clock::find_thresholds(&mut code);
        let counters = counters::find(program, &code);
        code.close_gaps();
        let mut counted: Vec<_> = counters.arrays.iter().flat_map(|array| layout.of(*array)).collect();
        counted.sort_unstable();
        let processor = Processor {
            memory: layout.start.clone(),
            first_register: layout.start.len(),
            calls: Vec::new(),
            frame: 0,
            time: 0,
            operations: 0,
            most_operations: u64::MAX,
            most_words: most_bytes / size_of::<u64>() / 2,
            record: Record::default(),
            passed: Vec::new(),
        };
        Ok(Brancher {
            sites: Sites::new(liveness, layout.start.clone(), counted),
            code,
            layout,
            averaged: counters.averaged,
            processor,
            most_bytes,
            waiting: Vec::new(),
            spare: Vec::new(),
            rested: Crowd::default(),
            cut_off: 0.0,
            branches: 0,
            key: Vec::new(),
            words: Vec::new(),
            least_probability: f64::MIN_POSITIVE,
            bytes_outside: 0,
        })
    }

    /// The first state, and what each counter is there.
    pub fn start(&mut self) -> (Vec<u8>, Vec<f64>) {
        let (site, mut key) = (self.sites.number(&self.code, &[self.code.start]), Vec::new());
        self.sites.write(site, &self.layout.start, &mut key);
        (key, self.sites.counters.iter().map(|word| f64::from_bits(self.layout.start[*word])).collect())
    }

    pub fn rest_of(&self, state: &[u8]) -> Rest {
        match self.code.instructions[self.sites.all[Sites::site_of(state)].place] {
            Instruction::Rest(rest) => rest,
            _ => unreachable!("a state is at a rest"),
        }
    }

    /// Where `Record::tallies` has a cell.
    pub fn word_of(&self, array: ArrayId, cell: usize) -> usize {
        self.layout.of(array).start + cell
    }

    /// Whether an observation depends on a counter, so that only its mean is right.
    pub fn is_averaged(&self, observation: usize) -> bool {
        self.averaged.contains(&observation)
    }

    pub fn operations(&self) -> u64 {
        self.processor.operations
    }

    /// Counted from the very start.
    pub fn allow_operations(&mut self, most: u64) {
        self.processor.most_operations = most;
    }

    /// Adds work of the host's, and checks both limits.
    pub fn charge(&mut self, operations: u64) -> Result<(), Halt> {
        self.processor.operations += operations;
        let crowds = self.waiting.iter().map(|(_, crowd)| crowd).chain(&self.spare).chain([&self.rested]);
        let own = crowds.map(Crowd::bytes).sum::<usize>()
            + self.sites.bytes()
            + size_of_val(&self.processor.memory[..]);
        match () {
            _ if own + self.bytes_outside > self.most_bytes => Err(Halt::OutOfMemory),
            _ if self.processor.operations > self.processor.most_operations => Err(Halt::OutOfTime),
            _ => Ok(()),
        }
    }

    /// `counters` has the mean of each in this state. From 0, the step gives what is added to them.
    pub fn step(
        &mut self,
        state: &[u8],
        counters: &[f64],
        time: u32,
        observe: Observer,
    ) -> Result<Step<'_>, Halt> {
        self.rested.clear();
        self.processor.record.clear(self.processor.first_register);
        (self.processor.time, self.cut_off) = (time, 0.0);
        self.take_up(state, 1.0, counters.iter().copied(), observe)?;
        while let Some(crowd) = self.hindmost() {
            let held = crowd.bytes();
            self.bytes_outside += held;
            for (at, weights) in crowd.weights.chunks(1 + counters.len()).enumerate() {
                let means = weights[1..].iter().map(|weight| weight / weights[0]);
                self.take_up(crowd.keys.get(at), weights[0], means, observe)?;
            }
            self.bytes_outside -= held;
            self.spare.push(crowd);
            self.spare.last_mut().into_iter().for_each(Crowd::clear);
        }
        Ok(Step { next: &self.rested, record: &self.processor.record, cut_off: self.cut_off })
    }

    fn hindmost(&mut self) -> Option<Crowd> {
        let at = (0..self.waiting.len()).min_by_key(|at| self.sites.paths.get(self.waiting[*at].0))?;
        self.processor.operations += self.waiting.len() as u64;
        Some(self.waiting.swap_remove(at).1)
    }

    fn take_up(
        &mut self,
        key: &[u8],
        probability: f64,
        counters: impl Iterator<Item = f64>,
        observe: Observer,
    ) -> Result<(), Halt> {
        let site = Sites::site_of(key);
        self.sites.read(key, &mut self.words);
        self.words.extend(self.sites.counters.iter().copied().zip(counters.map(f64::to_bits)));
        self.restore(site)?;
        let place = self.sites.all[site].place;
        let Instruction::Draw(result, draw) = &self.code.instructions[place] else {
            return self.follow(place + 1, probability, observe);
        };
        let (result, (count, weights)) = (*result, self.odds(draw)?);
        let total = if weights.is_empty() { count as f64 } else { weights.iter().sum() };
        for drawn in 0..count {
            let share = weights.get(drawn as usize).unwrap_or(&1.0) / total;
            if probability * share < self.least_probability {
                self.cut_off += probability * share;
                self.processor.operations += 1;
                continue;
            }
            self.restore(site)?;
            self.processor.set(result, drawn);
            self.follow(place + 1, probability * share, observe)?;
        }
        Ok(())
    }

    /// How many results a draw has, and their weights unless they are even.
    fn odds(&self, draw: &Draw) -> Result<(u64, Vec<f64>), Halt> {
        let number = |value: &Val| f64::from_bits(self.processor.bits(*value));
        let weights: Vec<f64> = match draw {
            Draw::Uniform => return Err(Halt::Continuous),
            Draw::Below(bound) => {
                let count = self.processor.bits(*bound).max(1);
                let is_hopeless = count > self.processor.most_operations / COST_OF_WAITING;
                return if is_hopeless { Err(Halt::OutOfTime) } else { Ok((count, Vec::new())) };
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

    fn restore(&mut self, site: usize) -> Result<(), Halt> {
        let (path, site, processor) =
            (self.sites.paths.get(site), &self.sites.all[site], &mut self.processor);
        processor.enter(&self.code, site.routine, site.first_word)?;
        path[..path.len() - 1].clone_into(&mut processor.calls);
        self.words.iter().for_each(|(word, bits)| processor.memory[*word] = *bits);
        processor.operations += (self.words.len() + path.len()) as u64 / 2;
        Ok(())
    }

    /// Runs a branch until it has to wait.
    fn follow(&mut self, from: usize, probability: f64, observe: Observer) -> Result<(), Halt> {
        self.branches += 1;
        if self.branches.is_multiple_of(BRANCHES_BETWEEN_COUNTS) {
            self.charge(0)?;
        }
        let Some(place) = self.processor.run(&self.code, from, probability, observe)? else { return Ok(()) };
        let Processor { calls, memory, operations, .. } = &mut self.processor;
        calls.push(place);
        let site = self.sites.number(&self.code, calls);
        self.sites.write(site, memory, &mut self.key);
        *operations += COST_OF_WAITING + (self.sites.all[site].words.len() + self.waiting.len()) as u64 / 2;
        let crowd = if let Instruction::Rest(_) = self.code.instructions[place] {
            &mut self.rested
        } else {
            let at = self.waiting.iter().position(|(own, _)| *own == site).unwrap_or_else(|| {
                self.waiting.push((site, self.spare.pop().unwrap_or_default()));
                self.waiting.len() - 1
            });
            &mut self.waiting[at].1
        };
        crowd.add(
            &self.key,
            probability,
            self.sites.counters.iter().map(|word| f64::from_bits(memory[*word])),
        );
        Ok(())
    }
}

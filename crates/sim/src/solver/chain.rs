//! The states of one stage that have been met, and the steps between them.

use skirmish_base::monitor::CancelToken;
use skirmish_ir::CANCELLED;
use skirmish_ir::engine::exact::{Checkpoint, Explorer, Halt, Interner, Step};
use skirmish_lang::rules::Rules;

use super::{Interruption, SolverLimits};
use crate::lower::{self, Lowered, Pick, Prompt, TracePoint};

/// Where in a battle a state is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Start,
    Round,
    Turn,
    Decision,
    Ended,
    /// After a stage's `next`.
    Carried,
}

/// One step from a state.
#[derive(Clone, Copy, Default)]
pub struct Link {
    first_target: u32,
    pub pattern: u32,
}

/// A pattern is a step's weights and tallies, which many states share: the number of its targets, the probability cut
/// off, the weights of each target, and then pairs of a word and what is tallied there.
const PATTERN_HEAD: usize = 2;
const NOT_READ: u32 = u32::MAX;

/// What the other stages have used of the limits.
#[derive(Clone, Copy, Default)]
pub struct Used {
    pub bytes: usize,
    pub operations: u64,
    pub states: usize,
}

impl std::iter::Sum for Used {
    fn sum<I: Iterator<Item = Used>>(parts: I) -> Used {
        parts.fold(Used::default(), |sum, part| Used {
            bytes: sum.bytes + part.bytes,
            operations: sum.operations + part.operations,
            states: sum.states + part.states,
        })
    }
}

pub struct Chain<'a> {
    pub stage: usize,
    pub rules: &'a Rules,
    pub lowered: &'a Lowered,
    pub explorer: Explorer,
    pub states: Interner<u8>,
    pub kinds: Vec<Kind>,
    /// The key of each situation in which a player decides.
    pub situations: Interner<u8>,
    /// Each distinct prompt of the other kinds of state.
    pub prompts: Interner<u64>,
    /// By state, the number of its situation or prompt.
    prompt_numbers: Vec<u32>,
    targets: Vec<u32>,
    patterns: Interner<u64>,
    pattern: Vec<u64>,
    key: Vec<u8>,
    no_counts: Vec<f64>,
    limits: SolverLimits,
    pub elsewhere: Used,
    cancel: CancelToken,
}

impl<'a> Chain<'a> {
    pub fn new(
        stage: usize,
        rules: &'a Rules,
        lowered: &'a Lowered,
        limits: SolverLimits,
        merges_counters: bool,
        cancel: CancelToken,
    ) -> Result<Self, Interruption> {
        let explorer = Explorer::new(&lowered.program, lowered.interface(), limits.bytes, merges_counters)
            .map_err(|halt| Interruption::Halted { stage, halt, states: 0 })?;
        Ok(Chain {
            stage,
            rules,
            lowered,
            no_counts: vec![0.0; explorer.counters().len()],
            explorer,
            states: Interner::default(),
            kinds: Vec::new(),
            situations: Interner::default(),
            prompts: Interner::default(),
            prompt_numbers: Vec::new(),
            targets: Vec::new(),
            patterns: Interner::default(),
            pattern: Vec::new(),
            key: Vec::new(),
            limits,
            elsewhere: Used::default(),
            cancel,
        })
    }

    /// `host_bytes` is the memory of the solver that owns the chain.
    pub fn used(&self, host_bytes: usize) -> Used {
        let bytes = self.states.bytes()
            + self.patterns.bytes()
            + self.situations.bytes()
            + self.prompts.bytes()
            + size_of_val(&self.kinds[..])
            + size_of_val(&self.prompt_numbers[..])
            + size_of_val(&self.targets[..]);
        Used { bytes: bytes + host_bytes, operations: self.explorer.operations(), states: self.states.len() }
    }

    pub fn interruption(&self, halt: Halt) -> Interruption {
        Interruption::Halted { stage: self.stage, halt, states: self.elsewhere.states + self.states.len() }
    }

    /// Allows what is left of the work, but no more than this share of the whole.
    pub fn allow_work(&mut self, parts: u64) {
        let left = self.limits.operations.saturating_sub(self.elsewhere.operations);
        self.explorer
            .set_operation_limit(left.min(self.explorer.operations() + self.limits.operations / parts));
    }

    /// Charges for the solver's own work, and checks the limits.
    pub fn charge(&mut self, operations: u64, host_bytes: usize) -> Result<(), Interruption> {
        self.explorer.host_bytes = self.elsewhere.bytes + self.used(host_bytes).bytes;
        let charged = if self.cancel.is_cancelled() {
            Err(Halt::Stopped(CANCELLED))
        } else {
            self.explorer.charge(operations)
        };
        charged.map_err(|halt| self.interruption(halt))
    }

    fn classify_new_states(&mut self) {
        for state in self.kinds.len()..self.states.len() {
            self.kinds.push(match self.explorer.checkpoint_of(self.states.get(state)) {
                Checkpoint::Start => Kind::Start,
                Checkpoint::Ended => Kind::Ended,
                Checkpoint::Trace(id) => match self.lowered.trace_points[id.0 as usize] {
                    TracePoint::RoundCheckpoint {} => Kind::Round,
                    TracePoint::DecisionCheckpoint {} => Kind::Decision,
                    TracePoint::CampaignCheckpoint {} => Kind::Carried,
                    _ => Kind::Turn,
                },
            });
        }
        self.prompt_numbers.resize(self.states.len(), NOT_READ);
    }

    /// Returns the state in which a battle starts, given what its campaign carries.
    pub fn start(&mut self, carried: &[u64]) -> usize {
        let state = self.states.intern(&self.explorer.start(self.lowered.outputs.carried, carried));
        self.classify_new_states();
        state
    }

    /// Works out where a state leads in this round, after `pick` if it is a decision. The targets of `spare` are
    /// overwritten if there is room. Also returns the last round for which the link holds.
    pub fn explore(
        &mut self,
        state: usize,
        round: u32,
        pick: Option<Pick>,
        spare: Option<Link>,
    ) -> Result<(Link, u32), Interruption> {
        let answer = lower::answer(pick, None);
        let stepped =
            self.explorer.step(self.states.get(state), &self.no_counts, round, answer, &mut |_, _, _| {});
        let Step { next, record, cut_off } = match stepped {
            Ok(step) => step,
            Err(halt) => return Err(self.interruption(halt)),
        };
        let count = next.keys.len();
        self.pattern.clear();
        self.pattern.extend([count as u64, cut_off.to_bits()]);
        self.pattern.extend(next.weights.iter().map(|weight| weight.to_bits()));
        self.pattern.extend(record.tallies().flat_map(|(word, mean)| [word as u64, mean.to_bits()]));
        let roomy = spare.filter(|spare| count as u64 <= self.patterns.get(spare.pattern as usize)[0]);
        let first = roomy.map_or(self.targets.len(), |spare| spare.first_target as usize);
        self.targets.resize(self.targets.len().max(first + count), 0);
        for (at, target) in self.targets[first..first + count].iter_mut().enumerate() {
            *target = self.states.intern(next.keys.get(at)) as u32;
        }
        let valid_until = record.valid_until;
        self.classify_new_states();
        let first_target = u32::try_from(first).map_err(|_| self.interruption(Halt::OutOfMemory))?;
        Ok((Link { first_target, pattern: self.patterns.intern(&self.pattern) as u32 }, valid_until))
    }

    /// Takes the step that scores a battle or a campaign. `observe` receives each metric's position, a value and its
    /// probability. The states that the step leads to are returned with their weights.
    pub fn score(
        &mut self,
        (state, counters): (usize, &[f64]),
        round: u32,
        answer: i64,
        observe: &mut dyn FnMut(usize, f64, f64),
    ) -> Result<Scored, Interruption> {
        let step = match self.explorer.step(self.states.get(state), counters, round, answer, observe) {
            Ok(step) => step,
            Err(halt) => return Err(self.interruption(halt)),
        };
        let next = step.next.weights.chunks(1 + counters.len()).enumerate();
        let scored = Scored {
            next: next
                .map(|(at, weights)| (self.states.intern(step.next.keys.get(at)), weights.to_vec()))
                .collect(),
            outcome: step.record.outcome,
            cut_off: step.cut_off,
            valid_until: step.record.valid_until,
        };
        self.classify_new_states();
        Ok(scored)
    }

    /// Reads a decision into `prompt`, and returns the number of its situation.
    pub fn situation(
        &mut self,
        state: usize,
        round: u32,
        prompt: &mut Prompt,
    ) -> Result<usize, Interruption> {
        if self.prompt_numbers[state] == NOT_READ {
            match self.explorer.prompt(self.states.get(state), round) {
                Ok((question, cells)) => self.lowered.prompt_layout.read(question, cells, prompt),
                Err(halt) => return Err(self.interruption(halt)),
            }
            prompt.write_key(&mut self.key);
            self.prompt_numbers[state] = self.situations.intern(&self.key) as u32;
        } else {
            self.read_situation(self.prompt_numbers[state] as usize, prompt);
        }
        Ok(self.prompt_numbers[state] as usize)
    }

    pub fn read_situation(&self, situation: usize, prompt: &mut Prompt) {
        prompt.read_key(self.situations.get(situation), self.lowered.observed().len());
    }

    /// Returns the first `cells` cells of the prompt of a state that is not a decision.
    pub fn prompt(&mut self, state: usize, round: u32, cells: usize) -> Result<&[u64], Interruption> {
        if self.prompt_numbers[state] == NOT_READ {
            self.prompt_numbers[state] = match self.explorer.prompt(self.states.get(state), round) {
                Ok((_, prompt)) => self.prompts.intern(&prompt[..cells]) as u32,
                Err(halt) => return Err(self.interruption(halt)),
            };
        }
        Ok(self.prompts.get(self.prompt_numbers[state] as usize))
    }

    /// Returns the states that a link leads to, each with the bits of its weights.
    #[inline]
    pub fn targets(&self, link: Link) -> impl ExactSizeIterator<Item = (usize, &[u64])> + Clone {
        let pattern = self.patterns.get(link.pattern as usize);
        let targets = &self.targets[link.first_target as usize..][..pattern[0] as usize];
        let weights = pattern[PATTERN_HEAD..].chunks_exact(1 + self.no_counts.len());
        targets.iter().map(|target| *target as usize).zip(weights)
    }

    /// Given how often each pattern is taken, returns the probability that was cut off, and by word what was tallied.
    pub fn totals(&self, visits: &[f64]) -> (f64, Vec<f64>) {
        let mut cut_off = 0.0;
        let mut tallies = Vec::new();
        for (number, visits) in visits.iter().enumerate() {
            let pattern = self.patterns.get(number);
            cut_off += visits * f64::from_bits(pattern[1]);
            let weights = pattern[0] as usize * (1 + self.no_counts.len());
            for &[word, mean] in pattern[PATTERN_HEAD + weights..].as_chunks().0 {
                tallies.resize(tallies.len().max(word as usize + 1), 0.0);
                tallies[word as usize] += visits * f64::from_bits(mean);
            }
        }
        (cut_off, tallies)
    }
}

/// States, each with its weights.
pub type Successors = Vec<(usize, Vec<f64>)>;

pub struct Scored {
    pub next: Successors,
    pub outcome: Option<u64>,
    pub cut_off: f64,
    pub valid_until: u32,
}

//! Runs one branch, as far as it goes without chance.

use super::code::{Cell, Code, Instruction, Register};
use super::{Halt, clock};
use crate::{Ty, Val, binary, unary};

/// What the branches of one step add up to, apart from where they end.
#[derive(Default)]
pub struct Record {
    /// By word of memory, the mean of what was added to a tally.
    sums: Vec<f64>,
    tallied: Vec<usize>,
    pub verdict: Option<u64>,
    /// The last time at which the step would go as it did.
    pub holds_until: u32,
}

impl Record {
    /// Each word that was tallied, with its mean.
    pub fn tallies(&self) -> impl Iterator<Item = (usize, f64)> {
        self.tallied.iter().map(|word| (*word, self.sums[*word]))
    }

    pub(super) fn clear(&mut self, words: usize) {
        self.sums.resize(words, 0.0);
        self.tallied.drain(..).for_each(|word| self.sums[word] = 0.0);
        (self.verdict, self.holds_until) = (None, u32::MAX);
    }

    fn tally(&mut self, word: usize, amount: f64) {
        if amount != 0.0 {
            if self.sums[word] == 0.0 && !self.tallied.contains(&word) {
                self.tallied.push(word);
            }
            self.sums[word] += amount;
        }
    }
}

/// Is told the number of an observation, its value and the probability of that.
pub type Observer<'a> = &'a mut dyn FnMut(usize, f64, f64);

pub struct Processor {
    /// The arrays, then the registers of each open call.
    pub memory: Vec<u64>,
    pub first_register: usize,
    /// The place of each open call.
    pub calls: Vec<usize>,
    /// Where register 0 would be, given where those of the innermost call are.
    pub frame: usize,
    pub time: u32,
    pub operations: u64,
    pub most_operations: u64,
    pub most_words: usize,
    pub record: Record,
    /// Values on their way between two calls.
    pub passed: Vec<u64>,
}

impl Processor {
    #[inline]
    pub fn word_of(&self, register: Register) -> usize {
        self.frame.wrapping_add(register as usize)
    }

    #[inline]
    pub fn bits(&self, value: Val) -> u64 {
        match value {
            Val::Temp(register, _) => self.memory[self.word_of(register)],
            Val::Int(n) => n as u64,
            Val::Num(x) => x.to_bits(),
        }
    }

    #[inline]
    fn value(&self, value: Val) -> Val {
        if let Val::Temp(_, ty) = value { Val::from_bits(self.bits(value), ty) } else { value }
    }

    #[inline]
    pub fn set(&mut self, register: Register, bits: u64) {
        let word = self.word_of(register);
        self.memory[word] = bits;
    }

    #[inline]
    fn word(&self, cell: &Cell) -> usize {
        (cell.first + (self.bits(cell.index) as u32 & cell.mask)) as usize
    }

    fn number(&self, value: Val) -> f64 {
        match value.ty() {
            Ty::Int => self.bits(value) as i64 as f64,
            Ty::Num => f64::from_bits(self.bits(value)),
        }
    }

    /// Makes a routine the innermost, with its registers from this word on.
    pub fn enter(&mut self, code: &Code, routine: usize, first_word: usize) -> Result<(), Halt> {
        let registers = &code.routines[routine].registers;
        self.frame = first_word.wrapping_sub(registers.start as usize);
        let end = first_word + registers.len();
        if end > self.most_words {
            return Err(Halt::OutOfMemory);
        }
        self.memory.resize(self.memory.len().max(end), 0);
        Ok(())
    }

    fn pass(&mut self, values: &[Val]) {
        self.passed.clear();
        for value in values {
            self.passed.push(self.bits(*value));
        }
    }

    fn receive(&mut self, registers: &[Register]) {
        registers.iter().enumerate().for_each(|(at, register)| self.set(*register, self.passed[at]));
    }

    /// Gives the place of the draw, the end of a loop or the rest that it comes to: nothing if it returns.
    pub fn run(
        &mut self,
        code: &Code,
        mut place: usize,
        probability: f64,
        observe: Observer,
    ) -> Result<Option<usize>, Halt> {
        use Instruction::*;
        let bits = |result: Option<Val>| {
            result.and_then(Val::bits).expect("the builder gives each operation operands of its type")
        };
        loop {
            let instruction = &code.instructions[place];
            place += 1;
            self.operations += 1;
            match instruction {
                Nothing => {}
                Copy(to, value) => self.set(*to, self.bits(*value)),
                Unary(to, op, a) => self.set(*to, bits(unary(*op, self.value(*a)))),
                Binary(to, op, a, b) => self.set(*to, bits(binary(*op, self.value(*a), self.value(*b)))),
                Select(to, test, a, b) => {
                    self.set(*to, self.bits(if self.bits(*test) != 0 { *a } else { *b }))
                }
                Load(to, cell) => self.set(*to, self.memory[self.word(cell)]),
                Running(to, cell) => self.set(*to, (self.memory[self.word(cell)] != 0).into()),
                Clock(to, thresholds) => {
                    let until = clock::holds_until(thresholds.as_deref(), self.time);
                    self.record.holds_until = self.record.holds_until.min(until);
                    self.set(*to, self.time.into());
                }
                Store(cell, value) => {
                    let word = self.word(cell);
                    self.memory[word] = match self.value(*value) {
                        // Nothing can tell the two zeros apart.
                        Val::Num(x) => (x + 0.0).to_bits(),
                        _ => self.bits(*value),
                    };
                }
                Tally(cell, amount) => self.record.tally(self.word(cell), probability * self.number(*amount)),
                Observe(at, value) => observe(*at, self.number(*value), probability),
                Verdict(value) => self.record.verdict = Some(self.bits(*value)),
                Tick(cell) => {
                    let word = self.word(cell);
                    self.memory[word] = self.memory[word].saturating_sub(1);
                }
                TickAll(cell) => {
                    let timers = &mut self.memory[cell.first as usize..][..=cell.mask as usize];
                    timers.iter_mut().for_each(|left| *left = left.saturating_sub(1));
                }
                Branch { index, arms, .. } => place = arms[(self.bits(*index) as usize).min(arms.len() - 1)],
                Jump(_) | Call { .. } if self.operations > self.most_operations => {
                    return Err(self::Halt::OutOfTime);
                }
                Leave(to) | Jump(to) => place = *to,
                Call { caller, callee, arguments, .. } => {
                    self.pass(arguments);
                    self.calls.push(place - 1);
                    self.enter(code, *callee, self.word_of(code.routines[*caller].registers.end))?;
                    self.receive(&code.routines[*callee].parameters);
                    place = code.routines[*callee].places.start;
                }
                Return(values) => {
                    let Some(call) = self.calls.pop() else { return Ok(None) };
                    let Call { caller, callee, results, .. } = &code.instructions[call] else {
                        unreachable!("only a call opens one")
                    };
                    self.pass(values);
                    let own_first = self.word_of(code.routines[*callee].registers.start);
                    self.frame = own_first.wrapping_sub(code.routines[*caller].registers.end as usize);
                    self.receive(results);
                    place = call + 1;
                }
                Require(condition, _) if self.bits(*condition) != 0 => {}
                Require(_, exit) => return Err(self::Halt::Stopped(*exit)),
                Halt(halt) => return Err(*halt),
                End(rest) => {
                    self.calls.clear();
                    return Ok(Some(*rest));
                }
                Draw(..) | Gather | Rest(_) => return Ok(Some(place - 1)),
            }
        }
    }
}

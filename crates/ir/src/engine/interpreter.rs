//! A tree-walking interpreter. Native code is tested against it, so it is kept simple.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use skirmish_base::stack::StackMark;

use super::{Host, RngState, rng_of};
use crate::*;

/// The temps and variables of each active call, and the arguments or results that are being passed.
#[derive(Default)]
pub struct Frames {
    slots: Vec<Val>,
    passed: Vec<Val>,
}

/// One call's part of `Frames::slots`, as offsets: its temps, then its variables. A callee's frame begins at `end`.
#[derive(Clone, Copy)]
struct Frame {
    first_temp: usize,
    first_var: usize,
    end: usize,
}

enum Unwind {
    Jump(Label),
    Return,
    Stop(Exit),
}

struct Interpreter<'a> {
    program: &'a Program,
    layout: &'a Layout,
    memory: &'a mut [u64],
    frames: &'a mut Frames,
    host: &'a mut dyn Host,
    stack_start: StackMark,
    /// When these run out it stops with `ASSUMPTION_FAILED`, so that the host can compile a battle that has proved too
    /// long to interpret. A block is charged in full on entry.
    statements_left: u64,
}

pub fn run(
    program: &Program,
    layout: &Layout,
    statements_left: u64,
    entry: EntryId,
    memory: &mut [u64],
    frames: &mut Frames,
    host: &mut dyn Host,
) -> Exit {
    frames.passed.clear();
    let stack_start = StackMark::here();
    match (Interpreter { program, layout, memory, frames, host, stack_start, statements_left })
        .call(program.entries[entry.0], 0)
    {
        Err(Unwind::Stop(exit)) => exit,
        _ => RETURNED,
    }
}

/// Steps the library's own generator, although converting the state is slow, so that the copy inlined in native code
/// is tested against an independent one.
fn next_random_word(rng: &mut RngState) -> u64 {
    let mut seed = [0; 32];
    seed.chunks_mut(8).zip(&*rng).for_each(|(bytes, word)| bytes.copy_from_slice(&word.to_le_bytes()));
    let mut generator = Xoshiro256PlusPlus::from_seed(seed);
    let word = generator.next_u64();
    rng.iter_mut()
        .zip(generator.state().as_chunks().0)
        .for_each(|(word, bytes)| *word = u64::from_le_bytes(*bytes));
    word
}

impl Interpreter<'_> {
    /// Takes its arguments from `passed`, and leaves its results there.
    fn call(&mut self, id: FunctionId, base: usize) -> Result<(), Unwind> {
        if self.stack_start.exceeds_recursion_limit() {
            return Err(Unwind::Stop(OUT_OF_STACK));
        }
        let function = &self.program.functions[id.0];
        let first_var = base + function.temps as usize;
        let frame = Frame { first_temp: base, first_var, end: first_var + function.vars.len() };
        if self.frames.slots.len() < frame.end {
            self.frames.slots.resize(frame.end, Val::Int(0));
        }
        self.receive(&function.parameters, frame);
        match self.block(&function.body, frame) {
            Err(Unwind::Return) => Ok(()),
            other => other,
        }
    }

    fn pass(&mut self, values: &[Val], frame: Frame) {
        self.frames.passed.clear();
        for value in values {
            self.frames.passed.push(self.value(*value, frame));
        }
    }

    fn receive(&mut self, temps: &[Val], frame: Frame) {
        for (index, temp) in temps.iter().enumerate() {
            self.define(*temp, self.frames.passed[index], frame);
        }
    }

    #[inline]
    fn define(&mut self, temp: Val, value: Val, frame: Frame) {
        if let Val::Temp(id, _) = temp {
            self.frames.slots[frame.first_temp + id as usize] = value;
        }
    }

    #[inline]
    fn value(&self, operand: Val, frame: Frame) -> Val {
        if let Val::Temp(id, _) = operand {
            self.frames.slots[frame.first_temp + id as usize]
        } else {
            operand
        }
    }

    #[inline]
    fn bits(&self, operand: Val, frame: Frame) -> u64 {
        self.value(operand, frame).bits().unwrap_or(0)
    }

    #[inline]
    fn address(&self, array: ArrayId, index: Val, frame: Frame) -> usize {
        let cells = self.layout.of(array);
        cells.start + (self.bits(index, frame) as usize & (cells.len() - 1))
    }

    fn block(&mut self, block: &Block, frame: Frame) -> Result<(), Unwind> {
        self.statements_left =
            self.statements_left.checked_sub(block.len() as u64).ok_or(Unwind::Stop(ASSUMPTION_FAILED))?;
        for stmt in block {
            match stmt {
                Stmt::Let(result, op) => {
                    let value = self.op(op, result.ty(), frame);
                    self.define(*result, value, frame);
                }
                Stmt::Declare(var, value) | Stmt::Set(var, value) => {
                    self.frames.slots[frame.first_var + var.0] = self.value(*value, frame)
                }
                Stmt::Store(array, index, value) => {
                    self.memory[self.address(*array, *index, frame)] = self.bits(*value, frame)
                }
                Stmt::Tally(array, index, value) => {
                    let address = self.address(*array, *index, frame);
                    let sum = binary(
                        Binary::Add,
                        Val::from_bits(self.memory[address], value.ty()),
                        self.value(*value, frame),
                    );
                    self.memory[address] = sum.and_then(Val::bits).unwrap_or(0);
                }
                Stmt::Tick(clock, index) => self.tick(*clock, *index, frame),
                Stmt::If(condition, then, otherwise) => {
                    self.block(if self.bits(*condition, frame) != 0 { then } else { otherwise }, frame)?
                }
                Stmt::Switch(index, arms) => {
                    self.block(&arms[(self.bits(*index, frame) as usize).min(arms.len() - 1)], frame)?
                }
                Stmt::Labeled(body, arms) => match self.block(body, frame) {
                    Err(Unwind::Jump(label)) => {
                        match arms.iter().find(|(arm_label, _)| *arm_label == label) {
                            Some((_, arm)) => self.block(arm, frame)?,
                            None => return Err(Unwind::Jump(label)),
                        }
                    }
                    other => other?,
                },
                Stmt::Loop(loop_label, body) => loop {
                    match self.block(body, frame) {
                        Err(Unwind::Jump(label)) if label == *loop_label => {}
                        other => other?,
                    }
                },
                Stmt::Jump(label) => return Err(Unwind::Jump(*label)),
                Stmt::Call { function, arguments, results } => {
                    self.pass(arguments, frame);
                    self.call(*function, frame.end)?;
                    self.receive(results, frame);
                }
                Stmt::Return(values) => {
                    self.pass(values, frame);
                    return Err(Unwind::Return);
                }
                Stmt::Require(condition, _) if self.bits(*condition, frame) != 0 => {}
                Stmt::Stop(exit) | Stmt::Require(_, exit) => return Err(Unwind::Stop(*exit)),
                Stmt::Trace(id, values) => {
                    self.pass(values, frame);
                    self.host.trace(*id, &self.frames.passed);
                }
                Stmt::Profile(_) => {}
            }
        }
        Ok(())
    }

    fn tick(&mut self, clock: Clock, index: Val, frame: Frame) {
        for (id, array) in self.program.arrays.iter().enumerate() {
            if matches!(array.purpose, Purpose::Timer(timer_clock) if timer_clock == clock) {
                let address = self.address(ArrayId(id), index, frame);
                let cells = if clock.per_index { address..address + 1 } else { self.layout.of(ArrayId(id)) };
                self.memory[cells].iter_mut().for_each(|left| *left = left.saturating_sub(1));
            }
        }
    }

    #[inline]
    fn op(&mut self, op: &Op, ty: Ty, frame: Frame) -> Val {
        const WELL_TYPED: &str = "the builder gives each operation operands of its type";
        match op {
            Op::Unary(op, a) => unary(*op, self.value(*a, frame)).expect(WELL_TYPED),
            Op::Binary(op, a, b) => {
                binary(*op, self.value(*a, frame), self.value(*b, frame)).expect(WELL_TYPED)
            }
            Op::Select(condition, a, b) => {
                self.value(if self.bits(*condition, frame) != 0 { *a } else { *b }, frame)
            }
            Op::Get(var) => self.frames.slots[frame.first_var + var.0],
            Op::Load(array, index) => Val::from_bits(self.memory[self.address(*array, *index, frame)], ty),
            Op::Running(timer, index) => (self.memory[self.address(*timer, *index, frame)] != 0).into(),
            Op::Draw(draw) => self.draw(draw, frame),
            Op::DrawIf(condition, draw) if self.bits(*condition, frame) != 0 => self.draw(draw, frame),
            Op::DrawIf(..) => Val::zero(ty),
            Op::Ask(question) => {
                let question = self.bits(*question, frame) as i64;
                let (earlier, prompt) =
                    self.memory[..self.layout.prompt.end].split_at_mut(self.layout.prompt.start);
                self.host.answer(question, prompt, rng_of(earlier)).into()
            }
        }
    }

    fn draw(&mut self, draw: &Draw, frame: Frame) -> Val {
        let word = next_random_word(rng_of(self.memory));
        let number = |operand: &Val| match self.value(*operand, frame) {
            Val::Num(x) => x,
            integer => self.bits(integer, frame) as i64 as f64,
        };
        match draw {
            Draw::Below(bound) => chance::below(word, self.bits(*bound, frame)).into(),
            Draw::Chance(probability) => (chance::uniform(word) < number(probability)).into(),
            Draw::Uniform => chance::uniform(word).into(),
            Draw::Choose(weights) => chance::choose(word, weights.iter().map(number)).into(),
            Draw::ChooseFrom(array) => {
                chance::choose(word, self.memory[self.layout.of(*array)].iter().copied().map(f64::from_bits))
                    .into()
            }
        }
    }
}

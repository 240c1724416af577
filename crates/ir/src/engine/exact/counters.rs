//! Finds the counters: arrays that are only added to, until the closing reports something linear in them.
//! The mean of that is its value at their means, so branches that differ in counters alone can merge.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::code::{Code, Instruction, Register, register_of};
use crate::{ArrayId, Binary, Program, Purpose, Ty, Unary, Val};

/// A bound on a number's size that is at least this is there for overflow, and is no part of the game.
const OVERFLOW: f64 = 1e50;

#[derive(Default)]
pub struct Counters {
    pub arrays: Vec<ArrayId>,
    /// The observations of which only the mean is right.
    pub averaged: BTreeSet<usize>,
    registers: HashSet<Register>,
}

/// How a register depends on the array in question.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// The cell at this index, plus something.
    Sum(Val),
    Linear,
    Size,
    /// Whether it has not overflowed.
    Fits,
}

pub fn find(program: &Program, code: &Code) -> Counters {
    let (readers, mut counters) = (code.readers(), Counters::default());
    let written: BTreeSet<_> =
        code.instructions.iter().filter_map(|instruction| Some(instruction.cell_written()?.array)).collect();
    for array in written {
        let own = &program.arrays[array.0];
        if own.purpose != Purpose::State || own.ty != Ty::Num {
            continue;
        }
        let mut trial = Trial { code, array, others: &counters.registers, forms: HashMap::new() };
        if let Some(averaged) = trial.observations(&readers) {
            let forms = trial.forms;
            counters.arrays.push(array);
            counters.averaged.extend(averaged);
            counters.registers.extend(forms.into_keys());
        }
    }
    counters
}

struct Trial<'a> {
    code: &'a Code,
    array: ArrayId,
    /// The registers that depend on the counters found so far.
    others: &'a HashSet<Register>,
    forms: HashMap<Register, Form>,
}

impl Trial<'_> {
    /// Those that depend on the array, if it is a counter.
    fn observations(&mut self, readers: &[Vec<usize>]) -> Option<Vec<usize>> {
        let (instructions, mut averaged) = (&self.code.instructions, Vec::new());
        let mut waiting: Vec<_> =
            (0..instructions.len()).filter(|at| instructions[*at].array_read() == Some(self.array)).collect();
        while let Some(place) = waiting.pop() {
            let instruction = &instructions[place];
            match *instruction {
                Instruction::Observe(at, value) if self.is_linear(value) => averaged.push(at),
                Instruction::Require(condition, _) if self.form(condition) == Some(Form::Fits) => {}
                Instruction::Store(cell, _) if cell.array == self.array => {}
                _ => {
                    let (result, form) = (instruction.result()?, self.result(instruction)?);
                    if form == Form::Linear && self.code.routine_at(place) != self.code.closing {
                        return None;
                    }
                    if self.forms.insert(result, form) != Some(form) {
                        waiting.extend(&readers[result as usize]);
                    }
                }
            }
        }
        let only_adds = instructions.iter().all(|instruction| match *instruction {
            Instruction::Store(cell, value) if cell.array == self.array => {
                self.form(cell.index).is_none() && self.form(value) == Some(Form::Sum(cell.index))
            }
            _ => true,
        });
        only_adds.then_some(averaged)
    }

    fn form(&self, value: Val) -> Option<Form> {
        self.forms.get(&register_of(value)?).copied()
    }

    fn is_linear(&self, value: Val) -> bool {
        matches!(self.form(value), Some(Form::Sum(_) | Form::Linear))
    }

    /// Whether it depends on no counter.
    fn is_free(&self, value: Val) -> bool {
        self.form(value).is_none() && register_of(value).is_none_or(|own| !self.others.contains(&own))
    }

    /// Nothing if the mean of its operands does not give the mean of its result.
    fn result(&self, instruction: &Instruction) -> Option<Form> {
        let can_add = |value| self.form(value).is_none() || self.is_linear(value);
        let linear_if = |holds: bool| holds.then_some(Form::Linear);
        match *instruction {
            Instruction::Load(_, cell) if self.form(cell.index).is_none() => Some(Form::Sum(cell.index)),
            Instruction::Copy(_, a) | Instruction::Unary(_, Unary::Negate, a) => linear_if(self.is_linear(a)),
            Instruction::Unary(_, Unary::IsFinite, a) if self.is_linear(a) => Some(Form::Fits),
            Instruction::Unary(_, Unary::Abs, a) if self.is_linear(a) => Some(Form::Size),
            Instruction::Select(_, test, a, b) => linear_if(self.is_free(test) && can_add(a) && can_add(b)),
            Instruction::Binary(_, op, a, b) => match (op, self.form(a), self.form(b)) {
                (Binary::Add | Binary::Sub, Some(sum @ Form::Sum(_)), None)
                | (Binary::Add, None, Some(sum @ Form::Sum(_))) => Some(sum),
                (Binary::Add | Binary::Sub, ..) => linear_if(can_add(a) && can_add(b)),
                (Binary::Mul, None, _) => linear_if(self.is_free(a) && self.is_linear(b)),
                (Binary::Mul | Binary::Div, ..) => linear_if(self.is_linear(a) && self.is_free(b)),
                (Binary::Le, Some(Form::Size), _) if matches!(b, Val::Num(OVERFLOW..)) => Some(Form::Fits),
                _ => None,
            },
            _ => None,
        }
    }
}

//! Finds the counters: arrays that are only added to, and of which the scoring entry reports only linear
//! functions. The mean of a linear function is its value at the mean, so branches that differ only in
//! counters can merge.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::code::{Code, Instruction, Register, register_of};
use crate::{ArrayId, Binary, Program, Purpose, Ty, Unary, Val};

/// A comparison with a bound this large is an overflow check, not a rule of the game.
const OVERFLOW: f64 = 1e50;

#[derive(Default)]
pub struct Counters {
    pub arrays: Vec<ArrayId>,
    /// The observations of which only the mean is exact.
    pub averaged: BTreeSet<usize>,
    registers: HashSet<Register>,
}

/// How a register depends on the candidate array.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// The cell at this index, plus a value that does not depend on the array.
    Sum(Val),
    Linear,
    Magnitude,
    /// The result of an overflow check.
    OverflowCheck,
}

pub fn find(program: &Program, code: &Code) -> Counters {
    let readers = code.readers();
    let mut counters = Counters::default();
    let written: BTreeSet<_> =
        code.instructions.iter().filter_map(|instruction| Some(instruction.cell_written()?.array)).collect();
    for array in written {
        let declared = &program.arrays[array.0];
        if declared.purpose != Purpose::State || declared.ty != Ty::Num {
            continue;
        }
        let mut candidate = Candidate { code, array, others: &counters.registers, forms: HashMap::new() };
        if let Some(averaged) = candidate.observations(&readers) {
            let forms = candidate.forms;
            counters.arrays.push(array);
            counters.averaged.extend(averaged);
            counters.registers.extend(forms.into_keys());
        }
    }
    counters
}

struct Candidate<'a> {
    code: &'a Code,
    array: ArrayId,
    /// The registers that depend on the counters found so far.
    others: &'a HashSet<Register>,
    forms: HashMap<Register, Form>,
}

impl Candidate<'_> {
    /// Returns the observations that depend on the array, or `None` if the array is not a counter.
    fn observations(&mut self, readers: &[Vec<usize>]) -> Option<Vec<usize>> {
        let instructions = &self.code.instructions;
        let mut averaged = Vec::new();
        let mut worklist: Vec<_> = (0..instructions.len())
            .filter(|index| instructions[*index].array_read() == Some(self.array))
            .collect();
        while let Some(pc) = worklist.pop() {
            let instruction = &instructions[pc];
            match *instruction {
                Instruction::Observe(index, value) if self.is_linear(value) => averaged.push(index),
                Instruction::Require(condition, _) if self.form(condition) == Some(Form::OverflowCheck) => {}
                Instruction::Store(cell, _) if cell.array == self.array => {}
                _ => {
                    let result = instruction.result()?;
                    let form = self.result(instruction)?;
                    if form == Form::Linear && self.code.routine_at(pc) != self.code.score_entry {
                        return None;
                    }
                    if self.forms.insert(result, form) != Some(form) {
                        worklist.extend(&readers[result as usize]);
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

    /// Returns whether the value depends on no counter.
    fn is_independent(&self, value: Val) -> bool {
        self.form(value).is_none()
            && register_of(value).is_none_or(|register| !self.others.contains(&register))
    }

    /// Returns `None` if the means of the operands do not determine the mean of the result.
    fn result(&self, instruction: &Instruction) -> Option<Form> {
        let can_add = |value| self.form(value).is_none() || self.is_linear(value);
        let linear_if = |holds: bool| holds.then_some(Form::Linear);
        match *instruction {
            Instruction::Load(_, cell) if self.form(cell.index).is_none() => Some(Form::Sum(cell.index)),
            Instruction::Copy(_, a) | Instruction::Unary(_, Unary::Negate, a) => linear_if(self.is_linear(a)),
            Instruction::Unary(_, Unary::IsFinite, a) if self.is_linear(a) => Some(Form::OverflowCheck),
            Instruction::Unary(_, Unary::Abs, a) if self.is_linear(a) => Some(Form::Magnitude),
            Instruction::Select(_, test, a, b) => {
                linear_if(self.is_independent(test) && can_add(a) && can_add(b))
            }
            Instruction::Binary(_, op, a, b) => match (op, self.form(a), self.form(b)) {
                (Binary::Add | Binary::Sub, Some(sum @ Form::Sum(_)), None)
                | (Binary::Add, None, Some(sum @ Form::Sum(_))) => Some(sum),
                (Binary::Add | Binary::Sub, ..) => linear_if(can_add(a) && can_add(b)),
                (Binary::Mul, None, _) => linear_if(self.is_independent(a) && self.is_linear(b)),
                (Binary::Mul | Binary::Div, ..) => linear_if(self.is_linear(a) && self.is_independent(b)),
                (Binary::Le, Some(Form::Magnitude), _) if matches!(b, Val::Num(OVERFLOW..)) => {
                    Some(Form::OverflowCheck)
                }
                _ => None,
            },
            _ => None,
        }
    }
}

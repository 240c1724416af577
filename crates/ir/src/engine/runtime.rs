//! The part of running bytecode that the interpreter and the baseline compiler share: draws, the host, and functions
//! that are called from within themselves.

use skirmish_base::number;

use super::bytecode::{Bytecode, Instruction, Opcode};
use super::{Host, rng_of};
use crate::*;

/// One thread's registers, and its calls that are under way.
#[derive(Default)]
pub struct Frames {
    registers: Vec<u64>,
    stack: Stack,
}

impl Frames {
    pub fn is_used(&self) -> bool {
        !self.registers.is_empty()
    }
}

#[derive(Default)]
pub struct Stack {
    /// For the interpreter, the position of each call.
    pub calls: Vec<usize>,
    /// For each function, how many calls of it have been entered and not left.
    active: Vec<u32>,
    /// The sum of those.
    depth: usize,
    /// The registers of each function that has been entered again.
    saved: Vec<u64>,
    traced: Vec<Val>,
}

pub struct Runtime<'a> {
    pub code: &'a Bytecode,
    pub stack: &'a mut Stack,
    layout: &'a Layout,
    host: &'a mut dyn Host,
}

fn draw(code: &Bytecode, instruction: Instruction, registers: &[u64], memory: &mut [u64]) -> u64 {
    let word = chance::next_word(rng_of(memory));
    let Instruction { opcode, index_bits, a, b, .. } = instruction;
    let number = |register: u32| {
        let bits = registers[register as usize];
        if b == 0 { f64::from_bits(bits) } else { bits as i64 as f64 }
    };
    match opcode {
        Opcode::DrawBelow => chance::below(word, registers[a as usize]),
        Opcode::DrawChance => (chance::uniform(word) < number(a)).into(),
        Opcode::DrawUniform => chance::uniform(word).to_bits(),
        Opcode::DrawChoice => chance::choose(word, code.list(a).iter().copied().map(number)) as u64,
        _ => {
            chance::choose(word, memory[b as usize..][..1 << index_bits].iter().copied().map(f64::from_bits))
                as u64
        }
    }
}

impl<'a> Runtime<'a> {
    /// Forgets the calls that the last stop left, and also returns the registers.
    pub fn new(
        code: &'a Bytecode,
        layout: &'a Layout,
        frames: &'a mut Frames,
        host: &'a mut dyn Host,
    ) -> (Self, &'a mut [u64]) {
        let Frames { registers, stack } = frames;
        if registers.is_empty() {
            registers.clone_from(&code.registers);
        }
        stack.calls.clear();
        stack.saved.clear();
        if std::mem::take(&mut stack.depth) > 0 {
            stack.active.clear();
        }
        stack.active.resize(code.routines.len(), 0);
        (Runtime { code, stack, layout, host }, registers)
    }

    /// Gives the callee its arguments. If it is under way already, its registers are saved first.
    #[inline]
    pub fn enter(&mut self, call: Instruction, registers: &mut [u64]) {
        self.stack.depth += 1;
        let Stack { active, saved, .. } = self.stack;
        let own = self.code.routines[call.to as usize].registers.clone();
        let first_saved = saved.len();
        active[call.to as usize] += 1;
        if active[call.to as usize] > 1 {
            saved.extend_from_slice(&registers[own.clone()]);
        }
        for (parameter, argument) in
            own.clone().zip(self.code.list(call.a).iter().map(|argument| *argument as usize))
        {
            registers[parameter] = if own.contains(&argument) {
                saved[first_saved + argument - own.start]
            } else {
                registers[argument]
            };
        }
    }

    #[inline]
    pub fn leave(&mut self, call: Instruction, values: &[u64], registers: &mut [u64]) {
        self.stack.depth -= 1;
        let Stack { active, saved, .. } = self.stack;
        active[call.to as usize] -= 1;
        if active[call.to as usize] > 0 {
            let own = &mut registers[self.code.routines[call.to as usize].registers.clone()];
            let kept = saved.len() - own.len();
            own.copy_from_slice(&saved[kept..]);
            saved.truncate(kept);
        }
        self.code
            .list(call.b)
            .iter()
            .zip(values)
            .for_each(|(result, value)| registers[*result as usize] = *value);
    }

    /// Performs an instruction that is too long for a template: a draw, a call to the host, or a Rust function.
    #[inline(never)]
    pub fn perform(&mut self, instruction: Instruction, registers: &mut [u64], memory: &mut [u64]) {
        let Instruction { opcode, index_bits, to, a, b } = instruction;
        let [first, second] = [a, b].map(|operand| registers.get(operand as usize).copied().unwrap_or(0));
        registers[to as usize] = match opcode {
            Opcode::ModInt => binary(Binary::Mod, Val::Int(first as i64), Val::Int(second as i64))
                .and_then(Val::bits)
                .unwrap_or(0),
            Opcode::ModNum => number::modulo(f64::from_bits(first), f64::from_bits(second)).to_bits(),
            Opcode::Deposit => crate::evaluate::deposit(first, second),
            Opcode::Pow => number::pow(f64::from_bits(first), f64::from_bits(second)).to_bits(),
            Opcode::External => self.code.external.call(first as i64, second as i64) as u64,
            Opcode::TickAll => {
                return memory[b as usize..][..1 << index_bits]
                    .iter_mut()
                    .for_each(|left| *left = left.saturating_sub(1));
            }
            Opcode::Ask => {
                let (earlier, prompt) =
                    memory[..self.layout.prompt.end].split_at_mut(self.layout.prompt.start);
                self.host.answer(first as i64, prompt, rng_of(earlier)) as u64
            }
            Opcode::Trace => {
                let value = |(value, is_number): (&u32, &u32)| {
                    Val::from_bits(
                        registers[*value as usize],
                        if *is_number == 0 { Ty::Int } else { Ty::Num },
                    )
                };
                self.stack.traced.clear();
                self.stack.traced.extend(self.code.list(a).iter().zip(self.code.list(b)).map(value));
                return self.host.trace(TraceId(to), &self.stack.traced);
            }
            _ => draw(self.code, instruction, registers, memory),
        };
    }
}

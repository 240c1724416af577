//! Writes the machine code of an instruction that stays within its block, wherever its operands are. Its result may share
//! a place with any operand.

use super::assembler::*;
use super::frame::{RNG, Writer, for_store};
use super::graph::*;
use crate::Ty;
use crate::chance::MULTIPLIER;

/// The registers of doubles that hold nothing from one instruction to the next, as `RAX` and `RDX` do among the integers.
const SCRATCH: [u8; 3] = [0, 1, 2];
/// An instruction on one double copies the rest of its result from a register. This one is never written, so nothing waits for it.
const UNWRITTEN: u8 = 15;
const ROUND_DOWN: u8 = 9;
const ROUND_UP: u8 = 10;
const IS_AT_LEAST: u8 = 0x1d;
const IS_GREATER: u8 = 0x1e;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Int(u8),
    Num(u8),
    Memory(Rm),
    Constant(u64),
}

impl Place {
    fn immediate(self) -> Option<i32> {
        if let Place::Constant(bits) = self { i32::try_from(bits as i64).ok() } else { None }
    }

    /// Returns its own register of integers, or else `RAX`.
    fn int_or_scratch(self) -> u8 {
        if let Place::Int(register) = self { register } else { RAX }
    }

    fn num_or_scratch(self) -> u8 {
        if let Place::Num(register) = self { register } else { SCRATCH[0] }
    }
}

/// What the processor's flags show.
#[derive(Clone, Copy, Default)]
pub struct Flags {
    test: Option<(Test, Operand, Operand)>,
    /// A value of which they show only whether it is 0.
    result: Option<Value>,
}

impl Writer<'_> {
    fn rm(&mut self, place: Place) -> Rm {
        match place {
            Place::Int(register) | Place::Num(register) => Rm::Register(register),
            Place::Memory(memory) => memory,
            Place::Constant(bits) => self.code.constant(bits),
        }
    }

    /// It leaves the flags as they are, and uses `RAX` only if neither place is a register.
    pub fn copy(&mut self, to: Place, from: Place) {
        match (to, from) {
            _ if to == from => {}
            (Place::Int(to), Place::Constant(bits)) => self.code.set_register(to, bits),
            (Place::Int(to), Place::Num(from)) => {
                self.code.vex(MOVQ_FROM_XMM, from, 0, Rm::Register(to), &[])
            }
            (Place::Int(to), _) => {
                let from = self.rm(from);
                self.code.op(LOAD, to, from)
            }
            (Place::Num(to), Place::Constant(0)) => self.code.vex(XORPD, to, to, Rm::Register(to), &[]),
            (Place::Num(to), Place::Int(from)) => self.code.vex(MOVQ_TO_XMM, to, 0, Rm::Register(from), &[]),
            (Place::Num(to), Place::Num(from)) => self.code.vex(MOVAPS, to, 0, Rm::Register(from), &[]),
            (Place::Num(to), _) => {
                let from = self.rm(from);
                self.code.vex(LOADSD, to, 0, from, &[])
            }
            (Place::Memory(to), Place::Num(from)) => self.code.vex(STORESD, from, 0, for_store(to), &[]),
            (Place::Memory(to), _) if let Some(constant) = from.immediate() => {
                self.code.extended(STORE_CONSTANT, for_store(to), &constant.to_le_bytes())
            }
            (Place::Memory(to), _) => {
                let from = self.int_register(from, RAX);
                self.code.op(STORE, from, for_store(to))
            }
            (Place::Constant(_), _) => unreachable!("a constant is never assigned"),
        }
    }

    /// Returns the register that holds an integer, after copying it to `scratch` if it has none.
    pub fn int_register(&mut self, place: Place, scratch: u8) -> u8 {
        let register = if let Place::Int(own) = place { own } else { scratch };
        self.copy(Place::Int(register), place);
        register
    }

    fn num_register(&mut self, place: Place, scratch: u8) -> u8 {
        let register = if let Place::Num(own) = place { own } else { scratch };
        self.copy(Place::Num(register), place);
        register
    }

    /// Writes `target = target ALU operand`, for a target in a register or in memory. It may use `RAX` for the operand of the latter.
    fn alu(&mut self, alu: Alu, target: Place, operand: Place) {
        let rm = self.rm(target);
        let rm = if alu == Alu::Compare { rm } else { for_store(rm) };
        if let Some(constant) = operand.immediate() {
            self.code.alu_constant(alu, rm, constant);
        } else if let Place::Int(register) = target {
            let operand = self.rm(operand);
            self.code.alu(alu, register, operand);
        } else {
            let operand = self.int_register(operand, RAX);
            self.code.alu_into(alu, rm, operand);
        }
    }

    fn flags_show(&self, Condition { test, flag }: Condition, a: Operand, b: Operand) -> bool {
        let is_zero_test =
            test == Test::Compare && b == ZERO && [Flag::EQUAL, Flag::NOT_EQUAL].contains(&flag);
        self.flags.test == Some((test, a, b))
            || is_zero_test && self.flags.result.map(Operand::Value) == Some(a)
    }

    /// Sets the flags for an instruction's condition, and returns the one that shows it.
    pub fn test(&mut self, condition: Condition, instruction: &Instruction) -> Flag {
        let [first, second, ..] = instruction.operands;
        if self.flags_show(condition, first, second) {
            return condition.flag;
        }
        self.flags = Flags { test: Some((condition.test, first, second)), result: None };
        let (a, b) = (self.place(first), self.place(second));
        match (condition.test, a, b) {
            (Test::Compare, Place::Int(a), Place::Constant(0)) => self.code.op(TEST, a, Rm::Register(a)),
            (Test::Compare, ..) => self.alu(Alu::Compare, a, b),
            (Test::And, ..) if let Some(mask) = b.immediate() => {
                let a = self.rm(a);
                self.code.test_constant(a, mask)
            }
            (Test::And, Place::Int(register), other) | (Test::And, other, Place::Int(register)) => {
                let other = self.rm(other);
                self.code.op(TEST, register, other)
            }
            (Test::And, ..) => {
                let (a, b) = (self.int_register(a, RAX), self.rm(b));
                self.code.op(TEST, a, b)
            }
            (Test::Bit, _, Place::Constant(bit)) => {
                let a = self.rm(a);
                self.code.extended(BT_CONSTANT, a, &[bit as u8 & 63])
            }
            // In memory, a bit's number would reach beyond the word.
            (Test::Bit, ..) => {
                let (word, bit) = (self.int_register(a, RAX), self.int_register(b, RDX));
                self.code.op(BT, bit, Rm::Register(word))
            }
            (Test::CompareNum, ..) => {
                let (a, b) = (self.num_register(a, SCRATCH[0]), self.rm(b));
                self.code.vex(UCOMISD, a, 0, b, &[])
            }
        }
        condition.flag
    }

    /// It may use `RDX` for the index.
    fn cell(&mut self, address: Address, index: Operand) -> Place {
        let mut cell = self.address(address);
        if let (Rm::Memory { index: scaled, .. }, false) = (&mut cell, index == ZERO) {
            *scaled = Some((self.int_register(self.place(index), RDX), 3));
        }
        Place::Memory(cell)
    }

    pub fn instruction(&mut self, instruction: &Instruction) {
        let [a, b, then, otherwise] = instruction.operands.map(|operand| self.place(operand));
        let result = self.place(instruction.result.map_or(ZERO, Operand::Value));
        match instruction.operation {
            Operation::Move => self.copy(result, a),
            Operation::Int(op) => {
                let [first, second, ..] = instruction.operands;
                let test = (op == IntOp::And).then_some((Test::And, first, second));
                self.flags = match self.on_ints(op, result, a, b) {
                    Effect::Keeps => self.flags,
                    Effect::ShowsZero => Flags { test, result: instruction.result },
                    Effect::Changes => Flags::default(),
                };
            }
            Operation::Num(op) => self.on_doubles(op, result, a, b),
            Operation::Truth(condition) => self.truth(condition, instruction, result),
            Operation::Select(condition) => {
                let is_num =
                    instruction.result.is_some_and(|result| self.graph.values[result.index()].ty == Ty::Num);
                if !(is_num && self.blend(condition, result, [a, b, then, otherwise])) {
                    let flag = self.test(condition, instruction);
                    self.select(flag, result, then, otherwise);
                }
            }
            Operation::Load(address) => {
                let cell = self.cell(address, instruction.operands[0]);
                self.copy(result, cell);
            }
            Operation::Store(address) => {
                let cell = self.cell(address, instruction.operands[0]);
                self.copy(cell, b);
            }
            Operation::Tally(address, ty) => {
                let cell = self.cell(address, instruction.operands[0]);
                if ty == Ty::Num {
                    return self.on_doubles(NumOp::Add, cell, cell, b);
                }
                self.alu(Alu::Add, cell, b);
                self.flags = Flags::default();
            }
            Operation::Step(condition) => self.step(condition, instruction),
            _ => unreachable!("`frame` writes what leaves a block"),
        }
    }

    /// Where the condition fails, the state is multiplied by 1.
    fn step(&mut self, condition: Option<Condition>, instruction: &Instruction) {
        let [high, low] = RNG;
        let multiplier = self.code.constant(MULTIPLIER);
        match condition.map(|condition| self.test(condition, instruction)) {
            Some(flag) => {
                self.code.set_register(RDX, 1);
                self.code.load_if(flag, RDX, multiplier);
            }
            None => self.code.op(LOAD, RDX, multiplier),
        }
        self.code.vex(MULX, RAX, low, Rm::Register(low), &[]);
        self.code.op(IMUL, high, Rm::Register(RDX));
        self.code.alu(Alu::Add, high, Rm::Register(RAX));
        self.flags = Flags::default();
    }

    /// Clearing the register first is quicker than widening its byte afterwards, but it changes the flags.
    fn truth(&mut self, condition: Condition, instruction: &Instruction, result: Place) {
        let [a, b, ..] = instruction.operands;
        let register = result.int_or_scratch();
        let clears_first = register != RAX
            && !self.flags_show(condition, a, b)
            && ![a, b].map(|one| self.place(one)).contains(&result);
        if clears_first {
            self.code.clear(register);
        }
        let flag = self.test(condition, instruction);
        self.code.set_if(flag, register);
        if !clears_first {
            self.code.widen_byte(register);
        }
        self.copy(result, Place::Int(register));
    }

    /// Doubles go through the registers of integers, since only those can be moved on a flag.
    fn select(&mut self, flag: Flag, result: Place, then: Place, otherwise: Place) {
        let (flag, then, otherwise) =
            if result == then { (flag.negated(), otherwise, then) } else { (flag, then, otherwise) };
        let register = result.int_or_scratch();
        self.copy(Place::Int(register), otherwise);
        let then =
            if let Place::Num(_) = then { Rm::Register(self.int_register(then, RDX)) } else { self.rm(then) };
        self.code.load_if(flag, register, then);
        self.copy(result, Place::Int(register));
    }

    /// Selects a double by a mask, if the condition compares the sizes of doubles. Returns whether it does.
    fn blend(
        &mut self,
        Condition { test, flag }: Condition,
        result: Place,
        [a, b, then, otherwise]: [Place; 4],
    ) -> bool {
        let is_negated = ![Flag::ABOVE, Flag::NOT_BELOW].contains(&flag);
        let predicate = match (test, if is_negated { flag.negated() } else { flag }) {
            (Test::CompareNum, Flag::ABOVE) => IS_GREATER,
            (Test::CompareNum, Flag::NOT_BELOW) => IS_AT_LEAST,
            _ => return false,
        };
        let (then, otherwise) = if is_negated { (otherwise, then) } else { (then, otherwise) };
        let (a, b) = (self.num_register(a, SCRATCH[0]), self.rm(b));
        self.code.vex(CMPSD, SCRATCH[0], a, b, &[predicate]);
        let (then, otherwise) =
            (self.num_register(then, SCRATCH[1]), self.num_register(otherwise, SCRATCH[2]));
        let register = result.num_or_scratch();
        self.code.vex(BLENDVPD, register, otherwise, Rm::Register(then), &[SCRATCH[0] << 4]);
        self.copy(result, Place::Num(register));
        true
    }

    fn on_ints(&mut self, op: IntOp, result: Place, a: Place, b: Place) -> Effect {
        let commutes = matches!(op, IntOp::Add | IntOp::And | IntOp::Or | IntOp::Xor | IntOp::Mul);
        let (a, b) =
            if commutes && (b == result || matches!(a, Place::Constant(_))) { (b, a) } else { (a, b) };
        let register = result.int_or_scratch();
        let effect = match (op, a, b) {
            (IntOp::Add | IntOp::Sub, Place::Int(base), _)
                if a != result
                    && let Some(sum) = sum_as_address(op, base, b) =>
            {
                self.code.op(LEA, register, sum);
                Effect::Keeps
            }
            (IntOp::Add, ..) => return self.two_operands(Alu::Add, result, a, b),
            (IntOp::Sub, ..) => return self.two_operands(Alu::Sub, result, a, b),
            (IntOp::And, ..) => return self.two_operands(Alu::And, result, a, b),
            (IntOp::Or, ..) => return self.two_operands(Alu::Or, result, a, b),
            (IntOp::Xor, ..) => return self.two_operands(Alu::Xor, result, a, b),
            (IntOp::AndNot, ..) => {
                let (b, a) = (self.int_register(b, RAX), self.rm(a));
                self.code.vex(ANDN, register, b, a, &[]);
                Effect::ShowsZero
            }
            (IntOp::Mul, ..) if let Some(factor) = b.immediate() => {
                let a = self.rm(a);
                self.code.op_with(IMUL_CONSTANT, register, a, &factor.to_le_bytes());
                Effect::Changes
            }
            (IntOp::Mul, ..) => {
                let (first, second) = if b == result { (b, a) } else { (a, b) };
                self.copy(Place::Int(register), first);
                let second = self.rm(second);
                self.code.op(IMUL, register, second);
                Effect::Changes
            }
            (IntOp::MulHigh, ..) => {
                self.copy(Place::Int(RDX), a);
                let b = self.rm(b);
                self.code.vex(MULX, register, register, b, &[]);
                Effect::Keeps
            }
            (IntOp::Remainder, ..) => {
                self.copy(Place::Int(RAX), a);
                self.code.raw(CQO);
                let b = self.rm(b);
                self.code.extended(IDIV, b, &[]);
                self.copy(Place::Int(register), Place::Int(RDX));
                Effect::Changes
            }
            (IntOp::Shl | IntOp::Shr, _, Place::Constant(bits)) => {
                self.copy(Place::Int(register), a);
                self.code.extended(
                    if op == IntOp::Shl { SHL } else { SHR },
                    Rm::Register(register),
                    &[bits as u8 & 63],
                );
                Effect::Changes
            }
            (IntOp::Shl | IntOp::Shr, ..) => {
                let (bits, a) = (self.int_register(b, RDX), self.rm(a));
                self.code.vex(if op == IntOp::Shl { SHLX } else { SHRX }, register, bits, a, &[]);
                Effect::Keeps
            }
            (IntOp::RotateRight, ..) => {
                let Place::Constant(bits) = b else { unreachable!("a rotation is by a constant") };
                let a = self.rm(a);
                self.code.vex(RORX, register, 0, a, &[bits as u8 & 63]);
                Effect::Keeps
            }
            (IntOp::Deposit, ..) => {
                let (a, b) = (self.int_register(a, RAX), self.rm(b));
                self.code.vex(PDEP, register, a, b, &[]);
                Effect::Keeps
            }
            (IntOp::CountOnes | IntOp::TrailingZeros, ..) => {
                let a = self.rm(a);
                self.code.op(if op == IntOp::CountOnes { POPCNT } else { TZCNT }, register, a);
                Effect::ShowsZero
            }
            (IntOp::FromNum, ..) => {
                let a = self.rm(a);
                self.code.vex(CVTTSD2SI, register, 0, a, &[]);
                Effect::Keeps
            }
        };
        self.copy(result, Place::Int(register));
        effect
    }

    fn two_operands(&mut self, alu: Alu, result: Place, a: Place, b: Place) -> Effect {
        let target = match result {
            _ if result == a => result,
            Place::Int(_) if result != b => result,
            _ => Place::Int(RAX),
        };
        self.copy(target, a);
        self.alu(alu, target, b);
        self.copy(result, target);
        Effect::ShowsZero
    }

    fn on_doubles(&mut self, op: NumOp, result: Place, a: Place, b: Place) {
        let is_better_swapped = matches!(op, NumOp::Add | NumOp::Mul) && !matches!(a, Place::Num(_));
        let (a, b) = if is_better_swapped { (b, a) } else { (a, b) };
        let (vex, mode): (Vex, &[u8]) = match op {
            NumOp::Add => (ADDSD, &[]),
            NumOp::Sub => (SUBSD, &[]),
            NumOp::Mul => (MULSD, &[]),
            NumOp::Div => (DIVSD, &[]),
            NumOp::Min => (MINSD, &[]),
            NumOp::Max => (MAXSD, &[]),
            NumOp::And => (ANDPD, &[]),
            NumOp::Or => (ORPD, &[]),
            NumOp::Xor => (XORPD, &[]),
            NumOp::Sqrt => (SQRTSD, &[]),
            NumOp::Floor => (ROUNDSD, &[ROUND_DOWN]),
            NumOp::Ceil => (ROUNDSD, &[ROUND_UP]),
            NumOp::FromInt => (CVTSI2SD, &[]),
        };
        let (first, second) = match op {
            NumOp::Sqrt | NumOp::Floor | NumOp::Ceil | NumOp::FromInt => (UNWRITTEN, self.rm(a)),
            NumOp::And | NumOp::Or | NumOp::Xor => {
                (self.num_register(a, SCRATCH[0]), Rm::Register(self.num_register(b, SCRATCH[1])))
            }
            _ => (self.num_register(a, SCRATCH[0]), self.rm(b)),
        };
        let register = result.num_or_scratch();
        self.code.vex(vex, register, first, second, mode);
        self.copy(result, Place::Num(register));
    }
}

/// What an operation on integers does to the flags.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Keeps,
    /// They show whether its result is 0.
    ShowsZero,
    Changes,
}

/// Returns a sum or a difference as an address, which one instruction can work out into any register.
fn sum_as_address(op: IntOp, base: u8, other: Place) -> Option<Rm> {
    match (op, other) {
        (IntOp::Add, Place::Int(index)) => Some(Rm::Memory { base, index: Some((index, 0)), offset: 0 }),
        (IntOp::Add, _) => Some(Rm::at(base, other.immediate()?)),
        _ => Some(Rm::at(base, other.immediate()?.checked_neg()?)),
    }
}

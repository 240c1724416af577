//! Selects the instructions for an operation. Each must give exactly the bits that `evaluate` gives,
//! for the operands that the lowering can give it.

use skirmish_base::number::TOLERANCE;

use super::graph::*;
use super::selection::{Predicate, Selector, Temp};
use crate::{Binary, Op, Ty, Unary, Val};

const SIGN: u64 = 1 << 63;

pub fn double(x: f64) -> Operand {
    Operand::Constant(x.to_bits())
}

/// Returns the predicate of a comparison. Doubles that are compared for equality are never NaN, as `evaluate::fold` also assumes.
pub fn comparison(op: Binary, ty: Ty, a: Operand, b: Operand) -> Predicate {
    let (flag, flag_if_swapped) = match (op, ty) {
        (Binary::Eq, _) => (Flag::EQUAL, Flag::EQUAL),
        (Binary::Ne, _) => (Flag::NOT_EQUAL, Flag::NOT_EQUAL),
        // Only these two flags are clear for NaN.
        (Binary::Le, Ty::Num) => return Predicate::new(Test::CompareNum, Flag::NOT_BELOW, b, a),
        (_, Ty::Num) => return Predicate::new(Test::CompareNum, Flag::ABOVE, b, a),
        (Binary::Le, _) => (Flag::AT_MOST, Flag::AT_LEAST),
        (Binary::LtUnsigned, _) => (Flag::BELOW, Flag::ABOVE),
        _ => (Flag::LESS, Flag::GREATER),
    };
    let test = if ty == Ty::Num { Test::CompareNum } else { Test::Compare };
    match a {
        Operand::Constant(_) => Predicate::new(test, flag_if_swapped, b, a),
        _ => Predicate::new(test, flag, a, b),
    }
}

/// Returns a bound on the result of an operation on integers from the bounds on its operands, all taken as unsigned.
fn largest(op: Binary, a: u64, b: u64) -> u64 {
    let are_nonnegative = a.max(b) < SIGN;
    match op {
        Binary::And => a.min(b),
        Binary::AndNot | Binary::Shr => a,
        Binary::Or | Binary::Xor => u64::MAX >> (a | b | 1).leading_zeros(),
        Binary::Add => a.saturating_add(b),
        Binary::Mul => a.saturating_mul(b),
        Binary::Shl if b < 64 => a.saturating_mul(1 << b),
        Binary::Min if are_nonnegative => a.min(b),
        Binary::Min | Binary::Max => a.max(b),
        _ => u64::MAX,
    }
}

impl<'a> Selector<'a> {
    pub fn int(&mut self, op: IntOp, a: Operand, b: Operand) -> Operand {
        self.compute(Ty::Int, Operation::Int(op), &[a, b])
    }

    pub fn num(&mut self, op: NumOp, a: Operand, b: Operand) -> Operand {
        self.compute(Ty::Num, Operation::Num(op), &[a, b])
    }

    pub fn choose(&mut self, ty: Ty, predicate: Predicate, then: Operand, otherwise: Operand) -> Operand {
        let [a, b] = predicate.operands;
        self.compute(ty, Operation::Select(predicate.condition), &[a, b, then, otherwise])
    }

    pub fn truth(&mut self, predicate: Predicate) -> Temp<'a> {
        let operand = self.compute(Ty::Int, Operation::Truth(predicate.condition), &predicate.operands);
        Temp { predicate: Some(predicate), largest: 1, ..Temp::of(operand) }
    }

    pub fn op(&mut self, op: &Op, ty: Ty) -> Temp<'a> {
        match *op {
            Op::Unary(op, a) => self.unary(op, a),
            Op::Binary(op @ (Binary::Eq | Binary::Ne), a, Val::Int(0)) => {
                let predicate = self.predicate(a);
                self.truth(if op == Binary::Eq { predicate.negated() } else { predicate })
            }
            Op::Binary(op, a, b) if op.compares() => {
                self.truth(comparison(op, a.ty(), self.operand(a), self.operand(b)))
            }
            Op::Binary(Binary::And, a, b) => self.and(a, b),
            Op::Binary(Binary::Add, a, Val::Int(step)) if let Some((stored, earlier)) = self.advanced(a) => {
                let operand =
                    self.int(IntOp::Add, stored, Operand::Constant(step.wrapping_sub(earlier) as u64));
                Temp { largest: largest(Binary::Add, self.temp(a).largest, step as u64), ..Temp::of(operand) }
            }
            Op::Binary(op, a, b) if ty == Ty::Int => {
                let [a, b] = [a, b].map(|value| self.temp(value));
                let operand = self.on_ints(op, a.operand, b.operand);
                Temp { largest: largest(op, a.largest, b.largest), ..Temp::of(operand) }
            }
            Op::Binary(op, a, b) => Temp::of(self.on_doubles(op, self.operand(a), self.operand(b))),
            Op::Select(condition, a, b) => {
                let [a, b] = [a, b].map(|value| self.temp(value));
                let operand = self.choose(ty, self.predicate(condition), a.operand, b.operand);
                Temp { largest: a.largest.max(b.largest), ..Temp::of(operand) }
            }
            Op::Get(var) => {
                let operand = self.compute(ty, Operation::Move, &[Operand::Value(Value(var.0 as u32))]);
                Temp { largest: self.largest_in_variables[var.0].unwrap_or(u64::MAX), ..Temp::of(operand) }
            }
            Op::Load(array, index) => {
                let (address, index) = self.cell(array, index);
                let operand = self.compute(ty, Operation::Load(address), &[index]);
                Temp { largest: self.largest_cells[array.0], ..Temp::of(operand) }
            }
            Op::Running(..) => unreachable!("timers have been replaced by deadlines"),
            Op::Draw(ref draw) => self.draw(draw, None),
            Op::DrawIf(condition, ref draw) => self.draw(draw, Some(self.predicate(condition))),
            Op::Ask(question) => {
                Temp::of(self.compute(ty, Operation::CallRust(Import::Answer), &[self.operand(question)]))
            }
        }
    }

    /// One bit of a word can be tested without a shift, and any field of it moved to the lowest place without a copy.
    fn and(&mut self, a: Val, b: Val) -> Temp<'a> {
        let (mut left, right) = (self.operand(a), self.operand(b));
        let mut predicate = Predicate::new(Test::And, Flag::NOT_EQUAL, left, right);
        if let (Some(&Op::Binary(Binary::Shr, word, index)), Val::Int(1)) = (self.temp(a).definition, b) {
            let (word, index) = (self.operand(word), self.operand(index));
            predicate = match index {
                Operand::Constant(bit @ 0..31) => {
                    Predicate::new(Test::And, Flag::NOT_EQUAL, word, Operand::Constant(1 << bit))
                }
                _ => Predicate::new(Test::Bit, Flag::BELOW, word, index),
            };
        }
        if let (Some(&Op::Binary(Binary::Shr, word, Val::Int(shift @ 0..64))), Val::Int(mask)) =
            (self.temp(a).definition, b)
            && i64::from(mask.leading_zeros()) >= shift
        {
            left = self.int(IntOp::RotateRight, self.operand(word), Operand::Constant(shift as u64));
            if mask != 1 {
                predicate.operands[0] = left;
            }
        }
        let largest = largest(Binary::And, self.temp(a).largest, self.temp(b).largest);
        Temp { predicate: Some(predicate), largest, ..Temp::of(self.int(IntOp::And, left, right)) }
    }

    fn unary(&mut self, op: Unary, value: Val) -> Temp<'a> {
        let a = self.operand(value);
        Temp::of(match (op, value.ty()) {
            (Unary::Negate, Ty::Int) => self.int(IntOp::Sub, ZERO, a),
            (Unary::Negate, Ty::Num) => self.num(NumOp::Xor, a, Operand::Constant(SIGN)),
            (Unary::Abs, Ty::Int) => {
                let negated = self.int(IntOp::Sub, ZERO, a);
                self.choose(Ty::Int, comparison(Binary::Lt, Ty::Int, a, ZERO), negated, a)
            }
            (Unary::Abs, Ty::Num) => self.num(NumOp::And, a, Operand::Constant(!SIGN)),
            (Unary::Floor, _) => {
                let adjusted = self.num(NumOp::Add, a, double(TOLERANCE));
                self.num(NumOp::Floor, adjusted, ZERO)
            }
            (Unary::Ceil, _) => {
                let adjusted = self.num(NumOp::Sub, a, double(TOLERANCE));
                self.num(NumOp::Ceil, adjusted, ZERO)
            }
            (Unary::Round, _) => self.round(a),
            (Unary::Sqrt, _) => self.num(NumOp::Sqrt, a, ZERO),
            (Unary::ZeroIfTiny, _) => {
                self.choose(Ty::Num, comparison(Binary::Lt, Ty::Num, a, double(TOLERANCE)), ZERO, a)
            }
            (Unary::IsFinite, _) => {
                let nan_unless_finite = self.num(NumOp::Sub, a, a);
                return self.truth(Predicate::new(
                    Test::CompareNum,
                    Flag::ORDERED,
                    nan_unless_finite,
                    nan_unless_finite,
                ));
            }
            (Unary::ToInt, _) => self.int(IntOp::FromNum, a, ZERO),
            (Unary::ToNum(_), _) => self.num(NumOp::FromInt, a, ZERO),
            (Unary::CountOnes, _) => {
                return Temp { largest: 64, ..Temp::of(self.int(IntOp::CountOnes, a, ZERO)) };
            }
            (Unary::TrailingZeros, _) => {
                return Temp { largest: 64, ..Temp::of(self.int(IntOp::TrailingZeros, a, ZERO)) };
            }
        })
    }

    fn round(&mut self, a: Operand) -> Operand {
        let size = self.num(NumOp::And, a, Operand::Constant(!SIGN));
        let sign = self.num(NumOp::Xor, a, size);
        let whole = self.num(NumOp::Floor, size, ZERO);
        let fraction = self.num(NumOp::Sub, size, whole);
        let next = self.num(NumOp::Add, whole, double(1.0));
        let goes_up = comparison(Binary::Le, Ty::Num, double(0.5 - TOLERANCE), fraction);
        let rounded = self.choose(Ty::Num, goes_up, next, whole);
        self.num(NumOp::Or, rounded, sign)
    }

    fn on_ints(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        let op = match op {
            Binary::Add => IntOp::Add,
            Binary::Sub => IntOp::Sub,
            Binary::Mul => IntOp::Mul,
            Binary::Or => IntOp::Or,
            Binary::Xor => IntOp::Xor,
            Binary::AndNot => IntOp::AndNot,
            Binary::Shl => IntOp::Shl,
            Binary::Shr => IntOp::Shr,
            Binary::Deposit => IntOp::Deposit,
            // Both make the same comparison, so that a sort's exchange needs only one.
            Binary::Min => return self.choose(Ty::Int, comparison(Binary::Lt, Ty::Int, a, b), a, b),
            Binary::Max => return self.choose(Ty::Int, comparison(Binary::Lt, Ty::Int, a, b), b, a),
            Binary::Mod => return self.modulo(a, b),
            Binary::External => return self.compute(Ty::Int, Operation::CallRust(Import::External), &[a, b]),
            other => unreachable!("{other:?} gives no integer from integers here"),
        };
        self.int(op, a, b)
    }

    /// The lowering stops before a divisor of 0, and both are within 2^53, so the division cannot trap.
    fn modulo(&mut self, a: Operand, divisor: Operand) -> Operand {
        let remainder = self.int(IntOp::Remainder, a, divisor);
        let signs = self.int(IntOp::Xor, remainder, divisor);
        let wrapped = self.int(IntOp::Add, remainder, divisor);
        let unless_zero =
            self.choose(Ty::Int, comparison(Binary::Lt, Ty::Int, signs, ZERO), wrapped, remainder);
        self.choose(Ty::Int, comparison(Binary::Eq, Ty::Int, remainder, ZERO), ZERO, unless_zero)
    }

    fn on_doubles(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        let op = match op {
            Binary::Add => NumOp::Add,
            Binary::Sub => NumOp::Sub,
            Binary::Mul => NumOp::Mul,
            Binary::Div => NumOp::Div,
            Binary::Min => NumOp::Min,
            Binary::Max => NumOp::Max,
            Binary::Mod => return self.compute(Ty::Num, Operation::CallRust(Import::Modulo), &[a, b]),
            Binary::Pow => return self.compute(Ty::Num, Operation::CallRust(Import::Pow), &[a, b]),
            other => unreachable!("{other:?} gives no double"),
        };
        self.num(op, a, b)
    }
}

//! The pure operations, to the last bit as `ir::evaluate` defines them.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};
use skirmish_base::number::{self, SLACK};

use super::function::Translator;
use super::{calls, machine_type};
use crate::*;

impl Translator<'_> {
    pub fn op(&mut self, op: &Op, ty: Ty) -> Value {
        match *op {
            Op::Unary(op, a) => {
                let operand = self.value(a);
                self.unary(op, a.ty(), operand)
            }
            Op::Binary(op, a, b) => {
                let (left, right) = (self.value(a), self.value(b));
                self.binary(op, a.ty(), left, right)
            }
            Op::Select(condition, a, Val::Num(0.0)) if self.is_x86 => {
                let (condition, a) = (self.value(condition), self.value(a));
                let mask = self.mask(condition);
                self.b.ins().band(a, mask)
            }
            Op::Select(condition, a, b) => {
                let (condition, a, b) = (self.value(condition), self.value(a), self.value(b));
                self.select(condition, ty, a, b)
            }
            Op::Get(var) => self.b.use_var(self.vars[var.0]),
            Op::Load(array, index) => {
                let ((base, offset), flags) = (self.address(array, index), self.flags(array));
                self.b.ins().load(machine_type(ty), flags, base, offset)
            }
            Op::Running(..) => unreachable!("timers have become stamps"),
            Op::Draw(ref draw) => self.draw(draw, None),
            Op::DrawIf(condition, ref draw) => self.draw(draw, Some(condition)),
            Op::Ask(question) => {
                let arguments = [self.host, self.value(question), self.memory];
                self.call_for(calls::answer as *const (), &arguments, types::I64)
            }
        }
    }

    pub fn call_for(&mut self, function: *const (), arguments: &[Value], result: types::Type) -> Value {
        self.call_out(function, arguments, Some(result)).expect("a call with a result type has a result")
    }

    pub fn cast(&mut self, value: Value, to: types::Type) -> Value {
        self.b.ins().bitcast(to, MemFlagsData::new(), value)
    }

    /// On x86 doubles are selected by a mask, since Cranelift would branch. Other processors have an
    /// instruction for it, and Cranelift has no `bitselect` of doubles for them.
    fn select(&mut self, condition: Value, ty: Ty, a: Value, b: Value) -> Value {
        if ty == Ty::Int || !self.is_x86 {
            return self.b.ins().select(condition, a, b);
        }
        let mask = self.mask(condition);
        self.b.ins().bitselect(mask, a, b)
    }

    /// A double with every bit set if the condition holds, and else none.
    fn mask(&mut self, condition: Value) -> Value {
        let (all, none) = (self.int(-1), self.int(0));
        let bits = self.b.ins().select(condition, all, none);
        self.cast(bits, types::F64)
    }

    fn with_constant(&mut self, op: Binary, a: Value, constant: f64) -> Value {
        let constant = self.value(Val::Num(constant));
        self.binary(op, Ty::Num, a, constant)
    }

    fn unary(&mut self, op: Unary, ty: Ty, a: Value) -> Value {
        match (op, ty) {
            (Unary::Negate, Ty::Int) => self.b.ins().ineg(a),
            (Unary::Negate, Ty::Num) => self.b.ins().fneg(a),
            (Unary::Abs, Ty::Int) => self.b.ins().iabs(a),
            (Unary::Abs, Ty::Num) => self.b.ins().fabs(a),
            (Unary::Floor, _) => {
                let forgiven = self.with_constant(Binary::Add, a, SLACK);
                self.b.ins().floor(forgiven)
            }
            (Unary::Ceil, _) => {
                let forgiven = self.with_constant(Binary::Sub, a, SLACK);
                self.b.ins().ceil(forgiven)
            }
            (Unary::Round, _) => {
                let (size, half) = (self.b.ins().fabs(a), self.value(Val::Num(0.5 - SLACK)));
                let whole = self.b.ins().floor(size);
                let (fraction, next) =
                    (self.b.ins().fsub(size, whole), self.with_constant(Binary::Add, whole, 1.0));
                let goes_up = self.compare(Binary::Le, half, fraction);
                let rounded = self.select(goes_up, Ty::Num, next, whole);
                self.b.ins().fcopysign(rounded, a)
            }
            (Unary::Sqrt, _) => self.b.ins().sqrt(a),
            (Unary::Snap, _) => {
                let (is_small, zero) = (self.with_constant(Binary::Lt, a, SLACK), self.value(Val::Num(0.0)));
                self.select(is_small, Ty::Num, zero, a)
            }
            (Unary::IsFinite, _) => {
                let size = self.b.ins().fabs(a);
                self.with_constant(Binary::Lt, size, f64::INFINITY)
            }
            (Unary::ToInt, _) => self.b.ins().fcvt_to_sint_sat(types::I64, a),
            (Unary::ToNum(_), _) => self.b.ins().fcvt_from_sint(types::F64, a),
            (Unary::CountOnes, _) => self.b.ins().popcnt(a),
            (Unary::TrailingZeros, _) => self.b.ins().ctz(a),
        }
    }

    /// Gives a byte, not a word.
    pub fn compare(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let (of_ints, of_doubles) = match op {
            Binary::Eq => (IntCC::Equal, FloatCC::Equal),
            Binary::Ne => (IntCC::NotEqual, FloatCC::NotEqual),
            Binary::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Binary::Below => (IntCC::UnsignedLessThan, FloatCC::LessThan),
            _ => (IntCC::SignedLessThan, FloatCC::LessThan),
        };
        match self.b.func.dfg.value_type(a) {
            types::F64 => self.b.ins().fcmp(of_doubles, a, b),
            _ => self.b.ins().icmp(of_ints, a, b),
        }
    }

    pub fn binary(&mut self, op: Binary, ty: Ty, a: Value, b: Value) -> Value {
        match (op, ty) {
            (Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le | Binary::Below, _) => {
                let holds = self.compare(op, a, b);
                self.b.ins().uextend(types::I64, holds)
            }
            (Binary::Add, Ty::Int) => self.b.ins().iadd(a, b),
            (Binary::Add, Ty::Num) => self.b.ins().fadd(a, b),
            (Binary::Sub, Ty::Int) => self.b.ins().isub(a, b),
            (Binary::Sub, Ty::Num) => self.b.ins().fsub(a, b),
            (Binary::Mul, Ty::Int) => self.b.ins().imul(a, b),
            (Binary::Mul, Ty::Num) => self.b.ins().fmul(a, b),
            (Binary::Div, _) => self.b.ins().fdiv(a, b),
            (Binary::Mod, Ty::Int) => self.whole_modulo(a, b),
            (Binary::Mod, Ty::Num) => self.call_for(number::modulo as *const (), &[a, b], types::F64),
            (Binary::Pow, _) => self.call_for(number::pow as *const (), &[a, b], types::F64),
            (Binary::Min, Ty::Int) => self.b.ins().smin(a, b),
            (Binary::Max, Ty::Int) => self.b.ins().smax(a, b),
            // These two shapes become one instruction, where `fmin` and `fmax` would branch.
            (Binary::Min | Binary::Max, Ty::Num) => {
                let takes_first = if op == Binary::Min {
                    self.compare(Binary::Lt, a, b)
                } else {
                    self.compare(Binary::Lt, b, a)
                };
                self.b.ins().select(takes_first, a, b)
            }
            (Binary::And, _) => self.b.ins().band(a, b),
            (Binary::Or, _) => self.b.ins().bor(a, b),
            (Binary::Xor, _) => self.b.ins().bxor(a, b),
            (Binary::Without, _) => {
                let others = self.b.ins().bnot(b);
                self.b.ins().band(a, others)
            }
            (Binary::Shl, _) => self.b.ins().ishl(a, b),
            (Binary::Shr, _) => self.b.ins().ushr(a, b),
        }
    }

    /// The lowering stops before a divisor of 0, and both are within 2^53, so the division cannot trap.
    fn whole_modulo(&mut self, a: Value, divisor: Value) -> Value {
        let (rest, zero) = (self.b.ins().srem(a, divisor), self.int(0));
        let signs = self.b.ins().bxor(rest, divisor);
        let (differ, is_left) = (self.compare(Binary::Lt, signs, zero), self.compare(Binary::Ne, rest, zero));
        let (wraps, wrapped) = (self.b.ins().band(differ, is_left), self.b.ins().iadd(rest, divisor));
        self.b.ins().select(wraps, wrapped, rest)
    }
}

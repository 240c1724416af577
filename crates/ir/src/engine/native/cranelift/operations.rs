//! Translates operations. Each must give exactly the bits that `evaluate` gives.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};
use skirmish_base::number::TOLERANCE;

use super::calls::Import;
use super::function::Translator;
use super::machine_type;
use crate::*;

impl Translator<'_> {
    pub fn op(&mut self, op: &Op, ty: Ty) -> Value {
        match *op {
            Op::Unary(op, a) => {
                let operand = self.value(a);
                self.unary(op, a.ty(), operand)
            }
            Op::Binary(op, a, b) => {
                let left = self.value(a);
                let right = self.value(b);
                self.binary(op, a.ty(), left, right)
            }
            Op::Select(condition, a, Val::Num(0.0)) if self.is_x86 => {
                let condition = self.value(condition);
                let a = self.value(a);
                let mask = self.mask(condition);
                self.builder.ins().band(a, mask)
            }
            Op::Select(condition, a, b) => {
                let condition = self.value(condition);
                let a = self.value(a);
                let b = self.value(b);
                self.select(condition, ty, a, b)
            }
            Op::Get(var) => self.builder.use_var(self.vars[var.0]),
            Op::Load(array, index) => {
                let (base, offset) = self.address(array, index);
                let flags = self.flags(array);
                self.builder.ins().load(machine_type(ty), flags, base, offset)
            }
            Op::Running(..) => unreachable!("timers have been replaced by deadlines"),
            Op::Draw(ref draw) => self.draw(draw, None),
            Op::DrawIf(condition, ref draw) => self.draw(draw, Some(condition)),
            Op::Ask(question) => {
                let prompt = self.shared.layout.prompt.clone();
                let arguments = [
                    self.host,
                    self.value(question),
                    self.memory,
                    self.int_with(Binary::Add, self.memory, 8 * prompt.start as u64),
                    self.int(prompt.len() as i64),
                ];
                self.call_rust_for_value(Import::Answer, &arguments, types::I64)
            }
        }
    }

    pub fn call_rust_for_value(
        &mut self,
        function: Import,
        arguments: &[Value],
        result: types::Type,
    ) -> Value {
        self.call_rust(function, arguments, Some(result)).expect("a call with a result type has a result")
    }

    pub fn cast(&mut self, value: Value, to: types::Type) -> Value {
        self.builder.ins().bitcast(to, MemFlagsData::new(), value)
    }

    /// On x86 doubles are selected by a mask, since Cranelift would branch. Other processors have an
    /// instruction for it, and Cranelift has no `bitselect` of doubles for them.
    fn select(&mut self, condition: Value, ty: Ty, a: Value, b: Value) -> Value {
        if ty == Ty::Int || !self.is_x86 {
            return self.builder.ins().select(condition, a, b);
        }
        let mask = self.mask(condition);
        self.builder.ins().bitselect(mask, a, b)
    }

    /// Returns a double with every bit set if the condition holds, and with none set otherwise.
    fn mask(&mut self, condition: Value) -> Value {
        let ones = self.int(-1);
        let zeros = self.int(0);
        let bits = self.builder.ins().select(condition, ones, zeros);
        self.cast(bits, types::F64)
    }

    fn with_constant(&mut self, op: Binary, a: Value, constant: f64) -> Value {
        let constant = self.value(Val::Num(constant));
        self.binary(op, Ty::Num, a, constant)
    }

    fn unary(&mut self, op: Unary, ty: Ty, a: Value) -> Value {
        match (op, ty) {
            (Unary::Negate, Ty::Int) => self.builder.ins().ineg(a),
            (Unary::Negate, Ty::Num) => self.builder.ins().fneg(a),
            (Unary::Abs, Ty::Int) => self.builder.ins().iabs(a),
            (Unary::Abs, Ty::Num) => self.builder.ins().fabs(a),
            (Unary::Floor, _) => {
                let adjusted = self.with_constant(Binary::Add, a, TOLERANCE);
                self.builder.ins().floor(adjusted)
            }
            (Unary::Ceil, _) => {
                let adjusted = self.with_constant(Binary::Sub, a, TOLERANCE);
                self.builder.ins().ceil(adjusted)
            }
            (Unary::Round, _) => {
                let size = self.builder.ins().fabs(a);
                let half = self.value(Val::Num(0.5 - TOLERANCE));
                let whole = self.builder.ins().floor(size);
                let fraction = self.builder.ins().fsub(size, whole);
                let next = self.with_constant(Binary::Add, whole, 1.0);
                let goes_up = self.compare(Binary::Le, half, fraction);
                let rounded = self.select(goes_up, Ty::Num, next, whole);
                self.builder.ins().fcopysign(rounded, a)
            }
            (Unary::Sqrt, _) => self.builder.ins().sqrt(a),
            (Unary::ZeroIfTiny, _) => {
                let is_small = self.with_constant(Binary::Lt, a, TOLERANCE);
                let zero = self.value(Val::Num(0.0));
                self.select(is_small, Ty::Num, zero, a)
            }
            (Unary::IsFinite, _) => {
                let size = self.builder.ins().fabs(a);
                self.with_constant(Binary::Lt, size, f64::INFINITY)
            }
            (Unary::ToInt, _) => self.builder.ins().fcvt_to_sint_sat(types::I64, a),
            (Unary::ToNum(_), _) => self.builder.ins().fcvt_from_sint(types::F64, a),
            (Unary::CountOnes, _) => self.builder.ins().popcnt(a),
            (Unary::TrailingZeros, _) => self.builder.ins().ctz(a),
        }
    }

    /// The result is a byte, not a 64-bit word.
    pub fn compare(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let (of_ints, of_doubles) = match op {
            Binary::Eq => (IntCC::Equal, FloatCC::Equal),
            Binary::Ne => (IntCC::NotEqual, FloatCC::NotEqual),
            Binary::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Binary::LtUnsigned => (IntCC::UnsignedLessThan, FloatCC::LessThan),
            _ => (IntCC::SignedLessThan, FloatCC::LessThan),
        };
        match self.builder.func.dfg.value_type(a) {
            types::F64 => self.builder.ins().fcmp(of_doubles, a, b),
            _ => self.builder.ins().icmp(of_ints, a, b),
        }
    }

    pub fn binary(&mut self, op: Binary, ty: Ty, a: Value, b: Value) -> Value {
        match (op, ty) {
            (Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le | Binary::LtUnsigned, _) => {
                let holds = self.compare(op, a, b);
                self.builder.ins().uextend(types::I64, holds)
            }
            (Binary::Add, Ty::Int) => self.builder.ins().iadd(a, b),
            (Binary::Add, Ty::Num) => self.builder.ins().fadd(a, b),
            (Binary::Sub, Ty::Int) => self.builder.ins().isub(a, b),
            (Binary::Sub, Ty::Num) => self.builder.ins().fsub(a, b),
            (Binary::Mul, Ty::Int) => self.builder.ins().imul(a, b),
            (Binary::Mul, Ty::Num) => self.builder.ins().fmul(a, b),
            (Binary::Div, _) => self.builder.ins().fdiv(a, b),
            (Binary::Mod, Ty::Int) => self.integer_modulo(a, b),
            (Binary::Mod, Ty::Num) => self.call_rust_for_value(Import::Modulo, &[a, b], types::F64),
            (Binary::Pow, _) => self.call_rust_for_value(Import::Pow, &[a, b], types::F64),
            (Binary::Deposit, _) => self.call_rust_for_value(Import::Deposit, &[a, b], types::I64),
            (Binary::External, _) => {
                let function = self.import(Import::ExternalFunction);
                self.call_rust_for_value(Import::CallExternal, &[function, a, b], types::I64)
            }
            (Binary::Min, Ty::Int) => self.builder.ins().smin(a, b),
            (Binary::Max, Ty::Int) => self.builder.ins().smax(a, b),
            // Cranelift turns this pattern into one instruction, whereas `fmin` and `fmax` would branch.
            (Binary::Min | Binary::Max, Ty::Num) => {
                let takes_first = if op == Binary::Min {
                    self.compare(Binary::Lt, a, b)
                } else {
                    self.compare(Binary::Lt, b, a)
                };
                self.builder.ins().select(takes_first, a, b)
            }
            (Binary::And, _) => self.builder.ins().band(a, b),
            (Binary::Or, _) => self.builder.ins().bor(a, b),
            (Binary::Xor, _) => self.builder.ins().bxor(a, b),
            (Binary::AndNot, _) => {
                let others = self.builder.ins().bnot(b);
                self.builder.ins().band(a, others)
            }
            (Binary::Shl, _) => self.builder.ins().ishl(a, b),
            (Binary::Shr, _) => self.builder.ins().ushr(a, b),
        }
    }

    /// The lowering stops before a divisor of 0, and both are within 2^53, so the division cannot trap.
    fn integer_modulo(&mut self, a: Value, divisor: Value) -> Value {
        let remainder = self.builder.ins().srem(a, divisor);
        let zero = self.int(0);
        let signs = self.builder.ins().bxor(remainder, divisor);
        let differ = self.compare(Binary::Lt, signs, zero);
        let is_nonzero = self.compare(Binary::Ne, remainder, zero);
        let wraps = self.builder.ins().band(differ, is_nonzero);
        let wrapped = self.builder.ins().iadd(remainder, divisor);
        self.builder.ins().select(wraps, wrapped, remainder)
    }
}

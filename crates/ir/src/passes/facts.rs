//! What is known about each temp at one point in the code, and the simplifications that follow from it.

use super::bounds::Bounds;
use super::ranges::MAX_EXACT;
use crate::evaluate::fold;
use crate::*;

pub enum Simplified {
    Value(Val),
    Op(Op),
}

pub struct Facts {
    /// The operation that defined each temp, if it is arithmetic or a select.
    definitions: Vec<Option<Op>>,
    bounds: Vec<Bounds>,
    /// An undo log of the bounds that branch conditions have narrowed.
    narrowed: Vec<(usize, Bounds)>,
}

impl Facts {
    pub fn new(temps: usize) -> Facts {
        Facts { definitions: vec![None; temps], bounds: vec![Bounds::ANY; temps], narrowed: Vec::new() }
    }

    /// Makes room for temps that have been added to the function.
    pub fn grow(&mut self, temps: usize) {
        self.definitions.resize(temps, None);
        self.bounds.resize(temps, Bounds::ANY);
    }

    pub fn bounds(&self, value: Val) -> Bounds {
        match value {
            Val::Int(n) => Bounds::exactly(n),
            Val::Temp(id, Ty::Int) => self.bounds[id as usize],
            _ => Bounds::ANY,
        }
    }

    pub fn definition(&self, value: Val) -> Option<&Op> {
        if let Val::Temp(id, _) = value { self.definitions[id as usize].as_ref() } else { None }
    }

    pub fn integer_definition(&self, value: Val) -> Option<(Binary, Val, Val)> {
        match self.definition(value) {
            Some(&Op::Binary(op, a, b)) if a.ty() == Ty::Int => Some((op, a, b)),
            _ => None,
        }
    }

    pub fn define(&mut self, temp: Val, op: &Op, bounds: Bounds) {
        if let Val::Temp(id, _) = temp {
            self.bounds[id as usize] = bounds;
            self.definitions[id as usize] =
                matches!(op, Op::Unary(..) | Op::Binary(..) | Op::Select(..)).then(|| op.clone());
        }
    }

    pub fn bounds_of(&self, op: &Op) -> Bounds {
        let up_to = |high: i64| Bounds { low: 0, high };
        match *op {
            Op::Binary(op, a, b) if a.ty() == Ty::Int => {
                Bounds::of_binary(op, self.bounds(a), self.bounds(b))
            }
            Op::Binary(op, ..) if op.compares() => up_to(1),
            Op::Unary(Unary::CountOnes | Unary::TrailingZeros, _) => up_to(64),
            Op::Select(_, a, b) => self.bounds(a).join(self.bounds(b)),
            Op::Draw(ref draw) | Op::DrawIf(_, ref draw) => match draw {
                Draw::Below(bound) if self.bounds(*bound).low >= 0 => {
                    up_to(self.bounds(*bound).high.max(1) - 1)
                }
                Draw::Chance(_) => up_to(1),
                Draw::Choose(weights) => up_to(weights.len() as i64 - 1),
                _ => Bounds::ANY,
            },
            _ => Bounds::ANY,
        }
    }

    /// Returns a position in the undo log, to pass to `forget_since`.
    pub fn mark(&self) -> usize {
        self.narrowed.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        self.narrowed.drain(mark..).rev().for_each(|(id, bounds)| self.bounds[id] = bounds);
    }

    fn narrow(&mut self, value: Val, to: Bounds) {
        let old = self.bounds(value);
        let new = self.bounds(value).intersect(to);
        if let Val::Temp(id, Ty::Int) = value
            && new != old
            && new.low <= new.high
        {
            self.narrowed.push((id as usize, std::mem::replace(&mut self.bounds[id as usize], new)));
        }
    }

    /// Assumes that `a + gap <= b`.
    fn order(&mut self, a: Val, gap: i64, b: Val) {
        self.narrow(a, Bounds { high: self.bounds(b).high.saturating_sub(gap), ..Bounds::ANY });
        self.narrow(b, Bounds { low: self.bounds(a).low.saturating_add(gap), ..Bounds::ANY });
    }

    pub fn assume(&mut self, condition: Val, truth: bool) {
        let before = self.bounds(condition);
        if before.truth().is_some() {
            return;
        }
        self.narrow(condition, if truth { before.except(0) } else { Bounds::exactly(0) });
        // Operands are followed only if the bounds record the assumption. Otherwise a chain of conditions
        // that share operands could take exponential time.
        let is_remembered = self.bounds(condition).truth().is_some();
        match (self.integer_definition(condition), truth) {
            (Some((Binary::Lt, a, b)), true) | (Some((Binary::Le, b, a)), false) => self.order(a, 1, b),
            (Some((Binary::Le, a, b)), true) | (Some((Binary::Lt, b, a)), false) => self.order(a, 0, b),
            (Some((op @ (Binary::Eq | Binary::Ne), a, Val::Int(0))), _) => {
                self.assume(a, truth == (op == Binary::Ne))
            }
            (Some((Binary::Eq, a, b)), true) | (Some((Binary::Ne, a, b)), false) => {
                self.narrow(a, self.bounds(b))
            }
            (Some((Binary::And, a, b)), true) | (Some((Binary::Or, a, b)), false) if is_remembered => {
                [a, b].into_iter().for_each(|part| self.assume(part, truth))
            }
            _ => {}
        }
    }

    /// Strips comparisons with 0 from a condition. Also returns whether the result is negated.
    pub fn strip_zero_tests(&self, condition: Val) -> (Val, bool) {
        match self.integer_definition(condition) {
            Some((op @ (Binary::Eq | Binary::Ne), tested, Val::Int(0))) => {
                let (stripped, is_negated) = self.strip_zero_tests(tested);
                (stripped, is_negated != (op == Binary::Eq))
            }
            _ => (condition, false),
        }
    }

    /// Rewrites `(word >> bit) & 1` as a test that needs no shift.
    pub fn bit_test(&self, truth: Val) -> Option<Op> {
        let (Binary::And, shifted, Val::Int(1)) = self.integer_definition(truth)? else { return None };
        let (Binary::Shr, word, Val::Int(bit @ 0..31)) = self.integer_definition(shifted)? else {
            return None;
        };
        Some(Op::Binary(Binary::And, word, Val::Int(1 << bit)))
    }

    pub fn simplify(&self, op: &Op) -> Option<Simplified> {
        let constant = || self.bounds_of(op).constant().filter(|_| op.is_pure()).map(Val::Int);
        if let Some(value) = fold(op).or_else(constant) {
            return Some(Simplified::Value(value));
        }
        match *op {
            Op::Binary(op, a, b) if a.ty() == Ty::Int => self.simplify_binary(op, a, b),
            Op::Binary(op @ (Binary::Lt | Binary::Le), a, b) => {
                self.without_division(op, a, b).map(Simplified::Op)
            }
            Op::Select(condition, a, b) => self.simplify_select(condition, a, b),
            Op::Unary(Unary::ToNum(_), whole) => match *self.definition(whole)? {
                Op::Unary(Unary::ToInt, number) => Some(Simplified::Value(number)),
                _ => None,
            },
            _ => None,
        }
    }

    fn simplify_select(&self, condition: Val, a: Val, b: Val) -> Option<Simplified> {
        let condition_bounds = self.bounds(condition);
        let (stripped, is_negated) = self.strip_zero_tests(condition);
        Some(match (condition_bounds.truth(), a, b) {
            (Some(truth), ..) => Simplified::Value(if truth { a } else { b }),
            (_, Val::Int(1), Val::Int(0)) => Simplified::Op(Op::Binary(Binary::Ne, condition, b)),
            (_, Val::Int(0), Val::Int(1)) => Simplified::Op(Op::Binary(Binary::Eq, condition, a)),
            (_, _, Val::Int(0)) if a == condition => Simplified::Value(a),
            (_, _, Val::Int(0)) if condition_bounds.is_boolean() && self.bounds(a).is_boolean() => {
                Simplified::Op(Op::Binary(Binary::And, condition, a))
            }
            _ if is_negated => Simplified::Op(Op::Select(stripped, b, a)),
            _ if stripped != condition => Simplified::Op(Op::Select(stripped, a, b)),
            _ => match (self.definition(a), self.definition(b)) {
                (Some(&Op::Select(same, a, _)), _) if same == condition => {
                    Simplified::Op(Op::Select(same, a, b))
                }
                (_, Some(&Op::Select(same, _, b))) if same == condition => {
                    Simplified::Op(Op::Select(same, a, b))
                }
                _ => return None,
            },
        })
    }

    fn simplify_binary(&self, op: Binary, a: Val, b: Val) -> Option<Simplified> {
        use Binary::*;
        let x = self.bounds(a);
        let y = self.bounds(b);
        let value = Simplified::Value;
        let binary = |op, a, b| Simplified::Op(Op::Binary(op, a, b));
        Some(match (op, self.integer_definition(a), b) {
            (Add | Mul | And | Or | Eq | Ne, ..) if a.bits().is_some() => binary(op, b, a),
            (Min, ..) if x.high <= y.low => value(a),
            (Min, ..) if y.high <= x.low => value(b),
            (Max, ..) if y.high <= x.low => value(a),
            (Max, ..) if x.high <= y.low => value(b),
            (And, _, Val::Int(mask)) if x.bits() & !mask == 0 => value(a),
            (And, Some((And, inner, other)), _) if inner == b || other == b => value(a),
            (And, ..) if matches!(self.integer_definition(b), Some((And, inner, other)) if inner == a || other == a) => {
                value(b)
            }
            (And, Some((And, word, Val::Int(inner))), Val::Int(mask)) => {
                binary(And, word, Val::Int(inner & mask))
            }
            (Add, Some((Add, base, Val::Int(inner))), Val::Int(outer)) => {
                binary(Add, base, inner.wrapping_add(outer).into())
            }
            (Le, _, Val::Int(0)) if x.low >= 0 => binary(Eq, a, b),
            (AndNot, _, Val::Int(mask)) => binary(And, a, Val::Int(!mask)),
            (Lt, _, _) if a == Val::Int(0) && y.low >= 0 => binary(Ne, b, a),
            (Ne, _, Val::Int(0)) if x.is_boolean() => value(a),
            (Eq, Some((Eq, a, b)), Val::Int(0)) => binary(Ne, a, b),
            (Eq, Some((Ne, a, b)), Val::Int(0)) => binary(Eq, a, b),
            (Eq, Some((Lt, a, b)), Val::Int(0)) => binary(Le, b, a),
            (Eq, Some((Le, a, b)), Val::Int(0)) => binary(Lt, b, a),
            _ => return None,
        })
    }

    /// Removes the division from a comparison of `numerator / divisor` with a constant. For a positive
    /// constant divisor the quotient is monotonic, so bisection can find the smallest numerator that flips
    /// the comparison.
    fn without_division(&self, op: Binary, a: Val, b: Val) -> Option<Op> {
        let (quotient, is_first) = if b.bits().is_some() { (a, true) } else { (b, false) };
        let &Op::Binary(Binary::Div, numerator, Val::Num(divisor @ f64::MIN_POSITIVE..f64::INFINITY)) =
            self.definition(quotient)?
        else {
            return None;
        };
        let is_flipped = |numerator: f64| {
            let [a, b] =
                [a, b].map(|side| if side == quotient { Val::Num(numerator / divisor) } else { side });
            binary(op, a, b) == Some((!is_first).into())
        };
        if is_flipped(0.0) || !is_flipped(MAX_EXACT) {
            return None;
        }
        // Doubles that are not negative have the same order as their bits.
        let mut low = 0;
        let mut high = MAX_EXACT.to_bits();
        while high - low > 1 {
            let middle = low.midpoint(high);
            *if is_flipped(f64::from_bits(middle)) { &mut high } else { &mut low } = middle;
        }
        let (numerator, least) = match self.definition(numerator) {
            Some(&Op::Unary(Unary::ToNum(_), whole)) => (whole, Val::Int(f64::from_bits(high).ceil() as i64)),
            _ => (numerator, Val::Num(f64::from_bits(high))),
        };
        Some(if is_first {
            Op::Binary(Binary::Lt, numerator, least)
        } else {
            Op::Binary(Binary::Le, least, numerator)
        })
    }
}

//! What is known of each temp at one point in the code, and the cheaper operations that this allows.

use super::bounds::Bounds;
use super::ranges::EXACT;
use crate::evaluate::fold;
use crate::*;

pub enum Cheaper {
    Value(Val),
    Op(Op),
}

pub struct Facts {
    /// How each temp was computed, if by a pure operation on others.
    origins: Vec<Option<Op>>,
    bounds: Vec<Bounds>,
    /// What the branches that lead here have narrowed, as it was before.
    narrowed: Vec<(usize, Bounds)>,
}

impl Facts {
    pub fn new(temps: usize) -> Facts {
        Facts { origins: vec![None; temps], bounds: vec![Bounds::ANY; temps], narrowed: Vec::new() }
    }

    pub fn bounds(&self, value: Val) -> Bounds {
        match value {
            Val::Int(n) => Bounds::exactly(n),
            Val::Temp(id, Ty::Int) => self.bounds[id as usize],
            _ => Bounds::ANY,
        }
    }

    pub fn origin(&self, value: Val) -> Option<&Op> {
        if let Val::Temp(id, _) = value { self.origins[id as usize].as_ref() } else { None }
    }

    fn of_integers(&self, value: Val) -> Option<(Binary, Val, Val)> {
        match self.origin(value) {
            Some(&Op::Binary(op, a, b)) if a.ty() == Ty::Int => Some((op, a, b)),
            _ => None,
        }
    }

    pub fn define(&mut self, temp: Val, op: &Op, bounds: Bounds) {
        if let Val::Temp(id, _) = temp {
            self.bounds[id as usize] = bounds;
            self.origins[id as usize] =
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

    /// For `forget_since`.
    pub fn mark(&self) -> usize {
        self.narrowed.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        self.narrowed.drain(mark..).rev().for_each(|(id, bounds)| self.bounds[id] = bounds);
    }

    fn narrow(&mut self, value: Val, to: Bounds) {
        let (old, new) = (self.bounds(value), self.bounds(value).within(to));
        if let Val::Temp(id, Ty::Int) = value
            && new != old
            && new.low <= new.high
        {
            self.narrowed.push((id as usize, std::mem::replace(&mut self.bounds[id as usize], new)));
        }
    }

    /// `a + gap <= b`.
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
        // Where the condition cannot remember it, a chain of them could be followed many times over.
        let is_remembered = self.bounds(condition).truth().is_some();
        match (self.of_integers(condition), truth) {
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

    /// A condition that is as good for a branch, and whether it is the opposite.
    pub fn plainest(&self, condition: Val) -> (Val, bool) {
        match self.of_integers(condition) {
            Some((op @ (Binary::Eq | Binary::Ne), tested, Val::Int(0))) => {
                let (plainest, is_opposite) = self.plainest(tested);
                (plainest, is_opposite != (op == Binary::Eq))
            }
            _ => (condition, false),
        }
    }

    /// For a truth that is one fixed bit of a word, a test of the word that needs no shift.
    pub fn bit_test(&self, truth: Val) -> Option<Op> {
        let (Binary::And, shifted, Val::Int(1)) = self.of_integers(truth)? else { return None };
        let (Binary::Shr, word, Val::Int(bit @ 0..31)) = self.of_integers(shifted)? else { return None };
        Some(Op::Binary(Binary::And, word, Val::Int(1 << bit)))
    }

    pub fn cheaper(&self, op: &Op) -> Option<Cheaper> {
        let constant = || self.bounds_of(op).only().filter(|_| op.is_pure()).map(Val::Int);
        if let Some(value) = fold(op).or_else(constant) {
            return Some(Cheaper::Value(value));
        }
        match *op {
            Op::Binary(op, a, b) if a.ty() == Ty::Int => self.cheaper_binary(op, a, b),
            Op::Binary(op @ (Binary::Lt | Binary::Le), a, b) => {
                self.without_division(op, a, b).map(Cheaper::Op)
            }
            Op::Select(condition, a, b) => self.cheaper_select(condition, a, b),
            _ => None,
        }
    }

    fn cheaper_select(&self, condition: Val, a: Val, b: Val) -> Option<Cheaper> {
        let (own, (plainest, is_opposite)) = (self.bounds(condition), self.plainest(condition));
        Some(match (own.truth(), a, b) {
            (Some(truth), ..) => Cheaper::Value(if truth { a } else { b }),
            (_, Val::Int(1), Val::Int(0)) => Cheaper::Op(Op::Binary(Binary::Ne, condition, b)),
            (_, Val::Int(0), Val::Int(1)) => Cheaper::Op(Op::Binary(Binary::Eq, condition, a)),
            (_, _, Val::Int(0)) if a == condition => Cheaper::Value(a),
            (_, _, Val::Int(0)) if own.is_truth() && self.bounds(a).is_truth() => {
                Cheaper::Op(Op::Binary(Binary::And, condition, a))
            }
            _ if is_opposite => Cheaper::Op(Op::Select(plainest, b, a)),
            _ if plainest != condition => Cheaper::Op(Op::Select(plainest, a, b)),
            _ => match (self.origin(a), self.origin(b)) {
                (Some(&Op::Select(same, a, _)), _) if same == condition => {
                    Cheaper::Op(Op::Select(same, a, b))
                }
                (_, Some(&Op::Select(same, _, b))) if same == condition => {
                    Cheaper::Op(Op::Select(same, a, b))
                }
                _ => return None,
            },
        })
    }

    fn cheaper_binary(&self, op: Binary, a: Val, b: Val) -> Option<Cheaper> {
        use Binary::*;
        let (x, y) = (self.bounds(a), self.bounds(b));
        let (value, binary) = (Cheaper::Value, |op, a, b| Cheaper::Op(Op::Binary(op, a, b)));
        Some(match (op, self.of_integers(a), b) {
            (Add | Mul | And | Or | Eq | Ne, ..) if a.bits().is_some() => binary(op, b, a),
            (Min, ..) if x.high <= y.low => value(a),
            (Min, ..) if y.high <= x.low => value(b),
            (Max, ..) if y.high <= x.low => value(a),
            (Max, ..) if x.high <= y.low => value(b),
            (And, _, Val::Int(mask)) if x.bits() & !mask == 0 => value(a),
            (And, Some((And, own, other)), _) if own == b || other == b => value(a),
            (And, ..) if matches!(self.of_integers(b), Some((And, own, other)) if own == a || other == a) => {
                value(b)
            }
            (And, Some((And, word, Val::Int(own))), Val::Int(mask)) => {
                binary(And, word, Val::Int(own & mask))
            }
            (Le, _, Val::Int(0)) if x.low >= 0 => binary(Eq, a, b),
            (Without, _, Val::Int(mask)) => binary(And, a, Val::Int(!mask)),
            (Lt, _, _) if a == Val::Int(0) && y.low >= 0 => binary(Ne, b, a),
            (Ne, _, Val::Int(0)) if x.is_truth() => value(a),
            (Eq, Some((Eq, a, b)), Val::Int(0)) => binary(Ne, a, b),
            (Eq, Some((Ne, a, b)), Val::Int(0)) => binary(Eq, a, b),
            (Eq, Some((Lt, a, b)), Val::Int(0)) => binary(Le, b, a),
            (Eq, Some((Le, a, b)), Val::Int(0)) => binary(Lt, b, a),
            _ => return None,
        })
    }

    /// A quotient by a constant above 0 never falls as its top rises. So comparing it with a constant is
    /// comparing its top with the least one that tips the comparison, which bisection finds.
    fn without_division(&self, op: Binary, a: Val, b: Val) -> Option<Op> {
        let (quotient, is_first) = if b.bits().is_some() { (a, true) } else { (b, false) };
        let &Op::Binary(Binary::Div, top, Val::Num(divisor @ f64::MIN_POSITIVE..f64::INFINITY)) =
            self.origin(quotient)?
        else {
            return None;
        };
        let is_tipped = |top: f64| {
            let [a, b] = [a, b].map(|side| if side == quotient { Val::Num(top / divisor) } else { side });
            binary(op, a, b) == Some((!is_first).into())
        };
        if is_tipped(0.0) || !is_tipped(EXACT) {
            return None;
        }
        // Doubles from 0 up are in the order of their bits.
        let (mut low, mut high) = (0, EXACT.to_bits());
        while high - low > 1 {
            let middle = low.midpoint(high);
            *if is_tipped(f64::from_bits(middle)) { &mut high } else { &mut low } = middle;
        }
        let (top, least) = match self.origin(top) {
            Some(&Op::Unary(Unary::ToNum(_), whole)) => (whole, Val::Int(f64::from_bits(high).ceil() as i64)),
            _ => (top, Val::Num(f64::from_bits(high))),
        };
        Some(if is_first { Op::Binary(Binary::Lt, top, least) } else { Op::Binary(Binary::Le, least, top) })
    }
}

//! Holds whole numbers in integers, and drops the tests that their ranges settle.

use std::collections::BTreeMap;

use super::ranges::{Cell, EXACT, FunctionRanges, Range, Ranges};
use super::rewrite::{Out, Substitutes, rewrite};
use crate::*;

/// Doubles add 2^37 of these without rounding, which is far more than a batch adds to one cell.
const LARGEST_TALLIED: f64 = 65_536.0;

pub fn use_integers(program: &mut Program, speculate: bool) {
    let ranges = Ranges::find(program, speculate);
    for (array, cell) in program.arrays.iter_mut().zip(&ranges.arrays) {
        if array.ty == Ty::Num && cell.range.fits_integer() {
            array.ty = Ty::Int;
            array.start.iter_mut().for_each(|value| *value = unary(Unary::ToInt, *value).unwrap_or(*value));
        }
    }
    let tallies = whole_tallies(program, &ranges);
    for (function, own) in program.functions.iter_mut().zip(&ranges.functions) {
        let mut pass =
            Pass { ranges: &ranges, tallies: &tallies, own, substitutes: Substitutes::new(function) };
        for (parameter, cell) in function.parameters.iter_mut().zip(&own.parameters) {
            pass.retype(parameter, cell);
        }
        function.results.iter_mut().zip(&own.results).for_each(|(ty, cell)| *ty = held(*ty, cell));
        function.vars.iter_mut().zip(&own.vars).for_each(|(var, cell)| var.ty = held(var.ty, cell));
        rewrite(function, &mut |stmt, out| pass.statement(stmt, out));
    }
}

/// Gives a twin of integers to each tally of doubles that takes only small whole numbers.
fn whole_tallies(program: &mut Program, ranges: &Ranges) -> BTreeMap<ArrayId, ArrayId> {
    let mut is_small = BTreeMap::new();
    for (function, own) in program.functions.iter().zip(&ranges.functions) {
        walk(&function.body, &mut |stmt| match *stmt {
            Stmt::Tally(array, _, amount) if amount.ty() == Ty::Num => {
                let range = own.of(amount);
                *is_small.entry(array).or_insert(true) &=
                    range.is_empty() || range.fits_integer() && range.size() <= LARGEST_TALLIED;
            }
            _ => {}
        });
    }
    let twin = |(array, _): (ArrayId, bool)| {
        let (Array { name, start, .. }, twin) = (&program.arrays[array.0], ArrayId(program.arrays.len()));
        let (name, start) = (format!("whole {name}"), vec![Val::Int(0); start.len()]);
        program.transfers.push(Transfer { from: (twin, 0), to: (array, 0), cells: start.len(), times: 1 });
        program.arrays.push(Array { name, ty: Ty::Int, purpose: Purpose::Tally, start });
        (array, twin)
    };
    is_small.into_iter().filter(|(_, is_small)| *is_small).map(twin).collect()
}

fn held(ty: Ty, cell: &Cell) -> Ty {
    if ty == Ty::Num { cell.range.ty() } else { ty }
}

fn convert(value: Val, ty: Ty, out: &mut Out) -> Val {
    match (value.ty(), ty) {
        (Ty::Int, Ty::Num) => out.compute(ty, Op::Unary(Unary::ToNum(EXACT), value)),
        (Ty::Num, Ty::Int) => out.compute(ty, Op::Unary(Unary::ToInt, value)),
        _ => value,
    }
}

/// Stops the program if `value`, which is in `actual`, is not also in `assumed`.
fn guard(value: Val, actual: Range, assumed: Range, out: &mut Out) {
    let [low, high] = [assumed.low, assumed.high].map(|end| convert(Val::Num(end), value.ty(), out));
    let holds = match (actual.low < assumed.low, actual.high > assumed.high, value.ty()) {
        (false, false, _) => return,
        (true, false, _) => out.int(Binary::Le, low, value),
        (false, true, _) => out.int(Binary::Le, value, high),
        (true, true, Ty::Int) => {
            let (offset, width) = (out.int(Binary::Sub, value, low), out.int(Binary::Sub, high, low));
            let bound = out.int(Binary::Add, width, 1);
            out.int(Binary::Below, offset, bound)
        }
        (true, true, Ty::Num) => {
            let (above, below) = (out.int(Binary::Le, low, value), out.int(Binary::Le, value, high));
            out.int(Binary::And, above, below)
        }
    };
    out.push(Stmt::Require(holds, OUT_OF_RANGE));
}

struct Pass<'a> {
    ranges: &'a Ranges,
    tallies: &'a BTreeMap<ArrayId, ArrayId>,
    own: &'a FunctionRanges,
    substitutes: Substitutes,
}

impl Pass<'_> {
    fn retype(&mut self, temp: &mut Val, cell: &Cell) {
        if let Val::Temp(id, ty) = *temp {
            self.substitutes.insert(*temp, Val::Temp(id, held(ty, cell)));
            *temp = self.substitutes.get(*temp);
        }
    }

    /// An operand of the old program, as `ty` in the new.
    fn read(&self, value: Val, ty: Ty, out: &mut Out) -> Val {
        convert(self.substitutes.get(value), ty, out)
    }

    fn fits(&self, value: Val) -> bool {
        value.ty() == Ty::Int || self.own.of(value).fits_integer()
    }

    /// The type in which to compute with all of these.
    fn common(&self, values: &[Val]) -> Ty {
        if values.iter().all(|value| self.fits(*value)) { Ty::Int } else { Ty::Num }
    }

    fn pass_into(&self, value: &mut Val, cell: &Cell, out: &mut Out) {
        let (old, ty) = (*value, held(value.ty(), cell));
        *value = self.read(old, ty, out);
        if old.ty() == Ty::Num {
            guard(*value, self.own.of(old), cell.range, out);
        }
    }

    fn statement(&mut self, mut stmt: Stmt, out: &mut Out) {
        match &mut stmt {
            Stmt::Let(result, op) => {
                let value = self.op(*result, op, out);
                return self.substitutes.insert(*result, value);
            }
            Stmt::Declare(var, value) | Stmt::Set(var, value) => {
                self.pass_into(value, &self.own.vars[var.0], out)
            }
            Stmt::Store(array, index, value) => {
                *index = self.substitutes.get(*index);
                self.pass_into(value, &self.ranges.arrays[array.0], out);
            }
            Stmt::Tally(array, index, amount) if self.tallies.contains_key(array) => {
                *array = self.tallies[array];
                [*index, *amount] = [*index, *amount].map(|value| self.read(value, Ty::Int, out));
            }
            Stmt::Call { function, arguments, results } => {
                let callee = &self.ranges.functions[function.0];
                arguments
                    .iter_mut()
                    .zip(&callee.parameters)
                    .for_each(|(value, cell)| self.pass_into(value, cell, out));
                results.iter_mut().zip(&callee.results).for_each(|(result, cell)| self.retype(result, cell));
            }
            Stmt::Return(values) => values
                .iter_mut()
                .zip(&self.own.results)
                .for_each(|(value, cell)| self.pass_into(value, cell, out)),
            other => other.each_operand(|value| *value = self.read(*value, value.ty(), out)),
        }
        out.push(stmt);
    }

    fn op(&self, result: Val, op: &mut Op, out: &mut Out) -> Val {
        match *op {
            Op::Unary(Unary::ToNum(_), a) => self.substitutes.get(a),
            Op::Unary(Unary::ToInt, a) => self.read(a, Ty::Int, out),
            Op::Unary(op, a) if a.ty() == Ty::Num => self.unary(result, op, a, out),
            Op::Binary(op, a, b) if a.ty() == Ty::Num && op.compares() => self.comparison(op, a, b, out),
            Op::Binary(op, a, b) if a.ty() == Ty::Num => self.binary(result, op, a, b, out),
            Op::Select(condition, a, b) => {
                let ty = self.common(&[a, b]);
                let select =
                    Op::Select(self.substitutes.get(condition), self.read(a, ty, out), self.read(b, ty, out));
                out.compute(ty, select)
            }
            Op::Get(var) => out.compute(out.function.vars[var.0].ty, op.clone()),
            Op::Load(array, index) => out.compute(
                held(result.ty(), &self.ranges.arrays[array.0]),
                Op::Load(array, self.substitutes.get(index)),
            ),
            Op::Draw(Draw::Choose(ref weights)) => {
                let total: f64 = weights.iter().map(|weight| self.own.of(*weight).high.max(0.0)).sum();
                let ty = if total <= EXACT { self.common(weights) } else { Ty::Num };
                let weights = weights.iter().map(|weight| self.read(*weight, ty, out)).collect();
                out.compute(Ty::Int, Op::Draw(Draw::Choose(weights)))
            }
            _ => {
                op.each_operand(|value| *value = self.read(*value, value.ty(), out));
                out.compute(result.ty(), op.clone())
            }
        }
    }

    fn unary(&self, result: Val, op: Unary, a: Val, out: &mut Out) -> Val {
        let ty = if op == Unary::Sqrt { Ty::Num } else { self.common(&[a]) };
        if op == Unary::IsFinite && self.own.of(a).is_finite() {
            return true.into();
        }
        let operand = self.read(a, ty, out);
        match (op, ty) {
            (Unary::IsFinite, _) => out.compute(Ty::Int, Op::Unary(op, operand)),
            (Unary::Snap, Ty::Int) => out.int(Binary::Max, operand, 0),
            (Unary::Floor | Unary::Ceil | Unary::Round, Ty::Int) => operand,
            (Unary::Floor | Unary::Ceil | Unary::Round, Ty::Num) => {
                let (rounded, mut reach) = (out.compute(ty, Op::Unary(op, operand)), self.own.of(a));
                [reach.low, reach.high] = [reach.low, reach.high].map(|end| match unary(op, Val::Num(end)) {
                    Some(Val::Num(end)) => end,
                    _ => end,
                });
                guard(rounded, reach, self.own.of(result), out);
                convert(rounded, self.own.of(result).ty(), out)
            }
            _ => out.compute(ty, Op::Unary(op, operand)),
        }
    }

    fn binary(&self, result: Val, op: Binary, a: Val, b: Val, out: &mut Out) -> Val {
        let (x, y) = (self.own.of(a), self.own.of(b));
        let ty = match op {
            Binary::Min if x.high <= y.low => return self.substitutes.get(a),
            Binary::Max if y.high <= x.low => return self.substitutes.get(a),
            Binary::Div | Binary::Pow => Ty::Num,
            _ => self.common(&[result, a, b]),
        };
        let op = Op::Binary(op, self.read(a, ty, out), self.read(b, ty, out));
        out.compute(ty, op)
    }

    fn comparison(&self, op: Binary, a: Val, b: Val, out: &mut Out) -> Val {
        let (x, y) = (self.own.of(a), self.own.of(b));
        let apart = x.high < y.low || y.high < x.low;
        let (a, b) = match (op, a, b) {
            (Binary::Eq | Binary::Ne, ..) if apart => return (op == Binary::Ne).into(),
            (Binary::Lt, ..) if x.high < y.low || y.high <= x.low => return (x.high < y.low).into(),
            (Binary::Le, ..) if x.high <= y.low || y.high < x.low => return (x.high <= y.low).into(),
            // Beside a whole number, a constant can be moved to the next whole number.
            (Binary::Lt, _, Val::Num(bound)) if self.fits(a) => (a, Val::Num(bound.ceil())),
            (Binary::Le, _, Val::Num(bound)) if self.fits(a) => (a, Val::Num(bound.floor())),
            (Binary::Lt, Val::Num(bound), _) if self.fits(b) => (Val::Num(bound.floor()), b),
            (Binary::Le, Val::Num(bound), _) if self.fits(b) => (Val::Num(bound.ceil()), b),
            _ => (a, b),
        };
        let ty = self.common(&[a, b]);
        let op = Op::Binary(op, self.read(a, ty, out), self.read(b, ty, out));
        out.compute(Ty::Int, op)
    }
}

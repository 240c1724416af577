//! Stores whole numbers as integers instead of doubles, and removes comparisons that their ranges decide.

use std::collections::BTreeMap;

use super::ranges::{FunctionRanges, MAX_EXACT, Range, Ranges, Storage};
use super::rewrite::{Out, Substitutes, rewrite};
use crate::engine::Speculation;
use crate::*;

/// A double can sum 2^33 amounts of this size exactly, which is far more than a batch adds to one cell.
const MAX_TALLY_AMOUNT: f64 = (1 << 20) as f64;

pub fn use_integers(program: &mut Program, speculation: Speculation) {
    let ranges = Ranges::find(program, speculation);
    for (array, storage) in program.arrays.iter_mut().zip(&ranges.arrays) {
        if array.ty == Ty::Num && storage.range.fits_integer() {
            array.ty = Ty::Int;
            array.start.iter_mut().for_each(|value| *value = unary(Unary::ToInt, *value).unwrap_or(*value));
        }
    }
    let tallies = add_integer_tallies(program, &ranges, speculation);
    for (function, function_ranges) in program.functions.iter_mut().zip(&ranges.functions) {
        let mut pass = Pass {
            ranges: &ranges,
            tallies: &tallies,
            function_ranges,
            substitutes: Substitutes::new(function),
        };
        for (parameter, storage) in function.parameters.iter_mut().zip(&function_ranges.parameters) {
            pass.retype(parameter, storage);
        }
        function
            .results
            .iter_mut()
            .zip(&function_ranges.results)
            .for_each(|(ty, storage)| *ty = stored_type(*ty, storage));
        function
            .vars
            .iter_mut()
            .zip(&function_ranges.vars)
            .for_each(|(var, storage)| var.ty = stored_type(var.ty, storage));
        rewrite(function, &mut |stmt, out| pass.statement(stmt, out));
    }
}

/// Adds an integer array for each tally of doubles that receives only small whole numbers. Returns a map from
/// the original arrays to the new ones.
fn add_integer_tallies(
    program: &mut Program,
    ranges: &Ranges,
    speculation: Speculation,
) -> BTreeMap<ArrayId, ArrayId> {
    let largest = if speculation == Speculation::Hopeful { MAX_EXACT } else { MAX_TALLY_AMOUNT };
    let mut is_small = BTreeMap::new();
    for (function, function_ranges) in program.functions.iter().zip(&ranges.functions) {
        walk(&function.body, &mut |stmt| match *stmt {
            Stmt::Tally(array, _, amount) if amount.ty() == Ty::Num => {
                let range = function_ranges.of(amount);
                *is_small.entry(array).or_insert(true) &=
                    range.is_empty() || range.fits_integer() && range.magnitude() <= largest;
            }
            _ => {}
        });
    }
    let integer_array = |(array, _): (ArrayId, bool)| {
        let Array { name, start, .. } = &program.arrays[array.0];
        let integer_array = ArrayId(program.arrays.len());
        let name = format!("integer {name}");
        let start = vec![Val::Int(0); start.len()];
        program.transfers.push(Transfer {
            from: (integer_array, 0),
            to: (array, 0),
            cells: start.len(),
            factor: 1,
        });
        program.arrays.push(Array { name, ty: Ty::Int, purpose: Purpose::Tally, start });
        (array, integer_array)
    };
    is_small.into_iter().filter(|(_, is_small)| *is_small).map(integer_array).collect()
}

fn stored_type(ty: Ty, storage: &Storage) -> Ty {
    if ty == Ty::Num { storage.range.ty() } else { ty }
}

fn convert(value: Val, ty: Ty, out: &mut Out) -> Val {
    match (value.ty(), ty) {
        (Ty::Int, Ty::Num) => out.compute(ty, Op::Unary(Unary::ToNum(MAX_EXACT), value)),
        (Ty::Num, Ty::Int) => out.compute(ty, Op::Unary(Unary::ToInt, value)),
        _ => value,
    }
}

/// Emits a check that `value`, which is known to be in `actual`, is also in `assumed`.
fn guard(value: Val, actual: Range, assumed: Range, out: &mut Out) {
    let [low, high] = [assumed.low, assumed.high].map(|end| convert(Val::Num(end), value.ty(), out));
    let holds = match (actual.low < assumed.low, actual.high > assumed.high, value.ty()) {
        (false, false, _) => return,
        (true, false, _) => out.int(Binary::Le, low, value),
        (false, true, _) => out.int(Binary::Le, value, high),
        (true, true, Ty::Int) => {
            let offset = out.int(Binary::Sub, value, low);
            let width = out.int(Binary::Sub, high, low);
            let bound = out.int(Binary::Add, width, 1);
            out.int(Binary::LtUnsigned, offset, bound)
        }
        (true, true, Ty::Num) => {
            let above = out.int(Binary::Le, low, value);
            let below = out.int(Binary::Le, value, high);
            out.int(Binary::And, above, below)
        }
    };
    out.push(Stmt::Require(holds, ASSUMPTION_FAILED));
}

struct Pass<'a> {
    ranges: &'a Ranges,
    tallies: &'a BTreeMap<ArrayId, ArrayId>,
    function_ranges: &'a FunctionRanges,
    substitutes: Substitutes,
}

impl Pass<'_> {
    fn retype(&mut self, temp: &mut Val, storage: &Storage) {
        if let Val::Temp(id, ty) = *temp {
            self.substitutes.insert(*temp, Val::Temp(id, stored_type(ty, storage)));
            *temp = self.substitutes.get(*temp);
        }
    }

    /// Returns the replacement of an operand, converted to `ty`.
    fn read(&self, value: Val, ty: Ty, out: &mut Out) -> Val {
        convert(self.substitutes.get(value), ty, out)
    }

    fn fits(&self, value: Val) -> bool {
        value.ty() == Ty::Int || self.function_ranges.of(value).fits_integer()
    }

    /// Returns the fastest type that can hold all these values.
    fn common_type(&self, values: &[Val]) -> Ty {
        if values.iter().all(|value| self.fits(*value)) { Ty::Int } else { Ty::Num }
    }

    fn pass_into(&self, value: &mut Val, storage: &Storage, out: &mut Out) {
        let old = *value;
        let ty = stored_type(value.ty(), storage);
        *value = self.read(old, ty, out);
        if old.ty() == Ty::Num {
            guard(*value, self.function_ranges.of(old), storage.range, out);
        }
    }

    fn statement(&mut self, mut stmt: Stmt, out: &mut Out) {
        match &mut stmt {
            Stmt::Let(result, op) => {
                let value = self.op(*result, op, out);
                return self.substitutes.insert(*result, value);
            }
            Stmt::Declare(var, value) | Stmt::Set(var, value) => {
                self.pass_into(value, &self.function_ranges.vars[var.0], out)
            }
            Stmt::Store(array, index, value) => {
                *index = self.substitutes.get(*index);
                self.pass_into(value, &self.ranges.arrays[array.0], out);
            }
            Stmt::Tally(array, index, amount) if self.tallies.contains_key(array) => {
                *array = self.tallies[array];
                let range = self.function_ranges.of(*amount);
                [*index, *amount] = [*index, *amount].map(|value| self.read(value, Ty::Int, out));
                guard(*amount, range, Range::whole_within(MAX_TALLY_AMOUNT), out);
            }
            Stmt::Call { function, arguments, results } => {
                let callee = &self.ranges.functions[function.0];
                arguments
                    .iter_mut()
                    .zip(&callee.parameters)
                    .for_each(|(value, storage)| self.pass_into(value, storage, out));
                results
                    .iter_mut()
                    .zip(&callee.results)
                    .for_each(|(result, storage)| self.retype(result, storage));
            }
            Stmt::Return(values) => values
                .iter_mut()
                .zip(&self.function_ranges.results)
                .for_each(|(value, storage)| self.pass_into(value, storage, out)),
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
                let ty = self.common_type(&[a, b]);
                let select =
                    Op::Select(self.substitutes.get(condition), self.read(a, ty, out), self.read(b, ty, out));
                out.compute(ty, select)
            }
            Op::Get(var) => out.compute(out.function.vars[var.0].ty, op.clone()),
            Op::Load(array, index) => {
                let ty = stored_type(result.ty(), &self.ranges.arrays[array.0]);
                let loaded = out.compute(ty, Op::Load(array, self.substitutes.get(index)));
                if ty == Ty::Int || !self.fits(result) {
                    return loaded;
                }
                // Only speculation makes a number whole that comes from an array of doubles.
                let rounded = out.compute(ty, Op::Unary(Unary::Floor, loaded));
                let is_whole = out.int(Binary::Eq, rounded, loaded);
                out.push(Stmt::Require(is_whole, ASSUMPTION_FAILED));
                guard(loaded, Range::ANY, self.function_ranges.of(result), out);
                convert(loaded, Ty::Int, out)
            }
            Op::Draw(Draw::Choose(ref weights)) => {
                let total: f64 =
                    weights.iter().map(|weight| self.function_ranges.of(*weight).high.max(0.0)).sum();
                let ty = if total <= MAX_EXACT { self.common_type(weights) } else { Ty::Num };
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
        let ty = if op == Unary::Sqrt { Ty::Num } else { self.common_type(&[a]) };
        if op == Unary::IsFinite && self.function_ranges.of(a).is_finite() {
            return true.into();
        }
        let operand = self.read(a, ty, out);
        match (op, ty) {
            (Unary::IsFinite, _) => out.compute(Ty::Int, Op::Unary(op, operand)),
            (Unary::ZeroIfTiny, Ty::Int) => out.int(Binary::Max, operand, 0),
            (Unary::Floor | Unary::Ceil | Unary::Round, Ty::Int) => operand,
            (Unary::Floor | Unary::Ceil | Unary::Round, Ty::Num) => {
                let rounded = out.compute(ty, Op::Unary(op, operand));
                let mut rounded_range = self.function_ranges.of(a);
                [rounded_range.low, rounded_range.high] =
                    [rounded_range.low, rounded_range.high].map(|end| match unary(op, Val::Num(end)) {
                        Some(Val::Num(end)) => end,
                        _ => end,
                    });
                guard(rounded, rounded_range, self.function_ranges.of(result), out);
                convert(rounded, self.function_ranges.of(result).ty(), out)
            }
            _ => out.compute(ty, Op::Unary(op, operand)),
        }
    }

    fn binary(&self, result: Val, op: Binary, a: Val, b: Val, out: &mut Out) -> Val {
        let x = self.function_ranges.of(a);
        let y = self.function_ranges.of(b);
        let ty = match op {
            Binary::Min if x.high <= y.low => return self.substitutes.get(a),
            Binary::Max if y.high <= x.low => return self.substitutes.get(a),
            Binary::Div | Binary::Pow => Ty::Num,
            _ => self.common_type(&[result, a, b]),
        };
        let op = Op::Binary(op, self.read(a, ty, out), self.read(b, ty, out));
        out.compute(ty, op)
    }

    fn comparison(&self, op: Binary, a: Val, b: Val, out: &mut Out) -> Val {
        let x = self.function_ranges.of(a);
        let y = self.function_ranges.of(b);
        let are_disjoint = x.high < y.low || y.high < x.low;
        let (a, b) = match (op, a, b) {
            (Binary::Eq | Binary::Ne, ..) if are_disjoint => return (op == Binary::Ne).into(),
            (Binary::Lt, ..) if x.high < y.low || y.high <= x.low => return (x.high < y.low).into(),
            (Binary::Le, ..) if x.high <= y.low || y.high < x.low => return (x.high <= y.low).into(),
            // A constant that is compared with a whole number can be rounded without changing the result.
            (Binary::Lt, _, Val::Num(bound)) if self.fits(a) => (a, Val::Num(bound.ceil())),
            (Binary::Le, _, Val::Num(bound)) if self.fits(a) => (a, Val::Num(bound.floor())),
            (Binary::Lt, Val::Num(bound), _) if self.fits(b) => (Val::Num(bound.floor()), b),
            (Binary::Le, Val::Num(bound), _) if self.fits(b) => (Val::Num(bound.ceil()), b),
            _ => (a, b),
        };
        let ty = self.common_type(&[a, b]);
        let op = Op::Binary(op, self.read(a, ty, out), self.read(b, ty, out));
        out.compute(Ty::Int, op)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_rewrites, assert_unchanged};

    fn without_speculation(program: &mut Program) {
        use_integers(program, Speculation::None);
    }

    /// Hp is from 1 to 10. So it is always below 11, and it is below 3.5 exactly when it is below 4.
    #[test]
    fn bounded_whole_numbers_become_integers() {
        assert_rewrites(
            without_speculation,
            "
            array @hp: Num[1] State = 10.0
            fn @main()
              i0 = draw below 6
              n1 = ToNum(5.0) i0
              n2 = Add n1, 1.0
              @hp[0] = n2
              n3 = @hp[0]
              i4 = Lt n3, 3.5
              i5 = Lt n3, 11.0
              trace 0(i4, i5)
            ",
            "
            array @hp: Int[1] State = 10
            fn @main()
              i0 = draw below 6
              i1 = Add i0, 1
              @hp[0] = i1
              i2 = @hp[0]
              i3 = Lt i2, 4
              trace 0(i3, 1)
            ",
        );
    }

    #[test]
    fn a_tally_of_small_whole_numbers_is_summed_in_integers() {
        assert_rewrites(
            without_speculation,
            "
            array @damage: Num[2] Tally
            fn @main()
              i0 = draw below 6
              n1 = ToNum(5.0) i0
              @damage[1] += n1
            ",
            "
            array @damage: Num[2] Tally
            array @integer_damage: Int[2] Tally
            transfer @damage[0] += 1 * @integer_damage[0], length 2
            fn @main()
              i0 = draw below 6
              @integer_damage[1] += i0
            ",
        );
    }

    #[test]
    fn speculation_guards_a_number_that_keeps_growing() {
        assert_rewrites(
            |program| use_integers(program, Speculation::Likely),
            "
            array @stacks: Num[1] State
            fn @main()
              n0 = @stacks[0]
              n1 = Add n0, 1.0
              @stacks[0] = n1
            ",
            "
            array @stacks: Int[1] State
            fn @main()
              i0 = @stacks[0]
              i1 = Add i0, 1
              i2 = Le i1, 33554432
              require i2 else stop 1
              @stacks[0] = i1
            ",
        );
    }

    #[test]
    fn a_number_that_keeps_growing_stays_a_double_without_speculation() {
        assert_unchanged(
            without_speculation,
            "
            array @stacks: Num[1] State
            fn @main()
              n0 = @stacks[0]
              n1 = Add n0, 1.0
              @stacks[0] = n1
            ",
        );
    }

    #[test]
    fn fractions_stay_doubles_even_with_speculation() {
        assert_unchanged(
            |program| use_integers(program, Speculation::Likely),
            "
            array @hp: Num[1] State = 10.0
            array @damage: Num[1] Tally
            fn @main()
              n0 = @hp[0]
              n1 = Mul n0, 0.5
              @hp[0] = n1
              @damage[0] += n1
            ",
        );
    }
}

//! Removes redundant loads, stores, computations and tests, using what is known on each path through a
//! function.

use rustc_hash::FxHashMap;

use super::bit_sets;
use super::bounds::Bounds;
use super::facts::{Facts, Simplified};
use super::rewrite::Substitutes;
use crate::*;

/// Only this many recent values are remembered, because each branch copies the list.
const MAX_KNOWN_VALUES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Var(Var),
    Cell(ArrayId, Val),
}

/// The values that variables and cells are known to hold.
type KnownValues = Vec<(Place, Val)>;

/// Identifies a computation: one word for the operation and the kinds of its operands, then the operands.
type Key = [u64; 4];

fn key(op: &Op) -> Option<Key> {
    let (code, operands) = match *op {
        Op::Unary(Unary::CountOnes, a) => (0, [a; 3]),
        Op::Unary(Unary::TrailingZeros, a) => (1, [a; 3]),
        Op::Unary(Unary::ToNum(_), a) => (2, [a; 3]),
        Op::Select(condition, a, b) => (3, [condition, a, b]),
        Op::Binary(op, a, b) => (4 + op as u64, [a, b, b]),
        _ => return None,
    };
    let mut key = [code; 4];
    for (index, operand) in operands.into_iter().enumerate() {
        let (kind, bits) = match operand {
            Val::Int(n) => (0, n as u64),
            Val::Num(x) => (1, x.to_bits()),
            Val::Temp(id, _) => (2, id.into()),
        };
        key[0] = 3 * key[0] + kind;
        key[index + 1] = bits;
    }
    Some(key)
}

/// Returns what is known on both of two joining paths. `None` stands for an unreachable path.
fn meet(a: Option<KnownValues>, b: Option<KnownValues>) -> Option<KnownValues> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.into_iter().filter(|entry| b.contains(entry)).collect()),
        (a, b) => a.or(b),
    }
}

pub fn remove(program: &mut Program) {
    walk_functions(program, false);
}

/// Also combines tests of single bits. A branch on such a test no longer shows what each bit is, so this goes last.
pub fn remove_and_combine_bits(program: &mut Program) {
    walk_functions(program, true);
}

fn walk_functions(program: &mut Program, combines_bits: bool) {
    for function in &mut program.functions {
        let body = std::mem::take(&mut function.body);
        let temps = function.temps as usize;
        let mut walker = Walker {
            arrays: &program.arrays,
            substitutes: Substitutes::new(function),
            facts: Facts::new(temps),
            computed: FxHashMap::default(),
            defined: Vec::new(),
            is_out_of_scope: vec![false; temps],
            known: KnownValues::new(),
            assigned: vec![None; function.vars.len()],
            arrivals: FxHashMap::default(),
            combines_bits,
            function,
        };
        let mut out = Block::new();
        walker.block(body, &mut out);
        function.body = out;
    }
}

struct Walker<'a> {
    arrays: &'a [Array],
    function: &'a mut Function,
    substitutes: Substitutes,
    facts: Facts,
    computed: FxHashMap<Key, Val>,
    /// The temps that are defined in the enclosing blocks.
    defined: Vec<u32>,
    is_out_of_scope: Vec<bool>,
    known: KnownValues,
    /// For each variable, the bounds of all that it can have been given so far.
    assigned: Vec<Option<Bounds>>,
    /// For each label, what is known at all the jumps to it so far.
    arrivals: FxHashMap<Label, KnownValues>,
    combines_bits: bool,
}

impl bit_sets::Emitter for (&mut Walker<'_>, &mut Block) {
    fn facts(&self) -> &Facts {
        &self.0.facts
    }

    fn int(&mut self, op: Binary, a: Val, b: Val) -> Val {
        let (walker, out) = self;
        let result = walker.function.temp(Ty::Int);
        walker.facts.grow(walker.function.temps as usize);
        walker.is_out_of_scope.resize(walker.function.temps as usize, false);
        walker.compute(result, Op::Binary(op, a, b), out)
    }
}

impl Walker<'_> {
    fn is_in_scope(&self, value: Val) -> bool {
        !matches!(value, Val::Temp(id, _) if self.is_out_of_scope[id as usize])
    }

    fn operand(&self, value: Val) -> Val {
        let value = self.substitutes.get(value);
        self.facts.bounds(value).constant().map_or(value, Val::Int)
    }

    fn cell(&self, array: ArrayId, index: Val) -> Place {
        let mask = self.arrays[array.0].start.len().saturating_sub(1);
        Place::Cell(array, index.index().map_or(index, |constant| (constant & mask).into()))
    }

    fn known_value(&self, place: Place) -> Option<Val> {
        let entry = self.known.iter().find(|(known_place, _)| *known_place == place);
        entry.map(|(_, value)| *value).filter(|value| self.is_in_scope(*value))
    }

    fn remember(&mut self, place: Place, value: Val) {
        self.known.retain(|(known_place, _)| *known_place != place);
        if self.known.len() == MAX_KNOWN_VALUES {
            self.known.remove(0);
        }
        self.known.push((place, value));
    }

    /// Forgets the values that a statement may overwrite. Its nested blocks are not examined.
    fn forget(&mut self, stmt: &Stmt) {
        let written = match *stmt {
            Stmt::Declare(var, _) | Stmt::Set(var, _) => Place::Var(var),
            Stmt::Store(array, index, _) | Stmt::Tally(array, index, _) => self.cell(array, index),
            Stmt::Call { .. } | Stmt::Let(_, Op::Ask(_)) => {
                return self.known.retain(|(place, _)| matches!(place, Place::Var(_)));
            }
            _ => return,
        };
        self.known.retain(|(place, _)| match (*place, written) {
            (Place::Cell(_, Val::Int(known)), Place::Cell(_, Val::Int(other))) if known != other => true,
            (Place::Cell(known, _), Place::Cell(other, _)) => known != other,
            (known, other) => known != other,
        });
    }

    /// Returns the value of an operation. If no known value will do, it emits the operation and returns
    /// `result`.
    fn compute(&mut self, result: Val, mut op: Op, out: &mut Block) -> Val {
        while let Some(simplified) = self.facts.simplify(&op) {
            match simplified {
                Simplified::Value(value) => return value,
                Simplified::Op(simpler) => op = simpler,
            }
        }
        if self.combines_bits
            && let Some(value) = bit_sets::combine(&op, &mut (&mut *self, &mut *out))
        {
            return value;
        }
        let (key, place) = match op {
            Op::Get(var) => (None, Some(Place::Var(var))),
            Op::Load(array, index) => match (&self.arrays[array.0], self.cell(array, index)) {
                (Array { purpose: Purpose::Table, start, .. }, Place::Cell(_, Val::Int(position))) => {
                    return start[position as usize];
                }
                (_, cell) => (None, Some(cell)),
            },
            _ => (key(&op), None),
        };
        let computed =
            key.and_then(|key| self.computed.get(&key).copied()).filter(|value| self.is_in_scope(*value));
        if let Some(value) = computed.or_else(|| self.known_value(place?)) {
            return value;
        }
        let of_variable = if let Op::Get(var) = op { self.assigned[var.0] } else { None };
        self.facts.define(result, &op, of_variable.unwrap_or_else(|| self.facts.bounds_of(&op)));
        self.computed.extend(key.map(|key| (key, result)));
        place.into_iter().for_each(|place| self.remember(place, result));
        self.define(result);
        if let Op::Select(condition, ..) = &mut op {
            *condition = self.test_for(*condition, out);
        }
        let stmt = Stmt::Let(result, op);
        self.forget(&stmt);
        out.push(stmt);
        result
    }

    /// Returns the cheapest equivalent condition. Nothing else reads a temp made here, so no facts are kept
    /// for it.
    fn test_for(&mut self, condition: Val, out: &mut Block) -> Val {
        self.facts.bit_test(condition).map_or(condition, |op| {
            let test = self.function.temp(Ty::Int);
            out.push(Stmt::Let(test, op));
            test
        })
    }

    fn define(&mut self, temp: Val) {
        if let Val::Temp(id, _) = temp {
            self.defined.push(id);
        }
    }

    /// Rewrites a block that is entered with the values `known`, assuming that the condition in `assumption` has
    /// the given truth. Returns what is known at its end, or `None` if the end is unreachable.
    fn arm(
        &mut self,
        block: &mut Block,
        known: KnownValues,
        assumption: Option<(Val, bool)>,
    ) -> Option<KnownValues> {
        let mark = self.facts.mark();
        let defined = self.defined.len();
        self.known = known;
        assumption.into_iter().for_each(|(condition, truth)| self.facts.assume(condition, truth));
        let falls_through = self.block(std::mem::take(block), block);
        self.facts.forget_since(mark);
        self.defined.drain(defined..).for_each(|id| self.is_out_of_scope[id as usize] = true);
        falls_through.then(|| std::mem::take(&mut self.known))
    }

    /// Returns whether the end of the block can be reached.
    fn block(&mut self, block: Block, out: &mut Block) -> bool {
        block.into_iter().all(|stmt| self.statement(stmt, out))
    }

    fn statement(&mut self, mut stmt: Stmt, out: &mut Block) -> bool {
        stmt.each_operand(|value| *value = self.operand(*value));
        let written = match stmt {
            Stmt::Let(result, op) => {
                let value = self.compute(result, op, out);
                self.substitutes.insert(result, value);
                return true;
            }
            Stmt::If(condition, then, otherwise) => return self.branch(condition, [then, otherwise], out),
            Stmt::Switch(Val::Int(index), mut arms) => {
                return self.block(arms.swap_remove((index as usize).min(arms.len() - 1)), out);
            }
            Stmt::Switch(..) | Stmt::Labeled(..) | Stmt::Loop(..) => return self.compound(stmt, out),
            Stmt::Require(condition, exit) => match self.facts.bounds(condition).truth() {
                Some(true) => return true,
                Some(false) => return self.statement(Stmt::Stop(exit), out),
                None => {
                    self.facts.assume(condition, true);
                    None
                }
            },
            Stmt::Tally(_, _, Val::Int(0) | Val::Num(0.0)) => return true,
            Stmt::Jump(label) => {
                let known = meet(Some(std::mem::take(&mut self.known)), self.arrivals.remove(&label));
                self.arrivals.insert(label, known.unwrap_or_default());
                None
            }
            Stmt::Call { ref results, .. } => {
                results.iter().for_each(|result| self.define(*result));
                None
            }
            Stmt::Declare(var, value) | Stmt::Set(var, value) => {
                let bounds = self.facts.bounds(value);
                self.assigned[var.0] =
                    Some(self.assigned[var.0].map_or(bounds, |so_far| so_far.join(bounds)));
                Some((Place::Var(var), value))
            }
            Stmt::Store(array, index, value) => Some((self.cell(array, index), value)),
            _ => None,
        };
        if matches!(stmt, Stmt::Store(..))
            && written.is_some_and(|(place, value)| self.known_value(place) == Some(value))
        {
            return true;
        }
        self.forget(&stmt);
        written.into_iter().for_each(|(place, value)| self.remember(place, value));
        let falls_through = !stmt.diverges();
        out.push(stmt);
        falls_through
    }

    fn branch(&mut self, condition: Val, mut arms: [Block; 2], out: &mut Block) -> bool {
        let (condition, is_negated) = self.facts.strip_zero_tests(condition);
        if is_negated {
            arms.reverse();
        }
        let [mut then, mut otherwise] = arms;
        if let Some(truth) = self.facts.bounds(condition).truth() {
            return self.block(if truth { then } else { otherwise }, out);
        }
        let before = std::mem::take(&mut self.known);
        let after_then = self.arm(&mut then, before.clone(), Some((condition, true)));
        let after_otherwise = self.arm(&mut otherwise, before, Some((condition, false)));
        if after_then.is_some() != after_otherwise.is_some() {
            self.facts.assume(condition, after_then.is_some());
        }
        let test = self.test_for(condition, out);
        out.push(Stmt::If(test, then, otherwise));
        self.continue_with(meet(after_then, after_otherwise))
    }

    fn compound(&mut self, mut stmt: Stmt, out: &mut Block) -> bool {
        if let Stmt::Loop(label, body) = &stmt {
            self.forget_loop_writes(body, &mut vec![*label]);
            walk(body, &mut |stmt| {
                if let Stmt::Declare(var, _) | Stmt::Set(var, _) = stmt {
                    self.assigned[var.0] = self.assigned[var.0].and(Some(Bounds::ANY));
                }
            });
        }
        let before = std::mem::take(&mut self.known);
        let after = match &mut stmt {
            Stmt::Labeled(body, arms) => {
                let mut after = self.arm(body, before, None);
                arms.retain_mut(|(label, arm)| {
                    let arrival = self.arrivals.remove(label);
                    arrival.map(|known| after = meet(after.take(), self.arm(arm, known, None))).is_some()
                });
                after
            }
            other => {
                let mut after = None;
                other.each_block(|arm| after = meet(after.take(), self.arm(arm, before.clone(), None)));
                after
            }
        };
        let after = after.filter(|_| !stmt.diverges());
        out.push(stmt);
        self.continue_with(after)
    }

    /// Forgets the values that a block in a loop may overwrite, unless the block always leaves the loop.
    /// `inner` has the loop's label and the labels declared between the loop and the block.
    fn forget_loop_writes(&mut self, block: &Block, inner: &mut Vec<Label>) {
        let leaves = matches!(block.last(), Some(Stmt::Jump(_) | Stmt::Stop(_) | Stmt::Return(_)));
        let mut stays = false;
        walk(block, &mut |stmt| stays |= matches!(stmt, Stmt::Jump(label) if inner.contains(label)));
        if leaves && !stays {
            return;
        }
        for stmt in block {
            self.forget(stmt);
            let outer = inner.len();
            match stmt {
                Stmt::Labeled(_, arms) => inner.extend(arms.iter().map(|(label, _)| *label)),
                Stmt::Loop(label, _) => inner.push(*label),
                _ => {}
            }
            stmt.blocks().for_each(|block| self.forget_loop_writes(block, inner));
            inner.truncate(outer);
        }
    }

    fn continue_with(&mut self, known: Option<KnownValues>) -> bool {
        known.map(|known| self.known = known).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_rewrites, assert_unchanged};

    #[test]
    fn repeated_loads_stores_and_computations_are_removed() {
        assert_rewrites(
            remove,
            "
            array @hp: Int[2] Result
            fn @main()
              i0 = ask 0
              i1 = Mul i0, 3
              @hp[0] = i1
              @hp[1] = 7
              i2 = @hp[0]
              i3 = Mul i0, 3
              @hp[0] = i3
              trace 0(i2)
            ",
            "
            array @hp: Int[2] Result
            fn @main()
              i0 = ask 0
              i1 = Mul i0, 3
              @hp[0] = i1
              @hp[1] = 7
              trace 0(i1)
            ",
        );
    }

    #[test]
    fn a_variable_stays_within_what_it_was_given_unless_a_loop_changes_it() {
        let program = |test: &str| {
            format!(
                "
                fn @main()
                  var v0 = 1
                  i0 = ask 0
                  if i0
                    v0 = 5
                  i1 = v0
                  {test}
                  loop 0
                    i3 = v0
                    i4 = Lt i3, 9
                    require i4 else stop 2
                    i5 = Add i3, 1
                    v0 = i5
                "
            )
        };
        let indent = " ".repeat(18);
        assert_rewrites(
            remove,
            &program(&format!("i2 = Lt 0, i1\n{indent}trace 0(i2)")),
            &program("trace 0(1)"),
        );
    }

    #[test]
    fn a_test_is_removed_only_where_an_enclosing_branch_implies_it() {
        assert_rewrites(
            remove,
            "
            fn @main()
              i0 = ask 0
              i1 = Lt i0, 3
              if i1
                i2 = Lt i0, 5
                trace 0(i2)
              i3 = Lt i0, 5
              trace 1(i3)
            ",
            "
            fn @main()
              i0 = ask 0
              i1 = Lt i0, 3
              if i1
                trace 0(1)
              i3 = Lt i0, 5
              trace 1(i3)
            ",
        );
    }

    #[test]
    fn bounds_decide_a_comparison_only_if_they_do_not_overlap() {
        assert_rewrites(
            remove,
            "
            fn @main()
              i0 = draw below 6
              i1 = Min i0, 5
              i2 = Lt i0, 6
              i3 = Lt i0, 5
              trace 0(i1, i2, i3)
            ",
            "
            fn @main()
              i0 = draw below 6
              i3 = Lt i0, 5
              trace 0(i0, 1, i3)
            ",
        );
    }

    #[test]
    fn a_comparison_skips_a_division_by_a_constant() {
        assert_rewrites(
            remove,
            "
            fn @main()
              n0 = draw uniform
              n1 = Div n0, 4.0
              i2 = Lt n1, 0.125
              trace 0(i2)
            ",
            "
            fn @main()
              n0 = draw uniform
              n1 = Div n0, 4.0
              i2 = Lt n0, 0.5
              trace 0(i2)
            ",
        );
    }

    #[test]
    fn a_load_is_kept_after_a_store_or_a_call_that_may_change_it() {
        assert_unchanged(
            remove,
            "
            array @hp: Int[2] State
            fn @main()
              i0 = ask 0
              @hp[0] = 1
              @hp[i0] = 2
              i1 = @hp[0]
              call @heal()
              i2 = @hp[0]
              trace 0(i1, i2)
            fn @heal()
              @hp[0] = 9
            ",
        );
    }

    #[test]
    fn a_load_is_kept_if_an_earlier_iteration_may_have_changed_it() {
        assert_unchanged(
            remove,
            "
            array @round: Int[1] Result
            fn @main()
              @round[0] = 0
              loop 0
                i0 = @round[0]
                i1 = Add i0, 1
                @round[0] = i1
                i2 = Le 3, i1
                if i2
                  return
            ",
        );
    }
}

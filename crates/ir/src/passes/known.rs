//! Follows each path through a function, and neither loads, computes nor tests what it already knows there.

use rustc_hash::FxHashMap;

use super::identities::{Cheaper, Facts};
use super::rewrite::Substitutes;
use crate::*;

/// Only the latest are remembered, as each branch copies them.
const MOST_HELD: usize = 48;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Var(Var),
    Cell(ArrayId, Val),
}

/// What some places hold.
type Held = Vec<(Place, Val)>;

/// An operation with the kinds of its operands, and then those operands.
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
    for (at, operand) in operands.into_iter().enumerate() {
        let (kind, bits) = match operand {
            Val::Int(n) => (0, n as u64),
            Val::Num(x) => (1, x.to_bits()),
            Val::Temp(id, _) => (2, id.into()),
        };
        (key[0], key[at + 1]) = (3 * key[0] + kind, bits);
    }
    Some(key)
}

/// What both ways in agree on. Nothing stands for a way that is never taken.
fn meet(a: Option<Held>, b: Option<Held>) -> Option<Held> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.into_iter().filter(|entry| b.contains(entry)).collect()),
        (a, b) => a.or(b),
    }
}

pub fn use_facts(program: &mut Program) {
    for function in &mut program.functions {
        let (body, temps) = (std::mem::take(&mut function.body), function.temps as usize);
        let mut walker = Walker {
            arrays: &program.arrays,
            substitutes: Substitutes::new(function),
            facts: Facts::new(temps),
            computed: FxHashMap::default(),
            defined: Vec::new(),
            is_out_of_scope: vec![false; temps],
            held: Held::new(),
            arrivals: FxHashMap::default(),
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
    /// The temps of the blocks that are open.
    defined: Vec<u32>,
    is_out_of_scope: Vec<bool>,
    held: Held,
    /// What all the jumps to a label so far agree on.
    arrivals: FxHashMap<Label, Held>,
}

impl Walker<'_> {
    fn is_in_scope(&self, value: Val) -> bool {
        !matches!(value, Val::Temp(id, _) if self.is_out_of_scope[id as usize])
    }

    fn operand(&self, value: Val) -> Val {
        let value = self.substitutes.get(value);
        self.facts.bounds(value).only().map_or(value, Val::Int)
    }

    fn cell(&self, array: ArrayId, index: Val) -> Place {
        let mask = self.arrays[array.0].start.len().saturating_sub(1);
        Place::Cell(array, index.index().map_or(index, |known| (known & mask).into()))
    }

    fn holding(&self, place: Place) -> Option<Val> {
        let found = self.held.iter().find(|(own, _)| *own == place);
        found.map(|(_, value)| *value).filter(|value| self.is_in_scope(*value))
    }

    fn hold(&mut self, place: Place, value: Val) {
        self.held.retain(|(own, _)| *own != place);
        if self.held.len() == MOST_HELD {
            self.held.remove(0);
        }
        self.held.push((place, value));
    }

    /// Forgets what a statement may overwrite, apart from its blocks.
    fn forget(&mut self, stmt: &Stmt) {
        let written = match *stmt {
            Stmt::Declare(var, _) | Stmt::Set(var, _) => Place::Var(var),
            Stmt::Store(array, index, _) | Stmt::Tally(array, index, _) => self.cell(array, index),
            Stmt::Call { .. } | Stmt::Let(_, Op::Ask(_)) => {
                return self.held.retain(|(place, _)| matches!(place, Place::Var(_)));
            }
            _ => return,
        };
        self.held.retain(|(place, _)| match (*place, written) {
            (Place::Cell(_, Val::Int(own)), Place::Cell(_, Val::Int(other))) if own != other => true,
            (Place::Cell(own, _), Place::Cell(other, _)) => own != other,
            (own, other) => own != other,
        });
    }

    /// The value of an operation, which is `result` if it needs code.
    fn compute(&mut self, result: Val, mut op: Op, out: &mut Block) -> Val {
        while let Some(cheaper) = self.facts.cheaper(&op) {
            match cheaper {
                Cheaper::Value(value) => return value,
                Cheaper::Op(cheaper) => op = cheaper,
            }
        }
        let (key, place) = match op {
            Op::Get(var) => (None, Some(Place::Var(var))),
            Op::Load(array, index) => match (&self.arrays[array.0], self.cell(array, index)) {
                (Array { purpose: Purpose::Table, start, .. }, Place::Cell(_, Val::Int(at))) => {
                    return start[at as usize];
                }
                (_, cell) => (None, Some(cell)),
            },
            _ => (key(&op), None),
        };
        let computed =
            key.and_then(|key| self.computed.get(&key).copied()).filter(|value| self.is_in_scope(*value));
        if let Some(value) = computed.or_else(|| self.holding(place?)) {
            return value;
        }
        self.facts.define(result, &op, self.facts.bounds_of(&op));
        self.computed.extend(key.map(|key| (key, result)));
        place.into_iter().for_each(|place| self.hold(place, result));
        self.define(result);
        if let Op::Select(condition, ..) = &mut op {
            *condition = self.test_for(*condition, out);
        }
        let stmt = Stmt::Let(result, op);
        self.forget(&stmt);
        out.push(stmt);
        result
    }

    /// The cheapest condition with the same truth. Nothing else reads it, so it needs no facts of its own.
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

    /// Rewrites a block that is entered with `held`, where `given` has that truth. Gives what it ends with.
    fn arm(&mut self, block: &mut Block, held: Held, given: Option<(Val, bool)>) -> Option<Held> {
        let (mark, defined) = (self.facts.mark(), self.defined.len());
        self.held = held;
        given.into_iter().for_each(|(condition, truth)| self.facts.assume(condition, truth));
        let falls_out = self.block(std::mem::take(block), block);
        self.facts.forget_since(mark);
        self.defined.drain(defined..).for_each(|id| self.is_out_of_scope[id as usize] = true);
        falls_out.then(|| std::mem::take(&mut self.held))
    }

    /// Whether its end can be reached.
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
            Stmt::Switch(..) | Stmt::Exits(..) | Stmt::Loop(..) => return self.compound(stmt, out),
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
                let held = meet(Some(std::mem::take(&mut self.held)), self.arrivals.remove(&label));
                self.arrivals.insert(label, held.unwrap_or_default());
                None
            }
            Stmt::Call { ref results, .. } => {
                results.iter().for_each(|result| self.define(*result));
                None
            }
            Stmt::Declare(var, value) | Stmt::Set(var, value) => Some((Place::Var(var), value)),
            Stmt::Store(array, index, value) => Some((self.cell(array, index), value)),
            _ => None,
        };
        if matches!(stmt, Stmt::Store(..))
            && written.is_some_and(|(place, value)| self.holding(place) == Some(value))
        {
            return true;
        }
        self.forget(&stmt);
        written.into_iter().for_each(|(place, value)| self.hold(place, value));
        let goes_on = !stmt.diverges();
        out.push(stmt);
        goes_on
    }

    fn branch(&mut self, condition: Val, mut arms: [Block; 2], out: &mut Block) -> bool {
        let (condition, is_opposite) = self.facts.plainest(condition);
        if is_opposite {
            arms.reverse();
        }
        let [mut then, mut otherwise] = arms;
        if let Some(truth) = self.facts.bounds(condition).truth() {
            return self.block(if truth { then } else { otherwise }, out);
        }
        let before = std::mem::take(&mut self.held);
        let after_then = self.arm(&mut then, before.clone(), Some((condition, true)));
        let after_otherwise = self.arm(&mut otherwise, before, Some((condition, false)));
        if after_then.is_some() != after_otherwise.is_some() {
            self.facts.assume(condition, after_then.is_some());
        }
        let test = self.test_for(condition, out);
        out.push(Stmt::If(test, then, otherwise));
        self.go_on_with(meet(after_then, after_otherwise))
    }

    fn compound(&mut self, mut stmt: Stmt, out: &mut Block) -> bool {
        if let Stmt::Loop(label, body) = &stmt {
            self.forget_repeated(body, &mut vec![*label]);
        }
        let before = std::mem::take(&mut self.held);
        let after = match &mut stmt {
            Stmt::Exits(body, arms) => {
                let mut after = self.arm(body, before, None);
                arms.retain_mut(|(label, arm)| {
                    let arrival = self.arrivals.remove(label);
                    arrival.map(|held| after = meet(after.take(), self.arm(arm, held, None))).is_some()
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
        self.go_on_with(after)
    }

    /// Forgets what a block in a loop may overwrite, unless it is sure to leave the loop.
    /// `inner` has the loop's label, and those between it and the block.
    fn forget_repeated(&mut self, block: &Block, inner: &mut Vec<Label>) {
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
                Stmt::Exits(_, arms) => inner.extend(arms.iter().map(|(label, _)| *label)),
                Stmt::Loop(label, _) => inner.push(*label),
                _ => {}
            }
            stmt.blocks().for_each(|block| self.forget_repeated(block, inner));
            inner.truncate(outer);
        }
    }

    fn go_on_with(&mut self, held: Option<Held>) -> bool {
        held.map(|held| self.held = held).is_some()
    }
}

//! Code that is needed in several places: written out where it is small, and else called.

use std::collections::HashMap;

use skirmish_ir::{FunctionId, Ty, Val};
use skirmish_lang::rules::*;

use super::context::Lower;
use super::group::Unit;
use super::places::Places;

/// In statements. Written out, a routine is specialized to its units and has its own branches to predict.
const LARGEST_COPIED: usize = 400;
/// A decision joins its turn, and a turn its round, up to this size.
const LARGEST_MOVED: usize = 6_000;
/// Past this size a program copies no more, so that it grows with the scenario and no faster.
const BUDGET: usize = 25_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// Of the places whose first is this one.
    Turn(PlaceId),
    Decide(RoleId),
    Plan(RoleId),
    Act {
        entry: Entry,
        aimed: bool,
        free: bool,
    },
    ActStored {
        aimed: bool,
        free: bool,
    },
    Damage {
        raw: bool,
    },
    Fall,
    Heal,
    Event(Event, Option<StatusId>),
    Trigger(TriggerId, Option<StatusId>),
    Stat(StatId),
    Become(KindId),
    Draw,
    Equip,
    Chart,
    Outcome,
}

#[derive(Default)]
pub struct Routines {
    /// With whether it is the one for offstage.
    functions: HashMap<(Routine, bool), FunctionId>,
    /// Those being written, innermost last.
    open: Vec<Routine>,
    /// For each function being written, the size of what it has called, less that of what it has defined.
    called: Vec<isize>,
}

pub struct Signature<'a> {
    pub routine: Routine,
    /// Every place that the first unit can be, from any caller. The others can be any unit or `none`.
    pub first: Places,
    pub results: &'a [Ty],
}

fn largest(routine: Routine) -> usize {
    if matches!(routine, Routine::Decide(_) | Routine::Turn(_)) { LARGEST_MOVED } else { LARGEST_COPIED }
}

impl Lower<'_> {
    pub fn routine(
        &self,
        signature: Signature,
        units: &[Unit],
        values: &[Val],
        body: impl FnOnce(&[Unit], &[Val]) -> Vec<Val>,
    ) -> Vec<Val> {
        let routine = signature.routine;
        if self.is_unreachable() || self.is_over_budget(1) {
            return signature.results.iter().map(|ty| Val::zero(*ty)).collect();
        }
        *self.found.borrow_mut().calls.entry(routine).or_default() += 1;
        if self.is_written_out(routine) {
            return self.while_open(routine, || body(units, values));
        }
        let arguments: Vec<_> = units.iter().map(|unit| unit.index).chain(values.iter().copied()).collect();
        let declared = self.routines.borrow().functions.get(&(routine, self.is_offstage.get())).copied();
        let function = declared.unwrap_or_else(|| {
            let types: Vec<_> = arguments.iter().map(|value| value.ty()).collect();
            self.define_routine(&signature, &types, |parameters| {
                let (indices, values) = parameters.split_at(units.len());
                let mut units: Vec<_> = indices.iter().map(|index| self.any_unit(*index)).collect();
                if let Some(first) = units.first_mut() {
                    *first = Unit::among(first.index, signature.first);
                }
                body(&units, values)
            })
        });
        let size = self.found.borrow().sizes.get(&routine).copied().filter(|size| *size <= largest(routine));
        self.count_towards_caller(size.unwrap_or(0) as isize);
        if !matches!(routine, Routine::Stat(_) | Routine::Chart | Routine::Outcome) {
            self.removals.update(|removals| removals + 1);
        }
        self.call(function, arguments)
    }

    fn is_written_out(&self, routine: Routine) -> bool {
        let Some((size, calls)) =
            self.known.and_then(|facts| facts.sizes.get(&routine).zip(facts.calls.get(&routine)))
        else {
            return false;
        };
        *size <= if *calls == 1 { largest(routine) } else { LARGEST_COPIED }
            && self.size() < BUDGET
            && !self.routines.borrow().open.contains(&routine)
    }

    fn while_open<T>(&self, routine: Routine, write: impl FnOnce() -> T) -> T {
        self.routines.borrow_mut().open.push(routine);
        let written = write();
        self.routines.borrow_mut().open.pop();
        written
    }

    fn count_towards_caller(&self, size: isize) {
        if let Some(caller) = self.routines.borrow_mut().called.last_mut() {
            *caller += size;
        }
    }

    fn define_routine(
        &self,
        signature: &Signature,
        parameters: &[Ty],
        body: impl FnOnce(&[Val]) -> Vec<Val>,
    ) -> FunctionId {
        let (routine, before) = (signature.routine, self.size());
        let function = self.declare(format!("{routine:?}"), signature.results);
        self.routines.borrow_mut().functions.insert((routine, self.is_offstage.get()), function);
        self.routines.borrow_mut().called.push(0);
        // It will also be called when the battle is under way.
        let setting_up = self.setting_up.replace(false);
        self.while_open(routine, || self.define(function, parameters, body));
        self.setting_up.set(setting_up);
        let (written, called) = (self.size() - before, self.routines.borrow_mut().called.pop().unwrap_or(0));
        let size = written.saturating_add_signed(called);
        self.found
            .borrow_mut()
            .sizes
            .entry(routine)
            .and_modify(|other| *other = size.max(*other))
            .or_insert(size);
        self.count_towards_caller(-(written as isize));
        function
    }

    /// A routine on one unit, with no result.
    pub fn procedure(&self, routine: Routine, widest: Places, unit: Unit, body: impl FnOnce(Unit)) {
        self.routine(Signature { routine, first: widest, results: &[] }, &[unit], &[], |units, _| {
            body(units[0]);
            Vec::new()
        });
    }
}

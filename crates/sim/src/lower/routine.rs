//! Code that is needed in several places. It is inlined where it is small, and called otherwise.

use std::cell::RefCell;
use std::collections::HashMap;

use skirmish_ir::{FunctionId, Ty, Val};
use skirmish_lang::rules::*;

use super::context::Lower;
use super::emitter::group::Unit;
use super::emitter::places::Places;
use super::host::decision::Deciders;

use super::context::Setting;

/// The most statements in a routine that is inlined. An inlined copy is specialized to its units, and its
/// branches are predicted separately.
const INLINE_LIMIT: usize = 400;
/// A decision or a turn that has only one caller is inlined up to this size.
const SINGLE_CALL_INLINE_LIMIT: usize = 6_000;
/// Past this size a program copies no more, so that it grows with the scenario and no faster.
const INLINING_BUDGET: usize = 25_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// A turn of the cohort that begins with this place.
    Turn(PlaceId),
    Decide(RoleId),
    Plan(RoleId, Deciders),
    Act {
        entry: Entry,
        aimed: bool,
        free: bool,
    },
    ActStored {
        aimed: bool,
        free: bool,
    },
    ActOwn(RoleId),
    Damage {
        raw: bool,
    },
    Fall,
    Heal,
    Event(Event, Option<StatusId>),
    Trigger(TriggerId, Option<StatusId>),
    Stat(StatId),
    Become {
        kind: KindId,
        keeps_state: bool,
    },
    /// The countdown after one of the scenario's own events.
    CountDown(usize),
    Offer(OfferId),
    /// Making a summon of this role.
    Spawn(RoleId),
    Reach,
    Cheapest,
    Furthest,
    /// The number is the most points that the walk can cost.
    ShortReach(usize),
    /// The number is as for `ShortReach`.
    ShortCheapest(usize),
    ShortFurthest,
    WayRound,
    WalkTo,
    NearestFree,
    InitDrawn,
    DrawnStatuses,
    DrawnCards,
    RecordRound,
    Observe,
    TraceMenu,
    Outcome,
}

impl Routine {
    fn is_search(self) -> bool {
        use Routine::*;
        matches!(
            self,
            Reach | Cheapest | Furthest | ShortReach(_) | ShortCheapest(_) | ShortFurthest | WayRound
        )
    }
}

/// What decides whether a routine is inlined. The first lowering measures it for the second.
#[derive(Default)]
pub struct RoutineCosts {
    /// The number of statements in each routine, with those of the small routines that it calls.
    sizes: HashMap<Routine, usize>,
    calls: HashMap<Routine, usize>,
}

#[derive(Default)]
struct Progress {
    functions: HashMap<(Routine, Setting), FunctionId>,
    /// The routines being emitted, innermost last.
    open: Vec<Routine>,
    /// For each function being emitted, the size of what it has called, less that of what it has defined.
    called: Vec<isize>,
    costs: RoutineCosts,
}

pub struct Routines<'a> {
    known: Option<&'a RoutineCosts>,
    /// Routines are emitted within each other, so this is never borrowed while a body is emitted.
    progress: RefCell<Progress>,
}

impl<'a> Routines<'a> {
    pub fn new(known: Option<&'a RoutineCosts>) -> Self {
        Routines { known, progress: RefCell::default() }
    }

    /// Returns the function of a routine that is only used within a battle, unless it has been inlined.
    pub(super) fn function_of(&self, routine: Routine) -> Option<FunctionId> {
        self.progress.borrow().functions.get(&(routine, Setting::Battle)).copied()
    }

    pub(super) fn into_costs(self) -> RoutineCosts {
        self.progress.into_inner().costs
    }

    fn should_inline(&self, routine: Routine, program_size: usize) -> bool {
        let Some((size, calls)) =
            self.known.and_then(|costs| costs.sizes.get(&routine).zip(costs.calls.get(&routine)))
        else {
            return false;
        };
        // A copy of a search gains nothing from knowing its unit, and crowds the processor's cache of code.
        (routine == Routine::Reach || !routine.is_search())
            && *size <= if *calls == 1 { largest(routine) } else { INLINE_LIMIT }
            && program_size < INLINING_BUDGET
            && !self.progress.borrow().open.contains(&routine)
    }

    fn while_open<T>(&self, routine: Routine, emit: impl FnOnce() -> T) -> T {
        self.progress.borrow_mut().open.push(routine);
        let result = emit();
        self.progress.borrow_mut().open.pop();
        result
    }

    fn count_towards_caller(&self, size: isize) {
        if let Some(caller) = self.progress.borrow_mut().called.last_mut() {
            *caller += size;
        }
    }

    fn begin_function(&self, key: (Routine, Setting), function: FunctionId) {
        let mut progress = self.progress.borrow_mut();
        progress.functions.insert(key, function);
        progress.called.push(0);
    }

    fn end_function(&self, routine: Routine, emitted: usize) {
        self.progress.borrow_mut().record_size(routine, emitted);
        self.count_towards_caller(-(emitted as isize));
    }
}

impl Progress {
    fn record_size(&mut self, routine: Routine, emitted: usize) {
        let size = emitted.saturating_add_signed(self.called.pop().unwrap_or(0));
        let largest = self.costs.sizes.entry(routine).or_default();
        *largest = size.max(*largest);
    }
}

pub struct Signature<'a> {
    pub routine: Routine,
    /// Every place that the first unit can be, from any caller. The others can be any unit or `none`.
    pub first: Places,
    pub results: &'a [Ty],
}

fn largest(routine: Routine) -> usize {
    match routine {
        Routine::Decide(_) | Routine::Turn(_) => SINGLE_CALL_INLINE_LIMIT,
        _ => INLINE_LIMIT,
    }
}

impl Lower<'_> {
    pub fn is_specialized(&self) -> bool {
        self.routines.known.is_some()
    }

    pub fn routine(
        &self,
        signature: Signature,
        units: &[Unit],
        values: &[Val],
        body: impl FnOnce(&[Unit], &[Val]) -> Vec<Val>,
    ) -> Vec<Val> {
        let routine = signature.routine;
        if self.is_unreachable() || self.charge_or_stop(1) {
            return signature.results.iter().map(|ty| Val::zero(*ty)).collect();
        }
        *self.routines.progress.borrow_mut().costs.calls.entry(routine).or_default() += 1;
        if self.routines.should_inline(routine, self.size()) {
            return self.routines.while_open(routine, || body(units, values));
        }
        let arguments: Vec<_> = units.iter().map(|unit| unit.index).chain(values.iter().copied()).collect();
        let declared = self.routines.progress.borrow().functions.get(&(routine, self.setting())).copied();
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
        let size = self
            .routines
            .progress
            .borrow()
            .costs
            .sizes
            .get(&routine)
            .copied()
            .filter(|size| *size <= largest(routine));
        self.routines.count_towards_caller(size.unwrap_or(0) as isize);
        if !routine.is_search()
            && !matches!(
                routine,
                Routine::NearestFree
                    | Routine::Stat(_)
                    | Routine::RecordRound
                    | Routine::Observe
                    | Routine::TraceMenu
                    | Routine::Outcome
            )
        {
            self.count_removal();
        }
        self.call(function, arguments)
    }

    fn define_routine(
        &self,
        signature: &Signature,
        parameters: &[Ty],
        body: impl FnOnce(&[Val]) -> Vec<Val>,
    ) -> FunctionId {
        let routine = signature.routine;
        let size_before = self.size();
        let function = self.declare(format!("{routine:?}"), signature.results);
        self.routines.begin_function((routine, self.setting()), function);
        // The function may also be called once the battle is under way.
        self.with_setting_up(false, || {
            self.routines.while_open(routine, || self.define(function, parameters, body))
        });
        self.routines.end_function(routine, self.size() - size_before);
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

//! One lowering in progress.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::ops::Deref;

use skirmish_base::limits;
use skirmish_base::number::grouped;
use skirmish_base::stack::StackMark;
use skirmish_ir as ir;
use skirmish_ir::{Builder, Purpose, Stmt, Ty, Unary, Val};
use skirmish_lang::rules::{Event, Place};

use super::ledger::Ledger;
use super::places::Places;
use super::routine::{Routine, Routines};
use super::state::Slot;
use super::trigger::Listener;
use super::*;

/// What one lowering found that its program can do.
#[derive(Default)]
pub struct Facts {
    /// For a mask, the places that may be added to it.
    pub written: HashMap<Slot, Places>,
    /// The places that may be removed from a mask.
    pub cleared: HashMap<Slot, Places>,
    /// Whether a formula can read the time left on a cooldown.
    pub reads_cooldowns: bool,
    /// Those whose `turns_left` a script can assign.
    pub given_turns: Places,
    /// Whether a formula reads `turns_left`.
    pub reads_turns_left: bool,
    /// In statements, with all that a routine calls.
    pub sizes: HashMap<Routine, usize>,
    pub calls: HashMap<Routine, usize>,
    pub work: usize,
    pub excess: Option<budget::Excess>,
}

pub struct Lower<'a> {
    builder: Builder,
    pub stack: StackMark,
    pub rules: &'a Rules,
    pub options: &'a Options,
    /// From an earlier lowering. Without it, anything may happen.
    pub known: Option<&'a Facts>,
    pub found: RefCell<Facts>,
    /// While set, nothing has run but the straight code that has been written.
    pub setting_up: Cell<bool>,
    pub is_offstage: Cell<bool>,
    /// Counts the code written that may fell a unit or take it out of play.
    pub removals: Cell<usize>,
    /// The index of `none`. The units come before it, and each team and then the battle after it.
    pub nobody: usize,
    /// The length of a column of state.
    pub holders: usize,
    pub listeners: BTreeMap<Event, Vec<Listener>>,
    pub arrays: RefCell<HashMap<Slot, ArrayId>>,
    pub routines: RefCell<Routines>,
    pub ledger: RefCell<Ledger>,
    pub inputs: Vec<ArrayId>,
    tables: RefCell<HashMap<(bool, Vec<u64>), ArrayId>>,
    faults: RefCell<HashMap<Fault, Exit>>,
    notes: RefCell<Vec<Note>>,
}

impl Deref for Lower<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl<'a> Lower<'a> {
    pub fn new(rules: &'a Rules, options: &'a Options, known: Option<&'a Facts>) -> Self {
        let (builder, nobody) = (Builder::default(), rules.places.len());
        let has_fields = rules.statuses.iter().any(|status| status.can_be_field);
        let input = |(id, values): &(ParamId, Vec<f64>)| {
            let array = builder.array(&rules.params[*id].name, Purpose::Input(values.clone()), Ty::Num, 1);
            builder.set_start(array, 0, rules.params[*id].value.into());
            array
        };
        let open_draw = |place: &Place| {
            let numbers = (0..place.drawn.len()).map(|number| number as f64).collect();
            builder.array("drawn", Purpose::Input(numbers), Ty::Num, 1)
        };
        let open_places = rules.places.iter().filter(|place| options.open_draws && !place.drawn.is_empty());
        Lower {
            inputs: options.open_params.iter().map(input).chain(open_places.map(open_draw)).collect(),
            ledger: RefCell::new(Ledger::new(&builder)),
            builder,
            stack: StackMark::here(),
            rules,
            options,
            known,
            found: Default::default(),
            setting_up: Cell::new(false),
            removals: Cell::new(0),
            is_offstage: Cell::new(false),
            nobody,
            holders: nobody + 1 + if has_fields { rules.teams.len() + 1 } else { 0 },
            listeners: trigger::listeners(rules),
            arrays: Default::default(),
            routines: Default::default(),
            tables: Default::default(),
            faults: Default::default(),
            notes: Default::default(),
        }
    }

    pub fn program(self) -> Lowered {
        let entry = |name: &str, body: &dyn Fn()| {
            let id = self.declare(name.into(), &[]);
            self.define(id, &[], |_| {
                body();
                Vec::new()
            });
            id
        };
        let (rules, rests) = (self.rules, self.rests());
        let entries = vec![
            entry("advance", &|| if rests { self.step() } else { self.battle() }),
            entry("score", &|| {
                self.chart_round();
                self.score(&rules.metrics, &rules.filter)
            }),
            entry("rate", &|| self.rate()),
            entry("next", &|| self.next_stage()),
            entry("conclude", &|| {
                rules.stage.iter().for_each(|stage| self.score(&stage.metrics, &stage.filter))
            }),
        ];
        let [outcome, rounds, turns, metrics, rating, carried] =
            [Slot::Outcome, Slot::Round, Slot::TurnsBegun, Slot::Metrics, Slot::Rating, Slot::Carried]
                .map(|slot| self.slot(slot));
        let [is_charted, course] = [Slot::IsCharted, Slot::Course].map(|slot| self.slot(slot));
        let mut faults: Vec<_> = self.faults.into_inner().into_iter().collect();
        faults.sort_by_key(|(_, exit)| *exit);
        Lowered {
            program: self.builder.finish(entries),
            rests,
            results: Results { outcome, rounds, turns, metrics, rating, carried, is_charted, course },
            ledger: self.ledger.into_inner(),
            notes: self.notes.into_inner(),
            inputs: self.inputs,
            faults: faults.into_iter().map(|(fault, _)| fault).collect(),
            facts: self.found.into_inner(),
        }
    }

    /// One of some constants.
    pub fn look_up(&self, values: &[Val], index: Val) -> Val {
        if let Some(known) = index.index().or(values.iter().all(|value| *value == values[0]).then_some(0)) {
            return values[known];
        }
        let (ty, bits) = (values[0].ty(), values.iter().filter_map(|value| value.bits()).collect());
        let mut tables = self.tables.borrow_mut();
        let name = format!("table{}", tables.len());
        let table = *tables.entry((ty == Ty::Int, bits)).or_insert_with(|| {
            let table = self.array(name, Purpose::Table, ty, values.len());
            (0..values.len().next_power_of_two())
                .for_each(|at| self.set_start(table, at, values[at.min(values.len() - 1)]));
            table
        });
        self.load(table, index)
    }

    pub fn note(&self, note: impl FnOnce() -> Note, values: &[Val]) {
        if self.options.notes {
            self.tell(note(), values);
        }
    }

    /// A note that the host needs, and not only one that watches.
    pub fn tell(&self, note: Note, values: &[Val]) {
        self.notes.borrow_mut().push(note);
        self.emit(Stmt::Trace(ir::TraceId(self.notes.borrow().len() as u32 - 1), values.to_vec()));
    }

    /// Writes what happens outside a battle, where no trigger fires and nothing is counted.
    pub fn offstage(&self, write: impl FnOnce()) {
        let was = self.is_offstage.replace(true);
        write();
        self.is_offstage.set(was);
    }

    pub fn tallies(&self) -> bool {
        self.options.tallies && !self.is_offstage.get()
    }

    /// Stops the run with an error unless the condition holds.
    pub fn demand(&self, condition: Val, site: &Site, message: &str, remedy: &'static str) {
        self.require(condition, || {
            let mut faults = self.faults.borrow_mut();
            let next = Exit::custom(FIRST_FAULT + faults.len());
            *faults.entry(Fault { site: site.clone(), message: message.to_owned(), remedy }).or_insert(next)
        });
    }

    pub fn finite(&self, value: Val, site: &Site) -> Val {
        let remedy = "keep it in range with min(…), max(…) or clamp(…)";
        self.demand(self.unary(Unary::IsFinite, value), site, "this has no finite value", remedy);
        value
    }

    pub fn small_enough_to_total(&self, value: Val, site: &Site) {
        let fits = self.le(self.unary(Unary::Abs, value), limits::SUMMED_VALUE);
        self.demand(fits, site, "this passes the limit of 1e100", "use smaller numbers");
    }

    /// Takes from the battle's budget, which is why every battle ends.
    pub fn spend(&self, steps: impl Into<Val>, site: &Site) {
        if self.options.merging {
            return;
        }
        let spent = self.add(self.cell(Slot::Steps), steps);
        self.set_cell(Slot::Steps, spent);
        let message = format!(
            "this does not end: the battle passed the limit of {} steps",
            grouped(limits::STEPS as u64)
        );
        self.demand(
            self.le(spent, limits::STEPS),
            site,
            &message,
            "give the loop an end, or the trigger a `uses` or a `cooldown`",
        );
    }

    /// Runs what can lead back to itself.
    pub fn deeper(&self, site: &Site, body: impl FnOnce()) {
        let depth = self.cell(Slot::Depth);
        let message =
            format!("triggers and acts set each other off past the limit of {} deep", limits::TRIGGER_DEPTH);
        self.demand(
            self.lt(depth, limits::TRIGGER_DEPTH),
            site,
            &message,
            "give one of them a `uses` or a `cooldown`",
        );
        // Each link of a runaway chain may reach every unit, and would take too long to use up the budget.
        self.unless(self.lt(depth, limits::SHALLOW_DEPTH), || self.spend(self.rules.places.len(), site));
        self.set_cell(Slot::Depth, self.add(depth, 1));
        body();
        self.set_cell(Slot::Depth, depth);
    }

    /// What a number that counts something comes to, as a number.
    pub fn counted(&self, value: Val) -> Val {
        self.min(self.max(self.unary(Unary::Floor, value), 0.0), limits::COUNT)
    }

    /// The same, as an integer.
    pub fn count_of(&self, value: Val) -> Val {
        self.unary(Unary::ToInt, self.counted(value))
    }

    /// An integer from 0 to `most` as a number.
    pub fn as_number(&self, integer: Val, most: f64) -> Val {
        self.unary(Unary::ToNum(most), integer)
    }

    pub fn tick(&self, clock: ir::Clock, index: impl Into<Val>) {
        self.emit(Stmt::Tick(clock, index.into()));
    }
}

//! The battle's state: columns with a cell for each place, masks with a bit for each, and single cells.

mod cards;
mod line;
mod positions;
mod roles;
mod slot;
mod steps;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ops::Deref;

pub use cards::PileOf;
use skirmish_ir::{ArrayId, Val};
pub use slot::{MOVES, ROUND_ENDS, ROUND_STARTS, Slot, TURNS, clock_of_event};

use crate::lower::emitter::Emitter;
use crate::lower::emitter::group::{Group, Unit};
use crate::lower::emitter::places::Places;

/// What a program can do to the state. The first lowering records it, and the second relies on it.
#[derive(Default)]
pub struct Usage {
    /// The places for which each slot may be written. For a mask, these are the places that may be added.
    written: HashMap<Slot, Places>,
    /// The places that may be removed from each mask.
    cleared: HashMap<Slot, Places>,
    /// Whether a formula can read the time left on a cooldown.
    pub reads_cooldowns: bool,
    /// The places whose `turns_left` a script can assign.
    pub given_turns: Places,
    /// Whether a formula reads `turns_left`.
    pub reads_turns_left: bool,
    /// All that the outcome depends on, if a team has a `lost` formula and that is known.
    pub outcome_inputs: Option<HashSet<Slot>>,
}

impl Usage {
    pub fn written(&self, slot: Slot) -> Places {
        self.written.get(&slot).copied().unwrap_or_default()
    }

    pub fn cleared(&self, mask: Slot) -> Places {
        self.cleared.get(&mask).copied().unwrap_or_default()
    }
}

/// The layer of the lowering that reads and writes the battle's state. It knows no formula and no rule of combat.
pub struct State<'a> {
    emitter: Emitter<'a>,
    /// What an earlier lowering found. Without it, anything may happen.
    pub known: Option<&'a Usage>,
    /// What the code emitted so far does. Every write adds to it.
    recorded: RefCell<Usage>,
    /// A slot gets its array on first use, so that unused state takes no memory.
    arrays: RefCell<HashMap<Slot, ArrayId>>,
    /// The arrays of `Usage::outcome_inputs`.
    watched: RefCell<Vec<ArrayId>>,
    /// While this is set, only the straight code emitted so far has run, so a constant can become a starting value.
    setting_up: Cell<bool>,
    /// Counts the code emitted that may kill or bench a unit. `may_remove_units` compares two readings of it.
    removals: Cell<usize>,
}

impl<'a> Deref for State<'a> {
    type Target = Emitter<'a>;

    fn deref(&self) -> &Emitter<'a> {
        &self.emitter
    }
}

impl<'a> State<'a> {
    pub fn new(emitter: Emitter<'a>, known: Option<&'a Usage>) -> Self {
        State {
            emitter,
            known,
            recorded: RefCell::default(),
            arrays: RefCell::default(),
            watched: RefCell::default(),
            setting_up: Cell::new(false),
            removals: Cell::new(0),
        }
    }

    pub fn into_parts(self) -> (Emitter<'a>, Usage, HashMap<Slot, ArrayId>) {
        (self.emitter, self.recorded.into_inner(), self.arrays.into_inner())
    }

    pub fn record_usage(&self, update: impl FnOnce(&mut Usage)) {
        update(&mut self.recorded.borrow_mut());
    }

    /// Emits code that is, or is not, part of the straight code at the start of a battle.
    pub fn with_setting_up(&self, setting_up: bool, emit: impl FnOnce()) {
        let before = self.setting_up.replace(setting_up);
        emit();
        self.setting_up.set(before);
    }

    /// Emits some code, and also returns whether that code may kill or bench a unit.
    pub fn may_remove_units<T>(&self, emit: impl FnOnce() -> T) -> (T, bool) {
        let before = self.removals.get();
        let result = emit();
        (result, self.removals.get() > before)
    }

    pub fn count_removal(&self) {
        self.removals.update(|removals| removals + 1);
    }

    /// Returns the array of a slot, which is made on first use.
    pub fn slot(&self, slot: Slot) -> ArrayId {
        *self.arrays.borrow_mut().entry(slot).or_insert_with(|| {
            let (purpose, start, length) = self.shape(slot);
            let array = self.array(format!("{slot:?}"), purpose, start.ty(), length);
            (0..length).for_each(|at| self.set_start(array, at, start));
            if self.outcome_inputs().is_some_and(|inputs| inputs.contains(&slot)) {
                self.watched.borrow_mut().push(array);
            }
            array
        })
    }

    pub fn outcome_inputs(&self) -> Option<&'a HashSet<Slot>> {
        self.known?.outcome_inputs.as_ref()
    }

    /// As `Builder::store`, but it also notes that the outcome may have changed.
    pub fn store(&self, array: ArrayId, index: impl Into<Val>, value: impl Into<Val>) {
        self.emitter.store(array, index, value);
        if self.watched.borrow().contains(&array) {
            self.set_cell(Slot::OutcomeIsStale, true);
        }
    }

    /// The places for which the program may change a slot in the way that `changes` records.
    fn may_change(&self, slot: Slot, changes: fn(&Usage, Slot) -> Places) -> Places {
        match self.known {
            _ if self.setting_up.get() => changes(&self.recorded.borrow(), slot),
            Some(usage) => changes(usage, slot),
            None if self.is_held_beyond_units(slot) => (0..self.holder_count).collect(),
            None => self.all_places(),
        }
    }

    pub fn may_write(&self, slot: Slot) -> Places {
        self.may_change(slot, Usage::written)
    }

    fn record_write(&self, slot: Slot, places: Places) {
        *self.recorded.borrow_mut().written.entry(slot).or_default() |= places;
    }

    pub fn read(&self, slot: Slot, unit: Unit) -> Val {
        let array = self.slot(slot);
        let mut starts = unit.possible.iter().map(|place| self.start(array, place));
        match starts.next() {
            Some(first)
                if (self.may_write(slot) & unit.possible).is_empty()
                    && starts.all(|other| other == first) =>
            {
                first
            }
            _ => self.load(array, unit.index),
        }
    }

    /// The unit is not `none`.
    pub fn write(&self, slot: Slot, unit: Unit, value: impl Into<Val>) {
        let array = self.slot(slot);
        let value = value.into();
        match unit.index.index() {
            Some(place)
                if self.setting_up.get()
                    && value.bits().is_some()
                    && !self.may_write(slot).contains(place) =>
            {
                self.set_start(array, place, value);
            }
            _ => {
                self.record_write(slot, unit.possible);
                self.store(array, unit.index, value);
            }
        }
    }

    pub fn is_running(&self, timer: Slot, unit: Unit) -> Val {
        if (self.may_write(timer) & unit.possible).is_empty() {
            false.into()
        } else {
            self.running(self.slot(timer), unit.index)
        }
    }

    /// Unlike `write`, it never turns a constant into a starting value, since a timer changes by itself.
    pub fn set_timer(&self, timer: Slot, unit: Unit, left: impl Into<Val>) {
        self.record_write(timer, unit.possible);
        self.store(self.slot(timer), unit.index, left);
    }

    pub fn cell(&self, slot: Slot) -> Val {
        self.read(slot, Unit::at(0))
    }

    pub fn set_cell(&self, slot: Slot, value: impl Into<Val>) {
        self.record_write(slot, Places::one(0));
        self.store(self.slot(slot), 0, value);
    }

    pub fn start_mask(&self, mask: Slot, members: Places) {
        (0..self.words()).for_each(|at| self.set_start(self.slot(mask), at, members.word(at).into()));
    }

    /// Who may be in a mask, and who always is.
    fn bounds(&self, mask: Slot) -> (Places, Places) {
        let array = self.slot(mask);
        let starts_in = |place: &usize| {
            self.start(array, place / 64).bits().is_some_and(|word| word >> (place % 64) & 1 == 1)
        };
        let start: Places = (0..self.holder_count).filter(starts_in).collect();
        (
            (start | self.may_write(mask)) - Places::one(self.none_index),
            start - self.may_change(mask, Usage::cleared),
        )
    }

    pub fn members(&self, mask: Slot) -> Group {
        match self.bounds(mask) {
            (possible, always) if possible == always => self.fixed(possible),
            (possible, _) => self.group(possible, |at| self.load(self.slot(mask), at)),
        }
    }

    pub fn has(&self, mask: Slot, unit: Unit) -> Val {
        match self.bounds(mask) {
            (possible, _) if (possible & unit.possible).is_empty() => false.into(),
            (_, always) if (unit.possible - always).is_empty() => true.into(),
            _ => self.and(self.shr(self.load(self.slot(mask), self.word_of(unit)), unit.index), 1),
        }
    }

    fn word_of(&self, unit: Unit) -> Val {
        if self.words() == 1 { Val::Int(0) } else { self.shr(unit.index, 6) }
    }

    /// Adds a unit, which is not `none`, to a mask if `truth` is 1, and removes it if it is 0.
    pub fn mark(&self, mask: Slot, unit: Unit, truth: impl Into<Val>) {
        let array = self.slot(mask);
        let truth = truth.into();
        if truth == Val::Int(0) && (self.bounds(mask).0 & unit.possible).is_empty() {
            return;
        }
        if truth != Val::Int(0) {
            self.record_write(mask, unit.possible);
        }
        if truth != Val::Int(1) {
            *self.recorded.borrow_mut().cleared.entry(mask).or_default() |= unit.possible;
        }
        let at = self.word_of(unit);
        let word = self.load(array, at);
        let others = if truth == Val::Int(1) { word } else { self.and_not(word, self.shl(1, unit.index)) };
        self.store(array, at, self.or(others, self.shl(truth, unit.index)));
        self.record_removal(mask, truth);
    }

    /// Every death and every move to the bench is a `mark`, so an effect need not report either of them itself.
    fn record_removal(&self, mask: Slot, truth: Val) {
        match mask {
            Slot::Alive if truth == Val::Int(0) => self.set_cell(Slot::OutcomeIsStale, true),
            Slot::Alive if truth != Val::Int(1) => {
                self.unless(truth, || self.set_cell(Slot::OutcomeIsStale, true))
            }
            Slot::Benched if truth != Val::Int(0) => {}
            _ => return,
        }
        self.count_removal();
    }

    pub fn set_members(&self, mask: Slot, group: &Group) {
        debug_assert!(!matches!(mask, Slot::Alive | Slot::Benched), "only `mark` records a removal");
        self.record_write(mask, group.possible);
        self.recorded.borrow_mut().cleared.insert(mask, (0..self.holder_count).collect());
        group.words.iter().enumerate().for_each(|(at, word)| self.store(self.slot(mask), at, *word));
    }

    pub fn unmark_all(&self, mask: Slot, group: &Group) {
        debug_assert!(mask != Slot::Alive, "only `mark` records a removal");
        *self.recorded.borrow_mut().cleared.entry(mask).or_default() |= group.possible;
        for (at, word) in group.words.iter().enumerate().filter(|(_, word)| **word != Val::Int(0)) {
            self.store(self.slot(mask), at, self.and_not(self.load(self.slot(mask), at), *word));
        }
    }
}

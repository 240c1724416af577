//! The battle's state: columns with a cell for each place, masks with a bit for each, and single cells.

use skirmish_ir::{ArrayId, Clock, Purpose, Val};
use skirmish_lang::rules::*;

use super::context::{Facts, Lower};
use super::group::{Group, Unit};
use super::places::Places;

/// Ticks for a unit as its turn begins.
pub const TURNS: Clock = Clock { id: 0, per_index: true };
pub const ROUND_STARTS: Clock = Clock { id: 1, per_index: false };
/// Ticks as `round_end` begins, so that a status applied during it keeps its whole duration.
pub const ROUND_ENDS: Clock = Clock { id: 2, per_index: false };
pub const MOVES: Clock = Clock { id: 3, per_index: false };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Hp,
    Stat(StatId),
    PerUnit(StatId),
    Turns,
    TurnsLeft,
    Role,
    LastMove,
    Streak,
    Picked,
    /// A unit's pick while others are still picking, and until its turn: see `turn::Plan`.
    Plan,
    /// What `Aimed` was for that pick.
    PlanAimed,
    Cooldown(LimiterId),
    /// The uses left; with `per`, those allowed in each period.
    Uses(LimiterId),
    /// With `per`: the uses made in the period of the latest.
    Used(LimiterId),
    /// With `per`: runs until that period ends.
    Period(LimiterId),
    Duration(StatusId),
    /// Of a status that counts turns on a unit, but rounds as a field.
    FieldDuration(StatusId),
    Applier(StatusId),
    /// What its damage is put down to: an index into `Attribution::origins`.
    Origin(StatusId),
    Stacks(StatusId),
    Queue,
    Initiative(usize),

    Alive,
    Benched,
    HasTurn,
    Borne(StatusId),
    /// Those whose status has a duration, where it can also have none.
    Timed(StatusId),
    Firing(TriggerId),
    Performing(MoveId),

    Var(VarId),
    Phase,
    /// No unit before this in the queue has a turn left.
    Cursor,
    /// Those whose turn may be still to come, in order, a few bits each.
    Pending,
    TurnsThisRound,
    Steps,
    Depth,
    /// Whether a unit has fallen since the outcome was tested.
    Shaken,
    /// Whose clock has ticked, with the countdown after this event still to come: a place plus 1.
    Counting(Event),
    /// Whom a player has aimed the move at that is about to be performed.
    Aimed,
    /// In a future, the place of the unit that imagines it, plus 1.
    Imagining,
    /// In a future, how many rounds short of `max_rounds` it ends.
    RoundsCut,
    Rating,
    Carried,
    IsCharted,
    Course,
    Round,
    TurnsBegun,
    Outcome,
    Metrics,
}

fn clock(period: Period) -> Clock {
    match period {
        Period::Turn => TURNS,
        Period::Round => ROUND_STARTS,
        Period::Move => MOVES,
    }
}

impl Lower<'_> {
    pub fn words(&self) -> usize {
        self.holders.div_ceil(64)
    }

    /// Made on first use.
    pub fn slot(&self, slot: Slot) -> ArrayId {
        *self.arrays.borrow_mut().entry(slot).or_insert_with(|| {
            let (purpose, start, length) = self.shape(slot);
            let array = self.array(format!("{slot:?}"), purpose, start.ty(), length);
            (0..length).for_each(|at| self.set_start(array, at, start));
            array
        })
    }

    /// Its purpose, the value that each cell starts as, and its length.
    fn shape(&self, slot: Slot) -> (Purpose, Val, usize) {
        use Slot::*;
        let (rules, integer, number) = (self.rules, Val::Int(0), Val::Num(0.0));
        let empty = |holds| match holds {
            Type::Unit => self.nobody.into(),
            Type::Move => integer,
            _ => number,
        };
        let column = |start| (Purpose::State, start, self.holders);
        let timer = |clock| (Purpose::Timer(clock), integer, self.holders);
        match slot {
            Hp | Turns | TurnsLeft | Stacks(_) => column(number),
            Stat(id) => column(empty(rules.stats[id].holds)),
            PerUnit(_) => (Purpose::State, number, (self.nobody + 1).pow(2)),
            Role => column(rules.roles.len().into()),
            Applier(_) => column(self.nobody.into()),
            LastMove | Streak | Picked | Plan | PlanAimed | Uses(_) | Used(_) | Queue | Origin(_) => {
                column(integer)
            }
            Cooldown(id) => timer(clock(rules.limiters[id].cooldown_in)),
            Period(id) => timer(clock(rules.limiters[id].per.unwrap_or_default())),
            Duration(id) if rules.statuses[id].ticks != Event::RoundEnd => timer(TURNS),
            Duration(_) | FieldDuration(_) => timer(ROUND_ENDS),
            Initiative(_) => (Purpose::Scratch, number, self.nobody),
            Alive | Benched | HasTurn | Borne(_) | Timed(_) | Firing(_) | Performing(_) => {
                (Purpose::State, integer, self.words())
            }
            Var(id) => (Purpose::State, empty(rules.vars[id].holds), 1),
            Phase | Cursor | Pending | TurnsThisRound | Steps | Depth | Shaken | Counting(_) | Aimed
            | Imagining | RoundsCut => (Purpose::State, integer, 1),
            Round | TurnsBegun | Outcome => (Purpose::Result, integer, 1),
            Metrics => (
                Purpose::Result,
                number,
                rules.stage.iter().fold(rules.metrics.len(), |most, stage| most.max(stage.metrics.len())) + 1,
            ),
            Rating => (Purpose::Result, number, 1),
            IsCharted => (Purpose::Shared, integer, 1),
            Course => (Purpose::Shared, number, self.course_cells()),
            Carried => (Purpose::Shared, number, self.carried_cells()),
        }
    }

    /// The places for which the program may change a slot in the way that `changes` records.
    fn may_change(
        &self,
        slot: Slot,
        changes: fn(&Facts) -> &std::collections::HashMap<Slot, Places>,
    ) -> Places {
        let of = |facts: &Facts| changes(facts).get(&slot).copied().unwrap_or_default();
        match self.known {
            _ if self.setting_up.get() => of(&self.found.borrow()),
            Some(facts) => of(facts),
            None if self.can_hold_fields(slot) => (0..self.holders).collect(),
            None => self.all_places(),
        }
    }

    fn can_hold_fields(&self, slot: Slot) -> bool {
        use Slot::*;
        matches!(slot, Borne(id) | Timed(id) | Duration(id) | FieldDuration(id) | Applier(id) | Origin(id) | Stacks(id) if self.rules.statuses[id].can_be_field)
    }

    pub fn may_write(&self, slot: Slot) -> Places {
        self.may_change(slot, |facts| &facts.written)
    }

    fn record_write(&self, slot: Slot, places: Places) {
        *self.found.borrow_mut().written.entry(slot).or_default() |= places;
    }

    pub fn read(&self, slot: Slot, unit: Unit) -> Val {
        let array = self.slot(slot);
        let mut starts = unit.may.iter().map(|place| self.start(array, place));
        match starts.next() {
            Some(first)
                if (self.may_write(slot) & unit.may).is_empty() && starts.all(|other| other == first) =>
            {
                first
            }
            _ => self.load(array, unit.index),
        }
    }

    /// The unit is not `none`.
    pub fn write(&self, slot: Slot, unit: Unit, value: impl Into<Val>) {
        let (array, value) = (self.slot(slot), value.into());
        match unit.index.index() {
            Some(place)
                if self.setting_up.get()
                    && value.bits().is_some()
                    && !self.may_write(slot).contains(place) =>
            {
                self.set_start(array, place, value);
            }
            _ => {
                self.record_write(slot, unit.may);
                self.store(array, unit.index, value);
            }
        }
    }

    pub fn is_running(&self, timer: Slot, unit: Unit) -> Val {
        if (self.may_write(timer) & unit.may).is_empty() {
            false.into()
        } else {
            self.running(self.slot(timer), unit.index)
        }
    }

    /// Never taken for a constant, as a timer changes by itself.
    pub fn set_timer(&self, timer: Slot, unit: Unit, left: impl Into<Val>) {
        self.record_write(timer, unit.may);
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
        let start: Places = (0..self.holders).filter(starts_in).collect();
        (
            (start | self.may_write(mask)) - Places::one(self.nobody),
            start - self.may_change(mask, |facts| &facts.cleared),
        )
    }

    pub fn members(&self, mask: Slot) -> Group {
        match self.bounds(mask) {
            (may, always) if may == always => self.fixed(may),
            (may, _) => self.group(may, |at| self.load(self.slot(mask), at)),
        }
    }

    pub fn has(&self, mask: Slot, unit: Unit) -> Val {
        match self.bounds(mask) {
            (may, _) if (may & unit.may).is_empty() => false.into(),
            (_, always) if (unit.may - always).is_empty() => true.into(),
            _ => self.and(self.shr(self.load(self.slot(mask), self.word_of(unit)), unit.index), 1),
        }
    }

    fn word_of(&self, unit: Unit) -> Val {
        if self.words() == 1 { Val::Int(0) } else { self.shr(unit.index, 6) }
    }

    /// Adds a unit, which is not `none`, to a mask if `truth` is 1, and removes it if it is 0.
    pub fn mark(&self, mask: Slot, unit: Unit, truth: impl Into<Val>) {
        let (array, truth) = (self.slot(mask), truth.into());
        if truth == Val::Int(0) && (self.bounds(mask).0 & unit.may).is_empty() {
            return;
        }
        if truth != Val::Int(0) {
            self.record_write(mask, unit.may);
        }
        if truth != Val::Int(1) {
            *self.found.borrow_mut().cleared.entry(mask).or_default() |= unit.may;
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
            Slot::Alive if truth == Val::Int(0) => self.set_cell(Slot::Shaken, true),
            Slot::Alive if truth != Val::Int(1) => self.unless(truth, || self.set_cell(Slot::Shaken, true)),
            Slot::Benched if truth != Val::Int(0) => {}
            _ => return,
        }
        self.removals.update(|removals| removals + 1);
    }

    pub fn set_members(&self, mask: Slot, group: &Group) {
        debug_assert!(!matches!(mask, Slot::Alive | Slot::Benched), "only `mark` records a removal");
        self.record_write(mask, group.may);
        self.found.borrow_mut().cleared.insert(mask, (0..self.holders).collect());
        group.words.iter().enumerate().for_each(|(at, word)| self.store(self.slot(mask), at, *word));
    }

    pub fn unmark_all(&self, mask: Slot, group: &Group) {
        debug_assert!(mask != Slot::Alive, "only `mark` records a removal");
        *self.found.borrow_mut().cleared.entry(mask).or_default() |= group.may;
        for (at, word) in group.words.iter().enumerate().filter(|(_, word)| **word != Val::Int(0)) {
            self.store(self.slot(mask), at, self.and_not(self.load(self.slot(mask), at), *word));
        }
    }
}

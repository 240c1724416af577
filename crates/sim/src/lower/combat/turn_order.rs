//! Whose turn is next.

use skirmish_base::limits::turns_per_round;
use skirmish_ir::{Label, Val};
use skirmish_lang::rules::{Place, PlaceId};

use crate::lower::context::Lower;
use crate::lower::emitter::group::{Group, Unit};
use crate::lower::emitter::places::Places;
use crate::lower::state::Slot;

/// Up to this many cohorts are gone through in straight code, where each has its own branches to predict.
const MOST_UNROLLED_COHORTS: usize = 16;

impl Lower<'_> {
    fn given_turns(&self) -> Places {
        self.known.map_or(self.all_places(), |facts| facts.given_turns)
    }

    /// Whether none of these ever has more than one turn in a round.
    fn take_single_turns(&self, places: Places) -> bool {
        let is_single = |place| matches!(self.read(Slot::Turns, Unit::at(place)), Val::Num(..=1.0));
        ((self.given_turns() | self.may_write(Slot::Turns)) & places).is_empty()
            && places.iter().all(is_single)
    }

    pub(super) fn has_single_turns(&self) -> bool {
        self.take_single_turns(self.all_places())
    }

    pub(super) fn hand_out_turns(&self) {
        let in_play = self.in_play();
        let counted = self
            .fixed(in_play.possible.iter().filter(|place| self.counts_turns(Places::one(*place))).collect());
        self.unroll(&self.both(&in_play, &counted), |unit| {
            self.write(Slot::TurnsLeft, unit, self.read(Slot::Turns, unit))
        });
        let with_turns = match (self.may_write(Slot::Turns) & self.all_places()).is_empty() {
            true => {
                let has_some =
                    |place: &usize| matches!(self.read(Slot::Turns, Unit::at(*place)), Val::Num(1.0..));
                self.both(&in_play, &self.fixed((0..self.unit_count).filter(has_some).collect()))
            }
            false => self.filter(&in_play, |unit| self.le(1.0, self.read(Slot::Turns, unit))),
        };
        self.set_members(Slot::HasTurn, &with_turns);
        self.set_cell(Slot::TurnsThisRound, 0);
        if self.rules.picks_together {
            self.unroll(&self.fixed(self.all_places()), |unit| {
                self.write(Slot::Picked, unit, 0);
                self.forget_plans(unit);
            });
        }
    }

    /// For a unit of single turns `Slot::HasTurn` says it all, unless a formula asks for the number.
    fn counts_turns(&self, places: Places) -> bool {
        self.known.is_none_or(|facts| facts.reads_turns_left) || !self.take_single_turns(places)
    }

    pub(super) fn set_turns_left(&self, unit: Unit, turns: Val) {
        if self.counts_turns(unit.possible) {
            self.write(Slot::TurnsLeft, unit, turns);
        }
        self.mark(Slot::HasTurn, unit, self.le(1.0, turns));
    }

    /// Sets `turns_left` as a script assigns it.
    pub fn give_turns(&self, unit: Unit, turns: Val) {
        self.record_usage(|usage| usage.given_turns |= unit.possible);
        self.set_turns_left(unit, turns);
        self.rewind_queue();
    }

    pub(super) fn use_up_turn(&self, unit: Unit) {
        let left = self.max(self.sub(self.read(Slot::TurnsLeft, unit), 1.0), 0.0);
        if self.has_single_turns() {
            return self.set_turns_left(unit, 0.0.into());
        }
        if !self.options.host_limits_turns {
            let taken = self.cell(Slot::TurnsThisRound);
            self.when(self.le(turns_per_round(self.unit_count), taken), || self.finish(self.rules.timeout()));
            self.set_cell(Slot::TurnsThisRound, self.add(taken, 1));
        }
        self.set_turns_left(unit, if self.take_single_turns(unit.possible) { 0.0.into() } else { left });
    }

    pub(super) fn ready(&self) -> Group {
        self.both(&self.members(Slot::HasTurn), &self.in_play())
    }

    /// The places that share the code of a turn, by the first of each.
    fn cohorts(&self) -> Vec<Places> {
        let places = &self.rules.places;
        let is_first = |(id, place): &(PlaceId, &Place)| {
            places.iter().take(id.index()).all(|earlier| earlier.roles != place.roles)
        };
        places
            .iter_enumerated()
            .filter(is_first)
            .map(|(_, first)| self.places_where(|place| place.roles == first.roles))
            .collect()
    }

    pub(super) fn has_free_order(&self) -> bool {
        self.rules.teams.iter().any(|team| team.order.is_some())
    }

    /// A team that has an `order` may give the turn of the unit that is due to another, and the two trade places in the queue.
    fn chosen_for_turn(&self, due: Unit, ready: &Group) -> Unit {
        if !self.has_free_order() {
            return due;
        }
        let chosen = self.var(due.index);
        for (id, team) in self.rules.teams.iter_enumerated() {
            let Some(order) = &team.order else { continue };
            let roster = self.fixed(self.roster_of(self.holder_for(id)));
            let able = self.both(ready, &roster);
            self.when(self.and(self.contains(&roster, due), self.lt(1, self.size_of(&able))), || {
                let due = Unit::among(due.index, due.possible & roster.possible);
                let by_ai = || {
                    self.draw_member(&self.leaders(false, &able, &order.expr, &self.scope(self.no_unit())))
                };
                self.if_else(
                    self.is_asked(due),
                    || self.set(chosen, self.ask_who_is_next(due, &able, by_ai)),
                    || self.set(chosen, by_ai().index),
                );
            });
        }
        let chosen = Unit::among(self.get(chosen), self.all_places());
        self.when(self.and(self.has_initiative(), self.ne(chosen.index, due.index)), || {
            self.times(self.unit_count, |position, _| {
                let unit = self.queued(position).index;
                let traded = self.select(
                    self.eq(unit, due.index),
                    chosen.index,
                    self.select(self.eq(unit, chosen.index), due.index, unit),
                );
                self.store(self.slot(Slot::Queue), position, traded);
            })
        });
        chosen
    }

    /// The first unit in the queue with a turn left takes one.
    pub(super) fn next_turn(&self, none_left: Label) {
        let ready = self.ready();
        self.jump_unless(self.any(&ready), none_left);
        let due =
            if self.has_initiative() { self.first_in_queue(&ready) } else { self.first_in_line(&ready) };
        let unit = self.chosen_for_turn(due, &ready);
        let cohorts = self.cohorts();
        let arm = self.by_place(unit, |place| {
            cohorts.iter().position(|cohort| cohort.contains(place)).unwrap_or(0).into()
        });
        self.switch(arm, cohorts.len(), |arm| self.turn(Unit::among(unit.index, cohorts[arm]), cohorts[arm]));
    }

    pub(super) fn all_turns(&self) {
        let cohorts = self.cohorts();
        let is_in_line = cohorts.iter().flat_map(|cohort| cohort.iter()).is_sorted();
        if self.has_initiative()
            || self.rules.reorders
            || self.has_free_order()
            || !is_in_line
            || cohorts.len() > MOST_UNROLLED_COHORTS
        {
            return self.forever(|none_left| self.next_turn(none_left));
        }
        let ready_among = |places| self.both(&self.ready(), &self.fixed(places));
        let take_turns = |cohort: Places, after_each: &dyn Fn()| {
            self.forever(|cohort_done| {
                let ready = ready_among(cohort);
                self.jump_unless(self.any(&ready), cohort_done);
                self.turn(self.first(&ready), cohort);
                after_each();
                self.jump_if((cohort.len() == 1 && self.take_single_turns(cohort)).into(), cohort_done);
            })
        };
        // The round never goes back to those before the first who can be given a turn.
        let passed = cohorts.iter().take_while(|cohort| (**cohort & self.given_turns()).is_empty()).count();
        cohorts[..passed].iter().for_each(|cohort| take_turns(*cohort, &|| {}));
        self.forever(|none_left| {
            self.block(|from_the_front| {
                let mut earlier = Places::default();
                for &cohort in &cohorts[passed..] {
                    take_turns(cohort, &|| self.jump_if(self.any(&ready_among(earlier)), from_the_front));
                    earlier |= cohort & self.given_turns();
                }
                self.jump(none_left);
            });
        });
    }
}

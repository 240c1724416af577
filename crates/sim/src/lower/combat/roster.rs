//! Entering play, leaving it, and becoming another kind of unit.

use skirmish_lang::rules::*;

use super::trigger::EventArgs;
use crate::lower::context::Lower;
use crate::lower::emitter::group::Unit;
use crate::lower::formulas::scope::Scope;
use crate::lower::routine::Routine;
use crate::lower::state::Slot;
use crate::lower::{Emit, StatusLoss};

impl Lower<'_> {
    pub(super) fn enter(&self, unit: Unit, scope: &Scope) {
        self.when(self.has(Slot::Benched, unit), || {
            self.mark(Slot::Benched, unit, false);
            self.set_turns_left(unit, 0.0.into());
            self.trace(Emit::Entered { unit });
            self.fire(
                Event::Entered,
                unit,
                EventArgs { performing: scope.performing, ..self.no_event_args() },
            );
        });
    }

    pub(super) fn leave(&self, unit: Unit) {
        self.unless(self.has(Slot::Benched, unit), || {
            self.mark(Slot::Benched, unit, true);
            self.trace(Emit::Left { unit });
        });
    }

    /// Makes a unit a fresh copy of the kind that another has now.
    pub(super) fn become_like(&self, unit: Unit, model: Unit) {
        self.if_present(model, |model| {
            self.switch_role(model, |role, _| self.become_kind(unit, self.rules.roles[role].kind))
        });
    }

    pub fn become_kind(&self, unit: Unit, kind: KindId) {
        let rules = self.rules;
        let role_as =
            |place: &Place| place.roles.iter().copied().find(|role| rules.roles[*role].kind == kind);
        let able = self.places_where(|place| role_as(place).is_some());
        self.when(self.contains(&self.fixed(able), unit), || {
            self.procedure(
                Routine::Become(kind),
                able,
                Unit::among(unit.index, unit.possible & able),
                |unit| {
                    let site = &rules.kinds[kind].hp.site;
                    self.spend_steps(1, site);
                    self.take_statuses(
                        unit,
                        self.reached_statuses(),
                        StatusLoss::Shed,
                        None,
                        &self.scope(unit),
                    );
                    self.unless(self.has(Slot::Alive, unit), || self.set_turns_left(unit, 0.0.into()));
                    self.write(
                        Slot::Role,
                        unit,
                        self.by_place(unit, |place| {
                            self.place_at(place).and_then(role_as).map_or(0, RoleId::index).into()
                        }),
                    );
                    for (id, limiter) in rules.limiters.iter_enumerated() {
                        self.reset_limiter(unit, id, limiter);
                    }
                    [Slot::LastMove, Slot::Streak, Slot::Plan]
                        .into_iter()
                        .for_each(|slot| self.write(slot, unit, 0));
                    self.mark(Slot::Alive, unit, true);
                    self.init_stats(unit, kind);
                    self.give_starting_statuses(unit, kind);
                    self.trace(Emit::Became { kind, unit, hp: self.read(Slot::Hp, unit) });
                },
            );
        });
    }
}

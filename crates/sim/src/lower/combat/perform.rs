//! Performing a move.

use skirmish_ir::Val;
use skirmish_lang::rules::*;

use super::check::Offer;
use super::trigger::EventArgs;
use crate::lower::context::Lower;
use crate::lower::emitter::group::{Group, Unit};
use crate::lower::formulas::scope::{Scope, move_value};
use crate::lower::state::{MOVES, Slot};
use crate::lower::{Emit, Tally};

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Turn,
    Act { free: bool },
}

impl Lower<'_> {
    pub(super) fn perform(&self, id: MoveId, offer: Offer, occasion: Occasion, scope: &Scope) {
        let definition = &self.rules.moves[id];
        let me = scope.me;
        let acted = occasion != Occasion::Turn;
        let mut scope = self.move_scope(id, scope);
        self.tally(if acted { Tally::Acts(id) } else { Tally::Uses(id) }, scope.role);
        if !acted {
            self.tick(MOVES, 0);
        }
        if occasion != (Occasion::Act { free: true }) {
            self.pay(definition, &offer.costs, &scope);
        }
        let streak = self.select(
            self.eq(self.read(Slot::LastMove, me), move_value(id)),
            self.read(Slot::Streak, me),
            0,
        );
        self.write(Slot::Streak, me, self.add(streak, 1));
        self.write(Slot::LastMove, me, move_value(id));
        let targets = self.draw_targets(definition, offer.targets, &scope);
        self.trace(Emit::MoveStarted { id, acted, unit: me, targets: &targets });
        let args = EventArgs { source: me, performing: scope.performing, ..self.no_event_args() };
        let mark_running =
            |running: bool| definition.acted.then(|| self.mark(Slot::Performing(id), me, running));
        mark_running(true);
        let is_as_checked =
            targets.single.is_some() && definition.before.is_empty() && !self.has_listeners(Event::Using);
        let dropped = self.fire(Event::Using, me, args).cancelled;
        self.unless(dropped, || {
            scope
                .locals
                .extend(definition.locals.iter().map(|(local, holds)| (*local, self.new_local(*holds))));
            self.run_script(&definition.before, &Scope { targets: Some(targets.clone()), ..scope.clone() });
            match definition.target {
                Some(_) => self
                    .for_each(&targets, |target, _| self.perform_on(id, target, is_as_checked, args, &scope)),
                None => self.attempt(id, self.no_unit(), args, &scope),
            }
            self.run_script(&definition.after, &scope);
        });
        mark_running(false);
        self.unless(dropped, || _ = self.fire(Event::Used, me, args));
        self.trace(Emit::MoveEnded { unit: me });
    }

    fn pay(&self, definition: &Move, costs: &[Val], scope: &Scope) {
        self.pay_limiters(scope.me, &definition.gate);
        for ((resource, Formula { site, .. }), cost) in definition.cost.iter().zip(costs) {
            let (slot, owner) = self.resource_cell(*resource, scope.me);
            self.write(slot, owner, self.finite(self.sub(self.read(slot, owner), *cost), site));
        }
    }

    /// `count` different ones, or all if there are too few. One that a player named comes first.
    fn draw_targets(&self, definition: &Move, candidates: Group, scope: &Scope) -> Group {
        let (is_named, named) = self.named_target(scope.me, &candidates);
        let Some(count) = &definition.count else { return candidates };
        let count = self.count_of(self.number(count, scope));
        if candidates.possible.is_empty() {
            return candidates;
        } else if count == Val::Int(1) {
            let drawn =
                self.value_when(self.not(is_named), named.index, || self.draw_member(&candidates).index);
            return self.singleton(Unit::among(drawn, candidates.possible));
        }
        let drawn = self.group_var(&candidates, candidates.possible);
        self.when(self.lt(count, self.size_of(&candidates)), || {
            let is_first = self.and(is_named, self.lt(0, count));
            self.set_group(&drawn, &self.singleton(self.select_unit(is_first, named, self.no_unit())));
            self.times(self.sub(count, is_first), |_, _| {
                let so_far = self.get_group(&drawn);
                self.set_group(
                    &drawn,
                    &self.union(
                        &so_far,
                        &self.singleton(self.draw_member(&self.except(&candidates, &so_far))),
                    ),
                );
            });
        });
        self.get_group(&drawn)
    }

    /// `is_as_checked` if no script can have run since the target was found to qualify.
    fn perform_on(&self, id: MoveId, target: Unit, is_as_checked: bool, args: EventArgs, scope: &Scope) {
        let qualifies = || self.contains(&self.qualified(id), target);
        self.block(|passed_over| {
            if !is_as_checked {
                self.jump_unless(qualifies(), passed_over);
            }
            if self.has_listeners(Event::Targeted) {
                self.jump_if(
                    self.fire(Event::Targeted, target, EventArgs { target, ..args }).cancelled,
                    passed_over,
                );
                self.jump_unless(qualifies(), passed_over);
            }
            self.attempt(id, target, args, scope);
        });
    }

    fn attempt(&self, id: MoveId, target: Unit, args: EventArgs, scope: &Scope) {
        let definition = &self.rules.moves[id];
        let scope = &Scope { target, ..scope.clone() };
        let hit = || {
            self.tally(Tally::Hits(id), scope.role);
            self.run_script(&definition.on_hit, scope);
            self.fire(Event::Hit, target, EventArgs { target, ..args });
        };
        let miss = || {
            self.tally(Tally::Misses(id), scope.role);
            self.trace(Emit::Missed { unit: scope.me, target });
            self.fire(Event::Missed, target, EventArgs { target, ..args });
        };
        self.if_else(
            definition
                .accuracy
                .as_ref()
                .map_or(true.into(), |Formula { expr, site }| self.chance(expr, site, scope)),
            hit,
            miss,
        );
    }
}

//! Performing a move.

use skirmish_ir::Val;
use skirmish_lang::rules::*;

use super::check::Offer;
use super::context::Lower;
use super::group::{Group, Unit};
use super::scope::{Scope, move_value};
use super::state::{MOVES, Slot};
use super::trigger::Happening;
use super::{Note, Tally};

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Turn,
    Act { free: bool },
}

impl Lower<'_> {
    pub fn perform(&self, id: MoveId, offer: Offer, occasion: Occasion, scope: &Scope) {
        let (own, me, acted) = (&self.rules.moves[id], scope.me, occasion != Occasion::Turn);
        let mut scope = self.move_scope(id, scope);
        self.tally(if acted { Tally::Acts(id) } else { Tally::Uses(id) }, scope.role);
        if !acted {
            self.tick(MOVES, 0);
        }
        if occasion != (Occasion::Act { free: true }) {
            self.pay(own, &offer.costs, &scope);
        }
        let streak = self.select(
            self.eq(self.read(Slot::LastMove, me), move_value(id)),
            self.read(Slot::Streak, me),
            0,
        );
        self.write(Slot::Streak, me, self.add(streak, 1));
        self.write(Slot::LastMove, me, move_value(id));
        let targets = self.draw_targets(own, offer.targets, &scope);
        self.note(|| Note::Uses { id, acted }, &[&[me.index], &targets.words[..]].concat());
        let happening = Happening { source: me, performing: scope.performing, ..self.happening() };
        let mark_running = |running: bool| own.acted.then(|| self.mark(Slot::Performing(id), me, running));
        mark_running(true);
        let is_as_checked = targets.one.is_some() && own.before.is_empty() && !self.is_heard(Event::Using);
        let dropped = self.fire(Event::Using, me, happening).cancelled;
        self.unless(dropped, || {
            scope.locals.extend(own.locals.iter().map(|(local, holds)| (*local, self.new_local(*holds))));
            self.run_script(&own.before, &Scope { targets: Some(targets.clone()), ..scope.clone() });
            match own.target {
                Some(_) => self.for_each(&targets, |target, _| {
                    self.strike(id, target, is_as_checked, happening, &scope)
                }),
                None => self.attempt(id, self.no_one(), happening, &scope),
            }
            self.run_script(&own.after, &scope);
        });
        mark_running(false);
        self.unless(dropped, || _ = self.fire(Event::Used, me, happening));
        self.note(|| Note::Done, &[me.index]);
    }

    fn pay(&self, own: &Move, costs: &[Val], scope: &Scope) {
        self.pay_limiters(scope.me, &own.gate);
        for ((purse, Formula { site, .. }), cost) in own.cost.iter().zip(costs) {
            let (slot, owner) = self.purse(*purse, scope.me);
            self.write(slot, owner, self.finite(self.sub(self.read(slot, owner), *cost), site));
        }
    }

    /// `count` different ones, or all if there are too few. One that a player named comes first.
    fn draw_targets(&self, own: &Move, found: Group, scope: &Scope) -> Group {
        let (is_named, named) = self.named_target(scope.me, &found);
        let Some(count) = &own.count else { return found };
        let count = self.count_of(self.number(count, scope));
        if found.may.is_empty() {
            return found;
        } else if count == Val::Int(1) {
            let drawn = self.value_when(self.not(is_named), named.index, || self.draw_member(&found).index);
            return self.singleton(Unit::among(drawn, found.may));
        }
        let drawn = self.group_var(&found, found.may);
        self.when(self.lt(count, self.size_of(&found)), || {
            let is_first = self.and(is_named, self.lt(0, count));
            self.set_group(&drawn, &self.singleton(self.select_unit(is_first, named, self.no_one())));
            self.times(self.sub(count, is_first), |_, _| {
                let so_far = self.get_group(&drawn);
                self.set_group(
                    &drawn,
                    &self.union(&so_far, &self.singleton(self.draw_member(&self.except(&found, &so_far)))),
                );
            });
        });
        self.get_group(&drawn)
    }

    /// `is_as_checked` if no script can have run since the target was found to qualify.
    fn strike(&self, id: MoveId, target: Unit, is_as_checked: bool, happening: Happening, scope: &Scope) {
        let qualifies = || self.contains(&self.qualified(id), target);
        self.block(|passed_over| {
            if !is_as_checked {
                self.jump_unless(qualifies(), passed_over);
            }
            if self.is_heard(Event::Targeted) {
                self.jump_if(
                    self.fire(Event::Targeted, target, Happening { target, ..happening }).cancelled,
                    passed_over,
                );
                self.jump_unless(qualifies(), passed_over);
            }
            self.attempt(id, target, happening, scope);
        });
    }

    fn attempt(&self, id: MoveId, target: Unit, happening: Happening, scope: &Scope) {
        let (own, scope) = (&self.rules.moves[id], &Scope { target, ..scope.clone() });
        let hit = || {
            self.tally(Tally::Hits(id), scope.role);
            self.run_script(&own.on_hit, scope);
            self.fire(Event::Hit, target, Happening { target, ..happening });
        };
        let miss = || {
            self.tally(Tally::Misses(id), scope.role);
            self.note(|| Note::Misses, &[scope.me.index, target.index]);
            self.fire(Event::Missed, target, Happening { target, ..happening });
        };
        self.if_else(
            own.accuracy
                .as_ref()
                .map_or(true.into(), |Formula { expr, site }| self.chance(expr, site, scope)),
            hit,
            miss,
        );
    }
}

//! Which of the units that a check found a move is performed on.

use skirmish_ir::Val;
use skirmish_lang::rules::{Formula, Move};

use crate::lower::context::Lower;
use crate::lower::emitter::group::{Group, Unit};
use crate::lower::formulas::scope::Scope;
use crate::lower::host::decision::NAMED;
use crate::lower::state::Slot;

impl Lower<'_> {
    /// Returns whether a unit's picks can come with a named target: a player's, or the AI's under `fixed_target`.
    pub fn may_name_target(&self, unit: Unit) -> bool {
        let rules = self.rules;
        let mut moves = self.roles_among(unit.possible).flat_map(|role| &rules.roles[*role].moves);
        self.may_be_controlled(unit)
            || rules.picks_together && moves.any(|id| rules.moves[*id].fixed_target.is_some())
    }

    /// Takes the target that was named for the move that `me` is about to perform. Returns whether there is one, whether
    /// it is among the candidates, and the unit if it is.
    fn take_named_target(&self, me: Unit, candidates: &Group) -> (Val, Val, Unit) {
        if !self.may_name_target(me) {
            return (false.into(), false.into(), self.no_unit());
        }
        let aimed = self.cell(Slot::Aimed);
        self.set_cell(Slot::Aimed, 0);
        let named = Unit::among(self.max(self.sub(aimed, NAMED), 0), self.all_places());
        let is_named = self.le(NAMED, aimed);
        (
            is_named,
            self.and(is_named, self.contains(candidates, named)),
            Unit::among(named.index, candidates.possible),
        )
    }

    /// Draws one of the candidates, of whom there must be some. If no weight is above 0 it gives the first.
    pub(super) fn draw_target(&self, definition: &Move, candidates: &Group, scope: &Scope) -> Unit {
        let Some(Formula { expr, site }) =
            definition.target_weight.as_ref().filter(|_| candidates.single.is_none())
        else {
            return self.draw_member(candidates);
        };
        let drawn = self.pick_by_weight(candidates.clone(), expr, site, scope);
        Unit::among(
            self.select(self.is_present(drawn), drawn.index, self.first(candidates).index),
            candidates.possible,
        )
    }

    /// Returns `count` different ones, or all if there are too few. One that was named comes first. A move with random
    /// targets keeps all its candidates, and draws among them as it goes.
    pub(super) fn draw_targets(&self, definition: &Move, candidates: Group, scope: &Scope) -> Group {
        let (was_named, is_there, named) = self.take_named_target(scope.me, &candidates);
        let Some(count) = definition.count.as_ref().filter(|_| definition.random_targets.is_none()) else {
            return candidates;
        };
        let count = self.count_of(self.number(count, scope));
        if candidates.possible.is_empty() {
            return candidates;
        }
        let Some(retarget) = &definition.retarget else {
            return self.draw_after(definition, count, (is_there, named), candidates, scope);
        };
        let is_gone = self.and_not(was_named, is_there);
        let stand_in = self.value_when(is_gone, named.index, || {
            self.unit(retarget, &Scope { targets: Some(candidates.clone()), ..scope.clone() }).index
        });
        let is_named = self.and(was_named, self.contains(&candidates, self.any_unit(stand_in)));
        let targets = self.empty_group_var(candidates.possible);
        self.unless(self.and_not(was_named, is_named), || {
            let first = (is_named, Unit::among(stand_in, candidates.possible));
            self.set_group(&targets, &self.draw_after(definition, count, first, candidates.clone(), scope));
        });
        self.get_group(&targets)
    }

    fn draw_after(
        &self,
        definition: &Move,
        count: Val,
        (is_named, named): (Val, Unit),
        candidates: Group,
        scope: &Scope,
    ) -> Group {
        if count == Val::Int(1) {
            let draw = || self.draw_target(definition, &candidates, scope).index;
            let drawn = self.value_when(self.not(is_named), named.index, draw);
            return self.singleton(Unit::among(drawn, candidates.possible));
        }
        let drawn = self.group_var(&candidates, candidates.possible);
        self.when(self.lt(count, self.size_of(&candidates)), || {
            let is_first = self.and(is_named, self.lt(0, count));
            self.set_group(&drawn, &self.singleton(self.select_unit(is_first, named, self.no_unit())));
            self.times(self.sub(count, is_first), |_, _| {
                let so_far = self.get_group(&drawn);
                let next = self.draw_target(definition, &self.except(&candidates, &so_far), scope);
                self.set_group(&drawn, &self.union(&so_far, &self.singleton(next)));
            });
        });
        self.get_group(&drawn)
    }
}

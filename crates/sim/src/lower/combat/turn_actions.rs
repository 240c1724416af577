//! The moves of one turn, for a unit that can make several.

use skirmish_base::limits;
use skirmish_base::number::grouped;
use skirmish_ir::Val;
use skirmish_lang::rules::*;

use crate::lower::context::Lower;
use crate::lower::emitter::group::Unit;
use crate::lower::formulas::scope::NO_MOVE;
use crate::lower::state::Slot;

/// Up to so many moves of a turn are not counted as steps.
const USUAL_ACTIONS: usize = 20;
/// When a turn does not end, so many of its last moves are named.
const BLAMED_ACTIONS: usize = limits::ACTIONS / 10;

impl Lower<'_> {
    pub(super) fn make_moves(&self, me: Unit) {
        let rules = self.rules;
        self.note_opening_hand(me);
        let actions_of = |role: RoleId| match &rules.kinds[rules.roles[role].kind].actions {
            Actions::One => None,
            Actions::UpTo(formula) => Some(formula),
        };
        if self.roles_among(me.possible).all(|role| actions_of(*role).is_none()) {
            return self.then_test_outcome(|| {
                self.switch_role(me, |role, me| _ = self.decide(role, me, true.into()))
            });
        }
        let most = self.var(1);
        self.switch_role(me, |role, me| {
            actions_of(role).into_iter().for_each(|actions| {
                self.set(most, self.count_of(self.number(&actions.expr, &self.scope(me))))
            })
        });
        self.times(self.get(most), |made, done| {
            let latest = self.var(NO_MOVE);
            self.then_test_outcome(|| {
                self.switch_role(me, |role, me| self.set(latest, self.decide(role, me, self.eq(made, 0))))
            });
            let can_go_on = self.and_not(self.is_in_play(me), self.is_stunned(me));
            self.jump_unless(self.and(self.ne(self.get(latest), NO_MOVE), can_go_on), done);
            self.unless(self.lt(made, USUAL_ACTIONS), || {
                self.switch_role(me, |role, _| {
                    actions_of(role)
                        .into_iter()
                        .for_each(|actions| self.watch_for_loop(role, actions, made, self.get(latest)))
                })
            });
        });
    }

    /// `made` moves of this turn came before the `latest`.
    fn watch_for_loop(&self, role: RoleId, actions: &Formula, made: Val, latest: Val) {
        let first_blamed = limits::ACTIONS + 1 - BLAMED_ACTIONS;
        self.spend_steps(1, &actions.site);
        self.when(self.eq(made, first_blamed), || self.clear_blame());
        self.when(self.le(first_blamed, made), || self.blame(latest));
        self.when(self.le(limits::ACTIONS, made), || {
            let message = format!(
                "`{}` has an endless combo: its turn passed the limit of {} moves. The last {BLAMED_ACTIONS} were",
                self.rules.role_names(role)[1],
                grouped(limits::ACTIONS as u64),
            );
            let remedy = "give one of them a cost, or a `uses` with per = \"turn\"; or allow the combo, with a lower number for `actions`";
            self.fault_with_blame(&actions.site, message, remedy);
        });
    }

    pub(super) fn clear_blame(&self) {
        if !self.options.for_solver {
            self.times(self.rules.moves.len() + 1, |id, _| self.store(self.slot(Slot::Blamed), id, 0));
        }
    }

    pub(super) fn blame(&self, of_move: Val) {
        if !self.options.for_solver {
            let blamed = self.slot(Slot::Blamed);
            self.store(blamed, of_move, self.add(self.load(blamed, of_move), 1));
        }
    }
}

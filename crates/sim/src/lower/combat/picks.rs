//! Picking together, ahead of the turns.

use super::check::{CheckMode, Gates, Offer};
use super::choice::OnPick;
use super::trigger::EventArgs;
use crate::lower::Emit;
use crate::lower::context::{Lower, Setting};
use crate::lower::emitter::group::{Group, Unit};
use crate::lower::formulas::scope::{NO_MOVE, Scope, move_value};
use crate::lower::host::decision::Deciders;
use crate::lower::host::decision::NAMED;
use crate::lower::host::features::TOGETHER;
use crate::lower::routine::Routine;
use crate::lower::state::Slot;
use skirmish_ir::Val;
use skirmish_lang::rules::Field;
use skirmish_lang::rules::*;

/// In `Slot::Plan`, for a unit that picked together with the others and found no move. One that did
/// not pick, or has had its turn, has `NO_MOVE`.
const PLANS_TO_PASS: i64 = -1;
/// In `Slot::Plan`, for a unit that could not pick with the others, under `late_picks = false`. It loses its turns.
pub(super) const COULD_NOT_PICK: i64 = -2;

impl Lower<'_> {
    /// No unit sees another's pick until all have picked. The solver has the players who need a policy pick first, so
    /// that no state at which they decide holds the secret pick of an AI.
    pub(super) fn pick_together(&self) {
        let plan_each = |pickers: &Group, deciders, may_pick: &dyn Fn(Unit) -> Val| {
            self.for_each(pickers, |unit, _| {
                self.when(self.value_when(self.not(self.is_stunned(unit)), false, || may_pick(unit)), || {
                    self.switch_role(unit, |role, unit| self.plan(role, deciders, unit))
                });
            })
        };
        if self.options.for_solver && self.rules.teams.iter().any(|team| team.player.needs_policy()) {
            let with_policy = self.places_where(|place| self.rules.teams[place.team].player.needs_policy());
            let first = self.both(&self.ready(), &self.fixed(with_policy));
            plan_each(&first, Deciders::WithPolicy, &|unit| self.is_controlled(unit, Player::needs_policy));
            plan_each(&self.ready(), Deciders::Others, &|unit| {
                self.eq(self.read(Slot::Plan(0), unit), NO_MOVE)
            });
        } else {
            self.pick_unseen(&self.ready(), |pickers| plan_each(pickers, Deciders::Anyone, &|_| true.into()));
        }
        self.unroll(&self.fixed(self.all_places()), |unit| {
            self.write(Slot::Picked, unit, self.max(self.read(Slot::Plan(0), unit), 0))
        });
        if self.rules.forbids_late_picks {
            self.for_each(&self.ready(), |unit, _| {
                self.when(self.eq(self.read(Slot::Plan(0), unit), NO_MOVE), || {
                    self.for_each_pick(unit, |nth| {
                        self.write_pick(Slot::Plan, nth, unit, COULD_NOT_PICK.into())
                    })
                })
            });
        }
        if self.has_listeners(Event::Picked) {
            self.then_test_outcome(|| self.announce_picks());
        }
    }

    /// A player is not asked in the middle of a script, so a unit that it controls decides on its turns instead.
    pub(super) fn pick_again(&self, unit: Unit) {
        if !self.rules.picks_together || self.setting() != Setting::Battle {
            return;
        }
        self.forget_plans(unit);
        let is_able = self.and_not(self.contains(&self.ready(), unit), self.is_stunned(unit));
        let may_pick = self.value_when(is_able, false, || self.not(self.is_controlled(unit, |_| true)));
        self.when(may_pick, || self.switch_role(unit, |role, unit| self.plan(role, Deciders::Nobody, unit)));
    }

    /// Fires `picked` for each pick of each unit.
    fn announce_picks(&self) {
        self.for_each(&self.ready(), |unit, _| {
            self.for_each_pick(unit, |nth| {
                let plan = (1..self.rules.picks).fold(self.read(Slot::Plan(0), unit), |plan, later| {
                    self.select(self.eq(nth, later), self.read(Slot::Plan(later), unit), plan)
                });
                let args = EventArgs { performing: self.max(plan, 0), ..self.no_event_args() };
                let has_picked = self.and(self.ne(plan, NO_MOVE), self.ne(plan, COULD_NOT_PICK));
                self.when(has_picked, || _ = self.fire(Event::Picked, unit, args));
            })
        });
    }

    /// Runs `body` with the number of each turn that a unit picks for, counted from 0.
    fn for_each_pick(&self, unit: Unit, body: impl FnOnce(Val)) {
        if self.rules.picks == 1 {
            return body(Val::Int(0));
        }
        let turns = self.count_of(self.to_number(self.field(unit, Field::TurnsLeft)));
        self.times(self.min(turns, self.rules.picks), |nth, _| body(nth));
    }

    fn write_pick(&self, slot: fn(usize) -> Slot, nth: Val, unit: Unit, value: Val) {
        self.switch(nth, self.rules.picks, |nth| self.write(slot(nth), unit, value));
    }

    fn plan(&self, role: RoleId, deciders: Deciders, unit: Unit) {
        self.procedure(Routine::Plan(role, deciders), self.places_of(role), unit, |me| {
            let is_between_moves = self.is_specialized() && deciders != Deciders::Nobody;
            let scope = Scope { is_between_moves, ..self.with_reach(self.picking_scope(role, me)) };
            self.for_each_pick(me, |nth| {
                self.block(|planned| {
                    self.pick_move(role, (TOGETHER, self.has_map()), deciders, &scope, &|id, offer| {
                        self.write_pick(Slot::Plan, nth, me, move_value(id));
                        if self.may_name_target(me) {
                            self.write_pick(Slot::PlanAimed, nth, me, self.aim_of_pick(id, offer, &scope));
                        }
                        self.trace(Emit::MovePicked { id, unit: me });
                        self.jump(planned);
                    });
                    self.write_pick(Slot::Plan, nth, me, PLANS_TO_PASS.into());
                })
            });
        });
    }

    /// Returns what a player named, or else the target that the AI fixes, as `Slot::Aimed` holds it.
    fn aim_of_pick(&self, id: MoveId, offer: Offer, scope: &Scope) -> Val {
        let definition = &self.rules.moves[id];
        let mut aimed = Val::Int(0);
        if self.may_be_controlled(scope.me) {
            aimed = self.cell(Slot::Aimed);
            self.set_cell(Slot::Aimed, 0);
        }
        let Some(test) = definition.fixed_target.as_ref().filter(|_| definition.takes_named_target()) else {
            return aimed;
        };
        let scope = &self.move_scope(id, offer.card, scope);
        let fixes = self.value_when(self.eq(aimed, 0), false, || self.test(test, scope));
        self.value_when(fixes, aimed, || {
            let targets = self.take_aim(id, offer, scope).targets;
            self.add(self.draw_target(definition, &targets, scope).index, NAMED)
        })
    }

    pub(super) fn follow_plan(&self, plan: Val, moves: &[MoveId], scope: &Scope, take: OnPick) {
        let follow = |mode, take: OnPick| {
            moves.iter().for_each(|&id| {
                self.when(self.eq(plan, move_value(id)), || self.check(id, mode, None, scope, take))
            });
        };
        if !self.may_name_target(scope.me) {
            return follow(CheckMode::of_ai(Gates::Planned), take);
        }
        let aimed = self.read(Slot::PlanAimed(0), scope.me);
        let as_aimed = |id, offer| {
            self.set_cell(Slot::Aimed, aimed);
            take(id, offer);
        };
        // The two checks differ only in `aim`. A player's program keeps both, since reading `aimed` is what shows the
        // solver that a plan matters.
        let has_aims = moves.iter().any(|id| self.rules.moves[*id].aim.is_some());
        self.if_else(
            if has_aims || self.may_be_controlled(scope.me) { aimed } else { true.into() },
            || follow(CheckMode::of_player(Gates::Planned), &as_aimed),
            || follow(CheckMode::of_ai(Gates::Planned), take),
        );
    }

    /// Moves each of a unit's later picks up by one.
    pub(super) fn use_up_plan(&self, unit: Unit) {
        let last = self.rules.picks - 1;
        for nth in 0..last {
            self.write(Slot::Plan(nth), unit, self.read(Slot::Plan(nth + 1), unit));
            if self.may_name_target(unit) {
                self.write(Slot::PlanAimed(nth), unit, self.read(Slot::PlanAimed(nth + 1), unit));
            }
        }
        self.write(Slot::Plan(last), unit, NO_MOVE);
    }

    pub(super) fn forget_plans(&self, unit: Unit) {
        (0..self.rules.picks).for_each(|nth| self.write(Slot::Plan(nth), unit, NO_MOVE));
    }
}

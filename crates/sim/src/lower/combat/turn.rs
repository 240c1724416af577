//! A turn.

use std::collections::BTreeSet;

use skirmish_ir::{Stmt, Val};
use skirmish_lang::rules::*;

use super::check::{CheckMode, Gates, Offer};
use super::choice::{Candidate, OfferVars, OnPick};
use super::perform::Occasion;
use crate::lower::context::Lower;
use crate::lower::emitter::group::{Group, Unit};
use crate::lower::emitter::places::Places;
use crate::lower::formulas::scope::{NO_MOVE, Scope, move_value};
use crate::lower::host::decision::{Deciders, Menu};
use crate::lower::host::features::{ON_TURN, TOGETHER};
use crate::lower::routine::Routine;
use crate::lower::state::{Slot, TURNS};
use crate::lower::{Emit, Tally};

/// In `Slot::Plan`, for a unit that picked together with the others and found no move. One that did
/// not pick, or has had its turn, has `NO_MOVE`.
const PLANS_TO_PASS: i64 = -1;

impl Lower<'_> {
    /// `cohort` is all the places that share this code.
    pub(super) fn turn(&self, unit: Unit, cohort: Places) {
        self.procedure(
            Routine::Turn(cohort.iter().next().map_or(PlaceId::FIRST, PlaceId::new)),
            cohort,
            unit,
            |me| {
                self.begin_turn(me);
                let ((), may_remove) = self.may_remove_units(|| self.turn_event(Event::TurnStart, me));
                self.when(if may_remove { self.is_in_play(me) } else { true.into() }, || {
                    let sit_out = || {
                        self.tally(Tally::StunnedTurns, self.role_of(me));
                        self.trace(Emit::Stunned { unit: me });
                    };
                    self.if_else(self.is_stunned(me), sit_out, || {
                        self.then_test_outcome(|| self.switch_role(me, |role, me| self.decide(role, me)))
                    });
                });
                if self.rules.picks_together {
                    self.write(Slot::Plan, me, NO_MOVE);
                }
                self.turn_event(Event::TurnEnd, me);
            },
        );
    }

    fn begin_turn(&self, me: Unit) {
        self.turn_checkpoint();
        self.use_up_turn(me);
        self.emit(Stmt::Tally(self.slot(Slot::TurnsBegun), Val::Int(0), Val::Int(1)));
        self.tick(TURNS, me.index);
        for event in [Event::TurnStart, Event::TurnEnd] {
            self.set_cell(Slot::Counting(event), self.add(me.index, 1));
        }
        self.trace(Emit::TurnStarted { unit: me });
        let role = self.role_of(me);
        self.tally(Tally::Turns, role);
        self.reached_statuses().for_each(|id| self.tally_by(Tally::TurnsWith(id), role, self.bears(me, id)));
    }

    fn turn_event(&self, event: Event, me: Unit) {
        self.then_test_outcome(|| {
            self.fire(event, me, self.no_event_args());
            self.count_down_turn(event, me);
        });
    }

    /// The moves that a role can pick on its turn.
    fn pickable_moves(&self, role: RoleId) -> Vec<MoveId> {
        let kind = &self.rules.kinds[self.rules.roles[role].kind];
        let entries =
            kind.ai.iter().copied().chain(self.pool(role).into_iter().map(|candidate| candidate.entry));
        entries.flat_map(|entry| self.rules.moves_under(entry)).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// A role's `moves`, then those that its statuses grant.
    fn pool(&self, role: RoleId) -> Vec<Candidate<'_>> {
        let rules = self.rules;
        let role = &self.rules.roles[role];
        let listed = &rules.kinds[role.kind].moves;
        let granted: BTreeSet<_> = role
            .statuses
            .iter()
            .flat_map(|id| &rules.statuses[*id].moves)
            .filter(|id| !listed.contains(id))
            .collect();
        let candidate = |&id: &MoveId| Candidate {
            entry: Entry::Move(id),
            weight: &rules.moves[id].weight,
            priority: Some(&rules.moves[id].priority),
            granted_by: (!listed.contains(&id)).then(|| {
                role.statuses
                    .iter()
                    .copied()
                    .filter(|status| rules.statuses[*status].moves.contains(&id))
                    .collect()
            }),
        };
        listed.iter().chain(granted).map(candidate).collect()
    }

    /// Hands the move that a unit picks to `take`. Goes on only if it finds none.
    fn pick_move(&self, role: RoleId, occasion: usize, deciders: Deciders, scope: &Scope, take: OnPick) {
        let rules = self.rules;
        let kind = &self.rules.kinds[self.rules.roles[role].kind];
        let granted_by = |id| {
            let is_listed = kind.ai.iter().any(|entry| rules.moves_under(*entry).contains(&id));
            self.pool(role)
                .into_iter()
                .find(|candidate| candidate.entry == Entry::Move(id) && !is_listed)?
                .granted_by
        };
        let moves = self.pickable_moves(role).into_iter().filter(|_| self.may_be_controlled(scope.me));
        let moves: Vec<_> = moves.map(|id| (id, granted_by(id))).collect();
        let mode = CheckMode::of_player(Gates::All);
        let menu = Menu { moves: &moves, mode, at: None, when: None, occasion, deciders };
        self.decision(menu, scope, take, |take| {
            let mode = CheckMode::of_ai(Gates::All);
            kind.ai.iter().for_each(|entry| self.try_entry(*entry, mode, None, scope, take));
            self.draw_among(None, &self.pool(role), mode, None, scope, take);
        });
    }

    fn follow_plan(&self, plan: Val, moves: &[MoveId], scope: &Scope, take: OnPick) {
        let follow = |mode, take: OnPick| {
            moves.iter().for_each(|&id| {
                self.when(self.eq(plan, move_value(id)), || self.check(id, mode, None, scope, take))
            });
        };
        let aimed =
            if self.may_be_controlled(scope.me) { self.read(Slot::PlanAimed, scope.me) } else { Val::Int(0) };
        let as_aimed = |id, offer| {
            self.set_cell(Slot::Aimed, aimed);
            take(id, offer);
        };
        self.if_else(
            aimed,
            || follow(CheckMode::of_player(Gates::Planned), &as_aimed),
            || follow(CheckMode::of_ai(Gates::Planned), take),
        );
    }

    fn decide(&self, role: RoleId, unit: Unit) {
        self.procedure(Routine::Decide(role), self.places_of(role), unit, |me| {
            let scope = Scope { role: role.index().into(), ..self.scope(me) };
            let moves = self.pickable_moves(role);
            self.win_if_unopposed(self.rules.roles[role].team);
            self.perform_one(&moves, Occasion::Turn, &scope, |take| {
                let plan = if self.rules.picks_together { self.read(Slot::Plan, me) } else { NO_MOVE };
                self.if_else(
                    plan,
                    || self.follow_plan(plan, &moves, &scope, take),
                    || self.pick_move(role, ON_TURN, Deciders::Anyone, &scope, take),
                );
                self.tally(Tally::PassedTurns, scope.role);
                self.trace(Emit::Passed { unit: me });
            });
        });
    }

    /// Performs the one of `moves` that `pick` hands over, if any. Each is written once, however many
    /// ways there are to pick it.
    pub(super) fn perform_one(
        &self,
        moves: &[MoveId],
        occasion: Occasion,
        scope: &Scope,
        pick: impl FnOnce(OnPick),
    ) {
        let offer_vars = OfferVars::new(self, moves);
        let pick_and_jump = |arms: &[skirmish_ir::Label]| {
            pick(&|id, offer: Offer| {
                offer_vars.pack(self, id, self.take_aim(id, offer, scope));
                self.jump(arms[moves.partition_point(|lower| *lower < id)]);
            });
        };
        self.labeled(moves.len(), pick_and_jump, |arm| {
            self.perform(moves[arm], offer_vars.unpack(self, moves[arm]), occasion, scope)
        });
    }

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
            plan_each(&self.ready(), Deciders::Others, &|unit| self.eq(self.read(Slot::Plan, unit), NO_MOVE));
        } else {
            self.pick_unseen(&self.ready(), |pickers| plan_each(pickers, Deciders::Anyone, &|_| true.into()));
        }
        self.unroll(&self.fixed(self.all_places()), |unit| {
            self.write(Slot::Picked, unit, self.max(self.read(Slot::Plan, unit), 0))
        });
    }

    fn plan(&self, role: RoleId, deciders: Deciders, unit: Unit) {
        self.procedure(Routine::Plan(role, deciders), self.places_of(role), unit, |me| {
            self.block(|planned| {
                let scope = Scope { role: role.index().into(), ..self.scope(me) };
                self.pick_move(role, TOGETHER, deciders, &scope, &|id, _| {
                    self.write(Slot::Plan, me, move_value(id));
                    if self.may_be_controlled(me) {
                        self.write(Slot::PlanAimed, me, self.cell(Slot::Aimed));
                        self.set_cell(Slot::Aimed, 0);
                    }
                    self.trace(Emit::MovePicked { id, unit: me });
                    self.jump(planned);
                });
                self.write(Slot::Plan, me, PLANS_TO_PASS);
            });
        });
    }
}

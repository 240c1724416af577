//! A turn.

use std::collections::BTreeSet;

use skirmish_ir::{Stmt, Ty, Val};
use skirmish_lang::rules::*;

use super::check::{CheckMode, Gates, Offer};
use super::choice::{Candidate, OfferVars, OnPick};
use super::perform::Occasion;
use crate::lower::context::Lower;
use crate::lower::emitter::group::Unit;
use crate::lower::emitter::places::Places;
use crate::lower::formulas::scope::{NO_MOVE, Scope, move_value};
use crate::lower::host::cell_tallies::CellCount;
use crate::lower::host::decision::{Deciders, Menu};
use crate::lower::host::features::ON_TURN;
use crate::lower::routine::{Routine, Signature};
use crate::lower::state::{Slot, TURNS};
use crate::lower::{Emit, Tally};

use super::choice::Grant;
use super::picks::COULD_NOT_PICK;

impl Lower<'_> {
    /// `cohort` is all the places that share this code.
    pub(super) fn turn(&self, unit: Unit, cohort: Places) {
        self.procedure(
            Routine::Turn(cohort.iter().next().map_or(PlaceId::FIRST, PlaceId::new)),
            cohort,
            unit,
            |me| {
                self.begin_turn(me);
                let (is_skipped, may_remove) =
                    self.may_remove_units(|| self.turn_event(Event::TurnStart, me));
                self.when(if may_remove { self.is_in_play(me) } else { true.into() }, || {
                    let sit_out = || {
                        self.tally(Tally::StunnedTurns, self.role_of(me));
                        self.trace(Emit::Stunned { unit: me });
                    };
                    let could_not_pick = match self.rules.forbids_late_picks {
                        true => self.eq(self.read(Slot::Plan(0), me), COULD_NOT_PICK),
                        false => false.into(),
                    };
                    self.if_else(
                        self.or(self.is_stunned(me), self.or(is_skipped, could_not_pick)),
                        sit_out,
                        || self.make_moves(me),
                    );
                });
                if self.rules.picks_together {
                    self.use_up_plan(me);
                }
                self.turn_event(Event::TurnEnd, me);
                self.renew_walk(me);
            },
        );
    }

    fn begin_turn(&self, me: Unit) {
        self.release_places();
        self.turn_checkpoint();
        self.use_up_turn(me);
        self.emit(Stmt::Tally(self.slot(Slot::TurnsBegun), Val::Int(0), Val::Int(1)));
        self.tick(TURNS, me.index);
        self.count_team_turn(me);
        self.renew_walk(me);
        self.count_on_cell(me, CellCount::Turns, true.into());
        for event in [Event::TurnStart, Event::TurnEnd] {
            self.set_cell(Slot::Counting(event), self.add(me.index, 1));
        }
        self.trace(Emit::TurnStarted { unit: me });
        let role = self.role_of(me);
        self.tally(Tally::Turns, role);
        self.reached_statuses().for_each(|id| self.tally_by(Tally::TurnsWith(id), role, self.bears(me, id)));
    }

    /// Returns whether a script skipped the turn.
    fn turn_event(&self, event: Event, me: Unit) -> Val {
        self.then_test_outcome(|| {
            let result = self.fire(event, me, self.no_event_args());
            self.count_down_turn(event, me);
            result.cancelled
        })
    }

    /// The moves that a role can pick on its turn.
    pub(super) fn pickable_moves(&self, role: RoleId) -> Vec<MoveId> {
        let kind = &self.rules.kinds[self.rules.roles[role].kind];
        let entries =
            kind.ai.iter().copied().chain(self.pool(role).into_iter().map(|candidate| candidate.entry));
        entries.flat_map(|entry| self.rules.moves_under(entry)).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// A role's `moves`, then its team's items, then those that it may learn or that its statuses grant, and
    /// then the cards that its `ai` does not list.
    fn pool(&self, role: RoleId) -> Vec<Candidate<'_>> {
        let rules = self.rules;
        let hand_for = move |id| rules.hand_for(role, id);
        let role = &self.rules.roles[role];
        let kind = &rules.kinds[role.kind];
        let items =
            rules.teams[role.team].items.iter().map(|(id, _)| id).filter(|id| !kind.moves.contains(id));
        let always = Vec::from_iter(kind.moves.iter().chain(items));
        let learned = || kind.learns.iter().map(|(id, _)| id);
        let of_statuses = role.statuses.iter().flat_map(|id| &rules.statuses[*id].moves);
        let granted = BTreeSet::from_iter(learned().chain(of_statuses).filter(|id| !always.contains(id)));
        let listed = BTreeSet::from_iter(kind.ai.iter().flat_map(|entry| rules.moves_under(*entry)));
        let cards = rules.cards.moves.iter().filter(|id| hand_for(**id).is_some() && !listed.contains(id));
        let grant = |id: &MoveId| Grant {
            card: hand_for(*id).map(|hand| (hand, *id)),
            statuses: role
                .statuses
                .iter()
                .copied()
                .filter(|status| rules.statuses[*status].moves.contains(id))
                .collect(),
            learned: learned().find(|known| *known == id).copied(),
        };
        let candidate = |id: &MoveId| Candidate {
            entry: Entry::Move(*id),
            weight: &rules.moves[*id].weight,
            priority: Some(&rules.moves[*id].priority),
            granted_by: (!always.contains(&id)).then(|| grant(id)),
        };
        always.iter().copied().chain(granted).chain(cards).map(candidate).collect()
    }

    /// Hands the move that a unit picks to `take`. Goes on only if it finds none.
    pub(super) fn pick_move(
        &self,
        role: RoleId,
        (occasion, may_pass): (usize, bool),
        deciders: Deciders,
        scope: &Scope,
        take: OnPick,
    ) {
        let rules = self.rules;
        let kind = &self.rules.kinds[self.rules.roles[role].kind];
        let pool = self.pool(role);
        let granted_by = |id| {
            let is_listed = kind.ai.iter().any(|entry| rules.moves_under(*entry).contains(&id));
            pool.iter().find(|candidate| candidate.entry == Entry::Move(id) && !is_listed)?.granted_by.clone()
        };
        let moves = self.pickable_moves(role).into_iter().filter(|_| self.may_be_controlled(scope.me));
        let moves: Vec<_> = moves.map(|id| (id, granted_by(id))).collect();
        let mode = CheckMode::of_player(Gates::All);
        let menu = Menu { moves: &moves, mode, at: None, when: None, occasion, deciders, may_pass };
        self.decision(menu, scope, take, |take| {
            let mode = CheckMode::of_ai(Gates::All);
            kind.ai.iter().for_each(|entry| self.try_entry(*entry, mode, None, scope, take));
            self.draw_among(None, &pool, CheckMode { uses_score: true, ..mode }, None, scope, take);
        });
    }

    pub(super) fn picking_scope(&self, role: RoleId, me: Unit) -> Scope {
        Scope { role: role.index().into(), picking_as: Some(role), ..self.scope(me) }
    }

    /// Returns the move that was made, or `NO_MOVE`. Only the first move of a turn can have been picked ahead.
    pub(super) fn decide(&self, role: RoleId, unit: Unit, is_first: Val) -> Val {
        let has_actions = matches!(self.rules.kinds[self.rules.roles[role].kind].actions, Actions::UpTo(_));
        let signature =
            Signature { routine: Routine::Decide(role), first: self.places_of(role), results: &[Ty::Int] };
        self.routine(signature, &[unit], &[is_first], |units, values| {
            let (me, is_first) = (units[0], if has_actions { values[0] } else { true.into() });
            let scope = self.with_reach(self.picking_scope(role, me));
            let moves = self.pickable_moves(role);
            let made = has_actions.then(|| self.var(NO_MOVE));
            self.win_if_unopposed(self.rules.roles[role].team);
            self.perform_one(&moves, Occasion::Turn, &scope, |perform| {
                let take = &|id, offer| {
                    made.into_iter().for_each(|made| self.set(made, move_value(id)));
                    perform(id, offer)
                };
                let plan = if self.rules.picks_together {
                    self.select(is_first, self.read(Slot::Plan(0), me), NO_MOVE)
                } else {
                    NO_MOVE
                };
                let scope = Scope { is_between_moves: self.is_specialized(), ..scope.clone() };
                self.if_else(
                    plan,
                    || self.follow_plan(plan, &moves, &scope, take),
                    || {
                        self.pick_move(
                            role,
                            (ON_TURN, has_actions || self.has_map()),
                            Deciders::Anyone,
                            &scope,
                            take,
                        )
                    },
                );
                self.when(self.and_not(is_first, self.walk_without_move(&scope)), || {
                    self.tally(Tally::PassedTurns, scope.role);
                    self.trace(Emit::Passed { unit: me });
                });
            });
            vec![made.map_or(NO_MOVE, |made| self.get(made))]
        })[0]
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
}

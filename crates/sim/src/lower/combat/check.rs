//! The check of one move.

use std::rc::Rc;

use skirmish_ir::Val;
use skirmish_lang::rules::*;

use super::aiming::Aiming;
use super::choice::OnPick;
use crate::lower::context::Lower;
use crate::lower::emitter::cards::NO_CARD;
use crate::lower::emitter::group::{Group, Unit};
use crate::lower::formulas::scope::{Scope, move_value};
use crate::lower::host::tally::Credit;
use crate::lower::state::Slot;
use crate::lower::{Ban, Emit, Reason, Tally};

use skirmish_lang::rules::{Move, Reach};

#[derive(Clone, Copy, PartialEq)]
pub enum Gates {
    All,
    /// As `usable` asks: all but `option_chance`, and nothing is counted or traced.
    Asked,
    /// The move was checked when it was picked. It must still be allowed and affordable.
    Planned,
    /// It needs only a target.
    None,
}

/// How much of the check applies.
#[derive(Clone, Copy)]
pub struct CheckMode {
    pub gates: Gates,
    /// Whether `wants` and `aim` apply, as they do for the AI and not for a player.
    pub uses_ai_preferences: bool,
    /// Whether `score` applies, as it does when the AI draws among a unit's `moves`.
    pub uses_score: bool,
}

impl CheckMode {
    pub(super) fn of_ai(gates: Gates) -> CheckMode {
        CheckMode { gates, uses_ai_preferences: true, uses_score: false }
    }

    pub fn of_player(gates: Gates) -> CheckMode {
        CheckMode { gates, uses_ai_preferences: false, uses_score: false }
    }
}

/// What a check found.
#[derive(Clone)]
pub struct Offer {
    pub targets: Group,
    pub costs: Vec<Val>,
    /// Whether `aim` is still to be applied.
    pub unaimed: bool,
    pub score: Val,
    /// The copy that is played, if the move needs a card.
    pub card: Option<Val>,
    /// Where the AI would aim a move that is aimed at a cell. `targets` are then those whom its area can catch.
    pub cell: Option<Val>,
    /// Whether `targets` are those that it is performed on, and not those to draw them from.
    pub is_drawn: bool,
}

impl Lower<'_> {
    pub(super) fn move_scope(&self, id: MoveId, card: Option<Val>, scope: &Scope) -> Scope {
        Scope {
            card: Some(card.unwrap_or(NO_CARD)),
            performing: move_value(id),
            own_cause: CauseId::of_move(id),
            credit: Credit::Move(id),
            ..scope.clone()
        }
    }

    /// Those whom a move can be performed on.
    pub(super) fn qualified(&self, id: MoveId) -> Group {
        match self.rules.moves[id].reaches {
            Reach::Living => self.members(Slot::Alive),
            Reach::Fallen => self.fallen_units(),
            Reach::Anyone => self.all_units(),
        }
    }

    pub fn resource_cell(&self, resource: Resource, me: Unit) -> (Slot, Unit) {
        match resource {
            Resource::Stat(id) => (Slot::Stat(id), me),
            Resource::Var(id) => (Slot::Var(id), Unit::at(0)),
        }
    }

    /// Hands the move to `take` unless it is refused. `at` stands in for its `target` and `aim`.
    pub fn check(&self, id: MoveId, mode: CheckMode, at: Option<Unit>, scope: &Scope, take: OnPick) {
        match self.hand_for(id, scope) {
            Some(hand) => {
                self.each_copy(hand, id, |card| self.check_copy((id, Some(card)), mode, at, scope, take))
            }
            None => self.check_copy((id, None), mode, at, scope, take),
        }
    }

    pub fn check_copy(
        &self,
        (id, card): (MoveId, Option<Val>),
        mode: CheckMode,
        at: Option<Unit>,
        scope: &Scope,
        take: OnPick,
    ) {
        let definition = &self.rules.moves[id];
        let me = scope.me;
        let scope = &self.move_scope(id, card, scope);
        let is_full = mode.gates == Gates::All;
        self.block(|refused| {
            let refuse_if = |condition: Val, reason| {
                self.when(condition, || {
                    self.tally_by(Tally::Refused(id, reason), scope.role, is_full.into());
                    if mode.gates != Gates::Asked {
                        self.trace(Emit::MoveRefused { id, reason, unit: me });
                    }
                    self.jump(refused);
                });
            };
            if definition.acted && !scope.is_between_moves {
                self.jump_if(self.has(Slot::Performing(id), me), refused);
            }
            if let Some(Ban::Move(banned, team)) = self.options.ban
                && banned == id
            {
                let roster = self.fixed(self.roster_of(self.holder_for(team)));
                refuse_if(self.contains(&roster, me), Reason::Forbidden);
            }
            if let Some(Ban::MoveOfRole(banned, role)) = self.options.ban
                && banned == id
            {
                let banned = &self.rules.roles[role];
                let is_banned =
                    |role: Option<&Role>| role.is_some_and(|role| std::ptr::eq(role, banned)).into();
                refuse_if(self.by_role(me, is_banned), Reason::Forbidden);
            }
            let mut costs = Vec::new();
            if mode.gates != Gates::None {
                refuse_if(self.is_forbidden(me, &definition.tags), Reason::Forbidden);
                // A limiter that was free at the pick may since have been used by a teammate, or by an earlier pick.
                let is_shared = definition.gate.limiters().any(|id| self.rules.limiters[id].is_shared);
                if mode.gates != Gates::Planned || is_shared || self.rules.picks > 1 {
                    refuse_if(self.is_cooling(me, &definition.gate), Reason::Cooldown);
                    refuse_if(self.is_spent(me, &definition.gate), Reason::Spent);
                }
                costs.extend(definition.cost.iter().map(|(_, amount)| self.number(&amount.expr, scope)));
                let resources = definition.cost.iter().map(|(resource, _)| self.resource_cell(*resource, me));
                let short =
                    resources.zip(&costs).map(|((slot, owner), cost)| self.lt(self.read(slot, owner), *cost));
                refuse_if(short.fold(false.into(), |any: Val, one| self.or(any, one)), Reason::Cost);
            }
            if let Some(when) =
                definition.gate.when.as_ref().filter(|_| is_full || mode.gates == Gates::Asked)
            {
                refuse_if(self.not(self.test(when, scope)), Reason::Condition);
            }
            if let Some(Formula { expr, site }) = definition.gate.chance.as_ref().filter(|_| is_full) {
                refuse_if(self.not(self.chance(expr, site, scope)), Reason::Chance);
            }
            let mut offer = Offer {
                targets: self.singleton(self.no_unit()),
                costs,
                unaimed: false,
                score: Val::Num(0.0),
                card,
                cell: None,
                is_drawn: false,
            };
            if let Some(target) = &definition.target {
                let named = at
                    .filter(|_| definition.cell_aim.is_none())
                    .map_or_else(|| self.members_of(target, scope), |unit| self.singleton(unit));
                let qualified = self.qualified(id);
                let has_target = named.single.map_or_else(
                    || self.any(&self.both(&named, &qualified)),
                    |unit| self.contains(&qualified, unit),
                );
                refuse_if(self.not(has_target), Reason::NoTarget);
                offer.targets = named.single.map_or_else(
                    || self.both(&named, &qualified),
                    |unit| self.singleton(self.assume_present(unit)),
                );
            }
            let steps = self.steps_of_move(definition, scope);
            let mut aiming = Scope { targets: Some(offer.targets.clone()), ..scope.clone() };
            if definition.cell_aim.is_some() {
                let is_scored = mode.gates != Gates::Asked;
                let best = self.best_aim(
                    &Aiming { definition, steps, candidates: &offer.targets, is_scored, scope },
                    at,
                );
                refuse_if(
                    self.eq(best.cell, 0),
                    if definition.target.is_some() || steps.is_some() {
                        Reason::Range
                    } else {
                        Reason::NoTarget
                    },
                );
                refuse_if(
                    self.and(is_full && mode.uses_ai_preferences, self.le(best.worth, 0.0)),
                    Reason::Unwanted,
                );
                (offer.cell, offer.score) = (Some(best.cell), best.worth);
                (aiming.cell, aiming.targets) = (offer.cell, Some(best.caught));
            } else if let Some(steps) = steps.filter(|_| definition.target.is_some()) {
                let in_range = self.units_in_range(steps, &offer.targets, scope);
                refuse_if(self.not(self.any(&in_range)), Reason::Range);
                offer.targets = if offer.targets.single.is_some() { offer.targets } else { in_range };
                aiming.targets = Some(offer.targets.clone());
            }
            if let Some(wants) = definition.wants.as_ref().filter(|_| is_full && mode.uses_ai_preferences) {
                refuse_if(self.not(self.test(wants, &aiming)), Reason::Unwanted);
            }
            let score = definition.score.as_ref().filter(|_| mode.uses_score && offer.cell.is_none());
            match definition.aim.as_ref().filter(|_| at.is_none() && mode.uses_ai_preferences) {
                Some(aim)
                    if definition.target.is_some()
                        && definition.score.is_none()
                        && self.always_finds_one(aim) =>
                {
                    offer.unaimed = true
                }
                Some(aim) if mode.gates == Gates::None => {
                    let aimed = self.both(&self.members_of(aim, &aiming), &offer.targets);
                    let has_target = self.any(&aimed);
                    let unaimed_targets = &offer.targets;
                    offer.targets = self.group(unaimed_targets.possible, |at| {
                        self.select(has_target, aimed.words[at], unaimed_targets.words[at])
                    });
                }
                Some(aim) => {
                    offer.targets = self.narrow(&self.members_of(aim, &aiming), &offer.targets);
                    refuse_if(self.not(self.any(&offer.targets)), Reason::Unwanted);
                }
                None => {}
            }
            if let Some(score) = score {
                offer = self.scored(definition, score, offer, scope);
                refuse_if(self.le(offer.score, 0.0), Reason::Unwanted);
            }
            self.tally_by(Tally::Allowed(id), scope.role, is_full.into());
            if !self.is_unreachable() {
                take(id, offer);
            }
        });
    }

    /// With a `reach`, the unit may walk first.
    pub fn is_usable(&self, unit: Unit, id: MoveId, reach: Option<Rc<super::walking::Reach>>) -> Val {
        let is_allowed = self.var(false);
        self.if_present(unit, |unit| {
            self.block(|allowed| {
                self.check(
                    id,
                    CheckMode::of_player(Gates::Asked),
                    None,
                    &Scope { reach, ..self.scope(unit) },
                    &|_, _| {
                        self.set(is_allowed, true);
                        self.jump(allowed);
                    },
                )
            })
        });
        self.get(is_allowed)
    }

    /// Scores a move on each target. A move for all of them is worth the sum. Any other is worth the best, and is aimed at
    /// the first in line who gives that, unless its targets are random.
    fn scored(&self, definition: &Move, score: &Formula, offer: Offer, scope: &Scope) -> Offer {
        let score_on = |target| self.number(&score.expr, &Scope { target, ..scope.clone() });
        if definition.target.is_none() {
            return Offer { score: score_on(self.no_unit()), ..offer };
        }
        let worth = self.var(0.0);
        let best = self.var(self.first_in_line(&offer.targets).index);
        self.for_each_in_line(&offer.targets, |target, _| {
            let value = score_on(target);
            if definition.count.is_none() {
                return self.set(worth, self.finite(self.add(self.get(worth), value), &score.site));
            }
            self.set(best, self.select(self.lt(self.get(worth), value), target.index, self.get(best)));
            self.set(worth, self.max(self.get(worth), value));
        });
        let targets = match definition.takes_named_target() {
            true => self.singleton(Unit::among(self.get(best), offer.targets.possible)),
            false => offer.targets,
        };
        Offer { targets, score: self.get(worth), ..offer }
    }

    /// Such an aim cannot refuse the move, so it need only be taken for the move that is picked.
    fn always_finds_one(&self, aim: &Expr) -> bool {
        matches!(aim, Expr::Extreme { over, .. } if matches!(over[0], Expr::Word(Word::Targets)) && self.is_simple(&over[1]))
    }

    pub fn take_aim(&self, id: MoveId, offer: Offer, scope: &Scope) -> Offer {
        let Some(aim) = self.rules.moves[id].aim.as_ref().filter(|_| offer.unaimed) else { return offer };
        let aimed = self.unit(
            aim,
            &Scope { targets: Some(offer.targets.clone()), ..self.move_scope(id, offer.card, scope) },
        );
        Offer { targets: self.singleton(self.assume_present(aimed)), unaimed: false, ..offer }
    }
}

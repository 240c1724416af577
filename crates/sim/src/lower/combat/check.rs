//! The check of one move.

use skirmish_ir::Val;
use skirmish_lang::rules::*;

use super::choice::OnPick;
use crate::lower::context::Lower;
use crate::lower::emitter::group::{Group, Unit};
use crate::lower::formulas::scope::{Scope, move_value};
use crate::lower::host::tally::Credit;
use crate::lower::state::Slot;
use crate::lower::{Ban, Emit, Reason, Tally};

#[derive(Clone, Copy, PartialEq)]
pub enum Gates {
    All,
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
}

impl CheckMode {
    pub(super) fn of_ai(gates: Gates) -> CheckMode {
        CheckMode { gates, uses_ai_preferences: true }
    }

    pub(super) fn of_player(gates: Gates) -> CheckMode {
        CheckMode { gates, uses_ai_preferences: false }
    }
}

/// What a check found.
#[derive(Clone)]
pub struct Offer {
    pub targets: Group,
    pub costs: Vec<Val>,
    /// Whether `aim` is still to be applied.
    pub unaimed: bool,
}

impl Lower<'_> {
    pub(super) fn move_scope(&self, id: MoveId, scope: &Scope) -> Scope {
        Scope {
            performing: move_value(id),
            own_cause: CauseId::of_move(id),
            credit: Credit::Move(id),
            ..scope.clone()
        }
    }

    /// Those whom a move can be performed on.
    pub(super) fn qualified(&self, id: MoveId) -> Group {
        if self.rules.moves[id].revives { self.fallen_units() } else { self.members(Slot::Alive) }
    }

    pub fn resource_cell(&self, resource: Resource, me: Unit) -> (Slot, Unit) {
        match resource {
            Resource::Stat(id) => (Slot::Stat(id), me),
            Resource::Var(id) => (Slot::Var(id), Unit::at(0)),
        }
    }

    /// Hands the move to `take` unless it is refused. `at` stands in for its `target` and `aim`.
    pub fn check(&self, id: MoveId, mode: CheckMode, at: Option<Unit>, scope: &Scope, take: OnPick) {
        let definition = &self.rules.moves[id];
        let me = scope.me;
        let scope = &self.move_scope(id, scope);
        let is_full = mode.gates == Gates::All;
        self.block(|refused| {
            let refuse_if = |condition: Val, reason| {
                self.when(condition, || {
                    self.tally_by(Tally::Refused(id, reason), scope.role, is_full.into());
                    self.trace(Emit::MoveRefused { id, reason, unit: me });
                    self.jump(refused);
                });
            };
            if definition.acted {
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
                if is_full {
                    refuse_if(self.is_cooling(me, &definition.gate), Reason::Cooldown);
                    refuse_if(self.is_spent(me, &definition.gate), Reason::Spent);
                }
                costs.extend(definition.cost.iter().map(|(_, amount)| self.number(&amount.expr, scope)));
                let resources = definition.cost.iter().map(|(resource, _)| self.resource_cell(*resource, me));
                let short =
                    resources.zip(&costs).map(|((slot, owner), cost)| self.lt(self.read(slot, owner), *cost));
                refuse_if(short.fold(false.into(), |any: Val, one| self.or(any, one)), Reason::Cost);
            }
            if let Some(when) = definition.gate.when.as_ref().filter(|_| is_full) {
                refuse_if(self.not(self.test(when, scope)), Reason::Condition);
            }
            if let Some(Formula { expr, site }) = definition.gate.chance.as_ref().filter(|_| is_full) {
                refuse_if(self.not(self.chance(expr, site, scope)), Reason::Chance);
            }
            let mut offer = Offer { targets: self.singleton(self.no_unit()), costs, unaimed: false };
            if let Some(target) = &definition.target {
                let named = at.map_or_else(|| self.members_of(target, scope), |unit| self.singleton(unit));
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
            let aiming = Scope { targets: Some(offer.targets.clone()), ..scope.clone() };
            if let Some(wants) = definition.wants.as_ref().filter(|_| is_full && mode.uses_ai_preferences) {
                refuse_if(self.not(self.test(wants, &aiming)), Reason::Unwanted);
            }
            match definition.aim.as_ref().filter(|_| at.is_none() && mode.uses_ai_preferences) {
                Some(aim) if definition.target.is_some() && self.always_finds_one(aim) => {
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
            self.tally_by(Tally::Allowed(id), scope.role, is_full.into());
            if !self.is_unreachable() {
                take(id, offer);
            }
        });
    }

    /// Such an aim cannot refuse the move, so it need only be taken for the move that is picked.
    fn always_finds_one(&self, aim: &Expr) -> bool {
        matches!(aim, Expr::Extreme { over, .. } if matches!(over[0], Expr::Word(Word::Targets)) && self.is_simple(&over[1]))
    }

    pub fn take_aim(&self, id: MoveId, offer: Offer, scope: &Scope) -> Offer {
        let Some(aim) = self.rules.moves[id].aim.as_ref().filter(|_| offer.unaimed) else { return offer };
        let aimed = self.unit(aim, &Scope { targets: Some(offer.targets), ..self.move_scope(id, scope) });
        Offer { targets: self.singleton(self.assume_present(aimed)), costs: offer.costs, unaimed: false }
    }
}

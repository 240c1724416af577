//! The check of one move.

use skirmish_ir::Val;
use skirmish_lang::rules::*;

use super::choice::Taker;
use super::context::Lower;
use super::group::{Group, Unit};
use super::ledger::Credit;
use super::scope::{Scope, move_value};
use super::state::Slot;
use super::{Ban, Note, Reason, Tally};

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
pub struct Bound {
    pub gates: Gates,
    /// Whether `wants` and `aim` do, as for the AI.
    pub has_taste: bool,
}

impl Bound {
    pub fn of_ai(gates: Gates) -> Bound {
        Bound { gates, has_taste: true }
    }

    pub fn of_player(gates: Gates) -> Bound {
        Bound { gates, has_taste: false }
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
    pub fn move_scope(&self, id: MoveId, scope: &Scope) -> Scope {
        Scope {
            performing: move_value(id),
            own_cause: CauseId::of_move(id),
            credit: Credit::Move(id),
            ..scope.clone()
        }
    }

    /// Those whom a move can be performed on.
    pub fn qualified(&self, id: MoveId) -> Group {
        if self.rules.moves[id].revives { self.the_fallen() } else { self.members(Slot::Alive) }
    }

    pub fn purse(&self, purse: Resource, me: Unit) -> (Slot, Unit) {
        match purse {
            Resource::Stat(id) => (Slot::Stat(id), me),
            Resource::Var(id) => (Slot::Var(id), Unit::at(0)),
        }
    }

    /// Hands the move to `take` unless it is refused. `at` stands in for its `target` and `aim`.
    pub fn check(&self, id: MoveId, bound: Bound, at: Option<Unit>, scope: &Scope, take: Taker) {
        let (own, me, scope) = (&self.rules.moves[id], scope.me, &self.move_scope(id, scope));
        let is_full = bound.gates == Gates::All;
        self.block(|refused| {
            let refuse_if = |condition: Val, reason| {
                self.when(condition, || {
                    self.tally_by(Tally::Refused(id, reason), scope.role, is_full.into());
                    self.note(|| Note::Refused(id, reason), &[me.index]);
                    self.jump(refused);
                });
            };
            if own.acted {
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
                let is_it = |own: Option<&Role>| own.is_some_and(|own| std::ptr::eq(own, banned)).into();
                refuse_if(self.by_role(me, is_it), Reason::Forbidden);
            }
            let mut costs = Vec::new();
            if bound.gates != Gates::None {
                refuse_if(self.is_forbidden(me, &own.tags), Reason::Forbidden);
                if is_full {
                    refuse_if(self.is_cooling(me, &own.gate), Reason::Cooldown);
                    refuse_if(self.is_spent(me, &own.gate), Reason::Spent);
                }
                costs.extend(own.cost.iter().map(|(_, amount)| self.number(&amount.expr, scope)));
                let purses = own.cost.iter().map(|(purse, _)| self.purse(*purse, me));
                let short =
                    purses.zip(&costs).map(|((slot, owner), cost)| self.lt(self.read(slot, owner), *cost));
                refuse_if(short.fold(false.into(), |any: Val, one| self.or(any, one)), Reason::Cost);
            }
            if let Some(when) = own.gate.when.as_ref().filter(|_| is_full) {
                refuse_if(self.not(self.test(when, scope)), Reason::Condition);
            }
            if let Some(Formula { expr, site }) = own.gate.chance.as_ref().filter(|_| is_full) {
                refuse_if(self.not(self.chance(expr, site, scope)), Reason::Chance);
            }
            let mut offer = Offer { targets: self.singleton(self.no_one()), costs, unaimed: false };
            if let Some(target) = &own.target {
                let named = at.map_or_else(|| self.members_of(target, scope), |unit| self.singleton(unit));
                let qualified = self.qualified(id);
                let found = named.one.map_or_else(
                    || self.any(&self.both(&named, &qualified)),
                    |unit| self.contains(&qualified, unit),
                );
                refuse_if(self.not(found), Reason::NoTarget);
                offer.targets = named
                    .one
                    .map_or_else(|| self.both(&named, &qualified), |unit| self.singleton(self.someone(unit)));
            }
            let aiming = Scope { targets: Some(offer.targets.clone()), ..scope.clone() };
            if let Some(wants) = own.wants.as_ref().filter(|_| is_full && bound.has_taste) {
                refuse_if(self.not(self.test(wants, &aiming)), Reason::Unwanted);
            }
            match own.aim.as_ref().filter(|_| at.is_none() && bound.has_taste) {
                Some(aim) if own.target.is_some() && self.always_finds_one(aim) => offer.unaimed = true,
                Some(aim) if bound.gates == Gates::None => {
                    let aimed = self.both(&self.members_of(aim, &aiming), &offer.targets);
                    let (found, all) = (self.any(&aimed), &offer.targets);
                    offer.targets =
                        self.group(all.may, |at| self.select(found, aimed.words[at], all.words[at]));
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
        matches!(aim, Expr::Extreme { over, .. } if matches!(over[0], Expr::Word(Word::Targets)) && self.is_plain(&over[1]))
    }

    pub fn take_aim(&self, id: MoveId, offer: Offer, scope: &Scope) -> Offer {
        let Some(aim) = self.rules.moves[id].aim.as_ref().filter(|_| offer.unaimed) else { return offer };
        let aimed = self.unit(aim, &Scope { targets: Some(offer.targets), ..self.move_scope(id, scope) });
        Offer { targets: self.singleton(self.someone(aimed)), costs: offer.costs, unaimed: false }
    }
}

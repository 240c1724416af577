//! Picking a move: choices, and draws by weight.

use std::cell::RefCell;
use std::collections::BTreeMap;

use skirmish_ir::{Draw, Val, Var};
use skirmish_lang::rules::*;

use super::check::{CheckMode, Offer};
use crate::lower::context::Lower;
use crate::lower::emitter::group::{GroupVar, Unit};
use crate::lower::formulas::scope::Scope;
use crate::lower::{Emit, Tally};

use crate::lower::state::Slot;

/// Emits what is done with a move that has been picked. That code must end in a jump.
pub type OnPick<'a> = &'a dyn Fn(MoveId, Offer);

pub struct Candidate<'a> {
    pub entry: Entry,
    pub weight: &'a Expr,
    pub priority: Option<&'a Expr>,
    /// This is `None` if the unit always has it.
    pub granted_by: Option<Grant>,
}

/// The ways in which a unit can come to have a move, any one of which is enough.
#[derive(Clone)]
pub struct Grant {
    pub statuses: Vec<StatusId>,
    /// The move, if it is in the unit's `learns`.
    pub learned: Option<MoveId>,
    /// The pile and the move, if it is a card.
    pub card: Option<(PileId, MoveId)>,
}

/// The variables that carry an offer across a jump.
pub struct OfferVars {
    targets: GroupVar,
    target: Var,
    costs: Vec<Var>,
    card: Option<Var>,
    cell: Option<Var>,
    /// For each move, what all its offers so far have in common.
    packed: RefCell<BTreeMap<MoveId, Offer>>,
}

impl OfferVars {
    pub fn new(lower: &Lower, moves: &[MoveId]) -> OfferVars {
        let most_costs = moves.iter().map(|id| lower.rules.moves[*id].cost.len()).max().unwrap_or(0);
        OfferVars {
            targets: lower.empty_group_var(lower.all_places()),
            target: lower.var(lower.none_index),
            costs: (0..most_costs).map(|_| lower.var(0.0)).collect(),
            card: (!lower.rules.cards.players.is_empty()).then(|| lower.var(0)),
            cell: moves.iter().any(|id| lower.rules.moves[*id].cell_aim.is_some()).then(|| lower.var(0)),
            packed: RefCell::default(),
        }
    }

    pub fn pack(&self, lower: &Lower, id: MoveId, mut offer: Offer) {
        lower.set_group(&self.targets, &offer.targets);
        lower.set(self.target, offer.targets.single.map_or(lower.none_index.into(), |unit| unit.index));
        self.costs.iter().zip(&offer.costs).for_each(|(var, cost)| lower.set(*var, *cost));
        self.card.zip(offer.card).into_iter().for_each(|(var, card)| lower.set(var, card));
        self.cell.zip(offer.cell).into_iter().for_each(|(var, cell)| lower.set(var, cell));
        if let Some(earlier) = self.packed.borrow().get(&id) {
            offer.targets.possible |= earlier.targets.possible;
            debug_assert_eq!(offer.unaimed, earlier.unaimed);
            offer.targets.single = offer.targets.single.and(earlier.targets.single);
            for ((cost, earlier), var) in offer.costs.iter_mut().zip(&earlier.costs).zip(&self.costs) {
                *cost = if cost == earlier { *cost } else { lower.get(*var) };
            }
        }
        self.packed.borrow_mut().insert(id, offer);
    }

    pub fn moves(&self) -> Vec<MoveId> {
        self.packed.borrow().keys().copied().collect()
    }

    pub fn unpack(&self, lower: &Lower, id: MoveId) -> Offer {
        let Offer { targets, costs, unaimed, card, cell, .. } = self.packed.borrow()[&id].clone();
        let words = lower.get_group(&self.targets).words;
        let possible = targets.possible;
        let targets = match targets.single {
            Some(_) if !possible.is_empty() => lower.singleton(Unit::among(lower.get(self.target), possible)),
            _ => lower.group(possible, |at| words[at]),
        };
        let costs = costs
            .into_iter()
            .zip(&self.costs)
            .map(|(cost, var)| if cost.bits().is_some() { cost } else { lower.get(*var) });
        Offer {
            targets,
            costs: costs.collect(),
            unaimed,
            score: Val::Num(0.0),
            card: card.and(self.card).map(|var| lower.get(var)),
            cell: cell.and(self.cell).map(|var| lower.get(var)),
            is_drawn: false,
        }
    }
}

/// One candidate of a draw, once it has been tried.
struct CandidateResult {
    /// 0 unless it yielded a move.
    weight: Val,
    priority: Val,
    yielded: Var,
    offer_vars: OfferVars,
}

impl Lower<'_> {
    /// Hands what an entry yields to `take`. Goes on only if it yields nothing.
    pub(super) fn try_entry(
        &self,
        entry: Entry,
        mode: CheckMode,
        at: Option<Unit>,
        scope: &Scope,
        take: OnPick,
    ) {
        let id = match entry {
            Entry::Move(id) => return self.check(id, mode, at, scope, take),
            Entry::Choice(id) => id,
        };
        let choice = &self.rules.choices[id];
        self.when(choice.when.as_ref().map_or(true.into(), |when| self.test(when, scope)), || {
            self.tally(Tally::Decisions(id), scope.role);
            let scope = &self.with_arguments(&choice.locals, scope);
            match &choice.options {
                ChoiceOptions::First(entries) => {
                    entries.iter().for_each(|entry| self.try_entry(*entry, mode, at, scope, take))
                }
                ChoiceOptions::Odds { table, attempts: Some(attempts) } => {
                    self.draw_and_retry(id, table, attempts, scope, &|entry| {
                        self.try_entry(entry, mode, at, scope, take)
                    });
                }
                ChoiceOptions::Odds { table, attempts: None } => {
                    let candidates = table.iter().map(|(entry, weight)| Candidate {
                        entry: *entry,
                        weight,
                        priority: None,
                        granted_by: None,
                    });
                    self.draw_among(Some(id), &candidates.collect::<Vec<_>>(), mode, at, scope, take);
                }
            }
            if let Some(fallback) = choice.fallback {
                self.tally(Tally::Fallbacks(id), scope.role);
                self.trace(Emit::FellBack { choice: id, unit: scope.me });
                self.try_entry(fallback, mode, at, scope, &|yielded, offer| {
                    self.tally(Tally::Rescues(yielded), scope.role);
                    take(yielded, offer);
                });
            }
        });
    }

    pub(super) fn total(&self, weights: &[Val]) -> Val {
        weights.iter().fold(Val::Num(0.0), |total, weight| self.add(total, *weight))
    }

    /// Draws one of some entries, of which some have a weight above 0, and runs `arm` for it.
    fn draw_entry(
        &self,
        choice: Option<ChoiceId>,
        entries: &[Entry],
        weights: &[Val],
        scope: &Scope,
        arm: impl Fn(usize),
    ) {
        let drawn = if entries.len() == 1 { Val::Int(0) } else { self.draw(Draw::Choose(weights.to_vec())) };
        let total = if self.options.trace { self.total(weights) } else { Val::Num(0.0) };
        self.switch(drawn, entries.len(), |at| {
            self.trace(Emit::EntryDrawn {
                choice,
                entry: entries[at],
                unit: scope.me,
                weight: weights[at],
                total,
            });
            arm(at);
        });
    }

    fn draw_and_retry(
        &self,
        id: ChoiceId,
        table: &[(Entry, Expr)],
        attempts: &Formula,
        scope: &Scope,
        try_entry: &dyn Fn(Entry),
    ) {
        let (entries, weights): (Vec<_>, Vec<_>) =
            table.iter().map(|(entry, weight)| (*entry, self.weight(self.number(weight, scope)))).unzip();
        let most = self.count_of(self.number(&attempts.expr, scope));
        self.when(self.and(self.lt(0.0, self.total(&weights)), self.lt(0, most)), || {
            self.tally(Tally::FirstDraws(id), scope.role);
            let draws = self.var(1);
            self.forever(|given_up| {
                self.draw_entry(Some(id), &entries, &weights, scope, |at| {
                    self.when(self.lt(0.0, weights[at]).bits().unwrap_or(1).into(), || try_entry(entries[at]))
                });
                self.jump_if(self.le(most, self.get(draws)), given_up);
                self.set(draws, self.add(self.get(draws), 1));
                self.tally(Tally::Rerolls(id), scope.role);
                self.spend_steps(1, &attempts.site);
            });
        });
    }

    /// Tries every candidate of weight above 0, then draws among those of the highest priority that yielded.
    pub(super) fn draw_among(
        &self,
        choice: Option<ChoiceId>,
        candidates: &[Candidate],
        mode: CheckMode,
        at: Option<Unit>,
        scope: &Scope,
        take: OnPick,
    ) {
        let count_draw = || choice.iter().for_each(|id| self.tally(Tally::FirstDraws(*id), scope.role));
        if let [only] = candidates {
            return self.try_candidate(only, mode, at, scope, &|id, offer, _| {
                count_draw();
                take(id, offer);
            });
        }
        let tried: Vec<_> =
            candidates.iter().map(|candidate| self.evaluate_candidate(candidate, mode, at, scope)).collect();
        let weights = self.weights_at_top(&tried);
        // The passes can often settle this total, and seldom that of the weights that are left.
        let before_ranking = self.total(&Vec::from_iter(tried.iter().map(|one| one.weight)));
        self.when(self.lt(0.0, before_ranking), || {
            count_draw();
            let entries: Vec<_> = candidates.iter().map(|candidate| candidate.entry).collect();
            self.draw_entry(choice, &entries, &weights, scope, |at| {
                let CandidateResult { offer_vars, yielded, .. } = &tried[at];
                let moves = offer_vars.moves();
                let last = if let [_, .., last] = moves[..] { last } else { MoveId::FIRST };
                let positions: Vec<Val> = self
                    .rules
                    .moves
                    .ids()
                    .take_while(|id| *id <= last)
                    .map(|id| moves.partition_point(|lower| *lower < id).into())
                    .collect();
                self.switch(self.look_up(&positions, self.get(*yielded)), moves.len(), |arm| {
                    take(moves[arm], offer_vars.unpack(self, moves[arm]))
                });
            });
        });
    }

    /// `take` also gets the candidate's weight and priority.
    fn try_candidate(
        &self,
        candidate: &Candidate,
        mode: CheckMode,
        at: Option<Unit>,
        scope: &Scope,
        take: &dyn Fn(MoveId, Offer, [Val; 2]),
    ) {
        self.when(self.is_granted(scope.me, &candidate.granted_by), || {
            let entry_scope = match candidate.entry {
                Entry::Move(id) => {
                    let hand = self.hand_for(id, scope).filter(|_| !self.rules.cards.stats.is_empty());
                    &self.move_scope(id, hand.map(|hand| self.first_copy(&self.copies_in(hand, id))), scope)
                }
                Entry::Choice(_) => scope,
            };
            let weight = self.weight(self.number(candidate.weight, entry_scope));
            self.when(self.lt(0.0, weight), || {
                let rank = |score| {
                    let scope = Scope { score, ..entry_scope.clone() };
                    candidate.priority.map_or(Val::Num(0.0), |priority| self.number(priority, &scope))
                };
                let has_score =
                    matches!(candidate.entry, Entry::Move(id) if self.rules.moves[id].score.is_some());
                let priority = (!has_score).then(|| rank(Val::Num(0.0)));
                self.try_entry(candidate.entry, mode, at, scope, &|id, offer| {
                    let priority = priority.unwrap_or_else(|| rank(offer.score));
                    take(id, offer, [weight, priority])
                });
            });
        });
    }

    pub fn is_granted(&self, unit: Unit, grant: &Option<Grant>) -> Val {
        grant.as_ref().map_or(true.into(), |grant| {
            let is_known = grant.learned.map_or(false.into(), |id| self.has(Slot::Knows(id), unit));
            let is_held = grant.card.map_or(false.into(), |(hand, id)| {
                self.any_card(&self.copies_in(self.pile_for(unit, hand), id))
            });
            self.or(self.or(is_known, is_held), self.bears_any(unit, grant.statuses.iter().copied()))
        })
    }

    fn evaluate_candidate(
        &self,
        candidate: &Candidate,
        mode: CheckMode,
        at: Option<Unit>,
        scope: &Scope,
    ) -> CandidateResult {
        let offer_vars = OfferVars::new(self, &self.rules.moves_under(candidate.entry));
        let weight = self.var(0.0);
        let priority = self.var(0.0);
        let yielded = self.var(0);
        let constant_priority = std::cell::Cell::new(Some(Val::Num(0.0)));
        self.block(|held| {
            self.try_candidate(candidate, mode, at, scope, &|id, offer, [new_weight, new_priority]| {
                offer_vars.pack(self, id, offer);
                constant_priority.set(new_priority.bits().map(|_| new_priority));
                self.set(weight, new_weight);
                self.set(priority, new_priority);
                self.set(yielded, id.index());
                self.jump(held);
            });
        });
        CandidateResult {
            weight: self.get(weight),
            priority: constant_priority.get().unwrap_or_else(|| self.get(priority)),
            yielded,
            offer_vars,
        }
    }

    /// The weights, with 0 for each that one of a higher priority outranks.
    fn weights_at_top(&self, tried: &[CandidateResult]) -> Vec<Val> {
        let ranks = tried.iter().map(|one| (self.lt(0.0, one.weight), one.priority));
        if tried.iter().all(|one| one.priority.bits().is_some()) {
            let mut tiers: Vec<(Val, Val)> = Vec::new();
            for (yielded, priority) in ranks {
                match tiers.iter_mut().find(|tier| tier.1 == priority) {
                    Some(tier) => tier.0 = self.or(tier.0, yielded),
                    None => tiers.push((yielded, priority)),
                }
            }
            let outranked = |priority| {
                tiers.iter().fold(false.into(), |any: Val, (yielded, tier)| {
                    self.or(any, self.and(*yielded, self.lt(priority, *tier)))
                })
            };
            return tried.iter().map(|one| self.select(outranked(one.priority), 0.0, one.weight)).collect();
        }
        let lowest =
            tried.iter().map(|one| one.priority).reduce(|a, b| self.min(a, b)).unwrap_or(Val::Num(0.0));
        let top =
            ranks.fold(lowest, |top, (yielded, priority)| self.select(yielded, self.max(top, priority), top));
        tried.iter().map(|one| self.select(self.eq(one.priority, top), one.weight, 0.0)).collect()
    }
}

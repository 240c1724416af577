//! Picking a move: choices, and draws by weight.

use std::cell::RefCell;
use std::collections::BTreeMap;

use skirmish_ir::{Draw, Val, Var};
use skirmish_lang::rules::*;

use super::check::{Bound, Offer};
use super::context::Lower;
use super::group::{GroupVar, Unit};
use super::scope::Scope;
use super::{Note, Tally};

/// Writes what is done with a move that has been yielded. That ends in a jump.
pub type Taker<'a> = &'a dyn Fn(MoveId, Offer);

pub struct Candidate<'a> {
    pub entry: Entry,
    pub weight: &'a Expr,
    pub priority: Option<&'a Expr>,
    /// The statuses of which the unit must bear one.
    pub granted_by: Option<Vec<StatusId>>,
}

/// Carries an offer across a jump.
pub struct Parcel {
    targets: GroupVar,
    target: Var,
    costs: Vec<Var>,
    /// For each move, what all its offers so far have in common.
    packed: RefCell<BTreeMap<MoveId, Offer>>,
}

impl Parcel {
    pub fn new(lower: &Lower, moves: &[MoveId]) -> Parcel {
        let most_costs = moves.iter().map(|id| lower.rules.moves[*id].cost.len()).max().unwrap_or(0);
        Parcel {
            targets: lower.empty_group_var(lower.all_places()),
            target: lower.var(lower.nobody),
            costs: (0..most_costs).map(|_| lower.var(0.0)).collect(),
            packed: RefCell::default(),
        }
    }

    pub fn pack(&self, lower: &Lower, id: MoveId, mut offer: Offer) {
        lower.set_group(&self.targets, &offer.targets);
        lower.set(self.target, offer.targets.one.map_or(lower.nobody.into(), |unit| unit.index));
        self.costs.iter().zip(&offer.costs).for_each(|(var, cost)| lower.set(*var, *cost));
        if let Some(earlier) = self.packed.borrow().get(&id) {
            offer.targets.may |= earlier.targets.may;
            debug_assert_eq!(offer.unaimed, earlier.unaimed);
            offer.targets.one = offer.targets.one.and(earlier.targets.one);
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
        let Offer { targets, costs, unaimed } = self.packed.borrow()[&id].clone();
        let (words, may) = (lower.get_group(&self.targets).words, targets.may);
        let targets = match targets.one {
            Some(_) if !may.is_empty() => lower.singleton(Unit::among(lower.get(self.target), may)),
            _ => lower.group(may, |at| words[at]),
        };
        let costs = costs
            .into_iter()
            .zip(&self.costs)
            .map(|(cost, var)| if cost.bits().is_some() { cost } else { lower.get(*var) });
        Offer { targets, costs: costs.collect(), unaimed }
    }
}

/// One candidate of a draw, once it has been tried.
struct Tried {
    /// 0 unless it yielded a move.
    weight: Val,
    priority: Val,
    yielded: Var,
    parcel: Parcel,
}

impl Lower<'_> {
    /// Hands what an entry yields to `take`. Goes on only if it yields nothing.
    pub fn try_entry(&self, entry: Entry, bound: Bound, at: Option<Unit>, scope: &Scope, take: Taker) {
        let id = match entry {
            Entry::Move(id) => return self.check(id, bound, at, scope, take),
            Entry::Choice(id) => id,
        };
        let choice = &self.rules.choices[id];
        self.when(choice.when.as_ref().map_or(true.into(), |when| self.test(when, scope)), || {
            self.tally(Tally::Decisions(id), scope.role);
            match &choice.options {
                ChoiceOptions::First(entries) => {
                    entries.iter().for_each(|entry| self.try_entry(*entry, bound, at, scope, take))
                }
                ChoiceOptions::Odds { table, attempts: Some(attempts) } => {
                    self.draw_and_retry(id, table, attempts, scope, &|entry| {
                        self.try_entry(entry, bound, at, scope, take)
                    });
                }
                ChoiceOptions::Odds { table, attempts: None } => {
                    let candidates = table.iter().map(|(entry, weight)| Candidate {
                        entry: *entry,
                        weight,
                        priority: None,
                        granted_by: None,
                    });
                    self.draw_among(Some(id), &candidates.collect::<Vec<_>>(), bound, at, scope, take);
                }
            }
            if let Some(fallback) = choice.fallback {
                self.tally(Tally::Fallbacks(id), scope.role);
                self.note(|| Note::FallsBack(id), &[scope.me.index]);
                self.try_entry(fallback, bound, at, scope, &|yielded, offer| {
                    self.tally(Tally::Rescues(yielded), scope.role);
                    take(yielded, offer);
                });
            }
        });
    }

    fn total(&self, weights: &[Val]) -> Val {
        weights.iter().fold(Val::Num(0.0), |total, weight| self.add(total, *weight))
    }

    /// Draws one of some entries, of which some have a weight above 0, and runs `arm` for it.
    fn spin(
        &self,
        choice: Option<ChoiceId>,
        entries: &[Entry],
        weights: &[Val],
        scope: &Scope,
        arm: impl Fn(usize),
    ) {
        let drawn = if entries.len() == 1 { Val::Int(0) } else { self.draw(Draw::Choose(weights.to_vec())) };
        let total = if self.options.notes { self.total(weights) } else { Val::Num(0.0) };
        self.switch(drawn, entries.len(), |at| {
            self.note(|| Note::Drew(choice, entries[at]), &[scope.me.index, weights[at], total]);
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
                self.spin(Some(id), &entries, &weights, scope, |at| {
                    self.when(self.lt(0.0, weights[at]).bits().unwrap_or(1).into(), || try_entry(entries[at]))
                });
                self.jump_if(self.le(most, self.get(draws)), given_up);
                self.set(draws, self.add(self.get(draws), 1));
                self.tally(Tally::Rerolls(id), scope.role);
                self.spend(1, &attempts.site);
            });
        });
    }

    /// Tries every candidate of weight above 0, then draws among those of the highest priority that yielded.
    pub fn draw_among(
        &self,
        choice: Option<ChoiceId>,
        candidates: &[Candidate],
        bound: Bound,
        at: Option<Unit>,
        scope: &Scope,
        take: Taker,
    ) {
        let count_draw = || choice.iter().for_each(|id| self.tally(Tally::FirstDraws(*id), scope.role));
        if let [only] = candidates {
            return self.try_candidate(only, bound, at, scope, &|id, offer, _| {
                count_draw();
                take(id, offer);
            });
        }
        let tried: Vec<_> =
            candidates.iter().map(|candidate| self.hold(candidate, bound, at, scope)).collect();
        let weights = self.weights_at_top(&tried);
        self.when(self.lt(0.0, self.total(&weights)), || {
            count_draw();
            let entries: Vec<_> = candidates.iter().map(|candidate| candidate.entry).collect();
            self.spin(choice, &entries, &weights, scope, |at| {
                let Tried { parcel, yielded, .. } = &tried[at];
                let moves = parcel.moves();
                let last = if let [_, .., last] = moves[..] { last } else { MoveId::FIRST };
                let positions: Vec<Val> = self
                    .rules
                    .moves
                    .ids()
                    .take_while(|id| *id <= last)
                    .map(|id| moves.partition_point(|lower| *lower < id).into())
                    .collect();
                self.switch(self.look_up(&positions, self.get(*yielded)), moves.len(), |arm| {
                    take(moves[arm], parcel.unpack(self, moves[arm]))
                });
            });
        });
    }

    /// `take` also gets the candidate's weight and priority.
    fn try_candidate(
        &self,
        candidate: &Candidate,
        bound: Bound,
        at: Option<Unit>,
        scope: &Scope,
        take: &dyn Fn(MoveId, Offer, [Val; 2]),
    ) {
        let granted =
            candidate.granted_by.as_ref().map(|statuses| self.bears_any(scope.me, statuses.iter().copied()));
        let own_scope = match candidate.entry {
            Entry::Move(id) => &self.move_scope(id, scope),
            Entry::Choice(_) => scope,
        };
        self.when(granted.unwrap_or(true.into()), || {
            let weight = self.weight(self.number(candidate.weight, own_scope));
            self.when(self.lt(0.0, weight), || {
                let priority =
                    candidate.priority.map_or(Val::Num(0.0), |priority| self.number(priority, own_scope));
                self.try_entry(candidate.entry, bound, at, scope, &|id, offer| {
                    take(id, offer, [weight, priority])
                });
            });
        });
    }

    fn hold(&self, candidate: &Candidate, bound: Bound, at: Option<Unit>, scope: &Scope) -> Tried {
        let parcel = Parcel::new(self, &self.rules.moves_under(candidate.entry));
        let (weight, priority, yielded) = (self.var(0.0), self.var(0.0), self.var(0));
        let constant_priority = std::cell::Cell::new(Some(Val::Num(0.0)));
        self.block(|held| {
            self.try_candidate(candidate, bound, at, scope, &|id, offer, [own_weight, own_priority]| {
                parcel.pack(self, id, offer);
                constant_priority.set(own_priority.bits().map(|_| own_priority));
                self.set(weight, own_weight);
                self.set(priority, own_priority);
                self.set(yielded, id.index());
                self.jump(held);
            });
        });
        Tried {
            weight: self.get(weight),
            priority: constant_priority.get().unwrap_or_else(|| self.get(priority)),
            yielded,
            parcel,
        }
    }

    /// The weights, with 0 for each that one of a higher priority outranks.
    fn weights_at_top(&self, tried: &[Tried]) -> Vec<Val> {
        let ranks = tried.iter().map(|one| (self.lt(0.0, one.weight), one.priority));
        if tried.iter().all(|one| one.priority.bits().is_some()) {
            let mut tiers: Vec<(Val, Val)> = Vec::new();
            for (yielded, priority) in ranks {
                match tiers.iter_mut().find(|tier| tier.1 == priority) {
                    Some(tier) => tier.0 = self.or(tier.0, yielded),
                    None => tiers.push((yielded, priority)),
                }
            }
            let outranked = |own| {
                tiers.iter().fold(false.into(), |any: Val, (yielded, tier)| {
                    self.or(any, self.and(*yielded, self.lt(own, *tier)))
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

//! Cooldowns and uses.

use skirmish_base::limits;
use skirmish_ir::Val;
use skirmish_lang::rules::{Gate, Limiter, LimiterId, Period, TeamId};

use crate::lower::context::Lower;
use crate::lower::emitter::group::Unit;
use crate::lower::state::{Slot, TURNS};

impl Lower<'_> {
    /// Returns whose copy of a limiter binds a unit: its own, or its team's.
    pub fn limiter_holder(&self, unit: Unit, id: LimiterId) -> Unit {
        if self.rules.limiters[id].is_shared { self.team_of(unit) } else { unit }
    }

    fn any_limiter(
        &self,
        unit: Unit,
        gate: &Gate,
        test: impl Fn(Unit, LimiterId, &Limiter) -> Option<Val>,
    ) -> Val {
        gate.limiters()
            .filter_map(|id| test(self.limiter_holder(unit, id), id, &self.rules.limiters[id]))
            .fold(false.into(), |any: Val, one| self.or(any, one))
    }

    pub(super) fn is_cooling(&self, unit: Unit, gate: &Gate) -> Val {
        self.any_limiter(unit, gate, |holder, id, limiter| {
            limiter.can_cool.then(|| self.is_running(Slot::Cooldown(id), holder))
        })
    }

    /// This is 0 for a limiter without `per`.
    fn used_this_period(&self, holder: Unit, id: LimiterId) -> Val {
        self.rules.limiters[id].per.map_or(Val::Int(0), |_| {
            self.select(self.is_running(Slot::Period(id), holder), self.read(Slot::Used(id), holder), 0)
        })
    }

    pub fn uses_left_of_holder(&self, holder: Unit, id: LimiterId) -> Val {
        self.max(self.sub(self.read(Slot::Uses(id), holder), self.used_this_period(holder, id)), 0)
    }

    pub fn uses_left(&self, unit: Unit, id: LimiterId) -> Val {
        self.record_usage(|usage| usage.reads_cooldowns = true);
        self.as_number(self.uses_left_of_holder(self.limiter_holder(unit, id), id), limits::COUNT)
    }

    /// With `per`, it sets what is left of this period, and later ones are as before.
    pub fn set_uses(&self, unit: Unit, id: LimiterId, uses: Val) {
        let holder = self.limiter_holder(unit, id);
        if self.rules.limiters[id].per.is_none() {
            return self.write(Slot::Uses(id), holder, uses);
        }
        self.write(Slot::Used(id), holder, self.sub(self.read(Slot::Uses(id), holder), uses));
        self.set_timer(Slot::Period(id), holder, 1);
    }

    pub(super) fn is_spent(&self, unit: Unit, gate: &Gate) -> Val {
        self.any_limiter(unit, gate, |holder, id, limiter| {
            let used = self.used_this_period(holder, id);
            limiter.uses.as_ref().map(|_| self.le(self.read(Slot::Uses(id), holder), used))
        })
    }

    pub(super) fn pay_limiters(&self, unit: Unit, gate: &Gate) {
        for &id in &gate.spends {
            let limiter = &self.rules.limiters[id];
            let holder = self.limiter_holder(unit, id);
            if let Some(cooldown) = &limiter.cooldown {
                self.set_cooldown(unit, id, self.count_of(self.number(cooldown, &self.scope(unit))));
            }
            if limiter.per.is_some() {
                self.write(Slot::Used(id), holder, self.add(self.used_this_period(holder, id), 1));
                self.set_timer(Slot::Period(id), holder, 1);
            } else if limiter.uses.is_some() {
                self.write(Slot::Uses(id), holder, self.sub(self.read(Slot::Uses(id), holder), 1));
            }
        }
    }

    /// The timer also covers the rest of the turn or round that is under way.
    pub(super) fn set_cooldown(&self, unit: Unit, id: LimiterId, length: Val) {
        self.set_timer(
            Slot::Cooldown(id),
            self.limiter_holder(unit, id),
            self.add(length, self.lt(0, length)),
        );
    }

    pub(super) fn reset_limiter(&self, unit: Unit, id: LimiterId, limiter: &Limiter) {
        for (timer, exists) in
            [(Slot::Cooldown(id), limiter.can_cool), (Slot::Period(id), limiter.per.is_some())]
        {
            self.when(self.and(exists, !(self.may_write(timer) & unit.possible).is_empty()), || {
                self.set_timer(timer, unit, 0)
            });
        }
    }

    /// A shared limiter counts the turns of all the team's members.
    pub(super) fn count_team_turn(&self, unit: Unit) {
        let counts_turns = |limiter: &Limiter| {
            limiter.can_cool && limiter.cooldown_in == Period::Turn || limiter.per == Some(Period::Turn)
        };
        if self.rules.limiters.iter().any(|limiter| limiter.is_shared && counts_turns(limiter)) {
            self.tick(TURNS, self.team_of(unit).index);
        }
    }

    /// Gives a team its items, and the uses of each other limiter that it shares. The team's first unit is `self`.
    pub(super) fn give_shared_uses(&self, team: TeamId) {
        let rules = self.rules;
        let scope = self.scope(self.first_of(team));
        let is_owned =
            |id: &LimiterId| rules.roles.iter().any(|role| role.team == team && role.limiters.contains(id));
        for (id, limiter) in
            rules.limiters.iter_enumerated().filter(|(id, limiter)| limiter.is_shared && is_owned(id))
        {
            let item = rules.teams[team].items.iter().find(|(item, _)| rules.own_limiter(*item) == id);
            if let Some(uses) = item.map(|(_, uses)| uses).or(limiter.uses.as_ref()) {
                let uses = self.count_of(self.number(uses, &scope));
                self.write(Slot::Uses(id), Unit::at(self.holder_for(team)), uses);
            }
        }
    }
}

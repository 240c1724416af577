//! Cooldowns and uses.

use skirmish_ir::Val;
use skirmish_lang::rules::{Gate, Limiter, LimiterId};

use crate::lower::context::Lower;
use crate::lower::emitter::group::Unit;
use crate::lower::state::Slot;

impl Lower<'_> {
    fn any_limiter(&self, gate: &Gate, test: impl Fn(LimiterId, &Limiter) -> Option<Val>) -> Val {
        gate.limiters()
            .filter_map(|id| test(id, &self.rules.limiters[id]))
            .fold(false.into(), |any: Val, one| self.or(any, one))
    }

    pub(super) fn is_cooling(&self, unit: Unit, gate: &Gate) -> Val {
        self.any_limiter(gate, |id, limiter| {
            limiter.can_cool.then(|| self.is_running(Slot::Cooldown(id), unit))
        })
    }

    pub fn used_this_period(&self, unit: Unit, id: LimiterId) -> Val {
        self.select(self.is_running(Slot::Period(id), unit), self.read(Slot::Used(id), unit), 0)
    }

    pub(super) fn is_spent(&self, unit: Unit, gate: &Gate) -> Val {
        self.any_limiter(gate, |id, limiter| {
            let used = limiter.per.map_or(Val::Int(0), |_| self.used_this_period(unit, id));
            limiter.uses.as_ref().map(|_| self.le(self.read(Slot::Uses(id), unit), used))
        })
    }

    pub(super) fn pay_limiters(&self, unit: Unit, gate: &Gate) {
        for &id in &gate.spends {
            let limiter = &self.rules.limiters[id];
            if let Some(cooldown) = &limiter.cooldown {
                self.set_cooldown(unit, id, self.count_of(self.number(cooldown, &self.scope(unit))));
            }
            if limiter.per.is_some() {
                self.write(Slot::Used(id), unit, self.add(self.used_this_period(unit, id), 1));
                self.set_timer(Slot::Period(id), unit, 1);
            } else if limiter.uses.is_some() {
                self.write(Slot::Uses(id), unit, self.sub(self.read(Slot::Uses(id), unit), 1));
            }
        }
    }

    /// The timer also covers the rest of the turn or round that is under way.
    pub(super) fn set_cooldown(&self, unit: Unit, id: LimiterId, length: Val) {
        self.set_timer(Slot::Cooldown(id), unit, self.add(length, self.lt(0, length)));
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
}

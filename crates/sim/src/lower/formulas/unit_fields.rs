//! What a formula reads of a unit.

use skirmish_base::{limits, number};
use skirmish_ir::{Binary, Ty, Val};
use skirmish_lang::diagnostic::Site;
use skirmish_lang::rules::*;

use super::scope::{Scope, Value};
use crate::lower::Emit;
use crate::lower::context::Lower;
use crate::lower::emitter::group::Unit;
use crate::lower::emitter::places::Places;
use crate::lower::routine::{Routine, Signature};
use crate::lower::state::Slot;

impl Lower<'_> {
    pub fn field(&self, unit: Unit, field: Field) -> Value {
        use Value::{Number, Truth};
        match field {
            Field::Hp => Number(self.read(Slot::Hp, unit)),
            Field::HpRatio => {
                let most = self.stat(unit, MAX_HP);
                Number(self.div(self.read(Slot::Hp, unit), self.max(most, number::TOLERANCE)))
            }
            Field::Alive => Truth(self.has(Slot::Alive, unit)),
            Field::Stunned => Truth(self.is_stunned(unit)),
            Field::Turns => Number(self.read(Slot::Turns, unit)),
            Field::TurnsLeft => {
                self.record_usage(|usage| usage.reads_turns_left = true);
                Number(self.read(Slot::TurnsLeft, unit))
            }
            Field::Stat(id) => self.loaded(self.stat(unit, id), self.rules.stats[id].holds),
            Field::Base(id) => self.loaded(self.read(Slot::Stat(id), unit), self.rules.stats[id].holds),
            Field::Status(id) if self.rules.statuses[id].max_stacks.is_none() => Truth(self.bears(unit, id)),
            Field::Status(id) => Number(self.value_when(self.bears(unit, id), 0.0, || self.stacks(unit, id))),
            Field::Team => Value::Unit(self.team_of(unit)),
            Field::Place => {
                Number(self.by_place(unit, |at| (((at + 1) % (self.unit_count + 1)) as f64).into()))
            }
            Field::LastMove => Value::Cause(self.read(Slot::LastMove, unit)),
            Field::Picked => Value::Cause(self.read(Slot::Picked, unit)),
        }
    }

    pub fn modifies(status: &Status, stat: StatId) -> bool {
        status.reached && (status.add.contains_key(&stat) || status.multiply.contains_key(&stat))
    }

    pub(super) fn has_computed_modifiers(&self, stat: StatId) -> bool {
        let statuses = self.rules.statuses.iter().filter(|status| status.reached);
        let mut formulas =
            statuses.flat_map(|status| status.add.get(&stat).into_iter().chain(status.multiply.get(&stat)));
        formulas.any(|formula| !matches!(formula.expr, Expr::Number(_) | Expr::Param(_)))
    }

    /// (base + adds) × multipliers.
    pub fn stat(&self, unit: Unit, stat: StatId) -> Val {
        let statuses =
            self.rules.statuses.iter_enumerated().filter(|(_, status)| Self::modifies(status, stat));
        if statuses.clone().all(|(id, _)| (self.possible_bearers(id) & unit.possible).is_empty()) {
            return self.read(Slot::Stat(stat), unit);
        }
        let signature = Signature {
            routine: Routine::Stat(stat),
            first: self.all_places() | Places::one(self.none_index),
            results: &[Ty::Num],
        };
        self.routine(signature, &[unit], &[], |units, _| {
            let unit = units[0];
            let mut sum = self.read(Slot::Stat(stat), unit);
            let mut product = Val::Num(1.0);
            let mut site = &Site::default();
            for (id, status) in statuses {
                let modifier = |formula: &Formula, absent: f64, per_stack: Binary| {
                    self.value_when(self.bears(unit, id), absent, || {
                        let scope = Scope {
                            applier: self.applier(unit, id),
                            ..self.scope(self.assume_present(unit))
                        };
                        let amount = self.number(&formula.expr, &scope);
                        status
                            .max_stacks
                            .map_or(amount, |_| self.binary(per_stack, amount, self.stacks(unit, id)))
                    })
                };
                if let Some(formula) = status.add.get(&stat) {
                    sum = self.add(sum, modifier(formula, 0.0, Binary::Mul));
                }
                if let Some(formula) = status.multiply.get(&stat) {
                    product = self.mul(product, modifier(formula, 1.0, Binary::Pow));
                }
                site = status
                    .multiply
                    .get(&stat)
                    .or(status.add.get(&stat))
                    .map_or(site, |formula| &formula.site);
            }
            vec![self.finite(self.mul(sum, product), site)]
        })[0]
    }

    /// Cuts a unit's hp to its `max_hp`, which `site` has changed.
    pub fn clamp_hp(&self, unit: Unit, site: &Site) {
        let most = self.stat(unit, MAX_HP);
        self.fault_unless(
            self.le(number::TOLERANCE, most),
            site,
            "this leaves a unit with no `max_hp`",
            "keep `max_hp` above 0",
        );
        self.small_enough_to_total(most, site);
        self.write(Slot::Hp, unit, self.min(self.read(Slot::Hp, unit), most));
        self.trace(Emit::HpAdjusted { unit, hp: self.read(Slot::Hp, unit) });
    }

    pub(super) fn streak(&self, unit: Unit, of: Val) -> Val {
        let streak =
            self.select(self.eq(self.read(Slot::LastMove, unit), of), self.read(Slot::Streak, unit), 0);
        self.as_number(streak, limits::COUNT)
    }

    pub fn time_left(&self, holder: Unit, timer: Timer) -> Val {
        let left = match timer {
            Timer::Status(id) => self.duration_left(holder, id),
            Timer::Cooldown(id) if self.rules.limiters[id].can_cool => {
                self.record_usage(|usage| usage.reads_cooldowns = true);
                self.load(self.slot(Slot::Cooldown(id)), holder.index)
            }
            Timer::Cooldown(_) => Val::Int(0),
        };
        self.as_number(left, limits::COUNT + 1.0)
    }
}

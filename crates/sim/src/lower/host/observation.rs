//! Reporting the battle's state to a player, before each of its decisions.
//!
//! The program sends the values itself, since an engine may hold them in another form or not in memory at all.
//! Only stored values are read, so observing makes no draw and cannot change the battle.

use skirmish_base::limits;
use skirmish_ir::{Ty, Val};
use skirmish_lang::rules::*;

use crate::lower::Emit;
use crate::lower::context::Lower;
use crate::lower::emitter::group::Unit;
use crate::lower::emitter::places::Places;
use crate::lower::routine::Routine;
use crate::lower::state::Slot;

/// One number that a player can see. `Round` and `Var` belong to the battle, and the others to each unit.
/// A stat or var that holds a unit or a move is given as the index that the program stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Round,
    Var(VarId),
    Hp,
    Benched,
    /// The index of the unit's role, which `become` can change.
    Role,
    /// A stat before the modifiers of statuses. Stats that are kept for each other unit are not reported.
    Stat(StatId),
    /// This is 0 if the unit does not bear the status, and 1 if it does and the status does not stack.
    Stacks(StatusId),
    Duration(StatusId),
    Cooldown(LimiterId),
    UsesLeft(LimiterId),
}

impl Feature {
    /// Returns a name such as `hp`, `stats.atk` or `cooldown.fireball`.
    pub fn name(self, rules: &Rules) -> String {
        match self {
            Feature::Round => "round".into(),
            Feature::Var(id) => format!("vars.{}", rules.vars[id].name),
            Feature::Hp => "hp".into(),
            Feature::Benched => "benched".into(),
            Feature::Role => "role".into(),
            Feature::Stat(id) => format!("stats.{}", rules.stats[id].name),
            Feature::Stacks(id) => format!("stacks.{}", rules.statuses[id].name),
            Feature::Duration(id) => format!("duration.{}", rules.statuses[id].name),
            Feature::Cooldown(id) => format!("cooldown.{}", rules.limiters[id].name),
            Feature::UsesLeft(id) => format!("uses.{}", rules.limiters[id].name),
        }
    }
}

impl Lower<'_> {
    pub(super) fn report_state(&self) {
        if !self.options.observations {
            return;
        }
        self.procedure(Routine::Observe, Places::one(self.none_index), self.no_unit(), |_| {
            let battle = Unit::at(self.whole_battle());
            self.report(battle, Feature::Round, self.load(self.slot(Slot::Round), 0));
            for id in self.rules.vars.ids() {
                self.report(battle, Feature::Var(id), self.cell(Slot::Var(id)));
            }
            self.for_each(&self.fixed(self.all_places()), |unit, _| self.report_unit(unit));
        });
    }

    fn report_unit(&self, unit: Unit) {
        let report = |feature, value| self.report(unit, feature, value);
        report(Feature::Hp, self.read(Slot::Hp, unit));
        report(Feature::Benched, self.has(Slot::Benched, unit));
        report(Feature::Role, self.role_of(unit));
        for (id, _) in self.rules.stats.iter_enumerated().filter(|(_, stat)| !stat.per_unit) {
            report(Feature::Stat(id), self.read(Slot::Stat(id), unit));
        }
        for id in self.reached_statuses() {
            report(Feature::Stacks(id), self.to_number(self.field(unit, Field::Status(id))));
            report(Feature::Duration(id), self.time_left(unit, Timer::Status(id)));
        }
        for (id, limiter) in self.rules.limiters.iter_enumerated() {
            if limiter.can_cool {
                report(Feature::Cooldown(id), self.time_left(unit, Timer::Cooldown(id)));
            }
            if limiter.uses.is_some() {
                let used = limiter.per.map_or(Val::Int(0), |_| self.used_this_period(unit, id));
                report(Feature::UsesLeft(id), self.max(self.sub(self.read(Slot::Uses(id), unit), used), 0));
            }
        }
    }

    fn report(&self, holder: Unit, feature: Feature, value: Val) {
        let value = if value.ty() == Ty::Int { self.as_number(value, limits::COUNT) } else { value };
        self.trace_always(Emit::Observed { feature, holder, value });
    }
}

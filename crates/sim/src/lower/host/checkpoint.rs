//! The checkpoints at which the solver merges equal states, and the state that is cleared there.
//!
//! A back end can tell which cells will not be read again. What is forgotten here will be read, or may
//! be, but cannot change what happens: only the rules know that.

use skirmish_ir::Val;
use skirmish_lang::rules::LimiterId;

use crate::lower::Emit;
use crate::lower::context::Lower;
use crate::lower::emitter::group::Unit;
use crate::lower::emitter::places::Places;
use crate::lower::state::Slot;

impl Lower<'_> {
    pub fn round_checkpoint(&self) {
        let is_observed = !self.prompt_layout.borrow().observed.is_empty();
        if (self.options.for_solver || is_observed) && self.has_initiative() {
            self.times(self.unit_count, |place, _| self.store(self.slot(Slot::Queue), place, place));
        }
        self.checkpoint(Emit::RoundCheckpoint {});
        self.report_round();
    }

    pub fn turn_checkpoint(&self) {
        self.checkpoint(Emit::TurnCheckpoint {});
    }

    pub(super) fn decision_checkpoint(&self) {
        self.checkpoint(Emit::DecisionCheckpoint {});
    }

    fn checkpoint(&self, event: Emit) {
        if !self.options.for_solver {
            return;
        }
        if self.known.is_some() {
            self.forget_lost_statuses();
            for nth in 0..self.rules.picks {
                let has_plan = |unit| self.lt(0, self.read(Slot::Plan(nth), unit));
                self.forget(Slot::PlanAimed(nth), self.all_places(), Val::Int(0), has_plan);
            }
            self.rules.limiters.ids().for_each(|id| self.forget_idle_limiter(id));
        }
        self.trace_always(event);
    }

    fn forget(&self, slot: Slot, among: Places, blank: Val, matters: impl Fn(Unit) -> Val) {
        self.unroll(&self.fixed(self.may_write(slot) & among), |holder| {
            self.unless(matters(holder), || self.store(self.slot(slot), holder.index, blank))
        });
    }

    fn forget_lost_statuses(&self) {
        let holders = (0..self.holder_count).filter(|holder| *holder != self.none_index).collect();
        for id in self.reached_statuses() {
            let is_borne = |holder| self.has(Slot::Borne(id), holder);
            self.forget(Slot::Duration(id), holders, Val::Int(0), is_borne);
            self.forget(Slot::FieldDuration(id), holders, Val::Int(0), is_borne);
            self.forget(Slot::Applier(id), holders, self.none_index.into(), is_borne);
            self.forget(Slot::Origin(id), holders, Val::Int(0), is_borne);
            self.forget(Slot::Stacks(id), holders, Val::Num(0.0), is_borne);
        }
    }

    fn forget_idle_limiter(&self, id: LimiterId) {
        let rules = self.rules;
        let units = self.all_places();
        self.forget(Slot::Used(id), units, Val::Int(0), |unit| self.is_running(Slot::Period(id), unit));
        let acted =
            rules.moves.iter().filter(|definition| definition.acted).map(|definition| &definition.gate);
        let mut out_of_turn = acted.chain(rules.triggers.iter().map(|trigger| &trigger.gate));
        if self.known.is_none_or(|facts| facts.reads_cooldowns)
            || out_of_turn.any(|gate| gate.limiters().any(|other| other == id))
        {
            return;
        }
        let never_revived = units - self.may_write(Slot::Alive);
        for slot in [Slot::Cooldown(id), Slot::Uses(id), Slot::Period(id)] {
            self.forget(slot, never_revived, Val::Int(0), |unit| self.has(Slot::Alive, unit));
        }
    }
}

//! The limits on a battle's steps and on the depth of its triggers, which make every battle end.

use skirmish_base::limits;
use skirmish_base::number::grouped;
use skirmish_ir::Val;
use skirmish_lang::diagnostic::Site;

use super::{Slot, State};

impl State<'_> {
    /// Takes steps from the battle's budget, and faults when it is used up.
    pub fn spend_steps(&self, steps: impl Into<Val>, site: &Site) {
        if self.options.for_solver {
            return;
        }
        let spent = self.add(self.cell(Slot::Steps), steps);
        self.set_cell(Slot::Steps, spent);
        let message = format!(
            "this does not end: the battle passed the limit of {} steps",
            grouped(limits::STEPS as u64)
        );
        self.fault_unless(
            self.le(spent, limits::STEPS),
            site,
            &message,
            "give the loop an end, or the trigger a `uses` or a `cooldown`",
        );
    }

    /// Emits code that can lead back to itself, within the limit on depth.
    pub fn nested(&self, site: &Site, body: impl FnOnce()) {
        let depth = self.cell(Slot::Depth);
        let message =
            format!("triggers and acts set each other off past the limit of {} deep", limits::TRIGGER_DEPTH);
        self.fault_unless(
            self.lt(depth, limits::TRIGGER_DEPTH),
            site,
            &message,
            "give one of them a `uses` or a `cooldown`",
        );
        // Each link of a runaway chain may reach every unit, and would take too long to use up the budget.
        self.unless(self.lt(depth, limits::SHALLOW_DEPTH), || {
            self.spend_steps(self.rules.places.len(), site)
        });
        self.set_cell(Slot::Depth, self.add(depth, 1));
        body();
        self.set_cell(Slot::Depth, depth);
    }
}

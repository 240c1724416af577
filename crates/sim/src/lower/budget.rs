//! Stops a lowering that grows too large or recurses too deeply. The limits on a scenario's text do not bound either,
//! because each unit has its own copy of some formulas, and a routine is lowered from within its first caller.

use std::cell::Cell;

use skirmish_base::limits;
use skirmish_base::number::grouped;
use skirmish_base::stack::StackMark;
use skirmish_ir::Stmt;
use skirmish_lang::diagnostic::Site;

use super::context::Lower;
use super::{ENDED, Fault};

/// Which limit a lowering exceeded.
#[derive(Clone, Copy)]
pub enum ExceededLimit {
    Size,
    Depth,
}

impl ExceededLimit {
    pub fn fault(self) -> Fault {
        match self {
            ExceededLimit::Size => Fault {
                lists_blamed: false,
                site: Site::default(),
                message: format!(
                    "written out for each unit, the rules pass the limit of {} operations",
                    grouped(limits::OPERATIONS as u64)
                ),
                remedy: "use fewer units or stats, or shorter formulas",
            },
            ExceededLimit::Depth => Fault {
                lists_blamed: false,
                site: Site::default(),
                message: format!(
                    "triggers, acts and modifiers lead to each other past the limit of {} bytes of stack",
                    grouped(limits::RECURSION_BYTES as u64)
                ),
                remedy: "shorten the chain, or nest their scripts less deeply",
            },
        }
    }
}

/// How much work and stack a lowering has used. Any formula or statement may add to it.
pub struct Budget {
    stack_start: StackMark,
    work: Cell<usize>,
    /// The first limit that was exceeded.
    excess: Cell<Option<ExceededLimit>>,
}

impl Budget {
    pub(super) fn starting_here() -> Budget {
        Budget { stack_start: StackMark::here(), work: Cell::new(0), excess: Cell::new(None) }
    }

    pub(super) fn excess(&self) -> Option<ExceededLimit> {
        self.excess.get()
    }

    fn charge(&self, work: usize, program_size: usize) {
        self.work.update(|total| total + work);
        if self.work.get() + program_size > limits::OPERATIONS {
            self.excess.update(|first| first.or(Some(ExceededLimit::Size)));
        } else if self.stack_start.exceeds_recursion_limit() {
            self.excess.update(|first| first.or(Some(ExceededLimit::Depth)));
        }
    }
}

impl Lower<'_> {
    /// Charges `work` to the budget, since code that folds to a constant takes time but adds nothing to the program's
    /// size. Once a limit is exceeded it also emits a `Stop`, so that what follows is unreachable and can be skipped.
    pub fn charge_or_stop(&self, work: usize) -> bool {
        self.budget.charge(work, self.size());
        // Only the plain lowering is cut short. The specialized one, which has `known`, cannot report an error, and
        // runs only on rules whose plain lowering kept within the limits.
        let is_over = self.budget.excess().is_some() && self.known.is_none();
        if is_over {
            self.emit(Stmt::Stop(ENDED));
        }
        is_over
    }
}

//! The end of a lowering that has grown too large or too deep. Each unit has its own copy of some formulas, and
//! routines are written within each other, so the limits on what the user wrote do not bound it.

use std::cell::Cell;
use std::sync::LazyLock;

use skirmish_base::limits;
use skirmish_base::number::grouped;
use skirmish_base::stack::StackMark;
use skirmish_ir::Stmt;
use skirmish_lang::diagnostic::Site;

use super::context::Lower;
use super::{ENDED, Fault};

pub static TOO_DEEP: LazyLock<Fault> = LazyLock::new(|| Fault {
    site: Site::default(),
    message: format!(
        "triggers, acts and modifiers lead to each other past the limit of {} bytes of stack",
        grouped(limits::RECURSION_BYTES as u64)
    ),
    remedy: "shorten the chain, or nest their scripts less deeply",
});

#[derive(Clone, Copy)]
pub enum Excess {
    Size,
    Depth,
}

impl Excess {
    pub fn fault(self) -> Fault {
        match self {
            Excess::Size => Fault {
                site: Site::default(),
                message: format!(
                    "written out for each unit, the rules pass the limit of {} operations",
                    grouped(limits::OPERATIONS as u64)
                ),
                remedy: "use fewer units or stats, or shorter formulas",
            },
            Excess::Depth => TOO_DEEP.clone(),
        }
    }
}

/// How much work and stack a lowering has used. Any formula or statement may add to it.
pub struct Budget {
    stack: StackMark,
    work: Cell<usize>,
    /// The first limit that was passed.
    excess: Cell<Option<Excess>>,
}

impl Budget {
    pub(super) fn starting_here() -> Budget {
        Budget { stack: StackMark::here(), work: Cell::new(0), excess: Cell::new(None) }
    }

    pub(super) fn excess(&self) -> Option<Excess> {
        self.excess.get()
    }

    fn charge(&self, work: usize, program_size: usize) {
        self.work.update(|total| total + work);
        if self.work.get() + program_size > limits::OPERATIONS {
            self.excess.update(|first| first.or(Some(Excess::Size)));
        } else if self.stack.exceeds_recursion_limit() {
            self.excess.update(|first| first.or(Some(Excess::Depth)));
        }
    }
}

impl Lower<'_> {
    /// Counts work that may leave no code. Past a limit it ends the code being emitted, as a fault would.
    pub fn is_over_budget(&self, work: usize) -> bool {
        self.budget.charge(work, self.size());
        // Rules are lowered a second time only if they kept within the limits the first time.
        let is_over = self.budget.excess().is_some() && self.known.is_none();
        if is_over {
            self.emit(Stmt::Stop(ENDED));
        }
        is_over
    }
}

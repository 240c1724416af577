//! The end of a lowering that has grown too large or too deep. Each unit has its own copy of some formulas, and
//! routines are written within each other, so the limits on what the user wrote do not bound it.

use std::sync::LazyLock;

use skirmish_base::limits;
use skirmish_base::number::grouped;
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

impl Lower<'_> {
    /// Counts work that may leave no code. Past a limit it ends the code being written, as a fault would.
    pub fn is_over_budget(&self, work: usize) -> bool {
        let mut found = self.found.borrow_mut();
        found.work += work;
        if found.work + self.size() > limits::OPERATIONS {
            found.excess.get_or_insert(Excess::Size);
        } else if self.stack.exceeds_recursion_limit() {
            found.excess.get_or_insert(Excess::Depth);
        }
        // A second lowering is of rules that have passed the first.
        let is_over = found.excess.is_some() && self.known.is_none();
        if is_over {
            self.emit(Stmt::Stop(ENDED));
        }
        is_over
    }
}

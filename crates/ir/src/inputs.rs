//! Finds the state on which a function's behaviour depends.

use std::collections::BTreeSet;

use crate::*;

impl Program {
    /// Returns the state that a function reads, itself or through its calls, if a second call does the same as the first until
    /// something is stored there. So it must not draw, look at a clock or at the host, or write anything but a result.
    pub fn inputs_of(&self, function: FunctionId) -> Option<BTreeSet<ArrayId>> {
        let mut inputs = BTreeSet::new();
        let mut is_repeatable = true;
        let mut seen = BTreeSet::from([function.0]);
        let mut waiting = vec![function];
        while let Some(function) = waiting.pop() {
            walk(&self.functions[function.0].body, &mut |stmt| match stmt {
                Stmt::Let(_, Op::Load(array, _)) => match self.arrays[array.0].purpose {
                    Purpose::State => _ = inputs.insert(*array),
                    Purpose::Table | Purpose::Input(_) => {}
                    _ => is_repeatable = false,
                },
                Stmt::Let(_, op) => is_repeatable &= op.is_pure() && !matches!(op, Op::Running(..)),
                Stmt::Store(array, ..) => is_repeatable &= self.arrays[array.0].purpose == Purpose::Result,
                Stmt::Tally(..) | Stmt::Tick(..) | Stmt::Trace(..) => is_repeatable = false,
                Stmt::Call { function, .. } => waiting.extend(seen.insert(function.0).then_some(*function)),
                _ => {}
            });
        }
        is_repeatable.then_some(inputs)
    }
}

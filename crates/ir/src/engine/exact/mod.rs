//! The exact engine follows every result of every draw instead of sampling one, and merges branches that
//! reach the same point with the same live values.
//!
//! Each `Stmt::Trace` is a checkpoint. A state is a checkpoint with the values that are live there. It leaves
//! out two things that the host keeps: the clock, and the counters, of which only the means matter.
//!
//! A program may put one question after a checkpoint, before it makes any draw. The host reads it with
//! `Explorer::prompt`, and can then take a step for each answer.

mod clock;
mod code;
mod counters;
mod explorer;
mod liveness;
mod merge_point;
mod processor;
mod relevance;
mod state_set;

pub use explorer::{Explorer, Step};
pub use state_set::Interner;

use crate::{ArrayId, EntryId, Exit, Layout, Program, TraceId};

/// Returns, for each array, whether its contents can affect what the host sees.
pub fn relevant_arrays(program: &Program, interface: HostInterface) -> Vec<bool> {
    let mut code = code::Code::new(program, &Layout::new(program), interface);
    relevance::prune(&mut code, program.arrays.len());
    let mut is_relevant = vec![false; program.arrays.len()];
    code.instructions
        .iter()
        .filter_map(code::Instruction::array_read)
        .for_each(|array| is_relevant[array.0] = true);
    is_relevant
}

/// The entries and arrays that have a special meaning to the host.
#[derive(Clone, Copy)]
pub struct HostInterface {
    /// The entry that runs first.
    pub start_entry: EntryId,
    /// A stop with this exit is a checkpoint, after which `score_entry` runs.
    pub end_exit: Exit,
    pub score_entry: EntryId,
    /// The cell that holds the outcome once the program has ended.
    pub outcome: ArrayId,
    /// Each store to this array is reported to the host. Only `score_entry` may store to it.
    pub observed: ArrayId,
    /// A cell that the host keeps, and that only increases. The program's stores to it are dropped, and the
    /// program must not keep a copy of it across a checkpoint.
    pub clock: ArrayId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checkpoint {
    Start,
    Trace(TraceId),
    Ended,
}

/// Why not every branch could be followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// A branch stopped with an exit that is not `HostInterface::end_exit`.
    Stopped(Exit),
    ContinuousDraw,
    /// The program put this question, and had no answer. `Explorer::prompt` is the only call that meets it.
    Asked(i64),
    OutOfMemory,
    OutOfTime,
}

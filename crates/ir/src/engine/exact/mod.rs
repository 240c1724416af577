//! The exact engine follows every result of every draw instead of sampling one, and merges branches that
//! reach the same point with the same live values.
//!
//! Each `Stmt::Trace` is a checkpoint. A state is a checkpoint with the values that are live there. It leaves
//! out two things that the host keeps: the clock, and the counters, of which only the means matter.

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

use crate::{ArrayId, EntryId, Exit, TraceId};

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
    AsksHost,
    OutOfMemory,
    OutOfTime,
}

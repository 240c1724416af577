//! Runs a program down every branch of its chance, rather than drawing, and merges the branches that
//! have come to the same place with the same future.
//!
//! The program rests at each `Note`. A state is such a rest, with all that is live there. It leaves
//! out two things that the host keeps: the clock, and the counters, of which only the means matter.

mod brancher;
mod clock;
mod code;
mod counters;
mod crowd;
mod live;
mod processor;
mod relevance;
mod site;

pub use brancher::{Brancher, Step};
pub use crowd::Interner;

use crate::{ArrayId, Exit};

/// What the host makes of a program's parts.
#[derive(Clone, Copy)]
pub struct Parts {
    /// The entry that it begins with.
    pub opening: usize,
    /// When it stops with this exit, it rests and then goes on with `closing`.
    pub ended: Exit,
    pub closing: usize,
    /// Read when it has ended.
    pub verdict: ArrayId,
    /// Each store to it is told to the host. Only `closing` makes them.
    pub observed: ArrayId,
    /// A cell that the host keeps and that only goes up. The program's stores to it are dropped, and
    /// it holds no copy of it across a rest.
    pub clock: ArrayId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Start,
    Note(u32),
    Ended,
}

/// Why not every branch could be followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// A branch stopped with an exit that is not `Parts::ended`.
    Stopped(Exit),
    Continuous,
    Asks,
    OutOfMemory,
    OutOfTime,
}

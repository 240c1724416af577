//! Rewrites that make a program faster to sample. None changes a result, or adds, drops or moves a draw.

mod bounds;
mod counters;
mod dead;
mod identities;
mod known;
mod nest;
mod ranges;
mod rewrite;
mod selects;
mod simplify;
mod stamps;
mod traffic;
mod whole;

pub use traffic::Census;

use super::Program;

/// With `speculate`, numbers that are whole but not provably small also become integers, and the
/// program stops with `OUT_OF_RANGE` if one grows too large.
pub fn optimize(mut program: Program, speculate: bool) -> Program {
    dead::remove(&mut program);
    stamps::replace_timers(&mut program);
    simplify::fold_constants(&mut program);
    whole::use_integers(&mut program, speculate);
    simplify::fold_constants(&mut program);
    nest::replace_jumps(&mut program);
    known::use_facts(&mut program);
    dead::remove(&mut program);
    program
}

/// Shapes an optimized program by how its branches go. `rehearse` plays a program for a census.
pub fn fit_to_traffic(mut program: Program, rehearse: impl FnOnce(Program, &mut Census)) -> Program {
    traffic::measure(&mut program, rehearse);
    counters::replace_tallies(&mut program);
    selects::flatten_branches(&mut program);
    known::use_facts(&mut program);
    dead::remove(&mut program);
    program
}

//! Optimization passes. None changes a result, or adds, drops or reorders a draw.

mod bit_sets;
mod bounds;
mod branch_profile;
mod constants;
mod counters;
mod dead_code;
mod deadlines;
mod facts;
mod if_conversion;
mod integers;
mod nest;
mod ranges;
mod redundancy;
mod rewrite;
#[cfg(test)]
mod testing;
mod threading;

pub use branch_profile::Profiler;

use super::Program;
use crate::engine::Speculation;

/// The program stops with `ASSUMPTION_FAILED` where something that `speculation` assumes is not so.
pub fn optimize(mut program: Program, speculation: Speculation) -> Program {
    if let Some(flag) = program.speculation {
        program.arrays[flag.0].start[0] = crate::Val::Int((speculation > Speculation::None).into());
    }
    dead_code::remove(&mut program);
    deadlines::replace_timers(&mut program);
    constants::fold_constants(&mut program);
    integers::use_integers(&mut program, speculation);
    constants::fold_constants(&mut program);
    nest::replace_jumps(&mut program);
    threading::thread_branches(&mut program);
    redundancy::remove(&mut program);
    dead_code::remove(&mut program);
    program
}

/// Optimizes further with a branch profile. `run` must play the instrumented program that it is given.
pub fn optimize_with_profile(mut program: Program, run: impl FnOnce(Program, &mut Profiler)) -> Program {
    branch_profile::measure(&mut program, run);
    counters::replace_tallies(&mut program);
    if_conversion::convert_branches(&mut program);
    redundancy::remove_and_combine_bits(&mut program);
    dead_code::remove(&mut program);
    program
}

//! Balances turn-based combat. A scenario file is compiled into one small program that plays a whole
//! battle, and that program is run millions of times. `docs/code-map.md` has the layers.
//!
//! The supported interface is the `skirmish` command. [`main`] is that command.

mod analysis;
mod cli;
mod diagnostic;
mod engine;
mod file;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod ir;
mod limits;
mod lower;
mod number;
mod report;
mod rules;
mod scenario;
mod script;
mod sim;
mod stack;
mod stats;
mod store;
#[cfg(test)]
mod tests;

pub use cli::main;

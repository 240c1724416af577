#![doc = include_str!("../docs/rust.md")]
#![warn(missing_docs)]

mod api;
mod cli;
mod commands;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod report;
mod store;
mod templates;

pub use api::*;
#[doc(hidden)]
pub use cli::embedding;
pub use cli::main;

//! The program that a scenario becomes, its builder, its passes and its text form. It never mentions a
//! unit or a move.

mod builder;
pub mod chance;
pub mod engine;
mod evaluate;
mod external;
mod inputs;
mod layout;
mod operands;
#[cfg(feature = "native")]
mod passes;
mod program;
mod text;
#[cfg(feature = "native")]
mod verify;

pub use builder::Builder;
use evaluate::{binary, unary};
pub use external::External;
use layout::{Layout, WordTransfer};
pub use program::*;

//! Turns scenario files into checked rules. It reads files only through [`Files`].

pub mod diagnostic;
mod error;
mod files;
pub mod rules;
pub mod scenario;
pub mod script;

pub use error::{Error, ErrorKind};
pub use files::{Files, NoFiles, WithText};

//! Formula and script text to syntax trees. It never knows what a name means.

mod lexer;
mod parser;
mod syntax;
mod words;

pub use lexer::{dice, is_name, is_name_character};
pub use parser::{formula, script};
pub use syntax::*;
pub use words::{BUILT_IN_FIELDS, is_reserved, name_from, narrowed, words};

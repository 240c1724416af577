//! Parses formulas and scripts into syntax trees. It never knows what a name means.

mod lexer;
mod parser;
mod syntax;
mod words;

pub(crate) use lexer::{dice, is_name, is_name_character};
pub(crate) use parser::{formula, script};
pub use syntax::{Arithmetic, Comparison, Dice, Keep};
pub(crate) use syntax::{Call, Expr, ExprKind, Name, Operator, Statement, StatementKind, SyntaxError};
pub use words::name_from;
pub(crate) use words::{BUILT_IN_FIELDS, is_reserved, to_half_width, words};

//! Syntax trees. Every range is in bytes of the text that was parsed.

use std::ops::Range;

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub at: Range<usize>,
    pub message: String,
    pub remedy: String,
}

impl SyntaxError {
    pub fn new(at: Range<usize>, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        SyntaxError { at, message: message.into(), remedy: remedy.into() }
    }
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub at: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dice {
    pub count: u64,
    pub sides: u64,
    pub keep: Option<Keep>,
    /// Has a bit for each face that is rerolled once. Bit 0 marks a face outside 1 to 63, which the checker
    /// rejects.
    pub rerolled: u64,
    /// Whether the highest face adds another die.
    pub explodes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keep {
    pub count: u64,
    pub highest: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Where,
    Or,
    And,
    Compare(Comparison),
    Arithmetic(Arithmetic),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub at: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Number(f64),
    /// A percentage, already divided by 100.
    Percent(f64),
    Dice(Dice),
    Name(String),
    Text(String),
    /// A list of names, such as `[fire, dot]`.
    Names(Vec<Name>),
    Field(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Call(Call),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub function: Name,
    pub arguments: Vec<Expr>,
    /// The named arguments, such as `from = none`.
    pub options: Vec<(Name, Expr)>,
    pub at: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    /// For a statement with a block, this covers only the part before the block.
    pub at: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Let(Name, Expr),
    Assign(Expr, Option<Arithmetic>, Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    For(Name, Expr, Vec<Statement>),
    Repeat(Expr, Vec<Statement>),
    Break,
    Stop { all: bool },
    Bare(Expr),
}

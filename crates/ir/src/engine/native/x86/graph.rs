//! A function as basic blocks of instructions that are close to the processor's, on any number of values.

use crate::{ArrayId, Exit, FunctionId, Ty};

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    Value(Value),
    /// The bits of an integer or of a double.
    Constant(u64),
    /// The generator's next word.
    Word,
}

pub const ZERO: Operand = Operand::Constant(0);

impl Operand {
    pub fn value(self) -> Option<Value> {
        if let Operand::Value(value) = self { Some(value) } else { None }
    }
}

/// How two operands set the processor's flags.
#[derive(Clone, Copy, PartialEq)]
pub enum Test {
    Compare,
    /// Sets `Flag::Equal` if they have no bit in common.
    And,
    /// Sets `Flag::Below` if the first has the bit that the second numbers.
    Bit,
    CompareNum,
}

/// A condition code, as the processor numbers them.
#[derive(Clone, Copy, PartialEq)]
pub struct Flag(pub u8);

impl Flag {
    pub const BELOW: Flag = Flag(2);
    pub const NOT_BELOW: Flag = Flag(3);
    pub const EQUAL: Flag = Flag(4);
    pub const NOT_EQUAL: Flag = Flag(5);
    pub const ABOVE: Flag = Flag(7);
    pub const ORDERED: Flag = Flag(11);
    pub const LESS: Flag = Flag(12);
    pub const AT_LEAST: Flag = Flag(13);
    pub const AT_MOST: Flag = Flag(14);
    pub const GREATER: Flag = Flag(15);

    pub fn negated(self) -> Flag {
        Flag(self.0 ^ 1)
    }
}

/// A condition on the first two operands of an instruction.
#[derive(Clone, Copy)]
pub struct Condition {
    pub test: Test,
    pub flag: Flag,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Region {
    Array(ArrayId),
    /// The words of the stack through which this function passes arguments and receives results.
    Outgoing,
    /// The caller's `Outgoing`.
    Incoming,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Address {
    pub region: Region,
    pub cell: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum IntOp {
    Add,
    Sub,
    And,
    Or,
    Xor,
    AndNot,
    Mul,
    /// The high word of the unsigned product.
    MulHigh,
    /// It has the sign of the dividend.
    Remainder,
    Shl,
    Shr,
    /// By a constant.
    RotateRight,
    Deposit,
    CountOnes,
    TrailingZeros,
    FromNum,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NumOp {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    And,
    Or,
    Xor,
    Sqrt,
    Floor,
    Ceil,
    FromInt,
}

/// The Rust functions that the code can call, in the order of `calls::IMPORTS`.
#[derive(Clone, Copy, PartialEq)]
pub enum Import {
    Trace,
    Answer,
    Choose,
    Modulo,
    Pow,
    External,
}

#[derive(Clone, Copy)]
pub enum Operation {
    /// Copies bits, even between an integer and a double.
    Move,
    Int(IntOp),
    Num(NumOp),
    /// Gives 1 if the condition holds, and else 0.
    Truth(Condition),
    /// Gives the third operand if the condition holds, and else the fourth.
    Select(Condition),
    /// In these three, the first operand is added to the address's cell.
    Load(Address),
    Store(Address),
    Tally(Address, Ty),
    /// Advances the generator.
    Step(Option<Condition>),
    Require(Condition, Exit),
    Call(FunctionId),
    CallRust(Import),
    /// Each block ends with one of the operations from here on.
    Jump,
    /// Takes the first successor if the condition holds.
    Branch(Condition),
    /// The operand numbers a successor.
    Table,
    Return,
    Stop(Exit),
}

#[derive(Clone, Copy)]
pub struct Instruction {
    pub operation: Operation,
    pub result: Option<Value>,
    /// Those that it does not need are `ZERO`.
    pub operands: [Operand; 4],
}

impl Instruction {
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands.into_iter().filter_map(Operand::value)
    }

    /// Returns whether it does nothing but give its result.
    pub fn is_pure(&self) -> bool {
        self.result.is_some() && !matches!(self.operation, Operation::CallRust(Import::Answer))
    }
}

#[derive(Default)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub successors: Vec<usize>,
    /// How often it runs, compared with the function's other blocks.
    pub frequency: f32,
}

#[derive(Clone, Copy)]
pub struct ValueKind {
    pub ty: Ty,
    /// Any other value is assigned by one instruction, in a block no later than any that uses it.
    pub is_variable: bool,
}

/// The first block is the entry, and no block leads to it.
#[derive(Default)]
pub struct Graph {
    pub blocks: Vec<Block>,
    pub values: Vec<ValueKind>,
    pub outgoing_words: usize,
}

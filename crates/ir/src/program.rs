//! The intermediate representation: structured code over flat arrays.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ty {
    /// A 64-bit integer, used as an index, a count, a boolean or a bit set.
    Int,
    /// A double.
    Num,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Val {
    Int(i64),
    Num(f64),
    /// A temporary. It is assigned once, and on every path that leads to a use of it.
    Temp(u32, Ty),
}

impl Val {
    pub fn ty(self) -> Ty {
        match self {
            Val::Int(_) => Ty::Int,
            Val::Num(_) => Ty::Num,
            Val::Temp(_, ty) => ty,
        }
    }

    pub fn zero(ty: Ty) -> Val {
        Val::from_bits(0, ty)
    }

    #[inline(always)]
    pub fn from_bits(bits: u64, ty: Ty) -> Val {
        match ty {
            Ty::Int => Val::Int(bits as i64),
            Ty::Num => Val::Num(f64::from_bits(bits)),
        }
    }

    /// Returns the bits of a constant as they are stored in memory, or `None` for a temp.
    #[inline(always)]
    pub fn bits(self) -> Option<u64> {
        match self {
            Val::Int(n) => Some(n as u64),
            Val::Num(x) => Some(x.to_bits()),
            Val::Temp(..) => None,
        }
    }

    pub fn index(self) -> Option<usize> {
        if let Val::Int(n) = self { Some(n as usize) } else { None }
    }
}

macro_rules! into_val {
    ($($from:ty => $variant:ident as $inner:ty),*) => {$(
        impl From<$from> for Val {
            fn from(value: $from) -> Val {
                Val::$variant(value as $inner)
            }
        }
    )*};
}
into_val!(bool => Int as i64, i32 => Int as i64, i64 => Int as i64, u64 => Int as i64, usize => Int as i64, f64 => Num as f64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ArrayId(pub usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionId(pub usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Var(pub usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Label(pub usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Clock {
    pub id: usize,
    /// Whether a tick advances only one index of the clock's timers, rather than all of them.
    pub per_index: bool,
}

/// An index into `Program::entries`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryId(pub usize);
/// Identifies a trace to the host, which decides what it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct TraceId(pub u32);

/// Why a call of an entry ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Exit(pub(crate) u32);

/// The entry returned normally.
pub const RETURNED: Exit = Exit(0);
/// A number left the range that a pass assumed for it, or the interpreter reached its limit on instructions.
/// The work must be done again without that assumption.
pub const ASSUMPTION_FAILED: Exit = Exit(1);
/// The host was asked to stop. No program gives this code.
pub const CANCELLED: Exit = Exit(u32::MAX);

impl Exit {
    const FIRST_CUSTOM: u32 = 2;

    /// Returns one of the codes whose meaning the program's author defines. They are numbered from 0.
    pub const fn custom(index: usize) -> Exit {
        Exit(Exit::FIRST_CUSTOM + index as u32)
    }

    /// The inverse of `custom`. Returns `None` for a predefined code.
    pub fn custom_index(self) -> Option<usize> {
        (Exit::FIRST_CUSTOM..CANCELLED.0).contains(&self.0).then(|| (self.0 - Exit::FIRST_CUSTOM) as usize)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Unary {
    Negate,
    Abs,
    Floor,
    Ceil,
    Round,
    Sqrt,
    /// Gives 0 for any operand below `number::TOLERANCE`, and otherwise the operand.
    ZeroIfTiny,
    IsFinite,
    /// The operand must be a whole number that fits an integer.
    ToInt,
    /// The operand must be an integer from 0 to this bound.
    ToNum(f64),
    CountOnes,
    TrailingZeros,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
    Min,
    Max,
    Eq,
    Ne,
    Lt,
    Le,
    /// Compares integers as unsigned.
    LtUnsigned,
    And,
    Or,
    Xor,
    /// `a & !b`.
    AndNot,
    /// Both shifts use only the low six bits of the amount.
    Shl,
    Shr,
    /// Keeps the nth set bit of `b` if bit n of `a` is set.
    Deposit,
    /// Calls `Program::external` on two integers.
    External,
}

impl Binary {
    pub(crate) fn compares(self) -> bool {
        matches!(self, Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le | Binary::LtUnsigned)
    }
}

/// The only source of randomness. Each draw takes one word from the generator, whatever its operands, and no
/// pass adds, drops or reorders draws. The `chance` module defines their results.
#[derive(Clone, Debug, Serialize)]
pub enum Draw {
    /// An integer that is at least 0 and less than the operand.
    Below(Val),
    /// True with this probability.
    Chance(Val),
    /// A double from 0 to below 1.
    Uniform,
    /// An index, drawn with these weights. No weight may be negative, and at least one must be positive.
    Choose(Vec<Val>),
    /// Like `Choose`, with every cell of an array as a weight.
    ChooseFrom(ArrayId),
}

#[derive(Clone, Debug, Serialize)]
pub enum Op {
    Unary(Unary, Val),
    Binary(Binary, Val, Val),
    Select(Val, Val, Val),
    Get(Var),
    Load(ArrayId, Val),
    /// Whether a timer has time left.
    Running(ArrayId, Val),
    Draw(Draw),
    /// A draw that advances the generator only if the condition holds. Only if-conversion emits it.
    DrawIf(Val, Draw),
    /// The host's answer to a question. The host may read the program's `Purpose::Prompt` array to give it.
    Ask(Val),
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, Serialize)]
pub enum Stmt {
    Let(Val, Op),
    /// Must come before every other use of the variable.
    Declare(Var, Val),
    Set(Var, Val),
    Store(ArrayId, Val, Val),
    /// Adds to a cell that the program never reads.
    Tally(ArrayId, Val, Val),
    /// Subtracts 1 from the time left on a clock's timers.
    Tick(Clock, Val),
    If(Val, Block, Block),
    /// The last arm also takes any index that is out of range.
    Switch(Val, Vec<Block>),
    /// A body and labeled arms. The body may jump to an arm. The end of the body or of an arm leaves the
    /// statement.
    Labeled(Block, Vec<(Label, Block)>),
    /// Repeats until a jump leaves it. A jump to its label starts it again.
    Loop(Label, Block),
    Jump(Label),
    Call {
        function: FunctionId,
        arguments: Vec<Val>,
        results: Vec<Val>,
    },
    Return(Vec<Val>),
    Stop(Exit),
    /// Stops the program unless the condition holds. It is compiled on the assumption that the condition
    /// nearly always does.
    Require(Val, Exit),
    /// Sends values to `Host::trace`.
    Trace(TraceId, Vec<Val>),
    /// Has no effect. Profiling puts one at the head of each arm of a branch.
    Profile(ArmProfile),
}

/// What the profiling run measured for one arm of a branch.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ArmProfile {
    pub runs: u32,
    /// How often the branch ran, over all its arms.
    pub branch_runs: u32,
    /// An estimate of how often a processor would have mispredicted the branch.
    pub mispredictions: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    /// State of a battle, reset for each one. With the timers and the generator, it determines the rest of
    /// the battle.
    State,
    /// Holds time left, never below 0.
    Timer(Clock),
    /// State that the host reads when the battle has ended.
    Result,
    /// Read and written by both the program and the host, and not reset.
    Shared,
    /// Written before a question, for the host to read while it answers. A program has at most one.
    Prompt,
    /// Totals over a batch of battles.
    Tally,
    /// Holds nothing from one use to the next.
    Scratch,
    /// Never written.
    Table,
    /// Set by the host to one of these values.
    Input(Vec<f64>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Array {
    pub name: String,
    pub ty: Ty,
    pub purpose: Purpose,
    /// The initial values. Their number is a power of two, and every engine masks an index to it, so that not
    /// even a faulty program can reach outside its arrays. Removing an array leaves this empty.
    pub start: Vec<Val>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Variable {
    pub ty: Ty,
    /// Whether a loop can carry its value from one iteration to the next.
    pub carried: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Val>,
    pub results: Vec<Ty>,
    pub temps: u32,
    pub vars: Vec<Variable>,
    pub body: Block,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Program {
    pub arrays: Vec<Array>,
    pub functions: Vec<Function>,
    /// The functions that the host may call. They have no parameters and no results.
    pub entries: Vec<FunctionId>,
    /// Additions that passes have moved out of the code. The host applies them before it reads the tallies.
    pub transfers: Vec<Transfer>,
    /// A cell that is 0, but which is taken as 1 in a speculative compile. See `Builder::is_speculating`.
    pub speculation: Option<ArrayId>,
    #[serde(skip)]
    pub external: crate::External,
}

/// Adds a multiple of a range of integer tallies to another range of tallies, of either type.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transfer {
    pub from: (ArrayId, usize),
    pub to: (ArrayId, usize),
    pub cells: usize,
    pub factor: i64,
}

impl Function {
    pub(crate) fn temp(&mut self, ty: Ty) -> Val {
        self.temps += 1;
        Val::Temp(self.temps - 1, ty)
    }
}

impl Stmt {
    /// Returns whether control never passes to the next statement of the block.
    pub(crate) fn diverges(&self) -> bool {
        matches!(self, Stmt::Jump(_) | Stmt::Return(_) | Stmt::Stop(_) | Stmt::Loop(..))
    }

    #[inline]
    fn block(&self, index: usize) -> Option<&Block> {
        match (self, index) {
            (Stmt::If(_, block, _) | Stmt::Labeled(block, _) | Stmt::Loop(_, block), 0)
            | (Stmt::If(_, _, block), 1) => Some(block),
            (Stmt::Switch(_, arms), _) => arms.get(index),
            (Stmt::Labeled(_, arms), _) => arms.get(index - 1).map(|(_, arm)| arm),
            _ => None,
        }
    }

    pub(crate) fn blocks(&self) -> impl Iterator<Item = &Block> {
        (0..).map_while(|index| self.block(index))
    }
}

/// Visits each statement, then those inside it.
pub(crate) fn walk<'a>(block: &'a Block, visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        // Most statements have no blocks, and this test is much cheaper than the iterator.
        if matches!(stmt, Stmt::If(..) | Stmt::Switch(..) | Stmt::Labeled(..) | Stmt::Loop(..)) {
            stmt.blocks().for_each(|inner| walk(inner, visit));
        }
    }
}

impl Program {
    pub(crate) fn prompt(&self) -> Option<ArrayId> {
        self.arrays.iter().position(|array| array.purpose == Purpose::Prompt).map(ArrayId)
    }

    pub fn count(&self, test: impl Fn(&Stmt) -> bool) -> usize {
        let mut count = 0;
        self.functions
            .iter()
            .for_each(|function| walk(&function.body, &mut |stmt| count += usize::from(test(stmt))));
        count
    }
}

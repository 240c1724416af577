//! Structured code over flat arrays.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    /// 64 bits: an index, a count, a truth or a bit set.
    Int,
    /// A double.
    Num,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Val {
    Int(i64),
    Num(f64),
    /// Assigned once, before every use.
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

    pub fn from_bits(bits: u64, ty: Ty) -> Val {
        match ty {
            Ty::Int => Val::Int(bits as i64),
            Ty::Num => Val::Num(f64::from_bits(bits)),
        }
    }

    /// A constant as it is stored.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArrayId(pub usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionId(pub usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var(pub usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Clock {
    pub id: usize,
    /// Whether a tick reaches one index of its timers, rather than all.
    pub per_index: bool,
}

/// Why a program left all its functions at once. An entry that simply returns gives `RETURNED`.
pub type Exit = u32;
pub const RETURNED: Exit = 0;
/// A guess has failed: a number left the range in which a pass took it to be whole, or a battle is too long
/// to be interpreted. The work must be done again without that guess.
pub const OUT_OF_RANGE: Exit = 1;
/// The interpreter has no room for a further call.
pub const OUT_OF_STACK: Exit = Exit::MAX;
/// The host was asked to stop. No program gives this code.
pub const CANCELLED: Exit = Exit::MAX - 1;
/// This and higher codes are the lowering's.
pub const FIRST_FREE_EXIT: Exit = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Negate,
    Abs,
    Floor,
    Ceil,
    Round,
    Sqrt,
    /// 0 for anything below `number::SLACK`.
    Snap,
    IsFinite,
    /// Of a whole number.
    ToInt,
    /// Of an integer that is known to be from 0 to this.
    ToNum(f64),
    CountOnes,
    TrailingZeros,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// Of integers, read as unsigned.
    Below,
    And,
    Or,
    Xor,
    /// `a & !b`.
    Without,
    /// Shifts are by the low six bits.
    Shl,
    Shr,
}

impl Binary {
    pub fn compares(self) -> bool {
        matches!(self, Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le | Binary::Below)
    }
}

/// All chance. Each takes one word from the dice, whatever its operands, and no pass adds, drops or
/// moves one. `chance` defines them.
#[derive(Clone, Debug)]
pub enum Draw {
    /// An integer from 0 to below this one.
    Below(Val),
    /// True with this probability.
    Chance(Val),
    /// A double from 0 to below 1.
    Uniform,
    /// An index, by these weights. None is below 0, and some are above.
    Choose(Vec<Val>),
    /// The same, by the whole of an array.
    ChooseFrom(ArrayId),
}

#[derive(Clone, Debug)]
pub enum Op {
    Unary(Unary, Val),
    Binary(Binary, Val, Val),
    Select(Val, Val, Val),
    Get(Var),
    Load(ArrayId, Val),
    /// Whether a timer has time left.
    Running(ArrayId, Val),
    Draw(Draw),
    /// A draw that moves the dice on only if the condition holds. Only a pass writes it.
    DrawIf(Val, Draw),
    /// The host's answer to a question.
    Ask(Val),
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub enum Stmt {
    Let(Val, Op),
    /// Comes before every other use of the variable.
    Declare(Var, Val),
    Set(Var, Val),
    Store(ArrayId, Val, Val),
    /// Adds to a cell that the program never reads.
    Tally(ArrayId, Val, Val),
    /// Takes 1 from the time left on a clock's timers.
    Tick(Clock, Val),
    If(Val, Block, Block),
    /// The last arm also takes any index that is out of range.
    Switch(Val, Vec<Block>),
    /// The body may jump to an arm. Each of them then falls out of the whole.
    Exits(Block, Vec<(Label, Block)>),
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
    /// Stops unless the condition holds, as it nearly always does.
    Require(Val, Exit),
    /// Tells the host.
    Note(usize, Vec<Val>),
    /// Does nothing. A pass puts one at the head of each arm of a branch.
    Traffic(Traffic),
}

/// What a rehearsal saw of one arm of a branch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub runs: u32,
    /// Of all the arms together.
    pub passes: u32,
    /// How often a processor would have guessed the branch wrong, roughly.
    pub surprises: u32,
}

impl Traffic {
    pub fn of(arm: &Block) -> Traffic {
        if let Some(Stmt::Traffic(traffic)) = arm.first() { *traffic } else { Traffic::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    /// All that the future depends on, with the timers and the dice. Reset for each battle.
    State,
    /// Holds time left, never below 0.
    Timer(Clock),
    /// State that the host reads when the battle has ended.
    Result,
    /// Read and written by both the program and the host, and not reset.
    Shared,
    /// Totals over a batch of battles.
    Tally,
    /// Holds nothing from one use to the next.
    Scratch,
    /// Never written.
    Table,
    /// Set by the host to one of these values.
    Input(Vec<f64>),
}

#[derive(Clone, Debug)]
pub struct Array {
    pub name: String,
    pub ty: Ty,
    pub purpose: Purpose,
    /// Its length is a power of two, and every engine masks an index to it. So no program, right or
    /// wrong, can reach outside its arrays.
    pub start: Vec<Val>,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub ty: Ty,
    /// Whether a loop can carry its value from one pass to the next.
    pub carried: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Val>,
    pub results: Vec<Ty>,
    pub temps: u32,
    pub vars: Vec<Variable>,
    pub body: Block,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub arrays: Vec<Array>,
    pub functions: Vec<Function>,
    /// The functions that the host may call. They take and give nothing.
    pub entries: Vec<FunctionId>,
    /// What a pass has left for the host to add to the tallies, before it reads them.
    pub transfers: Vec<Transfer>,
}

/// Adds a multiple of a run of integer tallies to as many others, of either type.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub from: (ArrayId, usize),
    pub to: (ArrayId, usize),
    pub cells: usize,
    pub times: i64,
}

impl Function {
    pub fn temp(&mut self, ty: Ty) -> Val {
        self.temps += 1;
        Val::Temp(self.temps - 1, ty)
    }
}

impl Stmt {
    /// Whether what follows it in its block cannot run.
    pub fn diverges(&self) -> bool {
        matches!(self, Stmt::Jump(_) | Stmt::Return(_) | Stmt::Stop(_) | Stmt::Loop(..))
    }

    #[inline]
    fn block(&self, at: usize) -> Option<&Block> {
        match (self, at) {
            (Stmt::If(_, block, _) | Stmt::Exits(block, _) | Stmt::Loop(_, block), 0)
            | (Stmt::If(_, _, block), 1) => Some(block),
            (Stmt::Switch(_, arms), _) => arms.get(at),
            (Stmt::Exits(_, arms), _) => arms.get(at - 1).map(|(_, arm)| arm),
            _ => None,
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        (0..).map_while(|at| self.block(at))
    }
}

/// Visits each statement, then those inside it.
pub fn walk<'a>(block: &'a Block, visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks().for_each(|inner| walk(inner, visit));
    }
}

impl Program {
    pub fn count(&self, test: impl Fn(&Stmt) -> bool) -> usize {
        let mut count = 0;
        self.functions
            .iter()
            .for_each(|function| walk(&function.body, &mut |stmt| count += usize::from(test(stmt))));
        count
    }
}

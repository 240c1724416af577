//! The range of every number in a program, and whether it is always whole.

use skirmish_base::number;

use crate::*;

/// Up to here every whole number is a double, so integers give the same sums and products.
pub const EXACT: f64 = (1u64 << 53) as f64 - 1.0;
/// Where a growing whole number is taken to stay. The product of two such is still exact.
const GUESSED: f64 = (1u64 << 25) as f64;
/// How often a bound may move before it is taken to be growing without end.
const PATIENCE: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    whole: bool,
}

impl Range {
    /// Of code that nothing reaches, so far.
    const EMPTY: Range = Range { low: f64::INFINITY, high: f64::NEG_INFINITY, whole: true };
    const ANY: Range = Range { low: f64::NEG_INFINITY, high: f64::INFINITY, whole: false };

    fn of(x: f64) -> Range {
        Range::over([x], x.fract() == 0.0)
    }

    fn over<const N: usize>(ends: [f64; N], whole: bool) -> Range {
        if ends.iter().any(|end| end.is_nan()) {
            return Range::ANY;
        }
        let (low, high) = (
            ends.into_iter().fold(f64::INFINITY, f64::min),
            ends.into_iter().fold(f64::NEG_INFINITY, f64::max),
        );
        Range { low, high, whole }
    }

    fn join(self, other: Range) -> Range {
        Range {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            whole: self.whole && other.whole,
        }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn size(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub fn is_finite(self) -> bool {
        self.is_empty() || self.size().is_finite()
    }

    pub fn fits_integer(self) -> bool {
        self.is_empty() || self.whole && self.size() <= EXACT
    }

    /// The type that holds it fastest.
    pub fn ty(self) -> Ty {
        if self.fits_integer() { Ty::Int } else { Ty::Num }
    }
}

/// A place that values flow into from several sides, perhaps in a cycle.
#[derive(Clone, Copy)]
pub struct Cell {
    pub range: Range,
    moves: [u32; 2],
}

impl Cell {
    const NEW: Cell = Cell { range: Range::EMPTY, moves: [0; 2] };

    /// Whether that changed it. A guessed bound stays put, and `whole` guards it.
    fn admit(&mut self, value: Range, speculate: bool) -> bool {
        let (old, mut new) = (self.range, self.range.join(value));
        let guesses = speculate && new.whole && value.fits_integer();
        for (moves, sign, bound, old_bound) in
            [(0, -1.0, &mut new.low, old.low), (1, 1.0, &mut new.high, old.high)]
        {
            if *bound != old_bound {
                self.moves[moves] += 1;
                *bound = match self.moves[moves] {
                    ..PATIENCE => *bound,
                    PATIENCE if guesses => sign * (sign * *bound).max(GUESSED),
                    _ if guesses => old_bound,
                    _ => sign * f64::INFINITY,
                };
            }
        }
        self.range = new;
        new != old
    }
}

pub struct FunctionRanges {
    temps: Vec<Range>,
    pub vars: Vec<Cell>,
    pub parameters: Vec<Cell>,
    pub results: Vec<Cell>,
}

impl FunctionRanges {
    pub fn of(&self, value: Val) -> Range {
        match value {
            Val::Int(n) => Range::of(n as f64),
            Val::Num(x) => Range::of(x),
            Val::Temp(id, _) => self.temps[id as usize],
        }
    }
}

pub struct Ranges {
    pub arrays: Vec<Cell>,
    pub functions: Vec<FunctionRanges>,
    speculate: bool,
    changed: bool,
}

impl Ranges {
    pub fn find(program: &Program, speculate: bool) -> Ranges {
        let array = |array: &Array| {
            let start =
                array.start.iter().filter_map(|value| if let Val::Num(x) = value { Some(x) } else { None });
            let range = match &array.purpose {
                _ if array.ty == Ty::Int => Range::ANY,
                Purpose::Result | Purpose::Shared | Purpose::Tally => Range::ANY,
                Purpose::Input(values) => {
                    values.iter().chain(start).map(|x| Range::of(*x)).fold(Range::EMPTY, Range::join)
                }
                _ => start.map(|x| Range::of(*x)).fold(Range::EMPTY, Range::join),
            };
            Cell { range, ..Cell::NEW }
        };
        let function = |function: &Function| FunctionRanges {
            temps: vec![Range::EMPTY; function.temps as usize],
            vars: vec![Cell::NEW; function.vars.len()],
            parameters: vec![Cell::NEW; function.parameters.len()],
            results: vec![Cell::NEW; function.results.len()],
        };
        let (arrays, functions) =
            (program.arrays.iter().map(array).collect(), program.functions.iter().map(function).collect());
        let mut ranges = Ranges { arrays, functions, speculate, changed: true };
        while std::mem::take(&mut ranges.changed) {
            program.functions.iter().enumerate().for_each(|(id, function)| ranges.flow(id, function));
        }
        ranges
    }

    fn assign(&mut self, function: usize, temp: Val, range: Range) {
        if let Val::Temp(id, _) = temp {
            self.functions[function].temps[id as usize] = range;
        }
    }

    /// An integer's range is followed only from `ToInt` through a draw.
    fn admit(&mut self, from: usize, value: Val, cell: impl FnOnce(&mut Self) -> &mut Cell) {
        let range = if value.ty() == Ty::Num { self.functions[from].of(value) } else { Range::ANY };
        let speculate = self.speculate;
        self.changed |= cell(self).admit(range, speculate);
    }

    fn flow(&mut self, id: usize, function: &Function) {
        for (at, parameter) in function.parameters.iter().enumerate() {
            self.assign(id, *parameter, self.functions[id].parameters[at].range);
        }
        walk(&function.body, &mut |stmt| match stmt {
            Stmt::Let(result, Op::Draw(Draw::ChooseFrom(weights))) => {
                // The draw reads them as doubles.
                self.admit(id, *result, |ranges| &mut ranges.arrays[weights.0]);
                self.assign(id, *result, Range::ANY);
            }
            Stmt::Let(result, op) => self.assign(id, *result, self.of_op(id, op)),
            Stmt::Declare(var, value) | Stmt::Set(var, value)
                if function.vars[var.0].carried || value.ty() == Ty::Int =>
            {
                self.admit(id, *value, |ranges| &mut ranges.functions[id].vars[var.0]);
            }
            // With no loop to carry it, a read sees only the writes above it.
            Stmt::Declare(var, value) => self.functions[id].vars[var.0].range = self.functions[id].of(*value),
            Stmt::Set(var, value) => {
                let own = &mut self.functions[id];
                own.vars[var.0].range = own.vars[var.0].range.join(own.of(*value));
            }
            Stmt::Store(array, _, value) => self.admit(id, *value, |ranges| &mut ranges.arrays[array.0]),
            Stmt::Call { function: callee, arguments, results } => {
                for (at, argument) in arguments.iter().enumerate() {
                    self.admit(id, *argument, |ranges| &mut ranges.functions[callee.0].parameters[at]);
                }
                for (at, result) in results.iter().enumerate() {
                    self.assign(id, *result, self.functions[callee.0].results[at].range);
                }
            }
            Stmt::Return(values) => {
                for (at, value) in values.iter().enumerate() {
                    self.admit(id, *value, |ranges| &mut ranges.functions[id].results[at]);
                }
            }
            _ => {}
        });
    }

    fn of_op(&self, id: usize, op: &Op) -> Range {
        let own = &self.functions[id];
        match *op {
            Op::Unary(Unary::ToNum(most), a) => {
                let known =
                    Some(own.of(a)).filter(|range| range.whole && !range.is_empty()).unwrap_or(Range::ANY);
                Range { low: known.low.max(0.0), high: known.high.min(most), whole: true }
            }
            Op::Unary(op, a) if a.ty() == Ty::Num => self.of_unary(op, own.of(a)),
            Op::Binary(op, a, b) if a.ty() == Ty::Num && !op.compares() => {
                of_binary(op, own.of(a), own.of(b))
            }
            Op::Select(_, a, b) if a.ty() == Ty::Num => own.of(a).join(own.of(b)),
            Op::Get(var) => own.vars[var.0].range,
            Op::Load(array, _) => self.arrays[array.0].range,
            Op::Draw(Draw::Uniform) => Range::over([0.0, 1.0], false),
            Op::Draw(Draw::Below(bound)) if own.of(bound).whole && !own.of(bound).is_empty() => {
                Range::over([0.0, (own.of(bound).high - 1.0).max(0.0)], true)
            }
            _ => Range::ANY,
        }
    }

    fn of_unary(&self, op: Unary, a: Range) -> Range {
        let through = |f: fn(f64) -> f64, whole| Range::over([f(a.low), f(a.high)], whole);
        let rounded = |f| match through(f, true) {
            Range { low, high, .. } if self.speculate && !a.fits_integer() => {
                Range::over([low.clamp(-GUESSED, GUESSED), high.clamp(-GUESSED, GUESSED)], true)
            }
            range => range,
        };
        match op {
            _ if a.is_empty() => a,
            Unary::Negate => through(|x| -x, a.whole),
            Unary::Abs => Range::over([0.0, a.size()], a.whole),
            Unary::Snap => Range::over([0.0, a.high.max(0.0)], a.whole),
            Unary::Floor => rounded(number::floor),
            Unary::Ceil => rounded(number::ceil),
            Unary::Round => rounded(number::round),
            Unary::Sqrt => through(f64::sqrt, false),
            Unary::ToInt => a,
            _ => Range::ANY,
        }
    }
}

fn of_binary(op: Binary, a: Range, b: Range) -> Range {
    let whole = a.whole && b.whole;
    let corners = |f: fn(f64, f64) -> f64, whole| match a.is_finite() && b.is_finite() {
        true => Range::over([f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)], whole),
        false => Range { whole, ..Range::ANY },
    };
    match op {
        _ if a.is_empty() || b.is_empty() => Range::EMPTY,
        Binary::Add => Range::over([a.low + b.low, a.high + b.high], whole),
        Binary::Sub => Range::over([a.low - b.high, a.high - b.low], whole),
        Binary::Mul => corners(|x, y| x * y, whole),
        Binary::Div if b.low > 0.0 || b.high < 0.0 => corners(|x, y| x / y, false),
        // The lowering stops before it divides by 0.
        Binary::Div if b.whole => Range::over([-a.size(), a.size()], false),
        Binary::Mod => Range::over([b.low.min(0.0), b.high.max(0.0)], whole),
        Binary::Min if a.high <= b.low => a,
        Binary::Max if b.high <= a.low => a,
        Binary::Min => Range::over([a.low.min(b.low), a.high.min(b.high)], whole),
        Binary::Max => Range::over([a.low.max(b.low), a.high.max(b.high)], whole),
        _ => Range::ANY,
    }
}

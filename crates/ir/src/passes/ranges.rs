//! Range analysis: it finds the bounds of every number in a program, and whether the number is always whole.

use rustc_hash::FxHashMap;
use skirmish_base::number;

use crate::engine::Speculation;
use crate::*;

/// Every whole number up to this is exact as a double, so integers give the same sums and products.
pub const MAX_EXACT: f64 = (1u64 << 53) as f64 - 1.0;
/// The bound that speculation assumes for a growing whole number. The product of two such numbers is still
/// exact.
const SPECULATED_BOUND: f64 = (1u64 << 25) as f64;
/// A bound that has changed this many times is widened, so that the analysis ends.
const CHANGES_BEFORE_WIDENING: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    whole: bool,
}

impl Range {
    /// The range of a value that no path has been found to reach.
    const EMPTY: Range = Range { low: f64::INFINITY, high: f64::NEG_INFINITY, whole: true };
    pub const ANY: Range = Range { low: f64::NEG_INFINITY, high: f64::INFINITY, whole: false };

    /// Returns the whole numbers that are no further than this from 0.
    pub fn whole_within(bound: f64) -> Range {
        Range { low: -bound, high: bound, whole: true }
    }

    fn of(x: f64) -> Range {
        Range::over([x], x.fract() == 0.0)
    }

    fn over<const N: usize>(ends: [f64; N], whole: bool) -> Range {
        if ends.iter().any(|end| end.is_nan()) {
            return Range::ANY;
        }
        let low = ends.into_iter().fold(f64::INFINITY, f64::min);
        let high = ends.into_iter().fold(f64::NEG_INFINITY, f64::max);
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

    pub fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub fn is_finite(self) -> bool {
        self.is_empty() || self.magnitude().is_finite()
    }

    pub fn fits_integer(self) -> bool {
        self.is_empty() || self.whole && self.magnitude() <= MAX_EXACT
    }

    /// Returns the fastest type that can hold every value in the range.
    pub fn ty(self) -> Ty {
        if self.fits_integer() { Ty::Int } else { Ty::Num }
    }
}

/// The range of an array, variable, parameter or result, which takes values from several places, perhaps in a
/// cycle.
#[derive(Clone, Copy)]
pub struct Storage {
    pub range: Range,
    changes: [u32; 2],
}

impl Storage {
    const NEW: Storage = Storage { range: Range::EMPTY, changes: [0; 2] };

    /// Extends the range to include `value`, and returns whether it changed. A speculated bound is not
    /// extended: the `integers` pass guards it instead.
    fn include(&mut self, value: Range, speculate: bool) -> bool {
        let old = self.range;
        let mut new = self.range.join(value);
        let speculates = speculate && new.whole && value.fits_integer();
        for (side, sign, bound, old_bound) in
            [(0, -1.0, &mut new.low, old.low), (1, 1.0, &mut new.high, old.high)]
        {
            if *bound != old_bound {
                self.changes[side] += 1;
                *bound = match self.changes[side] {
                    ..CHANGES_BEFORE_WIDENING => *bound,
                    CHANGES_BEFORE_WIDENING if speculates => sign * (sign * *bound).max(SPECULATED_BOUND),
                    _ if speculates => old_bound,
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
    pub vars: Vec<Storage>,
    pub parameters: Vec<Storage>,
    pub results: Vec<Storage>,
    /// For each temp that is read from the host and is assumed to be like the rest of the array that it is stored in, that array.
    destinations: FxHashMap<u32, ArrayId>,
}

/// Finds the doubles that a function takes from the host and stores, as they are or cut to a limit.
fn destinations(function: &Function, arrays: &[Array]) -> FxHashMap<u32, ArrayId> {
    let mut origins = FxHashMap::default();
    let mut destinations = FxHashMap::default();
    walk(&function.body, &mut |stmt| match *stmt {
        Stmt::Let(Val::Temp(id, Ty::Num), Op::Load(array, _))
            if arrays[array.0].purpose == Purpose::Shared =>
        {
            origins.insert(id, id);
        }
        Stmt::Let(Val::Temp(id, _), Op::Binary(Binary::Min, Val::Temp(cut, _), _)) => {
            origins.extend(origins.get(&cut).map(|origin| (id, *origin)));
        }
        Stmt::Store(array, _, Val::Temp(id, _)) => {
            destinations.extend(origins.get(&id).map(|origin| (*origin, array)))
        }
        _ => {}
    });
    destinations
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
    pub arrays: Vec<Storage>,
    pub functions: Vec<FunctionRanges>,
    speculate: bool,
    changed: bool,
}

impl Ranges {
    pub fn find(program: &Program, speculation: Speculation) -> Ranges {
        let array = |array: &Array| {
            let start =
                array.start.iter().filter_map(|value| if let Val::Num(x) = value { Some(x) } else { None });
            let range = match &array.purpose {
                _ if array.ty == Ty::Int => Range::ANY,
                Purpose::Result | Purpose::Shared | Purpose::Prompt | Purpose::Tally => Range::ANY,
                Purpose::Input(values) => {
                    values.iter().chain(start).map(|x| Range::of(*x)).fold(Range::EMPTY, Range::join)
                }
                _ => start.map(|x| Range::of(*x)).fold(Range::EMPTY, Range::join),
            };
            Storage { range, ..Storage::NEW }
        };
        let function = |function: &Function| FunctionRanges {
            temps: vec![Range::EMPTY; function.temps as usize],
            vars: vec![Storage::NEW; function.vars.len()],
            parameters: vec![Storage::NEW; function.parameters.len()],
            results: vec![Storage::NEW; function.results.len()],
            destinations: match speculation {
                Speculation::Hopeful => destinations(function, &program.arrays),
                _ => FxHashMap::default(),
            },
        };
        let speculate = speculation > Speculation::None;
        let arrays = program.arrays.iter().map(array).collect();
        let functions = program.functions.iter().map(function).collect();
        let mut ranges = Ranges { arrays, functions, speculate, changed: true };
        while std::mem::take(&mut ranges.changed) {
            program.functions.iter().enumerate().for_each(|(id, function)| ranges.propagate(id, function));
        }
        ranges
    }

    fn assign(&mut self, function: usize, temp: Val, range: Range) {
        if let Val::Temp(id, _) = temp {
            self.functions[function].temps[id as usize] = range;
        }
    }

    /// Only doubles are tracked through storage. An integer's range is followed only from `ToInt` through a
    /// draw.
    fn include(&mut self, from: usize, value: Val, storage: impl FnOnce(&mut Self) -> &mut Storage) {
        let range = if value.ty() == Ty::Num { self.functions[from].of(value) } else { Range::ANY };
        let speculate = self.speculate;
        self.changed |= storage(self).include(range, speculate);
    }

    fn propagate(&mut self, id: usize, function: &Function) {
        for (index, parameter) in function.parameters.iter().enumerate() {
            self.assign(id, *parameter, self.functions[id].parameters[index].range);
        }
        walk(&function.body, &mut |stmt| match stmt {
            Stmt::Let(result, Op::Draw(Draw::ChooseFrom(weights))) => {
                // The draw reads the weights as doubles, so their array must not become integers.
                self.include(id, *result, |ranges| &mut ranges.arrays[weights.0]);
                self.assign(id, *result, Range::ANY);
            }
            Stmt::Let(result @ Val::Temp(temp, _), Op::Load(..))
                if let Some(array) = self.functions[id].destinations.get(temp)
                    && self.arrays[array.0].range.fits_integer() =>
            {
                self.assign(id, *result, Range::whole_within(SPECULATED_BOUND))
            }
            Stmt::Let(result, op) => self.assign(id, *result, self.of_op(id, op)),
            Stmt::Declare(var, value) | Stmt::Set(var, value)
                if function.vars[var.0].carried || value.ty() == Ty::Int =>
            {
                self.include(id, *value, |ranges| &mut ranges.functions[id].vars[var.0]);
            }
            // No loop carries this variable, so a read sees only the writes that precede it.
            Stmt::Declare(var, value) => self.functions[id].vars[var.0].range = self.functions[id].of(*value),
            Stmt::Set(var, value) => {
                let function_ranges = &mut self.functions[id];
                function_ranges.vars[var.0].range =
                    function_ranges.vars[var.0].range.join(function_ranges.of(*value));
            }
            Stmt::Store(array, _, value) => self.include(id, *value, |ranges| &mut ranges.arrays[array.0]),
            Stmt::Call { function: callee, arguments, results } => {
                for (index, argument) in arguments.iter().enumerate() {
                    self.include(id, *argument, |ranges| &mut ranges.functions[callee.0].parameters[index]);
                }
                for (index, result) in results.iter().enumerate() {
                    self.assign(id, *result, self.functions[callee.0].results[index].range);
                }
            }
            Stmt::Return(values) => {
                for (index, value) in values.iter().enumerate() {
                    self.include(id, *value, |ranges| &mut ranges.functions[id].results[index]);
                }
            }
            _ => {}
        });
    }

    fn of_op(&self, id: usize, op: &Op) -> Range {
        let function_ranges = &self.functions[id];
        match *op {
            Op::Unary(Unary::ToNum(bound), a) => {
                let known = Some(function_ranges.of(a))
                    .filter(|range| range.whole && !range.is_empty())
                    .unwrap_or(Range::ANY);
                Range { low: known.low.max(0.0), high: known.high.min(bound), whole: true }
            }
            Op::Unary(op, a) if a.ty() == Ty::Num => self.of_unary(op, function_ranges.of(a)),
            Op::Binary(op, a, b) if a.ty() == Ty::Num && !op.compares() => {
                of_binary(op, function_ranges.of(a), function_ranges.of(b))
            }
            Op::Select(_, a, b) if a.ty() == Ty::Num => function_ranges.of(a).join(function_ranges.of(b)),
            Op::Get(var) => function_ranges.vars[var.0].range,
            Op::Load(array, _) => self.arrays[array.0].range,
            Op::Draw(Draw::Uniform) => Range::over([0.0, 1.0], false),
            Op::Draw(Draw::Below(bound))
                if function_ranges.of(bound).whole && !function_ranges.of(bound).is_empty() =>
            {
                Range::over([0.0, (function_ranges.of(bound).high - 1.0).max(0.0)], true)
            }
            _ => Range::ANY,
        }
    }

    fn of_unary(&self, op: Unary, a: Range) -> Range {
        let through = |f: fn(f64) -> f64, whole| Range::over([f(a.low), f(a.high)], whole);
        let rounded = |f| match through(f, true) {
            Range { low, high, .. } if self.speculate && !a.fits_integer() => Range::over(
                [
                    low.clamp(-SPECULATED_BOUND, SPECULATED_BOUND),
                    high.clamp(-SPECULATED_BOUND, SPECULATED_BOUND),
                ],
                true,
            ),
            range => range,
        };
        match op {
            _ if a.is_empty() => a,
            Unary::Negate => through(|x| -x, a.whole),
            Unary::Abs => Range::over([0.0, a.magnitude()], a.whole),
            Unary::ZeroIfTiny => Range::over([0.0, a.high.max(0.0)], a.whole),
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
        Binary::Div if b.whole => Range::over([-a.magnitude(), a.magnitude()], false),
        Binary::Mod => Range::over([b.low.min(0.0), b.high.max(0.0)], whole),
        Binary::Min if a.high <= b.low => a,
        Binary::Max if b.high <= a.low => a,
        Binary::Min => Range::over([a.low.min(b.low), a.high.min(b.high)], whole),
        Binary::Max => Range::over([a.low.max(b.low), a.high.max(b.high)], whole),
        _ => Range::ANY,
    }
}

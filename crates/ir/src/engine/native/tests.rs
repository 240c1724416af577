//! Checks both compilers against the interpreter, on random programs that no scenario would give.

use std::sync::Arc;

use super::Code;
use crate::chance::{RngState, below, next_word};
use crate::engine::{Backend, Engine, Host, Machine, OptLevel};
use crate::*;

const PROGRAMS: u64 = 150;
const CELLS: usize = 8;

struct Generator<'a> {
    builder: &'a Builder,
    rng: RngState,
    /// An array of each type that is written, and a table.
    arrays: [ArrayId; 3],
    /// A function of an integer and a double that gives one of each.
    callee: Option<FunctionId>,
    values: Vec<Val>,
    vars: Vec<(Var, Ty)>,
}

impl Generator<'_> {
    fn below(&mut self, bound: usize) -> usize {
        below(next_word(&mut self.rng), bound as u64) as usize
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    fn value(&mut self, ty: Ty) -> Val {
        let known = Vec::from_iter(self.values.iter().copied().filter(|value| value.ty() == ty));
        match ty {
            _ if !known.is_empty() && self.below(4) > 0 => self.pick(&known),
            Ty::Int => self.pick(&[0i64, 1, 1, 3, 7, 40, -1, -200, 1 << 31, 1 << 40, i64::MIN]).into(),
            Ty::Num => self.pick(&[0.0, 1.0, 0.5, -2.5, 1e-10, 7.25, -1e6]).into(),
        }
    }

    fn within(&mut self, ty: Ty, low: i32, high: i32) -> Val {
        let [low, high] =
            [low, high].map(|end| if ty == Ty::Int { end.into() } else { Val::Num(end.into()) });
        self.builder.min(self.builder.max(self.value(ty), low), high)
    }

    fn draw(&mut self) -> Val {
        let ty = self.pick(&[Ty::Int, Ty::Num]);
        let draw = match self.below(5) {
            0 => Draw::Below(self.within(Ty::Int, 1, 20)),
            1 => Draw::Chance(self.within(Ty::Num, 0, 1)),
            2 => Draw::Uniform,
            3 => Draw::Choose([0, 2, 0, 5].map(Val::from).into()),
            _ => Draw::Choose(vec![self.within(ty, 0, 9), self.within(ty, 1, 9), self.within(ty, 0, 9)]),
        };
        self.builder.draw(draw)
    }

    /// Doubles are kept finite, and divisors away from 0, as the lowering keeps them.
    fn expression(&mut self) -> Val {
        use Binary::*;
        let (out, ty) = (self.builder, self.pick(&[Ty::Int, Ty::Int, Ty::Num]));
        let (a, b) = (self.value(ty), self.value(ty));
        match (self.below(10), ty) {
            (0, _) => out.binary(self.pick(&[Eq, Ne, Lt, Le]), a, b),
            (1, _) => out.select(self.value(Ty::Int), a, b),
            (2, _) => self.draw(),
            (3, _) => out.load(self.pick(&self.arrays.clone()), self.value(Ty::Int)),
            (4, _) => out.binary(Mod, self.within(ty, -999, 999), self.within(ty, 1, 9)),
            (5, Ty::Int) => out.and(out.shr(a, b), 1),
            (6, Ty::Int) => {
                out.unary(self.pick(&[Unary::Negate, Unary::Abs, Unary::CountOnes, Unary::TrailingZeros]), a)
            }
            (_, Ty::Int) => {
                let ops = [
                    Add, Add, Sub, Mul, Min, Max, And, And, Or, Xor, AndNot, Shl, Shr, Deposit, LtUnsigned,
                    External,
                ];
                out.binary(self.pick(&ops), a, b)
            }
            (5, Ty::Num) => out.unary(Unary::ToNum(999.0), self.within(Ty::Int, 0, 999)),
            (6, Ty::Num) => out.unary(Unary::ToInt, out.unary(Unary::Floor, self.within(ty, -999, 999))),
            (7, Ty::Num) => {
                use Unary::*;
                out.unary(self.pick(&[Negate, Abs, Floor, Ceil, Round, ZeroIfTiny, IsFinite]), a)
            }
            (8, Ty::Num) => out.binary(self.pick(&[Div, Pow]), self.within(ty, 1, 9), self.within(ty, 1, 9)),
            _ => out.binary(
                self.pick(&[Add, Sub, Mul]),
                self.within(ty, -999, 999),
                self.within(ty, -999, 999),
            ),
        }
    }

    fn statement(&mut self, depth: usize) {
        let (out, ty) = (self.builder, self.pick(&[Ty::Int, Ty::Num]));
        let (index, value) = (self.value(Ty::Int), self.value(ty));
        match self.below(if depth == 0 { 20 } else { 24 }) {
            0 | 1 => out.store(self.arrays[ty as usize], index, value),
            2 => out.emit(Stmt::Tally(self.arrays[ty as usize], index, value)),
            3 => self.vars.push((out.var(value), ty)),
            4 | 5 if !self.vars.is_empty() => {
                let (var, ty) = self.pick(&self.vars.clone());
                self.values.push(out.get(var));
                out.set(var, self.value(ty));
            }
            6 => out.emit(Stmt::Trace(TraceId(0), vec![index, value])),
            7 if let Some(callee) = self.callee => {
                let results = out.call(callee, vec![index, self.value(Ty::Num)]);
                self.values.extend(results);
            }
            8 => self.values.push(out.ask(index)),
            9 => out.require(out.ne(out.draw(Draw::Below(200.into())), 0), || Exit::custom(0)),
            20 | 21 => out.switch(out.ne(index, 0), 2, |_| self.block(depth - 1)),
            22 => out.switch(index, self.pick(&[3, 14]), |_| self.block(0)),
            23 => out.times(self.within(Ty::Int, 0, 3), |_, done| {
                self.block(depth - 1);
                out.jump_if(out.draw(Draw::Chance(0.2.into())), done);
                out.when(out.lt(self.value(Ty::Int), 2), || self.block(depth - 1));
            }),
            _ => {
                let value = self.expression();
                self.values.push(value);
            }
        }
    }

    fn block(&mut self, depth: usize) {
        let outer = (self.values.len(), self.vars.len());
        (0..self.below(8)).for_each(|_| self.statement(depth));
        self.values.truncate(outer.0);
        self.vars.truncate(outer.1);
    }

    /// The closing traces keep more values alive than there are registers.
    fn function(&mut self, parameters: &[Val]) {
        (self.values, self.vars) = (parameters.into(), Vec::new());
        (0..60).for_each(|_| self.statement(2));
        self.values.chunks(8).for_each(|some| self.builder.emit(Stmt::Trace(TraceId(1), some.into())));
    }
}

fn random_program(seed: u64) -> Program {
    let builder = Builder::default();
    builder.set_external(External::new(|a, b| a.wrapping_mul(3) ^ b));
    let arrays = [(Purpose::Result, Ty::Int), (Purpose::Result, Ty::Num), (Purpose::Table, Ty::Int)]
        .map(|(purpose, ty)| builder.array("cells", purpose, ty, CELLS));
    (0..CELLS).for_each(|cell| builder.set_start(arrays[2], cell, (cell * (seed as usize % 5) / 3).into()));
    let rng = [seed.wrapping_mul(0x9e37_79b9_7f4a_7c15), 0x082e_fa98_ec4e_6c89];
    let mut generator =
        Generator { builder: &builder, rng, arrays, callee: None, values: Vec::new(), vars: Vec::new() };
    let callee = builder.declare("callee".into(), &[Ty::Num, Ty::Int]);
    builder.define(callee, &[Ty::Int, Ty::Num], |parameters| {
        generator.function(parameters);
        vec![generator.value(Ty::Num), generator.value(Ty::Int)]
    });
    generator.callee = Some(callee);
    let main = builder.declare("main".into(), &[]);
    builder.define(main, &[], |_| {
        generator.function(&[]);
        Vec::new()
    });
    builder.finish(vec![main])
}

struct Recorder(Vec<Val>);

impl Host for Recorder {
    fn trace(&mut self, _: TraceId, values: &[Val]) {
        self.0.extend(values);
    }

    fn answer(&mut self, question: i64, _: &[u64], rng: &mut RngState) -> i64 {
        question ^ (next_word(rng) >> 60) as i64
    }
}

/// Returns all that the host sees of a few runs.
fn observe(engine: Engine) -> Vec<Val> {
    let mut machine = Machine::new(&Arc::new(engine));
    let mut seen = Recorder(Vec::new());
    for run in 1..5u64 {
        machine.begin_battle([run.wrapping_mul(0xbf58_476d_1ce4_e5b9), 0x94d0_49bb_1331_11eb]);
        let exit = machine.run(EntryId(0), &mut seen);
        seen.0.extend([exit.0.into(), machine.rng()[0]].map(Val::from));
        for (array, ty) in [Ty::Int, Ty::Num, Ty::Int].into_iter().enumerate() {
            seen.0.extend(machine.cells(ArrayId(array)).iter().map(|bits| Val::from_bits(*bits, ty)));
        }
    }
    seen.0
}

#[test]
fn compiled_code_does_as_the_interpreter_does() {
    for seed in 1..=PROGRAMS {
        let program = random_program(seed);
        let expected = observe(Engine::interpreter(program.clone()));
        let layout = Layout::new(&program);
        let (code, _) = Code::compile(&program, &layout, OptLevel::Quick).unwrap();
        let native = Engine::new(program.clone(), layout, Backend::Native(Box::new(code), OptLevel::Quick));
        assert!(observe(native) == expected, "seed {seed}:\n{program}");
        if seed % 10 == 0 {
            assert!(
                observe(Engine::cranelift(program, OptLevel::Full).unwrap()) == expected,
                "Cranelift, seed {seed}"
            );
        }
    }
}

#[test]
fn an_array_whose_length_no_mask_fits_is_refused() {
    let mut program = random_program(1);
    program.arrays[0].start.pop();
    assert!(Code::compile(&program, &Layout::new(&program), OptLevel::Full).is_err());
}

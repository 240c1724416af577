//! xoshiro256++ and the draws of `ir::chance`, inlined.

use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};

use super::calls;
use super::function::Translator;
use crate::chance::{EXPONENT_MASK, FRACTION_BITS, FRACTION_STEP, MANTISSA_MASK};
use crate::*;

/// A weighted draw gives the number of running totals that its point has reached.
pub struct Spin {
    pub point: Value,
    pub totals: Vec<Value>,
}

/// For whole constant weights, the least word whose point reaches each running total but the last.
fn tipping_words(weights: &[Val]) -> Option<Vec<u64>> {
    let (mut totals, mut total) = (Vec::new(), 0);
    for weight in weights {
        total += weight.index()? as u128;
        totals.push(total);
    }
    totals.pop().filter(|total| *total > 0)?;
    totals.into_iter().map(|reached| u64::try_from((reached << 64).div_ceil(total)).ok()).collect()
}

impl Translator<'_> {
    fn ints(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.binary(op, Ty::Int, a, b)
    }

    fn int_with(&mut self, op: Binary, a: Value, constant: u64) -> Value {
        let constant = self.int(constant as i64);
        self.ints(op, a, constant)
    }

    fn rotated(&mut self, word: Value, bits: i64) -> Value {
        let bits = self.int(bits);
        self.b.ins().rotl(word, bits)
    }

    fn dice_in_memory(&mut self) -> [Value; 4] {
        let flags = MemFlagsData::trusted();
        [0, 8, 16, 24].map(|offset| self.b.ins().load(types::I64, flags, self.memory, offset))
    }

    /// From the last word to the first, in which order each old word is done with soonest.
    fn store_dice(&mut self, dice: [Value; 4]) {
        let flags = MemFlagsData::trusted();
        for (word, offset) in dice.into_iter().zip([0, 8, 16, 24]).rev() {
            self.b.ins().store(flags, word, self.memory, offset);
        }
    }

    /// Takes the dice out of memory until `put_dice_back`.
    pub fn hold_dice(&mut self) {
        self.held_dice = Some(self.dice_in_memory().map(|word| {
            let var = self.b.declare_var(types::I64);
            self.b.def_var(var, word);
            var
        }));
    }

    pub fn put_dice_back(&mut self) {
        if let Some(vars) = self.held_dice {
            let dice = vars.map(|var| self.b.use_var(var));
            self.store_dice(dice);
        }
    }

    fn next_word(&mut self, condition: Option<Val>) -> Value {
        let old @ [a, b, c, d] = match self.held_dice {
            Some(vars) => vars.map(|var| self.b.use_var(var)),
            None => self.handed_dice.take().unwrap_or_else(|| self.dice_in_memory()),
        };
        let sum = self.ints(Binary::Add, a, d);
        let rotated = self.rotated(sum, 23);
        let word = self.ints(Binary::Add, rotated, a);
        let (ac, bd, shifted) =
            (self.ints(Binary::Xor, c, a), self.ints(Binary::Xor, d, b), self.int_with(Binary::Shl, b, 17));
        let mut new = [
            self.ints(Binary::Xor, bd, a),
            self.ints(Binary::Xor, b, ac),
            self.ints(Binary::Xor, shifted, ac),
            self.rotated(bd, 45),
        ];
        if let Some(condition) = condition.map(|condition| self.value(condition)) {
            new = std::array::from_fn(|at| self.b.ins().select(condition, new[at], old[at]));
        }
        match self.held_dice {
            Some(vars) => vars.into_iter().zip(new).for_each(|(var, word)| self.b.def_var(var, word)),
            None if self.draws_again => self.handed_dice = Some(new),
            None => self.store_dice(new),
        }
        word
    }

    fn scaled(&mut self, whole: Value, step: Value) -> Value {
        let double = self.b.ins().fcvt_from_sint(types::F64, whole);
        self.b.ins().fmul(double, step)
    }

    fn uniform(&mut self, word: Value) -> Value {
        let (fraction, step) = (
            self.int_with(Binary::Shr, word, (64 - FRACTION_BITS).into()),
            self.value(Val::Num(FRACTION_STEP)),
        );
        self.scaled(fraction, step)
    }

    pub fn draw(&mut self, draw: &Draw, condition: Option<Val>) -> Value {
        let word = self.next_word(condition);
        match *draw {
            Draw::Below(bound) => {
                let bound = self.value(bound);
                self.b.ins().umulhi(word, bound)
            }
            Draw::Chance(Val::Num(1.0..)) => self.int(1),
            Draw::Chance(Val::Num(probability)) => {
                let fractions_below = (probability / FRACTION_STEP).ceil() as u64;
                self.int_with(Binary::Below, word, fractions_below << (64 - FRACTION_BITS))
            }
            Draw::Chance(probability) => {
                let (point, probability) = (self.uniform(word), self.value(probability));
                self.binary(Binary::Lt, Ty::Num, point, probability)
            }
            Draw::Uniform => self.uniform(word),
            Draw::Choose(ref weights) => self.choose(word, weights),
            Draw::ChooseFrom(array) => {
                let cells = self.shared.layout.of(array);
                let arguments = [
                    word,
                    self.int_with(Binary::Add, self.memory, 8 * cells.start as u64),
                    self.int(cells.len() as i64),
                ];
                self.call_for(calls::choose as *const (), &arguments, types::I64)
            }
        }
    }

    fn choose(&mut self, word: Value, weights: &[Val]) -> Value {
        let ty = weights[0].ty();
        let mut totals = self.values(weights);
        for at in 1..totals.len() {
            totals[at] = self.binary(Binary::Add, ty, totals[at - 1], totals[at]);
        }
        let total = totals.remove(weights.len() - 1);
        let point =
            if ty == Ty::Int { self.b.ins().umulhi(word, total) } else { self.point_below(word, total) };
        let mut index = self.int(0);
        for total in &totals {
            let passed = self.binary(Binary::Le, ty, *total, point);
            index = self.ints(Binary::Add, index, passed);
        }
        let spin = match tipping_words(weights) {
            Some(words) => {
                Spin { point: word, totals: words.into_iter().map(|word| self.int(word as i64)).collect() }
            }
            None => Spin { point, totals },
        };
        self.spins.insert(index, spin);
        index
    }

    fn point_below(&mut self, word: Value, total: Value) -> Value {
        let bits = self.cast(total, types::I64);
        let (exponent, fraction) = (
            self.int_with(Binary::And, bits, EXPONENT_MASK),
            self.int_with(Binary::And, bits, MANTISSA_MASK),
        );
        let (power, epsilon) = (self.cast(exponent, types::F64), self.value(Val::Num(f64::EPSILON)));
        let (step, mantissa) =
            (self.b.ins().fmul(power, epsilon), self.int_with(Binary::Or, fraction, 1 << 52));
        let steps = self.b.ins().umulhi(word, mantissa);
        self.scaled(steps, step)
    }
}

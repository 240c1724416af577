//! Translates draws: the generator and the functions of `chance` are emitted inline.

use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};

use super::calls::Import;
use super::function::Translator;
use crate::chance::{EXPONENT_MASK, FRACTION_BITS, FRACTION_STEP, MANTISSA_MASK, MULTIPLIER};
use crate::*;

/// The parts of a weighted draw. Its result is the number of running totals that are at most `point`.
pub struct WeightedDraw {
    pub point: Value,
    pub totals: Vec<Value>,
}

impl Translator<'_> {
    fn ints(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.binary(op, Ty::Int, a, b)
    }

    pub(super) fn int_with(&mut self, op: Binary, a: Value, constant: u64) -> Value {
        let constant = self.int(constant as i64);
        self.ints(op, a, constant)
    }

    fn next_word(&mut self, condition: Option<Val>) -> Value {
        const OFFSETS: [i32; 2] = [0, 8];
        let flags = MemFlagsData::trusted();
        let old @ [high, low] = self.unstored_rng.take().unwrap_or_else(|| {
            OFFSETS.map(|offset| self.builder.ins().load(types::I64, flags, self.memory, offset))
        });
        let multiplier = self.int(MULTIPLIER as i64);
        let wide = [low, multiplier].map(|factor| self.builder.ins().uextend(types::I128, factor));
        let product = self.builder.ins().imul(wide[0], wide[1]);
        let (new_low, carry) = self.builder.ins().isplit(product);
        let scaled = self.ints(Binary::Mul, high, multiplier);
        let mut new = [self.ints(Binary::Add, scaled, carry), new_low];
        if let Some(condition) = condition.map(|condition| self.value(condition)) {
            new = std::array::from_fn(|index| self.builder.ins().select(condition, new[index], old[index]));
        }
        if self.draws_again {
            self.unstored_rng = Some(new);
        } else {
            for (half, offset) in new.into_iter().zip(OFFSETS) {
                self.builder.ins().store(flags, half, self.memory, offset);
            }
        }
        high
    }

    fn scaled(&mut self, whole: Value, step: Value) -> Value {
        let double = self.builder.ins().fcvt_from_sint(types::F64, whole);
        self.builder.ins().fmul(double, step)
    }

    fn uniform(&mut self, word: Value) -> Value {
        let fraction = self.int_with(Binary::Shr, word, (64 - FRACTION_BITS).into());
        let step = self.value(Val::Num(FRACTION_STEP));
        self.scaled(fraction, step)
    }

    pub fn draw(&mut self, draw: &Draw, condition: Option<Val>) -> Value {
        let word = self.next_word(condition);
        match *draw {
            Draw::Below(bound) => {
                let bound = self.value(bound);
                self.builder.ins().umulhi(word, bound)
            }
            Draw::Chance(Val::Num(1.0..)) => self.int(1),
            Draw::Chance(Val::Num(probability)) => {
                let fractions_below = (probability / FRACTION_STEP).ceil() as u64;
                self.int_with(Binary::LtUnsigned, word, fractions_below << (64 - FRACTION_BITS))
            }
            Draw::Chance(probability) => {
                let point = self.uniform(word);
                let probability = self.value(probability);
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
                self.call_rust_for_value(Import::Choose, &arguments, types::I64)
            }
        }
    }

    fn choose(&mut self, word: Value, weights: &[Val]) -> Value {
        let ty = weights[0].ty();
        let mut totals = self.values(weights);
        for position in 1..totals.len() {
            totals[position] = self.binary(Binary::Add, ty, totals[position - 1], totals[position]);
        }
        let total = totals.remove(weights.len() - 1);
        let point = if ty == Ty::Int {
            self.builder.ins().umulhi(word, total)
        } else {
            self.point_below(word, total)
        };
        let mut index = self.int(0);
        for total in &totals {
            let passed = self.binary(Binary::Le, ty, *total, point);
            index = self.ints(Binary::Add, index, passed);
        }
        self.weighted_draws.insert(index, WeightedDraw { point, totals });
        index
    }

    fn point_below(&mut self, word: Value, total: Value) -> Value {
        let bits = self.cast(total, types::I64);
        let exponent = self.int_with(Binary::And, bits, EXPONENT_MASK);
        let fraction = self.int_with(Binary::And, bits, MANTISSA_MASK);
        let power = self.cast(exponent, types::F64);
        let epsilon = self.value(Val::Num(f64::EPSILON));
        let step = self.builder.ins().fmul(power, epsilon);
        let mantissa = self.int_with(Binary::Or, fraction, 1 << 52);
        let steps = self.builder.ins().umulhi(word, mantissa);
        self.scaled(steps, step)
    }
}

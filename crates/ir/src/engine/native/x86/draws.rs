//! Selects the instructions for a draw, as the `chance` module defines it.

use super::graph::*;
use super::operations::{comparison, double};
use super::selection::{Predicate, Selector, Temp};
use crate::chance::{EXPONENT_MASK, FRACTION_BITS, FRACTION_STEP, MANTISSA_MASK};
use crate::{Binary, Draw, Ty, Val};

const DROPPED_BITS: u64 = 64 - FRACTION_BITS as u64;

fn is_below(a: Operand, b: Operand) -> Predicate {
    comparison(Binary::LtUnsigned, Ty::Int, a, b)
}

/// Returns, for each running total of constant weights but the last, the least word whose point reaches it. Returns `None` if no
/// word reaches one.
fn word_thresholds(weights: &[Val]) -> Option<Vec<u64>> {
    let weights = weights
        .iter()
        .map(|weight| weight.index().map(|weight| weight as u128))
        .collect::<Option<Vec<_>>>()?;
    let total = Some(weights.iter().sum::<u128>()).filter(|total| (1..1 << 64).contains(total))?;
    (1..weights.len())
        .map(|count| u64::try_from((weights[..count].iter().sum::<u128>() << 64).div_ceil(total)).ok())
        .collect()
}

impl<'a> Selector<'a> {
    pub fn draw(&mut self, draw: &Draw, only_if: Option<Predicate>) -> Temp<'a> {
        let result = match *draw {
            Draw::Below(Val::Int(bound @ 2..)) if bound.count_ones() == 1 => {
                let unused_bits = Operand::Constant(64 - u64::from(bound.ilog2()));
                Temp {
                    largest: bound as u64 - 1,
                    ..Temp::of(self.int(IntOp::Shr, Operand::Word, unused_bits))
                }
            }
            Draw::Below(bound) => {
                let Temp { operand, largest, .. } = self.temp(bound);
                let drawn = self.int(IntOp::MulHigh, operand, Operand::Word);
                Temp { largest: largest.saturating_sub(1), ..Temp::of(drawn) }
            }
            Draw::Chance(Val::Num(1.0..)) => Temp::of(Operand::Constant(1)),
            Draw::Chance(Val::Num(probability)) => {
                let fractions_below = (probability / FRACTION_STEP).ceil() as u64;
                let word = self.word();
                self.truth(is_below(word, Operand::Constant(fractions_below << DROPPED_BITS)))
            }
            Draw::Chance(probability) => {
                let point = self.uniform();
                self.truth(comparison(Binary::Lt, Ty::Num, point, self.operand(probability)))
            }
            Draw::Uniform => Temp::of(self.uniform()),
            Draw::Choose(ref weights) => self.draw_index(weights),
            Draw::ChooseFrom(array) => {
                let operands = [self.word(), Operand::Constant(array.0 as u64)];
                Temp::of(self.compute(Ty::Int, Operation::CallRust(Import::Choose), &operands))
            }
        };
        let operands = only_if.map_or([ZERO; 2], |predicate| predicate.operands);
        self.emit(Operation::Step(only_if.map(|predicate| predicate.condition)), &operands);
        result
    }

    /// Returns a copy of the word, which outlasts the generator's step.
    fn word(&mut self) -> Operand {
        self.compute(Ty::Int, Operation::Move, &[Operand::Word])
    }

    fn scaled(&mut self, whole: Operand, step: Operand) -> Operand {
        let whole = self.num(NumOp::FromInt, whole, ZERO);
        self.num(NumOp::Mul, whole, step)
    }

    fn uniform(&mut self) -> Operand {
        let fraction = self.int(IntOp::Shr, Operand::Word, Operand::Constant(DROPPED_BITS));
        self.scaled(fraction, double(FRACTION_STEP))
    }

    fn draw_index(&mut self, weights: &[Val]) -> Temp<'a> {
        let thresholds = match word_thresholds(weights) {
            Some(least_words) => {
                let word = self.word();
                least_words.into_iter().map(|least| is_below(word, Operand::Constant(least))).collect()
            }
            None => self.point_thresholds(weights),
        };
        let passed =
            Vec::from_iter(thresholds.iter().map(|is_at_most| self.truth(is_at_most.negated()).operand));
        let index = passed.into_iter().reduce(|sum, one| self.int(IntOp::Add, sum, one)).unwrap_or(ZERO);
        let largest = thresholds.len() as u64;
        if index != ZERO {
            self.thresholds.insert(index, thresholds);
        }
        Temp { largest, ..Temp::of(index) }
    }

    fn point_thresholds(&mut self, weights: &[Val]) -> Vec<Predicate> {
        let ty = weights[0].ty();
        let mut totals = Vec::from_iter(weights.iter().map(|weight| self.operand(*weight)));
        for position in 1..totals.len() {
            totals[position] = match ty {
                Ty::Int => self.int(IntOp::Add, totals[position - 1], totals[position]),
                Ty::Num => self.num(NumOp::Add, totals[position - 1], totals[position]),
            };
        }
        let total = totals.remove(weights.len() - 1);
        let point = match ty {
            Ty::Int => self.int(IntOp::MulHigh, total, Operand::Word),
            Ty::Num => self.point_below(total),
        };
        totals.into_iter().map(|total| comparison(Binary::Lt, ty, point, total)).collect()
    }

    fn point_below(&mut self, total: Operand) -> Operand {
        let power = self.num(NumOp::And, total, Operand::Constant(EXPONENT_MASK));
        let step = self.num(NumOp::Mul, power, double(f64::EPSILON));
        let bits = self.compute(Ty::Int, Operation::Move, &[total]);
        let fraction = self.int(IntOp::And, bits, Operand::Constant(MANTISSA_MASK));
        let mantissa = self.int(IntOp::Or, fraction, Operand::Constant(1 << 52));
        let steps = self.int(IntOp::MulHigh, mantissa, Operand::Word);
        self.scaled(steps, step)
    }
}

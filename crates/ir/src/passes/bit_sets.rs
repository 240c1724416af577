//! Rewrites logic on single bits as logic on the words that hold them. A test of several sets for one member then
//! takes one shift, and a test of every member takes none.

use super::facts::Facts;
use crate::*;

/// Gives operations their values, and knows how the earlier ones were computed.
pub trait Emitter {
    fn facts(&self) -> &Facts;
    fn int(&mut self, op: Binary, a: Val, b: Val) -> Val;
}

/// One bit of a word, or its opposite, as 0 or 1.
#[derive(Clone, Copy)]
struct Bit {
    word: Val,
    index: Val,
    is_negated: bool,
}

/// Some bits of a word, or their opposites, in their places.
struct Masked {
    word: Val,
    mask: i64,
    is_negated: bool,
}

impl Bit {
    fn of(value: Val, facts: &Facts) -> Option<Bit> {
        let bit = |word, index| Bit { word, index, is_negated: false };
        match facts.integer_definition(value)? {
            (Binary::And, shifted, Val::Int(1)) => Some(match facts.integer_definition(shifted) {
                Some((Binary::Shr, word, index)) => bit(word, index),
                _ => bit(shifted, Val::Int(0)),
            }),
            (op @ (Binary::Eq | Binary::Ne), tested, Val::Int(0)) => {
                let tested = match facts.integer_definition(tested)? {
                    (Binary::And, word, Val::Int(mask @ 2..)) if mask.count_ones() == 1 => {
                        bit(word, Val::Int(mask.trailing_zeros().into()))
                    }
                    _ => Bit::of(tested, facts)?,
                };
                Some(tested.negated_if(op == Binary::Eq))
            }
            _ => None,
        }
    }

    fn negated_if(self, negates: bool) -> Bit {
        Bit { is_negated: self.is_negated != negates, ..self }
    }

    /// Both must have the same index.
    fn and(self, other: Bit, out: &mut impl Emitter) -> Bit {
        let word = match (self.is_negated, other.is_negated) {
            (false, false) => out.int(Binary::And, self.word, other.word),
            (false, true) => out.int(Binary::AndNot, self.word, other.word),
            (true, false) => out.int(Binary::AndNot, other.word, self.word),
            (true, true) => out.int(Binary::Or, self.word, other.word),
        };
        Bit { word, index: self.index, is_negated: self.is_negated && other.is_negated }
    }

    fn emit(self, out: &mut impl Emitter) -> Val {
        let shifted = out.int(Binary::Shr, self.word, self.index);
        let bit = out.int(Binary::And, shifted, Val::Int(1));
        if self.is_negated { out.int(Binary::Eq, bit, Val::Int(0)) } else { bit }
    }

    fn in_place(self) -> Option<Masked> {
        let Val::Int(index @ 0..64) = self.index else { return None };
        Some(Masked { word: self.word, mask: 1 << index, is_negated: self.is_negated })
    }
}

impl Masked {
    fn of(value: Val, facts: &Facts) -> Option<Masked> {
        match facts.integer_definition(value)? {
            (Binary::And, word, Val::Int(mask)) => Some(Masked { word, mask, is_negated: false }),
            (Binary::AndNot, Val::Int(mask), word) => Some(Masked { word, mask, is_negated: true }),
            _ => Bit::of(value, facts).filter(|bit| bit.index == Val::Int(0))?.in_place(),
        }
    }

    fn emit(self, out: &mut impl Emitter) -> Val {
        match self.is_negated {
            false => out.int(Binary::And, self.word, Val::Int(self.mask)),
            true => out.int(Binary::AndNot, Val::Int(self.mask), self.word),
        }
    }
}

/// Returns the value of an operation, if it can be computed from whole words.
pub fn combine(op: &Op, out: &mut impl Emitter) -> Option<Val> {
    let &Op::Binary(op @ (Binary::And | Binary::AndNot | Binary::Or | Binary::Shl), a, b) = op else {
        return None;
    };
    let facts = out.facts();
    if op == Binary::Shl {
        return Some(Bit::of(a, facts).filter(|bit| bit.index == b)?.in_place()?.emit(out));
    }
    if op == Binary::Or
        && let Some((a, b)) = Masked::of(a, facts).zip(Masked::of(b, facts))
        && (a.word, a.is_negated) == (b.word, b.is_negated)
    {
        return Some(Masked { mask: a.mask | b.mask, ..a }.emit(out));
    }
    let (a, b) = Bit::of(a, facts).zip(Bit::of(b, facts)).filter(|(a, b)| a.index == b.index)?;
    let is_or = op == Binary::Or;
    let both = a.negated_if(is_or).and(b.negated_if(op != Binary::And), out);
    Some(both.negated_if(is_or).emit(out))
}

#[cfg(test)]
mod tests {
    use crate::Program;
    use crate::passes::testing::assert_rewrites;
    use crate::passes::{dead_code, redundancy};

    fn combine(program: &mut Program) {
        redundancy::remove_and_combine_bits(program);
        dead_code::remove(program);
    }

    #[test]
    fn the_same_bit_of_two_words_takes_one_shift() {
        assert_rewrites(
            combine,
            "
            fn @main()
              i0 = ask 0
              i1 = ask 1
              i2 = draw below 3
              i3 = Shr i0, i2
              i4 = And i3, 1
              i5 = Shr i1, i2
              i6 = And i5, 1
              i7 = Eq i6, 0
              i8 = Or i4, i7
              trace 0(i8)
            ",
            "
            fn @main()
              i0 = ask 0
              i1 = ask 1
              i2 = draw below 3
              i3 = AndNot i1, i0
              i4 = Shr i3, i2
              i5 = And i4, 1
              i6 = Eq i5, 0
              trace 0(i6)
            ",
        );
    }

    #[test]
    fn bits_that_go_back_to_their_places_take_none() {
        assert_rewrites(
            combine,
            "
            fn @main()
              i0 = ask 0
              i1 = And i0, 1
              i2 = Eq i1, 0
              i3 = Shr i0, 2
              i4 = And i3, 1
              i5 = Eq i4, 0
              i6 = Shl i5, 2
              i7 = Or i2, i6
              trace 0(i7)
            ",
            "
            fn @main()
              i0 = ask 0
              i1 = AndNot 5, i0
              trace 0(i1)
            ",
        );
    }
}

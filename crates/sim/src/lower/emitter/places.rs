//! A set of places that is known while lowering.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use skirmish_base::limits;

/// This leaves room for every unit, `none`, every team and the battle.
const WORDS: usize = (2 * limits::UNITS + 2).div_ceil(64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Places([u64; WORDS]);

impl Places {
    pub fn one(place: usize) -> Places {
        Places::from_iter([place])
    }

    pub fn word(self, at: usize) -> u64 {
        self.0[at]
    }

    pub fn contains(self, place: usize) -> bool {
        self.0[place / 64] >> (place % 64) & 1 == 1
    }

    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn is_empty(self) -> bool {
        self.0 == [0; WORDS]
    }

    pub fn only(self) -> Option<usize> {
        self.iter().next().filter(|_| self.len() == 1)
    }

    pub fn iter(mut self) -> impl Iterator<Item = usize> + Clone {
        std::iter::from_fn(move || {
            let at = self.0.iter().position(|word| *word != 0)?;
            let bit = self.0[at].trailing_zeros() as usize;
            self.0[at] ^= 1 << bit;
            Some(at * 64 + bit)
        })
    }

    fn zip(self, other: Places, join: fn(u64, u64) -> u64) -> Places {
        Places(std::array::from_fn(|at| join(self.0[at], other.0[at])))
    }
}

impl FromIterator<usize> for Places {
    fn from_iter<I: IntoIterator<Item = usize>>(places: I) -> Places {
        let mut set = Places::default();
        places.into_iter().for_each(|place| set.0[place / 64] |= 1 << (place % 64));
        set
    }
}

impl BitAnd for Places {
    type Output = Places;
    fn bitand(self, other: Places) -> Places {
        self.zip(other, |a, b| a & b)
    }
}

impl BitOr for Places {
    type Output = Places;
    fn bitor(self, other: Places) -> Places {
        self.zip(other, |a, b| a | b)
    }
}

impl BitOrAssign for Places {
    fn bitor_assign(&mut self, other: Places) {
        *self = *self | other;
    }
}

impl Sub for Places {
    type Output = Places;
    fn sub(self, other: Places) -> Places {
        self.zip(other, |a, b| a & !b)
    }
}

//! Interval arithmetic for integers.

use crate::*;

#[derive(Clone, Copy, PartialEq)]
pub struct Bounds {
    pub low: i64,
    pub high: i64,
}

impl Bounds {
    pub const ANY: Bounds = Bounds { low: i64::MIN, high: i64::MAX };
    const BOOLEAN: Bounds = Bounds { low: 0, high: 1 };

    pub fn exactly(n: i64) -> Bounds {
        Bounds { low: n, high: n }
    }

    pub fn constant(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_boolean(self) -> bool {
        self.low >= 0 && self.high <= 1
    }

    /// Returns whether the integer is nonzero, or `None` if the bounds do not decide that.
    pub fn truth(self) -> Option<bool> {
        if self.low > 0 || self.high < 0 { Some(true) } else { self.constant().map(|_| false) }
    }

    pub fn intersect(self, other: Bounds) -> Bounds {
        Bounds { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn join(self, other: Bounds) -> Bounds {
        Bounds { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn except(self, n: i64) -> Bounds {
        Bounds {
            low: self.low.saturating_add((self.low == n).into()),
            high: self.high.saturating_sub((self.high == n).into()),
        }
    }

    /// Returns a mask of every bit that may be set.
    pub fn bits(self) -> i64 {
        if self.low < 0 { -1 } else { ((self.high.max(0) as u64 + 1).next_power_of_two() - 1) as i64 }
    }

    pub fn of_binary(op: Binary, a: Bounds, b: Bounds) -> Bounds {
        let unless_wrapped = |low: Option<i64>, high: Option<i64>| {
            low.zip(high).map_or(Bounds::ANY, |(low, high)| Bounds { low, high })
        };
        let decided = |always: bool, never: bool| {
            if always || never { Bounds::exactly(always.into()) } else { Bounds::BOOLEAN }
        };
        let are_nonnegative = a.low >= 0 && b.low >= 0;
        let are_disjoint = a.high < b.low || b.high < a.low;
        match op {
            Binary::Add => unless_wrapped(a.low.checked_add(b.low), a.high.checked_add(b.high)),
            Binary::Sub => unless_wrapped(a.low.checked_sub(b.high), a.high.checked_sub(b.low)),
            Binary::Mul if are_nonnegative => {
                unless_wrapped(a.low.checked_mul(b.low), a.high.checked_mul(b.high))
            }
            Binary::Min => Bounds { low: a.low.min(b.low), high: a.high.min(b.high) },
            Binary::Max => Bounds { low: a.low.max(b.low), high: a.high.max(b.high) },
            Binary::Eq => decided(false, are_disjoint),
            Binary::Ne => decided(are_disjoint, false),
            Binary::Lt => decided(a.high < b.low, b.high <= a.low),
            Binary::Le => decided(a.high <= b.low, b.high < a.low),
            Binary::LtUnsigned => decided(are_nonnegative && a.high < b.low, false),
            Binary::And if are_nonnegative => Bounds { low: 0, high: a.high.min(b.high) },
            Binary::And | Binary::AndNot | Binary::Shr if a.low >= 0 => Bounds { low: 0, high: a.high },
            Binary::And if b.low >= 0 => Bounds { low: 0, high: b.high },
            Binary::Or if are_nonnegative => Bounds { low: a.low.max(b.low), high: a.bits() | b.bits() },
            Binary::Xor if are_nonnegative => Bounds { low: 0, high: a.bits() | b.bits() },
            Binary::Shl if are_nonnegative && (0..63).contains(&b.high) => {
                unless_wrapped(Some(a.low), a.high.checked_mul(1 << b.high))
            }
            _ => Bounds::ANY,
        }
    }
}

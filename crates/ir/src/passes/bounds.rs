//! The least and the greatest that an integer can be at one point in the code.

use crate::*;

#[derive(Clone, Copy, PartialEq)]
pub struct Bounds {
    pub low: i64,
    pub high: i64,
}

impl Bounds {
    pub const ANY: Bounds = Bounds { low: i64::MIN, high: i64::MAX };
    const TRUTH: Bounds = Bounds { low: 0, high: 1 };

    pub fn exactly(n: i64) -> Bounds {
        Bounds { low: n, high: n }
    }

    pub fn only(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_truth(self) -> bool {
        self.low >= 0 && self.high <= 1
    }

    /// Nothing if it may or may not be 0.
    pub fn truth(self) -> Option<bool> {
        if self.low > 0 || self.high < 0 { Some(true) } else { self.only().map(|_| false) }
    }

    pub fn within(self, other: Bounds) -> Bounds {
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

    /// Every bit that may be set.
    pub fn bits(self) -> i64 {
        if self.low < 0 { -1 } else { ((self.high.max(0) as u64 + 1).next_power_of_two() - 1) as i64 }
    }

    pub fn of_binary(op: Binary, a: Bounds, b: Bounds) -> Bounds {
        let unless_wrapped = |low: Option<i64>, high: Option<i64>| {
            low.zip(high).map_or(Bounds::ANY, |(low, high)| Bounds { low, high })
        };
        let settled = |always: bool, never: bool| {
            if always || never { Bounds::exactly(always.into()) } else { Bounds::TRUTH }
        };
        let (are_natural, apart) = (a.low >= 0 && b.low >= 0, a.high < b.low || b.high < a.low);
        match op {
            Binary::Add => unless_wrapped(a.low.checked_add(b.low), a.high.checked_add(b.high)),
            Binary::Sub => unless_wrapped(a.low.checked_sub(b.high), a.high.checked_sub(b.low)),
            Binary::Mul if are_natural => {
                unless_wrapped(a.low.checked_mul(b.low), a.high.checked_mul(b.high))
            }
            Binary::Min => Bounds { low: a.low.min(b.low), high: a.high.min(b.high) },
            Binary::Max => Bounds { low: a.low.max(b.low), high: a.high.max(b.high) },
            Binary::Eq => settled(false, apart),
            Binary::Ne => settled(apart, false),
            Binary::Lt => settled(a.high < b.low, b.high <= a.low),
            Binary::Le => settled(a.high <= b.low, b.high < a.low),
            Binary::Below => settled(are_natural && a.high < b.low, false),
            Binary::And if are_natural => Bounds { low: 0, high: a.high.min(b.high) },
            Binary::And | Binary::Without | Binary::Shr if a.low >= 0 => Bounds { low: 0, high: a.high },
            Binary::And if b.low >= 0 => Bounds { low: 0, high: b.high },
            Binary::Or if are_natural => Bounds { low: a.low.max(b.low), high: a.bits() | b.bits() },
            Binary::Xor if are_natural => Bounds { low: 0, high: a.bits() | b.bits() },
            Binary::Shl if are_natural && (0..63).contains(&b.high) => {
                unless_wrapped(Some(a.low), a.high.checked_mul(1 << b.high))
            }
            _ => Bounds::ANY,
        }
    }
}

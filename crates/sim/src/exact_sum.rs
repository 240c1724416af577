//! Sums of products of doubles with no rounding, so that the order of adding them cannot matter.

use std::ops::{AddAssign, Mul, Sub};

use num_bigint::BigInt;
use num_traits::{Float, Signed, ToPrimitive, Zero};
use serde::{Deserialize, Serialize};

/// A lane's products are shifted by less than this, which leaves room for thousands of them.
const LANE_BITS: i32 = 8;
/// No product of three doubles has a finer last bit, and no total of them is longer.
const FINEST: i64 = -3_400;
const MOST_DIGITS: usize = 2_000;

/// The sum of `small` and `rest`. Counts stay in `small`, and a large game has very many of them, so the rest is boxed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Exact {
    small: i128,
    rest: Option<Box<Rest>>,
}

/// `big × 2^exponent`, plus each lane's sum times 2 to its power. Fractions stay in the lanes, so that adding seldom allocates.
#[derive(Clone, Debug, Default)]
struct Rest {
    lanes: Vec<(i32, i128)>,
    big: BigInt,
    exponent: i64,
}

impl Rest {
    fn add_to_lane(&mut self, power: i32, amount: i128) {
        match self.lanes.iter_mut().find(|(lane_power, _)| *lane_power == power) {
            None => self.lanes.push((power, amount)),
            Some((_, sum)) => match sum.checked_add(amount) {
                Some(more) => *sum = more,
                None => {
                    let full = std::mem::replace(sum, amount);
                    self.add_big(full.into(), power.into());
                }
            },
        }
    }

    fn add_big(&mut self, big: BigInt, exponent: i64) {
        if big.is_zero() {
            return;
        }
        if exponent < self.exponent {
            self.big <<= self.exponent - exponent;
            self.exponent = exponent;
        }
        self.big += big << (exponent - self.exponent);
    }
}

/// A finite double, tested once for being a small whole number however many products it goes into.
#[derive(Clone, Copy)]
pub struct Factor {
    value: f64,
    whole: Option<i32>,
}

impl From<f64> for Factor {
    #[inline]
    fn from(value: f64) -> Factor {
        Factor { value, whole: Some(value as i32).filter(|whole| f64::from(*whole) == value) }
    }
}

impl Exact {
    #[inline]
    pub fn add_product(&mut self, a: impl Into<Factor>, b: impl Into<Factor>) {
        let a = a.into();
        let b = b.into();
        let product = a.whole.zip(b.whole).map(|(a, b)| i64::from(a) * i64::from(b));
        match product.and_then(|product| self.small.checked_add(product.into())) {
            Some(sum) => self.small = sum,
            None => self.add_to_lane(a.value, b.value),
        }
    }

    #[cold]
    fn add_to_lane(&mut self, a: f64, b: f64) {
        let [(a, a_power), (b, b_power)] = [a, b].map(|x| {
            let (mantissa, power, sign) = x.integer_decode();
            (i128::from(mantissa as i64 * i64::from(sign)), i32::from(power))
        });
        let shift = (a_power + b_power).rem_euclid(LANE_BITS);
        let power = a_power + b_power - shift;
        let product = (a * b) << shift;
        if product != 0 {
            self.rest.get_or_insert_default().add_to_lane(power, product);
        }
    }

    /// Adds `times × a × b`, where `times` is a whole number.
    pub fn add_multiple(&mut self, times: f64, a: f64, b: f64) {
        let rounded = times * a;
        let rest = libm::fma(times, a, -(times * a));
        self.add_product(rounded, b);
        self.add_product(rest, b);
    }

    fn of_parts(big: BigInt, exponent: i64) -> Exact {
        Exact { small: 0, rest: Some(Box::new(Rest { lanes: Vec::new(), big, exponent })) }
    }

    fn as_small(&self) -> Option<i128> {
        self.rest
            .as_ref()
            .is_none_or(|rest| rest.lanes.is_empty() && rest.big.is_zero())
            .then_some(self.small)
    }

    fn add_big(&mut self, big: BigInt, exponent: i64) {
        self.rest.get_or_insert_default().add_big(big, exponent);
    }

    fn parts(&self) -> (BigInt, i64) {
        let Some(rest) = &self.rest else { return (self.small.into(), 0) };
        let mut whole = Rest { lanes: Vec::new(), big: rest.big.clone(), exponent: rest.exponent };
        whole.add_big(self.small.into(), 0);
        rest.lanes.iter().for_each(|(power, sum)| whole.add_big((*sum).into(), (*power).into()));
        (whole.big, whole.exponent)
    }

    pub fn is_zero(&self) -> bool {
        self.as_small().map_or_else(|| self.parts().0.is_zero(), |small| small == 0)
    }

    /// The nearest double to the quotient, which is the same however the two were added up.
    pub fn over(&self, divisor: &Exact) -> f64 {
        const KEPT_BITS: i64 = 80;
        let as_double = |n: &Exact| n.as_small().filter(|n| n.unsigned_abs() >> 53 == 0).map(|n| n as f64);
        if let Some((top, bottom)) = as_double(self).zip(as_double(divisor).filter(|bottom| *bottom != 0.0)) {
            return top / bottom;
        }
        let (top, top_exponent) = self.parts();
        let (bottom, bottom_exponent) = divisor.parts();
        if bottom.is_zero() {
            return f64::NAN;
        }
        let shift = KEPT_BITS + bottom.bits() as i64 - top.bits() as i64;
        let top = top << shift.max(0);
        let bottom = bottom << (-shift).max(0);
        // A last bit for the remainder keeps a quotient just past a tie from rounding as the tie would.
        let quotient: BigInt = (&top / &bottom) * 2 + (&top % &bottom).signum();
        let exponent = (top_exponent - bottom_exponent - shift - 1).clamp(i32::MIN.into(), i32::MAX.into());
        libm::scalbn(quotient.to_i128().map_or(f64::NAN, |bits| bits as f64), exponent as i32)
    }

    pub fn to_f64(&self) -> f64 {
        self.as_small().map_or_else(|| self.over(&1.into()), |small| small as f64)
    }

    /// Converts a total that is a count.
    pub fn to_whole(&self) -> u128 {
        let (big, exponent) = self.parts();
        (big >> -exponent).to_u128().unwrap_or(u128::MAX)
    }
}

/// A whole number, then `p` and a power of two if there is one.
impl From<Exact> for String {
    fn from(number: Exact) -> String {
        number.as_small().map(|small| small.to_string()).unwrap_or_else(|| {
            let (big, exponent) = number.parts();
            format!("{big}p{exponent}")
        })
    }
}

impl TryFrom<String> for Exact {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Exact, &'static str> {
        let read = || match text.split_once('p') {
            None => Some(Exact { small: text.parse().ok()?, ..Exact::default() }),
            Some((big, exponent)) => Some(Exact::of_parts(
                Some(big).filter(|digits| digits.len() <= MOST_DIGITS)?.parse().ok()?,
                exponent.parse().ok().filter(|exponent| (FINEST..=0).contains(exponent))?,
            )),
        };
        read().ok_or("this is not a total")
    }
}

impl From<u64> for Exact {
    fn from(n: u64) -> Exact {
        Exact { small: n.into(), ..Exact::default() }
    }
}

impl AddAssign<&Exact> for Exact {
    #[inline]
    fn add_assign(&mut self, other: &Exact) {
        match self.small.checked_add(other.small) {
            Some(sum) => self.small = sum,
            None => self.add_big(other.small.into(), 0),
        }
        if other.as_small().is_none() {
            let (big, exponent) = Exact { small: 0, ..other.clone() }.parts();
            self.add_big(big, exponent);
        }
    }
}

impl Sub<&Exact> for Exact {
    type Output = Exact;

    fn sub(mut self, other: &Exact) -> Exact {
        if let Some(small) = other.as_small().and_then(|small| self.small.checked_sub(small)) {
            return Exact { small, ..self };
        }
        let (big, exponent) = other.parts();
        self.add_big(-big, exponent);
        self
    }
}

impl Mul for &Exact {
    type Output = Exact;

    fn mul(self, other: &Exact) -> Exact {
        if let Some(small) = self.as_small().zip(other.as_small()).and_then(|(a, b)| a.checked_mul(b)) {
            return Exact { small, ..Exact::default() };
        }
        let (a, a_exponent) = self.parts();
        let (b, b_exponent) = other.parts();
        Exact::of_parts(a * b, a_exponent + b_exponent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(terms: impl IntoIterator<Item = f64>) -> Exact {
        let mut sum = Exact::default();
        terms.into_iter().for_each(|term| sum.add_product(term, 1.0));
        sum
    }

    #[test]
    fn order_does_not_matter_where_doubles_would_lose_a_term() {
        let terms = [1e100, 0.1, -1e100, 3.0, 1e-300];
        assert_eq!(sum(terms).to_f64(), 3.1);
        assert_eq!(sum(terms.into_iter().rev()).to_f64(), 3.1);
        assert!((sum(terms) - &sum([0.1, 3.0, 1e-300])).is_zero());
    }

    #[test]
    fn a_quotient_is_the_nearest_double() {
        for (top, bottom) in
            [(1.0, 3.0), (-2.0, 3.0), (570_494.0, 1e6), (0.1, 7.0), (1e200, 1e-50), (0.0, 5.0)]
        {
            assert_eq!(sum([top]).over(&sum([bottom])), top / bottom);
        }
    }

    #[test]
    fn squares_past_128_bits_stay_exact() {
        let mut total = Exact::default();
        total.add_multiple(1e6, 9e15 + 1.0, 9e15);
        for _ in 0..40 {
            total += &total.clone();
        }
        total.add_product(1.0, 1.0);
        let mut expected = Exact::default();
        (0..1_000_000).for_each(|_| expected.add_product(9e15 + 1.0, 9e15 * 2f64.powi(40)));
        let expected = Exact::try_from(String::from(expected)).unwrap();
        assert_eq!((total - &expected).to_f64(), 1.0);
    }
}

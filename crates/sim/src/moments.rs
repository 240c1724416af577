//! Exact sums over samples, and the means and variances that they give.

use serde::{Deserialize, Serialize};

use super::exact_sum::{Exact, Factor};

/// A sum, and a sum of squares.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(into = "[Exact; 2]", from = "[Exact; 2]")]
pub(super) struct Moments {
    pub sum: Exact,
    pub squares: Exact,
}

impl From<[Exact; 2]> for Moments {
    fn from([sum, squares]: [Exact; 2]) -> Moments {
        Moments { sum, squares }
    }
}

impl From<Moments> for [Exact; 2] {
    fn from(moments: Moments) -> [Exact; 2] {
        [moments.sum, moments.squares]
    }
}

impl Moments {
    #[inline]
    pub fn add(&mut self, value: Factor) {
        self.sum.add_pair(value, 1.0);
        self.squares.add_pair(value, value);
    }

    pub fn merge(&mut self, other: &Moments) {
        self.sum += &other.sum;
        self.squares += &other.squares;
    }

    /// The mean of so many values, and their variance if there are several.
    pub fn spread(&self, count: u64) -> (f64, Option<f64>) {
        let squared_deviations = &Exact::from(count) * &self.squares - &(&self.sum * &self.sum);
        let variance = || squared_deviations.over(&(&Exact::from(count) * &(count - 1).into())).max(0.0);
        (self.sum.over(&count.into()), (count > 1).then(variance))
    }
}

/// The sums, over batches, from which an amount's mean per battle is estimated.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Sums {
    pub moments: Moments,
    /// With the batch's battles.
    pub product: Exact,
}

impl Sums {
    #[inline]
    pub fn add(&mut self, amount: f64, battles: Factor) {
        let amount = Factor::from(amount);
        self.moments.add(amount);
        self.product.add_pair(amount, battles);
    }

    pub fn merge(&mut self, other: &Sums) {
        self.moments.merge(&other.moments);
        self.product += &other.product;
    }
}

pub struct Quotient {
    pub value: f64,
    pub bottom: f64,
    /// The variance of the quotient. It is `None` if one batch holds the whole denominator.
    pub variance: Option<f64>,
    /// Batches differ in size, so they are worth fewer than their number.
    pub freedom: f64,
}

impl Quotient {
    /// Returns `None` if the denominator is 0. Each batch is one sample: with sums X and Y, the variance of X
    /// / Y is that of x − y × X / Y among the batches, over Y².
    pub(super) fn of(x: &Moments, y: &Moments, product: &Exact) -> Option<Quotient> {
        if y.sum.is_zero() {
            return None;
        }
        let y_squared = &y.sum * &y.sum;
        let effective_batches = y_squared.over(&y.squares);
        let quotient = |value, variance| Quotient {
            value,
            bottom: y.sum.to_f64(),
            variance: (effective_batches > 1.0).then_some(variance),
            freedom: effective_batches - 1.0,
        };
        if x.squares.is_zero() {
            return Some(quotient(0.0, 0.0));
        }
        let cross = &(&x.sum * &y.sum) * product;
        let mut squared_deviations = &y_squared * &x.squares;
        squared_deviations += &(&(&x.sum * &x.sum) * &y.squares);
        let variance =
            (squared_deviations - &cross - &cross).to_f64() / y_squared.to_f64() / y_squared.to_f64()
                * effective_batches
                / (effective_batches - 1.0);
        Some(quotient(x.sum.over(&y.sum), variance.max(0.0)))
    }
}

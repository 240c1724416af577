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
        self.sum.add_product(value, 1.0);
        self.squares.add_product(value, value);
    }

    pub fn merge(&mut self, other: &Moments) {
        self.sum += &other.sum;
        self.squares += &other.squares;
    }

    /// Returns the mean and the sample variance of `count` values. The variance is `None` for fewer than two.
    pub fn spread(&self, count: u64) -> (f64, Option<f64>) {
        // `count` times the sum of squared deviations, which needs no division and so stays exact.
        let scaled_squares = &Exact::from(count) * &self.squares - &(&self.sum * &self.sum);
        let variance = || scaled_squares.over(&(&Exact::from(count) * &(count - 1).into())).max(0.0);
        (self.sum.over(&count.into()), (count > 1).then(variance))
    }
}

/// The sums, over batches, from which an amount's mean per battle is estimated.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Sums {
    pub moments: Moments,
    /// The sum, over batches, of the batch's amount times its number of battles.
    pub product: Exact,
}

impl Sums {
    #[inline]
    pub fn add(&mut self, amount: f64, battles: Factor) {
        let amount = Factor::from(amount);
        self.moments.add(amount);
        self.product.add_product(amount, battles);
    }

    pub fn merge(&mut self, other: &Sums) {
        self.moments.merge(&other.moments);
        self.product += &other.product;
    }
}

/// An estimate of the ratio of two sums, such as hits over uses, or damage over battles.
pub struct Quotient {
    pub value: f64,
    /// The denominator.
    pub bottom: f64,
    /// The variance of the quotient. It is `None` if one batch holds the whole denominator.
    pub variance: Option<f64>,
    /// The degrees of freedom of `variance`: the effective number of batches, less 1. Batches with unequal
    /// denominators count as fewer than their number.
    pub freedom: f64,
}

impl Quotient {
    /// The ratio estimator X / Y, where each batch is one observation (x, y), X = Σx, Y = Σy and `sum_xy` = Σxy.
    /// Returns `None` if Y is 0.
    ///
    /// By the delta method its variance is Σ(x − y × X / Y)² / Y². That is corrected by n / (n − 1), where
    /// n = Y² / Σy² is the effective number of batches.
    pub(super) fn of(x: &Moments, y: &Moments, sum_xy: &Exact) -> Option<Quotient> {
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
        // Y² × Σ(x − y × X / Y)² = Y² Σx² + X² Σy² − 2XY Σxy, which needs no division and so stays exact.
        let cross = &(&x.sum * &y.sum) * sum_xy;
        let mut square_terms = &y_squared * &x.squares;
        square_terms += &(&(&x.sum * &x.sum) * &y.squares);
        let variance = (square_terms - &cross - &cross).to_f64() / y_squared.to_f64() / y_squared.to_f64()
            * effective_batches
            / (effective_batches - 1.0);
        Some(quotient(x.sum.over(&y.sum), variance.max(0.0)))
    }
}

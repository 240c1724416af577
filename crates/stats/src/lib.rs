//! Confidence intervals and significance tests. This crate knows nothing about battles.

pub mod bins;
mod difference;
mod estimate;
mod quantiles;

pub use difference::Difference;
pub use estimate::{Estimate, Interval, Sampled};
pub use quantiles::normal;

/// The significance level of the intervals in reports, which are all 95% intervals.
pub const ALPHA: f64 = 0.05;

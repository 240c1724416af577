//! Intervals and tests. It never knows about battles.

pub mod bins;
mod difference;
mod estimate;
mod quantiles;

pub use difference::Difference;
pub use estimate::{Estimate, Interval, Sampled};
pub use quantiles::normal;

/// Every interval in a report is a 95% one.
pub const ALPHA: f64 = 0.05;

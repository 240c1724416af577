//! The difference between two estimates, and its confidence interval.

use super::{Estimate, Interval, Sampled};

/// The fewest groups that a paired difference needs. With fewer, a variance of 0 may be luck.
const FEWEST_GROUPS: usize = 32;

/// An estimate of the second of two figures minus the first.
#[derive(Clone, Copy)]
pub enum Difference {
    /// The two figures come from unrelated samples.
    Independent([Estimate; 2]),
    /// The two figures come from the same random draws, so noise that they share cancels. `skew` is as in
    /// `Estimate::Mean`. `step` is how far the difference would move if one rare sample went differently on
    /// the two sides.
    Paired { sampled: Sampled, skew: f64, step: f64 },
}

impl Difference {
    /// Estimates the difference of two ratios by the delta method, from the numerator and denominator of each
    /// in the same groups of samples. A group's residual in a ratio X / Y is (x − y × X / Y) / Y, and the
    /// variance comes from the differences of the residuals. Returns `None` if too few groups have data.
    pub fn paired(groups: [Vec<[f64; 2]>; 2]) -> Option<Difference> {
        let sum = |groups: &[[f64; 2]], index: usize| groups.iter().map(|group| group[index]).sum::<f64>();
        if groups
            .iter()
            .any(|side| side.iter().filter(|[_, denominator]| *denominator > 0.0).count() < FEWEST_GROUPS)
        {
            return None;
        }
        let [(a, a_residuals, a_size), (b, b_residuals, b_size)] = groups.map(|side| {
            let denominator = sum(&side, 1);
            let value = sum(&side, 0) / sum(&side, 1);
            // This is Kish's effective sample size.
            let effective_size = denominator * denominator / side.iter().map(|[_, y]| y * y).sum::<f64>();
            (value, Vec::from_iter(side.iter().map(|[x, y]| (x - y * value) / denominator)), effective_size)
        });
        let gaps = Vec::from_iter(a_residuals.iter().zip(b_residuals).map(|(a, b)| b - a));
        let effective_size = a_size.min(b_size);
        let sum_of_squares = gaps.iter().map(|gap| gap * gap).sum::<f64>();
        let [lowest, highest] = [f64::min, f64::max].map(|pick| gaps.iter().copied().fold(0.0, pick));
        let sampled = Sampled {
            value: b - a,
            variance: Some(sum_of_squares * effective_size / (effective_size - 1.0)),
            freedom: effective_size - 1.0,
            chances: effective_size,
        };
        (effective_size > 2.0).then_some(Difference::Paired {
            sampled,
            skew: (highest + lowest) * effective_size,
            step: 0.0,
        })
    }

    /// Widens a paired difference to allow for samples that go differently on the two sides, but too rarely
    /// to have been seen. An independent difference is returned unchanged.
    pub fn allowing_for(self, sides: [Estimate; 2]) -> Difference {
        match self {
            Difference::Paired { sampled, skew, .. } => {
                Difference::Paired { sampled, skew, step: sides[0].step().max(sides[1].step()) }
            }
            other => other,
        }
    }

    pub fn value(self) -> f64 {
        match self {
            Difference::Independent([a, b]) => b.value() - a.value(),
            Difference::Paired { sampled, .. } => sampled.value,
        }
    }

    /// Computes the interval, given a way to get each side's. Independent intervals are combined by Zou and
    /// Donner's method (MOVER), which keeps an asymmetric interval asymmetric.
    fn interval_from(
        self,
        alpha: f64,
        interval_of: impl Fn(Estimate) -> Option<Interval>,
    ) -> Option<Interval> {
        match self {
            Difference::Paired { sampled: sampled @ Sampled { value, variance, .. }, skew, step } => {
                let is_constant = variance == Some(0.0);
                let observed = match is_constant {
                    true => Interval { low: value, high: value },
                    false => Estimate::Mean { sampled, range: 0.0, skew }.interval(alpha)?,
                };
                // If every group shows exactly the same change, it is not noise and needs no allowance.
                let allowance = if is_constant && value != 0.0 { 0.0 } else { -libm::log(alpha) * step };
                let margin = |end: f64| libm::hypot(end - value, allowance);
                Some(Interval { low: value - margin(observed.low), high: value + margin(observed.high) })
            }
            Difference::Independent([a, b]) => {
                let margin = |estimate: Estimate| {
                    interval_of(estimate)
                        .map(|bounds| [estimate.value() - bounds.low, bounds.high - estimate.value()])
                };
                let [a_down, a_up] = margin(a)?;
                let [b_down, b_up] = margin(b)?;
                Some(Interval {
                    low: self.value() - libm::hypot(b_down, a_up),
                    high: self.value() + libm::hypot(b_up, a_down),
                })
            }
        }
    }

    /// Returns the confidence interval at level `1 - alpha`, or `None` if the samples cannot give one.
    pub fn interval(self, alpha: f64) -> Option<Interval> {
        self.interval_from(alpha, |estimate| estimate.interval(alpha))
    }

    /// Returns the true differences that the samples do not rule out, as `Estimate::plausible` does. An event
    /// that one side has seen may have been missed by the other, so both use the larger event size.
    pub fn plausible(self, alpha: f64) -> Interval {
        let size =
            if let Difference::Independent([a, b]) = self { a.event_size().max(b.event_size()) } else { 0.0 };
        self.interval_from(alpha, |estimate| Some(estimate.plausible_with(alpha, size)))
            .unwrap_or(Interval { low: f64::NEG_INFINITY, high: f64::INFINITY })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_proportions_get_newcombe_s_interval() {
        let [a, b] = [(48, 80), (56, 70)].map(|(events, trials)| Estimate::Proportion { events, trials });
        let Interval { low, high } = Difference::Independent([a, b]).interval(0.05).unwrap();
        assert!((low - 0.0524).abs() < 1e-4 && (high - 0.3339).abs() < 1e-4, "{low} {high}");
    }

    #[test]
    fn noise_that_both_sides_share_leaves_the_difference() {
        let side = |shift: f64| (0..64).map(|group| [f64::from(group * group % 17) + shift, 10.0]).collect();
        let Interval { low, high } = Difference::paired([side(0.0), side(1.0)]).unwrap().plausible(1e-6);
        assert!((low - 0.1).abs() < 1e-12 && (high - 0.1).abs() < 1e-12);
    }
}

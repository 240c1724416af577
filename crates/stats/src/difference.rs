//! How far one figure is from another.

use super::{Estimate, Interval, Sampled};

/// With fewer, a variance of 0 may be luck.
const FEWEST_GROUPS: usize = 32;

/// The second less the first.
#[derive(Clone, Copy)]
pub enum Difference {
    Independent([Estimate; 2]),
    /// `skew` is as a mean has it. `step` is how far one battle of a rare kind, had it gone differently on the
    /// two sides, would have moved it.
    Paired {
        sampled: Sampled,
        skew: f64,
        step: f64,
    },
}

impl Difference {
    /// Of two quotients, from the top and bottom of each in the same groups of samples. A group's weight
    /// in a quotient X / Y is (x − y × X / Y) / Y, and the variance is that of the weights' differences.
    pub fn paired(groups: [Vec<[f64; 2]>; 2]) -> Option<Difference> {
        let sum = |groups: &[[f64; 2]], at: usize| groups.iter().map(|group| group[at]).sum::<f64>();
        if groups.iter().any(|side| side.iter().filter(|[_, bottom]| *bottom > 0.0).count() < FEWEST_GROUPS) {
            return None;
        }
        let [(a, a_weights, a_worth), (b, b_weights, b_worth)] = groups.map(|side| {
            let (bottom, value) = (sum(&side, 1), sum(&side, 0) / sum(&side, 1));
            let worth = bottom * bottom / side.iter().map(|[_, y]| y * y).sum::<f64>();
            (value, Vec::from_iter(side.iter().map(|[x, y]| (x - y * value) / bottom)), worth)
        });
        let gaps = Vec::from_iter(a_weights.iter().zip(b_weights).map(|(a, b)| b - a));
        let (worth, scatter) = (a_worth.min(b_worth), gaps.iter().map(|gap| gap * gap).sum::<f64>());
        let [lowest, highest] = [f64::min, f64::max].map(|pick| gaps.iter().copied().fold(0.0, pick));
        let sampled = Sampled {
            value: b - a,
            variance: Some(scatter * worth / (worth - 1.0)),
            freedom: worth - 1.0,
            chances: worth,
        };
        (worth > 2.0).then_some(Difference::Paired { sampled, skew: (highest + lowest) * worth, step: 0.0 })
    }

    /// Allows for battles that go differently on the two sides too rarely to have been seen.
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

    /// Independent intervals are joined side by side, so that a lopsided one stays so (Zou and Donner's method).
    fn ends(self, alpha: f64, of: impl Fn(Estimate) -> Option<Interval>) -> Option<Interval> {
        match self {
            Difference::Paired { sampled: sampled @ Sampled { value, variance, .. }, skew, step } => {
                let is_steady = variance == Some(0.0);
                let seen = match is_steady {
                    true => Interval { low: value, high: value },
                    false => Estimate::Mean { sampled, range: 0.0, skew }.interval(alpha)?,
                };
                // The very same change in every group is no accident.
                let unseen = if is_steady && value != 0.0 { 0.0 } else { -libm::log(alpha) * step };
                let reach = |end: f64| libm::hypot(end - value, unseen);
                Some(Interval { low: value - reach(seen.low), high: value + reach(seen.high) })
            }
            Difference::Independent([a, b]) => {
                let reach = |estimate: Estimate| {
                    of(estimate).map(|ends| [estimate.value() - ends.low, ends.high - estimate.value()])
                };
                let ([a_down, a_up], [b_down, b_up]) = (reach(a)?, reach(b)?);
                Some(Interval {
                    low: self.value() - libm::hypot(b_down, a_up),
                    high: self.value() + libm::hypot(b_up, a_down),
                })
            }
        }
    }

    pub fn interval(self, alpha: f64) -> Option<Interval> {
        self.ends(alpha, |estimate| estimate.interval(alpha))
    }

    /// As `Estimate::plausible`. An event that one side has seen may be one that the other has missed.
    pub fn plausible(self, alpha: f64) -> Interval {
        let size =
            if let Difference::Independent([a, b]) = self { a.event_size().max(b.event_size()) } else { 0.0 };
        self.ends(alpha, |estimate| Some(estimate.plausible_with(alpha, size)))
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

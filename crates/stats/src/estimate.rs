//! An estimated figure, and its confidence intervals.

use super::ALPHA;
use super::quantiles::{normal, poisson, student};

/// With this many events or fewer, Wilson's interval covers too seldom, and exact Poisson bounds replace it.
const FEW_EVENTS: f64 = 3.0;

/// A range of values that includes both its ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// A value whose variance was estimated from independent samples.
#[derive(Clone, Copy, Debug)]
pub struct Sampled {
    pub value: f64,
    /// The variance of `value` itself, not of one sample. It is `None` if there was only one sample.
    pub variance: Option<f64>,
    /// The degrees of freedom of the variance.
    pub freedom: f64,
    /// The effective number of independent samples, each a chance to see something rare.
    pub chances: f64,
}

/// A measured value. Its variant decides how its confidence interval is computed.
#[derive(Clone, Copy, Debug)]
pub enum Estimate {
    /// A value that has no sampling error.
    Exact(f64),
    /// The share of independent trials in which an event happened.
    Proportion { events: u64, trials: u64 },
    /// A share from 0 to 1 of events that come in clusters, such as the hits of one battle.
    Share(Sampled),
    /// A mean of values that are never negative, such as damage per battle.
    Amount(Sampled),
    /// A mean of any values. `range` is the greatest value seen minus the least, and `skew` is how much
    /// farther the values reach above the mean than below it.
    Mean { sampled: Sampled, range: f64, skew: f64 },
    /// A standard deviation. `reach` is the greatest distance of any value seen from the mean.
    Deviation { value: f64, reach: f64, samples: f64 },
    /// The least value seen.
    Least(f64),
    /// The greatest value seen.
    Greatest(f64),
    /// A quantile. `likely` is its 95% interval, and `allowed` is wide enough for any stricter level. An end
    /// that the samples cannot bound is infinite.
    Quantile { value: f64, likely: Interval, allowed: Interval },
}

/// Returns Wilson's score interval, or Poisson bounds if there are few events. `events` must count the rarer
/// of the two outcomes, and `z` is the critical value.
fn rare_proportion(events: f64, trials: f64, alpha: f64, z: f64) -> [f64; 2] {
    if events <= FEW_EVENTS {
        return poisson(alpha, events).map(|bound| (bound / trials).min(1.0));
    }
    let margin = z * (events * (trials - events) / trials + z * z / 4.0).sqrt();
    [-margin, margin].map(|margin| (events + z * z / 2.0 + margin) / (trials + z * z))
}

/// Returns the interval of a proportion, working from whichever of its two outcomes is rarer.
fn proportion(events: f64, trials: f64, alpha: f64, z: f64) -> [f64; 2] {
    if events <= trials - events {
        return rare_proportion(events, trials, alpha, z);
    }
    let [low, high] = rare_proportion(trials - events, trials, alpha, z);
    [1.0 - high, 1.0 - low]
}

impl Sampled {
    /// Returns Wilson's interval at the effective sample size: the number of independent trials that would
    /// have this variance.
    fn share(self, alpha: f64) -> [f64; 2] {
        let Sampled { value, freedom, chances, .. } = self;
        match self.variance {
            None => [0.0, 1.0],
            Some(_) if value == 0.0 || value == 1.0 => {
                proportion(value * chances, chances, alpha, normal(alpha))
            }
            // The samples all agree, but ones that differ may be too rare to have been seen.
            Some(0.0) => {
                let unseen_share = (poisson(alpha, 0.0)[1] / chances).min(1.0);
                [value * (1.0 - unseen_share), value + (1.0 - value) * unseen_share]
            }
            Some(variance) => {
                let trials = value * (1.0 - value) / variance;
                proportion(value * trials, trials, alpha, student(alpha, freedom))
            }
        }
    }

    /// Returns the score interval of a scaled Poisson count, with the event size chosen to match this mean
    /// and variance. Returns `None` if the value is negative, or is positive with an unknown variance.
    fn amount(self, alpha: f64) -> Option<[f64; 2]> {
        let Sampled { value, freedom, chances, .. } = self;
        if value == 0.0 {
            return Some(poisson(alpha, 0.0).map(|bound| bound / chances));
        }
        let variance = self.variance.filter(|_| value > 0.0)?;
        let t = student(alpha, freedom);
        if variance == 0.0 {
            return self.mean(alpha, 0.0).map(|ends| ends.map(|end| end.max(0.0)));
        }
        let event_size = variance / value;
        if value <= FEW_EVENTS * event_size {
            return Some(poisson(alpha, value / event_size).map(|bound| bound * event_size));
        }
        let shift = t * t * event_size / 2.0;
        let margin = t * libm::hypot(variance.sqrt(), t * event_size / 2.0);
        // An amount that is nearly constant may owe its variance to a few samples far below the rest.
        let shortfall = (value / 2.0).min(variance.sqrt() * chances) - event_size * chances;
        let low = match shortfall > 0.0 {
            true => self.mean(alpha, -shortfall)?[0].max(0.0),
            false => value + shift - margin,
        };
        Some([low, value + shift + margin])
    }

    /// Returns Student's t interval, stretched on the side of the longer tail as a score interval is: if the
    /// true mean were farther out, there would be more extreme values, and so more variance. Returns `None`
    /// if the variance is unknown.
    fn mean(self, alpha: f64, skew: f64) -> Option<[f64; 2]> {
        let t = student(alpha, self.freedom);
        let variance = self.variance?;
        let margin = |skew: f64| {
            let shift = t * t * skew.max(0.0) / self.chances / 2.0;
            shift + libm::hypot(t * variance.sqrt(), shift)
        };
        // If the samples all agree, ones that differ may be too rare to have been seen.
        let allowance = if variance == 0.0 { poisson(alpha, 0.0)[1] / self.chances } else { 0.0 };
        Some([self.value - margin(-skew) - allowance, self.value + margin(skew) + allowance])
    }
}

impl Estimate {
    pub fn is_rate(self) -> bool {
        matches!(self, Estimate::Proportion { .. } | Estimate::Share(_))
    }

    pub fn value(self) -> f64 {
        match self {
            Estimate::Proportion { events, trials } => events as f64 / trials as f64,
            Estimate::Share(sampled) | Estimate::Amount(sampled) | Estimate::Mean { sampled, .. } => {
                sampled.value
            }
            Estimate::Deviation { value, .. }
            | Estimate::Quantile { value, .. }
            | Estimate::Exact(value)
            | Estimate::Least(value)
            | Estimate::Greatest(value) => value,
        }
    }

    /// Returns a confidence interval that misses the true value with probability `alpha`. Returns `None` if
    /// the samples cannot give one, and always for a standard deviation or an extreme.
    pub fn interval(self, alpha: f64) -> Option<Interval> {
        let [low, high] = match self {
            Estimate::Proportion { events, trials } => {
                proportion(events as f64, trials as f64, alpha, normal(alpha))
            }
            Estimate::Exact(value) => [value; 2],
            Estimate::Share(sampled) => sampled.share(alpha),
            Estimate::Amount(sampled) => sampled.amount(alpha)?,
            Estimate::Mean { sampled, skew, .. } => sampled.mean(alpha, skew)?,
            Estimate::Quantile { likely, allowed, .. } => {
                let Interval { low, high } = if alpha < ALPHA { allowed } else { likely };
                Some([low, high]).filter(|ends| ends.iter().all(|end| end.is_finite()))?
            }
            Estimate::Deviation { .. } | Estimate::Least(_) | Estimate::Greatest(_) => return None,
        };
        Some(Interval { low: low.min(self.value()), high: high.max(self.value()) })
    }

    /// Returns the assumed size of one event that is too rare to have been seen. It is at least 1.
    pub(super) fn event_size(self) -> f64 {
        let observed_size = match self {
            Estimate::Amount(Sampled { value, chances, variance, .. }) if value > 0.0 => {
                value + variance.unwrap_or(0.0) * chances / value
            }
            Estimate::Mean { range, .. } => range,
            Estimate::Deviation { reach, .. } => reach,
            _ => 0.0,
        };
        observed_size.max(1.0)
    }

    /// Returns roughly how far one more sample of a rare kind would move the estimate.
    pub(super) fn step(self) -> f64 {
        match self {
            Estimate::Proportion { trials, .. } => 1.0 / trials as f64,
            Estimate::Share(sampled) => 1.0 / sampled.chances,
            Estimate::Amount(Sampled { value, variance, chances, .. }) => {
                let variance = variance.unwrap_or(0.0);
                let rare_event_size = if value > 0.0 { variance / value } else { 0.0 };
                rare_event_size.max(3.0 * (variance / chances).sqrt()).max(1.0 / chances)
            }
            Estimate::Mean { sampled, range, .. } => range / sampled.chances,
            _ => 0.0,
        }
    }

    /// Returns whether one value, rarer and more extreme than any seen, could move the estimate in this
    /// direction by any amount.
    pub fn has_open_tail(self, upwards: bool) -> bool {
        match self {
            Estimate::Mean { .. } => true,
            Estimate::Amount(_) | Estimate::Deviation { .. } => upwards,
            _ => false,
        }
    }

    /// Returns the true values that the samples do not rule out at level `alpha`. At a very small `alpha` an
    /// estimated variance is not enough, so this widens `interval` to allow for events too rare to have been
    /// seen, as Bernstein's inequality does.
    pub fn plausible(self, alpha: f64) -> Interval {
        self.plausible_with(alpha, self.event_size())
    }

    /// Does what `plausible` does, with a given size for an unseen event.
    pub(super) fn plausible_with(self, alpha: f64, event_size: f64) -> Interval {
        let value = self.value();
        let unseen_events = -libm::log(alpha);
        let allowance = match self {
            Estimate::Proportion { trials, .. } => unseen_events / 3.0 / trials as f64,
            Estimate::Share(sampled) => unseen_events / sampled.chances,
            Estimate::Amount(sampled) | Estimate::Mean { sampled, .. } => {
                unseen_events * event_size / sampled.chances
            }
            Estimate::Deviation { samples, .. } => {
                let reach = event_size;
                let variance_margin =
                    normal(alpha) * reach * value / samples.sqrt() + unseen_events * reach * reach / samples;
                return Interval {
                    low: (value * value - variance_margin).max(0.0).sqrt(),
                    high: (value * value + variance_margin).sqrt(),
                };
            }
            Estimate::Exact(_) => 0.0,
            Estimate::Quantile { allowed, .. } => return allowed,
            Estimate::Least(_) => return Interval { low: f64::NEG_INFINITY, high: value },
            Estimate::Greatest(_) => return Interval { low: value, high: f64::INFINITY },
        };
        let Interval { low, high } =
            self.interval(alpha).unwrap_or(Interval { low: f64::NEG_INFINITY, high: f64::INFINITY });
        let (minimum, maximum) = match self {
            Estimate::Proportion { .. } | Estimate::Share(_) => (0.0, 1.0),
            Estimate::Amount(_) => (0.0, f64::INFINITY),
            _ => (f64::NEG_INFINITY, f64::INFINITY),
        };
        Interval { low: (low - allowance).max(minimum), high: (high + allowance).min(maximum) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_interval(estimate: Estimate, expected: [f64; 2]) {
        let Interval { low, high } = estimate.interval(0.05).unwrap();
        assert!(
            (low - expected[0]).abs() < 5e-5 && (high - expected[1]).abs() < 5e-5,
            "{estimate:?}: {low} {high}"
        );
    }

    #[test]
    fn proportions_get_wilson_s_interval_or_poisson_s_bounds() {
        assert_interval(Estimate::Proportion { events: 50, trials: 100 }, [0.40383, 0.59617]);
        assert_interval(Estimate::Proportion { events: 81, trials: 263 }, [0.25529, 0.36621]);
        assert_interval(Estimate::Proportion { events: 0, trials: 1000 }, [0.0, 0.003689]);
        assert_interval(Estimate::Proportion { events: 997, trials: 1000 }, [0.991233, 0.999381]);
        assert_interval(Estimate::Proportion { events: 1, trials: 1 }, [0.0, 1.0]);
    }

    #[test]
    fn impossible_totals_do_not_panic() {
        let extremes = [-1e300, -0.2, -1e-300, 0.0, 1e-300, 0.2, 7.0, 1e300, f64::INFINITY, f64::NAN];
        for (value, variance) in
            extremes.into_iter().flat_map(|value| extremes.map(|variance| (value, variance)))
        {
            let sampled = Sampled { value, variance: Some(variance), freedom: 4.0, chances: 5.0 };
            let [_, amount] = [Estimate::Share, Estimate::Amount].map(|kind| kind(sampled).interval(0.05));
            assert_eq!(amount.is_some(), value >= 0.0, "{sampled:?}");
        }
    }

    #[test]
    fn a_share_that_never_varied_allows_for_a_rare_battle_that_differs() {
        let sampled = Sampled { value: 0.25, variance: Some(0.0), freedom: 99.0, chances: 1000.0 };
        assert_interval(Estimate::Share(sampled), [0.249078, 0.252767]);
    }

    #[test]
    fn a_mean_of_rare_large_values_reaches_as_far_up_as_their_count_would() {
        // Four values of 1,000 among 10,000 of 0. The score interval of four Poisson events ends at 10.29.
        let sampled = Sampled { value: 0.4, variance: Some(0.04), freedom: 1e9, chances: 1e4 };
        let mean = |skew| Estimate::Mean { sampled, range: 1e3, skew };
        assert_interval(mean(1e3), [0.4 - 0.39199, 1.02859]);
        assert_interval(mean(0.0), [0.4 - 0.39199, 0.4 + 0.39199]);
    }

    #[test]
    fn a_share_with_binomial_variance_gets_the_binomial_interval() {
        let sampled = Sampled { value: 0.5, variance: Some(0.25 / 100.0), freedom: 1e9, chances: 100.0 };
        assert_interval(Estimate::Share(sampled), [0.40383, 0.59617]);
    }
}

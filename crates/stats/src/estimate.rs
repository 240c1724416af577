//! A figure with what is known of its noise.

use super::ALPHA;
use super::quantiles::{normal, poisson, student};

/// With no more events than this, or non-events, a score interval covers too seldom.
const FEW: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// A value whose variance was estimated from independent samples.
#[derive(Clone, Copy, Debug)]
pub struct Sampled {
    pub value: f64,
    /// Nothing with a single sample.
    pub variance: Option<f64>,
    pub freedom: f64,
    /// How many independent chances there were to see something rare.
    pub chances: f64,
}

#[derive(Clone, Copy, Debug)]
pub enum Estimate {
    /// Without noise.
    Exact(f64),
    /// Of independent trials.
    Proportion {
        events: u64,
        trials: u64,
    },
    /// From 0 to 1, of events that come in clusters.
    Share(Sampled),
    /// Never below 0.
    Amount(Sampled),
    /// `range` is that of the values seen, and `skew` how much farther they reach above the mean than below.
    Mean {
        sampled: Sampled,
        range: f64,
        skew: f64,
    },
    /// `reach` is the farthest that a value was seen from the mean.
    Deviation {
        value: f64,
        reach: f64,
        samples: f64,
    },
    Least(f64),
    Greatest(f64),
    /// With its 95% interval, and one for any stricter level. An end that the samples cannot tell is infinite.
    Quantile {
        value: f64,
        likely: Interval,
        allowed: Interval,
    },
}

/// Wilson's interval for the rate of whichever is rarer, events or non-events.
fn rare_side(events: f64, trials: f64, alpha: f64, z: f64) -> [f64; 2] {
    if events <= FEW {
        return poisson(alpha, events).map(|bound| (bound / trials).min(1.0));
    }
    let reach = z * (events * (trials - events) / trials + z * z / 4.0).sqrt();
    [-reach, reach].map(|reach| (events + z * z / 2.0 + reach) / (trials + z * z))
}

fn proportion(events: f64, trials: f64, alpha: f64, z: f64) -> [f64; 2] {
    if events <= trials - events {
        return rare_side(events, trials, alpha, z);
    }
    let [low, high] = rare_side(trials - events, trials, alpha, z);
    [1.0 - high, 1.0 - low]
}

impl Sampled {
    /// As if it were of so many independent trials as would have its variance.
    fn share(self, alpha: f64) -> [f64; 2] {
        let Sampled { value, freedom, chances, .. } = self;
        match self.variance {
            None => [0.0, 1.0],
            Some(_) if value == 0.0 || value == 1.0 => {
                proportion(value * chances, chances, alpha, normal(alpha))
            }
            // Samples that differ from all those seen may be too rare to have come up.
            Some(0.0) => {
                let unseen = (poisson(alpha, 0.0)[1] / chances).min(1.0);
                [value * (1.0 - unseen), value + (1.0 - value) * unseen]
            }
            Some(variance) => {
                let trials = value * (1.0 - value) / variance;
                proportion(value * trials, trials, alpha, student(alpha, freedom))
            }
        }
    }

    /// As if it were of so many Poisson events, each of one size, as would have its variance.
    fn amount(self, alpha: f64) -> Option<[f64; 2]> {
        let Sampled { value, freedom, chances, .. } = self;
        if value == 0.0 {
            return Some(poisson(alpha, 0.0).map(|bound| bound / chances));
        }
        let (variance, t) = (self.variance.filter(|_| value > 0.0)?, student(alpha, freedom));
        if variance == 0.0 {
            return self.mean(alpha, 0.0).map(|ends| ends.map(|end| end.max(0.0)));
        }
        let size = variance / value;
        if value <= FEW * size {
            return Some(poisson(alpha, value / size).map(|bound| bound * size));
        }
        let (shift, reach) = (t * t * size / 2.0, t * libm::hypot(variance.sqrt(), t * size / 2.0));
        // An amount that is mostly the same may owe its variance to a few samples that fall far short.
        let shortfall = (value / 2.0).min(variance.sqrt() * chances) - size * chances;
        let low = match shortfall > 0.0 {
            true => self.mean(alpha, -shortfall)?[0].max(0.0),
            false => value + shift - reach,
        };
        Some([low, value + shift + reach])
    }

    /// Student's interval, stretched on the side of the longer tail as a score interval is: were the mean
    /// farther out, there would be more of the far values, and so more variance.
    fn mean(self, alpha: f64, skew: f64) -> Option<[f64; 2]> {
        let (t, variance) = (student(alpha, self.freedom), self.variance?);
        let reach = |skew: f64| {
            let shift = t * t * skew.max(0.0) / self.chances / 2.0;
            shift + libm::hypot(t * variance.sqrt(), shift)
        };
        // Samples that differ from all those seen may be too rare to have come up.
        let unseen = if variance == 0.0 { poisson(alpha, 0.0)[1] / self.chances } else { 0.0 };
        Some([self.value - reach(-skew) - unseen, self.value + reach(skew) + unseen])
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

    /// Misses the truth with probability `alpha`. Nothing if the samples cannot tell.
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

    /// How much one event is taken to add, where it is too rare to have been seen.
    pub(super) fn event_size(self) -> f64 {
        let seen = match self {
            Estimate::Amount(Sampled { value, chances, variance, .. }) if value > 0.0 => {
                value + variance.unwrap_or(0.0) * chances / value
            }
            Estimate::Mean { range, .. } => range,
            Estimate::Deviation { reach, .. } => reach,
            _ => 0.0,
        };
        seen.max(1.0)
    }

    /// About how far one more sample of a rare kind would move it.
    pub(super) fn step(self) -> f64 {
        match self {
            Estimate::Proportion { trials, .. } => 1.0 / trials as f64,
            Estimate::Share(sampled) => 1.0 / sampled.chances,
            Estimate::Amount(Sampled { value, variance, chances, .. }) => {
                let variance = variance.unwrap_or(0.0);
                let of_rare_events = if value > 0.0 { variance / value } else { 0.0 };
                of_rare_events.max(3.0 * (variance / chances).sqrt()).max(1.0 / chances)
            }
            Estimate::Mean { sampled, range, .. } => range / sampled.chances,
            _ => 0.0,
        }
    }

    /// Whether one value, rarer and farther out than any seen, could move it that way by any amount.
    pub fn has_open_tail(self, upwards: bool) -> bool {
        match self {
            Estimate::Mean { .. } => true,
            Estimate::Amount(_) | Estimate::Deviation { .. } => upwards,
            _ => false,
        }
    }

    /// The true values that the samples do not contradict. Far out in the tails an estimated variance is
    /// not enough, so this also allows for events too rare to have been seen, as Bernstein's bound does.
    pub fn plausible(self, alpha: f64) -> Interval {
        self.plausible_with(alpha, self.event_size())
    }

    pub(super) fn plausible_with(self, alpha: f64, event_size: f64) -> Interval {
        let (value, unseen) = (self.value(), -libm::log(alpha));
        let allowance = match self {
            Estimate::Proportion { trials, .. } => unseen / 3.0 / trials as f64,
            Estimate::Share(sampled) => unseen / sampled.chances,
            Estimate::Amount(sampled) | Estimate::Mean { sampled, .. } => {
                unseen * event_size / sampled.chances
            }
            Estimate::Deviation { samples, .. } => {
                let reach = event_size;
                let slack = normal(alpha) * reach * value / samples.sqrt() + unseen * reach * reach / samples;
                return Interval {
                    low: (value * value - slack).max(0.0).sqrt(),
                    high: (value * value + slack).sqrt(),
                };
            }
            Estimate::Exact(_) => 0.0,
            Estimate::Quantile { allowed, .. } => return allowed,
            Estimate::Least(_) => return Interval { low: f64::NEG_INFINITY, high: value },
            Estimate::Greatest(_) => return Interval { low: value, high: f64::INFINITY },
        };
        let Interval { low, high } =
            self.interval(alpha).unwrap_or(Interval { low: f64::NEG_INFINITY, high: f64::INFINITY });
        let (least, most) = match self {
            Estimate::Proportion { .. } | Estimate::Share(_) => (0.0, 1.0),
            Estimate::Amount(_) => (0.0, f64::INFINITY),
            _ => (f64::NEG_INFINITY, f64::INFINITY),
        };
        Interval { low: (low - allowance).max(least), high: (high + allowance).min(most) }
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
    fn totals_that_no_battles_could_give_are_no_panic() {
        let odd = [-1e300, -0.2, -1e-300, 0.0, 1e-300, 0.2, 7.0, 1e300, f64::INFINITY, f64::NAN];
        for (value, variance) in odd.into_iter().flat_map(|value| odd.map(|variance| (value, variance))) {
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

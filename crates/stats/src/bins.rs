//! Percentiles and shares, estimated from a count of how often each value was seen.

use skirmish_base::number::significant;

use super::{ALPHA, Estimate, Interval, Sampled, normal};

/// The half-width of a quantile's strict interval, in standard errors. It is wide enough for any confidence
/// level that a check can ask for.
const STRICT_STANDARD_ERRORS: f64 = 6.0;
/// Two values that differ by this share of their size are taken to be equal but for floating-point error.
const RELATIVE_ERROR: f64 = 1e-13;

/// A count of the samples that had one value, or several values that lie close together. A list of bins is
/// always sorted by `low`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    pub low: f64,
    pub high: f64,
    pub count: f64,
    /// The count, with each sample counted once for every sample that it depends on, itself included. It
    /// equals `count` if the samples are independent.
    pub weight: f64,
}

impl Bin {
    /// Makes a bin of independent samples that all had the same value.
    pub fn of(value: f64, count: f64) -> Bin {
        Bin { low: value, high: value, count, weight: count }
    }
}

/// Returns the floating-point error to allow around `value`. Two different whole numbers are never within it.
fn tolerance(value: f64) -> f64 {
    let error = RELATIVE_ERROR * value.abs();
    if error < 0.1 { error } else { 0.0 }
}

/// Removes floating-point error from a value, so that `0.1 + 0.2` becomes `0.3`.
pub fn without_float_error(value: f64) -> f64 {
    if value.fract() == 0.0 {
        return value;
    }
    Some(significant(value, 10))
        .filter(|rounded| (rounded - value).abs() <= tolerance(*rounded))
        .unwrap_or(value)
}

/// Returns the total count and the total weight.
fn total(bins: &[Bin]) -> [f64; 2] {
    bins.iter().fold([0.0; 2], |[count, weight], bin| [count + bin.count, weight + bin.weight])
}

/// Returns an upper bound on the variance of a count of events, which make up `share` of the samples and
/// `inside` of their total `weight`. The bound is exact if samples that depend on each other always agree,
/// and so also if all are independent.
fn count_variance(share: f64, inside: f64, weight: f64) -> f64 {
    let variance = inside * (1.0 - share) * (1.0 - share) + (weight - inside) * share * share;
    // A small sample may not show which of the samples weigh more, so the binomial variance is a floor.
    variance.max(weight * share * (1.0 - share))
}

/// Estimates the share of the samples in `bins` that are events, given the events' count and weight. The
/// count may be off by `uncertainty`. Returns `None` if there are no samples.
pub fn share([events, inside]: [f64; 2], uncertainty: f64, bins: &[Bin]) -> Option<Estimate> {
    let [trials, weight] = total(bins);
    let value = events / trials;
    let chances = trials * trials / weight;
    (trials > 0.0).then(|| match weight == trials && uncertainty == 0.0 {
        true => Estimate::Proportion { events: events as u64, trials: trials as u64 },
        false => {
            let variance = count_variance(value, inside, weight) + (uncertainty / normal(ALPHA)).powi(2);
            let variance = Some(variance / (trials * trials));
            Estimate::Share(Sampled { value, variance, freedom: chances - 1.0, chances })
        }
    })
}

/// Returns the count and weight of the samples from `low` to `high` inclusive, and by how much the count
/// could be off. A bin that straddles an end is split in proportion.
pub fn between(bins: &[Bin], low: f64, high: f64) -> ([f64; 2], f64) {
    let low = low - tolerance(low);
    let high = high + tolerance(high);
    let mut inside = [0.0; 2];
    let mut uncertainty = 0.0;
    for bin in bins.iter().filter(|bin| bin.high >= low && bin.low <= high) {
        let is_cut = bin.low < low || bin.high > high;
        let fraction =
            if is_cut { (bin.high.min(high) - bin.low.max(low)) / (bin.high - bin.low) } else { 1.0 };
        let count = (fraction * bin.count).round();
        inside = [inside[0] + count, inside[1] + bin.weight * count / bin.count];
        uncertainty += if is_cut { count.max(bin.count - count) } else { 0.0 };
    }
    (inside, uncertainty)
}

/// Finds the bin that holds the sample of this rank, counted from 1. Also returns the total count and weight
/// of the bins before it.
fn at_rank(bins: &[Bin], rank: f64) -> Option<(&Bin, [f64; 2])> {
    let mut before = [0.0; 2];
    let bin = bins.iter().find(|bin| {
        let is_reached = before[0] + bin.count >= rank;
        if !is_reached {
            before = [before[0] + bin.count, before[1] + bin.weight];
        }
        is_reached
    });
    bin.map(|bin| (bin, before))
}

/// Estimates the least value that `share` of the samples do not exceed. The intervals lie between two order
/// statistics, so they hold for any distribution. Returns `None` if there are no bins.
pub fn quantile(bins: &[Bin], share: f64) -> Option<Estimate> {
    let [samples, weight] = total(bins);
    let rank = share * samples;
    let (bin, before) = at_rank(bins, rank)?;
    let fraction = (rank - before[0]) / bin.count;
    let standard_error = count_variance(share, before[1] + fraction * bin.weight, weight).sqrt();
    let interval = |standard_errors: f64, extra_ranks: f64| {
        let half_width = standard_errors * standard_error + extra_ranks * weight / samples;
        let low = at_rank(bins, (rank - half_width).floor()).filter(|_| rank - half_width >= 1.0);
        // A bin may reach past the start of the next.
        let highest = |(bin, _): (&Bin, _)| {
            bins.iter()
                .take_while(|other| other.low <= bin.low)
                .map(|other| other.high)
                .fold(bin.high, f64::max)
        };
        Interval {
            low: low.map_or(f64::NEG_INFINITY, |(bin, _)| without_float_error(bin.low)),
            high: at_rank(bins, rank + half_width).map(highest).map_or(f64::INFINITY, without_float_error),
        }
    };
    Some(Estimate::Quantile {
        value: without_float_error(if fraction <= 0.5 { bin.low } else { bin.high }),
        likely: interval(normal(ALPHA), 0.5),
        allowed: interval(STRICT_STANDARD_ERRORS, STRICT_STANDARD_ERRORS),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_of_a_median_is_between_the_usual_ranks() {
        let bins = Vec::from_iter((1..=100).map(|value| Bin::of(f64::from(value), 1.0)));
        let median = quantile(&bins, 0.5).unwrap();
        // The binomial distribution gives the 40th and the 61st of 100.
        let Interval { low, high } = median.interval(ALPHA).unwrap();
        assert!(median.value() == 50.0 && (39.0..=40.0).contains(&low) && high == 61.0, "{median:?}");
        assert_eq!(quantile(&bins[..20], 0.05).unwrap().interval(ALPHA), None);
    }

    #[test]
    fn a_range_holds_a_value_however_it_was_rounded_and_shares_out_a_bin_that_it_cuts() {
        let bins = [Bin::of(0.1 + 0.2, 3.0), Bin { low: 1.0, high: 2.0, count: 8.0, weight: 16.0 }];
        assert_eq!(between(&bins, 0.3, 0.3), ([3.0, 3.0], 0.0));
        assert_eq!(between(&bins, 1.75, f64::INFINITY), ([2.0, 4.0], 6.0));
        assert_eq!(
            [0.1 + 0.2, 100.0 - 99.9, 1e10 + 0.125].map(without_float_error),
            [0.3, 0.1, 1e10 + 0.125]
        );
    }
}

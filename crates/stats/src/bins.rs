//! Percentiles and shares, from how often each value was seen.

use skirmish_base::number::significant;

use super::{ALPHA, Estimate, Interval, Sampled, normal};

/// In standard errors: far enough for any level that a check can ask.
const RANK_REACH: f64 = 6.0;
/// Two values that differ by this share of their size are one value, worked out in two ways.
const NOISE: f64 = 1e-13;

/// One value, or several that lie close together. A list of them is in the order of `low`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    pub low: f64,
    pub high: f64,
    pub count: f64,
    /// The count, with each sample counted once for every sample that it depends on, itself included.
    pub weight: f64,
}

impl Bin {
    pub fn of(value: f64, count: f64) -> Bin {
        Bin { low: value, high: value, count, weight: count }
    }
}

/// How far a value can be from another and still be the same. Whole numbers are never the same.
fn noise(value: f64) -> f64 {
    Some(NOISE * value.abs()).filter(|noise| *noise < 0.1).unwrap_or(0.0)
}

/// `0.3` for `0.1 + 0.2`.
pub fn plain(value: f64) -> f64 {
    if value.fract() == 0.0 {
        return value;
    }
    Some(significant(value, 10)).filter(|short| (short - value).abs() <= noise(*short)).unwrap_or(value)
}

/// The count and the weight.
fn total(bins: &[Bin]) -> [f64; 2] {
    bins.iter().fold([0.0; 2], |[count, weight], bin| [count + bin.count, weight + bin.weight])
}

/// The most that the variance of a count can be, where `inside` of the `weight` is in what it counts. That is
/// its variance if the samples that depend on each other always agree, and so also if all are independent.
fn count_variance(share: f64, inside: f64, weight: f64) -> f64 {
    let found = inside * (1.0 - share) * (1.0 - share) + (weight - inside) * share * share;
    // Few samples may not show which of them weigh more.
    found.max(weight * share * (1.0 - share))
}

/// The share of some samples, of which `unsure` may be on the wrong side. Nothing if there are none at all.
pub fn share([events, inside]: [f64; 2], unsure: f64, all: &[Bin]) -> Option<Estimate> {
    let [trials, weight] = total(all);
    let (value, chances) = (events / trials, trials * trials / weight);
    (trials > 0.0).then(|| match weight == trials && unsure == 0.0 {
        true => Estimate::Proportion { events: events as u64, trials: trials as u64 },
        false => {
            let variance = count_variance(value, inside, weight) + (unsure / normal(ALPHA)).powi(2);
            let variance = Some(variance / (trials * trials));
            Estimate::Share(Sampled { value, variance, freedom: chances - 1.0, chances })
        }
    })
}

/// The count and weight from one end to the other, and by how much the count could be off. A bin that an
/// end cuts is shared out in proportion.
pub fn between(bins: &[Bin], low: f64, high: f64) -> ([f64; 2], f64) {
    let (low, high) = (low - noise(low), high + noise(high));
    let (mut inside, mut unsure) = ([0.0; 2], 0.0);
    for bin in bins.iter().filter(|bin| bin.high >= low && bin.low <= high) {
        let is_cut = bin.low < low || bin.high > high;
        let part = if is_cut { (bin.high.min(high) - bin.low.max(low)) / (bin.high - bin.low) } else { 1.0 };
        let count = (part * bin.count).round();
        inside = [inside[0] + count, inside[1] + bin.weight * count / bin.count];
        unsure += if is_cut { count.max(bin.count - count) } else { 0.0 };
    }
    (inside, unsure)
}

/// The bin that holds the sample of this rank, counted from 1, with the count and the weight before it.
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

/// The least value that this share of the samples do not exceed. Its intervals are between two ranks, and so
/// hold for any distribution.
pub fn quantile(bins: &[Bin], share: f64) -> Option<Estimate> {
    let [samples, weight] = total(bins);
    let rank = share * samples;
    let (bin, before) = at_rank(bins, rank)?;
    let part = (rank - before[0]) / bin.count;
    let error = count_variance(share, before[1] + part * bin.weight, weight).sqrt();
    let ends = |errors: f64, spare: f64| {
        let reach = errors * error + spare * weight / samples;
        let low = at_rank(bins, (rank - reach).floor()).filter(|_| rank - reach >= 1.0);
        // A bin may reach past the start of the next.
        let highest = |(bin, _): (&Bin, _)| {
            bins.iter().take_while(|own| own.low <= bin.low).map(|own| own.high).fold(bin.high, f64::max)
        };
        Interval {
            low: low.map_or(f64::NEG_INFINITY, |(bin, _)| plain(bin.low)),
            high: at_rank(bins, rank + reach).map(highest).map_or(f64::INFINITY, plain),
        }
    };
    Some(Estimate::Quantile {
        value: plain(if part <= 0.5 { bin.low } else { bin.high }),
        likely: ends(normal(ALPHA), 0.5),
        allowed: ends(RANK_REACH, RANK_REACH),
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
        assert_eq!([0.1 + 0.2, 100.0 - 99.9, 1e10 + 0.125].map(plain), [0.3, 0.1, 1e10 + 0.125]);
    }
}

//! How often each value of a metric was seen, as finely as a fixed number of bins allows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skirmish_stats::bins::Bin;

/// Whole numbers below this always have a bin each.
const EXACT_BELOW: f64 = 1e5;
const COUNTED_IN_PLACE: usize = 1_024;
/// For all other values. One for each sign and power of two would just fit.
const MOST_RANGES: usize = 4_096;

/// The lowest and the highest value in it, and its count.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Range(f64, f64, u64);

/// It depends only on which values were seen and how often, so two merge alike in any order.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Histogram {
    /// How often each small whole number was seen.
    small: Vec<u64>,
    /// The other whole numbers, by their bits. Release 0.1 stored all other values here too, rounded.
    others: BTreeMap<u64, u64>,
    /// By the bits of their values, less the last `dropped_bits`.
    #[serde(default)]
    ranges: BTreeMap<u64, Range>,
    /// The fewest with which the ranges are not too many.
    #[serde(default)]
    dropped_bits: u32,
}

fn is_exact(value: f64) -> bool {
    value.abs() < EXACT_BELOW && value == f64::from(value as i32)
}

/// A whole number below 100,000 as it is, and any other value to three digits.
pub fn as_release_0_1_kept(value: f64) -> f64 {
    match value.abs() {
        _ if is_exact(value) => value,
        size @ 1.0..1e3 => {
            let scale = [100.0, 10.0, 1.0][usize::from(size >= 10.0) + usize::from(size >= 100.0)];
            ((size * scale + 0.5).floor() / scale).copysign(value)
        }
        _ => skirmish_base::number::significant(value, 3),
    }
}

impl Histogram {
    #[inline]
    pub fn add(&mut self, value: f64, count: u64) {
        let at = value as u32;
        match self.small.get_mut(at as usize) {
            Some(total) if f64::from(at) == value => *total += count,
            _ => self.add_elsewhere(value, count),
        }
    }

    fn add_elsewhere(&mut self, value: f64, count: u64) {
        let at = value as usize;
        if at as f64 == value && at < COUNTED_IN_PLACE {
            self.small.resize(at + 1, 0);
            self.small[at] += count;
        } else if is_exact(value) {
            *self.others.entry(value.to_bits()).or_default() += count;
        } else {
            self.add_range(Range(value, value, count));
            self.limit_ranges();
        }
    }

    fn add_range(&mut self, Range(low, high, count): Range) {
        let range = self.ranges.entry(low.to_bits() >> self.dropped_bits).or_insert(Range(low, high, 0));
        *range = Range(range.0.min(low), range.1.max(high), range.2 + count);
    }

    fn drop_bits(&mut self, bits: u32) {
        if bits > self.dropped_bits {
            self.dropped_bits = bits;
            std::mem::take(&mut self.ranges).into_values().for_each(|range| self.add_range(range));
        }
    }

    fn limit_ranges(&mut self) {
        let Some(last_to_join) = self.ranges.len().checked_sub(MOST_RANGES + 1) else { return };
        // Two neighbours join once all the bits in which they differ are dropped.
        let keys = self.ranges.keys();
        let mut needed = Vec::from_iter(keys.clone().zip(keys.skip(1)).map(|(a, b)| (a ^ b).ilog2() + 1));
        self.drop_bits(self.dropped_bits + *needed.select_nth_unstable(last_to_join).1);
    }

    pub fn merge(&mut self, other: &Histogram) {
        self.small.resize(self.small.len().max(other.small.len()), 0);
        self.small.iter_mut().zip(&other.small).for_each(|(total, count)| *total += count);
        other.others.iter().for_each(|(bits, count)| *self.others.entry(*bits).or_default() += count);
        self.drop_bits(other.dropped_bits);
        other.ranges.values().for_each(|range| self.add_range(*range));
        self.limit_ranges();
    }

    /// Whether it was stored by release 0.1, and has values that were rounded.
    pub fn is_rounded(&self) -> bool {
        self.others.keys().any(|bits| !is_exact(f64::from_bits(*bits)))
    }

    /// Whether what was read of it holds so many values, and can be merged.
    pub fn is_valid(&self, is_count: impl Fn(u128) -> bool) -> bool {
        let counts =
            self.small.iter().chain(self.others.values()).chain(self.ranges.values().map(|range| &range.2));
        let is_in_place = |(key, Range(low, high, count)): (&u64, &Range)| {
            *count > 0
                && low <= high
                && [low, high].iter().all(|end| end.to_bits() >> self.dropped_bits == *key)
        };
        self.dropped_bits < f64::MANTISSA_DIGITS
            && self.ranges.len() <= MOST_RANGES
            && self.ranges.iter().all(is_in_place)
            && self.bins().iter().all(|bin| bin.low.abs() <= 2.0 * skirmish_base::limits::SUMMED_VALUE)
            && is_count(counts.map(|count| u128::from(*count)).sum())
    }

    pub fn bins(&self) -> Vec<Bin> {
        let small = self.small.iter().enumerate().map(|(value, count)| Bin::of(value as f64, *count as f64));
        let others = self.others.iter().map(|(bits, count)| Bin::of(f64::from_bits(*bits), *count as f64));
        let ranges =
            self.ranges.values().map(|&Range(low, high, count)| Bin { high, ..Bin::of(low, count as f64) });
        let mut bins: Vec<_> = small.chain(others).chain(ranges).filter(|bin| bin.count > 0.0).collect();
        bins.sort_by(|a, b| a.low.total_cmp(&b.low));
        bins
    }
}

#[cfg(test)]
mod tests {
    use rand_xoshiro::rand_core::{Rng, SeedableRng};

    use super::*;

    fn of(values: &[f64]) -> Histogram {
        let mut histogram = Histogram::default();
        values.iter().for_each(|value| histogram.add(*value, 1));
        histogram
    }

    #[test]
    fn it_is_the_same_however_it_is_put_together_and_no_bin_holds_much() {
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        let shapes: [fn(f64) -> f64; 4] =
            [|x| x - 0.5, |x| 1e12 + 1e3 * x, |x| libm::pow(10.0, 30.0 * x), |x| (2e5 * x).floor()];
        for shape in shapes {
            let values = Vec::from_iter((0..30_000).map(|_| shape(rng.next_u64() as f64 / u64::MAX as f64)));
            let mut merged = Histogram::default();
            values.rchunks(7_001).for_each(|part| merged.merge(&of(part)));
            let bins = of(&values).bins();
            assert!(bins == merged.bins() && merged.is_valid(|count| count == 30_000));
            assert!(bins.iter().all(|bin| bin.count < 100.0));
        }
    }

    #[test]
    fn release_0_1_kept_a_whole_number_or_three_digits() {
        let values = [7.0, -12_345.0, 123_456.0, 0.1 + 0.2, 20.37, -2.345_6, 999.7, 1_234.5];
        assert_eq!(
            values.map(as_release_0_1_kept),
            [7.0, -12_345.0, 123_000.0, 0.3, 20.4, -2.35, 1e3, 1_230.0]
        );
    }
}

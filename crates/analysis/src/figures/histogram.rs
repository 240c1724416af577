//! The rows of `histograms.csv`.

use std::collections::BTreeMap;

use skirmish_base::number::{floor, round_step, round_to_15_digits};
use skirmish_stats::bins::{Bin, without_float_error};

/// A histogram with more values than this is grouped into about half as many rows.
const MAX_ROWS: usize = 200;

fn merge_into(row: &mut Bin, other: Bin) {
    *row = Bin {
        high: row.high.max(other.high),
        count: row.count + other.count,
        weight: row.weight + other.weight,
        ..*row
    };
}

/// Groups bins into the rows of a histogram. In a row, `low` is where it begins and `high` is the highest
/// value in it.
pub fn histogram_rows(bins: &[Bin]) -> Vec<Bin> {
    let Some(first) = bins.first() else { return Vec::new() };
    let Some(highest) = bins.iter().map(|bin| bin.high).reduce(f64::max) else { return Vec::new() };
    let mut rows: Vec<Bin> = Vec::new();
    for bin in bins {
        let bin = Bin { low: without_float_error(bin.low), high: without_float_error(bin.high), ..*bin };
        match rows.last_mut() {
            Some(row) if row.high >= bin.low => merge_into(row, bin),
            _ => rows.push(bin),
        }
        if rows.len() > MAX_ROWS {
            return grouped(bins, round_step((highest - first.low) / (MAX_ROWS / 2) as f64));
        }
    }
    rows
}

/// Groups bins into rows of equal width. A bin that spans several rows is split among them in proportion.
fn grouped(bins: &[Bin], width: f64) -> Vec<Bin> {
    let mut rows: BTreeMap<i64, Bin> = BTreeMap::new();
    for bin in bins {
        let [first, last] = [bin.low, bin.high].map(|end| floor(end / width) as i64);
        let mut assigned = 0.0;
        for group in first..=last {
            let end = (group + 1) as f64 * width;
            let (high, cumulative) = match group == last {
                true => (bin.high, bin.count),
                false => (end, (bin.count * (end - bin.low) / (bin.high - bin.low)).round()),
            };
            let count = cumulative - std::mem::replace(&mut assigned, cumulative);
            let part =
                Bin { low: group as f64 * width, high, count, weight: bin.weight * (count / bin.count) };
            if count > 0.0 {
                rows.entry(group).and_modify(|row| merge_into(row, part)).or_insert(part);
            }
        }
    }
    // An edge is rounded to the digits that a spreadsheet keeps, unless narrow rows would then look alike.
    let edge = |value: f64| {
        Some(round_to_15_digits(value))
            .filter(|rounded| (rounded - value).abs() < width / 100.0)
            .unwrap_or(value)
    };
    rows.into_values()
        .map(|row| Bin { low: edge(row.low), high: without_float_error(row.high), ..row })
        .collect()
}

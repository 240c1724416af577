//! The rows of `histograms.csv`.

use std::collections::BTreeMap;

use skirmish_base::number::{floor, round_step, round_to_15_digits};
use skirmish_stats::bins::{Bin, plain};

/// A histogram with more values than this is grouped into about half as many rows.
const MOST_ROWS: usize = 200;

fn join(row: &mut Bin, other: Bin) {
    *row = Bin {
        high: row.high.max(other.high),
        count: row.count + other.count,
        weight: row.weight + other.weight,
        ..*row
    };
}

/// Each with where it begins, and the highest value in it.
pub fn histogram_rows(bins: &[Bin]) -> Vec<Bin> {
    let (Some(first), Some(last)) = (bins.first(), bins.iter().map(|bin| bin.high).reduce(f64::max)) else {
        return Vec::new();
    };
    let mut rows: Vec<Bin> = Vec::new();
    for bin in bins {
        let bin = Bin { low: plain(bin.low), high: plain(bin.high), ..*bin };
        match rows.last_mut() {
            Some(row) if row.high >= bin.low => join(row, bin),
            _ => rows.push(bin),
        }
        if rows.len() > MOST_ROWS {
            return grouped(bins, round_step((last - first.low) / (MOST_ROWS / 2) as f64));
        }
    }
    rows
}

/// A bin that lies in several rows is shared out among them in proportion.
fn grouped(bins: &[Bin], width: f64) -> Vec<Bin> {
    let mut rows: BTreeMap<i64, Bin> = BTreeMap::new();
    for bin in bins {
        let ([first, last], mut given) = ([bin.low, bin.high].map(|end| floor(end / width) as i64), 0.0);
        for group in first..=last {
            let end = (group + 1) as f64 * width;
            let (high, so_far) = match group == last {
                true => (bin.high, bin.count),
                false => (end, (bin.count * (end - bin.low) / (bin.high - bin.low)).round()),
            };
            let count = so_far - std::mem::replace(&mut given, so_far);
            let part =
                Bin { low: group as f64 * width, high, count, weight: bin.weight * (count / bin.count) };
            if count > 0.0 {
                rows.entry(group).and_modify(|row| join(row, part)).or_insert(part);
            }
        }
    }
    // Rows that are narrower than the digits of a spreadsheet must still differ.
    let edge = |value: f64| {
        Some(round_to_15_digits(value)).filter(|own| (own - value).abs() < width / 100.0).unwrap_or(value)
    };
    rows.into_values().map(|row| Bin { low: edge(row.low), high: plain(row.high), ..row }).collect()
}

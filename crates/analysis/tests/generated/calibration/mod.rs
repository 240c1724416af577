//! How often each kind of interval holds the truth, and how often a verdict is a false alarm.
//!
//! `SKIRMISH_CALIBRATION=10 cargo test --test generated calibration -- --nocapture` takes so many scenarios of each
//! family, and prints the tables of `docs/calibration.md`.

mod families;
mod trial;

use std::collections::BTreeMap;

use families::FAMILIES;
use rayon::prelude::*;
use trial::{Count, Findings, Scale};

use super::on_threads;

const LEAST_COVERAGE: f64 = 0.93;

fn rate(Count { hits, tries }: Count) -> f64 {
    hits as f64 / tries as f64
}

/// Returns whether this many alarms or more would come less than once in 200 at this rate, by an exact
/// binomial test.
fn is_beyond_noise(Count { hits, tries }: Count, rate: f64) -> bool {
    let mut chance = (1.0 - rate).powi(tries as i32);
    let mut fewer = 0.0;
    for count in 0..hits {
        fewer += chance;
        chance *= (tries - count) as f64 / (count + 1) as f64 * rate / (1.0 - rate);
    }
    fewer > 0.995
}

fn print_table<K: Ord>(
    title: &str,
    rows: Vec<&BTreeMap<K, Count>>,
    name: impl Fn(&K) -> String,
    cell: fn(Count) -> String,
) {
    println!("\n| {title} | {} | All |", FAMILIES.map(|(name, _)| name).join(" | "));
    println!("{}|", "|---".repeat(FAMILIES.len() + 2));
    for key in std::collections::BTreeSet::from_iter(rows.iter().flat_map(|counts| counts.keys())) {
        let cells = rows.iter().map(|counts| counts.get(key).copied().map_or(String::new(), cell));
        println!("| {} | {} |", name(key), Vec::from_iter(cells).join(" | "));
    }
}

#[test]
fn intervals_cover_the_truth_and_verdicts_raise_few_false_alarms() {
    let asked: Option<usize> = std::env::var("SKIRMISH_CALIBRATION").ok().map(|count| count.parse().unwrap());
    let scale = match asked {
        Some(_) => Scale { runs: 100, verdicts: 5, longer: 200 },
        None => Scale { runs: 40, verdicts: 2, longer: 100 },
    };
    let of_family = |(_, member): &families::Family| {
        let trials = (0..).filter_map(|seed| trial::run(&member(seed)?, seed * 1_000, &scale));
        trials.take(asked.unwrap_or(1)).fold(Findings::default(), Findings::plus)
    };
    let by_family: Vec<Findings> = on_threads(2, || FAMILIES.par_iter().map(of_family).collect());
    let overall = by_family.iter().cloned().fold(Findings::default(), Findings::plus);
    let columns = || by_family.iter().chain([&overall]);
    let percent = |count| format!("{:.1}%", 100.0 * rate(count));
    print_table(
        "Covered",
        columns().map(|findings| &findings.covered).collect(),
        |kind| kind.to_string(),
        percent,
    );
    print_table(
        "False alarms",
        columns().map(|findings| &findings.alarms).collect(),
        |(verdict, level)| format!("{verdict} at {}%", trial::ALARM_RATES[*level] * 100.0),
        |Count { hits, tries }| format!("{hits} of {tries}"),
    );

    assert_eq!(overall.covered.len(), trial::KINDS, "some kind of figure was not measured");
    // One scenario of a family is too few to judge that family by.
    for findings in by_family.iter().filter(|_| asked.is_some()).chain([&overall]) {
        for (kind, count) in &findings.covered {
            // A quick run has only a hundred intervals of some kinds, whose coverage is below the least one time in eight.
            let is_noise =
                asked.is_none() && !is_beyond_noise(Count { hits: count.tries - count.hits, ..*count }, 0.05);
            assert!(
                rate(*count) >= LEAST_COVERAGE || count.tries < 1_000 && is_noise,
                "{kind} cover {}",
                percent(*count)
            );
        }
        for ((verdict, level), count) in &findings.alarms {
            assert!(!is_beyond_noise(*count, trial::ALARM_RATES[*level]), "{verdict}: {count:?}");
        }
    }
}

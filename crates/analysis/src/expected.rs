//! Which figure each line of `[expect]` speaks of.

use std::collections::HashMap;

use skirmish_lang::diagnostic::Diagnostic;
use skirmish_lang::rules::Expectation;

use super::figures::{Figure, Plan};

/// Each costs a search of all figures.
const MOST_PROBLEMS: usize = 20;

/// The figure of one entry in a table of shares, where the column goes without saying.
fn share_named(expected: &Expectation, plan: &Plan) -> Option<(String, Figure)> {
    let (table, key) = expected.figure.split_at(expected.key_starts);
    let table = ["share.", "rate."].iter().find_map(|column| table.strip_suffix(column)).unwrap_or(table);
    let table =
        table.strip_prefix("metrics.").map_or(table.to_owned(), |metric| format!("histograms.{metric}"));
    let mut names = ["share", "rate"].into_iter().map(|column| format!("{table}{key}.{column}"));
    names.find_map(|name| plan.find(&name).map(|figure| (name, figure)))
}

/// Each under the full name of its figure. A table of shares that adds up to more than 1 is one of weights.
pub fn resolve(all: &[Expectation], plan: &Plan) -> Result<Vec<(Expectation, Figure)>, Vec<Diagnostic>> {
    let (mut resolved, mut problems) = (Vec::new(), Vec::new());
    let table_of = |expected: &Expectation| expected.figure[..expected.key_starts].to_owned();
    // Each that is not a whole figure's name, with the share that it stands for, if any.
    let shares: Vec<_> = all
        .iter()
        .map(|expected| plan.find(&expected.figure).is_none().then(|| share_named(expected, plan)))
        .collect();
    // Of each table: how many shares it has, their total, whether all are points, and whether one is spelt right.
    let mut tables = HashMap::new();
    for (own, share) in all.iter().zip(&shares).filter(|(own, _)| own.key_starts > 0) {
        let Some(share) = share else { continue };
        let (count, total, are_points, is_known) =
            tables.entry(table_of(own)).or_insert((0, 0.0, true, false));
        (*count, *total) = (*count + 1, *total + own.low);
        (*are_points, *is_known) = (*are_points && own.low == own.high, *is_known || share.is_some());
    }
    for (expected, share) in all.iter().zip(&shares) {
        if problems.len() == MOST_PROBLEMS {
            break;
        }
        let (count, total, are_points, is_share) =
            tables.get(&table_of(expected)).copied().unwrap_or_default();
        let (name, figure, total) = match share.clone().flatten().ok_or_else(|| plan.figure(&expected.figure))
        {
            Ok((name, figure)) => {
                (name, figure, if count > 1 && are_points { f64::max(total, 1.0) } else { 1.0 })
            }
            Err(Ok(figure)) => (expected.figure.clone(), figure, 1.0),
            Err(Err(problem)) => {
                // Among shares, it is a share that was misspelt.
                let as_share =
                    is_share.then(|| plan.figure(&format!("{}.share", expected.figure)).err()).flatten();
                problems
                    .push(Diagnostic { site: Some(expected.site.clone()), ..as_share.unwrap_or(problem) });
                continue;
            }
        };
        let (low, high) = (expected.low / total, expected.high / total);
        if figure.is_rate() && low > 1.0 {
            problems.push(Diagnostic::error(
                &expected.site,
                "a rate is from 0 to 1",
                format!("for a percentage, write \"{low}%\""),
            ));
        }
        resolved.push((Expectation { figure: name, low, high, ..expected.clone() }, figure));
    }
    if problems.is_empty() { Ok(resolved) } else { Err(problems) }
}

//! A fault that repeats down a column of a sheet is shown once.

use std::collections::{BTreeMap, HashMap};

use skirmish_base::limits;
use skirmish_base::number::grouped;

use super::Sources;
use crate::diagnostic::Diagnostic;

const MOST_LISTED: usize = 5;

/// Strips the quoted parts and the numbers from a message, because they differ from row to row.
fn wording(message: &str) -> String {
    message.split('`').step_by(2).flat_map(str::chars).filter(|c| c.is_alphabetic()).collect()
}

/// Keeps the first row's problem, and lists the other rows in its message. `is_partial` says that checking
/// may have stopped before the last row.
pub fn group_repeats(problems: &mut Vec<Diagnostic>, sources: &Sources, is_partial: bool) {
    let is_cut = is_partial && problems.len() >= limits::PROBLEMS;
    // For each kind of problem in each column, the first problem of each row.
    let mut columns: HashMap<_, BTreeMap<usize, usize>> = HashMap::new();
    let mut places = Vec::new();
    for (at, problem) in problems.iter().enumerate() {
        let span = problem.site.as_ref().map(|site| site.span).filter(|span| span.is_cell);
        places.push(span.map(|span| {
            let kind = (span.source, sources.column(span), problem.is_error(), wording(&problem.message));
            columns.entry(kind.clone()).or_default().entry(sources.line(span)).or_insert(at);
            (kind, sources.line(span))
        }));
    }
    for rows in columns.values().filter(|rows| rows.len() > 1) {
        let later = rows.values().skip(1).filter_map(|at| problems[*at].site.as_ref());
        let mut listed: Vec<_> = later.take(MOST_LISTED).map(|site| sources.row(site.span)).collect();
        listed.extend((rows.len() > MOST_LISTED + 1).then(|| "…".to_owned()));
        let count = format!("{}{}", if is_cut { "at least " } else { "" }, grouped(rows.len() as u64));
        let note = format!(" ({count} times in this column; also in {})", listed.join(", "));
        rows.values().take(1).for_each(|first| problems[*first].message += &note);
    }
    let mut is_first_row = places
        .iter()
        .map(|place| place.as_ref().is_none_or(|(kind, row)| columns[kind].keys().next() == Some(row)));
    problems.retain(|_| is_first_row.next() == Some(true));
}

//! Words the result of `solve`, or its reason for giving up.

use skirmish_analysis::figures::{Cell, METRICS, Row, WIN_RATES};
use skirmish_analysis::highlights::{NEGLIGIBLE, ranked, rows_of};
use skirmish_analysis::solution::{self, Solved};
use skirmish_analysis::{Findings, Scenario};
use skirmish_sim::Obstacle;

use crate::report::text::{percent, plural, rounded, sanitized, sentence};

const MOST_OUTCOMES: usize = 4;

/// Returns the likeliest outcomes and the mean length, in sentences. The caller must sanitize them, since
/// they hold users' words.
pub fn answer(findings: &Findings) -> String {
    let outline = &findings.plan.outline;
    let noun = outline.noun();
    let clause = |(at, row): (usize, &&Row<Cell>)| {
        let name = &row.keys[0];
        let rate = percent(row.value(WIN_RATES.rate), 4);
        let share = if at == 0 { format!("{rate} of {noun}s") } else { rate };
        match name.as_str() {
            _ if !outline.is_campaign && outline.stages[0].teams.contains(name) => {
                format!("the team `{name}` wins {share}")
            }
            "draw" => format!("{share} are drawn"),
            "timeout" => format!("{share} time out"),
            _ => format!("{share} end in `{name}`"),
        }
    };
    let outcomes = ranked(
        rows_of(&findings.rows, &WIN_RATES).filter(|row| row.value(WIN_RATES.rate) >= NEGLIGIBLE),
        WIN_RATES.rate,
    );
    let clauses: Vec<_> = outcomes.iter().take(MOST_OUTCOMES).enumerate().map(clause).collect();
    let length = rounded(findings.metrics()[0][0].value(METRICS.mean));
    let unit = if outline.is_campaign { "battle" } else { "round" };
    let ending = if length == "1" { "" } else { "s" };
    format!("{} A {noun} lasts {length} {unit}{ending} on average.", sentence(&clauses.join(", ")))
}

pub fn extent(solved: Solved) -> String {
    format!("exact, over {}", plural(solved.states as u64, "state"))
}

pub fn cut_off(solved: Solved) -> String {
    match solved.cut_off {
        0.0 => "No probability was cut off.".to_owned(),
        cut_off => format!("A probability of {cut_off:.1e} was cut off, so the metrics have no min or max."),
    }
}

pub fn why_unsolved(scenario: &Scenario, obstacle: &Obstacle, megabytes: usize) -> String {
    let reason = solution::reason(obstacle, Some(megabytes));
    format!("{} cannot be solved exactly: {reason}", scenario.rules().name)
}

pub fn refusal(scenario: &Scenario, obstacle: &Obstacle, megabytes: usize) -> String {
    let lines = [
        why_unsolved(scenario, obstacle, megabytes) + ".",
        format!("Sample it instead: {}", scenario.run_command()),
    ];
    lines.map(|line| sanitized(&line)).join("\n")
}

//! Finds what a designer would want pointed out in a run.

use std::collections::{BTreeMap, BTreeSet};

use super::figures::*;

/// A unit gets a remark if it passes at least this share of its turns.
const NOTABLE_PASSING: f64 = 0.25;
/// A status gets a remark only if it is applied this often per battle. A rarer one may have been cut short by
/// the end of the battle each time.
const NOTABLE_APPLYING: f64 = 0.1;

/// An outcome rarer than this is not pointed out, since no run could see it. `solve` still writes it to the
/// CSV.
pub const NEGLIGIBLE: f64 = 1.0 / skirmish_base::limits::BATTLES as f64;

/// Something in a run that may be a mistake in the scenario.
pub enum Remark<'a> {
    Timeouts {
        rate: f64,
    },
    /// A move was never used. `reason` is the commonest reason for refusing it, if it was ever refused.
    NeverUsed {
        row: &'a Row<Cell>,
        reason: Option<&'a str>,
    },
    /// A move was only ever used as a fallback.
    OnlyByFallback(&'a Row<Cell>),
    OftenPasses {
        row: &'a Row<Cell>,
        share: f64,
    },
    /// A status that only changes stats always ended before its bearer's next turn.
    NeverBorne(&'a Row<Cell>),
    /// The two teams are the same, but the first always moves first.
    FirstMover,
}

/// Returns the rows that belong to one report.
pub fn rows_of<'a>(
    rows: &'a [Row<Cell>],
    report: &'static Report,
) -> impl Iterator<Item = &'a Row<Cell>> + Clone {
    rows.iter().filter(move |row| row.is_in(report))
}

/// Returns the rows in which a column is above 0, with the highest first.
pub fn ranked<'a>(rows: impl Iterator<Item = &'a Row<Cell>>, column: Column) -> Vec<&'a Row<Cell>> {
    let mut ranked: Vec<_> = rows.filter(|row| row.value(column) > 0.0).collect();
    ranked.sort_by(|a, b| b.value(column).total_cmp(&a.value(column)));
    ranked
}

/// Lists the remarks on one stage. `rows` must be that stage's rows, and those of the outcomes.
pub fn remarks<'a>(stage: &StageOutline, rows: &'a [Row<Cell>]) -> Vec<Remark<'a>> {
    let timeouts = rows_of(rows, &WIN_RATES)
        .filter(|row| row.keys[0] == "timeout" && row.value(WIN_RATES.rate) >= NEGLIGIBLE);
    let mut remarks: Vec<_> =
        timeouts.map(|row| Remark::Timeouts { rate: row.value(WIN_RATES.rate) }).collect();
    remarks.extend(stage.favours_first_team.then_some(Remark::FirstMover));
    let has_turns = |unit: &&Row<Cell>| unit.value(UNITS.turns) > 0.0;
    let movers: BTreeSet<_> = rows_of(rows, &UNITS).filter(has_turns).map(|unit| &unit.keys[..]).collect();
    let is_wasted = |row: &&Row<Cell>| {
        stage.modifiers.contains(&row.keys[2])
            && movers.contains(&row.keys[..2])
            && row.value(STATUSES.applied) >= NOTABLE_APPLYING
            && row.value(STATUSES.uptime) == 0.0
    };
    remarks.extend(rows_of(rows, &STATUSES).filter(is_wasted).map(Remark::NeverBorne));
    let mut reasons = BTreeMap::new();
    for refusal in ranked(rows_of(rows, &REFUSALS), REFUSALS.rate) {
        reasons.entry(&refusal.keys[..3]).or_insert(refusal.keys[3].as_str());
    }
    // A role that `become` could make, but never did, needs no remark.
    let is_present =
        |unit: &&Row<Cell>| unit.value(UNITS.turns) > 0.0 || stage.starters.contains(&unit.keys[..]);
    let present: BTreeSet<_> = rows_of(rows, &UNITS).filter(is_present).map(|unit| &unit.keys[..]).collect();
    for row in rows_of(rows, &MOVES).filter(|row| present.contains(&row.keys[..2])) {
        let is_used = row.value(MOVES.per_battle) + row.value(MOVES.acts_per_battle) > 0.0;
        if !is_used && stage.listed_moves.contains(&row.keys[..]) {
            remarks.push(Remark::NeverUsed { row, reason: reasons.get(&row.keys[..]).copied() });
        } else if row.count(MOVES.by_fallback) >= (row.count(MOVES.uses) + row.count(MOVES.acts)).max(1) {
            remarks.push(Remark::OnlyByFallback(row));
        }
    }
    for row in rows_of(rows, &UNITS) {
        let share = row.value(UNITS.passed_turns) / row.value(UNITS.turns);
        remarks.extend((share >= NOTABLE_PASSING).then_some(Remark::OftenPasses { row, share }));
    }
    remarks
}

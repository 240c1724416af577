//! Sentences that the terminal and the page both have.

use skirmish_analysis::figures::{Cell, DamageKeys, ENDINGS, Row, UNITS};
use skirmish_analysis::highlights::{self, Remark, of};
use skirmish_analysis::job::Job;
use skirmish_analysis::surface::Surface;
use skirmish_analysis::{Findings, is_precise};
use skirmish_base::number::grouped;

use super::odds;
use super::text::*;

/// With its team, if it is on several.
pub fn unit_name(rows: &[Row<Cell>], row: &Row<Cell>) -> String {
    let is_shared =
        of(rows, &UNITS).any(|other| other.keys[1] == row.keys[1] && other.keys[0] != row.keys[0]);
    Vec::from_iter((usize::from(!is_shared)..2).map(|key| row.shown(key))).join(".")
}

/// The commonest outcomes of the campaigns that reach a stage and end there, if any do.
pub fn endings(rows: &[Row<Cell>], stage: &Row<Cell>) -> Option<String> {
    const MOST: usize = 3;
    let all = highlights::ranked(of(rows, &ENDINGS).filter(|row| row.keys[0] == stage.keys[0]), ENDINGS.rate);
    let each =
        all.iter().take(MOST).map(|row| format!("{} {}", percent(row.value(ENDINGS.rate), 0), row.shown(1)));
    (!all.is_empty()).then(|| listed(each.chain((all.len() > MOST).then(|| "others".to_owned()))))
}

/// How many were played, and with what seed.
pub fn extent(job: &Job, findings: &Findings) -> String {
    let Some(results) = &findings.results else { return findings.solved.map_or(String::new(), odds::extent) };
    let played = plural(results.played, findings.plan.outline.noun());
    match &job.filter {
        Some(filter) => {
            format!("the {} of {played} where {filter}, seed {}", grouped(findings.battles()), job.seed)
        }
        None => format!("{played}, seed {}", job.seed),
    }
}

fn precision(job: &Job) -> Option<String> {
    job.precision.map(|precision| format!("±{}", points(precision)))
}

/// What limits the figures: a precision that was or was not reached, and detail from some battles only.
pub fn caveats(job: &Job, findings: &Findings) -> Vec<String> {
    let Some(results) = &findings.results else { return Vec::from_iter(findings.solved.map(odds::cut_off)) };
    let (noun, detailed) = (findings.plan.outline.noun(), results.whole().detail.battles);
    let precise =
        job.precision.zip(precision(job)).map(|(precision, text)| match is_precise(results, precision) {
            true => format!("Each outcome's rate is known to {text}."),
            false => format!(
                "The precision of {text} was not reached: the run stopped at its cap of {}. Raise -n.",
                plural(results.played, noun)
            ),
        });
    let partial = (detailed < findings.battles()).then(|| {
        format!(
            "Percentiles, histograms and figures by round are from the first {} (--detail).",
            plural(detailed, noun)
        )
    });
    let pooled = findings.plan.damage.iter().any(DamageKeys::pools_targets).then(|| {
        "There are so many kinds of unit that damage.csv has a row for each team of targets, and not for each unit.".to_owned()
    });
    precise.into_iter().chain(partial).chain(pooled).collect()
}

pub fn sweep_extent(job: &Job, surface: &Surface) -> String {
    let battles = surface.point_summaries.iter().map(|point_summary| point_summary.battles);
    let (least, most) = (battles.clone().min().unwrap_or(0), battles.max().unwrap_or(0));
    let each = if least == most {
        plural(most, "battle")
    } else {
        format!("{} to {}", grouped(least), plural(most, "battle"))
    };
    let kept = job.filter.as_ref().map_or(String::new(), |filter| format!(" where {filter}"));
    format!("{} of {each}{kept}, seed {}", plural(surface.point_summaries.len() as u64, "point"), job.seed)
}

pub fn sweep_caveat(job: &Job, surface: &Surface) -> Option<String> {
    precision(job).map(|text| {
        match surface.point_summaries.iter().filter(|point_summary| !point_summary.is_precise).count() {
            0 => format!("Each outcome's rate is known to {text}."),
            short => format!(
                "The precision of {text} was not reached at {}, which stopped at the cap. Raise -n.",
                plural(short as u64, "point")
            ),
        }
    })
}

/// `rows` are those of the stage, and of the whole.
pub fn notes(findings: &Findings, stage: usize, rows: &[Row<Cell>]) -> Vec<String> {
    let (outline, own) = (&findings.plan.outline, &findings.plan.outline.stages[stage]);
    let units = &Vec::from_iter(of(rows, &UNITS).cloned());
    let unit = |row: &Row<Cell>| {
        if outline.is_campaign {
            format!("in {}, {}", own.name, unit_name(units, row))
        } else {
            unit_name(units, row)
        }
    };
    let sentence = |remark: &Remark<'_>| match *remark {
        Remark::Timeouts { rate } if outline.is_campaign => {
            format!("{} of campaigns time out, at `max_battles` or by `finish`", percent(rate, 1))
        }
        Remark::Timeouts { rate } => format!(
            "{} of battles time out: {} passed, or one would not end",
            percent(rate, 1),
            plural(own.max_rounds, "round")
        ),
        Remark::NeverUsed { row, reason } => {
            let cause =
                reason.map_or(String::new(), |reason| format!(" (most often refused for `{reason}`)"));
            format!("{} never uses {}{cause}", unit(row), row.shown(2))
        }
        Remark::OnlyByFallback(row) => format!("{} uses {} only as a fallback", unit(row), row.shown(2)),
        Remark::OftenPasses { row, share } => {
            format!("{} finds no move on {} of its turns", unit(row), percent(share, 0))
        }
        Remark::NeverBorne(row) => format!(
            "{} never begins a turn with {}: it ends too soon to help or hinder that unit's own moves",
            unit(row),
            row.shown(2)
        ),
        Remark::FirstMover => format!(
            "the teams are the same, but {} always moves first; `rules.initiative` can even that out",
            own.teams[0]
        ),
    };
    if findings.results.is_some() && findings.battles() == 0 {
        return vec!["--where is true of none, so every figure is empty".to_owned()];
    }
    highlights::remarks(own, rows).iter().map(sentence).collect()
}

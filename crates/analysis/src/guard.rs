//! Which of a baseline's figures a check has to decide, and how finely.

use super::encounters::fits;
use super::figures::{COOLDOWNS, ColumnKind, METRICS, MOVES, REROLLS, STAGES, WIN_RATES};

/// For a scenario with too few battles for the usual resolution.
const COARSER: [f64; 4] = [0.02, 0.05, 0.1, 0.2];

#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    /// If it cannot be decided, the check says so.
    Always,
    /// Counted where the battles decide it.
    IfDecided,
    /// It fails if it moves beyond noise, but is never counted as a pass.
    Watched,
}

/// Nothing for a figure that the patterns leave out. `is_of_whole` is false for one of a single stage.
pub fn guard_of(name: &str, is_of_whole: bool, patterns: &[String]) -> Option<Guard> {
    if !patterns.is_empty() {
        return patterns.iter().any(|pattern| is_chosen(name, pattern)).then_some(Guard::Always);
    }
    let (report, column) = (name.split('.').next()?, name.rsplit('.').next()?);
    let usual = [MOVES.share, COOLDOWNS.hit_rate, REROLLS.fallback_rate];
    Some(match report {
        _ if is_of_whole && [WIN_RATES.name, METRICS.name].contains(&report) => Guard::Always,
        _ if report == STAGES.name => Guard::IfDecided,
        _ if usual.iter().any(|usual| usual.report == report && usual.name == column) => Guard::IfDecided,
        _ => Guard::Watched,
    })
}

/// A `*` stands for anything, and the first parts of a name for all that begin with them. A metric's
/// percentiles and spread are guarded through the cuts of its distribution.
pub fn is_chosen(name: &str, pattern: &str) -> bool {
    let fits = |name: &str| fits(pattern, name) || fits(&format!("{pattern}.*"), name);
    let cut = name.strip_prefix("histograms.").and_then(|rest| rest.split_once(".-inf.."));
    let mut of_shape = METRICS
        .columns
        .iter()
        .filter(|column| matches!(column.kind, ColumnKind::Percentile | ColumnKind::Statistic));
    fits(name)
        || cut.is_some_and(|(metric, _)| {
            of_shape.any(|column| fits(&format!("metrics.{metric}.{}", column.name)))
        })
}

/// The finest round resolution, from `usual` up, at which a baseline of so many battles and a check of four
/// times as many can pass an even rate: 2.6 standard errors of their difference, 2.5 more for the difference
/// that chance leaves, and an allowance for unseen events.
pub fn affordable_resolution(usual: f64, battles: u64) -> f64 {
    let battles = battles as f64;
    let needed = 5.1 * (0.25 * 1.25 / battles).sqrt() + 5.0 / battles;
    [usual].into_iter().chain(COARSER).find(|own| *own >= needed.max(usual)).unwrap_or(usual)
}

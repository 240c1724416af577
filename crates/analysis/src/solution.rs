//! The reports of a scenario, solved exactly.

use std::sync::Arc;

use skirmish_base::monitor::Monitor;
use skirmish_base::number::{exact_text, significant};
use skirmish_lang::Error;
use skirmish_lang::diagnostic::Diagnostic;
use skirmish_sim::lower::Fault;
use skirmish_sim::{self as sim, Obstacle, Solution};
use skirmish_stats::Estimate;
use skirmish_stats::bins::{Bin, plain};

use super::figures::{self, Cell, HistogramsRow, Measure, Plan, Row};
use super::{Findings, Scenario};

/// The digits after these are the rounding of millions of sums, and would print a sure 8 as 7.999….
const DIGITS: usize = 12;
/// A share that falls short of a percentile by this much has only been rounded.
const ROUNDING: f64 = 1e-12;

#[derive(Clone, Copy)]
pub struct Solved {
    pub states: usize,
    /// The probability of the battles that were not followed to their end.
    pub cut_off: f64,
}

pub fn solve(scenario: &Scenario, megabytes: usize, monitor: &dyn Monitor) -> Result<Findings, Obstacle> {
    let plan = Plan::new(&scenario.stages);
    let solution = sim::solve(scenario.rules(), &plan.measures[0], megabytes, monitor)?;
    let fill = |row: &Row<Measure>| row.map(|measure| exact(figure(&plan, measure, &solution)));
    let mut rows: Vec<_> = plan.rows.iter().map(fill).collect();
    for (name, metric) in plan.metrics_of(0) {
        for Bin { low, high, count: share, .. } in figures::histogram_rows(&solution.metrics[metric].bins()) {
            let cells = HistogramsRow {
                up_to: exact(Some(high)),
                count: exact(None),
                share: exact(Some(tidy(share))),
                detail_battles: exact(None),
            };
            rows.push(Row::new("", 0, [name.to_owned(), exact_text(low)].into(), cells));
        }
    }
    rows.extend(
        solution.damage.iter().filter_map(|(row, hp)| plan.damage_row(0, *row, exact(Some(tidy(*hp))))),
    );
    let solved = Some(Solved { states: solution.states, cut_off: solution.cut_off });
    Ok(Findings { plan: Arc::new(plan), rows, results: None, solved })
}

pub fn error(scenario: &Scenario, fault: &Fault) -> Error {
    let problem = Diagnostic::error(&fault.site, format!("{}, in some battles", fault.message), fault.remedy);
    let advice = format!("To find one that can be replayed: {}", scenario.run_command());
    Error { advice: Some(advice), ..Error::in_battle(problem, &scenario.sources) }
}

fn exact(value: Option<f64>) -> Cell {
    Cell::Figure(value.map(Estimate::Exact))
}

/// A large number keeps all its whole digits.
fn tidy(value: f64) -> f64 {
    if value.abs() < 10f64.powi(DIGITS as i32) { significant(value, DIGITS) } else { value }
}

/// Nothing for a count, for a rate with nothing under it, and for a spread that is not known.
pub fn figure(plan: &Plan, measure: Measure, solution: &Solution) -> Option<f64> {
    // The least likely battles are the very ones that would have the extremes.
    let range = |metric: usize| solution.metrics[metric].range.filter(|_| solution.cut_off == 0.0);
    match measure {
        Measure::Count(_) | Measure::OutcomeCount(_) | Measure::Detailed => None,
        Measure::Tries { .. } | Measure::Between { .. } | Measure::RoundHistory { .. } => None,
        Measure::Damage(row) => Some(solution.damage.get(&row).copied().map_or(0.0, tidy)),
        Measure::OutcomeRate(id) => Some(tidy(solution.outcomes[id])),
        Measure::Share(ratio) | Measure::Amount(ratio) => {
            solution.quotient(&plan.measures[0], ratio).map(tidy)
        }
        Measure::Mean { metric, .. } => {
            let [low, high] = solution.metrics[metric].range.unwrap_or([f64::MIN, f64::MAX]);
            Some(tidy(solution.metrics[metric].mean).clamp(low, high))
        }
        Measure::Deviation(metric) => solution.metrics[metric].deviation().map(tidy),
        Measure::Least(metric) => range(metric).map(|[low, _]| low),
        Measure::Greatest(metric) => range(metric).map(|[_, high]| high),
        Measure::Percentile { metric, share } => {
            let mut passed = ROUNDING;
            let reaches = |bin: &Bin| {
                passed += bin.count;
                passed >= share
            };
            let [low, high] = solution.metrics[metric].range?;
            solution.metrics[metric]
                .bins()
                .into_iter()
                .find(reaches)
                .map(|bin| plain(bin.low).clamp(low, high))
        }
    }
}

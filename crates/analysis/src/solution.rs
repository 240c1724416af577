//! The reports of a scenario, solved exactly.

use std::sync::Arc;

use skirmish_base::monitor::Monitor;
use skirmish_base::number::{exact_text, significant};
use skirmish_lang::Error;
use skirmish_lang::diagnostic::Diagnostic;
use skirmish_sim::lower::Fault;
use skirmish_sim::{self as sim, Obstacle, Solution};
use skirmish_stats::Estimate;
use skirmish_stats::bins::{Bin, without_float_error};

use super::figures::{self, Cell, HistogramsRow, Measure, Plan, Row};
use super::{Findings, Scenario};

/// The significant digits that are kept. Later ones are the rounding error of millions of sums, and would
/// print a certain 8 as 7.999….
const DIGITS: usize = 12;
/// A cumulative share that falls short of a percentile by this much is taken to reach it.
const ROUNDING: f64 = 1e-12;

/// How large an exact solution was, and how much it left out.
#[derive(Clone, Copy)]
pub struct Solved {
    pub states: usize,
    /// The probability of the battles that were not followed to their end.
    pub cut_off: f64,
}

/// Solves a scenario exactly, using at most `megabytes` of memory, and fills in its reports.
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
                share: exact(Some(round_off(share))),
                detail_battles: exact(None),
            };
            rows.push(Row::new("", 0, [name.to_owned(), exact_text(low)].into(), cells));
        }
    }
    rows.extend(
        solution.damage.iter().filter_map(|(row, hp)| plan.damage_row(0, *row, exact(Some(round_off(*hp))))),
    );
    let solved = Some(Solved { states: solution.states, cut_off: solution.cut_off });
    Ok(Findings { plan: Arc::new(plan), rows, results: None, solved })
}

/// Turns a fault that the solver met into an error that says how to find a battle with it.
pub fn error(scenario: &Scenario, fault: &Fault) -> Error {
    let problem = Diagnostic::error(&fault.site, format!("{}, in some battles", fault.message), fault.remedy);
    let advice = format!("To find one that can be replayed: {}", scenario.run_command());
    Error { advice: Some(advice), ..Error::in_battle(problem, &scenario.sources) }
}

fn exact(value: Option<f64>) -> Cell {
    Cell::Figure(value.map(Estimate::Exact))
}

/// Rounds away floating-point error. A large number keeps all its whole digits.
fn round_off(value: f64) -> f64 {
    if value.abs() < 10f64.powi(DIGITS as i32) { significant(value, DIGITS) } else { value }
}

/// Returns the exact value of a measure. Returns `None` for a count, for a rate whose denominator is 0, and
/// for anything that the solution does not know.
pub fn figure(plan: &Plan, measure: Measure, solution: &Solution) -> Option<f64> {
    // If any battles were cut off, the extremes are unknown: the least likely battles are the ones that have
    // them.
    let range = |metric: usize| solution.metrics[metric].range.filter(|_| solution.cut_off == 0.0);
    match measure {
        Measure::Count(_) | Measure::OutcomeCount(_) | Measure::Detailed => None,
        Measure::Tries { .. } | Measure::Between { .. } | Measure::RoundHistory { .. } => None,
        Measure::Damage(row) => Some(solution.damage.get(&row).copied().map_or(0.0, round_off)),
        Measure::OutcomeRate(id) => Some(round_off(solution.outcomes[id])),
        Measure::Share(ratio) | Measure::Amount(ratio) => {
            solution.quotient(&plan.measures[0], ratio).map(round_off)
        }
        Measure::Mean { metric, .. } => {
            let [low, high] = solution.metrics[metric].range.unwrap_or([f64::MIN, f64::MAX]);
            Some(round_off(solution.metrics[metric].mean).clamp(low, high))
        }
        Measure::Deviation(metric) => solution.metrics[metric].deviation().map(round_off),
        Measure::Least(metric) => range(metric).map(|[low, _]| low),
        Measure::Greatest(metric) => range(metric).map(|[_, high]| high),
        Measure::Percentile { metric, share } => {
            let mut cumulative = ROUNDING;
            let reaches = |bin: &Bin| {
                cumulative += bin.count;
                cumulative >= share
            };
            let [low, high] = solution.metrics[metric].range?;
            solution.metrics[metric]
                .bins()
                .into_iter()
                .find(reaches)
                .map(|bin| without_float_error(bin.low).clamp(low, high))
        }
    }
}

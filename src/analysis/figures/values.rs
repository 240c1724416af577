//! The value of each cell after a run.

use super::*;
use crate::number::{exact_text, round_step, tidy};
use crate::sim::{Quotient, Results, Totals};
use crate::stats::Sampled;

/// A histogram with more values than this is grouped into about half as many rows.
const MOST_BINS: usize = 200;

fn between(totals: &Totals, metric: usize, low: f64, high: f64) -> u64 {
    let bins = totals.detail.histograms[metric].bins();
    bins.iter().filter(|(value, _)| (low..=high).contains(value)).map(|(_, count)| count).sum()
}

/// The battles of one campaign depend on each other, so they are worth one sample at the least.
fn independent_detail(part: usize, results: &Results) -> u64 {
    results.parts[part].detail.battles.min(results.whole().detail.battles)
}

fn share_of_detail(events: u64, part: usize, results: &Results) -> Option<Estimate> {
    let (trials, chances) = (results.parts[part].detail.battles, independent_detail(part, results) as f64);
    let value = events as f64 / trials as f64;
    (trials > 0).then_some(if chances == trials as f64 {
        Estimate::Proportion { events, trials }
    } else {
        Estimate::Share(Sampled {
            value,
            variance: Some(value * (1.0 - value) / chances),
            freedom: chances - 1.0,
            chances,
        })
    })
}

fn mean_of_detail((value, variance): (f64, Option<f64>), part: usize, results: &Results) -> Estimate {
    let chances = independent_detail(part, results) as f64;
    Estimate::Amount(Sampled {
        value,
        variance: variance.map(|variance| variance / chances),
        freedom: chances - 1.0,
        chances,
    })
}

/// Where each row of a histogram begins, the highest value in it, and its count.
pub fn grouped<T: Copy + std::iter::Sum>(bins: &[(f64, T)]) -> Vec<(f64, f64, T)> {
    if bins.len() <= MOST_BINS {
        return bins.iter().map(|&(value, count)| (value, value, count)).collect();
    }
    let width = round_step((bins[bins.len() - 1].0 - bins[0].0) / (MOST_BINS / 2) as f64);
    let group = |value: f64| crate::number::floor(value / width);
    let row = |bins: &[(f64, T)]| {
        (tidy(group(bins[0].0) * width), bins[bins.len() - 1].0, bins.iter().map(|(_, count)| *count).sum())
    };
    bins.chunk_by(|a, b| group(a.0) == group(b.0)).map(row).collect()
}

impl Plan {
    pub fn fill(&self, results: &Results) -> Vec<Row<Cell>> {
        let fill =
            |row: &Row<Measure>| row.map(|measure| self.cell(Figure { part: row.part, measure }, results));
        let mut rows: Vec<_> = self.rows.iter().map(fill).collect();
        for (part, totals) in results.parts.iter().enumerate().filter(|(_, totals)| totals.detail.battles > 0)
        {
            let mut add = |report, keys: [String; 2], label: Option<&String>, mut cells: Vec<Cell>| {
                cells.push(Cell::Count(totals.detail.battles.into()));
                rows.push(Row {
                    report,
                    stage: self.outline.stage_of(part).to_owned(),
                    part,
                    keys: keys.into(),
                    labels: label.into_iter().cloned().collect(),
                    cells,
                });
            };
            for (name, metric) in self.metrics_of(part) {
                for (value, up_to, count) in grouped(&totals.detail.histograms[metric].bins()) {
                    let cells = vec![
                        Cell::Figure(Some(Estimate::Exact(up_to))),
                        Cell::Count(count.into()),
                        Cell::Figure(share_of_detail(count, part, results)),
                    ];
                    add(&HISTOGRAMS, [name.to_owned(), exact_text(value)], None, cells);
                }
            }
            for (team, name) in
                self.outline.stages.get(part).into_iter().flat_map(|stage| &stage.teams).enumerate()
            {
                let [hp, survivors] =
                    [false, true].map(|of_survivors| totals.detail.course(team, of_survivors));
                for (round, both) in hp.into_iter().zip(survivors).enumerate() {
                    let cells = [both.0, both.1]
                        .map(|spread| Cell::Figure(Some(mean_of_detail(spread, part, results))));
                    let label = self.outline.stages[part].team_labels.get(team);
                    add(&BY_ROUND, [name.clone(), round.to_string()], label, cells.into());
                }
            }
        }
        for (part, totals) in results.parts.iter().enumerate() {
            rows.extend(totals.damage_rows().filter_map(|number| {
                self.damage_row(
                    part,
                    number,
                    self.cell(Figure { part, measure: Measure::Damage(number) }, results),
                )
            }));
        }
        rows
    }

    pub fn estimate(&self, figure: Figure, results: &Results) -> Option<Estimate> {
        self.cell(figure, results).figure()
    }

    /// As `estimate`, but exact where the scenario has no chance in it.
    pub fn settled(&self, figure: Figure, results: &Results) -> Option<Estimate> {
        self.estimate(figure, results)
            .map(|own| if results.has_chance { own } else { Estimate::Exact(own.value()) })
    }

    /// The two sums whose quotient a figure is. Nothing for one that is no quotient, such as a median.
    pub fn fraction(&self, figure: Figure, results: &Results) -> Option<[f64; 2]> {
        let totals = &results.parts[figure.part];
        let bottom = match figure.measure {
            Measure::Share(ratio) | Measure::Amount(ratio) => {
                return Some(totals.sums(&self.measures[figure.part], ratio));
            }
            Measure::OutcomeRate(id) => return Some([totals.outcomes[id] as f64, totals.battles() as f64]),
            Measure::Mean { metric, .. } => return Some([totals.sum_of(metric), totals.battles() as f64]),
            Measure::Between { metric, low, high } => {
                return Some([between(totals, metric, low, high) as f64, totals.detail.battles as f64]);
            }
            Measure::Course { .. } => totals.detail.battles as f64,
            Measure::Damage(_) => totals.battles() as f64,
            _ => return None,
        };
        Some([self.estimate(figure, results).map_or(0.0, |mean| mean.value() * bottom), bottom])
    }

    pub fn cell(&self, Figure { part, measure }: Figure, results: &Results) -> Cell {
        let totals = &results.parts[part];
        let (battles, samples) = (totals.battles(), totals.battles().min(results.whole().battles()) as f64);
        let sampled = |quotient: Option<Quotient>| {
            quotient.map(|Quotient { value, variance, freedom, bottom }| Sampled {
                value,
                variance,
                freedom,
                chances: bottom.min(samples),
            })
        };
        Cell::Figure(match measure {
            Measure::Count(series) => return Cell::Count(totals.count(series)),
            Measure::OutcomeCount(id) => return Cell::Count(totals.outcomes[id].into()),
            Measure::Detailed => return Cell::Count(totals.detail.battles.into()),
            _ if battles == 0 => None,
            Measure::Percentile { metric, share } => {
                Estimate::quantile(&totals.detail.histograms[metric].bins(), share)
            }
            Measure::Between { metric, low, high } => {
                share_of_detail(between(totals, metric, low, high), part, results)
            }
            Measure::Course { team, round, of_survivors } => {
                let course = totals.detail.course(team, of_survivors);
                course.get(round).or(course.last()).map(|spread| mean_of_detail(*spread, part, results))
            }
            Measure::OutcomeRate(id) => {
                Some(Estimate::Proportion { events: totals.outcomes[id], trials: battles })
            }
            Measure::Share(ratio) => {
                sampled(totals.quotient(&self.measures[part], ratio)).map(Estimate::Share)
            }
            Measure::Amount(ratio) => {
                sampled(totals.quotient(&self.measures[part], ratio)).map(Estimate::Amount)
            }
            Measure::Damage(row) => sampled(totals.damage(row)).map(Estimate::Amount),
            Measure::Mean { metric, is_truth } => {
                let spread = totals.spread(metric);
                let mean = |sampled| Estimate::Mean { sampled, range: spread.max - spread.min };
                // The battles of one campaign depend on each other.
                if part + 1 < results.parts.len() {
                    let by_batch = sampled(totals.mean_by_batch(metric))
                        .map(|sampled| Sampled { value: spread.mean, ..sampled });
                    by_batch.map(|sampled| if is_truth { Estimate::Share(sampled) } else { mean(sampled) })
                } else if is_truth {
                    Some(Estimate::Proportion {
                        events: (spread.mean * samples).round() as u64,
                        trials: battles,
                    })
                } else {
                    let variance = spread.variance.map(|variance| variance / samples);
                    Some(mean(Sampled {
                        value: spread.mean,
                        variance,
                        freedom: samples - 1.0,
                        chances: samples,
                    }))
                }
            }
            Measure::Deviation(metric) => {
                let spread = totals.spread(metric);
                let reach = (spread.max - spread.mean).max(spread.mean - spread.min);
                spread.variance.map(|variance| Estimate::Deviation { value: variance.sqrt(), reach, samples })
            }
            Measure::Least(metric) => Some(Estimate::Least(totals.spread(metric).min)),
            Measure::Greatest(metric) => Some(Estimate::Greatest(totals.spread(metric).max)),
            Measure::Tries { stage, share } => {
                let seen: Vec<_> =
                    results.tries[stage].iter().map(|(tries, count)| (*tries as f64, *count)).collect();
                Estimate::quantile(&seen, share)
            }
        })
    }
}

//! The value of each cell after a run.

use skirmish_base::number::exact_text;
use skirmish_sim::{Quotient, Results, as_release_0_1_kept};
use skirmish_stats::bins::{self, Bin};
use skirmish_stats::{ALPHA, Interval, Sampled};

use super::*;

const UNKNOWN: Interval = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY };

fn sampled(Quotient { value, variance, freedom, bottom }: Quotient, independent: f64) -> Sampled {
    Sampled { value, variance, freedom, chances: bottom.min(independent) }
}

/// Without chance, a mean that never varied has no rare battle to allow for.
fn unless_sure(estimate: Estimate, results: &Results) -> Estimate {
    match estimate {
        Estimate::Mean { sampled, .. }
        | Estimate::Amount(sampled @ Sampled { value: f64::MIN_POSITIVE.., .. })
            if !results.has_chance && sampled.variance == Some(0.0) =>
        {
            Estimate::Exact(sampled.value)
        }
        _ => estimate,
    }
}

impl Plan {
    /// How many independent battles those of a part are worth at the least.
    fn independent(&self, part: usize, results: &Results) -> f64 {
        let (totals, stages) = (&results.parts[part], self.outline.stages.len());
        let stage_row = self.rows.len().checked_sub(stages).and_then(|first| self.rows.get(first + part));
        match stage_row
            .filter(|row| row.is_in(&STAGES) && row.part + 1 == results.parts.len())
            .map(|row| row.cells[0])
        {
            Some(Measure::Count(reached)) => {
                totals.independent_battles().min(results.whole().count(reached) as f64).max(1.0)
            }
            _ => totals.battles() as f64,
        }
    }

    /// The same of the battles of which detail was kept.
    fn independent_detail(&self, part: usize, results: &Results) -> f64 {
        let totals = &results.parts[part];
        (self.independent(part, results) / totals.battles() as f64 * totals.detail.battles as f64).max(1.0)
    }

    pub fn bins(&self, part: usize, metric: usize, results: &Results) -> Vec<Bin> {
        let totals = &results.parts[part];
        totals.detail.bins(metric, totals.battles() as f64 / self.independent(part, results))
    }

    fn between(&self, part: usize, measure: Measure, results: &Results) -> Option<Estimate> {
        let Measure::Between { metric, low, high, is_rounded } = measure else { return None };
        let mut all = self.bins(part, metric, results);
        for bin in all.iter_mut().filter(|_| is_rounded) {
            [bin.low, bin.high] = [bin.low, bin.high].map(as_release_0_1_kept);
        }
        let (inside, unsure) = bins::between(&all, low, high);
        bins::share(inside, unsure, &all)
    }

    fn percentile(&self, part: usize, metric: usize, share: f64, results: &Results) -> Option<Estimate> {
        let totals = &results.parts[part];
        let Estimate::Quantile { value, likely, allowed } =
            bins::quantile(&self.bins(part, metric, results), share)?
        else {
            return None;
        };
        let [likely, allowed] =
            if totals.detail.is_rounded(metric) { [UNKNOWN; 2] } else { [likely, allowed] };
        let [min, max] = totals.range(metric);
        Some(Estimate::Quantile { value: value.min(max).max(min), likely, allowed })
    }

    fn round_history(
        &self,
        part: usize,
        team: usize,
        of_survivors: bool,
        results: &Results,
    ) -> Vec<Estimate> {
        let independent = self.independent_detail(part, results);
        let means = results.parts[part].detail.round_history(team, of_survivors, independent);
        let estimate = |(mean, range): (Quotient, Option<[f64; 2]>)| {
            let sampled = sampled(mean, independent);
            let with_range = range.map(|[low, high]| Estimate::Mean {
                sampled,
                range: high - low,
                skew: high + low - 2.0 * sampled.value,
            });
            // Near 0, only an amount's interval stays above it.
            let is_clear_of_0 =
                |own: &Estimate| own.interval(ALPHA).is_some_and(|ends| ends.low > sampled.value / 2.0);
            unless_sure(with_range.filter(is_clear_of_0).unwrap_or(Estimate::Amount(sampled)), results)
        };
        means.into_iter().map(estimate).collect()
    }

    pub fn fill(&self, results: &Results) -> Vec<Row<Cell>> {
        let fill =
            |row: &Row<Measure>| row.map(|measure| self.cell(Figure { part: row.part, measure }, results));
        let mut rows: Vec<_> = self.rows.iter().map(fill).collect();
        for (part, totals) in results.parts.iter().enumerate().filter(|(_, totals)| totals.detail.battles > 0)
        {
            let stage = self.outline.stage_of(part);
            let detail_battles = Cell::Count(totals.detail.battles.into());
            for (name, metric) in self.metrics_of(part) {
                let all = histogram_rows(&self.bins(part, metric, results));
                for bin in &all {
                    let cells = HistogramsRow {
                        up_to: Cell::Figure(Some(Estimate::Exact(bin.high))),
                        count: Cell::Count(bin.count as u128),
                        share: Cell::Figure(bins::share([bin.count, bin.weight], 0.0, &all)),
                        detail_battles,
                    };
                    rows.push(Row::new(stage, part, [name.to_owned(), exact_text(bin.low)].into(), cells));
                }
            }
            for (team, name) in
                self.outline.stages.get(part).into_iter().flat_map(|stage| &stage.teams).enumerate()
            {
                let [hp, survivors] =
                    [false, true].map(|of_survivors| self.round_history(part, team, of_survivors, results));
                for (round, (hp, survivors)) in hp.into_iter().zip(survivors).enumerate() {
                    let cells = ByRoundRow {
                        hp: Cell::Figure(Some(hp)),
                        survivors: Cell::Figure(Some(survivors)),
                        detail_battles,
                    };
                    let labels =
                        self.outline.stages[part].team_labels.get(team).into_iter().cloned().collect();
                    rows.push(Row {
                        labels,
                        ..Row::new(stage, part, [name.clone(), round.to_string()].into(), cells)
                    });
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
            Measure::Between { .. } | Measure::RoundHistory { .. } => totals.detail.battles as f64,
            Measure::Damage(_) => totals.battles() as f64,
            _ => return None,
        };
        Some([self.estimate(figure, results).map_or(0.0, |mean| mean.value() * bottom), bottom])
    }

    pub fn cell(&self, Figure { part, measure }: Figure, results: &Results) -> Cell {
        let totals = &results.parts[part];
        let (battles, samples) = (totals.battles(), self.independent(part, results));
        let sampled = |quotient: Option<Quotient>| quotient.map(|own| sampled(own, samples));
        let estimate = match measure {
            Measure::Count(series) => return Cell::Count(totals.count(series)),
            Measure::OutcomeCount(id) => return Cell::Count(totals.outcomes[id].into()),
            Measure::Detailed => return Cell::Count(totals.detail.battles.into()),
            _ if battles == 0 => None,
            Measure::Percentile { metric, share } => self.percentile(part, metric, share, results),
            Measure::Between { .. } => self.between(part, measure, results),
            Measure::RoundHistory { team, round, of_survivors } => {
                let round_history = self.round_history(part, team, of_survivors, results);
                round_history.get(round).or(round_history.last()).copied()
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
                let (above, below) = (spread.max - spread.mean, spread.mean - spread.min);
                let mean =
                    |sampled| Estimate::Mean { sampled, range: spread.max - spread.min, skew: above - below };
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
            Measure::Least(metric) => Some(Estimate::Least(totals.range(metric)[0])),
            Measure::Greatest(metric) => Some(Estimate::Greatest(totals.range(metric)[1])),
            Measure::Tries { stage, share } => {
                let bin = |(tries, count): (&u64, &u64)| Bin::of(*tries as f64, *count as f64);
                bins::quantile(&Vec::from_iter(results.tries[stage].iter().map(bin)), share)
            }
        };
        Cell::Figure(estimate.map(|own| unless_sure(own, results)))
    }
}

//! Writes `battles.csv`, which has a row for each battle.
//!
//! The battles are played again for it, in order and a chunk at a time. So it takes little memory, and a
//! run that does not ask for it pays nothing.

use skirmish_analysis::RunConfig;
use skirmish_analysis::job::Job;
use skirmish_analysis::scheduler::Scheduler;
use skirmish_base::monitor::Monitor;
use skirmish_lang::Error;
use skirmish_lang::rules::{Formula, Rules};
use skirmish_sim::lower::Options;
use skirmish_sim::{Request, Sample, stopping_point};

use crate::report::output::Output;
use crate::report::tables::{Field, Heading, TableName, figure_rows};

/// About this many values are held in memory at once.
const VALUES_PER_CHUNK: u64 = 400_000;
const FIXED_COLUMNS: [&str; 4] = ["battle", "outcome", "rounds", "turns"];

pub struct BattleTable<'a> {
    job: &'a Job,
    scheduler: &'a Scheduler<'a>,
    /// The metrics of all the scenarios. A campaign's length is the metric `battles`.
    metrics: Vec<String>,
}

fn metrics(rules: &Rules) -> Vec<&str> {
    fn names(formulas: &[(String, Formula)]) -> impl Iterator<Item = &str> {
        formulas.iter().map(|(name, _)| name.as_str())
    }
    match &rules.stage {
        Some(stage) => names(&stage.metrics).chain(["battles"]).collect(),
        None => names(&rules.metrics).collect(),
    }
}

impl<'a> BattleTable<'a> {
    pub fn new(job: &'a Job, scheduler: &'a Scheduler<'a>) -> Result<Self, Error> {
        let mut names = std::collections::BTreeSet::new();
        for at in 0..job.scenarios.len() {
            names.extend(metrics((scheduler.scenario)(at)?.rules()).into_iter().map(str::to_owned));
        }
        Ok(BattleTable { job, scheduler, metrics: names.into_iter().collect() })
    }

    /// Returns the heading. A metric or a param that has the name of another column is given its whole path.
    pub fn heading(&self) -> Heading {
        let mut columns =
            figure_rows::leading_columns(self.job.sweep.as_ref().map_or(&[], |grid| &grid.knobs));
        columns
            .iter_mut()
            .filter(|name| FIXED_COLUMNS.contains(&name.as_str()))
            .for_each(|name| name.insert_str(0, "params."));
        columns.extend(FIXED_COLUMNS.map(str::to_owned));
        let metric =
            |name: &String| if columns.contains(name) { format!("metrics.{name}") } else { name.clone() };
        let metrics: Vec<_> = self.metrics.iter().map(metric).collect();
        Heading { name: TableName::BATTLES, columns: [columns, metrics].concat() }
    }

    /// Plays the battles again and writes their rows. `played` has the number of battles at each point.
    pub fn write(
        &self,
        output: &mut Output,
        played: &[u64],
        config: &RunConfig,
        monitor: &dyn Monitor,
    ) -> Result<(), Error> {
        let chunk = VALUES_PER_CHUNK / (FIXED_COLUMNS.len() + self.metrics.len()) as u64 + 1;
        let mut fields = Vec::new();
        for (point, &battles) in played.iter().enumerate() {
            let scenario = (self.scheduler.scenario)(point)?;
            let rules = scenario.rules();
            let compiled = scenario.compile(&Options::default(), config.engine, battles, monitor)?;
            let leading = figure_rows::leading_fields(
                &rules.name,
                self.job.sweep.as_ref().map_or(&[], |grid| &grid.points[point]),
            );
            let outcomes =
                compiled.campaign().map_or_else(|| rules.outcomes(), |campaign| campaign.outcome_names());
            let outcomes: Vec<_> = outcomes.into_iter().map(Field::text).collect();
            let scenario_metrics = metrics(rules);
            let metric_positions: Vec<_> = self
                .metrics
                .iter()
                .map(|name| scenario_metrics.iter().position(|known| known == name))
                .collect();
            let mut after = 0;
            while after < battles {
                let last = stopping_point(after + chunk).min(battles);
                let samples = compiled.samples(Request { after, ..config.request(last) }, monitor);
                for Sample { number, ending, metrics } in
                    samples.map_err(|failure| scenario.error(failure, config.seed))?
                {
                    let length = Field::Count(ending.rounds.into());
                    let metric = |at: usize| metrics.get(at).copied().map_or(length.clone(), Field::Number);
                    fields.clear();
                    fields.extend([
                        if rules.stage.is_some() { Field::Empty } else { length.clone() },
                        Field::Count(ending.turns.into()),
                    ]);
                    fields.extend(metric_positions.iter().map(|place| place.map_or(Field::Empty, metric)));
                    let outcome = std::slice::from_ref(&outcomes[ending.outcome]);
                    output.add(
                        TableName::BATTLES,
                        &[&leading, &[Field::Count(number.into())], outcome, &fields],
                    )?;
                }
                after = last;
            }
        }
        Ok(())
    }
}

//! Plays a scenario that was accepted on both engines, and renders every report of it.

use std::path::Path;
use std::sync::Arc;

use skirmish_analysis::figures::Plan;
use skirmish_analysis::job::Job;
use skirmish_analysis::replay::{self, ReplayLine, Viewer};
use skirmish_analysis::scheduler::Scheduler;
use skirmish_analysis::surface::Surface;
use skirmish_analysis::{Findings, RunConfig, Scenario, expected};
use skirmish_base::monitor::Silent;
use skirmish_lang::Error;
use skirmish_lang::diagnostic::Diagnostic;
use skirmish_lang::scenario::Sources;
use skirmish_sim::lower::Options;
use skirmish_sim::{EngineChoice, Results, Shard};

use crate::report::encounters;
use crate::report::job_writer::{JobWriter, RenderedPoint};
use crate::report::output::Destination;
use crate::report::terminal::replay::ReplayFormatter;
use crate::report::terminal::{diagnostics, plot, summary};

pub const CONFIG: RunConfig =
    RunConfig { battles: Some(3), seed: 1, engine: EngineChoice::Interpreter, detail: 2, precision: None };
pub const WIDTH: usize = 80;

pub fn rendered(problems: &[Diagnostic], sources: &Sources) -> String {
    problems.iter().take(20).map(|problem| diagnostics::render(problem, sources)).collect()
}

/// Caps the length of the scenario's battles, since the fuzzer would take a long one for a hang.
pub fn shortened(mut scenario: Scenario) -> Scenario {
    for rules in scenario.stages.iter_mut().filter_map(Arc::get_mut) {
        rules.max_rounds = rules.max_rounds.min(6);
        rules.teams.iter_mut().for_each(|team| team.player.rollouts = team.player.rollouts.min(1));
        rules
            .stage
            .iter_mut()
            .for_each(|stage| stage.campaign.max_battles = stage.campaign.max_battles.min(5));
    }
    scenario
}

pub type Played = Vec<(Arc<Plan>, Results)>;

pub fn play(scheduler: &Scheduler, config: &RunConfig, shard: Shard) -> Result<Played, Error> {
    let points = Vec::from_iter(0..scheduler.points.len());
    let mut played = Vec::new();
    let keep = |point| {
        played.push(point);
        Ok(())
    };
    scheduler.play((&points, shard), config, &Silent, |_, plan, results| (plan, results), keep)?;
    Ok(played)
}

pub fn publish(job: &Job, points: Played, folder: &Path) -> Result<(), Error> {
    let to =
        Destination { folder: folder.join("reports"), excel: None, has_workbook: false, inputs: Vec::new() };
    let mut writer = JobWriter::begin(job, &to, Vec::new())?;
    for (point, (plan, results)) in points.into_iter().enumerate() {
        let finished = writer.add(RenderedPoint::new(job, point, Findings::new(plan, results)))?;
        if !finished.encounters.is_empty() {
            encounters::render(job, &finished.encounters, WIDTH);
        } else if job.sweep.is_none() {
            summary::render(job, &job.scenarios[point], &finished.findings, WIDTH);
        }
    }
    let point_summaries = writer.finish()?;
    job.sweep.iter().for_each(|grid| drop(plot::render(job, &Surface::new(grid, &point_summaries), WIDTH)));
    Ok(())
}

/// Both engines must write the same reports, or stop at the same fault.
pub fn on_both_engines(job: &Job, scheduler: &Scheduler, folder: &Path) -> Result<(), Error> {
    let reports_on = |engine| {
        publish(job, play(scheduler, &RunConfig { engine, ..CONFIG }, Shard::WHOLE)?, folder)?;
        let mut files: Vec<_> =
            folder.join("reports").read_dir().unwrap().map(|file| file.unwrap().path()).collect();
        files.sort_by_key(|file| (!file.to_string_lossy().ends_with(".csv"), file.clone()));
        Ok::<String, Error>(files.iter().map(|file| std::fs::read_to_string(file).unwrap()).collect())
    };
    let interpreted = reports_on(EngineChoice::Interpreter);
    if cfg!(feature = "native") {
        let [expected, actual] =
            [&interpreted, &reports_on(EngineChoice::Native)].map(|outcome| match outcome {
                Ok(reports) => reports.clone(),
                Err(error) => rendered(&error.problems, &error.sources),
            });
        let difference = expected.lines().zip(actual.lines()).find(|(expected, actual)| expected != actual);
        assert!(expected == actual, "the engines disagree: {difference:#?}");
    }
    interpreted.map(drop)
}

struct FormattingViewer(ReplayFormatter);

impl Viewer for FormattingViewer {
    fn on_line(&mut self, line: ReplayLine) {
        self.0.text(&line);
    }
}

/// Does with the scenario what `validate`, `replay` and `run` would.
pub fn validate_replay_and_run(scenario: Scenario, folder: &Path) -> Result<(), Error> {
    let scenario = shortened(scenario);
    let expect_errors =
        expected::resolve(&scenario.rules().expect, &Plan::new(&scenario.stages)).err().unwrap_or_default();
    rendered(&[expect_errors, scenario.warnings.clone()].concat(), &scenario.sources);
    let compiled =
        scenario.compile(&Options { trace: true, ..Options::default() }, CONFIG.engine, 1, &Silent)?;
    let replayed = replay::run(
        &compiled,
        &scenario.sources,
        CONFIG.seed,
        1,
        false,
        &mut FormattingViewer(ReplayFormatter::new(true)),
    );
    let scenarios = [scenario];
    on_both_engines(
        &Job::new(String::new(), &scenarios, &CONFIG),
        &Scheduler::of(&scenarios, &CONFIG),
        folder,
    )?;
    assert_eq!(replayed, Ok(()), "only the replay has a fault");
    Ok(())
}

//! `run`: plays each scenario many times.

use std::path::PathBuf;

use skirmish_analysis::job::Job;
use skirmish_analysis::scheduler::Scheduler;
use skirmish_analysis::{RunConfig, Scenario};
use skirmish_lang::Error;

use super::jobs::{JobInputs, JobResult, JobRunner, OnPoint, Storage};
use super::reports::quoted_command;
use super::{Context, Input, Selection, inputs, policies};

pub struct Request {
    /// There must be at least one input.
    pub inputs: Vec<Input>,
    pub selection: Selection,
    pub config: RunConfig,
    /// The formula of `--where`.
    pub filter: Option<String>,
    pub save_policy: Option<PathBuf>,
    pub storage: Storage,
}

pub fn run(request: &Request, context: &dyn Context, on_point: OnPoint) -> Result<JobResult, Error> {
    play(request, &load(request, context)?, context, on_point)
}

/// Loads the scenarios. `run` is this and then `play`, and they are apart for a caller that must know which
/// files were read.
pub fn load(request: &Request, context: &dyn Context) -> Result<Vec<Scenario>, Error> {
    inputs::scenarios(&request.inputs, &request.selection, request.filter.as_deref(), context)
}

pub fn play(
    request: &Request,
    scenarios: &[Scenario],
    context: &dyn Context,
    on_point: OnPoint,
) -> Result<JobResult, Error> {
    request.save_policy.iter().try_for_each(|path| policies::try_saving(path, scenarios))?;
    let scenarios = &policies::find(scenarios, context)?[..];
    request.save_policy.iter().try_for_each(|path| policies::save(path, scenarios, context))?;
    let config = &request.config;
    let command = quoted_command(request.storage.options());
    let job = Job { filter: request.filter.clone(), ..Job::new(command, scenarios, config) };
    let job_inputs =
        JobInputs { input: request.inputs[0].path(), subfolder: "", scenarios, other_input: None };
    let runner =
        JobRunner { job, scheduler: Scheduler::of(scenarios, config), config, resumes: false, context };
    runner.execute(&request.storage, &job_inputs, on_point)
}

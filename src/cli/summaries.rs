//! What `run`, `sweep`, `merge` and `solve` print of their points.

use std::time::Instant;

use skirmish_analysis::job::Job;
use skirmish_analysis::surface::Surface;
use skirmish_lang::Error;
use skirmish_sim::Shard;

use super::terminal;
use crate::commands::jobs::JobResult;
use crate::report::publish::Finished;
use crate::report::{encounters, plot, summary};

/// The encounters of a file share one summary, and so do the points of a sweep.
pub fn print_point(job: &Job, finished: Finished) -> Result<(), Error> {
    print_alone(job, &finished)?;
    print_encounters(job, &finished)
}

pub fn print_alone(job: &Job, Finished { point, findings, .. }: &Finished) -> Result<(), Error> {
    if terminal::is_quiet() || job.sweep.is_some() || job.is_in_list(*point) {
        return Ok(());
    }
    terminal::print(&summary::render(job, &job.scenarios[*point], findings, terminal::width()))
}

pub fn print_encounters(job: &Job, finished: &Finished) -> Result<(), Error> {
    if finished.encounters.is_empty() {
        return Ok(());
    }
    terminal::summarize(&encounters::render(job, &finished.encounters, terminal::width()))
}

pub fn print_end(result: &JobResult, shard: Option<Shard>, start: Instant) -> Result<(), Error> {
    let Some(folder) = &result.folder else { return Ok(()) };
    if let Some(Shard { index, of }) = shard {
        let folder = folder.display();
        terminal::mention(&format!(
            "Shard {}/{of} is in {folder}. Join them all with `skirmish merge`.",
            index + 1
        ));
        return Ok(());
    }
    if let Some(grid) = &result.job.sweep {
        terminal::summarize(&plot::render(
            &result.job,
            &Surface::new(grid, &result.point_summaries),
            terminal::width(),
        ))?;
    }
    terminal::mention_reports(result.battles, start, folder);
    Ok(())
}

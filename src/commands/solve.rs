//! `solve`: works out the exact odds of each fight of a file.

use skirmish_analysis::job::Job;
use skirmish_analysis::{Findings, RunConfig, Scenario, solution};
use skirmish_lang::Error;
use skirmish_sim::Obstacle;

use super::jobs::OnPoint;
use super::reports::quoted_command;
use super::{Context, Input, ReportOptions, Selection, inputs};
use crate::report::job_writer::{JobWriter, RenderedPoint};
use crate::report::output::Destination;
use crate::report::{exact_odds, html};

pub struct Request {
    pub input: Input,
    pub selection: Selection,
    /// The memory that the solver's states may take. The work that is allowed grows with it.
    pub megabytes: usize,
}

pub struct Solutions {
    /// The fights that were solved, each with its findings at the same position.
    pub solved: Vec<Scenario>,
    pub findings: Vec<Findings>,
    pub unsolved: Vec<(Scenario, Obstacle)>,
}

pub fn solve(request: &Request, context: &dyn Context) -> Result<Solutions, Error> {
    let mut solutions = Solutions { solved: Vec::new(), findings: Vec::new(), unsolved: Vec::new() };
    for fight in inputs::load_file(&request.input, &request.selection, None, context)?.fights {
        match solution::solve(&fight, request.megabytes, context) {
            Ok(findings) => {
                solutions.solved.push(fight);
                solutions.findings.push(findings);
            }
            Err(Obstacle::Cancelled) => return Err(Error::cancelled()),
            Err(Obstacle::Fault(fault)) => return Err(solution::error(&fight, &fault)),
            Err(obstacle) => solutions.unsolved.push((fight, obstacle)),
        }
    }
    Ok(solutions)
}

impl Solutions {
    pub fn job(&self, reports: Option<&ReportOptions>) -> Job {
        Job::new(
            quoted_command(reports),
            &self.solved,
            &RunConfig { battles: Some(0), detail: 0, ..RunConfig::default() },
        )
    }

    /// Writes the reports of the solved fights, of which there must be at least one.
    pub fn write_reports(self, options: &ReportOptions, on_point: OnPoint) -> Result<Destination, Error> {
        let job = self.job(Some(options));
        let destination = options.destination(&self.solved[0].path, "solve", &self.solved);
        let mut writer = JobWriter::begin(&job, &destination, Vec::new())?;
        if let [only] = &self.findings[..] {
            writer.sections.push(html::notes([&exact_odds::answer(only)]));
        }
        for (point, findings) in self.findings.into_iter().enumerate() {
            on_point(&job, writer.add(RenderedPoint::new(&job, point, findings))?)?;
        }
        writer.finish().map(|_| destination)
    }
}

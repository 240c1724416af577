//! `merge`: joins shards into the reports of the whole job.

use std::path::{Path, PathBuf};

use skirmish_analysis::Findings;
use skirmish_lang::Error;

use super::ReportOptions;
use super::jobs::{JobResult, OnPoint};
use crate::report::job_writer::{JobWriter, RenderedPoint};
use crate::store::shards::{self, Shards};

pub struct Request {
    /// The shards' folders, or folders of them.
    pub folders: Vec<PathBuf>,
    pub reports: ReportOptions,
}

pub fn merge(request: &Request, on_point: OnPoint) -> Result<JobResult, Error> {
    let mut shards = Shards::open(&request.folders)?;
    let job = shards.job.clone();
    let first = Path::new(&job.scenarios[0].file);
    let input = first.parent().filter(|_| job.name().is_none()).unwrap_or(first);
    let destination = request.reports.destination(input, "merge", &[]);
    if destination.folder.join(shards::FILE).exists() {
        return Err(Error::output(
            format!("{} holds a shard, which the reports would replace", destination.folder.display()),
            "choose another folder with --out",
        ));
    }
    let mut writer = JobWriter::begin(&job, &destination, Vec::new())?;
    for point in 0..job.points() {
        let (plan, results) = shards.point(point)?;
        on_point(&job, writer.add(RenderedPoint::new(&job, point, Findings::new(plan, results)))?)?;
    }
    let point_summaries = writer.finish()?;
    Ok(JobResult { job, point_summaries, battles: 0, folder: Some(destination.folder) })
}

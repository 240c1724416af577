use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;

use super::flags::Out;
use super::{Answer, terminal};
use crate::analysis::Findings;
use crate::report::publish::{Digest, Publisher};
use crate::scenario::Trouble;
use crate::store::shards::{self, Shards};

/// Join the shards of a `run` or `sweep` with --shard I/N into the reports of the whole
#[derive(Args)]
#[command(after_help = "Example: skirmish merge shards/1 shards/2 shards/3 --out reports/whole")]
pub struct Merge {
    /// The shards' folders in any order, or a folder of them
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    out: Out,
}

impl Merge {
    pub fn execute(self) -> Result<Answer, Trouble> {
        let (start, mut shards) = (Instant::now(), Shards::open(&self.folders)?);
        let (job, width) = (shards.job.clone(), terminal::width());
        let first = Path::new(&job.scenarios[0].file);
        let given = first.parent().filter(|_| job.name().is_none()).unwrap_or(first);
        let to = self.out.destination(given, "merge", &[]);
        if to.folder.join(shards::FILE).exists() {
            return Err(Trouble::general(
                format!("{} holds a shard, which the reports would replace", to.folder.display()),
                "choose another folder with --out",
            ));
        }
        let mut publisher = Publisher::begin(&job, &to, Vec::new())?;
        for point in 0..job.points() {
            let (plan, results) = shards.point(point)?;
            let digest = Digest::new(&job, point, Findings::new(plan, results), width);
            terminal::summarize(digest.summary())?;
            terminal::summarize(&publisher.add(digest, width)?)?;
        }
        terminal::summarize(&publisher.finish(width)?)?;
        terminal::mention_reports(0, start, &to.folder);
        Ok(Answer::Done)
    }
}

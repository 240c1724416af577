//! What `run` and `sweep` do once they know their points.

use std::fs::File;
use std::sync::Arc;
use std::time::Instant;

use super::flags::Play;
use super::terminal;
use crate::analysis::figures::Plan;
use crate::analysis::job::Job;
use crate::analysis::slate::Slate;
use crate::analysis::{Effort, Findings};
use crate::report::each_battle::BattleList;
use crate::report::output::Destination;
use crate::report::publish::{Digest, Publisher};
use crate::report::text::plural;
use crate::scenario::Trouble;
use crate::sim::{Results, Shard};
use crate::store::folder::Folder;
use crate::store::journal::{Entry, Journal, Writer};
use crate::store::manifest::Manifest;
use crate::store::shards;

/// The finished points of a sweep that has not ended.
const UNFINISHED: &str = "sweep.unfinished";

pub struct Task<'a> {
    pub job: &'a Job,
    pub slate: &'a Slate<'a>,
    pub effort: &'a Effort,
    pub to: &'a Destination,
    pub start: Instant,
    pub resumes: bool,
    /// Whether it also writes `battles.csv`.
    pub lists_battles: bool,
}

/// The journal that a sweep keeps until its reports are in place.
struct Unfinished {
    writer: Writer<File>,
    /// What an earlier try finished.
    earlier: Option<Journal>,
}

impl Task<'_> {
    fn unfinished(&self, folder: &Folder, shard: Shard) -> Result<Unfinished, Trouble> {
        let (path, wanted) = (folder.path.join(UNFINISHED), self.job.share_of(shard).0);
        let earlier = Journal::open(&path).ok().filter(|(_, journal)| !journal.places.is_empty());
        let refusal = |state: String| {
            Trouble::general(
                format!("cannot resume: {} is {state}", path.display()),
                "give the same command as before, or leave out --resume to start again",
            )
        };
        terminal::say_if_interrupted(
            "The finished points are kept: add --resume to the same command to go on.",
        );
        match earlier {
            Some((heading, journal)) if self.resumes => {
                let is_of_other_release = heading.job.release != self.job.release;
                let job = Job { release: self.job.release.clone(), ..heading.job };
                if let Some(what) = job.difference(self.job).or((heading.shard != shard).then_some("shard")) {
                    return Err(refusal(format!("of another {what}")));
                }
                if !wanted.starts_with(&Vec::from_iter(journal.places.iter().map(|place| place.point))) {
                    return Err(refusal("damaged".into()));
                }
                terminal::mention(&format!(
                    "Going on after {}.",
                    plural(journal.places.len() as u64, "finished point")
                ));
                if is_of_other_release {
                    terminal::mention(
                        "Another release played those, so they may lack the reports that this one adds.",
                    );
                }
                return Ok(Unfinished {
                    writer: journal.go_on().map_err(|error| folder.unwritable(error))?,
                    earlier: Some(journal),
                });
            }
            Some((_, journal)) => terminal::mention(&format!(
                "Starting again, without the {} of an interrupted sweep: --resume would have kept them.",
                plural(journal.places.len() as u64, "finished point")
            )),
            None if self.resumes => terminal::mention(
                "There are no finished points to go on from, so the sweep starts at the first.",
            ),
            None => {}
        }
        let writer = File::create(path).and_then(|file| Writer::begin(file, self.job, shard));
        Ok(Unfinished { writer: writer.map_err(|error| folder.unwritable(error))?, earlier: None })
    }

    /// As `Slate::play`, from where an interrupted sweep stopped.
    fn play<T: Send>(
        &self,
        shard: Shard,
        mut unfinished: Option<Unfinished>,
        digest: impl Fn(usize, Arc<Plan>, Results) -> T + Sync,
        mut take: impl FnMut(T) -> Result<(), Trouble> + Send,
    ) -> Result<(), Trouble> {
        let ((mut wanted, batches), path) = (self.job.share_of(shard), self.to.folder.join(UNFINISHED));
        let unusable = |cause: String| {
            Trouble::general(
                format!("cannot use {}: {cause}", path.display()),
                "make room on the disk, or leave out --resume to start again",
            )
        };
        if let Some(journal) = unfinished.as_mut().and_then(|own| own.earlier.as_mut()) {
            for place in journal.places.clone() {
                let (plan, results) = journal.read(place).ok_or_else(|| unusable("it is damaged".into()))?;
                take(digest(place.point, plan, results))?;
            }
            wanted.drain(..journal.places.len());
        }
        let is_kept = unfinished.is_some();
        let with_entry = |point, plan: Arc<Plan>, results: Results| {
            (is_kept.then(|| Entry::new(point, &plan, &results)), digest(point, plan, results))
        };
        let keep = |(entry, made): (Option<Entry>, T)| {
            unfinished
                .iter_mut()
                .zip(entry)
                .try_for_each(|(own, entry)| own.writer.add(&entry))
                .map_err(|error| unusable(error.to_string()))?;
            take(made)
        };
        let total = wanted
            .iter()
            .fold(0u64, |sum, at| sum.saturating_add(self.slate.points[*at].battles / batches.of));
        let name = self.job.name().unwrap_or("scenarios");
        terminal::with_progress(name, self.effort.precision.is_none().then_some(total), |progress| {
            self.slate.play((&wanted, batches), self.effort, progress, with_entry, keep)
        })
    }

    fn drop_unfinished(&self) {
        if self.job.sweep.is_some() {
            // If it stays, a later --resume only finds every point finished.
            let _ = std::fs::remove_file(self.to.folder.join(UNFINISHED));
        }
    }

    /// `see` is shown each point, after its summary.
    pub fn publish(&self, mut see: impl FnMut(&Digest) -> Result<(), Trouble> + Send) -> Result<(), Trouble> {
        let list = self.lists_battles.then(|| BattleList::new(self.job, self.slate)).transpose()?;
        let headings = list.iter().map(BattleList::heading).collect();
        let (mut publisher, width) = (Publisher::begin(self.job, self.to, headings)?, terminal::width());
        let mut played = Vec::new();
        let unfinished = self
            .job
            .sweep
            .as_ref()
            .map(|_| self.unfinished(&publisher.output.folder, Shard::WHOLE))
            .transpose()?;
        let digest = |point, plan, results| Digest::new(self.job, point, Findings::new(plan, results), width);
        self.play(Shard::WHOLE, unfinished, digest, |digest: Digest| {
            played.extend(digest.findings().results.as_ref().map(|results| results.played));
            terminal::summarize(digest.summary())?;
            see(&digest)?;
            terminal::summarize(&publisher.add(digest, width)?)
        })?;
        if let Some(list) = list {
            let total = played.iter().copied().fold(0, u64::saturating_add);
            terminal::with_progress("battles.csv", Some(total), |progress| {
                list.write(&mut publisher.output, &played, self.effort, progress)
            })?;
        }
        let (battles, summary) = (publisher.battles, publisher.finish(width)?);
        self.drop_unfinished();
        terminal::summarize(&summary)?;
        terminal::mention_reports(battles, self.start, &self.to.folder);
        Ok(())
    }

    pub fn write_shard(&self, shard: Shard, play: &Play) -> Result<(), Trouble> {
        if play.has_random_seed() {
            return Err(Trouble::general(
                "each shard would draw a seed of its own",
                "give them all the same number with --seed",
            ));
        }
        let (mut folder, mut manifest) = (
            Folder::claim(&self.to.folder, &[shards::FILE.to_owned()], &self.to.inputs)?,
            Manifest::new(self.job).without_scenarios(),
        );
        if let Ok((other, _)) = Journal::open(&folder.path.join(shards::FILE))
            && other.shard.of == shard.of
            && other.shard.index != shard.index
            && other.job.difference(self.job).is_none()
        {
            return Err(Trouble::general(
                format!(
                    "{} holds shard {}/{} of the same run, which would be lost",
                    folder.path.display(),
                    other.shard.index + 1,
                    shard.of
                ),
                "give each shard a folder of its own with --out, or leave --out out",
            ));
        }
        let mut writer = folder
            .create(shards::FILE)
            .and_then(|file| Writer::begin(file, self.job, shard))
            .map_err(|error| folder.unwritable(error))?;
        let unfinished = self.job.sweep.as_ref().map(|_| self.unfinished(&folder, shard)).transpose()?;
        let digest = |point, plan, results| (point, Entry::new(point, &plan, &results), results);
        self.play(shard, unfinished, digest, |(point, entry, results)| {
            manifest.count(if self.job.sweep.is_some() { 0 } else { point }, &results);
            writer.add(&entry).map_err(|error| folder.unwritable(error))
        })?;
        drop(writer);
        folder.commit(manifest)?;
        self.drop_unfinished();
        terminal::mention(&format!(
            "Shard {}/{} is in {}. Join them all with `skirmish merge`.",
            shard.index + 1,
            shard.of,
            self.to.folder.display()
        ));
        Ok(())
    }
}

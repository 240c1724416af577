use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::flags::{self, Out, Play, Sampling};
use super::jobs::Task;
use super::watch::Watcher;
use super::{Answer, inputs, terminal};
use crate::analysis::baseline::Figures;
use crate::analysis::compare::{self, Comparison};
use crate::analysis::job::Job;
use crate::analysis::slate::Slate;
use crate::analysis::{Effort, Scenario};
use crate::report::comparison;
use crate::report::publish::Digest;
use crate::report::text::{BOLD, harmless};
use crate::scenario::Trouble;

const FALSE_ALARMS_WHILE_WATCHING: f64 = 0.01;

/// Play each scenario many times, print a summary and write the reports
#[derive(Args)]
#[command(after_help = "Example: skirmish run scenarios/first_duel.toml -n 250k --set units.goblin.hp=14")]
pub struct Run {
    /// Scenario files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    play: Play,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    out: Out,
    /// Run again whenever a scenario, an include or a sheet is saved, and show what moved
    #[arg(long, conflicts_with = "shard")]
    watch: bool,
}

impl Run {
    pub fn execute(self) -> Result<Answer, Trouble> {
        let (start, effort) = (Instant::now(), self.sampling.effort(&self.play));
        if self.watch {
            return self.watch(&effort);
        }
        self.run(&self.load()?, &effort, start, |_| Ok(())).map(|()| Answer::Done)
    }

    fn load(&self) -> Result<Vec<Scenario>, Trouble> {
        let flags = &self.play.overrides;
        inputs::scenarios(&self.paths, &flags.encounters, &flags.all(), self.sampling.question.as_deref())
    }

    fn run(
        &self,
        scenarios: &[Scenario],
        effort: &Effort,
        start: Instant,
        see: impl FnMut(&Digest) -> Result<(), Trouble> + Send,
    ) -> Result<(), Trouble> {
        let job = &Job {
            question: self.sampling.question.clone(),
            ..Job::new(flags::command(effort.seed), scenarios, effort)
        };
        let to = &self.out.destination(&self.paths[0], self.sampling.folder(""), scenarios);
        let task = Task {
            job,
            slate: &Slate::of(scenarios, effort),
            effort,
            to,
            start,
            resumes: false,
            lists_battles: self.sampling.each_battle,
        };
        match self.sampling.shard {
            Some(shard) => task.write_shard(shard, &self.play),
            None => task.publish(see),
        }
    }

    /// Ends only at Ctrl-C, unless a path is wrong from the start.
    fn watch(&self, effort: &Effort) -> Result<Answer, Trouble> {
        let (mut watcher, mut earlier) = (Watcher::new(&self.paths)?, BTreeMap::new());
        let mut show_what_moved = |digest: &Digest| {
            let findings = digest.findings();
            let name = &findings.plan.outline.name;
            let Some(before) = earlier.insert(name.clone(), (findings.battles(), Figures::of(findings)))
            else {
                return Ok(());
            };
            let mut moved = [Comparison::independent(name, [&before, &earlier[name]])];
            compare::judge(&mut moved, FALSE_ALARMS_WHILE_WATCHING);
            if digest.is_in_list && moved[0].moved().is_empty() {
                return Ok(());
            }
            terminal::summarize(&format!(
                "{BOLD}What moved in {}{BOLD:#}\n{}\n",
                harmless(&findings.plan.outline.title()),
                comparison::what_moved(&moved[0], terminal::width())
            ))
        };
        loop {
            let (start, loaded) = (Instant::now(), self.load());
            match &loaded {
                Ok(scenarios) => watcher.add(scenarios.iter().flat_map(|scenario| &scenario.sources.files)),
                Err(trouble) => watcher.add(&trouble.sources.files),
            }
            if let Err(trouble) =
                loaded.and_then(|scenarios| self.run(&scenarios, effort, start, &mut show_what_moved))
            {
                terminal::complain(&trouble);
            }
            terminal::mention("Watching for a save. Ctrl-C stops.");
            terminal::mention(&format!("{} was saved.", watcher.wait().display()));
        }
    }
}

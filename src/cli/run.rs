//! The arguments and the output of `skirmish run`, including the loop of `--watch`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use skirmish_analysis::baseline::Figures;
use skirmish_analysis::compare::{self, Comparison};
use skirmish_analysis::job::Job;
use skirmish_lang::Error;

use super::flags::{self, BattleFlags, OutputFlags, SamplingFlags, SavePolicy};
use super::terminal::{self, Terminal};
use super::watch::Watcher;
use super::{ExitStatus, Invocation, summaries};
use crate::commands::run::{self, Request};
use crate::report::comparison;
use crate::report::job_writer::Finished;
use crate::report::text::{BOLD, sanitized};

const FALSE_ALARMS_WHILE_WATCHING: f64 = 0.01;

/// Play each scenario many times, print a summary and write the reports
#[derive(Args)]
#[command(after_help = "Example: skirmish run scenarios/first_duel.toml -n 250k --set units.goblin.hp=14")]
pub struct Run {
    /// Scenario files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    battle_flags: BattleFlags,
    #[command(flatten)]
    sampling: SamplingFlags,
    #[command(flatten)]
    save: SavePolicy,
    #[command(flatten)]
    out: OutputFlags,
    /// Run again whenever a scenario, an include or a sheet is saved, and show what moved
    #[arg(long, conflicts_with = "shard")]
    watch: bool,
}

impl Run {
    pub fn execute(self, invocation: &Invocation) -> Result<ExitStatus, Error> {
        let config = self.sampling.config(&self.battle_flags);
        let request = Request {
            inputs: flags::inputs(self.paths.clone()),
            selection: self.battle_flags.overrides.selection(),
            config,
            filter: self.sampling.filter.clone(),
            save_policy: self.save.path.clone(),
            storage: self
                .sampling
                .storage(&self.battle_flags, self.out.options(invocation.quoted(config.seed)))?,
        };
        if self.watch {
            watch(&request, Watcher::new(&self.paths)?);
        }
        let result = run::run(&request, &Terminal, &mut summaries::print_point)?;
        summaries::print_end(&result, self.sampling.shard, invocation.start).map(|()| ExitStatus::Done)
    }
}

/// The battles and the figures of each scenario's latest run, by name.
type History = BTreeMap<String, (u64, Figures)>;

fn print_what_moved(
    job: &Job,
    Finished { point, findings, .. }: &Finished,
    history: &mut History,
) -> Result<(), Error> {
    let name = &findings.plan.outline.name;
    let Some(before) = history.insert(name.clone(), (findings.battles(), Figures::of(findings))) else {
        return Ok(());
    };
    let mut moved = [Comparison::independent(name, [&before, &history[name]])];
    compare::judge(&mut moved, FALSE_ALARMS_WHILE_WATCHING);
    if job.is_in_list(*point) && moved[0].moved().is_empty() {
        return Ok(());
    }
    terminal::summarize(&format!(
        "{BOLD}What moved in {}{BOLD:#}\n{}\n",
        sanitized(&findings.plan.outline.title()),
        comparison::what_moved(&moved[0], terminal::width())
    ))
}

/// Runs the request again whenever one of its files is saved, until Ctrl-C ends the process.
fn watch(request: &Request, mut watcher: Watcher) -> ! {
    let mut history = History::new();
    let mut print = |job: &Job, finished: Finished| {
        summaries::print_alone(job, &finished)?;
        print_what_moved(job, &finished, &mut history)?;
        summaries::print_encounters(job, &finished)
    };
    loop {
        let start = Instant::now();
        let loaded = run::load(request, &Terminal);
        match &loaded {
            Ok(scenarios) => watcher.add(scenarios.iter().flat_map(|scenario| &scenario.sources.files)),
            Err(error) => watcher.add(error.files()),
        }
        let result = loaded.and_then(|scenarios| run::play(request, &scenarios, &Terminal, &mut print));
        if let Err(error) = result.and_then(|result| summaries::print_end(&result, None, start)) {
            terminal::print_error(&error);
        }
        terminal::mention("Watching for a save. Ctrl-C stops.");
        terminal::mention(&format!("{} was saved.", watcher.wait().display()));
    }
}

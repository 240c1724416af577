use std::cell::Cell;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::flags::{self, Out, Overrides};
use super::{Answer, inputs, terminal};
use crate::analysis::job::Job;
use crate::analysis::{Effort, solution};
use crate::limits;
use crate::number::grouped;
use crate::report::publish::{Digest, Publisher};
use crate::report::text::wrapped;
use crate::report::{odds, page};
use crate::scenario::Trouble;
use crate::sim::{EngineChoice, Obstacle};

const STATES_BETWEEN_NEWS: usize = 1_000_000;

/// Work out the exact odds of a small fight, and write the reports with no sampling error
#[derive(Args)]
#[command(
    after_help = "Example: skirmish solve scenarios/first_duel.toml --set knight_hp=10 --set units.goblin.hp=5"
)]
pub struct Solve {
    /// A scenario file
    file: PathBuf,
    #[command(flatten)]
    overrides: Overrides,
    /// The megabytes that the states may take; the work allowed grows with it
    #[arg(long, value_name = "MB", default_value_t = limits::SOLVING_MEGABYTES, value_parser = parse_megabytes, allow_negative_numbers = true)]
    memory: usize,
    #[command(flatten)]
    out: Out,
}

fn parse_megabytes(text: &str) -> Result<usize, String> {
    let megabytes = text.parse().ok().filter(|own| (1..=limits::MOST_SOLVING_MEGABYTES).contains(own));
    megabytes.ok_or_else(|| {
        format!("write a whole number from 1 to the limit of {}", limits::MOST_SOLVING_MEGABYTES)
    })
}

impl Solve {
    pub fn execute(self) -> Result<Answer, Trouble> {
        let (start, (_, fights)) = (Instant::now(), inputs::fights(&self.file, &self.overrides, None)?);
        let (count, mut scenarios, mut solutions) = (fights.len(), Vec::new(), Vec::new());
        for scenario in fights {
            let told = Cell::new(0);
            let progress = |states: usize| {
                if told.replace(states / STATES_BETWEEN_NEWS) < told.get() {
                    terminal::mention(&format!("{} states so far", grouped(states as u64)));
                }
            };
            match solution::solve(&scenario, self.memory, &progress) {
                Ok(findings) => {
                    solutions.push(findings);
                    scenarios.push(scenario);
                }
                Err(Obstacle::Fault(fault)) => return Err(solution::trouble(&scenario, &fault)),
                Err(obstacle) => terminal::tell(&odds::refusal(&scenario, &obstacle, self.memory)),
            }
        }
        if scenarios.is_empty() {
            return Ok(Answer::No);
        }

        let effort =
            Effort { battles: Some(0), seed: 1, engine: EngineChoice::Auto, detail: 0, precision: None };
        let job = Job::new(flags::command(effort.seed), &scenarios, &effort);
        let (to, width) = (self.out.destination(&self.file, "solve", &scenarios), terminal::width());
        let mut publisher = Publisher::begin(&job, &to, Vec::new())?;
        if let [only] = &solutions[..] {
            let answer = odds::answer(only);
            terminal::summarize(&(wrapped(&answer, width) + "\n"))?;
            publisher.sections.push(page::notes([&answer]));
        }
        for (at, findings) in solutions.into_iter().enumerate() {
            let digest = Digest::new(&job, at, findings, width);
            terminal::summarize(digest.summary())?;
            terminal::summarize(&publisher.add(digest, width)?)?;
        }
        publisher.finish(width)?;
        terminal::mention(&format!(
            "Solved in {:.2} s. The reports are in {}",
            start.elapsed().as_secs_f64(),
            to.folder.display()
        ));
        if scenarios.len() == count {
            return Ok(Answer::Done);
        }
        terminal::tell(&format!(
            "The reports lack the {} of {count} encounters that could not be solved.",
            count - scenarios.len()
        ));
        Ok(Answer::No)
    }
}

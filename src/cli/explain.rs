use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::flags::{self, FalseAlarms, Out, Play};
use super::{Answer, inputs, terminal};
use crate::analysis::explain::{Explainer, Kind};
use crate::analysis::figures::Plan;
use crate::analysis::job::Job;
use crate::number::parse_share;
use crate::report::output::Output;
use crate::report::text::{plural, title};
use crate::report::{explanation, page};
use crate::scenario::Trouble;
use crate::store::manifest::Manifest;

/// A run's battles are shared among about so many changes.
const SHARE_OF_A_RUN: u64 = 20;
const FEWEST_BATTLES: u64 = 1_000;

/// Rank the numbers and the moves that decide a fight
#[derive(Args)]
#[command(
    after_help = "Example: skirmish explain scenarios/first_duel.toml --figure metrics.rounds.mean",
    mut_arg("battles", |flag| flag.help("How many battles to play of each change [default: a twentieth of the file's `battles`, or 50k]")),
)]
pub struct Explain {
    /// The scenario
    file: PathBuf,
    /// The figure to explain [default: the first team's win rate]
    #[arg(long, value_name = "FIGURE")]
    figure: Option<String>,
    /// How far each number is moved, down and up; a whole number moves by 1 at least
    #[arg(long, value_name = "SHARE", default_value = "10%", value_parser = parse_step)]
    step: f64,
    /// Try only these kinds of change
    #[arg(long, value_enum, value_name = "KIND", value_delimiter = ',')]
    only: Vec<Kind>,
    #[command(flatten)]
    false_alarms: FalseAlarms,
    #[command(flatten)]
    play: Play,
    #[command(flatten)]
    out: Out,
}

fn parse_step(text: &str) -> Result<f64, String> {
    parse_share(text)
        .filter(|step| *step > 0.0 && *step < 1.0)
        .ok_or("write a percentage above 0 and below 100, such as 25%".into())
}

impl Explain {
    pub fn execute(self) -> Result<Answer, Trouble> {
        let (start, effort, width) = (Instant::now(), self.play.effort(), terminal::width());
        let (draft, scenario) = &inputs::one(&self.file, &self.play.overrides, None)?;
        let (name, scenarios, usual) =
            (&scenario.rules().name, std::slice::from_ref(scenario), effort.battles(scenario.rules()));
        let battles = effort.battles.unwrap_or((usual / SHARE_OF_A_RUN).max(FEWEST_BATTLES.min(usual)));
        let figure =
            self.figure.unwrap_or_else(|| Plan::new(&scenario.stages).outcome_rates().swap_remove(0));
        let (to, job) = (
            self.out.destination(&self.file, "explain", scenarios),
            Job::new(flags::command(effort.seed), scenarios, &effort),
        );
        let mut output = Output::begin(&to, vec![explanation::heading()], &[])?;
        let explainer = Explainer {
            draft: &draft.overridden(&scenario.overrides, &mut Vec::new()),
            scenario,
            figure: &figure,
            step: self.step,
        };
        let levers = explainer.levers(&self.only);
        let (changes, total) =
            (plural(levers.len() as u64, "change"), battles.saturating_mul(levers.len() as u64 + 1));
        let found = terminal::with_progress(name, Some(total), |progress| {
            explainer.explain(levers, &effort, battles, self.false_alarms.rate, progress)
        })?;
        let extent =
            format!("{changes}, each on the same {}, seed {}", plural(battles, scenario.noun()), effort.seed);
        terminal::summarize(
            &(title(&scenario.title(), &extent, &job.overrides, width) + &explanation::render(&found, width)),
        )?;
        found
            .effects
            .iter()
            .try_for_each(|effect| output.add("effects", &[&explanation::fields(name, effect)]))?;
        output.finish(
            &page::document(&format!("What decides {name}"), &job, explanation::section(&found)),
            Manifest::new(&job),
        )?;
        terminal::mention_reports(total, start, &to.folder);
        Ok(Answer::Done)
    }
}

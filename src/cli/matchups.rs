use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::flags::{self, FalseAlarms, Out, Play};
use super::{Answer, inputs, terminal};
use crate::analysis::job::Job;
use crate::analysis::matchups::{Field, Organizer};
use crate::analysis::standings::Standings;
use crate::report::output::Output;
use crate::report::text::title;
use crate::report::{league, page};
use crate::scenario::Trouble;
use crate::store::manifest::Manifest;

const BATTLES_A_PAIR: u64 = 10_000;

/// Play every team, line-up or tagged unit against every other, from both sides
#[derive(Args)]
#[command(
    after_help = "Example: skirmish matchups scenarios/roster.toml --tag monster",
    mut_arg("battles", |flag| flag.help("How many battles to play of each pair, half from each side [default: 10k]")),
)]
pub struct Matchups {
    /// The scenario. By default its teams are the entrants
    file: PathBuf,
    /// Enter each unit with this tag
    #[arg(long, value_name = "TAG")]
    tag: Option<String>,
    /// How many copies of a tagged unit fight [default: 1, or with --against as many as the file draws]
    #[arg(long, value_name = "N", requires = "tag", value_parser = clap::value_parser!(u64).range(1..=crate::limits::UNITS as u64))]
    count: Option<u64>,
    /// Enter a unit, or a line-up as in mages=mage,mage,knight
    #[arg(long = "entrant", value_name = "[NAME=]UNITS", conflicts_with = "tag")]
    entrants: Vec<String>,
    /// Play each entrant against this team only
    #[arg(long, value_name = "TEAM")]
    against: Option<String>,
    #[command(flatten)]
    false_alarms: FalseAlarms,
    #[command(flatten)]
    play: Play,
    #[command(flatten)]
    out: Out,
}

impl Matchups {
    pub fn execute(self) -> Result<Answer, Trouble> {
        let (start, effort, width) = (Instant::now(), self.play.effort(), terminal::width());
        let (draft, scenario) = &match self.tag.is_some() || !self.entrants.is_empty() {
            true => inputs::file_or_one(&self.file, &self.play.overrides)?,
            false => inputs::one(&self.file, &self.play.overrides, None)?,
        };
        let (name, scenarios, battles) = (
            &scenario.rules().name,
            std::slice::from_ref(scenario),
            effort.battles.unwrap_or(BATTLES_A_PAIR).max(2),
        );
        let field = match &self.tag {
            Some(tag) => Field::Tagged(tag, self.count),
            None if self.entrants.is_empty() => Field::Teams,
            None => Field::LineUps(&self.entrants),
        };
        let organizer = Organizer::new(
            &draft.overridden(&scenario.overrides, &mut Vec::new()),
            scenario,
            field,
            self.against.as_deref(),
        )?;
        let (to, job) = (
            self.out.destination(&self.file, "matchups", scenarios),
            Job::new(flags::command(effort.seed), scenarios, &effort),
        );
        let mut output = Output::begin(
            &to,
            league::headings(&self.against.map_or(organizer.entrants.clone(), |team| vec![team])),
            &[],
        )?;
        let total = battles.saturating_mul(organizer.pairs().len() as u64);
        let found = terminal::with_progress(name, Some(total), |progress| {
            organizer.play(&effort, battles, progress)
        })?;
        let standings = Standings::new(&found, self.false_alarms.rate);
        terminal::summarize(
            &(title(&scenario.title(), &league::extent(&found), &job.overrides, width)
                + &league::render(&found, &standings, width)),
        )?;
        league::write(&mut output, name, &found, &standings)?;
        output.finish(
            &page::document(&format!("Matchups in {name}"), &job, league::section(&found, &standings)),
            Manifest::new(&job),
        )?;
        terminal::mention_reports(total, start, &to.folder);
        Ok(Answer::Done)
    }
}

//! The arguments and the output of `skirmish skill`.

use std::path::PathBuf;

use clap::Args;
use skirmish_lang::Error;

use super::flags::{BattleFlags, OutputFlags, SavePolicy};
use super::terminal::{self, Terminal};
use super::{ExitStatus, Invocation};
use crate::commands::Input;
use crate::commands::skill::{Measured, Request, skill};
use crate::report::text::{DIM, plural, title, wrapped};
use crate::report::{self, players};

/// Show how much skill matters in a fight, and what the best player does differently
#[derive(Args)]
#[command(
    after_help = "Example: skirmish skill scenarios/dice_duel.toml",
    mut_arg("battles", |flag| flag.help("How many battles to play at each level of skill [default: the file's `battles`, up to 100k]")),
)]
pub struct Skill {
    /// The scenario
    file: PathBuf,
    /// The team whose skill to vary [default: the first that has a `player`, or else the first]
    #[arg(long, value_name = "NAME")]
    team: Option<String>,
    /// The figure to show [default: that team's win rate, or a campaign's rate of `cleared`]
    #[arg(long, value_name = "FIGURE")]
    figure: Option<String>,
    #[command(flatten)]
    battle_flags: BattleFlags,
    #[command(flatten)]
    save: SavePolicy,
    #[command(flatten)]
    out: OutputFlags,
}

fn summary(Measured { scenario, job, report }: &Measured) -> String {
    let width = terminal::width();
    let extent =
        format!("{} at each level of skill, seed {}", plural(report.battles, scenario.noun()), job.seed);
    let of_players = players::of_job(job)
        .into_iter()
        .map(|words| format!("{DIM}{}{DIM:#}\n", wrapped(&words, width).trim_end()));
    title(&scenario.title(), &extent, &job.overrides, width)
        + &report::skill::render(report, scenario.noun(), &job.scenarios[0].replay, width)
        + &String::from_iter(of_players)
}

impl Skill {
    pub fn execute(self, invocation: &Invocation) -> Result<ExitStatus, Error> {
        let config = self.battle_flags.config();
        let request = Request {
            input: Input::Path(self.file),
            selection: self.battle_flags.overrides.selection(),
            config,
            team: self.team,
            figure: self.figure,
            save_policy: self.save.path,
            reports: self.out.options(invocation.quoted(config.seed)),
        };
        terminal::conclude(skill(&request, &Terminal)?, invocation.start, summary).map(|_| ExitStatus::Done)
    }
}

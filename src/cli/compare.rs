//! The arguments and the output of `skirmish compare`.

use std::path::PathBuf;

use clap::Args;
use skirmish_lang::Error;
use skirmish_lang::scenario::Override;

use super::flags::{BattleFlags, FalseAlarms, OutputFlags};
use super::terminal::{self, Terminal};
use super::{ExitStatus, Invocation};
use crate::commands::compare::{Request, compare};
use crate::commands::{Input, Selection};

/// Say what differs between two versions of a fight, beyond noise
#[derive(Args)]
#[command(after_help = "Example: skirmish compare scenarios/first_duel.toml --set units.goblin.hp=14")]
pub struct Compare {
    /// A scenario file, a folder of them, or a folder of reports
    a: PathBuf,
    /// The same, after the change; --set and --variant apply to this side only, and --best to both [default: A]
    b: Option<PathBuf>,
    #[command(flatten)]
    battle_flags: BattleFlags,
    #[command(flatten)]
    false_alarms: FalseAlarms,
    #[command(flatten)]
    out: OutputFlags,
}

impl Compare {
    pub fn execute(self, invocation: &Invocation) -> Result<ExitStatus, Error> {
        let changed = self.battle_flags.overrides.selection();
        let is_best = |change: &&Override| matches!(change, Override::Best(_));
        let for_both = Vec::from_iter(changed.overrides.iter().filter(is_best).cloned());
        if self.b.is_none() && changed.overrides == for_both {
            return Err(Error::general(
                "there is nothing to compare it with",
                "give a second file or folder, or a --set or --variant",
            ));
        }
        let unchanged = Selection { overrides: for_both, ..changed.clone() };
        let config = self.battle_flags.config();
        let request = Request {
            sides: [
                (Input::Path(self.a.clone()), unchanged),
                (Input::Path(self.b.unwrap_or(self.a)), changed),
            ],
            config,
            false_alarms: self.false_alarms.rate,
            reports: Some(self.out.options(invocation.quoted(config.seed))),
        };
        terminal::conclude(compare(&request, &Terminal)?, invocation.start, |compared| {
            compared.summary(terminal::width())
        })?;
        Ok(ExitStatus::Done)
    }
}

//! The arguments and the output of `skirmish show`.

use std::path::PathBuf;

use clap::Args;
use skirmish_lang::Error;

use super::ExitStatus;
use super::flags::Overrides;
use super::terminal::{self, Terminal};
use crate::commands::Input;
use crate::commands::show::{Request, show};

/// Print a scenario, or one part of it, as it is after include, sheets, overrides and like
#[derive(Args)]
#[command(after_help = "Example: skirmish show scenarios/first_duel.toml units.goblin")]
pub struct Show {
    /// A scenario file
    file: PathBuf,
    /// The part to print, as in units.goblin, teams.heroes or "units.*.hp"; a bare name is a param
    path: Option<String>,
    /// Print one file that needs no other, with `like` and [variants] kept, so that overrides act as on FILE
    #[arg(long, conflicts_with = "path")]
    standalone: bool,
    #[command(flatten)]
    overrides: Overrides,
}

impl Show {
    pub fn execute(self) -> Result<ExitStatus, Error> {
        let request = Request {
            input: Input::Path(self.file),
            selection: self.overrides.selection(),
            path: self.path,
            is_standalone: self.standalone,
        };
        terminal::print(&show(&request, &Terminal)?).map(|()| ExitStatus::Done)
    }
}

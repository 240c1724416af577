use std::path::PathBuf;

use clap::Args;

use super::flags::Overrides;
use super::{Answer, inputs, terminal};
use crate::analysis::shown;
use crate::limits;
use crate::number::grouped;
use crate::report::toml;
use crate::scenario::Trouble;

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
    pub fn execute(self) -> Result<Answer, Trouble> {
        let (draft, fights) = inputs::fights(&self.file, &self.overrides, None)?;
        let (scenario, overrides) = (&fights[0], self.overrides.all());
        let is_list = draft.is_list_of_fights() && self.overrides.encounters.is_empty();
        if fights.len() > 1 && !is_list || is_list && self.path.is_none() && !overrides.is_empty() {
            return Err(Trouble::general(
                "this shows a list of fights as it is written, or one encounter with any overrides",
                "pick one with --encounter NAME",
            ));
        }
        let text = toml::document(&match &self.path {
            Some(path) => shown::part(&draft, if is_list { &overrides } else { &scenario.overrides }, path)?,
            None if is_list => shown::list_of_fights(&draft, scenario),
            None if self.standalone => shown::standalone(&draft, scenario),
            None => shown::resolved(&draft, scenario),
        });
        if self.standalone && text.len() as u64 > limits::FILE_BYTES {
            let limit = grouped(limits::FILE_BYTES);
            let message = format!("as one file, this scenario is larger than the limit of {limit} bytes");
            return Err(Trouble::general(message, "copy its files as they are"));
        }
        terminal::print(&text).map(|()| Answer::Done)
    }
}

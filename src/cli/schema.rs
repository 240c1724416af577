//! The arguments and the output of `skirmish schema`.

use std::path::PathBuf;

use clap::Args;
use skirmish_lang::Error;

use super::{ExitStatus, terminal};
use crate::commands;
use crate::report::schema;

/// Print the format's JSON Schema, with which an editor completes, explains and checks keys
#[derive(Args)]
#[command(after_help = "To use it, begin a scenario with this line:\n#:schema ./skirmish.schema.json\n\n\
    Example: skirmish schema --out skirmish.schema.json")]
pub struct Schema {
    /// Write it to this file, as UTF-8 in any shell
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Schema {
    pub fn execute(self) -> Result<ExitStatus, Error> {
        let Some(path) = &self.out else {
            return terminal::print(&schema::document()).map(|()| ExitStatus::Done);
        };
        commands::schema::write(path)?;
        terminal::mention(&format!("The schema is in {}", path.display()));
        Ok(ExitStatus::Done)
    }
}

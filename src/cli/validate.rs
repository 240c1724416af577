//! The arguments and the output of `skirmish validate`.

use std::path::PathBuf;

use clap::Args;
use skirmish_lang::Error;

use super::flags::{self, Overrides};
use super::{ExitStatus, terminal};
use crate::commands::validate::validate;
use crate::report::text::{BAD, GOOD, plural, sanitized};

/// Show all of a file's errors, and warn of what is legal but suspect
#[derive(Args)]
#[command(after_help = "Example: skirmish validate scenarios")]
pub struct Validate {
    /// Scenario files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

impl Validate {
    pub fn execute(self) -> Result<ExitStatus, Error> {
        let mut status = ExitStatus::Done;
        for file in validate(&flags::inputs(self.paths), &self.overrides.selection())? {
            file.fights.iter().for_each(terminal::print_error);
            let errors = file.problems().filter(|problem| problem.is_error()).count() as u64;
            let verdict = match (errors, file.problems().count() as u64) {
                (0, 0) => format!("{GOOD}ok{GOOD:#}"),
                (0, warnings) => format!("{GOOD}ok{GOOD:#}, with {}", plural(warnings, "warning")),
                _ => format!("{BAD}{}{BAD:#}", plural(errors, "error")),
            };
            terminal::summarize(&format!("{}: {verdict}\n", sanitized(&file.path.display().to_string())))?;
            if errors > 0 {
                status = ExitStatus::Refused;
            }
        }
        Ok(status)
    }
}

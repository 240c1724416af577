//! The arguments and the output of `skirmish completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use skirmish_lang::Error;

use super::{Arguments, ExitStatus, terminal};

/// Print a script with which a shell completes commands and flags
#[derive(Args)]
#[command(after_help = "Example: skirmish completions bash > skirmish.bash")]
pub struct Completions {
    /// The shell that will read it
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<ExitStatus, Error> {
        // The script is buffered because `clap_complete` panics if a write fails, as it does on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "skirmish", &mut script);
        terminal::print(&String::from_utf8_lossy(&script)).map(|()| ExitStatus::Done)
    }
}

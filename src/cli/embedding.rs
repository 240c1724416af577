//! Serves the Python package, which carries the command. It is no part of the API, and any release may change it.

use std::ffi::OsString;

use clap::CommandFactory;
use clap::parser::ValueSource;

use super::Arguments;
pub use super::run;

/// The words of one command line, sorted into positionals and flags by the command's own parser.
#[derive(Default)]
pub struct Words {
    /// The words that belong to no flag.
    pub positionals: Vec<OsString>,
    /// Each flag that was given, by its long name and in the order of the help, with its values as they were
    /// written. A switch has no values.
    pub flags: Vec<(String, Vec<OsString>)>,
}

/// Parses arguments as [`run`] does, but runs nothing. If they are wrong or ask for help, it prints what `run`
/// would print, and returns the exit status as the error.
pub fn parse(arguments: Vec<OsString>) -> Result<Words, u8> {
    let mut program = Arguments::command();
    let matches = program.try_get_matches_from_mut(arguments).map_err(|help_or_error| {
        // There is nowhere left to report that this failed.
        let _ = help_or_error.print();
        help_or_error.exit_code() as u8
    })?;
    let (name, matches) = matches.subcommand().expect("the parser requires a command");
    let command = program.find_subcommand(name).expect("the parser found this command");

    let mut words = Words::default();
    for argument in command.get_arguments() {
        let id = argument.get_id().as_str();
        let is_given = matches.ids().any(|known| known == id)
            && matches.value_source(id) == Some(ValueSource::CommandLine);
        if !is_given {
            continue;
        }
        let written = matches.get_raw(id).filter(|_| argument.get_action().takes_values());
        let values = written.into_iter().flatten().map(OsString::from);
        match argument.get_long() {
            Some(long) => words.flags.push((format!("--{long}"), values.collect())),
            None => words.positionals.extend(values),
        }
    }
    Ok(words)
}

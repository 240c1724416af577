use std::path::PathBuf;

use clap::Args;

use super::{Answer, terminal};
use crate::report::schema;
use crate::scenario::Trouble;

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
    pub fn execute(self) -> Result<Answer, Trouble> {
        let Some(path) = &self.out else {
            return terminal::print(&schema::document()).map(|()| Answer::Done);
        };
        let refusal = |cause: String| {
            Trouble::general(format!("cannot write {}: {cause}", path.display()), "choose another file")
        };
        if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) {
            return Err(refusal("the schema is JSON, and would replace a scenario".into()));
        }
        std::fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| crate::file::replace(path, schema::document().as_bytes()))
            .map_err(|error| refusal(error.to_string()))?;
        terminal::mention(&format!("The schema is in {}", path.display()));
        Ok(Answer::Done)
    }
}

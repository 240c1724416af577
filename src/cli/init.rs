//! The arguments and the output of `skirmish init`.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::PossibleValuesParser;
use skirmish_lang::Error;
use skirmish_lang::scenario::Hints;

use super::ExitStatus;
use super::terminal::{self, Terminal};
use crate::commands::init::{self, typed};
use crate::report::generated_scenario;
use crate::report::text::{plural, wrapped};
use crate::templates;

/// Write a commented scenario to start from: a template, or one that reads your game's own table or RPG Maker project
#[derive(Args)]
#[command(after_help = "Example: skirmish init fight.toml --template pet_battle")]
pub struct Init {
    /// The scenario to write; nothing that is already there is replaced
    #[arg(required_unless_present = "list")]
    file: Option<PathBuf>,
    /// The shipped scenario to start from
    #[arg(long, value_name = "NAME", default_value = "first_duel", value_parser = PossibleValuesParser::new(templates::names()))]
    template: String,
    /// Describe each template, and write nothing
    #[arg(long, conflicts_with_all = ["file", "template", "from"])]
    list: bool,
    /// Start from the folder of an RPG Maker MV or MZ project, or from a game's own table of enemies: a .csv, .tsv,
    /// .xlsx, .xls, .ods or .json file
    #[arg(long, value_name = "PATH", conflicts_with = "template")]
    from: Option<PathBuf>,
    /// The table's column of hp, by its header, or by its letter as in @C [default: a guess]
    #[arg(long, value_name = "COLUMN", requires = "from")]
    hp: Option<String>,
    /// The sheet of the workbook, or the key of the JSON file [default: the first with a column of hp]
    #[arg(long, value_name = "NAME", requires = "from")]
    sheet: Option<String>,
    /// The table's encoding, such as windows-1252, shift_jis or gbk [default: UTF-8]
    #[arg(long, value_name = "NAME", requires = "from")]
    encoding: Option<String>,
}

impl Init {
    fn start_from_table(&self, file: &Path, table: &Path) -> Result<ExitStatus, Error> {
        let hints =
            Hints { hp: self.hp.as_deref(), tab: self.sheet.as_deref(), encoding: self.encoding.as_deref() };
        let (guess, first_fight) = init::from_table(table, &hints, file, &Terminal)?;
        let width = terminal::width();
        let file = typed(file);
        let units = plural(guess.names.len() as u64, "unit");
        let guesses = generated_scenario::guesses(&guess);
        let guesses: String =
            guesses.iter().map(|sentence| textwrap::indent(&wrapped(sentence, width - 2), "  ")).collect();
        terminal::summarize(&format!(
            "{}{guesses}{}\nRead it, change it, and try:\n  skirmish run {file}\n  skirmish {} 1\n",
            wrapped(
                &format!("Wrote {file}, which reads {units} from {}. These are guesses:", table.display()),
                width
            ),
            wrapped("The hero and the attack in it are stand-ins for your game's rules.", width),
            first_fight.replay_command(1).trim_start_matches("skirmish "),
        ))?;
        Ok(ExitStatus::Done)
    }

    fn start_from_project(&self, file: &Path, project: &Path) -> Result<ExitStatus, Error> {
        if self.hp.is_some() || self.sheet.is_some() || self.encoding.is_some() {
            return Err(Error::general(
                "--hp, --sheet and --encoding are for a table, and this is a project",
                "leave them out",
            ));
        }
        let (overview, dungeons) = init::from_project(project, file, &Terminal)?;
        let file = typed(file);
        let troops = plural(overview.encounters.len() as u64, "troop");
        let mut written = format!("Wrote {file}, which reads {troops} from {}.", project.display());
        let mut commands = format!("  skirmish run {file}\n");
        if let Some(first) = dungeons.first() {
            let maps = plural(dungeons.len() as u64, "map");
            let folder = first.with_file_name("");
            written += &format!(" {} has a campaign for each map with encounters: {maps}.", folder.display());
            commands += &format!("  skirmish run {}\n", typed(first));
        }
        terminal::summarize(&format!(
            "{}\nRead it, change it, and try:\n{commands}",
            wrapped(&written, terminal::width())
        ))?;
        Ok(ExitStatus::Done)
    }

    pub fn execute(self) -> Result<ExitStatus, Error> {
        let width = terminal::width();
        let Some(file) = &self.file else {
            let entry = |name| {
                format!(
                    "{name}\n{}",
                    textwrap::indent(&wrapped(&templates::description(name), width - 2), "  ")
                )
            };
            return terminal::print(&templates::names().map(entry).collect::<String>())
                .map(|()| ExitStatus::Done);
        };
        if let Some(table) = &self.from {
            return if init::is_project(table) {
                self.start_from_project(file, table)
            } else {
                self.start_from_table(file, table)
            };
        }
        let written: Vec<_> = init::from_template(&self.template, file)?
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        let others: Vec<_> = templates::names().filter(|name| *name != self.template).collect();
        let file = typed(file);
        terminal::summarize(&format!(
            "{}\nRead it, change it, and try:\n  skirmish run {file}\n  skirmish replay {file} --battle 1\n\n{}",
            wrapped(&format!("Wrote {} from the template {}.", written.join(", "), self.template), width),
            wrapped(&format!("Other templates, for --template: {}.", others.join(", ")), width),
        ))?;
        Ok(ExitStatus::Done)
    }
}

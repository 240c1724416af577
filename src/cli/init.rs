use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::PossibleValuesParser;

use super::{Answer, inputs, terminal};
use crate::analysis::{encounters, shell_word};
use crate::report;
use crate::report::starter::Source;
use crate::report::text::{harmless, plural, wrapped};
use crate::scenario::{Draft, Hints, Trouble, guess, templates};
use crate::store::starter;

/// Write a commented scenario to start from: a template, or one that reads your game's own table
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
    /// Start from a game's own table of enemies: a .csv, .tsv, .xlsx, .xls, .ods or .json file
    #[arg(long, value_name = "TABLE", conflicts_with = "template")]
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

fn typed(path: &Path) -> String {
    shell_word(&harmless(&path.display().to_string()))
}

/// The table's path as the scenario must write it, with the `/` that every system reads.
fn path_from(scenario: &Path, table: &Path) -> String {
    let real =
        |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or(path.to_owned());
    let folder = scenario.with_file_name("");
    let relative = match folder.as_os_str().is_empty() && table.is_relative() {
        true => Some(table.to_owned()),
        false => pathdiff::diff_paths(real(table), real(&folder.join("."))),
    };
    relative.unwrap_or_else(|| real(table)).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl Init {
    fn start_from_table(&self, file: &Path, table: &Path) -> Result<Answer, Trouble> {
        let encoding = self.encoding.as_deref();
        let guess = guess(table, &Hints { hp: self.hp.as_deref(), tab: self.sheet.as_deref(), encoding })?;
        let source = Source { file: &path_from(file, table), encoding };
        starter::write(&[(
            file.to_owned(),
            report::starter::scenario(&guess, &source, &typed(file)).into_bytes(),
        )])?;
        let checked = Draft::read(file).and_then(|draft| encounters::fights(&draft, &[], &[], None));
        let advice = Some(format!("{} was written, and needs that change before it runs.", file.display()));
        let fights = checked.map_err(|trouble| Trouble { advice, ..trouble })?;
        fights.iter().for_each(inputs::warn);

        let (width, file) = (terminal::width(), typed(file));
        let units = plural(guess.names.len() as u64, "unit");
        let guesses = report::starter::guesses(&guess);
        let guesses: String =
            guesses.iter().map(|own| textwrap::indent(&wrapped(own, width - 2), "  ")).collect();
        terminal::summarize(&format!(
            "{}{guesses}{}\nRead it, change it, and try:\n  skirmish run {file}\n  skirmish {} 1\n",
            wrapped(
                &format!("Wrote {file}, which reads {units} from {}. These are guesses:", table.display()),
                width
            ),
            wrapped("The hero and the attack in it are stand-ins for your game's rules.", width),
            fights[0].replay_command(1).trim_start_matches("skirmish "),
        ))?;
        Ok(Answer::Done)
    }

    pub fn execute(self) -> Result<Answer, Trouble> {
        let width = terminal::width();
        let Some(file) = &self.file else {
            let entry = |name| {
                format!(
                    "{name}\n{}",
                    textwrap::indent(&wrapped(&templates::description(name), width - 2), "  ")
                )
            };
            return terminal::print(&templates::names().map(entry).collect::<String>())
                .map(|()| Answer::Done);
        };
        if let Some(table) = &self.from {
            return self.start_from_table(file, table);
        }
        let files = templates::files(&self.template, file, typed);
        let written: Vec<_> = starter::write(&files)?.iter().map(|path| path.display().to_string()).collect();
        let others: Vec<_> = templates::names().filter(|name| *name != self.template).collect();
        let file = typed(file);
        terminal::summarize(&format!(
            "{}\nRead it, change it, and try:\n  skirmish run {file}\n  skirmish replay {file} --battle 1\n\n{}",
            wrapped(&format!("Wrote {} from the template {}.", written.join(", "), self.template), width),
            wrapped(&format!("Other templates, for --template: {}.", others.join(", ")), width),
        ))?;
        Ok(Answer::Done)
    }
}

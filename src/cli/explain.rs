//! The arguments and the output of `skirmish explain`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use skirmish_analysis::explain::Kind;
use skirmish_base::number::parse_share;
use skirmish_lang::Error;

use super::flags::{BattleFlags, FalseAlarms, OutputFlags};
use super::terminal::{self, Terminal};
use super::{ExitStatus, Invocation};
use crate::commands::Input;
use crate::commands::explain::{Explained, Request, explain};
use crate::report::explanation;
use crate::report::text::{plural, title};

/// Rank the numbers and the moves that decide a fight
#[derive(Args)]
#[command(
    after_help = "Example: skirmish explain scenarios/first_duel.toml --figure metrics.rounds.mean",
    mut_arg("battles", |flag| flag.help("How many battles to play of each change [default: a twentieth of the file's `battles`, or 50k]")),
)]
pub struct Explain {
    /// The scenario
    file: PathBuf,
    /// The figure to explain [default: the first team's win rate]
    #[arg(long, value_name = "FIGURE")]
    figure: Option<String>,
    /// How far each number is moved, down and up; a whole number moves by 1 at least
    #[arg(long, value_name = "SHARE", default_value = "10%", value_parser = parse_step)]
    step: f64,
    /// Try only these kinds of change
    #[arg(long, value_parser = kind_parser(), value_name = "KIND", value_delimiter = ',')]
    only: Vec<Kind>,
    #[command(flatten)]
    false_alarms: FalseAlarms,
    #[command(flatten)]
    battle_flags: BattleFlags,
    #[command(flatten)]
    out: OutputFlags,
}

fn parse_step(text: &str) -> Result<f64, String> {
    parse_share(text)
        .filter(|step| *step > 0.0 && *step < 1.0)
        .ok_or("write a percentage above 0 and below 100, such as 25%".into())
}

fn kind_parser() -> impl TypedValueParser<Value = Kind> {
    let names = PossibleValuesParser::new(
        Kind::ALL.map(|kind| PossibleValue::new(kind.name()).help(kind.description())),
    );
    names
        .try_map(|name| Kind::ALL.into_iter().find(|kind| kind.name() == name).ok_or("there is no such kind"))
}

fn summary(Explained { scenario, job, changes, explanation }: &Explained) -> String {
    let width = terminal::width();
    let battles = plural(explanation.battles, scenario.noun());
    let extent = format!("{}, each on the same {battles}, seed {}", plural(*changes, "change"), job.seed);
    title(&scenario.title(), &extent, &job.overrides, width) + &explanation::render(explanation, width)
}

impl Explain {
    pub fn execute(self, invocation: &Invocation) -> Result<ExitStatus, Error> {
        let config = self.battle_flags.config();
        let request = Request {
            input: Input::Path(self.file),
            selection: self.battle_flags.overrides.selection(),
            config,
            figure: self.figure,
            step: self.step,
            kinds: self.only,
            false_alarms: self.false_alarms.rate,
            reports: self.out.options(invocation.quoted(config.seed)),
        };
        terminal::conclude(explain(&request, &Terminal)?, invocation.start, summary).map(|_| ExitStatus::Done)
    }
}

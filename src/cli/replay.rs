use std::path::PathBuf;

use clap::Args;

use super::flags::Play;
use super::{Answer, inputs, terminal};
use crate::analysis::happened::{Happened, Line};
use crate::analysis::story::{self, Audience};
use crate::analysis::{Effort, Scenario};
use crate::lower::Options;
use crate::number::{grouped, parse_battles};
use crate::report::story::Narrator;
use crate::report::text::{harmless, plural};
use crate::scenario::Trouble;

/// A battle that is stopped for never ending would otherwise fill the screen for minutes.
const MOST_LINES: u64 = 200_000;

/// Tell the story of one battle, the very one that `run` played
#[derive(Args)]
#[command(
    after_help = "Example: skirmish replay scenarios/first_duel.toml --where \"won(monsters) and round < 6\" --why"
)]
pub struct Replay {
    /// The scenario
    file: PathBuf,
    /// The battle's number [default: 1]
    #[arg(long, value_name = "I", value_parser = parse_battles, allow_negative_numbers = true)]
    battle: Option<u64>,
    /// Find the first battle, among -n of them, at whose end this is true
    #[arg(long = "where", value_name = "FORMULA", conflicts_with = "battle")]
    question: Option<String>,
    /// Also show each draw, refusal and step of damage
    #[arg(long)]
    why: bool,
    /// Before each decision, show each outcome's chance from there
    #[arg(long)]
    odds: bool,
    /// Write JSON Lines, one object for each thing that happens
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    play: Play,
}

struct Page {
    narrator: Option<Narrator>,
    why: bool,
    text: String,
    lines: u64,
}

impl Audience for Page {
    fn is_person(&self) -> bool {
        self.narrator.is_some()
    }

    fn hear(&mut self, line: Line) {
        let is_wanted = self.why || !line.happened.is_detail();
        self.lines += u64::from(is_wanted);
        if is_wanted
            && (self.lines <= MOST_LINES
                || matches!(line.happened, Happened::End { .. } | Happened::CampaignEnd { .. }))
        {
            self.text += &match &mut self.narrator {
                Some(narrator) => narrator.text(&line),
                None => serde_json::to_string(&line).unwrap_or_default() + "\n",
            };
        }
    }
}

impl Replay {
    pub fn execute(self) -> Result<Answer, Trouble> {
        let (_, scenario) = &inputs::one(&self.file, &self.play.overrides, self.question.as_deref())?;
        let effort = &self.play.effort();
        let Some(question) = &self.question else {
            return self.tell(scenario, effort, self.battle.unwrap_or(1));
        };
        let battles = effort.battles(scenario.rules());
        let game = scenario.game(&Options::default(), effort.engine, battles)?;
        let found = terminal::with_progress(&scenario.rules().name, Some(battles), |progress| {
            game.find(effort.request(battles), progress)
        });
        match found.map_err(|failure| scenario.trouble(failure, effort.seed))? {
            Some(battle) => self.tell(scenario, effort, battle),
            None => {
                let searched = plural(battles, scenario.noun());
                terminal::tell(&format!(
                    "`{}` is true of none of {searched}. Search further with -n.",
                    harmless(question)
                ));
                Ok(Answer::No)
            }
        }
    }

    fn tell(&self, scenario: &Scenario, effort: &Effort, battle: u64) -> Result<Answer, Trouble> {
        let game = scenario.game(
            &Options { notes: true, stepwise: self.odds, ..Options::default() },
            effort.engine,
            1,
        )?;
        let mut page = Page {
            narrator: (!self.json).then(|| Narrator::new(self.why)),
            why: self.why,
            text: String::new(),
            lines: 0,
        };
        let told = story::tell(&game, &scenario.sources, effort.seed, battle, self.odds, &mut page);
        terminal::print(&page.text)?;
        if page.lines > MOST_LINES + 1 {
            terminal::tell(&format!(
                "The story was cut at the limit of {} lines, of {}.",
                grouped(MOST_LINES),
                grouped(page.lines)
            ));
        }
        told.map(|()| Answer::Done).map_err(|failure| Trouble::new(vec![failure.problem], &scenario.sources))
    }
}

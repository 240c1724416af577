use std::path::PathBuf;

use clap::Args;
use skirmish_analysis::replay::{ReplayEvent, ReplayLine, Viewer};
use skirmish_base::number::{grouped, parse_battles};
use skirmish_lang::Error;

use super::Answer;
use super::flags::Play;
use super::terminal::{self, Terminal};
use crate::commands::Input;
use crate::commands::replay::{self, Battle, Request, Search};
use crate::report::story::Narrator;
use crate::report::text::{plural, sanitized};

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
    filter: Option<String>,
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

impl Viewer for Page {
    fn uses_labels(&self) -> bool {
        self.narrator.is_some()
    }

    fn on_line(&mut self, line: ReplayLine) {
        let is_wanted = self.why || !line.event.is_detail();
        self.lines += u64::from(is_wanted);
        if is_wanted
            && (self.lines <= MOST_LINES
                || matches!(line.event, ReplayEvent::End { .. } | ReplayEvent::CampaignEnd { .. }))
        {
            self.text += &match &mut self.narrator {
                Some(narrator) => narrator.text(&line),
                None => serde_json::to_string(&line).unwrap_or_default() + "\n",
            };
        }
    }
}

impl Replay {
    pub fn execute(self) -> Result<Answer, Error> {
        let request = Request {
            input: Input::Path(self.file),
            selection: self.play.overrides.selection(),
            config: self.play.config(),
            battle: self.filter.clone().map_or(Battle::Number(self.battle.unwrap_or(1)), Battle::FirstWhere),
            with_odds: self.odds,
        };
        let replay = match replay::find(&request, &Terminal)? {
            Search::Found(replay) => replay,
            Search::NotFound { searched, noun } => {
                let filter = sanitized(&self.filter.unwrap_or_default());
                terminal::tell(&format!(
                    "`{filter}` is true of none of {}. Search further with -n.",
                    plural(searched, noun)
                ));
                return Ok(Answer::No);
            }
        };
        let mut page = Page {
            narrator: (!self.json).then(|| Narrator::new(self.why)),
            why: self.why,
            text: String::new(),
            lines: 0,
        };
        let told = replay.run(&mut page);
        terminal::print(&page.text)?;
        if page.lines > MOST_LINES + 1 {
            terminal::tell(&format!(
                "The story was cut at the limit of {} lines, of {}.",
                grouped(MOST_LINES),
                grouped(page.lines)
            ));
        }
        told.map(|()| Answer::Done)
    }
}

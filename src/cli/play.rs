use std::io::{BufRead, IsTerminal};
use std::path::PathBuf;

use clap::Args;
use skirmish_analysis::board::Board;
use skirmish_analysis::happened::{Happened, Line};
use skirmish_analysis::story::{Audience, FUTURES, Ruling};
use skirmish_base::number::parse_battles;
use skirmish_ir::Exit;
use skirmish_lang::Error;
use skirmish_lang::rules::Rules;
use skirmish_sim::Moment;
use skirmish_sim::lower::Pick;

use super::Answer;
use super::flags::Play;
use super::terminal::{self, Terminal};
use crate::commands::Input;
use crate::commands::replay::{PlayRequest, play};
use crate::report::menu;
use crate::report::story::Narrator;
use crate::report::text::{bar, padded, percent, sanitized};

/// Take a team yourself, and choose its moves in the terminal
#[derive(Args)]
#[command(after_help = "Example: skirmish play scenarios/first_duel.toml --seed random", mut_arg("battles", |flag| flag.hide(true)))]
pub struct PlayCommand {
    /// The scenario
    file: PathBuf,
    /// The team to take [default: the first that has a `player`, or else the first]
    #[arg(long, value_name = "NAME")]
    team: Option<String>,
    /// The battle whose dice to start with
    #[arg(long, value_name = "I", default_value = "1", value_parser = parse_battles, allow_negative_numbers = true)]
    battle: u64,
    #[command(flatten)]
    play: Play,
}

struct Person {
    team: String,
    narrator: Narrator,
    can_print: bool,
}

impl Person {
    fn show(&mut self, text: &str) {
        self.can_print = self.can_print && terminal::print(text).is_ok();
    }

    /// Nothing once the input has ended. Piped input is shown, so that the output reads as a game.
    fn ask(&mut self) -> Option<String> {
        self.show("> ");
        let (mut bytes, input) = (Vec::new(), std::io::stdin());
        input.lock().read_until(b'\n', &mut bytes).ok().filter(|read| *read > 0 && self.can_print)?;
        let typed = sanitized(encoding_rs::UTF_8.decode(&bytes).0.trim());
        if !input.is_terminal() {
            self.show(&format!("{typed}\n"));
        }
        Some(typed)
    }

    fn show_odds(&mut self, moment: &mut Moment, board: &Board) -> Result<(), Exit> {
        let (place, mut notes) = (moment.question.place, Vec::new());
        for pick in moment.options {
            let share = moment.odds(Some(*pick), FUTURES)?[Rules::win(board.rules.places[place].team)];
            notes.push(format!("{} {} to win", padded(&bar(share, 10), 10), percent(share, 0)));
        }
        self.show(&menu::options(board, place, moment.options, Some(&notes)));
        Ok(())
    }
}

/// The options that `3`, `slash` or `slash on goblin#2` can mean.
fn meant(typed: &str, options: &[Pick], board: &Board) -> Vec<Pick> {
    if let Ok(number) = typed.parse::<usize>() {
        return Vec::from_iter(number.checked_sub(1).and_then(|at| options.get(at)).copied());
    }
    let spellings = |pick: &Pick| {
        let names = [board.rules.moves[pick.id].name.clone(), board.move_name(pick.id)];
        let target = pick.target.map(|place| &board.names[place.index()]);
        let aimed =
            |name: &String| target.map(|target| [format!("{name} {target}"), format!("{name} on {target}")]);
        Vec::from_iter(names.iter().filter_map(aimed).flatten().chain(names.clone()))
    };
    let matching = |test: &dyn Fn(&String) -> bool| {
        Vec::from_iter(options.iter().copied().filter(|own| spellings(own).iter().any(test)))
    };
    let typed = typed.split_whitespace().collect::<Vec<_>>().join(" ");
    // A label may be typed in any case.
    Some(matching(&|own| *own == typed))
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| matching(&|own| own.to_lowercase() == typed.to_lowercase()))
}

impl Audience for Person {
    fn is_person(&self) -> bool {
        true
    }

    fn hear(&mut self, line: Line) {
        // A pick is secret until it is performed.
        if !line.happened.is_detail() && !matches!(line.happened, Happened::Pick { .. }) {
            let text = self.narrator.text(&line);
            self.show(&text);
        }
    }

    fn rule(&mut self, moment: &mut Moment, board: &Board) -> Result<Ruling, Exit> {
        let (place, options) = (moment.question.place, moment.options);
        if board.rules.teams[board.rules.places[place].team].name != self.team || options.is_empty() {
            return Ok(Ruling::LeaveToPlayer);
        }
        self.show(&(menu::standing(board) + &menu::decision(board, place, options)));
        loop {
            let Some(typed) = self.ask() else {
                self.show("\nThe input has ended, so the game stops here.\n");
                return Ok(Ruling::Quit);
            };
            match (&meant(&typed, options, board)[..], typed.as_str()) {
                ([pick], _) => return Ok(Ruling::Pick(*pick)),
                ([], "") if options.len() == 1 => return Ok(Ruling::Pick(options[0])),
                ([], "auto" | "a") => return Ok(Ruling::LeaveToPlayer),
                ([], "quit" | "q") => {
                    self.show("The game stops here.\n");
                    return Ok(Ruling::Quit);
                }
                ([], "odds" | "o" | "?") => self.show_odds(moment, board)?,
                ([], "" | "help") => self.show(menu::HELP),
                ([], _) => self.show(&format!("`{typed}` is not one of the options. {}", menu::HELP)),
                _ => self.show(
                    "That move has several targets: type the option's number, or add the target's name.\n",
                ),
            }
        }
    }
}

impl PlayCommand {
    pub fn execute(self) -> Result<Answer, Error> {
        let request = PlayRequest {
            input: Input::Path(self.file),
            selection: self.play.overrides.selection(),
            effort: self.play.effort(),
            battle: self.battle,
            team: self.team,
        };
        let (team, battle) = play(&request, &Terminal)?;
        terminal::print(&format!("You play {team}. {}\n", menu::HELP))?;
        let mut person = Person { team, narrator: Narrator::new(false), can_print: true };
        battle.tell(&mut person)?;
        if person.can_print {
            Ok(Answer::Done)
        } else {
            Err(Error::output("cannot write the output", "send it somewhere else"))
        }
    }
}

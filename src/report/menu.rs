//! What a person sees at a decision in `play`.

use skirmish_analysis::board::Board;
use skirmish_base::number::short_text;
use skirmish_lang::rules::{MoveId, PlaceId, StatusId};
use skirmish_sim::lower::{Pick, Reason};
use unicode_width::UnicodeWidthStr;

use super::text::*;

pub const HELP: &str = "Type a number, or a move's name and then its target's.\n\
                        `odds` shows each option's chance to win, `auto` leaves this one to the lookahead,\n\
                        and `quit` stops.\n";

fn statuses(board: &Board, holder: usize) -> String {
    let borne = board.statuses.range((holder, StatusId::FIRST)..(holder + 1, StatusId::FIRST)).map(
        |((_, id), stacks)| {
            let name = board.status_name(*id);
            if *stacks > 1.0 { format!("{name} x{stacks}") } else { name }
        },
    );
    let borne = borne.collect::<Vec<_>>().join(", ");
    if borne.is_empty() { borne } else { format!(" [{borne}]") }
}

/// Every team, with what lies on it and on the whole battle.
pub fn standing(board: &Board) -> String {
    let (rules, first_field) = (board.rules, board.names.len() + 1);
    let unit = |place: PlaceId| {
        let holder = place.index();
        let state = if board.hp[holder] > 0.0 {
            format!("{} hp", short_text(board.hp[holder]))
        } else {
            "fallen".into()
        };
        let text = format!("{} {state}{}", board.names[holder], statuses(board, holder));
        if board.benched[holder] { format!("{DIM}{text} (bench){DIM:#}") } else { text }
    };
    let mut text = String::from("\n");
    for id in rules.teams.ids() {
        let units: Vec<_> =
            rules.places.ids().filter(|place| rules.places[*place].team == id).map(unit).collect();
        text += &format!(
            "{BOLD}{}{BOLD:#}{}: {}\n",
            board.team_name(id),
            statuses(board, first_field + id.index()),
            units.join(", ")
        );
    }
    let everywhere = statuses(board, first_field + rules.teams.len());
    if everywhere.is_empty() { text } else { format!("{text}{BOLD}everywhere{BOLD:#}{everywhere}\n") }
}

fn label(board: &Board, chooser: PlaceId, pick: &Pick) -> String {
    let target = pick
        .target
        .filter(|target| *target != chooser)
        .map(|target| format!(" on {}", board.unit_name(target)));
    format!("{}{}", board.move_name(pick.id), target.unwrap_or_default())
}

/// Numbered, each with its move's description, or with `notes` in place of those.
pub fn options(board: &Board, chooser: PlaceId, picks: &[Pick], notes: Option<&[String]>) -> String {
    let widest = picks.iter().map(|pick| label(board, chooser, pick).width()).max().unwrap_or(0);
    let line = |(at, pick): (usize, &Pick)| {
        let is_first = at == 0 || picks[at - 1].id != pick.id;
        let description =
            if is_first { sanitized(&board.rules.moves[pick.id].description) } else { String::new() };
        let line = format!(
            "  {:>2}  {}  {}",
            at + 1,
            padded(&label(board, chooser, pick), widest),
            notes.map_or(&description, |notes| &notes[at])
        );
        format!("{}\n", line.trim_end())
    };
    picks.iter().enumerate().map(line).collect()
}

pub fn decision(board: &Board, chooser: PlaceId, picks: &[Pick]) -> String {
    let purses: Vec<_> =
        board.purses.iter().map(|(name, amount)| format!("{name} {}", short_text(*amount))).collect();
    let purses = if purses.is_empty() { String::new() } else { format!(" ({})", purses.join(", ")) };
    let refusal = |(id, reason): &(MoveId, Reason)| {
        let why = match reason {
            Reason::Forbidden => "a status forbids it",
            Reason::Cooldown => "it is on cooldown",
            Reason::Spent => "its uses are spent",
            Reason::Cost => "it costs too much",
            Reason::Condition => "its condition does not hold",
            Reason::Chance => "it did not come up this time",
            Reason::NoTarget | Reason::Unwanted => "it has no target",
        };
        format!("{DIM}   -  {}: {why}{DIM:#}\n", board.move_name(*id))
    };
    let refusals: String = board.refused.iter().map(refusal).collect();
    format!(
        "{BOLD}What does {} do?{BOLD:#}{purses}\n{}{refusals}",
        board.unit_name(chooser),
        options(board, chooser, picks, None)
    )
}

//! One battle, or campaign, as a list of what happened.

use skirmish_ir::{Exit, Val};
use skirmish_lang::rules::{Formula, Section};
use skirmish_lang::scenario::Sources;
use skirmish_sim::lower::{Note, Pick, SUSPENDED};
use skirmish_sim::{Ending, Failure, Game, Moment, Onlooker, Seat, Table};

use super::board::Board;
use super::happened::{Happened, Line, Named};
use super::load::titled;

/// Enough to know each chance to about three points.
pub const FUTURES: u64 = 1_000;
const MOST_ODDS: usize = 2_000;

pub enum Ruling {
    LeaveToPlayer,
    Pick(Pick),
    Quit,
}

pub trait Audience {
    fn hear(&mut self, line: Line);

    /// Whether it is told labels in place of names.
    fn is_person(&self) -> bool {
        false
    }

    /// Asked at each decision of a unit that a player controls. An error is a fault in a future.
    fn rule(&mut self, _moment: &mut Moment, _board: &Board) -> Result<Ruling, Exit> {
        Ok(Ruling::LeaveToPlayer)
    }
}

struct Teller<'a> {
    game: &'a Game,
    sources: &'a Sources,
    audience: &'a mut dyn Audience,
    board: Board<'a>,
    battles: u64,
    odds_to_give: usize,
}

fn named(metrics: &[(String, Formula)], seat: &Seat) -> Named {
    metrics
        .iter()
        .zip(seat.metrics())
        .map(|((name, _), value)| (name.clone(), (value + 0.0).into()))
        .collect()
}

/// The game has notes, and with `odds` is stepwise. What happened before a failure is still told.
pub fn tell(
    game: &Game,
    sources: &Sources,
    seed: u64,
    battle: u64,
    odds: bool,
    audience: &mut dyn Audience,
) -> Result<(), Failure> {
    let (rules, mut table) = (&*game.stages[0].rules, Table::new(game));
    let (board, odds_to_give) =
        (Board::new(rules, sources, audience.is_person()), if odds { MOST_ODDS } else { 0 });
    let mut teller = Teller { game, sources, audience, board, battles: 0, odds_to_give };
    let scenario = titled(if teller.audience.is_person() { &rules.label } else { "" }, &rules.name);
    teller.say(Happened::Battle { format: 1, scenario, seed, battle });
    match (table.play(seed, battle, &mut teller), &rules.stage) {
        (Ok(ending), Some(stage)) => {
            let outcome = stage.campaign.outcome_names()[ending.outcome].to_owned();
            teller.say(Happened::CampaignEnd {
                outcome,
                battles: ending.rounds,
                metrics: named(&stage.metrics, table.last_seat()),
            });
        }
        (Ok(_) | Err((_, SUSPENDED)), _) => {}
        (Err(stop), _) => return Err(game.failure(battle, stop)),
    }
    Ok(())
}

impl Teller<'_> {
    fn say(&mut self, happened: Happened) {
        self.audience.hear(Line { happened, round: self.board.round, depth: self.board.depth() });
    }

    fn think_aloud(&mut self, moment: &mut Moment) -> Result<Option<Pick>, Exit> {
        let thought = moment.think()?;
        for (Pick { id, target }, score) in moment.options.iter().zip(thought.scores) {
            let (board, r#move) = (&self.board, self.board.move_name(*id));
            self.say(Happened::Weigh {
                unit: board.unit_name(moment.question.place),
                r#move,
                target: target.map(|place| board.unit_name(place)),
                score,
            });
        }
        Ok(thought.pick)
    }
}

impl Onlooker for Teller<'_> {
    fn begin_battle(&mut self, stage: usize) {
        (self.board, self.battles) = (
            Board::new(&self.game.stages[stage].rules, self.sources, self.audience.is_person()),
            self.battles + 1,
        );
        if let Some(stage) = &self.board.rules.stage {
            self.say(Happened::Stage {
                stage: self.board.shown(Section::Stages, &stage.name),
                battle: self.battles,
            });
        }
    }

    fn note(&mut self, note: &Note, values: &[Val]) {
        if let Note::Round = note {
            self.board.round += 1;
        }
        self.board.happened(note, values).into_iter().for_each(|happened| self.say(happened));
        self.board.follow(note, values);
    }

    fn decide(&mut self, moment: &mut Moment) -> Result<Option<Pick>, Exit> {
        let ruling = if moment.question.is_controlled {
            self.audience.rule(moment, &self.board)?
        } else {
            Ruling::LeaveToPlayer
        };
        let pick = match ruling {
            Ruling::LeaveToPlayer => self.think_aloud(moment)?,
            Ruling::Pick(pick) => Some(pick),
            Ruling::Quit => return Err(SUSPENDED),
        };
        if self.odds_to_give > 0 {
            self.odds_to_give -= 1;
            let shares = self.board.rules.outcomes().into_iter().zip(moment.odds(pick, FUTURES)?);
            let odds = shares
                .map(|(outcome, share)| (self.board.shown(Section::Teams, outcome), share.into()))
                .collect();
            self.say(Happened::Odds { unit: self.board.unit_name(moment.question.place), odds });
        }
        Ok(pick)
    }

    fn end_battle(&mut self, ending: &Ending, seat: &Seat) {
        let Board { rules, names, hp, .. } = &self.board;
        let hp = names.iter().zip(hp).map(|(name, hp)| (name.clone(), (*hp).into())).collect();
        let (outcome, metrics) =
            (self.board.shown(Section::Teams, rules.outcomes()[ending.outcome]), named(&rules.metrics, seat));
        self.board.open.clear();
        self.say(Happened::End { outcome, rounds: ending.rounds, turns: ending.turns, hp, metrics });
    }
}

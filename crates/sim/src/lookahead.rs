//! Going on from a decision any number of times, and choosing by what comes of it.
//!
//! A decision can lie deep inside triggers and loops, on a stack that cannot be copied. So a future runs
//! on a second machine from where the battle last rested: the dice in that snapshot repeat the draws, and
//! a log repeats the answers. What it tallies there is never read.

use skirmish_ir::engine::{Host, Machine, NullHost, RngState, Snapshot};
use skirmish_ir::{CANCELLED, Exit, RETURNED, chance};
use skirmish_lang::rules::Player;

use super::seat::Scoreboard;
use super::seeds::future_dice;
use super::{Ending, Simulator};
use crate::lower::{self, ADVANCE, ENDED, Pick, Question, RATE, Sequel};

pub struct Futures {
    machine: Machine,
    rest: Snapshot,
    answers: Vec<i64>,
    /// The battle's key, and how many decisions it has had.
    battle: u64,
    decisions: u64,
    turns_at_rest: u64,
    scoreboard: Scoreboard,
    pub imagined_turns: u64,
}

impl Futures {
    pub(super) fn new(machine: &Machine, simulator: &Simulator) -> Futures {
        Futures {
            machine: machine.duplicate(),
            rest: Snapshot::default(),
            answers: Vec::new(),
            battle: 0,
            decisions: 0,
            turns_at_rest: 0,
            scoreboard: Scoreboard::new(machine, &simulator.lowered.results),
            imagined_turns: 0,
        }
    }

    pub(super) fn begin_battle(&mut self, dice: RngState, real: &Machine, simulator: &Simulator) {
        let carried = simulator.lowered.results.carried;
        self.machine.cells_mut(carried).copy_from_slice(real.cells(carried));
        (self.battle, self.decisions) = (dice[0], 0);
    }

    pub(super) fn rest(&mut self, real: &Machine) {
        real.save(&mut self.rest);
        self.answers.clear();
        self.turns_at_rest = self.scoreboard.read(real).turns;
    }

    /// Only a player's decisions count, or asking about the others would change its futures' dice.
    pub(super) fn log(&mut self, question: Question, answer: i64) -> i64 {
        self.answers.push(answer);
        self.decisions += u64::from(question.is_controlled);
        answer
    }
}

struct Repeater<'a> {
    earlier: std::slice::Iter<'a, i64>,
    answer: i64,
    dice: RngState,
}

impl Host for Repeater<'_> {
    fn answer(&mut self, _: i64, dice: &mut RngState) -> i64 {
        self.earlier.next().copied().unwrap_or_else(|| {
            *dice = self.dice;
            self.answer
        })
    }
}

/// A battle that has stopped at a decision.
pub struct Moment<'a> {
    simulator: &'a Simulator,
    pub question: Question,
    /// Each legal move and target, for a unit that a player controls.
    pub options: &'a [Pick],
    /// Only a test of resuming has a use for what the battle will roll.
    pub own_dice: RngState,
    futures: &'a mut Futures,
}

pub struct Thought {
    pub pick: Option<Pick>,
    /// Each option's mean score. Empty after a blunder, or where there was nothing to weigh.
    pub scores: Vec<f64>,
}

impl<'a> Moment<'a> {
    pub(super) fn new(
        simulator: &'a Simulator,
        question: Question,
        options: &'a [Pick],
        own_dice: RngState,
        futures: &'a mut Futures,
    ) -> Self {
        Moment { simulator, question, options, own_dice, futures }
    }

    fn player(&self) -> &'a Player {
        let rules = &self.simulator.rules;
        &rules.teams[rules.places[self.question.place].team].player
    }

    /// Number 0 serves the player's own whims.
    fn dice(&self, future: u64) -> RngState {
        future_dice(self.futures.battle, self.futures.decisions, future)
    }

    /// Plays on after `pick`, with these dice and the AI on every side.
    pub fn imagine(&mut self, pick: Option<Pick>, sequel: Sequel, dice: RngState) -> Result<Ending, Exit> {
        if self.simulator.cancel.is_cancelled() {
            return Err(CANCELLED);
        }
        let Futures { machine, rest, answers, turns_at_rest, imagined_turns, scoreboard, .. } = self.futures;
        machine.restore(rest);
        match machine.run(
            ADVANCE,
            &mut Repeater { earlier: answers.iter(), answer: lower::answer(pick, sequel), dice },
        ) {
            ENDED => Ok(scoreboard.read(machine))
                .inspect(|ending| *imagined_turns += ending.turns - *turns_at_rest),
            exit => Err(exit),
        }
    }

    /// Each outcome's share of so many futures that are played to the end.
    pub fn odds(&mut self, pick: Option<Pick>, futures: u64) -> Result<Vec<f64>, Exit> {
        let mut counts = vec![0u64; self.simulator.rules.outcomes().len()];
        for future in 1..=futures {
            counts[self.imagine(pick, Sequel::Whole, self.dice(u64::MAX - future))?.outcome] += 1;
        }
        Ok(counts.into_iter().map(|count| count as f64 / futures as f64).collect())
    }

    /// Every option meets the same dice, so that luck does not decide between them.
    fn score(&mut self, pick: Pick, rollouts: u64) -> Result<f64, Exit> {
        let mut total = 0.0;
        for future in 1..=rollouts {
            self.imagine(Some(pick), Sequel::Glimpse, self.dice(future))?;
            match self.futures.machine.run(RATE, &mut NullHost) {
                RETURNED => {
                    total +=
                        f64::from_bits(self.futures.machine.cells(self.simulator.lowered.results.rating)[0])
                }
                exit => return Err(exit),
            }
        }
        Ok(total / rollouts as f64)
    }

    /// What the team's player would pick.
    pub fn think(&mut self) -> Result<Thought, Exit> {
        let (player, [whim, among, ..]) = (self.player(), self.dice(0));
        let draw = |picks: &[Pick]| picks.get(chance::below(among, picks.len() as u64) as usize).copied();
        if self.options.len() <= 1 || chance::uniform(whim) < player.blunder {
            return Ok(Thought { pick: draw(self.options), scores: Vec::new() });
        }
        let rollouts = if player.rollouts > 0 { player.rollouts } else { Player::DEFAULT_ROLLOUTS };
        let scores: Vec<f64> =
            self.options.iter().map(|pick| self.score(*pick, rollouts)).collect::<Result<_, _>>()?;
        let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let best: Vec<_> = self
            .options
            .iter()
            .zip(&scores)
            .filter(|(_, score)| **score == top)
            .map(|(pick, _)| *pick)
            .collect();
        Ok(Thought { pick: draw(&best), scores })
    }
}

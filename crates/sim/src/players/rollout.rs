//! Copies of a battle that waits at a decision.
//!
//! A decision can lie deep inside triggers and loops, on a stack that cannot be copied. So a copy is made on a
//! second machine, by playing again from the last checkpoint: the generator's state in that snapshot repeats the
//! draws, and a log repeats the answers. What the second machine tallies is never read.

use skirmish_ir::engine::{Host, Machine, NullHost, RngState, Snapshot};
use skirmish_ir::{CANCELLED, Exit, RETURNED};

use super::decision::PlayerState;
use crate::battle_runner::EndingCells;
use crate::lower::{self, ADVANCE, ENDED, Pick, Rollout, SCORE_ROLLOUT, SUSPEND};
use crate::{Ending, Simulator};

/// All that is needed to bring a second machine to the decision at which the real battle waits.
pub(crate) struct DecisionLog {
    machine: Machine,
    checkpoint: Snapshot,
    /// The answers given since the checkpoint.
    pub answers: Vec<i64>,
    /// Of the players who go on playing in a rollout.
    players: PlayerState,
    turns_at_checkpoint: u64,
    ending_cells: EndingCells,
    pub rollout_turns: u64,
}

impl DecisionLog {
    pub fn new(machine: &Machine, simulator: &Simulator) -> DecisionLog {
        DecisionLog {
            machine: machine.duplicate(),
            checkpoint: Snapshot::default(),
            answers: Vec::new(),
            players: PlayerState::default(),
            turns_at_checkpoint: 0,
            ending_cells: EndingCells::new(machine, &simulator.lowered.outputs),
            rollout_turns: 0,
        }
    }

    pub fn begin_battle(&mut self, real: &Machine, simulator: &Simulator) {
        let carried = simulator.lowered.outputs.carried;
        self.machine.cells_mut(carried).copy_from_slice(real.cells(carried));
    }

    pub fn save_checkpoint(&mut self, real: &Machine) {
        real.save(&mut self.checkpoint);
        self.answers.clear();
        self.turns_at_checkpoint = self.ending_cells.read(real).turns;
    }
}

/// Repeats the logged answers, then gives a new answer and a new state to the generator, and then lets the players play.
struct LogHost<'a> {
    simulator: &'a Simulator,
    earlier: std::slice::Iter<'a, i64>,
    departure: Option<(i64, RngState)>,
    players: &'a mut PlayerState,
}

impl Host for LogHost<'_> {
    fn answer(&mut self, question: i64, prompt: &[u64], rng: &mut RngState) -> i64 {
        if let Some(answer) = self.earlier.next() {
            return *answer;
        }
        if let Some((answer, new_rng)) = self.departure.take() {
            *rng = new_rng;
            return answer;
        }
        let pick = self.players.decision(self.simulator, (question, prompt), *rng, None).own_pick();
        pick.map_or(SUSPEND, |pick| lower::answer(pick, None))
    }
}

/// A copy of a battle that waits at a decision.
pub struct BattleCopy<'a> {
    pub(super) simulator: &'a Simulator,
    pub(super) log: &'a mut DecisionLog,
    pub(super) battle: u32,
    pub(super) rng: RngState,
}

impl<'a> BattleCopy<'a> {
    /// Applies one of the decision's options, and plays on.
    pub fn play(self, pick: Option<Pick>, rollout: Rollout) -> Result<FinishedCopy<'a>, Exit> {
        let BattleCopy { simulator, log, battle, rng } = self;
        if simulator.cancel.is_cancelled() {
            return Err(CANCELLED);
        }
        log.machine.restore(&log.checkpoint);
        log.players.begin_battle(rng);
        log.players.battle = battle;
        let departure = Some((lower::answer(pick, Some(rollout)), rng));
        let mut host =
            LogHost { simulator, earlier: log.answers.iter(), departure, players: &mut log.players };
        match log.machine.run(ADVANCE, &mut host) {
            ENDED => {
                let ending = log.ending_cells.read(&log.machine);
                log.rollout_turns += ending.turns - log.turns_at_checkpoint;
                Ok(FinishedCopy { ending, simulator, machine: &mut log.machine })
            }
            exit => Err(simulator.lowered.explained(exit, &log.machine, &simulator.rules)),
        }
    }
}

/// A copy that has been played to its end, or as far as its rollout goes.
pub struct FinishedCopy<'a> {
    pub ending: Ending,
    simulator: &'a Simulator,
    machine: &'a mut Machine,
}

impl FinishedCopy<'_> {
    /// Evaluates `player.score` for the unit that decided, whose team must have a player. By default a win is
    /// worth 1, a loss 0, and anything else a half.
    pub fn score(self) -> Result<f64, Exit> {
        match self.machine.run(SCORE_ROLLOUT, &mut NullHost) {
            RETURNED => {
                Ok(f64::from_bits(self.machine.cells(self.simulator.lowered.outputs.rollout_score)[0]))
            }
            exit => Err(exit),
        }
    }
}

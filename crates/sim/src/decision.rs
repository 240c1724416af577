//! A battle that waits at a decision, as a player sees it.
//!
//! A decision can lie deep inside triggers and loops, on a stack that cannot be copied. So a copy is made on a
//! second machine, by playing again from the last checkpoint: the generator's state in that snapshot repeats the
//! draws, and a log repeats the answers. What the second machine tallies is never read.

use skirmish_ir::engine::{Host, Machine, NullHost, RngState, Snapshot};
use skirmish_ir::{CANCELLED, Exit, RETURNED};
use skirmish_lang::rules::{PlaceId, Player, Rules};

use super::battle_runner::EndingCells;
use super::seeds::rollout_rng;
use super::{Ending, Simulator};
use crate::lower::{self, ADVANCE, Decider, ENDED, Feature, Holder, Pick, Rollout, SCORE_ROLLOUT};

/// All that is needed to bring a second machine to the decision at which the real battle waits.
pub(super) struct DecisionLog {
    machine: Machine,
    checkpoint: Snapshot,
    /// The answers given since the checkpoint.
    answers: Vec<i64>,
    /// With `decisions`, this seeds the streams of each decision.
    battle_key: u64,
    decisions: u64,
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
            battle_key: 0,
            decisions: 0,
            turns_at_checkpoint: 0,
            ending_cells: EndingCells::new(machine, &simulator.lowered.outputs),
            rollout_turns: 0,
        }
    }

    pub fn begin_battle(&mut self, rng: RngState, real: &Machine, simulator: &Simulator) {
        let carried = simulator.lowered.outputs.carried;
        self.machine.cells_mut(carried).copy_from_slice(real.cells(carried));
        self.battle_key = rng[0];
        self.decisions = 0;
    }

    pub fn save_checkpoint(&mut self, real: &Machine) {
        real.save(&mut self.checkpoint);
        self.answers.clear();
        self.turns_at_checkpoint = self.ending_cells.read(real).turns;
    }

    /// Only a player's decisions are counted. Otherwise `Options::stepwise` would change the draws of its rollouts.
    pub fn record(&mut self, decider: Decider, answer: i64) -> i64 {
        self.answers.push(answer);
        self.decisions += u64::from(decider.is_controlled);
        answer
    }
}

/// Repeats the logged answers, and then gives a new answer and a new state to the generator.
struct LogHost<'a> {
    earlier: std::slice::Iter<'a, i64>,
    answer: i64,
    rng: RngState,
}

impl Host for LogHost<'_> {
    fn answer(&mut self, _: i64, rng: &mut RngState) -> i64 {
        self.earlier.next().copied().unwrap_or_else(|| {
            *rng = self.rng;
            self.answer
        })
    }
}

/// What the program has reported about the coming decision.
#[derive(Default)]
pub(super) struct Prompt {
    pub options: Vec<Pick>,
    pub state: Vec<(Holder, Feature, f64)>,
}

/// The state of the rules at a decision. It holds no draw to come, and no pick that is still secret.
#[derive(Clone, Copy)]
pub struct Observation<'a> {
    rules: &'a Rules,
    /// Every decision of one stage has the same holders and features, in the same order.
    pub values: &'a [(Holder, Feature, f64)],
}

impl Observation<'_> {
    /// Looks a value up by its `Feature::name`. Returns `None` if the holder has no such feature.
    pub fn get(&self, holder: Holder, name: &str) -> Option<f64> {
        let mut of_holder = self.values.iter().filter(|(other, ..)| *other == holder);
        of_holder.find(|(_, feature, _)| feature.name(self.rules) == name).map(|(.., value)| *value)
    }
}

/// A battle that waits for one unit to pick a move.
pub struct Decision<'a> {
    simulator: &'a Simulator,
    decider: Decider,
    prompt: &'a Prompt,
    actual_rng: RngState,
    log: &'a mut DecisionLog,
}

impl<'a> Decision<'a> {
    pub(super) fn new(
        simulator: &'a Simulator,
        decider: Decider,
        prompt: &'a Prompt,
        actual_rng: RngState,
        log: &'a mut DecisionLog,
    ) -> Self {
        Decision { simulator, decider, prompt, actual_rng, log }
    }

    pub fn rules(&self) -> &'a Rules {
        &self.simulator.rules
    }

    /// Returns the unit that decides.
    pub fn unit(&self) -> PlaceId {
        self.decider.place
    }

    /// Returns the `player` settings of that unit's team.
    pub fn player(&self) -> &'a Player {
        let rules = self.rules();
        &rules.teams[rules.places[self.unit()].team].player
    }

    /// Returns whether a player picks. If not, there are no options, and the unit's AI picks.
    pub fn is_controlled(&self) -> bool {
        self.decider.is_controlled
    }

    /// Returns each legal move and target.
    pub fn options(&self) -> &'a [Pick] {
        &self.prompt.options
    }

    /// Returns `None` unless the scenario was compiled with `Options::observations`.
    pub fn observe(&self) -> Option<Observation<'a>> {
        let values = &self.prompt.state;
        (!values.is_empty()).then(|| Observation { rules: self.rules(), values })
    }

    /// Returns one of this decision's random streams. They depend only on the battle, the decision and `number`,
    /// and say nothing about the draws that the real battle will make.
    pub fn stream(&self, number: u64) -> RngState {
        rollout_rng(self.log.battle_key, self.log.decisions, number)
    }

    /// Returns a copy of the battle that makes its draws from `rng`. Playing it does not change the real battle.
    pub fn copy(&mut self, rng: RngState) -> BattleCopy<'_> {
        BattleCopy { simulator: self.simulator, log: self.log, rng }
    }

    /// Returns a copy that makes the same draws as the real battle will. This is for testing that copies are
    /// faithful, and a policy must not use it.
    #[doc(hidden)]
    pub fn copy_with_actual_draws(&mut self) -> BattleCopy<'_> {
        self.copy(self.actual_rng)
    }

    /// Returns the share of each outcome among `rollouts` copies that are played to the end after `pick`.
    pub fn odds(&mut self, pick: Option<Pick>, rollouts: u64) -> Result<Vec<f64>, Exit> {
        let mut counts = vec![0u64; self.rules().outcomes().len()];
        for rollout in 1..=rollouts {
            // Streams are taken from the top, so that they are not those by which a player chose.
            let rng = self.stream(u64::MAX - rollout);
            counts[self.copy(rng).play(pick, Rollout::Full)?.ending.outcome] += 1;
        }
        Ok(counts.into_iter().map(|count| count as f64 / rollouts as f64).collect())
    }
}

/// A copy of a battle that waits at a decision.
pub struct BattleCopy<'a> {
    simulator: &'a Simulator,
    log: &'a mut DecisionLog,
    rng: RngState,
}

impl<'a> BattleCopy<'a> {
    /// Applies one of the decision's options, and plays on with the AI on every side.
    pub fn play(self, pick: Option<Pick>, rollout: Rollout) -> Result<FinishedCopy<'a>, Exit> {
        let BattleCopy { simulator, log, rng } = self;
        if simulator.cancel.is_cancelled() {
            return Err(CANCELLED);
        }
        log.machine.restore(&log.checkpoint);
        let mut host =
            LogHost { earlier: log.answers.iter(), answer: lower::answer(pick, Some(rollout)), rng };
        match log.machine.run(ADVANCE, &mut host) {
            ENDED => {
                let ending = log.ending_cells.read(&log.machine);
                log.rollout_turns += ending.turns - log.turns_at_checkpoint;
                Ok(FinishedCopy { ending, simulator, machine: &mut log.machine })
            }
            exit => Err(exit),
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

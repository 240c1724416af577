//! A battle that waits at a decision, as a player sees it.

use skirmish_ir::engine::RngState;
use skirmish_ir::{Exit, chance};
use skirmish_lang::rules::{PlaceId, Player, Rules, Skill, TeamId};

use super::lookahead::look_ahead;
use super::policy::{Advice, Buffers, draw};
use super::rollout::{BattleCopy, DecisionLog};
use crate::Simulator;
use crate::lower::{Pick, Prompt, Rollout};
use crate::seeds::{decision_word, rollout_rng};

/// What each of a decision's random words is for.
#[derive(Clone, Copy)]
pub(crate) enum Use {
    Blunder,
    AnyOption,
    Suggestion,
    Mix,
}

/// What the players of one battle keep from one decision to the next.
#[derive(Default)]
pub(crate) struct PlayerState {
    pub prompt: Prompt,
    pub buffers: Buffers,
    /// The battle's number in its campaign, from 1.
    pub battle: u32,
    /// With `decisions`, this seeds each decision's randomness.
    pub battle_key: u64,
    /// Only a player's decisions are counted. Otherwise `Options::stepwise` would change what the players draw.
    pub decisions: u64,
}

/// A battle that waits for one unit to pick a move.
pub struct Decision<'a> {
    pub(crate) simulator: &'a Simulator,
    pub(crate) prompt: &'a Prompt,
    pub(crate) buffers: &'a mut Buffers,
    battle: u32,
    battle_key: u64,
    number: u64,
    actual_rng: RngState,
    /// It is `None` unless the program has checkpoints, and inside a rollout.
    log: Option<&'a mut DecisionLog>,
}

impl PlayerState {
    #[inline]
    pub fn begin_battle(&mut self, rng: RngState) {
        self.battle_key = rng[0];
        self.decisions = 0;
        self.buffers.reset();
    }

    /// Reads a program's question, and counts it if it is for a player.
    #[inline]
    pub fn decision<'a>(
        &'a mut self,
        simulator: &'a Simulator,
        (question, cells): (i64, &[u64]),
        actual_rng: RngState,
        log: Option<&'a mut DecisionLog>,
    ) -> Decision<'a> {
        simulator.lowered.prompt_layout.read(question, cells, &mut self.prompt);
        let number = self.decisions;
        self.decisions += u64::from(self.prompt.is_controlled);
        let PlayerState { prompt, buffers, battle, battle_key, .. } = self;
        Decision {
            simulator,
            prompt,
            buffers,
            battle: *battle,
            battle_key: *battle_key,
            number,
            actual_rng,
            log,
        }
    }
}

impl<'a> Decision<'a> {
    pub fn rules(&self) -> &'a Rules {
        &self.simulator.rules
    }

    /// Returns the unit that decides.
    pub fn unit(&self) -> PlaceId {
        self.prompt.unit
    }

    pub fn team(&self) -> TeamId {
        self.rules().places[self.unit()].team
    }

    /// Returns the `player` settings of that unit's team.
    pub fn player(&self) -> &'a Player {
        &self.rules().teams[self.team()].player
    }

    /// Returns whether a player picks. If not, there are no options, and the unit's AI picks.
    pub fn is_controlled(&self) -> bool {
        self.prompt.is_controlled
    }

    /// Returns each legal move and target.
    pub fn options(&self) -> &'a [Pick] {
        &self.prompt.options
    }

    /// Returns the value of each thing in `Lowered::observed`. It holds no draw to come and no secret.
    pub fn observation(&self) -> &'a [f64] {
        &self.prompt.values
    }

    pub(crate) fn word(&self, purpose: Use) -> u64 {
        decision_word(self.battle_key, self.number, purpose as u64)
    }

    /// Draws evenly among some things.
    pub(crate) fn one_of<T: Copy>(&self, things: &[T], purpose: Use) -> Option<T> {
        things.get(chance::below(self.word(purpose), things.len() as u64) as usize).copied()
    }

    pub(crate) fn suggested_position(&self) -> Option<usize> {
        self.one_of(&self.prompt.suggested, Use::Suggestion)
    }

    /// Returns what the unit's AI would pick. It is `None` if the AI would pass, or was not asked.
    pub fn suggestion(&self) -> Option<Pick> {
        self.suggested_position().map(|at| self.options()[at])
    }

    /// Returns whether the player's skill has no say here: there is nothing to choose, or it picks at random.
    #[inline]
    pub fn is_left_to_chance(&self) -> bool {
        let Player { skill, blunder, .. } = self.player();
        self.options().len() <= 1
            || *skill == Skill::Random
            || *blunder > 0.0 && chance::uniform(self.word(Use::Blunder)) < *blunder
    }

    #[inline]
    pub fn any_option(&self) -> Option<Pick> {
        if let [only] = self.options() { Some(*only) } else { self.one_of(self.options(), Use::AnyOption) }
    }

    /// Returns the pick of the team's policy, or `None` if it has no policy or no advice.
    pub fn policy_pick(&mut self) -> Option<Pick> {
        let policy = self.simulator.policy.as_ref().filter(|_| self.player().needs_policy())?;
        let (team, word) = (self.team(), self.word(Use::Mix));
        let position = match policy.advise(self.prompt, team, self.battle, self.buffers) {
            Advice::Pick(position) => position,
            Advice::Mix(mix) => draw(word, mix),
            Advice::LearnedMix(mix) => draw(word, mix),
            Advice::FollowScript => return self.suggestion().or(self.any_option()),
            Advice::Unknown => return None,
        };
        self.options().get(position).copied()
    }

    /// Returns whether the player must play rollouts to decide. An exact player must where a person has led the battle
    /// off every path that its table knows.
    pub fn needs_rollouts(&mut self) -> bool {
        self.log.is_some() && !self.is_left_to_chance() && self.policy_pick().is_none()
    }

    /// Returns the pick of the scenario's own player, or `None` if there are no options.
    #[inline]
    pub fn own_pick(&mut self) -> Result<Option<Pick>, Exit> {
        if self.is_left_to_chance() {
            return Ok(self.any_option());
        }
        match self.policy_pick() {
            None if self.log.is_some() => Ok(look_ahead(self)?.pick),
            None => Ok(self.suggestion().or(self.any_option())),
            pick => Ok(pick),
        }
    }

    /// Returns one of this decision's random streams. They depend only on the battle, the decision and `number`,
    /// and say nothing about the draws that the real battle will make.
    pub fn stream(&self, number: u64) -> RngState {
        rollout_rng(self.battle_key, self.number, number)
    }

    /// Returns whether `copy` and `odds` can be used. They cannot between the battles of a campaign.
    pub fn can_be_copied(&self) -> bool {
        self.log.is_some()
    }

    /// Returns a copy of the battle that makes its draws from `rng`. Playing it does not change the real battle. The
    /// program must have checkpoints.
    pub fn copy(&mut self, rng: RngState) -> BattleCopy<'_> {
        let log = self.log.as_deref_mut().expect("only a program with checkpoints is copied");
        BattleCopy { simulator: self.simulator, log, battle: self.battle, rng }
    }

    /// Returns a copy that makes the same draws as the real battle will. This is for testing that copies are
    /// faithful, and a player must not use it.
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

//! What the end of a battle, a rollout or a campaign is worth to a team's player.

use skirmish_base::number;
use skirmish_ir::{Stmt, Val};
use skirmish_lang::rules::*;

use crate::lower::context::Lower;
use crate::lower::emitter::group::Unit;
use crate::lower::state::Slot;

/// Under `Options::scores`, the position among the metrics of a team's score.
pub fn score_cell(team: TeamId) -> usize {
    2 * team.index()
}

/// Likewise, that of the share of its hp that a team has left. The solver's programs do not work it out.
pub fn hp_share_cell(team: TeamId) -> usize {
    score_cell(team) + 1
}

impl Lower<'_> {
    fn checked_score(&self, Formula { expr, site }: &Formula, me: Unit) -> Val {
        let score = self.number(expr, &self.scope(me));
        self.small_enough_to_total(score, site);
        score
    }

    fn battle_score(&self, team: TeamId, me: Unit) -> Val {
        let by_outcome = || {
            let outcome = self.load(self.slot(Slot::Outcome), 0);
            let unless_won = self.select(self.lt(outcome, self.rules.teams.len()), 0.0, 0.5);
            self.select(self.eq(outcome, Rules::win(team)), 1.0, unless_won)
        };
        self.rules.teams[team]
            .player
            .score
            .as_ref()
            .map_or_else(by_outcome, |score| self.checked_score(score, me))
    }

    /// Scores a rollout that has ended, for the unit whose decision began it.
    pub fn score_rollout(&self) {
        for team in
            self.rules.teams.ids().filter(|team| self.has_checkpoints() && self.player_of(*team).is_some())
        {
            let owner = self.rollout_owner();
            let roster = self.roster_of(self.holder_for(team));
            self.when(self.contains(&self.fixed(roster), owner), || {
                let score = self.battle_score(team, Unit::among(owner.index, roster));
                self.emit(Stmt::Store(self.slot(Slot::RolloutScore), Val::Int(0), score));
            });
        }
    }

    /// Scores a whole sample for each team that needs a policy. In a campaign, every team but the campaign's own gets 1
    /// less its score.
    pub fn score_teams(&self) {
        let of_campaign =
            self.rules.stage.as_ref().and_then(|stage| {
                Some((stage.team, self.checked_score(stage.score.as_ref()?, self.no_unit())))
            });
        for (team, definition) in self.rules.teams.iter_enumerated() {
            if definition.player.needs_policy() {
                let score = match of_campaign {
                    Some((own_team, score)) if own_team == team => score,
                    Some((_, score)) => self.sub(1.0, score),
                    None => self.battle_score(team, self.first_of(team)),
                };
                self.store(self.slot(Slot::Metrics), score_cell(team), score);
            }
        }
        self.note_hp_shares();
    }

    fn note_hp_shares(&self) {
        for team in self.rules.teams.ids().filter(|_| !self.options.for_solver) {
            let members = self.roster_of(self.holder_for(team)) - self.spare_places();
            let [hp, max_hp] = [Slot::Hp, Slot::Stat(MAX_HP)].map(|slot| {
                members
                    .iter()
                    .fold(Val::Num(0.0), |sum, place| self.add(sum, self.read(slot, Unit::at(place))))
            });
            let share = self.min(self.div(hp, self.max(max_hp, number::TOLERANCE)), 1.0);
            self.store(self.slot(Slot::Metrics), hp_share_cell(team), share);
        }
    }

    /// Evaluates what the host reads when a battle has ended.
    pub fn score_battle(&self) {
        match (self.options.scores, &self.rules.stage) {
            (false, _) => self.score(&self.rules.metrics, &self.rules.filter),
            (true, None) => self.score_teams(),
            (true, Some(_)) => {}
        }
    }

    /// Evaluates what the host reads when a campaign has ended.
    pub fn score_campaign(&self) {
        match (self.options.scores, &self.rules.stage) {
            (_, None) => {}
            (false, Some(stage)) => self.score(&stage.metrics, &stage.filter),
            (true, Some(_)) => self.score_teams(),
        }
    }
}

//! The totals of a run, as they are merged and stored. A sample is one battle, or one whole campaign.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{PlayerReport, Totals};

#[derive(Clone, Serialize, Deserialize)]
pub struct Results {
    /// The totals of each stage, followed by those of the campaign. A scenario with no campaign has one part.
    pub parts: Vec<Totals>,
    /// For each stage, a histogram: from the number of tries up to the first win, to the number of campaigns.
    pub tries: Vec<BTreeMap<u64, u64>>,
    /// The turns played in the players' rollouts.
    #[serde(rename = "imagined_turns")]
    pub rollout_turns: u128,
    /// Whether one sample can differ from another.
    pub has_chance: bool,
    /// The samples played, including those that the filter rejected, which are in no total.
    pub played: u64,
    /// One for each team that played by a policy.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub players: Vec<PlayerReport>,
}

impl Results {
    /// The totals that count each sample once: the campaign's if there is one, and otherwise the only part.
    pub fn whole(&self) -> &Totals {
        &self.parts[self.parts.len() - 1]
    }

    /// Whether results read from a file are consistent, and small enough to merge without overflow. `parts` must
    /// not be empty, and is checked separately by `Totals::shape`.
    pub fn is_valid(&self, stages: usize) -> bool {
        let can_be_added = |count: u128| count <= super::totals::MAX_COUNT.into();
        self.tries.len() == stages
            && self
                .tries
                .iter()
                .all(|tries| can_be_added(tries.values().map(|count| u128::from(*count)).sum()))
            && can_be_added(self.played.into())
            && self.played >= self.whole().battles()
            && self.rollout_turns <= u128::MAX / 4
    }

    pub fn merge(mut self, other: Results) -> Results {
        for (histogram, added) in self.tries.iter_mut().zip(other.tries) {
            added.into_iter().for_each(|(tries, count)| *histogram.entry(tries).or_default() += count);
        }
        let parts = self.parts.into_iter().zip(other.parts).map(|(part, other)| part.merge(other)).collect();
        Results {
            parts,
            tries: self.tries,
            rollout_turns: self.rollout_turns + other.rollout_turns,
            has_chance: self.has_chance || other.has_chance,
            played: self.played + other.played,
            players: self.players,
        }
    }
}

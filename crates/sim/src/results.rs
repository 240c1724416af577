//! The totals of a run, as they are merged and stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Totals;

#[derive(Clone, Serialize, Deserialize)]
pub struct Results {
    /// Each stage's, then the campaign's if there is one.
    pub parts: Vec<Totals>,
    /// For each stage, how many campaigns cleared it on each try.
    pub tries: Vec<BTreeMap<u64, u64>>,
    /// The turns played in the players' rollouts.
    #[serde(rename = "imagined_turns")]
    pub rollout_turns: u128,
    /// Whether one sample can differ from another.
    pub has_chance: bool,
    /// The samples played, including those that the filter rejected, which are in no total.
    pub played: u64,
}

impl Results {
    /// The totals of the samples themselves.
    pub fn whole(&self) -> &Totals {
        &self.parts[self.parts.len() - 1]
    }

    /// Whether what was read of it, besides its totals, can be merged and reported.
    pub fn is_sound(&self, stages: usize) -> bool {
        let is_countable = |count: u128| count <= super::totals::COUNTABLE.into();
        self.tries.len() == stages
            && self
                .tries
                .iter()
                .all(|tries| is_countable(tries.values().map(|count| u128::from(*count)).sum()))
            && is_countable(self.played.into())
            && self.played >= self.whole().battles()
            && self.rollout_turns <= u128::MAX / 4
    }

    pub fn merge(mut self, other: Results) -> Results {
        for (tries, others) in self.tries.iter_mut().zip(other.tries) {
            others.into_iter().for_each(|(count, campaigns)| *tries.entry(count).or_default() += campaigns);
        }
        let parts = self.parts.into_iter().zip(other.parts).map(|(part, other)| part.merge(other)).collect();
        Results {
            parts,
            tries: self.tries,
            rollout_turns: self.rollout_turns + other.rollout_turns,
            has_chance: self.has_chance || other.has_chance,
            played: self.played + other.played,
        }
    }
}

//! Reads a team's `player`.

use skirmish_base::limits;
use skirmish_base::number::{self, grouped};

use super::checker::Checker;
use super::scope::Scope;
use super::*;
use crate::scenario::keys;

impl Checker<'_> {
    pub fn player(&mut self, node: &Node) -> Player {
        self.allow_keys(node, &keys::PLAYER);
        let mut count = |key, least: f64, most: f64| {
            let written = node.get(key)?;
            let count = number::count(self.constant(written)?);
            if !(least..=most).contains(&count) {
                let message = format!("`{key}` is from {least} to the limit of {}", grouped(most as u64));
                self.error(&written.site, message, "write a number in that range");
            }
            Some(count as u64)
        };
        let rollouts = count("rollouts", 0.0, limits::ROLLOUTS);
        let rounds = count("rounds", 1.0, limits::ROUNDS);
        let blunder = self.probability_at(node, "blunder", &Scope::params());
        Player {
            controls: self.number_at(node, "controls", &Scope::battle(&[Word::It])),
            rollouts: rollouts.unwrap_or(Player::DEFAULT_ROLLOUTS),
            rounds,
            score: node.get("score").map(|score| {
                self.formula_with_site(score, &Scope { in_metric: true, ..Scope::battle(&[Word::SelfUnit]) })
            }),
            blunder: blunder.and_then(|blunder| self.evaluate_at_load(&blunder.expr)).unwrap_or(0.0),
            is_declared: true,
        }
    }
}

//! Reads `[bounds]`.

use super::checker::{Checker, Fact};
use super::scope::Scope;
use super::*;
use crate::diagnostic::Site;
use crate::scenario::keys;

impl Checker<'_> {
    pub fn read_bounds(&mut self) {
        for (name, node) in self.table_at(self.root, "bounds") {
            self.allow_keys(node, &keys::BOUNDS);
            let Some(id) = self.stat_named(name, &node.key_site) else { continue };
            let [min, max] = ["min", "max"].map(|key| {
                node.get(key).map(|bound| self.modifier_of(id, bound, &node.key_site, &[Word::SelfUnit]).expr)
            });
            let [least, most] = [&min, &max].map(|bound| self.value_of(bound.as_ref()?));
            if least.zip(most).is_some_and(|(least, most)| least > most) {
                self.error(&node.key_site, format!("the `min` of `{name}` is above its `max`"), "swap them");
            }
            self.rules.stats[id].bounds = Some(Bounds { min, max, is_whole: self.flag_at(node, "whole") });
        }
    }

    /// Reads a formula that is evaluated at each read of a stat, and records which stats it reads in turn.
    pub fn modifier_of(&mut self, id: StatId, node: &Node, stat_site: &Site, words: &[Word]) -> Formula {
        let scope = Scope { in_modifier: true, ..Scope::battle(words) };
        let (formula, facts) = self.noting(|checker| checker.formula_with_site(node, &scope));
        let Stat { name, holds, per_unit, .. } = &self.rules.stats[id];
        if *holds != Type::Number || *per_unit {
            self.error(stat_site, format!("`{name}` is not a plain number"), "modify another stat");
        }
        let stats =
            facts.into_iter().filter_map(|fact| if let Fact::ReadsStat(id) = fact { Some(id) } else { None });
        self.modifier_reads.entry(id).or_default().extend(stats.map(|read| (read, node.site.clone())));
        formula
    }
}

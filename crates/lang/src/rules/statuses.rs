//! Reads `[statuses]`.

use std::collections::BTreeMap;

use skirmish_base::number;

use super::checker::{Checker, Definition, Fact};
use super::scope::Scope;
use super::tags::Tagged;
use super::*;
use crate::scenario::keys;

const OF_BEARER: [Word; 2] = [Word::SelfUnit, Word::Applier];

impl Checker<'_> {
    pub fn read_statuses(&mut self) {
        for (id, (name, node)) in numbered(self.table_at(self.root, "statuses")) {
            let status = self.within(Definition::Status(id), |checker| checker.status(name, node));
            self.rules.statuses.push(status);
        }
    }

    fn status(&mut self, name: &str, node: &Node) -> Status {
        self.allow_keys(node, &keys::STATUS);
        let tags = self.tags(name, node);
        let stuns = self.flag_at(node, "stuns");
        self.lint_fraction(node, "duration");
        node.entries("multiply").for_each(|(_, amount)| self.lint_multiplier(amount));
        let cause = self.cause(tags.clone());
        let order = node.get("order").and_then(|order| self.constant(order)).unwrap_or(0.0);
        let mut triggers = Vec::new();
        for (event, script) in self.table_at(node, "on") {
            let event = self.event_named(event, &script.key_site);
            triggers.extend(event.map(|event| (self.on_script(event, script, &OF_BEARER, order), cause)));
        }
        for id in self.named_at(node, "triggers", Self::granted_trigger) {
            triggers.push((id, self.cause(&tags | &self.rules.causes[self.rules.triggers[id].cause])));
        }
        let forbidden = self.named_at(node, "forbids", |checker, tag, site| {
            checker.use_tag(Tagged::Move, tag, site);
            Some(tag.to_owned())
        });
        let ticks = [Event::RoundEnd, Event::TurnStart, Event::TurnEnd];
        let reapply = [Reapply::Longest, Reapply::Extend, Reapply::Replace];
        Status {
            name: name.to_owned(),
            duration: self.number_at(node, "duration", &Scope::battle(&OF_BEARER)),
            ticks: self.option_at(node, "ticks", keys::TICKS, ticks).unwrap_or(if stuns {
                Event::TurnEnd
            } else {
                Event::RoundEnd
            }),
            reapply: self.option_at(node, "reapply", keys::REAPPLY, reapply).unwrap_or_default(),
            max_stacks: node.get("max_stacks").and_then(|most| self.max_stacks(most)),
            add: self.modifiers(node, "add"),
            multiply: self.modifiers(node, "multiply"),
            lasting: self.flag_at(node, "lasting"),
            forbids: forbidden.into_iter().collect(),
            moves: self.named_at(node, "moves", Self::granted_move),
            cause,
            stuns,
            triggers,
            ..Status::default()
        }
    }

    fn max_stacks(&mut self, node: &Node) -> Option<f64> {
        let most = number::count(self.constant(node)?);
        if most < 1.0 {
            self.error(&node.site, "a status has at least one stack", "write 1 or more");
        }
        Some(most)
    }

    fn modifiers(&mut self, node: &Node, key: &str) -> BTreeMap<StatId, Formula> {
        let scope = Scope { in_modifier: true, ..Scope::battle(&OF_BEARER) };
        let mut modifiers = BTreeMap::new();
        for (name, amount) in self.table_at(node, key) {
            let earlier = std::mem::take(&mut self.uses().facts);
            let formula = self.formula_with_site(amount, &scope);
            let read = std::mem::replace(&mut self.uses().facts, earlier);
            self.uses().facts.extend(&read);
            let Some(id) = self.stat_named(name, &amount.key_site) else { continue };
            if self.rules.stats[id].holds != Type::Number || self.rules.stats[id].per_unit {
                self.error(
                    &amount.key_site,
                    format!("`{name}` is not a plain number"),
                    "modify another stat",
                );
            }
            let stats = read
                .into_iter()
                .filter_map(|fact| if let Fact::ReadsStat(id) = fact { Some(id) } else { None });
            self.modifier_reads.entry(id).or_default().extend(stats.map(|read| (read, amount.site.clone())));
            modifiers.insert(id, formula);
        }
        modifiers
    }
}

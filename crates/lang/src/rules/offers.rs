//! Reads `[offers]`, and checks `offer`.

use std::collections::BTreeSet;

use super::checker::{Checker, Definition, Fact, Recipient};
use super::effects::CheckedCall;
use super::formula::as_team;
use super::scope::Scope;
use super::*;
use crate::diagnostic::suggest;
use crate::scenario::keys;
use crate::script::Call;

/// A move that others are `like`, and that has none of these keys, is only a template.
const KEYS_THAT_ACT: [&str; 6] = ["damage", "heal", "revive", "before", "do", "after"];

impl Checker<'_> {
    pub fn read_offers(&mut self) {
        for (id, (name, node)) in numbered(self.table_at(self.root, "offers")) {
            let offer = self.within(Definition::Offer(id), |checker| checker.offer_rule(name, node));
            self.rules.offers.push(offer);
        }
    }

    fn offer_rule(&mut self, name: &str, node: &Node) -> OfferRule {
        self.allow_keys(node, &keys::OFFER);
        let of_each = Scope::battle(&[Word::SelfUnit, Word::Move]);
        let offer = OfferRule {
            name: name.to_owned(),
            options: self.offered_moves(name, node),
            count: self.number_at(node, "count", &Scope::battle(&[Word::SelfUnit])),
            weight: self.number_at(node, "weight", &of_each),
            is_optional: self.flag_at(node, "optional"),
            into: self.pile_at(node, "into"),
            score: self.number_at(node, "score", &of_each),
        };
        for &id in &offer.options {
            if offer.into.is_some() {
                self.uses().facts.extend([Fact::MakesCard(id), Fact::CreatesCards]);
            } else {
                self.grant(true, Definition::Move(id));
                self.note(Fact::Acts(Definition::Move(id)));
            }
        }
        offer
    }

    fn offered_moves(&mut self, offer: &str, node: &Node) -> Vec<MoveId> {
        if self.one_or_more(node, "from").is_empty() && node.table().is_some() {
            self.error(
                &node.key_site,
                format!("`{offer}` offers nothing"),
                "write from = [\"rest\", \"train\"], or a tag",
            );
        }
        let root = self.root;
        let mut options = BTreeSet::new();
        for written in self.one_or_more(node, "from") {
            let Some(tag) = self.text(written) else { continue };
            let is_only_template = |name, definition: &Node| {
                KEYS_THAT_ACT.iter().all(|key| definition.get(key).is_none())
                    && self.is_template("moves", name)
            };
            let tagged = numbered::<MoveId, _>(root.entries("moves")).filter(|(_, (name, definition))| {
                definition.tags(name).any(|known| known == tag) && !is_only_template(name, definition)
            });
            let tagged = Vec::from_iter(tagged.map(|(id, _)| id));
            if tagged.is_empty() {
                let known = BTreeSet::from_iter(
                    root.entries("moves").flat_map(|(name, definition)| definition.tags(name)),
                );
                let remedy = suggest(tag, known, "name a move, or a tag that some have");
                self.error(&written.site, format!("no move has the name or tag `{tag}`"), remedy);
            }
            options.extend(tagged);
        }
        options.into_iter().collect()
    }

    pub fn offer(&mut self, call: &Call, scope: &Scope) -> CheckedCall {
        let to = match as_team(self.expr(&call.arguments[0], scope)) {
            (Expr::Team(team), _) => {
                let first = self.rules.places.ids().find(|place| self.rules.places[*place].team == team);
                first.map_or(Expr::NoUnit, Expr::Place)
            }
            unit => self.coerce(unit, Type::Unit, &scope.at(&call.arguments[0].at)),
        };
        let (name, site) = self.bare_name(&call.arguments[1], scope)?;
        let offer = self.or_report(self.names.offers.resolve(&name, "offer", &site, Some))?;
        let recipient = match to {
            Expr::Place(place) => Recipient::Member(Some(place)),
            _ => self.recipient(&call.arguments[0], &to),
        };
        self.grant_to(recipient, Definition::Offer(offer));
        // What is taken is performed, and can lead to any event.
        self.note(Fact::Acts(Definition::Offer(offer)));
        Some((Operation::Offer { to, offer }, Some(Type::Move)))
    }

    pub fn gather_offers(&mut self) {
        let rules = &self.rules;
        let mut rows = BTreeSet::new();
        for role in &rules.roles {
            for &id in &role.offers {
                let offer = &rules.offers[id];
                let options =
                    offer.options.iter().copied().map(Some).chain(offer.is_optional.then_some(None));
                rows.extend(options.map(|option| (rules.teams[role.team].name.clone(), id, option)));
            }
        }
        self.rules.own_offer_rows = rows.into_iter().collect();
    }
}

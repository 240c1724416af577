//! `[[teams]]`: who stands where.

use std::collections::BTreeSet;

use skirmish_base::{limits, number};

use super::checker::Checker;
use super::names::{Global, reserved};
use super::scope::Scope;
use super::*;
use crate::diagnostic::suggest;
use crate::scenario::{Value, keys};

const EXAMPLE: &str = "[[teams]], then name = \"heroes\" and units = [\"knight\"], once for each side";

impl<'a> Checker<'a> {
    pub fn team_nodes(&self) -> &'a [Node] {
        if let Some(Node { value: Value::List(teams), .. }) = self.root.get("teams") { teams } else { &[] }
    }

    pub fn declare_teams(&mut self) {
        match self.root.get("teams") {
            Some(Node { value: Value::List(teams), .. }) if teams.len() >= 2 => {}
            Some(other) if !matches!(other.value, Value::List(_)) => {
                self.problems.push(other.mismatch("a list of teams", EXAMPLE));
            }
            few => {
                let site = few.map_or(&self.root.site, |teams| &teams.key_site);
                self.error(site, "a battle needs two teams or more", format!("write {EXAMPLE}"));
            }
        }
        for (id, node) in self.team_nodes().iter().enumerate() {
            self.allow_keys(node, &keys::TEAM);
            let mut name = "";
            if let Some(written) = node.get("name") {
                match self.text(written) {
                    Some(word @ ("draw" | "timeout")) => self.problems.push(reserved(word, &written.site)),
                    Some(text) => {
                        name = text;
                        self.declare_global(name, Global::Team(id), "team", &written.site);
                    }
                    None => {}
                }
            } else if node.table().is_some() {
                self.error(&node.site, "this team has no `name`", "write name = \"heroes\"");
            }
            self.rules.teams.push(Team { name: name.to_owned(), lost: None, player: Player::default() });
        }
    }

    pub fn place_units(&mut self) {
        for (team, node) in self.team_nodes().iter().enumerate() {
            let (placed, problems) = (self.rules.places.len(), self.problems.len());
            for (key, benched) in [("units", false), ("bench", true)] {
                for item in self.list_at(node, key) {
                    let Some((kinds, count)) = self.line_entry(item) else { continue };
                    let (kind, drawn) = (kinds[0], if kinds.len() > 1 { kinds } else { Vec::new() });
                    if count > (limits::UNITS - self.rules.places.len()) as f64 {
                        let message =
                            format!("the battle has more units than the limit of {}", limits::UNITS);
                        return self.error(
                            &item.site,
                            message,
                            "use fewer, or let one unit stand for a squad",
                        );
                    }
                    let place = |_| Place { team, kind, drawn: drawn.clone(), benched, roles: Vec::new() };
                    self.rules.places.extend((0..count as usize).map(place));
                }
            }
            if (placed, problems) == (self.rules.places.len(), self.problems.len()) && node.table().is_some()
            {
                let site = &node.get("units").unwrap_or(node).site;
                self.error(site, "this team has no units", "list some, as in units = [\"knight\"]");
            }
        }
    }

    /// A unit's name, `{ unit = "rat", count = 3 }` or `{ draw = "TAG", count = 3 }`. Gives the kinds that
    /// each of its places can be, at least one.
    fn line_entry(&mut self, item: &Node) -> Option<(Vec<KindId>, f64)> {
        if item.table().is_none() {
            return Some((vec![self.kind_named(item)?], 1.0));
        }
        self.allow_keys(item, &keys::TEAM_ENTRY);
        let count = item.get("count").map_or(Some(1.0), |count| self.constant(count).map(number::count));
        let kinds = match (item.get("unit"), item.get("draw")) {
            (Some(unit), None) => vec![self.kind_named(unit)?],
            (None, Some(tags)) => self.kinds_tagged(tags)?,
            _ => {
                let remedy = "write { unit = \"rat\", count = 3 }, or { draw = \"TAG\", count = 3 }";
                self.error(&item.site, "this needs either a `unit` or a tag to `draw`", remedy);
                return None;
            }
        };
        Some((kinds, count?))
    }

    fn kind_named(&mut self, unit: &Node) -> Option<KindId> {
        let name = self.text(unit)?;
        let select = |global| if let Global::Kind(id) = global { Some(id) } else { None };
        self.found(self.names.globals.resolve(name, "unit", &unit.site, select))
    }

    /// Those with any of these tags. One without `hp` only serves as a start for others.
    fn kinds_tagged(&mut self, tags: &Node) -> Option<Vec<KindId>> {
        let units =
            || self.root.entries("units").enumerate().filter(|(_, (_, unit))| unit.get("hp").is_some());
        let all: Vec<(KindId, &str)> =
            units().flat_map(|(id, (name, unit))| unit.tags(name).map(move |tag| (id, tag))).collect();
        let mut kinds = BTreeSet::new();
        for written in tags.items() {
            let tag = self.text(written)?;
            if all.iter().all(|(_, own)| *own != tag) {
                let known: BTreeSet<_> = all.iter().map(|(_, own)| *own).collect();
                let remedy = suggest(tag, known, "list it in the `tags` of those to draw among");
                self.error(&written.site, format!("no unit with `hp` has the tag `{tag}`"), remedy);
                return None;
            }
            kinds.extend(all.iter().filter(|(_, own)| *own == tag).map(|(id, _)| *id));
            let root = self.root;
            for (name, unit) in root
                .entries("units")
                .filter(|(name, unit)| unit.get("hp").is_none() && unit.tags(name).any(|own| own == tag))
            {
                if !self.is_template("units", name) {
                    self.warn(
                        &unit.key_site,
                        format!("`{name}` has no `hp`, so it is never drawn"),
                        "give it hp, or take its tag away",
                    );
                }
            }
        }
        let none = || tags.mismatch("a tag", "draw = \"TAG\"");
        self.found(Some(Vec::from_iter(kinds)).filter(|kinds| !kinds.is_empty()).ok_or_else(none))
    }

    /// What each team plays for, and how well.
    pub fn read_aims(&mut self) {
        for (team, node) in self.team_nodes().iter().enumerate() {
            self.rules.teams[team].lost = self.number_at(node, "lost", &Scope::battle(&[]));
            self.rules.teams[team].player =
                node.get("player").map(|player| self.player(player)).unwrap_or_default();
        }
    }
}

//! Warnings for what is legal but suspect. An included file serves other fights too, so what this
//! fight leaves unused there is not mentioned.

use std::collections::BTreeSet;

use skirmish_base::number;

use super::checker::{Checker, Definition, Fact};
use super::*;
use crate::diagnostic::{Severity, Site, closest};
use crate::scenario::Value;

impl Checker<'_> {
    /// Reports what is suspect, but gives back what is unused, which another stage may use.
    pub fn lint(&mut self) -> Vec<Diagnostic> {
        let earlier = self.problems.len();
        self.lint_unread();
        self.lint_unreached();
        self.lint_tags();
        let unused = self.problems.split_off(earlier);
        self.lint_stuns();
        let unplayed = self.rules.roles.iter().filter(|role| !self.rules.teams[role.team].player.is_declared);
        for id in unplayed.map(|role| role.kind).collect::<BTreeSet<_>>() {
            self.lint_shadowed(id);
        }
        // Such a name may belong to another fight, unless it is so near a known one that it looks like a slip.
        let slips = self.absences.iter().filter(|absence| absence.remedy.starts_with("did you mean"));
        let own = slips.filter(|absence| absence.site.as_ref().is_some_and(|site| self.is_own_site(site)));
        let warning = |absence: &Diagnostic| Diagnostic { severity: Severity::Warning, ..absence.clone() };
        let warnings: Vec<_> = own.map(warning).collect();
        self.problems.extend(warnings);
        unused
    }

    pub fn is_own(&self, node: &Node) -> bool {
        self.is_own_site(&node.key_site)
    }

    fn is_own_site(&self, site: &Site) -> bool {
        let source = site.span.source;
        source == self.root.site.span.source && self.joined_source() != Some(source)
    }

    /// The file that says it was `joined` from several, and so cannot tell which parts were a library's.
    pub fn joined_source(&self) -> Option<usize> {
        let flag = self.root.get("joined").filter(|flag| matches!(flag.value, Value::Bool(true)));
        flag.map(|flag| flag.site.span.source)
    }

    fn lint_unread(&mut self) {
        let read: BTreeSet<Fact> = self.uses.values().flat_map(|uses| uses.facts.iter().copied()).collect();
        let mut unread = Vec::new();
        for (section, noun, fact) in
            [("params", "param", Fact::ReadsParam as fn(usize) -> Fact), ("vars", "var", Fact::ReadsVar)]
        {
            let entries = self.root.entries(section).enumerate();
            unread
                .extend(entries.filter(|(id, _)| !read.contains(&fact(*id))).map(|(_, entry)| (noun, entry)));
        }
        // A misspelt header would otherwise take a stat from a whole roster in silence.
        let is_own = |node: &Node| self.is_own(node) || node.key_site.span.is_cell;
        let mut seen = BTreeSet::new();
        let is_read = |id| read.contains(&Fact::ReadsStat(id)) || read.contains(&Fact::ReadsBase(id));
        // A mapping takes in columns for later use. One is suspect only if it looks like a slip for a stat
        // that is read, and that no table gives.
        let is_mapped = |node: &Node| node.key_site.key.starts_with("sheets.");
        let mapped: BTreeSet<_> =
            self.stat_declarations().filter(|(_, node)| is_mapped(node)).map(|(name, _)| name).collect();
        let stats = self
            .rules
            .stats
            .iter()
            .enumerate()
            .filter(|(id, _)| is_read(*id))
            .map(|(_, stat)| stat.name.as_str());
        let read_but_unmapped: Vec<_> = stats.filter(|name| !mapped.contains(name)).collect();
        for (name, node) in self.stat_declarations() {
            let is_suspect = !is_mapped(node) || closest(name, read_but_unmapped.iter().copied()).is_some();
            if is_own(node)
                && !self.declared_stat(name).is_some_and(is_read)
                && seen.insert(name)
                && is_suspect
            {
                unread.push(("stat", (name, node)));
            }
        }
        for (noun, (name, node)) in unread
            .into_iter()
            .filter(|(_, (_, node))| is_own(node))
            .take(skirmish_base::limits::PROBLEMS)
            .collect::<Vec<_>>()
        {
            let near = closest(name, self.names.fields.names().chain(self.names.globals.names()));
            let remedy = match noun {
                _ if near.is_some() => format!("did you mean `{}`?", near.unwrap_or_default()),
                "stat" => format!(
                    "no stat does anything by itself: use it in a formula, as in `self.{name}`, or remove it"
                ),
                _ => "use it in a formula, or remove it".to_owned(),
            };
            self.warn(&node.key_site, format!("the {noun} `{name}` is never read"), remedy);
        }
    }

    fn lint_unreached(&mut self) {
        let sections = [
            (
                "moves",
                "move",
                Definition::Move as fn(usize) -> Definition,
                "list it in a unit's `moves` or `ai`, or in a choice",
            ),
            ("choices", "choice", Definition::Choice, "list it in a unit's `ai`"),
            ("statuses", "status", Definition::Status, "give it to someone with apply(…)"),
            ("triggers", "trigger", Definition::Trigger, "list it in the `triggers` of a unit or a status"),
            ("limiters", "limiter", Definition::Limiter, "list it in a move's `spends`"),
        ];
        // What belongs to a unit that is sitting this fight out is not lost.
        let listed: BTreeSet<_> = self
            .uses
            .iter()
            .filter(|(by, _)| **by != Definition::StoredMove)
            .flat_map(|(_, uses)| &uses.own | &uses.anyone)
            .collect();
        for (section, noun, definition, remedy) in sections {
            let templates: BTreeSet<_> =
                self.root.entries(section).filter_map(|(_, own)| own.get("like")?.text()).collect();
            for (id, (name, node)) in self.root.entries(section).enumerate() {
                let is_used = listed.contains(&definition(id)) || self.reached.contains(&definition(id));
                if !is_used && self.is_own(node) && !templates.contains(name) {
                    self.warn(&node.key_site, format!("the {noun} `{name}` is never reached"), remedy);
                }
            }
        }
    }

    fn lint_stuns(&mut self) {
        let defaults = self.rules.statuses.iter().enumerate().filter_map(|(id, status)| {
            let site = self.node("statuses", &status.name).get("duration")?.site.clone();
            Some((id, self.value_of(status.duration.as_ref()?)?, site))
        });
        for (id, duration, site) in defaults.chain(self.constant_applies.iter().cloned()).collect::<Vec<_>>()
        {
            let Status { name, stuns, ticks, reached, .. } = &self.rules.statuses[id];
            let (cause, remedy) = match (number::count(duration), ticks) {
                _ if !stuns || !reached => continue,
                (0.0, _) => ("a duration below 1 applies nothing", "write a duration of 1 or more"),
                (1.0, Event::TurnStart) => {
                    ("it ends as the turn starts", "remove `ticks`, so that it lasts through the turn")
                }
                (1.0, Event::RoundEnd) if self.lands_too_late(id) => (
                    "it ends with the round, in which its bearer has already moved",
                    "remove `ticks`, so that it costs a turn",
                ),
                _ => continue,
            };
            self.warn(&site, format!("`{name}` cannot stun: {cause}"), remedy);
        }
    }

    /// Whether only the last team's moves apply a status, to foes who have all had their turns.
    fn lands_too_late(&self, status: StatusId) -> bool {
        let rules = &self.rules;
        let given = Definition::Status(status);
        let gives = |by: &&Definition| {
            self.uses.get(by).is_some_and(|uses| uses.own.contains(&given) || uses.anyone.contains(&given))
        };
        let is_late = |by: &Definition| {
            let Definition::Move(id) = *by else { return false };
            let mut users = rules.roles.iter().filter(|role| role.moves.contains(&id));
            let at_foes = matches!(rules.moves[id].target, Some(Expr::Word(Word::Foes)));
            at_foes && !rules.moves[id].acted && users.all(|role| role.team + 1 == rules.teams.len())
        };
        rules.initiative.is_empty() && self.reached.iter().filter(gives).all(is_late)
    }

    /// Whether nothing can refuse a move.
    fn is_sure(&self, id: MoveId) -> bool {
        let rules = &self.rules;
        let Move { gate, cost, target, wants, aim, tags, revives, .. } = &rules.moves[id];
        let limited =
            gate.limiters().any(|id| rules.limiters[id].can_cool || rules.limiters[id].uses.is_some());
        let forbidden = rules.statuses.iter().any(|status| !status.forbids.is_disjoint(tags));
        let has_bench = rules.places.iter().any(|place| place.benched)
            || rules.teams.iter().any(|team| team.lost.is_some());
        let has_target = match target {
            None | Some(Expr::Word(Word::Me | Word::Allies | Word::Everyone)) => true,
            Some(Expr::Word(Word::Foes)) => !has_bench,
            _ => false,
        };
        let is_gated = gate.when.is_some()
            || gate.chance.is_some()
            || wants.is_some()
            || aim.is_some()
            || !cost.is_empty();
        has_target && !(limited || forbidden || is_gated || *revives)
    }

    /// Moves that a unit lists, but behind one that it can always use.
    fn lint_shadowed(&mut self, id: KindId) {
        let (rules, kind) = (&self.rules, &self.rules.kinds[id]);
        let node = self.node("units", &kind.name);
        let mut hidden = Vec::new();
        let sure_entry = kind.ai.iter().enumerate().find_map(|(at, entry)| match entry {
            Entry::Move(id) if self.is_sure(*id) => Some((at, &rules.moves[*id].name)),
            _ => None,
        });
        if let Some((at, sure)) = sure_entry {
            let later = self.one_or_more(node, "ai")[at + 1..].iter().chain(self.one_or_more(node, "moves"));
            let reason = format!("`{sure}` comes first in `ai`, and nothing ever refuses it");
            hidden.extend(later.filter(|item| item.text() != Some(sure)).map(|item| (item, reason.clone())));
        } else {
            let weight = |id: MoveId| self.value_of(&rules.moves[id].weight);
            let priority = |id: MoveId| self.value_of(&rules.moves[id].priority);
            let sure = kind
                .moves
                .iter()
                .copied()
                .filter(|id| self.is_sure(*id) && weight(*id).is_some_and(|weight| weight > 0.0));
            let top = sure
                .filter_map(|id| Some((priority(id)?, &rules.moves[id].name)))
                .max_by(|a, b| a.0.total_cmp(&b.0));
            for (&id, item) in kind.moves.iter().zip(self.one_or_more(node, "moves")) {
                if matches!(rules.moves[id].weight, Expr::Number(..=0.0)) {
                    hidden.push((item, "its `weight` is 0".to_owned()));
                } else if let Some((_, sure)) = top.filter(|top| priority(id).is_some_and(|own| own < top.0))
                {
                    hidden
                        .push((item, format!("`{sure}` has a higher priority, and nothing ever refuses it")));
                }
            }
        }
        let unit = kind.name.clone();
        for (item, reason) in hidden {
            let message =
                format!("`{unit}` never reaches `{}` from here: {reason}", item.text().unwrap_or_default());
            self.warn(
                &item.site,
                message,
                "reorder or reweigh them, or give the first a `when`, a `cost` or a `cooldown`",
            );
        }
    }
}

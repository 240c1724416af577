//! Reads a campaign's `keep`.

use super::checker::{Checker, Definition, Fact};
use super::names::Global;
use super::*;
use crate::diagnostic::Site;

impl Checker<'_> {
    /// Also returns whether any entry names statuses.
    pub fn read_keep(&mut self, campaign: &Node) -> (Vec<Kept>, bool) {
        let mut keeps_statuses = false;
        let entries = self.named_at(campaign, "keep", |checker, name, site| {
            let Some((team, part)) = name.split_once('.') else {
                return Some(vec![checker.kept_var(name, site)?]);
            };
            let team = checker.team_named(team, site)?;
            let is_stat = part == "max_hp" || checker.declared_stat(part).is_some();
            let statuses = checker.statuses_meant_by(part);
            Some(match part {
                "hp" => vec![Kept::Hp(team)],
                _ if let Some(pile) = checker.declared_pile(part) => {
                    let cards = checker.campaign.cards.clone();
                    checker.uses().facts.extend(cards.into_iter().map(Fact::MakesCard));
                    checker.note(Fact::CreatesCards);
                    vec![Kept::Pile(team, pile)]
                }
                "kind" if !is_stat => vec![Kept::Kind(team)],
                "summons" if !is_stat && statuses.is_empty() => {
                    checker.note(Fact::Reorders);
                    vec![Kept::Summons(team)]
                }
                "items" if !is_stat => {
                    checker.campaign.items.iter().map(|id| Kept::Item(team, *id)).collect()
                }
                _ if !is_stat && (part == "statuses" || !statuses.is_empty()) => {
                    keeps_statuses = true;
                    statuses.into_iter().flat_map(|id| checker.kept_status(team, id)).flatten().collect()
                }
                _ => vec![checker.kept_stat(team, part, name, site)?],
            })
        });
        let kept = entries.concat();
        self.warn_of_stale_hp(&kept);
        (kept, keeps_statuses)
    }

    fn warn_of_stale_hp(&mut self, kept: &[Kept]) {
        let is_kept = |team, stat| {
            kept.iter().any(|kept| matches!(*kept, Kept::Stat(of, id) if (of, id) == (team, stat)))
        };
        let stale = self.rules.places.iter().filter_map(|place| {
            let kind = &self.rules.kinds[place.kind];
            let stat = kind.hp_reads.iter().find(|stat| is_kept(place.team, **stat))?;
            let is_stale = !kind.has_derived_hp() && !is_kept(place.team, MAX_HP);
            is_stale.then(|| (kind.hp.site.clone(), self.rules.stats[*stat].name.clone()))
        });
        for (site, stat) in Vec::from_iter(stale) {
            let remedy = "for hp to follow it, put this formula in a stat such as `vigor`, and write hp = \"self.vigor\"";
            self.warn(
                &site,
                format!("this reads the `{stat}` that the unit starts with, and not the kept one"),
                remedy,
            );
        }
    }

    fn refuse_unless_number(&mut self, is_number: bool, name: &str, site: &Site) {
        if !is_number {
            let message = format!("`{name}` is not a plain number, so it cannot be kept");
            self.error(site, message, "keep a number that stands for it");
        }
    }

    fn kept_var(&mut self, name: &str, site: &Site) -> Option<Kept> {
        let select = |global| if let Global::Var(id) = global { Some(id) } else { None };
        let id = self.or_report(self.names.globals.resolve(name, "var", site, select))?;
        if id >= self.first_campaign_var() {
            let message = format!("`{name}` is the campaign's own var, which always lasts");
            self.error(site, message, "take it out of `keep`");
        }
        self.note(Fact::ReadsVar(id));
        self.refuse_unless_number(self.rules.vars[id].holds == Type::Number, name, site);
        Some(Kept::Var(id))
    }

    fn kept_stat(&mut self, team: TeamId, stat: &str, entry: &str, site: &Site) -> Option<Kept> {
        let id = self.stat_named(stat, site)?;
        let stat = &self.rules.stats[id];
        self.refuse_unless_number(stat.holds == Type::Number && !stat.per_unit, entry, site);
        Some(Kept::Stat(team, id))
    }

    /// Returns the statuses that have this name or tag. The word `statuses` means all of them.
    fn statuses_meant_by(&self, word: &str) -> Vec<StatusId> {
        let is_meant = |name, node: &Node| word == "statuses" || node.tags(name).any(|tag| tag == word);
        let statuses = numbered(self.root.entries("statuses"));
        statuses.filter(|(_, (name, node))| is_meant(name, node)).map(|(id, _)| id).collect()
    }

    /// A status that no stage can apply needs no room. Any other may be brought into this stage.
    fn kept_status(&mut self, team: TeamId, id: StatusId) -> Option<[Kept; 2]> {
        if *self.campaign.statuses.get(&id)? {
            self.note(Fact::AppliesEndless(id));
        }
        self.grant(false, Definition::Status(id));
        Some([Kept::Stacks(team, id), Kept::TimeLeft(team, id)])
    }
}

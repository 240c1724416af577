//! Who, and which move, each loss of hp is put down to in `damage.csv`.

use std::collections::{BTreeMap, BTreeSet};

use skirmish_base::limits;

use super::checker::{Checker, Definition, Fact};
use super::*;

pub type OriginId = usize;

/// What damage is dealt with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Means {
    /// An `on.EVENT` script, which has no name.
    Script,
    Move(MoveId),
    Trigger(TriggerId),
    /// One that no move applied.
    Status(StatusId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// Nothing for a script that has no `self`.
    pub role: Option<RoleId>,
    pub means: Means,
}

#[derive(Debug, Default)]
pub struct Credits {
    /// All that can lead to damage, in order.
    pub origins: Vec<Origin>,
    /// For each status that can lead to damage, the origins that can have applied it.
    pub appliers: BTreeMap<StatusId, BTreeSet<OriginId>>,
    /// The name and label of each means, by name. A move and a status of one name share their rows.
    pub names: Vec<[String; 2]>,
    /// Those that are written in a list of tags, and are not only a definition's name. By name.
    pub tags: Vec<String>,
    /// Whether there are so many kinds of unit that the targets of each team share a row.
    pub pools_targets: bool,
}

impl Credits {
    pub fn id(&self, origin: Origin) -> Option<OriginId> {
        self.origins.binary_search(&origin).ok()
    }
}

impl Rules {
    pub fn damage_targets(&self) -> usize {
        if self.credits.pools_targets { self.teams.len() } else { self.roles.len() }
    }

    fn means_name(&self, means: Means) -> [&str; 2] {
        let (section, name) = match means {
            Means::Script => return [""; 2],
            Means::Move(id) => (Section::Moves, self.moves[id].name.as_str()),
            Means::Trigger(id) => (Section::Triggers, self.triggers[id].name.as_deref().unwrap_or("")),
            Means::Status(id) => (Section::Statuses, self.statuses[id].name.as_str()),
        };
        [name, self.labels.of(section, name)]
    }

    /// The rows that such damage adds to: its own, and one for each tag. A row's number counts through
    /// the dealers, for each of those through the names and then the tags, and for each of those through
    /// the targets. These are the rows of the first target.
    pub fn damage_rows(&self, origin: OriginId, cause: CauseId) -> impl Iterator<Item = u64> {
        let Credits { origins, names, tags, .. } = &self.credits;
        let Origin { role, means } = origins[origin];
        let own = names.partition_point(|[name, _]| name.as_str() < self.means_name(means)[0]);
        let tagged = self.causes[cause].iter().filter_map(|tag| tags.binary_search(tag).ok());
        let first = role.unwrap_or(self.roles.len()) * (names.len() + tags.len());
        let columns = [own].into_iter().chain(tagged.map(|tag| names.len() + tag));
        columns.map(move |column| (first + column) as u64 * self.damage_targets() as u64)
    }
}

impl Checker<'_> {
    fn deals_damage(&self, script: Definition) -> bool {
        self.uses.get(&script).is_some_and(|uses| uses.facts.contains(&Fact::Raises(Event::Dealt)))
    }

    fn statuses_applied(&self, by: Definition) -> impl Iterator<Item = StatusId> {
        let given = self.uses.get(&by).into_iter().flat_map(|uses| uses.own.iter().chain(&uses.anyone));
        given.filter_map(|given| if let Definition::Status(id) = given { Some(*id) } else { None })
    }

    fn scripts_of(&self, status: StatusId) -> impl Iterator<Item = Definition> {
        self.rules.statuses[status].triggers.iter().map(|(trigger, _)| Definition::Trigger(*trigger))
    }

    /// The status, and those that it can pass on through any number of others.
    fn with_offspring(&self, status: StatusId) -> BTreeSet<StatusId> {
        let mut found = BTreeSet::from([status]);
        let mut waiting = vec![status];
        while let Some(status) = waiting.pop() {
            let applied = self.scripts_of(status).flat_map(|script| self.statuses_applied(script));
            waiting.extend(applied.filter(|id| found.insert(*id)));
        }
        found
    }

    /// Each script that is not a status's, with a role that can run it.
    fn scripts_by_role(&self) -> Vec<(Option<RoleId>, Definition)> {
        let rules = &self.rules;
        let common = || rules.on.values().map(|id| Definition::Trigger(*id));
        let mut scripts = Vec::from_iter(common().chain([Definition::Rules]).map(|script| (None, script)));
        for (id, role) in rules.roles.iter().enumerate() {
            let triggers = rules.kinds[role.kind].triggers.iter().copied().map(Definition::Trigger);
            let own = role.moves.iter().copied().map(Definition::Move).chain(triggers);
            scripts
                .extend(own.chain(common()).chain([Definition::Kind(role.kind)]).map(|own| (Some(id), own)));
        }
        scripts
    }

    pub fn find_credits(&mut self) {
        let rules = &self.rules;
        let reached = (0..rules.statuses.len()).filter(|id| rules.statuses[*id].reached);
        let mut offspring: BTreeMap<_, _> = reached.map(|id| (id, self.with_offspring(id))).collect();
        let deals = |id: &StatusId| self.scripts_of(*id).any(|script| self.deals_damage(script));
        offspring.retain(|_, family| family.iter().any(deals));

        let mut origins = BTreeSet::new();
        let mut appliers: BTreeMap<StatusId, BTreeSet<Origin>> = BTreeMap::new();
        for (role, script) in self.scripts_by_role() {
            let means = match script {
                Definition::Move(id) => Means::Move(id),
                Definition::Trigger(id) if rules.triggers[id].name.is_some() => Means::Trigger(id),
                _ => Means::Script,
            };
            origins.extend(self.deals_damage(script).then_some(Origin { role, means }));
            for status in self.statuses_applied(script).filter(|id| offspring.contains_key(id)) {
                let means = if let Means::Move(_) = means { means } else { Means::Status(status) };
                origins.insert(Origin { role, means });
                for heir in offspring[&status].iter().filter(|id| offspring.contains_key(id)) {
                    appliers.entry(*heir).or_default().insert(Origin { role, means });
                }
            }
        }

        let mut names = Vec::from_iter(origins.iter().map(|origin| rules.means_name(origin.means)));
        names.sort_by_key(|[name, _]| *name);
        names.dedup_by_key(|[name, _]| *name);
        let tags: BTreeSet<_> =
            rules.causes.iter().flatten().filter(|tag| self.listed_tags.contains(*tag)).collect();
        let mut credits = Credits {
            pools_targets: origins.len() * rules.roles.len() > limits::DAMAGE_ROWS,
            origins: origins.into_iter().collect(),
            appliers: BTreeMap::new(),
            names: names.into_iter().map(|both| both.map(str::to_owned)).collect(),
            tags: tags.into_iter().cloned().collect(),
        };
        let ids = |origins: BTreeSet<Origin>| origins.into_iter().filter_map(|own| credits.id(own)).collect();
        credits.appliers = appliers.into_iter().map(|(status, origins)| (status, ids(origins))).collect();
        self.rules.credits = credits;
    }
}

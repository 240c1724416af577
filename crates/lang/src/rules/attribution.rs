//! Works out the role, and the move, trigger or status, to which `damage.csv` attributes each loss of hp.

use std::collections::{BTreeMap, BTreeSet};

use skirmish_base::limits;

use super::checker::{Checker, Definition, Fact};
use super::*;

/// What damage is dealt with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DamageSource {
    /// An `on.EVENT` script, which has no name.
    Script,
    Move(MoveId),
    Trigger(TriggerId),
    /// A status that no move applied.
    Status(StatusId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// This is `None` for a script that has no `self`.
    pub role: Option<RoleId>,
    pub source: DamageSource,
}

#[derive(Debug, Default)]
pub struct Attribution {
    /// Every origin that can lead to damage, sorted.
    pub origins: IdVec<OriginId, Origin>,
    /// For each status that can lead to damage, the origins that can have applied it.
    pub appliers: BTreeMap<StatusId, BTreeSet<OriginId>>,
    /// The name and label of each source, sorted by name. A move and a status with the same name share their
    /// rows.
    pub names: Vec<[String; 2]>,
    /// The sorted tags that appear in some list of tags, as opposed to the names of definitions.
    pub tags: Vec<String>,
    /// Whether there are so many kinds of unit that the targets of each team share a row.
    pub pools_targets: bool,
}

impl Attribution {
    pub fn id(&self, origin: Origin) -> Option<OriginId> {
        self.origins.as_slice().binary_search(&origin).ok().map(OriginId::new)
    }
}

impl Rules {
    pub fn damage_targets(&self) -> usize {
        if self.attribution.pools_targets { self.teams.len() } else { self.roles.len() }
    }

    fn source_name(&self, source: DamageSource) -> [&str; 2] {
        let (section, name) = match source {
            DamageSource::Script => return [""; 2],
            DamageSource::Move(id) => (Section::Moves, self.moves[id].name.as_str()),
            DamageSource::Trigger(id) => (Section::Triggers, self.triggers[id].name.as_deref().unwrap_or("")),
            DamageSource::Status(id) => (Section::Statuses, self.statuses[id].name.as_str()),
        };
        [name, self.labels.of(section, name)]
    }

    /// Returns the rows that this damage adds to for the first target: one for its source, and one for each
    /// tag. Rows are numbered by dealer, then by source or tag, and then by target.
    pub fn damage_rows(&self, origin: OriginId, cause: CauseId) -> impl Iterator<Item = u64> {
        let Attribution { origins, names, tags, .. } = &self.attribution;
        let Origin { role, source } = origins[origin];
        let name_column = names.partition_point(|[name, _]| name.as_str() < self.source_name(source)[0]);
        let tagged = self.causes[cause].iter().filter_map(|tag| tags.binary_search(tag).ok());
        let first = role.map_or(self.roles.len(), RoleId::index) * (names.len() + tags.len());
        let columns = [name_column].into_iter().chain(tagged.map(|tag| names.len() + tag));
        columns.map(move |column| (first + column) as u64 * self.damage_targets() as u64)
    }
}

impl Checker<'_> {
    fn deals_damage(&self, script: Definition) -> bool {
        self.uses.get(&script).is_some_and(|uses| uses.facts.contains(&Fact::Raises(Event::Dealt)))
    }

    fn statuses_applied(&self, by: Definition) -> impl Iterator<Item = StatusId> {
        let given = self
            .uses
            .get(&by)
            .into_iter()
            .flat_map(|uses| uses.granted_to_self.iter().chain(&uses.granted_to_any));
        given.filter_map(|given| if let Definition::Status(id) = given { Some(*id) } else { None })
    }

    fn scripts_of(&self, status: StatusId) -> impl Iterator<Item = Definition> {
        self.rules.statuses[status].triggers.iter().map(|(trigger, _)| Definition::Trigger(*trigger))
    }

    /// Returns the status and every status that its scripts can apply, directly or through others.
    fn with_statuses_it_applies(&self, status: StatusId) -> BTreeSet<StatusId> {
        let mut found = BTreeSet::from([status]);
        let mut waiting = vec![status];
        while let Some(status) = waiting.pop() {
            let applied = self.scripts_of(status).flat_map(|script| self.statuses_applied(script));
            waiting.extend(applied.filter(|id| found.insert(*id)));
        }
        found
    }

    /// Pairs each script that does not belong to a status with each role that can run it.
    fn scripts_by_role(&self) -> Vec<(Option<RoleId>, Definition)> {
        let rules = &self.rules;
        let common = || rules.on.values().map(|id| Definition::Trigger(*id));
        let mut scripts = Vec::from_iter(common().chain([Definition::Rules]).map(|script| (None, script)));
        for (id, role) in rules.roles.iter_enumerated() {
            let triggers = rules.kinds[role.kind].triggers.iter().chain(&rules.teams[role.team].triggers);
            let triggers = triggers.copied().map(Definition::Trigger);
            let of_role = role.moves.iter().copied().map(Definition::Move).chain(triggers);
            scripts.extend(
                of_role.chain(common()).chain([Definition::Kind(role.kind)]).map(|script| (Some(id), script)),
            );
        }
        scripts
    }

    pub(crate) fn attribute_damage(&mut self) {
        let rules = &self.rules;
        let reached = rules.statuses.ids().filter(|id| rules.statuses[*id].reached);
        let mut leads_to: BTreeMap<_, _> =
            reached.map(|id| (id, self.with_statuses_it_applies(id))).collect();
        let deals = |id: &StatusId| self.scripts_of(*id).any(|script| self.deals_damage(script));
        leads_to.retain(|_, family| family.iter().any(deals));

        let mut origins = BTreeSet::new();
        let mut appliers: BTreeMap<StatusId, BTreeSet<Origin>> = BTreeMap::new();
        for (role, script) in self.scripts_by_role() {
            let source = match script {
                Definition::Move(id) => DamageSource::Move(id),
                Definition::Trigger(id) if rules.triggers[id].name.is_some() => DamageSource::Trigger(id),
                _ => DamageSource::Script,
            };
            origins.extend(self.deals_damage(script).then_some(Origin { role, source }));
            for status in self.statuses_applied(script).filter(|id| leads_to.contains_key(id)) {
                let source =
                    if let DamageSource::Move(_) = source { source } else { DamageSource::Status(status) };
                origins.insert(Origin { role, source });
                for applied in leads_to[&status].iter().filter(|id| leads_to.contains_key(id)) {
                    appliers.entry(*applied).or_default().insert(Origin { role, source });
                }
            }
        }

        let mut names = Vec::from_iter(origins.iter().map(|origin| rules.source_name(origin.source)));
        names.sort_by_key(|[name, _]| *name);
        names.dedup_by_key(|[name, _]| *name);
        let tags: BTreeSet<_> =
            rules.causes.iter().flatten().filter(|tag| self.listed_tags.contains(*tag)).collect();
        let mut attribution = Attribution {
            pools_targets: origins.len() * rules.roles.len() > limits::DAMAGE_ROWS,
            origins: origins.into_iter().collect(),
            appliers: BTreeMap::new(),
            names: names.into_iter().map(|both| both.map(str::to_owned)).collect(),
            tags: tags.into_iter().cloned().collect(),
        };
        let ids = |origins: BTreeSet<Origin>| {
            origins.into_iter().filter_map(|origin| attribution.id(origin)).collect()
        };
        attribution.appliers = appliers.into_iter().map(|(status, origins)| (status, ids(origins))).collect();
        self.rules.attribution = attribution;
    }
}

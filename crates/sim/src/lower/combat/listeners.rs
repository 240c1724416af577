//! Which triggers hear each event, and in what order.

use std::collections::{BTreeMap, BTreeSet};

use skirmish_lang::rules::{CauseId, Event, KindId, Rules, StatusId, TeamId, TriggerId};

#[derive(Clone, PartialEq)]
pub enum Owner {
    Kinds(BTreeSet<KindId>),
    Status(StatusId),
    Team(TeamId),
}

/// A trigger as some units have it.
pub struct Listener {
    pub trigger: TriggerId,
    pub holder: Owner,
    pub cause: CauseId,
}

pub type Listeners = BTreeMap<Event, Vec<Listener>>;

/// For each event, one list in which every unit finds its own triggers in their order. Kinds that list
/// a trigger in the same position share an entry.
pub fn listeners(rules: &Rules) -> Listeners {
    let mut of_kinds: BTreeMap<(usize, TriggerId), BTreeSet<KindId>> = BTreeMap::new();
    for kind in rules.roles.iter().map(|role| role.kind) {
        let mut listed = 0;
        for &trigger in &rules.kinds[kind].triggers {
            listed += usize::from(rules.triggers[trigger].name.is_some());
            of_kinds.entry((listed, trigger)).or_default().insert(kind);
        }
    }
    let innate = of_kinds
        .into_iter()
        .map(|((_, trigger), kinds)| (trigger, Owner::Kinds(kinds), rules.triggers[trigger].cause));
    let statuses = rules.statuses.iter_enumerated().filter(|(_, status)| status.reached);
    let borne = statuses.flat_map(|(id, status)| {
        status.triggers.iter().map(move |(trigger, cause)| (*trigger, Owner::Status(id), *cause))
    });
    let mut by_event: Listeners = BTreeMap::new();
    let of_teams = rules.teams.iter_enumerated().flat_map(|(id, team)| {
        team.triggers.iter().map(move |trigger| (*trigger, Owner::Team(id), rules.triggers[*trigger].cause))
    });
    for (trigger, holder, cause) in innate.chain(borne).chain(of_teams) {
        for event in rules.triggers[trigger].events.iter().collect::<BTreeSet<_>>() {
            by_event.entry(*event).or_default().push(Listener { trigger, holder: holder.clone(), cause });
        }
    }
    let order = |listener: &Listener| rules.triggers[listener.trigger].order + 0.0;
    by_event.values_mut().for_each(|listeners| listeners.sort_by(|a, b| order(a).total_cmp(&order(b))));
    by_event
}

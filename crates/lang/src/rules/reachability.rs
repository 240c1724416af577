//! Works out which definitions the battle can reach, and which of them each role can come to have.

use std::collections::{BTreeMap, BTreeSet};

use super::checker::{Checker, Definition, Fact, Recipient};
use super::summons::{SpawnTeam, Summons};
use super::*;

type Definitions = BTreeSet<Definition>;

impl Checker<'_> {
    /// Returns `roots` and every definition that they grant to their unit, directly or through others.
    pub fn owned(&self, roots: impl IntoIterator<Item = Definition>) -> Definitions {
        let mut owned = Definitions::new();
        let mut waiting = Vec::from_iter(roots);
        while let Some(definition) = waiting.pop() {
            if owned.insert(definition) {
                waiting.extend(self.uses.get(&definition).into_iter().flat_map(|uses| &uses.granted_to_self));
            }
        }
        owned
    }

    pub fn facts<'s>(&'s self, of: &'s Definitions) -> impl Iterator<Item = Fact> {
        of.iter()
            .filter_map(|definition| self.uses.get(definition))
            .flat_map(|uses| uses.facts.iter().copied())
    }

    /// Also returns what the scripts can spawn.
    pub fn find_reachable(&mut self) -> Summons {
        let mut kinds: BTreeSet<KindId> = self.rules.places.iter().map(|place| place.kind).collect();
        kinds.extend(self.rules.places.iter().flat_map(|place| &place.drawn));
        kinds.extend(self.campaign.kept_kinds.values().chain(self.campaign.kept_summons.values()).flatten());
        kinds.extend(self.summons.values().flatten());
        let mut granted_to_any = Definitions::from([Definition::Rules]);
        let mut granted_to_places: BTreeSet<(PlaceId, Definition)> = BTreeSet::new();
        loop {
            let granted =
                granted_to_any.iter().copied().chain(granted_to_places.iter().map(|(_, given)| *given));
            let reached = self.owned(granted.chain(kinds.iter().copied().map(Definition::Kind)));
            let mut storable: Definitions =
                reached.iter().copied().filter(|one| matches!(one, Definition::Move(_))).collect();
            let before = (
                self.reached.len(),
                kinds.len(),
                granted_to_any.len() + granted_to_places.len(),
                self.owned([Definition::StoredMove]).len(),
                self.owned([Definition::Cards]).len(),
            );
            granted_to_any.extend(
                reached.iter().filter_map(|one| self.uses.get(one)).flat_map(|uses| &uses.granted_to_any),
            );
            granted_to_places.extend(
                reached.iter().filter_map(|one| self.uses.get(one)).flat_map(|uses| &uses.granted_to_places),
            );
            for fact in self.facts(&reached) {
                match fact {
                    Fact::Becomes { kind, .. } | Fact::Spawns { kind, .. } => kinds.extend(kind),
                    Fact::NamesMove(id) => drop(storable.insert(Definition::Move(id))),
                    _ => {}
                }
            }
            self.uses.entry(Definition::StoredMove).or_default().granted_to_self = storable;
            let cards = self.card_moves(&reached).into_iter().map(Definition::Move).collect();
            self.uses.entry(Definition::Cards).or_default().granted_to_self = cards;
            self.reached = reached;
            if before
                == (
                    self.reached.len(),
                    kinds.len(),
                    granted_to_any.len() + granted_to_places.len(),
                    self.owned([Definition::StoredMove]).len(),
                    self.owned([Definition::Cards]).len(),
                )
            {
                break;
            }
        }
        let deferred_errors =
            self.reached.iter().filter_map(|one| self.uses.get(one)).flat_map(|uses| &uses.deferred_errors);
        self.problems.extend(deferred_errors.map(|index| self.deferred_errors[*index].clone()));
        let summons = self.assign_roles(&kinds, &granted_to_any, &granted_to_places);
        self.collect_caveats();
        self.mark_definitions();
        self.mark_triggers();
        summons
    }

    fn assign_roles(
        &mut self,
        kinds: &BTreeSet<KindId>,
        granted_to_any: &Definitions,
        granted_to_places: &BTreeSet<(PlaceId, Definition)>,
    ) -> Summons {
        let common = self.owned(granted_to_any.iter().copied());
        let mut common_role = Role::default();
        add_to_role(&mut common_role, &common);
        let owned: BTreeMap<_, _> =
            kinds.iter().map(|kind| (*kind, self.owned([Definition::Kind(*kind)]))).collect();
        let owned_at = |place| {
            self.owned(granted_to_places.iter().filter(|(at, _)| *at == place).map(|(_, given)| *given))
        };
        let owned_by_place = IdVec::<PlaceId, _>::from_iter(self.rules.places.ids().map(owned_at));
        let kinds_become = |of, recipient| {
            let named = move |fact| match fact {
                Fact::Becomes { who, kind } if who == recipient => {
                    Some(kind.map_or(kinds.clone(), |one| [one].into()))
                }
                _ => None,
            };
            self.facts(of).filter_map(named).flatten().collect::<BTreeSet<_>>()
        };
        let imposed = kinds_become(&self.reached, Recipient::Anyone);
        let open_to_all = &kinds_become(&common, Recipient::Own) | &imposed;
        let next: BTreeMap<_, _> = owned
            .iter()
            .map(|(kind, of)| (*kind, &kinds_become(of, Recipient::Own) | &open_to_all))
            .collect();
        let imposed_at = |(place, of)| {
            &kinds_become(&self.reached, Recipient::Member(Some(place))) | &kinds_become(of, Recipient::Own)
        };
        let imposed_by_place = Vec::from_iter(owned_by_place.iter_enumerated().map(imposed_at));
        let spawned_by = |of: &Definitions| {
            let spawns = self.facts(of).filter_map(|fact| {
                if let Fact::Spawns { team, kind } = fact { Some((team, kind)) } else { None }
            });
            BTreeSet::from_iter(spawns)
        };
        let spawned_by_all = spawned_by(&common);
        let spawned_by_kind =
            BTreeMap::from_iter(owned.iter().map(|(kind, of)| (*kind, &spawned_by(of) | &spawned_by_all)));
        let spawned_by_place = Vec::from_iter(owned_by_place.iter().map(spawned_by));
        let mut summons = self.summons.clone();
        let mut ids = BTreeMap::new();
        for (((place, imposed), owned_here), spawned_here) in
            self.rules.places.iter_mut().zip(imposed_by_place).zip(&owned_by_place).zip(&spawned_by_place)
        {
            let kept = self.campaign.kept_kinds.get(&self.rules.teams[place.team].name).into_iter().flatten();
            let spawned = self.summons.get(&place.team).filter(|_| place.is_spare);
            let mut line = match spawned {
                Some(kinds) => Vec::from_iter(kinds.iter().copied()),
                None if place.drawn.is_empty() => vec![place.kind],
                None => place.drawn.clone(),
            };
            let brought: BTreeSet<_> = kept.chain(&imposed).filter(|kind| !line.contains(kind)).collect();
            line.extend(brought);
            let mut at = 0;
            while let Some(kind) = line.get(at) {
                let new: Vec<_> = next[kind].iter().filter(|kind| !line.contains(kind)).collect();
                line.extend(new);
                at += 1;
            }
            for kind in line {
                let roles = &mut self.rules.roles;
                let id = *ids.entry((place.team, kind)).or_insert_with(|| {
                    let id = roles.push(Role { team: place.team, kind, ..common_role.clone() });
                    add_to_role(&mut roles[id], &owned[&kind]);
                    id
                });
                add_to_role(&mut roles[id], owned_here);
                roles[id].is_summon |= spawned.is_some_and(|spawned| spawned.contains(&kind));
                place.roles.push(id);
                for (onto, made) in spawned_by_kind[&kind].iter().chain(spawned_here) {
                    let is_meant = |team: &TeamId| {
                        [SpawnTeam::Any, SpawnTeam::Named(*team)].contains(onto)
                            || *onto == SpawnTeam::Own && *team == place.team
                    };
                    for team in self.rules.teams.ids().filter(is_meant) {
                        summons
                            .entry(team)
                            .or_default()
                            .extend(made.map_or(kinds.clone(), |one| [one].into()));
                    }
                }
            }
        }
        summons
    }

    fn mark_definitions(&mut self) {
        let mut acted = Vec::new();
        for fact in self.facts(&self.reached).collect::<Vec<_>>() {
            match fact {
                Fact::SetsCooldown(id) => self.rules.limiters[id].can_cool = true,
                Fact::SetsUses(id) => {
                    _ = self.rules.limiters[id].uses.get_or_insert(Expr::Number(skirmish_base::limits::COUNT))
                }
                Fact::AppliesEndless(id) => self.rules.statuses[id].can_be_endless = true,
                Fact::AppliesField(id) => self.rules.statuses[id].can_be_field = true,
                Fact::AppliesToCells(id) => self.rules.statuses[id].can_be_on_cells = true,
                Fact::Acts(entry) => acted.push(entry),
                Fact::Reorders => self.rules.reorders = true,
                _ => {}
            }
        }
        let mut started_by_act = Definitions::new();
        while let Some(entry) = acted.pop() {
            match entry {
                _ if !started_by_act.insert(entry) => {}
                Definition::Move(id) => self.rules.moves[id].acted = true,
                Definition::Choice(id) => {
                    acted.extend(self.rules.choices[id].entries().map(Definition::from))
                }
                Definition::Offer(_) => {}
                _ => acted.extend(&self.uses[&Definition::StoredMove].granted_to_self),
            }
        }
        for definition in &self.reached {
            if let Definition::Status(id) = definition {
                self.rules.statuses[*id].reached = true;
            }
            let own = match *definition {
                Definition::Move(id) => Vec::from_iter(self.rules.moves[id].gate.limiters()),
                Definition::Trigger(id) => Vec::from_iter(self.rules.triggers[id].gate.limiters()),
                _ => Vec::new(),
            };
            for fact in self.uses.get(definition).iter().flat_map(|uses| &uses.facts) {
                if let Fact::ReadsUses(id) = fact {
                    self.rules.limiters[*id].is_read_elsewhere |= !own.contains(id);
                }
            }
            let needs_act = self.uses.get(definition).and_then(|uses| uses.needs_act.as_ref());
            if let Some((site, word)) = needs_act.filter(|_| !started_by_act.contains(definition)) {
                let message =
                    format!("`{word}` has a meaning only in a move that `act` starts from a trigger");
                self.problems.push(Diagnostic::error(
                    site,
                    message,
                    "on its own turn, a move's user is `self`",
                ));
            }
        }
    }

    fn mark_triggers(&mut self) {
        let triggers = self
            .reached
            .iter()
            .filter_map(|one| if let Definition::Trigger(id) = one { Some(*id) } else { None });
        let heard: BTreeSet<Event> =
            triggers.clone().flat_map(|id| self.rules.triggers[id].events.clone()).collect();
        let raised = |id| {
            let events = |fact| match fact {
                Fact::Raises(event) => vec![event],
                Fact::Acts(_) => heard.iter().copied().collect(),
                _ => Vec::new(),
            };
            self.facts(&[Definition::Trigger(id)].into())
                .flat_map(events)
                .filter(|event| heard.contains(event))
                .collect()
        };
        let raised: Vec<(TriggerId, BTreeSet<Event>)> = triggers.map(|id| (id, raised(id))).collect();
        let mut leads_to: BTreeMap<Event, BTreeSet<Event>> = BTreeMap::new();
        for (id, events) in &raised {
            for event in &self.rules.triggers[*id].events {
                leads_to.entry(*event).or_default().extend(events);
            }
        }
        for (id, mut events) in raised {
            let mut waiting: Vec<_> = events.iter().copied().collect();
            while let Some(event) = waiting.pop() {
                waiting.extend(leads_to[&event].iter().filter(|next| events.insert(**next)));
            }
            let can_end_event = self
                .facts(&[Definition::Trigger(id)].into())
                .any(|fact| matches!(fact, Fact::EndsEvent | Fact::Acts(_)));
            let trigger = &mut self.rules.triggers[id];
            trigger.can_end_event = can_end_event;
            trigger.raises_events = !events.is_empty();
            trigger.can_recur = trigger.events.iter().any(|event| events.contains(event));
        }
    }
}

fn add_to_role(role: &mut Role, owned: &Definitions) {
    for definition in owned {
        match *definition {
            Definition::Move(id) => role.moves.insert(id),
            Definition::Choice(id) => role.choices.insert(id),
            Definition::Status(id) => role.statuses.insert(id),
            Definition::Limiter(id) => role.limiters.insert(id),
            Definition::Offer(id) => role.offers.insert(id),
            _ => false,
        };
    }
}

//! The name that each record has in the scenario.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::data::Project;
use crate::script::{BUILT_IN_FIELDS, name_from};

/// The names and tags that the two libraries, and the translation itself, give a meaning to. No record takes one. The
/// list is fixed here, so that editing a library never renames a record.
const TAKEN: &str = "\
    a acting action action_speed actor agi agi_buff armor at_turn_end atk atk_buff attack_speed \
    attacks_allies attacks_anyone b base_hp battle battles_survived battles_to_exit bench best buff cancel \
    cancels_surprise cause certain cev cnt covers cri critical def def_buff ends_when_restricted \
    ends_with_battle enemy equipment eva exp exp_acceleration_a exp_acceleration_b exp_basis exp_extra \
    exp_reward exr extra_attacks fdr for_all_allies for_all_fallen for_all_foes for_all_members for_either \
    for_everyone for_fallen for_foes for_nobody for_one_ally for_one_fallen for_one_foe for_one_member \
    for_random_foes for_user grd guards heal_below hit hrg in_battle in_play incoming is_countering \
    is_forced is_interrupted item items just_removed keeps_tp kind last_index last_move level lists_attack luk luk_buff \
    magical mat mat_buff max_hp_buff max_level max_mp max_mp_buff mcr mdf mdf_buff mdr mev move mp mp_cost \
    mrf mrg no_move outlasts_battle party pdr pha physical picked place raises_preemption rec recovers \
    reflector repeats resists_knockout restricted score skill skill_id skip_round skip_turn speed state \
    statuses steps steps_walked subject success takes_attack_element tcr team tgr tp tp_cost tp_gain trg \
    troop turn_count u variance victim was_forced weapon weapons which";

/// The kinds of record, and of entry in the System tab's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Actor,
    Enemy,
    Switch,
    Variable,
    Skill,
    Item,
    State,
    Weapon,
    Armor,
    Class,
    Troop,
    CommonEvent,
    Element,
    SkillType,
    WeaponType,
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Kind::Actor => "actor",
            Kind::Enemy => "enemy",
            Kind::Switch => "switch",
            Kind::Variable => "variable",
            Kind::Skill => "skill",
            Kind::Item => "item",
            Kind::State => "state",
            Kind::Weapon => "weapon",
            Kind::Armor => "armor",
            Kind::Class => "class",
            Kind::Troop => "troop",
            Kind::CommonEvent => "common event",
            Kind::Element => "element",
            Kind::SkillType => "skill type",
            Kind::WeaponType => "weapon type",
        }
    }

    /// The name of a record that has none of its own.
    pub fn numbered(self, id: usize) -> String {
        format!("{}_{id}", self.noun().replace(' ', "_"))
    }
}

/// A set of names in which no two things may have the same one.
#[derive(Clone, Default)]
pub struct Namespace(HashSet<String>);

impl Namespace {
    pub fn of_library() -> Namespace {
        Namespace(TAKEN.split_whitespace().chain(BUILT_IN_FIELDS).map(str::to_owned).collect())
    }

    /// Takes the name, with `_` added until it is free.
    pub fn take(&mut self, mut name: String) -> String {
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    /// Names each record after its own name. Its id is added if another has the same name, or the name is taken.
    pub fn take_all<'a>(
        &mut self,
        numbered: impl Fn(usize) -> String,
        records: impl Iterator<Item = (usize, &'a str)>,
    ) -> BTreeMap<usize, String> {
        const LONGEST: usize = 60;
        let plain = |text: &str| name_from(&String::from_iter(text.chars().take(LONGEST)));
        let records = Vec::from_iter(records.map(|(id, text)| (id, plain(text))));
        let mut counts = HashMap::<_, usize>::new();
        records.iter().for_each(|(_, name)| *counts.entry(name).or_default() += 1);
        let is_own = |name: &Option<String>| {
            counts[name] == 1 && name.as_ref().is_some_and(|name| !self.0.contains(name))
        };
        let (own, others): (Vec<_>, Vec<_>) = records.iter().partition(|(_, name)| is_own(name));
        let own = own.into_iter().filter_map(|(id, name)| Some((*id, name.clone()?)));
        let with_id = |(id, name): &(usize, Option<String>)| {
            (*id, name.as_ref().map_or_else(|| numbered(*id), |name| format!("{name}_{id}")))
        };
        own.chain(others.into_iter().map(with_id)).map(|(id, name)| (id, self.take(name))).collect()
    }
}

pub struct Names {
    by_kind: BTreeMap<Kind, BTreeMap<usize, String>>,
    /// What is left of each namespace, for the names that are made from those of records.
    pub globals: Namespace,
    pub moves: Namespace,
    pub fields: Namespace,
}

impl Names {
    pub fn of(project: &Project) -> Names {
        let Project { system, .. } = project;
        let [mut globals, mut moves, mut fields] = [(); 3].map(|()| Namespace::of_library());
        let mut by_kind = BTreeMap::new();
        let mut add = |namespace: &mut Namespace, kind: Kind, records: Vec<(usize, &str)>| {
            by_kind.insert(kind, namespace.take_all(|id| kind.numbered(id), records.into_iter()));
        };
        macro_rules! named {
            ($records:expr) => {
                $records.iter().map(|(id, record)| (id, record.name.as_str())).collect()
            };
        }
        fn listed(list: &[Option<String>]) -> Vec<(usize, &str)> {
            list.iter().map(|name| name.as_deref().unwrap_or("")).enumerate().collect()
        }
        add(&mut globals, Kind::Actor, named!(project.actors));
        add(&mut globals, Kind::Enemy, named!(project.enemies));
        add(&mut globals, Kind::Switch, listed(&system.switches));
        add(&mut globals, Kind::Variable, listed(&system.variables));
        add(&mut moves, Kind::Skill, named!(project.skills));
        add(&mut moves, Kind::Item, named!(project.items));
        add(&mut fields, Kind::State, named!(project.states));
        add(&mut fields, Kind::Weapon, named!(project.weapons));
        add(&mut fields, Kind::Armor, named!(project.armors));
        let troops = project.troops.iter().filter(|(_, troop)| !troop.members.is_empty());
        for (kind, records) in [
            (Kind::Class, named!(project.classes)),
            (Kind::Troop, troops.map(|(id, troop)| (id, troop.name.as_str())).collect()),
            (Kind::CommonEvent, named!(project.common_events)),
            (Kind::Element, listed(&system.elements)),
            (Kind::SkillType, listed(&system.skill_types)),
            (Kind::WeaponType, listed(&system.weapon_types)),
        ] {
            add(&mut Namespace::default(), kind, records);
        }
        Names { by_kind, globals, moves, fields }
    }

    pub fn get(&self, kind: Kind, id: usize) -> Option<&str> {
        self.by_kind[&kind].get(&id).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Site;
    use crate::scenario::Node;

    #[test]
    fn no_record_can_take_a_name_that_a_library_declares() {
        let taken = Namespace::of_library().0;
        for text in LIBRARIES {
            let library = Node::parse_file(text, &Site::default()).unwrap();
            let sections =
                ["params", "vars", "stats", "units", "moves", "statuses"].map(|section| library.get(section));
            let tables = sections.into_iter().chain([library.at(&["campaign", "vars"])]).flatten();
            let tags =
                library.at(&["rules", "tags"]).into_iter().flat_map(Node::items).filter_map(Node::text);
            for name in tables.flat_map(Node::children).map(|(name, _)| name).chain(tags) {
                assert!(taken.contains(name), "{name}");
            }
        }
    }

    const LIBRARIES: [&str; 2] = [
        include_str!("../../../../../scenarios/rules/rpg_maker.toml"),
        include_str!("../../../../../scenarios/rules/rpg_maker_dungeon.toml"),
    ];

    #[test]
    fn records_that_are_alike_or_nameless_get_their_ids() {
        let records = [(1, "Bat*2"), (2, "Slime"), (3, "slime"), (4, ""), (5, "Level"), (6, "Slime 2")];
        let names = Namespace::of_library().take_all(|id| Kind::Enemy.numbered(id), records.into_iter());
        let names = Vec::from_iter(names.values().map(String::as_str));
        assert_eq!(names, ["bat_2", "slime_2_", "slime_3", "enemy_4", "level_5", "slime_2"]);
    }
}

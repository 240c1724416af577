//! Actors and enemies, as units.

use std::collections::BTreeMap;

use super::data::{Actor, Class, Enemy, EnemyAction, Equipment, Trait};
use super::names::Kind;
use super::traits::{ALLOWS_ARMOR, ALLOWS_WEAPON, SEALS_SLOT, SLOT_TYPE};
use super::translator::{ATTACK, Definition, Extra, GUARD, PARAMETERS, Translator, literal, number};

const EXP_CURVE: [&str; 4] = ["exp_basis", "exp_extra", "exp_acceleration_a", "exp_acceleration_b"];
const WEAPON_SLOT: usize = 1;
const ONLY_ON_MAP: u32 = 2;
const NEVER: u32 = 3;

fn key_of(parameter: usize) -> String {
    if parameter == 0 { "hp".into() } else { format!("stats.{}", PARAMETERS[parameter]) }
}

fn has_trait<'a>(mut traits: impl Iterator<Item = &'a Trait>, code: u32, id: usize) -> bool {
    traits.any(|one| one.code == code && one.data_id == id)
}

impl<'a> Translator<'a> {
    pub fn define_actors(&mut self) {
        for (id, actor) in self.project.actors.iter() {
            let Some(name) = self.name_to_define(Kind::Actor, id, &actor.name) else { continue };
            let unit =
                match self.refer(Kind::Class, actor.class_id).zip(self.project.classes.get(actor.class_id)) {
                    Some((class_name, class)) => self.actor_unit(actor, &class_name, class),
                    None => {
                        let mut unit = Definition::labelled(&actor.name);
                        unit.set("hp", 1);
                        unit
                    }
                };
            self.define("units", &name, unit);
        }
    }

    fn actor_unit(&mut self, actor: &'a Actor, class_name: &str, class: &'a Class) -> Definition {
        let mut unit = Definition::labelled(&actor.name);
        unit.set("like", "actor");
        [&actor.note, &class.note].into_iter().for_each(|note| self.note_tags(note));
        unit.set(
            "stats.level",
            format!("starting_level({}, {})", actor.initial_level, actor.max_level.max(1)),
        );
        unit.set("stats.max_level", actor.max_level);
        let traits = self.traits(actor.traits.iter().chain(&class.traits));
        for (at, curve) in class.params.iter().enumerate() {
            let table = format!("class_{class_name}_{}", PARAMETERS[at]);
            let mut values = Vec::from_iter(curve.iter().skip(1).map(|value| number(value.unwrap_or(0.0))));
            values.resize(values.len().max(1), number(0.0));
            self.scenario.set(&format!("tables.{table}.values"), values);
            let mut formula = format!("{table}(self.level)");
            if traits.rate_of(at) != 1.0 {
                let rate = self.give(Extra::InnateRate(at));
                unit.set(&format!("stats.{rate}"), number(traits.rate_of(at)));
                formula += &format!(" * self.{rate}");
            }
            unit.set(&format!("stats.{}", if at == 0 { "base_hp" } else { PARAMETERS[at] }), formula);
        }
        for (stat, value) in EXP_CURVE.iter().zip(class.exp_params) {
            unit.set(&format!("stats.{stat}"), number(value));
        }
        self.add_innate_traits(&traits, &mut unit);
        let worn = self.worn_by(actor, class).into_iter().filter_map(|(kind, id, _)| self.refer(kind, id));
        unit.set("statuses", Vec::from_iter(worn));
        unit.set("moves", self.skill_names([ATTACK, GUARD].into_iter().chain(traits.skills.iter().copied())));
        let mut levels = BTreeMap::new();
        for learning in &class.learnings {
            let level = levels.entry(learning.skill_id).or_insert(learning.level);
            *level = learning.level.min(*level);
        }
        for (id, level) in levels {
            let Some((name, skill)) = self.refer(Kind::Skill, id).zip(self.project.skills.get(id)) else {
                continue;
            };
            if id == ATTACK && traits.add.get("lists_attack").is_none_or(|count| *count == 0.0) {
                unit.set("stats.lists_attack", format!("self.level >= {level}"));
            }
            let place = if skill.occasion == ONLY_ON_MAP { " and is_dungeon()" } else { "" };
            if skill.occasion != NEVER {
                unit.set(&format!("learns.{name}"), format!("self.level >= {level}{place}"));
            }
        }
        unit
    }

    /// The game takes off whatever an actor may not wear, or has in the wrong slot, until all that is left fits.
    fn worn_by(&self, actor: &'a Actor, class: &'a Class) -> Vec<(Kind, usize, &'a Equipment)> {
        let project = self.project;
        let innate = || actor.traits.iter().chain(&class.traits);
        let slot_at = |position: usize, is_dual: bool| {
            if position == 1 && is_dual { WEAPON_SLOT } else { position + 1 }
        };
        let starts_dual = has_trait(innate(), SLOT_TYPE, 1);
        let listed = actor.equips.iter().enumerate().take(project.system.equip_types.len().saturating_sub(1));
        let mut worn = Vec::from_iter(listed.filter_map(|(position, id)| {
            let (kind, records) = match slot_at(position, starts_dual) {
                WEAPON_SLOT => (Kind::Weapon, &project.weapons),
                _ => (Kind::Armor, &project.armors),
            };
            Some((position, kind, (*id)?, records.get((*id)?)?))
        }));
        loop {
            let traits = || innate().chain(worn.iter().flat_map(|(.., equipment)| &equipment.traits));
            let is_dual = has_trait(traits(), SLOT_TYPE, 1);
            let misfit = worn.iter().position(|(position, kind, _, equipment)| {
                let allows = if *kind == Kind::Weapon { ALLOWS_WEAPON } else { ALLOWS_ARMOR };
                !has_trait(traits(), allows, equipment.type_id)
                    || has_trait(traits(), SEALS_SLOT, equipment.etype_id)
                    || equipment.etype_id != slot_at(*position, is_dual)
            });
            match misfit {
                Some(at) => _ = worn.remove(at),
                None => {
                    return worn.into_iter().map(|(_, kind, id, equipment)| (kind, id, equipment)).collect();
                }
            }
        }
    }

    pub fn define_enemies(&mut self) {
        for (id, enemy) in self.project.enemies.iter() {
            let Some(name) = self.name_to_define(Kind::Enemy, id, &enemy.name) else { continue };
            let mut unit = Definition::labelled(&enemy.name);
            unit.set("tags", vec!["enemy"]);
            self.note_tags(&enemy.note);
            let traits = self.traits(&enemy.traits);
            for (at, value) in enemy.params.iter().enumerate() {
                let least = if at == 0 { 1.0 } else { 0.0 };
                unit.set(&key_of(at), number((value * traits.rate_of(at)).max(least)));
            }
            unit.set("stats.exp_reward", number(enemy.exp));
            self.add_innate_traits(&traits, &mut unit);
            unit.set("ai", Vec::from_iter(self.define_actions(&name, enemy)));
            self.define("units", &name, unit);
        }
    }

    /// Defines the choice among an enemy's actions, and returns its name. Returns `None` if it has none.
    fn define_actions(&mut self, enemy_name: &str, enemy: &Enemy) -> Option<String> {
        let is_even = enemy.actions.iter().all(|action| action.rating == enemy.actions[0].rating);
        let mut ratings = Vec::new();
        let mut odds = BTreeMap::<_, Vec<_>>::new();
        for action in &enemy.actions {
            let Some(skill) = self.refer(Kind::Skill, action.skill_id) else { continue };
            let rating = literal(action.rating);
            let weight = if is_even { "1".to_owned() } else { format!("rated({rating}, best)") };
            let test = self.action_test(action);
            let is_open =
                Vec::from_iter(test.iter().cloned().chain([format!("usable(self, {skill})")])).join(" and ");
            ratings.push(format!("if({is_open}, {rating}, 0)"));
            odds.entry(skill)
                .or_default()
                .push(test.map_or(weight.clone(), |test| format!("if({test}, {weight}, 0)")));
        }
        odds.first_key_value()?;
        let name = self.names.moves.take(format!("{enemy_name}_actions"));
        if !is_even {
            self.scenario
                .set(&format!("choices.{name}.before"), format!("let best = max({})", ratings.join(", ")));
        }
        for (skill, weights) in odds {
            self.scenario.set(&format!("choices.{name}.odds.{skill}"), weights.join(" + "));
        }
        Some(name)
    }

    fn action_test(&mut self, action: &EnemyAction) -> Option<String> {
        let [first, second] = [action.condition_param1, action.condition_param2].map(literal);
        let id = action.condition_param1 as usize;
        Some(match action.condition_type {
            1 => format!("is_turn(turn_seen_by_enemies(), {first}, {second})"),
            2 => format!("hp_share(self) >= {first} and hp_share(self) <= {second}"),
            3 => format!("mp_share(self) >= {first} and mp_share(self) <= {second}"),
            4 => self.is_in_state("self", id),
            5 => format!("any(roster(party) where it.level >= {first})"),
            6 => self.read_var(Kind::Switch, id),
            _ => return None,
        })
    }
}

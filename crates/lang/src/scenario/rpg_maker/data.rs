//! The records of a project's `data/` folder, with the fields that bear on a battle.

use serde::{Deserialize, Deserializer};

/// A file's records by id. The editor leaves a null at 0.
#[derive(Deserialize)]
pub struct Records<T>(Vec<Option<T>>);

impl<T> Records<T> {
    pub fn get(&self, id: usize) -> Option<&T> {
        self.0.get(id)?.as_ref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> + Clone {
        self.0.iter().enumerate().filter_map(|(id, record)| Some((id, record.as_ref()?)))
    }
}

/// The editor saves a number that is not one as null, and the game then counts it as 0.
fn or_zero<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

/// Some tools save a formula that is a plain number without its quotes.
fn as_text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Ok(match serde_json::Value::deserialize(from)? {
        serde_json::Value::String(text) => text,
        serde_json::Value::Null => String::new(),
        other => other.to_string(),
    })
}

pub struct Project {
    pub system: System,
    pub actors: Records<Actor>,
    pub classes: Records<Class>,
    pub skills: Records<Action>,
    pub items: Records<Action>,
    pub weapons: Records<Equipment>,
    pub armors: Records<Equipment>,
    pub enemies: Records<Enemy>,
    pub troops: Records<Troop>,
    pub states: Records<State>,
    pub common_events: Records<CommonEvent>,
    /// The plugins that are on, and that may change a battle.
    pub plugins: Vec<String>,
}

impl Project {
    /// The traits of each record that has some.
    pub fn trait_lists(&self) -> impl Iterator<Item = &Vec<Trait>> {
        let equipment = self.weapons.iter().chain(self.armors.iter()).map(|(_, record)| &record.traits);
        equipment
            .chain(self.actors.iter().map(|(_, record)| &record.traits))
            .chain(self.classes.iter().map(|(_, record)| &record.traits))
            .chain(self.enemies.iter().map(|(_, record)| &record.traits))
            .chain(self.states.iter().map(|(_, record)| &record.traits))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct System {
    #[serde(default)]
    pub game_title: String,
    pub party_members: Vec<usize>,
    pub elements: Vec<Option<String>>,
    pub skill_types: Vec<Option<String>>,
    pub weapon_types: Vec<Option<String>>,
    pub equip_types: Vec<Option<String>>,
    pub switches: Vec<Option<String>>,
    pub variables: Vec<Option<String>>,
    #[serde(default)]
    pub opt_slip_death: bool,
    /// Only MZ has this. It is 0 for turn-based battles.
    pub battle_system: Option<u32>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trait {
    pub code: u32,
    pub data_id: usize,
    #[serde(default, deserialize_with = "or_zero")]
    pub value: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Actor {
    pub name: String,
    pub class_id: usize,
    pub equips: Vec<Option<usize>>,
    pub initial_level: u32,
    pub max_level: u32,
    pub traits: Vec<Trait>,
    #[serde(default)]
    pub note: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Class {
    pub name: String,
    pub exp_params: [f64; 4],
    /// Each parameter's value by level, from level 0.
    pub params: [Vec<Option<f64>>; 8],
    pub learnings: Vec<Learning>,
    pub traits: Vec<Trait>,
    #[serde(default)]
    pub note: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Learning {
    pub level: u32,
    pub skill_id: usize,
}

/// A skill or an item.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Action {
    pub name: String,
    pub scope: u32,
    pub occasion: u32,
    pub speed: f64,
    pub success_rate: f64,
    pub repeats: f64,
    pub tp_gain: f64,
    pub hit_type: u32,
    pub damage: Damage,
    pub effects: Vec<Effect>,
    #[serde(default)]
    pub mp_cost: f64,
    #[serde(default)]
    pub tp_cost: f64,
    #[serde(default)]
    pub stype_id: usize,
    #[serde(default)]
    pub required_wtype_id1: usize,
    #[serde(default)]
    pub required_wtype_id2: usize,
    pub consumable: Option<bool>,
    #[serde(default)]
    pub note: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Damage {
    #[serde(rename = "type")]
    pub kind: u32,
    /// This is -1 for the elements of the user's own attack.
    pub element_id: i64,
    #[serde(deserialize_with = "as_text")]
    pub formula: String,
    pub variance: f64,
    pub critical: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Effect {
    pub code: u32,
    pub data_id: usize,
    #[serde(default, deserialize_with = "or_zero")]
    pub value1: f64,
    #[serde(default, deserialize_with = "or_zero")]
    pub value2: f64,
}

/// A weapon or a piece of armor.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Equipment {
    pub name: String,
    pub etype_id: usize,
    #[serde(rename = "wtypeId", alias = "atypeId")]
    pub type_id: usize,
    pub params: [f64; 8],
    pub traits: Vec<Trait>,
    #[serde(default)]
    pub note: String,
}

#[derive(Deserialize)]
pub struct Enemy {
    pub name: String,
    pub params: [f64; 8],
    pub exp: f64,
    pub actions: Vec<EnemyAction>,
    pub traits: Vec<Trait>,
    #[serde(default)]
    pub note: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EnemyAction {
    pub skill_id: usize,
    pub rating: f64,
    pub condition_type: u32,
    #[serde(default, deserialize_with = "or_zero")]
    pub condition_param1: f64,
    #[serde(default, deserialize_with = "or_zero")]
    pub condition_param2: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    pub name: String,
    pub restriction: u32,
    /// 0 for never, 1 when its bearer's actions end, and 2 when the turn ends.
    pub auto_removal_timing: u32,
    pub min_turns: u32,
    pub max_turns: u32,
    pub remove_at_battle_end: bool,
    pub remove_by_restriction: bool,
    pub remove_by_damage: bool,
    pub chance_by_damage: f64,
    pub remove_by_walking: bool,
    pub steps_to_remove: f64,
    pub traits: Vec<Trait>,
    #[serde(default)]
    pub note: String,
}

#[derive(Deserialize)]
pub struct Troop {
    pub name: String,
    pub members: Vec<Member>,
    pub pages: Vec<Page>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub enemy_id: usize,
    #[serde(default)]
    pub hidden: bool,
}

#[derive(Deserialize)]
pub struct Page {
    pub conditions: Conditions,
    pub list: Vec<Command>,
    /// 0 for once in a battle, 1 for once in a turn, and 2 for whenever its conditions hold.
    pub span: u32,
}

/// As in the game, a condition that is left out is off.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Conditions {
    pub turn_ending: bool,
    pub turn_valid: bool,
    pub turn_a: f64,
    pub turn_b: f64,
    pub enemy_valid: bool,
    pub enemy_index: i64,
    pub enemy_hp: f64,
    pub actor_valid: bool,
    pub actor_id: usize,
    pub actor_hp: f64,
    pub switch_valid: bool,
    pub switch_id: usize,
}

#[derive(Deserialize)]
pub struct CommonEvent {
    pub name: String,
    pub list: Vec<Command>,
}

#[derive(Deserialize)]
pub struct Command {
    pub code: u32,
    pub indent: Option<u32>,
    #[serde(default)]
    pub parameters: Vec<serde_json::Value>,
}

impl Command {
    /// A flag counts as 0 or 1, and anything else that is no number as 0.
    pub fn number(&self, at: usize) -> f64 {
        let parameter = self.parameters.get(at);
        parameter.and_then(|value| value.as_f64().or(value.as_bool().map(f64::from))).unwrap_or(0.0)
    }

    pub fn id(&self, at: usize) -> usize {
        self.number(at) as usize
    }

    pub fn text(&self, at: usize) -> &str {
        self.parameters.get(at).and_then(|value| value.as_str()).unwrap_or("")
    }
}

#[derive(Deserialize)]
pub struct MapInfo {
    pub name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Map {
    pub encounter_list: Vec<MapEncounter>,
    pub encounter_step: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MapEncounter {
    pub troop_id: usize,
    pub weight: f64,
    #[serde(default)]
    pub region_set: Vec<u32>,
}

#[derive(Deserialize)]
pub struct Plugin {
    pub name: String,
    pub status: bool,
}

//! The state of one translation: the scenario so far, and what it has referred to.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};
use skirmish_base::number::exact_text;

use super::data::Project;
use super::names::{Kind, Names};
use crate::diagnostic::sanitized;

/// The library's names for the game's parameters, in the game's order.
pub const PARAMETERS: [&str; 8] = ["max_hp", "max_mp", "atk", "def", "mat", "mdf", "agi", "luk"];
pub const EX_PARAMETERS: [&str; 10] = ["hit", "eva", "cri", "cev", "mev", "mrf", "cnt", "hrg", "mrg", "trg"];
pub const SP_PARAMETERS: [&str; 10] = ["tgr", "grd", "rec", "pha", "mcr", "tcr", "pdr", "mdr", "fdr", "exr"];
/// The state that a fallen battler is in. The format has death built in, so no status stands for it.
pub const KNOCKOUT: usize = 1;
pub const ATTACK: usize = 1;
pub const GUARD: usize = 2;

/// A stat that exists only if some record gives it, with the id of what it is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extra {
    ElementRate(usize),
    DebuffRate(usize),
    StateRate(usize),
    /// What an actor and its class multiply a parameter by, and so its equipment's share of it too.
    InnateRate(usize),
    Resists(usize),
    AttackElement(usize),
    AttackState(usize),
    AttackSkill(usize),
    Wields(usize),
    SealsSkill(usize),
    SealsType(usize),
}

/// What a translation has found out about the whole project. A first one gathers it for the second.
#[derive(Default)]
pub struct Survey {
    pub extras: BTreeSet<Extra>,
    /// The records that some other refers to.
    pub referred: BTreeSet<(Kind, usize)>,
    pub read: BTreeSet<(Kind, usize)>,
    /// The switches and variables that a battle can change.
    pub written: BTreeSet<(Kind, usize)>,
    /// The variables of which a formula asks whether they have been set.
    pub tested_for_unset: BTreeSet<usize>,
}

/// A table of the scenario that is being filled in. An empty list or table is left out.
#[derive(Default)]
pub struct Definition(pub Map<String, Value>);

impl Definition {
    pub fn labelled(label: &str) -> Definition {
        let mut definition = Definition::default();
        definition.set("label", sanitized(label.trim()));
        definition
    }

    /// `path` is keys joined by dots.
    pub fn set(&mut self, path: &str, value: impl Into<Value>) {
        let value = value.into();
        if value == "" || value.as_array().is_some_and(Vec::is_empty) {
            return;
        }
        let (tables, key) = path.rsplit_once('.').unwrap_or(("", path));
        let mut table = &mut self.0;
        for inner in tables.split('.').filter(|key| !key.is_empty()) {
            table = table
                .entry(inner)
                .or_insert(json!({}))
                .as_object_mut()
                .expect("a path never goes through a value");
        }
        table.insert(key.to_owned(), value);
    }
}

/// A whole number is written without a decimal point.
pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}

/// A number as a term of a formula.
pub fn literal(value: f64) -> String {
    if value < 0.0 { format!("({})", exact_text(value)) } else { exact_text(value + 0.0) }
}

pub struct Translator<'a> {
    pub project: &'a Project,
    pub names: Names,
    /// What an earlier translation found. Without it, everything is taken to be in use.
    pub known: Option<&'a Survey>,
    pub survey: Survey,
    pub scenario: Definition,
    /// The caveats of the record that is being translated.
    pub caveats: BTreeSet<String>,
    extra_names: BTreeMap<Extra, String>,
    flag_names: BTreeMap<usize, String>,
    /// For each common event that has been translated: whether it does anything, and its caveats. It is `None` while the
    /// event is being translated.
    pub common_events: BTreeMap<usize, Option<(bool, BTreeSet<String>)>>,
}

impl<'a> Translator<'a> {
    pub fn new(project: &'a Project, known: Option<&'a Survey>) -> Self {
        Translator {
            project,
            names: Names::of(project),
            known,
            survey: Survey::default(),
            scenario: Definition::default(),
            caveats: BTreeSet::new(),
            extra_names: BTreeMap::new(),
            flag_names: BTreeMap::new(),
            common_events: BTreeMap::new(),
        }
    }

    pub fn caveat(&mut self, text: impl Into<String>) {
        self.caveats.insert(text.into());
    }

    pub fn note_tags(&mut self, note: &str) {
        if note.split('<').skip(1).any(|rest| rest.contains('>')) {
            self.caveat("note tags, which only a plugin can give a meaning");
        }
    }

    /// Adds a definition to the scenario, with the caveats that have been gathered for it.
    pub fn define(&mut self, section: &str, name: &str, mut definition: Definition) {
        definition.set("caveats", Vec::from_iter(std::mem::take(&mut self.caveats)));
        self.scenario.set(&format!("{section}.{name}"), definition.0);
    }

    /// `key` is `value` or `do`.
    pub fn define_function(&mut self, name: &str, arguments: &[&str], key: &str, body: impl Into<Value>) {
        self.scenario.set(&format!("functions.{name}"), json!({ "args": arguments, key: body.into() }));
    }

    /// Returns the name under which a record is defined, unless it is one of the editor's blank ones and unused.
    pub fn name_to_define(&self, kind: Kind, id: usize, own_name: &str) -> Option<String> {
        let is_used = self.known.is_none_or(|known| known.referred.contains(&(kind, id)));
        self.names.get(kind, id).filter(|_| is_used || !own_name.trim().is_empty()).map(str::to_owned)
    }

    /// Returns the name of a record that the current one refers to. A missing one gives a caveat.
    pub fn refer(&mut self, kind: Kind, id: usize) -> Option<String> {
        self.survey.referred.insert((kind, id));
        let name = self.names.get(kind, id).map(str::to_owned);
        if name.is_none() {
            self.caveat(format!(
                "{} {id}, which is not in the database, so what refers to it is left out",
                kind.noun()
            ));
        }
        name
    }

    pub fn name_or_number(&self, kind: Kind, id: usize) -> String {
        self.names.get(kind, id).map_or_else(|| kind.numbered(id), str::to_owned)
    }

    /// Returns the name of a stat, and declares it.
    fn extra_name(&mut self, extra: Extra) -> String {
        if let Some(name) = self.extra_names.get(&extra) {
            return name.clone();
        }
        let named = |kind, id| self.name_or_number(kind, id);
        let (name, default) = match extra {
            Extra::Resists(KNOCKOUT) => return "resists_knockout".into(),
            Extra::ElementRate(id) => (format!("{}_element_rate", named(Kind::Element, id)), 1),
            Extra::DebuffRate(id) => (format!("{}_debuff_rate", PARAMETERS[id]), 1),
            Extra::StateRate(id) => (format!("{}_rate", named(Kind::State, id)), 1),
            Extra::InnateRate(id) => (format!("innate_{}_rate", PARAMETERS[id]), 1),
            Extra::Resists(id) => (format!("resists_{}", named(Kind::State, id)), 0),
            Extra::AttackElement(id) => (format!("attacks_with_{}", named(Kind::Element, id)), 0),
            Extra::AttackState(id) => (format!("inflicts_{}", named(Kind::State, id)), 0),
            Extra::AttackSkill(id) => (format!("attacks_by_{}", named(Kind::Skill, id)), 0),
            Extra::Wields(id) => (format!("wields_{}", named(Kind::WeaponType, id)), 0),
            Extra::SealsSkill(id) => (format!("cannot_use_{}", named(Kind::Skill, id)), 0),
            Extra::SealsType(id) => (format!("cannot_use_any_{}", named(Kind::SkillType, id)), 0),
        };
        let name = self.names.fields.take(name);
        self.scenario.set(&format!("stats.{name}"), default);
        self.extra_names.insert(extra, name.clone());
        name
    }

    /// Returns the name of a stat that the current record gives.
    pub fn give(&mut self, extra: Extra) -> String {
        self.survey.extras.insert(extra);
        self.extra_name(extra)
    }

    /// Returns a formula that reads a unit's stat, or `None` if no record gives that stat.
    pub fn extra_of(&mut self, unit: &str, extra: Extra) -> Option<String> {
        self.known
            .is_some_and(|known| known.extras.contains(&extra))
            .then(|| format!("{unit}.{}", self.extra_name(extra)))
    }

    /// Lists the ids about which some record gives a stat of one kind.
    pub fn ids_with(&self, select: impl Fn(Extra) -> Option<usize>) -> Vec<usize> {
        self.known.iter().flat_map(|known| &known.extras).filter_map(|extra| select(*extra)).collect()
    }

    /// `kind` is a switch or a variable.
    fn var(&mut self, kind: Kind, id: usize) -> String {
        let name = self.name_or_number(kind, id);
        self.scenario
            .set(&format!("vars.{name}"), if kind == Kind::Switch { json!(false) } else { json!(0) });
        name
    }

    pub fn read_var(&mut self, kind: Kind, id: usize) -> String {
        let name = self.var(kind, id);
        self.survey.read.insert((kind, id));
        if self.known.is_some_and(|known| !known.written.contains(&(kind, id))) {
            let start = if kind == Kind::Switch { "off" } else { "0" };
            self.caveat(format!(
                "the {} `{name}`, which no battle sets, so it is {start} unless [vars] says otherwise",
                kind.noun()
            ));
        }
        name
    }

    /// Returns `None` if no battle reads it, so that it need not be written.
    pub fn written_var(&mut self, kind: Kind, id: usize) -> Option<String> {
        self.survey.written.insert((kind, id));
        self.known.is_none_or(|known| known.read.contains(&(kind, id))).then(|| self.var(kind, id))
    }

    /// Returns the name of the var that says whether a variable has been set, if some formula asks that.
    pub fn set_flag(&mut self, id: usize) -> Option<String> {
        self.known.filter(|known| known.tested_for_unset.contains(&id))?;
        if !self.flag_names.contains_key(&id) {
            let name = self.names.globals.take(format!("{}_is_set", self.name_or_number(Kind::Variable, id)));
            self.scenario.set(&format!("vars.{name}"), false);
            self.flag_names.insert(id, name);
        }
        self.flag_names.get(&id).cloned()
    }

    /// Returns a formula for whether a unit is in a state.
    pub fn is_in_state(&mut self, unit: &str, id: usize) -> String {
        match self.refer(Kind::State, id) {
            Some(_) if id == KNOCKOUT => format!("({unit} != none and not {unit}.alive)"),
            Some(name) => format!("{unit}.{name}"),
            None => "false".into(),
        }
    }

    /// Returns a formula for an actor, which gives `none` if it is not in the party.
    pub fn actor(&mut self, id: usize) -> String {
        self.refer(Kind::Actor, id)
            .map_or("none".into(), |name| format!("front(roster(party) where it.{name})"))
    }
}

/// Multiplies the factors that there are.
pub fn product(factors: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(factors.into_iter().flatten()).join(" * ")
}

//! The traits of an actor, a class, an enemy, a piece of equipment or a state, as stats and scripts.

use std::collections::{BTreeMap, BTreeSet};

use super::data::Trait;
use super::names::Kind;
use super::translator::{
    ATTACK, Definition, EX_PARAMETERS, Extra, KNOCKOUT, PARAMETERS, SP_PARAMETERS, Translator, literal,
    number, product,
};

pub const ADDS_SKILL: u32 = 43;
pub const ALLOWS_WEAPON: u32 = 51;
pub const ALLOWS_ARMOR: u32 = 52;
pub const SEALS_SLOT: u32 = 54;
pub const SLOT_TYPE: u32 = 55;
pub const EXTRA_ACTION: u32 = 61;
pub const SP_PARAMETER: u32 = 23;

/// What a record's traits come to. A stat is either added to or multiplied, by whatever has a trait for it.
#[derive(Default)]
pub struct Traits {
    pub add: BTreeMap<String, f64>,
    pub multiply: BTreeMap<String, f64>,
    /// By the parameter's position.
    pub parameter_rates: BTreeMap<usize, f64>,
    /// Each is `SealsSkill` or `SealsType`.
    pub seals: BTreeSet<Extra>,
    pub skills: Vec<usize>,
    pub resisted: BTreeSet<usize>,
    extra_actions: Vec<f64>,
    /// The game rolls once for each trait, at the sum of their rates.
    attack_states: Vec<usize>,
}

impl Traits {
    pub fn add(&mut self, stat: impl Into<String>, amount: f64) {
        *self.add.entry(stat.into()).or_default() += amount;
    }

    fn multiply(&mut self, stat: impl Into<String>, rate: f64) {
        *self.multiply.entry(stat.into()).or_insert(1.0) *= rate;
    }

    pub fn rate_of(&self, parameter: usize) -> f64 {
        self.parameter_rates.get(&parameter).copied().unwrap_or(1.0)
    }

    fn changes(&self) -> impl Iterator<Item = (&'static str, &String, f64)> {
        let added = self
            .add
            .iter()
            .filter(|(_, amount)| **amount != 0.0)
            .map(|(stat, amount)| ("add", stat, *amount));
        let multiplied = self.multiply.iter().filter(|(_, rate)| **rate != 1.0);
        added.chain(multiplied.map(|(stat, rate)| ("multiply", stat, *rate)))
    }
}

impl Translator<'_> {
    pub fn traits<'t>(&mut self, listed: impl IntoIterator<Item = &'t Trait>) -> Traits {
        let mut traits = Traits::default();
        listed.into_iter().for_each(|one| self.add_trait(&mut traits, *one));
        traits
    }

    fn add_trait(&mut self, traits: &mut Traits, Trait { code, data_id: id, value }: Trait) {
        match (code, id) {
            (11, _) => traits.multiply(self.give(Extra::ElementRate(id)), value),
            (12, 0..8) => traits.multiply(self.give(Extra::DebuffRate(id)), value),
            (13, _) => traits.multiply(self.give(Extra::StateRate(id)), value),
            (14, _) => {
                traits.add(self.give(Extra::Resists(id)), 1.0);
                traits.resisted.insert(id);
            }
            (21, 0..8) => *traits.parameter_rates.entry(id).or_insert(1.0) *= value,
            (22, 0..10) => traits.add(EX_PARAMETERS[id], value),
            (SP_PARAMETER, 0..10) => traits.multiply(SP_PARAMETERS[id], value),
            (31, _) => traits.add(self.give(Extra::AttackElement(id)), 1.0),
            (32, _) => {
                traits.add(self.give(Extra::AttackState(id)), value);
                traits.attack_states.push(id);
            }
            (33, _) => traits.add("attack_speed", value),
            (34, _) => traits.add("extra_attacks", value),
            (35, _) => {
                traits.add(self.give(Extra::AttackSkill(id)), 1.0);
                traits.skills.push(id);
            }
            (42, _) => _ = traits.seals.insert(Extra::SealsType(id)),
            (ADDS_SKILL, _) => {
                traits.skills.push(id);
                traits.add("lists_attack", (id == ATTACK).into());
            }
            (44, _) => _ = traits.seals.insert(Extra::SealsSkill(id)),
            (EXTRA_ACTION, _) => traits.extra_actions.push(value),
            (62, 1) => traits.add("guards", 1.0),
            (62, 2) => traits.add("covers", 1.0),
            (62, 3) => traits.add("keeps_tp", 1.0),
            (64, 2) => traits.add("cancels_surprise", 1.0),
            (64, 3) => traits.add("raises_preemption", 1.0),
            // These shape menus, equipment, pictures and rewards.
            (41 | ALLOWS_WEAPON..=SLOT_TYPE | 62..=64, _) => {}
            _ => self.caveat(format!("the trait {code}/{id}, which the stock engine does not have")),
        }
    }

    /// The tag that the skills which a seal covers have.
    pub fn sealed_tag(&mut self, seal: Extra) -> Option<String> {
        match seal {
            Extra::SealsSkill(id) => self.refer(Kind::Skill, id),
            Extra::SealsType(id) => Some(format!("{}_skills", self.name_or_number(Kind::SkillType, id))),
            _ => None,
        }
    }

    pub fn skill_names(&mut self, ids: impl IntoIterator<Item = usize>) -> Vec<String> {
        let mut seen = BTreeSet::new();
        ids.into_iter().filter(|id| seen.insert(*id)).filter_map(|id| self.refer(Kind::Skill, id)).collect()
    }

    fn add_trait_scripts(&mut self, traits: &Traits, to: &mut Definition) {
        let extra_action = |odds: &f64| format!("extra_action({})", literal(odds.clamp(0.0, 1.0)));
        to.set("on.count_actions", Vec::from_iter(traits.extra_actions.iter().map(extra_action)).join("; "));
        let inflict = |&id: &usize| {
            let own_rate = self.extra_of("self", Extra::AttackState(id));
            let odds = product([
                Some("amount * luck()".into()),
                own_rate,
                self.extra_of("target", Extra::StateRate(id)),
            ]);
            Some(format!("if chance({odds}) {{ {} }}", self.add_state("target", id)?))
        };
        to.set("on.attack_lands", Vec::from_iter(traits.attack_states.iter().filter_map(inflict)).join("\n"));
    }

    /// Writes the traits that a battler is born with, other than its parameters' rates and its skills.
    pub fn add_innate_traits(&mut self, traits: &Traits, unit: &mut Definition) {
        traits.changes().for_each(|(_, stat, value)| unit.set(&format!("stats.{stat}"), number(value)));
        for seal in &traits.seals {
            unit.set(&format!("stats.{}", self.give(*seal)), true);
        }
        self.add_trait_scripts(traits, unit);
    }

    /// Writes the traits of what a battler wears or suffers.
    pub fn add_borne_traits(&mut self, traits: &Traits, status: &mut Definition) {
        traits.changes().for_each(|(how, stat, value)| status.set(&format!("{how}.{stat}"), number(value)));
        for (parameter, rate) in traits.parameter_rates.iter().filter(|(_, rate)| **rate != 1.0) {
            status.set(&format!("multiply.{}", PARAMETERS[*parameter]), number(*rate));
        }
        let is_in_use = |seal: &&Extra| match **seal {
            Extra::SealsType(id) => self
                .project
                .skills
                .iter()
                .any(|(_, skill)| skill.stype_id == id && !skill.name.trim().is_empty()),
            _ => true,
        };
        let seals = Vec::from_iter(traits.seals.iter().filter(is_in_use));
        status.set("forbids", Vec::from_iter(seals.into_iter().filter_map(|seal| self.sealed_tag(*seal))));
        status.set("moves", self.skill_names(traits.skills.iter().copied()));
        self.add_trait_scripts(traits, status);
    }

    /// Returns a script that removes from a unit the states which these traits resist.
    pub fn remove_resisted(&mut self, traits: &Traits, unit: &str) -> Vec<String> {
        let resisted = traits.resisted.iter().filter(|id| **id != KNOCKOUT);
        resisted.filter_map(|id| self.remove_state(unit, *id)).collect()
    }
}

//! Skills and items, as moves.

use super::data::{Action, Effect};
use super::names::Kind;
use super::traits::ADDS_SKILL;
use super::translator::{
    ATTACK, Definition, Extra, KNOCKOUT, PARAMETERS, Translator, literal, number, product,
};

/// For each scope, the library's move to start from and the tag that tells whom it is for.
const SCOPES: [(&str, Option<&str>); 15] = [
    ("for_nobody", None),
    ("for_one_foe", Some("for_foes")),
    ("for_all_foes", Some("for_foes")),
    ("for_random_foes", Some("for_foes")),
    ("for_random_foes", Some("for_foes")),
    ("for_random_foes", Some("for_foes")),
    ("for_random_foes", Some("for_foes")),
    ("for_one_ally", None),
    ("for_all_allies", None),
    ("for_one_fallen", Some("for_fallen")),
    ("for_all_fallen", Some("for_fallen")),
    ("for_user", None),
    ("for_one_member", Some("for_either")),
    ("for_all_members", Some("for_either")),
    ("for_everyone", Some("for_foes")),
];
/// The library's function for each type of damage, from 1.
const DAMAGE_TYPES: [&str; 6] =
    ["hp_damage", "mp_damage", "hp_recovery", "mp_damage", "hp_drain", "mp_drain"];
const HIT_TYPES: [&str; 3] = ["certain", "physical", "magical"];
const COMMON_EVENT: u32 = 44;
const ESCAPE: u32 = 41;

impl Translator<'_> {
    pub fn define_moves(&mut self) {
        for (kind, records) in [(Kind::Skill, &self.project.skills), (Kind::Item, &self.project.items)] {
            for (id, action) in records.iter() {
                if let Some(name) = self.name_to_define(kind, id, &action.name) {
                    let definition = self.action_move(kind, id, &name, action);
                    self.define("moves", &name, definition);
                }
            }
        }
        self.define_attack();
    }

    fn attack_skills(&self) -> Vec<usize> {
        let ids = self.ids_with(|extra| if let Extra::AttackSkill(id) = extra { Some(id) } else { None });
        ids.into_iter().filter(|id| *id != ATTACK && self.project.skills.get(*id).is_some()).collect()
    }

    /// Defines what the library needs to know about the Attack command, which in MZ a trait can replace.
    fn define_attack(&mut self) {
        let others = self.attack_skills();
        let which = others.iter().fold(ATTACK.to_string(), |lower, id| {
            format!("if(u.{}, {id}, {lower})", self.give(Extra::AttackSkill(*id)))
        });
        self.define_function("attack_skill", &["u"], "value", which);
        for (function, options) in [("attack_unit", ""), ("counter_attack", ", free = true")] {
            let act = |id: usize| {
                let skill = self.refer(Kind::Skill, id)?;
                Some(format!("if attack_skill(u) == {id} {{ act(u, {skill}, at = victim{options}); stop }}"))
            };
            let script =
                Vec::from_iter([ATTACK].into_iter().chain(others.iter().copied()).filter_map(act)).join("\n");
            self.define_function(function, &["u", "victim"], "do", script);
        }
        let mut elements =
            self.ids_with(|extra| if let Extra::AttackElement(id) = extra { Some(id) } else { None });
        elements.extend(Some(1).filter(|bare_hands| !elements.contains(bare_hands)));
        let rate_with = |id: usize| {
            let bare_hands = (id == 1).then(|| "a.actor and not a.weapons".to_owned());
            let has =
                Vec::from_iter(self.extra_of("a", Extra::AttackElement(id)).into_iter().chain(bare_hands));
            let rate = self.extra_of("b", Extra::ElementRate(id)).unwrap_or("1".into());
            format!("if({}, {rate}, no_element())", has.join(" or "))
        };
        let rates = Vec::from_iter(elements.into_iter().map(rate_with)).join(", ");
        self.define_function(
            "attack_element_rate",
            &["a", "b"],
            "value",
            format!("or_neutral(max({rates}))"),
        );
    }

    fn action_move(&mut self, kind: Kind, id: usize, name: &str, action: &Action) -> Definition {
        let mut definition = Definition::labelled(&action.name);
        self.note_tags(&action.note);
        let (template, side) = SCOPES.get(action.scope as usize).copied().unwrap_or_else(|| {
            self.caveat(format!("the scope {}, which the stock engine does not have", action.scope));
            SCOPES[0]
        });
        definition.set("like", template);
        if template == "for_random_foes" {
            definition.set("count", action.scope - 2);
        }
        definition.set("tags", self.tags_of(kind, action, side));
        let skill_id = if kind == Kind::Skill { id as f64 } else { 0.0 };
        for (stat, value, usual) in [
            ("skill_id", skill_id, 0.0),
            ("mp_cost", action.mp_cost, 0.0),
            ("tp_cost", action.tp_cost, 0.0),
            ("tp_gain", action.tp_gain, 0.0),
            ("speed", action.speed, 0.0),
            ("success", (action.success_rate / 100.0).clamp(0.0, 1.0), 1.0),
            ("variance", action.damage.variance.max(0.0) / 100.0, 0.0),
        ] {
            if value != usual {
                definition.set(&format!("stats.{stat}"), number(value));
            }
        }
        let is_attack = kind == Kind::Skill && (id == ATTACK || self.attack_skills().contains(&id));
        if is_attack || action.repeats != 1.0 {
            definition.set("stats.repeats", number(action.repeats));
            definition.set("hits", "hit_count()");
        }
        let basis = self.define_formula(name, action);
        self.add_scripts(name, action, basis.as_deref(), &mut definition);
        let care = self.care_on_map(action).filter(|_| side != Some("for_foes") && action.scope != 0);
        let conditions = self.conditions(kind, id, action, care.is_some());
        definition.set("when", conditions.join(" and "));
        let changes_hp = kind == Kind::Skill && action.scope != 0 && action.damage.kind % 2 == 1;
        let worth = basis.filter(|_| changes_hp).map(|basis| format!("worth({basis})"));
        let worth =
            if is_attack { Some(format!("or_attack({})", worth.unwrap_or("0".into()))) } else { worth };
        let (weight, score) = match (worth, care) {
            (Some(worth), Some(care)) => ("self.actor", format!("if(is_on_map(), {care}, {worth})")),
            (Some(worth), None) => ("self.actor and not is_on_map()", worth),
            (None, Some(care)) => ("is_on_map()", care),
            (None, None) => return definition,
        };
        definition.set("weight", weight);
        definition.set("score", score);
        definition
    }

    fn tags_of(&mut self, kind: Kind, action: &Action, side: Option<&str>) -> Vec<String> {
        let damage = &action.damage;
        let tags = [
            Some(kind.noun()),
            side,
            HIT_TYPES.get(action.hit_type as usize).copied(),
            (damage.kind > 0 && damage.critical).then_some("critical"),
            matches!(damage.kind, 3 | 4).then_some("recovers"),
            (damage.kind > 0 && damage.element_id < 0).then_some("takes_attack_element"),
        ];
        let of_type = self.sealed_tag(Extra::SealsType(action.stype_id)).filter(|_| kind == Kind::Skill);
        let element = (damage.kind > 0 && damage.element_id > 0)
            .then(|| format!("{}_element", self.name_or_number(Kind::Element, damage.element_id as usize)));
        tags.into_iter().flatten().map(str::to_owned).chain(of_type).chain(element).collect()
    }

    /// Defines the damage formula as a function. Returns its call times the element's rate, if there is any damage.
    fn define_formula(&mut self, name: &str, action: &Action) -> Option<String> {
        DAMAGE_TYPES.get((action.damage.kind as usize).checked_sub(1)?)?;
        let formula = self.damage_formula(&action.damage.formula);
        self.define_function(&format!("{name}_formula"), &["a", "b"], "value", formula);
        let element = usize::try_from(action.damage.element_id).ok();
        let rate = element.and_then(|id| self.extra_of("target", Extra::ElementRate(id)));
        Some(product([Some(format!("max({name}_formula(self, target), 0)")), rate]))
    }

    fn add_scripts(&mut self, name: &str, action: &Action, basis: Option<&str>, definition: &mut Definition) {
        let mut script = Vec::from_iter(
            basis.map(|basis| format!("{}({basis})", DAMAGE_TYPES[action.damage.kind as usize - 1])),
        );
        for (at, effect) in action.effects.iter().enumerate() {
            let is_added_later =
                action.effects[at..].iter().any(|later| later.code == 21 && later.data_id == effect.data_id);
            script.extend(self.effect(action, effect, is_added_later));
        }
        definition.set("do", if action.scope == 0 { String::new() } else { script.join("\n") });

        // MV remembers only the last common event of an action, and MZ queues them all.
        let mut events = Vec::from_iter(action.effects.iter().filter(|effect| effect.code == COMMON_EVENT));
        if self.project.system.battle_system.is_none() {
            events.drain(..events.len().saturating_sub(1));
        }
        let call = |effect: &Effect| {
            let call = self.call_common_event(effect.data_id)?;
            Some(format!("if in_battle and not is_countering and not is_over() {{ {call} }}"))
        };
        let mut after = Vec::from_iter(events.into_iter().filter_map(call));
        if action.consumable == Some(false) {
            after.insert(0, format!("set_uses(self, {name}, uses_left(self, {name}) + 1)"));
        }
        definition.set("after", after.join("\n"));
    }

    fn effect(&mut self, action: &Action, effect: &Effect, is_added_later: bool) -> Option<String> {
        let id = effect.data_id;
        let [first, second] = [effect.value1, effect.value2].map(literal);
        let by_chance = |odds: String, statement: String| match odds.parse::<f64>() {
            Ok(1.0..) => statement,
            _ => format!("if chance({odds}) {{ {statement} }}"),
        };
        let odds = literal(effect.value1.max(0.0));
        let buff = PARAMETERS.get(id).map(|parameter| format!("{parameter}_buff"));
        Some(match (effect.code, buff) {
            (11, _) => format!("recover_hp({first}, {second})"),
            (12, _) => format!("recover_mp({first}, {second})"),
            (13, _) => format!("target.tp += {}", literal(effect.value1.floor())),
            (21, _) if id == 0 => format!("emit(self, attack_lands, {odds})"),
            (21, _) if action.hit_type == 0 => by_chance(odds, self.add_state("target", id)?),
            (21, _) => {
                let odds = product([
                    Some(odds),
                    self.extra_of("target", Extra::StateRate(id)),
                    Some("luck()".into()),
                ]);
                by_chance(odds, self.add_state("target", id)?)
            }
            (22, _) if is_added_later => {
                let note = format!("if {} {{ note_removed({id}) }}", self.is_in_state("target", id));
                by_chance(odds, format!("{note}; {}", self.remove_state("target", id)?))
            }
            (22, _) => by_chance(odds, self.remove_state("target", id)?),
            (31, Some(buff)) => format!("add_buff({buff}, {first})"),
            (32, Some(buff)) => {
                let rate = self.extra_of("target", Extra::DebuffRate(id)).unwrap_or("1".into());
                format!("add_debuff({buff}, {first}, {rate})")
            }
            (33, Some(buff)) => format!("if target.{buff} > 0 {{ remove(target, {buff}) }}"),
            (34, Some(buff)) => format!("if target.{buff} < 0 {{ remove(target, {buff}) }}"),
            (ESCAPE, _) => "escape()".into(),
            (42, Some(_)) => format!("target.{} += {}", PARAMETERS[id], literal(effect.value1.floor())),
            (COMMON_EVENT, _) => return None,
            (code, _) => {
                self.caveat(if code == 43 {
                    "the effect Learn Skill".into()
                } else {
                    format!("the effect {code}/{id}, which the stock engine does not have")
                });
                return None;
            }
        })
    }

    /// Returns a formula for how much `target` needs the action between battles, unless it never helps there.
    fn care_on_map(&mut self, action: &Action) -> Option<String> {
        let need = |code: u32, id: usize, is_gain: bool| match code {
            11 if is_gain => Some("needs_hp()".to_owned()),
            12 if is_gain => Some("needs_mp()".to_owned()),
            22 if id == KNOCKOUT
                || self.project.states.get(id).is_some_and(|state| !state.remove_at_battle_end) =>
            {
                Some(self.is_in_state("target", id))
            }
            _ => None,
        };
        let of_damage = matches!(action.damage.kind, 3 | 4).then_some((action.damage.kind + 8, 0, true));
        let of_effects = action
            .effects
            .iter()
            .map(|effect| (effect.code, effect.data_id, effect.value1 + effect.value2 > 0.0));
        let mut need = need;
        let needs = Vec::from_iter(
            of_damage.into_iter().chain(of_effects).filter_map(|(code, id, is_gain)| need(code, id, is_gain)),
        );
        let is_usable_there = matches!(action.occasion, 0 | 2);
        (is_usable_there && !needs.is_empty())
            .then(|| format!("if(applies_to(target), max({}), 0)", needs.join(", ")))
    }

    /// Lists the tests of the move's `when`.
    fn conditions(&mut self, kind: Kind, id: usize, action: &Action, helps_on_map: bool) -> Vec<String> {
        let mut tests = Vec::new();
        match action.occasion {
            2 if helps_on_map => tests.push("is_on_map()".to_owned()),
            2.. => tests.push("false".to_owned()),
            _ => {}
        }
        if action.effects.iter().any(|effect| effect.code == ESCAPE) {
            tests.push("not self.actor".into());
        }
        if kind == Kind::Item {
            return tests;
        }
        let weapon_types =
            [action.required_wtype_id1, action.required_wtype_id2].into_iter().filter(|id| *id > 0);
        if weapon_types.clone().next().is_some() {
            let wielded = weapon_types.filter_map(|id| self.extra_of("self", Extra::Wields(id)));
            tests.push(format!(
                "({})",
                Vec::from_iter(["not self.actor".to_owned()].into_iter().chain(wielded)).join(" or ")
            ));
        }
        let seals = [Extra::SealsSkill(id), Extra::SealsType(action.stype_id)];
        tests.extend(seals.into_iter().filter_map(|seal| self.extra_of("not self", seal)));
        let replacements = self.attack_skills();
        if !replacements.is_empty()
            && (id == ATTACK || replacements.contains(&id))
            && !self.can_be_learned(id)
        {
            tests.push("(not self.actor or is_attack(self, move))".into());
        }
        tests
    }

    fn can_be_learned(&self, id: usize) -> bool {
        let project = self.project;
        project.classes.iter().flat_map(|(_, class)| &class.learnings).any(|learning| learning.skill_id == id)
            || project.trait_lists().flatten().any(|one| one.code == ADDS_SKILL && one.data_id == id)
    }
}

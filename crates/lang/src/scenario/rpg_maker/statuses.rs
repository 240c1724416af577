//! States, weapons and armor, as statuses.

use super::data::{Equipment, State};
use super::names::Kind;
use super::traits::{SEALS_SLOT, SP_PARAMETER};
use super::translator::{Definition, Extra, KNOCKOUT, PARAMETERS, Translator, literal, number};

const CANNOT_MOVE: u32 = 4;
const AT_ACTIONS_END: u32 = 1;

impl Translator<'_> {
    /// Returns the statement that gives a unit a state, if the unit can take it.
    pub fn add_state(&mut self, unit: &str, id: usize) -> Option<String> {
        let name = self.refer(Kind::State, id)?;
        Some(if id == KNOCKOUT { format!("knock_out({unit})") } else { format!("add_state_{name}({unit})") })
    }

    pub fn remove_state(&mut self, unit: &str, id: usize) -> Option<String> {
        let name = self.refer(Kind::State, id)?;
        Some(if id == KNOCKOUT { format!("revive({unit}, 1)") } else { format!("remove({unit}, {name})") })
    }

    pub fn define_states(&mut self) {
        let mut wearing_off = Vec::new();
        for (id, state) in self.project.states.iter().filter(|(id, _)| *id != KNOCKOUT) {
            let Some(name) = self.name_to_define(Kind::State, id, &state.name) else { continue };
            self.define_state(id, &name, state);
            if state.remove_by_walking && !state.remove_at_battle_end {
                let steps = literal(state.steps_to_remove);
                wearing_off.push(format!("if u.steps_walked >= {steps} {{ remove(u, {name}) }}"));
            }
        }
        self.define_function("wear_off", &["u"], "do", wearing_off.join("\n"));
        let knockout = self.project.states.get(KNOCKOUT).into_iter().flat_map(|state| &state.traits);
        let exp_rates = knockout.filter(|one| (one.code, one.data_id) == (SP_PARAMETER, 9));
        self.define_function(
            "fallen_exp_rate",
            &[],
            "value",
            number(exp_rates.map(|one| one.value).product()),
        );
    }

    fn define_state(&mut self, id: usize, name: &str, state: &State) {
        let mut status = Definition::labelled(&state.name);
        status.set("like", "state");
        let mut tags =
            vec!["state", if state.remove_at_battle_end { "ends_with_battle" } else { "outlasts_battle" }];
        tags.extend(state.remove_by_restriction.then_some("ends_when_restricted"));
        status.set("tags", tags);
        self.note_tags(&state.note);
        if state.traits.iter().any(|one| one.code == SEALS_SLOT) {
            self.caveat("a state that seals a slot, and so takes equipment off");
        }
        let mut traits = self.traits(&state.traits);
        match state.restriction {
            0 => {}
            CANNOT_MOVE.. => status.set("stuns", true),
            _ => status.set("on.turn_start", "attack_in_confusion()"),
        }
        for (stat, restrictions) in
            [("restricted", 1..=u32::MAX), ("attacks_anyone", 2..=2), ("attacks_allies", 3..=3)]
        {
            traits.add(stat, restrictions.contains(&state.restriction).into());
        }
        self.add_borne_traits(&traits, &mut status);
        if traits.add.get("hrg").is_some_and(|rate| *rate < 0.0) {
            status.set("on.regenerate", "if amount { regenerate_hp(self); amount = 0 }");
        }
        if traits.resisted.contains(&KNOCKOUT) {
            status.set("on.removed", "if self.hp < 1 { knock_out(self) }");
        }
        add_ways_to_end(id, name, state, &mut status);

        let mut steps = vec![format!("apply(u, {name})")];
        steps.extend(self.remove_resisted(&traits, "u"));
        steps.extend(state.remove_by_walking.then(|| "u.steps_walked = 0".to_owned()));
        if state.restriction > 0 {
            steps.insert(0, "let was_free = not u.restricted".into());
            steps.push("if was_free { emit(u, became_restricted) }".into());
        }
        let mut tests = vec![format!("u.in_play and just_removed != {id}")];
        tests.extend(self.extra_of("not u", Extra::Resists(id)));
        tests.extend(state.remove_by_restriction.then(|| "not u.restricted".to_owned()));
        let script = format!("if {} {{\n{}\n}}", tests.join(" and "), steps.join("\n"));
        self.define_function(&format!("add_state_{name}"), &["u"], "do", script);
        self.define("statuses", name, status);
    }

    pub fn define_equipment(&mut self) {
        for (kind, records) in [(Kind::Weapon, &self.project.weapons), (Kind::Armor, &self.project.armors)] {
            for (id, equipment) in records.iter() {
                if let Some(name) = self.name_to_define(kind, id, &equipment.name) {
                    let status = self.equipment(kind, equipment);
                    self.define("statuses", &name, status);
                }
            }
        }
    }

    fn equipment(&mut self, kind: Kind, equipment: &Equipment) -> Definition {
        let mut status = Definition::labelled(&equipment.name);
        status.set("tags", vec!["equipment", kind.noun()]);
        status.set("lasting", true);
        self.note_tags(&equipment.note);
        for (at, &amount) in equipment.params.iter().enumerate().filter(|(_, amount)| **amount != 0.0) {
            let scaled = self
                .extra_of("self", Extra::InnateRate(at))
                .map(|rate| format!("{} * {rate}", literal(amount)));
            status.set(&format!("add.{}", PARAMETERS[at]), scaled.map_or(number(amount), Into::into));
        }
        let mut traits = self.traits(&equipment.traits);
        if kind == Kind::Weapon {
            traits.add("weapons", 1.0);
            traits.add(self.give(Extra::Wields(equipment.type_id)), 1.0);
        }
        self.add_borne_traits(&traits, &mut status);
        status
    }
}

fn add_ways_to_end(id: usize, name: &str, state: &State, status: &mut Definition) {
    if state.auto_removal_timing > 0 {
        let lingers = state.auto_removal_timing == AT_ACTIONS_END;
        let [least, most] = [state.min_turns, state.max_turns.max(state.min_turns)]
            .map(|turns| if lingers { u64::from(turns) + 1 } else { turns.max(1).into() });
        match least == most {
            true => status.set("duration", least),
            false => status.set("duration", format!("rand({least}, {most})")),
        }
        if lingers {
            status.set("on.actions_end", format!("end_if_last_tick({name})"));
        }
    }
    if state.remove_by_damage {
        let odds = literal((state.chance_by_damage / 100.0).clamp(0.0, 1.0));
        status.set(
            "on.hurt",
            format!("if amount > 0 and chance({odds}) {{ remove(self, {name}); note_removed({id}) }}"),
        );
    }
}

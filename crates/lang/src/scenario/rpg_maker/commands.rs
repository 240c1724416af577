//! The event commands that change a battle, as statements.

use super::data::Command;
use super::names::Kind;
use super::translator::{PARAMETERS, Translator, literal};

/// The most members that the editor allows in a troop, and in the party that fights.
const TROOP_SIZE: usize = 8;
pub const PARTY_SIZE: usize = 4;
/// The editor's highest id of a switch or a variable.
const LAST_VAR: usize = 10_000;

/// The commands that can change a battle and are not translated.
const LEFT_OUT: [(u32, &str); 14] = [
    (103, "Input Number"),
    (104, "Select Item"),
    (119, "Jump to Label"),
    (124, "Control Timer"),
    (129, "Change Party Member"),
    (301, "Battle Processing"),
    (315, "Change EXP"),
    (316, "Change Level"),
    (318, "Change Skill"),
    (319, "Change Equipment"),
    (321, "Change Class"),
    (355, "Script"),
    (356, "Plugin Command"),
    (357, "Plugin Command"),
];

impl Translator<'_> {
    /// Returns `None` for a command that changes nothing in a battle, or that is left out with a caveat.
    pub fn command(&mut self, command: &Command) -> Option<String> {
        if let Some((_, name)) = LEFT_OUT.iter().find(|(code, _)| *code == command.code) {
            self.caveat(format!("the event command {name}"));
            return None;
        }
        let lines = match command.code {
            117 => Vec::from_iter(self.call_common_event(command.id(0))),
            121 => self.control_switches(command),
            122 => self.control_variables(command),
            126 => Vec::from_iter(self.change_items(command)),
            311..=314 | 317 | 326 => {
                let actors = self.actors(command);
                vec![format!("for u in {actors} {{ {} }}", self.change_battler(command, 2)?)]
            }
            331..=335 | 342 => {
                let enemies = usize::try_from(command.number(0) as i64)
                    .map_or("roster(troop)".into(), |index| format!("member(troop, {})", index + 1));
                vec![format!("for u in {enemies} {{ {} }}", self.change_battler(command, 1)?)]
            }
            336 => members("troop", command.number(0), TROOP_SIZE)
                .filter_map(|unit| self.transform(&unit, command.id(1)))
                .collect(),
            339 => self.force_action(command),
            340 => vec!["finish(aborted)".into()],
            353 => vec!["finish(troop)".into()],
            _ => Vec::new(),
        };
        Some(lines.join("\n")).filter(|text| !text.is_empty())
    }

    /// A constant, or if `is_variable` is not 0 the variable with that id.
    pub fn operand(&mut self, is_variable: usize, value: f64) -> String {
        if is_variable == 0 { literal(value) } else { self.read_var(Kind::Variable, value as usize) }
    }

    /// Reads three parameters: whether to increase or decrease, and an operand.
    fn change(&mut self, command: &Command, first: usize) -> String {
        let sign = if command.id(first) == 0 { "" } else { "-" };
        format!("{sign}{}", self.operand(command.id(first + 1), command.number(first + 2)))
    }

    fn actors(&mut self, command: &Command) -> String {
        match (command.id(0), command.id(1)) {
            (0, 0) => "roster(party)".into(),
            (0, id) => self.actor(id),
            _ => {
                self.caveat("an event command on an actor whom a variable names");
                "none".into()
            }
        }
    }

    /// Returns what a command does to the unit `u`. `first` is its first parameter after those that say to whom.
    fn change_battler(&mut self, command: &Command, first: usize) -> Option<String> {
        Some(match command.code {
            311 | 331 => {
                format!("change_hp(u, {}, {})", self.change(command, first), command.id(first + 3) != 0)
            }
            312 | 332 => format!("u.mp += {}", self.change(command, first)),
            326 | 342 => format!("u.tp += {}", self.change(command, first)),
            313 | 333 if command.id(first) == 0 => self.add_state("u", command.id(first + 1))?,
            313 | 333 => self.remove_state("u", command.id(first + 1))?,
            317 => format!("u.{} += {}", PARAMETERS.get(command.id(first))?, self.change(command, first + 1)),
            335 => "enter(u)".into(),
            _ => "recover_all(u)".into(),
        })
    }

    fn control_switches(&mut self, command: &Command) -> Vec<String> {
        let value = command.id(2) == 0;
        let set = |id| Some(format!("{} = {value}", self.written_var(Kind::Switch, id)?));
        (command.id(0)..=command.id(1).min(LAST_VAR)).filter_map(set).collect()
    }

    fn control_variables(&mut self, command: &Command) -> Vec<String> {
        let set = |id| {
            let name = self.written_var(Kind::Variable, id)?;
            let value = self
                .variable_operand(command)
                .map_err(|cause| self.caveat(format!("Control Variables with {cause}")))
                .ok()?;
            let result = match command.id(2) {
                0 => value,
                operation @ 1..=3 => format!("{name} {} ({value})", ["+", "-", "*"][operation - 1]),
                4 => format!("quotient({name}, {value})"),
                _ => format!("remainder({name}, {value})"),
            };
            let flag = self.set_flag(id).map_or(String::new(), |flag| format!("; {flag} = true"));
            Some(format!("{name} = floor(clamp({result}, -1e15, 1e15)){flag}"))
        };
        (command.id(0)..=command.id(1).min(LAST_VAR)).filter_map(set).collect()
    }

    fn variable_operand(&mut self, command: &Command) -> Result<String, String> {
        let parameter = |at: usize| ["hp", "mp"].into_iter().chain(PARAMETERS).chain(["tp"]).nth(at);
        let outside = || "game data from outside the battle".to_owned();
        Ok(match (command.id(3), command.id(4), command.id(6)) {
            (is_variable @ (0 | 1), ..) => self.operand(is_variable, command.number(4)),
            (2, ..) => {
                let [low, high] = [4, 5].map(|at| command.number(at));
                format!("{} + random_below({})", literal(low), literal(high - low + 1.0))
            }
            (3, 3, 0) => format!("{}.level", self.actor(command.id(5))),
            (3, 3, at @ 2..) => {
                format!("{}.{}", self.actor(command.id(5)), parameter(at - 2).ok_or_else(outside)?)
            }
            (3, 4, at) => format!(
                "member(troop, {}).{}",
                command.id(5).saturating_add(1),
                parameter(at).ok_or_else(outside)?
            ),
            (3, 7, _) if command.id(5) == 1 => "count(roster(party))".into(),
            (4, ..) => {
                self.javascript(command.text(4), false).map_err(|cause| format!("a script with {cause}"))?
            }
            _ => return Err(outside()),
        })
    }

    /// An item that is not among the party's `items` cannot be used, however many it has.
    fn change_items(&mut self, command: &Command) -> Option<String> {
        self.project.items.get(command.id(0)).filter(|item| item.occasion < 2)?;
        let item = self.refer(Kind::Item, command.id(0))?;
        let change = self.change(command, 1);
        Some(format!(
            "set_uses(member(party, 1), {item}, min(uses_left(member(party, 1), {item}) + {change}, 99))"
        ))
    }

    fn transform(&mut self, unit: &str, id: usize) -> Option<String> {
        let name = self.refer(Kind::Enemy, id)?;
        let traits = self.traits(&self.project.enemies.get(id)?.traits);
        let mut steps =
            vec![format!("become({unit}, {name}, keep = true)"), format!("after_transforming({unit})")];
        steps.extend(self.remove_resisted(&traits, unit));
        Some(steps.join("; "))
    }

    /// If the command names a whole side, each member loses its action, and only the last one acts.
    fn force_action(&mut self, command: &Command) -> Vec<String> {
        let Some(skill) = self.refer(Kind::Skill, command.id(2)) else { return Vec::new() };
        let is_enemy = command.id(0) == 0;
        let (own, other) = if is_enemy { ("troop", "party") } else { ("party", "troop") };
        let (group, units) = match (is_enemy, command.number(1)) {
            (true, index @ 0.0..) => (
                format!("member(troop, {})", (index as usize).saturating_add(1)),
                Vec::from_iter(members(own, index, TROOP_SIZE)),
            ),
            (true, _) => ("roster(troop)".into(), members(own, -1.0, TROOP_SIZE).collect()),
            (false, 0.0) => ("roster(party)".into(), members(own, -1.0, PARTY_SIZE).collect()),
            (false, id) => {
                let actor = self.actor(id as usize);
                (actor.clone(), vec![actor])
            }
        };
        let able = match self.project.skills.get(command.id(2)).map_or(0, |skill| skill.scope) {
            1 => Some(other.to_owned()),
            7 => Some(own.to_owned()),
            9 => Some(format!("roster({own}) where not it.alive")),
            _ => None,
        };
        let index = match command.number(3) {
            -2.0 => Some("acting.last_index".to_owned()),
            index @ 0.0.. => Some(literal(index)),
            _ => None,
        };
        let at = able
            .zip(index)
            .map_or(String::new(), |(able, index)| format!(", at = at_index({able}, {index})"));
        let act = |unit: &String| format!("if acting == {unit} {{ act({unit}, {skill}{at}, free = true) }}");
        let acts = Vec::from_iter(units.iter().map(act)).join(" else ");
        vec![format!("if any({group} where it.alive) {{\nbegin_forcing({group})\n{acts}\nend_forcing()\n}}")]
    }
}

/// Lists the member of a team at an index, or with -1 each that the team can have.
fn members(team: &str, index: f64, size: usize) -> impl Iterator<Item = String> {
    let is_meant = move |at: &usize| index < 0.0 || *at == index as usize;
    (0..size).filter(is_meant).map(move |at| format!("member({team}, {})", at + 1))
}

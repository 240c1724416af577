//! Random scripts, and the events that they hear.

use super::*;

impl Generator {
    fn effect(&self, words: &Words) -> String {
        let on = || if self.one_in(3) { self.group(words, 1) } else { self.unit(words, 1) };
        let (number, status, unit) =
            (|| self.number(words, 2), || self.named("s", STATUSES), || self.unit(words, 1));
        let holder = || one_of!(self, "battle", format!("{}.team", unit()));
        if self.adds(3) {
            return one_of!(
                self,
                format!(
                    "act({}, {}{})",
                    on(),
                    one_of!(self, self.named("m", MOVES), self.named("c", 2)),
                    one_of!(self, "", ", free = true", format!(", at = {}", unit()))
                ),
                format!("{}.stored = {}; act({}, {}.stored)", unit(), self.named("m", MOVES), unit(), unit()),
                format!("v0 = clamp(emit({}, ping, {}), -9, 9)", on(), number()),
                format!("enter({})", one_of!(self, on(), "t0.bench", "t1.bench")),
                format!("leave({})", unit()),
                format!(
                    "if chance(30%) {{ become({}, {}) }}",
                    unit(),
                    one_of!(self, self.named("k", KINDS), unit())
                ),
                format!("apply({}, {}, 2)", holder(), status()),
                format!("remove({}, {})", holder(), status()),
                format!("apply({}, s0, 2, stacks = {})", on(), number()),
                format!("remove({}, red, from = {})", on(), unit()),
                format!("damage({}, {}, tags = [blue])", on(), number()),
                format!("{}.grudge[{}] += 1", unit(), unit()),
                format!("{}.buddy = {}; marked = {}", unit(), unit(), unit()),
                format!("{}.max_hp = 8 + d20", unit()),
                format!("poke({}, {}); say('hello')", unit(), status()),
                format!("if chance(5%) {{ finish({}) }}", self.any(&["fled", "draw", "t1"])),
            );
        }
        one_of!(
            self,
            format!(
                "damage({}, {}{})",
                on(),
                number(),
                one_of!(self, "", "", ", raw = true", format!(", from = {}", unit()))
            ),
            format!("heal({}, {})", on(), number()),
            format!("revive({}, {})", on(), number()),
            format!("apply({}, {}{})", on(), status(), one_of!(self, "", ", 2", format!(", {}", number()))),
            format!("apply({}, {}, d3)", on(), status()),
            format!("remove({}, {})", on(), status()),
            format!(
                "set_cooldown({}, {}, {})",
                on(),
                one_of!(self, self.named("m", MOVES), self.named("l", 2), self.named("g", TRIGGERS)),
                number()
            ),
            format!(
                "{}.{} {} clamp({}, -3, 3)",
                unit(),
                self.any(&["a", "b"]),
                self.any(&["+=", "-=", "*="]),
                number()
            ),
            format!(
                "if chance(30%) {{ {}.{} = min(2, {}) }}",
                unit(),
                self.any(&["turns", "turns_left"]),
                number()
            ),
            format!("{} {} {}", self.named("v", 2), self.any(&["=", "+=", "-=", "= 4096 * v0 +"]), number()),
        )
    }

    pub fn script(&self, words: &Words, depth: usize) -> String {
        let mut words = Words { in_script: true, ..words.clone() };
        let mut statements = Vec::new();
        for _ in 0..1 + self.below(2) {
            let local = format!("x{}", self.below(usize::MAX));
            let looping = Words { specials: [&words.specials[..], &["break"]].concat(), ..words.clone() };
            statements.push(match self.below(10) {
                0 if depth > 0 => format!(
                    "if {} {{ {} }} else {{ {} }}",
                    self.test(&words, 2),
                    self.script(&words, depth - 1),
                    self.script(&words, depth - 1)
                ),
                1 if depth > 0 => format!(
                    "for {local} in {} {{ {} }}",
                    self.group(&words, 1),
                    self.script(&looping.with_unit(&local), depth - 1)
                ),
                2 if depth > 0 => format!(
                    "repeat min(3, {}) {{ {} }}",
                    self.number(&words, 1),
                    self.script(&looping, depth - 1)
                ),
                3 => {
                    let value = self.number(&words, 2);
                    words.numbers.push(local.clone());
                    format!(
                        "let {local} = {value}; if {} {{ {local} += 1 }}; {}",
                        self.test(&words, 1),
                        self.effect(&words)
                    )
                }
                4 | 5 => format!(
                    "if {} {{ {} }}",
                    self.test(&words, 1),
                    self.any(&[&words.specials[..], &words.specials, &["stop", "stop all"]].concat())
                ),
                _ => self.effect(&words),
            });
        }
        statements.join("; ")
    }

    pub fn event(&self, has_self: bool) -> (&'static str, Words) {
        const CORE: [&str; 15] = [
            "battle_start",
            "round_start",
            "round_end",
            "turn_start",
            "used",
            "turn_end",
            "dealing",
            "taking",
            "dealt",
            "dying",
            "died",
            "killed",
            "damaged",
            "damaged",
            "healed",
        ];
        const MORE: [&str; 9] =
            ["using", "targeted", "hit", "missed", "applying", "removed", "entered", "ping", "dusk"];
        let event = if self.adds(2) { MORE[self.below(MORE.len())] } else { CORE[self.below(CORE.len())] };
        let mut words = match event {
            "battle_start" | "round_start" | "round_end" | "dusk" if !has_self => Words::default(),
            "battle_start" | "round_start" | "round_end" | "dusk" | "turn_start" | "turn_end" | "entered"
            | "removed" => Words::of_unit(&[], &[]),
            "using" | "used" => Words::of_unit(&["source"], &["move.red"]),
            "targeted" | "hit" | "missed" => Words::of_unit(&["source", "target"], &["move.b"]),
            _ => Words::of_unit(&["source", "target"], &["amount", "amount", "cause.red"]),
        };
        words.specials = match event {
            "dealing" | "taking" | "ping" => vec!["amount += 1", "amount *= 2", "amount -= d4"],
            "applying" => vec!["amount += 1", "cancel"],
            "using" | "targeted" => vec!["cancel"],
            "round_start" if self.additions => vec!["skip_round"],
            _ => Vec::new(),
        };
        (event, words)
    }
}

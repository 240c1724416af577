//! Random sections of a scenario file.

use super::*;

impl Generator {
    fn on_script(&self, has_self: bool, units: &[&str]) -> String {
        let (event, scope) = self.event(has_self);
        self.key(self.one_in(2), &format!("on.{event}"), || {
            self.script(&units.iter().fold(scope, |scope, unit| scope.with_unit(unit)), 1)
        })
    }

    fn triggers(&self) -> String {
        let section = |id| {
            let (event, scope) = self.event(true);
            let watches = self.adds(4);
            let scope = if watches { scope.with_unit("subject") } else { scope };
            format!(
                "[triggers.g{id}]\non = {event:?}\norder = {}\n{}",
                self.below(2),
                self.gate("chance", &scope)
            ) + &self.key(watches, "watch", || self.group(&Scope::of_unit(&[], &[]), 1))
                + &self.key(true, "do", || self.script(&scope, 2))
        };
        (0..TRIGGERS).map(section).collect()
    }

    fn statuses(&self) -> String {
        let scope = Scope::of_unit(&["applier"], &[]);
        let amount = || {
            if self.adds(3) {
                self.number(&Scope { no_dice: true, ..scope.clone() }, 1)
            } else {
                self.constant()
            }
        };
        let section = |id| {
            let is_added = |one_in| usize::from(self.adds(one_in));
            format!(
                "[statuses.s{id}]\ntags = [\"red\"]\nstuns = {}\nlasting = {}\n",
                self.one_in(4),
                self.adds(4)
            ) + &format!("triggers = {}\n", self.list(0, 1, || self.named("g", TRIGGERS)))
                + &format!(
                    "moves = {}\nforbids = {}\n",
                    self.list(0, is_added(2), || self.named("m", MOVES)),
                    self.list(0, is_added(3), || "red".into())
                )
                + &self.key(self.additions && id == 0, "max_stacks", || "3".into())
                + &self.key(id == 0 && self.adds(2), "min_stacks", || "-2".into())
                + &self.key(id == 0 && self.adds(3), "per_stack", || "false".into())
                + &self.key(!self.one_in(3), "duration", || self.any(&["1", "2", "d3", "applier.a"]))
                + &self.key(self.one_in(2), "ticks", || {
                    if self.adds(4) {
                        "ping".into()
                    } else {
                        self.any(&["round_end", "turn_start", "turn_end"])
                    }
                })
                + &self.key(true, "reapply", || self.any(&["longest", "extend", "replace"]))
                + &self.key(self.one_in(2), "add.a", amount)
                + &self.key(self.one_in(4), "multiply.b", || {
                    self.any(&["2", "knob", if self.fractions { "0.75" } else { "-1" }])
                })
                + &self.key(self.adds(6), "add.max_hp", || "2".into())
                + &self.key(self.one_in(3), "on.expired", || self.script(&scope, 1))
                + &self.on_script(true, &["applier"])
        };
        (0..STATUSES).map(section).collect()
    }

    fn units(&self) -> String {
        let section = |name: String| {
            let plays_cards = self.cards && ["hero", "k0"].contains(&name.as_str());
            let hp = self.any(&[
                "12",
                "20",
                "8 + d6",
                "4 * knob",
                "10 + abs(self.a)",
                if self.additions { "8 + abs(v1)" } else { "14" },
                if self.fractions { "10.5" } else { "9" },
            ]);
            format!(
                "[units.{name}]\nhp = {hp:?}\nstats = {{ a = {:?}, b = {:?} }}\n",
                if self.adds(4) { "self.b + v0".into() } else { one_of!(self, self.constant(), "d4") },
                self.constant()
            ) + &format!(
                "moves = {}\n",
                self.list(1, 4, || if self.map && self.one_in(6) {
                    "mist".into()
                } else {
                    self.named("m", MOVES)
                })
            ) + &format!(
                "ai = {}\n",
                self.list(0, 1, || one_of!(self, self.named("c", 2), self.named("m", MOVES)))
            ) + &format!(
                "triggers = {}\ntags = {}\n",
                self.list(0, 2, || self.named("g", TRIGGERS)).replacen(
                    '[',
                    if plays_cards { "[\"draws\", " } else { "[" },
                    1
                ),
                self.list(0, 1, || "red".into())
            ) + &format!(
                "statuses = {}\n",
                self.list(0, usize::from(self.adds(3)), || self.named("s", STATUSES))
            ) + &self.key(self.adds(3), &format!("learns.{}", self.named("m", MOVES)), || {
                self.any(&["self.a > 1", "knob > 3", "chance(50%)"])
            }) + &format!(
                "caveats = {}\n",
                self.list(0, usize::from(self.adds(10)), || "a made-up rule".into())
            ) + &(if plays_cards { self.deck() } else { String::new() })
                + &(if self.map { self.walking() } else { String::new() })
                + &self.key(self.one_in(8), "turns", || self.any(&["2", "d2", "0"]))
                + &self.key(self.additions, "label", || format!("=\"{name}\", <b>"))
                + &self.on_script(true, &[])
        };
        (0..KINDS).map(|id| format!("k{id}")).chain(["hero".into()]).map(section).collect()
    }

    fn teams(&self) -> String {
        // The sizes cover each way of lowering a group: past 8 places it is looped over, and past 63 it takes
        // several words.
        let max_units =
            [1, 2, 2, 3, 3, 3, 3, 7, 7, if self.cards || self.summons || self.map { 7 } else { 45 }]
                [self.below(10)];
        let section = |id| {
            let units = self.list(1.max(max_units * 3 / 4), max_units, || self.named("k", KINDS));
            let units = if id == 0 { units.replacen('[', "[\"hero\", ", 1) } else { units };
            let drawn = if self.adds(4) { ", { draw = [\"k0\", \"k2\"], count = 2 }]" } else { "]" };
            let waiting = if self.adds(6) { ", { unit = \"k1\", benched = true }" } else { "" };
            let units = units.replacen(']', &format!("{waiting}{drawn}"), 1);
            // A formula that draws is tested after every part of a turn, and any other only when what it reads has changed.
            let lost =
                ["round > 2 and chance(2%)", "not any(everyone where it.hp > 2)", "sum(everyone, it.a) > 40"];
            let lost = format!("not any(t{id}) or {}", lost[units.len() % lost.len()]);
            format!(
                "[[teams]]\nname = \"t{id}\"\nunits = {units}\nbench = {}\n",
                self.list(0, 2 * usize::from(self.adds(2)), || self.named("k", KINDS))
            ) + &self.key(self.adds(6), "lost", || lost)
                + &self.key(self.adds(3), &format!("items.{}", self.named("m", MOVES)), || {
                    self.any(&["2", "d2"])
                })
                + &(if self.adds(2) { self.on_script(true, &[]) } else { String::new() })
                + &format!("triggers = {}\n", self.list(0, usize::from(self.adds(3)), || "rally".into()))
                + &(if self.summons { self.summon_limit(max_units) } else { String::new() })
                + if self.cards { "piles.stock = [\"m3\", \"m4\"]\n" } else { "" }
                + &(if self.map { self.deployment(id) } else { String::new() })
                + &self.player(max_units)
        };
        (0..2 + usize::from(self.one_in(4))).map(section).collect()
    }

    /// Gives a player only to a small team, since its rollouts multiply the work.
    fn player(&self, team_size: usize) -> String {
        if team_size > 2 || !self.adds(3) {
            return String::new();
        }
        "player.rollouts = 1\nplayer.rounds = 2\nplayer.blunder = 0.2\n".to_owned()
            + &self.key(self.one_in(2), "player.controls", || self.test(&Scope::default().with_unit("it"), 0))
            + &self.key(self.one_in(2), "player.score", || self.number(&Scope::of_unit(&[], &[]), 2))
    }

    /// Generates encounters with small line-ups, so that each leaves some definitions unreachable.
    fn encounters(&self) -> String {
        let section = |id| {
            format!(
                "[[encounters]]\nname = \"e{id}\"\nteams.t1.units = {}\nteams.t1.bench = []\n",
                self.list(1, 2, || self.named("k", KINDS))
            ) + &self.key(self.one_in(2), "knob", || "4".into())
                + &format!("units.hero.ai = {}\n", self.list(0, 1, || self.named("m", MOVES)))
        };
        (0..2).map(section).collect()
    }

    fn campaign(&self) -> String {
        if !self.adds(5) {
            return String::new();
        }
        let change = self.any(&[
            "v1 += 1",
            "heal(t0, 3)",
            "revive(roster(t0), 4)",
            "become(hero, k1)",
            "apply(t0, s1, 2)",
            "act(t0)",
            "act(hero, m0)",
            "load(entry)",
            "save(entry)",
        ]);
        format!(
            r#"
[campaign]
start = "one"
max_battles = 3
keep = ["v1", "t0.hp", "t0.a", "t0.kind"{kept}]
vars.wins = "d2"
on.start = "save(entry)"
metrics.wins = "wins + won(over)"
[stages.one]
next = "wins += won(t0); {change}; {reward}go(two)"
[stages.two]
{second}
next = "if chance(50%) {{ finish(over) }}; load(entry); go(one)"
"#,
            kept = self.any(&["", ", 't0.statuses'", ", 't0.items', 't0.s0'"])
                + if self.cards { ", 't0.draw'" } else { "" }
                + if self.summons { ", 't0.summons'" } else { "" },
            reward = if self.cards { "offer(hero, prize); " } else { "" },
            second = self.any(&[
                "teams.t1.units = ['k0', 'k1']",
                "encounter = 'e0'",
                "encounter = { e0 = 2, e1 = 1 }"
            ])
        )
    }

    pub fn scenario(&self) -> String {
        let of_hit = Scope {
            units: vec!["source".into(), "target".into()],
            numbers: vec!["amount".into()],
            ..Scope::default()
        };
        let initiative =
            self.list(0, 1 + usize::from(self.additions), || self.number(&Scope::of_unit(&[], &[]), 1));
        let is_together = self.adds(3);
        let rules = self.key(self.one_in(2), "damage", || format!("amount + {}", self.number(&of_hit, 1)))
            + &self.key(self.additions, "pick", || if is_together { "together" } else { "in_turn" }.into())
            + &self.key(is_together && self.one_in(2), "picks", || "2".into())
            + &self.key(is_together && self.one_in(2), "late_picks", || "false".into())
            + &self.on_script(false, &[]);
        let parts = [
            if self.cards { self.piles_and_offers() } else { String::new() },
            if self.map { self.map() } else { String::new() },
            self.teams(),
            self.units(),
            self.moves(),
            self.choices(),
            self.triggers(),
            self.statuses(),
            self.encounters(),
            self.campaign(),
        ]
        .concat();
        let bounds = self.key(self.adds(3), "bounds.a.min", || self.any(&["-3", "-abs(self.b)"]))
            + &self.key(self.adds(3), "bounds.a.max", || self.any(&["4", "2 + abs(self.b)"]))
            + &self.flag(self.adds(4), "bounds.a.whole");
        let limiters = [self.limiter(), self.limiter()];
        let metric = self.number(&Scope::default(), 3);
        format!(
            r#"
params = {{ knob = 3, odds = "60%" }}
vars = {{ v0 = 1, v1 = "d6", marked = "none" }}
stats = {{ buddy = "none", stored = "no_move", grudge = {{ per_unit = 1 }} }}
functions.twice = {{ args = ["n"], value = "n + n" }}
functions.poke = {{ args = ["u", "s"], do = "if u.s {{ stop }}; apply(u, s, 1); damage(u, 1)" }}
tables.curve.values = [2, 0, 5]
triggers.rally = {{ on = ["damaged", "round_end"], uses = 2, do = "heal(self, 1)" }}
{bounds}tables.ladder.steps = [[0, 1], [2, 3], [5, 2]]
tables.chart = {{ default = 1, rows = {{ red = {{ red = 2, k0 = 3 }}, m1 = {{ k1 = 0 }} }} }}
metrics = {{ any = {metric:?}, hp = "sum(everyone, it.hp + it.a)", vars = "mod(v0, 1000) + v1" }}
[rules]
max_rounds = 6
events = ["ping"]
phases = ["dusk"]
outcomes = ["fled"]
tags = ["red", "blue"]
initiative = {initiative}
{rules}[limiters.l0]
{}[limiters.l1]
{}{parts}"#,
            limiters[0], limiters[1]
        )
    }
}

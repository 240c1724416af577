use super::*;

#[test]
fn all_errors_come_at_once_each_marked_inside_its_formula() {
    let dir = Workdir::with_fight(
        r#"params.edge = 2
[moves.slash]
cooldwon = 1
accuracy = 80
damage = "d6 +\t\u0065gde"
do = """
if target.alive {
    apply(target, posion, 2)
}"""
[statuses.poison]
on.round_end = "damage(source, 1)""#,
    );
    insta::assert_snapshot!(dir.run("validate fight.toml").with_status(2).err);
}

#[test]
fn what_is_legal_but_suspect_is_a_warning() {
    let dir = Workdir::new();
    dir.write(
        "fight.toml",
        r#"include = ["library.toml"]
teams = [{ name = "heroes", units = ["knight"] }, { name = "monsters", units = ["goblin"] }]
units.knight = { hp = 30, stats.def = 2, ai = ["slash", "potion"] }
units.goblin = { hp = 24, moves = ["trip"] }
moves.slash = { damage = 3, do = "apply(target, dazed)" }
moves.potion.heal = 5
moves.trip = { target = "foes", do = "apply(target, prone, 1)" }
moves.forgotten.damage = 9
statuses.dazed = { stuns = true, duration = 1, ticks = "turn_start" }
statuses.prone = { stuns = true, ticks = "round_end" }"#,
    );
    dir.write("library.toml", "params.spare = 1\nmoves.guard = { target = 'boss', do = 'heal(minions, 1)' }");
    let validated = dir.run("validate fight.toml").with_status(0);
    assert_eq!(validated.out, "fight.toml: ok, with 5 warnings\n");
    insta::assert_snapshot!(validated.err);
}

#[test]
fn a_name_from_another_fight_is_an_error_once_it_can_be_reached() {
    let dir = Workdir::with_fight("moves = { slash.damage = 1, guard = { target = 'boss' } }");
    dir.run("validate fight.toml").with_status(0);
    dir.run("validate fight.toml --set units.goblin.moves=['guard']").assert_refused("unknown name `boss`");
}

#[test]
fn a_library_s_local_hides_a_name_of_the_file_that_includes_it() {
    let script = "rules.on.battle_start = 'let goblin = 3; goblin += 1; damage(knight, goblin)'";
    let dir = Workdir::with_fight("include = ['library.toml']\nmoves.slash.damage = 99");
    dir.write("library.toml", script);
    dir.run("run fight.toml -n 1").with_status(0);
    assert_eq!(dir.cell("reports/fight/units.csv", &["heroes"], "damage_taken"), "4");
    Workdir::with_fight(&format!("moves.slash.damage = 1\n{script}"))
        .run("validate fight.toml")
        .assert_refused("already the name of a unit");
}

#[test]
fn a_file_s_own_name_hides_a_word_that_the_format_gained() {
    let rules = "vars = { bench = 2, move = 3, cause = 4 }\nstats.team = 5\nmoves.slash.damage = 'bench * move * cause + self.team - 5'";
    let dir = Workdir::with_fight(rules);
    dir.run("run fight.toml -n 1").with_status(0);
    assert_eq!(dir.cell("reports/fight/metrics.csv", &["turns"], "mean"), "1");
}

#[test]
fn a_formula_that_seldom_means_what_it_seems_to_gets_a_warning() {
    let slips = [
        ("moves.slash.damage = '3-8'", "write rand(3, 8)"),
        ("moves.slash.damage = 'd8 + 20%'", "as in d8 * 120%"),
        ("moves.slash = { damage = 1, do = 'if 30% { heal(self, 1) }' }", "write chance(30%)"),
        ("moves.slash = { damage = 1, when = '30%' }", "write chance(30%)"),
        ("moves.slash = { damage = 1, wants = 'self.hp_ratio < 50' }", "write 50%"),
        ("moves.slash = { damage = 1, wants = 'self.hp < 50%' }", "compare `hp_ratio`"),
        ("moves.slash = { damage = 1, cooldown = 0.5 }", "rounded down, to 0"),
        (
            "moves.slash = { damage = 1, do = 'apply(target, weak)' }\nstatuses.weak.multiply.max_hp = '-20%'",
            "write \"80%\"",
        ),
        (
            "moves.slash = { damage = 'if(move.beast, 2, 1)', tags = ['baest'] }\nrules.tags = ['beast']",
            "did you mean `beast`?",
        ),
    ];
    for (rest, words) in slips {
        let err = Workdir::with_fight(rest).run("validate fight.toml").with_status(0).err;
        assert!(err.starts_with("warning") && err.contains(words), "{err}");
    }
}

//! A file with a list of fights, in every command.

use super::*;

/// The knight strikes first, and each blow of a monster does 5. So he wins if his hp, which is ten times
/// `level`, is above 5 against the rat, 45 against the ogre and 15 against the wolf.
const GAME: &str = r#"
params.level = 2
teams = [{ name = "heroes", units = ["knight"] }, { name = "monsters" }]
rules.initiative = "self.speed"
units.knight = { hp = "10 * level", stats.speed = 1, moves = ["slash"] }
units.rat = { hp = 10, moves = ["slash"] }
units.ogre = { hp = 50, moves = ["slash"] }
units.wolf = { hp = 20, moves = ["slash"] }
moves.slash.damage = 5
variants.hard = { "units.wolf.hp" = 40 }

[[encounters]]
name = "cellar"
teams.monsters.units = ["rat"]
expect = { "win_rates.heroes.rate" = 1 }

[[encounters]]
name = "bridge"
label = "Toll bridge"
level = 3    # too low
teams.monsters.units = ["ogre"]

[[encounters]]
name = "forest"
teams.monsters.units = ["wolf"]
"#;

fn game(more: &str) -> Desk {
    let desk = Desk::new();
    desk.write("game.toml", format!("{GAME}{more}"));
    desk
}

#[track_caller]
fn win_rates(desk: &Desk, line: &str) -> String {
    desk.done(&format!("{line} --out out"));
    desk.column("out/encounters.csv", "win_rate").join(" ")
}

#[test]
fn each_is_a_scenario_and_a_line_in_the_listed_order() {
    let desk = game("");
    let out = desk.done("run game.toml -n 200 --out out").out;
    let at = ["\ncellar ", "\nToll bridge ", "\nforest "].map(|start| out.find(start).expect(&out));
    assert!(at.is_sorted() && out.lines().all(|line| line == line.trim_end()), "{out}");
    assert_eq!(desk.column("out/encounters.csv", "scenario"), ["game/cellar", "game/bridge", "game/forest"]);
    assert_eq!(desk.column("out/encounters.csv", "hp_at_end"), ["15", "0", "5"]);
    assert_eq!(desk.column("out/encounters.csv", "spike"), ["false", "true", "false"]);
    assert!(desk.column("out/moves.csv", "scenario").contains(&"game/forest".into()));
    assert!(desk.read("out/report.html").contains("Toll bridge"));
}

#[test]
fn variants_and_set_come_after_each_encounter_s_own_overrides() {
    let desk = game("");
    for command in ["run game.toml -n 9", "solve game.toml"] {
        assert_eq!(win_rates(&desk, command), "1 0 1");
        assert_eq!(win_rates(&desk, &format!("{command} --variant hard")), "1 0 0");
        assert_eq!(win_rates(&desk, &format!("{command} --variant hard --set level+=2")), "1 1 1");
        assert_eq!(win_rates(&desk, &format!("{command} --set level=1")), "1 0 0");
        assert_eq!(win_rates(&desk, &format!("{command} --set encounters.bridge.level=5")), "1 1 1");
    }
}

#[test]
fn some_are_picked_by_name_label_or_pattern() {
    let desk = game("");
    for (picked, names) in [
        ("forest,cellar", "game/cellar game/forest"),
        ("toll bridge", "game/bridge"),
        ("*r*t", "game/forest"),
    ] {
        desk.skirmish(&["run", "game.toml", "-n", "9", "--out", "out", "--encounter", picked]).with_status(0);
        let mut found = desk.column("out/win_rates.csv", "scenario");
        found.dedup();
        assert_eq!(found.join(" "), names);
    }
    desk.line("run game.toml --encounter forrest").assert_refused("did you mean `forest`?");
}

#[test]
fn a_command_for_one_fight_asks_which() {
    let desk = game("");
    for command in ["replay game.toml --battle 1", "explain game.toml", "play game.toml"] {
        desk.line(command).with_status(2).saying("--encounter cellar").saying("Toll bridge");
    }
    desk.done("replay game.toml --battle 1 --encounter bridge").saying("ogre, 50 hp").saying("knight, 30 hp");
}

#[test]
fn one_baseline_guards_them_all() {
    let desk = game("");
    desk.done("check game.toml --baseline kept --update -n 50");
    assert_eq!(desk.done("check game.toml --baseline kept").scenarios_checked(), 3);
    assert_eq!(desk.done("check game.toml --baseline kept --encounter forest").scenarios_checked(), 1);
    let out = desk.line("check game.toml --baseline kept --variant hard").with_status(1).out;
    assert_eq!(
        Vec::from_iter(
            out.lines().filter_map(|line| line.strip_prefix("FAIL")?.split(':').next()).map(str::trim)
        ),
        ["game/forest"]
    );
    desk.line("check game.toml --set units.rat.hp=99").with_status(1).saying("game/cellar");
    desk.edit("game.toml", "name = \"forest\"", "name = \"woods\"");
    desk.done("check game.toml --baseline kept -n 50")
        .saying("game/forest has gone")
        .saying("game/woods is new");
}

#[test]
fn tune_answers_for_each_and_writes_into_each() {
    let desk = game("");
    desk.done("tune game.toml --vary level=1..20 --target win_rates.heroes.rate>=90% --write --out out");
    assert_eq!(desk.column("out/column.csv", "level"), ["1", "5", "2"]);
    assert!(desk.read("game.toml").contains("level = 5    # too low"), "{}", desk.read("game.toml"));
    assert_eq!(win_rates(&desk, "run game.toml -n 9"), "1 1 1");
    assert_eq!(desk.column("out/encounters.csv", "hp_at_start"), ["10", "50", "20"]);
}

#[test]
fn a_sweep_crosses_them_with_its_knob_and_compare_pairs_them() {
    let desk = game("");
    desk.done("sweep game.toml --vary level=1,5 -n 9 --out out").saying("down: encounter; across: level");
    assert_eq!(desk.column("out/summary.csv", "win_rates.heroes.rate").join(" "), "1 1 0 1 0 1");
    let out = desk.done("compare game.toml --variant hard -n 50 --out compared").out;
    let moved: Vec<_> = out.lines().filter(|line| line.contains("-100 points")).collect();
    assert!(moved.len() == 1 && moved[0].starts_with("forest"), "{out}");
}

#[test]
fn their_shards_merge_to_the_whole() {
    let desk = game("");
    for line in ["run game.toml", "sweep game.toml --vary level=1..3"] {
        let line = format!("{line} -n 99 --set moves.slash.damage=d9");
        let summary = desk.done(&format!("{line} --out whole")).out;
        (1..=2).for_each(|shard| drop(desk.done(&format!("{line} --shard {shard}/2 --out shards/{shard}"))));
        assert_eq!(desk.done("merge shards --out merged").out, summary);
        desk.assert_alike("merged", "whole");
    }
}

#[test]
fn a_table_gives_them_and_tune_gives_its_column_back() {
    let desk = Desk::new();
    desk.write("troops.csv", "Troop,Members,Party Level\nRat Pack,\"Rat, Rat\",1\nLone Wolf,WOLF,4\n");
    let sheet = "[[sheets]]\nfile = 'troops.csv'\ninto = 'encounters'\nkey = '{Troop}'\nseparator = ','
columns = { level = '{Party Level}', teams.monsters.units = '{Members}' }";
    desk.write("game.toml", format!("{}{sheet}", GAME.split("[[encounters]]").next().unwrap()));
    assert_eq!(win_rates(&desk, "run game.toml -n 9"), "0 1");
    assert_eq!(desk.column("out/encounters.csv", "encounter"), ["rat_pack", "lone_wolf"]);
    desk.done("tune game.toml --vary level=1..9 --target win_rates.heroes.rate>=100% --encounter lone_wolf --out tuned");
    assert_eq!(desk.column("tuned/column.csv", "Troop"), ["Lone Wolf"]);
    assert_eq!(desk.column("tuned/column.csv", "Party Level"), ["2"]);
    desk.write("game.toml", desk.read("game.toml") + "\n[[encounters]]\nname = 'Rat Pack'\nlevel = 9");
    assert_eq!(win_rates(&desk, "run game.toml -n 9"), "1 1");
    desk.edit("troops.csv", "WOLF", "Wolff");
    desk.line("run game.toml").with_status(2).saying("row 3, column B").saying("did you mean `wolf`?");
}

#[test]
fn a_stage_names_one_or_draws_one_by_weight() {
    let desk = game(
        r#"
[campaign]
start = "home"
[stages.home]
encounter = "cellar"
next = "go(road)"
[stages.road]
encounter = { forest = 3, bridge = 1 }
next = "if won(heroes) { finish(through) }; finish(stopped)"
[expect]
"win_rates.through.rate" = 0.75
"#,
    );
    for engine in ENGINES {
        assert_eq!(desk.done(&format!("check game.toml -n 20k --engine {engine}")).scenarios_checked(), 1);
    }
    desk.line("check game.toml -n 20k --set stages.road.encounter.bridge=2").with_status(1);
    assert_eq!(win_rates(&desk, "run game.toml -n 9 --encounter *"), "1 0 1");
}

#[test]
fn a_warning_is_given_once_and_an_error_names_its_encounter() {
    let desk = game("");
    desk.edit("game.toml", "damage = 5", "damage = '6d10 >= 8'");
    assert_eq!(desk.done("validate game.toml").err.matches("warning").count(), 1);
    desk.edit("game.toml", "[\"wolf\"]", "[\"wolff\"]");
    desk.line("validate game.toml").with_status(2).saying("did you mean `wolf`?").saying("forest");
    desk.edit("game.toml", "name = \"forest\"", "name = \"cellar\"");
    desk.line("run game.toml").with_status(2).saying("cellar").saying("game.toml:");
}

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

fn game(more: &str) -> Workdir {
    let dir = Workdir::new();
    dir.write("game.toml", format!("{GAME}{more}"));
    dir
}

#[track_caller]
fn win_rates(dir: &Workdir, line: &str) -> String {
    dir.run_ok(&format!("{line} --out out"));
    dir.column("out/encounters.csv", "win_rate").join(" ")
}

#[test]
fn each_is_a_scenario_and_a_line_in_the_listed_order() {
    let dir = game("");
    let out = dir.run_ok("run game.toml -n 200 --out out").out;
    let at = ["\ncellar ", "\nToll bridge ", "\nforest "].map(|start| out.find(start).expect(&out));
    assert!(at.is_sorted() && out.lines().all(|line| line == line.trim_end()), "{out}");
    assert_eq!(dir.column("out/encounters.csv", "scenario"), ["game/cellar", "game/bridge", "game/forest"]);
    assert_eq!(dir.column("out/encounters.csv", "hp_at_end"), ["15", "0", "5"]);
    assert_eq!(dir.column("out/encounters.csv", "spike"), ["false", "true", "false"]);
    assert!(dir.column("out/moves.csv", "scenario").contains(&"game/forest".into()));
    assert!(dir.read("out/report.html").contains("Toll bridge"));
}

#[test]
fn variants_and_set_come_after_each_encounter_s_own_overrides() {
    let dir = game("");
    for command in ["run game.toml -n 9", "solve game.toml"] {
        assert_eq!(win_rates(&dir, command), "1 0 1");
        assert_eq!(win_rates(&dir, &format!("{command} --variant hard")), "1 0 0");
        assert_eq!(win_rates(&dir, &format!("{command} --variant hard --set level+=2")), "1 1 1");
        assert_eq!(win_rates(&dir, &format!("{command} --set level=1")), "1 0 0");
        assert_eq!(win_rates(&dir, &format!("{command} --set encounters.bridge.level=5")), "1 1 1");
    }
}

#[test]
fn some_are_picked_by_name_label_or_pattern() {
    let dir = game("");
    for (picked, names) in [
        ("forest,cellar", "game/cellar game/forest"),
        ("toll bridge", "game/bridge"),
        ("*r*t", "game/forest"),
    ] {
        dir.run_args(&["run", "game.toml", "-n", "9", "--out", "out", "--encounter", picked]).with_status(0);
        let mut found = dir.column("out/win_rates.csv", "scenario");
        found.dedup();
        assert_eq!(found.join(" "), names);
    }
    dir.run("run game.toml --encounter forrest").assert_refused("did you mean `forest`?");
}

#[test]
fn a_command_for_one_fight_asks_which() {
    let dir = game("");
    for command in ["replay game.toml --battle 1", "explain game.toml", "play game.toml"] {
        dir.run(command).with_status(2).saying("--encounter cellar").saying("Toll bridge");
    }
    dir.run_ok("replay game.toml --battle 1 --encounter bridge")
        .saying("ogre, 50 hp")
        .saying("knight, 30 hp");
}

#[test]
fn one_baseline_guards_them_all() {
    let dir = game("");
    dir.run_ok("check game.toml --baseline kept --update -n 1000");
    assert_eq!(dir.run_ok("check game.toml --baseline kept").scenarios_passed(), 3);
    assert_eq!(dir.run_ok("check game.toml --baseline kept --encounter forest").scenarios_passed(), 1);
    let out = dir.run("check game.toml --baseline kept --variant hard").with_status(1).out;
    assert_eq!(
        Vec::from_iter(
            out.lines().filter_map(|line| line.strip_prefix("FAIL")?.split(':').next()).map(str::trim)
        ),
        ["game/forest"]
    );
    dir.run("check game.toml --set units.rat.hp=99").with_status(1).saying("game/cellar");
    dir.edit("game.toml", "name = \"forest\"", "name = \"woods\"");
    dir.run_ok("check game.toml --baseline kept -n 50")
        .saying("game/forest has gone")
        .saying("game/woods is new");
}

#[test]
fn tune_answers_for_each_and_writes_into_each() {
    let dir = game("");
    dir.run_ok("tune game.toml --vary level=1..20 --target win_rates.heroes.rate>=90% --write --out out");
    assert_eq!(dir.column("out/column.csv", "level"), ["1", "5", "2"]);
    assert!(dir.read("game.toml").contains("level = 5    # too low"), "{}", dir.read("game.toml"));
    assert_eq!(win_rates(&dir, "run game.toml -n 9"), "1 1 1");
    assert_eq!(dir.column("out/encounters.csv", "hp_at_start"), ["10", "50", "20"]);
}

#[test]
fn a_sweep_crosses_them_with_its_knob_and_compare_pairs_them() {
    let dir = game("");
    dir.run_ok("sweep game.toml --vary level=1,5 -n 9 --out out").saying("down: encounter; across: level");
    assert_eq!(dir.column("out/summary.csv", "win_rates.heroes.rate").join(" "), "1 1 0 1 0 1");
    let out = dir.run_ok("compare game.toml --variant hard -n 50 --out compared").out;
    let moved: Vec<_> = out.lines().filter(|line| line.contains("-100 points")).collect();
    assert!(moved.len() == 1 && moved[0].starts_with("forest"), "{out}");
}

#[test]
fn their_shards_merge_to_the_whole() {
    let dir = game("");
    for line in ["run game.toml", "sweep game.toml --vary level=1..3"] {
        let line = format!("{line} -n 99 --set moves.slash.damage=d9");
        let summary = dir.run_ok(&format!("{line} --out whole")).out;
        (1..=2).for_each(|shard| drop(dir.run_ok(&format!("{line} --shard {shard}/2 --out shards/{shard}"))));
        assert_eq!(dir.run_ok("merge shards --out merged").out, summary);
        dir.assert_same_files("merged", "whole");
    }
}

#[test]
fn a_table_gives_them_and_tune_gives_its_column_back() {
    let dir = Workdir::new();
    dir.write("troops.csv", "Troop,Members,Party Level\nRat Pack,\"Rat, Rat\",1\nLone Wolf,WOLF,4\n");
    let sheet = "[[sheets]]\nfile = 'troops.csv'\ninto = 'encounters'\nkey = '{Troop}'\nseparator = ','
columns = { level = '{Party Level}', teams.monsters.units = '{Members}' }";
    dir.write("game.toml", format!("{}{sheet}", GAME.split("[[encounters]]").next().unwrap()));
    assert_eq!(win_rates(&dir, "run game.toml -n 9"), "0 1");
    assert_eq!(dir.column("out/encounters.csv", "encounter"), ["rat_pack", "lone_wolf"]);
    dir.run_ok("tune game.toml --vary level=1..9 --target win_rates.heroes.rate>=100% --encounter lone_wolf --out tuned");
    assert_eq!(dir.column("tuned/column.csv", "Troop"), ["Lone Wolf"]);
    assert_eq!(dir.column("tuned/column.csv", "Party Level"), ["2"]);
    dir.write("game.toml", dir.read("game.toml") + "\n[[encounters]]\nname = 'Rat Pack'\nlevel = 9");
    assert_eq!(win_rates(&dir, "run game.toml -n 9"), "1 1");
    dir.edit("troops.csv", "WOLF", "Wolff");
    dir.run("run game.toml").with_status(2).saying("row 3, column B").saying("did you mean `wolf`?");
}

#[test]
fn a_stage_names_one_or_draws_one_by_weight() {
    let dir = game(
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
        assert_eq!(
            dir.run_ok(&format!("check game.toml -n 30k --strict --engine {engine}")).scenarios_passed(),
            1
        );
    }
    dir.run("check game.toml -n 20k --set stages.road.encounter.bridge=2").with_status(1);
    assert_eq!(win_rates(&dir, "run game.toml -n 9 --encounter *"), "1 0 1");
}

#[test]
fn a_warning_is_given_once_and_an_error_names_its_encounter() {
    let dir = game("");
    dir.edit("game.toml", "damage = 5", "damage = '6d10 >= 8'");
    assert_eq!(dir.run_ok("validate game.toml").err.matches("warning").count(), 1);
    dir.edit("game.toml", "[\"wolf\"]", "[\"wolff\"]");
    dir.run("validate game.toml").with_status(2).saying("did you mean `wolf`?").saying("forest");
    dir.edit("game.toml", "name = \"forest\"", "name = \"cellar\"");
    dir.run("run game.toml").with_status(2).saying("cellar").saying("game.toml:");
}

//! Which figures `check` guards, and which expectations it finds.

use super::*;

/// The trick is used once in 200 turns, and does nothing.
const FIGHT: &str = "battles = 200000\nmoves = { slash = { damage = 'd12', weight = 199 }, trick = { damage = 0, accuracy = 0.8 } }
units.wolf = { hp = 24, moves = ['slash', 'trick'] }";
const WOLF: &str = "--set teams.monsters.units=[wolf]";

#[test]
#[cfg_attr(not(feature = "native"), ignore = "it plays millions of battles")]
fn outcomes_are_decided_and_lesser_figures_can_fail_or_be_chosen() {
    let dir = Workdir::with_fight(FIGHT);
    dir.run_ok(&format!("check fight.toml --baseline kept --update {WOLF}"));
    let check = |more: &str| dir.run(&format!("check fight.toml --baseline kept {WOLF} {more}"));
    check("--strict").with_status(0).saying("lesser figures");
    check("--set moves.trick.accuracy=50%").with_status(1).saying("moves.monsters.wolf.trick.hit_rate");
    check("--set moves.trick.accuracy=50% --figure win_rates").with_status(0).saying("4 figures: 4 passed");
    check("--figure moves.*.trick.share --figure metrics.rounds.mean")
        .with_status(0)
        .saying("2 figures: 2 passed");
    check("--figure moves.*.trick.hit_rate --strict").with_status(1).saying("1 undecided");
    check("--set moves.slash.damage=d10 --figure metrics.rounds.median")
        .with_status(1)
        .saying("histograms.rounds");
    check("--figure moves.*.trik.share").assert_refused("fits no figure");
}

#[test]
fn a_fight_that_can_afford_few_battles_is_held_to_a_stated_resolution() {
    let dir = Workdir::with_fight("battles = 1000\nmoves.slash.damage = 'd12'");
    dir.run_ok("check fight.toml --baseline kept --update");
    let out = dir.run_ok("check fight.toml --baseline kept").saying("at a resolution of 10%").out;
    assert!(out.starts_with("ok") && !out.contains("undecided"), "{out}");
    dir.run_ok("check fight.toml --baseline kept --resolution 1%").saying("undecided");
    dir.run("check fight.toml --baseline kept --strict").with_status(1);
    dir.run_ok("check fight.toml --baseline kept --update -n 500");
    dir.run_ok("check fight.toml --baseline kept").saying("undecided");
}

#[test]
fn a_variant_s_own_expectations_are_checked_and_the_file_s_are_not_held_against_it() {
    let dir = Workdir::with_fight(
        "moves = { slash.damage = 6, kick.damage = 6 }\nexpect.'win_rates.heroes.rate' = 1
[variants.boss]\n'units.goblin.hp' = 300\nexpect = { 'win_rates.monsters.rate' = [0.9, 1] }
[variants.mixed]\n'units.knight.moves' = ['slash', 'kick']\nexpect = { 'moves.heroes.knight' = { slash = 5, kick = 5 } }",
    );
    let out = dir.run_ok("check fight.toml --strict --resolution 5%").saying("fight with --variant boss").out;
    assert!(out.contains("4 figures: 4 passed"), "{out}");
    dir.edit("fight.toml", "[0.9, 1]", "[0.2, 0.4]");
    dir.run("check fight.toml -n 999 --junit out.xml")
        .with_status(1)
        .saying("win_rates.monsters.rate fight.toml:8");
    assert!(dir.read("out.xml").contains("classname=\"fight with --variant boss\""));
    dir.edit("fight.toml", "monsters.rate", "monster.rate");
    dir.run("validate fight.toml").with_status(2).saying("win_rates.monsters.rate").saying("--variant boss");
}

#[test]
#[cfg(unix)]
fn verdicts_are_written_whole_or_not_at_all_and_in_characters_that_xml_allows() {
    let expect = "[expect]\n'histograms.turns' = { 1 = 1, 2 = 0, 3 = 0, 4 = 0, 5 = 0, 6 = 0 }";
    let dir = Workdir::with_fight(&format!("name = \"a\\uFFFE\\uFFFF\"\nmoves.slash.damage = 99\n{expect}"));
    dir.run_ok("check fight.toml -n 9 --junit out.xml");
    let earlier = dir.read("out.xml");
    assert!(earlier.len() > 512 && !earlier.contains(['\u{fffe}', '\u{ffff}']), "{earlier}");
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" check fight.toml -n 8 --junit out.xml";
    Output::of(
        Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_skirmish")]).current_dir(dir.path("")),
    )
    .assert_refused("make room on the disk");
    assert!(dir.read("out.xml") == earlier && dir.bytes("").len() == 2);
}

use super::*;

/// Fractions, whose sums depend on their order unless they are exact.
const FIGHT: &str = "params.edge = 1.1
moves.slash = { accuracy = 0.7, damage = 'uniform(0.1, 9) * edge' }
metrics.left = 'knight.hp / 7'";

fn play_shards(desk: &Desk, line: &str, of: usize) {
    (1..=of).for_each(|index| drop(desk.done(&format!("{line} --shard {index}/{of} --out shards/{index}"))));
}

#[track_caller]
fn assert_shards_make_the_whole(desk: &Desk, line: &str) {
    let summary = desk.done(&format!("{line} --out whole --xlsx")).out;
    play_shards(desk, line, 3);
    for order in ["shards", "shards/3 shards/1 shards/2", "shards/2 shards/3 shards/1"] {
        assert_eq!(desk.done(&format!("merge {order} --out merged --xlsx")).out, summary, "{line}");
        desk.assert_alike("merged", "whole");
    }
}

/// Changes a shard's heading, and mends its checksums.
fn rewrite_heading(desk: &Desk, folder: &str, from: &str, to: &str) {
    let text = desk.read(&format!("{folder}/shard.txt"));
    let (heading, rest) = text[9..].split_once('\n').unwrap();
    assert!(heading.contains(from));
    let heading = heading.replacen(from, to, 1);
    desk.rewrite(
        folder,
        "shard.txt",
        &format!("{:08x} {heading}\n{rest}", crc32fast::hash(heading.as_bytes())),
    );
}

#[test]
fn the_shards_of_a_run_give_its_bytes_in_any_order() {
    let desk = Desk::with_fight(FIGHT);
    desk.write("other.toml", format!("{TEAMS}moves.slash.damage = 9"));
    for flags in [
        "-n 1001 --seed 5",
        "-n 2",
        "other.toml -n 700 --detail 300 --where round>6",
        "other.toml --precision 3%",
    ] {
        assert_shards_make_the_whole(&desk, &format!("run fight.toml {flags}"));
    }
}

#[test]
fn the_shards_of_a_campaign_give_its_bytes() {
    let campaign = "campaign = { start = 'boss', max_battles = 4, metrics.odd = 'uniform(0, 1)' }
stages.boss.next = 'if won(heroes) { finish(cleared) }; go(boss)'";
    assert_shards_make_the_whole(
        &Desk::with_fight(&format!("{FIGHT}\n{campaign}")),
        "run fight.toml -n 500 --set units.goblin.hp=40",
    );
}

#[test]
fn the_shards_of_a_sweep_give_its_bytes_whether_they_share_points_or_not() {
    for knobs in ["--vary edge=1,2 --vary units.goblin.hp=9,30 -n 300", "--vary edge=1..2/25 -n 40"] {
        assert_shards_make_the_whole(&Desk::with_fight(FIGHT), &format!("sweep fight.toml {knobs}"));
    }
}

#[test]
fn shards_merge_without_the_scenario_and_check_and_compare_take_the_result() {
    let desk = Desk::with_fight(FIGHT);
    ["1/2 --engine interpreter", "2/2 --threads 1"]
        .iter()
        .for_each(|own| drop(desk.done(&format!("run fight.toml -n 600 --shard {own}"))));
    std::fs::rename(desk.path("fight.toml"), desk.path("away.txt")).unwrap();
    desk.done("merge reports/fight");
    std::fs::rename(desk.path("away.txt"), desk.path("fight.toml")).unwrap();
    desk.done("check fight.toml --baseline reports/fight/merge -n 600");
    desk.done("compare reports/fight/merge fight.toml -n 600 --set units.goblin.hp=60")
        .saying("heroes falls");
}

#[test]
fn a_missing_doubled_or_damaged_shard_is_refused_by_name() {
    let desk = Desk::with_fight(FIGHT);
    play_shards(&desk, "run fight.toml -n 300", 3);
    desk.line("merge shards/1 shards/3")
        .with_status(2)
        .saying("shard 2/3 is missing")
        .saying("run fight.toml -n 300 --shard 2/3");
    desk.line("merge shards/2").assert_refused("shards 1/3, 3/3 are missing");
    desk.done("run fight.toml -n 300 --shard 2/3 --out again");
    desk.line("merge shards again").assert_refused("shard 2/3 is given twice: as shards/2 and as again");
    desk.line("merge shards --out shards/1").assert_refused("holds a shard");
    let (merge, text) = (|| desk.line("merge shards/1 again shards/3"), desk.read("again/shard.txt"));
    desk.write("again/shard.txt", text.replace("\"played\":", "\"played\":1"));
    merge().assert_refused("again is damaged");
    desk.rewrite("again", "shard.txt", &text[..text.len() - 9]);
    merge().assert_refused("the shard again is damaged");
    desk.rewrite("again", "shard.txt", &text);
    rewrite_heading(&desk, "again", "\"format\":2", "\"format\":3");
    merge().assert_refused("the shard again is in a newer format");
    std::fs::remove_file(desk.path("again/shard.txt")).unwrap();
    merge().assert_refused("again is partial");
    assert!(!desk.path("reports").exists());
}

#[test]
fn a_foreign_shard_is_refused_by_name() {
    let desk = Desk::with_fight(FIGHT);
    play_shards(&desk, "run fight.toml -n 300", 3);
    for (flags, what) in [
        ("-n 300 --shard 1/3 --seed 2", "seed"),
        ("-n 300 --shard 1/3 --set edge=2", "scenario"),
        ("-n 301 --shard 1/3", "number of battles"),
        ("-n 300 --shard 1/4", "number of shards"),
        ("-n 300 --shard 1/3 --where won(heroes)", "--where"),
    ] {
        desk.done(&format!("run fight.toml {flags} --out odd"));
        desk.line("merge odd shards/2 shards/3")
            .assert_refused(&format!("odd is foreign: it is of another {what} than"));
    }
}

#[test]
fn a_whole_set_from_another_release_merges_and_a_part_of_one_does_not() {
    let desk = Desk::with_fight(FIGHT);
    play_shards(&desk, "run fight.toml -n 300", 3);
    let age = |folder: &str| rewrite_heading(&desk, folder, env!("CARGO_PKG_VERSION"), "0.0.1");
    age("shards/2");
    desk.line("merge shards").assert_refused("shards/2 is foreign: it is of another release");
    ["shards/1", "shards/3"].into_iter().for_each(age);
    desk.done("merge shards --out merged");
    desk.done("run fight.toml -n 300 --out whole");
    assert_eq!(desk.read("merged/metrics.csv"), desk.read("whole/metrics.csv"));
    assert_eq!(desk.manifest("merged")["release"], "0.0.1");
}

#[test]
fn a_shard_that_could_not_be_merged_is_not_played() {
    let desk = Desk::with_fight(FIGHT);
    ["0/2", "3/2", "1", "1/100001"]
        .iter()
        .for_each(|bad| desk.line(&format!("run fight.toml --shard {bad}")).assert_refused("I from 1 to N"));
    desk.line("run fight.toml --shard 1/2 --seed random").assert_refused("a seed of its own");
    desk.done("run fight.toml -n 9 --shard 1/2 --out part");
    desk.line("run fight.toml -n 9 --shard 2/2 --out part")
        .assert_refused("part holds shard 1/2 of the same run");
    desk.done("run fight.toml -n 9 --shard 1/2 --out part");
}

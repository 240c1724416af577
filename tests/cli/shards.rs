use super::*;

/// The amounts are fractions, so a sum that is not exact would depend on the order of the shards.
const FIGHT: &str = "params.edge = 1.1
moves.slash = { accuracy = 0.7, damage = 'uniform(0.1, 9) * edge' }
metrics.left = 'knight.hp / 7'";

fn play_shards(dir: &Workdir, line: &str, of: usize) {
    (1..=of).for_each(|index| drop(dir.run_ok(&format!("{line} --shard {index}/{of} --out shards/{index}"))));
}

#[track_caller]
fn assert_shards_make_the_whole(dir: &Workdir, line: &str) {
    let summary = dir.run_ok(&format!("{line} --out whole --xlsx")).out;
    play_shards(dir, line, 3);
    for order in ["shards", "shards/3 shards/1 shards/2", "shards/2 shards/3 shards/1"] {
        assert_eq!(dir.run_ok(&format!("merge {order} --out merged --xlsx")).out, summary, "{line}");
        dir.assert_same_files("merged", "whole");
    }
}

/// Changes a shard's heading, and mends its checksums.
fn rewrite_heading(dir: &Workdir, folder: &str, from: &str, to: &str) {
    let text = dir.read(&format!("{folder}/shard.txt"));
    let (heading, rest) = text[9..].split_once('\n').unwrap();
    assert!(heading.contains(from));
    let heading = heading.replacen(from, to, 1);
    dir.write_with_checksum(
        folder,
        "shard.txt",
        &format!("{:08x} {heading}\n{rest}", crc32fast::hash(heading.as_bytes())),
    );
}

#[test]
fn the_shards_of_a_run_give_its_bytes_in_any_order() {
    let dir = Workdir::with_fight(FIGHT);
    dir.write("other.toml", format!("{TEAMS}moves.slash.damage = 9"));
    for flags in [
        "-n 1001 --seed 5",
        "-n 2",
        "other.toml -n 700 --detail 300 --where round>6",
        "other.toml --precision 3%",
    ] {
        assert_shards_make_the_whole(&dir, &format!("run fight.toml {flags}"));
    }
}

#[test]
fn the_shards_of_a_campaign_give_its_bytes() {
    let campaign = "campaign = { start = 'boss', max_battles = 4, metrics.odd = 'uniform(0, 1)' }
stages.boss.next = 'if won(heroes) { finish(cleared) }; go(boss)'";
    assert_shards_make_the_whole(
        &Workdir::with_fight(&format!("{FIGHT}\n{campaign}")),
        "run fight.toml -n 500 --set units.goblin.hp=40",
    );
}

#[test]
fn the_shards_of_a_sweep_give_its_bytes_whether_they_share_points_or_not() {
    for knobs in ["--vary edge=1,2 --vary units.goblin.hp=9,30 -n 300", "--vary edge=1..2/25 -n 40"] {
        assert_shards_make_the_whole(&Workdir::with_fight(FIGHT), &format!("sweep fight.toml {knobs}"));
    }
}

#[test]
fn shards_merge_without_the_scenario_and_check_and_compare_take_the_result() {
    let dir = Workdir::with_fight(FIGHT);
    ["1/2 --engine interpreter", "2/2 --threads 1"]
        .iter()
        .for_each(|flags| drop(dir.run_ok(&format!("run fight.toml -n 3000 --shard {flags}"))));
    std::fs::rename(dir.path("fight.toml"), dir.path("away.txt")).unwrap();
    dir.run_ok("merge reports/fight");
    std::fs::rename(dir.path("away.txt"), dir.path("fight.toml")).unwrap();
    dir.run_ok(&format!("check fight.toml --baseline reports/fight/merge -n 3000 {ROUGHLY_DECIDED}"));
    dir.run_ok("compare reports/fight/merge fight.toml -n 3000 --set units.goblin.hp=60")
        .saying("heroes falls");
}

#[test]
fn a_missing_doubled_or_damaged_shard_is_refused_by_name() {
    let dir = Workdir::with_fight(FIGHT);
    play_shards(&dir, "run fight.toml -n 300", 3);
    dir.run("merge shards/1 shards/3")
        .with_status(2)
        .saying("shard 2/3 is missing")
        .saying("run fight.toml -n 300 --shard 2/3");
    dir.run("merge shards/2").assert_refused("shards 1/3, 3/3 are missing");
    dir.run_ok("run fight.toml -n 300 --shard 2/3 --out again");
    dir.run("merge shards again").assert_refused("shard 2/3 is given twice: as shards/2 and as again");
    dir.run("merge shards --out shards/1").assert_refused("holds a shard");
    let merge = || dir.run("merge shards/1 again shards/3");
    let text = dir.read("again/shard.txt");
    dir.write("again/shard.txt", text.replace("\"played\":", "\"played\":1"));
    merge().assert_refused("again is damaged");
    dir.write_with_checksum("again", "shard.txt", &text[..text.len() - 9]);
    merge().assert_refused("the shard again is damaged");
    dir.write_with_checksum("again", "shard.txt", &text);
    rewrite_heading(&dir, "again", "\"format\":2", "\"format\":3");
    merge().assert_refused("the shard again is in a newer format");
    std::fs::remove_file(dir.path("again/shard.txt")).unwrap();
    merge().assert_refused("again is partial");
    assert!(!dir.path("reports").exists());
}

#[test]
fn a_foreign_shard_is_refused_by_name() {
    let dir = Workdir::with_fight(FIGHT);
    play_shards(&dir, "run fight.toml -n 300", 3);
    for (flags, what) in [
        ("-n 300 --shard 1/3 --seed 2", "seed"),
        ("-n 300 --shard 1/3 --set edge=2", "scenario"),
        ("-n 301 --shard 1/3", "number of battles"),
        ("-n 300 --shard 1/4", "number of shards"),
        ("-n 300 --shard 1/3 --where won(heroes)", "--where"),
    ] {
        dir.run_ok(&format!("run fight.toml {flags} --out odd"));
        dir.run("merge odd shards/2 shards/3")
            .assert_refused(&format!("odd is foreign: it is of another {what} than"));
    }
}

#[test]
fn a_whole_set_from_another_release_merges_and_a_part_of_one_does_not() {
    let dir = Workdir::with_fight(FIGHT);
    play_shards(&dir, "run fight.toml -n 300", 3);
    let age = |folder: &str| rewrite_heading(&dir, folder, env!("CARGO_PKG_VERSION"), "0.0.1");
    age("shards/2");
    dir.run("merge shards").assert_refused("shards/2 is foreign: it is of another release");
    ["shards/1", "shards/3"].into_iter().for_each(age);
    dir.run_ok("merge shards --out merged");
    dir.run_ok("run fight.toml -n 300 --out whole");
    assert_eq!(dir.read("merged/metrics.csv"), dir.read("whole/metrics.csv"));
    assert_eq!(dir.manifest("merged")["release"], "0.0.1");
}

#[test]
fn a_shard_that_could_not_be_merged_is_not_played() {
    let dir = Workdir::with_fight(FIGHT);
    ["0/2", "3/2", "1", "1/100001"]
        .iter()
        .for_each(|bad| dir.run(&format!("run fight.toml --shard {bad}")).assert_refused("I from 1 to N"));
    dir.run("run fight.toml --shard 1/2 --seed random").assert_refused("a seed of its own");
    dir.run_ok("run fight.toml -n 9 --shard 1/2 --out part");
    dir.run("run fight.toml -n 9 --shard 2/2 --out part")
        .assert_refused("part holds shard 1/2 of the same run");
    dir.run_ok("run fight.toml -n 9 --shard 1/2 --out part");
}

#[test]
fn a_sweep_can_write_its_summary_alone() {
    let dir = Workdir::with_fight(FIGHT);
    for (at, figures) in
        ["", " --figure moves.heroes.knight.slash.hit_rate --figure metrics.left.median"].iter().enumerate()
    {
        let line = format!("sweep fight.toml --vary edge=1..2/5 -n 300{figures}");
        dir.run_ok(&format!("{line} --out full{at}"));
        dir.run_ok(&format!("{line} --summary-only --out alone"));
        assert_eq!(dir.read("alone/summary.csv"), dir.read(&format!("full{at}/summary.csv")));
        assert_eq!(
            Vec::from_iter(dir.files("alone").into_keys()),
            ["manifest.json", "report.html", "summary.csv"]
        );
        assert_shards_make_the_whole(&dir, &format!("{line} --summary-only"));
    }
}

#[test]
fn each_kind_of_figure_is_the_same_when_it_is_a_summary_alone() {
    let campaign =
        "campaign.start = 'one'\nstages.one.next = 'if won(heroes) { finish(cleared) } else { go(one) }'";
    let of_battles = [
        "metrics.rounds.median",
        "metrics.left.p95",
        "metrics.turns.sd",
        "metrics.turns.max",
        "histograms.rounds.5..inf.share",
        "by_round.heroes.2.hp",
        "units.heroes.knight.damage_taken",
    ];
    let of_campaigns = ["metrics.battles.median", "metrics.one.rounds.p95", "stages.one.win_rate"];
    for (more, figures) in [("", &of_battles[..]), (campaign, &of_campaigns[..])] {
        let dir = Workdir::with_fight(&format!("{FIGHT}\n{more}"));
        for figure in figures {
            let line = format!("sweep fight.toml --vary edge=1,2 -n 100 --figure {figure}");
            dir.run_ok(&format!("{line} --out full"));
            dir.run_ok(&format!("{line} --summary-only --out alone"));
            assert_eq!(dir.read("alone/summary.csv"), dir.read("full/summary.csv"), "{figure}");
        }
    }
}

//! The folder of reports, when a run is killed, the disk is full or other files are in the way.

use std::fs;

use super::running::Running;
use super::*;

const WORK: &str = "out/.skirmish-work";

/// Makes a folder with the reports of one run in `out`, and a copy of them in `earlier`.
fn with_reports() -> Workdir {
    let dir = Workdir::with_fight("moves.slash.damage = 'd6'");
    ["out", "earlier"]
        .iter()
        .for_each(|folder| drop(dir.run_ok(&format!("run fight.toml -n 10 --xlsx --out {folder}"))));
    dir
}

#[track_caller]
fn assert_left_as_it_was(dir: &Workdir) {
    let mut files = dir.bytes("out");
    files.remove(".skirmish-work");
    assert!(files == dir.bytes("earlier"), "{:?}", files.keys());
}

#[track_caller]
fn assert_next_run_is_clean(dir: &Workdir) {
    ["out", "fresh"]
        .iter()
        .for_each(|folder| drop(dir.run_ok(&format!("run fight.toml -n 20 --out {folder}"))));
    dir.assert_same_files("out", "fresh");
}

#[test]
fn the_manifest_has_a_checksum_of_every_other_file() {
    let dir = with_reports();
    let mut files = dir.bytes("out");
    files.remove("manifest.json");
    let checksum = |(name, mut bytes): (String, Vec<u8>)| {
        bytes.retain(|byte| *byte != b'\r');
        (name, format!("{:08x}", crc32fast::hash(&bytes)))
    };
    assert_eq!(dir.manifest("out")["files"], serde_json::Value::from_iter(files.into_iter().map(checksum)));
}

#[test]
fn a_second_run_is_kept_out_and_a_killed_one_leaves_the_earlier_reports() {
    let dir = with_reports();
    let mut first = Running::start(&dir, "run fight.toml -n 1e14 --threads 1 --out out");
    first.wait_until(|_| dir.path(WORK).join("new/win_rates.csv").exists());
    dir.run("run fight.toml -n 20 --out out").assert_refused("another skirmish is writing there");
    dir.run("check fight.toml --baseline out --update").assert_refused("another skirmish is writing there");
    assert!(dir.path(WORK).join("new/win_rates.csv").exists());
    drop(first);
    assert_left_as_it_was(&dir);
    assert_next_run_is_clean(&dir);
}

#[test]
fn a_kill_between_two_moves_is_seen_by_readers_and_mended_by_the_next_run() {
    let dir = with_reports();
    dir.run_ok("run fight.toml -n 30 --out later");
    fs::create_dir_all(dir.path(WORK).join("old")).unwrap();
    fs::rename(dir.path("later"), dir.path(WORK).join("new")).unwrap();
    for name in ["manifest.json", "report.html"] {
        fs::rename(dir.path("out").join(name), dir.path(WORK).join("old").join(name)).unwrap();
    }
    dir.run("check fight.toml --baseline out").assert_refused("out is partial");
    assert_next_run_is_clean(&dir);
}

#[test]
#[cfg(unix)]
fn a_full_disk_or_a_kill_in_mid_write_leaves_the_earlier_reports() {
    let dir = with_reports();
    // Past the limit on a file's size a write fails, or unless the signal is ignored, ends the process.
    let limited = |trap: &str, blocks: u32, line: &str| {
        let script = format!("{trap} ulimit -c 0; ulimit -f {blocks}; exec \"$0\" {line} -n 20 --out out");
        let output = Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_skirmish")])
            .current_dir(dir.path(""))
            .output()
            .unwrap();
        Output {
            status: output.status.code().unwrap_or(-1),
            out: String::new(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    };
    for line in [
        "run fight.toml",
        "run fight.toml --xlsx",
        "run fight.toml --shard 1/2",
        "compare fight.toml fight.toml",
    ] {
        for blocks in [1, 4, 8].into_iter().filter(|blocks| *blocks < 8 || line.contains("xlsx")) {
            limited("trap '' XFSZ;", blocks, line).assert_refused("make room on the disk");
            dir.assert_same_files("out", "earlier");
        }
    }
    limited("", 4, "run fight.toml").with_status(-1);
    assert_left_as_it_was(&dir);
    assert_next_run_is_clean(&dir);
}

#[test]
fn stale_reports_go_and_a_user_s_files_stay() {
    let dir = with_reports();
    let user_files = [
        ("out/notes.txt", "mine"),
        ("out/chart.csv", "scenario,mine"),
        ("out/old/moves.csv", "scenario,team"),
    ];
    user_files.iter().for_each(|(name, text)| dir.write(name, text));
    dir.run_ok("sweep fight.toml -n 10 --vary units.goblin.hp=1,2 --out out");
    assert_eq!(
        ["report.xlsx", "baseline.csv", "summary.csv"].map(|name| dir.path("out").join(name).exists()),
        [false, false, true]
    );
    // A report that somebody has worked on is theirs.
    let annotated = dir.read("out/summary.csv") + "too easy\n";
    dir.write("out/summary.csv", &annotated);
    dir.run_ok("run fight.toml -n 10 --out out");
    dir.run("sweep fight.toml -n 10 --vary units.goblin.hp=1,2 --out out")
        .assert_refused("summary.csv is not a report of ours");
    assert_eq!(dir.read("out/summary.csv"), annotated);
    user_files.iter().for_each(|(name, text)| assert_eq!(dir.read(name), *text));
}

#[test]
fn a_file_that_must_not_be_replaced_stops_the_run_before_it_plays() {
    let dir = Workdir::with_fight("sheets = [{ file = 'data/moves.csv', into = 'moves' }]");
    dir.write("data/moves.csv", "name,damage\nslash,3\n");
    ["mine/units.csv", "site/manifest.json", "deep/metrics.csv/a"]
        .iter()
        .for_each(|name| dir.write(name, "mine"));
    for (out, words) in [
        ("data", "moves.csv is read by the scenario"),
        ("mine", "units.csv is not a report of ours"),
        ("site", "manifest.json is not a report of ours"),
        ("deep", "metrics.csv is a folder"),
    ] {
        let before = dir.bytes(out);
        dir.run(&format!("run fight.toml -n 1e14 --out {out}")).assert_refused(words);
        assert_eq!(dir.bytes(out), before);
    }
    dir.run("run fight.toml --out fight.toml/reports").assert_refused("fight.toml is not a folder");
}

#[test]
fn reports_whose_manifest_is_lost_are_replaced() {
    let dir = Workdir::with_fight("moves.slash.damage = 'd6'");
    for line in ["run fight.toml -n 10 --out run", "compare fight.toml fight.toml -n 10 --out compare"] {
        dir.run_ok(line);
        dir.write(&format!("{}/manifest.json", line.rsplit(' ').next().unwrap()), "");
        dir.run_ok(line);
    }
    assert_eq!(dir.manifest("run")["seed"], 1);
}

#[test]
fn a_scenario_s_name_steers_no_write() {
    let dir = Workdir::new();
    dir.write("a/b/fight.toml", format!("name = '../../escaped'\n{TEAMS}moves.slash.damage = 9"));
    dir.run_ok("run a/b/fight.toml -n 5");
    assert_eq!(
        [".", "reports"].map(|folder| Vec::from_iter(dir.bytes(folder).into_keys()).join(" ")),
        ["a reports", "fight"]
    );
}

#[test]
fn a_file_that_a_killed_run_had_moved_aside_to_try_it_is_put_back() {
    let dir = with_reports();
    fs::create_dir_all(dir.path(WORK).join("tried")).unwrap();
    fs::rename(dir.path("out/manifest.json"), dir.path(WORK).join("tried/manifest.json")).unwrap();
    assert_next_run_is_clean(&dir);
}

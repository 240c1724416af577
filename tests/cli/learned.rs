//! Learned players, and the files in which their policies are kept.

use super::best_play::{DOORS, PENNIES, assert_near, win_rate, with};
use super::*;

fn learned() -> Workdir {
    with(&DOORS.replace("[\"knight\"] }", "[\"knight\"], player.skill = \"learned\" }").replace("0.8", "1"))
}

#[test]
fn a_policy_is_saved_named_and_refused_by_name() {
    let dir = learned();
    dir.run_ok("run fight.toml -n 4k --save-policy hero.policy --out first").saying("lower bound");
    assert_near(&win_rate(&dir, "first"), 1.0, 0.002);
    assert_eq!(dir.column("first/players.csv", "method"), ["learned"]);
    assert_near(&dir.column("first/players.csv", "script_score")[0], 0.5, 0.02);

    dir.edit("fight.toml", "player.skill", "player.policy = 'hero.policy', player.skill");
    dir.run_on_each_engine(&["run", "fight.toml", "-n", "4k"]);
    assert_eq!(dir.read("interpreter/moves.csv"), dir.read("first/moves.csv"));
    for shard in 1..=2 {
        dir.run_ok(&format!("run fight.toml -n 4k --shard {shard}/2 --out shards/{shard}"));
    }
    dir.run_ok("merge shards --out merged");
    dir.assert_same_files("merged", "interpreter");

    let saved = dir.bytes(".")["hero.policy"].clone();
    let mut flipped = saved.clone();
    flipped[saved.len() / 2] ^= 1;
    for (bytes, words) in [
        (&flipped[..], "damaged"),
        (&saved[..100], "damaged"),
        (b"", "not a policy"),
        (b"skirmish policy 99\n", "newer format"),
    ] {
        dir.write("hero.policy", bytes);
        dir.run("run fight.toml").saying("hero.policy").assert_refused(words);
        dir.run("validate fight.toml").with_status(2).saying(words);
    }
    dir.write("hero.policy", saved);
    dir.run("run fight.toml --set teams.heroes.player.skill=exact").assert_refused("is learned");
    dir.write(
        "other.toml",
        PENNIES
            .replace("[\"knight\"] }", "[\"knight\"], player = { skill = 'best', policy = 'hero.policy' } }"),
    );
    dir.run("run other.toml").saying("hero.policy").assert_refused("another fight");
}

#[test]
fn a_team_with_no_decisions_passes_where_its_script_does() {
    let dir = learned();
    dir.edit("fight.toml", "[\"left\", \"right\"]", "[\"left\"]");
    dir.edit("fight.toml", "damage = \"side == 1\"", "wants = 'false', target = 'self', damage = 1");
    dir.edit("fight.toml", "{ damage = 1 }", "{ target = 'self', damage = 1 }");
    dir.run_ok("run fight.toml -n 100 --out out").saying("no decisions");
    assert_near(&win_rate(&dir, "out"), 1.0, 0.0);
}

#[test]
fn a_policy_is_kept_between_commands_and_a_damaged_one_is_made_again() {
    let dir = with(DOORS);
    let run = |more: &[&str]| {
        let mut command =
            dir.command(&[&["run", "fight.toml", "-n", "1k", "--best", "heroes"], more].concat());
        Output::of(command.env("SKIRMISH_CACHE", dir.path("cache"))).with_status(0);
        Vec::from_iter(walk(&dir.path("cache")))
    };
    let kept = run(&["--out", "first"]);
    assert_eq!(kept.len(), 1);
    assert_eq!(run(&["--seed", "2"]), kept);
    std::fs::write(&kept[0], "nonsense").unwrap();
    run(&["--out", "again"]);
    dir.assert_same_files("first", "again");
    assert_eq!(run(&["--set", "luck=0.5"]).len(), 2);
}

fn walk(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { walk(&path) } else { vec![path] }).collect()
}

#[test]
#[cfg(unix)]
fn training_stops_at_ctrl_c() {
    let dir = Workdir::new();
    let line = format!(
        "run {} --set teams.party.player.skill=learned",
        project_path("scenarios/d20_encounter.toml")
    );
    let running = running::Running::start(&dir, &line);
    // Training prints only to a terminal. It begins at once, and lasts many times this long.
    std::thread::sleep(std::time::Duration::from_secs(1));
    running.interrupt().with_status(130);
    assert!(!dir.path("reports").exists());
}

#[test]
#[ignore = "each trains for several seconds"]
fn a_player_cannot_use_what_is_hidden_and_then_leaves_the_script_to_play() {
    let dir = with(&format!("{DOORS}rules.hidden = ['side']\n"));
    dir.run_ok("run fight.toml --best heroes -n 10k --out out").saying("the script plays");
    assert_eq!(dir.column("out/players.csv", "method"), ["script"]);
    dir.run_ok("run fight.toml -n 10k --out script");
    assert_eq!(dir.read("out/win_rates.csv"), dir.read("script/win_rates.csv"));
}

#[test]
#[ignore = "each trains for several seconds"]
fn a_baseline_keeps_the_player_and_catches_a_real_change() {
    let dir = learned();
    dir.run_ok("check fight.toml -n 10k --baseline base --update");
    assert!(dir.path("base/learned.policy").exists());
    for seed in 2..6 {
        dir.run_ok(&format!("check fight.toml -n 10k --baseline base --seed {seed}"));
    }
    dir.run("check fight.toml -n 10k --baseline base --set luck=0.8")
        .with_status(1)
        .saying("win_rates.heroes.rate");
}

#[test]
#[ignore = "each trains for several seconds"]
fn a_sweep_adapts_the_player_to_each_point() {
    let dir = learned();
    dir.edit("fight.toml", "side == 1", "side == 1 + swapped");
    dir.edit("fight.toml", "side == 2", "side == 2 - swapped");
    dir.edit("fight.toml", "params.luck", "params.swapped = 0\nparams.luck");
    dir.run_ok("sweep fight.toml --vary swapped=0,1 -n 2k --out out");
    let rates = dir.column("out/summary.csv", "win_rates.heroes.rate");
    assert_eq!(rates.len(), 2);
    rates.iter().for_each(|rate| assert_near(rate, 1.0, 0.005));
}

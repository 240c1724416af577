//! How well the exact and the learned players play, and what they cost.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::timing::*;

/// The shipped fights are taken as release 0.1 had them, so that retuning one does not move its target.
const RELEASE: &str = "8152c81";
const SEEDS: [u64; 5] = [1, 2, 3, 4, 5];

/// The file in `tests/best_play`, the teams that play their best, and the first one's score if they do.
const KNOWN: [(&str, &[&str], f64); 6] = [
    ("pig", &["first"], 0.5873676212),
    ("pig", &["second"], 1.0 - 0.4776180276),
    ("pig", &["first", "second"], 0.5305927253),
    ("feint", &["left"], 0.8572328441),
    ("feint", &["left", "right"], 0.5318056612),
    ("ration", &["hero"], 0.7294808229),
];

/// A shipped fight, its first team, the percentage that a learned player is to win, and the battles that measure it.
const SHIPPED: [(&str, &str, f64, u64); 6] = [
    ("d20_encounter", "party", 59.5, 1_000_000),
    ("combat_tree", "players", 59.0, 1_000_000),
    ("holograms", "party", 99.0, 1_000_000),
    ("first_duel", "heroes", 77.0, 2_000_000),
    ("pet_battle", "tamer", 99.0, 100_000),
    ("timeline", "party", 99.0, 100_000),
];

fn known(name: &str) -> PathBuf {
    Path::new(ROOT).join(format!("tests/best_play/{name}.toml"))
}

fn released(name: &str) -> PathBuf {
    let archive = scratch("released.tar");
    time(
        Command::new("git")
            .current_dir(ROOT)
            .args(["archive", RELEASE, "scenarios", "--output"])
            .arg(&archive),
    );
    time(Command::new("tar").current_dir(scratch("")).arg("-xf").arg(archive));
    scratch(&format!("scenarios/{name}.toml"))
}

/// Returns a column of a report of the latest command.
fn column(report: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(scratch("reports").join(report)).unwrap();
    let at = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|row| row.unwrap()[at].to_owned()).collect()
}

/// Returns the share of the latest run that had an outcome, or 0 if the fight has no such outcome.
fn rate(outcome: &str) -> f64 {
    let at = column("win_rates.csv", "outcome").iter().position(|name| name == outcome);
    at.map_or(0.0, |at| column("win_rates.csv", "rate")[at].parse().unwrap())
}

/// The seed is that of both the training and the battles.
fn learn(file: &Path, teams: &[&str], seed: u64, battles: u64) -> Timed {
    let player = |team| format!("--set=teams.{team}.player={{skill='learned',seed={seed}}}");
    let flags = Vec::from_iter(teams.iter().map(player).chain([format!("--seed={seed}")]));
    skirmish("run", file, battles, &Vec::from_iter(flags.iter().map(String::as_str)))
}

pub fn exact() {
    for (name, teams, value) in KNOWN {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skirmish"));
        command.arg("solve").arg(known(name)).args(teams.iter().flat_map(|team| ["--best", team]));
        let cpu = time(command.arg("--out").arg(scratch("reports"))).cpu;
        let score: f64 = column("players.csv", "score")[0].parse().unwrap();
        println!("  {name}, {teams:?}: {score:.10}, off by {:.0e}, in {cpu:.1} s", (score - value).abs());
    }
}

pub fn learned() {
    const BATTLES: u64 = 200_000;
    for (name, teams, value) in KNOWN {
        let play = |seed| {
            learn(&known(name), teams, seed, BATTLES);
            let score = if name == "ration" {
                rate("cleared")
            } else {
                rate(teams[0]) + (rate("draw") + rate("timeout")) / 2.0
            };
            let exploitability =
                column("players.csv", "exploitability").into_iter().filter_map(|cell| cell.parse().ok());
            [(score - value).abs(), exploitability.fold(0.0, f64::max)]
        };
        let seeds = SEEDS.map(play);
        let [off, exploitability] =
            [0, 1].map(|at| 100.0 * seeds.iter().map(|seed| seed[at]).fold(0.0, f64::max));
        println!(
            "  {name}, {teams:?}: {off:.2} points from the exact score, exploitability {exploitability:.1} points"
        );
    }
}

pub fn shipped() {
    for (name, team, target, battles) in SHIPPED {
        let file = released(name);
        let play = |seed| {
            let scripted = skirmish("run", &file, battles, &[]).cpu;
            let learned = learn(&file, &[team], seed, battles).cpu;
            (100.0 * rate(team), learned / scripted)
        };
        let (rates, costs): (Vec<_>, Vec<_>) = SEEDS.into_iter().map(play).unzip();
        let worst = rates.iter().copied().fold(100.0, f64::min);
        println!("  {name}: {worst:.2}% of {rates:.2?}, for a target of {target}%");
        println!(
            "    {battles} battles and the training, over as many scripted: {}",
            Spread::of(costs.into_iter())
        );
    }
}

pub fn against_lookahead() {
    let file = Path::new(ROOT).join("scenarios/team_fight.toml");
    skirmish("run", &file, 2_000, &[]);
    let lookahead = 100.0 * rate("cleared");
    let play = |seed| {
        let player = format!("teams.player.player.seed={seed}");
        skirmish("run", &file, 10_000, &["--best", "player", "--set", &player]);
        100.0 * rate("cleared")
    };
    println!("  team_fight: {:.1?}% cleared, against {lookahead:.1}%", SEEDS.map(play));
}

pub fn sweep_and_check() {
    const CHECKS: u64 = 200;
    let file = released("first_duel");
    let training = skirmish("run", &file, 1_000, &["--best", "heroes"]).cpu;
    let sweep = skirmish("sweep", &file, 1_000, &["--best", "heroes", "--vary", "knight_hp=21..40"]).cpu;
    println!("  first_duel, 20 values of knight_hp: {:.1} trainings of {training:.1} s", sweep / training);
    // The bands of its `[expect]` are for the script.
    let text = std::fs::read_to_string(&file).unwrap();
    std::fs::write(&file, text.split("\n[expect]").next().unwrap()).unwrap();
    let check = |more: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skirmish"));
        command.arg("check").arg(&file).args(["--best", "heroes", "-n", "20k"]).args(more);
        command.arg("--baseline").arg(scratch("baseline")).env("SKIRMISH_CACHE", "");
        command.output().unwrap().status.success()
    };
    assert!(check(&["--update"]));
    let failures = (2..CHECKS + 2).filter(|seed| !check(&["--seed", &seed.to_string()])).count();
    println!("  first_duel, unchanged: {failures} of {CHECKS} checks failed");
}

//! Times the release binary, as a user runs it. `cargo bench -- WORD` runs only the parts whose heading
//! has that word.

mod best_play;
mod by_hand;
mod growth;
mod projects;
mod sizes;
mod timing;

use std::path::{Path, PathBuf};
use std::process::Command;

use by_hand::yardstick;
use timing::*;

/// This must run first, since the system reports the peak of all the child processes so far.
fn memory() {
    for (name, battles) in [("duel", 10_000), ("duel", 100_000_000), ("holograms", 2_000_000)] {
        skirmish("run", &yardstick(name, "toml"), battles, &["--threads", "2", "--engine", "native"]);
        println!("  {name}, {battles} battles: {:.1} MB", children().1 as f64 / 1024.0);
    }
    let flags = ["--vary", "hero_hp=15..25/10000", "--threads", "2"];
    skirmish("sweep", &yardstick("holograms", "toml"), 10, &flags);
    println!("  holograms, a sweep of 10000 points: {:.1} MB", children().1 as f64 / 1024.0);
    skirmish(
        "run",
        &growth::scenario_with_encounters(100),
        10_000,
        &["--threads", "2", "--engine", "native"],
    );
    println!("  100 encounters over a table of 1000 rows: {:.1} MB", children().1 as f64 / 1024.0);
}

fn threads() {
    let wall =
        |threads| skirmish("run", &yardstick("holograms", "toml"), 5_000_000, &["--threads", threads]).wall;
    println!("  holograms: as fast as {}", Spread::repeat(5, || wall("1") / wall("2")));
}

/// With few battles to a value, the cost of reporting on each one shows. The plain run has the value in the
/// middle, so that its battles are about as long.
fn sweep() {
    const BATTLES: u64 = 10_000_000;
    let file = yardstick("holograms", "toml");
    let knob = ["--vary", "hero_hp=15..25/1000", "--threads", "1"];
    let ratio = Spread::repeat(5, || {
        skirmish("sweep", &file, BATTLES / 1_000, &knob).cpu
            / run(&file, BATTLES, &["--set", "hero_hp=20"]).cpu
    });
    println!("  holograms, 1000 values of hero_hp, 10000 battles each: {ratio}");
}

/// Their battles are timed as the difference between two runs, so that no start is in it.
fn short_points() {
    let file = yardstick("holograms", "toml");
    let knob = ["--vary", "hero_hp=15..25/1000", "--threads", "1", "--summary-only"];
    for battles in [100, 1_000] {
        let ratio = Spread::repeat(5, || {
            let plain = |battles| run(&file, battles, &["--set", "hero_hp=20"]).cpu;
            let million = plain(1_100_000) - plain(100_000);
            skirmish("sweep", &file, battles, &knob).cpu / (million * battles as f64 / 1_000.0)
        });
        println!("  holograms, 1000 values of hero_hp, {battles} battles each: {ratio}");
    }
}

/// `SKIRMISH_RELEASE` names a checkout of a release, in which `cargo build --release` has been run. Both programs play
/// that release's own scenarios, and a turn's time is the difference between a long run and a short one.
fn against_release() {
    const TURNS: f64 = 2e7;
    let Some(release) = std::env::var_os("SKIRMISH_RELEASE").map(PathBuf::from) else {
        return println!("  none is named");
    };
    let mut ratios = Vec::new();
    for file in scenarios_in(&release) {
        run(&file, 20, &[]);
        let battles = (TURNS * 20.0 / turns_played()).ceil() as u64;
        let turn = |program: &Path| {
            let [short, long] = [battles / 4, battles].map(|battles| {
                let mut command = Command::new(program);
                command.arg("run").arg(&file).args([
                    "-n",
                    &battles.to_string(),
                    "--threads",
                    "1",
                    "--engine",
                    "native",
                    "--out",
                ]);
                (time(command.arg(scratch("reports"))).cpu, turns_played())
            });
            (long.0 - short.0) / (long.1 - short.1)
        };
        let ratio = Spread::repeat(9, || {
            turn(&release.join("target/release/skirmish")) / turn(env!("CARGO_BIN_EXE_skirmish").as_ref())
        });
        println!("  {}: {ratio}", file.file_stem().unwrap().display());
        ratios.push(ratio.median().ln());
    }
    println!("  geometric mean: {:.2} times", (ratios.iter().sum::<f64>() / ratios.len() as f64).exp());
}

fn scenarios_in(checkout: &Path) -> Vec<PathBuf> {
    let mut files =
        Vec::from_iter(checkout.join("scenarios").read_dir().unwrap().map(|entry| entry.unwrap().path()));
    files.retain(|file| file.extension().is_some_and(|ending| ending == "toml"));
    files.sort();
    files
}

fn builds() {
    let file = Path::new(ROOT).join("scenarios/auto_battler.toml");
    let cpu = |command, battles| skirmish(command, &file, battles, &[]).cpu;
    println!("  {}", Spread::repeat(3, || cpu("builds", 10_000_000) / (10.0 * cpu("run", 2_000_000))));
}

/// A run of two battles a pair measures the fixed cost, such as compiling.
fn matchups() {
    let cpu = |battles| {
        skirmish(
            "matchups",
            &Path::new(ROOT).join("scenarios/roster.toml"),
            battles,
            &["--tag", "monster", "--engine", "native"],
        )
        .cpu
    };
    let start = cpu(2);
    let whole = cpu(10_000);
    println!(
        "  roster, 780 pairs of 10000 battles: {whole:.1} s, of which {:.0}% before the battles",
        100.0 * start / whole
    );
}

fn shards() {
    const SHARDS: u32 = 100;
    let file = yardstick("holograms", "toml");
    let folder = scratch("shards");
    let command = |arguments: &[&str], out: &Path| {
        time(Command::new(env!("CARGO_BIN_EXE_skirmish")).args(arguments).arg("--out").arg(out)).cpu
    };
    let shard = |index: u32| {
        let arguments = [
            "run",
            file.to_str().unwrap(),
            "-n",
            "10k",
            "--engine",
            "native",
            "--shard",
            &format!("{index}/{SHARDS}"),
        ];
        command(&arguments, &folder.join(index.to_string()))
    };
    let start = Spread::of((1..=SHARDS).map(shard)).median();
    let merge = command(&["merge", folder.to_str().unwrap()], &scratch("reports")) / f64::from(SHARDS);
    let bytes = folder.join("1/shard.txt").metadata().unwrap().len();
    println!(
        "  holograms: {start:.3} s to start a shard, {} kB, {:.1} ms to merge it",
        bytes / 1000,
        merge * 1e3
    );
}

fn rollouts() {
    let fights = [
        (yardstick("holograms", "toml"), "party", 400),
        (Path::new(ROOT).join("scenarios/pet_battle.toml"), "tamer", 400),
    ];
    for (file, team, battles) in fights {
        for (length, rounds, battles) in
            [("to the end", "", battles), ("of 3 rounds", ",rounds=3", 3 * battles)]
        {
            let player = format!("teams.{team}.player={{rollouts=16{rounds}}}");
            let cost = |battles, flags: &[&str]| nanoseconds_a_turn(run(&file, battles, flags));
            let ratio = Spread::repeat(3, || cost(battles, &["--set", &player]) / cost(300_000, &[]));
            println!("  {}, futures {length}: {ratio}", file.file_stem().unwrap().display());
        }
    }
}

fn shipped_scenarios() {
    const TURNS: f64 = 20e6;
    for file in &scenarios_in(Path::new(ROOT)) {
        skirmish("run", file, 10, &[]);
        let name = file.file_stem().unwrap().display();
        if turns_played() == 0.0 {
            println!("  {name}: its units take no turns");
            continue;
        }
        let battles_for = |turns_each: f64, turns: f64| (turns / turns_each).ceil() as u64;
        // A player's rollouts can make even a thousand battles a long run.
        let few = battles_for(turns_played() / 10.0, 500e3).min(1_000);
        let first = Spread::repeat(3, || skirmish("run", file, few, &[]).wall).median();
        let battles = battles_for(turns_played() / few as f64, TURNS);
        let speed = 1e3 / Spread::repeat(3, || nanoseconds_a_turn(run(file, battles, &[]))).median();
        let again = Spread::repeat(5, || with_cache(&mut command_for("run", file, few)).wall).median();
        println!(
            "  {name}: {speed:.1} million turns a second on one thread; {few} battles in {first:.2} s, and {again:.2} s with the cache"
        );
    }
}

fn solving() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_skirmish"));
    command.arg("solve").arg(yardstick("duel", "toml")).arg("--out").arg(scratch("reports"));
    println!("  duel: {:.3} s", Spread::of((0..7).map(|_| time(&mut command).cpu)).median());
}

fn main() {
    if let [_, first, command @ ..] = &Vec::from_iter(std::env::args())[..]
        && first == ALONE
    {
        return print_peak_memory(command);
    }
    let heading_filter =
        std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let parts: [(&str, fn()); 26] = [
        ("Peak memory", memory),
        ("RPG Maker: the first table of a large project", projects::large),
        ("RPG Maker: the shipped project, on one thread", projects::shipped),
        ("CPU time over the hand-written yardstick's, on one thread", by_hand::compare),
        ("CPU time over that of the build that SKIRMISH_EARLIER names", by_hand::against_earlier),
        ("Two threads against one, by the clock", threads),
        ("A sweep over one run of as many battles, in CPU time", sweep),
        ("A summary of many short points over their battles, in CPU time", short_points),
        ("All the matchups of a roster, in CPU time", matchups),
        ("Shards, in CPU time", shards),
        ("A turn in a player's futures over an ordinary turn, in CPU time", rollouts),
        ("The shipped scenarios", shipped_scenarios),
        ("The speed of the shipped fights over that of the release in SKIRMISH_RELEASE", against_release),
        ("Exact odds by `solve`, in CPU time", solving),
        ("Best play: exact values", best_play::exact),
        ("Best play: learned values, the worst of five seeds", best_play::learned),
        (
            "Best play: the fights of release 0.1 over five seeds, and the cost in CPU time",
            best_play::shipped,
        ),
        ("Best play: against the player who looks ahead", best_play::against_lookahead),
        ("Best play: a sweep and a check", best_play::sweep_and_check),
        ("The best five of the auto-battler, against 20 million of its battles", builds),
        ("Ten times the game, in CPU time and memory", sizes::ten_times),
        ("Growth with the units", growth::units),
        ("Growth with the moves", growth::moves),
        ("Growth with the map", growth::map),
        ("Growth with the files", growth::files),
        ("Growth with the encounters", growth::encounters),
    ];
    std::fs::create_dir_all(scratch("reports")).unwrap();
    for (heading, part) in parts.into_iter().filter(|(heading, _)| heading.contains(&heading_filter)) {
        println!("{heading}");
        part();
    }
}

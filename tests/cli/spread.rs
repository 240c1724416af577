//! `--precision`, `--where`, `--detail`, and the reports that say more than a mean.

use super::*;

/// The knight slashes for 12 and the goblin for 5. The goblin falls in round 1, 2, 3 or 4, evenly.
const STAIRS: &str = r#"teams = [{ name = "heroes", units = ["knight"] }, { name = "monsters", units = ["goblin"] }]
units.knight = { hp = 30, stats.atk = 12, moves = ["slash"] }
units.goblin = { hp = "12 * d4", stats.atk = 5, moves = ["slash"] }
moves.slash.damage = "self.atk"
metrics = { left = "knight.hp", face = "d10" }
"#;

fn stairs(flags: &str) -> (Workdir, Output) {
    let dir = Workdir::new();
    dir.write("fight.toml", STAIRS);
    let output = dir.run_ok(&format!("run fight.toml --out out {flags}"));
    (dir, output)
}

/// The knight wins with this chance, and the rest time out.
fn coin(chance: &str) -> Workdir {
    Workdir::with_fight(&format!(
        "rules.max_rounds = 1\nmoves.slash = {{ accuracy = '{chance}', damage = 25 }}"
    ))
}

#[track_caller]
fn assert_near(found: &[String], expected: &[f64], margin: f64) {
    let is_near =
        |(found, expected): (&String, &f64)| (found.parse::<f64>().unwrap() - expected).abs() <= margin;
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_near),
        "{found:?}, not {expected:?}"
    );
}

#[test]
fn percentiles_and_histograms_are_those_of_the_dice() {
    let (dir, _) = stairs("-n 8000");
    let cell = |column| dir.cell("out/metrics.csv", &["left"], column);
    assert_eq!(["min", "p5", "p10", "p90", "p95", "max"].map(cell), ["15", "15", "15", "30", "30", "30"]);
    assert_eq!(
        ["p5", "p25", "p75", "p95"].map(|column| dir.cell("out/metrics.csv", &["face"], column)),
        ["1", "3", "8", "10"]
    );
    let bins =
        |column| ["15", "20", "25", "30"].map(|hp| dir.cell("out/histograms.csv", &["left", hp], column));
    assert_near(&bins("share"), &[0.25; 4], 0.02);
    assert_eq!(bins("count").iter().map(|count| count.parse::<u32>().unwrap()).sum::<u32>(), 8000);
    assert_eq!(bins("count")[0], dir.cell("out/histograms.csv", &["rounds", "4"], "count"));
}

#[test]
fn a_battle_that_is_over_counts_by_round_as_it_ended() {
    let (dir, _) = stairs("-n 8000");
    assert_eq!(dir.column("out/by_round.csv", "round").concat(), "0123401234");
    // The goblin strikes in round r if it started with more than 12 r.
    let hp = [30.0, 26.25, 23.75, 22.5, 22.5, 30.0, 18.0, 9.0, 3.0, 0.0];
    assert_near(&dir.column("out/by_round.csv", "hp"), &hp, 0.6);
    assert_near(
        &dir.column("out/by_round.csv", "survivors"),
        &[1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.75, 0.5, 0.25, 0.0],
        0.025,
    );
}

#[test]
fn where_counts_the_battles_of_which_it_is_true_in_every_report() {
    let threes = stairs("-n 2000").0.cell("out/histograms.csv", &["rounds", "3"], "count");
    let (dir, output) = stairs("-n 2000 --where round==3");
    output.saying(&format!("the {threes} of 2,000 battles where round==3")).saying("Played 2,000 battles");
    assert_eq!(dir.cell("out/win_rates.csv", &["heroes"], "battles"), threes);
    assert_eq!(
        ["mean", "sd", "median"].map(|column| dir.cell("out/metrics.csv", &["left"], column)),
        ["20", "0", "20"]
    );
    assert_eq!(dir.column("out/moves.csv", "per_battle"), ["3", "2"]);
    assert_eq!(dir.column("out/by_round.csv", "hp"), ["30", "25", "20", "20", "36", "24", "12", "0"]);
}

#[test]
fn a_where_that_is_never_true_says_so_and_a_wrong_one_is_refused() {
    let (dir, output) = stairs("-n 100 --where won(monsters)");
    output.saying("--where is true of none");
    assert_eq!(dir.cell("out/metrics.csv", &["left"], "mean"), "");
    dir.run("run fight.toml --where won(heros)").assert_refused("did you mean `heroes`?");
}

#[test]
fn detail_comes_from_the_first_battles_and_the_reports_say_so() {
    let (dir, output) = stairs("-n 1000 --detail 333");
    let (short, _) = stairs("-n 333");
    output.saying("from the first 333 battles");
    assert!(dir.read("out/report.html").contains("from the first 333 battles"));
    assert_eq!(dir.cell("out/metrics.csv", &["left"], "detail_battles"), "333");
    ["out/histograms.csv", "out/by_round.csv"]
        .iter()
        .for_each(|report| assert_eq!(dir.read(report), short.read(report)));
    for (flag, detailed) in [("", "100000"), (" --detail all", "100001")] {
        assert_eq!(
            stairs(&format!("-n 100001{flag}")).0.cell("out/metrics.csv", &["left"], "detail_battles"),
            detailed
        );
    }
    let (bare, _) = stairs("-n 1000 --detail 0");
    assert_eq!(bare.column("out/metrics.csv", "mean"), dir.column("out/metrics.csv", "mean"));
    assert_eq!(
        (bare.rows("out/histograms.csv").len(), bare.cell("out/metrics.csv", &["left"], "median")),
        (1, String::new())
    );
}

#[test]
fn precision_plays_about_as_many_as_it_takes_and_repeats_itself() {
    let dir = coin("50%");
    dir.run_ok("run fight.toml --precision 1% --out out").saying("known to ±1 point");
    let number = |column| dir.number("out/win_rates.csv", &["heroes"], column);
    // 1.96² × 0.5 × 0.5 / 0.01² is 9,604.
    assert!((9_600.0..10_600.0).contains(&number("battles")), "{}", number("battles"));
    assert!(number("rate_high") - number("rate") <= 0.01 && number("rate") - number("rate_low") <= 0.01);
    dir.run_ok("run fight.toml --precision 1% --out again --threads 1 --engine interpreter");
    dir.assert_same_files("out", "again");
    dir.run_ok(&format!("run fight.toml -n {} --out plain", number("battles")));
    assert_eq!(dir.read("plain/moves.csv"), dir.read("out/moves.csv"));
}

#[test]
fn precision_is_not_fooled_by_a_run_of_wins_and_says_when_it_is_not_reached() {
    let dir = coin("99.9999%");
    dir.run_ok("run fight.toml --precision 0.02% --out out");
    let number = |column| dir.number("out/win_rates.csv", &["heroes"], column);
    // With no loss in n battles, one in n / 3.69 cannot be ruled out.
    assert!(number("rate") == 1.0 && number("battles") >= 3.68 / 0.0002, "{}", number("battles"));
    dir.run_ok("run fight.toml --precision 0.02% -n 5000 --out out").saying("was not reached");
    assert_eq!(number("battles"), 5000.0);
    dir.run_ok("sweep fight.toml --vary moves.slash.accuracy=0.5,1 --precision 1% -n 2000")
        .saying("not reached at 1 point");
    for bad in ["0", "0.2", "5", "100%", "fine"] {
        dir.run(&format!("run fight.toml --precision {bad}")).assert_refused("0.5%");
    }
}

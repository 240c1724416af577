use super::*;

/// The knight wins half of the battles, and the rest time out.
const COIN: &str = "rules.max_rounds = 1\nmoves.slash = { accuracy = 0.5, damage = 25 }\nvariants.keen.'moves.slash.accuracy' = 0.51";
const WINS: &str = "win_rates.heroes.rate";

/// Returns `a`, `b`, the difference and the ends of its interval, and whether it is significant.
fn difference(dir: &Workdir, figure: &str) -> ([f64; 5], bool) {
    let rows = dir.rows("out/differences.csv");
    assert_eq!(rows[0][..5], ["figure", "a", "b", "difference", "significant"]);
    let row = rows.iter().find(|row| row[0] == figure).unwrap();
    ([1, 2, 3, 5, 6].map(|at| row[at].parse().unwrap()), row[4].parse().unwrap())
}

#[test]
fn pairing_finds_a_change_that_two_folders_cannot_tell_from_noise() {
    let dir = Workdir::with_fight(COIN);
    dir.run_ok("compare fight.toml --variant keen -n 10k --out out")
        .saying("The win rate of heroes rises from");
    let ([a, b, change, low, high], is_significant) = difference(&dir, WINS);
    // One battle in 100 differs, so the interval is 2 × 1.96 × sqrt(0.01 × 0.99 / 10,000) wide.
    assert!(
        is_significant && (change - 0.01).abs() < 0.004 && ((high - low) / 0.0039 - 1.0).abs() < 0.3,
        "{low} to {high}"
    );
    assert!(dir.read("out/report.html").contains("rises from") && (b - a - change).abs() < 1e-12);

    dir.run_ok("run fight.toml -n 10k --out a");
    dir.run_ok("run fight.toml -n 10k --out b --variant keen");
    assert_eq!(
        ["a", "b"].map(|side| dir.number(&format!("{side}/win_rates.csv"), &["heroes"], "rate")),
        [a, b]
    );
    dir.run_ok("compare a b --out out").saying("No win rate moved beyond noise");
    let ([.., low, high], is_significant) = difference(&dir, WINS);
    // 2 × 1.96 × sqrt(2 × 0.25 / 10,000).
    assert!(!is_significant && ((high - low) / 0.0277 - 1.0).abs() < 0.05, "{low} to {high}");
}

#[test]
fn other_dice_with_the_same_odds_are_no_change() {
    let dir = Workdir::with_fight("moves.slash = { accuracy = 0.8, damage = 'd20' }");
    dir.write("after.toml", dir.read("fight.toml").replace("'d20'", "'10 * (d2 - 1) + d10'"));
    for seed in 1..=3 {
        dir.run_ok(&format!("compare fight.toml after.toml -n 2000 --seed {seed} --out out"))
            .saying("None of");
        assert!(dir.column("out/differences.csv", "significant").iter().all(|flag| flag == "false"));
    }
    dir.run_ok("compare fight.toml fight.toml -n 500 --out out").saying("The win rates are the same.");
}

#[test]
fn a_fight_without_chance_differs_exactly() {
    let dir = Workdir::with_fight("moves.slash.damage = 6");
    dir.run_ok("compare fight.toml --set units.goblin.hp=25 -n 1 --out out");
    assert_eq!(difference(&dir, "metrics.rounds.mean"), ([4.0, 5.0, 1.0, 1.0, 1.0], true));
}

#[test]
fn reports_are_compared_with_scenarios_and_what_came_or_went_is_named() {
    let dir = Workdir::new();
    ["old/a", "old/b", "new/b", "new/c"]
        .iter()
        .for_each(|name| dir.write(&format!("{name}.toml"), format!("{TEAMS}{COIN}")));
    dir.edit("new/b.toml", "goblin", "orc");
    dir.run_ok("run old -n 1000 --out before");
    dir.run_ok("compare before new -n 1000 --set moves.slash.accuracy=0.9 --out out")
        .saying("The win rate of heroes rises")
        .saying("The unit monsters.orc is new.")
        .saying("The scenario a has gone.")
        .saying("The scenario c is new.");
    dir.run_ok("run old -n 1000 --out wins --where won(heroes)");
    dir.run_ok("compare before wins --out out").saying("different --where");
}

#[test]
fn a_comparison_that_makes_no_sense_is_refused() {
    let dir = Workdir::with_fight(COIN);
    dir.run_ok("run fight.toml -n 10 --out a");
    dir.run("compare fight.toml").assert_refused("nothing to compare it with");
    dir.run("compare a --set units.goblin.hp=1").assert_refused("cannot change the reports in a");
    dir.run("compare a fight.toml --out a").assert_refused("would replace the reports in a");
    dir.edit("a/baseline.csv", "heroes", "villains");
    dir.run("compare a fight.toml").assert_refused("a is damaged");
}

#[test]
fn a_run_that_kept_no_battle_is_not_called_exact() {
    let dir = Workdir::with_fight(COIN);
    dir.run_ok("solve fight.toml --out exact");
    dir.run_ok("run fight.toml -n 100 --where round>5 --out none");
    dir.run_ok("compare exact none --out out").saying("exact odds against 0 battles");
}

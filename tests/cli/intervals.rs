//! Figures of values that are rare, huge, nearly equal, or alike within a campaign.

use super::*;

fn with_metrics(lines: &str) -> Workdir {
    Workdir::with_fight(&format!("params.p = 0.2\nmoves.slash.damage = 99\n[metrics]\n{lines}"))
}

#[test]
fn percentiles_and_ranges_are_as_fine_as_the_spread() {
    let dir = with_metrics(
        "gold = '123400 + d100'\nclose = '100.4 + d2 / 100'\nsmooth = '1e10 + uniform(0, 1)'
[expect]
'metrics.gold.median' = [123445, 123456]
'histograms.gold.123401..inf.share' = 1
'histograms.gold.123401..123410.share' = 0.1
'metrics.close.p95' = 100.42
'histograms.close.100.41.share' = 0.5
'histograms.smooth.10000000000.25..inf.share' = 0.75",
    );
    dir.run_ok("check fight.toml --strict");
    dir.run_ok("run fight.toml -n 20k --out out");
    for (metric, median, error) in [("gold", 123_450.0, 2.0), ("smooth", 1e10 + 0.5, 0.02)] {
        let columns = ["min", "p5", "p25", "median_low", "median", "median_high", "p95", "max"];
        let found = columns.map(|column| dir.number("out/metrics.csv", &[metric], column));
        assert!(
            found.is_sorted() && (found[4] - median).abs() <= error && found[5] - found[3] <= 2.0 * error,
            "{found:?}"
        );
        let rows = dir.rows("out/histograms.csv").into_iter().filter(|row| row[1] == metric);
        let counts = Vec::from_iter(rows.map(|row| row[4].parse::<u64>().unwrap()));
        assert!(counts.len() >= 50 && counts.iter().sum::<u64>() == 20_000, "{counts:?}");
    }
    dir.run_ok("solve fight.toml --set metrics.smooth=0 --out out");
    assert_eq!(
        ["p5", "median", "p95"].map(|column| dir.cell("out/metrics.csv", &["gold"], column)),
        ["123405", "123450", "123495"]
    );
    assert_eq!(dir.number("out/metrics.csv", &["close"], "median"), 100.4 + 0.01);
}

#[test]
fn tune_reaches_a_median_a_percentile_and_a_spread() {
    let dir = with_metrics("x = 'uniform(0, 100 * p)'");
    // At p = 0.4 the metric is even from 0 to 40.
    for (seed, target) in (1..).zip(["median=20", "p95=38", "sd=11.547", "median=20", "p95=38", "sd=11.547"])
    {
        dir.run_ok(&format!("tune fight.toml --vary p=0.0..1.0 --target metrics.x.{target} --precision 2% --seed {seed} --out out"));
        assert!(
            (dir.column("out/tuned.csv", "value")[0].parse::<f64>().unwrap() - 0.4).abs() < 0.015,
            "{target}"
        );
    }
}

#[test]
fn tune_holds_a_small_mean_to_a_share_of_itself_and_says_when_its_battles_were_too_few() {
    let dir = with_metrics("small = 'uniform(0, p / 100)'\nloot = 'd6 + if(chance(0.001), 10000 * p, 0)'");
    dir.run("tune fight.toml --vary p=0.0..1.0 --target metrics.small.mean=0.008 -n 20k").with_status(1);
    dir.run_ok("tune fight.toml --vary p=0.0..1.0 --target metrics.loot.mean=8.5 -n 20k")
        .saying("this answer is rough");
}

#[test]
fn a_true_mean_with_a_rare_jackpot_is_not_failed_and_a_failure_says_what_remains() {
    let dir = with_metrics("gold = 'd6 + if(chance(0.0001), 10000, 0)'\n[expect]\n'metrics.gold.mean' = 4.5");
    (1..=4).for_each(|seed| drop(dir.run_ok(&format!("check fight.toml --max-battles 100k --seed {seed}"))));
    dir.run("check fight.toml --max-battles 20k --set metrics.gold=d6")
        .with_status(1)
        .saying("too rare to have come up in 20,000 battles");
}

#[test]
fn hp_by_round_is_known_as_well_as_the_same_metric_however_large() {
    let dir =
        Workdir::with_fight("rules.max_rounds = 1\nmoves.slash.damage = 'd20'\nmetrics.left = 'goblin.hp'");
    dir.run_ok("run fight.toml -n 10k --set units.goblin.hp=1e10 --out out");
    let width = |report, keys: &[&str], column: &str| {
        dir.number(report, keys, &format!("{column}_high"))
            - dir.number(report, keys, &format!("{column}_low"))
    };
    let ratio =
        width("out/by_round.csv", &["monsters", "1"], "hp") / width("out/metrics.csv", &["left"], "mean");
    assert!((0.6..1.5).contains(&ratio), "{ratio}");
}

#[test]
fn an_unchanged_campaign_with_a_rare_stage_passes_against_a_baseline_of_any_release() {
    let dir = Workdir::new();
    let fight = project_path("tests/upgrades/fight.toml");
    dir.run_args(&["run", &fight, "-n", "10k", "--out", "now"]).with_status(0);
    for baseline in ["now", &project_path("tests/upgrades/baseline")] {
        let check = |more: &[&str]| {
            dir.run_args(&[&["check", &fight, "--baseline", baseline, "-n", "10k"], more].concat())
        };
        ["2", "3", "4", "5"].iter().for_each(|seed| drop(check(&["--seed", seed]).with_status(0)));
        check(&["--set", "campaign.metrics.gold=123400+d1400"]).with_status(1).saying("histograms.gold");
    }
}

#[test]
fn a_rounded_percentile_from_release_0_1_stays_within_its_range_and_claims_no_interval() {
    let dir = Workdir::new();
    dir.run_args(&["merge", &project_path("tests/upgrades/shard"), "--out", "out"]).with_status(0);
    let cell = |column| dir.cell("out/metrics.csv", &["gold"], column);
    assert!(cell("min") <= cell("p5") && cell("p95") <= cell("max") && cell("median_low").is_empty());
    assert_eq!(dir.cell("out/metrics.csv", &["battles"], "median_low"), "1");
}

#[test]
fn a_stage_tells_how_campaigns_end_there_in_their_own_words() {
    let dir = Workdir::with_fight(
        "moves.slash.damage = 99\ncampaign = { start = 'walk', vars.steps = 0 }
stages.walk.next = 'steps += 1; if chance(50%) { finish(wiped) }; if steps < 2 { go(walk) }; finish(home)'",
    );
    let out = dir.run_ok("run fight.toml -n 100k --out out").saying("ends here: 75% wiped and 25% home").out;
    assert!(!out.contains("give up") && !out.contains("cleared"), "{out}");
    assert_eq!(
        dir.cell("out/endings.csv", &["walk", "home"], "count"),
        dir.cell("out/win_rates.csv", &["home"], "count")
    );
}

//! `damage.csv`, `damage_by_tag.csv` and `--each-battle`.

use super::*;

/// In three rounds the mage lights a burn of 10 a round, and then casts two bolts of 7. The boss has thorns
/// of 1, and the field takes 2 from him a round.
const BURN: &str = r#"
teams = [{ name = "party", units = ["mage"] }, { name = "lair", units = ["boss"] }]
rules = { max_rounds = 3, on.round_end = "damage(boss, 2)" }
units.mage = { hp = 10, moves = ["ignite", "bolt", "idle"] }
units.boss = { hp = 500, triggers = ["thorns"] }
moves.ignite = { target = "foes", uses = 1, priority = 1, tags = ["melee"], do = "apply(target, burning)" }
moves.bolt = { damage = 7, tags = ["spell"] }
moves.idle = { damage = 1, when = "round > 9" }
triggers.thorns = { on = "damaged", when = "amount == 7", do = "damage(source, 1)" }
statuses.burning = { tags = ["fire", "spell"], on.round_end = "damage(self, 10)" }
"#;

fn lines(dir: &Workdir, report: &str) -> Vec<String> {
    let mut lines = Vec::from_iter(dir.rows(report)[1..].iter().map(|row| row[1..7].join(",")));
    lines.sort();
    lines
}

#[test]
fn damage_is_credited_to_its_cause_and_only_what_happened_is_written() {
    let dir = Workdir::new();
    dir.write("fight.toml", BURN);
    let runs = ENGINES.iter().map(|engine| format!("run fight.toml -n 9 --engine {engine}"));
    for command in runs.chain(["solve fight.toml".into()]) {
        dir.run_ok(&format!("{command} --out out"));
        assert_eq!(
            lines(&dir, "out/damage.csv"),
            [
                ",,,lair,boss,6",
                "lair,boss,thorns,party,mage,2",
                "party,mage,bolt,lair,boss,14",
                "party,mage,ignite,lair,boss,30"
            ]
        );
        assert_eq!(
            lines(&dir, "out/damage_by_tag.csv"),
            ["party,mage,fire,lair,boss,30", "party,mage,spell,lair,boss,44"]
        );
    }
}

#[test]
fn a_damage_figure_can_be_swept_and_expected_even_if_it_never_happens() {
    let dir = Workdir::new();
    dir.write("fight.toml", format!("{BURN}expect = {{ 'damage.party.mage.idle.lair.boss.damage' = 0 }}"));
    assert_eq!(dir.run_ok("check fight.toml --strict").scenarios_passed(), 1);
    dir.run("check fight.toml -n 99 --set rules.max_rounds=40").with_status(1);
    let figure = "damage_by_tag.party.mage.spell.lair.boss.damage";
    dir.run_ok(&format!("sweep fight.toml --vary moves.bolt.damage=1,2 --figure {figure} -n 9 --out out"));
    assert_eq!(dir.column("out/summary.csv", figure), ["32", "34"]);
}

#[test]
fn each_battle_has_a_row_that_agrees_with_the_totals_on_any_threads_and_engine() {
    let dir = Workdir::with_fight("moves.slash.damage = 'd12'\nmetrics.left = 'knight.hp'");
    dir.run_ok("run fight.toml -n 3000 --each-battle --engine interpreter --threads 1 --out first");
    let column = |name| dir.column("first/battles.csv", name);
    assert_eq!(column("battle"), Vec::from_iter((1..=3000).map(|battle| battle.to_string())));
    let wins = column("outcome").iter().filter(|outcome| *outcome == "heroes").count();
    assert_eq!(wins as f64 / 3000.0, dir.number("first/win_rates.csv", &["heroes"], "rate"));
    for metric in ["rounds", "turns", "left"] {
        let total: f64 = column(metric).iter().map(|cell| cell.parse::<f64>().unwrap()).sum();
        assert!((total / 3000.0 - dir.number("first/metrics.csv", &[metric], "mean")).abs() < 1e-9);
    }
    for engine in ENGINES {
        dir.run_ok(&format!(
            "run fight.toml -n 3000 --each-battle --engine {engine} --threads 3 --out again"
        ));
        dir.assert_same_files("again", "first");
    }
    dir.run_ok("run fight.toml -n 30 --out again");
    assert!(!dir.path("again/battles.csv").exists());
    dir.run_ok("sweep fight.toml --vary units.knight.hp=1,99 -n 5 --each-battle --out swept");
    assert_eq!(dir.column("swept/battles.csv", "units.knight.hp").join(" "), "1 1 1 1 1 99 99 99 99 99");
    dir.run("run fight.toml --each-battle --shard 1/2").assert_refused("--shard");
}

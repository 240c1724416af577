use super::running::Running;
use super::*;

const KNOBS: &str = r#"teams = [{ name = "heroes", units = ["knight"] }, { name = "monsters", units = [{ unit = "goblin", count = "pack" }] }]
params = { vigor = 20, toughness = "vigor / 2", aim = 0.8, pack = 2, rounds = 50, bash = 1, rest = 1 }
rules.max_rounds = "rounds"
units.knight = { hp = "vigor", moves = ["slash", "stun"] }
units.goblin = { hp = "toughness", tags = ["green"], moves = ["slash"] }
units.orc = { like = "goblin", hp = 14 }
moves.slash = { accuracy = "aim", damage = "d6" }
moves.stun = { weight = "bash", cooldown = "rest", damage = 1, do = "apply(target, dazed, rest)" }
statuses.dazed.stuns = true
metrics.left = "knight.hp / vigor"
variants = { hard = { pack = 3, "units.tag:green.hp+" = 1 }, easy.vigor = 12 }
"#;

fn fight_dir() -> Workdir {
    let dir = Workdir::new();
    dir.write("fight.toml", KNOBS);
    dir
}

/// Returns the knobs' values at each point, with spaces between them.
#[track_caller]
fn points(dir: &Workdir, flags: &str) -> Vec<String> {
    dir.run_ok(&format!("sweep fight.toml -n 2 --out sweep {flags}"));
    let rows = dir.rows("sweep/summary.csv");
    let end = rows[0].iter().position(|name| name == "battles").unwrap();
    rows[1..].iter().map(|row| row[1..end].join(" ")).collect()
}

/// Asserts that a sweep has `count` points, and that every report of each equals that of a `run`.
#[track_caller]
fn assert_points_are_runs(dir: &Workdir, knobs: &str, common: &str, count: usize) {
    dir.run_ok(&format!("sweep fight.toml {knobs} {common} --out sweep"));
    let summary = dir.rows("sweep/summary.csv");
    let knob_columns = 1..summary[0].iter().position(|name| name == "battles").unwrap();
    assert_eq!(summary.len() - 1, count);
    for point in &summary[1..] {
        let flag = |at: usize| match (summary[0][at].as_str(), point[at].as_str()) {
            (_, "") => String::new(),
            ("variant", name) => format!(" --variant {name}"),
            (knob, value) => format!(" --set {knob}={value}"),
        };
        let flags: String = knob_columns.clone().map(flag).collect();
        dir.run_ok(&format!("run fight.toml{flags} {common} --out run"));
        for report in dir.files("run").keys().filter(|name| name.ends_with(".csv") && *name != "baseline.csv")
        {
            let mut rows = dir.rows(&format!("sweep/{report}"));
            rows.retain(|row| {
                row[knob_columns.clone()] == point[knob_columns.clone()] || row[0] == "scenario"
            });
            rows.iter_mut().for_each(|row| drop(row.drain(knob_columns.clone())));
            assert_eq!(rows, dir.rows(&format!("run/{report}")), "{report} at{flags}");
        }
        let outcome = &dir.column("run/win_rates.csv", "outcome")[0];
        let rate =
            ["rate", "rate_low", "rate_high"].map(|end| dir.cell("run/win_rates.csv", &[outcome], end));
        assert_eq!(point[knob_columns.end + 1..knob_columns.end + 4], rate);
    }
}

#[test]
fn a_point_is_a_run_for_params_and_those_derived_from_them() {
    for engine in ENGINES {
        let common = format!("-n 150 --engine {engine}");
        assert_points_are_runs(&fight_dir(), "--vary vigor=16,17.5 --vary aim=0,0.55,1", &common, 6);
        assert_points_are_runs(&fight_dir(), "--vary bash=0,2 --vary rest=0,2", &common, 4);
    }
    assert_points_are_runs(&fight_dir(), "--vary toughness=3,vigor/4 --vary vigor*=1,1.5", "-n 150", 4);
}

#[test]
fn a_point_is_a_run_whichever_points_it_is_interleaved_with() {
    let common = "-n 333 --detail 101 --where won(heroes) --threads 2";
    assert_points_are_runs(&fight_dir(), "--vary vigor=15..20:0.5", common, 11);
}

#[test]
fn a_fault_among_interleaved_points_is_that_of_the_first_point_to_have_it() {
    let dir = fight_dir();
    // The third point fails in every battle, and the second only in the few that last.
    dir.edit(
        "fight.toml",
        "knight.hp / vigor",
        "1 / if(bash == 3 and round > 1 or bash == 2 and round > 9, 0, 1)",
    );
    let alone = dir.run("run fight.toml --set bash=2 -n 500").with_status(2).err;
    assert!(alone.contains("division by zero, in battle") && !alone.contains("in battle 1\n"), "{alone}");
    dir.run("sweep fight.toml --vary bash=1..4 -n 500 --out sweep")
        .assert_refused(alone.lines().next().unwrap());
    dir.run("sweep fight.toml --vary bash=1..4 -n 500 --out sweep --resume")
        .saying("Going on after 1 finished point");
}

#[test]
fn a_point_is_a_run_for_params_that_are_fixed_at_load() {
    assert_points_are_runs(&fight_dir(), "--vary pack=1..2 --vary rounds=2,9 --vary vigor=9,11", "-n 150", 8);
}

#[test]
fn a_point_is_a_run_for_formulas_names_line_ups_and_patterns() {
    let knobs = "--vary moves.slash.damage=3,rand(1,4) --vary teams.monsters.units=[orc],[orc,goblin]";
    assert_points_are_runs(&fight_dir(), knobs, "-n 150 --seed 7 --set aim=0.5", 4);
    assert_points_are_runs(
        &fight_dir(),
        "--vary units.tag:green.hp*=0.5,1.1",
        "-n 150 --where won(heroes)",
        2,
    );
    assert_points_are_runs(&fight_dir(), "--variants --vary aim=0.5,0.9", "-n 150", 6);
    assert_points_are_runs(&fight_dir(), "--vary aim=0,0.9", "--precision 2% --detail 100", 2);
}

#[test]
fn a_point_is_a_run_for_a_campaign() {
    let dir = fight_dir();
    let campaign = r#"campaign = { start = "gate", max_battles = 9, keep = ["heroes.hp"], vars.purse = "vigor" }
stages.gate = { pack = 1, next = "if won(heroes) { go(hall) } else { finish(beaten) }" }
stages.hall = { "vigor*" = 0.5, next = "if won(heroes) or chance(aim) { finish(cleared) }; finish(beaten)" }"#;
    dir.write("fight.toml", format!("{KNOBS}{campaign}"));
    assert_points_are_runs(&dir, "--vary vigor=16,24 --vary aim=0.3,0.9 --vary pack=1,2", "-n 100", 8);
}

/// Returns the attacker's chance to win, by the number of armies on each side.
fn exact_risk() -> [[f64; 11]; 11] {
    let mut wins = [[0.0; 11]; 11];
    (1..=10).for_each(|attackers| wins[attackers][0] = 1.0);
    for (attackers, defenders) in (1..=10).flat_map(|a| (1..=10).map(move |d| (a, d))) {
        let thrown = attackers.min(3);
        let count = attackers.min(3) + defenders.min(2);
        let throws = 6usize.pow(count as u32);
        for throw in 0..throws {
            let mut dice = Vec::from_iter((0..count as u32).map(|die| throw / 6usize.pow(die) % 6));
            let (attack, defence) = dice.split_at_mut(thrown);
            attack.sort();
            defence.sort();
            let won = attack.iter().rev().zip(defence.iter().rev()).filter(|(a, d)| a > d).count();
            let lost = attack.len().min(defence.len()) - won;
            wins[attackers][defenders] += wins[attackers - lost][defenders - won] / throws as f64;
        }
    }
    wins
}

#[test]
fn risk_matches_the_exact_table() {
    let dir = Workdir::new();
    let exact = exact_risk();
    // Osborne 2003, "Markov Chains for the RISK Board Game Revisited", table 3.
    assert!((exact[10][10] - 0.568).abs() < 0.0005 && (exact[1][1] - 15.0 / 36.0).abs() < 1e-12);
    dir.write("risk.toml", std::fs::read(project_path("tests/cases/risk.toml")).unwrap());
    dir.run_ok("sweep risk.toml --vary attackers=1..10 --vary defenders=1..10 -n 5000 --detail 0 --out out")
        .saying("down: attackers; across: defenders");
    assert_eq!(dir.rows("out/summary.csv").len(), 101);
    for (attackers, defenders) in (1..=10).flat_map(|a| (1..=10).map(move |d| (a, d))) {
        let found = dir.number(
            "out/summary.csv",
            &[&attackers.to_string(), &defenders.to_string()],
            "win_rates.attacker.rate",
        );
        let chance = exact[attackers][defenders];
        // Four standard errors, and two battles for the chances near 0 and 1.
        let noise = 4.0 * (chance * (1.0 - chance) / 5000.0).sqrt() + 2.0 / 5000.0;
        assert!((found - chance).abs() < noise, "{attackers} against {defenders}: {found}, not {chance}");
    }
}

#[test]
fn knobs_make_a_grid_move_together_or_are_sampled() {
    let dir = fight_dir();
    assert_eq!(
        points(&dir, "--vary pack=1..2 --vary aim=10%..30%:20%"),
        ["1 0.1", "1 0.3", "2 0.1", "2 0.3"]
    );
    assert_eq!(points(&dir, "--vary pack=1..3 --vary vigor=10..20/3 --together"), ["1 10", "2 15", "3 20"]);
    assert_eq!(points(&dir, "--variants"), ["base", "hard", "easy"]);
    let flags = "--vary vigor=1..1000000 --vary aim=0.0..1.0 --sample 5";
    let sampled = points(&dir, flags);
    for (knob, width) in [("vigor", 200_000.0), ("aim", 0.2)] {
        let fifth = |value: &String| (value.parse::<f64>().unwrap() / width) as u32;
        let mut fifths = Vec::from_iter(dir.column("sweep/summary.csv", knob).iter().map(fifth));
        fifths.sort();
        assert_eq!(fifths, [0, 1, 2, 3, 4]);
    }
    assert_eq!(points(&dir, flags), sampled);
}

#[test]
fn points_come_from_the_rows_of_a_sheet() {
    let dir = fight_dir();
    dir.write("rows.csv", "\u{feff}Ideas\r\n Vigor ;moves.slash.accuracy;teams.monsters.units;#why\r\n12,5;50%;orc|goblin;a\r\n\r\n30;;orc;b\r\n");
    assert_eq!(points(&dir, "--rows rows.csv"), ["12.5 0.5 [orc,goblin]", "30  [orc]"]);
    assert_points_are_runs(&dir, "--rows rows.csv", "-n 150", 2);
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet().write_row(0, 0, ["variant", "aim"]).unwrap();
    sheet.write_column(1, 0, ["easy", "hard"]).unwrap().write_column(1, 1, [0.25, 0.75]).unwrap();
    book.save(dir.path("rows.xlsx")).unwrap();
    assert_eq!(points(&dir, "--rows rows.xlsx --vary pack=1"), ["easy 0.25 1", "hard 0.75 1"]);
}

#[test]
fn a_slip_in_the_rows_is_refused_with_its_row_and_column() {
    let dir = fight_dir();
    for (rows, place, words) in [
        ("vigor,aim\n9,0.5\n\n9,half\n", "rows.csv, row 4, column B", "unknown name `half`"),
        ("vigor,aim\nlots,0.5\n", "rows.csv, row 2, column A", "unknown name `lots`"),
        ("aim,variant\n1,easy\n1,hrad\n", "rows.csv, row 3, column B", "did you mean `hard`?"),
        ("aim,vigor\n1,\"1,200\"\n", "row 2, column B", "is ambiguous"),
        ("aim,vigour\n1,9\n", "row 1, column B", "did you mean `vigor`?"),
        ("aim,Comment\n1,fine\n", "row 1, column B", "has # before its header"),
        ("aim,vigor\n", "rows.csv", "no row below its header"),
    ] {
        dir.write("rows.csv", rows);
        dir.run("sweep fight.toml -n 2 --rows rows.csv").with_status(2).saying(place).saying(words);
    }
}

#[test]
fn the_summary_has_the_figures_asked_for_and_the_terminal_a_curve() {
    let dir = Workdir::with_fight("moves.slash.damage = 6");
    let figures = "--figure metrics.rounds.mean --figure by_round.monsters.1.hp --figure metrics.rounds.mean";
    let drawn = dir.run_ok(&format!("sweep fight.toml --vary units.goblin.hp=6..18:6 -n 3 {figures}")).out;
    assert!(drawn.contains('└') && drawn.chars().any(|dot| ('⠁'..='⣿').contains(&dot)), "{drawn}");
    let summary = "reports/fight/sweep/summary.csv";
    assert_eq!(dir.rows(summary)[0].len(), 3 + 2 * 3);
    assert_eq!(dir.column(summary, "metrics.rounds.mean"), ["1", "2", "3"]);
    assert_eq!(dir.column(summary, "by_round.monsters.1.hp"), ["0", "6", "12"]);
}

#[test]
fn a_bad_sweep_is_refused_before_a_battle_is_played() {
    let dir = fight_dir();
    for (flags, words) in [
        ("--vary vigor=20,10,0", "at point 3 of the sweep: vigor=0"),
        ("--vary vigor=9,8 --vary moves.slash.damage=d6,2x", "at point 2 of the sweep"),
        ("--vary pack=1,300", "limit of 256"),
        ("--vary teams.monsters.units=[orc],[ork]", "did you mean `orc`?"),
        ("--vary vigour=1..3", "did you mean `vigor`?"),
        ("--vary vigor=10-20", "a range or a subtraction"),
        ("--vary aim=0.1..0.9", "needs a step"),
        ("--vary aim=1 --vary params.aim=0", "varied twice"),
        ("--vary vigor=1..1000 --vary rest=1..101", "limit of 100,000"),
        ("--vary vigor=1..3 --vary rest=1,2 --together", "`vigor` has 3 and `rest` has 2"),
        ("--vary vigor=1..3 --figure win_rates.hero.rate", "did you mean `win_rates.heroes.rate`?"),
    ] {
        // The first point would never finish, so the refusal must come before it.
        dir.run(&format!("sweep fight.toml -n 1e14 {flags}")).assert_refused(words);
    }
    assert!(!dir.path("reports").exists());
}

const LONG: &str = "sweep fight.toml --vary units.goblin.hp=201..240 --set units.knight.hp=220 -n 600";

/// Starts a slow sweep, and returns once it has finished its first few points.
fn part_way(dir: &Workdir) -> Running<'_> {
    let mut running = Running::start(dir, &format!("{LONG} --out broken --engine interpreter --threads 1"));
    let lines = || {
        std::fs::read_to_string(dir.path("broken/sweep.unfinished"))
            .map_or(0, |text| text.matches('\n').count())
    };
    running.wait_until(|_| lines() >= 3);
    running
}

#[test]
#[cfg(unix)]
fn a_sweep_goes_on_after_ctrl_c_to_the_same_bytes() {
    let dir = Workdir::with_fight("moves.slash.damage = 'd6'");
    part_way(&dir).interrupt().with_status(130).saying("add --resume");
    dir.run(&format!("{LONG} --out broken --resume --seed 2")).assert_refused("of another seed");
    dir.edit("fight.toml", "d6", "d8");
    dir.run(&format!("{LONG} --out broken --resume")).assert_refused("of another scenario");
    dir.edit("fight.toml", "d8", "d6");
    dir.run_ok(&format!("{LONG} --out broken --resume")).saying("Going on after");
    dir.run_ok(&format!("{LONG} --out whole"));
    dir.assert_same_files("broken", "whole");
}

#[test]
fn a_sweep_goes_on_after_a_kill_in_mid_line_to_the_same_bytes() {
    let dir = Workdir::with_fight("moves.slash.damage = 'd6'");
    drop(part_way(&dir));
    dir.write("broken/sweep.unfinished", dir.read("broken/sweep.unfinished") + "0123abcd 7 {\"par");
    dir.run_ok(&format!("{LONG} --out broken --resume --xlsx")).saying("Going on after");
    dir.run_ok(&format!("{LONG} --out whole --resume --xlsx")).saying("starts at the first");
    dir.assert_same_files("broken", "whole");
}

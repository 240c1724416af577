//! The Rust interface, against the command.

use std::sync::{Arc, Mutex};

use skirmish::{Cancel, Cell, Engine, Error, ErrorKind, Knob, Options, Scenario, Table, Verdict};

use super::*;

const SLASH: &str =
    "moves.slash = { accuracy = 0.7, damage = 'd8' }\nparams.spare = 1\nmetrics.left = 'knight.hp * spare'";
const ENCOUNTERS: &str =
    "encounters = [{ name = 'weak', units.goblin.hp = 5 }, { name = 'tough', units.goblin.hp = 50 }]";
const WIN_RATE: &str = "win_rates.heroes.rate";

fn fight(rest: &str) -> Scenario {
    Scenario::from_toml_at(&format!("{TEAMS}{SLASH}\n{rest}"), "fight.toml").unwrap()
}

fn fight_dir(rest: &str) -> Workdir {
    Workdir::with_fight(&format!("{SLASH}\n{rest}"))
}

#[track_caller]
fn assert_tables_are_files(names: Vec<&str>, table: impl Fn(&str) -> Result<Table, Error>, dir: &Workdir) {
    let mut files: Vec<_> = dir.files("out").into_keys().filter(|name| name.ends_with(".csv")).collect();
    files.retain(|name| name != "baseline.csv");
    assert_eq!(names.len(), files.len(), "{names:?} against {files:?}");
    for name in names {
        assert_eq!(table(name).unwrap().to_csv(), dir.read(&format!("out/{name}.csv")), "{name}");
    }
}

#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{:?}: {error}", error.kind());
    assert!(!error.problems().is_empty() && !error.to_string().contains('\u{1b}'));
}

#[test]
fn a_run_has_the_tables_of_the_command() {
    let rest = format!("{ENCOUNTERS}\nvariants.quick.moves.slash.accuracy = 1");
    let dir = fight_dir(&rest);
    dir.run_ok("run fight.toml -n 300 --seed 5 --where round>1 --detail 100 --variant quick --set units.*.hp*=1.5 --set moves.slash.damage=2d4 --set spare+=2 --out out");
    let scenario = fight(&rest)
        .scale("units.*.hp", 1.5)
        .set("moves.slash.damage", "2d4")
        .add("spare", 2)
        .variant("quick");
    let results =
        scenario.run(&Options::new().battles(300).seed(5).only_where("round>1").detail(100)).unwrap();
    assert_tables_are_files(results.table_names(), |name| results.table(name), &dir);

    assert_eq!(results.encounters(), ["weak", "tough"]);
    assert_error(results.figure(WIN_RATE), ErrorKind::Input, "encounter(\"weak\")");
    let figure = results.encounter("tough").unwrap().figure(WIN_RATE).unwrap();
    let cell = |column| dir.column("out/win_rates.csv", column)[4].parse::<f64>().unwrap();
    assert_eq!(dir.column("out/win_rates.csv", "scenario")[4], "fight/tough");
    assert_eq!((figure.value, figure.interval), (cell("rate"), Some((cell("rate_low"), cell("rate_high")))));
}

#[test]
fn a_campaign_has_the_tables_of_the_command() {
    let rest = "campaign.start = 's'\nstages.s.next = 'if won(heroes) { finish(done) } else { go(s) }'";
    let dir = fight_dir(rest);
    dir.run_ok("run fight.toml -n 100 --out out");
    let results = fight(rest).run(&Options::new().battles(100)).unwrap();
    assert_tables_are_files(results.table_names(), |name| results.table(name), &dir);
    let continuous = fight(rest).set("moves.slash.damage", "uniform(1, 9)");
    assert_error(continuous.solve(&Options::new()), ErrorKind::Unsolvable, "continuous");
}

#[test]
fn a_sweep_has_the_tables_of_the_command() {
    let dir = fight_dir(ENCOUNTERS);
    dir.run_ok("sweep fight.toml -n 50 --vary spare=1..2 --vary moves.slash.damage=d4,2d6 --out out");
    let knobs = [Knob::new("spare", 1..=2), Knob::new("moves.slash.damage", ["d4", "2d6"])];
    let sweep = fight(ENCOUNTERS).sweep(&knobs, &Options::new().battles(50)).unwrap();
    assert_tables_are_files(sweep.table_names(), |name| sweep.table(name), &dir);

    let last = sweep.points().last().unwrap();
    let settings = ["encounter", "spare", "moves.slash.damage"].map(|knob| last.setting(knob).unwrap());
    assert_eq!(settings, [Cell::Text("tough".into()), Cell::Number(2.0), Cell::Text("2d6".into())]);
    let means = sweep.summary(&["metrics.left.mean"]).unwrap().column("metrics.left.mean").unwrap();
    assert_eq!(means[7], Cell::Number(last.figure("metrics.left.mean").unwrap().value));
    assert_error(sweep.summary(&["metrics.lefy.mean"]), ErrorKind::Input, "did you mean");
}

#[test]
fn exact_odds_have_the_tables_of_the_command_and_figures_by_name() {
    let dir = fight_dir("");
    dir.run_ok("solve fight.toml --set units.*.hp=1 --out out");
    let exact = fight("").set("units.*.hp", 1).solve(&Options::new()).unwrap();
    assert_tables_are_files(exact.table_names(), |name| exact.table(name), &dir);
    // The first hit wins, and a round has none 9 times in 100.
    for (name, expected) in [
        (WIN_RATE, 0.7 / 0.91),
        ("histograms.rounds.2..inf.share", 0.09),
        ("damage.heroes.knight.slash.monsters.goblin.damage", 0.7 / 0.91),
        ("damage.heroes.knight.slash.heroes.knight.damage", 0.0),
    ] {
        assert!((exact.figure(name).unwrap().value - expected).abs() < 1e-9, "{name}");
    }
    assert!((exact.figure("by_round.heroes.1.hp").unwrap().value - (1.0 - 0.3 * 0.7)).abs() < 1e-9);
    assert_error(exact.figure("metrics.turns.median"), ErrorKind::NoValue, "`solve` does not work it out");
}

#[test]
fn best_play_has_the_tables_of_the_command() {
    let dir = best_play::with(best_play::DOORS);
    dir.run_ok("run fight.toml -n 100 --best heroes --out out");
    let results = Scenario::load(dir.path("fight.toml"))
        .unwrap()
        .best("heroes")
        .run(&Options::new().battles(100))
        .unwrap();
    assert!(results.table_names().contains(&"players"));
    assert_tables_are_files(results.table_names(), |name| results.table(name), &dir);
}

#[test]
fn a_sweep_of_best_play_has_the_tables_of_the_command() {
    let dir = best_play::with(best_play::DOORS);
    dir.run_ok("sweep fight.toml --vary luck=0.5,1 -n 100 --best heroes --out out");
    let best = Scenario::load(dir.path("fight.toml")).unwrap().best("heroes");
    let sweep = best.sweep(&[Knob::new("luck", [0.5, 1.0])], &Options::new().battles(100)).unwrap();
    assert_tables_are_files(sweep.table_names(), |name| sweep.table(name), &dir);
}

#[test]
fn a_precision_that_is_not_reached_is_a_warning() {
    for (precision, is_missed) in [(0.001, true), (0.1, false)] {
        let options = Options::new().battles(2_000).precision(precision);
        let run = fight("").run(&options).unwrap();
        let sweep = fight("").sweep(&[Knob::new("spare", [1, 2])], &options).unwrap();
        for warnings in [run.warnings(), sweep.warnings()] {
            assert_eq!(warnings.iter().any(|warning| warning.contains("not reached")), is_missed);
        }
    }
}

#[test]
fn a_comparison_has_the_table_of_the_command() {
    let dir = fight_dir("");
    dir.run_ok("compare fight.toml --set units.goblin.hp=40 -n 2000 --out out");
    let before = fight("");
    let comparison =
        before.compare(&before.set("units.goblin.hp", 40), &Options::new().battles(2_000)).unwrap();
    assert_eq!(comparison.table().to_csv(), dir.read("out/differences.csv"));
    let wins = comparison.difference(WIN_RATE).unwrap();
    assert!(wins.is_significant && wins.after < wins.before && comparison.moved().contains(&wins));
    assert!(comparison.to_string().contains("The win rate of heroes falls"));
}

#[test]
fn only_a_check_that_is_decided_passes() {
    let verdict = |band: &str, options: Options| {
        let check = fight(&format!("expect.'{WIN_RATE}' = {band}")).check(&options).unwrap();
        assert_eq!(check.passed(), check.verdict() == Verdict::Passed);
        assert_eq!(check.table().column("verdict").unwrap(), [Cell::Text(check.verdict().to_string())]);
        check.verdict()
    };
    assert_eq!(verdict("[0.6, 1]", Options::new()), Verdict::Passed);
    assert_eq!(verdict("[0, 0.5]", Options::new()), Verdict::Failed);
    assert_eq!(verdict("[0.6, 1]", Options::new().battles(3)), Verdict::Undecided);
    assert_eq!(fight("").check(&Options::new()).unwrap().verdict(), Verdict::Undecided);
}

#[test]
fn a_baseline_of_several_files_guards_each_of_them() {
    let dir = fight_dir(ENCOUNTERS);
    dir.write("other.toml", format!("{TEAMS}{SLASH}"));
    dir.run_ok("check fight.toml other.toml --baseline kept --update -n 3000");
    let options = Options::new().baseline(dir.path("kept")).resolution(0.2).guard("win_rates.*");
    let verdict = |scenario: Scenario| scenario.check(&options).unwrap().verdict();
    assert_eq!(verdict(fight(ENCOUNTERS)), Verdict::Passed);
    assert_eq!(verdict(fight(ENCOUNTERS).set("units.knight.hp", 90)), Verdict::Failed);
    assert_eq!(verdict(fight("encounters = [{ name = 'weak', units.goblin.hp = 5 }]")), Verdict::Undecided);
}

#[test]
fn a_string_includes_files_from_beside_its_path() {
    let dir = fight_dir("");
    let scenario = Scenario::from_toml_at("include = ['fight.toml']", dir.path("absent.toml")).unwrap();
    std::fs::remove_file(dir.path("fight.toml")).unwrap();
    assert_eq!(scenario.run(&Options::new().battles(9)).unwrap().battles(), 9);
}

#[test]
fn a_text_is_set_as_a_text_whatever_it_looks_like() {
    for label in ["12", "true", "[a]", " x ", "say \"hi\"", "a=b # c"] {
        let results = fight("").set("units.knight.label", label).run(&Options::new().battles(1)).unwrap();
        assert_eq!(
            results.table("units").unwrap().column("label").unwrap()[0],
            Cell::Text(label.trim().into())
        );
    }
}

#[test]
fn an_error_has_its_kind_its_place_and_its_remedy() {
    let error =
        Scenario::from_toml(&format!("{TEAMS}moves.slash = {{ damage = 3, weigt = 2 }}")).unwrap_err();
    let problem = &error.problems()[0];
    assert_eq!((problem.file.as_deref(), problem.line), (Some("scenario.toml"), Some(4)));
    assert_eq!(problem.remedy, "did you mean `weight`?");

    let few = || Options::new().battles(20);
    let slip = fight("").set("units.gobln.hp", 3).validate().unwrap_err();
    assert_eq!(
        (&slip.problems()[0].file, slip.problems()[0].key.as_deref()),
        (&None, Some("units.gobln.hp"))
    );
    assert_error(Scenario::load("absent.toml"), ErrorKind::Input, "cannot read absent.toml");
    assert_error(fight("").set("units.knight.hp", f64::NAN).run(&few()), ErrorKind::Input, "units.knight.hp");
    assert_error(
        fight("").set("moves.slash.damage", "1 / (d2 - 1)").run(&few()),
        ErrorKind::Battle,
        "in battle",
    );
    assert_error(fight("").encounter("none").run(&few()), ErrorKind::Input, "no encounter `none`");
    assert_error(fight("").run(&Options::new().battles(0)), ErrorKind::Input, "`battles` cannot be 0");
    assert_error(fight("").run(&few().precision(f64::NAN)), ErrorKind::Input, "`precision` cannot be");
    assert_error(
        fight("").run(&few().baseline("kept")),
        ErrorKind::Input,
        "no use for the option `baseline`",
    );
    assert_error(fight("").sweep(&[Knob::new("spare", 0..)], &few()), ErrorKind::Input, "than the limit");
    assert_error(fight("").sweep(&[Knob::new("spare", 0..0)], &few()), ErrorKind::Input, "has no values");
    let results = fight("moves.idle.damage = 1").run(&few().only_where("round > 99")).unwrap();
    assert_error(results.figure(WIN_RATE), ErrorKind::NoValue, "never happened");
    assert_error(results.table("move"), ErrorKind::Input, "did you mean `moves`?");
    assert!(results.warnings()[0].contains("idle"), "{:?}", results.warnings());
}

#[test]
fn progress_counts_up_to_its_total() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let options = Options::new().battles(500).on_progress(move |progress| log.lock().unwrap().push(progress));
    fight("").run(&options).unwrap();
    let seen = seen.lock().unwrap();
    assert!(seen.len() > 2 && seen.is_sorted_by_key(|progress| progress.done));
    assert_eq!(seen.last().map(|last| (last.done, last.total)), Some((500, Some(500))));
}

#[test]
fn every_call_can_be_cancelled_on_every_engine() {
    let scenario = fight(&format!("expect.'{WIN_RATE}' = 0.5"));
    let engines = [Engine::Interpreter, Engine::Native];
    for engine in &engines[..ENGINES.len()] {
        let options = || {
            let cancel = Cancel::new();
            let endless = Options::new().battles(1 << 40).engine(*engine).cancel_with(&cancel);
            endless.on_progress(move |progress| {
                if progress.done > 0 {
                    cancel.cancel()
                }
            })
        };
        let errors = [
            scenario.run(&options()).err(),
            scenario.sweep(&[Knob::new("spare", 1..=3)], &options()).err(),
            scenario.compare(&scenario.set("spare", 2), &options()).err(),
            scenario.check(&options()).err(),
            scenario.solve(&options()).err(),
        ];
        assert_eq!(errors.map(|error| error.map(|error| error.kind())), [Some(ErrorKind::Cancelled); 5]);
    }
}

#[test]
fn a_deep_scenario_needs_no_stack_of_its_caller() {
    let deep = || {
        let formula = format!("{}1{}", "(1 + ".repeat(50), ")".repeat(50));
        // A trigger does not set itself off, so a chain of 900 takes four triggers on each of 225 units.
        let triggers = (0..4).map(|id| format!("triggers.t{id} = {{ on = 'link', do = 'pass_on()' }}\n"));
        let rules = "vars = { ids = 0, depth = 0, deepest = 0 }
            units.orc = { hp = 1, stats.id = 0, triggers = ['t0', 't1', 't2', 't3'] }
            functions.next.value = 'front(monsters where it.id == mod(self.id + 1, 225))'
            functions.pass_on.do = 'depth += 1; deepest = max(deepest, depth); if deepest < 900 { emit(next(), link, 1) }; depth -= 1'
            rules = { max_rounds = 0, events = ['link'] }";
        let text = format!(
            "{TEAMS}{SLASH}\n{}{rules}\nmetrics.n = 'deepest + {formula}'",
            String::from_iter(triggers)
        );
        let scenario = Scenario::from_toml(&text.replace("[\"goblin\"]", "[{ unit = 'orc', count = 225 }]"))
            .unwrap()
            .set(
                "rules.on.battle_start",
                "for v in monsters { v.id = ids; ids += 1 }; emit(front(monsters), link, 1)",
            );
        scenario.run(&Options::new().battles(1)).unwrap().figure("metrics.n.mean").unwrap().value
    };
    assert_eq!(std::thread::Builder::new().stack_size(128 << 10).spawn(deep).unwrap().join().unwrap(), 951.0);
}

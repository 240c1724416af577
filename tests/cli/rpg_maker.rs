//! An RPG Maker project, read as it is.

use serde_json::{Value, json};

use super::running::Running;
use super::*;

const PROJECT: &str = "scenarios/lantern";

/// Returns a folder with a copy of the shipped project, and the `balance.toml` that `init` writes for it.
fn lantern() -> Workdir {
    let dir = Workdir::new();
    docs::copy(PROJECT, &dir);
    dir.run_ok("init balance.toml --from scenarios/lantern");
    dir
}

impl Workdir {
    fn edit_data(&self, file: &str, edit: impl FnOnce(&mut Value)) {
        let path = format!("{PROJECT}/data/{file}.json");
        let mut data = serde_json::from_str(&self.read(&path)).unwrap();
        edit(&mut data);
        self.write(&path, data.to_string());
    }

    fn add_to_balance(&self, text: &str) {
        self.write("balance.toml", self.read("balance.toml") + text);
    }

    /// Returns the mean of a metric in one encounter.
    fn mean_in(&self, encounter: &str, metric: &str, column: &str) -> f64 {
        let rows = self.rows("out/metrics.csv");
        let row =
            rows.iter().find(|row| row[0] == format!("balance/{encounter}") && row[1] == metric).unwrap();
        row[rows[0].iter().position(|name| name == column).unwrap()].parse().unwrap()
    }
}

/// Holds each row of a file of the real engine's figures to ours. Among 60 figures that agree, one is 4 standard errors
/// off less than once in 250 times.
#[cfg(feature = "native")]
fn assert_agrees_with_the_engine(dir: &Workdir, reference: &str) {
    let battles: f64 = long::choose(1_000.0, 20_000.0);
    dir.add_to_balance("[metrics]\nwon = 'won(party)'\nhp_left = 'sum(party, floor(it.hp))'\n");
    let mut rows = csv::Reader::from_path(project_path(reference)).unwrap();
    let rows: Vec<BTreeMap<String, String>> = rows.deserialize().map(Result::unwrap).collect();
    assert!(rows.len() >= 10);
    for level in std::collections::BTreeSet::from_iter(rows.iter().map(|row| &row["level"])) {
        dir.run_ok(&format!("run balance.toml -n {battles} --set level={level} --out out"));
        for row in rows.iter().filter(|row| row["level"] == *level) {
            let troop = row["troop"].replace(' ', "_");
            for (metric, column) in
                [("won", "win_rate"), ("rounds", "turns_mean"), ("hp_left", "hp_left_mean")]
            {
                let [theirs, their_battles] =
                    [column, "battles"].map(|column| row[column].parse::<f64>().unwrap());
                let [ours, sd] = ["mean", "sd"].map(|column| dir.mean_in(&troop, metric, column));
                let error = sd * (1.0 / battles + 1.0 / their_battles).sqrt();
                assert!(
                    (ours - theirs).abs() < 4.0 * error,
                    "{troop}, level {level}: {metric} is {ours}, not {theirs}"
                );
            }
        }
    }
}

#[test]
#[cfg(feature = "native")]
fn every_troop_agrees_with_the_engine_of_mv() {
    assert_agrees_with_the_engine(&lantern(), "tests/rpg_maker/lantern_mv.csv");
}

#[test]
#[cfg(feature = "native")]
fn every_troop_agrees_with_the_engine_of_mz() {
    let dir = lantern();
    dir.edit_data("System", |system| system["battleSystem"] = 0.into());
    assert_agrees_with_the_engine(&dir, "tests/rpg_maker/lantern_mz.csv");
}

#[test]
fn the_scenario_is_a_screenful_whose_examples_all_work() {
    let dir = lantern();
    let text = dir.read("balance.toml");
    assert!(text.lines().count() <= 40 && text.contains("level = 6"), "{text}");
    let (head, examples) = text.split_once("to try it.\n").unwrap();
    let examples = String::from_iter(examples.lines().map(|line| format!("{}\n", &line[1..])));
    dir.write("balance.toml", format!("{head}\n{examples}"));
    dir.run_on_each_engine(&["run", "balance.toml", "-n", "20", "--encounter", "soot_mites"]);
    dir.run_ok("show balance.toml units.soot_mite.hp").saying("500");
}

#[test]
fn troops_are_named_as_in_the_editor_and_are_read_afresh() {
    let dir = lantern();
    dir.edit_data("Troops", |troops| troops[2]["name"] = "Soot Mites".into());
    dir.run_ok("run balance.toml -n 1 --out out");
    let names = dir.column("out/encounters.csv", "encounter");
    assert_eq!(names[..3], ["soot_mites_1", "soot_mites_2", "chimney_choir"]);
    assert_eq!(names.len(), 10);
}

#[test]
fn a_save_in_the_editor_is_run_by_watch() {
    let dir = lantern();
    let running =
        &mut Running::start(&dir, "run balance.toml -n 40 --encounter soot_mites --watch --out out");
    running.wait_until(|command| command.output().contains("Watching for a save"));
    let save = || dir.edit_data("Enemies", |enemies| enemies[1]["params"][0] = 99_999.into());
    assert!(watch::after(running, save, "party falls from").contains("Enemies.json was saved"));
}

#[test]
fn an_encounter_has_its_own_party_level_equipment_and_items() {
    let dir = lantern();
    dir.add_to_balance(
        r#"
[metrics]
size = "count(roster(party))"
level = "orvelk.level"
weapons = "orvelk.snuffer_maul + 10 * orvelk.hot_shears"

[[encounters]]
name = "wax_chapel"
level = 20
teams.party.units = ["orvelk", "hulmow"]
teams.party.items = { honey_tallow = 1 }
teams.party.player.skill = "random"
units.orvelk.statuses = ["hot_shears"]
"#,
    );
    dir.run_ok("run balance.toml -n 30 --encounter soot_mites,wax_chapel --out out");
    let setting =
        |encounter| ["size", "level", "weapons"].map(|metric| dir.mean_in(encounter, metric, "mean"));
    assert_eq!([setting("soot_mites"), setting("wax_chapel")], [[4.0, 6.0, 1.0], [2.0, 20.0, 10.0]]);
    let uses = |encounter: &str, name: &str| -> f64 {
        let rows = dir.rows("out/moves.csv").into_iter();
        let rows = rows.filter(|row| row[0].ends_with(encounter) && row[1] == "party" && row[3] == name);
        rows.map(|row| row[4].parse::<f64>().unwrap()).sum()
    };
    // Auto-battle never guards. A player may, and has one item in each battle.
    assert!(uses("soot_mites", "brace") == 0.0 && uses("wax_chapel", "brace") > 0.0);
    assert!((1.0..=30.0).contains(&uses("wax_chapel", "honey_tallow")));
}

#[test]
fn formulas_give_what_javascript_gives() {
    // Orvelk is `a`, at level 6. `b` is a Soot Mite, which has 900 hp, an attack of 74 and a defence of 22.
    let cases = [
        ("b.atk * 4 - b.def * 2", 252.0),
        ("b.hp > 500 && a.level >= 6 ? b.mhp / 4 : 1", 225.0),
        ("Math.round(-2.5) + Math.floor(b.def / 4) + Math.pow(2, 3) + 2 ** 3 ** 0", 13.0),
        ("-7 % 4 + 10", 7.0),
        ("var x = b.def; if (x > 20) { x *= 2 } else x = 0; x + 1", 45.0),
        ("(0 || 5) + (3 && 4) + !0 + (1 < 2)", 11.0),
        ("b.isStateAffected(4) ? 1 : b.elementRate(2) * 100", 200.0),
        // An enemy has no level, and a variable that nothing has set is undefined, so both of these are NaN.
        ("b.level + 50", 0.0),
        ("v[19] + 50", 0.0),
        ("(v[19] || 3) + $gameVariables.value(19)", 3.0),
        ("a.level.clamp(10, 20) // the least", 10.0),
    ];
    let dir = lantern();
    dir.edit_data("Skills", |skills| {
        for (at, (formula, _)) in cases.iter().enumerate() {
            let mut skill = skills[1].clone();
            skill["name"] = format!("Case {at}").into();
            skill["damage"]["formula"] = (*formula).into();
            skills.as_array_mut().unwrap().push(skill);
        }
    });
    let metric = |at| format!("metrics.case_{at} = 'case_{at}_formula(orvelk, front(troop))'\n");
    let metrics = String::from_iter((0..cases.len()).map(metric));
    dir.edit("balance.toml", "[rpg_maker]", &format!("rules.max_rounds = 0\n{metrics}[rpg_maker]"));
    dir.run_ok("run balance.toml -n 1 --encounter soot_mites --out out");
    for (at, (formula, value)) in cases.iter().enumerate() {
        assert_eq!(dir.mean_in("soot_mites", &format!("case_{at}"), "mean"), *value, "{formula}");
    }
}

#[test]
fn what_is_not_modelled_is_listed_once_and_marks_its_encounters_in_the_reports() {
    let dir = lantern();
    dir.edit_data("Enemies", |enemies| {
        [1, 2].into_iter().for_each(|id| enemies[id]["note"] = "<Thorns: 5>".into())
    });
    dir.edit_data("Skills", |skills| {
        skills[39]["damage"]["type"] = 1.into();
        skills[39]["damage"]["formula"] = "a.customPower(b)".into();
    });
    dir.edit_data("Troops", |troops| {
        troops[9]["pages"][0]["list"][0] = json!({ "code": 355, "indent": 0, "parameters": ["boom()"] })
    });
    let err = dir.run_ok("run balance.toml -n 1 --out out").err;
    for words in ["note tags", "a damage formula with `a.customPower()`", "the event command Script"] {
        assert_eq!(err.matches(words).count(), 1, "{words}: {err}");
    }
    assert!(
        err.contains("units.flitterjack, units.soot_mite") && err.contains("soot_mites, attic_flitters"),
        "{err}"
    );
    let marked = || {
        let [names, labels] = ["encounter", "label"].map(|column| dir.column("out/encounters.csv", column));
        Vec::from_iter(
            names.into_iter().zip(labels).filter(|(_, label)| label.starts_with('≈')).map(|(name, _)| name),
        )
    };
    assert_eq!(marked(), ["soot_mites", "attic_flitters", "wick_moth", "cellar_ambush"]);
    assert!(dir.read("out/report.html").contains("≈ wick moth"));
    assert!(dir.column("out/caveats.csv", "record").contains(&"moves.ash_breath".into()));

    dir.add_to_balance("[units.flitterjack]\ncaveats = []\n");
    dir.run_ok("run balance.toml -n 1 --encounter soot_mites,attic_flitters --out out");
    assert_eq!(marked(), ["soot_mites"]);
}

#[test]
fn plugins_that_touch_battles_and_time_progress_mark_every_encounter() {
    let dir = lantern();
    let plugin = |name, status| json!({ "name": name, "status": status, "parameters": {} });
    let plugins = json!([plugin("Combos", true), plugin("Title", true), plugin("Unused", false)]);
    dir.write(&format!("{PROJECT}/js/plugins.js"), format!("// Generated\nvar $plugins =\n{plugins};\n"));
    dir.write(&format!("{PROJECT}/js/plugins/Combos.js"), "Game_Action.prototype.apply = null;");
    dir.write(&format!("{PROJECT}/js/plugins/Title.js"), "Scene_Title.prototype.start = null;");
    dir.edit_data("System", |system| system["battleSystem"] = 1.into());
    let output =
        dir.run_ok("validate balance.toml").saying("time-progress battles").saying("Every fight is marked");
    assert!(output.err.contains("may change a battle: Combos\n"), "{}", output.err);
}

#[test]
fn a_missing_or_damaged_file_is_named() {
    let dir = lantern();
    let path = format!("{PROJECT}/data/Skills.json");
    let whole = dir.read(&path);
    dir.write(&path, format!("\u{feff}{}", whole.replace('\n', "\r\n")));
    dir.run_ok("validate balance.toml --encounter soot_mites");
    for damaged in [&whole[..whole.len() / 2], "", "{}", "[null, 3]"] {
        dir.write(&path, damaged);
        dir.run("run balance.toml").saying("Skills.json").assert_refused("it is damaged");
    }
    std::fs::remove_file(dir.path(&path)).unwrap();
    dir.run("run balance.toml").assert_refused("Skills.json");
    dir.run("init other.toml --from scenarios").assert_refused("is no RPG Maker project");
    assert!(!dir.path("other.toml").exists());
}

#[test]
fn in_a_dungeon_the_party_gains_levels_heals_itself_and_stays_poisoned() {
    let dir = lantern();
    dir.edit_data("Map001", |map| {
        map["encounterList"] = json!([{ "troopId": 1, "weight": 1, "regionSet": [] }])
    });
    dir.edit_data("Enemies", |enemies| {
        enemies[1]["params"][0] = 200.into();
        enemies[1]["exp"] = 400.into();
    });
    // The level of an encounter played alone has no say in a dungeon.
    dir.add_to_balance("[[encounters]]\nname = 'soot_mites'\nlevel = 50\n");
    dir.edit(
        "dungeons/lamp_house.toml",
        "[params]",
        "[campaign.metrics]\nmost_hp = 'orvelk.max_hp'\n[params]",
    );
    let after = |name: &str, battle: &str| dir.number("out/by_battle.csv", &[name, battle], "mean");
    let run = |heal_below: &str| {
        dir.run_ok(&format!("run dungeons/lamp_house.toml -n 40 --set battles_to_exit=3 --set heal_below={heal_below} --out out"));
        [after("party.hp", "1"), after("party.mp", "1")]
    };
    let [unhealed, healed] = [run("0"), run("1")];
    assert!(healed[0] > unhealed[0] && healed[1] < unhealed[1], "{healed:?} {unhealed:?}");
    assert!(after("party.sootsick", "1") > 0.0);
    assert!(
        (25.0..60.0).contains(&after("party.level", "1"))
            && after("party.level", "3") > after("party.level", "1")
    );
    // At level 6 Orvelk has 520 from his class, and 20 from his equipment.
    assert!(dir.number("out/metrics.csv", &["most_hp"], "mean") > 540.0);
}

#[test]
fn a_change_that_names_no_record_is_pointed_out() {
    let dir = lantern();
    dir.add_to_balance("[units.great_lmap]\nhp = 5\n");
    dir.run_ok("validate balance.toml")
        .saying("the project has no actor or enemy `great_lmap`")
        .saying("`great_lamp`?");
    dir.add_to_balance("[[encounters]]\nname = 'Soot Mites'\nlevel = 5\n");
    dir.run("validate balance.toml")
        .saying("`soot_mites`?")
        .assert_refused("the project has no troop `Soot Mites`");
    for command in ["run", "show"] {
        dir.run(&format!("{command} {PROJECT}")).assert_refused("skirmish init balance.toml --from");
    }
}

//! Measures the shipped RPG Maker project, and a large one that is made from copies of its records.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::timing::*;

const SKILLS: usize = 300;
const STATES: usize = 50;
const ENEMIES: usize = 150;
/// One of the shipped troops has no members.
const TROOPS: usize = 201;

/// Writes the scenario for a project, and returns its path.
fn scenario_for(project: &Path, name: &str) -> PathBuf {
    let file = scratch(name).join("balance.toml");
    _ = std::fs::remove_dir_all(scratch(name));
    time(Command::new(env!("CARGO_BIN_EXE_skirmish")).arg("init").arg(&file).arg("--from").arg(project));
    file
}

pub fn shipped() {
    const BATTLES: u64 = 50_000;
    let file = scenario_for(&Path::new(ROOT).join("scenarios/lantern"), "lantern");
    let cpu = Spread::repeat(3, || skirmish("run", &file, BATTLES, &["--threads", "1"]).cpu).median();
    println!(
        "  lantern, {BATTLES} battles of each of 10 troops: {:.0} battles a second",
        10.0 * BATTLES as f64 / cpu
    );
}

/// Adds changed copies of the records from `first` on, up to the id `last`. `change` is given a number that differs.
fn grow(records: &mut Value, first: usize, last: usize, change: impl Fn(&mut Value, usize)) {
    let records = records.as_array_mut().unwrap();
    let models = Vec::from_iter(records[first..].iter().filter(|record| record["name"] != "").cloned());
    for id in records.len()..=last {
        let mut record = models[id % models.len()].clone();
        record["name"] = format!("{} {id}", record["name"].as_str().unwrap()).into();
        change(&mut record, id * 7919);
        records.push(record);
    }
}

fn items(list: &mut Value) -> impl Iterator<Item = (usize, &mut Value)> {
    list.as_array_mut().into_iter().flatten().enumerate()
}

fn large_project() -> PathBuf {
    let folder = scratch("large_project/data");
    std::fs::create_dir_all(&folder).unwrap();
    let new_skill = |number: usize| 43 + number % (SKILLS - 42);
    let new_state = |number: usize| 14 + number % (STATES - 13);
    for file in Path::new(ROOT).join("scenarios/lantern/data").read_dir().unwrap().map(Result::unwrap) {
        let mut data: Value = serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap();
        match file.path().file_stem().unwrap().to_str().unwrap() {
            "States" => grow(&mut data, 4, STATES, |_, _| {}),
            "Weapons" | "Armors" | "Items" => grow(&mut data, 1, 60, |_, _| {}),
            "Skills" => grow(&mut data, 5, SKILLS, |skill, number| {
                let adds_state = |effect: &Value| effect["code"] == 21 && effect["dataId"].as_u64() > Some(2);
                for (_, effect) in items(&mut skill["effects"]).filter(|(_, effect)| adds_state(effect)) {
                    effect["dataId"] = new_state(number).into();
                }
            }),
            "Enemies" => grow(&mut data, 1, ENEMIES, |enemy, number| {
                items(&mut enemy["actions"])
                    .skip(1)
                    .for_each(|(at, action)| action["skillId"] = new_skill(number + 31 * at).into());
                enemy["traits"]
                    .as_array_mut()
                    .unwrap()
                    .push(json!({ "code": 13, "dataId": new_state(number), "value": 0.5 }));
            }),
            "Troops" => grow(&mut data, 1, TROOPS, |troop, number| {
                items(&mut troop["members"]).for_each(|(at, member)| {
                    member["enemyId"] = (29 + (number + 17 * at) % (ENEMIES - 28)).into()
                });
            }),
            "Classes" => {
                for (id, class) in items(&mut data).skip(1) {
                    let learning =
                        |level: usize| json!({ "level": level, "skillId": new_skill(61 * id + level) });
                    class["learnings"].as_array_mut().unwrap().extend((3..60).step_by(3).map(learning));
                }
            }
            _ => {}
        }
        std::fs::write(folder.join(file.file_name()), data.to_string()).unwrap();
    }
    folder
}

pub fn large() {
    let file = scenario_for(&large_project(), "large");
    let first_table = || {
        time(
            Command::new(env!("CARGO_BIN_EXE_skirmish"))
                .arg("run")
                .arg(&file)
                .arg("--out")
                .arg(scratch("reports")),
        )
    };
    let cpu = Spread::repeat(3, || first_table().cpu).median();
    println!(
        "  200 troops and {SKILLS} skills: {cpu:.1} s of CPU, at most {:.0} MB",
        children().1 as f64 / 1024.0
    );
}

//! Scenarios whose figures were worked out without the engine, and scenarios that must be refused.

use super::*;

fn assert_figures_hold(folder: &str, native_battles: &str) {
    for (engine, battles) in ENGINES.iter().zip(["300", native_battles]) {
        let checked = Desk::new()
            .skirmish(&["check", &project(folder), "-n", battles, "--engine", engine])
            .with_status(0);
        assert_eq!(checked.scenarios_checked(), toml_files(folder).len());
    }
}

#[test]
fn the_core_of_the_format() {
    assert_figures_hold("tests/cases", "200k");
}

#[test]
fn the_additions_to_the_format() {
    assert_figures_hold("tests/additions", "50k");
}

#[test]
fn the_rules_of_the_holograms() {
    assert_figures_hold("tests/systems/holograms", "50k");
}

#[test]
fn the_rules_of_the_combat_tree() {
    assert_figures_hold("tests/systems/combat_tree", "20k");
}

#[test]
fn the_rules_of_pet_battles() {
    assert_figures_hold("tests/systems/pet_battle", "20k");
}

#[test]
fn fights_of_other_genres() {
    assert_figures_hold("tests/genres", "20k");
}

#[test]
fn players_and_campaigns() {
    assert_figures_hold("tests/campaigns", "20k");
}

#[test]
fn the_rules_of_team_fights() {
    assert_figures_hold("tests/systems/team_fight", "20k");
}

#[test]
fn the_rules_of_game_over() {
    assert_figures_hold("tests/systems/game_over", "20k");
}

#[test]
fn the_shipped_scenarios_raise_no_warning_and_play_alike_on_both_engines() {
    let (desk, folder) = (Desk::new(), project("scenarios"));
    assert_eq!(desk.skirmish(&["validate", &folder]).with_status(0).err, "");
    for engine in ENGINES {
        desk.skirmish(&["run", &folder, "-n", "3", "--engine", engine, "--out", engine]).with_status(0);
        assert!(desk.files(engine) == desk.files(ENGINES[0]));
    }
}

#[test]
#[cfg(feature = "native")]
fn the_shipped_scenarios_are_as_they_expect() {
    let checked = Desk::new().skirmish(&["check", &project("scenarios")]).with_status(0);
    let fights =
        |file: &String| std::fs::read_to_string(file).unwrap().matches("\n[[encounters]]").count().max(1);
    assert_eq!(
        checked.out.lines().filter(|line| line.starts_with("ok")).count(),
        toml_files("scenarios").iter().map(fights).sum::<usize>()
    );
}

#[test]
fn each_invalid_file_is_refused_with_its_word_a_line_and_a_remedy() {
    let desk = Desk::new();
    for file in ["cases", "additions", "campaigns"]
        .iter()
        .flat_map(|folder| toml_files(&format!("tests/{folder}/invalid")))
    {
        let text = std::fs::read_to_string(&file).unwrap();
        let word = text.lines().next().unwrap().strip_prefix("# error: ").unwrap();
        let err = desk.skirmish(&["run", &file, "-n", "100"]).with_status(2).err;
        // The word must be in what we say, and not only in the line that we show.
        let ours = err
            .lines()
            .filter(|line| line.starts_with("error") || line.contains("^ in ") || line.contains("= help"));
        assert!(
            ours.collect::<String>().contains(word) && err.contains(".toml:") && err.contains("= help"),
            "{file}:\n{err}"
        );
    }
    assert!(!desk.path("reports").exists());
}

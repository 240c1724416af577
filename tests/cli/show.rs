//! `show`, and that what it prints plays as the original does.

use super::*;

const SLASH: &str = "moves.slash.damage = \"1d6\"";

impl Workdir {
    /// Saves what `show` prints, in a folder that has no other file.
    fn show_as(&self, name: &str, arguments: &[&str]) -> String {
        let shown = self.run_args(&[&["show"], arguments].concat()).with_status(0).out;
        self.write(name, &shown);
        shown
    }

    /// Returns the CSV files that a command writes.
    fn figures(&self, arguments: &[&str]) -> BTreeMap<String, String> {
        self.run_args(&[arguments, &["--out", "out"]].concat()).with_status(0);
        let mut files = self.files("out");
        std::fs::remove_dir_all(self.path("out")).unwrap();
        files.retain(|name, _| name.ends_with(".csv"));
        assert!(files.contains_key("win_rates.csv"));
        files
    }
}

/// A quick run takes one file in `one_in`.
fn assert_round_trips(folders: &[&str], one_in: usize) {
    for folder in folders {
        let dir = Workdir::new();
        let mut files = toml_files(folder);
        files.retain(|file| {
            *folder == "scenarios" || std::fs::read_to_string(file).unwrap().contains("include")
        });
        let files = long::sample(files, one_in);
        for (at, file) in files.iter().enumerate() {
            dir.show_as(&format!("standalone/{at:03}.toml"), &[file, "--standalone"]);
            dir.show_as(&format!("resolved/{at:03}.toml"), &[file]);
        }
        let played = |paths: &[&str]| dir.figures(&[&["run", "-n", "1"], paths].concat());
        if !files.is_empty() {
            let original = played(&files.iter().map(String::as_str).collect::<Vec<_>>());
            assert!(played(&["standalone"]) == original && played(&["resolved"]) == original, "{folder}");
        }
    }
}

#[test]
fn the_shipped_scenarios_round_trip() {
    assert_round_trips(&["scenarios"], 7);
}

#[test]
fn the_cases_with_an_include_round_trip() {
    assert_round_trips(&["tests/cases", "tests/additions", "tests/campaigns"], 6);
}

#[test]
fn the_tests_of_the_shipped_systems_round_trip() {
    for system in Path::new(&project_path("tests/systems")).read_dir().unwrap() {
        assert_round_trips(&[&format!("tests/systems/{}", system.unwrap().file_name().display())], 50);
    }
}

#[test]
fn a_standalone_file_takes_overrides_as_the_original_does() {
    let dir = Workdir::new();
    dir.write("orcs.csv", "name,like,stats.atk\norc,goblin,2\n");
    dir.write(
        "library.toml",
        r#"params.spare = 1
        moves.slash = { target = "foes", do = "let power = d6 + self.atk; damage(target, power)" }
        units.goblin = { hp = 20, moves = ["slash"] }
        variants.tough."units.knight.hp+" = 7"#,
    );
    dir.write(
        "fight.toml",
        r#"include = ["library.toml"]
        sheets = [{ file = "orcs.csv", into = "units" }]
        teams = [{ name = "heroes", units = ["knight"] }, { name = "monsters", units = ["orc"] }]
        params.power = 1
        units.knight = { hp = 30, moves = ["slash"], stats.atk = "power" }
        [variants.tough]
        units.knight.hp = 10
        "units.*.hp*" = 2
        units.goblin.hp = 5
        [variants.easy]
        power = 4"#,
    );
    let shown = dir.show_as("away/other.toml", &["fight.toml", "--standalone"]);
    assert_eq!(dir.run("validate away").with_status(0).err, "");
    assert_eq!(dir.run("show away/other.toml --standalone").out, shown);
    for command in [
        "run --variant tough",
        "run --set units.goblin.hp=3",
        "sweep --vary units.goblin.hp=5,40 --vary variant=base,tough,easy",
    ] {
        let words: Vec<_> = command.split(' ').collect();
        let [original, copy] = ["fight.toml", "away/other.toml"]
            .map(|file| dir.figures(&[&words[..], &[file, "-n", "200"]].concat()));
        assert_eq!(original, copy, "{command}");
    }
}

#[test]
fn overrides_are_written_in_even_one_whose_local_hides_a_name() {
    let dir = Workdir::with_fight(&format!("{SLASH}\nvariants.hard.units.goblin.hp = 40"));
    let overrides = ["--variant", "hard", "--set", "moves.slash.do=let knight = d4; damage(target, knight)"];
    let shown = dir.show_as("copy.toml", &[&["fight.toml"], &overrides[..]].concat());
    assert!(!shown.contains("variants"));
    assert_eq!(
        dir.figures(&["run", "copy.toml", "-n", "200"]),
        dir.figures(&[&["run", "fight.toml", "-n", "200"], &overrides[..]].concat())
    );
    assert!(!dir.run("show fight.toml --set moves.slash.damage=2d6").with_status(0).out.contains("joined"));
}

#[test]
fn what_a_stage_changes_in_a_parent_still_reaches_its_heirs() {
    let dir = Workdir::with_fight(&format!(
        r#"{SLASH}
        units.orc.like = "goblin"
        campaign.start = "cave"
        [stages.cave]
        teams.monsters.units = ["orc"]
        units.goblin.hp = 3
        next = "finish(done)""#
    ));
    dir.show_as("copy.toml", &["fight.toml"]);
    let [original, copy] = ["fight.toml", "copy.toml"].map(|file| dir.figures(&["run", file, "-n", "50"]));
    assert_eq!(original, copy);
}

#[test]
fn a_path_picks_one_part() {
    let dir = Workdir::with_fight(&format!(
        "{SLASH}\nunits.orc = {{ like = \"goblin\", turns = \"rage\" }}\nparams.rage = 2"
    ));
    let part = |path: &str| dir.run(&format!("show fight.toml {path}")).with_status(0).out;
    assert_eq!(
        part("units.orc --set units.goblin.hp=9"),
        "[units.orc]\nmoves = [\"slash\"]\nlike = \"goblin\"\nturns = \"rage\"\nhp = 9\n"
    );
    assert_eq!(part("teams.heroes"), "[[teams]]\nname = \"heroes\"\nunits = [\"knight\"]\n");
    assert_eq!(part("rage"), "[params]\nrage = 2\n");
    assert_eq!(part("moves"), "[moves.slash]\ndamage = \"1d6\"\n");
    assert_eq!(part("units.*.turns"), "[units.orc]\nturns = \"rage\"\n");
    dir.run("show fight.toml units.gobin").assert_refused("did you mean `goblin`?");
    dir.run("show fight.toml raeg").assert_refused("did you mean `rage`?");
    dir.run("show fight.toml units.orc.hp.x").assert_refused("has no `units.orc.hp.x`");
    dir.run("show fight.toml --set units.orc.hpp=3").assert_refused("did you mean `hp`?");
}

#[test]
fn scripts_stay_readable_and_any_text_or_number_reads_back() {
    let dir = Workdir::with_fight(
        r#"description = "\u001b[2J \u009b \u007f \u202e \r \\ \"\"\"\" é\n\ttwo\""
moves.slash = { damage = 0.1, after = "if chance(50%) {\n    heal(self, 1e-7)\n}" }
metrics = { tiny = 1e-300, huge = 1e99, "größe" = -3 }
variants."a\u001bb\n".description = "\n"
expect."metrics.rounds.mean" = [-inf, inf]"#,
    );
    let shown = dir.show_as("copy.toml", &["fight.toml", "--standalone"]);
    assert!(shown.contains("after = \"\"\"\nif chance(50%) {\n    heal(self, 1e-7)\n}\"\"\"\n"), "{shown}");
    assert!(!shown.contains(|c: char| c == '\u{202e}' || c.is_control() && !"\n\t".contains(c)));
    let [mut original, copy]: [toml::Table; 2] = ["fight.toml", "copy.toml"]
        .map(|file| std::fs::read_to_string(dir.path(file)).unwrap().parse().unwrap());
    original.insert("name".into(), "fight".into());
    assert_eq!(original, copy);
}

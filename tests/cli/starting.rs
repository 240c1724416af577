//! `init`, `schema` and `completions`.

use serde_json::Value;

use super::*;

/// Every file under a folder, however deep.
fn all_files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { all_files(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

#[test]
fn each_shipped_scenario_is_a_template_and_all_can_share_a_folder() {
    let dir = Workdir::new();
    let listed = dir.run("init --list").with_status(0).out;
    for shipped in toml_files("scenarios") {
        let name = Path::new(&shipped).file_stem().unwrap().to_str().unwrap();
        assert!(listed.contains(&format!("{name}\n  ")), "{listed}");
        for folder in [name, "together"] {
            let file = format!("{folder}/my_{name}.toml");
            let said = dir.run(&format!("init {file} --template {name}")).with_status(0).out;
            assert!(said.contains(&format!("skirmish run {file}\n")), "{said}");
            let text = dir.read(&file);
            assert!(
                text.contains(&format!("#   skirmish run {file}")) && !text.contains("scenarios/"),
                "{text}"
            );
        }
        let [original, copy] = [shipped.clone(), format!("{name}/my_{name}.toml")]
            .map(|file| dir.run_args(&["show", &file, "--standalone"]).with_status(0).out);
        assert_eq!(copy.replacen("my_", "", 1), original);
    }
    assert_eq!(dir.run("validate together").with_status(0).err, "");
}

#[test]
fn the_default_starter_is_one_file_and_what_it_says_to_try_works() {
    let dir = Workdir::new();
    let said = dir.run("init fight.toml").with_status(0).out;
    assert_eq!(all_files(&dir.path("")), [dir.path("fight.toml")]);
    assert!(said.contains("first_duel") && said.contains("pet_battle"));
    let advice = said + &dir.read("fight.toml");
    let commands: Vec<_> =
        advice.split("  skirmish ").skip(1).filter_map(|rest| rest.lines().next()).collect();
    assert!(commands.len() >= 4);
    for command in commands {
        dir.run(&format!("{} -n 50", command.split("  ").next().unwrap())).with_status(0);
    }
}

#[test]
fn a_name_is_quoted_in_the_comments() {
    let dir = Workdir::new();
    dir.run_args(&["init", "my fight.toml"]).with_status(0);
    assert!(dir.read("my fight.toml").contains("skirmish run \"my fight.toml\" "));
}

#[test]
#[cfg(unix)]
fn a_name_cannot_end_a_comment_or_reach_the_terminal() {
    let dir = Workdir::new();
    let name = "a\nb\u{9b}/fight.toml";
    assert!(!dir.run_args(&["init", name]).with_status(0).out.contains('\u{9b}'));
    dir.run_args(&["validate", name]).with_status(0);
}

#[test]
fn init_writes_all_or_nothing_and_replaces_nothing() {
    let dir = Workdir::new();
    dir.write("fight.toml", "mine");
    dir.write("rules/pet_battle.toml", "mine");
    dir.write("blocked/rules", "mine");
    let before = all_files(&dir.path(""));
    dir.run("init fight.toml --template holograms").assert_refused("fight.toml is already there");
    dir.run("init pets.toml --template pet_battle").assert_refused("differs from the template's");
    dir.run("init holograms.toml --template game_over").assert_refused("that the template needs");
    dir.run("init blocked/pets.toml --template pet_battle").assert_refused("cannot write");
    dir.run("init rules").assert_refused("is a folder");
    dir.run("init new/deeper/").assert_refused("nothing was written");
    dir.run("init a.toml --template pet_batle").assert_refused("pet_battle");
    assert_eq!(all_files(&dir.path("")), before);
    assert!(before.iter().all(|file| std::fs::read(file).unwrap() == b"mine") && !dir.path("new").exists());
}

#[test]
fn a_library_with_other_line_ends_is_the_same_library() {
    let dir = Workdir::new();
    dir.run("init a.toml --template pet_battle").with_status(0);
    let library = dir.read("rules/pet_battle.toml").replace('\n', "\r\n");
    dir.write("rules/pet_battle.toml", &library);
    assert!(!dir.run("init b.toml --template pet_battle").with_status(0).out.contains("rules"));
    assert_eq!(dir.read("rules/pet_battle.toml"), library);
}

fn schema() -> Value {
    serde_json::from_str(&Workdir::new().run("schema").with_status(0).out).unwrap()
}

/// Returns a function that validates a file's text against the schema.
fn validator() -> impl Fn(&str) -> Result<(), String> {
    let mut schemas = boon::Schemas::new();
    let mut compiler = boon::Compiler::new();
    compiler.add_resource("urn:skirmish:schema", schema()).unwrap();
    let index = compiler.compile("urn:skirmish:schema", &mut schemas).unwrap();
    move |text| {
        let file = serde_json::to_value(text.parse::<toml::Table>().unwrap()).unwrap();
        schemas.validate(&file, index).map_err(|error| format!("{error:#}"))
    }
}

#[test]
fn every_valid_file_of_the_project_satisfies_the_schema() {
    let validate = validator();
    let mut files =
        ["scenarios", "tests", "benches"].map(|folder| all_files(Path::new(&project_path(folder)))).concat();
    files.retain(|file| {
        file.extension().is_some_and(|ending| ending == "toml")
            && !file.parent().unwrap().ends_with("invalid")
    });
    assert!(files.len() > 300);
    for file in files {
        assert_eq!(validate(&std::fs::read_to_string(&file).unwrap()), Ok(()), "{}", file.display());
    }
}

#[test]
fn the_schema_and_the_reader_agree_on_each_slip() {
    let validate = validator();
    // Each is valid with the first word in the place of `@`, and not with the second.
    for (text, right, wrong) in [
        ("@ = 10", "battles", "batles"),
        ("format = @", "1", "2"),
        ("joined = @", "true", "'yes'"),
        ("rules.@ = 5", "max_rounds", "max_round"),
        ("rules.pick = '@'", "together", "togther"),
        ("sheets = [{ @ = 'more.csv', into = 'units' }]", "file", "path"),
        ("stats.seen = { @ = 0 }", "per_unit", "perunit"),
        ("units.orc = { hp = 1, @ = 2 }", "turns", "turn"),
        ("units.orc = { hp = 1, moves = @ }", "['slash']", "'slash'"),
        ("units.orc = { hp = 1, on.died = @ }", "'stop'", "3"),
        ("moves.slash.@ = 2", "cooldown", "cooldwn"),
        ("choices.c.@ = ['slash']", "first", "frist"),
        ("limiters.l.@ = 1", "uses", "use"),
        ("statuses.s.@ = true", "stuns", "stun"),
        ("triggers.t = { on = 'died', @ = 1 }", "chance", "odds"),
        ("functions.f = { value = 1, @ = [] }", "args", "arguments"),
        ("tables.t.steps = @", "[[1, 2]]", "[[1, 2, 3]]"),
        ("campaign = { start = 's', @ = 2 }\nstages.s.next = 'finish(over)'", "max_battles", "battles"),
        ("variants.hard = @", "{ 'units.*.hp*' = 2 }", "2"),
        ("expect.metrics.rounds.mean = @", "[1, inf]", "[1, 2, 3]"),
    ] {
        for (word, is_valid) in [(right, true), (wrong, false)] {
            let dir = Workdir::with_fight(&format!("moves.slash.damage = 3\n{}", text.replace('@', word)));
            dir.write("more.csv", "name,hp\nrat,2\n");
            assert_eq!(validate(&dir.read("fight.toml")).is_ok(), is_valid, "{text} with {word}");
            dir.run("validate fight.toml").with_status(if is_valid { 0 } else { 2 });
        }
    }
    for team in ["unit = []", "units = [{ unit = 'a', cont = 2 }]", "player.rolouts = 3"] {
        assert!(validate(&format!("[[teams]]\n{team}")).is_err(), "{team}");
    }
}

#[test]
fn the_schema_describes_the_keys() {
    let cooldown = &schema()["properties"]["moves"]["additionalProperties"]["properties"]["cooldown"];
    assert!(cooldown["description"].as_str().unwrap().contains("refused"));
}

#[test]
fn no_override_can_add_a_file() {
    let dir = Workdir::with_fight("moves.slash.damage = 3");
    for key in ["include", "sheets"] {
        dir.run(&format!("validate fight.toml --set {key}.file=a")).assert_refused("before any override");
    }
}

#[test]
fn each_shell_gets_the_commands_and_their_flags() {
    let dir = Workdir::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = dir.run_args(&["completions", shell]).with_status(0).out;
        assert!(["sweep", "standalone", "template"].iter().all(|word| script.contains(word)), "{shell}");
    }
    dir.run("completions dos").assert_refused("bash");
}

#[test]
fn the_schema_can_be_written_without_a_shell() {
    let dir = Workdir::new();
    dir.run_ok("schema --out editor/schema.json");
    assert_eq!(dir.read("editor/schema.json"), dir.run_ok("schema").out);
    dir.run("schema --out fight.toml").assert_refused("would replace a scenario");
}

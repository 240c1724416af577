//! What the manual shows is run.

use super::*;

/// The language and text of each block.
fn blocks(page: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(project(page)).unwrap().replace("\r\n", "\n");
    let block =
        |block: &str| block.split_once('\n').map(|(language, text)| (language.to_owned(), text.to_owned()));
    text.split("\n```").skip(1).step_by(2).filter_map(block).collect()
}

fn pages() -> Vec<String> {
    let names = Path::new(&project("docs"))
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names
        .filter(|name| name.ends_with(".md"))
        .map(|name| format!("docs/{name}"))
        .chain(["README.md".into()])
        .collect()
}

fn copy(folder: &str, desk: &Desk) {
    for entry in Path::new(&project(folder)).read_dir().unwrap().map(Result::unwrap) {
        let name = format!("{folder}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            copy(&name, desk)
        } else {
            desk.write(&name, std::fs::read(entry.path()).unwrap())
        }
    }
}

/// As written, but with few battles where it would play very many.
fn run_as_shown(desk: &Desk, line: &str) {
    let mut words = shlex::split(line).unwrap().split_off(1);
    words.truncate(words.iter().position(|word| word == ">").unwrap_or(words.len()));
    if let Some(at) = words.iter().position(|word| word == "-n") {
        if words[at + 1].ends_with(['m', 'b']) {
            words[at + 1] = "20".into();
        }
    } else if words.iter().any(|word| word == "scenarios") && ["run", "check"].contains(&words[0].as_str()) {
        words.extend(["-n".into(), "20".into()]);
    }
    let finished = desk.skirmish(&Vec::from_iter(words.iter().map(String::as_str)));
    assert_eq!(
        finished.status,
        i32::from(line.ends_with("# exits with 1")),
        "{line}\n{}{}",
        finished.out,
        finished.err
    );
}

#[test]
#[cfg_attr(not(feature = "native"), ignore = "it plays millions of battles")]
fn every_command_does_what_its_page_says() {
    let mut commands = 0;
    for page in pages() {
        let desk = Desk::new();
        if page != "docs/tutorial.md" {
            ["scenarios", "benches/yardsticks", "tests/cases"].iter().for_each(|folder| copy(folder, &desk));
        }
        for (language, text) in blocks(&page) {
            let named = text
                .lines()
                .next()
                .and_then(|first| first.strip_prefix("# "))
                .filter(|name| name.ends_with(".toml"));
            match (language.as_str(), named.map(|name| name.strip_prefix("at the end of ").ok_or(name))) {
                ("toml", Some(Ok(name))) => {
                    desk.write(name, std::fs::read_to_string(desk.path(name)).unwrap() + &text)
                }
                ("toml", Some(Err(name))) => desk.write(name, text.as_str()),
                ("console", _) => {
                    let lines = text.lines().map(|line| line.replace("cargo run --release --", "skirmish"));
                    commands += lines
                        .filter(|line| line.starts_with("skirmish "))
                        .map(|line| run_as_shown(&desk, &line))
                        .count();
                }
                _ => {}
            }
        }
    }
    assert!(commands > 30);
}

#[test]
fn every_example_in_the_help_runs() {
    let (desk, help) = (Desk::new(), Desk::new().line("--help").out);
    copy("scenarios", &desk);
    (1..=3).for_each(|shard| {
        drop(desk.line(&format!("run scenarios/first_duel.toml -n 9 --shard {shard}/3 --out shards/{shard}")))
    });
    desk.line("check scenarios --baseline balance --update -n 20").with_status(0);
    let commands = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    for command in commands
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
    {
        let help = desk.line(&format!("{command} --help")).out;
        let example =
            help.split_once("Example: ").unwrap().1.split_whitespace().collect::<Vec<_>>().join(" ");
        if cfg!(feature = "native") || !help.contains("--battles") {
            run_as_shown(&desk, &example);
        }
    }
}

#[test]
fn each_recipe_of_the_cookbook_gives_what_it_expects() {
    let (desk, mut recipes) = (Desk::new(), blocks("docs/cookbook.md"));
    recipes.retain(|(language, _)| language == "toml");
    assert!(recipes.len() >= 8);
    recipes
        .iter()
        .enumerate()
        .for_each(|(at, (_, recipe))| desk.write(&format!("recipes/{at}.toml"), recipe));
    assert_eq!(desk.line("validate recipes").with_status(0).err, "");
    assert_eq!(desk.line("check recipes -n 20k").with_status(0).scenarios_checked(), recipes.len());
}

#[test]
fn every_other_block_of_toml_is_a_scenario_or_a_part_of_one() {
    let desk = Desk::new();
    ["tests/docs", "scenarios"].iter().for_each(|folder| copy(folder, &desk));
    desk.write("monsters.csv", "name,hp\nbat,3\n");
    for page in
        pages().iter().filter(|page| !["docs/cookbook.md", "docs/tutorial.md"].contains(&page.as_str()))
    {
        for (_, text) in blocks(page).iter().filter(|(language, _)| language == "toml") {
            let whole = match text.matches("[[teams]]").count() {
                0 => format!("include = ['tests/docs/setting.toml']\n{text}"),
                1 => format!(
                    "include = ['tests/docs/setting.toml']\n{text}\n[[teams]]\nname = 'rivals'\nunits = ['dragon']"
                ),
                _ => text.clone(),
            };
            desk.write("example.toml", whole);
            let finished = desk.line("validate example.toml");
            assert_eq!(finished.status, 0, "{page}:\n{}", finished.err);
        }
    }
}

use serde_json::Value;

use super::*;

fn story(dir: &Workdir, arguments: &[&str]) -> Vec<Value> {
    let out = dir.run_args(&[&["replay", "--json"], arguments].concat()).with_status(0).out;
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_stories_add_up_to_the_run() {
    let dir = Workdir::new();
    let file = project_path("benches/yardsticks/holograms.toml");
    let shared = [file.as_str(), "--seed", "5", "--set", "hero_hp=25"];
    dir.run_args(&[&["run", "-n", "8", "--engine", ENGINES[ENGINES.len() - 1]], &shared[..]].concat())
        .with_status(0);
    let events: Vec<_> = (1..=8)
        .flat_map(|battle| story(&dir, &[&shared[..], &["--battle", &battle.to_string()]].concat()))
        .collect();
    let of = |event: &'static str| events.iter().filter(move |line| line["event"] == event);
    let taken: f64 =
        of("damage").filter(|line| line["target"] == "vi").map(|line| line["amount"].as_f64().unwrap()).sum();
    assert_eq!(taken / 8.0, dir.number("reports/holograms/units.csv", &["party", "vi"], "damage_taken"));
    assert_eq!(
        of("turn").count() as f64 / 8.0,
        dir.number("reports/holograms/metrics.csv", &["turns"], "mean")
    );
    assert_eq!(
        of("end").filter(|end| end["outcome"] == "party").count() as f64,
        dir.number("reports/holograms/win_rates.csv", &["party"], "count")
    );
}

#[test]
fn the_battles_that_the_summary_names_are_as_it_says() {
    let dir = Workdir::with_fight("moves.slash = { accuracy = '50%', damage = 'd12' }");
    let summary = dir.run("run fight.toml -n 3000").with_status(0).out;
    let end_of = |label: &str| {
        let after = summary.split_once(label).unwrap().1.split_once("battle ").unwrap().1;
        story(&dir, &["fight.toml", "--battle", after.split(|c: char| !c.is_ascii_digit()).next().unwrap()])
            .pop()
            .unwrap()
    };
    ["heroes", "monsters"].iter().for_each(|team| assert_eq!(end_of(team)["outcome"], *team));
    for (label, column) in [("shortest", "min"), ("longest", "max")] {
        assert_eq!(
            end_of(label)["rounds"].to_string(),
            dir.cell("reports/fight/metrics.csv", &["rounds"], column)
        );
    }
}

#[test]
fn where_finds_the_first_battle_that_ends_so() {
    let dir = Workdir::with_fight("moves.slash = { accuracy = '50%', damage = 'd12' }");
    let question = "won(monsters) and goblin.hp > 20";
    let found = story(&dir, &["fight.toml", "--where", question, "--threads", "7"]);
    let battle = found[0]["battle"].as_u64().unwrap();
    let end = &found[found.len() - 1];
    assert!(battle > 1 && end["outcome"] == "monsters" && end["hp"]["goblin"].as_f64().unwrap() > 20.0);
    dir.run_args(&["replay", "fight.toml", "--where", question, "-n", &(battle - 1).to_string()])
        .with_status(1);
    assert_eq!(
        story(&dir, &["fight.toml", "--where", "turns == 21 and rounds == 11"]).pop().unwrap()["turns"],
        21
    );
    dir.run("replay fight.toml --where won(monstres)").assert_refused("did you mean `monsters`?");
}

#[test]
fn odds_are_those_from_each_decision() {
    let dir = Workdir::with_fight("moves.slash = { accuracy = '50%', damage = 30 }");
    let lines = story(&dir, &["fight.toml", "--odds", "--where", "round == 3"]);
    let odds: Vec<_> = lines.iter().filter(|line| line["event"] == "odds").collect();
    assert!(odds.len() >= 5);
    for line in odds {
        // Whoever is to move wins 1/2 + 1/8 + … of the time, whatever the battle's own dice then did.
        let team = if line["unit"] == "knight" { "heroes" } else { "monsters" };
        assert!((line["odds"][team].as_f64().unwrap() - 2.0 / 3.0).abs() < 0.06, "{line}");
    }
}

#[test]
fn a_story_tells_every_kind_of_thing() {
    let dir = Workdir::new();
    dir.write(
        "fight.toml",
        r#"
teams = [{ name = "heroes", units = ["knight"], bench = ["squire"] }, { name = "monsters", units = ["slime"] }]
rules = { max_rounds = 2, phases = ["dots"], damage = "amount - target.def" }
stats.def = 0
units.knight = { hp = 9, ai = ["plan"], triggers = ["call"] }
units.squire = { hp = 3, on.entered = "say('At your side!'); apply(monsters.team, fire, 1)" }
units.slime = { hp = 4, stats.def = 1, moves = ["engulf"], on.dying = "if self.slime { become(self, ooze) }" }
units.ooze = { hp = 2 }
choices.plan = { odds.nova = 1, attempts = 1, fallback = "slash" }
triggers.call = { on = "targeted", uses = 1, do = "enter(bench); act(self, parry)" }
moves.nova = { damage = 9, when = false }
moves.slash.damage = "3d1"
moves.parry = { target = "self", accuracy = "100%", do = "self.def += 1; cancel" }
moves.engulf = { target = "knight", damage = 5 }
statuses.fire.on.dots = "damage(self, 3)""#,
    );
    insta::assert_snapshot!("plain", dir.run("replay fight.toml").with_status(0).out);
    insta::assert_snapshot!("why", dir.run("replay fight.toml --why").with_status(0).out);
}

#[test]
fn a_drawn_unit_has_its_own_name_from_the_start() {
    let dir = Workdir::new();
    dir.write(
        "fight.toml",
        r#"
teams = [{ name = "a", units = ["cat"] }, { name = "b", units = [{ draw = ["rat", "ogre"] }] }]
units = { cat.hp = 5, rat.hp = 1, ogre.hp = 9 }
rules.max_rounds = 1"#,
    );
    let stories =
        Vec::from_iter((1..=8).map(|battle| dir.run(&format!("replay fight.toml --battle {battle}")).out));
    let count = |line| stories.iter().filter(|story| story.contains(line)).count();
    assert_eq!(count("b: rat@2, 1 hp") + count("b: ogre@2, 9 hp"), 8);
}

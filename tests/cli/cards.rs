//! What a designer is shown of cards, offers and summons. Their rules are tested in `tests/additions`.

use super::*;

const DUEL: &str = r#"
teams = [{ name = "player", units = ["hero"] }, { name = "cave", units = ["troll"] }]
piles = { draw = { shuffled = true, refill = "discard" }, hand = { played_to = "discard" }, discard = {} }
units.troll = { hp = 40, moves = ["club"] }

[units.hero]
hp = 20
stats.energy = 0
piles.draw = { strike = 5, smash = 1, wound = 4 }
plays = "hand"
actions = "any"
on.turn_start = "self.energy = 3; deal(self.draw, self.hand, 4)"
on.turn_end = "deal(self.hand, self.discard)"

[moves]
strike = { cost.energy = 1, damage = 5 }
smash = { cost.energy = 1, damage = 25 }
wound = { when = "false", target = "none" }
club = { damage = 10 }
"#;

fn duel(more: &str) -> Workdir {
    let dir = Workdir::new();
    dir.write("fight.toml", format!("{DUEL}{more}"));
    dir
}

fn in_one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn the_terminal_and_the_page_name_the_strong_card_and_the_unwanted_one() {
    let dir = duel("");
    let printed = dir.run("run fight.toml -n 5k --out out").with_status(0).out;
    for text in [printed, std::fs::read_to_string(dir.path("out/report.html")).unwrap()] {
        let text = in_one_line(&text);
        assert!(text.contains("does to the win rate: smash (+"), "{text}");
        assert!(text.contains("hardly ever played when drawn: wound (0%)"), "{text}");
    }
}

#[test]
fn an_endless_combo_names_its_cards_and_a_battle_that_replays_it() {
    let dir = duel(
        r#"ping = { target = "self", played_to = "none", after = "create(pong, self.hand)" }
pong = { target = "self", played_to = "none", after = "create(ping, self.hand)" }"#,
    );
    let more = "--set units.hero.piles.draw.ping=1";
    let err = in_one_line(&dir.run(&format!("run fight.toml -n 100 {more}")).with_status(2).err);
    assert!(err.contains("endless combo") && err.contains("50 of `ping` and 50 of `pong`"), "{err}");
    let replay = dir.run(err.split_once("skirmish ").unwrap().1);
    assert!(replay.out.matches("hero uses ping").count() >= 490 && replay.err.contains("endless combo"));
}

#[test]
fn a_person_sees_the_hand_and_may_end_the_turn() {
    let shown = play::play(&duel(""), &[], "end turn\nquit\n");
    assert!(shown.contains("\nhand: ") && shown.contains("  end turn\n"), "{shown}");
    assert!(!shown.contains("hero uses") && shown.contains("troll uses club"), "{shown}");
}

#[test]
fn a_move_in_the_ai_that_no_pile_holds_gets_a_warning() {
    let dir = duel("fireball = { cost.energy = 1, damage = 9 }");
    let warned = |more| {
        dir.run(&format!("validate fight.toml --set units.hero.ai=['fireball']{more}")).with_status(0).err
    };
    assert!(warned("").contains("no pile can hold `fireball`"));
    assert_eq!(warned(" --set units.hero.piles.draw.fireball=0"), "");
}

/// The native engine first assumes that there are fewer than 64 cards, and must notice when there are not.
#[test]
fn a_deck_that_grows_large_plays_alike_on_both_engines() {
    let dir = duel("");
    let junk = "moves.club.after=repeat d60 { create(strike, hero.draw, shuffled = true) }";
    dir.run_on_each_engine(&[
        "run",
        "fight.toml",
        "-n",
        "300",
        "--set",
        junk,
        "--set",
        "rules.max_cards=200",
    ]);
}

#[test]
fn no_report_of_the_team_fight_counts_a_stand_in() {
    let dir = Workdir::new();
    let file = project_path("scenarios/team_fight.toml");
    dir.run_args(&["run", &file, "-n", "20", "--set", "rollouts=0", "--out", "out"]).with_status(0);
    let units = std::fs::read_to_string(dir.path("out/units.csv")).unwrap();
    assert!(
        units.contains(",player,wolf,")
            && !["slot", "trail", "doorway"].iter().any(|name| units.contains(name))
    );
}

const RUN: &str = r#"
cleave = { cost.energy = 1, damage = 20 }
poke = { cost.energy = 1, damage = 1 }
[offers]
reward = { from = ["cleave", "poke"], into = "draw", optional = true }
[campaign]
start = "cave"
keep = ["player.draw"]
on.start = "offer(hero, reward)"
[stages.cave]
next = "if won(player) { finish(cleared) }; finish(died)"
"#;

#[test]
fn an_option_is_called_strong_only_if_it_is_taken_at_random() {
    let dir = duel(RUN);
    let printed = |more| in_one_line(&dir.run(&format!("run fight.toml -n 5k{more}")).with_status(0).out);
    let random = printed("");
    assert!(
        random.contains("taking it does to the win rate: cleave (+") && !random.contains("taking nothing"),
        "{random}"
    );
    let chosen = printed(" --set offers.reward.score=d6");
    assert!(chosen.contains("chosen on purpose") && !chosen.contains("taking it does"), "{chosen}");
}

#[test]
fn a_reward_that_is_not_kept_gets_a_warning() {
    let dir = duel(
        &RUN.replace("keep = [\"player.draw\"]", "").replace("next = \"", "next = \"offer(hero, reward); "),
    );
    assert!(dir.run("validate fight.toml").with_status(0).err.contains("add \"TEAM.draw\""));
}

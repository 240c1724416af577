use super::*;

/// Each in turn hits with a chance of a half, and a hit kills: so whoever goes first wins two thirds.
const DUEL: &str =
    "teams = [{ name = 'heroes', units = ['knight'] }, { name = 'monsters', units = ['goblin'] }]
params = { skill = 0.5, unread = 7 }
units.knight = { hp = 1, ai = ['flourish', 'lunge'], triggers = ['sigh'] }
units.goblin = { hp = 1, moves = ['bite'] }
moves.lunge = { accuracy = 'skill', damage = 1 }
moves.flourish = { uses = 1, target = 'self', do = 'self.turns_left += 1' }
moves.bite = { accuracy = 0.5, damage = 1 }
triggers.sigh = { on = 'turn_end', chance = 0.5, do = \"say('ah')\" }
";

fn explain(rest: &str, arguments: &str) -> (Workdir, String) {
    let dir = Workdir::new();
    dir.write("fight.toml", format!("{DUEL}{rest}"));
    let out = dir.run(&format!("explain fight.toml --out out -n 50k{arguments}")).with_status(0).out;
    (dir, out.replace('\n', " "))
}

#[track_caller]
fn assert_effect(dir: &Workdir, keys: [&str; 4], expected: f64) {
    let [effect, low, high] = ["effect", "difference_low", "difference_high"]
        .map(|column| dir.number("out/effects.csv", &keys, column));
    assert!(
        (effect - expected).abs() <= high - low && (effect == 0.0) == (expected == 0.0),
        "{keys:?}: {effect}"
    );
}

#[test]
fn steps_bans_and_going_first_are_worth_what_they_are() {
    let (dir, out) = explain("", "");
    let wins = |skill: f64| skill / (1.0 - (1.0 - skill) / 2.0);
    for (kind, name, change, expected) in [
        ("param", "skill", "0.5 to 0.55", wins(0.55) - wins(0.5)),
        ("param", "skill", "0.5 to 0.45", wins(0.45) - wins(0.5)),
        ("param", "unread", "7 to 8", 0.0),
        ("stat", "units.goblin.hp", "1 to 2", 2.0 / 3.0 * 1.0 / 3.0 - 2.0 / 3.0),
        ("move", "heroes.lunge", "banned", -2.0 / 3.0),
        ("move", "heroes.flourish", "banned", 0.0),
        // The trigger draws a random number, and changes nothing else.
        ("trigger", "sigh", "banned", 0.0),
        ("order", "heroes", "last to first", 1.0 / 3.0),
    ] {
        assert_effect(&dir, ["win_rates.heroes.rate", kind, name, change], expected);
    }
    assert!(
        out.contains("heroes cannot win without lunge") && out.contains("than 1 point: heroes.flourish."),
        "{out}"
    );
    assert!(!dir.files("out")["report.html"].contains("unread 7"));
}

#[test]
fn going_first_is_forced_over_an_initiative_and_any_figure_can_be_explained() {
    let (dir, _) = explain("rules.initiative = 'd20'", " --only order");
    assert_effect(&dir, ["win_rates.heroes.rate", "order", "heroes", "last to first"], 1.0 / 3.0);
    let (dir, _) = explain("", " --only param --step 50% --figure metrics.rounds.mean");
    assert_effect(&dir, ["metrics.rounds.mean", "param", "skill", "0.5 to 0.75"], 8.0 / 7.0 - 4.0 / 3.0);
}

#[test]
fn a_move_that_is_never_used_is_told_from_one_that_does_not_matter_and_a_ban_can_be_for_one_unit() {
    // Only the knight can hurt, and he would rather slash than smite.
    let dir = Workdir::with_fight(
        "moves.slash = { damage = 'if(self == knight, 12, 0)', priority = 1, when = 'round < 999' }
moves.smite.damage = 0\nunits.squire = { hp = 9, moves = ['slash'] }",
    );
    let party = "--set teams.heroes.units=[knight,squire] --set units.knight.moves+=[smite]";
    let said = dir.run_ok(&format!("explain fight.toml --only move -n 2k {party} --out out"));
    let out = said
        .saying("Never used in these battles, so a ban says nothing of their worth: move heroes.smite.")
        .out;
    assert_eq!(out.matches("heroes.smite").count(), 1, "{out}");
    let cell = |name, column| dir.cell("out/effects.csv", &["win_rates.heroes.rate", "move", name], column);
    assert_eq!(
        ["heroes.slash", "heroes.knight.slash", "heroes.squire.slash"].map(|name| cell(name, "effect")),
        ["-1", "-1", "0"]
    );
    assert_eq!(
        ["heroes.smite", "heroes.squire.slash"].map(|name| cell(name, "never_used")),
        ["true", "false"]
    );
}

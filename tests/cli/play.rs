use std::io::Write;
use std::process::Stdio;

use super::*;

pub fn play(dir: &Workdir, arguments: &[&str], typed: &str) -> String {
    let mut command = dir.command(&[&["play", "fight.toml"], arguments].concat());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

fn ambush() -> Workdir {
    let dir = Workdir::new();
    dir.write(
        "fight.toml",
        r#"
teams = [{ name = "heroes", units = ["knight"] }, { name = "monsters", units = ["goblin", "goblin"] }]
units.knight = { hp = 5, stats.mana = 2, moves = ["slash", "nova"], on.targeted = "act(self, dodges)" }
units.goblin = { hp = 3, moves = ["slash"] }
choices.dodges.odds = { duck = 1, flinch = 1 }
moves.slash = { damage = 3, description = "A plain cut." }
moves.nova = { damage = 2, count = "all", cost.mana = 2, wants = false, do = "apply(target, scorched)" }
moves.duck = { target = "none", uses = 1, do = "cancel", description = "Avoids one blow." }
moves.flinch.target = "none"
statuses.scorched = {}"#,
    );
    dir
}

#[test]
fn a_person_picks_moves_targets_and_dodges() {
    insta::assert_snapshot!(play(&ambush(), &[], "\u{feff}nova\r\nduck\n\nslash\n7\nslash on goblin#2\n1\n"));
}

#[test]
fn odds_are_shown_on_request_and_auto_takes_the_best() {
    // After a slash the knight can take one blow and end it. After the nova it faces three, with one duck.
    let shown = play(&ambush(), &[], "odds\nauto\n");
    assert!(
        shown.contains("1  nova                          0% to win")
            && shown.contains("██████████ 100% to win"),
        "{shown}"
    );
    assert!(shown.contains("knight uses slash"), "{shown}");
}

#[test]
fn the_game_ends_cleanly_with_its_input_or_on_quit() {
    assert!(play(&ambush(), &[], "").ends_with("The input has ended, so the game stops here.\n"));
    assert!(play(&ambush(), &["--team", "monsters"], "quit\n").contains("What does goblin#"));
    ambush().run("play fight.toml --team monster").assert_refused("did you mean `monsters`?");
}

#[test]
fn a_foe_s_pick_is_not_shown_before_one_s_own() {
    let dir = Workdir::with_fight("rules.pick = 'together'\nmoves.slash.damage = 30");
    let shown = play(&dir, &["--team", "monsters"], "");
    assert!(shown.contains("What does goblin do?") && !shown.contains("picks"), "{shown}");
}

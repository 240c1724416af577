use super::running::Running;
use super::*;

/// Calls `save`, waits until the command has printed these words and is watching again, and returns
/// what it printed meanwhile.
#[track_caller]
pub fn after(running: &mut Running, save: impl FnOnce(), words: &str) -> String {
    let start = running.output().len();
    save();
    running.wait_until(|command| {
        command.output()[start..]
            .split_once(words)
            .is_some_and(|(_, rest)| rest.contains("Watching for a save"))
    });
    running.output()[start..].to_owned()
}

#[test]
fn each_save_is_run_and_a_broken_one_is_survived() {
    let dir = Workdir::with_fight(
        "include = ['rules/moves.toml']\nsheets = [{ file = 'data/units.csv', into = 'units' }]",
    );
    dir.write("rules/moves.toml", "moves.slash.damage = 'self.atk'");
    dir.write("data/units.csv", "name,stats.atk\nknight,12\ngoblin,1\n");
    let rounds = || dir.cell("out/metrics.csv", &["rounds"], "mean");
    let running = &mut Running::start(&dir, "run fight.toml -n 50 --watch --out out");
    running.wait_until(|command| command.output().contains("Watching for a save"));
    assert_eq!(rounds(), "2");

    let said = after(
        running,
        || dir.edit("data/units.csv", "goblin,1", "goblin,30"),
        "heroes falls from 100% to 0%",
    );
    assert!(said.contains("units.csv was saved") && rounds() == "1", "{said}");

    after(running, || dir.edit("rules/moves.toml", "atk'", "atk /'"), "error");
    assert_eq!(rounds(), "1");

    // As an editor saves: aside, and then over the file.
    dir.write("rules/moves.tmp", "moves.slash.damage = 'min(self.atk, 6)'");
    let replace = || std::fs::rename(dir.path("rules/moves.tmp"), dir.path("rules/moves.toml")).unwrap();
    after(running, replace, "heroes rises from 0% to 100%");
    assert_eq!(rounds(), "4");

    after(running, || std::fs::remove_file(dir.path("data/units.csv")).unwrap(), "cannot read");
    after(running, || dir.write("data/units.csv", "name,stats.atk\nknight,3\ngoblin,0\n"), "What moved");
    assert_eq!(rounds(), "8");

    after(running, || dir.edit("fight.toml", "hp = 24", "hp = 27"), "What moved");
    assert_eq!(rounds(), "9");
}

#[test]
fn a_folder_that_starts_broken_is_watched_for_new_scenarios_too() {
    let dir = Workdir::new();
    dir.write("fights/a.toml", "teams = ");
    let running = &mut Running::start(&dir, "run fights -n 5 --watch --out fights");
    running.wait_until(|command| command.output().contains("Watching for a save"));
    for name in ["a", "b"] {
        let save = || dir.write(&format!("fights/{name}.toml"), format!("{TEAMS}moves.slash.damage = 9"));
        after(running, save, &format!("{name}: 5 battles"));
    }
    assert_eq!(dir.column("fights/moves.csv", "scenario"), ["a", "a", "b", "b"]);
}

#[test]
fn a_folder_that_is_removed_and_made_again_is_still_watched() {
    let dir = Workdir::with_fight("include = ['rules/moves.toml']");
    dir.write("rules/moves.toml", "moves.slash.damage = 24");
    let running = &mut Running::start(&dir, "run fight.toml -n 5 --watch --out out");
    running.wait_until(|command| command.output().contains("Watching for a save"));
    after(running, || std::fs::remove_dir_all(dir.path("rules")).unwrap(), "cannot read");
    for (damage, rounds) in [(12, "2"), (8, "3")] {
        after(
            running,
            || dir.write("rules/moves.toml", format!("moves.slash.damage = {damage}")),
            "What moved",
        );
        assert_eq!(dir.cell("out/metrics.csv", &["rounds"], "mean"), rounds);
    }
}

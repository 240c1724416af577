//! Common mistakes, and the messages that they get.

use super::*;

fn with_rows(rows: &str) -> Workdir {
    let dir =
        Workdir::with_fight("moves.slash.damage = 3\nsheets = [{ file = 'units.csv', into = 'units' }]");
    dir.write("units.csv", rows);
    dir
}

#[test]
fn a_formula_in_another_language_is_told_this_one_s_way() {
    for (line, words) in [
        ("moves.slash.damage = 'a.hp * 4'", "is `self`"),
        ("moves.slash.damage = '4 - b.hp'", "is `target`"),
        ("moves.slash.damage = 'self.hp ** 2'", "pow(x, y)"),
        ("moves.slash.damage = 'Math.max(self.hp, 1)'", "write max(…)"),
        ("moves.slash.damage = 'self.hp === 1'", "write `==`"),
        ("moves.slash.damage = '8~12'", "rand(8, 12)"),
        ("moves.slash.damage = '１２'", "full-width"),
        ("moves.slash = { damage = 3, repeats = 2 }", "call it `hits`"),
    ] {
        Workdir::with_fight(line).run("validate fight.toml").assert_refused(words);
    }
}

#[test]
fn a_cell_is_read_or_gets_the_remedy_that_fits_it() {
    for (rows, words) in [
        ("name,hp\nrat,8~12\n", "rand(8, 12)"),
        ("name,hp\nrat,19 (3d8+6)\n", "keep one"),
        ("name,hp\nrat,n/a\n", "leave the cell empty"),
        ("name,hp\nrat,150%\n", "a bare 150% is 1.5 hp"),
        ("name,max_hp\nrat,9\n", "call it `hp`"),
        ("name,hp,stats.max_hp\nrat,9,9\n", "own `hp`"),
        ("name,hp\n#REF!,9\n", "has an error in this cell"),
    ] {
        with_rows(rows).run("validate fight.toml").with_status(2).saying(words).saying("units.csv:");
    }
    let shown = with_rows("name,hp\n#swamp,\nrat,１２\nimp,１．５\n").run_ok("show fight.toml").out;
    assert!(
        shown.contains("hp = 12\n") && shown.contains("hp = 1.5\n") && !shown.contains("swamp"),
        "{shown}"
    );
    let dir = with_rows("name,damage\nkick,50%\n");
    dir.edit("fight.toml", "'units'", "'moves'");
    dir.run("validate fight.toml").assert_refused("a bare 50%");
}

#[test]
fn a_formula_that_was_never_worked_out_is_not_read_as_0() {
    let dir = with_rows("");
    dir.write("units.xlsx", std::fs::read(project_path("tests/tables/uncalculated.xlsx")).unwrap());
    dir.edit("fight.toml", "units.csv", "units.xlsx");
    dir.run("validate fight.toml").assert_refused("never worked out");
}

#[test]
fn tags_that_differ_only_in_case_get_a_warning() {
    let dir = with_rows("name,hp,tags\nrat,3,mob\nogre,60,Mob\nbat,2,mob\n");
    for flags in ["", " --set teams.monsters.units=[{draw='mob'}]"] {
        let said = dir.run_ok(&format!("validate fight.toml{flags}")).saying("`Mob` and `mob` are two tags");
        assert_eq!(said.saying("row 3").err.matches("warning").count(), 1);
    }
}

#[test]
fn a_new_definition_with_a_library_s_name_gets_a_warning_and_tuning_one_does_not() {
    let dir = Workdir::with_fight("include = ['library.toml']\nmoves.slash.accuracy = 0.9");
    dir.write("library.toml", "moves.slash = { damage = 2, count = 'all' }");
    assert_eq!(dir.run_ok("validate fight.toml").err, "");
    dir.edit("fight.toml", "accuracy = 0.9", "damage = 5");
    dir.run_ok("validate fight.toml").saying("also has a move `slash`, so this one takes its `count`");
}

#[test]
fn a_kind_of_unit_can_be_passed_to_a_function() {
    let dir = Workdir::with_fight(
        "units.token = { hp = 7, tags = ['summoned'] }
functions.turn = { args = ['kind'], do = 'become(target, kind)' }\nfunctions.hex = { args = ['form'], do = 'turn(form)' }
moves.slash = { target = 'foes', do = 'hex(token)' }\nmetrics.changed = 'goblin.summoned'",
    );
    dir.run_ok("run fight.toml -n 2 --out out");
    assert_eq!(dir.cell("out/metrics.csv", &["changed"], "mean"), "1");
}

#[test]
fn an_hp_that_reads_a_kept_stat_gets_a_warning_whose_remedy_works() {
    let dir = Workdir::with_fight(
        "moves.slash.damage = 12
stats = { level = 1, vigor = '30 * self.level' }
campaign = { start = 'walk', keep = ['heroes.level'], metrics.most = 'knight.max_hp' }
stages.walk.next = 'if knight.level == 2 { finish(done) }; knight.level += 1; go(walk)'",
    );
    dir.run_ok("run fight.toml -n 2 --out out --set units.knight.hp=30*self.level")
        .saying("write hp = \"self.vigor\"");
    assert_eq!(dir.number("out/metrics.csv", &["most"], "mean"), 30.0);
    assert!(
        !dir.run_ok("run fight.toml -n 2 --out out --set units.knight.hp=self.vigor").err.contains("kept")
    );
    assert_eq!(dir.number("out/metrics.csv", &["most"], "mean"), 60.0);
}

#[test]
fn a_mirror_match_and_a_bonus_that_never_counts_get_a_note() {
    let dir = Workdir::with_fight("moves.slash.damage = 'd6'");
    let mirror = "run fight.toml -n 99 --set teams.monsters.units=[knight]";
    dir.run_ok(mirror).saying("heroes always moves first");
    assert!(!dir.run_ok(&format!("{mirror} --set rules.initiative=d20")).out.contains("moves first"));
    let dir = Workdir::with_fight(
        "stats.atk = 1\nstatuses.focused.add.atk = 9\nparams.turns = 1
moves.slash = { damage = 'self.atk', after = 'if round == 1 { apply(self, focused, turns) }' }",
    );
    dir.run_ok("run fight.toml -n 9").saying("knight never begins a turn with focused");
    assert!(!dir.run_ok("run fight.toml -n 9 --set turns=2").out.contains("never begins"));
}

#[test]
fn an_override_adds_to_a_list_or_takes_from_it() {
    let dir = Workdir::with_fight(
        "moves = { slash.damage = 3, kick.damage = 1 }\nstatuses.slow.duration = 9
variants.rough = { 'units.goblin.moves' = ['kick'], 'units.goblin.statuses' = ['slow'] }",
    );
    assert_eq!(dir.run_ok("validate fight.toml").err, "");
    let shown = |set: &str| dir.run_ok(&format!("show fight.toml --set {set}"));
    shown("units.knight.statuses+=[slow]").saying("statuses = [\"slow\"]");
    shown("teams.monsters.units+=goblin").saying("units = [\"goblin\", \"goblin\"]");
    shown("units.*.moves+=[kick] --set units.goblin.moves-=[slash]")
        .saying("moves = [\"slash\", \"kick\"]")
        .saying("moves = [\"kick\"]");
    shown("teams.monsters.units+=[goblin,goblin] --set teams.monsters.units-=[goblin]")
        .saying("units = [\"goblin\", \"goblin\"]");
    dir.run("show fight.toml --set units.goblin.moves-=[slsh]").assert_refused("did you mean `slash`?");
    dir.run("run fight.toml --set teams.heroes.units.0=goblin")
        .with_status(2)
        .saying("is a list")
        .saying("teams.heroes.units=[a,b]");
    dir.run("sweep fight.toml --vary units.goblin.hp=1..1e9").assert_refused("plain digits");
}

#[test]
fn no_file_has_a_name_that_a_spreadsheet_would_run() {
    let dir = Workdir::with_fight("name = '＝x;=1+1;'\nmoves.slash.damage = 'd6'");
    dir.run_ok("run fight.toml -n 2000 --out out");
    for (name, text) in dir.files("out").iter().filter(|(name, _)| name.ends_with(".csv")) {
        assert!(!text.contains(";=") && !text.contains("\n＝"), "{name}");
    }
    assert_eq!(
        dir.run_ok(&format!("check fight.toml --baseline out {ROUGHLY_DECIDED}")).scenarios_passed(),
        1
    );
}

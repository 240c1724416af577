//! Input that is small as it is typed, and huge once it is written out.

use super::*;

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn fight(rest: &str) -> Workdir {
    Workdir::with_fight(&format!("moves.slash.damage = 1\n{rest}"))
}

#[test]
fn copies_count_towards_the_size_of_a_scenario() {
    let wordy = format!("units.wordy = {{ hp = 1, description = '{}' }}\n", "x".repeat(2_000_000));
    let likes = each(200, |id| format!("units.u{id}.like = 'wordy'\n"));
    let stages = each(200, |id| format!("stages.s{id}.next = 'finish(over)'\n"));
    let pattern = each(200, |id| format!("units.u{id}.hp = 1\n"))
        + &wordy.replace("units.wordy = { hp = 1, description", "variants.v = { 'units.*.description'");
    for rest in [format!("{wordy}{likes}"), format!("{wordy}{stages}"), pattern] {
        fight(&rest).run("validate fight.toml").assert_refused("limit of 3,000,000 values");
    }
}

#[test]
fn keys_stages_variants_and_files_have_limits() {
    for (rest, words) in [
        (format!("params.{} = 1", "k".repeat(500)), "limit of 500 bytes"),
        (format!("variants.v.'x{}' = 1", ".x".repeat(100_000)), "limit of 500 bytes"),
        (format!("x = {}{}", "[".repeat(81), "]".repeat(81)), "limit of 80"),
        (each(5_000, |id| format!("stages.s{id}.next = 'finish(over)'\n")), "limit of 200"),
        (
            each(101, |id| format!("units.u{:03}.like = 'u{id:03}'\n", id + 1)) + "units.u000.hp = 1",
            "limit of 100",
        ),
        (
            each(101, |id| format!("units.u{id:03}.like = 'u{:03}'\n", id + 1)) + "units.u101.hp = 1",
            "limit of 100",
        ),
        (format!("rules.events = [{}]", each(1_001, |id| format!("'e{id}',"))), "limit of 1,000"),
        (each(1_001, |id| format!("[variants.v{id}]\n")), "limit of 1,000"),
    ] {
        fight(&rest).run("validate fight.toml").assert_refused(words);
    }
    let dir = fight("include = ['big.toml', 'big.toml', 'big.toml']");
    dir.write("big.toml", "#".repeat(4_000_000));
    dir.run("validate fight.toml").assert_refused("limit of 12,000,000 bytes");
}

#[test]
#[ignore = "long: it reads a million cells"]
fn a_sheet_is_limited_in_its_cells_and_headers() {
    let dir = fight("sheets = [{ file = 'units.csv', into = 'units' }]");
    for (text, words) in [
        (
            format!("name,hp\n{}", format!("{}1\n", ",".repeat(499)).repeat(2_000)),
            "more cells than the limit of 1,000,000",
        ),
        (format!("name,x{}\nrat,1", ".x".repeat(100_000)), "limit of 500 bytes"),
        (
            format!("name,x{}\n{}", ".x".repeat(200), each(2_000, |id| format!("u{id},1\n"))),
            "3,000,000 values",
        ),
    ] {
        dir.write("units.csv", text);
        dir.run("validate fight.toml").assert_refused(words);
    }
}

#[test]
fn rules_are_limited_as_they_are_written_out_for_each_unit() {
    let dir = fight(&each(100, |id| format!("stats.s{id}.per_unit = 1\n")));
    let many_units = "teams.heroes.units=[{unit='knight',count=255}]";
    dir.run_args(&["run", "fight.toml", "--set", many_units]).assert_refused("limit of 2,000,000 operations");
}

#[test]
#[ignore = "long: it loads 120,000 definitions"]
fn a_long_chain_of_rules_is_refused_before_the_stack_ends() {
    let chain = each(60_000, |id| format!("stats.s{id}=1\nstatuses.z.add.s{id}='self.s{}'\n", id + 1));
    let dir = fight(
        &(chain + "stats.s60000 = 1\nmetrics.m = 'knight.s0'\nunits.orc = { hp = 1, statuses = ['z'] }"),
    );
    dir.run("run fight.toml --set teams.monsters.units=[orc]").assert_refused("bytes of stack");
}

#[test]
fn deep_scripts_in_deep_triggers_are_stopped_before_the_stack_ends() {
    let nested =
        |id| format!("functions.f{id}.do = '{}f{}(){}'\n", "if x {".repeat(25), id + 1, "}".repeat(25));
    let triggers = each(5, |id| format!("triggers.t{id} = {{ on = 'e', do = 'f0()' }}\n"));
    let dir = fight(
        &(each(25, nested)
            + &triggers
            + "functions.f25.do = 'emit(heroes, e, 1)'
        units.u = { hp = 1, triggers = ['t0', 't1', 't2', 't3', 't4'] }
        vars.x = 'd2'
        rules = { events = ['e'], on.battle_start = 'emit(heroes, e, 1)' }"),
    );
    let many_units = "--set teams.heroes.units=[{unit='u',count=255}]";
    for engine in ENGINES {
        dir.run(&format!("run fight.toml -n 1 --engine {engine} {many_units}")).assert_refused("each other");
    }
}

#[test]
fn an_error_in_a_very_long_line_shows_its_own_part() {
    let dir = fight(&format!("params = {{ a = '{}1', b = 'oops' }}", " ".repeat(100_000)));
    let err = dir.run("validate fight.toml").with_status(2).err;
    assert!(err.contains("fight.toml:5:") && err.contains("'oops' }") && err.len() < 2_000, "{err}");
}

//! Each command that rebuilds a fight gives the figures of `run` on that fight, written out by hand.

#[allow(dead_code)]
#[path = "../../crates/analysis/tests/generated/generate/mod.rs"]
mod generate;

use super::*;

const FEW: &str = "-n 24 --engine interpreter";
const FIGURE: &str = "metrics.hp.mean";
/// The seed that `matchups` gives the battles in which its first entrant is listed second.
const SECOND_SEED: u64 = 1_099_511_627_777;

/// Runs a test on generated scenarios that have two small teams, no player and no fault in a battle. The
/// test returns `None` if its own changes cause a fault, and another scenario is then tried.
fn for_generated(test: impl Fn(&Workdir, &str) -> Option<()>) {
    let wanted = long::choose(1, 6);
    let is_small = |text: &String| {
        text.lines().filter(|line| line.starts_with("units = ")).all(|line| line.len() < 90)
            && !text.contains("player.")
            && !text.contains("name = \"t2\"")
    };
    let texts =
        (0..200).map(|seed| generate::scenario(seed).split("[[encounters]]").next().unwrap().to_owned());
    let tested = texts.filter(is_small).filter_map(|text| {
        let dir = Workdir::new();
        dir.write("fight.toml", &text);
        by_hand(&dir, &text, FEW)?;
        test(&dir, &text)
    });
    assert_eq!(tested.take(wanted).count(), wanted);
}

/// Runs a scenario with `run`, and leaves its reports in `hand`. Returns `None` if the run fails.
fn by_hand(dir: &Workdir, text: &str, flags: &str) -> Option<()> {
    dir.write("written/fight.toml", text);
    (dir.run(&format!("run written/fight.toml {flags} --out hand")).status == 0).then_some(())
}

/// Puts `line` at the start of `section`, and removes any other line of that section with the same key.
fn with_line(text: &str, section: &str, line: &str) -> String {
    let (before, after) = text.split_once(&format!("{section}\n")).unwrap();
    let (body, rest) = after.split_at(after.find("\n[").unwrap_or(after.len()));
    let key = format!("{} = ", line.split(" = ").next().unwrap());
    let kept = Vec::from_iter(body.lines().filter(|old| !old.starts_with(&key)));
    format!("{before}{section}\n{line}\n{}{rest}", kept.join("\n"))
}

fn with_units(text: &str, team: &str, units: &str) -> String {
    with_line(text, &format!("name = \"{team}\""), &format!("units = {units}"))
}

fn mean(dir: &Workdir) -> String {
    dir.cell("hand/metrics.csv", &["hp"], "mean")
}

fn reports(dir: &Workdir, folder: &str) -> BTreeMap<String, Vec<Vec<String>>> {
    let names = dir.bytes("hand").into_keys().filter(|name| name.ends_with(".csv") && name != "baseline.csv");
    names.map(|name| (name.clone(), dir.rows(&format!("{folder}/{name}")).split_off(1))).collect()
}

#[test]
fn show() {
    for_generated(|dir, text| {
        by_hand(dir, &with_line(&text.replace("knob = 3", "knob = 4"), "[units.k0]", "hp = 17"), FEW)?;
        let shown = dir.run_ok("show fight.toml --standalone --set knob=4 --set units.k0.hp=17").out;
        dir.write("shown/fight.toml", shown);
        dir.run_ok(&format!("run shown/fight.toml {FEW} --out out"));
        assert!(reports(dir, "out") == reports(dir, "hand"), "{text}");
        Some(())
    });
}

#[test]
fn sweep() {
    for_generated(|dir, text| {
        let swept =
            dir.run(&format!("sweep fight.toml --vary knob=3,4 --vary units.k0.hp=9,17 {FEW} --out out"));
        (swept.status == 0).then_some(())?;
        for point @ [knob, hp] in [["3", "17"], ["4", "9"]] {
            let written = with_line(
                &text.replace("knob = 3", &format!("knob = {knob}")),
                "[units.k0]",
                &format!("hp = {hp}"),
            );
            by_hand(dir, &written, FEW).unwrap();
            let mut found = reports(dir, "out");
            // The caveats are given once for the whole sweep.
            found
                .iter_mut()
                .filter(|(name, _)| *name != "caveats.csv")
                .for_each(|(_, rows)| rows.retain_mut(|row| Vec::from_iter(row.drain(1..3)) == point));
            assert!(found == reports(dir, "hand"), "{text}");
        }
        Some(())
    });
}

#[test]
fn explain() {
    for_generated(|dir, text| {
        dir.run_ok(&format!(
            "explain fight.toml --only param,trigger,order --figure {FIGURE} {FEW} --out out"
        ));
        let effects = dir.rows("out/effects.csv");
        let after = |row: &Vec<String>| row[8].clone();
        let effect = |keys: [&str; 2]| effects.iter().find(|row| row[3..5] == keys).map(after);
        assert_eq!(effects[1][7], mean(dir), "{text}");
        by_hand(dir, &text.replace("knob = 3", "knob = 4"), FEW)?;
        assert_eq!(effect(["knob", "3 to 4"]), Some(mean(dir)), "{text}");
        for row in effects.iter().filter(|row| row[2] == "trigger") {
            by_hand(dir, &with_line(text, &format!("[triggers.{}]", row[3]), "when = false"), FEW).unwrap();
            assert_eq!(after(row), mean(dir), "{} in {text}", row[3]);
        }
        by_hand(dir, &text.replace("initiative = [", "initiative = ['self.team == t0.team', "), FEW)?;
        assert_eq!(effect(["t0", "last to first"]), Some(mean(dir)), "{text}");
        Some(())
    });
}

/// Returns a team's wins, draws and losses in the reports that `by_hand` left.
fn record(dir: &Workdir, team: &str) -> [u64; 3] {
    let count = |outcome| dir.number("hand/win_rates.csv", &[outcome], "count") as u64;
    let wins = count(team);
    let losses = count(if team == "t0" { "t1" } else { "t0" });
    [wins, 12 - wins - losses, losses]
}

#[track_caller]
fn assert_record(dir: &Workdir, text: &str, pair: [&str; 2], halves: [[u64; 3]; 2]) {
    let found =
        ["wins", "draws", "losses"].map(|column| dir.number("out/matchups.csv", &pair, column) as u64);
    assert_eq!(found, [0, 1, 2].map(|at| halves[0][at] + halves[1][at]), "{pair:?} in {text}");
}

/// Plays one half of a matchup. The metrics are removed, as `matchups` removes them, since they may roll dice.
fn half(dir: &Workdir, text: &str, seed: u64, team: &str) -> Option<[u64; 3]> {
    let text = Vec::from_iter(text.lines().filter(|line| !line.starts_with("metrics = "))).join("\n");
    by_hand(dir, &text, &format!("-n 12 --engine interpreter --seed {seed}")).map(|()| record(dir, team))
}

#[test]
fn matchups_of_line_ups() {
    for_generated(|dir, text| {
        let [a, b] = ["['hero', 'k1']", "['k0', 'k2', 'k3']"];
        let first = half(dir, &with_units(&with_units(text, "t0", a), "t1", b), 1, "t0")?;
        let second = half(dir, &with_units(&with_units(text, "t0", b), "t1", a), SECOND_SEED, "t1")?;
        dir.run_ok(&format!("matchups fight.toml --entrant a=hero,k1 --entrant b=k0,k2,k3 {FEW} --out out"));
        assert_record(dir, text, ["a", "b"], [first, second]);
        Some(())
    });
}

#[test]
fn matchups_of_a_tag_against_a_team() {
    for_generated(|dir, text| {
        let text = ["[units.k1]", "[units.k3]"]
            .iter()
            .fold(text.to_owned(), |text, unit| with_line(&text, unit, "tags = ['blue']"));
        dir.write("fight.toml", &text);
        let played =
            dir.run(&format!("matchups fight.toml --tag blue --against t0 --count 2 {FEW} --out out"));
        (played.status == 0).then_some(())?;
        for unit in ["k1", "k3"] {
            let written = with_units(&text, "t1", &format!("['{unit}', '{unit}']"));
            let (rules, rest) = written.split_once("[[teams]]").unwrap();
            let (t0, rest) = rest.split_once("[[teams]]").unwrap();
            let (t1, rest) = rest.split_once("[units.").unwrap();
            let swapped = format!("{rules}[[teams]]{t1}[[teams]]{t0}[units.{rest}");
            let halves = [half(dir, &swapped, 1, "t1")?, half(dir, &written, SECOND_SEED, "t1")?];
            assert_record(dir, &text, [unit, "t0"], halves);
        }
        Some(())
    });
}

#[test]
fn tune_for_each() {
    for_generated(|dir, text| {
        let text = with_line(text, "[units.k3]", "tags = ['blue']");
        dir.write("fight.toml", &text);
        let tuned = dir
            .run(&format!("tune fight.toml --each blue --vary hp=5..7 --target {FIGURE}=40 {FEW} --out out"));
        (tuned.status != 2).then_some(())?;
        let hp = format!("hp = {}", dir.column("out/column.csv", "hp")[0]);
        by_hand(dir, &with_line(&with_units(&text, "t1", "['k3']"), "[units.k3]", &hp), FEW).unwrap();
        assert_eq!(dir.column("out/column.csv", &format!("#{FIGURE}")), [mean(dir)], "{text}");
        Some(())
    });
}

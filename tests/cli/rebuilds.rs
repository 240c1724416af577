//! Each command that rebuilds a fight gives the figures of `run` on that fight, written out by hand.

#[path = "../../crates/analysis/tests/generated/generate/mod.rs"]
mod generate;

use super::*;

const FEW: &str = "-n 24 --engine interpreter";
const FIGURE: &str = "metrics.hp.mean";
/// What `matchups` gives the battles in which its first entrant is listed second.
const SECOND_SEED: u64 = 1_099_511_627_777;

/// Generated scenarios of two small teams and no player, whose battles have no fault. The test may give
/// nothing for one that its changes put at fault, but not for most.
fn for_generated(test: impl Fn(&Desk, &str) -> Option<()>) {
    const WANTED: usize = 6;
    let is_small = |text: &String| {
        text.lines().filter(|line| line.starts_with("units = ")).all(|line| line.len() < 90)
            && !text.contains("player.")
            && !text.contains("name = \"t2\"")
    };
    let texts =
        (0..200).map(|seed| generate::scenario(seed).split("[[encounters]]").next().unwrap().to_owned());
    let tested = texts.filter(is_small).filter_map(|text| {
        let desk = Desk::new();
        desk.write("fight.toml", &text);
        by_hand(&desk, &text, FEW)?;
        test(&desk, &text)
    });
    assert_eq!(tested.take(WANTED).count(), WANTED);
}

/// Leaves the reports in `hand`.
fn by_hand(desk: &Desk, text: &str, flags: &str) -> Option<()> {
    desk.write("written/fight.toml", text);
    (desk.line(&format!("run written/fight.toml {flags} --out hand")).status == 0).then_some(())
}

/// With `line` in place of the first line after `section` that begins with its key, or else as a new one.
fn with_line(text: &str, section: &str, line: &str) -> String {
    let (before, after) = text.split_once(&format!("{section}\n")).unwrap();
    let (own, rest) = after.split_at(after.find("\n[").unwrap_or(after.len()));
    let key = format!("{} = ", line.split(" = ").next().unwrap());
    let kept = Vec::from_iter(own.lines().filter(|own| !own.starts_with(&key)));
    format!("{before}{section}\n{line}\n{}{rest}", kept.join("\n"))
}

fn with_units(text: &str, team: &str, units: &str) -> String {
    with_line(text, &format!("name = \"{team}\""), &format!("units = {units}"))
}

fn mean(desk: &Desk) -> String {
    desk.cell("hand/metrics.csv", &["hp"], "mean")
}

fn reports(desk: &Desk, folder: &str) -> BTreeMap<String, Vec<Vec<String>>> {
    let names =
        desk.bytes("hand").into_keys().filter(|name| name.ends_with(".csv") && name != "baseline.csv");
    names.map(|name| (name.clone(), desk.rows(&format!("{folder}/{name}")).split_off(1))).collect()
}

#[test]
fn show() {
    for_generated(|desk, text| {
        by_hand(desk, &with_line(&text.replace("knob = 3", "knob = 4"), "[units.k0]", "hp = 17"), FEW)?;
        let shown = desk.done("show fight.toml --standalone --set knob=4 --set units.k0.hp=17").out;
        desk.write("shown/fight.toml", shown);
        desk.done(&format!("run shown/fight.toml {FEW} --out out"));
        assert!(reports(desk, "out") == reports(desk, "hand"), "{text}");
        Some(())
    });
}

#[test]
fn sweep() {
    for_generated(|desk, text| {
        let swept =
            desk.line(&format!("sweep fight.toml --vary knob=3,4 --vary units.k0.hp=9,17 {FEW} --out out"));
        (swept.status == 0).then_some(())?;
        for point @ [knob, hp] in [["3", "17"], ["4", "9"]] {
            let written = with_line(
                &text.replace("knob = 3", &format!("knob = {knob}")),
                "[units.k0]",
                &format!("hp = {hp}"),
            );
            by_hand(desk, &written, FEW).unwrap();
            let mut found = reports(desk, "out");
            found
                .values_mut()
                .for_each(|rows| rows.retain_mut(|row| Vec::from_iter(row.drain(1..3)) == point));
            assert!(found == reports(desk, "hand"), "{text}");
        }
        Some(())
    });
}

#[test]
fn explain() {
    for_generated(|desk, text| {
        desk.done(&format!(
            "explain fight.toml --only param,trigger,order --figure {FIGURE} {FEW} --out out"
        ));
        let (effects, after) = (desk.rows("out/effects.csv"), |row: &Vec<String>| row[8].clone());
        let effect = |keys: [&str; 2]| effects.iter().find(|row| row[3..5] == keys).map(after);
        assert_eq!(effects[1][7], mean(desk), "{text}");
        by_hand(desk, &text.replace("knob = 3", "knob = 4"), FEW)?;
        assert_eq!(effect(["knob", "3 to 4"]), Some(mean(desk)), "{text}");
        for row in effects.iter().filter(|row| row[2] == "trigger") {
            by_hand(desk, &with_line(text, &format!("[triggers.{}]", row[3]), "when = false"), FEW).unwrap();
            assert_eq!(after(row), mean(desk), "{} in {text}", row[3]);
        }
        by_hand(desk, &text.replace("initiative = [", "initiative = ['self.team == t0.team', "), FEW)?;
        assert_eq!(effect(["t0", "last to first"]), Some(mean(desk)), "{text}");
        Some(())
    });
}

/// The wins, draws and losses of the team at this place.
fn record(desk: &Desk, team: &str) -> [u64; 3] {
    let count = |outcome| desk.number("hand/win_rates.csv", &[outcome], "count") as u64;
    let (wins, losses) = (count(team), count(if team == "t0" { "t1" } else { "t0" }));
    [wins, 12 - wins - losses, losses]
}

#[track_caller]
fn assert_record(desk: &Desk, text: &str, pair: [&str; 2], halves: [[u64; 3]; 2]) {
    let found =
        ["wins", "draws", "losses"].map(|column| desk.number("out/matchups.csv", &pair, column) as u64);
    assert_eq!(found, [0, 1, 2].map(|at| halves[0][at] + halves[1][at]), "{pair:?} in {text}");
}

/// `matchups` leaves the metrics out, and they may roll dice.
fn half(desk: &Desk, text: &str, seed: u64, team: &str) -> Option<[u64; 3]> {
    let text = Vec::from_iter(text.lines().filter(|line| !line.starts_with("metrics = "))).join("\n");
    by_hand(desk, &text, &format!("-n 12 --engine interpreter --seed {seed}")).map(|()| record(desk, team))
}

#[test]
fn matchups_of_line_ups() {
    for_generated(|desk, text| {
        let [a, b] = ["['hero', 'k1']", "['k0', 'k2', 'k3']"];
        let first = half(desk, &with_units(&with_units(text, "t0", a), "t1", b), 1, "t0")?;
        let second = half(desk, &with_units(&with_units(text, "t0", b), "t1", a), SECOND_SEED, "t1")?;
        desk.done(&format!("matchups fight.toml --entrant a=hero,k1 --entrant b=k0,k2,k3 {FEW} --out out"));
        assert_record(desk, text, ["a", "b"], [first, second]);
        Some(())
    });
}

#[test]
fn matchups_of_a_tag_against_a_team() {
    for_generated(|desk, text| {
        let text = ["[units.k1]", "[units.k3]"]
            .iter()
            .fold(text.to_owned(), |text, unit| with_line(&text, unit, "tags = ['blue']"));
        desk.write("fight.toml", &text);
        let played =
            desk.line(&format!("matchups fight.toml --tag blue --against t0 --count 2 {FEW} --out out"));
        (played.status == 0).then_some(())?;
        for unit in ["k1", "k3"] {
            let written = with_units(&text, "t1", &format!("['{unit}', '{unit}']"));
            let (rules, rest) = written.split_once("[[teams]]").unwrap();
            let (t0, rest) = rest.split_once("[[teams]]").unwrap();
            let (t1, rest) = rest.split_once("[units.").unwrap();
            let swapped = format!("{rules}[[teams]]{t1}[[teams]]{t0}[units.{rest}");
            let halves = [half(desk, &swapped, 1, "t1")?, half(desk, &written, SECOND_SEED, "t1")?];
            assert_record(desk, &text, [unit, "t0"], halves);
        }
        Some(())
    });
}

#[test]
fn tune_for_each() {
    for_generated(|desk, text| {
        let text = with_line(text, "[units.k3]", "tags = ['blue']");
        desk.write("fight.toml", &text);
        let tuned = desk.line(&format!(
            "tune fight.toml --each blue --vary hp=5..7 --target {FIGURE}=40 {FEW} --out out"
        ));
        (tuned.status != 2).then_some(())?;
        let hp = format!("hp = {}", desk.column("out/column.csv", "hp")[0]);
        by_hand(desk, &with_line(&with_units(&text, "t1", "['k3']"), "[units.k3]", &hp), FEW).unwrap();
        assert_eq!(desk.column("out/column.csv", &format!("#{FIGURE}")), [mean(desk)], "{text}");
        Some(())
    });
}

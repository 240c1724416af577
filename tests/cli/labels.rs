//! Labels, which people are shown in place of names.

use super::*;

const LABELLED: &str = r#"
teams = [{ name = "heroes", label = "The Good", units = ["knight"] }, { name = "monsters", units = ["goblin"] }]
units.knight = { label = "Sir Élan", hp = 30, moves = ["slash"] }
units.goblin = { label = "=1+1 <b>\u001b[31m", hp = 24, moves = ["slash"] }
moves.slash = { label = "Wild Swing", damage = "d12" }
"#;

#[test]
fn people_see_labels_and_programs_see_names() {
    let dir = Workdir::new();
    dir.write("fight.toml", LABELLED);
    dir.run_ok("run fight.toml -n 99 --out out").saying("The Good").saying("Sir Élan").saying("Wild Swing");
    assert_eq!(dir.rows("out/moves.csv")[0].last().unwrap(), "label");
    assert_eq!(dir.cell("out/moves.csv", &["heroes", "knight", "slash"], "label"), "Wild Swing");
    assert_eq!(dir.cell("out/moves.csv", &["heroes", "knight", "slash"], "unit_label"), "Sir Élan");
    dir.run_ok("replay fight.toml --battle 1").saying("Sir Élan uses Wild Swing");
}

#[test]
fn a_label_stays_text_in_a_terminal_a_spreadsheet_and_a_page() {
    let dir = Workdir::new();
    dir.write("fight.toml", LABELLED);
    for line in ["run fight.toml -n 99 --out out", "replay fight.toml --battle 1", "explain fight.toml -n 99"]
    {
        let mut command = dir.command(&Vec::from_iter(line.split(' ')));
        let out = Output::of(command.env("CLICOLOR_FORCE", "1")).with_status(0).saying("=1+1 <b>").out;
        assert!(!out.contains("<b>\u{1b}[31m"), "{out}");
    }
    assert!(dir.cell("out/units.csv", &["monsters", "goblin"], "label").starts_with("'=1+1"));
    let page = dir.read("out/report.html");
    assert!(page.contains("=1+1 &lt;b&gt;") && !page.contains("1 <b>"));
}

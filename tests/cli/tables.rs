//! Tables laid out as games lay them out, through a written mapping and through `init --from`.

use super::*;

/// The file, what its sheet says, its column of hp, and each unit's name, label and hp.
type Table = (&'static str, &'static str, &'static str, &'static [(&'static str, &'static str, f64)]);

const TABLES: [Table; 8] = [
    (
        "ids_and_sections.csv",
        "key = '{id}'\nlabel = '{name}'",
        "max_hp",
        &[("_1", "mud crab", 14.0), ("_2", "fen witch", 22.0), ("_3", "bog king", 60.0)],
    ),
    (
        "bestiary.csv",
        "label = '{name}'",
        "hp",
        &[
            ("marsh_light", "marsh light", 18.0),
            ("will_o_reed", "will-o'-reed", 22.0),
            ("three_toed_ox", "three-toed ox", 15.0),
            ("old_one_sleeping", "old one (sleeping)", 135.0),
        ],
    ),
    (
        "critters.csv",
        "label = '{Name}'",
        "HP",
        &[
            ("sprig", "Sprig", 45.0),
            ("cindle", "Cindle", 39.0),
            ("grand_cindle", "Grand Cindle", 78.0),
            ("mr_puddle", "Mr. Puddle", 44.0),
        ],
    ),
    (
        "japanese.csv",
        "key = '{名前}'\nlabel = '{名前}'",
        "HP",
        &[
            ("どろスライム", "どろスライム", 10.0),
            ("岩ゴーレム", "岩ゴーレム", 45.0),
            ("夜のコウモリ", "夜のコウモリ", 12.0),
        ],
    ),
    (
        "type_rows.xlsx",
        "key = 'row {_row}'\nfirst_row = 5",
        "maxHP",
        &[("row_5", "", 10.0), ("row_6", "", 28.0), ("row_7", "", 8.0)],
    ),
    (
        "marked_rows.csv",
        "key = '{id}'\nlabel = '{name}'",
        "hp",
        &[("_1", "田鼠", 10.0), ("_2", "山猫", 17.0)],
    ),
    (
        "levels.csv",
        "key = '{grade} {level}'",
        "baseHP",
        &[("_1_1", "", 50.0), ("_1_2", "", 56.0), ("_2_1", "", 80.0)],
    ),
    (
        "enemies.json",
        "label = '{name}'",
        "stats.hp",
        &[("cave_newt", "Cave Newt", 16.0), ("iron_moth", "Iron Moth", 31.0)],
    ),
];

const ENEMIES: &str = "\
Display Name,Max HP,STR,Type 1,Type 2,CR
Cave Rat,7,9,Beast,,1/8
Will-o'-Wisp,22,1,Undead,FIRE,2
Ogre,59,19,Giant,fire,6
";
const MAPPING: &str = "key = '{Display Name}'
label = '{Display Name}'
[sheets.columns]
hp = '{Max HP}'
stats = { atk = 'floor({STR} / 2) - 5', cr = '{CR}' }
tags = ['{Type 1}', '{Type 2}', 'mob']";

fn with_copy(file: &str) -> Workdir {
    let dir = Workdir::new();
    dir.write(&format!("Data/{file}"), std::fs::read(project_path(&format!("tests/tables/{file}"))).unwrap());
    dir
}

/// Writes a fight of no rounds against `units`, with `metrics` and the sheet `file`.
fn write_fight(dir: &Workdir, units: &[&str], metrics: &str, file: &str, mapping: &str) {
    let teams = format!("[{{ name = 'us', units = ['hero'] }}, {{ name = 'them', units = {units:?} }}]");
    let sheet = format!("[[sheets]]\nfile = '{file}'\ninto = 'units'\n{mapping}");
    dir.write(
        "fight.toml",
        format!("teams = {teams}\nrules.max_rounds = 0\nunits.hero.hp = 1\n[metrics]\n{metrics}\n{sheet}\n"),
    );
}

/// Returns the mean of each formula, with the table's `units` on the field.
#[track_caller]
fn means(table: &str, mapping: &str, units: &[&str], formulas: &[&str]) -> Vec<f64> {
    let dir = Workdir::new();
    dir.write("table.csv", table);
    let metrics: String =
        formulas.iter().enumerate().map(|(at, formula)| format!("m{at} = '{formula}'\n")).collect();
    write_fight(&dir, units, &metrics, "table.csv", mapping);
    dir.run_ok("solve fight.toml --out out");
    (0..formulas.len()).map(|at| dir.number("out/metrics.csv", &[&format!("m{at}")], "mean")).collect()
}

fn refusal(table: &str, mapping: &str) -> Output {
    let dir = Workdir::new();
    dir.write("table.csv", table);
    write_fight(&dir, &["hero"], "", "table.csv", mapping);
    dir.run("run fight.toml").with_status(2).saying("= help")
}

#[test]
fn each_layout_reads_through_a_written_mapping() {
    for (file, sheet, hp, units) in TABLES {
        let dir = with_copy(file);
        let names = Vec::from_iter(units.iter().map(|unit| unit.0));
        let metrics: String =
            names.iter().enumerate().map(|(at, name)| format!("m{at} = '{name}.hp'\n")).collect();
        write_fight(
            &dir,
            &names,
            &metrics,
            &format!("Data/{file}"),
            &format!("{sheet}\ncolumns.hp = '{{{hp}}}'"),
        );
        dir.run_ok("run fight.toml -n 2 --out out");
        for (at, (name, label, hp)) in units.iter().enumerate() {
            assert_eq!(dir.number("out/metrics.csv", &[&format!("m{at}")], "mean"), *hp, "{file}");
            assert_eq!(dir.cell("out/units.csv", &["them", name], "label"), *label, "{file}");
        }
    }
}

#[test]
fn init_finds_each_layout_s_hp_and_leaves_the_table_as_it_was() {
    for (file, _, hp, units) in TABLES {
        let dir = with_copy(file);
        let before = dir.bytes("Data");
        dir.run_ok(&format!("init fights/fight.toml --from Data/{file}"))
            .saying(&format!("The hp is `{hp}`"));
        dir.write(
            "fights/fight.toml",
            dir.read("fights/fight.toml") + "[metrics]\nfull = 'sum(enemies, it.hp)'",
        );
        dir.run_ok("run fights/fight.toml --set rules.max_rounds=0 -n 2 --out out");
        let rows = dir.rows("out/metrics.csv");
        let mean = rows[0].iter().position(|name| name == "mean").unwrap();
        let found = rows.iter().filter(|row| row[1] == "full").map(|row| row[mean].parse::<f64>().unwrap());
        assert_eq!(Vec::from_iter(found), Vec::from_iter(units.iter().map(|unit| unit.2)), "{file}");
        assert_eq!(dir.run_ok("validate fights/fight.toml").err, "", "{file}");
        dir.run_ok("run fights/fight.toml -n 20");
        assert!(dir.bytes("Data") == before);
    }
}

#[test]
fn a_name_of_two_columns_finds_its_row_when_one_of_them_is_empty() {
    let dir = Workdir::new();
    dir.write("foes.csv", "Name,Form,HP\nRat,,4\nOx, ,30\nOx,Giant,50\nSmith 👨\u{200d}🔧,,9\n");
    dir.run_ok("init fight.toml --from foes.csv");
    dir.run_ok("run fight.toml -n 9 --out out");
    let mut units = dir.column("out/units.csv", "unit");
    units.retain(|unit| unit != "hero");
    assert_eq!(units, ["rat", "ox", "ox_giant", "smith"]);
}

#[test]
fn init_asks_for_an_hp_that_it_cannot_tell_and_replaces_nothing() {
    let dir = Workdir::new();
    dir.write("foes.csv", "Name,Girth,Bite\nRat,4,1\nOx,30,2\n");
    dir.run("init fight.toml --from foes.csv").with_status(2).saying("Girth").saying("--hp");
    assert!(!dir.path("fight.toml").exists());
    dir.run("init fight.toml --from foes.csv --hp Grith").with_status(2).saying("Girth");
    dir.run_ok("init fight.toml --from foes.csv --hp girth");
    let written = dir.read("fight.toml");
    assert!(written.contains("hp = \"{Girth}\""), "{written}");
    dir.run("init fight.toml --from foes.csv --hp Bite").with_status(2);
    assert_eq!(dir.read("fight.toml"), written);
}

#[test]
fn columns_are_formulas_and_tags_are_names() {
    let formulas =
        ["cave_rat.atk", "cave_rat.cr", "ogre.atk", "count(them where it.fire)", "count(them where it.mob)"];
    assert_eq!(
        means(ENEMIES, MAPPING, &["cave_rat", "will_o_wisp", "ogre"], &formulas),
        [-1.0, 0.125, 4.0, 2.0, 3.0]
    );
}

#[test]
fn a_cell_is_one_whole_value_and_an_empty_one_leaves_its_key_out() {
    let mapping = "[sheets.columns]\nlike = 'hero'\nhp = '2 * {X}'";
    let found = means("name,X\na,1d4+1\nb,\nc,1+1\n", mapping, &["a", "b", "c"], &["a.hp", "b.hp", "c.hp"]);
    assert_eq!(found, [7.0, 1.0, 4.0]);
    for cell in ["1) + (5", "1; x = 2", "1 # 2", "{X}"] {
        refusal(&format!("name,X\na,{cell}\n"), mapping).saying("row 2, column B");
    }
}

#[test]
fn a_cell_that_is_no_number_is_read_only_if_the_mapping_says_how() {
    for (cell, key, how, hp) in [
        ("19 (3d8+6)", "brackets", "'outside'", 19.0),
        ("19 (3d8+6)", "brackets", "'inside'", 19.5),
        ("8~12", "range", "'~'", 10.0),
        ("n/a", "empty", "['n/a']", 1.0),
    ] {
        let table = format!("name,Life\na,{cell}\n");
        let columns = "columns = { like = 'hero', hp = '{Life}' }";
        refusal(&table, columns).saying("table.csv").saying("row 2, column B").saying(key);
        let found = means(&table, &format!("{key} = {how}\n{columns}"), &["a"], &["a.hp"]);
        assert!((found[0] - hp).abs() < 1e-9, "{cell}: {found:?}");
    }
}

#[test]
fn only_leaves_rows_out() {
    let dir = Workdir::new();
    dir.write("table.csv", ENEMIES);
    for (only, kept) in
        [("{CR} <= 2", [true, true, false]), ("{Type 2} == 'Fire' and {STR} > 1", [false, false, true])]
    {
        write_fight(&dir, &["hero"], "", "table.csv", &format!("only = \"{only}\"\n{MAPPING}"));
        let shown = dir.run_ok("show fight.toml").out;
        assert_eq!(["cave_rat", "will_o_wisp", "ogre"].map(|name| shown.contains(name)), kept, "{only}");
    }
}

#[test]
fn a_slip_is_named_with_its_place_and_a_remedy() {
    refusal(ENEMIES, &MAPPING.replace("Max HP", "Max HB")).saying("table.csv").saying("Max HP");
    refusal(&format!("{ENEMIES}cave rat,1,1,,,1\n"), MAPPING)
        .saying("cave_rat")
        .saying("row 2")
        .saying("row 5")
        .saying("key");
    let err = refusal(
        &ENEMIES.replace(",7,", ",lots,").replace(",22,", ",few,").replace(",59,", ",some,"),
        MAPPING,
    )
    .saying("row 2, column B")
    .err;
    assert_eq!(err.matches("= help").count(), 1, "{err}");
}

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let dir = Workdir::new();
    let shown = |file: &str, bytes: &[u8], more: &str| {
        dir.write(file, bytes);
        write_fight(&dir, &["ogre"], "", file, &format!("{more}\n{MAPPING}"));
        dir.run_ok("show fight.toml").out
    };
    let table = ENEMIES.replace(",6\n", ",6.5\n").replace("Cave", "Café");
    let clean = shown("clean.csv", table.as_bytes(), "");
    let (header, body) = table.split_once('\n').unwrap();
    for text in [
        format!("\u{feff}{}", table.replace('\n', "\r\n")),
        table.replace(',', ";").replace("6.5", "6,5"),
        table.replace(',', "\t"),
        table.replace(',', " , "),
        format!("Enemies\n\n{header}\n,,,,,\n{}", body.replace('\n', "\n\n")),
        format!("{}\n{body}", header.to_uppercase()),
    ] {
        assert_eq!(shown("saved.csv", text.as_bytes(), ""), clean, "{text}");
    }
    let windows: Vec<u8> = table.chars().map(|letter| letter as u8).collect();
    assert_eq!(shown("saved.csv", &windows, "encoding = 'windows-1252'"), clean);
    dir.edit("fight.toml", "encoding = 'windows-1252'", "");
    dir.run("run fight.toml").with_status(2).saying("not UTF-8").saying("encoding");

    let record = |line: &str| {
        let cells =
            line.split(',').map(|cell| serde_json::from_str(cell).unwrap_or(serde_json::Value::from(cell)));
        serde_json::Value::from_iter(header.split(',').zip(cells))
    };
    let list = serde_json::Value::from_iter(body.lines().map(record));
    assert_eq!(shown("saved.json", format!("\u{feff}{list:#}").as_bytes(), ""), clean);
    assert_eq!(
        shown("saved.json", format!("{{\"v\": 1, \"foes\": {list}}}").as_bytes(), "sheet = 'foes'"),
        clean
    );
}

#[test]
fn a_mapping_can_state_the_decimal_mark_a_default_and_a_word_before_each_item() {
    let mapping = "key = 'foe {id}'\ndecimal = ','\nseparator = '/'\ncells.Bonus.default = 0
columns = { hp = '{HP} + {Bonus}', tags = 'zone {Zones}' }";
    let table = "id;HP;Bonus;Zones\n1;1.200;;3/4\n2;2,5;1;4\n";
    let formulas = ["foe_1.hp", "foe_2.hp", "count(them where it.zone_3)", "count(them where it.zone_4)"];
    assert_eq!(means(table, mapping, &["foe_1", "foe_2"], &formulas), [1_200.0, 3.5, 1.0, 2.0]);
}

#[test]
fn what_would_be_lost_without_a_word_gets_a_warning() {
    let dir = Workdir::new();
    for (table, columns, words) in [
        ("name,HP,Bonus\nrat,3,\n", "hp = '{HP} + {Bonus}'", "since its `Bonus` is empty"),
        ("name,HP,Note\nrat,3,\"big\norc,9,x\nimp,4,6\"\n", "hp = '{HP}'", "look like rows"),
    ] {
        dir.write("table.csv", table);
        write_fight(&dir, &["hero"], "", "table.csv", &format!("columns.{columns}"));
        dir.run_ok("validate fight.toml").saying(words);
    }
    dir.write("table.csv", "name,Members\nTo do,\n");
    write_fight(&dir, &["hero"], "", "table.csv", "columns.teams.them.units = '{Members}'");
    dir.edit("fight.toml", "into = 'units'", "into = 'encounters'");
    dir.run_ok("validate fight.toml").saying("this row lists no units");
    refusal("name,HP,Note\nrat,3,\"big\norc,9,6\" tall\n", "columns.hp = '{HP}'").saying("quote");
}

#[test]
fn init_reads_thousands_names_the_rows_that_it_leaves_out_and_excuses_no_error() {
    let dir = Workdir::new();
    dir.write("foes.csv", "Name;HP;Def\nRat;10;0,5\nOrc;1.200;2,25\nGhost;?;1\nBat;40;1d4\n");
    dir.run_ok("init fight.toml --from foes.csv").saying("row 4.").saying("Stats come from `Def`");
    dir.run_ok("show fight.toml").saying("hp = 1200");
    dir.edit("foes.csv", "?", "#REF!");
    dir.run("init other.toml --from foes.csv").with_status(2).saying("row 4, column B");
}

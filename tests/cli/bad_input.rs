use super::*;

#[test]
fn bad_input_touches_no_earlier_report() {
    let dir = Workdir::with_fight("params.armor = 1\nvars.worn = 'armor'\nmoves.slash.damage = 'd6 / worn'");
    dir.run("run fight.toml -n 10").with_status(0);
    let earlier = dir.files("reports/fight");
    dir.run("run fight.toml --set armor=oops").assert_refused("unknown name `oops`");
    dir.run("run fight.toml --set armor=0").assert_refused("division by zero, in battle 1");
    dir.run("run fight.toml missing.toml").assert_refused("cannot read missing.toml");
    assert_eq!(dir.files("reports/fight"), earlier);
}

#[test]
fn a_folder_that_cannot_be_written_is_found_before_the_battles() {
    let dir = Workdir::with_fight("moves.slash.damage = 'd6'");
    dir.write("taken/moves.csv/inside", "");
    for out in ["fight.toml", "fight.toml/below", "taken", &"x".repeat(300)] {
        dir.run(&format!("run fight.toml -n 1e14 --out {out}")).assert_refused("cannot write the reports");
    }
}

#[test]
fn what_never_ends_is_stopped_and_named() {
    let many_units = "--set teams.monsters.units=[{unit='goblin',count=20}]";
    let endless = [
        ("moves.slash = { target = 'foes', do = 'repeat 1e18 { }' }", "moves.slash.do"),
        ("moves.slash.damage = 'roll(1e11, 6)'", "moves.slash.damage"),
        (
            "moves.slash.damage = 1\nrules.on.damaged = 'heal(everyone, 9); damage(others, 1)'",
            "rules.on.damaged",
        ),
        (
            "moves.slash = { damage = 1, when = false }\nchoices.c = { odds.slash = 1, attempts = 1e12 }\nrules.on.turn_start = 'act(self, c)'",
            "choices.c.attempts",
        ),
    ];
    for (rest, key) in endless {
        let line = format!("run fight.toml -n 1 {many_units}");
        let err = Workdir::with_fight(rest).run(&line).with_status(2).err;
        assert!(err.contains("does not end") && err.contains(key), "{err}");
    }
}

#[test]
fn a_chain_of_triggers_may_be_deep_but_not_endless() {
    let dir = Workdir::new();
    let triggers: String = (0..5)
        .map(|id| {
            format!("triggers.t{id} = {{ on = 'healed', do = 'damage(next(), 1); heal(next(), 1)' }}\n")
        })
        .collect();
    let fight =
        "teams = [{ name = 'a', units = [{ unit = 'u', count = 255 }] }, { name = 'b', units = ['u'] }]
        vars.links = 0
        functions.next.value = 'front(everyone where it.id == mod(self.id + 1, 256))'
        units.u = { hp = 9, stats.id = 0, triggers = ['t0', 't1', 't2', 't3', 't4'] }
        rules.on.battle_start = 'for v in everyone { v.id = links; links += 1 }; damage(b, 1); heal(b, 1)'";
    dir.write("fight.toml", format!("{triggers}{fight}"));
    ENGINES.iter().for_each(|engine| {
        dir.run(&format!("run fight.toml -n 1 --engine {engine}")).assert_refused("limit of 1000 deep")
    });
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let doubling = |section: &str, body: &dyn Fn(usize) -> String| {
        (0..40).map(|id| format!("{section}.n{id} = {}\n", body(id + 1))).collect::<String>()
    };
    let excesses = [
        (format!("moves.slash.damage = '{}1{}'", "(".repeat(5000), ")".repeat(5000)), "limit of 10000"),
        (format!("moves.slash.damage = '{}1'", "-".repeat(100)), "limit of 64"),
        (format!("moves.slash.damage = '{}1'", "1+".repeat(4000)), "2,000 deep"),
        ("moves.slash.damage = '99999999999999999999d6'".into(), "limit of 10000 dice"),
        ("moves.slash.damage = 1\nrules.max_rounds = 1e9".into(), "1,000,000 rounds"),
        (format!("moves.slash.damage = 1\n# {}", "x".repeat(4_000_000)), "4,000,000 bytes"),
        (
            doubling("choices", &|next| format!("{{ first = ['n{next}', 'n{next}'] }}"))
                + "moves = { slash.damage = 1, n40.damage = 1 }",
            "5000 entries",
        ),
        (
            doubling("functions", &|next| format!("{{ value = 'n{next}() + n{next}()' }}"))
                + "functions.n40.value = 1\nmoves.slash.damage = 'n0()'",
            "1,000,000 terms",
        ),
        ("format = 2\nfuture = true".into(), "newer than this release"),
    ];
    long::sample(excesses, 2)
        .iter()
        .for_each(|(rest, words)| Workdir::with_fight(rest).run("validate fight.toml").assert_refused(words));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let dir = Workdir::new();
    let text = format!(
        "{TEAMS}params.\"größe\" = 3\n[moves.slash]\naccuracy = '80 %'\ntarget = 'foes'\ndo = \"\"\"\nlet n = d6\ndamage(target, n + größe)\"\"\"\n"
    );
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let saves = [
        text.clone().into_bytes(),
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    let reports = saves.map(|bytes| {
        dir.write("fight.toml", bytes);
        dir.run("run fight.toml -n 50").with_status(0);
        dir.files("reports/fight")
    });
    assert!(reports.iter().all(|one| *one == reports[0]));
    dir.write("fight.toml", b"description = 'gr\xf6\xdfe'");
    dir.run("run fight.toml").assert_refused("line 1 is not UTF-8");
}

#[test]
fn common_slips_of_typing_get_their_cause() {
    let slips = [
        ("moves.slash.damage = “2d6”", "curly quotes"),
        ("moves.slash.damage = 1,5", "decimal point"),
        ("moves.slash.damage = '1,5 * d6'", "decimal point"),
        ("moves.slash.damage = 2d6", "goes in quotes"),
        ("moves.slash = { damage = 1, when = 'self.hp = 3' }", "write `==`"),
        ("moves.slash = { damage = 1, when = 'self.hp > 3 && round > 1' }", "write `and`"),
        ("moves.slash.damage = 'hp / 2'", "`self.hp`"),
        ("moves.slash.Damage = 1", "did you mean `damage`?"),
    ];
    slips
        .iter()
        .for_each(|(rest, words)| Workdir::with_fight(rest).run("validate fight.toml").assert_refused(words));
}

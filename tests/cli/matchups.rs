use super::*;

/// A hit kills, and lands only on the hand that it beats; the rest time out.
const HANDS: &str = "teams = [{ name = 'left', units = ['rock'] }, { name = 'right', units = ['paper'] }]
rules.max_rounds = 1
units.rock = { hp = 1, stats.hand = 0, tags = ['sign'], moves = ['show'] }
units.paper = { like = 'rock', stats.hand = 1 }
units.scissors = { like = 'rock', stats.hand = 2 }
moves.show.damage = 'mod(self.hand - target.hand, 3) == 1'
metrics.left_over = 'rock.hp'
";

fn play(text: &str, arguments: &str) -> (Workdir, String) {
    let dir = Workdir::new();
    dir.write("fight.toml", text);
    let out = dir.run(&format!("matchups fight.toml --out out {arguments}")).with_status(0).out;
    (dir, out.replace('\n', " "))
}

fn brawlers() -> String {
    let unit = |(name, hp): (&str, u32)| {
        format!("units.{name} = {{ hp = {hp}, tags = ['brawler'], moves = ['hit'] }}\n")
    };
    let units = [("a", 20), ("b", 20), ("c", 21), ("d", 22), ("e", 23), ("giant", 60)].map(unit).concat();
    format!(
        "teams = [{{ name = 'left', units = ['a'] }}, {{ name = 'right', units = ['c', 'c'] }}, {{ name = 'third', units = ['giant'] }}]\nmoves.hit.damage = 'd8'\n{units}"
    )
}

#[test]
fn rock_paper_scissors_is_a_third_each_and_a_cycle() {
    let (dir, out) = play(HANDS, "--tag sign -n 100");
    assert!(
        out.contains("cycle: rock beats scissors beats paper beats rock")
            && out.contains("None is dominated"),
        "{out}"
    );
    for hand in ["rock", "paper", "scissors"] {
        assert!((dir.number("out/ratings.csv", &[hand], "mix") - 1.0 / 3.0).abs() < 1e-6);
        assert_eq!(dir.cell("out/ratings.csv", &[hand], "rating"), "1500");
    }
    assert_eq!(
        dir.files("out")["matrix.csv"],
        "entrant,rock,paper,scissors\nrock,,0,1\npaper,1,,0\nscissors,0,1,\n"
    );
}

#[test]
fn a_strictly_better_unit_takes_the_whole_mix_and_twins_are_even() {
    let (dir, out) = play(&brawlers(), "--tag brawler -n 4000");
    assert!(
        out.contains("giant is dominant")
            && out.contains("Outliers: giant (strong).")
            && !out.contains("cycle"),
        "{out}"
    );
    assert_eq!(dir.cell("out/ratings.csv", &["giant"], "mix"), "1");
    assert_eq!(dir.cell("out/ratings.csv", &["a"], "dominated_by"), "giant");
    let [score, first, second] = ["score", "score_first", "score_second"]
        .map(|column| dir.number("out/matchups.csv", &["a", "b"], column));
    assert!((score - 0.5).abs() < 0.03 && first > 0.55 && second < 0.45);
}

#[test]
fn one_program_for_all_plays_as_the_line_ups_do() {
    for against in ["", " --against third"] {
        let (tagged, _) = play(&brawlers(), &format!("--tag brawler --count 2 -n 4000{against}"));
        let (listed, _) = play(&brawlers(), &format!("--entrant a=a,a --entrant e=[e,e] -n 4000{against}"));
        let keys = ["a", if against.is_empty() { "e" } else { "third" }];
        for column in ["score_first", "score_second"] {
            let [tagged, listed] =
                [&tagged, &listed].map(|dir| dir.number("out/matchups.csv", &keys, column));
            assert!((tagged - listed).abs() < 0.05 && 0.05 < listed && listed < 0.95, "{tagged} {listed}");
        }
    }
}

#[test]
fn by_default_the_entrants_are_the_teams_and_a_draw_is_half() {
    let (dir, _) = play(&brawlers(), "-n 1000");
    assert!(dir.files("out")["matrix.csv"].starts_with("entrant,left,right,third\n"));
    assert!(dir.number("out/matchups.csv", &["right", "left"], "score") > 0.99);
    let (dir, _) = play(HANDS, "--entrant one=rock --entrant other=rock -n 100");
    assert_eq!(
        ["draws", "score"].map(|column| dir.number("out/matchups.csv", &["one", "other"], column)),
        [100.0, 0.5]
    );
    dir.run("matchups fight.toml --tag sing").assert_refused("did you mean `sign`?");
    dir.run("matchups fight.toml --entrant rock").assert_refused("only one entrant");
    dir.run("matchups fight.toml --entrant rock --entrant rok").assert_refused("did you mean `rock`?");
}

#[test]
fn an_entrant_keeps_its_team_s_bench() {
    let dir = Workdir::new();
    dir.write(
        "fight.toml",
        "teams = [{ name = 'a', units = ['druid'], bench = ['wolf'] }, { name = 'b', units = ['brute'], bench = ['wolf'] }]
units.druid = { hp = 10, moves = ['summon'], tags = ['hero'] }
units.brute = { hp = 10, moves = ['club'], tags = ['hero'] }
units.wolf = { hp = 50, moves = ['bite'] }
moves = { summon = { uses = 1, target = 'bench', do = 'enter(target)' }, club.damage = 2, bite.damage = 60 }",
    );
    for team in ["a", "b"] {
        dir.edit(
            "fight.toml",
            &format!("name = '{team}',"),
            &format!("name = '{team}', lost = 'not any({team})',"),
        );
    }
    for flags in ["--entrant druid --entrant brute", "--tag hero"] {
        dir.run_ok(&format!("matchups fight.toml {flags} -n 20 --out out"));
        assert_eq!(dir.cell("out/matchups.csv", &["druid", "brute"], "score"), "1", "{flags}");
    }
}

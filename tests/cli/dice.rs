//! Dice as rollers write them.

use super::*;

#[test]
fn the_sampler_and_the_solver_give_the_mean_that_is_worked_out_by_hand() {
    let means = [
        ("d6!", 3.5 * 6.0 / 5.0),
        ("2d4! + 1", 2.0 * 2.5 * 4.0 / 3.0 + 1.0),
        ("d4r1", (2.0 + 3.0 + 4.0 + 2.5) / 4.0),
        ("2d6dl1", 161.0 / 36.0),
        ("2d6dh1", 91.0 / 36.0),
        ("successes(5d6, 5)", 5.0 / 3.0),
    ];
    let section = |line: &dyn Fn(usize, &str, f64) -> String| {
        String::from_iter(means.iter().enumerate().map(|(at, (dice, mean))| line(at, dice, *mean)))
    };
    let dir = Workdir::with_fight(&format!(
        "moves.slash.damage = 99\n[metrics]\n{}[expect]\n{}",
        section(&|at, dice, _| format!("m{at} = '{dice}'\n")),
        section(&|at, _, mean| format!("'metrics.m{at}.mean' = {mean}\n")),
    ));
    for engine in ENGINES {
        dir.run_ok(&format!("check fight.toml -n 100k --strict --engine {engine}"));
    }
    dir.run_ok("solve fight.toml --out out");
    for (at, (dice, mean)) in means.iter().enumerate() {
        assert!((dir.number("out/metrics.csv", &[&format!("m{at}")], "mean") - mean).abs() < 1e-9, "{dice}");
    }
}

#[test]
fn a_pool_that_is_compared_keeps_its_meaning_and_gets_a_warning() {
    let dir = Workdir::with_fight("moves.slash.damage = '6d10 >= 6'");
    dir.run_ok("run fight.toml -n 9 --out out").saying("warning").saying("`successes`");
    assert_eq!(dir.number("out/metrics.csv", &["rounds"], "mean"), 24.0);
    assert_eq!(
        Workdir::with_fight("moves.slash.damage = 'if(d6!=3, 5, 1)'").run_ok("validate fight.toml").err,
        ""
    );
}

#[test]
fn dice_that_could_never_be_rolled_are_refused() {
    for dice in ["d1!", "2d6dl3", "successes(4, 2)"] {
        Workdir::with_fight(&format!("moves.slash.damage = '{dice}'"))
            .run("run fight.toml")
            .assert_refused("fight.toml:4");
    }
}

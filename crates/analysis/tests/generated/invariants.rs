//! Invariants of the random generator, the lowered program, and the reporting of faults.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use skirmish_ir::{Op, Purpose, Stmt, chance};
use skirmish_sim::{OwnPlayers, SampleRunner, battle_rng, lower};

use super::*;

/// Returns a scenario of two teams of `units` orcs each, with these definitions.
fn fight(units: usize, definitions: &str) -> String {
    let team =
        |name| format!("[[teams]]\nname = \"{name}\"\nunits = [{{ unit = \"orc\", count = {units} }}]\n");
    format!("{definitions}\n{}{}", team("left"), team("right"))
}

const ORCS: &str = r#"
rules.initiative = "d20"
units.orc = { hp = 9.5, moves = ["axe"], on.damaged = "if chance(20%) { apply(source, bleeding, 2) }" }
moves.axe = { cooldown = "d2 - 1", aim = "lowest(targets, it.hp)", damage = "d6 / 3 + 0.1" }
statuses.bleeding.on.round_end = "damage(self, 0.7)"
metrics.hp = "sum(everyone, it.hp)"
"#;

#[test]
fn every_engine_steps_lehmers_generator() {
    let text = fight(
        1,
        "units.orc.hp = 1\nrules.max_rounds = 0\nmetrics = { a = 'uniform(0, 1)', b = 'uniform(0, 1)', c = 'uniform(0, 1)', d = 'uniform(0, 1)', e = 'uniform(0, 1)' }",
    );
    let (rules, _) = load(&text, &[]);
    for engine in ENGINES {
        let compiled = compile(&rules, &Options::default(), *engine);
        let mut runner = SampleRunner::new(&compiled);
        let [high, low] = battle_rng(7, 1234).map(u128::from);
        runner.play(7, 1234, &mut OwnPlayers).unwrap();
        let states = std::iter::successors(Some(high << 64 | low), |state| {
            Some(state.wrapping_mul(15_750_249_268_501_108_917))
        });
        let expected = states.map(|state| chance::uniform((state >> 64) as u64));
        assert!(runner.last_battle().metrics().take(5).eq(expected.take(5)));
    }
}

/// Only the high half of a battle's first state is mixed, so this looks for any trace of the battle's number in the draws that follow.
#[test]
fn the_draws_of_neighbouring_battles_are_independent() {
    const BATTLES: u64 = 64_000;
    let faces = |battle: u64| {
        let mut rng = battle_rng(3, battle);
        [0; 4].map(|_| chance::below(chance::next_word(&mut rng), 8) as usize)
    };
    let all = Vec::from_iter((0..BATTLES + 3).map(faces));
    for (gap, first, second) in
        (0..4 * 16).map(|at| (at / 16, at / 4 % 4, at % 4)).filter(|(gap, a, b)| *gap > 0 || a < b)
    {
        let mut counts = [0.0; 64];
        (0..BATTLES as usize).for_each(|at| counts[8 * all[at][first] + all[at + gap][second]] += 1.0);
        let chi_squared: f64 =
            counts.iter().map(|count| (count - 1_000.0) * (count - 1_000.0) / 1_000.0).sum();
        // With 63 degrees of freedom, each end is passed about once in 100,000.
        assert!(
            (26.0..123.0).contains(&chi_squared),
            "draws {first} and {second}, {gap} battles apart: {chi_squared}"
        );
    }
}

#[test]
fn whole_weights_are_drawn_as_integers_would_draw_them() {
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..10_000 {
        let weights =
            [generator.next_u64() % 5, 1 + generator.next_u64() % 1_000_000, generator.next_u64() % 3];
        let total: u64 = weights.iter().sum();
        // The random words on each side of a boundary are the likeliest to be drawn wrongly.
        let boundary = ((u128::from(weights[0]) << 64) / u128::from(total)) as u64;
        for word in [generator.next_u64(), boundary, boundary + 1, u64::MAX] {
            let point = chance::below(word, total);
            let expected = usize::from(weights[0] <= point) + usize::from(weights[0] + weights[1] <= point);
            assert_eq!(chance::choose(word, weights.iter().map(|weight| *weight as f64)), expected);
        }
    }
}

#[test]
fn neighbouring_seeds_share_no_battles() {
    let states: std::collections::HashSet<_> =
        (0..50).flat_map(|seed| (1..=2_000).map(move |battle| battle_rng(seed, battle))).collect();
    assert_eq!(states.len(), 100_000);
}

#[test]
fn tallies_are_only_added_to_and_timers_hold_time_left() {
    let program = lower::plain(&load(&fight(2, ORCS), &[]).0[0], &tallying()).unwrap().program;
    let is_tally = |array: &skirmish_ir::ArrayId| program.arrays[array.0].purpose == Purpose::Tally;
    assert!(program.count(|stmt| matches!(stmt, Stmt::Tally(array, ..) if is_tally(array))) > 0);
    assert_eq!(program.count(|stmt| matches!(stmt, Stmt::Let(_, Op::Load(array, _)) | Stmt::Store(array, ..) if is_tally(array))), 0);
    assert_eq!(program.arrays.iter().filter(|array| matches!(array.purpose, Purpose::Timer(_))).count(), 2);
    assert!(program.count(|stmt| matches!(stmt, Stmt::Tick(..))) > 0);
}

#[test]
fn code_grows_with_the_kinds_of_unit_and_not_with_their_number() {
    let size = |units| {
        let rules = load(&fight(units, ORCS), &[]).0.remove(0);
        let options = tallying();
        lower::specialized(&rules, &options, &lower::plain(&rules, &options).unwrap()).program.count(|_| true)
    };
    let few = size(16);
    let many = size(128);
    assert!(many < 4 * few, "{few} statements for 32 units, {many} for 256");
}

#[test]
#[cfg(feature = "native")]
fn whole_numbers_that_outgrow_integers_give_what_doubles_give() {
    let definitions = "vars.gold = 1\nunits.orc = { hp = 9, on.turn_start = 'if chance(2%) { gold = gold * 1000003 + 1 }' }\nmetrics.gold = 'mod(gold, 97)'";
    let (rules, _) = load(&fight(1, definitions), &[]);
    let reports = |engine| reports_on(engine, &rules, 1, 300).unwrap();
    assert_eq!(reports(EngineChoice::Interpreter), reports(EngineChoice::Native));
}

#[test]
#[cfg(feature = "native")]
fn huge_hits_and_fractions_from_another_stage_give_what_doubles_give() {
    let huge_hits = "vars.gold = 1\nunits.orc = { hp = 9e9, on.turn_start = 'gold += d4; damage(self, gold * gold * 999)' }";
    let fractions =
        "vars.gold = 1\nunits.orc = { hp = 9, on.turn_start = 'gold += d4; damage(self, min(gold, 3))' }
        campaign = { start = 'first', keep = ['gold'], metrics.left = 'gold' }
        stages.first.next = 'if chance(2%) { gold *= 0.25 }; go(second)'
        stages.second.next = 'finish(cleared)'";
    for definitions in [huge_hits, fractions] {
        let (rules, _) = load(&fight(1, definitions), &[]);
        let reports = |engine| reports_on(engine, &rules, 1, 300).unwrap();
        assert_eq!(reports(EngineChoice::Interpreter), reports(EngineChoice::Native));
    }
}

#[test]
fn the_lowest_numbered_fault_is_reported_on_any_threads() {
    let (rules, _) =
        load(&fight(1, "units.orc.hp = 1\nrules.max_rounds = 0\nmetrics.odd = '1 / (d500 - 1)'"), &[]);
    let failure =
        |threads, engine| on_threads(threads, || reports_on(engine, &rules, 3, 100_000).unwrap_err());
    let first = failure(1, EngineChoice::Interpreter);
    assert!(reports_on(EngineChoice::Interpreter, &rules, 3, first.battle - 1).is_ok());
    ENGINES.iter().for_each(|engine| assert_eq!(failure(7, *engine), first));
}

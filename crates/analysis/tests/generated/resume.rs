//! A battle that is copied at a decision goes on exactly as the original does.

use skirmish_ir::Exit;
use skirmish_sim::lower::{Pick, Rollout};
use skirmish_sim::{Decision, Ending, Observer, OwnPlayers, SampleRunner, battle_rng};

use super::*;

/// The guard decides how to answer each of three stabs, inside a trigger, inside a loop, inside a move.
const NESTED: &str = r#"
teams = [{ name = "left", units = ["rogue"] }, { name = "right", units = ["guard"] }]
units.rogue = { hp = 30, moves = ["flurry"] }
units.guard = { hp = 40, moves = ["bash"], on.damaged = "act(self, answer)" }
choices.answer.odds = { bash = 1, brace = 1 }
moves.flurry = { target = "foes", do = "repeat 3 { damage(target, d6) }" }
moves.bash.damage = "d4"
moves.brace.heal = "d2"
"#;

type Summary = (usize, u64, u64);

fn summary(Ending { outcome, rounds, turns }: Ending) -> Summary {
    (outcome, rounds, turns)
}

/// An observer that finishes the battle from each decision twice: with the battle's own random draws, and
/// with others.
#[derive(Default)]
struct Resumer {
    with_same_draws: Vec<Summary>,
    with_other_draws: std::collections::HashSet<Summary>,
}

impl Observer for Resumer {
    fn decide(&mut self, decision: &mut Decision) -> Result<Option<Pick>, Exit> {
        let other_rng = battle_rng(2, self.with_same_draws.len() as u64);
        self.with_other_draws.insert(summary(decision.copy(other_rng).play(None, Rollout::Full)?.ending));
        self.with_same_draws
            .push(summary(decision.copy_with_actual_draws().play(None, Rollout::Full)?.ending));
        Ok(None)
    }
}

#[test]
fn a_battle_resumed_at_any_decision_ends_as_the_unbroken_one() {
    let (rules, _) = load(NESTED, &[]);
    let unbroken = compile(&rules, &tallying(), EngineChoice::Interpreter);
    for engine in ENGINES {
        let stepwise = compile(&rules, &Options { stepwise: true, ..Options::default() }, *engine);
        for battle in 1..=30 {
            let expected = summary(SampleRunner::new(&unbroken).play(1, battle, &mut OwnPlayers).unwrap());
            let mut resumer = Resumer::default();
            assert_eq!(
                summary(SampleRunner::new(&stepwise).play(1, battle, &mut resumer).unwrap()),
                expected
            );
            assert!(resumer.with_same_draws.len() as u64 > expected.2, "the acts are decisions too");
            assert!(resumer.with_same_draws.iter().all(|ending| *ending == expected));
            assert!(resumer.with_other_draws.len() > 1, "other dice give other futures");
        }
    }
}

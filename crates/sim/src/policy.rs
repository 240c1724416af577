//! Players. Each sees a battle only through the public methods of `Decision`.

use skirmish_ir::{Exit, chance};
use skirmish_lang::rules::Player;

use super::{Decision, Observer};
use crate::lower::{Pick, Rollout};

/// A way of picking moves. To play with one, pass it to `SampleRunner::play` as the observer.
pub trait Policy {
    /// Returns one of the decision's options, which the real battle then applies, or `None` if there are none.
    /// An error ends the battle with that exit.
    fn choose(&mut self, decision: &mut Decision) -> Result<Option<Pick>, Exit>;
}

impl<P: Policy> Observer for P {
    fn decide(&mut self, decision: &mut Decision) -> Result<Option<Pick>, Exit> {
        self.choose(decision)
    }
}

/// Plays copies of the battle after each option, and picks the option with the best mean score.
pub struct RolloutPlayer;

/// What the rollout player picked, and why.
pub struct Evaluation {
    pub pick: Option<Pick>,
    /// The mean score of each option. It is empty after a blunder, or if there were fewer than two options.
    pub scores: Vec<f64>,
}

/// Stream 0 is reserved for blunders and tie-breaks. The rollouts use the streams from 1 up.
const CHOICE_STREAM: u64 = 0;

/// Every option is tried on the same streams, so that luck does not decide between them.
fn mean_score(decision: &mut Decision, pick: Pick, rollouts: u64) -> Result<f64, Exit> {
    let mut total = 0.0;
    for stream in 1..=rollouts {
        let rng = decision.stream(stream);
        total += decision.copy(rng).play(Some(pick), Rollout::Truncated)?.score()?;
    }
    Ok(total / rollouts as f64)
}

impl RolloutPlayer {
    pub fn evaluate(decision: &mut Decision) -> Result<Evaluation, Exit> {
        let player = decision.player();
        let options = decision.options();
        let [blunder_bits, pick_bits, ..] = decision.stream(CHOICE_STREAM);
        let draw = |picks: &[Pick]| picks.get(chance::below(pick_bits, picks.len() as u64) as usize).copied();
        if options.len() <= 1 || chance::uniform(blunder_bits) < player.blunder {
            return Ok(Evaluation { pick: draw(options), scores: Vec::new() });
        }
        let rollouts = if player.rollouts > 0 { player.rollouts } else { Player::DEFAULT_ROLLOUTS };
        let scores: Vec<f64> =
            options.iter().map(|pick| mean_score(decision, *pick, rollouts)).collect::<Result<_, _>>()?;
        let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let best: Vec<_> =
            options.iter().zip(&scores).filter(|(_, score)| **score == top).map(|(pick, _)| *pick).collect();
        Ok(Evaluation { pick: draw(&best), scores })
    }
}

impl Policy for RolloutPlayer {
    fn choose(&mut self, decision: &mut Decision) -> Result<Option<Pick>, Exit> {
        Ok(RolloutPlayer::evaluate(decision)?.pick)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use skirmish_base::monitor::Silent;
    use skirmish_lang::rules::{self, PlaceId};
    use skirmish_lang::scenario::Document;
    use skirmish_lang::{NoFiles, WithText};

    use super::*;
    use crate::lower::{Holder, Options};
    use crate::{CompiledScenario, EngineChoice, SampleRunner};

    /// The hero needs four strikes, and falls to the ogre's third blow unless it drinks.
    const DUEL: &str = r#"
teams = [{ name = "heroes", units = ["hero"] }, { name = "monsters", units = ["ogre"] }]
units.hero = { hp = 9, moves = ["strike", "potion"] }
units.ogre = { hp = 16, stats = { atk = 3 }, moves = ["club"] }
moves.strike.damage = 4
moves.potion = { heal = 6, uses = 1, weight = 0 }
moves.club.damage = "self.atk"
"#;

    fn compile(engine: EngineChoice) -> CompiledScenario {
        let path = Path::new("duel.toml");
        let Ok(document) = Document::read(&WithText { path, text: DUEL, others: &NoFiles }, path) else {
            panic!("the scenario cannot be read")
        };
        let mut problems = Vec::new();
        let Ok((trees, _)) = document.overridden(&[], &mut problems).resolve(&mut problems) else {
            panic!("the scenario cannot be resolved")
        };
        let stages = rules::check(&trees, "duel", None, &mut problems, &mut Vec::new());
        let stages = stages.unwrap_or_else(|| panic!("{problems:?}"));
        let options = Options { observations: true, human_team: Some("heroes".into()), ..Options::default() };
        CompiledScenario::new(&stages, &options, engine, 1, &Silent).unwrap()
    }

    /// Drinks its potion when the next blow would be fatal, and otherwise strikes.
    #[derive(Default)]
    struct Cautious {
        /// At each decision: the round, the hero's hp and potions, and the ogre's hp.
        seen: Vec<[f64; 4]>,
        /// At each decision, the score of a copy in which the AI, which never drinks, plays on after the pick.
        scores: Vec<f64>,
    }

    impl Policy for Cautious {
        fn choose(&mut self, decision: &mut Decision) -> Result<Option<Pick>, Exit> {
            let observation = decision.observe().unwrap();
            let get = |holder, name| observation.get(holder, name).unwrap();
            let hero = Holder::Unit(decision.unit());
            let ogre = Holder::Unit(PlaceId::new(1));
            assert_eq!(observation.get(Holder::Battle, "hp"), None);
            self.seen.push([
                get(Holder::Battle, "round"),
                get(hero, "hp"),
                get(hero, "uses.potion"),
                get(ogre, "hp"),
            ]);

            let drinks = get(hero, "hp") <= get(ogre, "stats.atk") && get(hero, "uses.potion") > 0.0;
            let wanted = if drinks { "potion" } else { "strike" };
            let moves = &decision.rules().moves;
            let pick = decision.options().iter().copied().find(|pick| moves[pick.id].name == wanted);
            let rng = decision.stream(1);
            self.scores.push(decision.copy(rng).play(pick, Rollout::Full)?.score()?);
            Ok(pick)
        }
    }

    #[test]
    fn a_policy_observes_the_state_and_plays_copies_and_the_real_battle() {
        for engine in [EngineChoice::Interpreter, EngineChoice::Auto] {
            let compiled = compile(engine);
            let mut policy = Cautious::default();
            let ending = SampleRunner::new(&compiled).play(1, 1, &mut policy).unwrap();
            let expected = [
                [1.0, 9.0, 1.0, 16.0],
                [2.0, 6.0, 1.0, 12.0],
                [3.0, 3.0, 1.0, 8.0],
                [4.0, 6.0, 0.0, 8.0],
                [5.0, 3.0, 0.0, 4.0],
            ];
            assert_eq!(policy.seen, expected);
            assert_eq!(policy.scores, [0.0, 0.0, 1.0, 1.0, 1.0]);
            assert_eq!((ending.outcome, ending.rounds), (0, 5));
        }
    }
}

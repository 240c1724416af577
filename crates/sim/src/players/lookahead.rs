//! The player who looks ahead. It plays copies of the battle after each option, and keeps to the AI's pick unless
//! another option is clearly better: with few futures, the best mean is mostly the luckiest.

use skirmish_ir::Exit;
use skirmish_lang::rules::Player;

use super::decision::{Decision, Use};
use crate::lower::{Pick, Rollout};

/// A lead is clear at this many standard errors. The best of several options is tested, so it is above the usual 2.
const CLEAR_LEAD: f64 = 2.5;
/// The futures are played in this many passes. After each, the worse half of the options is dropped.
const PASSES: u64 = 4;
/// No option is dropped on fewer futures than this.
const FEWEST_FUTURES: usize = 4;

/// What the player picked, and why.
pub struct Evaluation {
    pub pick: Option<Pick>,
    /// The mean score of each option, over as many futures as it was given.
    pub scores: Vec<f64>,
}

fn mean(scores: &[f64]) -> f64 {
    scores.iter().sum::<f64>() / scores.len() as f64
}

/// Returns whether one option leads another clearly, on the futures that both have played.
fn leads_clearly(scores: &[f64], others: &[f64]) -> bool {
    let leads = Vec::from_iter(scores.iter().zip(others).map(|(score, other)| score - other));
    let (count, lead) = (leads.len() as f64, mean(&leads));
    let variance = leads.iter().map(|one| (one - lead) * (one - lead)).sum::<f64>() / (count - 1.0).max(1.0);
    lead > CLEAR_LEAD * (variance / count).sqrt()
}

/// Decides among two or more options, with `rollouts` futures for each in all.
pub fn look_ahead(decision: &mut Decision) -> Result<Evaluation, Exit> {
    let options = decision.options();
    let rollouts =
        Some(decision.player().rollouts).filter(|rollouts| *rollouts > 0).unwrap_or(Player::DEFAULT_ROLLOUTS);
    let suggested = decision.suggested_position();
    let mut rivals = Vec::from_iter((0..options.len()).filter(|at| Some(*at) != suggested));
    let mut scores = vec![Vec::new(); options.len()];
    let mut futures_left = rollouts * options.len() as u64;
    for passes_left in (1..=PASSES).rev() {
        let tried = Vec::from_iter(rivals.iter().copied().chain(suggested));
        let count = tried.len() as u64;
        let futures = (futures_left / count).div_ceil(passes_left);
        futures_left -= futures * count;
        for &at in &tried {
            // Every option is tried on the same streams, so that luck does not decide between them.
            for _ in 0..futures {
                let rng = decision.stream(scores[at].len() as u64 + 1);
                scores[at].push(decision.copy(rng).play(Some(options[at]), Rollout::Truncated)?.score()?);
            }
        }
        rivals.sort_by(|a, b| mean(&scores[*b]).total_cmp(&mean(&scores[*a])));
        if scores[rivals[0]].len() >= FEWEST_FUTURES {
            let middle = mean(&scores[rivals[(rivals.len() - 1) / 2]]);
            let is_beaten =
                |at: usize| suggested.is_some_and(|script| leads_clearly(&scores[script], &scores[at]));
            rivals.retain(|at| mean(&scores[*at]) >= middle && !is_beaten(*at));
        }
        if rivals.len() + usize::from(suggested.is_some()) == 1 {
            break;
        }
    }
    rivals.retain(|at| suggested.is_none_or(|script| leads_clearly(&scores[*at], &scores[script])));
    let top = rivals.first().map(|at| mean(&scores[*at]));
    rivals.retain(|at| Some(mean(&scores[*at])) == top);
    let pick = decision.one_of(&rivals, Use::AnyOption).or(suggested).map(|at| options[at]);
    Ok(Evaluation { pick, scores: scores.iter().map(|scores| mean(scores)).collect() })
}

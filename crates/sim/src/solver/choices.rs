//! What the players pick, as the forward solver meets their decisions.

use skirmish_lang::rules::Skill;

use super::chain::Chain;
use super::solution::PolicyRow;
use crate::lower::{Observed, Prompt};
use crate::players::policy::{Advice, Buffers, StagePolicy};
use crate::players::table::Time;

/// The picks of a policy in one situation, over some rounds.
struct Use {
    situation: u32,
    rounds: [u32; 2],
    /// Before any blunder.
    probabilities: Vec<f64>,
    frequency: f64,
}

#[derive(Clone, Copy, Default)]
struct Known {
    /// The situation's number in an exact policy's table, once it has been looked up.
    key: Option<Option<u32>>,
    latest_use: Option<u32>,
}

pub struct Choices {
    policy: Option<StagePolicy>,
    buffers: Buffers,
    /// By situation.
    known: Vec<Known>,
    uses: Vec<Use>,
}

impl Choices {
    pub fn new(policy: Option<StagePolicy>) -> Choices {
        Choices { policy, buffers: Buffers::default(), known: Vec::new(), uses: Vec::new() }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.known[..]) + self.uses.len() * (size_of::<Use>() + 4 * size_of::<f64>())
    }

    /// Writes the probability of each option of a situation, which is in `prompt`, and counts a visit of this weight.
    pub fn weigh(
        &mut self,
        chain: &Chain,
        (situation, prompt): (usize, &mut Prompt),
        time: Time,
        weight: f64,
        shares: &mut Vec<f64>,
    ) {
        let team = chain.rules.places[prompt.unit].team;
        let player = &chain.rules.teams[team].player;
        let even = 1.0 / prompt.options.len().max(1) as f64;
        shares.clear();
        shares.resize(prompt.options.len().max(1), even);
        let Some(policy) = self.policy.as_ref().filter(|_| player.skill != Skill::Random && shares.len() > 1)
        else {
            return;
        };
        self.known.resize(chain.situations.len(), Known::default());
        let known = &mut self.known[situation];
        let advice = if policy.policy.is_exact() {
            let key = known.key.get_or_insert_with(|| {
                policy.find_key(chain.situations.get(situation)).map(|key| key as u32)
            });
            key.map_or(Advice::Unknown, |key| policy.advise_by_key(key as usize, time))
        } else {
            self.buffers.reset();
            prompt.values[Observed::ROUND] = time.1.into();
            policy.advise(prompt, team, time.0, &mut self.buffers)
        };
        match advice {
            Advice::Pick(picked) => shares
                .iter_mut()
                .enumerate()
                .for_each(|(at, share)| *share = f64::from(u8::from(at == picked))),
            Advice::Mix(mix) => {
                shares.iter_mut().zip(mix).for_each(|(share, probability)| *share = *probability)
            }
            Advice::LearnedMix(mix) => {
                let total: f64 = mix.iter().copied().map(f64::from).sum();
                shares
                    .iter_mut()
                    .zip(mix)
                    .for_each(|(share, probability)| *share = f64::from(*probability) / total)
            }
            Advice::FollowScript | Advice::Unknown => {}
        }
        // A learned policy's probabilities move a little with every round, so only an exact one is listed.
        match known
            .latest_use
            .map(|at| &mut self.uses[at as usize])
            .filter(|latest| latest.probabilities == *shares)
        {
            Some(Use { rounds: [first, last], frequency, .. }) => {
                (*first, *last) = (time.1.min(*first), time.1.max(*last));
                *frequency += weight;
            }
            None if !policy.policy.is_exact() => {}
            None => {
                known.latest_use = Some(self.uses.len() as u32);
                self.uses.push(Use {
                    situation: situation as u32,
                    rounds: [time.1; 2],
                    probabilities: shares.clone(),
                    frequency: weight,
                });
            }
        }
        shares.iter_mut().for_each(|share| *share += player.blunder * (even - *share));
    }

    /// Returns the most frequent rows of the policy, up to a number, and how many there are in all.
    pub fn rows(mut self, chain: &Chain, most: usize) -> (Vec<PolicyRow>, usize) {
        self.uses.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
        let row = |Use { situation, rounds, probabilities, frequency }: &Use| {
            let mut prompt = Prompt::default();
            chain.read_situation(*situation as usize, &mut prompt);
            let picks = prompt
                .options
                .into_iter()
                .zip(probabilities.iter().copied())
                .filter(|(_, probability)| *probability > 0.0);
            PolicyRow {
                stage: chain.stage,
                unit: prompt.unit,
                rounds: *rounds,
                values: prompt.values,
                picks: picks.collect(),
                frequency: *frequency,
            }
        };
        (self.uses.iter().take(most).map(row).collect(), self.uses.len())
    }
}

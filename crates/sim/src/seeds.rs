//! The generator's starting state for each battle, which depends only on the seed and the battle's number.

use skirmish_ir::engine::RngState;

/// SplitMix64's step and finalizer.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

fn mix(z: u64) -> u64 {
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

fn key(seed: u64, number: u64) -> u64 {
    mix(mix(seed).wrapping_add(number.wrapping_mul(GOLDEN)))
}

/// The seed is mixed before the number is added, or neighbouring seeds would share their battles.
#[inline]
pub fn battle_rng(seed: u64, battle: u64) -> RngState {
    let count = mix(seed).wrapping_add(battle.wrapping_mul(GOLDEN));
    [mix(count), count | 1]
}

/// Returns the generator's state for the battle of a campaign that follows `earlier` others.
pub fn campaign_battle_rng(seed: u64, campaign: u64, earlier: u64) -> RngState {
    if earlier == 0 { battle_rng(seed, campaign) } else { battle_rng(!key(seed, campaign), earlier) }
}

/// From 0 to below 1, for drawing the encounter of that battle. It is unrelated to any dice.
pub fn encounter_draw(seed: u64, campaign: u64, earlier: u64) -> f64 {
    (key(key(seed, campaign).rotate_left(32), earlier) >> 11) as f64 / (1u64 << 53) as f64
}

/// Returns the generator's state for a rollout. It is unrelated to that of the real battle.
pub fn rollout_rng(battle_key: u64, decision: u64, stream: u64) -> RngState {
    battle_rng(key(battle_key, decision), stream)
}

/// Returns a seed that shares no battles with this one, and is far from those that people type.
pub fn other_seed(seed: u64) -> u64 {
    seed ^ (1 << 40)
}

/// Returns one of the random words of a player's decision. They too are unrelated to the real battle's draws.
#[inline]
pub fn decision_word(battle_key: u64, decision: u64, number: u64) -> u64 {
    key(!key(battle_key, decision), number)
}

/// Returns the seed of one phase of a training, whose battles are then unlike those of any report.
pub fn training_seed(seed: u64, phase: u64) -> u64 {
    key(!seed, phase)
}

/// From 0 to below 1, for drawing a sample's build or its opponent's. It is unrelated to any dice.
pub fn build_draw(seed: u64, sample: u64, nth: u64) -> f64 {
    (key(key(seed, sample).rotate_left(16), nth) >> 11) as f64 / (1u64 << 53) as f64
}

/// Returns the seed of one step of a search, whose battles are then unlike those of any other.
pub fn search_seed(seed: u64, step: u64) -> u64 {
    key(seed.rotate_left(24), !step)
}

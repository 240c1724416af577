//! Battles are played, and intervals are taken, in batches. Where a batch begins depends on the battle's
//! number alone. The first batches are small, so that a short run still has many to compare.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// How many batches there are of each size, after twice as many of one battle. A run of any length is then
/// worth some 45 equal batches or more. Each one costs as much as dozens of battles, which a sweep would feel.
const PER_SIZE: u64 = 16;
const DOUBLINGS: u64 = 12;

/// How many battles come before a batch.
fn start(batch: u64) -> u64 {
    let doublings = (batch / PER_SIZE).saturating_sub(1).min(DOUBLINGS);
    (batch - doublings * PER_SIZE) << doublings
}

/// The first batch that has at least so many battles before it.
fn first_after(battles: u64) -> u64 {
    let doublings = u64::from((battles / PER_SIZE).max(1).ilog2()).min(DOUBLINGS);
    battles.div_ceil(1 << doublings) + doublings * PER_SIZE
}

/// The least number of battles, from this one up, at which a run can stop and later go on.
pub fn stopping_point(battles: u64) -> u64 {
    start(first_after(battles))
}

/// Every `of`th batch, from the one at `index`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u64,
    pub of: u64,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 0, of: 1 };
}

/// Which samples to play.
#[derive(Clone, Copy)]
pub struct Request {
    pub seed: u64,
    /// A stopping point: the samples up to it have been played.
    pub after: u64,
    pub last: u64,
    pub shard: Shard,
    /// Detail is kept for the samples up to this number.
    pub detail: u64,
}

impl Request {
    pub fn first(samples: u64, seed: u64) -> Request {
        Request { seed, after: 0, last: samples, shard: Shard::WHOLE, detail: samples }
    }

    /// Returns the sample numbers of the `nth` batch, or `None` past the last batch.
    pub(super) fn batch(&self, nth: u64) -> Option<Range<u64>> {
        let index = first_after(self.after) + self.shard.index + nth * self.shard.of;
        Some(start(index) + 1..start(index + 1).min(self.last) + 1).filter(|numbers| !numbers.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn batches(request: Request) -> Vec<Range<u64>> {
        (0..).map_while(|nth| request.batch(nth)).collect()
    }

    #[test]
    fn batches_are_the_same_however_a_run_is_cut() {
        for battles in [1, 127, 129, 1_000, 1_000_003] {
            let whole = Request::first(battles, 1);
            assert!(batches(whole).into_iter().flatten().eq(1..=battles));
            let stop = stopping_point(battles / 3);
            assert!(stop >= battles / 3 && stop <= battles / 3 + battles / 48);
            let halves = [Request { last: stop, ..whole }, Request { after: stop, ..whole }];
            assert_eq!(halves.map(batches).concat(), batches(whole));
            let mut shards =
                [0, 1, 2].map(|index| batches(Request { shard: Shard { index, of: 3 }, ..whole })).concat();
            shards.sort_by_key(|numbers| numbers.start);
            assert_eq!(shards, batches(whole));
        }
        assert_eq!(Request::first(u64::MAX >> 1, 1).batch(10_000).unwrap().count(), 4_096);
    }
}

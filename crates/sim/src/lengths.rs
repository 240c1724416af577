//! The rounds and the turns of a batch's battles. They are summed as integers, since a short battle would feel the cost of doubles.

use super::Ending;
use super::totals::Running;

/// Each array has the rounds, and then the turns.
pub(super) struct Lengths {
    sums: [u64; 2],
    squares: [u128; 2],
    least: [u64; 2],
    most: [u64; 2],
}

impl Lengths {
    pub const NONE: Lengths = Lengths { sums: [0; 2], squares: [0; 2], least: [u64::MAX; 2], most: [0; 2] };

    /// Returns whether the battle may be the shortest or the longest so far.
    #[inline(always)]
    pub fn add(&mut self, &Ending { rounds, turns, .. }: &Ending) -> bool {
        for (at, count) in [rounds, turns].into_iter().enumerate() {
            self.sums[at] += count;
            self.squares[at] += u128::from(count) * u128::from(count);
        }
        let is_ordinary = self.least[0] < rounds
            && rounds < self.most[0]
            && self.least[1] <= turns
            && turns <= self.most[1];
        if !is_ordinary {
            self.least = [self.least[0].min(rounds), self.least[1].min(turns)];
            self.most = [self.most[0].max(rounds), self.most[1].max(turns)];
        }
        !is_ordinary
    }

    pub fn as_metrics(&self, battles: u64) -> [Running; 2] {
        [0, 1].map(|at| {
            Running::of_counts(battles, self.sums[at], self.squares[at], [self.least[at], self.most[at]])
        })
    }
}

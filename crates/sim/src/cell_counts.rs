//! The counts on a map's cells. Battles come to few of a large map's, so only those are kept.

use std::collections::BTreeMap;

use crate::exact_sum::Factor;
use crate::moments::Sums;

/// By the count's number, as `CellCount::first_number` gives it.
pub(super) type CellTotals = BTreeMap<u64, Sums>;

/// One thread's totals.
#[derive(Default)]
pub(super) struct CellRecorder(Vec<Option<Box<Sums>>>);

impl CellRecorder {
    pub fn add_batch(&mut self, counts: &[u64], battles: Factor) {
        self.0.resize(counts.len(), None);
        for (sums, count) in self.0.iter_mut().zip(counts).filter(|(_, count)| **count > 0) {
            sums.get_or_insert_default().add(*count as f64, battles);
        }
    }

    /// Returns the totals so far, and begins again from none.
    pub fn take(&mut self) -> CellTotals {
        (0..).zip(self.0.drain(..)).filter_map(|(number, sums)| Some((number, *sums?))).collect()
    }
}

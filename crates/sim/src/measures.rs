//! What a run is asked to keep.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use skirmish_lang::rules::RoleId;

use crate::lower::Tally;

/// What is counted of campaigns at one stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StageCount {
    Reached,
    Battles,
    Wins,
    Cleared,
    /// Battles up to the first win, of those who had one.
    Tries,
    GaveUp,
    /// Those whose last battle was there, and that had this outcome.
    Ended(usize),
}

impl StageCount {
    /// Returns its index among the counts of a stage.
    pub(super) fn place(self) -> usize {
        match self {
            StageCount::Reached => 0,
            StageCount::Battles => 1,
            StageCount::Wins => 2,
            StageCount::Cleared => 3,
            StageCount::Tries => 4,
            StageCount::GaveUp => 5,
            StageCount::Ended(outcome) => 6 + outcome,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Tally(Tally, RoleId),
    StageCount(usize, StageCount),
}

/// A sum of things counted, or the number of battles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Series(pub(super) usize);

/// One series over another.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ratio(pub(super) usize);

/// The series and ratios that a run is to keep.
#[derive(Serialize, Deserialize)]
pub struct Measures {
    /// Only playing needs to know what a series is made of.
    #[serde(skip)]
    pub(super) series: Vec<Vec<Term>>,
    pub(super) ratios: Vec<[Series; 2]>,
    #[serde(skip)]
    known: HashMap<Vec<Term>, Series>,
}

impl Default for Measures {
    fn default() -> Self {
        Measures { series: vec![Vec::new()], ratios: Vec::new(), known: HashMap::new() }
    }
}

impl Measures {
    pub fn series(&mut self, role: RoleId, tallies: impl IntoIterator<Item = Tally>) -> Series {
        self.sum_of(tallies.into_iter().map(|tally| Term::Tally(tally, role)).collect())
    }

    pub fn stage_count(&mut self, stage: usize, stage_count: StageCount) -> Series {
        self.sum_of(vec![Term::StageCount(stage, stage_count)])
    }

    fn sum_of(&mut self, terms: Vec<Term>) -> Series {
        *self.known.entry(terms).or_insert_with_key(|terms| {
            self.series.push(terms.clone());
            Series(self.series.len() - 1)
        })
    }

    pub fn ratio(&mut self, top: Series, bottom: Series) -> Ratio {
        self.ratios.push([top, bottom]);
        Ratio(self.ratios.len() - 1)
    }
}

impl Series {
    pub const BATTLES: Series = Series(0);

    pub fn is_among(self, count: usize) -> bool {
        self.0 < count
    }
}

impl Ratio {
    pub fn is_among(self, count: usize) -> bool {
        self.0 < count
    }
}

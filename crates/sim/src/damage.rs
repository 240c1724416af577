//! Hp lost, by who dealt it to whom. Few of the possible pairs ever happen, so only those are kept.

use std::collections::BTreeMap;
use std::ops::Range;

use skirmish_lang::rules::Rules;

use super::exact_sum::Factor;
use super::moments::Sums;
use crate::lower::TallyLayout;

/// By the row's number, as `Rules::damage_rows` counts them.
pub(super) type DamageTotals = BTreeMap<u64, Sums>;

/// Which cells of a program's tallies add up to which rows.
#[derive(Default)]
pub(super) struct DamageCells {
    targets: usize,
    /// The row of the first target, and the first cell of each strip that adds to it. The strips are in
    /// an order that no engine changes, as a sum of doubles depends on it.
    row_groups: Vec<(u64, Vec<usize>)>,
}

impl DamageCells {
    pub fn new(rules: &Rules, tally_layout: &TallyLayout) -> DamageCells {
        let mut row_groups: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        for (&(origin, cause), &first) in &tally_layout.damage {
            rules.damage_rows(origin, cause).for_each(|row| row_groups.entry(row).or_default().push(first));
        }
        DamageCells { targets: rules.damage_targets(), row_groups: row_groups.into_iter().collect() }
    }

    /// Gives each row that is not 0: its place among those that can happen, its number and its hp.
    pub fn read(&self, cell: impl Fn(usize) -> f64, mut take: impl FnMut(usize, u64, f64)) {
        (0..self.row_groups.len())
            .for_each(|group| self.read_group(group, 0..self.targets, &cell, &mut take));
    }

    fn read_group(
        &self,
        group: usize,
        targets: Range<usize>,
        cell: impl Fn(usize) -> f64,
        mut take: impl FnMut(usize, u64, f64),
    ) {
        let (row, firsts) = &self.row_groups[group];
        for target in targets {
            let hp: f64 = firsts.iter().map(|first| cell(first + target)).sum();
            if hp > 0.0 {
                take(group * self.targets + target, row + target as u64, hp);
            }
        }
    }
}

/// A large game's cells are nearly all 0, so they are tested this many at a time.
const TARGETS_TESTED_TOGETHER: usize = 64;

/// One thread's totals.
#[derive(Default)]
pub(super) struct DamageRecorder {
    cells: DamageCells,
    /// By a row's place among those that can happen, which is quicker to find than its number: its position in `rows`, from 1.
    positions: Vec<u32>,
    /// The place, the number and the sums of each row that has happened.
    rows: Vec<(usize, u64, Sums)>,
}

impl DamageRecorder {
    pub fn new(cells: DamageCells) -> DamageRecorder {
        DamageRecorder { positions: vec![0; cells.row_groups.len() * cells.targets], rows: Vec::new(), cells }
    }

    /// `hp` is the program's tallies of doubles.
    pub fn add_batch(&mut self, hp: &[u64], battles: Factor) {
        let DamageRecorder { cells, positions, rows } = self;
        let mut add = |place: usize, row, hp| {
            if positions[place] == 0 {
                rows.push((place, row, Sums::default()));
                positions[place] = rows.len() as u32;
            }
            rows[positions[place] as usize - 1].2.add(hp, battles);
        };
        for (group, (_, firsts)) in cells.row_groups.iter().enumerate() {
            for start in (0..cells.targets).step_by(TARGETS_TESTED_TOGETHER) {
                let targets = start..cells.targets.min(start + TARGETS_TESTED_TOGETHER);
                let bits =
                    |first: &usize| hp[*first..][targets.clone()].iter().fold(0, |any, cell| any | cell);
                if firsts.iter().any(|first| bits(first) != 0) {
                    cells.read_group(group, targets, |cell| f64::from_bits(hp[cell]), &mut add);
                }
            }
        }
    }

    /// Returns the totals so far, and begins again from none.
    pub fn take(&mut self) -> DamageTotals {
        self.rows.iter().for_each(|(place, ..)| self.positions[*place] = 0);
        self.rows.drain(..).map(|(_, row, sums)| (row, sums)).collect()
    }
}

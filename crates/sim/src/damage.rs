//! Hp lost, by who dealt it to whom. Few of the possible pairs ever happen, so only those are kept.

use std::collections::BTreeMap;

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
        for (nth, (row, firsts)) in self.row_groups.iter().enumerate() {
            for target in 0..self.targets {
                let hp: f64 = firsts.iter().map(|first| cell(first + target)).sum();
                if hp > 0.0 {
                    take(nth * self.targets + target, row + target as u64, hp);
                }
            }
        }
    }
}

/// One thread's totals.
#[derive(Default)]
pub(super) struct DamageRecorder {
    cells: DamageCells,
    /// By a row's place among those that can happen, which is quicker to find than its number.
    rows: Vec<Option<Box<(u64, Sums)>>>,
}

impl DamageRecorder {
    pub fn new(cells: DamageCells) -> DamageRecorder {
        DamageRecorder { rows: vec![None; cells.row_groups.len() * cells.targets], cells }
    }

    /// `hp` is the program's tallies of doubles.
    pub fn add_batch(&mut self, hp: &[u64], battles: Factor) {
        self.cells.read(
            |cell| f64::from_bits(hp[cell]),
            |place, row, hp| {
                let (_, sums) =
                    &mut **self.rows[place].get_or_insert_with(|| Box::new((row, Sums::default())));
                sums.add(hp, battles);
            },
        );
    }

    pub fn totals(self) -> DamageTotals {
        self.rows.into_iter().flatten().map(|row| *row).collect()
    }
}

//! What is kept of any number of battles. Merging two gives the same in any order.

use serde::{Deserialize, Serialize};

use super::cell_counts::CellTotals;
use super::damage::DamageTotals;
use super::detail::Detail;
use super::exact_sum::{Exact, Factor};
use super::moments::{Moments, Quotient, Sums};
use super::{Ending, Measures, Ratio, Series};

/// Two counts no larger than this can be added.
pub(super) const MAX_COUNT: u64 = u64::MAX / 4;

/// The series and ratios that a program can make other than 0, which are few.
pub(super) struct Live {
    /// Beginning with the battles.
    pub series: Vec<usize>,
    /// Each with where its top and its bottom are in `series`.
    pub ratios: Vec<(usize, [usize; 2])>,
}

/// A metric within one batch. It is summed as differences from its first value, or the squares of a
/// large one would round its spread away.
#[derive(Clone, Copy)]
pub(super) struct Running {
    origin: f64,
    sum: f64,
    squares: f64,
    min: f64,
    max: f64,
}

impl Running {
    pub fn starting_at(origin: f64) -> Running {
        Running { origin, sum: 0.0, squares: 0.0, min: origin, max: origin }
    }

    /// Of whole numbers, from their sum and the sum of their squares.
    pub fn of_counts(count: u64, sum: u64, squares: u128, [min, max]: [u64; 2]) -> Running {
        let excess = sum - count * min;
        let squared_excess = squares - u128::from(min) * (u128::from(sum) + u128::from(excess));
        let [origin, sum, max] = [min, excess, max].map(|whole| whole as f64);
        Running { origin, sum, squares: squared_excess as f64, min: origin, max }
    }

    #[inline]
    pub fn add(&mut self, value: f64) {
        let difference = value - self.origin;
        self.sum += difference;
        self.squares += difference * difference;
        self.min = if value < self.min { value } else { self.min };
        self.max = if value > self.max { value } else { self.max };
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Metric {
    moments: Moments,
    /// Of its sum in each batch, and that sum's product with the batch's battles.
    by_batch: Moments,
    product: Exact,
    min: f64,
    max: f64,
}

pub struct Spread {
    pub mean: f64,
    /// The variance of one battle's value. It is `None` after a single battle.
    pub variance: Option<f64>,
    pub min: f64,
    pub max: f64,
}

/// A battle's length and number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Example {
    pub rounds: u64,
    pub turns: u64,
    pub battle: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Totals {
    pub outcomes: Vec<u64>,
    /// The first battle with each outcome, or `u64::MAX`.
    pub first_with: Vec<u64>,
    pub shortest: Example,
    pub longest: Example,
    pub detail: Detail,
    batches: u64,
    /// For a stage, the sum over the campaigns of the square of their battles there. Release 0.1 stored none.
    #[serde(default)]
    pub(super) squared_visits: u128,
    series: Vec<Moments>,
    products: Vec<Exact>,
    /// Rounds, turns, then the scenario's own.
    metrics: Vec<Metric>,
    /// This is `None` if some of the battles were stored by release 0.1, which did not count damage.
    #[serde(default)]
    pub(super) damage: Option<DamageTotals>,
    #[serde(default, skip_serializing_if = "CellTotals::is_empty")]
    pub(super) cells: CellTotals,
}

impl Totals {
    /// Returns the totals of no battles. `shape` is in the order that `Totals::shape` gives.
    pub(super) fn new([outcomes, series, ratios, metrics, teams]: [usize; 5]) -> Totals {
        Totals {
            outcomes: vec![0; outcomes],
            first_with: vec![u64::MAX; outcomes],
            shortest: Example { rounds: u64::MAX, turns: u64::MAX, battle: u64::MAX },
            longest: Example { rounds: 0, turns: 0, battle: u64::MAX },
            detail: Detail::new(metrics, teams),
            batches: 0,
            squared_visits: 0,
            damage: Some(DamageTotals::new()),
            cells: CellTotals::new(),
            series: vec![Moments::default(); series],
            products: vec![Exact::default(); ratios],
            metrics: vec![
                Metric {
                    moments: Moments::default(),
                    by_batch: Moments::default(),
                    product: Exact::default(),
                    min: f64::MAX,
                    max: f64::MIN
                };
                metrics
            ],
        }
    }

    /// Of equals, the lowest number is kept. So seeing a battle twice changes nothing.
    fn consider(&mut self, short: Example, long: Example) {
        if (short.rounds, short.turns, short.battle)
            < (self.shortest.rounds, self.shortest.turns, self.shortest.battle)
        {
            self.shortest = short;
        }
        if (long.rounds, long.turns, self.longest.battle)
            > (self.longest.rounds, self.longest.turns, long.battle)
        {
            self.longest = long;
        }
    }

    pub(super) fn notice(&mut self, battle: u64, &Ending { outcome, rounds, turns }: &Ending) {
        self.first_with[outcome] = self.first_with[outcome].min(battle);
        self.consider(Example { rounds, turns, battle }, Example { rounds, turns, battle });
    }

    /// `values` has the batch's sum of each live series.
    pub(super) fn add_batch(
        &mut self,
        live: &Live,
        outcomes: &[u64],
        values: &[Factor],
        metrics: &[Running],
    ) {
        self.batches += 1;
        self.outcomes.iter_mut().zip(outcomes).for_each(|(total, count)| *total += count);
        live.series.iter().zip(values).for_each(|(at, value)| self.series[*at].add(*value));
        for &(at, [top, bottom]) in &live.ratios {
            self.products[at].add_product(values[top], values[bottom]);
        }
        let battles = outcomes.iter().sum::<u64>() as f64;
        for (metric, &Running { origin, sum, squares, min, max }) in self.metrics.iter_mut().zip(metrics) {
            metric.moments.sum.add_product(battles, origin);
            metric.moments.sum.add_product(sum, 1.0);
            metric.moments.squares.add_multiple(battles, origin, origin);
            metric.moments.squares.add_product(2.0 * origin, sum);
            metric.moments.squares.add_product(squares, 1.0);
            let total = battles * origin + sum;
            metric.by_batch.add(total.into());
            metric.product.add_product(total, battles);
            metric.min = metric.min.min(min);
            metric.max = metric.max.max(max);
        }
    }

    pub fn merge(mut self, other: Totals) -> Totals {
        self.batches += other.batches;
        self.squared_visits += other.squared_visits;
        self.detail.merge(&other.detail);
        match (&mut self.damage, other.damage) {
            (Some(rows), Some(other)) => {
                other.iter().for_each(|(row, sums)| rows.entry(*row).or_default().merge(sums))
            }
            _ => self.damage = None,
        }
        other.cells.iter().for_each(|(number, sums)| self.cells.entry(*number).or_default().merge(sums));
        self.outcomes.iter_mut().zip(&other.outcomes).for_each(|(total, count)| *total += count);
        self.first_with
            .iter_mut()
            .zip(&other.first_with)
            .for_each(|(first, added)| *first = (*first).min(*added));
        self.consider(other.shortest, other.longest);
        self.series.iter_mut().zip(&other.series).for_each(|(total, added)| total.merge(added));
        self.products.iter_mut().zip(&other.products).for_each(|(total, added)| *total += added);
        for (metric, added) in self.metrics.iter_mut().zip(&other.metrics) {
            metric.moments.merge(&added.moments);
            metric.by_batch.merge(&added.by_batch);
            metric.product += &added.product;
            metric.min = metric.min.min(added.min);
            metric.max = metric.max.max(added.max);
        }
        self
    }

    /// How many outcomes, series, ratios, metrics and teams it has. Nothing if what was read of it does
    /// not hang together, or counts more than any run could.
    pub fn shape(&self, measures: &Measures) -> Option<[usize; 5]> {
        let is_countable = |count: &u64| *count <= MAX_COUNT;
        let battles = self.outcomes.iter().try_fold(0u64, |sum, count| sum.checked_add(*count))?;
        let is_valid = [battles, self.batches].iter().all(is_countable)
            && self.squared_visits <= u128::MAX / 4
            && self.first_with.len() == self.outcomes.len()
            && self.metrics.len() >= 2
            && self.series.first().is_some_and(|series| series.sum.to_whole() == battles.into())
            && self.products.len() == measures.ratios.len()
            && measures.ratios.iter().flatten().all(|series| series.0 < self.series.len())
            && self.detail.is_valid(self.metrics.len(), battles);
        let lengths = [self.outcomes.len(), self.series.len(), self.products.len(), self.metrics.len()];
        is_valid.then_some([lengths[0], lengths[1], lengths[2], lengths[3], self.detail.teams])
    }

    pub fn battles(&self) -> u64 {
        self.outcomes.iter().sum()
    }

    /// For a stage: how many independent battles its own are worth at the least, since those of one campaign
    /// may all go alike.
    pub fn independent_battles(&self) -> f64 {
        let battles = self.battles() as f64;
        battles * battles / (self.squared_visits as f64).max(battles).max(1.0)
    }

    pub fn turns(&self) -> u128 {
        self.metrics[1].moments.sum.to_whole()
    }

    pub fn count(&self, series: Series) -> u128 {
        self.series[series.0].sum.to_whole()
    }

    /// Returns `None` if the denominator is 0.
    pub fn quotient(&self, measures: &Measures, ratio: Ratio) -> Option<Quotient> {
        let [x, y] = measures.ratios[ratio.0].map(|series| &self.series[series.0]);
        Quotient::of(x, y, &self.products[ratio.0])
    }

    /// The numbers of the rows of damage that happened.
    pub fn damage_rows(&self) -> impl Iterator<Item = u64> {
        self.damage.iter().flat_map(|rows| rows.keys().copied())
    }

    /// The sum of all rows of damage.
    pub fn hp_lost(&self) -> f64 {
        self.damage.iter().flat_map(|rows| rows.values()).map(|row| row.moments.sum.to_f64()).sum()
    }

    /// Returns the mean of a row of damage per battle.
    pub fn damage(&self, row: u64) -> Option<Quotient> {
        let none = Sums::default();
        let Sums { moments, product } = self.damage.as_ref()?.get(&row).unwrap_or(&none);
        Quotient::of(moments, &self.series[Series::BATTLES.0], product)
    }

    /// The numbers of the counts on cells that are not 0.
    pub fn cell_counts(&self) -> impl Iterator<Item = u64> {
        self.cells.keys().copied()
    }

    /// Returns the mean of a count on a cell per battle.
    pub fn on_cell(&self, number: u64) -> Option<Quotient> {
        let none = Sums::default();
        let Sums { moments, product } = self.cells.get(&number).unwrap_or(&none);
        Quotient::of(moments, &self.series[Series::BATTLES.0], product)
    }

    pub fn sums(&self, measures: &Measures, ratio: Ratio) -> [f64; 2] {
        measures.ratios[ratio.0].map(|series| self.series[series.0].sum.to_f64())
    }

    pub fn sum_of(&self, metric: usize) -> f64 {
        self.metrics[metric].moments.sum.to_f64()
    }

    /// A metric's mean, for battles that are not independent of each other.
    pub fn mean_by_batch(&self, metric: usize) -> Option<Quotient> {
        Quotient::of(
            &self.metrics[metric].by_batch,
            &self.series[Series::BATTLES.0],
            &self.metrics[metric].product,
        )
    }

    /// The lowest and the highest value.
    pub fn range(&self, metric: usize) -> [f64; 2] {
        [self.metrics[metric].min, self.metrics[metric].max]
    }

    pub fn spread(&self, metric: usize) -> Spread {
        let Metric { moments, min, max, .. } = &self.metrics[metric];
        let (mean, variance) = moments.spread(self.battles());
        Spread { mean, variance, min: *min, max: *max }
    }
}

/// The sums of a few battles, from which their means can be compared with others'. It takes far less memory than `Totals`.
pub struct Digest {
    pub outcomes: Vec<u64>,
    pub metrics: Vec<f64>,
    /// The series that are not 0, in order, and the sum of each.
    series: Box<[u32]>,
    sums: Box<[f64]>,
}

impl Digest {
    pub fn of(totals: &Totals) -> Digest {
        let sums = (0..).zip(&totals.series).map(|(at, series)| (at, series.sum.to_f64()));
        let (series, sums): (Vec<_>, Vec<_>) = sums.filter(|(_, sum)| *sum != 0.0).unzip();
        Digest {
            outcomes: totals.outcomes.clone(),
            metrics: (0..totals.metrics.len()).map(|metric| totals.sum_of(metric)).collect(),
            series: series.into(),
            sums: sums.into(),
        }
    }

    pub fn sums(&self, measures: &Measures, ratio: Ratio) -> [f64; 2] {
        let sum =
            |series: Series| self.series.binary_search(&(series.0 as u32)).map_or(0.0, |at| self.sums[at]);
        measures.ratios[ratio.0].map(sum)
    }
}

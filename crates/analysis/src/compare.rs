//! What differs between two versions of a fight, beyond noise.

use std::collections::BTreeSet;

use skirmish_base::monitor::Monitor;
use skirmish_lang::Error;
use skirmish_sim::{Request, Results, Shard, Totals, in_order};
use skirmish_stats::{Difference, Estimate};

use super::baseline::{Change, Figures, changes};
use super::figures::{HISTOGRAMS, is_rate};
use super::{Findings, Prepared};

/// Both sides play the same battles in each of so many groups, which are the samples of a difference.
const GROUPS: u64 = 128;
/// A stated or stored value may have been rounded by this share of itself.
pub const ROUNDING: f64 = 1e-8;

/// A figure's top and bottom in each group.
type Fractions = Vec<[f64; 2]>;

/// One side of a paired comparison.
pub struct Side {
    pub findings: Findings,
    groups: Vec<Results>,
    /// The turns and the damage of each group, by which a side whose battles went differently is known.
    course: Vec<(u128, f64)>,
}

impl Side {
    pub fn play(prepared: &Prepared, request: Request, monitor: &dyn Monitor) -> Result<Side, Error> {
        let mut groups = Vec::new();
        let play = |index: usize| {
            prepared.play(Request { shard: Shard { index: index as u64, of: GROUPS }, ..request }, monitor)
        };
        in_order(0..GROUPS as usize, true, play, |_, results| {
            groups.push(results);
            Ok(())
        })?;
        let whole = groups.iter().cloned().reduce(Results::merge).expect("there are groups");
        let damage = |own: &Results| own.parts.iter().map(Totals::hp_lost).sum();
        let course = groups.iter().map(|own| (own.whole().turns(), damage(own))).collect();
        Ok(Side { findings: Findings::new(prepared.plan.clone(), whole), groups, course })
    }

    fn reading(&self, name: &str) -> Option<(Option<Estimate>, Option<Fractions>)> {
        let (plan, results) = (&self.findings.plan, self.findings.results.as_ref()?);
        let figure = plan.find(name)?;
        let estimate = plan.settled(figure, results);
        Some((estimate, self.groups.iter().map(|group| plan.fraction(figure, group)).collect()))
    }

    pub fn estimate(&self, name: &str) -> Option<Estimate> {
        self.reading(name)?.0
    }

    /// From this side to another. Nothing if either lacks the figure.
    pub fn contrast(&self, other: &Side, name: &str) -> Option<Contrast> {
        let ((a, a_groups), (b, b_groups)) = (self.reading(name)?, other.reading(name)?);
        let mut contrast = Contrast::independent(name, [a, b]);
        contrast.difference = a_groups
            .zip(b_groups)
            .and_then(|groups| Difference::paired(groups.into()))
            // A change that alters no battle comes out as exactly 0.
            .map(|own| {
                a.zip(b)
                    .filter(|_| self.course != other.course)
                    .map_or(own, |both| own.allowing_for(both.into()))
            })
            .or(contrast.difference);
        Some(contrast)
    }
}

pub struct Contrast {
    pub figure: String,
    pub is_rate: bool,
    pub sides: [Option<Estimate>; 2],
    /// Nothing if either side is empty.
    pub difference: Option<Difference>,
    pub is_significant: bool,
}

/// What a change is measured against: a rate against 1, and a mean against itself, or 1 if that is more.
pub fn scale(is_rate: bool, value: f64) -> f64 {
    if is_rate { 1.0 } else { value.abs().max(1.0) }
}

impl Contrast {
    fn independent(name: &str, sides: [Option<Estimate>; 2]) -> Contrast {
        Contrast {
            figure: name.to_owned(),
            is_rate: is_rate(name) || sides.iter().flatten().any(|side| side.is_rate()),
            sides,
            difference: sides[0].zip(sides[1]).map(|both| Difference::Independent(both.into())),
            is_significant: false,
        }
    }

    pub fn change(&self) -> f64 {
        self.difference.map_or(0.0, Difference::value)
    }

    pub fn size(&self) -> f64 {
        self.change().abs() / scale(self.is_rate, self.sides[0].map_or(0.0, Estimate::value))
    }

    pub fn judge(&mut self, alpha: f64) {
        let slack = ROUNDING * self.sides[0].map_or(0.0, Estimate::value).abs();
        self.is_significant = self
            .difference
            .map(|own| own.plausible(alpha))
            .is_some_and(|ends| ends.low > slack || ends.high < -slack);
    }
}

pub struct Comparison {
    pub scenario: String,
    pub battles: [u64; 2],
    /// Where both sides played the same ones: battles, or campaigns.
    pub paired: Option<&'static str>,
    pub contrasts: Vec<Contrast>,
    pub changes: Vec<Change>,
}

/// A distribution is cut where the first side cut it.
fn names([a, b]: [&Figures; 2]) -> BTreeSet<&str> {
    a.names().chain(b.names().filter(|name| !name.starts_with(HISTOGRAMS.name))).collect()
}

impl Comparison {
    pub fn paired([a, b]: [&Side; 2]) -> Comparison {
        let figures = [a, b].map(|side| Figures::of(&side.findings));
        Comparison {
            scenario: b.findings.plan.outline.name.clone(),
            battles: [a, b].map(|side| side.findings.battles()),
            paired: Some(b.findings.plan.outline.noun()),
            contrasts: names(figures.each_ref()).into_iter().filter_map(|name| a.contrast(b, name)).collect(),
            changes: changes(figures[0].names(), figures[1].names()),
        }
    }

    pub fn independent(scenario: &str, [(a_battles, a), (b_battles, b)]: [&(u64, Figures); 2]) -> Comparison {
        let contrast = |name| Some(Contrast::independent(name, [a.get(name)?, b.get(name)?]));
        Comparison {
            scenario: scenario.to_owned(),
            battles: [*a_battles, *b_battles],
            paired: None,
            contrasts: names([a, b]).into_iter().filter_map(contrast).collect(),
            changes: changes(a.names(), b.names()),
        }
    }

    /// Outcomes first, then the largest.
    pub fn moved(&self) -> Vec<&Contrast> {
        let mut moved: Vec<_> = self.contrasts.iter().filter(|contrast| contrast.is_significant).collect();
        let rank =
            |own: &Contrast| (own.figure.starts_with("win_rates."), !own.figure.starts_with(HISTOGRAMS.name));
        moved.sort_by(|a, b| {
            rank(b).cmp(&rank(a)).then(
                skirmish_base::number::significant(b.size(), 9)
                    .total_cmp(&skirmish_base::number::significant(a.size(), 9)),
            )
        });
        moved
    }
}

/// All their figures share the chance of a false alarm.
pub fn judge(comparisons: &mut [Comparison], false_alarms: f64) {
    let figures: usize = comparisons.iter().map(|own| own.contrasts.len()).sum();
    comparisons
        .iter_mut()
        .flat_map(|own| &mut own.contrasts)
        .for_each(|contrast| contrast.judge(false_alarms / figures as f64));
}

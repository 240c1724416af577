//! One side of a paired comparison: its findings, and what it takes to pair them with another side's.

use skirmish_base::monitor::Monitor;
use skirmish_lang::Error;
use skirmish_sim::{Digest, Request, Results, Shard, Spares, Totals, in_order};
use skirmish_stats::bins::{self, Bin};
use skirmish_stats::{Difference, Estimate};

use super::compare::Contrast;
use super::figures::{Figure, Measure, Plan};
use super::{Findings, Prepared};

/// The battles are split into this many groups, the same on both sides. Each group is one sample of a paired
/// difference.
const GROUPS: u64 = 128;

/// A figure's numerator and denominator.
type Fraction = [f64; 2];
/// The two ends and the count of each bin.
type Histogram = Box<[[f64; 3]]>;

/// What is kept of one group. Its whole results would take as much memory as those of a run.
struct Group {
    /// For each part, its sums and the histogram of each metric.
    parts: Vec<(Digest, Vec<Histogram>)>,
    /// For each figure that was asked for by name, its fraction, unless the parts can give it.
    named: Vec<Option<Fraction>>,
    /// Its turns and its damage. If these differ between two sides, their battles went differently.
    fingerprint: (u128, f64),
}

impl Group {
    fn new(plan: &Plan, results: &Results, named: &[String]) -> Group {
        let part = |totals: &Totals| {
            let digest = Digest::of(totals);
            let bins = |metric| {
                totals.detail.bins(metric, 1.0).iter().map(|bin| [bin.low, bin.high, bin.count]).collect()
            };
            let bins = (0..digest.metrics.len()).map(bins).collect();
            (digest, bins)
        };
        let fraction = |name: &String| {
            let figure = plan.find(name)?;
            let totals = &results.parts[figure.part];
            let battles = match figure.measure {
                Measure::RoundHistory { .. } => totals.detail.battles,
                Measure::Damage(_) | Measure::OnCell(_) => totals.battles(),
                _ => return None,
            } as f64;
            Some([plan.estimate(figure, results).map_or(0.0, |mean| mean.value() * battles), battles])
        };
        Group {
            parts: results.parts.iter().map(part).collect(),
            named: named.iter().map(fraction).collect(),
            fingerprint: (results.whole().turns(), results.parts.iter().map(Totals::hp_lost).sum()),
        }
    }

    /// Returns `None` if the figure is not a ratio of sums, as a median is not.
    fn fraction(&self, plan: &Plan, figure: Figure) -> Option<Fraction> {
        let (digest, histograms) = &self.parts[figure.part];
        let battles = digest.outcomes.iter().sum::<u64>() as f64;
        Some(match figure.measure {
            Measure::Share(ratio) | Measure::Amount(ratio) => digest.sums(&plan.measures[figure.part], ratio),
            Measure::OutcomeRate(id) => [digest.outcomes[id] as f64, battles],
            Measure::Mean { metric, .. } => [digest.metrics[metric], battles],
            Measure::Between { metric, low, high, .. } => {
                let bin = |&[low, high, count]: &[f64; 3]| Bin { high, ..Bin::of(low, count) };
                let all = Vec::from_iter(histograms[metric].iter().map(bin));
                [bins::between(&all, low, high).0[0], all.iter().map(|bin| bin.count).sum()]
            }
            _ => return None,
        })
    }
}

pub struct Side {
    pub findings: Findings,
    named: Vec<String>,
    groups: Vec<Group>,
}

impl Side {
    /// A figure by round, of damage or of a cell is paired only if it is among those `named`.
    pub fn play(
        prepared: &Prepared,
        request: Request,
        named: &[String],
        monitor: &dyn Monitor,
    ) -> Result<Side, Error> {
        let mut groups = Vec::new();
        let mut whole: Option<Results> = None;
        let spares = Spares::default();
        let play = |index: usize| {
            let shard = Shard { index: index as u64, of: GROUPS };
            let results = prepared.play_with(&spares, Request { shard, ..request }, monitor)?;
            Ok::<_, Error>((Group::new(&prepared.plan, &results, named), results))
        };
        in_order(0..GROUPS as usize, true, play, |_, (group, results)| {
            groups.push(group);
            whole = whole.take().into_iter().chain([results]).reduce(Results::merge);
            Ok(())
        })?;
        let findings = Findings::new(prepared.plan.clone(), whole.expect("there are groups"));
        Ok(Side { findings, named: named.to_vec(), groups })
    }

    /// Returns a figure's estimate and its fraction in each group, or `None` if there is no such figure.
    fn measure(&self, name: &str) -> Option<(Option<Estimate>, Option<Vec<Fraction>>)> {
        let plan = &self.findings.plan;
        let figure = plan.find(name)?;
        let estimate = plan.estimate_or_exact(figure, self.findings.results.as_ref()?);
        let nth = self.named.iter().position(|known| known == name);
        let fraction = |group: &Group| group.fraction(plan, figure).or_else(|| group.named[nth?]);
        Some((estimate, self.groups.iter().map(fraction).collect()))
    }

    pub fn estimate(&self, name: &str) -> Option<Estimate> {
        self.measure(name)?.0
    }

    /// Compares a figure from this side to another. The difference is paired if possible, and otherwise
    /// independent. Returns `None` if either side lacks the figure.
    pub fn contrast(&self, other: &Side, name: &str) -> Option<Contrast> {
        let (a, a_groups) = self.measure(name)?;
        let (b, b_groups) = other.measure(name)?;
        let went_differently =
            self.groups.iter().zip(&other.groups).any(|(a, b)| a.fingerprint != b.fingerprint);
        let mut contrast = Contrast::independent(name, [a, b]);
        contrast.difference = a_groups
            .zip(b_groups)
            .and_then(|groups| Difference::paired(groups.into()))
            // A change that alters no battle must come out as exactly 0, so it gets no allowance.
            .map(|paired| {
                a.zip(b)
                    .filter(|_| went_differently)
                    .map_or(paired, |estimates| paired.allowing_for(estimates.into()))
            })
            .or(contrast.difference);
        Some(contrast)
    }
}

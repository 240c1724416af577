//! What a league's records say: ratings, the equilibrium mix, dominance, cycles and outliers.

use microlp::{ComparisonOp, OptimizationDirection, Problem};
use skirmish_stats::{Estimate, Interval};

use super::matchups::{League, Record};

const AVERAGE_RATING: f64 = 1_500.0;
const FEWEST_FOR_OUTLIERS: usize = 5;

pub struct Standing {
    pub entrant: usize,
    /// Against all its opponents.
    pub score: Option<Estimate>,
    /// On Elo's scale: 400 more is odds of ten to one.
    pub rating: f64,
    /// Its share of a mix that no entrant beats. Nothing unless all pairs were played.
    pub mix: Option<f64>,
    /// The best of those that beat it, and do no worse against any other.
    pub dominated_by: Option<usize>,
    /// Whether it is far above the rest, if it is far from them.
    pub outlier: Option<bool>,
}

pub struct Standings {
    /// The best first.
    pub table: Vec<Standing>,
    /// In each, every entrant beats the next, and the last the first. The clearest come first.
    pub cycles: Vec<Vec<usize>>,
}

/// Bradley and Terry's strengths, by Zermelo's iteration. Each pair gets one drawn battle more, so that an
/// entrant who never loses has a finite rating.
fn ratings(league: &League) -> Vec<f64> {
    let (count, won) = (league.entrants.len(), |record: &Record| {
        record.counts()[0] as f64 + record.counts()[1] as f64 / 2.0 + 0.5
    });
    let games = league.battles as f64 + 1.0;
    if !league.is_all_pairs {
        return league
            .records
            .iter()
            .map(|row| AVERAGE_RATING + 400.0 * libm::log10(won(&row[0]) / (games - won(&row[0]))))
            .collect();
    }
    let mut strengths = vec![1.0; count];
    for _ in 0..2_000 {
        let mut moved = 0.0f64;
        for a in 0..count {
            // Newman's form of the step, which settles far sooner.
            let sums = (0..count).filter(|b| *b != a).fold([0.0; 2], |[top, bottom], b| {
                let (won, both) = (won(&league.records[a][b]), strengths[a] + strengths[b]);
                [top + won * strengths[b] / both, bottom + (games - won) / both]
            });
            moved = moved.max(
                (sums[0] / sums[1] / std::mem::replace(&mut strengths[a], sums[0] / sums[1]) - 1.0).abs(),
            );
        }
        if moved < 1e-9 {
            break;
        }
    }
    let mean = strengths.iter().map(|strength| libm::log10(*strength)).sum::<f64>() / count as f64;
    strengths.iter().map(|strength| AVERAGE_RATING + 400.0 * (libm::log10(*strength) - mean)).collect()
}

/// The mix whose worst score against any entrant is the highest, which is a half.
fn equilibrium(scores: &[Vec<f64>]) -> Option<Vec<f64>> {
    let mut problem = Problem::new(OptimizationDirection::Maximize);
    let (worst, shares) = (
        problem.add_var(1.0, (0.0, 1.0)),
        Vec::from_iter(scores.iter().map(|_| problem.add_var(0.0, (0.0, 1.0)))),
    );
    problem.add_constraint(shares.iter().map(|share| (*share, 1.0)), ComparisonOp::Eq, 1.0);
    for opponent in 0..scores.len() {
        problem.add_constraint(
            [(worst, -1.0)]
                .into_iter()
                .chain(shares.iter().zip(scores).map(|(share, row)| (*share, row[opponent]))),
            ComparisonOp::Ge,
            0.0,
        );
    }
    let solution = problem.solve().ok()?.into_solution().ok()?;
    Some(
        shares.iter().map(|share| (solution.var_value(*share).clamp(0.0, 1.0) * 1e6).round() / 1e6).collect(),
    )
}

/// All those of three, or if there is none, the shortest from each entrant through later ones.
fn cycles(count: usize, beats: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let triples =
        (0..count).flat_map(|a| (a + 1..count).flat_map(move |b| (a + 1..count).map(move |c| [a, b, c])));
    let triples: Vec<_> =
        triples.filter(|&[a, b, c]| beats(a, b) && beats(b, c) && beats(c, a)).map(Vec::from).collect();
    let shortest = |start: usize| {
        let (mut paths, mut is_seen) = (std::collections::VecDeque::from([vec![start]]), vec![false; count]);
        while let Some(path) = paths.pop_front() {
            let last = path[path.len() - 1];
            if beats(last, start) {
                return Some(path);
            }
            paths.extend(
                (start + 1..count)
                    .filter(|next| beats(last, *next) && !std::mem::replace(&mut is_seen[*next], true))
                    .map(|next| [&path[..], &[next]].concat()),
            );
        }
        None
    };
    if triples.is_empty() { (0..count).filter_map(shortest).collect() } else { triples }
}

/// Beyond Tukey's fences.
fn fences(values: &[f64]) -> Option<[f64; 2]> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let [low, high] = [sorted.len() / 4, sorted.len() - 1 - sorted.len() / 4].map(|at| sorted[at]);
    (values.len() >= FEWEST_FOR_OUTLIERS).then_some([low - 1.5 * (high - low), high + 1.5 * (high - low)])
}

impl Standings {
    /// One entrant beats another only if that is shown, with `false_alarms` shared among all the pairs.
    pub fn new(league: &League, false_alarms: f64) -> Standings {
        let count = league.entrants.len();
        let alpha = false_alarms / (count * league.opponents.len()) as f64;
        let each = |of: &dyn Fn(Estimate) -> Interval| {
            Vec::from_iter(league.records.iter().map(|row| {
                Vec::from_iter(row.iter().map(|record| of(record.score().unwrap_or(Estimate::Exact(0.5)))))
            }))
        };
        let (allowed, scores) = (
            each(&|score| score.plausible(alpha)),
            Vec::from_iter(league.records.iter().map(|row| {
                Vec::from_iter(row.iter().map(|record| record.score().map_or(0.5, Estimate::value)))
            })),
        );
        let beats = |a: usize, b: usize| league.is_all_pairs && allowed[a][b].low > 0.5;
        let (ratings, mix) = (ratings(league), league.is_all_pairs.then(|| equilibrium(&scores)).flatten());
        let overall: Vec<_> = league
            .records
            .iter()
            .map(|row| row.iter().copied().fold(Record::default(), Record::plus).score())
            .collect();
        let mut order = Vec::from_iter(0..count);
        order.sort_by(|a, b| ratings[*b].total_cmp(&ratings[*a]));
        let (fences, middle) = (fences(&ratings), overall[order[count / 2]]);
        let standing = |&entrant: &usize| {
            let dominates = |other: &usize| {
                beats(*other, entrant)
                    && allowed[*other].iter().zip(&scores[entrant]).all(|(other, own)| other.high >= *own)
            };
            let is_apart = overall[entrant]
                .zip(middle)
                .map(|both| skirmish_stats::Difference::Independent(both.into()).plausible(alpha))
                .is_some_and(|ends| ends.low > 0.0 || ends.high < 0.0);
            Standing {
                entrant,
                score: overall[entrant],
                rating: ratings[entrant],
                mix: mix.as_ref().map(|mix| mix[entrant]),
                dominated_by: order.iter().copied().find(dominates),
                outlier: fences
                    .filter(|[low, high]| is_apart && !(*low..=*high).contains(&ratings[entrant]))
                    .map(|[_, high]| ratings[entrant] > high),
            }
        };
        let mut cycles = cycles(count, beats);
        let weakest = |cycle: &Vec<usize>| {
            cycle.iter().zip(cycle.iter().cycle().skip(1)).map(|(a, b)| scores[*a][*b]).fold(1.0, f64::min)
        };
        cycles.sort_by(|a, b| weakest(b).total_cmp(&weakest(a)));
        Standings { table: order.iter().map(standing).collect(), cycles }
    }
}

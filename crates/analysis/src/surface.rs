//! A sweep's figures, laid out for drawing.

use std::collections::HashMap;

use skirmish_base::number::{parse_share, short_text};
use skirmish_stats::Estimate;

use super::job::Grid;
use super::sweep::PointSummary;

/// A knob's values are averaged in at most so many groups, to show what it does among many others.
const MOST_GROUPS: usize = 10;

/// An axis of the sweep that has several values.
pub struct Dimension {
    pub name: String,
    /// In the order in which they come.
    pub levels: Vec<String>,
    /// Each point's.
    level_of: Vec<usize>,
    /// Each level's first knob, if those are numbers that all differ.
    pub positions: Option<Vec<f64>>,
}

pub struct Surface<'a> {
    pub grid: &'a Grid,
    pub point_summaries: &'a [PointSummary],
    pub dimensions: Vec<Dimension>,
}

impl Dimension {
    fn new(grid: &Grid, knobs: std::ops::Range<usize>) -> Dimension {
        let (mut known, mut levels, mut positions) = (HashMap::new(), Vec::new(), Vec::new());
        let shown = |value: &String| value.parse().map_or(value.clone(), short_text);
        let level_of = grid.points.iter().map(|point| {
            *known.entry(&point[knobs.clone()]).or_insert_with(|| {
                levels.push(point[knobs.clone()].iter().map(shown).collect::<Vec<_>>().join(", "));
                positions.push(parse_share(&point[knobs.start]).map(|position| position + 0.0));
                levels.len() - 1
            })
        });
        let level_of = level_of.collect();
        let differ = |all: &Vec<f64>| {
            all.iter().map(|own| own.to_bits()).collect::<std::collections::HashSet<_>>().len() == all.len()
        };
        Dimension {
            name: grid.knobs[knobs].join(", "),
            levels,
            level_of,
            positions: positions.into_iter().collect::<Option<_>>().filter(differ),
        }
    }

    /// Its levels, lowest first if they are numbers.
    pub fn order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.levels.len()).collect();
        if let Some(positions) = &self.positions {
            order.sort_by(|a, b| positions[*a].total_cmp(&positions[*b]));
        }
        order
    }
}

impl<'a> Surface<'a> {
    pub fn new(grid: &'a Grid, point_summaries: &'a [PointSummary]) -> Self {
        let ranges =
            grid.axes.iter().scan(0, |start, knobs| Some(std::mem::replace(start, *start + knobs)..*start));
        let mut dimensions: Vec<_> = ranges.map(|knobs| Dimension::new(grid, knobs)).collect();
        if dimensions[0].levels.len() == grid.encounter_labels.len() {
            (dimensions[0].levels, dimensions[0].positions) = (grid.encounter_labels.clone(), None);
        }
        let varies = dimensions.iter().any(|own| own.levels.len() > 1);
        dimensions.retain(|own| own.levels.len() > 1 || !varies);
        dimensions.truncate(if varies { usize::MAX } else { 1 });
        Surface { grid, point_summaries, dimensions }
    }

    pub fn is_rate(&self, figure: usize) -> bool {
        self.point_summaries
            .iter()
            .any(|point_summary| point_summary.figures[figure].is_some_and(Estimate::is_rate))
    }

    /// With one dimension: the figure at each level.
    pub fn curve(&self, figure: usize) -> Option<Vec<Option<Estimate>>> {
        let [only] = &self.dimensions[..] else { return None };
        let mut curve = vec![None; only.levels.len()];
        only.level_of
            .iter()
            .zip(self.point_summaries)
            .for_each(|(level, point_summary)| curve[*level] = point_summary.figures[figure]);
        Some(curve)
    }

    /// With a whole grid of two dimensions: a row for each level of the first.
    pub fn map(&self, figure: usize) -> Option<Vec<Vec<Option<Estimate>>>> {
        let [down, across] = &self.dimensions[..] else { return None };
        let mut map = (down.levels.len() * across.levels.len() <= self.point_summaries.len())
            .then(|| vec![vec![None; across.levels.len()]; down.levels.len()])?;
        self.point_summaries.iter().enumerate().for_each(|(at, point_summary)| {
            map[down.level_of[at]][across.level_of[at]] = point_summary.figures[figure]
        });
        Some(map)
    }

    /// The figure's mean over all the other knobs, for groups of one dimension's levels.
    pub fn margin(&self, dimension: &Dimension, figure: usize) -> Vec<(String, f64)> {
        let mut sums = vec![(0.0, 0.0); dimension.levels.len()];
        for (level, found) in dimension
            .level_of
            .iter()
            .zip(self.point_summaries)
            .filter_map(|(level, point_summary)| Some((*level, point_summary.figures[figure]?)))
        {
            sums[level] = (sums[level].0 + found.value(), sums[level].1 + 1.0);
        }
        let (order, name) = (dimension.order(), |level: usize| &dimension.levels[level]);
        let group = |levels: &[usize]| {
            let (sum, count) = levels
                .iter()
                .fold((0.0, 0.0), |(sum, count), level| (sum + sums[*level].0, count + sums[*level].1));
            let label = if let [first, .., last] = *levels {
                format!("{} to {}", name(first), name(last))
            } else {
                name(levels[0]).clone()
            };
            (count > 0.0).then_some((label, sum / count))
        };
        order.chunks(order.len().div_ceil(MOST_GROUPS)).filter_map(group).collect()
    }
}

/// At most so many of them, evenly spread, with the first and the last.
pub fn thinned<T: Copy>(all: &[T], most: usize) -> Vec<T> {
    let count = all.len().min(most);
    (0..count).map(|at| all[(at * (all.len() - 1) + (count - 1) / 2) / (count - 1).max(1)]).collect()
}

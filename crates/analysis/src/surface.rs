//! A sweep's figures, laid out for drawing.

use std::collections::HashMap;

use skirmish_base::number::{parse_share, short_text};
use skirmish_stats::Estimate;

use super::job::Grid;
use super::sweep::PointSummary;

/// `Surface::margin` averages a knob's values in at most this many groups.
const MAX_GROUPS: usize = 10;

/// An axis of the sweep that has several values.
pub struct Dimension {
    pub name: String,
    /// The distinct values of the axis, as text, in the order of the points.
    pub levels: Vec<String>,
    /// The index into `levels` of each point.
    level_of: Vec<usize>,
    /// The value of the axis's first knob at each level. It is `None` unless those are distinct numbers.
    pub positions: Option<Vec<f64>>,
}

/// The results of a sweep, arranged along the axes that vary.
pub struct Surface<'a> {
    pub grid: &'a Grid,
    pub point_summaries: &'a [PointSummary],
    pub dimensions: Vec<Dimension>,
}

impl Dimension {
    fn new(grid: &Grid, knobs: std::ops::Range<usize>) -> Dimension {
        let mut level_indices = HashMap::new();
        let mut levels = Vec::new();
        let mut positions = Vec::new();
        let shown = |value: &String| value.parse().map_or(value.clone(), short_text);
        let level_of = grid.points.iter().map(|point| {
            *level_indices.entry(&point[knobs.clone()]).or_insert_with(|| {
                levels.push(point[knobs.clone()].iter().map(shown).collect::<Vec<_>>().join(", "));
                positions.push(parse_share(&point[knobs.start]).map(|position| position + 0.0));
                levels.len() - 1
            })
        });
        let level_of = level_of.collect();
        let are_distinct = |positions: &Vec<f64>| {
            positions
                .iter()
                .map(|position| position.to_bits())
                .collect::<std::collections::HashSet<_>>()
                .len()
                == positions.len()
        };
        Dimension {
            name: grid.knobs[knobs].join(", "),
            levels,
            level_of,
            positions: positions.into_iter().collect::<Option<_>>().filter(are_distinct),
        }
    }

    /// Returns the indices of the levels, sorted by value if they are numbers.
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
        let ranges = grid.axes.iter().scan(0, |next, knobs| {
            let start = *next;
            *next += knobs;
            Some(start..*next)
        });
        let mut dimensions: Vec<_> = ranges.map(|knobs| Dimension::new(grid, knobs)).collect();
        if dimensions[0].levels.len() == grid.encounter_labels.len() {
            dimensions[0].levels = grid.encounter_labels.clone();
            dimensions[0].positions = None;
        }
        let varies = dimensions.iter().any(|dimension| dimension.levels.len() > 1);
        dimensions.retain(|dimension| dimension.levels.len() > 1 || !varies);
        dimensions.truncate(if varies { usize::MAX } else { 1 });
        Surface { grid, point_summaries, dimensions }
    }

    pub fn is_rate(&self, figure: usize) -> bool {
        self.point_summaries
            .iter()
            .any(|point_summary| point_summary.figures[figure].is_some_and(Estimate::is_rate))
    }

    /// Returns the figure at each level, or `None` unless the sweep has exactly one dimension.
    pub fn curve(&self, figure: usize) -> Option<Vec<Option<Estimate>>> {
        let [only] = &self.dimensions[..] else { return None };
        let mut curve = vec![None; only.levels.len()];
        only.level_of
            .iter()
            .zip(self.point_summaries)
            .for_each(|(level, point_summary)| curve[*level] = point_summary.figures[figure]);
        Some(curve)
    }

    /// Returns the figure as a table with a row for each level of the first dimension. Returns `None` unless
    /// the sweep is a full grid of two dimensions.
    pub fn map(&self, figure: usize) -> Option<Vec<Vec<Option<Estimate>>>> {
        let [down, across] = &self.dimensions[..] else { return None };
        let mut map = (down.levels.len() * across.levels.len() <= self.point_summaries.len())
            .then(|| vec![vec![None; across.levels.len()]; down.levels.len()])?;
        self.point_summaries.iter().enumerate().for_each(|(index, point_summary)| {
            map[down.level_of[index]][across.level_of[index]] = point_summary.figures[figure]
        });
        Some(map)
    }

    /// Returns the figure's marginal means: for each labelled group of one dimension's levels, its mean over
    /// all the other knobs.
    pub fn margin(&self, dimension: &Dimension, figure: usize) -> Vec<(String, f64)> {
        let mut sums = vec![(0.0, 0.0); dimension.levels.len()];
        for (level, estimate) in dimension
            .level_of
            .iter()
            .zip(self.point_summaries)
            .filter_map(|(level, point_summary)| Some((*level, point_summary.figures[figure]?)))
        {
            sums[level] = (sums[level].0 + estimate.value(), sums[level].1 + 1.0);
        }
        let order = dimension.order();
        let name = |level: usize| &dimension.levels[level];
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
        order.chunks(order.len().div_ceil(MAX_GROUPS)).filter_map(group).collect()
    }
}

/// Picks at most `limit` of the items, evenly spaced, including the first and the last.
pub fn thinned<T: Copy>(items: &[T], limit: usize) -> Vec<T> {
    let count = items.len().min(limit);
    (0..count)
        .map(|index| items[(index * (items.len() - 1) + (count - 1) / 2) / (count - 1).max(1)])
        .collect()
}

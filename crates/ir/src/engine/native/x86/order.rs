//! Orders the blocks of a function so that the frequent edges need no jump (Pettis and Hansen, 1990).

use super::graph::{Graph, Operation};

/// A run of blocks goes after all the others if none of it runs once in this many runs of the most frequent block.
const COLD_RATIO: f32 = 500.0;

/// Returns, for each block, the one that a jump to it can go to instead. `is_empty` says whether a block only jumps.
pub fn destinations(graph: &Graph, is_empty: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut destinations = Vec::from_iter(0..graph.blocks.len());
    // A jump backwards leads to a block that still stands for itself, so no chain is a cycle.
    for id in (1..graph.blocks.len()).rev().filter(|id| is_empty(*id)) {
        destinations[id] = destinations[graph.blocks[id].successors[0]];
    }
    destinations
}

/// Returns the blocks that can be reached, with the entry first.
pub fn order(graph: &Graph, destinations: &[usize]) -> Vec<usize> {
    let blocks = &graph.blocks;
    let mut arrivals = vec![0; blocks.len()];
    let mut edges = Vec::new();
    let mut waiting = vec![0];
    while let Some(from) = waiting.pop() {
        for &successor in &blocks[from].successors {
            let to = destinations[successor];
            edges.push((blocks[from].frequency.min(blocks[successor].frequency), from, to));
            arrivals[to] += 1;
            waiting.extend((arrivals[to] == 1).then_some(to));
        }
    }
    let ends_with = |id: usize| blocks[id].instructions.last().map(|last| last.operation);
    edges.retain(|(_, from, _)| !matches!(ends_with(*from), Some(Operation::Table)));
    // To fall from a branch into a join, its other arm must jump out and back.
    for (weight, _, _) in
        edges.iter_mut().filter(|(_, from, to)| blocks[*from].successors.len() > 1 && arrivals[*to] > 1)
    {
        *weight /= 2.0;
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.2.cmp(&b.2)));
    let mut next = vec![None; blocks.len()];
    let mut follows_another = vec![false; blocks.len()];
    // For the first and the last block of each run, the one at its other end.
    let mut other_end = Vec::from_iter(0..blocks.len());
    for (_, from, to) in edges {
        if next[from].is_none() && !follows_another[to] && other_end[from] != to {
            (next[from], follows_another[to]) = (Some(to), true);
            let (first, last) = (other_end[from], other_end[to]);
            (other_end[first], other_end[last]) = (last, first);
        }
    }
    let run_from = |first| std::iter::successors(Some(first), |id| next[*id]);
    let cold = blocks.iter().map(|block| block.frequency).fold(0.0, f32::max) / COLD_RATIO;
    let mut firsts =
        Vec::from_iter((1..blocks.len()).filter(|id| arrivals[*id] > 0 && !follows_another[*id]));
    firsts.sort_by_cached_key(|first| run_from(*first).all(|id| blocks[id].frequency < cold));
    [0].into_iter().chain(firsts).flat_map(run_from).collect()
}

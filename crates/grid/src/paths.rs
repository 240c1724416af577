//! The cost of the cheapest path between two cells, over the terrain alone.

use std::collections::VecDeque;
use std::sync::OnceLock;

use crate::path_table::PathTable;
use crate::{Cell, Grid};

/// The cost where there is no path. It is above that of any path, and leaves room to be added to.
pub const NO_PATH: u32 = 1 << 30;

/// Where a path ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// On the cell, or beside it if it cannot be entered.
    Onto,
    Beside,
}

/// The costs of all paths to a cell are worked out when one is first asked for. A table of every pair would take 32 MB
/// on the largest map, and battles go to few of its cells.
#[derive(Debug)]
pub struct Paths {
    grid: Grid,
    /// The cost of entering each cell, by its number. It is 0 for one that cannot be entered.
    costs: Vec<u32>,
    to_goal: Vec<[OnceLock<PathTable>; 2]>,
}

impl Paths {
    /// `cost` gives `None` for a cell that cannot be entered.
    pub fn new(grid: Grid, cost: impl Fn(Cell) -> Option<u32>) -> Paths {
        let costs = grid.table(0, |cell| cost(cell).unwrap_or(0));
        Paths { grid, to_goal: costs.iter().map(|_| Default::default()).collect(), costs }
    }

    /// The cell must be on the grid.
    pub fn cost_of_entering(&self, cell: Cell) -> Option<u32> {
        Some(self.costs[self.grid.number(cell)]).filter(|cost| *cost > 0)
    }

    /// Lists the costs of entering that some cell has.
    pub fn different_costs(&self) -> std::collections::BTreeSet<u32> {
        self.costs.iter().copied().filter(|cost| *cost > 0).collect()
    }

    /// Takes the numbers of two cells, and gives `NO_PATH` if either is that of none.
    #[inline]
    pub fn cost(&self, from: usize, goal: Goal, to: usize) -> u32 {
        let Some(known) = self.to_goal.get(to) else { return NO_PATH };
        known[goal as usize].get_or_init(|| self.table_for(goal, to)).cost(self.grid, from)
    }

    #[cold]
    fn table_for(&self, goal: Goal, to: usize) -> PathTable {
        PathTable::new(self.grid, self.grid.cell(to).map_or(Vec::new(), |to| self.costs_to(goal, to)))
    }

    /// This is Dijkstra's method, backwards from the goal. Cells that were reached by steps of one cost come in order, so a
    /// plain queue for each cost takes the place of a heap.
    fn costs_to(&self, goal: Goal, to: Cell) -> Vec<u32> {
        let grid = self.grid;
        let mut least = vec![NO_PATH; self.costs.len()];
        let mut ends = VecDeque::from([(0, to)]);
        if goal == Goal::Beside || self.cost_of_entering(to).is_none() {
            ends.extend(grid.neighbours(to).map(|cell| (0, cell)));
        }
        ends.iter().for_each(|(_, cell)| least[grid.number(*cell)] = 0);
        let mut queues = vec![(0, ends)];
        loop {
            let waiting = queues.iter_mut().map(|(_, queue)| queue).filter(|queue| !queue.is_empty());
            let Some((left, cell)) = waiting.min_by_key(|queue| queue[0].0).and_then(VecDeque::pop_front)
            else {
                return least;
            };
            let Some(cost) = self.cost_of_entering(cell).filter(|_| left == least[grid.number(cell)]) else {
                continue;
            };
            let queue = queues.iter().position(|(step, _)| *step == cost).unwrap_or_else(|| {
                queues.push((cost, VecDeque::new()));
                queues.len() - 1
            });
            for before in grid.neighbours(cell) {
                if left + cost < least[grid.number(before)] {
                    least[grid.number(before)] = left + cost;
                    queues[queue].1.push_back((left + cost, before));
                }
            }
        }
    }

    /// Lists `starts`, and every cell that a path of any cost leads to from one of them.
    pub fn connected_to(&self, starts: impl IntoIterator<Item = Cell>) -> Vec<Cell> {
        let mut is_seen = vec![false; self.costs.len()];
        let mut is_new = |cell: &Cell| !std::mem::replace(&mut is_seen[self.grid.number(*cell)], true);
        let mut found = Vec::from_iter(starts.into_iter().filter(&mut is_new));
        let mut next = 0;
        while let Some(&cell) = found.get(next) {
            found.extend(
                self.grid
                    .neighbours(cell)
                    .filter(|cell| self.cost_of_entering(*cell).is_some() && is_new(cell)),
            );
            next += 1;
        }
        found
    }
}

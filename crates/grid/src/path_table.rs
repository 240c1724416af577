//! The costs of all paths to one goal. A large map's tables do not fit in the processor's caches, so the cells that one walk
//! looks at are kept in as few lines of memory as can be.

use crate::{Grid, NO_PATH};

const TILE_COLUMNS: usize = 8;
const TILE_ROWS: usize = 4;
const NARROW_NO_PATH: u16 = u16::MAX;

/// The costs from a block of cells, in one line of the cache.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub struct Tile([u16; TILE_COLUMNS * TILE_ROWS]);

#[derive(Debug)]
pub enum PathTable {
    Tiled(Box<[Tile]>),
    /// By the cell's number, where some cost is too large for a tile.
    Wide(Box<[u32]>),
}

/// Returns the tile that has the cell of this number, and its position there.
#[inline]
fn place(grid: Grid, number: usize) -> (usize, usize) {
    let width = 1usize << grid.column_bits();
    let (column, row) = (number & (width - 1), number >> grid.column_bits());
    let tile = row / TILE_ROWS * width.div_ceil(TILE_COLUMNS) + column / TILE_COLUMNS;
    (tile, row % TILE_ROWS * TILE_COLUMNS + column % TILE_COLUMNS)
}

impl PathTable {
    /// `costs` is by the cell's number.
    pub fn new(grid: Grid, costs: Vec<u32>) -> PathTable {
        if costs.iter().any(|cost| (NARROW_NO_PATH.into()..NO_PATH).contains(cost)) {
            return PathTable::Wide(costs.into());
        }
        let mut tiles = Vec::new();
        for (number, cost) in costs.into_iter().enumerate() {
            let (tile, position) = place(grid, number);
            tiles.resize(tiles.len().max(tile + 1), Tile([NARROW_NO_PATH; _]));
            tiles[tile].0[position] = cost.try_into().unwrap_or(NARROW_NO_PATH);
        }
        PathTable::Tiled(tiles.into())
    }

    #[inline]
    pub fn cost(&self, grid: Grid, from: usize) -> u32 {
        match self {
            PathTable::Tiled(tiles) => {
                let (tile, position) = place(grid, from);
                let cost = tiles.get(tile).map(|tile| tile.0[position]);
                cost.filter(|cost| *cost != NARROW_NO_PATH).map_or(NO_PATH, u32::from)
            }
            PathTable::Wide(costs) => costs.get(from).copied().unwrap_or(NO_PATH),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Tiling;

    #[test]
    fn a_table_gives_back_each_cost_whatever_its_size() {
        for (columns, rows) in [(1, 1), (3, 9), (8, 4), (13, 6), (64, 64)] {
            let grid = Grid { tiling: Tiling::Square, columns, rows };
            for largest in [65_534, 65_535, NO_PATH - 1] {
                let cost = |number: usize| {
                    if number.is_multiple_of(5) { NO_PATH } else { largest - number as u32 + 1 }
                };
                let table = PathTable::new(grid, (0..grid.numbers()).map(cost).collect());
                assert_eq!(matches!(table, PathTable::Tiled(_)), largest == 65_534);
                for number in 0..2 * grid.numbers() + 64 {
                    let expected = if number < grid.numbers() { cost(number) } else { NO_PATH };
                    assert_eq!(table.cost(grid, number), expected);
                }
            }
        }
    }
}

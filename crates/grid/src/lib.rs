//! The geometry of a map: its cells, and the distances, areas, lines of sight and cheapest paths among them. It knows
//! no battle. All of it is worked out in whole numbers, so that every machine agrees.

mod areas;
mod cells;
mod path_table;
mod paths;
mod rays;
mod sight;

pub use areas::{Area, Shape};
pub use cells::{Cell, Grid, Tiling};
pub use paths::{Goal, NO_PATH, Paths};
pub use sight::Sight;

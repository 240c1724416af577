//! Seeds, batches, threads and totals. It never lets the number of threads reach a result.

mod batches;
mod chain;
mod damage;
mod detail;
mod exact;
mod game;
mod histogram;
mod lookahead;
pub mod lower;
mod measures;
mod moments;
mod ordered;
mod recorder;
mod seat;
mod seeds;
mod simulator;
mod solver;
mod table;
mod totals;

pub use batches::{Request, Shard, stopping_point};
pub use game::{Failure, Game, Results, Sample};
pub use histogram::as_release_0_1_kept;
pub use lookahead::Moment;
pub use measures::{Measures, Passage, Ratio, Series};
pub use moments::Quotient;
pub use ordered::in_order;
pub use seat::{Ending, Onlooker, Seat, Unattended};
pub use seeds::{dice_for, other_seed};
pub use simulator::{EngineChoice, Simulator};
pub use solver::{Obstacle, Solution, solve};
pub use table::Table;
pub use totals::Totals;

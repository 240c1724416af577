//! Seeds, batches, threads and totals. It never lets the number of threads reach a result.

mod batches;
mod battle_runner;
mod builds;
mod cell_counts;
mod compiled;
mod damage;
mod detail;
mod exact_sum;
mod histogram;
mod lengths;
pub mod lower;
mod measures;
mod moments;
mod ordered;
mod players;
mod recorder;
mod results;
mod sample_runner;
mod seeds;
mod simulator;
mod solver;
mod totals;
mod training;

pub use batches::{Request, Shard, stopping_point};
pub use battle_runner::{BattleRunner, Ending, Observer};
pub use builds::{BuildRunner, PicksFor};
pub use compiled::{CompiledScenario, Failure, Sample, Spares};
pub use histogram::as_release_0_1_kept;
pub use measures::{Measures, Ratio, Series, StageCount};
pub use moments::Quotient;
pub use ordered::in_order;
pub use players::decision::Decision;
pub use players::lookahead::{Evaluation, look_ahead};
pub use players::policy::{Method, OwnPlayers, PlayerReport, Policy, teams_with_policy};
pub use results::Results;
pub use sample_runner::SampleRunner;
pub use seeds::{battle_rng, build_draw, other_seed, search_seed};
pub use simulator::{EngineChoice, Simulator};
pub use solver::{
    Distribution, Obstacle, PolicyRow, Solution, SolverLimits, StageSolution, matrix_game, solve,
    solve_for_policy,
};
pub use totals::{Digest, Totals};
pub use training::{Training, TrainingFailure, train};

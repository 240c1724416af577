//! The analyses behind the commands, and the figures of their reports. This crate never prints.

mod bans;
pub mod baseline;
mod best_play;
pub mod check;
pub mod compare;
pub mod difficulty;
pub mod encounters;
pub mod expected;
pub mod explain;
pub mod figures;
mod findings;
pub mod guard;
pub mod highlights;
pub mod job;
pub mod knobs;
pub mod league_significance;
pub mod lineups;
pub mod matchups;
mod playing;
pub mod replay;
pub mod saved_policy;
mod scenario;
pub mod scheduler;
mod shell;
pub mod show;
pub mod skill;
pub mod solution;
pub mod standings;
pub mod surface;
pub mod sweep;
mod training_noise;
pub mod tune;

pub use findings::Findings;
pub use playing::{Prepared, RunConfig, is_precise};
pub use scenario::Scenario;
pub use shell::{command_line, shell_word};

//! What the commands work out. It never prints.

mod bans;
pub mod baseline;
pub mod check;
pub mod compare;
pub mod difficulty;
pub mod digest;
pub mod encounters;
pub mod expected;
pub mod explain;
pub mod figures;
mod findings;
pub mod guard;
pub mod job;
pub mod knobs;
pub mod lineups;
mod load;
pub mod matchups;
mod playing;
pub mod replay;
mod shell;
pub mod shown;
pub mod slate;
pub mod solution;
pub mod standings;
pub mod surface;
pub mod sweep;
pub mod tune;

pub use findings::Findings;
pub use load::Scenario;
pub use playing::{Effort, Prepared, is_precise};
pub use shell::{command_line, shell_word};

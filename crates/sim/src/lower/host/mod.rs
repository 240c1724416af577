//! What a program exchanges with its host: decisions, trace events, tallies, and the state of a campaign.

mod attribution;
pub mod campaign;
mod checkpoint;
pub mod decision;
pub mod features;
mod observation;
pub mod prompt;
pub mod round_history;
pub mod scores;
pub mod tally;
pub mod trace;

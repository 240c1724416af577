//! The rules of combat: rounds, turns, moves, damage, statuses and triggers.

pub mod act;
pub mod check;
pub mod choice;
mod damage;
mod effects;
mod initiative;
mod limiter;
pub mod listeners;
pub mod perform;
mod picks;
mod roster;
mod round;
mod setup;
pub mod status;
mod targets;
pub mod trigger;
mod turn;
mod turn_order;

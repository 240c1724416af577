//! The rules of combat: rounds, turns, moves, damage, statuses and triggers.

pub mod act;
pub mod check;
pub mod choice;
mod damage;
mod effects;
mod hand;
mod initiative;
mod limiter;
pub mod listeners;
mod offers;
pub mod perform;
mod picks;
mod piles;
mod roster;
mod round;
mod setup;
pub mod status;
mod summons;
mod targets;
pub mod trigger;
mod turn;
mod turn_actions;
mod turn_order;

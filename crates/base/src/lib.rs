//! What every layer of skirmish shares. It depends on no other layer.

pub mod limits;
pub mod monitor;
pub mod number;
pub mod stack;

//! Results to text and files. It never computes a figure.

pub mod comparison;
pub mod diagnostics;
pub mod each_battle;
pub mod encounters;
pub mod explanation;
pub mod junit;
pub mod league;
pub mod markdown;
pub mod menu;
pub mod odds;
pub mod output;
pub mod page;
pub mod plot;
pub mod publish;
pub mod remarks;
pub mod schema;
pub mod starter;
pub mod story;
pub mod summary;
pub mod table;
pub mod text;
pub mod tidy;
pub mod toml;
pub mod tuning;
pub mod verdicts;
mod workbook;

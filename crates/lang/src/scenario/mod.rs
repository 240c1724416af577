//! Files to one merged tree with spans: `include`, sheets, variants, `--set` and `like`. It never judges a formula.

mod arithmetic;
mod draft;
mod encounters;
mod include;
pub mod keys;
mod like;
mod namesakes;
mod overrides;
mod part;
mod paths;
mod reach;
mod repeats;
mod rewrite;
mod shape;
mod sheets;
mod sources;
mod stages;
mod tree;
mod variants;

pub use draft::{Draft, Trees};
pub use encounters::{Encounter, Encounters};
pub use overrides::{Assignment, Override, parse_value, without_operator};
pub use part::part;
pub use paths::{is_param, keys_of};
pub use repeats::group_repeats;
pub use shape::{Key, Kind, Shape};
pub use sheets::guess::{Guess, Hints, guess};
pub use sheets::{read_points, trace_to_points};
pub use sources::{Sources, TableHeaders};
pub use tree::{Node, Table, Value};

/// The newest version of the scenario format that this release reads.
pub const FORMAT: f64 = 1.0;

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
pub mod templates;
mod tree;
mod variants;

use crate::diagnostic::Diagnostic;
pub use draft::{Draft, Trees};
pub use encounters::{Encounter, Encounters};
pub use overrides::{Override, parse_value, without_operator};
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

/// Errors, with the texts that they point into.
#[derive(Default)]
pub struct Trouble {
    pub problems: Vec<Diagnostic>,
    pub sources: Sources,
    /// A last line, such as a command to try.
    pub advice: Option<String>,
}

impl Trouble {
    pub fn new(problems: Vec<Diagnostic>, sources: &Sources) -> Trouble {
        Trouble { problems, sources: sources.clone(), advice: None }
    }

    /// For a scenario whose warnings have been shown.
    pub fn without_warnings(mut self) -> Trouble {
        self.problems.retain(Diagnostic::is_error);
        self
    }

    pub fn general(message: impl Into<String>, remedy: impl Into<String>) -> Trouble {
        Diagnostic::general(message, remedy).into()
    }
}

impl From<Diagnostic> for Trouble {
    /// For one that has no site.
    fn from(problem: Diagnostic) -> Trouble {
        Trouble { problems: vec![problem], ..Trouble::default() }
    }
}

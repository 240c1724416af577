//! Why a piece of work failed, with the texts that its diagnostics point into.

use std::fmt;
use std::path::PathBuf;

use crate::diagnostic::Diagnostic;
use crate::scenario::Sources;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ErrorKind {
    /// A file or an option is wrong, or cannot be read.
    #[default]
    Input,
    /// The scenario loaded, but a battle could not be played to its end.
    Battle,
    /// A file or a folder cannot be written.
    Output,
    Cancelled,
}

#[derive(Default)]
pub struct Error {
    pub kind: ErrorKind,
    pub problems: Vec<Diagnostic>,
    pub sources: Sources,
    /// A last line, such as a command to try.
    pub advice: Option<String>,
    /// The errors of further scenarios that were loaded along with this one.
    pub others: Vec<Error>,
}

impl Error {
    pub fn new(problems: Vec<Diagnostic>, sources: &Sources) -> Error {
        Error { problems, sources: sources.clone(), ..Error::default() }
    }

    /// An error in the input that belongs to no line of a file.
    pub fn general(message: impl Into<String>, remedy: impl Into<String>) -> Error {
        Diagnostic::general(message, remedy).into()
    }

    pub fn output(message: impl Into<String>, remedy: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Output, ..Error::general(message, remedy) }
    }

    pub fn in_battle(problem: Diagnostic, sources: &Sources) -> Error {
        Error { kind: ErrorKind::Battle, ..Error::new(vec![problem], sources) }
    }

    pub fn cancelled() -> Error {
        Error { kind: ErrorKind::Cancelled, ..Error::general("the work was cancelled", "start it again") }
    }

    /// Gives every value, or else one error that holds all the errors.
    pub fn collect<T>(results: impl IntoIterator<Item = Result<T, Error>>) -> Result<Vec<T>, Error> {
        let mut values = Vec::new();
        let mut first: Option<Error> = None;
        for result in results {
            match (result, &mut first) {
                (Ok(value), _) => values.push(value),
                (Err(error), Some(first)) => first.others.push(error),
                (Err(error), None) => first = Some(error),
            }
        }
        first.map_or(Ok(values), Err)
    }

    /// Iterates over this error and then its `others`.
    pub fn all(&self) -> impl Iterator<Item = &Error> {
        [self].into_iter().chain(&self.others)
    }

    /// Every file that was asked for on the way to this error.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.all().flat_map(|error| &error.sources.files)
    }

    /// Drops the warnings, for use when they have already been shown.
    pub fn without_warnings(mut self) -> Error {
        self.problems.retain(Diagnostic::is_error);
        self
    }
}

impl From<Diagnostic> for Error {
    /// The diagnostic must have no site, since the error will have no texts.
    fn from(problem: Diagnostic) -> Error {
        Error { problems: vec![problem], ..Error::default() }
    }
}

/// One line for each problem. The command shows the lines of the files too.
impl fmt::Display for Error {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        let lines = self.all().flat_map(|error| {
            error.problems.iter().map(|problem| error.sources.describe(problem)).chain(error.advice.clone())
        });
        to.write_str(&Vec::from_iter(lines).join("\n"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        write!(to, "{:?}: {self}", self.kind)
    }
}

impl std::error::Error for Error {}

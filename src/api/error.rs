//! The errors and warnings of the public API.

use std::fmt;

use anstream::adapter::strip_str;
use skirmish_lang::diagnostic::{Diagnostic, sanitized};
use skirmish_lang::scenario::Sources;

use crate::report::terminal::diagnostics;

/// Why a call failed. It displays as the command would show it, with the line of the file marked.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    problems: Vec<Problem>,
    text: String,
}

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, an override, an option or the name of a figure is wrong, or a file cannot be read.
    Input,
    /// The scenario loaded, but a battle could not be played to its end, as when it divides by zero.
    Battle,
    /// The figure has no value: it is a rate of something that never happened, or it was not worked out.
    NoValue,
    /// [`Scenario::solve`](super::Scenario::solve) cannot give exact odds for this fight.
    Unsolvable,
    /// A file or a folder cannot be written.
    Output,
    /// The work was stopped through [`Cancel`](super::Cancel).
    Cancelled,
}

/// One error or warning, with its place and its remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
    /// The file that has the problem. It is `None` for a problem in an override or an option.
    pub file: Option<String>,
    /// The line of that file, or the row of a sheet, counted from 1.
    pub line: Option<usize>,
    /// The key that has the problem, such as `units.goblin.hp`.
    pub key: Option<String>,
}

impl Problem {
    pub(super) fn new(diagnostic: &Diagnostic, sources: &Sources) -> Problem {
        let site = diagnostic.site.as_ref();
        let is_file =
            |name: &str| sources.files.iter().any(|file| name.starts_with(&*file.to_string_lossy()));
        let span = site.map(|site| site.span).filter(|span| is_file(&sources.get(*span).name));
        Problem {
            message: diagnostic.message.clone(),
            remedy: diagnostic.remedy.clone(),
            file: span.map(|span| sources.get(span).name.clone()),
            line: span.map(|span| sources.line(span)),
            key: site.map(|site| site.key.to_string()).filter(|key| !key.is_empty()),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        let place = self
            .file
            .as_ref()
            .zip(self.line)
            .map_or(String::new(), |(file, line)| format!("{file}:{line}: "));
        to.write_str(&sanitized(&format!("{place}{}; {}", self.message, self.remedy)))
    }
}

impl Error {
    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Every error that was found. There is at least one.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    pub(super) fn new(kind: ErrorKind, message: impl Into<String>, remedy: impl Into<String>) -> Error {
        Error { kind, ..Error::from_inner(skirmish_lang::Error::general(message, remedy)) }
    }

    pub(super) fn input(message: impl Into<String>, remedy: impl Into<String>) -> Error {
        Error::new(ErrorKind::Input, message, remedy)
    }

    /// This is not a `From` implementation, since that would make the inner type part of the public API.
    pub(super) fn from_inner(inner: skirmish_lang::Error) -> Error {
        let mut problems = Vec::new();
        let mut paragraphs = Vec::new();
        for error in inner.all() {
            for diagnostic in error.problems.iter().filter(|diagnostic| diagnostic.is_error()) {
                problems.push(Problem::new(diagnostic, &error.sources));
                paragraphs.push(strip_str(&diagnostics::render(diagnostic, &error.sources)).to_string());
            }
            paragraphs.extend(error.advice.as_deref().map(sanitized));
        }
        let kind = match inner.kind {
            skirmish_lang::ErrorKind::Input => ErrorKind::Input,
            skirmish_lang::ErrorKind::Battle => ErrorKind::Battle,
            skirmish_lang::ErrorKind::Output => ErrorKind::Output,
            skirmish_lang::ErrorKind::Cancelled => ErrorKind::Cancelled,
        };
        // The caller adds its own prefix when it prints an error, so ours is removed.
        let text = paragraphs.join("\n\n");
        Error { kind, problems, text: text.strip_prefix("error: ").unwrap_or(&text).to_owned() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.write_str(&self.text)
    }
}

/// The same as `Display`, since this is what `unwrap` and a `main` that returns an error print.
impl fmt::Debug for Error {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.write_str(&self.text)
    }
}

impl std::error::Error for Error {}

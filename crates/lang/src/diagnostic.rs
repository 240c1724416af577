//! What is wrong with a user's input, as data. `report::diagnostics` draws it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// A range of bytes in one of a scenario's `Sources`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub source: usize,
    pub start: usize,
    pub end: usize,
    /// If the span is a TOML string, this narrows it to a part, given as offsets into the unescaped text.
    pub inner: Option<(usize, usize)>,
    pub is_cell: bool,
}

/// A span, and the key under which it was written, such as `moves.slash.damage`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub span: Span,
    pub key: Arc<str>,
}

impl Site {
    /// Returns the site of a part of the formula or script that stands at this site.
    pub fn within(&self, part: Range<usize>) -> Site {
        Site { span: Span { inner: Some((part.start, part.end)), ..self.span }, key: self.key.clone() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub severity: Severity,
    pub site: Option<Site>,
    pub message: String,
    pub remedy: String,
    /// If the problem is inside a function, this is the call that revealed it.
    pub called_from: Option<Site>,
}

impl Diagnostic {
    pub fn error(site: &Site, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Diagnostic { site: Some(site.clone()), ..Self::general(message, remedy) }
    }

    pub fn warning(site: &Site, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, ..Self::error(site, message, remedy) }
    }

    /// An error that belongs to no line of a file.
    pub fn general(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Diagnostic {
            severity: Severity::Error,
            site: None,
            message: message.into(),
            remedy: remedy.into(),
            called_from: None,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Replaces each character that could move the cursor, recolour the terminal or reverse the line, and each
/// that XML forbids.
pub fn sanitized(text: &str) -> String {
    let replace = |c: char| match c {
        '\n' | '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if c.is_control() => '\u{fffd}',
        _ => c,
    };
    text.chars().map(replace).collect()
}

/// Inserts an apostrophe wherever a spreadsheet would see a formula begin. This covers spreadsheets that
/// accept full-width signs, and those that split cells at `;`.
pub fn escaped_for_spreadsheet(text: &str) -> Cow<'_, str> {
    let begins_formula = |part: &str| {
        let first = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        first.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    if !text.split(';').any(begins_formula) {
        return text.into();
    }
    let part = |part: &str| format!("{}{part}", if begins_formula(part) { "'" } else { "" });
    Vec::from_iter(text.split(';').map(part)).join(";").into()
}

/// Returns the known word that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_COMPARED: usize = 200;
    const MOST_COMPARED: usize = 2_000;
    let length = word.chars().count();
    let allowed = (length / 3).clamp(1, 3);
    let lower = word.to_lowercase();
    // One edit adds at most one letter and removes at most one. Comparing sets of letters is much faster than
    // computing the edit distance.
    let letters = |name: &str| {
        name.bytes().filter(u8::is_ascii).fold(0u128, |set, byte| set | 1 << byte.to_ascii_lowercase())
    };
    let word_letters = letters(word);
    known
        .into_iter()
        .filter(|name| length <= LONGEST_COMPARED && name.chars().count().abs_diff(length) <= allowed)
        .filter(|name| (letters(name) ^ word_letters).count_ones() as usize <= 2 * allowed)
        .take(MOST_COMPARED)
        .map(|name| (strsim::osa_distance(&lower, &name.to_lowercase()), name))
        .filter(|&(distance, name)| distance <= allowed && distance < length && name != word)
        .min()
        .map(|(_, name)| name)
}

/// Returns the remedy for an unknown word: the closest known word, or else `otherwise` with a list of the
/// known ones.
pub fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>, otherwise: &str) -> String {
    const MOST_LISTED: usize = 32;
    let known: Vec<&str> = known.into_iter().collect();
    match closest(word, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() || known.len() > MOST_LISTED => otherwise.to_owned(),
        None => format!("{otherwise}; the ones known here are {}", known.join(", ")),
    }
}

//! Records when the command was started, and with what arguments.

use std::ffi::OsString;
use std::time::Instant;

use skirmish_analysis::command_line;

/// Flags that cannot change a figure, and whether each takes a value. The seed is here so that the one that
/// was really used can be put in its place.
const UNQUOTED_FLAGS: [(&str, bool); 13] = [
    ("--baseline", true),
    ("--engine", true),
    ("--excel", true),
    ("--out", true),
    ("--quiet", false),
    ("-q", false),
    ("--resume", false),
    ("--save-policy", true),
    ("--seed", true),
    ("--shard", true),
    ("--threads", true),
    ("--watch", false),
    ("--xlsx", false),
];

pub struct Invocation {
    pub start: Instant,
    /// The arguments, without the program's name.
    words: Vec<String>,
}

impl Invocation {
    pub fn new(arguments: Vec<OsString>) -> Invocation {
        let words = arguments.iter().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
        Invocation { start: Instant::now(), words }
    }

    /// Returns the command line that the reports quote. It keeps the user's own words, but leaves out the
    /// flags that cannot change a figure, so that the same figures always make the same files.
    pub fn quoted(&self, seed: u64) -> String {
        let mut kept = Vec::new();
        let mut words = self.words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match UNQUOTED_FLAGS.iter().find(|(flag, _)| word.split('=').next() == Some(flag)) {
                Some(&(flag, true)) if flag == word => _ = words.next(),
                Some(_) => {}
                None => kept.push(word),
            }
        }
        let seed_text = seed.to_string();
        if seed != 1 {
            kept.extend(["--seed", &seed_text]);
        }
        command_line(kept)
    }
}

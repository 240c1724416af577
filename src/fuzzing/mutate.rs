//! Mutates whole words and lines, since most changes to single bytes never get past the parser.

use std::ops::Range;

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

const DICTIONARY: &str = include_str!("../../fuzz/words.dict");
const NUMBERS: &str = "0 1 2 3 -1 -0.0 0.5 0.1 1e-9 1e-320 63 64 65 255 256 1000 2147483648 4294967296 1e12 1e15 \
    9007199254740993 9223372036854775807 18446744073709551615 1e19 1e100 1e149 1e308 -1e308";

fn words(text: &str) -> Vec<Range<usize>> {
    let parts = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let range = |word: &str| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    };
    parts.map(range).collect()
}

/// Returns the input with one random change, or `None` if it is not text or has no word of the chosen kind.
pub fn mutated(input: &[u8], seed: u32) -> Option<String> {
    let text = str::from_utf8(input).ok()?;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed.into());
    let mut below = |count: usize| (rng.next_u64() % count.max(1) as u64) as usize;
    let (numbers, names): (Vec<_>, Vec<_>) =
        words(text).into_iter().partition(|word| text.as_bytes()[word.start].is_ascii_digit());
    let line_at = |at: usize| {
        let at = text.floor_char_boundary(at);
        text[..at].rfind('\n').map_or(0, |end| end + 1)
            ..text[at..].find('\n').map_or(text.len(), |end| at + end + 1)
    };
    let kind = below(10);
    let line = line_at(below(text.len()));
    let other = line_at(below(text.len()));
    let mut pick = |words: &[Range<usize>]| words.get(below(words.len())).cloned();
    let (place, new) = match kind {
        0..=2 => (pick(&numbers)?, NUMBERS[pick(&space_separated(NUMBERS))?].to_owned()),
        3 => {
            let number = pick(&numbers)?;
            let operator = ["+", "-", "*", "/", "<"][line.start % 5];
            (number.end..number.end, format!(" {operator} {}", &NUMBERS[pick(&space_separated(NUMBERS))?]))
        }
        4 | 5 => (pick(&names)?, text[pick(&names)?].to_owned()),
        6 => (pick(&names)?, DICTIONARY[pick(&words(DICTIONARY))?].to_owned()),
        7 => (line, String::new()),
        8 => (line.start..line.start, text[other].to_owned()),
        _ => (line, text[other].to_owned()),
    };
    Some([&text[..place.start], &new, &text[place.end..]].concat())
}

/// Returns the range of each part of the text between spaces.
fn space_separated(text: &str) -> Vec<Range<usize>> {
    let ends = text.match_indices(' ').map(|(at, _)| at).chain([text.len()]);
    ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end)).collect()
}

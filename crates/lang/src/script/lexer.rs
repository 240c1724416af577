//! Splits the text of a formula or script into tokens.

use std::ops::Range;

use skirmish_base::limits;
use winnow::Parser;
use winnow::ascii::{digit0, digit1};
use winnow::combinator::{alt, opt, preceded, repeat};
use winnow::error::EmptyError;
use winnow::token::one_of;

use super::{Dice, Keep, SyntaxError};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    Number(f64),
    Percent(f64),
    Dice(Dice),
    Word,
    Text,
    Symbol,
    LineEnd,
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub at: Range<usize>,
}

/// Longer symbols come first, so that `<=` is not read as `<`.
const SYMBOLS: [&str; 23] = [
    "==", "!=", "<=", ">=", "+=", "-=", "*=", "<", ">", "=", "+", "-", "*", "/", "(", ")", "{", "}", "[",
    "]", ",", ".", ";",
];

pub fn is_name_character(c: char) -> bool {
    unicode_ident::is_xid_continue(c)
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_numeric()) && text.chars().all(is_name_character) && !is_dice_word(text)
}

/// Line ends are kept only if `in_script`, and then only outside round brackets. The last token is `End`.
pub fn tokens(text: &str, in_script: bool) -> Result<Vec<Token<'_>>, SyntaxError> {
    let mut tokens = Vec::new();
    let mut at = 0;
    let mut open_brackets = 0usize;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        if first == '#' {
            at += rest.find('\n').unwrap_or(rest.len());
        } else if first.is_whitespace() && !(first == '\n' && in_script && open_brackets == 0) {
            at += first.len_utf8();
        } else {
            let (kind, length) = token(rest, at)?;
            match first {
                '(' => open_brackets += 1,
                ')' => open_brackets = open_brackets.saturating_sub(1),
                _ => {}
            }
            if tokens.len() == limits::FORMULA_TOKENS {
                let message = format!("this is longer than the limit of {} words and signs", tokens.len());
                return Err(SyntaxError::new(at..at + length, message, "split it into several"));
            }
            tokens.push(Token { kind, text: &rest[..length], at: at..at + length });
            at += length;
        }
    }
    let end = text.trim_end().len();
    tokens.push(Token { kind: TokenKind::End, text: "", at: end..end });
    Ok(tokens)
}

/// Returns the kind and length of the first token of `rest`. `at` is the offset of `rest` in the whole text.
fn token(rest: &str, at: usize) -> Result<(TokenKind, usize), SyntaxError> {
    let word_end =
        |from: usize| rest[from..].find(|c| !is_name_character(c)).map_or(rest.len(), |end| from + end);
    let word = &rest[..word_end(0)];
    if rest.starts_with('\n') {
        Ok((TokenKind::LineEnd, 1))
    } else if let Some((dice, length)) = leading_dice(rest).filter(|(_, length)| !is_name(&rest[..*length])) {
        Ok((TokenKind::Dice(dice), length))
    } else if let Some(digits) = number(rest) {
        let end = word_end(digits.len());
        let value: f64 = digits.parse().unwrap_or(f64::NAN);
        if end > digits.len() || !value.is_finite() {
            let remedy = "write a number such as 1.5, dice with a small d such as 2d6, 4d6kh3 or 2d6r1, or a product such as 2 * x";
            return Err(SyntaxError::new(
                at..at + end,
                format!("`{}` is not a number", &rest[..end]),
                remedy,
            ));
        }
        Ok(match rest[end..].trim_start_matches([' ', '\u{a0}', '\u{202f}']).strip_prefix('%') {
            Some(after) => (TokenKind::Percent(value / 100.0), rest.len() - after.len()),
            None => (TokenKind::Number(value), end),
        })
    } else if let Some(quote) = rest.chars().next().filter(|c| matches!(c, '"' | '\'')) {
        match rest[1..]
            .split_once([quote, '\n'])
            .filter(|(text, _)| rest[1 + text.len()..].starts_with(quote))
        {
            Some((text, _)) => Ok((TokenKind::Text, text.len() + 2)),
            None => {
                Err(SyntaxError::new(at..at + 1, "this quote is never closed", "close it on the same line"))
            }
        }
    } else if rest.starts_with(|c: char| ('０'..='９').contains(&c)) {
        let remedy = format!("type ordinary ones, as in {}", super::to_half_width(word));
        Err(SyntaxError::new(at..at + word.len(), "these are full-width digits", remedy))
    } else if !word.is_empty() {
        Ok((TokenKind::Word, word.len()))
    } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
        Ok((TokenKind::Symbol, symbol.len()))
    } else {
        Err(unexpected_character(rest.chars().next().unwrap_or(' '), at))
    }
}

fn number(mut text: &str) -> Option<&str> {
    let digits = alt(((digit1::<_, EmptyError>, opt(('.', digit1))).void(), ('.', digit1).void()));
    (digits, opt((one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1))).take().parse_next(&mut text).ok()
}

/// `d6r1` and `d6dl1` may be a file's own names, so they are dice only where they name nothing.
fn is_dice_word(word: &str) -> bool {
    dice(word).is_some() && !(word.starts_with('d') && word[1..].contains(['r', 'd']))
}

pub fn dice(text: &str) -> Option<Dice> {
    leading_dice(text).filter(|(_, length)| *length == text.len()).map(|(dice, _)| dice)
}

/// Returns the dice that a text begins with, and their length in bytes.
fn leading_dice(text: &str) -> Option<(Dice, usize)> {
    // A count too large to read is refused later, with the limit that it passes.
    let whole = |digits: &str| if digits.is_empty() { 1 } else { digits.parse().unwrap_or(u64::MAX) };
    let mut rest = text;
    let face = preceded(alt(("ro", "r")), digit1.map(whole));
    let rerolled = repeat(0.., face).fold(|| 0, |faces, face| faces | 1 << if face < 64 { face } else { 0 });
    let (count, _, sides, rerolled) =
        (digit0::<_, EmptyError>.map(whole), 'd', digit1.map(whole), rerolled).parse_next(&mut rest).ok()?;
    // `d8!=3` is a comparison.
    let explodes = rest.starts_with('!') && (!rest.starts_with("!=") || rest.starts_with("!=="));
    rest = &rest[usize::from(explodes)..];
    let rule = (alt(("kh", "kl", "dh", "dl")), digit1::<_, EmptyError>.map(whole));
    let keep = opt(rule).parse_next(&mut rest).ok()?.map(|(rule, named)| Keep {
        count: if rule.starts_with('k') { named } else { count.saturating_sub(named) },
        highest: matches!(rule, "kh" | "dl"),
    });
    let ends = !rest.starts_with(is_name_character);
    ends.then_some((Dice { count, sides, keep, rerolled, explodes }, text.len() - rest.len()))
}

fn unexpected_character(character: char, at: usize) -> SyntaxError {
    let remedy = match character {
        '&' => "write `and`",
        '|' => "write `or`",
        '!' => "write `not`; exploding dice have a single `!` after their sides, as in d8!",
        '~' | '〜' | '～' => "for a range, write rand(8, 12)",
        '！'..='｝' => "it is a full-width sign: type the ordinary one",
        '^' => "write pow(x, y)",
        '?' | ':' => "write if(condition, a, b)",
        '%' => "`%` follows a number, as in 25%; for a remainder, write mod(x, y)",
        '×' => "write `*`",
        '÷' => "write `/`",
        '−' | '–' | '—' => "write a plain minus, `-`",
        '≤' | '≥' | '≠' => "write `<=`, `>=` or `!=`",
        '“' | '”' | '‘' | '’' => "curly quotes come from a word processor: write straight ones",
        _ => "remove it",
    };
    let message = format!("`{}` has no meaning here", character.escape_debug());
    SyntaxError::new(at..at + character.len_utf8(), message, remedy)
}

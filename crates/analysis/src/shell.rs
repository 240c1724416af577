//! Commands as they would be typed.

fn is_plain(text: &str, signs: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || signs.contains(c))
}

fn for_posix(text: &str) -> String {
    match text {
        _ if is_plain(text, "_-+./=:,%") => text.to_owned(),
        _ if !text.contains(['"', '$', '`', '!', '\\']) => format!("\"{text}\""),
        _ => format!("'{}'", text.replace('\'', "'\\''")),
    }
}

/// For both the Command Prompt and PowerShell, or for PowerShell alone where it would expand a sign. It
/// makes a list of a word with commas.
fn for_windows(text: &str) -> String {
    // A program would take a last backslash for part of the closing quote.
    let doubled = &text[text.trim_end_matches('\\').len()..];
    match text {
        _ if is_plain(text, "_-+./=:%\\") => text.to_owned(),
        _ if !text.contains(['$', '`']) => format!("\"{}{doubled}\"", text.replace('"', "\"\"")),
        _ => format!("'{}'", text.replace('\'', "''")),
    }
}

/// With quotes where this system's shell needs them.
pub fn shell_word(text: &str) -> String {
    if cfg!(windows) { for_windows(text) } else { for_posix(text) }
}

pub fn command_line<'a>(arguments: impl IntoIterator<Item = &'a str>) -> String {
    ["skirmish"].into_iter().chain(arguments).map(shell_word).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORDS: [&str; 7] =
        [r"fights\a.toml", r"my fights\", "hp=1,2", "damage=d8!", r#"units=["orc"]"#, "it's $5", ""];

    #[test]
    fn a_posix_shell_reads_each_word_back() {
        assert_eq!(shlex::split(&WORDS.map(for_posix).join(" ")).unwrap(), WORDS);
    }

    #[test]
    fn windows_gets_double_quotes() {
        assert_eq!(
            WORDS.map(for_windows),
            [
                r"fights\a.toml",
                r#""my fights\\""#,
                r#""hp=1,2""#,
                r#""damage=d8!""#,
                r#""units=[""orc""]""#,
                "'it''s $5'",
                r#""""#
            ]
        );
    }
}

//! Quotes commands so that they can be pasted into a shell.

fn is_plain(text: &str, safe_symbols: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || safe_symbols.contains(c))
}

fn quote_for_posix(text: &str) -> String {
    match text {
        _ if is_plain(text, "_-+./=:,%") => text.to_owned(),
        _ if !text.contains(['"', '$', '`', '!', '\\']) => format!("\"{text}\""),
        _ => format!("'{}'", text.replace('\'', "'\\''")),
    }
}

/// Quotes a word for both the Command Prompt and PowerShell, or for PowerShell alone if it would expand a
/// character in double quotes. A word with a comma is quoted, since PowerShell would make a list of it.
fn quote_for_windows(text: &str) -> String {
    // Trailing backslashes are doubled, or a program would take the last as escaping the closing quote.
    let trailing_backslashes = &text[text.trim_end_matches('\\').len()..];
    match text {
        _ if is_plain(text, "_-+./=:%\\") => text.to_owned(),
        _ if !text.contains(['$', '`']) => format!("\"{}{trailing_backslashes}\"", text.replace('"', "\"\"")),
        _ => format!("'{}'", text.replace('\'', "''")),
    }
}

/// Quotes a word if this system's shell needs that.
pub fn shell_word(text: &str) -> String {
    if cfg!(windows) { quote_for_windows(text) } else { quote_for_posix(text) }
}

/// Returns the `skirmish` command with these arguments, quoted for this system's shell.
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
        assert_eq!(shlex::split(&WORDS.map(quote_for_posix).join(" ")).unwrap(), WORDS);
    }

    #[test]
    fn windows_gets_double_quotes() {
        assert_eq!(
            WORDS.map(quote_for_windows),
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

//! The words that a file may not take for names of its own, and how any text is made a name.

use super::lexer::{dice, is_name, is_name_character};
use super::parser::KEYWORDS;

/// No param, var, local, unit or team may take one of these names.
const SCOPE_WORDS: [&str; 16] = [
    "none",
    "round",
    "amount",
    "self",
    "target",
    "source",
    "applier",
    "it",
    "targets",
    "foes",
    "allies",
    "teammates",
    "others",
    "everyone",
    "fallen",
    "fallen_foes",
];

/// No stat or status may take one of these names.
pub const BUILT_IN_FIELDS: [&str; 7] =
    ["hp", "max_hp", "hp_ratio", "alive", "stunned", "turns", "turns_left"];

pub fn is_reserved(name: &str) -> bool {
    KEYWORDS.contains(&name) || SCOPE_WORDS.contains(&name)
}

/// Splits a text into runs of the characters that a name can have.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_name_character(c)).filter(|word| !word.is_empty())
}

/// Replaces the full-width digits, letters and signs that East Asian keyboards type with ordinary ones.
pub fn to_half_width(text: &str) -> String {
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c),
        _ => c,
    };
    text.chars().map(narrow).collect()
}

/// Makes a legal name of any text: `Will-o'-Wisp` gives `will_o_wisp`, and `1001` gives `_1001`. Returns
/// `None` if the text has no letter or digit.
pub fn name_from(text: &str) -> Option<String> {
    let lower = to_half_width(text).to_lowercase();
    // Unicode counts the middle dots, which part words in Japanese and Catalan, among a name's characters.
    let parts = words(&lower)
        .flat_map(|word| word.split(['_', '·', '・']))
        .filter(|part| part.contains(char::is_alphanumeric));
    let name = parts.collect::<Vec<_>>().join("_");
    let is_legal = is_name(&name) && dice(&name).is_none() && !is_reserved(&name);
    (!name.is_empty()).then(|| if is_legal { name } else { format!("_{name}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_a_legal_name_or_none() {
        for (text, name) in [
            ("Will-o'-Wisp", Some("will_o_wisp")),
            (" old one (sleeping) ", Some("old_one_sleeping")),
            ("1001", Some("_1001")),
            ("４５", Some("_45")),
            ("D20", Some("_d20")),
            ("Fallen", Some("_fallen")),
            ("__a__b__", Some("a_b")),
            ("Âme-en-peine", Some("âme_en_peine")),
            ("岩ゴーレム・改", Some("岩ゴーレム_改")),
            ("[]", None),
        ] {
            assert_eq!(name_from(text).as_deref(), name);
        }
    }
}

//! A definition with the name of an included one is merged into that, which is right for tuning it and
//! wrong for a new one.

use super::Node;
use crate::diagnostic::Diagnostic;

/// Each section, its noun, and groups of keys: one of each group makes a definition whole.
const WHOLE: [(&str, &str, &[&[&str]]); 4] = [
    ("moves", "move", &[&["damage", "heal", "revive", "do", "like"]]),
    ("units", "unit", &[&["hp"], &["moves", "like"]]),
    ("statuses", "status", &[&["duration"], &["add", "multiply", "on", "stuns", "triggers", "like"]]),
    ("triggers", "trigger", &[&["on"], &["do"]]),
];
const WITHOUT_EFFECT: [&str; 2] = ["label", "description"];

/// For each of `own` that looks like a new definition, yet would take keys from one of `included`.
pub fn warnings(own: &Node, included: &Node) -> Vec<Diagnostic> {
    // One key is also how a library's move is tuned, so a move must be one that a new unit lists.
    let new_units = own.entries("units").filter(|(name, _)| included.at(&["units", name]).is_none());
    let lists = new_units.flat_map(|(_, unit)| ["moves", "ai"].map(|key| unit.get(key))).flatten();
    let listed: Vec<_> = lists.flat_map(Node::items).filter_map(Node::text).collect();
    let mut warnings = Vec::new();
    for (section, noun, needed) in WHOLE {
        for (name, node) in own.entries(section) {
            let Some(earlier) = included.at(&[section, name]).filter(|own| !own.site.span.is_cell) else {
                continue;
            };
            let is_whole = needed.iter().all(|keys| keys.iter().any(|key| node.get(key).is_some()));
            let taken = earlier
                .children()
                .filter(|(key, _)| node.get(key).is_none() && !WITHOUT_EFFECT.contains(key));
            let taken = Vec::from_iter(taken.map(|(key, _)| format!("`{key}`")));
            if is_whole && !taken.is_empty() && (section != "moves" || listed.contains(&name)) {
                warnings.push(Diagnostic::warning(
                    &node.key_site,
                    format!(
                        "an included file also has a {noun} `{name}`, so this one takes its {}",
                        taken.join(", ")
                    ),
                    format!(
                        "give it a name of its own, with like = \"{name}\" if it is to start from that one"
                    ),
                ));
            }
        }
    }
    warnings
}

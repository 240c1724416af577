//! Warns when a new definition has the name of an included one. The two are merged, which suits a tweak but
//! is probably a mistake for a new definition.

use super::Node;
use super::keys::is_prose;
use crate::diagnostic::Diagnostic;

/// Each section, its noun, and groups of keys. A definition that has one key of each group looks complete,
/// and so looks new.
const WHOLE: [(&str, &str, &[&[&str]]); 4] = [
    ("moves", "move", &[&["damage", "heal", "revive", "do", "like"]]),
    ("units", "unit", &[&["hp"], &["moves", "like"]]),
    ("statuses", "status", &[&["duration"], &["add", "multiply", "on", "stuns", "triggers", "like"]]),
    ("triggers", "trigger", &[&["on"], &["do"]]),
];

/// Returns a warning for each definition in `file` that looks new, but would inherit keys from one in
/// `included`.
pub fn warnings(file: &Node, included: &Node) -> Vec<Diagnostic> {
    // A single key such as `damage` is also how a library's move is tweaked, so a move counts as new only if
    // a new unit lists it.
    let new_units = file.entries("units").filter(|(name, _)| included.at(&["units", name]).is_none());
    let lists = new_units.flat_map(|(_, unit)| ["moves", "ai"].map(|key| unit.get(key))).flatten();
    let listed: Vec<_> = lists.flat_map(Node::items).filter_map(Node::text).collect();
    let mut warnings = Vec::new();
    for (section, noun, needed) in WHOLE {
        for (name, node) in file.entries(section) {
            let Some(earlier) = included.at(&[section, name]).filter(|earlier| !earlier.site.span.is_cell)
            else {
                continue;
            };
            let is_whole = needed.iter().all(|keys| keys.iter().any(|key| node.get(key).is_some()));
            let taken = earlier.children().filter(|(key, _)| node.get(key).is_none() && !is_prose(key));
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

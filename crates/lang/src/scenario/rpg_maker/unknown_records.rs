//! Finds the changes in a scenario's file that were meant for a record of its project, and name none.

use std::collections::HashSet;

use crate::diagnostic::{Diagnostic, closest, suggest};
use crate::scenario::prune::words_in;
use crate::scenario::{Encounters, Node};
use crate::script::name_from;

/// `known` has the project's records and the rules, and `encounters` its troops.
pub fn unknown_records(file: &Node, known: &Node, encounters: &Encounters) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    let mut seen = HashSet::new();
    let mentioned_again =
        HashSet::<_>::from_iter(words_in(file).into_iter().filter(|word| !seen.insert(*word)));
    for (section, noun) in [
        ("units", "actor or enemy"),
        ("moves", "skill or item"),
        ("statuses", "state or equipment"),
        ("functions", "formula"),
    ] {
        let new = file.entries(section).filter(|(name, _)| known.at(&[section, name]).is_none());
        for (name, node) in new.filter(|(name, _)| !mentioned_again.contains(name)) {
            let remedy = closest(name, known.entries(section).map(|(name, _)| name)).map_or_else(
                || format!("`skirmish show FILE {section}` lists them"),
                |near| format!("did you mean `{near}`?"),
            );
            let message = format!("the project has no {noun} `{name}`, so this changes nothing");
            problems.push(Diagnostic::warning(&node.key_site, message, remedy));
        }
    }
    let has_own_troop = |item: &&Node| words_in(item).contains(&"troop");
    let listed = file.get("encounters").into_iter().flat_map(Node::items).filter(|item| !has_own_troop(item));
    for written in listed.filter_map(|item| item.get("name")) {
        let Some(name) = written.text().filter(|name| encounters.get(name).is_none()) else { continue };
        let known = encounters.iter().map(|encounter| encounter.name.as_str());
        let remedy = match name_from(name).filter(|plain| encounters.get(plain).is_some()) {
            Some(plain) => format!("did you mean `{plain}`?"),
            None => suggest(name, known, "`skirmish show FILE encounters` lists them"),
        };
        problems.push(Diagnostic::error(&written.site, format!("the project has no troop `{name}`"), remedy));
    }
    problems
}

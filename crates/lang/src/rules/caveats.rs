//! `caveats`: what the definitions of a fight are known to leave out of the real game.

use super::checker::{Checker, Definition};
use super::*;
use crate::diagnostic::sanitized;
use crate::scenario::keys;

/// Stands before the label of a fight that has caveats, so that every report which names the fight shows it.
pub const APPROXIMATE: &str = "≈";

impl Checker<'_> {
    /// Refuses a `caveats` that is not a list of texts, whether or not the battle reaches its definition.
    pub fn check_caveats(&mut self) {
        let root = self.root;
        let definitions = keys::sections_with("caveats").flat_map(|(section, _)| root.entries(section));
        for owner in definitions.map(|(_, node)| node).chain(root.get("rules")) {
            self.named_at(owner, "caveats", |_, _, _| Some(()));
        }
    }

    /// Gathers the caveats of `[rules]` and of each definition that the battle can reach.
    pub fn collect_caveats(&mut self) {
        let rules = &self.rules;
        let path_of = |definition: &Definition| match *definition {
            Definition::Rules => Some(vec!["rules"]),
            Definition::Kind(id) => Some(vec!["units", &rules.kinds[id].name]),
            Definition::Move(id) => Some(vec!["moves", &rules.moves[id].name]),
            Definition::Status(id) => Some(vec!["statuses", &rules.statuses[id].name]),
            Definition::Trigger(id) => Some(vec!["triggers", rules.triggers[id].name.as_ref()?]),
            _ => None,
        };
        let mut caveats = Vec::new();
        for path in self.reached.iter().filter_map(path_of) {
            let listed = self.root.at(&path).map_or(&[][..], |owner| self.one_or_more(owner, "caveats"));
            let caveat = |text| Caveat { text: sanitized(text), owner: path.join(".") };
            caveats.extend(listed.iter().filter_map(Node::text).map(caveat));
        }
        self.rules.caveats = caveats;
    }
}

/// Marks the label of a fight, or of a campaign, if any of its stages has a caveat.
pub fn mark_approximate(stages: &mut [Rules]) {
    if stages.iter().all(|rules| rules.caveats.is_empty()) {
        return;
    }
    for rules in stages {
        let shown = if rules.label.is_empty() { sanitized(&rules.name) } else { rules.label.clone() };
        rules.label = format!("{APPROXIMATE} {shown}");
    }
}

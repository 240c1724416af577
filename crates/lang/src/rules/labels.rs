//! `label`: what people are shown in place of a definition's name.

use std::collections::BTreeMap;

use super::checker::Checker;
use super::*;
use crate::diagnostic::sanitized;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Teams,
    Units,
    Moves,
    Choices,
    Limiters,
    Statuses,
    Triggers,
    Stages,
}

#[derive(Debug, Default)]
pub struct Labels(BTreeMap<Section, BTreeMap<String, String>>);

impl Labels {
    pub const NONE: &'static Labels = &Labels(BTreeMap::new());

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the label of a definition, or an empty string if it has none.
    pub fn of(&self, section: Section, name: &str) -> &str {
        self.0.get(&section).and_then(|labels| labels.get(name)).map_or("", String::as_str)
    }

    pub fn or_name<'a>(&'a self, section: Section, name: &'a str) -> &'a str {
        Some(self.of(section, name)).filter(|label| !label.is_empty()).unwrap_or(name)
    }
}

impl Checker<'_> {
    /// Sanitizes the label once here, because it is shown wherever a name is.
    fn label_of(&mut self, owner: &Node) -> String {
        sanitized(owner.get("label").and_then(|label| self.text(label)).unwrap_or("").trim())
    }

    pub(crate) fn read_labels(&mut self) {
        use Section::*;
        let root = self.root;
        self.rules.label = self.label_of(root);
        let sections = [
            ("teams", Some(Teams)),
            ("units", Some(Units)),
            ("moves", Some(Moves)),
            ("choices", Some(Choices)),
            ("limiters", Some(Limiters)),
            ("statuses", Some(Statuses)),
            ("triggers", Some(Triggers)),
            ("stages", Some(Stages)),
            ("functions", None),
            ("tables", None),
        ];
        for (key, section) in sections {
            // In a stage, `label` overrides the param of that name if there is one.
            if section == Some(Stages) && root.at(&["params", "label"]).is_some() {
                continue;
            }
            for (name, node) in root.get(key).into_iter().flat_map(Node::children) {
                let label = self.label_of(node);
                if let Some(section) = section.filter(|_| !label.is_empty()) {
                    self.rules.labels.0.entry(section).or_default().insert(name.to_owned(), label);
                }
            }
        }
    }
}

//! `[[encounters]]`: a list of fights, each a set of overrides.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use skirmish_base::limits;
use skirmish_base::number::grouped;

use super::keys::{ENCOUNTER, SCENARIO};
use super::{Node, Sources, Table, Trait, Value, overrides, paths};
use crate::diagnostic::{Diagnostic, Site, Span, suggest};
use crate::script::name_from;

const EXAMPLE: &str =
    "[[encounters]], and below it name = \"cobras\" and overrides such as teams.troop.units = [\"cobra\"]";

#[derive(Clone)]
pub struct Encounter {
    pub name: String,
    pub site: Site,
    /// Its values for the keys of `keys::ENCOUNTER`, except `name`. Every other key is an override.
    pub settings: Table,
    /// Each path and value, in the order in which they are applied.
    pub changes: Vec<(String, Node)>,
}

/// The encounters in the order listed. They are kept outside the tree, because the tree is copied for each of
/// them.
#[derive(Clone, Default)]
pub struct Encounters {
    list: Vec<Arc<Encounter>>,
    places: HashMap<String, usize>,
}

impl Encounter {
    fn new(name: &str, site: &Site, table: &Node) -> Encounter {
        let keys = ENCOUNTER.names();
        let settings = table.children().filter(|(key, _)| *key != "name" && keys.contains(key));
        Encounter {
            name: name.to_owned(),
            site: site.clone(),
            settings: settings.map(|(key, node)| (key.to_owned(), node.clone())).collect(),
            changes: overrides::written_in(table, &keys),
        }
    }

    pub fn label(&self) -> &str {
        self.settings.get("label").and_then(Node::text).unwrap_or("")
    }

    /// Returns each word in the values of its overrides and expectations.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.changes
            .iter()
            .map(|(_, node)| node)
            .chain(self.settings.get("expect"))
            .flat_map(super::prune::words_in)
    }

    /// Applies this encounter's overrides to a tree, except those whose paths are in `skipped`.
    pub fn apply(
        &self,
        root: &mut Node,
        skipped: &[&str],
        sources: &mut Sources,
        problems: &mut Vec<Diagnostic>,
    ) {
        for (path, node) in self.changes.iter().filter(|(path, _)| !skipped.contains(&path.as_str())) {
            let first = path.split('.').next().filter(|_| !paths::is_param(root, path)).unwrap_or("");
            if SCENARIO.has(first, Trait::SameInAllEncounters) {
                let message = format!("`{first}` cannot differ in the encounter `{}`", self.name);
                problems.push(Diagnostic::error(&node.key_site, message, "move it to the top of the file"));
            } else {
                problems.extend(overrides::change(root, path, node, sources).err());
            }
        }
    }

    /// Returns the encounter as a table of `[[encounters]]`. The spans of its keys are made up, to keep the
    /// keys in order.
    fn written(&self) -> Node {
        let name = ("name".to_owned(), Node::new(Value::Text(self.name.clone()), &self.site));
        let (expect, settings): (Vec<_>, Vec<_>) =
            self.settings.clone().into_iter().partition(|(key, _)| key == "expect");
        let entries = [name].into_iter().chain(settings).chain(self.changes.clone());
        let in_place = |(end, (key, node)): (usize, (String, Node))| {
            (key, Node { key_site: Site { span: Span { end, ..Span::default() }, key: "".into() }, ..node })
        };
        Node::new(Value::table(entries.enumerate().map(in_place).chain(expect)), &self.site)
    }
}

impl Encounters {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Encounter> + Clone {
        self.list.iter().map(|encounter| &**encounter)
    }

    pub fn get(&self, name: &str) -> Option<&Encounter> {
        self.places.get(name).map(|at| &*self.list[*at])
    }

    pub fn named(&self, name: &str, site: &Site) -> Result<&Encounter, Diagnostic> {
        self.get(name).ok_or_else(|| {
            let remedy = suggest(
                name,
                self.iter().map(|encounter| encounter.name.as_str()),
                "list it under [[encounters]]",
            );
            Diagnostic::error(site, format!("there is no encounter `{name}`"), remedy)
        })
    }

    pub(super) fn drop_changes(&mut self, paths: &[&str]) {
        for encounter in &mut self.list {
            Arc::make_mut(encounter).changes.retain(|(path, _)| !paths.contains(&path.as_str()));
        }
    }

    /// Adds an encounter. If an earlier one has the same name, this one is merged into it and the earlier
    /// position is kept.
    fn add(&mut self, later: Encounter) -> Result<(), Diagnostic> {
        let Some(&at) = self.places.get(&later.name) else {
            if self.list.len() == limits::ENCOUNTERS {
                let message = format!(
                    "there are more encounters than the limit of {}",
                    grouped(limits::ENCOUNTERS as u64)
                );
                return Err(Diagnostic::error(
                    &later.site,
                    message,
                    "share them among several files, or pick some with `only`",
                ));
            }
            self.places.insert(later.name.clone(), self.list.len());
            self.list.push(Arc::new(later));
            return Ok(());
        };
        let earlier = Arc::make_mut(&mut self.list[at]);
        let mut settings = Node::new(Value::table(std::mem::take(&mut earlier.settings)), &later.site);
        settings.merge(Node::new(Value::table(later.settings), &later.site));
        earlier.settings = settings.table().cloned().unwrap_or_default();
        earlier.changes.retain(|(path, _)| later.changes.iter().all(|(replaced, _)| replaced != path));
        earlier.changes.extend(later.changes);
        Ok(())
    }

    /// Adds the rows of a sheet, in the sheet's order.
    pub fn add_rows(&mut self, rows: &Node) -> Result<(), Diagnostic> {
        let mut rows: Vec<_> = rows.children().collect();
        rows.sort_by_key(|(_, row)| row.site.span);
        rows.into_iter().try_for_each(|(name, row)| self.add(Encounter::new(name, &row.site, row)))
    }

    /// Adds the `[[encounters]]` of one file.
    pub(crate) fn add_list(&mut self, list: &Node) -> Result<(), Diagnostic> {
        let Value::List(items) = &list.value else {
            return Err(list.mismatch("a list of encounters", EXAMPLE));
        };
        let mut seen = HashSet::new();
        for item in items.iter() {
            item.table().ok_or_else(|| item.mismatch("a table", EXAMPLE))?;
            let unnamed =
                || Diagnostic::error(&item.site, "this encounter has no `name`", "write name = \"cobras\"");
            let node = item.get("name").ok_or_else(unnamed)?;
            let name = node.text().ok_or_else(|| node.mismatch("text", "it in quotes"))?;
            if name.trim().is_empty() || name.contains(char::is_control) {
                let message = "an encounter's name is one line of plain text";
                return Err(Diagnostic::error(&node.site, message, "write name = \"cobras\""));
            } else if !seen.insert(name) {
                let message = format!("an earlier encounter is also named `{name}`");
                return Err(Diagnostic::error(&node.site, message, "rename one; they may share a `label`"));
            }
            // A sheet's row is stored under the name made from its key, so `Cave Rats` must find `cave_rats`.
            let row = name_from(name).filter(|row_name| {
                self.get(name).is_none() && self.get(row_name).is_some_and(|row| row.site.span.is_cell)
            });
            self.add(Encounter::new(row.as_deref().unwrap_or(name), &node.site, item))?;
        }
        Ok(())
    }

    /// Gives the encounter of this name one more override.
    pub(crate) fn amend(&mut self, name: &str, path: &str, node: &Node) {
        if let Some(at) = self.places.get(name) {
            Arc::make_mut(&mut self.list[*at]).changes.push((path.to_owned(), node.clone()));
        }
    }

    /// Returns the encounters as a file would list them, or `None` if there are none.
    pub fn written(&self) -> Option<Node> {
        let items = self.iter().map(Encounter::written).collect();
        self.list.first().map(|first| Node::new(Value::List(items), &first.site))
    }
}

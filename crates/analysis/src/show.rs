//! The trees that `show` prints. Each, written to one file, plays as the scenario does.

use skirmish_lang::Error;
use skirmish_lang::diagnostic::{Site, Span};
use skirmish_lang::scenario::{self, Document, Node, Override, Trees, Value};

use super::Scenario;

/// After `include`, sheets and overrides, with `like` and `[variants]` as they were written.
pub fn standalone(document: &Document, scenario: &Scenario) -> Node {
    let overridden = document.overridden(&scenario.overrides, &mut Vec::new());
    headed(overridden.root.clone(), &overridden, scenario, &scenario.rules().name)
}

/// A list of fights as one file, of which `scenario` is the first. It keeps `like`, which an encounter's
/// overrides come before.
pub fn list_of_fights(document: &Document, scenario: &Scenario) -> Node {
    headed(document.root.clone(), document, scenario, scenario.file_name())
}

/// After `like` too.
pub fn resolved(document: &Document, scenario: &Scenario) -> Node {
    let written = document.overridden(&scenario.overrides, &mut Vec::new());
    let (mut trees, _) = written.clone().resolve(&mut Vec::new()).expect("the scenario was accepted");
    for stage in &trees.stages {
        leave_to_like(&mut trees.whole, Some(&written.root), stage);
    }
    headed(trees.whole, &written, scenario, &scenario.rules().name)
}

/// Of the file with these overrides, which have been accepted.
pub fn part(document: &Document, overrides: &[Override], path: &str) -> Result<Node, Error> {
    let overridden = document.overridden(overrides, &mut Vec::new());
    let encounters = overridden.encounters.written().map(|list| ("encounters".to_owned(), list));
    let (Trees { whole: mut root, .. }, mut sources) = overridden.resolve(&mut Vec::new())?;
    if let Some(table) = root.table_mut() {
        table.extend(document.root.get("variants").map(|variants| ("variants".to_owned(), variants.clone())));
        table.extend(encounters);
    }
    let site = sources.add("PATH", path.to_owned());
    scenario::subtree(&root, path, &site).map_err(|problem| Error::new(vec![problem], &sources))
}

/// Takes out each inherited value that a stage changes. Written out, it would not follow its parent's.
fn leave_to_like(whole: &mut Node, written: Option<&Node>, stage: &Node) {
    let Some(table) = whole.table_mut() else { return };
    table.retain(|key, node| {
        let written = written.and_then(|own| own.get(key));
        let Some(staged) = stage.get(key) else { return written.is_some() };
        leave_to_like(node, written, staged);
        written.is_some() || node.table().is_some() || node.site == staged.site
    });
}

/// Adds what the file's own name, and the borders between its files, said. Both go at the top.
fn headed(mut root: Node, document: &Document, scenario: &Scenario, name: &str) -> Node {
    let heading =
        |end, value| Node::new(value, &Site { span: Span { end, ..Span::default() }, key: "".into() });
    let is_joined = scenario.sources.files.len() > 1 || !is_valid_as_one_file(&root, document, scenario);
    if let Some(table) = root.table_mut() {
        table.insert("name".into(), heading(0, Value::Text(name.to_owned())));
        let encounters = document.encounters.written().filter(|_| document.encounter.is_none());
        table.extend(encounters.map(|list| ("encounters".into(), list)));
        table.extend(is_joined.then(|| ("joined".into(), heading(1, Value::Bool(true)))));
    }
    root
}

/// A local in a `--set` may hide a name too, as one in a library may.
fn is_valid_as_one_file(root: &Node, document: &Document, scenario: &Scenario) -> bool {
    fn move_to(node: &mut Node, home: &Site) {
        if node.site.span.source != home.span.source {
            (node.site, node.key_site) = (home.clone(), home.clone());
        }
        match &mut node.value {
            Value::Table(table) => table.values_mut().for_each(|inner| move_to(inner, home)),
            Value::List(items) => items.iter_mut().for_each(|inner| move_to(inner, home)),
            _ => {}
        }
    }
    let mut document = document.with_root(root.clone());
    move_to(&mut document.root, &root.site);
    let encounter =
        scenario.encounter.clone().filter(|_| document.encounter.is_none()).map(Override::Encounter);
    Scenario::whole(&document, encounter.as_slice(), None).is_ok()
}

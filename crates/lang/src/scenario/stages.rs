//! Each stage of a campaign as a whole scenario.

use skirmish_base::limits;

use super::{Encounters, Node, Sources, Table, Value, keys, overrides, paths};
use crate::diagnostic::Diagnostic;

const OF_THE_WHOLE: [&str; 10] = [
    "encounters",
    "name",
    "format",
    "include",
    "sheets",
    "variants",
    "battles",
    "campaign",
    "stages",
    "expect",
];

/// A param of the same name hides each key that stages gained after the format's first release.
fn own_keys(root: &Node, encounters: &Encounters) -> Vec<&'static str> {
    let is_hidden = |key: &&str| {
        paths::is_param(root, key) && (*key == "label" || *key == "encounter" && encounters.is_empty())
    };
    keys::STAGE.names().into_iter().filter(|key| !is_hidden(key)).collect()
}

/// The file's `stages`, in which one that draws its encounter has become a stage `STAGE/ENCOUNTER` for each
/// that it can draw. The `encounter` of such a stage is a table with only its own weight.
pub fn with_draws_spread(
    root: &Node,
    encounters: &Encounters,
    problems: &mut Vec<Diagnostic>,
) -> Option<Node> {
    let mut stages = root.get("stages")?.clone();
    let has_key = own_keys(root, encounters).contains(&"encounter");
    let mut spread = Table::new();
    for (name, mut stage) in std::mem::take(stages.table_mut()?) {
        let Some(written) = stage.get("encounter").filter(|_| has_key).cloned() else {
            spread.insert(name, stage);
            continue;
        };
        let example = "encounter = \"cobras\", or encounter = { cobras = 3, rats = 1 } to draw one";
        let mut weights = written.table().cloned().unwrap_or_default();
        for item in written.items().iter().filter(|_| written.table().is_none()) {
            let Some(listed) = item.text() else {
                problems.push(item.mismatch("an encounter's name", example));
                continue;
            };
            let weight = weights.get(listed).and_then(Node::number).unwrap_or(0.0) + 1.0;
            weights.insert(listed.to_owned(), Node::new(Value::Number(weight), &item.site));
        }
        if weights.is_empty() {
            problems.push(Diagnostic::error(
                &written.site,
                "this names no encounter",
                format!("write {example}"),
            ));
            stage.table_mut().map(|stage| stage.remove("encounter"));
            spread.insert(name.clone(), stage.clone());
        }
        for (drawn, weight) in weights {
            let label = encounters.named(&drawn, &weight.key_site).map_err(|problem| problems.push(problem));
            let label = label.ok().and_then(|encounter| encounter.own.get("label"));
            let (mut own, mut own_name) = (stage.clone(), name.clone());
            let table = own.table_mut()?;
            if written.text().is_none() {
                own_name += &format!("/{drawn}");
                table.insert("encounter".into(), weight.under(&drawn));
                table.remove("label");
            }
            if let Some(label) = label.filter(|_| !paths::is_param(root, "label")) {
                table.entry("label".into()).or_insert(label.clone());
            }
            spread.insert(own_name, own);
        }
    }
    stages.value = Value::Table(spread);
    Some(stages)
}

/// The scenario with each stage's overrides, by the stage's name.
pub fn expand(
    root: &Node,
    stages: Node,
    encounters: &Encounters,
    sources: &mut Sources,
    problems: &mut Vec<Diagnostic>,
) -> Vec<Node> {
    let (own_keys, mut root) = (own_keys(root, encounters), root.clone());
    root.table_mut().map(|root| root.insert("stages".into(), stages));
    let root = &root;
    let stage = |(name, stage): (&str, &Node)| {
        let mut whole = root.clone();
        let named =
            stage.get("encounter").and_then(|own| own.text().or(own.children().map(|(name, _)| name).next()));
        if let Some(encounter) = named.and_then(|name| encounters.get(name)) {
            encounter.apply(&mut whole, &["battles"], sources, problems);
        }
        for (path, node) in overrides::written_in(stage, &own_keys) {
            let keys = paths::keys_of(root, &path);
            let first = path.split('.').next().filter(|_| !paths::is_param(root, &path)).unwrap_or("");
            if OF_THE_WHOLE.contains(&first) {
                let message = format!("`{first}` cannot differ in the stage `{name}`");
                problems.push(Diagnostic::error(&node.key_site, message, "move it to the top of the file"));
                continue;
            }
            if let Some(beaten) = root.at(&keys).filter(|earlier| sources.is_flag(earlier.key_site.span)) {
                let message = format!("the stage `{name}` has its own `{path}`, so this does not reach it");
                problems.push(Diagnostic::warning(
                    &beaten.key_site,
                    message,
                    format!("set `stages.{name}.{path}` too"),
                ));
            }
            problems.extend(overrides::change(&mut whole, &path, &node, sources).err());
        }
        whole
    };
    root.entries("stages").map(stage).collect()
}

pub fn check_count(stages: &Node) -> Result<(), Diagnostic> {
    let Some((_, excess)) = stages.children().nth(limits::STAGES) else { return Ok(()) };
    let message = format!("there are more stages than the limit of {}", limits::STAGES);
    Err(Diagnostic::error(&excess.key_site, message, "let a var tell similar ones apart"))
}

//! `[variants.X]`: named sets of overrides.

use std::collections::HashSet;

use skirmish_base::limits;
use skirmish_base::number::grouped;

use super::{Node, Sources, keys, overrides};
use crate::diagnostic::{Diagnostic, Span, suggest};

/// The name of the variant that changes nothing, unless the file defines one with this name.
const BASE: &str = "base";

/// Returns `base`, and then the file's variants in the order written.
pub fn names(root: &Node) -> Vec<&str> {
    let mut variants: Vec<_> = root.entries("variants").filter(|(name, _)| *name != BASE).collect();
    variants.sort_by_key(|(_, variant)| variant.key_site.span);
    [BASE].into_iter().chain(variants.into_iter().map(|(name, _)| name)).collect()
}

/// Returns the path and the value of each override of a variant.
pub fn changes(root: &Node, name: &str, sources: &mut Sources) -> Result<Vec<(String, Node)>, Diagnostic> {
    match root.get("variants").and_then(|variants| variants.get(name)) {
        Some(variant) => Ok(overrides::written_in(variant, &keys::VARIANT.names())),
        None if name == BASE => Ok(Vec::new()),
        None => {
            let remedy = suggest(name, names(root), &format!("add a table [variants.{name}] to the file"));
            let site = sources.add("--variant", name.to_owned());
            Err(Diagnostic::error(&site, format!("there is no variant `{name}`"), remedy))
        }
    }
}

pub fn remove(root: &mut Node, problems: &mut Vec<Diagnostic>) {
    let Some(variants) = root.table_mut().and_then(|root| root.remove("variants")) else { return };
    let each: Vec<_> = variants.table().map_or(vec![&variants], |table| table.values().collect());
    if let Some(excess) = each.get(limits::VARIANTS) {
        let message =
            format!("there are more variants than the limit of {}", grouped(limits::VARIANTS as u64));
        problems.push(Diagnostic::error(
            &excess.key_site,
            message,
            "make them the rows of a sheet, for `sweep --rows`",
        ));
    }
    let example = "[variants.hard], and below it overrides such as \"units.boss.hp\" = 90";
    problems.extend(
        each.iter()
            .filter(|variant| variant.table().is_none())
            .map(|variant| variant.mismatch("a table", example)),
    );
}

fn add_places(node: &Node, places: &mut HashSet<Span>) {
    places.extend([node.site.span, node.key_site.span]);
    node.table().into_iter().flatten().for_each(|(_, inner)| add_places(inner, places));
}

/// Returns the variants that set an `expect` in the main file, each with the spans of those values. An
/// included file's expectations are about another fight.
pub fn with_expectations(root: &Node) -> Vec<(&str, HashSet<Span>)> {
    let expectations = |name| {
        let mut places = HashSet::new();
        for (path, node) in changes(root, name, &mut Sources::default()).unwrap_or_default() {
            if path.split('.').any(|key| key == "expect") && node.site.span.source == root.site.span.source {
                add_places(&node, &mut places);
            }
        }
        (!places.is_empty()).then_some((name, places))
    };
    names(root).into_iter().filter_map(expectations).collect()
}

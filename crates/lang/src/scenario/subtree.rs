//! Cuts a tree down to what one path names.

use super::{Node, Value, paths};
use crate::diagnostic::{Diagnostic, Site, suggest};

/// The path is as `--set` takes it, and may also be a whole section such as `units`.
pub fn subtree(root: &Node, path: &str, site: &Site) -> Result<Node, Diagnostic> {
    let mut keys = paths::keys_of(root, path);
    let is_bare = !path.contains('.');
    if is_bare && root.at(&keys).is_none() {
        keys = vec![path.trim()];
    }
    let mut found = paths::matching(root, &keys, site)?;
    let first = found[0].clone();
    found.retain(|keys| root.at(keys).is_some());
    if !found.is_empty() {
        return Ok(pruned(root, &found.iter().map(Vec::as_slice).collect::<Vec<_>>()));
    }
    let depth = (0..first.len()).rfind(|&depth| root.at(&first[..depth]).is_some()).unwrap_or(0);
    let siblings = root.at(&first[..depth]).into_iter().flat_map(Node::children);
    let known = siblings.chain(root.entries("params").filter(|_| is_bare)).map(|(name, _)| name);
    let remedy = paths::elsewhere(root, first[depth]).filter(|_| is_bare).unwrap_or_else(|| {
        suggest(first[depth], known, "name something that is written, and not left at its default")
    });
    Err(Diagnostic::error(site, format!("the scenario has no `{}`", first[..=depth].join(".")), remedy))
}

fn pruned(node: &Node, paths: &[&[&str]]) -> Node {
    if paths.iter().any(|path| path.is_empty()) {
        return node.clone();
    }
    let kept = |name: &str, child: &Node, also: &[&[&str]]| {
        let rest: Vec<_> = paths.iter().filter(|path| path[0] == name).map(|path| &path[1..]).collect();
        (!rest.is_empty()).then(|| pruned(child, &[&rest, also].concat()))
    };
    let value = match node.value {
        // A team always keeps its `name`, which identifies it.
        Value::List(_) => {
            Value::List(node.children().filter_map(|(name, team)| kept(name, team, &[&["name"]])).collect())
        }
        _ => Value::table(
            node.children().filter_map(|(key, child)| Some((key.to_owned(), kept(key, child, &[])?))),
        ),
    };
    Node { value, site: node.site.clone(), key_site: node.key_site.clone() }
}

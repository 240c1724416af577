//! The shipped scenarios, which `init` offers as templates.

use std::path::{Path, PathBuf};

use skirmish_lang::diagnostic::Site;
use skirmish_lang::scenario::Node;

/// Every file of `scenarios/`, by its path there. `build.rs` lists them.
const SHIPPED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/shipped.rs"));

pub fn names() -> impl Iterator<Item = &'static str> {
    SHIPPED.iter().filter_map(|(path, _)| name_of(path))
}

fn name_of(path: &str) -> Option<&str> {
    path.strip_suffix(".toml").filter(|stem| !stem.contains('/'))
}

pub fn contents(path: &str) -> &'static [u8] {
    SHIPPED.iter().find(|(known, _)| *known == path).map_or(&[], |(_, bytes)| bytes)
}

fn tree(path: &str) -> Option<Node> {
    let text = std::str::from_utf8(contents(path)).ok().filter(|_| path.ends_with(".toml"))?;
    Node::parse_file(text, &Site::default()).ok()
}

pub fn description(name: &str) -> String {
    let root = tree(&format!("{name}.toml"));
    root.as_ref().and_then(|root| root.get("description")?.text()).unwrap_or_default().to_owned()
}

/// Adds a file to `paths`, and then every file that it includes or reads.
fn collect_needed(path: String, paths: &mut Vec<String>) {
    if paths.contains(&path) {
        return;
    }
    paths.push(path.clone());
    let Some(root) = tree(&path) else { return };
    let listed = |key| root.get(key).into_iter().flat_map(Node::items);
    let sheets = listed("sheets").filter_map(|sheet| sheet.get("file"));
    for relative in listed("include").chain(sheets).filter_map(Node::text) {
        let mut parts: Vec<_> = path.split('/').collect();
        parts.pop();
        for part in relative.split('/').filter(|part| *part != ".") {
            if part == ".." { _ = parts.pop() } else { parts.push(part) }
        }
        collect_needed(parts.join("/"), paths);
    }
}

/// Returns the path and the contents of each file of a template: first `file`, and then those that it needs
/// beside it. `typed` spells a path for a shell.
pub fn files(name: &str, file: &Path, typed: impl Fn(&Path) -> String) -> Vec<(PathBuf, Vec<u8>)> {
    let mut needed = Vec::new();
    collect_needed(format!("{name}.toml"), &mut needed);
    let placed = |(at, path): (usize, &String)| {
        let beside = || file.with_file_name("").join(PathBuf::from_iter(path.split('/')));
        let place = if at == 0 { file.to_owned() } else { beside() };
        let bytes = match name_of(path) {
            Some(_) => with_new_path(path, &typed(&place)).into_bytes(),
            None => contents(path).to_vec(),
        };
        (place, bytes)
    };
    needed.iter().enumerate().map(placed).collect()
}

/// Returns a shipped scenario's text, with the commands in its comments changed to name its new path.
fn with_new_path(path: &str, place: &str) -> String {
    let text = String::from_utf8_lossy(contents(path)).replace("\r\n", "\n");
    let shipped = format!("scenarios/{path}");
    if text.contains(&shipped) {
        return text.replace(&shipped, place);
    }
    format!("#   skirmish run {place}\n#   skirmish replay {place} --battle 1 --why\n\n{text}")
}

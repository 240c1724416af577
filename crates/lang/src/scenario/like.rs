//! `like = "other"`: a definition merged over another of its kind.

use std::collections::BTreeMap;

use skirmish_base::limits;

use super::tree::check_size;
use super::{Node, Table, keys};
use crate::diagnostic::{Diagnostic, suggest};

/// Resolves every `like`. `size` is the running size of everything expanded so far, which is held to a limit.
pub fn resolve(root: &mut Node, size: &mut usize, problems: &mut Vec<Diagnostic>) {
    for (section, shape) in keys::sections_with("like") {
        let noun = shape.noun.trim_start_matches("a ");
        let Some(table) = root.table_mut().and_then(|root| root.get_mut(section)?.table_mut()) else {
            continue;
        };
        let likes = table
            .iter()
            .filter_map(|(name, definition)| Some((name.clone(), definition.get("like")?.clone())));
        let likes: Vec<_> = likes.collect();
        if let Err(excess) = add_inherited_size(table, size) {
            problems.push(excess);
            continue;
        }
        let errors = likes.iter().filter_map(|(name, _)| inherit(table, noun, &mut vec![name.clone()]).err());
        problems.extend(errors.take(limits::PROBLEMS));
        // `like` is put back so that the lint can tell a template from an unused definition.
        for (name, like) in likes {
            table
                .get_mut(&name)
                .and_then(Node::table_mut)
                .map(|definition| definition.insert("like".into(), like));
        }
    }
}

/// Adds what each definition will inherit to `size`, before anything is copied.
fn add_inherited_size(table: &Table, size: &mut usize) -> Result<(), Diagnostic> {
    let mut sizes = BTreeMap::new();
    for like in table.values().filter_map(|definition| definition.get("like")) {
        let mut chain = Vec::new();
        let mut link = Some(like);
        while let Some((name, parent)) = link.and_then(|link| table.get_key_value(link.text()?))
            && !chain.contains(&name)
        {
            if chain.len() == limits::LIKE_DEPTH {
                let message =
                    format!("this chain of `like` is longer than the limit of {}", limits::LIKE_DEPTH);
                return Err(Diagnostic::error(&like.site, message, "start each from a common one"));
            }
            chain.push(name);
            *size += *sizes.entry(name).or_insert_with(|| parent.size());
            link = parent.get("like");
        }
        check_size(*size, &like.site)?;
    }
    Ok(())
}

/// Resolves the last definition of `chain`, in which each starts from the next.
fn inherit(table: &mut Table, noun: &str, chain: &mut Vec<String>) -> Result<(), Diagnostic> {
    let name = chain[chain.len() - 1].clone();
    let Some(like) = table.get_mut(&name).and_then(|definition| definition.table_mut()?.remove("like"))
    else {
        return Ok(());
    };
    let parent = like.text().ok_or_else(|| like.mismatch("a name", "like = \"other\""))?;
    if !table.contains_key(parent) {
        let remedy = suggest(parent, table.keys().map(String::as_str), "name one that is defined");
        return Err(Diagnostic::error(&like.site, format!("there is no {noun} `{parent}`"), remedy));
    }
    if let Some(first) = chain.iter().position(|link| link == parent) {
        let message = format!("`like` goes in a circle: {} -> {parent}", chain[first..].join(" -> "));
        return Err(Diagnostic::error(&like.site, message, "remove `like` from one of them"));
    }
    chain.push(parent.to_owned());
    let inherited = inherit(table, noun, chain);
    let mut merged = table[parent].clone();
    merged.table_mut().map(|parent| parent.remove("label"));
    merged.merge(table[&name].clone());
    table.insert(name, merged);
    inherited
}

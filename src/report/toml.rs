//! Writes a scenario's tree as TOML that reads back to the same tree.

use skirmish_lang::scenario::{Node, Value, ValueKind};

use crate::report::text::sanitized;

const WIDTH: usize = 100;
/// Sections in which the order of the lines has a meaning, across the tables that their dots imply.
const ORDERED_SECTIONS: [&str; 4] = ["encounters", "stages", "variants", "expect"];

/// A dotted key and its value.
type Line<'a> = (String, &'a Node);

/// Returns the tree as TOML, with the keys in the order in which they were written.
pub fn document(root: &Node) -> String {
    let are_tables = |nodes: &[&Node]| !nodes.is_empty() && nodes.iter().all(|node| node.table().is_some());
    let mut top = String::new();
    let mut blocks = String::new();
    for (name, node) in entries(root) {
        let mut add = |header: String, table| {
            blocks += &format!("\n{header}\n{}", body(table, ORDERED_SECTIONS.contains(&name.as_str())));
        };
        let has_definitions = matches!(
            ValueKind::at([name.as_str()]),
            Some(ValueKind::Named(ValueKind::Table(_) | ValueKind::Overrides(_)))
        );
        match &node.value {
            Value::Table(table) if has_definitions && are_tables(&Vec::from_iter(table.values())) => {
                entries(node)
                    .into_iter()
                    .for_each(|(definition, table)| add(format!("[{name}.{definition}]"), table));
            }
            Value::Table(_) => add(format!("[{name}]"), node),
            Value::List(items) if are_tables(&Vec::from_iter(items.iter())) => {
                items.iter().for_each(|item| add(format!("[[{name}]]"), item));
            }
            _ => top += &line(&name, node),
        }
    }
    (top + &blocks).trim_start().to_owned()
}

fn entries(table: &Node) -> Vec<Line<'_>> {
    let mut entries: Vec<_> =
        table.table().into_iter().flatten().map(|(name, node)| (key(name), node)).collect();
    entries.sort_by_key(|(_, node)| node.key_site.span);
    entries
}

fn body(table: &Node, is_in_order: bool) -> String {
    let mut lines = Vec::new();
    entries(table).into_iter().for_each(|entry| unfold(entry, is_in_order, &mut lines));
    if is_in_order {
        lines.sort_by_key(|(_, node)| node.key_site.span);
    }
    lines.iter().map(|(path, node)| line(path, node)).collect()
}

/// Gives each value of a table a line of its own, unless the table reads well on one.
fn unfold<'a>((path, node): Line<'a>, always: bool, lines: &mut Vec<Line<'a>>) {
    let inner = entries(node);
    if inner.is_empty() || !always && path != "on" && fits(&path, &inline(node)) {
        return lines.push((path, node));
    }
    inner.into_iter().for_each(|(name, node)| unfold((format!("{path}.{name}"), node), always, lines));
}

fn fits(path: &str, value: &str) -> bool {
    !value.contains('\n') && path.len() + " = ".len() + value.len() <= WIDTH
}

fn line(path: &str, node: &Node) -> String {
    let value = inline(node);
    match &node.value {
        Value::List(items) if !fits(path, &value) => {
            let items: String = items.iter().map(|item| format!("    {},\n", inline(item))).collect();
            format!("{path} = [\n{items}]\n")
        }
        _ => format!("{path} = {value}\n"),
    }
}

fn inline(node: &Node) -> String {
    match &node.value {
        Value::Number(x) if x.is_nan() => "nan".into(),
        Value::Number(x) if x.to_bits() == (*x as i64 as f64).to_bits() && x.abs() < 1e15 => x.to_string(),
        Value::Number(x) => format!("{x:?}"),
        Value::Bool(flag) => flag.to_string(),
        Value::Text(text) if text.contains('\n') => format!("\"\"\"\n{}\"\"\"", escaped(text, true)),
        Value::Text(text) => string(text),
        Value::List(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Table(table) if table.is_empty() => "{}".into(),
        Value::Table(_) => {
            let pairs = entries(node).into_iter().map(|(name, node)| format!("{name} = {}", inline(node)));
            format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
        }
    }
}

pub fn string(text: &str) -> String {
    format!("\"{}\"", escaped(text, false))
}

pub fn key(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if is_bare { name.to_owned() } else { string(name) }
}

/// Escapes a string's contents. The TOML libraries are not used, since they let through control codes that a
/// terminal obeys.
fn escaped(text: &str, is_multiline: bool) -> String {
    let escape = |(at, c): (usize, char)| match c {
        '\n' | '\t' if is_multiline => c.to_string(),
        '"' if is_multiline && text[at + 1..].starts_with(|next| next != '"') => c.to_string(),
        '"' | '\\' => format!("\\{c}"),
        _ if !sanitized(c.encode_utf8(&mut [0; 4])).starts_with(c) => format!("\\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    };
    text.char_indices().map(escape).collect()
}

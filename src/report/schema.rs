//! Describes the scenario format as a JSON Schema. It uses draft 7, which editors support best.

use serde_json::{Map, Value, json};
use skirmish_lang::rules::{Event, Rules};
use skirmish_lang::scenario::{FORMAT, Key, Shape, ValueKind, keys};

/// Returns the schema's text. No key is required, since any may come from another file.
pub fn document() -> String {
    // JSON has no infinity, so an editor passes on an open end as null.
    let band = pair(json!({ "type": ["number", "boolean", "string", "null"] }));
    let nested = of_kind(ValueKind::Named(&ValueKind::Expectation));
    let mut sections = properties(&keys::SCENARIO);
    // A file that includes its teams may change them by name.
    sections["teams"]["type"] = json!(["array", "object"]);
    sections["teams"]["additionalProperties"] = sections["teams"]["items"].clone();
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A skirmish scenario",
        "type": "object",
        "properties": sections,
        "additionalProperties": false,
        "definitions": { "expectation": { "anyOf": [of_kind(ValueKind::Formula), band, nested] } },
    });
    format!("{schema:#}\n")
}

fn properties(shape: &Shape) -> Map<String, Value> {
    let described = |Key { name, kind, description, .. }: &Key| {
        let mut schema = of_kind(*kind);
        schema["description"] = json!(description);
        (name.to_string(), schema)
    };
    shape.keys().map(described).collect()
}

fn pair(item: Value) -> Value {
    json!({ "type": "array", "items": item, "minItems": 2, "maxItems": 2 })
}

fn built_in_events() -> Vec<String> {
    Event::all(&Rules::default()).map(|(name, _)| name.to_owned()).collect()
}

fn of_kind(kind: ValueKind) -> Value {
    match kind {
        ValueKind::Text | ValueKind::Script => json!({ "type": "string" }),
        ValueKind::Formula => json!({ "type": ["number", "boolean", "string"] }),
        ValueKind::Flag => json!({ "type": "boolean" }),
        ValueKind::Count => json!({ "type": "integer", "minimum": 0 }),
        ValueKind::Anything => json!({ "type": "object" }),
        ValueKind::Word(words) => json!({ "enum": words }),
        ValueKind::Event => json!({ "anyOf": [{ "enum": built_in_events() }, of_kind(ValueKind::Text)] }),
        ValueKind::Scripts => {
            let script = of_kind(ValueKind::Script);
            let known: Map<_, _> = built_in_events().into_iter().map(|name| (name, script.clone())).collect();
            json!({ "type": "object", "properties": known, "additionalProperties": script })
        }
        ValueKind::Version => json!({ "enum": [FORMAT as u64] }),
        ValueKind::Expectation => json!({ "$ref": "#/definitions/expectation" }),
        ValueKind::List(item) => json!({ "type": "array", "items": of_kind(*item) }),
        ValueKind::Pair(item) => pair(of_kind(*item)),
        ValueKind::OneOrMore(item) => json!({ "anyOf": [of_kind(ValueKind::List(item)), of_kind(*item)] }),
        ValueKind::Named(each) => json!({ "type": "object", "additionalProperties": of_kind(*each) }),
        ValueKind::Table(shape) => {
            json!({ "type": "object", "properties": properties(shape), "additionalProperties": false })
        }
        ValueKind::Overrides(shape) => json!({ "type": "object", "properties": properties(shape) }),
        ValueKind::Either(one, other) => json!({ "anyOf": [of_kind(*one), of_kind(*other)] }),
    }
}

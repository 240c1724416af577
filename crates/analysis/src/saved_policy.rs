//! The format of a file of policies, and the fingerprint that says which fight each is for.
//!
//! A file is a line of text with the format's version, the policies in the `postcard` encoding, and an XXH3 checksum of
//! all that. The encoding has no names in it, so any change to the types that it holds needs a new version.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skirmish_sim::Policy;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::Scenario;

const HEADING: &str = "skirmish policy ";
const FORMAT: u64 = 1;

/// The keys of a scenario, of a player and of a campaign that no best play depends on.
const IRRELEVANT_SECTIONS: [&str; 10] = [
    "name",
    "format",
    "battles",
    "joined",
    "include",
    "sheets",
    "metrics",
    "expect",
    "variants",
    "encounters",
];
const IRRELEVANT_TO_PLAYER: [&str; 5] = ["skill", "policy", "seed", "rollouts", "rounds"];
/// The sections in which each entry has a hash of its own.
const SECTIONS_OF_DEFINITIONS: [&str; 11] = [
    "params",
    "vars",
    "stats",
    "units",
    "moves",
    "choices",
    "limiters",
    "statuses",
    "triggers",
    "functions",
    "tables",
];

/// A hash of each part of a fight, by its key. It is taken from what the designer wrote, and so holds across releases.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint(BTreeMap<String, u64>);

fn remove_prose(value: &mut Value) {
    match value {
        Value::Object(table) => {
            table.retain(|key, inner| {
                !(["label", "description"].contains(&key.as_str()) && inner.is_string())
            });
            table.values_mut().for_each(remove_prose);
            table.sort_keys();
        }
        Value::Array(items) => items.iter_mut().for_each(remove_prose),
        _ => {}
    }
}

impl Fingerprint {
    pub fn of(scenario: &Scenario) -> Fingerprint {
        let mut tree = serde_json::to_value(&scenario.tree).unwrap_or_default();
        remove_prose(&mut tree);
        let teams = tree.get_mut("teams").and_then(Value::as_array_mut).into_iter().flatten();
        for player in teams.filter_map(|team| team.get_mut("player")?.as_object_mut()) {
            player.retain(|key, _| !IRRELEVANT_TO_PLAYER.contains(&key.as_str()));
        }
        if let Some(campaign) = tree.get_mut("campaign").and_then(Value::as_object_mut) {
            campaign.retain(|key, _| key != "metrics");
        }
        let hash = |value: &Value| xxh3_64(value.to_string().as_bytes());
        let mut hashes =
            BTreeMap::from(["rules", "campaign", "stages"].map(|key| (key.to_owned(), hash(&Value::Null))));
        for (section, value) in tree
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !IRRELEVANT_SECTIONS.contains(&key.as_str()))
        {
            match value.as_object().filter(|_| SECTIONS_OF_DEFINITIONS.contains(&section.as_str())) {
                Some(entries) => hashes
                    .extend(entries.iter().map(|(name, entry)| (format!("{section}.{name}"), hash(entry)))),
                None => _ = hashes.insert(section.clone(), hash(value)),
            }
        }
        let kinds = scenario
            .stages
            .iter()
            .flat_map(|rules| rules.roles.ids().map(|role| rules.role_names(role).join(".")));
        let players = skirmish_sim::teams_with_policy(&scenario.stages);
        let in_play = Value::from_iter(kinds.chain(players));
        hashes.entry("teams".into()).and_modify(|of_teams| *of_teams ^= hash(&in_play));
        Fingerprint(hashes)
    }

    /// Returns the key of a part that both fights have, and in which they differ. A definition that only one has does
    /// not count: if it is used, then what uses it differs.
    pub fn difference(&self, other: &Fingerprint) -> Option<&str> {
        let differs = |(key, hash): &(&String, &u64)| other.0.get(*key).is_some_and(|other| other != *hash);
        self.0.iter().find(differs).map(|(key, _)| key.as_str())
    }

    /// Returns a name for a cache, which also depends on `settings`.
    pub(crate) fn key(&self, settings: &str) -> String {
        format!("{:032x}", xxh3_128(format!("{settings} {:?}", self.0).as_bytes()))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedPolicy {
    /// The name of its scenario.
    pub name: String,
    pub fingerprint: Fingerprint,
    pub policy: Arc<Policy>,
}

pub enum Unreadable {
    NotAPolicy,
    Newer,
    Damaged,
}

impl Unreadable {
    /// Returns the end of a sentence that begins with the file's name, and a remedy if there is a particular one.
    pub fn describe(&self) -> (&'static str, Option<&'static str>) {
        match self {
            Unreadable::NotAPolicy => ("is not a policy file", None),
            Unreadable::Newer => {
                ("is in a newer format than this release reads", Some("install a newer skirmish"))
            }
            Unreadable::Damaged => ("is damaged", None),
        }
    }
}

pub fn encode(policies: &[SavedPolicy]) -> Vec<u8> {
    let heading = format!("{HEADING}{FORMAT}\n").into_bytes();
    let mut bytes =
        postcard::to_extend(policies, heading).expect("every list in a policy has a known length");
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

pub fn decode(bytes: &[u8]) -> Result<Vec<SavedPolicy>, Unreadable> {
    let after_heading = bytes.strip_prefix(HEADING.as_bytes()).ok_or(Unreadable::NotAPolicy)?;
    let mut parts = after_heading.splitn(2, |byte| *byte == b'\n');
    let format = parts.next().and_then(|digits| str::from_utf8(digits).ok()?.parse::<u64>().ok());
    if format > Some(FORMAT) {
        return Err(Unreadable::Newer);
    }
    let (body, checksum) = parts.next().and_then(<[u8]>::split_last_chunk::<8>).ok_or(Unreadable::Damaged)?;
    if format != Some(FORMAT) || xxh3_64(&bytes[..bytes.len() - checksum.len()]).to_le_bytes() != *checksum {
        return Err(Unreadable::Damaged);
    }
    let policies = postcard::from_bytes::<Vec<SavedPolicy>>(body).ok();
    policies
        .filter(|policies| policies.iter().all(|saved| saved.policy.is_valid()))
        .ok_or(Unreadable::Damaged)
}

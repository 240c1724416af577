//! `manifest.json`: what made a folder, and a checksum of each file in it. It is written last.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use skirmish_analysis::job::Job;
use skirmish_lang::Error;

pub const FILE: &str = "manifest.json";
const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// Of the folder: this file and `baseline.csv`.
    format: u64,
    pub release: String,
    pub command: String,
    pub seed: u64,
    overrides: Vec<String>,
    #[serde(rename = "where", default, skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
    pub files: BTreeMap<String, String>,
    pub scenarios: Vec<Played>,
}

#[derive(Serialize, Deserialize)]
pub struct Played {
    pub name: String,
    file: String,
    pub battles: u64,
    pub turns: u128,
    /// In the futures of its players.
    pub imagined_turns: u128,
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub resolved: serde_json::Value,
}

/// CRC-32, less carriage returns, which git may add or take away.
pub fn checksum(mut from: impl Read) -> io::Result<String> {
    let (mut hasher, mut buffer) = (crc32fast::Hasher::new(), vec![0; 1 << 16]);
    while let read @ 1.. = from.read(&mut buffer)? {
        buffer[..read].split(|byte| *byte == b'\r').for_each(|part| hasher.update(part));
    }
    Ok(format!("{:08x}", hasher.finalize()))
}

pub fn is_newer(json: &serde_json::Value, format: u64) -> bool {
    json["format"].as_u64().is_some_and(|own| own > format)
}

impl Manifest {
    /// With no battles yet.
    pub fn new(job: &Job) -> Manifest {
        let played = |subject: &skirmish_analysis::job::JobScenario| Played {
            name: subject.name.clone(),
            file: subject.file.clone(),
            battles: 0,
            turns: 0,
            imagined_turns: 0,
            resolved: subject.resolved.clone(),
        };
        Manifest {
            format: FORMAT,
            release: job.release.clone(),
            command: job.command.clone(),
            seed: job.seed,
            overrides: job.overrides.clone(),
            filter: job.filter.clone(),
            files: BTreeMap::new(),
            scenarios: job.scenarios.iter().map(played).collect(),
        }
    }

    /// Without their resolved text, for a folder that is to be small.
    pub fn without_scenarios(mut self) -> Manifest {
        self.scenarios.iter_mut().for_each(|own| own.resolved = serde_json::Value::Null);
        self
    }

    pub fn count(&mut self, scenario: usize, results: &skirmish_sim::Results) {
        let own = &mut self.scenarios[scenario];
        own.battles = own.battles.saturating_add(results.whole().battles());
        own.turns = own.turns.saturating_add(results.whole().turns());
        own.imagined_turns = own.imagined_turns.saturating_add(results.rollout_turns);
    }

    /// `remedy` says how to make the folder again.
    pub fn read(folder: &Path, remedy: &str) -> Result<Manifest, Error> {
        let refusal = |state: String| Error::general(format!("{} {state}", folder.display()), remedy);
        let bytes = std::fs::read(folder.join(FILE)).map_err(|error| match error.kind() {
            _ if !folder.exists() => refusal("is missing: there is no such folder".into()),
            _ if !folder.is_dir() => refusal("is not a folder".into()),
            io::ErrorKind::NotFound => refusal(format!(
                "is partial, or not a folder of reports: its {FILE}, which is written last, is missing"
            )),
            _ => refusal(format!("cannot be read: {error}")),
        })?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        if serde_json::from_str(&text).is_ok_and(|json| is_newer(&json, FORMAT)) {
            return Err(Error::general(
                format!("{} is in a newer format than this release reads ({FORMAT})", folder.display()),
                "install a newer skirmish",
            ));
        }
        let manifest = serde_json::from_str::<Manifest>(&text).map_err(|error| error.to_string());
        manifest
            .and_then(|own| {
                Some(own).filter(|own| own.format == FORMAT).ok_or("there is no such format".into())
            })
            .map_err(|cause| refusal(format!("is damaged: in its {FILE}, {cause}")))
    }

    /// Whether one of its files is there, as it was written.
    pub fn verify(&self, folder: &Path, name: &str, remedy: &str) -> Result<(), Error> {
        let state = match (self.files.get(name), std::fs::File::open(folder.join(name)).and_then(checksum)) {
            (None, _) => format!("has no {name}: it was made by `{}`", self.command),
            (Some(_), Err(error)) if error.kind() == io::ErrorKind::NotFound => {
                format!("is partial: its {name} is missing")
            }
            (Some(_), Err(error)) => format!("cannot be read: {error}"),
            (Some(listed), Ok(found)) if *listed != found => {
                format!("is damaged: its {name} has changed since it was written, by its checksum")
            }
            _ => return Ok(()),
        };
        Err(Error::general(format!("{} {state}", folder.display()), remedy))
    }
}

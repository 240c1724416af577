//! `manifest.json`: what made a folder, and a checksum of each file in it. It is written last.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use skirmish_analysis::job::Job;
use skirmish_analysis::resolved::Resolved;
use skirmish_lang::Error;

pub const FILE: &str = "manifest.json";
const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// The format version of this file and of `baseline.csv`.
    format: u64,
    pub release: String,
    pub command: String,
    pub seed: u64,
    pub overrides: Vec<String>,
    #[serde(rename = "where", default, skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
    pub files: BTreeMap<String, String>,
    pub scenarios: Vec<ManifestScenario>,
}

#[derive(Serialize, Deserialize)]
pub struct ManifestScenario {
    pub name: String,
    file: String,
    pub battles: u64,
    pub turns: u128,
    /// The turns that were played in players' rollouts.
    pub imagined_turns: u128,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolved: Option<Resolved>,
}

/// Returns the CRC-32 of the bytes without their carriage returns, which git may add or remove.
pub fn checksum(mut from: impl Read) -> io::Result<String> {
    let mut hasher = crc32fast::Hasher::new();
    let mut buffer = vec![0; 1 << 16];
    while let read @ 1.. = from.read(&mut buffer)? {
        buffer[..read].split(|byte| *byte == b'\r').for_each(|part| hasher.update(part));
    }
    Ok(format!("{:08x}", hasher.finalize()))
}

/// Returns whether a JSON text says that it is in a later format than this one.
pub fn is_newer(json: &str, format: u64) -> bool {
    #[derive(Deserialize)]
    struct Versioned {
        format: u64,
    }
    serde_json::from_str(json).is_ok_and(|file: Versioned| file.format > format)
}

impl Manifest {
    /// Creates a job's manifest, with no battles counted yet.
    pub fn new(job: &Job) -> Manifest {
        let played = |scenario: &skirmish_analysis::job::JobScenario| ManifestScenario {
            name: scenario.name.clone(),
            file: scenario.file.clone(),
            battles: 0,
            turns: 0,
            imagined_turns: 0,
            resolved: Some(scenario.resolved.clone()),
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

    /// Drops the scenarios' resolved text, for a folder that should stay small.
    pub fn without_resolved_text(mut self) -> Manifest {
        self.scenarios.iter_mut().for_each(|scenario| scenario.resolved = None);
        self
    }

    pub fn count(&mut self, scenario: usize, results: &skirmish_sim::Results) {
        let entry = &mut self.scenarios[scenario];
        entry.battles = entry.battles.saturating_add(results.whole().battles());
        entry.turns = entry.turns.saturating_add(results.whole().turns());
        entry.imagined_turns = entry.imagined_turns.saturating_add(results.rollout_turns);
    }

    /// Reads a folder's manifest. `remedy` tells the user how to make the folder again.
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
        if is_newer(&text, FORMAT) {
            return Err(Error::general(
                format!("{} is in a newer format than this release reads ({FORMAT})", folder.display()),
                "install a newer skirmish",
            ));
        }
        let manifest = serde_json::from_str::<Manifest>(&text).map_err(|error| error.to_string());
        manifest
            .and_then(|manifest| {
                Some(manifest)
                    .filter(|manifest| manifest.format == FORMAT)
                    .ok_or("there is no such format".into())
            })
            .map_err(|cause| refusal(format!("is damaged: in its {FILE}, {cause}")))
    }

    /// Fails unless the file is in the folder, exactly as it was written.
    pub fn verify(&self, folder: &Path, name: &str, remedy: &str) -> Result<(), Error> {
        let state = match (self.files.get(name), std::fs::File::open(folder.join(name)).and_then(checksum)) {
            (None, _) => format!("has no {name}: it was made by `{}`", self.command),
            (Some(_), Err(error)) if error.kind() == io::ErrorKind::NotFound => {
                format!("is partial: its {name} is missing")
            }
            (Some(_), Err(error)) => format!("cannot be read: {error}"),
            (Some(listed), Ok(actual)) if *listed != actual => {
                format!("is damaged: its {name} has changed since it was written, by its checksum")
            }
            _ => return Ok(()),
        };
        Err(Error::general(format!("{} {state}", folder.display()), remedy))
    }
}

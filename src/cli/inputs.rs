//! The scenarios that a command was given.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::flags::Overrides;
use super::terminal;
use crate::analysis::{Scenario, encounters};
use crate::diagnostic::Diagnostic;
use crate::scenario::{Draft, Override, Trouble};

/// A folder stands for every `.toml` directly in it, by name.
pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let entries = path
            .read_dir()
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
        let mut found = entries.map_err(|error| {
            Diagnostic::general(format!("cannot read {}: {error}", path.display()), "check the path")
        })?;
        // Editors and macOS leave hidden companions beside a file.
        let is_hidden =
            |file: &Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        found.retain(|file| {
            file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
                && !file.is_dir()
                && !is_hidden(file)
        });
        if found.is_empty() {
            return Err(Diagnostic::general(
                format!("there is no .toml file in {}", path.display()),
                "name a scenario file, or a folder of them",
            ));
        }
        found.sort();
        files.extend(found);
    }
    Ok(files)
}

/// Shows the errors of all before it refuses any. What it refuses with has only the files that were read.
pub fn all<T>(results: impl IntoIterator<Item = Result<T, Trouble>>) -> Result<Vec<T>, Trouble> {
    let (mut accepted, mut refused) = (Vec::new(), None);
    for result in results {
        match result {
            Ok(own) => accepted.push(own),
            Err(trouble) => {
                terminal::complain(&trouble);
                refused.get_or_insert_with(Trouble::default).sources.files.extend(trouble.sources.files);
            }
        }
    }
    refused.map_or(Ok(accepted), Err)
}

pub fn warn(scenario: &Scenario) {
    terminal::report(&scenario.warnings, &scenario.sources);
}

/// Each file, or each of its encounters that is `wanted`.
pub fn scenarios(
    paths: &[PathBuf],
    wanted: &[String],
    overrides: &[Override],
    question: Option<&str>,
) -> Result<Vec<Scenario>, Trouble> {
    let load = |path: &PathBuf| {
        let draft = Draft::read(path)?;
        let fights = encounters::fights(&draft, wanted, overrides, question)?;
        Ok((draft.encounters, fights))
    };
    let loaded: Vec<Result<_, Trouble>> = files(paths)?.par_iter().map(load).collect();
    let loaded = all(loaded.into_iter().map(|own| own.inspect(|(_, fights)| fights.iter().for_each(warn))))?;
    encounters::check_wanted(loaded.iter().map(|(listed, _)| &**listed), wanted)?;
    let scenarios: Vec<_> = loaded.into_iter().flat_map(|(_, fights)| fights).collect();
    let mut named = std::collections::HashMap::new();
    for (path, rules) in scenarios.iter().map(|scenario| (&scenario.path, scenario.rules())) {
        if let Some(first) = named.insert(&rules.name, path) {
            let message =
                format!("{} and {} have the same name, `{}`", first.display(), path.display(), rules.name);
            return Err(Trouble::general(message, "give each a `name` of its own, and list it once"));
        }
    }
    Ok(scenarios)
}

fn draft(file: &Path, flags: &Overrides) -> Result<Draft, Trouble> {
    if file.is_dir() {
        return Err(Trouble::general(format!("{} is a folder", file.display()), "name one scenario file"));
    }
    let draft = Draft::read(file)?;
    encounters::check_wanted([&*draft.encounters], &flags.encounters).map(|()| draft)
}

/// For a command that takes a single file: that, or its encounters.
pub fn fights(
    file: &Path,
    flags: &Overrides,
    question: Option<&str>,
) -> Result<(Draft, Vec<Scenario>), Trouble> {
    let draft = draft(file, flags)?;
    let fights = encounters::fights(&draft, &flags.encounters, &flags.all(), question)?;
    fights.iter().for_each(warn);
    Ok((draft, fights))
}

/// For a command that takes a single fight.
pub fn one(file: &Path, flags: &Overrides, question: Option<&str>) -> Result<(Draft, Scenario), Trouble> {
    let draft = draft(file, flags)?;
    let scenario = encounters::one_fight(&draft, &flags.encounters, &flags.all(), question);
    scenario.inspect(warn).map(|scenario| (draft, scenario))
}

/// For a command that brings its own line-ups. It needs no encounter, if the file is a fight without one.
pub fn file_or_one(file: &Path, flags: &Overrides) -> Result<(Draft, Scenario), Trouble> {
    let draft = draft(file, flags)?;
    let as_it_stands = (draft.is_list_of_fights() && flags.encounters.is_empty())
        .then(|| Scenario::whole(&draft, &flags.all(), None));
    let scenario = as_it_stands
        .and_then(Result::ok)
        .map_or_else(|| encounters::one_fight(&draft, &flags.encounters, &flags.all(), None), Ok);
    scenario.inspect(warn).map(|scenario| (draft, scenario))
}

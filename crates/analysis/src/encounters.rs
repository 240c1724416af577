//! The fights that a file stands for: itself, or the encounters that `--encounter` picks.

use std::collections::HashSet;

use rayon::prelude::*;
use skirmish_lang::Error;
use skirmish_lang::diagnostic::{Diagnostic, Site, suggest};
use skirmish_lang::scenario::{Document, Encounter, Encounters, Override, group_repeats};
use skirmish_lang::script::name_from;

use super::Scenario;

/// Encounters are checked in batches of this size. After a batch that has an error, the rest are skipped.
const CHECKED_AT_ONCE: usize = 64;
const MAX_LISTED: usize = 30;

/// Returns whether a name matches a pattern, in which `*` stands for any text.
pub(super) fn matches_pattern(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let first = parts.next().unwrap_or("");
    let last = parts.next_back();
    let Some(last) = last else { return pattern == name };
    let middle = name.strip_prefix(first).and_then(|remainder| remainder.strip_suffix(last));
    middle
        .and_then(|remainder| {
            parts.try_fold(remainder, |remainder, part| Some(remainder.split_once(part)?.1))
        })
        .is_some()
}

/// Returns the names of the encounters that one name, label or pattern means. `known` holds the name and
/// label of each encounter.
fn meant_by<'a>(word: &str, known: &[[&'a str; 2]]) -> Vec<&'a str> {
    let matching = |test: &dyn Fn(&[&str; 2]) -> bool| {
        Vec::from_iter(known.iter().filter(|entry| test(entry)).map(|entry| entry[0]))
    };
    let by_name = matching(&|[name, _]| matches_pattern(word, name));
    let normalized = name_from(word);
    let is_label = known.iter().any(|[_, label]| *label == word);
    if !by_name.is_empty() || normalized.is_none() || word.contains('*') && !is_label {
        return by_name;
    }
    matching(&|entry| entry.iter().any(|text| name_from(text) == normalized))
}

/// Returns the names that the values of `--encounter` pick, and the words in those values that pick none.
pub fn pick<'a, 'w>(wanted: &'w [String], known: &[[&'a str; 2]]) -> (HashSet<&'a str>, Vec<&'w str>) {
    let mut picked = HashSet::new();
    let mut unknown = Vec::new();
    for text in wanted {
        let is_single_name = known.iter().flatten().any(|name| name == text);
        for word in text.split(|c| c == ',' && !is_single_name).map(str::trim) {
            let meant = meant_by(word, known);
            unknown.extend(meant.is_empty().then_some(word));
            picked.extend(meant);
        }
    }
    (picked, unknown)
}

fn names_and_labels(encounters: &Encounters) -> Vec<[&str; 2]> {
    encounters.iter().map(|encounter| [encounter.name.as_str(), encounter.label()]).collect()
}

/// Refuses a word of `--encounter` that picks nothing in any of the files.
pub fn check_wanted<'a>(
    files: impl IntoIterator<Item = &'a Encounters>,
    wanted: &[String],
) -> Result<(), Error> {
    let known: Vec<_> = files.into_iter().flat_map(names_and_labels).collect();
    let Some(word) = pick(wanted, &known).1.first().copied() else { return Ok(()) };
    let remedy = match known.is_empty() {
        true => "leave out --encounter: there are no [[encounters]] to pick from".into(),
        false => suggest(
            word,
            known.iter().map(|[name, _]| *name),
            "give a name or a label; `skirmish show FILE` lists them",
        ),
    };
    Err(Error::general(format!("there is no encounter `{word}`"), remedy))
}

/// Returns the encounters that `wanted` picks, in the file's order. If `wanted` is empty and the file is a
/// list of fights, returns all of them.
pub fn picked<'a>(document: &'a Document, wanted: &[String]) -> Vec<&'a Encounter> {
    let (names, _) = pick(wanted, &names_and_labels(&document.encounters));
    let takes_all = wanted.is_empty() && document.is_list_of_fights();
    document
        .encounters
        .iter()
        .filter(|encounter| takes_all || names.contains(encounter.name.as_str()))
        .collect()
}

fn in_encounter(encounter: &Encounter, overrides: &[Override]) -> Vec<Override> {
    [&[Override::Encounter(encounter.name.clone())], overrides].concat()
}

fn naming_encounter(encounter: &Encounter, error: Error) -> Error {
    Error { advice: Some(format!("That is in the encounter {}.", encounter.name)), ..error }
}

/// Combines the errors of several encounters. Of all but the first, it keeps only the problems that point
/// into the files that they share.
fn combine_errors(document: &Document, mut failures: Vec<(&Encounter, Error)>) -> Error {
    let is_shared = |problem: &Diagnostic| {
        problem
            .site
            .iter()
            .chain(&problem.called_from)
            .all(|site| site.span.source < document.sources.next_index())
    };
    let others = failures.split_off(1);
    let (first, mut error) = failures.remove(0);
    error.problems.retain(Diagnostic::is_error);
    if others.is_empty() {
        return naming_encounter(first, error);
    }
    let names: Vec<_> =
        others.iter().map(|(encounter, _)| encounter.name.as_str()).take(MAX_LISTED).collect();
    error.advice =
        Some(format!("The encounters with an error include {}, {}.", first.name, names.join(", ")));
    for problem in others
        .iter()
        .flat_map(|(_, error)| &error.problems)
        .filter(|problem| problem.is_error() && is_shared(problem))
    {
        if !error.problems.contains(problem) {
            error.problems.push(problem.clone());
        }
    }
    group_repeats(&mut error.problems, &error.sources, false);
    error
}

/// Loads the fights that `wanted` picks in a file. The list is empty if it picks only in other files. The
/// first fight keeps all the file's definitions, so that each is checked once. No warning is given twice.
pub fn fights(
    document: &Document,
    wanted: &[String],
    overrides: &[Override],
    filter: Option<&str>,
) -> Result<Vec<Scenario>, Error> {
    let picked = picked(document, wanted);
    let Some((first, others)) = picked.split_first() else {
        let whole = wanted.is_empty().then(|| Scenario::whole(document, overrides, filter)).transpose()?;
        return Ok(with_caveats(Vec::from_iter(whole), true));
    };
    let whole = Scenario::whole(document, &in_encounter(first, overrides), filter);
    let mut scenarios = vec![whole.map_err(|error| naming_encounter(first, error))?];
    for batch in others.chunks(CHECKED_AT_ONCE) {
        let load = |encounter: &&Encounter| {
            Scenario::new_like(&scenarios[0], document, &in_encounter(encounter, overrides), filter)
        };
        let all_loaded: Vec<_> = batch.par_iter().map(load).collect();
        let mut failures = Vec::new();
        for (encounter, loaded) in batch.iter().zip(all_loaded) {
            loaded
                .map(|scenario| scenarios.push(scenario))
                .unwrap_or_else(|error| failures.push((*encounter, error)));
        }
        if !failures.is_empty() {
            return Err(combine_errors(document, failures));
        }
    }
    let mut seen_warnings = HashSet::new();
    for Scenario { warnings, sources, .. } in &mut scenarios {
        warnings.retain(|warning| {
            // A warning about a sheet's cell is given once for its whole column.
            let place =
                |site: &Site| (site.span.source, sources.column(site.span).ok_or(sources.range(site.span)));
            let is_cell = warning.site.as_ref().is_some_and(|site| site.span.is_cell);
            let text = if is_cell { &warning.remedy } else { &warning.message };
            seen_warnings.insert((warning.site.as_ref().map(place), text.clone()))
        });
    }
    Ok(with_caveats(scenarios, wanted.is_empty()))
}

/// Gives the first fight, which has all of the file's definitions, the warnings about the caveats of them all.
fn with_caveats(mut fights: Vec<Scenario>, is_whole_file: bool) -> Vec<Scenario> {
    let whole_file = fights.first().filter(|_| is_whole_file).map(|first| &*first.tree);
    let warnings = crate::caveats::warnings(&fights, whole_file);
    fights.iter_mut().take(1).for_each(|first| first.warnings.extend(warnings.iter().cloned()));
    fights
}

/// Loads the fight for a command that takes only one. It is an error if several encounters are picked.
pub fn one_fight(
    document: &Document,
    wanted: &[String],
    overrides: &[Override],
    filter: Option<&str>,
) -> Result<Scenario, Error> {
    let picked = picked(document, wanted);
    if let [first, _, ..] = picked[..] {
        let shown = |encounter: &&Encounter| super::scenario::titled(encounter.label(), &encounter.name);
        let mut listed = Vec::from_iter(picked.iter().take(MAX_LISTED).map(shown)).join(", ");
        if picked.len() > MAX_LISTED {
            listed += &format!(" and {} more", picked.len() - MAX_LISTED);
        }
        let subject = if wanted.is_empty() {
            format!("{} has", document.path.display())
        } else {
            "--encounter picks".into()
        };
        return Err(Error::general(
            format!("{subject} {} encounters, and this command takes one: which is it to be?", picked.len()),
            format!("add one such as --encounter {}; they are {listed}", super::shell_word(&first.name)),
        ));
    }
    fights(document, wanted, overrides, filter).map(|mut only| only.remove(0))
}

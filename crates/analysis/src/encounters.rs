//! The fights that a file stands for: itself, or the encounters that `--encounter` picks.

use std::collections::HashSet;

use rayon::prelude::*;
use skirmish_lang::Error;
use skirmish_lang::diagnostic::{Diagnostic, Site, suggest};
use skirmish_lang::scenario::{Document, Encounter, Encounters, Override, group_repeats};
use skirmish_lang::script::name_from;

use super::Scenario;

/// After so many encounters with an error among them, the rest are not looked at.
const CHECKED_AT_ONCE: usize = 64;
const MOST_LISTED: usize = 30;

/// `*` stands for any text.
pub(super) fn fits(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let (first, last) = (parts.next().unwrap_or(""), parts.next_back());
    let Some(last) = last else { return pattern == name };
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

/// Those that one name, label or pattern means. `all` are the names and the labels.
fn meant_by<'a>(word: &str, all: &[[&'a str; 2]]) -> Vec<&'a str> {
    let matching = |test: &dyn Fn(&[&str; 2]) -> bool| {
        Vec::from_iter(all.iter().filter(|own| test(own)).map(|own| own[0]))
    };
    let (by_name, loosely) = (matching(&|[name, _]| fits(word, name)), name_from(word));
    if !by_name.is_empty() || loosely.is_none() || word.contains('*') {
        return by_name;
    }
    matching(&|both| both.iter().any(|text| name_from(text) == loosely))
}

/// The names that the values of `--encounter` pick, and the words of those that pick none.
pub fn pick<'a, 'w>(wanted: &'w [String], all: &[[&'a str; 2]]) -> (HashSet<&'a str>, Vec<&'w str>) {
    let (mut picked, mut unknown) = (HashSet::new(), Vec::new());
    for text in wanted {
        let is_one = all.iter().flatten().any(|own| own == text);
        for word in text.split(|c| c == ',' && !is_one).map(str::trim) {
            let meant = meant_by(word, all);
            unknown.extend(meant.is_empty().then_some(word));
            picked.extend(meant);
        }
    }
    (picked, unknown)
}

fn names_and_labels(encounters: &Encounters) -> Vec<[&str; 2]> {
    encounters.iter().map(|own| [own.name.as_str(), own.label()]).collect()
}

/// Refuses a word of `--encounter` that picks nothing in any of the files.
pub fn check_wanted<'a>(
    files: impl IntoIterator<Item = &'a Encounters>,
    wanted: &[String],
) -> Result<(), Error> {
    let all: Vec<_> = files.into_iter().flat_map(names_and_labels).collect();
    let Some(word) = pick(wanted, &all).1.first().copied() else { return Ok(()) };
    let remedy = match all.is_empty() {
        true => "leave out --encounter: there are no [[encounters]] to pick from".into(),
        false => suggest(
            word,
            all.iter().map(|[name, _]| *name),
            "give a name or a label; `skirmish show FILE` lists them",
        ),
    };
    Err(Error::general(format!("there is no encounter `{word}`"), remedy))
}

/// In the order listed. With nothing wanted, a list of fights gives all of them.
pub fn picked<'a>(document: &'a Document, wanted: &[String]) -> Vec<&'a Encounter> {
    let (names, _) = pick(wanted, &names_and_labels(&document.encounters));
    let takes_all = wanted.is_empty() && document.is_list_of_fights();
    document.encounters.iter().filter(|own| takes_all || names.contains(own.name.as_str())).collect()
}

pub fn in_encounter(encounter: &Encounter, overrides: &[Override]) -> Vec<Override> {
    [&[Override::Encounter(encounter.name.clone())], overrides].concat()
}

fn traced(encounter: &Encounter, error: Error) -> Error {
    Error { advice: Some(format!("That is in the encounter {}.", encounter.name)), ..error }
}

/// The errors of several encounters as one error, as far as they point into the files that all share.
fn joined(document: &Document, mut failures: Vec<(&Encounter, Error)>) -> Error {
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
        return traced(first, error);
    }
    let names: Vec<_> = others.iter().map(|(own, _)| own.name.as_str()).take(MOST_LISTED).collect();
    error.advice =
        Some(format!("The encounters with an error include {}, {}.", first.name, names.join(", ")));
    for problem in
        others.iter().flat_map(|(_, own)| &own.problems).filter(|own| own.is_error() && is_shared(own))
    {
        if !error.problems.contains(problem) {
            error.problems.push(problem.clone());
        }
    }
    group_repeats(&mut error.problems, &error.sources, false);
    error
}

/// None if `wanted` picks only in other files. The first has all of the file's definitions, so that each
/// is checked once, and no warning is given twice.
pub fn fights(
    document: &Document,
    wanted: &[String],
    overrides: &[Override],
    filter: Option<&str>,
) -> Result<Vec<Scenario>, Error> {
    let picked = picked(document, wanted);
    let Some((first, rest)) = picked.split_first() else {
        return wanted.is_empty().then(|| Scenario::whole(document, overrides, filter)).into_iter().collect();
    };
    let whole = Scenario::whole(document, &in_encounter(first, overrides), filter);
    let mut scenarios = vec![whole.map_err(|error| traced(first, error))?];
    for some in rest.chunks(CHECKED_AT_ONCE) {
        let load = |own: &&Encounter| Scenario::new(document, &in_encounter(own, overrides), filter);
        let mut failures = Vec::new();
        for (own, loaded) in some.iter().zip(some.par_iter().map(load).collect::<Vec<_>>()) {
            loaded
                .map(|scenario| scenarios.push(scenario))
                .unwrap_or_else(|error| failures.push((*own, error)));
        }
        if !failures.is_empty() {
            return Err(joined(document, failures));
        }
    }
    let mut given = HashSet::new();
    for Scenario { warnings, sources, .. } in &mut scenarios {
        warnings.retain(|own| {
            // The first row's warning stands for the rest of its column.
            let place =
                |site: &Site| (site.span.source, sources.column(site.span).ok_or(sources.range(site.span)));
            let is_cell = own.site.as_ref().is_some_and(|site| site.span.is_cell);
            given.insert((
                own.site.as_ref().map(place),
                if is_cell { &own.remedy } else { &own.message }.clone(),
            ))
        });
    }
    Ok(scenarios)
}

/// For a command that takes a single fight.
pub fn one_fight(
    document: &Document,
    wanted: &[String],
    overrides: &[Override],
    filter: Option<&str>,
) -> Result<Scenario, Error> {
    let picked = picked(document, wanted);
    if let [first, _, ..] = picked[..] {
        let shown = |own: &&Encounter| super::scenario::titled(own.label(), &own.name);
        let mut listed = Vec::from_iter(picked.iter().take(MOST_LISTED).map(shown)).join(", ");
        if picked.len() > MOST_LISTED {
            listed += &format!(" and {} more", picked.len() - MOST_LISTED);
        }
        let have = if wanted.is_empty() {
            format!("{} has", document.path.display())
        } else {
            "--encounter picks".into()
        };
        return Err(Error::general(
            format!("{have} {} encounters, and this command takes one: which is it to be?", picked.len()),
            format!("add one such as --encounter {}; they are {listed}", super::shell_word(&first.name)),
        ));
    }
    fights(document, wanted, overrides, filter).map(|mut only| only.remove(0))
}

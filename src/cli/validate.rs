use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::Args;
use rayon::prelude::*;

use super::flags::Overrides;
use super::{Answer, inputs, terminal};
use crate::analysis::figures::Plan;
use crate::analysis::{Scenario, encounters, expected};
use crate::diagnostic::Diagnostic;
use crate::report::text::{BAD, GOOD, harmless, plural};
use crate::scenario::{Draft, Override, Trouble};

/// Show all of a file's errors, and warn of what is legal but suspect
#[derive(Args)]
#[command(after_help = "Example: skirmish validate scenarios")]
pub struct Validate {
    /// Scenario files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

/// The errors and warnings of each fight of the file, or if none has an error, those of the first variant
/// that has one.
fn problems(draft: &Draft, flags: &Overrides) -> Result<Vec<Trouble>, Trouble> {
    let overrides = flags.all();
    let of_fight = |scenario: Scenario| {
        let errors = expected::resolve(&scenario.rules().expect, &Plan::new(&scenario.stages))
            .err()
            .unwrap_or_default();
        Trouble::new([errors, scenario.warnings].concat(), &scenario.sources)
    };
    let mut found = Vec::from_iter(
        encounters::fights(draft, &flags.encounters, &overrides, None)?.into_iter().map(of_fight),
    );
    // A slip in the file's own [expect] is in every encounter.
    let mut seen = BTreeSet::new();
    found.iter_mut().for_each(|own| {
        own.problems.retain(|problem| seen.insert((problem.site.clone(), problem.message.clone())))
    });
    let is_sound = !found.iter().flat_map(|own| &own.problems).any(Diagnostic::is_error);
    let expecting = draft.variants_with_expectations();
    for name in draft.variants().into_iter().skip(1).filter(|_| is_sound) {
        let in_variant = |trouble: Trouble| {
            let advice =
                Vec::from_iter(trouble.advice.into_iter().chain([format!("That is with --variant {name}")]));
            Trouble { advice: Some(advice.join(" ")), ..trouble }
        };
        let overrides = [&[Override::Variant(name.to_owned())], &overrides[..]].concat();
        for fight in encounters::fights(draft, &flags.encounters, &overrides, None).map_err(in_variant)? {
            // The file's own expectations may name what a variant has taken away.
            let Some((_, places)) = expecting.iter().find(|(own, _)| *own == name) else { break };
            let mut errors =
                expected::resolve(&fight.rules().expect, &Plan::new(&fight.stages)).err().unwrap_or_default();
            errors.retain(|error| error.site.as_ref().is_some_and(|site| places.contains(&site.span)));
            if !errors.is_empty() {
                return Err(in_variant(Trouble::new(errors, &fight.sources)));
            }
        }
    }
    Ok(found)
}

impl Validate {
    pub fn execute(self) -> Result<Answer, Trouble> {
        let (files, mut answer) = (inputs::files(&self.paths)?, Ok(Answer::Done));
        let check = |path: &PathBuf| match Draft::read(path) {
            Ok(draft) => (
                problems(&draft, &self.overrides).unwrap_or_else(|errors| vec![errors]),
                Some(draft.encounters),
            ),
            Err(errors) => (vec![errors], None),
        };
        let (found, listed): (Vec<_>, Vec<_>) = files.par_iter().map(check).unzip();
        if listed.iter().all(Option::is_some) {
            encounters::check_wanted(listed.iter().flatten().map(|own| &**own), &self.overrides.encounters)?;
        }
        for (path, found) in files.iter().zip(found).filter(|(_, found)| !found.is_empty()) {
            found.iter().for_each(terminal::complain);
            let problems = found.iter().flat_map(|own| &own.problems);
            let errors = problems.clone().filter(|problem| problem.is_error()).count() as u64;
            let verdict = match (errors, problems.count() as u64) {
                (0, 0) => format!("{GOOD}ok{GOOD:#}"),
                (0, warnings) => format!("{GOOD}ok{GOOD:#}, with {}", plural(warnings, "warning")),
                _ => format!("{BAD}{}{BAD:#}", plural(errors, "error")),
            };
            terminal::summarize(&format!("{}: {verdict}\n", harmless(&path.display().to_string())))?;
            if errors > 0 {
                answer = Err(Trouble::default());
            }
        }
        answer
    }
}

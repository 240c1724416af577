//! Tests that reach across the layers: the invariants of `docs/code-map.md`.

#[cfg(feature = "native")]
mod calibration;
mod credit;
mod encounters;
mod engines;
mod generate;
mod invariants;
mod resume;
mod solver;
#[cfg(feature = "native")]
mod targets;

use std::sync::Arc;

use crate::analysis::Scenario;
use crate::analysis::figures::{Plan, REPORTS};
use crate::lower::Options;
use crate::report::table::Csv;
use crate::report::{diagnostics, tidy};
use crate::rules::Rules;
use crate::scenario::{Draft, Override, Sources, Trouble};
use crate::sim::{EngineChoice, Failure, Game, Request};

const ENGINES: &[EngineChoice] = if cfg!(feature = "native") {
    &[EngineChoice::Interpreter, EngineChoice::Native]
} else {
    &[EngineChoice::Interpreter]
};

/// On threads with the stack that the command gives its own.
fn on_threads<T: Send>(threads: usize, test: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(crate::limits::STACK_BYTES);
    pool.build().unwrap().install(test)
}

fn with_draft<T>(text: &str, work: impl FnOnce(Draft) -> Result<T, Trouble>) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fight.toml");
    std::fs::write(&path, text).unwrap();
    Draft::read(&path).and_then(work).unwrap_or_else(|trouble| {
        panic!("{}\n{text}", diagnostics::render(&trouble.problems[0], &trouble.sources))
    })
}

/// The file's own fight or campaign, without any encounter.
fn load(text: &str, overrides: &[String]) -> (Vec<Arc<Rules>>, Sources) {
    let overrides: Vec<_> = overrides.iter().cloned().map(Override::Set).collect();
    let scenario = with_draft(text, |draft| Scenario::new(&draft, &overrides, None));
    (scenario.stages, scenario.sources)
}

fn game(rules: &[Arc<Rules>], options: &Options, engine: EngineChoice) -> Game {
    Game::new(rules, options, engine, 1).unwrap()
}

fn tallying() -> Options {
    Options { tallies: true, ..Options::default() }
}

/// Every report, as text.
fn reports(rules: &[Arc<Rules>], game: &Game, seed: u64, battles: u64) -> Result<String, Failure> {
    let plan = Plan::new(rules);
    let (rows, mut bytes) =
        (plan.fill(&game.run(&plan.measures, Request::first(battles, seed), &|_| {})?), Vec::new());
    for report in REPORTS {
        let mut csv = Csv::begin(&mut bytes, &tidy::heading(report, &[]), None).unwrap();
        for row in rows.iter().filter(|row| row.is_in(report)) {
            csv.add(tidy::leading_fields("fight", &[]).iter().chain(&tidy::fields(row))).unwrap();
        }
    }
    Ok(String::from_utf8(bytes).unwrap())
}

fn reports_on(
    engine: EngineChoice,
    rules: &[Arc<Rules>],
    seed: u64,
    battles: u64,
) -> Result<String, Failure> {
    reports(rules, &game(rules, &tallying(), engine), seed, battles)
}

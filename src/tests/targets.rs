//! Cranelift compiles for any machine on any host, so an operation that it lacks for one shows here.

use std::path::Path;

use rayon::prelude::*;

use super::*;
use crate::analysis::encounters::fights;
use crate::engine::{Polish, compile_for};

const TARGETS: [&str; 4] = [
    "aarch64-apple-darwin",
    "aarch64-unknown-linux-gnu",
    "aarch64-pc-windows-msvc",
    "x86_64-pc-windows-msvc",
];

/// `turn` picks one of the ARM systems, which share a back end.
fn assert_compiles(name: &str, rules: &[Arc<Rules>], options: &Options, polish: Polish, turn: usize) {
    for stage in &game(rules, options, EngineChoice::Native).stages {
        for target in [TARGETS[turn % 3], TARGETS[3]] {
            compile_for(target, stage.program(), polish)
                .unwrap_or_else(|error| panic!("{name} does not compile for {target}: {error}"));
        }
    }
}

#[test]
fn the_shipped_scenarios_compile_for_arm_and_for_windows() {
    let check = |name: &str| {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("scenarios/{name}.toml"));
        let all = Draft::read(&path).and_then(|draft| fights(&draft, &[], &[], None)).ok().unwrap();
        for fight in &all {
            assert_compiles(name, &fight.stages, &tallying(), Polish::Fine, 0);
        }
    };
    on_threads(2, || crate::scenario::templates::names().par_bridge().for_each(check));
}

#[test]
fn generated_scenarios_compile_for_arm_and_for_windows() {
    let check = |seed: usize| {
        let (rules, _) = load(&generate::scenario(seed as u64), &[]);
        let options = Options { notes: seed.is_multiple_of(5), ..tallying() };
        let polish = if seed % 4 < 2 { Polish::Fine } else { Polish::Rough };
        assert_compiles(&format!("scenario {seed}"), &rules, &options, polish, seed / 4);
    };
    on_threads(2, || (0..16).into_par_iter().for_each(check));
}

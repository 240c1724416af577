//! Cranelift compiles for any machine on any host, so an operation that it lacks for one shows here. Without
//! the feature `all-targets`, only the systems that have the host's processor are tried. A recent x86-64 processor does not
//! otherwise use Cranelift, so its code is also run here.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use skirmish_analysis::encounters::fights;
use skirmish_ir::engine::{Engine, Machine, NullHost, OptLevel, compile_for};
use skirmish_ir::{ArrayId, EntryId, Program, Purpose, RETURNED};

use super::*;

const TARGETS: [&str; 4] = [
    "aarch64-apple-darwin",
    "aarch64-unknown-linux-gnu",
    "aarch64-pc-windows-msvc",
    "x86_64-pc-windows-msvc",
];

struct Disk;

impl skirmish_lang::Files for Disk {
    fn read(&self, path: &Path, _: u64) -> std::io::Result<Vec<u8>> {
        std::fs::read(path)
    }

    fn canonical(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }
}

fn has_back_end(target: &&str) -> bool {
    cfg!(feature = "all-targets") || target.starts_with(std::env::consts::ARCH)
}

/// Asserts that the rules compile for x86 Windows and for one ARM system. The ARM systems share a back end,
/// so `rotation` picks just one.
fn assert_compiles(
    name: &str,
    rules: &[Arc<Rules>],
    options: &Options,
    opt_level: OptLevel,
    rotation: usize,
) {
    for stage in &compile(rules, options, EngineChoice::Native).stages {
        for target in [TARGETS[rotation % 3], TARGETS[3]].into_iter().filter(has_back_end) {
            compile_for(target, stage.program(), opt_level)
                .unwrap_or_else(|error| panic!("{name} does not compile for {target}: {error}"));
        }
    }
}

#[test]
fn the_shipped_scenarios_compile_for_other_systems() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scenarios");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|ending| ending == "toml")).collect();
    files.sort();
    assert!(!files.is_empty());
    let check = |path: &PathBuf| {
        let name = &path.display().to_string();
        let scenarios =
            Document::read(&Disk, path).and_then(|document| fights(&document, &[], &[], None)).unwrap();
        for fight in &scenarios {
            assert_compiles(name, &fight.stages, &tallying(), OptLevel::Full, 0);
        }
    };
    on_threads(2, || long::sample(files, 7).par_iter().for_each(check));
}

#[test]
fn generated_scenarios_compile_for_other_systems() {
    let check = |seed: usize| {
        let (rules, _) = load(&generate::scenario(seed as u64), &[]);
        let options = Options { trace: seed.is_multiple_of(5), ..tallying() };
        let opt_level = if seed % 4 < 2 { OptLevel::Full } else { OptLevel::Quick };
        assert_compiles(&format!("scenario {seed}"), &rules, &options, opt_level, seed / 4);
    };
    on_threads(2, || (0..long::choose(4, 16)).into_par_iter().for_each(check));
}

/// Returns how a few battles end, with all that they count. A player's questions get no answer.
fn endings_and_tallies(engine: Engine, program: &Program) -> Vec<Vec<u64>> {
    let mut machine = Machine::new(&Arc::new(engine));
    let mut seen = Vec::new();
    for battle in 1..6u64 {
        machine.begin_battle([battle.wrapping_mul(0x9e37_79b9_7f4a_7c15), 0x94d0_49bb_1331_11eb]);
        let exit = (0..1_000).map(|_| machine.run(EntryId(0), &mut NullHost)).find(|exit| *exit != RETURNED);
        seen.push(Vec::from_iter(exit.and_then(|exit| exit.custom_index()).map(|code| code as u64)));
        let is_shown = |id: &usize| matches!(program.arrays[*id].purpose, Purpose::Result | Purpose::Tally);
        seen.extend((0..program.arrays.len()).filter(is_shown).map(|id| machine.cells(ArrayId(id)).to_vec()));
    }
    seen
}

#[test]
fn the_code_that_cranelift_makes_plays_the_same_battles() {
    let check = |seed: u64| {
        let (rules, _) = load(&generate::scenario(seed), &[]);
        for stage in &compile(&rules, &tallying(), EngineChoice::Native).stages {
            let program = stage.program();
            let engines = [
                Engine::cranelift(program.clone(), OptLevel::Full).unwrap(),
                Engine::interpreter(program.clone()),
            ];
            let [compiled, interpreted] = engines.map(|engine| endings_and_tallies(engine, program));
            assert!(compiled == interpreted, "scenario {seed}");
        }
    };
    on_threads(2, || (0..long::choose(2, 16)).into_par_iter().for_each(check));
}

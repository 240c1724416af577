//! What the fuzzer runs: see `docs/fuzzing.md`. A panic is a find.

mod folders;
mod mutate;
mod play;
mod scenarios;
mod seeds;

use std::path::Path;
use std::sync::LazyLock;

pub use mutate::mutated;

/// An input may hold several files. This stands before the name of each but the first.
const NEXT_FILE: &str = "\n==== ";

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Script,
    Scenario,
    Sheet,
    Baseline,
    Shard,
    Overrides,
}

/// One thread, so that an input always takes the same way.
static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .stack_size(skirmish_base::limits::STACK_BYTES)
        .build()
        .unwrap()
});

impl Target {
    /// An error is a refusal, as the user would see it.
    pub fn try_on(self, input: &[u8]) -> Result<(), String> {
        let scratch = tempfile::tempdir().unwrap();
        let (folder, text) = (scratch.path(), &String::from_utf8_lossy(input));
        POOL.install(|| {
            let outcome = match self {
                Target::Script => scenarios::script(text, folder),
                Target::Scenario => scenarios::scenario(input, folder),
                Target::Sheet => scenarios::sheet(input, folder),
                Target::Overrides => scenarios::overrides(text, folder),
                Target::Baseline => folders::baseline(text, folder),
                Target::Shard => folders::shards(text, folder),
            };
            outcome.map_err(|error| play::rendered(&error.problems, &error.sources))
        })
    }

    /// Fills a corpus that is still empty.
    pub fn sow(self, corpus: &str) {
        std::fs::create_dir_all(corpus).unwrap();
        if std::fs::read_dir(corpus).unwrap().next().is_none() {
            for (number, seed) in POOL.install(|| seeds::of(self)).iter().enumerate() {
                std::fs::write(Path::new(corpus).join(format!("seed-{number}")), seed).unwrap();
            }
        }
    }
}

/// The name and the text of each.
fn files<'a>(input: &'a str, first: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let mut texts = input.split(NEXT_FILE);
    let head = texts.next().map(|text| (first, text));
    head.into_iter().chain(texts.filter_map(|text| text.split_once('\n')))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TARGETS: [Target; 6] =
        [Target::Script, Target::Scenario, Target::Sheet, Target::Baseline, Target::Shard, Target::Overrides];

    #[test]
    fn seeds_go_all_the_way_and_their_mutants_do_no_harm() {
        for target in TARGETS {
            let seeds = POOL.install(|| seeds::of(target));
            assert!(!seeds.is_empty());
            for (number, seed) in (0..).zip(&seeds).step_by(seeds.len().div_ceil(16)) {
                assert_eq!(target.try_on(seed), Ok(()), "{target:?}: {}", String::from_utf8_lossy(seed));
                if let Some(Err(refusal)) = mutated(seed, number).map(|text| target.try_on(text.as_bytes())) {
                    assert!(refusal.contains("help"), "{target:?}: {refusal}");
                }
            }
        }
    }
}

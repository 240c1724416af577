//! Ties a target of `src/fuzzing/` to libFuzzer.

#[macro_export]
macro_rules! target {
    ($name:ident) => {
        use skirmish::fuzzing::{Target, mutated};

        libfuzzer_sys::fuzz_target!(
            init: Target::$name.seed_corpus(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/", env!("CARGO_BIN_NAME"))),
            |input: &[u8]| drop(Target::$name.try_on(input))
        );

        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            match mutated(&data[..size], seed).filter(|text| seed % 3 > 0 && text.len() <= most) {
                Some(text) => {
                    data[..text.len()].copy_from_slice(text.as_bytes());
                    text.len()
                }
                None => libfuzzer_sys::fuzzer_mutate(data, size, most),
            }
        });
    };
}

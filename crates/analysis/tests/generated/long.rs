//! `cargo test` runs a fixed sample of the costly checks. With `SKIRMISH_LONG=1` it runs all of them.

pub fn is_wanted() -> bool {
    std::env::var_os("SKIRMISH_LONG").is_some_and(|value| !value.is_empty() && value != "0")
}

/// Returns `long` in a long run, and otherwise `quick`.
pub fn choose<T>(quick: T, long: T) -> T {
    if is_wanted() { long } else { quick }
}

/// Returns every item in a long run, and otherwise the first of each `one_in`.
pub fn sample<T>(items: impl IntoIterator<Item = T>, one_in: usize) -> Vec<T> {
    items.into_iter().step_by(choose(one_in, 1)).collect()
}

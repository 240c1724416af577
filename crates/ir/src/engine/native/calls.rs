//! The Rust functions that native code calls.

use crate::engine::{Host, RngState};
use crate::{TraceId, Ty, Val, chance};

/// Points to the `&mut dyn Host` that `Code::run` holds while the code runs.
pub type HostPointer = *mut ();

/// The most values that one trace may have. `kinds` has a bit for each.
pub const MAX_TRACE_VALUES: usize = 16;

/// A set bit of `kinds` marks a double.
pub unsafe extern "C" fn trace(host: HostPointer, id: usize, values: *const u64, count: usize, kinds: u64) {
    // SAFETY: the translator passes the pointer that it was entered with, and a stack slot of `count` words.
    let (host, words) =
        unsafe { (&mut *host.cast::<&mut dyn Host>(), std::slice::from_raw_parts(values, count)) };
    let mut values = [Val::Int(0); MAX_TRACE_VALUES];
    for (index, (value, word)) in values.iter_mut().zip(words).enumerate() {
        *value = Val::from_bits(*word, if kinds >> index & 1 == 1 { Ty::Num } else { Ty::Int });
    }
    host.trace(TraceId(id as u32), &values[..count.min(MAX_TRACE_VALUES)]);
}

pub unsafe extern "C" fn answer(host: HostPointer, question: i64, rng: *mut RngState) -> i64 {
    // SAFETY: the translator passes the pointers that it was entered with, and memory begins with the
    // generator's state.
    unsafe { (*host.cast::<&mut dyn Host>()).answer(question, &mut *rng) }
}

pub unsafe extern "C" fn choose(word: u64, weights: *const f64, count: usize) -> usize {
    // SAFETY: the translator passes the start and the length of one array.
    chance::choose(word, unsafe { std::slice::from_raw_parts(weights, count) }.iter().copied())
}

//! Where native code calls back into Rust.

use crate::engine::{Dice, Host};
use crate::{Ty, Val, chance};

/// Points to the `&mut dyn Host` that `Code::run` holds while the code runs.
pub type HostPointer = *mut ();

/// No note has more values. `kinds` has a bit for each.
pub const MOST_NOTED: usize = 16;

/// A set bit of `kinds` marks a double.
pub unsafe extern "C" fn note(host: HostPointer, id: usize, values: *const u64, count: usize, kinds: u64) {
    // SAFETY: the translator passes the pointer that it was entered with, and a stack slot of `count` words.
    let (host, words) =
        unsafe { (&mut *host.cast::<&mut dyn Host>(), std::slice::from_raw_parts(values, count)) };
    let mut values = [Val::Int(0); MOST_NOTED];
    for (at, (value, word)) in values.iter_mut().zip(words).enumerate() {
        *value = Val::from_bits(*word, if kinds >> at & 1 == 1 { Ty::Num } else { Ty::Int });
    }
    host.note(id, &values[..count.min(MOST_NOTED)]);
}

pub unsafe extern "C" fn answer(host: HostPointer, question: i64, dice: *mut Dice) -> i64 {
    // SAFETY: the translator passes the pointers that it was entered with, and memory begins with the dice.
    unsafe { (*host.cast::<&mut dyn Host>()).answer(question, &mut *dice) }
}

pub unsafe extern "C" fn choose(word: u64, weights: *const f64, count: usize) -> usize {
    // SAFETY: the translator passes the start and the length of one array.
    chance::choose(word, unsafe { std::slice::from_raw_parts(weights, count) }.iter().copied())
}

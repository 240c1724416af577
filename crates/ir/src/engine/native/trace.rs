//! Hands a trace from native code to the host.

use crate::engine::Host;
use crate::{TraceId, Ty, Val};

/// The most values that one trace may have. Their types are passed as the bits of one word.
pub const MAX_VALUES: usize = 16;

/// Bit `i` of `types` is set if word `i` is a double, and clear if it is an integer.
pub fn send(host: &mut dyn Host, id: TraceId, words: &[u64], types: u64) {
    let mut values = [Val::Int(0); MAX_VALUES];
    for (index, (value, word)) in values.iter_mut().zip(words).enumerate() {
        *value = Val::from_bits(*word, if types >> index & 1 == 1 { Ty::Num } else { Ty::Int });
    }
    host.trace(id, &values[..words.len().min(MAX_VALUES)]);
}

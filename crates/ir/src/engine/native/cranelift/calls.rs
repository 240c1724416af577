//! The Rust functions that native code calls.

use skirmish_base::number;

use crate::engine::native::trace;
use crate::engine::{Host, RngState};
use crate::{External, TraceId, chance};

/// Points to the `Caller` that `Code::run` holds while the code runs.
pub type HostPointer = *mut ();

/// The host comes first, so a pointer to this is a pointer to the host too.
#[repr(C)]
pub struct Caller<'a> {
    pub host: &'a mut dyn Host,
    pub imports: &'a Imports,
}

/// What the code needs the address of. It looks each up as it runs, so that it also works in another process.
#[derive(Clone, Copy)]
pub enum Import {
    Trace,
    Answer,
    Choose,
    Modulo,
    Pow,
    Deposit,
    CallExternal,
    /// The first argument of `CallExternal`.
    ExternalFunction,
}

/// The address of each `Import`, in their order.
pub type Imports = [usize; 8];

pub fn imports(function: &External) -> Imports {
    let addresses = [
        trace as *const (),
        answer as *const (),
        choose as *const (),
        number::modulo as *const (),
        number::pow as *const (),
        deposit(),
        external as *const (),
        function.address().cast(),
    ];
    addresses.map(|address| address.expose_provenance())
}

pub unsafe extern "C" fn trace(host: HostPointer, id: usize, values: *const u64, count: usize, types: u64) {
    // SAFETY: native code passes the host pointer that its entry was given, and a stack slot of `count` words.
    let (host, words) =
        unsafe { (&mut *host.cast::<&mut dyn Host>(), std::slice::from_raw_parts(values, count)) };
    trace::send(*host, TraceId(id as u32), words, types);
}

pub unsafe extern "C" fn answer(
    host: HostPointer,
    question: i64,
    rng: *mut RngState,
    prompt: *const u64,
    count: usize,
) -> i64 {
    // SAFETY: native code passes the pointers that it was entered with, and its memory begins with the
    // generator's state. The prompt is the start and the length of one array, which lies past that state.
    unsafe {
        (*host.cast::<&mut dyn Host>()).answer(question, std::slice::from_raw_parts(prompt, count), &mut *rng)
    }
}

pub unsafe extern "C" fn choose(random: u64, weights: *const f64, count: usize) -> usize {
    // SAFETY: native code passes the start and the length of one array.
    chance::choose(random, unsafe { std::slice::from_raw_parts(weights, count) }.iter().copied())
}

pub unsafe extern "C" fn external(function: *const crate::external::Function, a: i64, b: i64) -> i64 {
    // SAFETY: native code passes the address of its program's `External`, of which its `Code` holds a clone.
    unsafe { (*function)(a, b) }
}

/// Returns the quickest function for `Binary::Deposit` that this processor can run. Cranelift has no such operation.
fn deposit() -> *const () {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("bmi2") {
        #[target_feature(enable = "bmi2")]
        extern "C" fn with_bmi2(chosen: u64, bits: u64) -> u64 {
            std::arch::x86_64::_pdep_u64(chosen, bits)
        }
        return with_bmi2 as *const ();
    }
    crate::evaluate::deposit as *const ()
}

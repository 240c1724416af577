//! The Rust functions that the code calls. It finds them through the `Caller`, so it holds no address of its process.

use skirmish_base::number;

use super::Code;
use super::graph::Operand;
use crate::engine::native::trace::{MAX_VALUES, send};
use crate::engine::{Host, rng_of};
use crate::{ArrayId, Layout, TraceId, Ty, Val, chance};

/// Takes the bits of an instruction's two operands and the frame's outgoing words, and gives the bits of its result.
type Function = unsafe extern "sysv64" fn(*mut Caller, u64, u64, *const u64) -> u64;

/// In the order of `graph::Import`.
pub static IMPORTS: [Function; 6] = [trace, answer, choose, modulo, pow, external];

/// What `Code::run` lends to the code. The code itself reads only the first field.
#[repr(C)]
pub struct Caller<'a> {
    pub imports: &'static [Function; 6],
    pub host: &'a mut dyn Host,
    pub memory: *mut [u64],
    pub code: &'a Code,
    pub layout: &'a Layout,
}

/// Returns the operands of a call of `trace`. The second has a bit for each value that is a double, and above those their number.
pub fn trace_operands(id: TraceId, values: &[Val]) -> [Operand; 2] {
    assert!(values.len() <= MAX_VALUES);
    let types = values.iter().rev().fold(0, |later, value| later << 1 | u64::from(value.ty() == Ty::Num));
    [id.0.into(), (values.len() as u64) << MAX_VALUES | types].map(Operand::Constant)
}

/// # Safety
/// `caller` must be the one that `Code::run` made, and that call must be under way and waiting for this one.
unsafe fn parts<'a, 'b>(caller: *mut Caller<'a>) -> (&'b mut Caller<'a>, &'b mut [u64]) {
    // SAFETY: `run` borrows both for as long as the code runs, and the code touches neither during a call.
    unsafe { (&mut *caller, &mut *(*caller).memory) }
}

unsafe extern "sysv64" fn trace(caller: *mut Caller, id: u64, shape: u64, outgoing: *const u64) -> u64 {
    // SAFETY: the code passes on the caller that it was entered with, and has just written as many outgoing words as `shape` says.
    let ((caller, _), words) =
        unsafe { (parts(caller), std::slice::from_raw_parts(outgoing, (shape >> MAX_VALUES) as usize)) };
    send(caller.host, TraceId(id as u32), words, shape);
    0
}

unsafe extern "sysv64" fn answer(caller: *mut Caller, question: u64, _: u64, _: *const u64) -> u64 {
    // SAFETY: the code passes on the caller that it was entered with.
    let (caller, memory) = unsafe { parts(caller) };
    let (start, prompt) = memory.split_at_mut(caller.layout.prompt.start);
    caller.host.answer(question as i64, &prompt[..caller.layout.prompt.len()], rng_of(start)) as u64
}

unsafe extern "sysv64" fn choose(caller: *mut Caller, word: u64, array: u64, _: *const u64) -> u64 {
    // SAFETY: as in `answer`.
    let (caller, memory) = unsafe { parts(caller) };
    chance::choose(
        word,
        memory[caller.layout.of(ArrayId(array as usize))].iter().copied().map(f64::from_bits),
    ) as u64
}

extern "sysv64" fn modulo(_: *mut Caller, a: u64, b: u64, _: *const u64) -> u64 {
    number::modulo(f64::from_bits(a), f64::from_bits(b)).to_bits()
}

extern "sysv64" fn pow(_: *mut Caller, a: u64, b: u64, _: *const u64) -> u64 {
    number::pow(f64::from_bits(a), f64::from_bits(b)).to_bits()
}

unsafe extern "sysv64" fn external(caller: *mut Caller, a: u64, b: u64, _: *const u64) -> u64 {
    // SAFETY: as in `answer`.
    let (caller, _) = unsafe { parts(caller) };
    caller.code.external.call(a as i64, b as i64) as u64
}

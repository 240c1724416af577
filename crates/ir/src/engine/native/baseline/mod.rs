//! Compiles bytecode to x86-64 machine code, with a fixed template for each instruction. It needs no passes and
//! no allocation of registers, so it serves the runs that are too short to repay optimizing.

mod templates;
mod x86;

use self::templates::{Helpers, RESULT_REGISTERS};
use super::CodeMemory;
use crate::engine::Host;
use crate::engine::bytecode::Bytecode;
use crate::engine::runtime::{Frames, Runtime};
use crate::verify::{MAX_WORDS, recursive_functions, verify_stack};
use crate::{EntryId, Exit, Layout, Program};

type Entry = unsafe extern "sysv64" fn(registers: *mut u64, memory: *mut u64, context: *mut Context) -> u32;

/// The stack that a call takes: its return address, and a word that keeps the stack aligned.
const CALL_BYTES: usize = 16;

pub struct Code {
    _memory: CodeMemory,
    entries: Vec<Entry>,
    memory_words: usize,
    bytecode: Bytecode,
}

/// What the helpers need. The machine code writes through the same two pointers.
struct Context<'a> {
    runtime: Runtime<'a>,
    registers: *mut [u64],
    memory: *mut [u64],
}

/// # Safety
/// `context` must be the one that `Code::run` made, and that call must be under way and waiting for this one.
unsafe fn parts<'a, 'b>(context: *mut Context<'a>) -> (&'b mut Runtime<'a>, &'b mut [u64], &'b mut [u64]) {
    // SAFETY: `run` borrows all three for as long as the code runs, and the code touches none of them during a helper.
    unsafe { (&mut (*context).runtime, &mut *(*context).registers, &mut *(*context).memory) }
}

unsafe extern "sysv64" fn perform(context: *mut Context, position: usize) {
    // SAFETY: the code passes on the context that it was entered with.
    let (runtime, registers, memory) = unsafe { parts(context) };
    runtime.perform(runtime.code.instructions[position], registers, memory);
}

unsafe extern "sysv64" fn enter(context: *mut Context, position: usize) {
    // SAFETY: as in `perform`.
    let (runtime, registers, _) = unsafe { parts(context) };
    runtime.enter(runtime.code.instructions[position], registers);
}

unsafe extern "sysv64" fn leave(context: *mut Context, position: usize, first: u64, second: u64) {
    // SAFETY: as in `perform`.
    let (runtime, registers, _) = unsafe { parts(context) };
    runtime.leave(runtime.code.instructions[position], &[first, second], registers);
}

impl Code {
    pub fn is_supported() -> bool {
        is_x86_feature_detected!("sse4.1")
            && is_x86_feature_detected!("popcnt")
            && is_x86_feature_detected!("bmi1")
    }

    /// The error gives the bytecode back, for the interpreter.
    pub fn compile(program: &Program, layout: &Layout, bytecode: Bytecode) -> Result<Code, Bytecode> {
        let memory_words = layout.start.len();
        let fits = Code::is_supported()
            && memory_words.max(bytecode.registers.len()) < MAX_WORDS
            && program.functions.iter().all(|function| function.results.len() <= RESULT_REGISTERS.len())
            && verify_stack(program, &vec![CALL_BYTES; program.functions.len()]).is_ok();
        if !fits {
            return Err(bytecode);
        }
        let helpers = Helpers {
            perform: perform as *const () as usize,
            enter: enter as *const () as usize,
            leave: leave as *const () as usize,
        };
        let entries = Vec::from_iter(program.entries.iter().map(|entry| entry.0));
        let (bytes, offsets) =
            templates::compile(&bytecode, memory_words, &recursive_functions(program), &helpers, &entries);
        let Ok((memory, start)) = CodeMemory::with_bytes(&bytes) else { return Err(bytecode) };
        // SAFETY: each offset is that of an entry's prologue in `bytes`, which has the signature of `Entry`.
        let entry = |offset| unsafe { std::mem::transmute::<*const u8, Entry>(start.add(offset)) };
        Ok(Code {
            _memory: memory,
            entries: offsets.into_iter().map(entry).collect(),
            memory_words,
            bytecode,
        })
    }

    pub fn run(
        &self,
        entry: EntryId,
        layout: &Layout,
        memory: &mut [u64],
        frames: &mut Frames,
        host: &mut dyn Host,
    ) -> Exit {
        let (runtime, registers) = Runtime::new(&self.bytecode, layout, frames, host);
        assert!(memory.len() == self.memory_words && registers.len() == self.bytecode.registers.len());
        let mut context = Context { runtime, registers, memory };
        // SAFETY: the code lives as long as `self`. Whatever the program:
        // - It reaches memory only through the operands that `Compiler::register`, `cell` and `indexed_cell` give. These
        //   assert that the word, or each that a masked index can reach, lies within the lengths that are asserted above.
        // - It jumps only within a function, as `Compiler::jump` asserts, and each function ends in a return. It calls
        //   only its own functions and the three helpers, with the stack aligned.
        // - A call takes `CALL_BYTES` of the stack, and `verify_stack` saw that the deepest fit. Each call writes to the
        //   stack, so none can pass the guard page.
        Exit(unsafe {
            self.entries[entry.0](context.registers.cast(), context.memory.cast(), &raw mut context)
        })
    }
}

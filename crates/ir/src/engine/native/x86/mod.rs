//! Compiles an optimized program to x86-64 machine code, and enters it.
//!
//! Unlike Cranelift, it knows how often each block runs, keeps the memory's address and the generator in registers throughout, and
//! uses a cell of the state in place where that is cheaper than a register. It also takes a fraction of the time.

mod allocation;
mod assembler;
mod calls;
mod draws;
mod frame;
mod graph;
mod instructions;
mod liveness;
mod operations;
mod order;
mod selection;
mod sinking;

use assembler::Assembler;
use calls::Caller;
use graph::Region;
use serde::{Deserialize, Serialize};

use super::CodeMemory;
use crate::engine::Host;
use crate::verify::verify_stack;
use crate::{Array, EntryId, Exit, External, FunctionId, Layout, Program, Purpose, Stmt};

type Entry = unsafe extern "sysv64" fn(memory: *mut u64, caller: *mut Caller) -> u32;

/// Code that can run at any address.
#[derive(Serialize, Deserialize)]
pub struct MachineCode {
    bytes: Vec<u8>,
    /// The offset of each entry.
    entries: Vec<usize>,
}

pub struct Code {
    _memory: CodeMemory,
    external: External,
    entries: Vec<Entry>,
    memory_words: usize,
}

pub fn is_supported() -> bool {
    is_x86_feature_detected!("avx")
        && is_x86_feature_detected!("popcnt")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
}

/// Returns a bound on an array's cells, taken as unsigned.
fn largest_cell(array: &Array) -> u64 {
    match array.purpose {
        Purpose::Table => array.start.iter().filter_map(|cell| cell.bits()).max().unwrap_or(0),
        _ => u64::MAX,
    }
}

/// The program must have passed `verify`.
pub fn compile(program: &Program, layout: &Layout) -> Result<MachineCode, String> {
    if program.count(|stmt| matches!(stmt, Stmt::Call { function, .. } if program.entries.contains(function)))
        > 0
    {
        return Err("it calls one of its own entries".into());
    }
    let largest_cells = Vec::from_iter(program.arrays.iter().map(largest_cell));
    let is_table =
        |region| matches!(region, Region::Array(array) if program.arrays[array.0].purpose == Purpose::Table);
    let mut code = Assembler::default();
    let functions = program.functions.iter().map(|_| code.label()).collect();
    let shared = frame::Shared { layout, functions, leave: code.label() };
    shared.write_leave(&mut code);
    let mut frames = Vec::new();
    for (id, function) in program.functions.iter().enumerate() {
        let mut graph = selection::select(function, program, &largest_cells);
        sinking::sink(&mut graph, is_table);
        let liveness::Liveness { lifetimes, kept_over_calls, positions } =
            liveness::analyze(&mut graph, is_table);
        let allocation = allocation::allocate(&graph, lifetimes, positions);
        let is_entry = program.entries.contains(&FunctionId(id));
        code.bind(shared.functions[id]);
        if is_entry {
            shared.write_enter(&mut code);
        }
        frames.push(frame::write_function(
            (&graph, &allocation, kept_over_calls),
            is_entry,
            &shared,
            &mut code,
        ));
    }
    verify_stack(program, &frames)?;
    let (bytes, entries) =
        code.finish(&Vec::from_iter(program.entries.iter().map(|entry| shared.functions[entry.0])));
    Ok(MachineCode { bytes, entries })
}

impl Code {
    /// `code` must be what `compile` gave for a program with this layout.
    pub fn load(code: &MachineCode, external: &External, layout: &Layout) -> Result<Code, String> {
        let (memory, start) = CodeMemory::with_bytes(&code.bytes).map_err(|error| error.to_string())?;
        // SAFETY: each offset is that of a `write_enter` in the code, which has the signature of `Entry`.
        let entry = |offset: &usize| unsafe { std::mem::transmute::<*const u8, Entry>(start.add(*offset)) };
        let entries = code.entries.iter().map(entry).collect();
        Ok(Code { _memory: memory, external: external.clone(), entries, memory_words: layout.start.len() })
    }

    #[inline]
    pub fn run(&self, entry: EntryId, layout: &Layout, memory: &mut [u64], host: &mut dyn Host) -> Exit {
        assert_eq!(memory.len(), self.memory_words);
        let mut caller = Caller { imports: &calls::IMPORTS, host, memory, code: self, layout };
        // SAFETY: the code lives as long as `self`, and `is_supported` saw that the processor has its instructions. The IR has no
        // pointers, so whatever the scenario:
        // - The code reaches memory only at the generator's state, at `Layout::native`, and through `Selector::cell`. That masks an
        //   index to its array's length, unless `Temp::largest` shows that it fits. `verify` saw that each array lies in `memory`,
        //   and that no table is written, on whose cells some of those bounds rest. `Machine::cells_mut` refuses a table too.
        // - It calls only `calls::IMPORTS` and its own functions. `verify` saw that each call fits its function, so the words that they
        //   share lie in the caller's frame. A jump table's index is cut to the table.
        // - `verify_stack` saw that its deepest calls fit `limits::RECURSION_BYTES`. On a smaller stack it still could not pass the
        //   guard page, since large frames are probed. A stop drops only frames of its own, since it never happens within a call of Rust.
        // - Code from the cache is a copy of code of which all this was shown. It was kept with its arrays and a checksum, under a key
        //   for this compiler and this processor, in a store that only the user can write.
        Exit(unsafe { self.entries[entry.0](caller.memory.cast(), &raw mut caller) })
    }
}

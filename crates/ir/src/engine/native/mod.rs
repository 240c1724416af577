//! Compiles a program to machine code, and enters it: with our own compiler on a recent x86-64 processor, and with
//! Cranelift on any other.

#[cfg(target_arch = "x86_64")]
pub mod baseline;
pub mod cache;
mod cranelift;
mod trace;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::Mutex;

pub use cranelift::compile_for;
use cranelift_jit::JITModule;
use serde::{Deserialize, Serialize};
use skirmish_base::limits::NATIVE_OPERATIONS;
use skirmish_base::number::grouped;

use super::{Host, OptLevel};
use crate::verify::verify;
use crate::{EntryId, Exit, Layout, Program};

pub enum Code {
    Cranelift(cranelift::Code),
    #[cfg(target_arch = "x86_64")]
    X86(x86::Code),
}

/// Machine code that can be loaded in another process.
#[derive(Serialize, Deserialize)]
pub enum StoredCode {
    Cranelift(Vec<cranelift::FunctionCode>),
    #[cfg(target_arch = "x86_64")]
    X86(x86::MachineCode),
}

fn check(program: &Program, layout: &Layout) -> Result<(), String> {
    verify(program, layout)?;
    if program.count(|_| true) > NATIVE_OPERATIONS {
        return Err(format!(
            "the program passes its limit of {} operations",
            grouped(NATIVE_OPERATIONS as u64)
        ));
    }
    Ok(())
}

impl Code {
    /// Also returns the code in the form that `load` takes, if it has one.
    pub fn compile(
        program: &Program,
        layout: &Layout,
        opt_level: OptLevel,
    ) -> Result<(Code, Option<StoredCode>), String> {
        #[cfg(target_arch = "x86_64")]
        if x86::is_supported() {
            check(program, layout)?;
            let code = x86::compile(program, layout)?;
            return Ok((
                Code::X86(x86::Code::load(&code, &program.external, layout)?),
                Some(StoredCode::X86(code)),
            ));
        }
        Code::compile_with_cranelift(program, layout, opt_level)
    }

    pub fn compile_with_cranelift(
        program: &Program,
        layout: &Layout,
        opt_level: OptLevel,
    ) -> Result<(Code, Option<StoredCode>), String> {
        check(program, layout)?;
        let (code, functions) = cranelift::Code::compile(program, layout, opt_level)?;
        Ok((Code::Cranelift(code), functions.map(StoredCode::Cranelift)))
    }

    /// Loads the code that `compile` gave for a program with these arrays, on this kind of processor.
    pub fn load(stored: &StoredCode, program: &Program, layout: &Layout) -> Option<Code> {
        match stored {
            StoredCode::Cranelift(functions) => {
                cranelift::Code::load(functions, program, layout).map(Code::Cranelift)
            }
            #[cfg(target_arch = "x86_64")]
            StoredCode::X86(code) => x86::Code::load(code, &program.external, layout).ok().map(Code::X86),
        }
    }

    #[inline]
    pub fn run(&self, entry: EntryId, _layout: &Layout, memory: &mut [u64], host: &mut dyn Host) -> Exit {
        match self {
            Code::Cranelift(code) => code.run(entry, memory, host),
            #[cfg(target_arch = "x86_64")]
            Code::X86(code) => code.run(entry, _layout, memory, host),
        }
    }
}

/// Frees the machine code of whatever owns it. The mutex makes that shareable between threads, and is never locked.
struct CodeMemory(Mutex<Option<JITModule>>);

impl CodeMemory {
    fn new(module: JITModule) -> CodeMemory {
        CodeMemory(Mutex::new(Some(module)))
    }

    /// Puts machine code in memory that can be executed, and returns its address.
    #[cfg(target_arch = "x86_64")]
    fn with_bytes(bytes: &[u8]) -> Result<(CodeMemory, *const u8), Box<dyn std::error::Error>> {
        use cranelift_module::Module;
        const ALIGNMENT: u64 = 64;
        let mut module =
            cranelift::new_module(cranelift_native::builder()?, bytes.len(), OptLevel::Baseline)?;
        let id = module.declare_anonymous_function(&module.make_signature())?;
        module.define_function_bytes(id, ALIGNMENT, bytes, &[])?;
        module.finalize_definitions()?;
        let start = module.get_finalized_function(id);
        Ok((CodeMemory::new(module), start))
    }
}

impl Drop for CodeMemory {
    fn drop(&mut self) {
        if let Some(module) = self.0.get_mut().ok().and_then(Option::take) {
            // SAFETY: the code is entered only through a `run` that borrows its owner, so none is running.
            unsafe { module.free_memory() }
        }
    }
}

#[cfg(test)]
mod tests;

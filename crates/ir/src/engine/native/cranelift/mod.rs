//! Compiles a program to machine code with Cranelift, and enters it.

mod calls;
mod draws;
mod function;
mod operations;
mod stored;

use calls::{Caller, HostPointer, Imports};
use cranelift_codegen::ir::{AbiParam, Signature, types};
use cranelift_codegen::isa::{self, CallConv};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, ModuleReloc, default_libcall_names};
use function::ModuleContext;
pub use stored::FunctionCode;

use super::CodeMemory;
use crate::engine::{Host, OptLevel};
use crate::verify::verify_stack;
use crate::{EntryId, Exit, Function, Layout, Program, Ty};

type Entry = unsafe extern "C" fn(memory: *mut u64, host: HostPointer) -> u64;

/// The arena reserves address space, not memory. All functions share it, so that relative calls stay in
/// range.
const ARENA_BYTES_PER_STATEMENT: usize = 512;
const ARENA_BASE_BYTES: usize = 1 << 20;
/// The stack that a call takes beyond its frame: the return address, the frame pointer and two arguments.
const CALL_BYTES: usize = 32;

pub struct Code {
    _memory: CodeMemory,
    /// Keeps the external function alive, because its address is among the imports.
    _external: crate::External,
    imports: Imports,
    entries: Vec<Entry>,
    memory_words: usize,
}

fn machine_type(ty: Ty) -> types::Type {
    match ty {
        Ty::Int => types::I64,
        Ty::Num => types::F64,
    }
}

/// Pointers to the memory and the host precede a function's parameters, and the exit code precedes its
/// results.
fn signature(function: &Function, convention: CallConv) -> Signature {
    let parameters = [Ty::Int, Ty::Int].into_iter().chain(function.parameters.iter().map(|value| value.ty()));
    let results = [Ty::Int].into_iter().chain(function.results.iter().copied());
    let abi = |ty| AbiParam::new(machine_type(ty));
    Signature {
        params: parameters.map(abi).collect(),
        returns: results.map(abi).collect(),
        call_conv: convention,
    }
}

pub fn target(
    processor: isa::Builder,
    opt_level: OptLevel,
) -> Result<isa::OwnedTargetIsa, Box<dyn std::error::Error>> {
    let mut flags = settings::builder();
    let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
    for (flag, value) in [
        ("opt_level", if opt_level == OptLevel::Full { "speed" } else { "none" }),
        ("unwind_info", "false"),
        ("enable_verifier", verifies),
        ("use_colocated_libcalls", "false"),
        ("is_pic", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(flag, value)?;
    }
    let isa = processor.finish(settings::Flags::new(flags))?;
    if isa.pointer_type() != types::I64 {
        return Err("it needs a 64-bit processor".into());
    }
    Ok(isa)
}

pub fn new_module(
    processor: isa::Builder,
    code_bytes: usize,
    opt_level: OptLevel,
) -> Result<JITModule, Box<dyn std::error::Error>> {
    let mut builder = JITBuilder::with_isa(target(processor, opt_level)?, default_libcall_names());
    builder.memory_provider(Box::new(ArenaMemoryProvider::new_with_size(ARENA_BASE_BYTES + code_bytes)?));
    Ok(JITModule::new(builder))
}

/// Compiles each function. `kept` is given a copy of each one's code, or `None` if that cannot be kept.
fn define(
    module: &mut JITModule,
    program: &Program,
    layout: &Layout,
    kept: &mut Vec<Option<FunctionCode>>,
) -> Result<Vec<FuncId>, Box<dyn std::error::Error>> {
    let signatures: Vec<_> = (program.functions.iter().enumerate())
        .map(|(id, function)| {
            let is_entry = program.entries.iter().any(|entry| entry.0 == id);
            // The tail convention returns several values in registers on every platform.
            signature(function, if is_entry { module.isa().default_call_conv() } else { CallConv::Tail })
        })
        .collect();
    let mut ids = Vec::new();
    for signature in &signatures {
        ids.push(module.declare_anonymous_function(signature)?);
    }
    let shared = ModuleContext::new(program, layout, &ids);
    let mut frames = Vec::new();
    let mut context = module.make_context();
    let mut builder_context = FunctionBuilderContext::new();
    for ((function, id), signature) in program.functions.iter().zip(&ids).zip(signatures) {
        context.func.signature = signature;
        function::translate(function, &shared, module, &mut context.func, &mut builder_context);
        module.define_function(*id, &mut context).map_err(|error| format!("{error:?}"))?;
        let code = context.compiled_code().ok_or("no code")?;
        let relocation = |reloc| ModuleReloc::from_mach_reloc(reloc, &context.func, *id);
        kept.push(FunctionCode::new(code, code.buffer.relocs().iter().map(relocation)));
        let frame = code.buffer.frame_layout().ok_or("no frame")?;
        frames.push(frame.frame_to_fp_offset as usize + CALL_BYTES + 8 * function.parameters.len());
        module.clear_context(&mut context);
    }
    verify_stack(program, &frames)?;
    Ok(ids)
}

/// Compiles for another machine, such as `aarch64-apple-darwin`, and throws the code away.
pub fn compile_for(
    target: &str,
    program: &Program,
    opt_level: OptLevel,
) -> Result<(), Box<dyn std::error::Error>> {
    let mut module = new_module(
        isa::lookup_by_name(target)?,
        program.count(|_| true) * ARENA_BYTES_PER_STATEMENT,
        opt_level,
    )?;
    define(&mut module, program, &Layout::new(program), &mut Vec::new()).map(drop)
}

impl Code {
    /// The program must have passed `verify`. Also returns the code in the form that `load` takes, if it has one.
    pub fn compile(
        program: &Program,
        layout: &Layout,
        opt_level: OptLevel,
    ) -> Result<(Code, Option<Vec<FunctionCode>>), String> {
        let statements = program.count(|_| true);
        let mut module =
            new_module(cranelift_native::builder()?, statements * ARENA_BYTES_PER_STATEMENT, opt_level)
                .map_err(|error| error.to_string())?;
        let mut kept = Vec::new();
        let ids = define(&mut module, program, layout, &mut kept).map_err(|error| error.to_string())?;
        Ok((Code::link(module, &ids, program, layout)?, kept.into_iter().collect()))
    }

    /// Loads the code that `compile` gave for a program with these arrays, on this kind of processor.
    pub fn load(functions: &[FunctionCode], program: &Program, layout: &Layout) -> Option<Code> {
        let bytes = functions.iter().map(|function| function.bytes.len() + function.alignment as usize).sum();
        let mut module = new_module(cranelift_native::builder().ok()?, bytes, OptLevel::Quick).ok()?;
        // Linking does not look at a function's signature.
        let unused = module.make_signature();
        let ids = functions.iter().map(|_| module.declare_anonymous_function(&unused).ok());
        let ids = ids.collect::<Option<Vec<_>>>()?;
        for (id, function) in ids.iter().zip(functions) {
            module
                .define_function_bytes(*id, function.alignment, &function.bytes, &function.relocations())
                .ok()?;
        }
        Code::link(module, &ids, program, layout).ok()
    }

    fn link(
        mut module: JITModule,
        ids: &[FuncId],
        program: &Program,
        layout: &Layout,
    ) -> Result<Code, String> {
        module.finalize_definitions().map_err(|error| error.to_string())?;
        // SAFETY: `verify` saw that an entry takes and gives nothing of its own, so `signature` made it an
        // `Entry`, in the platform's C convention.
        let entry =
            |id| unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
        let entries = program.entries.iter().map(|function| entry(ids[function.0])).collect();
        Ok(Code {
            _memory: CodeMemory::new(module),
            _external: program.external.clone(),
            imports: calls::imports(&program.external),
            entries,
            memory_words: layout.start.len(),
        })
    }

    #[inline]
    pub fn run(&self, entry: EntryId, memory: &mut [u64], host: &mut dyn Host) -> Exit {
        let mut caller = Caller { host, imports: &self.imports };
        assert_eq!(memory.len(), self.memory_words);
        // SAFETY: the code lives as long as `self`. The IR has no pointers, so whatever the scenario:
        // - The code reaches memory only at the generator's state, through `Translator::address`, which masks
        //   every index to its array's length, and by handing one whole array to `calls`. `verify`
        //   saw that the length of each array in use is a power of two, and that it lies in `memory`.
        // - It calls only `calls` and `number`, and its own functions, which `verify` saw to fit each call.
        //   It passes `caller` back unchanged. A jump table's index is cut to the table.
        // - `verify_stack` saw that its deepest calls fit `limits::RECURSION_BYTES`. On a smaller stack it still
        //   could not pass the guard page, since large frames are probed.
        // - Loaded code is a copy of code of which all this was shown. It was kept with its arrays and a checksum, under
        //   a key for this compiler and this processor, in a store that only the user can write.
        Exit(unsafe { self.entries[entry.0](memory.as_mut_ptr(), (&raw mut caller).cast()) } as u32)
    }
}

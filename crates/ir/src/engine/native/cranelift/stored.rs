//! A function's machine code in a form that can be loaded again.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::binemit::Reloc;
use cranelift_module::{ModuleReloc, ModuleRelocTarget};
use serde::{Deserialize, Serialize};

/// Code that needs any other kind of relocation is not kept.
const CALLS: [Reloc; 2] = [Reloc::X86CallPCRel4, Reloc::Arm64Call];

/// A call of another of the program's functions, whose address is filled in when the code is loaded.
#[derive(Serialize, Deserialize)]
struct Call {
    offset: u32,
    /// A position in `CALLS`.
    kind: usize,
    function: u32,
    addend: i64,
}

#[derive(Serialize, Deserialize)]
pub struct FunctionCode {
    pub alignment: u64,
    pub bytes: Vec<u8>,
    calls: Vec<Call>,
}

impl FunctionCode {
    pub fn new(code: &CompiledCode, relocations: impl Iterator<Item = ModuleReloc>) -> Option<FunctionCode> {
        let call = |ModuleReloc { offset, kind, name, addend }| {
            let ModuleRelocTarget::User { namespace: 0, index } = name else { return None };
            Some(Call { offset, kind: CALLS.iter().position(|call| *call == kind)?, function: index, addend })
        };
        Some(FunctionCode {
            alignment: code.buffer.alignment.into(),
            bytes: code.code_buffer().to_vec(),
            calls: relocations.map(call).collect::<Option<_>>()?,
        })
    }

    pub fn relocations(&self) -> Vec<ModuleReloc> {
        let relocation = |&Call { offset, kind, function, addend }| ModuleReloc {
            offset,
            kind: CALLS[kind],
            name: ModuleRelocTarget::user(0, function),
            addend,
        };
        self.calls.iter().map(relocation).collect()
    }
}

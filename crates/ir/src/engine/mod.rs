//! The engines that run programs. None allocates or handles a string during a sampled battle.

mod bytecode;
pub mod exact;
mod interpreter;
#[cfg(feature = "native")]
mod native;
#[cfg(feature = "native")]
pub(crate) mod profiling;
mod runtime;

use std::sync::{Arc, Mutex};

#[cfg(feature = "native")]
pub use native::compile_for;
use skirmish_base::monitor::CodeStore;

pub use crate::chance::RngState;
use crate::{ArrayId, EntryId, Exit, Layout, Program, Purpose, TraceId, Ty, Val, WordTransfer};

/// Receives a running program's traces, and answers its questions.
pub trait Host {
    fn trace(&mut self, _id: TraceId, _values: &[Val]) {}

    /// `prompt` has the cells of the program's prompt. The host may also replace the generator's state.
    fn answer(&mut self, _question: i64, _prompt: &[u64], _rng: &mut RngState) -> i64 {
        -1
    }
}

/// A host for programs that have no traces and ask no questions.
pub struct NullHost;

impl Host for NullHost {}

/// Answers a question of the profiling run, given the prompt and a random word.
pub type ProfilingAnswer<'a> = &'a dyn Fn(i64, &[u64], u64) -> i64;

/// How much time goes into making native code fast. It never changes a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OptLevel {
    /// Runs no pass, and writes a fixed piece of machine code for each instruction.
    Baseline,
    /// Skips the profiling runs and the passes that need them.
    Quick,
    Full,
}

/// What native code may assume, at the risk of stopping with `ASSUMPTION_FAILED`. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub enum Speculation {
    None,
    /// Whole numbers that can grow stay small, and the program's own shortcuts hold. See `Builder::is_speculating`.
    Likely,
    /// The amounts that are tallied are smaller still, and the host gives whole numbers for state that would otherwise be whole.
    Hopeful,
}

enum Backend {
    /// Holds the number of instructions after which a call stops.
    Interpreter(bytecode::Bytecode, u64),
    #[cfg(feature = "native")]
    Native(Box<native::Code>, OptLevel),
    #[cfg(all(feature = "native", target_arch = "x86_64"))]
    Baseline(Box<native::baseline::Code>),
}

/// A program that is ready to run, on any number of threads.
pub struct Engine {
    program: Program,
    layout: Layout,
    backend: Backend,
    /// Those of the machines that have been dropped. A large program has many more registers than a few battles touch, so a
    /// new machine saves much by not setting them again.
    spare_frames: Mutex<Vec<runtime::Frames>>,
}

impl Engine {
    fn new(program: Program, layout: Layout, backend: Backend) -> Engine {
        Engine { program, layout, backend, spare_frames: Mutex::default() }
    }

    pub fn interpreter(program: Program) -> Engine {
        Engine::interpreter_with_limit(program, u64::MAX)
    }

    /// A call that runs more than `instructions` instructions stops with `ASSUMPTION_FAILED`.
    pub fn interpreter_with_limit(mut program: Program, instructions: u64) -> Engine {
        let layout = Layout::new(&program);
        let backend = Backend::Interpreter(bytecode::assemble(&mut program, &layout), instructions);
        Engine::new(program, layout, backend)
    }

    /// Returns whether this build and this processor have the baseline compiler.
    pub fn has_baseline() -> bool {
        cfg_select! {
            all(feature = "native", target_arch = "x86_64") => { native::baseline::Code::is_supported() }
            _ => { false }
        }
    }

    /// Moves an interpreted program to the baseline compiler's code, if that can take it.
    pub fn with_baseline(self) -> Engine {
        let backend = match self.backend {
            #[cfg(all(feature = "native", target_arch = "x86_64"))]
            Backend::Interpreter(code, limit) => {
                match native::baseline::Code::compile(&self.program, &self.layout, code) {
                    Ok(compiled) => Backend::Baseline(Box::new(compiled)),
                    Err(code) => Backend::Interpreter(code, limit),
                }
            }
            other => other,
        };
        Engine::new(self.program, self.layout, backend)
    }

    /// Optimizes and compiles a program. At `OptLevel::Full` the
    /// first entry is profiled, and `answer` replies to each question that it asks. The error says why
    /// native code cannot be used. If the code is found in `store`, the engine's program has no functions.
    #[cfg(feature = "native")]
    pub fn native(
        program: Program,
        opt_level: OptLevel,
        speculation: Speculation,
        answer: ProfilingAnswer,
        store: Option<&dyn CodeStore>,
    ) -> Result<Engine, String> {
        use native::cache::{self, Entry};

        use crate::passes::{optimize, optimize_with_profile};
        let engine =
            |program, layout, code| Engine::new(program, layout, Backend::Native(Box::new(code), opt_level));
        let cache = store.and_then(|store| Some((store, cache::key(&program, opt_level, speculation)?)));
        if let Some(entry) = cache.as_ref().and_then(|(store, key)| Entry::decode(key, &store.cached(key)?)) {
            let (program, stored) = entry.into_parts(program.external.clone());
            let layout = Layout::shortest_first(&program);
            if let Some(code) = native::Code::load(&stored, &program, &layout) {
                return Ok(engine(program, layout, code));
            }
        }
        let mut program = optimize(program, speculation);
        if opt_level == OptLevel::Full {
            program =
                optimize_with_profile(program, |program, profiler| profiling::run(program, profiler, answer));
        }
        let layout = Layout::shortest_first(&program);
        let (code, stored) = native::Code::compile(&program, &layout, opt_level)?;
        if let Some(((store, key), stored)) = cache.zip(stored)
            && let Some(bytes) = Entry::new(&program, stored).encode(&key)
        {
            store.cache(&key, &bytes);
        }
        Ok(engine(program, layout, code))
    }

    /// Compiles an optimized program with Cranelift, so that tests can run what only other processors would.
    #[cfg(feature = "native")]
    pub fn cranelift(program: Program, opt_level: OptLevel) -> Result<Engine, String> {
        let layout = Layout::new(&program);
        let (code, _) = native::Code::compile_with_cranelift(&program, &layout, opt_level)?;
        Ok(Engine::new(program, layout, Backend::Native(Box::new(code), opt_level)))
    }

    #[cfg(not(feature = "native"))]
    pub fn native(
        _: Program,
        _: OptLevel,
        _: Speculation,
        _: ProfilingAnswer,
        _: Option<&dyn CodeStore>,
    ) -> Result<Engine, String> {
        Err("this copy of skirmish was built without it".into())
    }

    /// Returns `None` for the interpreter.
    pub fn compiled_with(&self) -> Option<OptLevel> {
        match self.backend {
            Backend::Interpreter(..) => None,
            #[cfg(feature = "native")]
            Backend::Native(_, opt_level) => Some(opt_level),
            #[cfg(all(feature = "native", target_arch = "x86_64"))]
            Backend::Baseline(_) => Some(OptLevel::Baseline),
        }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }
}

/// One thread's memory for an engine.
pub struct Machine {
    engine: Arc<Engine>,
    memory: Vec<u64>,
    frames: runtime::Frames,
}

/// The position of an array's first cell. It is valid for every machine of one engine.
#[derive(Clone, Copy)]
pub struct Address(usize);

/// A copy of a battle's state, with its generator, taken between two calls.
#[derive(Default)]
pub struct Snapshot(Vec<u64>);

impl Machine {
    pub fn new(engine: &Arc<Engine>) -> Machine {
        Machine::with_memory(engine, engine.layout.start.clone())
    }

    fn with_memory(engine: &Arc<Engine>, memory: Vec<u64>) -> Machine {
        let frames = engine.spare_frames.lock().ok().and_then(|mut spare| spare.pop()).unwrap_or_default();
        Machine { engine: engine.clone(), memory, frames }
    }

    /// Returns a machine with the same engine and a copy of the memory, inputs included.
    pub fn duplicate(&self) -> Machine {
        Machine::with_memory(&self.engine, self.memory.clone())
    }

    pub fn is_for(&self, engine: &Arc<Engine>) -> bool {
        Arc::ptr_eq(&self.engine, engine)
    }

    #[inline(always)]
    pub fn begin_battle(&mut self, rng: RngState) {
        let Layout { state, start, .. } = &self.engine.layout;
        self.memory[Layout::RNG].copy_from_slice(&rng);
        // The wide, unaligned stores of `memcpy` can cost a sixth of a short battle.
        if *state == Layout::SHORT_STATE {
            self.memory[Layout::SHORT_STATE].copy_from_slice(&start[Layout::SHORT_STATE]);
        } else {
            self.memory[state.clone()].copy_from_slice(&start[state.clone()]);
        }
    }

    #[inline(always)]
    pub fn run(&mut self, entry: EntryId, host: &mut dyn Host) -> Exit {
        let Engine { program, layout, backend, .. } = &*self.engine;
        match backend {
            Backend::Interpreter(code, limit) => interpreter::run(
                code,
                layout,
                *limit,
                program.entries[entry.0],
                &mut self.memory,
                &mut self.frames,
                host,
            ),
            #[cfg(feature = "native")]
            Backend::Native(code, _) => code.run(entry, layout, &mut self.memory, host),
            #[cfg(all(feature = "native", target_arch = "x86_64"))]
            Backend::Baseline(code) => code.run(entry, layout, &mut self.memory, &mut self.frames, host),
        }
    }

    #[inline]
    pub fn cells(&self, array: ArrayId) -> &[u64] {
        &self.memory[self.engine.layout.of(array)]
    }

    pub fn address(&self, array: ArrayId) -> Address {
        Address(self.engine.layout.of(array).start)
    }

    #[inline]
    pub fn word(&self, address: Address) -> u64 {
        self.memory[address.0]
    }

    /// Panics for a table, since native code relies on what those hold.
    pub fn cells_mut(&mut self, array: ArrayId) -> &mut [u64] {
        assert!(!matches!(self.engine.program.arrays[array.0].purpose, Purpose::Table));
        &mut self.memory[self.engine.layout.of(array)]
    }

    pub fn clear_tallies(&mut self) {
        let Engine { program, layout, .. } = &*self.engine;
        let tallies = program.arrays.iter().enumerate().filter(|(_, array)| array.purpose == Purpose::Tally);
        tallies.for_each(|(id, _)| self.memory[layout.of(ArrayId(id))].fill(0));
    }

    /// Applies the program's transfers. Call it exactly once between clearing the tallies and reading them.
    pub fn apply_transfers(&mut self) {
        let [to_integers, to_doubles] = &self.engine.layout.transfers;
        let memory = &mut self.memory[..];
        for &WordTransfer { from, to, factor } in to_integers {
            memory[to] = memory[to].wrapping_add(memory[from].wrapping_mul(factor as u64));
        }
        for &WordTransfer { from, to, factor } in to_doubles {
            let amount = (memory[from] as i64).wrapping_mul(factor);
            memory[to] = (f64::from_bits(memory[to]) + amount as f64).to_bits();
        }
    }

    /// `value` must be one of those that the input was declared with.
    pub fn set_input(&mut self, input: ArrayId, value: f64) {
        self.cells_mut(input)[0] = match self.engine.program.arrays[input.0].ty {
            Ty::Int => value as i64 as u64,
            Ty::Num => value.to_bits(),
        };
    }

    #[cfg(feature = "native")]
    pub(crate) fn rng(&mut self) -> RngState {
        *rng_of(&mut self.memory)
    }

    pub fn save(&self, snapshot: &mut Snapshot) {
        self.memory[..self.engine.layout.state.end].clone_into(&mut snapshot.0);
    }

    /// The snapshot must come from a machine of the same engine.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.memory[..snapshot.0.len()].copy_from_slice(&snapshot.0);
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        if let Ok(mut spare) = self.engine.spare_frames.lock()
            && self.frames.is_used()
        {
            spare.push(std::mem::take(&mut self.frames));
        }
    }
}

/// Returns the generator's state, which lies at the start of every machine's memory.
fn rng_of(memory: &mut [u64]) -> &mut RngState {
    memory.first_chunk_mut().expect("every layout begins with the generator's state")
}

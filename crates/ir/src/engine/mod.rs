//! Runs programs. It never allocates or sees a string in a sampled battle.

pub mod exact;
mod interpreter;
#[cfg(feature = "native")]
mod native;
#[cfg(feature = "native")]
mod rehearsal;

use std::sync::Arc;

#[cfg(feature = "native")]
pub use native::compile_for;

use crate::{ArrayId, Exit, Layout, Program, Purpose, Ty, Val, WordTransfer};

/// The state of xoshiro256++.
pub type Dice = [u64; 4];

/// What a program can tell and ask while it runs.
pub trait Host {
    fn note(&mut self, _id: usize, _values: &[Val]) {}

    /// May also change the dice.
    fn answer(&mut self, _question: i64, _dice: &mut Dice) -> i64 {
        -1
    }
}

/// The host of a program that neither tells nor asks.
pub struct Unwatched;

impl Host for Unwatched {}

/// How much time goes into making native code fast. It never changes a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Polish {
    /// With no rehearsal, and none of Cranelift's own passes.
    Rough,
    Fine,
}

enum Backend {
    /// With the statements after which a call gives up.
    Interpreter(u64),
    #[cfg(feature = "native")]
    Native(Box<native::Code>, Polish),
}

/// A program that is ready to run, on any number of threads.
pub struct Engine {
    program: Program,
    layout: Layout,
    backend: Backend,
}

impl Engine {
    pub fn interpreter(program: Program) -> Engine {
        Engine::impatient_interpreter(program, u64::MAX)
    }

    /// A call that takes more than so many statements ends with `OUT_OF_RANGE`.
    pub fn impatient_interpreter(program: Program, statements: u64) -> Engine {
        Engine { layout: Layout::new(&program), program, backend: Backend::Interpreter(statements) }
    }

    /// See `passes::optimize` for `speculate`. Fine code is fitted to a few battles of its first entry, in
    /// which each question gets `answer`. The error says why this host cannot be served.
    #[cfg(feature = "native")]
    pub fn native(program: Program, polish: Polish, speculate: bool, answer: i64) -> Result<Engine, String> {
        use crate::passes::{fit_to_traffic, optimize};
        let mut program = optimize(program, speculate);
        if polish == Polish::Fine {
            program = fit_to_traffic(program, |program, census| rehearsal::play(program, census, answer));
        }
        let layout = Layout::new(&program);
        let code = native::Code::compile(&program, &layout, polish)?;
        Ok(Engine { program, layout, backend: Backend::Native(Box::new(code), polish) })
    }

    #[cfg(not(feature = "native"))]
    pub fn native(_: Program, _: Polish, _: bool, _: i64) -> Result<Engine, String> {
        Err("this copy of skirmish was built without it".into())
    }

    /// Returns `None` for the interpreter.
    pub fn compiled_with(&self) -> Option<Polish> {
        match self.backend {
            Backend::Interpreter(_) => None,
            #[cfg(feature = "native")]
            Backend::Native(_, polish) => Some(polish),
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
    frames: interpreter::Frames,
}

/// Where the first cell of an array is, in any machine of one engine.
#[derive(Clone, Copy)]
pub struct Address(usize);

/// A battle at rest between two calls, with its dice.
#[derive(Default)]
pub struct Snapshot(Vec<u64>);

impl Machine {
    pub fn new(engine: &Arc<Engine>) -> Machine {
        Machine { engine: engine.clone(), memory: engine.layout.start.clone(), frames: Default::default() }
    }

    /// Another of the same engine, with the same inputs.
    pub fn twin(&self) -> Machine {
        Machine { engine: self.engine.clone(), memory: self.memory.clone(), frames: Default::default() }
    }

    #[inline(always)]
    pub fn begin_battle(&mut self, dice: Dice) {
        let Layout { state, start, .. } = &self.engine.layout;
        self.memory[Layout::DICE].copy_from_slice(&dice);
        // The wide, unaligned stores of `memcpy` can cost a sixth of a short battle.
        if *state == Layout::SHORT_STATE {
            self.memory[Layout::SHORT_STATE].copy_from_slice(&start[Layout::SHORT_STATE]);
        } else {
            self.memory[state.clone()].copy_from_slice(&start[state.clone()]);
        }
    }

    #[inline(always)]
    pub fn run(&mut self, entry: usize, host: &mut dyn Host) -> Exit {
        let Engine { program, layout, backend } = &*self.engine;
        match backend {
            Backend::Interpreter(patience) => interpreter::run(
                (program, layout),
                *patience,
                entry,
                &mut self.memory,
                &mut self.frames,
                host,
            ),
            #[cfg(feature = "native")]
            Backend::Native(code, _) => code.run(entry, &mut self.memory, host),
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

    pub fn cells_mut(&mut self, array: ArrayId) -> &mut [u64] {
        &mut self.memory[self.engine.layout.of(array)]
    }

    pub fn clear_tallies(&mut self) {
        let Engine { program, layout, .. } = &*self.engine;
        let tallies = program.arrays.iter().enumerate().filter(|(_, array)| array.purpose == Purpose::Tally);
        tallies.for_each(|(id, _)| self.memory[layout.of(ArrayId(id))].fill(0));
    }

    /// Completes the tallies, once between clearing and reading them.
    pub fn settle_tallies(&mut self) {
        let ([to_integers, to_doubles], memory) = (&self.engine.layout.transfers, &mut self.memory[..]);
        for &WordTransfer { from, to, times } in to_integers {
            memory[to] = memory[to].wrapping_add(memory[from].wrapping_mul(times as u64));
        }
        for &WordTransfer { from, to, times } in to_doubles {
            let amount = (memory[from] as i64).wrapping_mul(times);
            memory[to] = (f64::from_bits(memory[to]) + amount as f64).to_bits();
        }
    }

    /// `value` is one of those that the input was declared with.
    pub fn set_input(&mut self, input: ArrayId, value: f64) {
        self.memory[self.engine.layout.of(input).start] = match self.engine.program.arrays[input.0].ty {
            Ty::Int => value as i64 as u64,
            Ty::Num => value.to_bits(),
        };
    }

    pub fn save(&self, snapshot: &mut Snapshot) {
        self.memory[..self.engine.layout.state.end].clone_into(&mut snapshot.0);
    }

    /// The snapshot is from a machine of the same engine.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.memory[..snapshot.0.len()].copy_from_slice(&snapshot.0);
    }
}

/// The dice, which lie at the start of every machine's memory.
fn dice_of(memory: &mut [u64]) -> &mut Dice {
    memory.first_chunk_mut().expect("every layout begins with the dice")
}

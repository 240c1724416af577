//! Writes a function: its frame, its blocks in order, and its calls.
//!
//! From the stack pointer up, a frame has the outgoing words, the values that have no register, and a word for each register to be
//! kept in during a call. Four registers have the same job in every function, and five are scratch within one instruction.

use rustc_hash::FxHashMap;

use super::allocation::{Allocation, Location};
use super::assembler::*;
use super::graph::*;
use super::instructions::{Flags, Place};
use super::order;
use crate::{Exit, Layout, RETURNED, Ty};

/// Both hold the address of the memory. A recent processor guesses that a load reads an earlier store if they have the same register
/// and a like offset. Among the cells of a fight it is wrong often enough to cost a tenth of the time, so stores use the second.
const MEMORY: u8 = RBX;
const MEMORY_FOR_STORES: u8 = R13;
/// They point this many bytes into the memory, so that twice as many cells have an offset of one byte.
const BIAS: i32 = 128;
/// The high and the low half of the generator's state.
pub const RNG: [u8; 2] = [R14, R15];
/// The registers that a function of the System V convention leaves as it found them.
const PRESERVED: [u8; 6] = [RBX, RBP, R12, R13, R14, R15];
const REGISTERS_OF_A_TYPE: usize = 16;
const PAGE_BYTES: i32 = 4096;

/// What the functions of a program share.
pub struct Shared<'a> {
    pub layout: &'a Layout,
    pub functions: Vec<Label>,
    /// Returns to the host from any depth of calls, with the exit code that is in `RAX`.
    pub leave: Label,
}

fn bytes(words: usize) -> i32 {
    i32::try_from(8 * words).expect("the limits keep memory and frames below 2 GB")
}

fn word_of_memory(word: usize) -> Rm {
    Rm::at(MEMORY, bytes(word) - BIAS)
}

/// Returns the same address in the form that a store should have.
pub fn for_store(rm: Rm) -> Rm {
    match rm {
        Rm::Memory { base: MEMORY, index, offset } => Rm::Memory { base: MEMORY_FOR_STORES, index, offset },
        other => other,
    }
}

fn move_rng(code: &mut Assembler, direction: Opcode) {
    RNG.into_iter()
        .zip(Layout::RNG)
        .for_each(|(register, word)| code.op(direction, register, word_of_memory(word)));
}

impl Shared<'_> {
    fn caller(&self) -> Rm {
        word_of_memory(self.layout.native.start)
    }

    fn stack_at_entry(&self) -> Rm {
        word_of_memory(self.layout.native.start + 1)
    }

    pub fn write_enter(&self, code: &mut Assembler) {
        PRESERVED.into_iter().for_each(|register| code.push(register));
        [MEMORY, MEMORY_FOR_STORES]
            .into_iter()
            .for_each(|register| code.op(LEA, register, Rm::at(RDI, BIAS)));
        code.op(STORE, RSI, self.caller());
        code.op(STORE, RSP, self.stack_at_entry());
        move_rng(code, LOAD);
    }

    pub fn write_leave(&self, code: &mut Assembler) {
        code.bind(self.leave);
        code.op(LOAD, RSP, self.stack_at_entry());
        move_rng(code, STORE);
        PRESERVED.into_iter().rev().for_each(|register| code.pop(register));
        code.raw(RET);
    }
}

pub struct Writer<'a> {
    pub code: &'a mut Assembler,
    pub flags: Flags,
    pub graph: &'a Graph,
    shared: &'a Shared<'a>,
    allocation: &'a Allocation,
    frame_bytes: i32,
    stops: FxHashMap<u32, Label>,
}

/// Writes a function, and returns the bytes of stack that a call of it takes. An entry must follow `Shared::write_enter`.
pub fn write_function(
    (graph, allocation, mut kept_over_calls): (&Graph, &Allocation, Vec<Vec<Vec<Value>>>),
    is_entry: bool,
    shared: &Shared,
    code: &mut Assembler,
) -> usize {
    let has_calls = kept_over_calls.iter().any(|calls| !calls.is_empty());
    let words =
        graph.outgoing_words + allocation.stack_words + usize::from(has_calls) * 2 * REGISTERS_OF_A_TYPE;
    // With the return address, an odd number of words keeps the stack aligned for calls.
    let frame_bytes = bytes(words | usize::from(has_calls));
    let labels = Vec::from_iter(graph.blocks.iter().map(|_| code.label()));
    let mut writer = Writer {
        code,
        flags: Flags::default(),
        graph,
        shared,
        allocation,
        frame_bytes,
        stops: FxHashMap::default(),
    };
    writer.open_frame();
    let destinations =
        order::destinations(graph, |id| graph.blocks[id].instructions.iter().all(|one| writer.is_free(one)));
    let order = order::order(graph, &destinations);
    for (position, &id) in order.iter().enumerate() {
        let block = &graph.blocks[id];
        let targets =
            Vec::from_iter(block.successors.iter().map(|successor| labels[destinations[*successor]]));
        let next = order.get(position + 1).map(|next| labels[*next]);
        writer.code.bind(labels[id]);
        writer.flags = Flags::default();
        for instruction in &block.instructions {
            match instruction.operation {
                Operation::Call(_) | Operation::CallRust(_) => writer
                    .call(instruction, &kept_over_calls[id].pop().expect("each call has its live values")),
                Operation::Return if is_entry => writer.stop(RETURNED),
                _ => writer.control(instruction, &targets, next),
            }
        }
    }
    let mut stops = Vec::from_iter(std::mem::take(&mut writer.stops));
    stops.sort_unstable_by_key(|(exit, _)| *exit);
    for (exit, label) in stops {
        writer.code.bind(label);
        writer.stop(Exit(exit));
    }
    frame_bytes as usize + 8 * (1 + usize::from(is_entry) * PRESERVED.len())
}

impl Writer<'_> {
    /// Each page is touched in turn, so that a large frame cannot pass the stack's guard page.
    fn open_frame(&mut self) {
        (1..=self.frame_bytes / PAGE_BYTES)
            .for_each(|page| self.code.op(TEST, RAX, Rm::at(RSP, -page * PAGE_BYTES)));
        self.move_stack(-self.frame_bytes);
    }

    fn move_stack(&mut self, bytes: i32) {
        if bytes != 0 {
            self.code.alu_constant(Alu::Add, Rm::Register(RSP), bytes);
        }
    }

    pub fn address(&self, Address { region, cell }: Address) -> Rm {
        match region {
            Region::Array(array) => word_of_memory(self.shared.layout.of(array).start + cell),
            Region::Outgoing => Rm::at(RSP, bytes(cell)),
            Region::Incoming => Rm::at(RSP, self.frame_bytes + bytes(1 + cell)),
        }
    }

    pub fn place(&self, operand: Operand) -> Place {
        let value = match operand {
            Operand::Value(value) => value.index(),
            Operand::Constant(bits) => return Place::Constant(bits),
            Operand::Word => return Place::Int(RNG[0]),
        };
        match self.allocation.locations[value] {
            Location::Register(register) if self.graph.values[value].ty == Ty::Int => Place::Int(register),
            Location::Register(register) => Place::Num(register),
            Location::Home(address) => Place::Memory(self.address(address)),
            Location::Stack(word) => Place::Memory(Rm::at(RSP, bytes(self.graph.outgoing_words + word))),
        }
    }

    /// Returns whether an instruction is a jump, or a move of a value to where it is already.
    fn is_free(&self, instruction: &Instruction) -> bool {
        let result = instruction.result.map(|result| self.place(Operand::Value(result)));
        match instruction.operation {
            Operation::Jump => true,
            Operation::Move => result == Some(self.place(instruction.operands[0])),
            _ => false,
        }
    }

    fn stop(&mut self, exit: Exit) {
        self.code.set_register(RAX, exit.0.into());
        self.code.jump(None, self.shared.leave);
    }

    /// `next` is the label that follows this block.
    fn control(&mut self, instruction: &Instruction, targets: &[Label], next: Option<Label>) {
        let mut onward = targets.first().copied();
        match instruction.operation {
            Operation::Jump => {}
            Operation::Branch(condition) => {
                let flag = self.test(condition, instruction);
                let falls_into_first = next == onward;
                let (flag, taken) = if falls_into_first { (flag.negated(), 1) } else { (flag, 0) };
                self.code.jump(Some(flag), targets[taken]);
                onward = Some(targets[1 - taken]);
            }
            Operation::Table => return self.jump_by_table(instruction.operands[0], targets),
            Operation::Return => {
                self.move_stack(self.frame_bytes);
                self.code.raw(RET);
            }
            Operation::Stop(exit) => self.stop(exit),
            Operation::Require(condition, exit) => {
                let flag = self.test(condition, instruction);
                let stop = *self.stops.entry(exit.0).or_insert_with(|| self.code.label());
                return self.code.jump(Some(flag.negated()), stop);
            }
            _ => return self.instruction(instruction),
        }
        onward.filter(|_| onward != next).into_iter().for_each(|target| self.code.jump(None, target));
    }

    /// Each entry of the table holds the distance from its own end to its target.
    fn jump_by_table(&mut self, index: Operand, targets: &[Label]) {
        let table = self.code.label();
        let index = self.int_register(self.place(index), RAX);
        self.code.op(LEA, RDX, Rm::At(table));
        self.code.op(LEA, RDX, Rm::Memory { base: RDX, index: Some((index, 2)), offset: 4 });
        self.code.op(LOAD_SIGNED_32, RAX, Rm::at(RDX, -4));
        self.code.alu(Alu::Add, RAX, Rm::Register(RDX));
        self.code.extended(JUMP, Rm::Register(RAX), &[]);
        self.code.bind(table);
        targets.iter().for_each(|target| self.code.distance_to(*target, 0));
    }

    /// `live` has the values that are needed afterwards.
    fn call(&mut self, instruction: &Instruction, live: &[Value]) {
        let calls_rust = matches!(instruction.operation, Operation::CallRust(_));
        let first_word = self.graph.outgoing_words + self.allocation.stack_words;
        let with_keeping_place = |value: &Value| {
            let place = self.place(Operand::Value(*value));
            let word = match place {
                Place::Int(register) if !(calls_rust && PRESERVED.contains(&register)) => register as usize,
                Place::Num(register) => REGISTERS_OF_A_TYPE + register as usize,
                _ => return None,
            };
            Some((place, Place::Memory(Rm::at(RSP, bytes(first_word + word)))))
        };
        let kept = Vec::from_iter(live.iter().filter_map(with_keeping_place));
        kept.iter().for_each(|(register, memory)| self.copy(*memory, *register));
        match instruction.operation {
            Operation::CallRust(import) => self.call_rust(import, instruction),
            Operation::Call(function) => self.code.call(self.shared.functions[function.0]),
            _ => unreachable!("this is a call"),
        }
        self.flags = Flags::default();
        kept.iter().for_each(|(register, memory)| self.copy(*register, *memory));
        if let Some(result) = instruction.result {
            self.copy(self.place(Operand::Value(result)), Place::Int(RAX));
        }
    }

    /// The arguments are those of `calls::Function`. They are set in an order that overwrites no operand before it is read.
    fn call_rust(&mut self, import: Import, instruction: &Instruction) {
        self.copy(Place::Int(RDX), self.place(instruction.operands[1]));
        self.copy(Place::Int(RSI), self.place(instruction.operands[0]));
        self.code.op(LOAD, RDI, self.shared.caller());
        self.code.op(LOAD, RCX, Rm::Register(RSP));
        if import == Import::Answer {
            move_rng(self.code, STORE);
        }
        self.code.op(LOAD, RAX, Rm::at(RDI, 0));
        self.code.extended(CALL, Rm::at(RAX, bytes(import as usize)), &[]);
        if import == Import::Answer {
            move_rng(self.code, LOAD);
        }
    }
}

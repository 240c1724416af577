//! Liveness analysis: it finds what may still be read at each merge point. Branches that differ only in dead
//! values merge.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Halt;
use super::code::{Cell, Code, Instruction, Register};
use crate::{ArrayId, Draw, Layout, Program, Purpose};

/// A longer array is live or dead as a whole.
const MAX_TRACKED_CELLS: usize = 64;

#[derive(Clone, PartialEq)]
struct Live {
    /// One bit for each cell, or one for the whole of a long array.
    cells: Vec<u64>,
    registers: BTreeSet<Register>,
}

impl Live {
    fn has_any(&self, mut bits: Range<usize>) -> bool {
        bits.any(|bit| self.cells[bit / 64] >> (bit % 64) & 1 == 1)
    }

    fn mark(&mut self, bits: Range<usize>, is_live: bool) {
        for bit in bits {
            self.cells[bit / 64] =
                self.cells[bit / 64] & !(1 << (bit % 64)) | u64::from(is_live) << (bit % 64);
        }
    }

    fn add_cells(&mut self, other: &Live) {
        self.cells.iter_mut().zip(&other.cells).for_each(|(word, other)| *word |= other);
    }
}

pub struct Liveness {
    /// For each array, its range of bits. The range is empty if the array is never written.
    bits: Vec<Range<usize>>,
    /// For each bit, the words of memory that it stands for.
    words: Vec<Range<usize>>,
    scratch: Vec<ArrayId>,
    empty: Live,
    /// What is live before each jump target, return address and merge point.
    before: Vec<Option<Live>>,
    /// For each routine, the cells that any of its callers may go on to read.
    on_return: Vec<Live>,
}

impl Liveness {
    /// Runs the analysis, and removes the instructions whose results are dead.
    pub fn new(
        program: &Program,
        layout: &Layout,
        code: &mut Code,
        max_bytes: usize,
    ) -> Result<Liveness, Halt> {
        let mut bits = vec![0..0; program.arrays.len()];
        let mut words = Vec::new();
        for cell in code.instructions.iter().filter_map(Instruction::cell_written) {
            if bits[cell.array.0].is_empty() {
                let first = words.len();
                let cells = layout.of(cell.array);
                let width = if cells.len() > MAX_TRACKED_CELLS { cells.len() } else { 1 };
                words.extend(cells.step_by(width).map(|word| word..word + width));
                bits[cell.array.0] = first..words.len();
            }
        }
        let empty = Live { cells: vec![0; words.len().div_ceil(64)], registers: BTreeSet::new() };
        let kept = tracked_positions(code);
        if kept.len() * size_of_val(&empty.cells[..]) > max_bytes {
            return Err(Halt::OutOfMemory);
        }
        let mut before = vec![None; code.instructions.len()];
        kept.into_iter().for_each(|pc| before[pc] = Some(empty.clone()));
        let scratch = (0..bits.len())
            .filter(|id| matches!(program.arrays[*id].purpose, Purpose::Scratch | Purpose::Prompt))
            .map(ArrayId)
            .collect();
        let on_return = vec![empty.clone(); code.routines.len()];
        let mut liveness = Liveness { bits, words, scratch, empty, before, on_return };
        let mut is_dead = vec![false; code.instructions.len()];
        while liveness.sweep(code, &mut is_dead) {}
        for (instruction, _) in code.instructions.iter_mut().zip(is_dead).filter(|(_, is_dead)| *is_dead) {
            *instruction = Instruction::Nop;
        }
        Ok(liveness)
    }

    fn live_before(&self, pc: usize) -> &Live {
        self.before[pc].as_ref().expect("liveness is stored for this position")
    }

    pub fn registers(&self, pc: usize) -> impl Iterator<Item = Register> {
        self.live_before(pc).registers.iter().copied()
    }

    pub fn words(&self, pc: usize) -> impl Iterator<Item = usize> {
        let live = (0..self.words.len()).filter(move |bit| self.live_before(pc).has_any(*bit..bit + 1));
        live.flat_map(|bit| self.words[bit].clone())
    }

    pub fn bytes(&self) -> usize {
        let one =
            |live: &Live| size_of_val(&live.cells[..]) + 2 * size_of::<Register>() * live.registers.len();
        size_of_val(&self.before[..]) + self.before.iter().flatten().map(one).sum::<usize>()
    }

    /// Returns the bits that may stand for a cell, and whether they stand for exactly that cell.
    fn bits_of(&self, cell: Cell) -> (Range<usize>, bool) {
        let array_bits = self.bits[cell.array.0].clone();
        match cell.index.index().filter(|_| array_bits.len() == cell.mask as usize + 1) {
            Some(index) => {
                let bit = array_bits.start + (index & cell.mask as usize);
                (bit..bit + 1, true)
            }
            None => (array_bits, false),
        }
    }

    /// Makes one backward pass over the code, and returns whether anything new became live.
    fn sweep(&mut self, code: &Code, is_dead: &mut [bool]) -> bool {
        let mut live = self.empty.clone();
        let mut has_grown = false;
        for (pc, instruction) in code.instructions.iter().enumerate().rev() {
            is_dead[pc] = match (instruction.result(), instruction.cell_written()) {
                (Some(register), _) => !live.registers.remove(&register),
                (_, Some(cell)) if matches!(instruction, Instruction::TickAll(_)) => {
                    !live.has_any(self.bits[cell.array.0].clone())
                }
                (_, Some(cell)) => !live.has_any(self.bits_of(cell).0),
                _ => false,
            };
            if !is_dead[pc] {
                has_grown |= self.step_back(code, pc, &mut live);
                live.registers.extend(instruction.registers_read());
            }
            if let Some(stored) = self.before[pc].as_mut().filter(|stored| **stored != live) {
                stored.clone_from(&live);
                has_grown = true;
            }
        }
        has_grown
    }

    /// Applies an instruction's effect to `live`. Returns whether more cells are now live when a callee
    /// returns.
    fn step_back(&mut self, code: &Code, pc: usize, live: &mut Live) -> bool {
        use Instruction::*;
        match &code.instructions[pc] {
            Load(_, cell) | Running(_, cell) => live.mark(self.bits_of(*cell).0, true),
            Draw(_, self::Draw::ChooseFrom(array)) | Ask(_, Some(array)) => {
                live.mark(self.bits[array.0].clone(), true)
            }
            Store(cell, _) => {
                if let (bits, true) = self.bits_of(*cell) {
                    live.mark(bits, false);
                }
            }
            Branch { arms, .. } => {
                for arm in &arms[1..] {
                    live.add_cells(self.live_before(*arm));
                    live.registers.extend(&self.live_before(*arm).registers);
                }
            }
            Leave(to) | Jump(to) | End(to) => live.clone_from(self.live_before(*to)),
            Return(_) => live.clone_from(&self.on_return[code.routine_at(pc)]),
            Halt(_) => live.clone_from(&self.empty),
            Checkpoint(_) => {
                self.scratch.iter().for_each(|array| live.mark(self.bits[array.0].clone(), false))
            }
            Call { callee, results, .. } => {
                results.iter().for_each(|result| _ = live.registers.remove(result));
                let previous = self.on_return[*callee].cells.clone();
                self.on_return[*callee].add_cells(live);
                live.cells.clone_from(&self.live_before(code.routines[*callee].span.start).cells);
                return previous != self.on_return[*callee].cells;
            }
            _ => {}
        }
        false
    }
}

fn tracked_positions(code: &Code) -> BTreeSet<usize> {
    use Instruction::*;
    let mut positions: BTreeSet<_> = code.routines.iter().map(|routine| routine.span.start).collect();
    for (pc, instruction) in code.instructions.iter().enumerate() {
        match instruction {
            Branch { arms, .. } => positions.extend(&arms[1..]),
            Leave(to) | Jump(to) | End(to) => _ = positions.insert(*to),
            Draw(..) | Merge | Checkpoint(_) => _ = positions.insert(pc),
            Call { .. } => _ = positions.insert(pc + 1),
            _ => {}
        }
    }
    positions
}

//! What may still be read, at each place where a branch can be put aside. Nothing else keeps two apart.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Halt;
use super::code::{Cell, Code, Instruction, Register};
use crate::{ArrayId, Draw, Layout, Program, Purpose};

/// A longer array is live or dead as a whole.
const LONGEST_FOLLOWED: usize = 64;

#[derive(Clone, PartialEq)]
struct Live {
    /// A bit for each cell, or for all of a long array.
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
        self.cells.iter_mut().zip(&other.cells).for_each(|(own, other)| *own |= other);
    }
}

pub struct Liveness {
    /// For each array, its bits: none if it is never written.
    bits: Vec<Range<usize>>,
    /// For each bit, the words of memory that it stands for.
    words: Vec<Range<usize>>,
    scratch: Vec<ArrayId>,
    nothing: Live,
    /// Before each place that is jumped or returned to, or where a branch can wait.
    before: Vec<Option<Live>>,
    /// For each routine, the cells that any of its callers may go on to read.
    on_return: Vec<Live>,
}

impl Liveness {
    /// Also removes the instructions whose results are dead.
    pub fn new(
        program: &Program,
        layout: &Layout,
        code: &mut Code,
        most_bytes: usize,
    ) -> Result<Liveness, Halt> {
        let (mut bits, mut words) = (vec![0..0; program.arrays.len()], Vec::new());
        for cell in code.instructions.iter().filter_map(Instruction::cell_written) {
            if bits[cell.array.0].is_empty() {
                let (first, all) = (words.len(), layout.of(cell.array));
                let width = if all.len() > LONGEST_FOLLOWED { all.len() } else { 1 };
                words.extend(all.step_by(width).map(|word| word..word + width));
                bits[cell.array.0] = first..words.len();
            }
        }
        let nothing = Live { cells: vec![0; words.len().div_ceil(64)], registers: BTreeSet::new() };
        let kept = places_of_note(code);
        if kept.len() * size_of_val(&nothing.cells[..]) > most_bytes {
            return Err(Halt::OutOfMemory);
        }
        let mut before = vec![None; code.instructions.len()];
        kept.into_iter().for_each(|place| before[place] = Some(nothing.clone()));
        let scratch = (0..bits.len())
            .filter(|id| program.arrays[*id].purpose == Purpose::Scratch)
            .map(ArrayId)
            .collect();
        let on_return = vec![nothing.clone(); code.routines.len()];
        let mut liveness = Liveness { bits, words, scratch, nothing, before, on_return };
        let mut is_dead = vec![false; code.instructions.len()];
        while liveness.sweep(code, &mut is_dead) {}
        for (instruction, _) in code.instructions.iter_mut().zip(is_dead).filter(|(_, is_dead)| *is_dead) {
            *instruction = Instruction::Nothing;
        }
        Ok(liveness)
    }

    fn at(&self, place: usize) -> &Live {
        self.before[place].as_ref().expect("it is kept for each place of note")
    }

    pub fn registers(&self, place: usize) -> impl Iterator<Item = Register> {
        self.at(place).registers.iter().copied()
    }

    pub fn words(&self, place: usize) -> impl Iterator<Item = usize> {
        let live = (0..self.words.len()).filter(move |bit| self.at(place).has_any(*bit..bit + 1));
        live.flat_map(|bit| self.words[bit].clone())
    }

    pub fn bytes(&self) -> usize {
        let one =
            |live: &Live| size_of_val(&live.cells[..]) + 2 * size_of::<Register>() * live.registers.len();
        size_of_val(&self.before[..]) + self.before.iter().flatten().map(one).sum::<usize>()
    }

    /// The bits that a cell may be, and whether it surely is all that they stand for.
    fn bits_of(&self, cell: Cell) -> (Range<usize>, bool) {
        let all = self.bits[cell.array.0].clone();
        match cell.index.index().filter(|_| all.len() == cell.mask as usize + 1) {
            Some(index) => {
                let bit = all.start + (index & cell.mask as usize);
                (bit..bit + 1, true)
            }
            None => (all, false),
        }
    }

    /// Goes backwards through all the code. Whether it found anything new.
    fn sweep(&mut self, code: &Code, is_dead: &mut [bool]) -> bool {
        let (mut live, mut has_grown) = (self.nothing.clone(), false);
        for (place, instruction) in code.instructions.iter().enumerate().rev() {
            is_dead[place] = match (instruction.result(), instruction.cell_written()) {
                (Some(register), _) => !live.registers.remove(&register),
                (_, Some(cell)) if matches!(instruction, Instruction::TickAll(_)) => {
                    !live.has_any(self.bits[cell.array.0].clone())
                }
                (_, Some(cell)) => !live.has_any(self.bits_of(cell).0),
                _ => false,
            };
            if !is_dead[place] {
                has_grown |= self.step_back(code, place, &mut live);
                live.registers.extend(instruction.registers_read());
            }
            if let Some(known) = self.before[place].as_mut().filter(|known| **known != live) {
                known.clone_from(&live);
                has_grown = true;
            }
        }
        has_grown
    }

    /// Whether more is now live on a return.
    fn step_back(&mut self, code: &Code, place: usize, live: &mut Live) -> bool {
        use Instruction::*;
        match &code.instructions[place] {
            Load(_, cell) | Running(_, cell) => live.mark(self.bits_of(*cell).0, true),
            Draw(_, self::Draw::ChooseFrom(array)) => live.mark(self.bits[array.0].clone(), true),
            Store(cell, _) => {
                if let (bits, true) = self.bits_of(*cell) {
                    live.mark(bits, false);
                }
            }
            Branch { arms, .. } => {
                for arm in &arms[1..] {
                    live.add_cells(self.at(*arm));
                    live.registers.extend(&self.at(*arm).registers);
                }
            }
            Leave(to) | Jump(to) | End(to) => live.clone_from(self.at(*to)),
            Return(_) => live.clone_from(&self.on_return[code.routine_at(place)]),
            Halt(_) => live.clone_from(&self.nothing),
            Rest(_) => self.scratch.iter().for_each(|array| live.mark(self.bits[array.0].clone(), false)),
            Call { callee, results, .. } => {
                results.iter().for_each(|result| _ = live.registers.remove(result));
                let known = self.on_return[*callee].cells.clone();
                self.on_return[*callee].add_cells(live);
                live.cells.clone_from(&self.at(code.routines[*callee].places.start).cells);
                return known != self.on_return[*callee].cells;
            }
            _ => {}
        }
        false
    }
}

fn places_of_note(code: &Code) -> BTreeSet<usize> {
    use Instruction::*;
    let mut places: BTreeSet<_> = code.routines.iter().map(|routine| routine.places.start).collect();
    for (place, instruction) in code.instructions.iter().enumerate() {
        match instruction {
            Branch { arms, .. } => places.extend(&arms[1..]),
            Leave(to) | Jump(to) | End(to) => _ = places.insert(*to),
            Draw(..) | Gather | Rest(_) => _ = places.insert(place),
            Call { .. } => _ = places.insert(place + 1),
            _ => {}
        }
    }
    places
}

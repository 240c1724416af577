//! The points at which branches are suspended and merged, and the encoding of a suspended branch as a key.

use super::code::{Code, Instruction};
use super::liveness::Liveness;
use super::state_set::{Interner, read_varints, write_varint};

/// A position in the code, with a particular call stack.
pub struct MergePoint {
    pub pc: usize,
    pub routine: usize,
    /// The address of the routine's first register.
    pub first_word: usize,
    /// The address and the initial value of each live word.
    pub words: Vec<(usize, u64)>,
}

pub struct MergePoints {
    /// The path of each merge point: the position of each active call, and then its own. A branch can only
    /// reach paths that sort later, unless it passes the end of a loop.
    pub paths: Interner<usize>,
    pub points: Vec<MergePoint>,
    liveness: Liveness,
    start: Vec<u64>,
    /// The addresses of the counters, in ascending order.
    pub counters: Vec<usize>,
    bytes: usize,
}

impl MergePoints {
    pub fn new(liveness: Liveness, start: Vec<u64>, counters: Vec<usize>) -> MergePoints {
        MergePoints {
            paths: Interner::default(),
            points: Vec::new(),
            bytes: liveness.bytes(),
            liveness,
            start,
            counters,
        }
    }

    pub fn intern(&mut self, code: &Code, path: &[usize]) -> usize {
        let number = self.paths.intern(path);
        if number == self.points.len() {
            let point = self.new_point(code, path);
            self.bytes += size_of::<MergePoint>() + size_of_val(&point.words[..]);
            self.points.push(point);
        }
        number
    }

    fn new_point(&self, code: &Code, path: &[usize]) -> MergePoint {
        let pc = path[path.len() - 1];
        let cells = self.liveness.words(pc).filter(|word| self.counters.binary_search(word).is_err());
        let mut words: Vec<_> = cells.map(|word| (word, self.start[word])).collect();
        let mut first_word = 0;
        let mut next_word = self.start.len();
        for &position in path {
            let registers = &code.routines[code.routine_at(position)].registers;
            first_word = next_word;
            next_word += registers.len();
            let (resumes_at, pending_results) = match &code.instructions[position] {
                Instruction::Call { results, .. } => (position + 1, &results[..]),
                _ => (position, &[][..]),
            };
            let live =
                self.liveness.registers(resumes_at).filter(|register| !pending_results.contains(register));
            words.extend(live.map(|register| (first_word + (register - registers.start) as usize, 0)));
        }
        words.shrink_to_fit();
        MergePoint { pc, routine: code.routine_at(pc), first_word, words }
    }

    pub fn bytes(&self) -> usize {
        self.bytes + self.paths.bytes()
    }

    /// Writes the merge point's number, and then each word that differs from its initial value: first how
    /// many words were skipped, then its bits. A round double has only high bits set, so the bytes are
    /// swapped if that is shorter.
    pub fn write(&self, point: usize, memory: &[u64], key: &mut Vec<u8>) {
        key.clear();
        write_varint(key, point as u64);
        let mut skipped = 0;
        for &(word, start) in &self.points[point].words {
            let bits = memory[word];
            if bits == start {
                skipped += 1;
                continue;
            }
            let is_swapped = bits.swap_bytes() < bits;
            write_varint(key, std::mem::take(&mut skipped) << 1 | u64::from(is_swapped));
            write_varint(key, if is_swapped { bits.swap_bytes() } else { bits });
        }
    }

    pub fn point_of(key: &[u8]) -> usize {
        read_varints(key).next().unwrap_or(0) as usize
    }

    /// Decodes a key into the address and the value of each live word.
    pub fn read(&self, key: &[u8], words: &mut Vec<(usize, u64)>) {
        words.clone_from(&self.points[MergePoints::point_of(key)].words);
        let mut numbers = read_varints(key).skip(1);
        let mut index = 0;
        while let Some((head, bits)) = numbers.next().zip(numbers.next()) {
            index += (head >> 1) as usize;
            words[index].1 = if head & 1 == 1 { bits.swap_bytes() } else { bits };
            index += 1;
        }
    }
}

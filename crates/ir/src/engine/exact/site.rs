//! Where branches wait, and how one that waits there is written as a key.

use super::code::{Code, Instruction};
use super::crowd::{Interner, numbers, put};
use super::live::Liveness;

/// A place, within some open calls.
pub struct Site {
    pub place: usize,
    pub routine: usize,
    /// Of the routine's registers.
    pub first_word: usize,
    /// The words of memory that are live, each with the value that it starts with.
    pub words: Vec<(usize, u64)>,
}

pub struct Sites {
    /// The place of each open call, then the site's own. A branch can only get to those that sort later,
    /// unless it passes the end of a loop.
    pub paths: Interner<usize>,
    pub all: Vec<Site>,
    liveness: Liveness,
    start: Vec<u64>,
    /// The words that hold counters, in order.
    pub counters: Vec<usize>,
    bytes: usize,
}

impl Sites {
    pub fn new(liveness: Liveness, start: Vec<u64>, counters: Vec<usize>) -> Sites {
        Sites {
            paths: Interner::default(),
            all: Vec::new(),
            bytes: liveness.bytes(),
            liveness,
            start,
            counters,
        }
    }

    pub fn number(&mut self, code: &Code, path: &[usize]) -> usize {
        let number = self.paths.number(path);
        if number == self.all.len() {
            let site = self.site(code, path);
            self.bytes += size_of::<Site>() + size_of_val(&site.words[..]);
            self.all.push(site);
        }
        number
    }

    fn site(&self, code: &Code, path: &[usize]) -> Site {
        let place = path[path.len() - 1];
        let cells = self.liveness.words(place).filter(|word| self.counters.binary_search(word).is_err());
        let mut words: Vec<_> = cells.map(|word| (word, self.start[word])).collect();
        let (mut first_word, mut next_word) = (0, self.start.len());
        for &at in path {
            let registers = &code.routines[code.routine_at(at)].registers;
            (first_word, next_word) = (next_word, next_word + registers.len());
            let (resumes_at, to_come) = match &code.instructions[at] {
                Instruction::Call { results, .. } => (at + 1, &results[..]),
                _ => (at, &[][..]),
            };
            let live = self.liveness.registers(resumes_at).filter(|register| !to_come.contains(register));
            words.extend(live.map(|register| (first_word + (register - registers.start) as usize, 0)));
        }
        words.shrink_to_fit();
        Site { place, routine: code.routine_at(place), first_word, words }
    }

    pub fn bytes(&self) -> usize {
        self.bytes + self.paths.bytes()
    }

    /// The site's number, then each word that is not as it started: how many were skipped, and its bits.
    /// A round double has its bits at the top, so a large word is turned over.
    pub fn write(&self, site: usize, memory: &[u64], key: &mut Vec<u8>) {
        key.clear();
        put(key, site as u64);
        let mut skipped = 0;
        for &(word, start) in &self.all[site].words {
            let bits = memory[word];
            if bits == start {
                skipped += 1;
                continue;
            }
            let is_turned = bits.swap_bytes() < bits;
            put(key, std::mem::take(&mut skipped) << 1 | u64::from(is_turned));
            put(key, if is_turned { bits.swap_bytes() } else { bits });
        }
    }

    pub fn site_of(key: &[u8]) -> usize {
        numbers(key).next().unwrap_or(0) as usize
    }

    /// Gives each live word, with its bits.
    pub fn read(&self, key: &[u8], words: &mut Vec<(usize, u64)>) {
        words.clone_from(&self.all[Sites::site_of(key)].words);
        let (mut numbers, mut at) = (numbers(key).skip(1), 0);
        while let Some((head, bits)) = numbers.next().zip(numbers.next()) {
            at += (head >> 1) as usize;
            words[at].1 = if head & 1 == 1 { bits.swap_bytes() } else { bits };
            at += 1;
        }
    }
}

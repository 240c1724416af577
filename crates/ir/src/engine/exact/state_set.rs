//! Compact sets of states, and the encoding of the integers in their keys.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// Stores each distinct key once, all in one buffer, and numbers them from 0 in order of insertion.
#[derive(Clone, Default)]
pub struct Interner<T> {
    items: Vec<T>,
    ends: Vec<usize>,
    numbers: HashTable<u32>,
}

fn key_at<'a, T>(items: &'a [T], ends: &[usize], number: usize) -> &'a [T] {
    &items[number.checked_sub(1).map_or(0, |before| ends[before])..ends[number]]
}

impl<T: Copy + Eq + Hash> Interner<T> {
    #[expect(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, number: usize) -> &[T] {
        key_at(&self.items, &self.ends, number)
    }

    pub fn find(&self, key: &[T]) -> Option<usize> {
        let found =
            self.numbers.find(FxBuildHasher.hash_one(key), |number| self.get(*number as usize) == key);
        found.map(|number| *number as usize)
    }

    /// Returns the key's number, and inserts the key if it is new.
    pub fn intern(&mut self, key: &[T]) -> usize {
        let Interner { items, ends, numbers } = self;
        let key_of = |number: &u32| key_at(items, ends, *number as usize);
        let entry = numbers.entry(
            FxBuildHasher.hash_one(key),
            |number| key_of(number) == key,
            |number| FxBuildHasher.hash_one(key_of(number)),
        );
        let number = *entry.or_insert(ends.len() as u32).get() as usize;
        if number == ends.len() {
            items.extend_from_slice(key);
            ends.push(items.len());
        }
        number
    }

    /// Returns the memory in use, including the room that the table needs while it doubles.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.items[..]) + size_of_val(&self.ends[..]) + 3 * self.numbers.allocation_size()
    }
}

/// States, merged by key. The weights of a state are its probability, followed by that probability times the
/// mean of each counter.
#[derive(Default)]
pub struct StateSet {
    pub keys: Interner<u8>,
    pub weights: Vec<f64>,
}

/// A larger set is freed instead of reused, since clearing a table takes time in proportion to its capacity.
const MAX_REUSED_STATES: usize = 1_024;

impl StateSet {
    pub(super) fn add(&mut self, key: &[u8], probability: f64, means: impl ExactSizeIterator<Item = f64>) {
        let width = 1 + means.len();
        let first = self.keys.intern(key) * width;
        self.weights.resize(self.keys.len() * width, 0.0);
        self.weights[first] += probability;
        self.weights[first + 1..].iter_mut().zip(means).for_each(|(sum, mean)| *sum += probability * mean);
    }

    pub(super) fn clear(&mut self) {
        if self.keys.len() > MAX_REUSED_STATES {
            *self = StateSet::default();
        }
        self.keys.items.clear();
        self.keys.ends.clear();
        self.keys.numbers.clear();
        self.weights.clear();
    }

    pub(super) fn bytes(&self) -> usize {
        self.keys.bytes() + size_of_val(&self.weights[..])
    }
}

/// Appends a number as LEB128: seven bits in each byte, lowest first.
pub(super) fn write_varint(key: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        key.push(number as u8 | 0x80);
        number >>= 7;
    }
    key.push(number as u8);
}

/// Decodes the numbers that `write_varint` wrote.
pub(super) fn read_varints(mut key: &[u8]) -> impl Iterator<Item = u64> {
    std::iter::from_fn(move || {
        let (encoded, rest) = key.split_at(key.iter().position(|byte| *byte < 0x80)? + 1);
        key = rest;
        Some(encoded.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
    })
}

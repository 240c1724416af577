//! Sets of keys, each held once, end to end in one block.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// Numbers its keys from 0, in the order in which they came.
#[derive(Default)]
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

    /// A new key's number is what `len` was.
    pub fn number(&mut self, key: &[T]) -> usize {
        let Interner { items, ends, numbers } = self;
        let known = |number: &u32| key_at(items, ends, *number as usize);
        let entry = numbers.entry(
            FxBuildHasher.hash_one(key),
            |number| known(number) == key,
            |number| FxBuildHasher.hash_one(known(number)),
        );
        let number = *entry.or_insert(ends.len() as u32).get() as usize;
        if number == ends.len() {
            items.extend_from_slice(key);
            ends.push(items.len());
        }
        number
    }

    /// With the room that its table needs while it doubles.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.items[..]) + size_of_val(&self.ends[..]) + 3 * self.numbers.allocation_size()
    }
}

/// Branches, merged by key. The weights of each are its probability, then that times each counter's mean.
#[derive(Default)]
pub struct Crowd {
    pub keys: Interner<u8>,
    pub weights: Vec<f64>,
}

/// A larger crowd gives its memory back, since clearing a table takes as long as the table is large.
const LARGEST_REUSED: usize = 1_024;

impl Crowd {
    pub(super) fn add(&mut self, key: &[u8], probability: f64, means: impl ExactSizeIterator<Item = f64>) {
        let width = 1 + means.len();
        let first = self.keys.number(key) * width;
        self.weights.resize(self.keys.len() * width, 0.0);
        self.weights[first] += probability;
        self.weights[first + 1..].iter_mut().zip(means).for_each(|(sum, mean)| *sum += probability * mean);
    }

    pub(super) fn clear(&mut self) {
        if self.keys.len() > LARGEST_REUSED {
            *self = Crowd::default();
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

/// Seven bits to a byte, lowest first.
pub(super) fn put(key: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        key.push(number as u8 | 0x80);
        number >>= 7;
    }
    key.push(number as u8);
}

/// The numbers that were `put`.
pub(super) fn numbers(mut key: &[u8]) -> impl Iterator<Item = u64> {
    std::iter::from_fn(move || {
        let (own, rest) = key.split_at(key.iter().position(|byte| *byte < 0x80)? + 1);
        key = rest;
        Some(own.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
    })
}

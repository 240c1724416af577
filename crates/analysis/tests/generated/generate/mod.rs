//! Random scenarios that use all of the format. Each is valid, though its battles may be at fault.

use std::cell::RefCell;

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// The words that a formula may use.
#[derive(Clone, Default)]
struct Words {
    units: Vec<String>,
    numbers: Vec<String>,
    groups: Vec<&'static str>,
    /// Statements that are allowed only here.
    specials: Vec<&'static str>,
    has_self: bool,
    in_script: bool,
    no_dice: bool,
}

impl Words {
    fn of_unit(units: &[&str], numbers: &[&str]) -> Words {
        let owned = |words: &[&str]| words.iter().map(|word| word.to_string()).collect::<Vec<_>>();
        let groups = vec!["foes", "foes", "allies", "teammates", "others", "fallen", "fallen_foes"];
        Words {
            units: owned(&[&["self"], units].concat()),
            numbers: owned(numbers),
            groups,
            has_self: true,
            ..Words::default()
        }
    }

    fn with_unit(&self, unit: &str) -> Words {
        Words { units: [self.units.clone(), vec![unit.to_owned(); 3]].concat(), ..self.clone() }
    }
}

struct Generator {
    dice: RefCell<Xoshiro256PlusPlus>,
    /// Whether it goes beyond the core of the format.
    additions: bool,
    /// Without them, the native engine holds most numbers as integers.
    fractions: bool,
}

/// One of some formatted texts, of which only the one drawn is made.
macro_rules! one_of {
    ($generator:expr, $($text:expr),+ $(,)?) => {{
        let options: &[&dyn Fn() -> String] = &[$(&|| $text.to_string()),+];
        options[$generator.below(options.len())]()
    }};
}

// After the macro, which they use.
mod formulas;
mod scripts;
mod sections;

const MOVES: usize = 6;
const STATUSES: usize = 3;
const TRIGGERS: usize = 4;
const KINDS: usize = 4;

pub fn scenario(seed: u64) -> String {
    let dice = RefCell::new(Xoshiro256PlusPlus::seed_from_u64(seed));
    Generator { dice, additions: !seed.is_multiple_of(3), fractions: seed.is_multiple_of(2) }.scenario()
}

impl Generator {
    fn below(&self, bound: usize) -> usize {
        (self.dice.borrow_mut().next_u64() % bound as u64) as usize
    }

    fn one_in(&self, times: usize) -> bool {
        self.below(times) == 0
    }

    fn adds(&self, one_in: usize) -> bool {
        self.additions && self.one_in(one_in)
    }

    fn any<T: ToString>(&self, options: &[T]) -> String {
        options[self.below(options.len())].to_string()
    }

    fn named(&self, stem: &str, count: usize) -> String {
        format!("{stem}{}", self.below(count))
    }

    fn list(&self, fewest: usize, most: usize, item: impl Fn() -> String) -> String {
        format!("{:?}", (0..fewest + self.below(most - fewest + 1)).map(|_| item()).collect::<Vec<_>>())
    }

    fn key(&self, present: bool, key: &str, value: impl FnOnce() -> String) -> String {
        if present { format!("{key} = {:?}\n", value()) } else { String::new() }
    }
}

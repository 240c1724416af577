//! Units and groups as values. Each carries the places that it may stand for, which is what lets the
//! code for a fight of six be as plain as if it had been written for those six.

use skirmish_ir::{Label, Unary, Val, Var};

use super::Emitter;
use super::places::Places;

/// Up to this many places are gone through one by one in the code, rather than by a loop.
pub const MOST_UNROLLED: usize = 8;

/// A unit, `none`, or the holder of a field.
#[derive(Clone, Copy)]
pub struct Unit {
    pub index: Val,
    pub possible: Places,
}

impl Unit {
    pub fn at(place: usize) -> Unit {
        Unit { index: place.into(), possible: Places::one(place) }
    }

    pub fn among(index: Val, possible: Places) -> Unit {
        index.index().or(possible.only()).map_or(Unit { index, possible }, Unit::at)
    }
}

/// A bit set.
#[derive(Clone)]
pub struct Group {
    pub words: Vec<Val>,
    pub possible: Places,
    /// Where it was written as a unit: that unit, or `none`.
    pub single: Option<Unit>,
}

pub struct GroupVar(Vec<Var>, Places);

impl Emitter<'_> {
    pub fn is_present(&self, unit: Unit) -> Val {
        if unit.possible.contains(self.none_index) {
            self.ne(unit.index, self.none_index)
        } else {
            true.into()
        }
    }

    /// The same unit, in code that does not run for `none`.
    pub fn assume_present(&self, unit: Unit) -> Unit {
        Unit::among(unit.index, unit.possible - Places::one(self.none_index))
    }

    pub fn if_present(&self, unit: Unit, body: impl FnOnce(Unit)) {
        self.when(self.is_present(unit), || body(self.assume_present(unit)));
    }

    pub fn is_same(&self, a: Unit, b: Unit) -> Val {
        if (a.possible & b.possible).is_empty() { false.into() } else { self.eq(a.index, b.index) }
    }

    pub fn select_unit(&self, condition: Val, a: Unit, b: Unit) -> Unit {
        match condition {
            Val::Int(truth) => [b, a][usize::from(truth != 0)],
            _ => Unit::among(self.select(condition, a.index, b.index), a.possible | b.possible),
        }
    }

    /// A constant that depends on the unit's place.
    pub fn by_place(&self, unit: Unit, value: impl Fn(usize) -> Val) -> Val {
        if unit.possible.len() > 1 && unit.possible.iter().all(|place| value(place) == place.into()) {
            return unit.index;
        }
        let filler = value(unit.possible.iter().next().unwrap_or(self.none_index));
        let places = 0..=unit.possible.iter().last().unwrap_or(0);
        let values: Vec<_> =
            places.map(|place| if unit.possible.contains(place) { value(place) } else { filler }).collect();
        self.look_up(&values, if unit.possible.is_empty() { Val::Int(0) } else { unit.index })
    }

    pub fn group(&self, possible: Places, word: impl Fn(usize) -> Val) -> Group {
        Group {
            words: (0..self.words())
                .map(|at| if possible.word(at) == 0 { Val::Int(0) } else { word(at) })
                .collect(),
            possible,
            single: None,
        }
    }

    pub fn fixed(&self, members: Places) -> Group {
        self.group(members, |at| members.word(at).into())
    }

    /// A fixed group that depends on the unit's place.
    pub fn group_by_place(&self, unit: Unit, members: impl Fn(usize) -> Places) -> Group {
        let possible = unit.possible.iter().map(&members).fold(Places::default(), |all, some| all | some);
        self.group(possible, |at| self.by_place(unit, |place| members(place).word(at).into()))
    }

    pub fn singleton(&self, unit: Unit) -> Group {
        let bit = self.shl(self.is_present(unit), unit.index);
        let word = |at| {
            if self.words() == 1 { bit } else { self.select(self.eq(self.shr(unit.index, 6), at), bit, 0) }
        };
        Group { single: Some(unit), ..self.group(unit.possible - Places::one(self.none_index), word) }
    }

    /// Every place after this unit's.
    pub fn after(&self, unit: Unit) -> Group {
        let word_index = self.shr(unit.index, 6);
        let later = self.shl(-2, unit.index);
        self.group(self.all_places(), |at| match self.words() {
            1 => later,
            _ => self.select(self.eq(word_index, at), later, self.select(self.lt(word_index, at), -1, 0)),
        })
    }

    pub fn both(&self, a: &Group, b: &Group) -> Group {
        let covers = |group: &Group, other: &Group, at: usize| {
            group.words[at].bits().is_some_and(|word| other.possible.word(at) & !word == 0)
        };
        self.group(a.possible & b.possible, |at| {
            if covers(b, a, at) { a.words[at] } else { self.and(a.words[at], b.words[at]) }
        })
    }

    pub fn union(&self, a: &Group, b: &Group) -> Group {
        self.group(a.possible | b.possible, |at| self.or(a.words[at], b.words[at]))
    }

    pub fn except(&self, a: &Group, b: &Group) -> Group {
        let is_certain =
            |place: &usize| b.words[place / 64].bits().is_some_and(|word| word >> (place % 64) & 1 == 1);
        self.group(a.possible - b.possible.iter().filter(is_certain).collect(), |at| {
            self.and_not(a.words[at], b.words[at])
        })
    }

    /// Keeps the members of `group` that are in `allowed`. Unlike `both`, it preserves `Group::single`.
    pub fn narrow(&self, group: &Group, allowed: &Group) -> Group {
        let Some(unit) = group.single else { return self.both(group, allowed) };
        let kept = Unit::among(unit.index, unit.possible & allowed.possible);
        self.singleton(self.select_unit(self.contains(allowed, unit), kept, self.no_unit()))
    }

    pub fn any(&self, group: &Group) -> Val {
        match group.single {
            Some(unit) => self.is_present(unit),
            None => self.ne(group.words.iter().fold(Val::Int(0), |all, word| self.or(all, *word)), 0),
        }
    }

    pub fn size_of(&self, group: &Group) -> Val {
        match group.possible.len() {
            0 | 1 => self.any(group),
            _ => group
                .words
                .iter()
                .fold(Val::Int(0), |size, word| self.add(size, self.unary(Unary::CountOnes, *word))),
        }
    }

    pub fn contains(&self, group: &Group, unit: Unit) -> Val {
        let is_certain = |place: usize| {
            group
                .words
                .get(place / 64)
                .and_then(|word| word.bits())
                .is_some_and(|word| word >> (place % 64) & 1 == 1)
        };
        if (group.possible & unit.possible).is_empty() {
            return false.into();
        } else if unit.possible.iter().all(is_certain) {
            return true.into();
        }
        self.and(self.shr(self.word_at(group, self.shr(unit.index, 6)), unit.index), 1)
    }

    fn word_at(&self, group: &Group, at: Val) -> Val {
        let words = group.words.iter().enumerate().skip(1);
        words.fold(group.words[0], |chosen, (index, word)| self.select(self.eq(at, index), *word, chosen))
    }

    /// The group must not be empty.
    pub fn first(&self, group: &Group) -> Unit {
        if let Some(unit) = group.single {
            return self.assume_present(unit);
        }
        let words = group.words.iter().enumerate().rev().filter(|(at, _)| group.possible.word(*at) != 0);
        let lowest =
            words.map(|(at, word)| (*word, self.add(64 * at, self.unary(Unary::TrailingZeros, *word))));
        let index = lowest.reduce(|(_, later), (word, index)| (word, self.select(word, index, later)));
        index
            .map_or(self.no_unit(), |(_, index)| Unit::among(self.unless_empty(index, group), group.possible))
    }

    /// An empty word has no first bit, and code that is never run must still name a place.
    fn unless_empty(&self, index: Val, group: &Group) -> Val {
        match index.index() {
            Some(place) if place >= self.holder_count || !group.possible.contains(place) => {
                self.none_index.into()
            }
            _ => index,
        }
    }

    /// The member with this many before it.
    pub fn nth(&self, group: &Group, skipped: Val) -> Unit {
        let lowest = group.possible.iter().next().unwrap_or(0);
        let highest = group.possible.iter().last().unwrap_or(0);
        if highest - lowest < u64::BITS as usize / 8 && self.words() == 1 {
            // For each set of these places, its members, a byte each.
            let listed = |set: usize| {
                let members = (lowest..=highest).filter(|place| set >> (place - lowest) & 1 == 1);
                members.rev().fold(0, |later, place| later << 8 | place as u64).into()
            };
            let lists: Vec<Val> = (0..2 << (highest - lowest)).map(listed).collect();
            let list = self.look_up(&lists, self.and(self.shr(group.words[0], lowest), lists.len() - 1));
            return Unit::among(
                self.and(self.shr(list, self.shl(skipped, 3)), (highest + 1).next_power_of_two() - 1),
                group.possible,
            );
        }
        let mut word = group.words[0];
        let mut index = Val::Int(0);
        let mut skipped = skipped;
        let mut pass = |lower: Val, upper: Val, word: Val, width: usize| {
            let size = self.unary(Unary::CountOnes, lower);
            let is_beyond = self.le(size, skipped);
            skipped = self.select(is_beyond, self.sub(skipped, size), skipped);
            index = self.select(is_beyond, self.add(index, width), index);
            self.select(is_beyond, upper, word)
        };
        for next in &group.words[1..] {
            word = pass(word, *next, word, 64);
        }
        for width in [32, 16, 8, 4, 2, 1].into_iter().filter(|width| *width <= highest) {
            word = pass(self.and(word, (1u64 << width) - 1), self.shr(word, width), word, width);
        }
        Unit::among(index, group.possible)
    }

    /// A variable for groups whose members are all among `possible`.
    pub fn group_var(&self, start: &Group, possible: Places) -> GroupVar {
        GroupVar(start.words.iter().map(|word| self.var(*word)).collect(), possible)
    }

    pub fn empty_group_var(&self, possible: Places) -> GroupVar {
        self.group_var(&self.fixed(Places::default()), possible)
    }

    pub fn get_group(&self, var: &GroupVar) -> Group {
        self.group(var.1, |at| self.get(var.0[at]))
    }

    pub fn set_group(&self, var: &GroupVar, group: &Group) {
        var.0.iter().zip(&group.words).for_each(|(var, word)| self.set(*var, *word));
    }

    /// Runs `body` for each member in the order of the places, with a label that ends the loop. It is written once.
    pub fn for_each(&self, group: &Group, body: impl FnOnce(Unit, Label)) {
        self.when(self.any(group), || {
            if group.single.is_some() || group.possible.len() == 1 {
                return self.block(|done| body(self.first(group), done));
            }
            if self.words() > 1 {
                return self.for_each_by_word(group, body);
            }
            let waiting = self.group_var(group, group.possible);
            self.forever(|done| {
                let members = self.get_group(&waiting);
                let rest = self
                    .group(group.possible, |at| self.and(members.words[at], self.sub(members.words[at], 1)));
                self.set_group(&waiting, &rest);
                body(self.first(&members), done);
                self.jump_unless(self.any(&rest), done);
            });
        });
    }

    /// The same for a group of several words, of which each step looks at only one.
    fn for_each_by_word(&self, group: &Group, body: impl FnOnce(Unit, Label)) {
        let at = self.var(0);
        let waiting = self.var(group.words[0]);
        let last = group.possible.iter().last().unwrap_or(0) / 64;
        self.forever(|done| {
            self.forever(|found| {
                self.jump_if(self.get(waiting), found);
                let next = self.add(self.get(at), 1);
                self.jump_if(self.lt(last, next), done);
                self.set(at, next);
                self.set(waiting, self.word_at(group, next));
            });
            let word = self.get(waiting);
            self.set(waiting, self.and(word, self.sub(word, 1)));
            let index = self.add(self.shl(self.get(at), 6), self.unary(Unary::TrailingZeros, word));
            body(Unit::among(index, group.possible), done);
        });
    }

    /// Like `for_each`, but a few places each get their own copy of `body`, which should be short.
    pub fn unroll(&self, group: &Group, body: impl Fn(Unit)) {
        if group.single.is_some() || group.possible.len() > MOST_UNROLLED {
            return self.for_each(group, |member, _| body(member));
        }
        group
            .possible
            .iter()
            .map(Unit::at)
            .for_each(|unit| self.when(self.contains(group, unit), || body(unit)));
    }

    /// The members that pass a test, which is short and may be tried on others too.
    pub fn filter(&self, group: &Group, test: impl Fn(Unit) -> Val) -> Group {
        if group.single.is_some() || group.possible.len() > MOST_UNROLLED {
            return self.filter_members(group, test);
        }
        let passing = self.group(group.possible, |at| {
            let places = group.possible.iter().filter(|place| place / 64 == at);
            places.fold(Val::Int(0), |word, place| self.or(word, self.shl(test(Unit::at(place)), place % 64)))
        });
        self.both(group, &passing)
    }

    /// The members that pass a test, which is written once and tried on members alone.
    pub fn filter_members(&self, group: &Group, test: impl FnOnce(Unit) -> Val) -> Group {
        if let Some(unit) = group.single {
            let passes = self.value_when(self.is_present(unit), false, || test(self.assume_present(unit)));
            return self.singleton(self.select_unit(passes, unit, self.no_unit()));
        }
        let kept = self.empty_group_var(group.possible);
        self.for_each(group, |member, _| {
            self.when(test(member), || {
                self.set_group(&kept, &self.union(&self.get_group(&kept), &self.singleton(member)))
            });
        });
        self.get_group(&kept)
    }
}

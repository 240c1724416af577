//! Units and groups as values. Each carries the places that it may stand for, which is what lets the
//! code for a fight of six be as plain as if it had been written for those six.

use skirmish_ir::{Label, Unary, Val, Var};

use super::context::Lower;
use super::places::Places;

/// Up to this many places are gone through one by one in the code, rather than by a loop.
pub const MOST_UNROLLED: usize = 8;

/// A unit, `none`, or the holder of a field.
#[derive(Clone, Copy)]
pub struct Unit {
    pub index: Val,
    pub may: Places,
}

impl Unit {
    pub fn at(place: usize) -> Unit {
        Unit { index: place.into(), may: Places::one(place) }
    }

    pub fn among(index: Val, may: Places) -> Unit {
        index.index().or(may.only()).map_or(Unit { index, may }, Unit::at)
    }
}

/// A bit set.
#[derive(Clone)]
pub struct Group {
    pub words: Vec<Val>,
    pub may: Places,
    /// Where it was written as a unit: that unit, or `none`.
    pub one: Option<Unit>,
}

pub struct GroupVar(Vec<Var>, Places);

impl Lower<'_> {
    pub fn no_one(&self) -> Unit {
        Unit::at(self.nobody)
    }

    pub fn all_places(&self) -> Places {
        (0..self.nobody).collect()
    }

    /// Any unit, or `none`.
    pub fn any_unit(&self, index: Val) -> Unit {
        Unit::among(index, (0..=self.nobody).collect())
    }

    pub fn is_someone(&self, unit: Unit) -> Val {
        if unit.may.contains(self.nobody) { self.ne(unit.index, self.nobody) } else { true.into() }
    }

    /// The same unit, in code that does not run for `none`.
    pub fn someone(&self, unit: Unit) -> Unit {
        Unit::among(unit.index, unit.may - Places::one(self.nobody))
    }

    pub fn if_someone(&self, unit: Unit, body: impl FnOnce(Unit)) {
        self.when(self.is_someone(unit), || body(self.someone(unit)));
    }

    pub fn is_same(&self, a: Unit, b: Unit) -> Val {
        if (a.may & b.may).is_empty() { false.into() } else { self.eq(a.index, b.index) }
    }

    pub fn select_unit(&self, condition: Val, a: Unit, b: Unit) -> Unit {
        match condition {
            Val::Int(truth) => [b, a][usize::from(truth != 0)],
            _ => Unit::among(self.select(condition, a.index, b.index), a.may | b.may),
        }
    }

    /// A constant that depends on the unit's place.
    pub fn by_place(&self, unit: Unit, value: impl Fn(usize) -> Val) -> Val {
        if unit.may.len() > 1 && unit.may.iter().all(|place| value(place) == place.into()) {
            return unit.index;
        }
        let filler = value(unit.may.iter().next().unwrap_or(self.nobody));
        let places = 0..=unit.may.iter().last().unwrap_or(0);
        let values: Vec<_> =
            places.map(|place| if unit.may.contains(place) { value(place) } else { filler }).collect();
        self.look_up(&values, if unit.may.is_empty() { Val::Int(0) } else { unit.index })
    }

    pub fn group(&self, may: Places, word: impl Fn(usize) -> Val) -> Group {
        Group {
            words: (0..self.words())
                .map(|at| if may.word(at) == 0 { Val::Int(0) } else { word(at) })
                .collect(),
            may,
            one: None,
        }
    }

    pub fn fixed(&self, members: Places) -> Group {
        self.group(members, |at| members.word(at).into())
    }

    /// A fixed group that depends on the unit's place.
    pub fn group_by_place(&self, unit: Unit, members: impl Fn(usize) -> Places) -> Group {
        let may = unit.may.iter().map(&members).fold(Places::default(), |all, some| all | some);
        self.group(may, |at| self.by_place(unit, |place| members(place).word(at).into()))
    }

    pub fn singleton(&self, unit: Unit) -> Group {
        let bit = self.shl(self.is_someone(unit), unit.index);
        let word = |at| {
            if self.words() == 1 { bit } else { self.select(self.eq(self.shr(unit.index, 6), at), bit, 0) }
        };
        Group { one: Some(unit), ..self.group(unit.may - Places::one(self.nobody), word) }
    }

    /// Every place after this unit's.
    pub fn after(&self, unit: Unit) -> Group {
        let (own_word, later) = (self.shr(unit.index, 6), self.shl(-2, unit.index));
        self.group(self.all_places(), |at| match self.words() {
            1 => later,
            _ => self.select(self.eq(own_word, at), later, self.select(self.lt(own_word, at), -1, 0)),
        })
    }

    pub fn both(&self, a: &Group, b: &Group) -> Group {
        let covers = |group: &Group, other: &Group, at: usize| {
            group.words[at].bits().is_some_and(|word| other.may.word(at) & !word == 0)
        };
        self.group(a.may & b.may, |at| {
            if covers(b, a, at) { a.words[at] } else { self.and(a.words[at], b.words[at]) }
        })
    }

    pub fn union(&self, a: &Group, b: &Group) -> Group {
        self.group(a.may | b.may, |at| self.or(a.words[at], b.words[at]))
    }

    pub fn except(&self, a: &Group, b: &Group) -> Group {
        let is_sure =
            |place: &usize| b.words[place / 64].bits().is_some_and(|word| word >> (place % 64) & 1 == 1);
        self.group(a.may - b.may.iter().filter(is_sure).collect(), |at| {
            self.and_not(a.words[at], b.words[at])
        })
    }

    /// Keeps the members of `group` that are in `allowed`, and keeps a unit a unit.
    pub fn narrow(&self, group: &Group, allowed: &Group) -> Group {
        let Some(unit) = group.one else { return self.both(group, allowed) };
        let kept = Unit::among(unit.index, unit.may & allowed.may);
        self.singleton(self.select_unit(self.contains(allowed, unit), kept, self.no_one()))
    }

    pub fn any(&self, group: &Group) -> Val {
        match group.one {
            Some(unit) => self.is_someone(unit),
            None => self.ne(group.words.iter().fold(Val::Int(0), |all, word| self.or(all, *word)), 0),
        }
    }

    pub fn size_of(&self, group: &Group) -> Val {
        match group.may.len() {
            0 | 1 => self.any(group),
            _ => group
                .words
                .iter()
                .fold(Val::Int(0), |size, word| self.add(size, self.unary(Unary::CountOnes, *word))),
        }
    }

    pub fn contains(&self, group: &Group, unit: Unit) -> Val {
        let is_sure = |place: usize| {
            group
                .words
                .get(place / 64)
                .and_then(|word| word.bits())
                .is_some_and(|word| word >> (place % 64) & 1 == 1)
        };
        if (group.may & unit.may).is_empty() {
            return false.into();
        } else if unit.may.iter().all(is_sure) {
            return true.into();
        }
        self.and(self.shr(self.word_at(group, self.shr(unit.index, 6)), unit.index), 1)
    }

    fn word_at(&self, group: &Group, at: Val) -> Val {
        let words = group.words.iter().enumerate().skip(1);
        words.fold(group.words[0], |chosen, (own, word)| self.select(self.eq(at, own), *word, chosen))
    }

    /// Of a group that is not empty.
    pub fn first(&self, group: &Group) -> Unit {
        if let Some(unit) = group.one {
            return self.someone(unit);
        }
        let words = group.words.iter().enumerate().rev().filter(|(at, _)| group.may.word(*at) != 0);
        let lowest =
            words.map(|(at, word)| (*word, self.add(64 * at, self.unary(Unary::TrailingZeros, *word))));
        let index = lowest.reduce(|(_, later), (word, index)| (word, self.select(word, index, later)));
        index.map_or(self.no_one(), |(_, index)| Unit::among(self.unless_empty(index, group), group.may))
    }

    /// An empty word has no first bit, and code that is never run must still name a place.
    fn unless_empty(&self, index: Val, group: &Group) -> Val {
        match index.index() {
            Some(place) if place >= self.holders || !group.may.contains(place) => self.nobody.into(),
            _ => index,
        }
    }

    pub fn front(&self, group: &Group) -> Unit {
        group.one.unwrap_or_else(|| self.select_unit(self.any(group), self.first(group), self.no_one()))
    }

    /// The member with this many before it.
    pub fn nth(&self, group: &Group, skipped: Val) -> Unit {
        let (lowest, highest) = (group.may.iter().next().unwrap_or(0), group.may.iter().last().unwrap_or(0));
        if highest - lowest < u64::BITS as usize / 8 && self.words() == 1 {
            // For each set of these places, its members, a byte each.
            let listed = |set: usize| {
                let members = (lowest..=highest).filter(|place| set >> (place - lowest) & 1 == 1);
                members.rev().fold(0, |later, place| later << 8 | place as u64).into()
            };
            let lists: Vec<Val> = (0..2 << (highest - lowest)).map(listed).collect();
            let list = self.look_up(&lists, self.and(self.shr(group.words[0], lowest), lists.len() - 1));
            return Unit::among(self.and(self.shr(list, self.shl(skipped, 3)), 255), group.may);
        }
        let (mut word, mut index, mut skipped) = (group.words[0], Val::Int(0), skipped);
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
        Unit::among(index, group.may)
    }

    /// A variable for groups within `may`.
    pub fn group_var(&self, start: &Group, may: Places) -> GroupVar {
        GroupVar(start.words.iter().map(|word| self.var(*word)).collect(), may)
    }

    pub fn empty_group_var(&self, may: Places) -> GroupVar {
        self.group_var(&self.fixed(Places::default()), may)
    }

    pub fn get_group(&self, var: &GroupVar) -> Group {
        self.group(var.1, |at| self.get(var.0[at]))
    }

    pub fn set_group(&self, var: &GroupVar, group: &Group) {
        var.0.iter().zip(&group.words).for_each(|(var, word)| self.set(*var, *word));
    }

    /// Runs `body` for each member in line order, with a label that ends the loop. It is written once.
    pub fn for_each(&self, group: &Group, body: impl FnOnce(Unit, Label)) {
        self.when(self.any(group), || {
            if group.one.is_some() || group.may.len() == 1 {
                return self.block(|done| body(self.first(group), done));
            }
            if self.words() > 1 {
                return self.for_each_by_word(group, body);
            }
            let waiting = self.group_var(group, group.may);
            self.forever(|done| {
                let members = self.get_group(&waiting);
                let rest =
                    self.group(group.may, |at| self.and(members.words[at], self.sub(members.words[at], 1)));
                self.set_group(&waiting, &rest);
                body(self.first(&members), done);
                self.jump_unless(self.any(&rest), done);
            });
        });
    }

    /// The same for a group of several words, of which each step looks at only one.
    fn for_each_by_word(&self, group: &Group, body: impl FnOnce(Unit, Label)) {
        let (at, waiting) = (self.var(0), self.var(group.words[0]));
        let last = group.may.iter().last().unwrap_or(0) / 64;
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
            body(Unit::among(index, group.may), done);
        });
    }

    /// Like `for_each`, but a few places each get their own copy of `body`, which should be short.
    pub fn unroll(&self, group: &Group, body: impl Fn(Unit)) {
        if group.one.is_some() || group.may.len() > MOST_UNROLLED {
            return self.for_each(group, |member, _| body(member));
        }
        group.may.iter().map(Unit::at).for_each(|unit| self.when(self.contains(group, unit), || body(unit)));
    }

    /// The members that pass a test, which is short and may be tried on others too.
    pub fn filter(&self, group: &Group, test: impl Fn(Unit) -> Val) -> Group {
        if group.one.is_some() || group.may.len() > MOST_UNROLLED {
            return self.filter_members(group, test);
        }
        let passing = self.group(group.may, |at| {
            let places = group.may.iter().filter(|place| place / 64 == at);
            places.fold(Val::Int(0), |word, place| self.or(word, self.shl(test(Unit::at(place)), place % 64)))
        });
        self.both(group, &passing)
    }

    /// The members that pass a test, which is written once and tried on members alone.
    pub fn filter_members(&self, group: &Group, test: impl FnOnce(Unit) -> Val) -> Group {
        if let Some(unit) = group.one {
            let passes = self.value_when(self.is_someone(unit), false, || test(self.someone(unit)));
            return self.singleton(self.select_unit(passes, unit, self.no_one()));
        }
        let kept = self.empty_group_var(group.may);
        self.for_each(group, |member, _| {
            self.when(test(member), || {
                self.set_group(&kept, &self.union(&self.get_group(&kept), &self.singleton(member)))
            });
        });
        self.get_group(&kept)
    }
}

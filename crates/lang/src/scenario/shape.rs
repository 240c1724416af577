//! The types with which `keys` declares the format.

#[derive(Clone, Copy)]
pub enum ValueKind {
    Text,
    /// A number, true or false, or a formula in a string.
    Formula,
    Script,
    Flag,
    /// A whole number, 0 or more.
    Count,
    /// A table whose keys are checked by the code that uses it.
    Anything,
    /// One of the listed words.
    Word(&'static [&'static str]),
    /// The name of an event: a built-in one, or the file's own.
    Event,
    /// A script for each of some events.
    Scripts,
    /// The format's version.
    Version,
    /// A value, a band, or a table of more of them.
    Expectation,
    List(&'static ValueKind),
    Pair(&'static ValueKind),
    /// A list, or one value that stands for a list of one.
    OneOrMore(&'static ValueKind),
    /// A table whose keys are the file's own names.
    Named(&'static ValueKind),
    Table(&'static Shape),
    /// A table in which any key outside the shape is a path to override.
    Overrides(&'static Shape),
    Either(&'static ValueKind, &'static ValueKind),
}

/// The one declaration of a key of the format.
#[derive(Clone, Copy)]
pub struct Key {
    pub name: &'static str,
    pub kind: ValueKind,
    pub description: &'static str,
    /// The number that the key has when it is left out. An override such as `+=` starts from it.
    pub(crate) default: Option<f64>,
    traits: &'static [Trait],
}

/// A fact about a key that some other part of the program acts on.
#[derive(Clone, Copy, PartialEq)]
pub enum Trait {
    /// Its value is an amount of hp, so a bare percentage is a mistake.
    HpAmount,
    Probability,
    /// `explain` steps it among the stats. A lower rank is tried first.
    SteppedAsStat(u8),
    /// `explain` steps it among the odds. A lower rank is tried first.
    SteppedAsOdds(u8),
    /// It is a table of the file's own names, to which an override cannot add. When a path lacks its section, the
    /// one with the lowest rank is suggested.
    HoldsNames(u8),
    /// A path of just this word means the key, unless a param has the same name.
    SetByBareName,
    /// An included file's value is dropped.
    NotInherited,
    /// It is used up while files are read, so an override cannot change it.
    ReadBeforeOverrides,
    /// It belongs above the first table of a file, and gets a remedy that says so when it is found elsewhere.
    OftenMisplaced,
    SameInAllEncounters,
    SameInAllStages,
}

impl Key {
    pub(super) const fn new(name: &'static str, kind: ValueKind, description: &'static str) -> Key {
        Key { name, kind, description, default: None, traits: &[] }
    }

    pub(super) const fn or(self, default: f64) -> Key {
        Key { default: Some(default), ..self }
    }

    pub(super) const fn with(self, traits: &'static [Trait]) -> Key {
        Key { traits, ..self }
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    /// Returns the key's rank in a trait such as `Trait::SteppedAsStat`, or `None` if it lacks that trait.
    pub fn rank(&self, ranked: fn(u8) -> Trait) -> Option<u8> {
        self.traits.iter().find_map(|candidate| match *candidate {
            Trait::SteppedAsStat(rank) | Trait::SteppedAsOdds(rank) | Trait::HoldsNames(rank) => {
                (ranked(rank) == *candidate).then_some(rank)
            }
            _ => None,
        })
    }

    /// Returns the key at a path from the top of a file. It does not look inside a table of overrides.
    pub(super) fn at(path: &[&str]) -> Option<&'static Key> {
        let (name, parents) = path.split_last()?;
        let descend = |kind: ValueKind, key: &&str| {
            kind.under(key).filter(|inner| !matches!(inner, ValueKind::Overrides(_)))
        };
        match parents.iter().try_fold(ValueKind::Table(&super::keys::SCENARIO), descend)? {
            ValueKind::Table(shape) => shape.key(name),
            _ => None,
        }
    }
}

/// The keys that one kind of table may have.
pub struct Shape {
    /// What messages call the table, such as "a unit".
    pub noun: &'static str,
    /// The keys are in groups so that several tables can share some.
    pub groups: &'static [&'static [Key]],
}

impl Shape {
    pub fn keys(&self) -> impl Iterator<Item = &'static Key> + use<> {
        self.groups.iter().copied().flatten()
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.keys().map(|key| key.name).collect()
    }

    pub(super) fn key(&self, name: &str) -> Option<&'static Key> {
        self.keys().find(|key| key.name == name)
    }

    fn kind_of(&self, name: &str) -> Option<ValueKind> {
        self.key(name).map(|key| key.kind)
    }

    /// Returns whether the table has a key of this name with this trait.
    pub(crate) fn has(&self, name: &str, wanted: Trait) -> bool {
        self.key(name).is_some_and(|key| key.has(wanted))
    }

    pub(crate) fn names_with(&self, wanted: Trait) -> impl Iterator<Item = &'static str> + use<> {
        self.keys().filter(move |key| key.has(wanted)).map(|key| key.name)
    }

    /// Returns the names of the keys that have a trait with a rank, such as `Trait::SteppedAsStat`, by rising rank.
    pub fn names_ranked_by(&self, ranked: fn(u8) -> Trait) -> Vec<&'static str> {
        let mut keys = Vec::from_iter(self.keys().filter_map(|key| Some((key.rank(ranked)?, key.name))));
        keys.sort_by_key(|(rank, _)| *rank);
        keys.into_iter().map(|(_, name)| name).collect()
    }

    pub(crate) fn default_of(&self, name: &str) -> f64 {
        self.key(name).and_then(|key| key.default).expect("the key is declared with a default")
    }
}

impl ValueKind {
    /// Returns the kind of value at a path from the top of a file. In a path, a team is given by its name.
    pub fn at<'a>(path: impl IntoIterator<Item = &'a str>) -> Option<ValueKind> {
        path.into_iter().try_fold(ValueKind::Table(&super::keys::SCENARIO), ValueKind::under)
    }

    /// Returns the kind of value under a key of this table, or in an item of this list.
    pub fn under(self, key: &str) -> Option<ValueKind> {
        match self {
            ValueKind::Table(shape) => shape.kind_of(key),
            ValueKind::Overrides(shape) => shape.kind_of(key).or(super::keys::SCENARIO.kind_of(key)),
            ValueKind::Named(inner) | ValueKind::List(inner) => Some(*inner),
            ValueKind::Scripts => Some(ValueKind::Script),
            _ => None,
        }
    }
}

//! What a table of the format may hold. `keys` has each table, for the reader and for the JSON Schema.

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    /// A number, true or false, or a formula in a string.
    Formula,
    Script,
    Flag,
    /// A whole number, 0 or more.
    Count,
    /// A table that is judged by what it is used for.
    Anything,
    /// One of these.
    Word(&'static [&'static str]),
    /// The name of an event: a built-in one, or the file's own.
    Event,
    /// A script for each of some events.
    Scripts,
    /// The format's version.
    Version,
    /// A value, a band, or a table of more of them.
    Expectation,
    List(&'static Kind),
    Pair(&'static Kind),
    /// A list, or one value that stands for a list of one.
    OneOrMore(&'static Kind),
    /// A table whose keys are the file's own names.
    Named(&'static Kind),
    Table(&'static Shape),
    /// A table in which any key but these is a path to override.
    Overrides(&'static Shape),
    Either(&'static Kind, &'static Kind),
}

/// Its name, what it holds, and its description.
pub struct Key(pub &'static str, pub Kind, pub &'static str);

pub struct Shape {
    /// As a message names it.
    pub noun: &'static str,
    /// In groups, since tables share some.
    pub groups: &'static [&'static [Key]],
}

impl Shape {
    pub fn keys(&self) -> impl Iterator<Item = &'static Key> + use<> {
        self.groups.iter().copied().flatten()
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.keys().map(|Key(name, ..)| *name).collect()
    }

    fn kind_of(&self, key: &str) -> Option<Kind> {
        self.keys().find(|Key(name, ..)| *name == key).map(|Key(_, kind, _)| *kind)
    }
}

impl Kind {
    /// What the format has at a path from the top of a file. A team is known by its name.
    pub fn at<'a>(path: impl IntoIterator<Item = &'a str>) -> Option<Kind> {
        path.into_iter().try_fold(Kind::Table(&super::keys::SCENARIO), Kind::under)
    }

    /// What the format has under a key of this, or in an item of it.
    pub fn under(self, key: &str) -> Option<Kind> {
        match self {
            Kind::Table(shape) => shape.kind_of(key),
            Kind::Overrides(shape) => shape.kind_of(key).or(super::keys::SCENARIO.kind_of(key)),
            Kind::Named(inner) | Kind::List(inner) => Some(*inner),
            Kind::Scripts => Some(Kind::Script),
            _ => None,
        }
    }
}

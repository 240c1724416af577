//! Typed indices into the tables of `Rules`, so that the id of one kind of definition cannot index another.
//!
//! `new` and `index` convert to and from plain numbers. They are for the places where ids are handed out,
//! and where they cross into the IR's integers or into the rows of a report.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

pub trait Id: Copy + 'static {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(usize);

        impl $name {
            pub const FIRST: $name = $name(0);

            #[inline]
            pub const fn new(index: usize) -> $name {
                $name(index)
            }

            #[inline]
            pub const fn index(self) -> usize {
                self.0
            }
        }

        impl Id for $name {
            #[inline]
            fn new(index: usize) -> $name {
                $name(index)
            }

            #[inline]
            fn index(self) -> usize {
                self.0
            }
        }

        /// Prints only the number, because the IR's arrays and functions are named with it, as in `Stat(2)`.
        impl fmt::Debug for $name {
            fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(to)
            }
        }
    )*};
}

ids! {
    ParamId,
    VarId,
    StatId,
    /// Identifies a script's variable or a function's argument. No table holds these.
    LocalId,
    TeamId,
    KindId,
    RoleId,
    PlaceId,
    MoveId,
    ChoiceId,
    LimiterId,
    StatusId,
    TriggerId,
    TableId,
    PileId,
    OfferId,
    /// Identifies the set of tags that a formula sees as `cause`.
    CauseId,
    /// Identifies a role and a source to which damage is attributed.
    OriginId,
}

impl MoveId {
    /// Returns the integer that stands for a move during a battle. 0 stands for `no_move`.
    #[inline]
    pub fn encode(id: Option<MoveId>) -> usize {
        id.map_or(0, |id| id.0 + 1)
    }

    #[inline]
    pub fn decode(encoded: usize) -> Option<MoveId> {
        encoded.checked_sub(1).map(MoveId)
    }
}

impl CauseId {
    /// The cause that has no tags.
    pub const NONE: CauseId = CauseId(0);

    /// The causes of moves are numbered as moves are encoded, so one integer serves as a move and as its cause.
    pub fn of_move(id: MoveId) -> CauseId {
        CauseId(MoveId::encode(Some(id)))
    }
}

/// Pairs each item with the id of its position.
pub(crate) fn numbered<I: Id, Items: IntoIterator>(items: Items) -> impl Iterator<Item = (I, Items::Item)> {
    items.into_iter().enumerate().map(|(index, item)| (I::new(index), item))
}

/// A `Vec` that only ids of the type `I` can index.
#[derive(Debug)]
pub struct IdVec<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> IdVec<I, T> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, id: I) -> Option<&T> {
        self.0.get(id.index())
    }

    pub fn as_slice(&self) -> &[T] {
        &self.0
    }

    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.0.iter()
    }

    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.0.iter_mut()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + Clone + use<I, T> {
        (0..self.len()).map(I::new)
    }

    pub fn iter_enumerated(&self) -> impl Iterator<Item = (I, &T)> + Clone {
        self.ids().zip(&self.0)
    }

    /// Returns the id that the next `push` will give.
    pub(crate) fn next_id(&self) -> I {
        I::new(self.len())
    }

    pub(crate) fn push(&mut self, item: T) -> I {
        let id = self.next_id();
        self.0.push(item);
        id
    }
}

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        IdVec(Vec::new(), PhantomData)
    }
}

impl<I: Id, T> Index<I> for IdVec<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for IdVec<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}

impl<I, T> FromIterator<T> for IdVec<I, T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        IdVec(Vec::from_iter(items), PhantomData)
    }
}

impl<'a, I, T> IntoIterator for &'a IdVec<I, T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

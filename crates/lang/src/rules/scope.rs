//! What a formula can see and do where it stands.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Event, LocalId, Type, Word};
use crate::diagnostic::Site;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sees {
    Params,
    Dice,
    OwnStats,
    Battle,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Battle,
    CampaignStart,
    BetweenBattles,
    CampaignEnd,
}

#[derive(Clone)]
pub enum Binding {
    Local(LocalId, Type),
    /// A function's argument that names a status or the like.
    Alias(String),
}

#[derive(Clone)]
pub struct Scope {
    /// The formula or script being read.
    pub site: Site,
    pub sees: Sees,
    pub moment: Moment,
    pub words: BTreeSet<Word>,
    pub locals: Vec<(String, Binding)>,
    /// The events of the trigger that it is part of.
    pub events: Vec<Event>,
    pub in_move: bool,
    pub in_script: bool,
    pub in_loop: bool,
    pub in_metric: bool,
    /// For `--where`: the names of the metrics, which it may read.
    pub metrics: Option<Vec<String>>,
    /// Under a condition that may keep it from being evaluated.
    pub guarded: bool,
    /// Evaluated each time that a stat is read, so it may not roll.
    pub in_modifier: bool,
    /// In a function that nothing calls, so its surroundings are unknown.
    pub anywhere: bool,
}

impl Scope {
    pub fn new(sees: Sees, words: &[Word]) -> Scope {
        Scope {
            site: Site::default(),
            sees,
            moment: Moment::Battle,
            words: words.iter().copied().collect(),
            locals: Vec::new(),
            events: Vec::new(),
            in_move: false,
            in_script: false,
            in_loop: false,
            in_metric: false,
            metrics: None,
            guarded: false,
            in_modifier: false,
            anywhere: false,
        }
    }

    pub fn params() -> Scope {
        Scope::new(Sees::Params, &[])
    }

    pub fn battle(words: &[Word]) -> Scope {
        Scope::new(Sees::Battle, words)
    }

    /// A trigger sees what every one of its events provides.
    pub fn trigger(events: &[Event], words: &[Word]) -> Scope {
        let provided = [Word::Source, Word::Target, Word::Amount, Word::Cause]
            .into_iter()
            .filter(|word| events.iter().all(|event| event.provides().contains(word)));
        let mut scope =
            Scope { events: events.to_vec(), anywhere: events.is_empty(), ..Scope::battle(words) };
        scope.words.extend(provided.chain([Word::Move]));
        scope
    }

    pub fn with(&self, word: Word) -> Scope {
        let mut scope = self.clone();
        scope.words.insert(word);
        scope
    }

    pub fn guarded(&self) -> Scope {
        Scope { guarded: true, ..self.clone() }
    }

    pub fn at(&self, part: &Range<usize>) -> Site {
        self.site.within(part.clone())
    }

    pub fn has(&self, word: Word) -> bool {
        self.anywhere || self.words.contains(&word)
    }

    pub fn local(&self, name: &str) -> Option<&Binding> {
        self.locals.iter().rev().find(|(known, _)| known == name).map(|(_, binding)| binding)
    }

    /// Whether it is in a trigger all of whose events pass `test`.
    pub fn only_in(&self, test: impl Fn(Event) -> bool) -> bool {
        self.anywhere || !self.events.is_empty() && self.events.iter().all(|event| test(*event))
    }
}

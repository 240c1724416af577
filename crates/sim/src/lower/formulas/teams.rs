//! The groups that a formula can name, such as `allies` and `foes`.

use skirmish_lang::rules::*;

use super::scope::Scope;
use crate::lower::context::Lower;
use crate::lower::emitter::group::{Group, Unit};
use crate::lower::emitter::places::Places;
use crate::lower::state::Slot;

impl Lower<'_> {
    fn living(&self, scope: &Scope) -> Group {
        let alive = self.members(Slot::Alive);
        scope.presumed.map_or(alive.clone(), |unit| self.union(&alive, &self.singleton(unit)))
    }

    pub(super) fn team_members(&self, holder: Unit, members: Members, scope: &Scope) -> Group {
        let roster = self.group_by_place(holder, |holder| self.roster_of(holder));
        let benched = self.members(Slot::Benched);
        match members {
            Members::Roster => self.both(&roster, &self.all_units()),
            Members::InPlay => self.except(&self.both(&self.living(scope), &roster), &benched),
            Members::Bench => self.both(&self.both(&self.living(scope), &roster), &benched),
        }
    }

    /// One of the groups that the format names.
    pub(super) fn side(&self, word: Word, scope: &Scope) -> Group {
        let me = scope.me;
        let everyone = self.all_places();
        let places = |place: usize| match word {
            Word::Allies | Word::Fallen | Word::Bench => self.roster_of(place),
            Word::Teammates => self.roster_of(place) - Places::one(place),
            Word::Foes | Word::FallenFoes => everyone - self.roster_of(place),
            Word::Others => everyone - Places::one(place),
            _ => everyone,
        };
        let state = if matches!(word, Word::Fallen | Word::FallenFoes) {
            self.fallen_units()
        } else {
            self.living(scope)
        };
        let members = self.both(&state, &self.group_by_place(me, places));
        let benched = self.members(Slot::Benched);
        if word == Word::Bench { self.both(&members, &benched) } else { self.except(&members, &benched) }
    }
}

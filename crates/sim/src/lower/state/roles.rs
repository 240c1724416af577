//! Which role each unit has now, and which units are in play.

use skirmish_ir::Val;
use skirmish_lang::rules::*;

use super::{Slot, State};
use crate::lower::emitter::group::{Group, Unit};

impl State<'_> {
    pub fn keeps_role(&self, unit: Unit) -> bool {
        self.rules
            .places
            .iter_enumerated()
            .all(|(at, place)| place.roles.len() == 1 || !unit.possible.contains(at.index()))
    }

    /// Returns the index of a unit's role. For `none` it is one past the last role.
    pub fn role_of(&self, unit: Unit) -> Val {
        let starting = |place| {
            self.place_at(place).map_or(self.rules.roles.len(), |place: &Place| place.roles[0].index())
        };
        match self.keeps_role(unit) {
            true if unit.possible.iter().all(|place| starting(place) == place) => unit.index,
            true => self.by_place(unit, |place| starting(place).into()),
            false => self.load(self.slot(Slot::Role), unit.index),
        }
    }

    /// A constant that depends on the unit's role, which `none` lacks.
    pub fn by_role(&self, unit: Unit, value: impl Fn(Option<&Role>) -> Val) -> Val {
        let rules = self.rules;
        if self.keeps_role(unit) {
            return self.by_place(unit, |place| {
                value(self.place_at(place).map(|place| &rules.roles[place.roles[0]]))
            });
        }
        self.look_up(
            &rules.roles.iter().map(Some).chain([None]).map(value).collect::<Vec<_>>(),
            self.role_of(unit),
        )
    }

    /// Runs `body` for the role that a unit, which is not `none`, has now.
    pub fn switch_role(&self, unit: Unit, body: impl Fn(RoleId, Unit)) {
        let roles: std::collections::BTreeSet<_> = self.roles_among(unit.possible).collect();
        let roles: Vec<RoleId> = roles.into_iter().copied().collect();
        let arms: Vec<Val> =
            self.rules.roles.ids().map(|role| roles.partition_point(|lower| *lower < role).into()).collect();
        self.switch(self.look_up(&arms, self.role_of(unit)), roles.len(), |arm| {
            body(roles[arm], Unit::among(unit.index, unit.possible & self.places_of(roles[arm])));
        });
    }

    /// The living who are not benched.
    pub fn in_play(&self) -> Group {
        self.except(&self.members(Slot::Alive), &self.members(Slot::Benched))
    }

    pub fn is_in_play(&self, unit: Unit) -> Val {
        self.and_not(self.has(Slot::Alive, unit), self.has(Slot::Benched, unit))
    }

    pub fn fallen_units(&self) -> Group {
        self.except(&self.all_units(), &self.members(Slot::Alive))
    }
}

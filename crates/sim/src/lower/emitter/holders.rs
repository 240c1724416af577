//! How units, teams and the battle are numbered: first each unit's place, then `none`, then each team, and last
//! the battle. Together they are the holders, since each can hold a status.

use skirmish_ir::Val;
use skirmish_lang::rules::*;

use super::Emitter;
use super::group::Unit;
use super::places::Places;

/// What a holder's index stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    Unit(PlaceId),
    None,
    Team(TeamId),
    Battle,
}

impl Holder {
    pub fn at(index: usize, rules: &Rules) -> Holder {
        match index.checked_sub(rules.places.len()) {
            None => Holder::Unit(PlaceId::new(index)),
            Some(0) => Holder::None,
            Some(past_units) => rules.teams.ids().nth(past_units - 1).map_or(Holder::Battle, Holder::Team),
        }
    }
}

impl Emitter<'_> {
    pub fn no_unit(&self) -> Unit {
        Unit::at(self.none_index)
    }

    pub fn all_places(&self) -> Places {
        (0..self.unit_count).collect()
    }

    /// Any unit, or `none`.
    pub fn any_unit(&self, index: Val) -> Unit {
        Unit::among(index, (0..=self.none_index).collect())
    }

    pub fn words(&self) -> usize {
        self.holder_count.div_ceil(64)
    }

    pub fn holder_for(&self, team: TeamId) -> usize {
        self.none_index + 1 + team.index()
    }

    pub fn whole_battle(&self) -> usize {
        self.none_index + 1 + self.rules.teams.len()
    }

    /// Returns the place that a holder's index stands for, or `None` for `none`, a team or the battle.
    pub fn place_at(&self, holder: usize) -> Option<&Place> {
        self.rules.places.get(PlaceId::new(holder))
    }

    /// Returns each role that a unit in one of these places can have, with repeats.
    pub fn roles_among(&self, places: Places) -> impl Iterator<Item = &RoleId> {
        places.iter().filter_map(|holder| self.place_at(holder)).flat_map(|place| &place.roles)
    }

    pub fn places_where(&self, test: impl Fn(&Place) -> bool) -> Places {
        self.rules
            .places
            .iter_enumerated()
            .filter(|(_, place)| test(place))
            .map(|(id, _)| id.index())
            .collect()
    }

    /// The places of a team, of the battle, or of a unit's team.
    pub fn roster_of(&self, holder: usize) -> Places {
        match self.place_at(holder) {
            Some(member) => self.places_where(|place| place.team == member.team),
            None => self
                .places_where(|place| [self.holder_for(place.team), self.whole_battle()].contains(&holder)),
        }
    }

    pub fn first_of(&self, team: TeamId) -> Unit {
        self.roster_of(self.holder_for(team)).iter().next().map_or(self.no_unit(), Unit::at)
    }

    pub fn places_of(&self, role: RoleId) -> Places {
        self.places_where(|place| place.roles.contains(&role))
    }

    pub fn team_of(&self, unit: Unit) -> Unit {
        let team =
            |place| self.place_at(place).map_or(self.none_index, |place: &Place| self.holder_for(place.team));
        Unit::among(self.by_place(unit, |place| team(place).into()), unit.possible.iter().map(team).collect())
    }
}

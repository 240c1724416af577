//! Teams, roles and the bench.

use skirmish_ir::Val;
use skirmish_lang::rules::*;

use super::context::Lower;
use super::group::{Group, Unit};
use super::places::Places;
use super::routine::Routine;
use super::scope::Scope;
use super::state::Slot;
use super::trigger::Happening;
use super::{Ending, Note};

impl Lower<'_> {
    pub fn holder_for(&self, team: TeamId) -> usize {
        self.nobody + 1 + team.index()
    }

    pub fn whole_battle(&self) -> usize {
        self.nobody + 1 + self.rules.teams.len()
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
            Some(own) => self.places_where(|place| place.team == own.team),
            None => self
                .places_where(|place| [self.holder_for(place.team), self.whole_battle()].contains(&holder)),
        }
    }

    pub fn team_of(&self, unit: Unit) -> Unit {
        let team =
            |place| self.place_at(place).map_or(self.nobody, |place: &Place| self.holder_for(place.team));
        Unit::among(self.by_place(unit, |place| team(place).into()), unit.may.iter().map(team).collect())
    }

    fn keeps_role(&self, unit: Unit) -> bool {
        self.rules
            .places
            .iter_enumerated()
            .all(|(at, place)| place.roles.len() == 1 || !unit.may.contains(at.index()))
    }

    /// For `none`, one past the last.
    pub fn role_of(&self, unit: Unit) -> Val {
        let starting = |place| {
            self.place_at(place).map_or(self.rules.roles.len(), |place: &Place| place.roles[0].index())
        };
        match self.keeps_role(unit) {
            true if unit.may.iter().all(|place| starting(place) == place) => unit.index,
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
        let roles: std::collections::BTreeSet<_> = self.roles_among(unit.may).collect();
        let roles: Vec<RoleId> = roles.into_iter().copied().collect();
        let arms: Vec<Val> =
            self.rules.roles.ids().map(|role| roles.partition_point(|lower| *lower < role).into()).collect();
        self.switch(self.look_up(&arms, self.role_of(unit)), roles.len(), |arm| {
            body(roles[arm], Unit::among(unit.index, unit.may & self.places_of(roles[arm])));
        });
    }

    pub fn places_of(&self, role: RoleId) -> Places {
        self.places_where(|place| place.roles.contains(&role))
    }

    /// The living who are not benched.
    pub fn in_play(&self) -> Group {
        self.except(&self.members(Slot::Alive), &self.members(Slot::Benched))
    }

    pub fn is_in_play(&self, unit: Unit) -> Val {
        self.and_not(self.has(Slot::Alive, unit), self.has(Slot::Benched, unit))
    }

    pub fn the_fallen(&self) -> Group {
        self.except(&self.fixed(self.all_places()), &self.members(Slot::Alive))
    }

    fn living(&self, scope: &Scope) -> Group {
        let alive = self.members(Slot::Alive);
        scope.presumed.map_or(alive.clone(), |unit| self.union(&alive, &self.singleton(unit)))
    }

    pub fn team_members(&self, holder: Unit, members: Members, scope: &Scope) -> Group {
        let (roster, benched) =
            (self.group_by_place(holder, |holder| self.roster_of(holder)), self.members(Slot::Benched));
        match members {
            Members::Roster => roster,
            Members::InPlay => self.except(&self.both(&self.living(scope), &roster), &benched),
            Members::Bench => self.both(&self.both(&self.living(scope), &roster), &benched),
        }
    }

    /// One of the groups that the format names.
    pub fn side(&self, word: Word, scope: &Scope) -> Group {
        let (me, everyone) = (scope.me, self.all_places());
        let places = |own: usize| match word {
            Word::Allies | Word::Fallen | Word::Bench => self.roster_of(own),
            Word::Teammates => self.roster_of(own) - Places::one(own),
            Word::Foes | Word::FallenFoes => everyone - self.roster_of(own),
            Word::Others => everyone - Places::one(own),
            _ => everyone,
        };
        let state = if matches!(word, Word::Fallen | Word::FallenFoes) {
            self.the_fallen()
        } else {
            self.living(scope)
        };
        let (members, benched) =
            (self.both(&state, &self.group_by_place(me, places)), self.members(Slot::Benched));
        if word == Word::Bench { self.both(&members, &benched) } else { self.except(&members, &benched) }
    }

    pub fn enter(&self, unit: Unit, scope: &Scope) {
        self.when(self.has(Slot::Benched, unit), || {
            self.mark(Slot::Benched, unit, false);
            self.set_turns_left(unit, 0.0.into());
            self.note(|| Note::Enters, &[unit.index]);
            self.fire(Event::Entered, unit, Happening { performing: scope.performing, ..self.happening() });
        });
    }

    pub fn leave(&self, unit: Unit) {
        self.unless(self.has(Slot::Benched, unit), || {
            self.mark(Slot::Benched, unit, true);
            self.note(|| Note::Leaves, &[unit.index]);
        });
    }

    /// Makes a unit a fresh copy of the kind that another has now.
    pub fn become_like(&self, unit: Unit, model: Unit) {
        self.if_someone(model, |model| {
            self.switch_role(model, |role, _| self.become_kind(unit, self.rules.roles[role].kind))
        });
    }

    pub fn become_kind(&self, unit: Unit, kind: KindId) {
        let rules = self.rules;
        let role_as =
            |place: &Place| place.roles.iter().copied().find(|role| rules.roles[*role].kind == kind);
        let able = self.places_where(|place| role_as(place).is_some());
        self.when(self.contains(&self.fixed(able), unit), || {
            self.procedure(Routine::Become(kind), able, Unit::among(unit.index, unit.may & able), |unit| {
                let site = &rules.kinds[kind].hp.site;
                self.spend(1, site);
                self.take_statuses(unit, self.reached_statuses(), Ending::Shed, None, &self.scope(unit));
                self.unless(self.has(Slot::Alive, unit), || self.set_turns_left(unit, 0.0.into()));
                self.write(
                    Slot::Role,
                    unit,
                    self.by_place(unit, |place| {
                        self.place_at(place).and_then(role_as).map_or(0, RoleId::index).into()
                    }),
                );
                for (id, limiter) in rules.limiters.iter_enumerated() {
                    self.reset_limiter(unit, id, limiter);
                }
                [Slot::LastMove, Slot::Streak, Slot::Plan]
                    .into_iter()
                    .for_each(|slot| self.write(slot, unit, 0));
                self.mark(Slot::Alive, unit, true);
                self.dress(unit, kind);
                self.equip(unit, kind);
                self.note(|| Note::Becomes(kind), &[unit.index, self.read(Slot::Hp, unit)]);
            });
        });
    }
}

//! Statuses, on units and as fields: who bears one, how it is gained, and how it is lost.
//!
//! A duration's timer ticks as a turn, or `round_end`, begins. The countdown after it only removes what
//! has run out. So a status that is applied in between keeps its whole duration.

use skirmish_base::limits;
use skirmish_ir::Val;
use skirmish_lang::rules::*;

use super::context::Lower;
use super::group::{Group, Unit};
use super::places::Places;
use super::scope::Scope;
use super::state::Slot;
use super::trigger::Happening;
use super::{Ending, Note, Tally};

const LONGEST: i64 = limits::COUNT as i64;

impl<'a> Lower<'a> {
    pub fn reached_statuses(&self) -> impl Iterator<Item = StatusId> + Clone + use<'a> {
        let statuses = &self.rules.statuses;
        statuses.ids().filter(|id| statuses[*id].reached)
    }

    fn is_field(&self, holder: Unit) -> bool {
        !(holder.may - (0..=self.nobody).collect()).is_empty()
    }

    fn timed(&self, id: StatusId) -> Slot {
        if self.rules.statuses[id].can_be_endless { Slot::Timed(id) } else { Slot::Borne(id) }
    }

    fn duration(&self, id: StatusId, as_field: bool) -> Slot {
        if as_field && self.rules.statuses[id].ticks != Event::RoundEnd {
            Slot::FieldDuration(id)
        } else {
            Slot::Duration(id)
        }
    }

    /// The units among some holders, and those on the field of each of the others.
    pub fn covered(&self, holders: &Group) -> Group {
        let fields = (holders.may - self.all_places()).iter().map(|field| {
            let (is_held, roster) = (self.contains(holders, Unit::at(field)), self.roster_of(field));
            self.except(
                &self.group(roster, |at| self.select(is_held, roster.word(at), 0)),
                &self.members(Slot::Benched),
            )
        });
        fields.fold(self.both(holders, &self.fixed(self.all_places())), |all, some| self.union(&all, &some))
    }

    pub fn bearers_may(&self, id: StatusId) -> Places {
        let holders = self.may_write(Slot::Borne(id));
        let fields = (holders - self.all_places()).iter().filter(|_| self.rules.statuses[id].can_be_field);
        fields.fold(holders & self.all_places(), |all, field| all | self.roster_of(field))
    }

    /// Whether a unit bears a status itself, or stands on its field, alive or not.
    pub fn is_under(&self, unit: Unit, id: StatusId, on_field: Val) -> Val {
        let own = self.has(Slot::Borne(id), unit);
        if !self.rules.statuses[id].can_be_field {
            return own;
        }
        let fields =
            [self.team_of(unit), Unit::at(self.whole_battle())].map(|field| self.has(Slot::Borne(id), field));
        self.or(own, self.and(self.or(fields[0], fields[1]), on_field))
    }

    pub fn bears(&self, unit: Unit, id: StatusId) -> Val {
        if self.rules.statuses[id].reached {
            self.is_under(unit, id, self.is_in_play(unit))
        } else {
            false.into()
        }
    }

    pub fn bears_any(&self, unit: Unit, statuses: impl Iterator<Item = StatusId>) -> Val {
        statuses.fold(false.into(), |any: Val, id| self.or(any, self.bears(unit, id)))
    }

    pub fn is_stunned(&self, unit: Unit) -> Val {
        self.bears_any(unit, self.reached_statuses().filter(|id| self.rules.statuses[*id].stuns))
    }

    pub fn is_forbidden(&self, unit: Unit, tags: &Tags) -> Val {
        self.bears_any(
            unit,
            self.reached_statuses().filter(|id| !self.rules.statuses[*id].forbids.is_disjoint(tags)),
        )
    }

    /// Where a status that a unit bears comes from: the unit itself, else its team, else the battle.
    pub fn holder(&self, unit: Unit, id: StatusId) -> Unit {
        if !self.rules.statuses[id].can_be_field || self.is_field(unit) {
            return unit;
        }
        let nearer = |holder, farther| self.select_unit(self.has(Slot::Borne(id), holder), holder, farther);
        nearer(unit, nearer(self.team_of(unit), Unit::at(self.whole_battle())))
    }

    pub fn applier(&self, unit: Unit, id: StatusId) -> Unit {
        self.any_unit(self.read(Slot::Applier(id), self.holder(unit, id)))
    }

    pub fn stacks(&self, unit: Unit, id: StatusId) -> Val {
        self.read(Slot::Stacks(id), self.holder(unit, id))
    }

    /// The countdowns still to come before a status is gone.
    pub fn duration_left(&self, bearer: Unit, id: StatusId) -> Val {
        let status = &self.rules.statuses[id];
        let is_borne = match self.is_field(bearer) {
            true if status.can_be_field => self.has(Slot::Borne(id), bearer),
            true => false.into(),
            false => self.bears(bearer, id),
        };
        self.value_when(is_borne, 0, || {
            let holder = self.holder(bearer, id);
            let left = |as_field| {
                let (ticks, ticked) = match as_field || status.ticks == Event::RoundEnd {
                    true => (Event::RoundEnd, Val::Int(1)),
                    false => (status.ticks, self.add(holder.index, 1)),
                };
                self.add(
                    self.load(self.slot(self.duration(id, as_field)), holder.index),
                    self.eq(self.cell(Slot::Counting(ticks)), ticked),
                )
            };
            let left = if status.can_be_field {
                self.select(self.lt(self.nobody, holder.index), left(true), left(false))
            } else {
                left(false)
            };
            self.select(self.has(self.timed(id), holder), left, LONGEST)
        })
    }

    /// `duration` and `stacks` are as the script gave them.
    pub fn apply(&self, holder: Unit, id: StatusId, duration: Option<Val>, stacks: Val, scope: &Scope) {
        if self.options.ban == Some(super::Ban::Status(id)) {
            return;
        }
        let (status, is_field, stacks) =
            (&self.rules.statuses[id], self.is_field(holder), self.counted(stacks));
        let bearer = if is_field { self.no_one() } else { holder };
        let lasts = |duration: Option<Val>| {
            duration.map_or(true.into(), |duration| self.lt(0.0, self.counted(duration)))
        };
        self.block(|dropped| {
            self.jump_unless(
                self.and(
                    if is_field { true.into() } else { self.has(Slot::Alive, holder) },
                    self.lt(0.0, stacks),
                ),
                dropped,
            );
            let default = |formula| self.number(formula, &Scope { applier: scope.me, ..self.scope(bearer) });
            let mut duration = duration.or_else(|| status.duration.as_ref().map(default));
            self.jump_unless(lasts(duration), dropped);
            if self.is_heard(Event::Applying) && !is_field {
                let (amount, cause) = (duration.unwrap_or(Val::Num(0.0)), status.cause.index().into());
                let heard = self.fire(
                    Event::Applying,
                    bearer,
                    Happening {
                        source: scope.me,
                        target: bearer,
                        amount,
                        cause,
                        performing: scope.performing,
                    },
                );
                duration = duration.map(|_| heard.amount);
                self.jump_unless(
                    self.and_not(self.and(lasts(duration), self.has(Slot::Alive, bearer)), heard.cancelled),
                    dropped,
                );
            }
            self.remember_origin(holder, id, scope);
            self.give_status(holder, id, scope.me, duration.map(|duration| self.count_of(duration)), stacks);
        });
    }

    pub fn give_status(
        &self,
        holder: Unit,
        id: StatusId,
        applier: Unit,
        duration: Option<Val>,
        mut stacks: Val,
    ) {
        let (status, timed, timer) =
            (&self.rules.statuses[id], self.timed(id), self.duration(id, self.is_field(holder)));
        let (was_borne, was_timed) = (self.has(Slot::Borne(id), holder), self.has(timed, holder));
        let mut shown = Val::Int(0);
        if let Some(new) = duration {
            let old = self.select(was_timed, self.load(self.slot(timer), holder.index), 0);
            let stays_timed = self.or(was_timed, self.not(was_borne));
            let (left, is_timed) = match status.reapply {
                Reapply::Longest => (self.max(old, new), stays_timed),
                Reapply::Extend => (self.min(self.add(old, new), LONGEST), stays_timed),
                Reapply::Replace => (new, true.into()),
            };
            self.set_timer(timer, holder, left);
            shown = self.select(is_timed, left, 0);
            if status.can_be_endless {
                self.mark(timed, holder, is_timed);
            }
        } else {
            self.mark(timed, holder, false);
        }
        if let Some(most) = status.max_stacks {
            stacks = self.min(
                self.add(self.select(was_borne, self.read(Slot::Stacks(id), holder), 0.0), stacks),
                most,
            );
            self.write(Slot::Stacks(id), holder, stacks);
        }
        self.mark(Slot::Borne(id), holder, true);
        self.write(Slot::Applier(id), holder, applier.index);
        self.note(|| Note::Applied(id), &[holder.index, shown, stacks]);
        self.for_each_bearer(holder, |unit| {
            self.tally(Tally::Applied(id), self.role_of(unit));
            self.refit_hp(unit, status);
        });
    }

    /// The holder if it is a unit, and else each unit in play on its field.
    fn for_each_bearer(&self, holder: Unit, body: impl FnOnce(Unit)) {
        if !self.is_field(holder) {
            return body(holder);
        }
        self.for_each(
            &self.both(&self.in_play(), &self.group_by_place(holder, |field| self.roster_of(field))),
            |unit, _| body(unit),
        );
    }

    fn refit_hp(&self, unit: Unit, status: &Status) {
        if let Some(modifier) = status.add.get(&MAX_HP).or(status.multiply.get(&MAX_HP)) {
            self.fit_hp(unit, &modifier.site);
        }
    }

    /// Whether anything follows from losing a status.
    fn is_missed(&self, id: StatusId, ending: Ending) -> bool {
        let expires = matches!(ending, Ending::Expired) && self.is_heard_for(Event::Expired, Some(id));
        expires
            || self.is_heard_for(Event::Removed, Some(id))
            || Self::modifies(&self.rules.statuses[id], MAX_HP)
    }

    fn after_loss(&self, unit: Unit, id: StatusId, applier: Unit, ending: Ending, performing: Val) {
        let status = &self.rules.statuses[id];
        self.refit_hp(unit, status);
        let happening =
            Happening { source: applier, cause: status.cause.index().into(), performing, ..self.happening() };
        if matches!(ending, Ending::Expired) {
            self.fire_for(Event::Expired, Some(id), unit, happening);
        }
        self.fire_for(Event::Removed, Some(id), unit, happening);
    }

    /// Takes each of these statuses that a holder has and `test` passes. All are gone before any script runs.
    fn take_where(
        &self,
        holder: Unit,
        statuses: impl Iterator<Item = StatusId>,
        ending: Ending,
        performing: Val,
        test: impl Fn(StatusId) -> Val,
    ) {
        let mut missed = Vec::new();
        for id in statuses.filter(|id| self.rules.statuses[*id].can_be_field || !self.is_field(holder)) {
            let had = self.has(Slot::Borne(id), holder);
            let passes = if had == Val::Int(0) { had } else { test(id) };
            let is_lost = self.and(had, passes);
            self.when(is_lost, || self.note(|| Note::Lost(id, ending), &[holder.index]));
            self.when(passes, || {
                self.mark(Slot::Borne(id), holder, false);
                if self.rules.statuses[id].can_be_endless {
                    self.mark(Slot::Timed(id), holder, false);
                }
            });
            missed.extend(
                self.is_missed(id, ending)
                    .then(|| (id, is_lost, self.any_unit(self.read(Slot::Applier(id), holder)))),
            );
        }
        for (id, is_lost, applier) in missed {
            self.when(is_lost, || {
                self.for_each_bearer(holder, |unit| {
                    self.hand_down_origin(holder, unit, id);
                    self.after_loss(unit, id, applier, ending, performing);
                })
            });
        }
    }

    /// With `from`, only those that it applied.
    pub fn take_statuses(
        &self,
        holder: Unit,
        statuses: impl Iterator<Item = StatusId>,
        ending: Ending,
        from: Option<Unit>,
        scope: &Scope,
    ) {
        self.take_where(
            holder,
            statuses.filter(|id| self.rules.statuses[*id].reached),
            ending,
            scope.performing,
            |id| from.map_or(true.into(), |from| self.eq(self.read(Slot::Applier(id), holder), from.index)),
        );
    }

    pub fn count_down_turn(&self, event: Event, unit: Unit) {
        self.set_cell(Slot::Counting(event), 0);
        let statuses = self.reached_statuses().filter(|id| self.rules.statuses[*id].ticks == event);
        self.take_where(unit, statuses, Ending::Expired, super::scope::NOTHING, |id| {
            self.and_not(self.has(self.timed(id), unit), self.is_running(Slot::Duration(id), unit))
        });
    }

    pub fn count_down_round(&self) {
        self.set_cell(Slot::Counting(Event::RoundEnd), 0);
        let mut missed = Vec::new();
        for id in self.reached_statuses() {
            let (status, timed) = (&self.rules.statuses[id], self.members(self.timed(id)));
            let units = if status.ticks == Event::RoundEnd { self.all_places() } else { Places::default() };
            let fields = if status.can_be_field {
                (self.nobody + 1..self.holders).collect()
            } else {
                Places::default()
            };
            let [of_units, of_fields] = [(units, false), (fields, true)].map(|(holders, as_field)| {
                let timed = self.both(&timed, &self.fixed(holders));
                let run_out = self.empty_group_var(timed.may);
                self.when(self.any(&timed), || {
                    let has_run_out = |holder| self.not(self.is_running(self.duration(id, as_field), holder));
                    self.set_group(&run_out, &self.filter(&timed, has_run_out));
                });
                self.get_group(&run_out)
            });
            let expired = self.union(&of_units, &of_fields);
            self.unmark_all(Slot::Borne(id), &expired);
            if status.can_be_endless {
                self.unmark_all(Slot::Timed(id), &expired);
            }
            if self.options.notes {
                self.for_each(&expired, |holder, _| {
                    self.note(|| Note::Lost(id, Ending::Expired), &[holder.index])
                });
            }
            if self.is_missed(id, Ending::Expired) {
                missed.push((
                    id,
                    self.union(&of_units, &self.both(&self.covered(&of_fields), &self.in_play())),
                    expired,
                ));
            }
        }
        let everyone = missed
            .iter()
            .fold(self.fixed(Places::default()), |all, (_, bearers, _)| self.union(&all, bearers));
        self.for_each(&everyone, |unit, _| {
            for (id, bearers, expired) in &missed {
                self.when(self.contains(bearers, unit), || {
                    let nearer =
                        |holder, farther| self.select_unit(self.contains(expired, holder), holder, farther);
                    let is_field = self.rules.statuses[*id].can_be_field;
                    let holder = if is_field {
                        nearer(unit, nearer(self.team_of(unit), Unit::at(self.whole_battle())))
                    } else {
                        unit
                    };
                    let applier = self.any_unit(self.read(Slot::Applier(*id), holder));
                    self.hand_down_origin(holder, unit, *id);
                    self.after_loss(unit, *id, applier, Ending::Expired, super::scope::NOTHING);
                });
            }
        });
    }
}

//! Events, and the triggers that hear them.

use skirmish_ir::{Label, Ty, Val, Var};
use skirmish_lang::rules::*;

use crate::lower::context::Lower;
use crate::lower::emitter::group::{Group, MOST_UNROLLED, Unit};
use crate::lower::emitter::places::Places;
use crate::lower::formulas::scope::{CANCELLED, COMPLETED, NO_MOVE, Scope};
use crate::lower::host::tally::Credit;
use crate::lower::routine::{Routine, Signature};
use crate::lower::state::Slot;
use crate::lower::{Emit, Reason, Tally};

use super::listeners::{Listener, Owner};
use crate::lower::context::Setting;

/// What an event provides. For `expired` and `removed`, `source` is the applier.
#[derive(Clone, Copy)]
pub struct EventArgs {
    pub source: Unit,
    pub target: Unit,
    pub amount: Val,
    pub cause: Val,
    pub performing: Val,
}

pub struct EventResult {
    pub amount: Val,
    pub cancelled: Val,
}

/// One event on its way through its listeners.
#[derive(Clone, Copy)]
struct Firing {
    event: Event,
    /// The status that was lost.
    lost: Option<StatusId>,
    subject: Unit,
    args: EventArgs,
    amount: Var,
    cancelled: Var,
    over: Label,
}

impl Lower<'_> {
    pub(super) fn no_event_args(&self) -> EventArgs {
        EventArgs {
            source: self.no_unit(),
            target: self.no_unit(),
            amount: Val::Num(0.0),
            cause: NO_MOVE,
            performing: NO_MOVE,
        }
    }

    /// The scope of a formula that hears an event.
    pub(super) fn event_scope(
        &self,
        me: Unit,
        EventArgs { source, target, amount, cause, performing }: EventArgs,
    ) -> Scope {
        Scope { source, target, amount: Some(self.var(amount)), cause, performing, ..self.scope(me) }
    }

    /// Only the status that was lost hears `expired`, and no other status hears its `removed`.
    fn listeners_for(
        &self,
        event: Event,
        lost: Option<StatusId>,
        watching: bool,
    ) -> impl Iterator<Item = &Listener> + Clone {
        self.listeners.get(&event).into_iter().flatten().filter(move |listener| {
            let hears = match (&listener.holder, lost) {
                // A team hears these once, in `fire_on_all`.
                (Owner::Team(_), _) if event.is_battle_wide() => false,
                (Owner::Status(id), Some(lost)) => watching || *id == lost,
                _ => event != Event::Expired,
            };
            hears && self.rules.triggers[listener.trigger].watch.is_some() == watching
        })
    }

    fn rule_for(&self, event: Event) -> Option<TriggerId> {
        self.rules.on.get(&event).copied().filter(|_| event != Event::Expired && !event.is_battle_wide())
    }

    pub(super) fn has_listeners_for(&self, event: Event, lost: Option<StatusId>) -> bool {
        self.rule_for(event).is_some()
            || event.is_battle_wide() && self.listeners.contains_key(&event)
            || [false, true]
                .iter()
                .any(|watching| self.listeners_for(event, lost, *watching).next().is_some())
    }

    pub(super) fn has_listeners(&self, event: Event) -> bool {
        self.has_listeners_for(event, None)
    }

    fn possible_holders(&self, listener: &Listener) -> Places {
        match &listener.holder {
            Owner::Status(id) => self.possible_bearers(*id),
            Owner::Team(team) => self.roster_of(self.holder_for(*team)),
            Owner::Kinds(kinds) => self.places_where(|place| {
                place.roles.iter().any(|role| kinds.contains(&self.rules.roles[*role].kind))
            }),
        }
    }

    /// Those who may have some of these listeners now.
    fn holders_now<'l>(&self, listeners: impl Iterator<Item = &'l Listener>) -> Group {
        listeners.fold(self.fixed(Places::default()), |all, listener| match listener.holder {
            Owner::Status(id) if self.can_lie_on_cells(id) => self.fixed(self.all_places()),
            Owner::Status(id) => self.union(
                &all,
                &self.both(
                    &self.covered(&self.members(Slot::Borne(id))),
                    &self.fixed(self.possible_bearers(id)),
                ),
            ),
            Owner::Kinds(_) | Owner::Team(_) => {
                self.union(&all, &self.fixed(self.possible_holders(listener)))
            }
        })
    }

    /// The places on which an event can set anything off.
    fn affected_places(&self, event: Event, lost: Option<StatusId>) -> Places {
        if self.rule_for(event).is_some() || self.listeners_for(event, lost, true).next().is_some() {
            return self.all_places();
        }
        self.listeners_for(event, lost, false)
            .fold(Places::default(), |all, listener| all | self.possible_holders(listener))
    }

    /// Fires an event that goes round all the units. Returns whether it was cancelled.
    pub(super) fn fire_on_all(&self, event: Event) -> Val {
        let cancelled = self.var(false);
        self.block(|over| {
            let end_if = |is_cancelled: Val| {
                self.when(self.and(is_cancelled, event == Event::RoundStart), || {
                    self.set(cancelled, true);
                    self.jump(over);
                });
            };
            if let Some(&trigger) = self.rules.on.get(&event) {
                let [_, ending] = self.trigger(
                    trigger,
                    None,
                    CauseId::NONE,
                    [self.no_unit(); 2],
                    self.no_unit(),
                    self.no_event_args(),
                );
                end_if(self.eq(ending, CANCELLED));
            }
            self.fire_on_teams(event, &end_if);
            let affected_places = self.affected_places(event, None);
            let deliver = |unit| {
                self.when(self.is_in_play(unit), || {
                    end_if(self.fire(event, unit, self.no_event_args()).cancelled)
                })
            };
            let by_queue = self.has_initiative() && !event.precedes_initiative();
            if affected_places.len() <= 1 {
                return affected_places.iter().map(Unit::at).for_each(deliver);
            }
            let is_watched = self.listeners_for(event, None, true).next().is_some();
            let candidates = || {
                if is_watched {
                    self.fixed(affected_places)
                } else {
                    self.holders_now(self.listeners_for(event, None, false))
                }
            };
            if by_queue && self.unit_count > MOST_UNROLLED {
                return self.when(self.any(&candidates()), || {
                    self.times(self.unit_count, |position, _| deliver(self.queued(position)))
                });
            }
            if self.rules.reorders && !by_queue {
                return self.for_each_in_line(
                    &self.both(&self.fixed(affected_places), &self.may_hear()),
                    |unit, _| deliver(unit),
                );
            }
            // Places, or positions in the queue.
            let visited = if by_queue { self.all_places() } else { affected_places };
            let to_come = self.group_var(&self.fixed(visited), visited);
            let delivered = self.empty_group_var(self.all_places());
            self.forever(|done| {
                let candidates = candidates();
                let later = self.get_group(&to_come);
                let waiting = if by_queue {
                    self.jump_unless(self.any(&self.except(&candidates, &self.get_group(&delivered))), done);
                    self.positions_of(&candidates, &later)
                } else {
                    self.both(&later, &candidates)
                };
                self.jump_unless(self.any(&waiting), done);
                let next = self.first(&waiting);
                self.set_group(&to_come, &self.both(&self.fixed(visited), &self.after(next)));
                let unit = if by_queue { self.queued(next.index) } else { next };
                if by_queue {
                    self.set_group(
                        &delivered,
                        &self.union(&self.get_group(&delivered), &self.singleton(unit)),
                    );
                }
                deliver(unit);
            });
        });
        self.get(cancelled)
    }

    /// Those who can be in play by the time that an event reaches them. A summon that is spawned meanwhile is not among them.
    fn may_hear(&self) -> Group {
        self.union(&self.members(Slot::Alive), &self.fixed(self.all_places() - self.spare_places()))
    }

    /// Runs each team's triggers for an event of the whole battle, with the team's first unit as `self`.
    fn fire_on_teams(&self, event: Event, end_if: &dyn Fn(Val)) {
        for team in self.rules.teams.ids().filter(|team| !self.rules.teams[*team].triggers.is_empty()) {
            let listeners = self.listeners.get(&event).into_iter().flatten();
            self.block(|stopped| {
                for Listener { trigger, cause, .. } in
                    listeners.filter(|listener| listener.holder == Owner::Team(team))
                {
                    let units = [self.first_of(team); 2];
                    let [_, ending] =
                        self.trigger(*trigger, None, *cause, units, self.no_unit(), self.no_event_args());
                    end_if(self.eq(ending, CANCELLED));
                    self.jump_if(self.ne(ending, COMPLETED), stopped);
                }
            });
        }
    }

    pub(super) fn fire(&self, event: Event, subject: Unit, args: EventArgs) -> EventResult {
        self.fire_for(event, None, subject, args)
    }

    /// Runs the subject's triggers, then its watchers', then `rules.on`. Nothing fires on `none`.
    pub(super) fn fire_for(
        &self,
        event: Event,
        lost: Option<StatusId>,
        subject: Unit,
        args: EventArgs,
    ) -> EventResult {
        let affected_places = self.affected_places(event, lost);
        let mut result = EventResult { amount: args.amount, cancelled: false.into() };
        if (affected_places & subject.possible).is_empty() || self.setting() == Setting::OutsideBattle {
            return result;
        }
        let amount = self.var(result.amount);
        let cancelled = self.var(result.cancelled);
        self.when(self.contains(&self.fixed(affected_places), subject), || {
            let signature = Signature {
                routine: Routine::Event(event, lost),
                first: affected_places,
                results: &[Ty::Num, Ty::Int],
            };
            let units =
                [Unit::among(subject.index, subject.possible & affected_places), args.source, args.target];
            let results = self.routine(
                signature,
                &units,
                &[args.amount, args.cause, args.performing],
                |units, values| {
                    let args = EventArgs {
                        source: units[1],
                        target: units[2],
                        amount: values[0],
                        cause: values[1],
                        performing: values[2],
                    };
                    let amount = self.var(args.amount);
                    let cancelled = self.var(false);
                    self.block(|over| {
                        self.dispatch(Firing {
                            event,
                            lost,
                            subject: units[0],
                            args,
                            amount,
                            cancelled,
                            over,
                        })
                    });
                    vec![self.get(amount), self.get(cancelled)]
                },
            );
            self.set(amount, results[0]);
            self.set(cancelled, results[1]);
        });
        if event.lets_amount_change() {
            result.amount = self.get(amount);
        }
        if event.can_be_cancelled() || matches!(event, Event::RoundStart | Event::TurnStart) {
            result.cancelled = self.get(cancelled);
        }
        result
    }

    fn dispatch(&self, firing: Firing) {
        let Firing { event, lost, subject, .. } = firing;
        self.run_listeners(self.listeners_for(event, lost, false), subject, firing);
        let watchers = self.listeners_for(event, lost, true);
        let holders = self.holders_now(watchers.clone());
        let holders = if self.rules.reorders { self.both(&holders, &self.may_hear()) } else { holders };
        self.for_each_in_line(&holders, |watcher, _| self.run_listeners(watchers, watcher, firing));
        if let Some(trigger) = self.rule_for(event) {
            self.deliver(firing, |args| {
                self.trigger(trigger, None, CauseId::NONE, [subject; 2], self.no_unit(), args)
            });
        }
    }

    fn run_listeners<'l>(&self, listeners: impl Iterator<Item = &'l Listener>, owner: Unit, firing: Firing) {
        self.block(|stopped| {
            for listener in listeners {
                let possible = owner.possible & self.possible_holders(listener);
                let watch = &self.rules.triggers[listener.trigger].watch;
                let status = if let Owner::Status(id) = listener.holder { Some(id) } else { None };
                let is_lost_status = watch.is_none() && status.is_some() && status == firing.lost;
                let fires_when_fallen = watch.is_none() && firing.event.is_heard_by_fallen();
                let is_active = if let Owner::Team(_) = listener.holder {
                    true.into()
                } else if fires_when_fallen {
                    self.not(self.has(Slot::Benched, owner))
                } else {
                    self.is_in_play(owner)
                };
                let holds = match &listener.holder {
                    _ if possible.is_empty() => false.into(),
                    Owner::Status(_) if is_lost_status => self.contains(&self.fixed(possible), owner),
                    Owner::Team(_) => self.contains(&self.fixed(possible), owner),
                    Owner::Status(id) => self.is_under(owner, *id, true.into()),
                    Owner::Kinds(_) if self.keeps_role(owner) => self.contains(&self.fixed(possible), owner),
                    Owner::Kinds(kinds) => {
                        self.by_role(owner, |role| role.is_some_and(|role| kinds.contains(&role.kind)).into())
                    }
                };
                self.when(self.and(is_active, holds), || {
                    let owner = Unit::among(owner.index, possible);
                    let applier = if is_lost_status {
                        firing.args.source
                    } else {
                        status.map_or(self.no_unit(), |id| self.applier(owner, id))
                    };
                    let sees = watch.as_ref().map_or(true.into(), |group| {
                        let scope = Scope { applier, presumed: Some(firing.subject), ..self.scope(owner) };
                        self.contains(&self.members_of(group, &scope), firing.subject)
                    });
                    self.when(sees, || {
                        let units = [owner, firing.subject];
                        let ending = self.deliver(firing, |args| {
                            self.trigger(listener.trigger, status, listener.cause, units, applier, args)
                        });
                        self.jump_if(self.ne(ending, COMPLETED), stopped);
                    });
                });
            }
        });
    }

    /// Runs one trigger, unless the event is over. Returns how its script ended.
    fn deliver(&self, firing: Firing, run: impl FnOnce(EventArgs) -> [Val; 2]) -> Val {
        if firing.event == Event::Dying {
            self.jump_unless(self.is_dying(firing.subject), firing.over);
        }
        let [amount, ending] = run(EventArgs { amount: self.get(firing.amount), ..firing.args });
        if firing.event.lets_amount_change() {
            self.set(firing.amount, amount);
        }
        self.when(self.eq(ending, CANCELLED), || {
            self.set(firing.cancelled, true);
            self.trace(Emit::Cancelled { event: firing.event, unit: firing.subject });
            self.jump(firing.over);
        });
        ending
    }

    /// Returns `amount` as the script left it, and how the script ended.
    fn trigger(
        &self,
        id: TriggerId,
        status: Option<StatusId>,
        cause: CauseId,
        [owner, subject]: [Unit; 2],
        applier: Unit,
        args: EventArgs,
    ) -> [Val; 2] {
        let definition = &self.rules.triggers[id];
        let first = if owner.possible.contains(self.none_index) {
            Places::one(self.none_index)
        } else {
            self.all_places()
        };
        let signature =
            Signature { routine: Routine::Trigger(id, status), first, results: &[Ty::Num, Ty::Int] };
        let units = [owner, subject, applier, args.source, args.target];
        let results =
            self.routine(signature, &units, &[args.amount, args.cause, args.performing], |units, values| {
                let args = EventArgs {
                    source: units[3],
                    target: units[4],
                    amount: values[0],
                    cause: values[1],
                    performing: values[2],
                };
                let scope = Scope {
                    subject: units[1],
                    applier: units[2],
                    own_cause: cause,
                    credit: match status {
                        Some(status) => Credit::Status(status),
                        None if definition.name.is_some() => Credit::Trigger(id),
                        None => Credit::Nothing,
                    },
                    origin: status.map_or(Val::Int(0), |status| self.origin_of(units[0], status)),
                    status,
                    ending: Some(self.var(COMPLETED)),
                    cancellable: definition.events.iter().all(|event| event.can_be_cancelled()),
                    ..self.event_scope(units[0], args)
                };
                self.block(|held| {
                    self.gate(id, held, &scope);
                    self.run_trigger(id, &scope);
                });
                [scope.amount, scope.ending].into_iter().flatten().map(|var| self.get(var)).collect()
            });
        [results[0], if definition.can_end_event { results[1] } else { COMPLETED.into() }]
    }

    fn gate(&self, id: TriggerId, held: Label, scope: &Scope) {
        let definition = &self.rules.triggers[id];
        let me = scope.me;
        let hold_if = |condition: Val, reason| {
            self.when(condition, || {
                self.trace(Emit::TriggerRefused { id, reason, unit: me });
                self.jump(held);
            });
        };
        hold_if((self.options.ban == Some(crate::lower::Ban::Trigger(id))).into(), Reason::Forbidden);
        if definition.can_recur {
            self.jump_if(self.has(Slot::Firing(id), me), held);
        }
        hold_if(self.is_cooling(me, &definition.gate), Reason::Cooldown);
        hold_if(self.is_spent(me, &definition.gate), Reason::Spent);
        if let Some(when) = &definition.gate.when {
            hold_if(self.not(self.test(when, scope)), Reason::Condition);
        }
        if let Some(Formula { expr, site }) = &definition.gate.chance {
            hold_if(self.not(self.chance(expr, site, scope)), Reason::Chance);
        }
    }

    fn run_trigger(&self, id: TriggerId, scope: &Scope) {
        let definition = &self.rules.triggers[id];
        let me = scope.me;
        self.pay_limiters(me, &definition.gate);
        self.tally_by(Tally::Fires(id), scope.role, definition.name.is_some().into());
        self.trace(Emit::TriggerStarted { id, status: scope.status, unit: me });
        if definition.raises_events {
            self.spend_steps(1, &definition.site);
        }
        if definition.can_recur && !me.possible.contains(self.none_index) {
            self.mark(Slot::Firing(id), me, true);
            self.nested(&definition.site, || self.run_script(&definition.script, scope));
            self.mark(Slot::Firing(id), me, false);
        } else {
            self.run_script(&definition.script, scope);
        }
        self.trace(Emit::TriggerEnded {});
    }
}

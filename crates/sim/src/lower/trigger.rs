//! Events, and the triggers that hear them.

use std::collections::{BTreeMap, BTreeSet};

use skirmish_ir::{Label, Ty, Val, Var};
use skirmish_lang::rules::*;

use super::context::Lower;
use super::group::{Group, MOST_UNROLLED, Unit};
use super::ledger::Credit;
use super::places::Places;
use super::routine::{Routine, Signature};
use super::scope::{CANCELLED, NOTHING, Scope, WENT_ON};
use super::state::Slot;
use super::{Note, Reason, Tally};

#[derive(Clone, PartialEq)]
enum Holder {
    Kinds(BTreeSet<KindId>),
    Status(StatusId),
}

/// A trigger as some units have it.
pub struct Listener {
    trigger: TriggerId,
    holder: Holder,
    cause: CauseId,
}

/// What an event provides. For `expired` and `removed`, `source` is the applier.
#[derive(Clone, Copy)]
pub struct Happening {
    pub source: Unit,
    pub target: Unit,
    pub amount: Val,
    pub cause: Val,
    pub performing: Val,
}

pub struct Heard {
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
    happening: Happening,
    amount: Var,
    cancelled: Var,
    over: Label,
}

/// For each event, one list in which every unit finds its own triggers in their order. Kinds that list
/// a trigger in the same position share an entry.
pub fn listeners(rules: &Rules) -> BTreeMap<Event, Vec<Listener>> {
    let mut of_kinds: BTreeMap<(usize, TriggerId), BTreeSet<KindId>> = BTreeMap::new();
    for kind in rules.roles.iter().map(|role| role.kind) {
        let mut listed = 0;
        for &trigger in &rules.kinds[kind].triggers {
            listed += usize::from(rules.triggers[trigger].name.is_some());
            of_kinds.entry((listed, trigger)).or_default().insert(kind);
        }
    }
    let own = of_kinds
        .into_iter()
        .map(|((_, trigger), kinds)| (trigger, Holder::Kinds(kinds), rules.triggers[trigger].cause));
    let statuses = rules.statuses.iter_enumerated().filter(|(_, status)| status.reached);
    let borne = statuses.flat_map(|(id, status)| {
        status.triggers.iter().map(move |(trigger, cause)| (*trigger, Holder::Status(id), *cause))
    });
    let mut all: BTreeMap<Event, Vec<Listener>> = BTreeMap::new();
    for (trigger, holder, cause) in own.chain(borne) {
        for event in rules.triggers[trigger].events.iter().collect::<BTreeSet<_>>() {
            all.entry(*event).or_default().push(Listener { trigger, holder: holder.clone(), cause });
        }
    }
    let order = |listener: &Listener| rules.triggers[listener.trigger].order + 0.0;
    all.values_mut().for_each(|listeners| listeners.sort_by(|a, b| order(a).total_cmp(&order(b))));
    all
}

impl Lower<'_> {
    pub fn happening(&self) -> Happening {
        Happening {
            source: self.no_one(),
            target: self.no_one(),
            amount: Val::Num(0.0),
            cause: NOTHING,
            performing: NOTHING,
        }
    }

    /// The scope of a formula that hears an event.
    pub fn hearing(
        &self,
        me: Unit,
        Happening { source, target, amount, cause, performing }: Happening,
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
                (Holder::Status(id), Some(lost)) => watching || *id == lost,
                _ => event != Event::Expired,
            };
            hears && self.rules.triggers[listener.trigger].watch.is_some() == watching
        })
    }

    fn rule_for(&self, event: Event) -> Option<TriggerId> {
        self.rules.on.get(&event).copied().filter(|_| event != Event::Expired && !event.is_battle_wide())
    }

    pub fn is_heard_for(&self, event: Event, lost: Option<StatusId>) -> bool {
        self.rule_for(event).is_some()
            || [false, true]
                .iter()
                .any(|watching| self.listeners_for(event, lost, *watching).next().is_some())
    }

    pub fn is_heard(&self, event: Event) -> bool {
        self.is_heard_for(event, None)
    }

    fn holders_may(&self, listener: &Listener) -> Places {
        match &listener.holder {
            Holder::Status(id) => self.bearers_may(*id),
            Holder::Kinds(kinds) => self.places_where(|place| {
                place.roles.iter().any(|role| kinds.contains(&self.rules.roles[*role].kind))
            }),
        }
    }

    /// Those who may have some of these listeners now.
    fn holders_now<'l>(&self, listeners: impl Iterator<Item = &'l Listener>) -> Group {
        listeners.fold(self.fixed(Places::default()), |all, listener| match listener.holder {
            Holder::Status(id) => self.union(
                &all,
                &self.both(&self.covered(&self.members(Slot::Borne(id))), &self.fixed(self.bearers_may(id))),
            ),
            Holder::Kinds(_) => self.union(&all, &self.fixed(self.holders_may(listener))),
        })
    }

    /// The places on which an event can set anything off.
    fn audience(&self, event: Event, lost: Option<StatusId>) -> Places {
        if self.rule_for(event).is_some() || self.listeners_for(event, lost, true).next().is_some() {
            return self.all_places();
        }
        self.listeners_for(event, lost, false)
            .fold(Places::default(), |all, listener| all | self.holders_may(listener))
    }

    /// Fires an event that goes round all the units. Gives whether it was cancelled.
    pub fn fire_on_all(&self, event: Event) -> Val {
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
                    [self.no_one(); 2],
                    self.no_one(),
                    self.happening(),
                );
                end_if(self.eq(ending, CANCELLED));
            }
            let audience = self.audience(event, None);
            let hear = |unit| {
                self.when(self.is_in_play(unit), || {
                    end_if(self.fire(event, unit, self.happening()).cancelled)
                })
            };
            let by_queue = self.has_initiative() && !event.precedes_initiative();
            if audience.len() <= 1 {
                return audience.iter().map(Unit::at).for_each(hear);
            }
            let is_watched = self.listeners_for(event, None, true).next().is_some();
            let candidates = || {
                if is_watched {
                    self.fixed(audience)
                } else {
                    self.holders_now(self.listeners_for(event, None, false))
                }
            };
            if by_queue && self.nobody > MOST_UNROLLED {
                return self.when(self.any(&candidates()), || {
                    self.times(self.nobody, |position, _| hear(self.queued(position)))
                });
            }
            // Places, or positions in the queue.
            let all = if by_queue { self.all_places() } else { audience };
            let to_come = self.group_var(&self.fixed(all), all);
            self.forever(|done| {
                let (candidates, later) = (candidates(), self.get_group(&to_come));
                let waiting = if by_queue {
                    self.jump_unless(self.any(&candidates), done);
                    self.positions_of(&candidates, &later)
                } else {
                    self.both(&later, &candidates)
                };
                self.jump_unless(self.any(&waiting), done);
                let next = self.first(&waiting);
                self.set_group(&to_come, &self.both(&self.fixed(all), &self.after(next)));
                hear(if by_queue { self.queued(next.index) } else { next });
            });
        });
        self.get(cancelled)
    }

    pub fn fire(&self, event: Event, subject: Unit, happening: Happening) -> Heard {
        self.fire_for(event, None, subject, happening)
    }

    /// Runs the subject's triggers, then its watchers', then `rules.on`. Nothing fires on `none`.
    pub fn fire_for(
        &self,
        event: Event,
        lost: Option<StatusId>,
        subject: Unit,
        happening: Happening,
    ) -> Heard {
        let (audience, mut heard) =
            (self.audience(event, lost), Heard { amount: happening.amount, cancelled: false.into() });
        if (audience & subject.may).is_empty() || self.is_offstage.get() {
            return heard;
        }
        let (amount, cancelled) = (self.var(heard.amount), self.var(heard.cancelled));
        self.when(self.contains(&self.fixed(audience), subject), || {
            let signature = Signature {
                routine: Routine::Event(event, lost),
                first: audience,
                results: &[Ty::Num, Ty::Int],
            };
            let units =
                [Unit::among(subject.index, subject.may & audience), happening.source, happening.target];
            let results = self.routine(
                signature,
                &units,
                &[happening.amount, happening.cause, happening.performing],
                |units, values| {
                    let happening = Happening {
                        source: units[1],
                        target: units[2],
                        amount: values[0],
                        cause: values[1],
                        performing: values[2],
                    };
                    let (amount, cancelled) = (self.var(happening.amount), self.var(false));
                    self.block(|over| {
                        self.spread(Firing {
                            event,
                            lost,
                            subject: units[0],
                            happening,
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
            heard.amount = self.get(amount);
        }
        if event.can_be_cancelled() || event == Event::RoundStart {
            heard.cancelled = self.get(cancelled);
        }
        heard
    }

    fn spread(&self, firing: Firing) {
        let Firing { event, lost, subject, .. } = firing;
        self.run_listeners(self.listeners_for(event, lost, false), subject, firing);
        let watchers = self.listeners_for(event, lost, true);
        self.for_each(&self.holders_now(watchers.clone()), |watcher, _| {
            self.run_listeners(watchers, watcher, firing)
        });
        if let Some(trigger) = self.rule_for(event) {
            self.hear(firing, |happening| {
                self.trigger(trigger, None, CauseId::NONE, [subject; 2], self.no_one(), happening)
            });
        }
    }

    fn run_listeners<'l>(&self, listeners: impl Iterator<Item = &'l Listener>, owner: Unit, firing: Firing) {
        self.block(|stopped| {
            for listener in listeners {
                let (may, watch) =
                    (owner.may & self.holders_may(listener), &self.rules.triggers[listener.trigger].watch);
                let status = if let Holder::Status(id) = listener.holder { Some(id) } else { None };
                let is_the_lost = watch.is_none() && status.is_some() && status == firing.lost;
                let outlives = watch.is_none() && firing.event.is_heard_by_fallen();
                let is_awake =
                    if outlives { self.not(self.has(Slot::Benched, owner)) } else { self.is_in_play(owner) };
                let holds = match &listener.holder {
                    _ if may.is_empty() => false.into(),
                    Holder::Status(_) if is_the_lost => self.contains(&self.fixed(may), owner),
                    Holder::Status(id) => self.is_under(owner, *id, true.into()),
                    Holder::Kinds(kinds) => {
                        self.by_role(owner, |role| role.is_some_and(|role| kinds.contains(&role.kind)).into())
                    }
                };
                self.when(self.and(is_awake, holds), || {
                    let owner = Unit::among(owner.index, may);
                    let applier = if is_the_lost {
                        firing.happening.source
                    } else {
                        status.map_or(self.no_one(), |id| self.applier(owner, id))
                    };
                    let sees = watch.as_ref().map_or(true.into(), |group| {
                        let scope = Scope { applier, presumed: Some(firing.subject), ..self.scope(owner) };
                        self.contains(&self.members_of(group, &scope), firing.subject)
                    });
                    self.when(sees, || {
                        let units = [owner, firing.subject];
                        let ending = self.hear(firing, |happening| {
                            self.trigger(listener.trigger, status, listener.cause, units, applier, happening)
                        });
                        self.jump_if(self.ne(ending, WENT_ON), stopped);
                    });
                });
            }
        });
    }

    /// Runs one trigger, unless the event is over. Gives how its script ended.
    fn hear(&self, firing: Firing, run: impl FnOnce(Happening) -> [Val; 2]) -> Val {
        if firing.event == Event::Dying {
            self.jump_unless(self.is_dying(firing.subject), firing.over);
        }
        let [amount, ending] = run(Happening { amount: self.get(firing.amount), ..firing.happening });
        if firing.event.lets_amount_change() {
            self.set(firing.amount, amount);
        }
        self.when(self.eq(ending, CANCELLED), || {
            self.set(firing.cancelled, true);
            self.note(|| Note::Cancelled(firing.event), &[firing.subject.index]);
            self.jump(firing.over);
        });
        ending
    }

    /// Gives `amount` as the script left it, and how the script ended.
    fn trigger(
        &self,
        id: TriggerId,
        status: Option<StatusId>,
        cause: CauseId,
        [owner, subject]: [Unit; 2],
        applier: Unit,
        happening: Happening,
    ) -> [Val; 2] {
        let own = &self.rules.triggers[id];
        let first =
            if owner.may.contains(self.nobody) { Places::one(self.nobody) } else { self.all_places() };
        let signature =
            Signature { routine: Routine::Trigger(id, status), first, results: &[Ty::Num, Ty::Int] };
        let units = [owner, subject, applier, happening.source, happening.target];
        let results = self.routine(
            signature,
            &units,
            &[happening.amount, happening.cause, happening.performing],
            |units, values| {
                let happening = Happening {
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
                        None if own.name.is_some() => Credit::Trigger(id),
                        None => Credit::Nothing,
                    },
                    origin: status.map_or(Val::Int(0), |status| self.origin_of(units[0], status)),
                    status,
                    ending: Some(self.var(WENT_ON)),
                    cancellable: own.events.iter().all(|event| event.can_be_cancelled()),
                    ..self.hearing(units[0], happening)
                };
                self.block(|held| {
                    self.gate(id, held, &scope);
                    self.run_trigger(id, &scope);
                });
                [scope.amount, scope.ending].into_iter().flatten().map(|var| self.get(var)).collect()
            },
        );
        [results[0], if own.can_end_event { results[1] } else { WENT_ON.into() }]
    }

    fn gate(&self, id: TriggerId, held: Label, scope: &Scope) {
        let (own, me) = (&self.rules.triggers[id], scope.me);
        let hold_if = |condition: Val, reason| {
            self.when(condition, || {
                self.note(|| Note::Held(id, reason), &[me.index]);
                self.jump(held);
            });
        };
        hold_if((self.options.ban == Some(super::Ban::Trigger(id))).into(), Reason::Forbidden);
        if own.can_recur {
            self.jump_if(self.has(Slot::Firing(id), me), held);
        }
        hold_if(self.is_cooling(me, &own.gate), Reason::Cooldown);
        hold_if(self.is_spent(me, &own.gate), Reason::Spent);
        if let Some(when) = &own.gate.when {
            hold_if(self.not(self.test(when, scope)), Reason::Condition);
        }
        if let Some(Formula { expr, site }) = &own.gate.chance {
            hold_if(self.not(self.chance(expr, site, scope)), Reason::Chance);
        }
    }

    fn run_trigger(&self, id: TriggerId, scope: &Scope) {
        let (own, me) = (&self.rules.triggers[id], scope.me);
        self.pay_limiters(me, &own.gate);
        self.tally_by(Tally::Fires(id), scope.role, own.name.is_some().into());
        self.note(|| Note::Fires(id, scope.status), &[me.index]);
        if own.raises_events {
            self.spend(1, &own.site);
        }
        if own.can_recur && !me.may.contains(self.nobody) {
            self.mark(Slot::Firing(id), me, true);
            self.deeper(&own.site, || self.run_script(&own.script, scope));
            self.mark(Slot::Firing(id), me, false);
        } else {
            self.run_script(&own.script, scope);
        }
        self.note(|| Note::Fired, &[]);
    }
}

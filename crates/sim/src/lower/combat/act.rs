//! Acting out of turn.

use skirmish_ir::{Ty, Val};
use skirmish_lang::diagnostic::Site;
use skirmish_lang::rules::{Entry, MoveId};

use super::check::{CheckMode, Gates};
use super::perform::Occasion;
use crate::lower::context::Lower;
use crate::lower::emitter::group::Unit;
use crate::lower::formulas::scope::{CANCELLED, COMPLETED, Scope, move_value};
use crate::lower::host::decision::{Deciders, Menu};
use crate::lower::host::features::FIRST_ACT;
use crate::lower::routine::{Routine, Signature};

use crate::lower::context::Setting;
use crate::lower::host::features::ON_TURN;
use crate::lower::state::Slot;

/// What an act is given: who acts, at whom, and the event that it answers.
#[derive(Clone, Copy)]
struct ActArgs {
    actor: Unit,
    at: Option<Unit>,
    source: Unit,
    incoming: Val,
    free: bool,
}

/// The move or choice that an act tries.
#[derive(Clone, Copy)]
pub enum ActedEntry {
    Entry(Entry),
    Stored(Val),
    /// Whatever the unit would pick on its turn.
    Own,
}

impl Lower<'_> {
    /// Whether a move was performed.
    pub(super) fn act(
        &self,
        actor: Unit,
        tried: ActedEntry,
        at: Option<Unit>,
        free: bool,
        site: &Site,
        scope: &Scope,
    ) -> Val {
        if self.setting() == Setting::OutsideBattle {
            self.forget_running();
            return self
                .in_setting(Setting::MoveOutsideBattle, || self.act(actor, tried, at, free, site, scope));
        }
        let args = ActArgs { actor, at, source: scope.source, incoming: scope.performing, free };
        let mut results = [Val::Int(0); 2];
        self.spend_steps(1, site);
        self.nested(site, || {
            results = match tried {
                ActedEntry::Entry(entry) => self.act_entry(entry, args),
                ActedEntry::Stored(stored) => self.act_stored(stored, args),
                ActedEntry::Own => self.act_own(args),
            };
        });
        let [performed, ending] = results;
        if scope.cancellable {
            self.when(self.eq(ending, CANCELLED), || self.end_script(CANCELLED, scope));
        }
        performed
    }

    /// A battle that `finish` ended may have left moves and triggers marked as running.
    fn forget_running(&self) {
        let moves = self.rules.moves.iter_enumerated().filter(|(_, definition)| definition.acted);
        let triggers = self.rules.triggers.iter_enumerated().filter(|(_, trigger)| trigger.can_recur);
        for mask in moves.map(|(id, _)| Slot::Performing(id)).chain(triggers.map(|(id, _)| Slot::Firing(id)))
        {
            self.unmark_all(mask, &self.fixed(self.all_places()));
        }
    }

    fn act_own(&self, args: ActArgs) -> [Val; 2] {
        let results = [self.var(false), self.var(COMPLETED)];
        self.switch_role(args.actor, |role, actor| {
            let routine = Routine::ActOwn(role);
            let values = self.act_routine(routine, ActArgs { actor, ..args }, Val::Int(0), |args, _| {
                let actor = Unit::among(args.actor.index, args.actor.possible & self.places_of(role));
                let performed = self.var(true);
                let ending = self.var(COMPLETED);
                let scope = Scope {
                    source: args.source,
                    incoming: args.incoming,
                    ending: Some(ending),
                    ..self.picking_scope(role, actor)
                };
                self.perform_one(&self.pickable_moves(role), Occasion::Act { free: false }, &scope, |take| {
                    self.pick_move(role, (ON_TURN, false), Deciders::Anyone, &scope, take);
                    self.set(performed, false);
                });
                [self.get(performed), self.get(ending)]
            });
            results.iter().zip(values).for_each(|(var, value)| self.set(*var, value));
        });
        results.map(|var| self.get(var))
    }

    /// Returns whether a move was performed, and how its scripts ended.
    fn act_routine(
        &self,
        routine: Routine,
        args: ActArgs,
        stored: Val,
        body: impl FnOnce(ActArgs, Val) -> [Val; 2],
    ) -> [Val; 2] {
        let signature = Signature { routine, first: self.all_places(), results: &[Ty::Int; 2] };
        let units = [args.actor, args.at.unwrap_or(self.no_unit()), args.source];
        let results = self.routine(signature, &units, &[args.incoming, stored], |units, values| {
            body(
                ActArgs {
                    actor: units[0],
                    at: args.at.map(|_| units[1]),
                    source: units[2],
                    incoming: values[0],
                    ..args
                },
                values[1],
            )
            .to_vec()
        });
        [results[0], results[1]]
    }

    fn act_entry(&self, entry: Entry, args: ActArgs) -> [Val; 2] {
        let routine = Routine::Act { entry, aimed: args.at.is_some(), free: args.free };
        self.act_routine(routine, args, Val::Int(0), |ActArgs { actor, at, source, incoming, free }, _| {
            let performed = self.var(true);
            let ending = self.var(COMPLETED);
            let scope = Scope { source, incoming, ending: Some(ending), ..self.scope(actor) };
            let mut moves = self.rules.moves_under(entry);
            moves.sort_unstable();
            moves.dedup();
            self.perform_one(&moves, Occasion::Act { free }, &scope, |take| {
                let gates = if free { Gates::None } else { Gates::All };
                let when =
                    if let Entry::Choice(id) = entry { self.rules.choices[id].when.as_ref() } else { None };
                let choosable: Vec<_> = moves.iter().map(|id| (*id, None)).collect();
                let occasion = FIRST_ACT
                    + match entry {
                        Entry::Move(id) => id.index(),
                        Entry::Choice(id) => self.rules.moves.len() + id.index(),
                    };
                let mode = CheckMode::of_player(gates);
                let menu = Menu {
                    moves: &choosable,
                    mode,
                    at,
                    when,
                    occasion,
                    deciders: Deciders::Anyone,
                    may_pass: false,
                };
                self.decision(menu, &scope, take, |take| {
                    self.try_entry(entry, CheckMode::of_ai(gates), at, &scope, take)
                });
                self.set(performed, false);
            });
            [self.get(performed), self.get(ending)]
        })
    }

    fn act_stored(&self, stored: Val, args: ActArgs) -> [Val; 2] {
        self.act_routine(
            Routine::ActStored { aimed: args.at.is_some(), free: args.free },
            args,
            stored,
            |args, stored| {
                let results = [self.var(false), self.var(COMPLETED)];
                let moves: Vec<MoveId> =
                    self.rules.moves.ids().filter(|id| self.rules.moves[*id].acted).collect();
                for id in moves {
                    self.when(self.eq(stored, move_value(id)), || {
                        results
                            .iter()
                            .zip(self.act_entry(Entry::Move(id), args))
                            .for_each(|(var, value)| self.set(*var, value));
                    });
                }
                results.map(|var| self.get(var))
            },
        )
    }
}

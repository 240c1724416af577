//! Acting out of turn.

use skirmish_ir::{Ty, Val};
use skirmish_lang::diagnostic::Site;
use skirmish_lang::rules::{Entry, MoveId};

use super::check::{Bound, Gates};
use super::context::Lower;
use super::group::Unit;
use super::perform::Occasion;
use super::player::Menu;
use super::routine::{Routine, Signature};
use super::scope::{CANCELLED, Scope, WENT_ON, move_value};

/// What an act is given: who acts, at whom, and the event that it answers.
#[derive(Clone, Copy)]
struct Cue {
    actor: Unit,
    at: Option<Unit>,
    source: Unit,
    incoming: Val,
    free: bool,
}

/// What is tried.
#[derive(Clone, Copy)]
pub enum Tried {
    Entry(Entry),
    Stored(Val),
}

impl Lower<'_> {
    /// Whether a move was performed.
    pub fn act(
        &self,
        actor: Unit,
        tried: Tried,
        at: Option<Unit>,
        free: bool,
        site: &Site,
        scope: &Scope,
    ) -> Val {
        let cue = Cue { actor, at, source: scope.source, incoming: scope.performing, free };
        let mut results = [Val::Int(0); 2];
        self.spend(1, site);
        self.deeper(site, || {
            results = match tried {
                Tried::Entry(entry) => self.act_entry(entry, cue),
                Tried::Stored(stored) => self.act_stored(stored, cue),
            };
        });
        let [performed, ending] = results;
        if scope.cancellable {
            self.when(self.eq(ending, CANCELLED), || self.end_script(CANCELLED, scope));
        }
        performed
    }

    /// Gives whether a move was performed, and how its scripts ended.
    fn act_routine(
        &self,
        routine: Routine,
        cue: Cue,
        stored: Val,
        body: impl FnOnce(Cue, Val) -> [Val; 2],
    ) -> [Val; 2] {
        let signature = Signature { routine, first: self.all_places(), results: &[Ty::Int; 2] };
        let units = [cue.actor, cue.at.unwrap_or(self.no_one()), cue.source];
        let results = self.routine(signature, &units, &[cue.incoming, stored], |units, values| {
            body(
                Cue {
                    actor: units[0],
                    at: cue.at.map(|_| units[1]),
                    source: units[2],
                    incoming: values[0],
                    ..cue
                },
                values[1],
            )
            .to_vec()
        });
        [results[0], results[1]]
    }

    fn act_entry(&self, entry: Entry, cue: Cue) -> [Val; 2] {
        let routine = Routine::Act { entry, aimed: cue.at.is_some(), free: cue.free };
        self.act_routine(routine, cue, Val::Int(0), |Cue { actor, at, source, incoming, free }, _| {
            let (performed, ending) = (self.var(true), self.var(WENT_ON));
            let scope = Scope { source, incoming, ending: Some(ending), ..self.scope(actor) };
            let mut moves = self.rules.moves_under(entry);
            moves.sort_unstable();
            moves.dedup();
            self.perform_one(&moves, Occasion::Act { free }, &scope, |take| {
                let gates = if free { Gates::None } else { Gates::All };
                let when =
                    if let Entry::Choice(id) = entry { self.rules.choices[id].when.as_ref() } else { None };
                let choosable: Vec<_> = moves.iter().map(|id| (*id, None)).collect();
                self.decision(
                    Menu { moves: &choosable, bound: Bound::of_player(gates), at, when },
                    &scope,
                    take,
                    || {
                        self.try_entry(entry, Bound::of_ai(gates), at, &scope, take);
                    },
                );
                self.set(performed, false);
            });
            [self.get(performed), self.get(ending)]
        })
    }

    fn act_stored(&self, stored: Val, cue: Cue) -> [Val; 2] {
        self.act_routine(
            Routine::ActStored { aimed: cue.at.is_some(), free: cue.free },
            cue,
            stored,
            |cue, stored| {
                let results = [self.var(false), self.var(WENT_ON)];
                let moves: Vec<MoveId> =
                    self.rules.moves.ids().filter(|id| self.rules.moves[*id].acted).collect();
                for id in moves {
                    self.when(self.eq(stored, move_value(id)), || {
                        results
                            .iter()
                            .zip(self.act_entry(Entry::Move(id), cue))
                            .for_each(|(var, value)| self.set(*var, value));
                    });
                }
                results.map(|var| self.get(var))
            },
        )
    }
}

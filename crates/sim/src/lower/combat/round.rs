//! A battle and its rounds.

use skirmish_ir::{Label, Stmt, Val};
use skirmish_lang::rules::{Event, Rules, TeamId};

use crate::lower::context::Lower;
use crate::lower::emitter::group::Unit;
use crate::lower::emitter::places::Places;
use crate::lower::routine::Routine;
use crate::lower::state::{ROUND_ENDS, ROUND_STARTS, Slot};
use crate::lower::{ENDED, Emit};

/// The checkpoints at which a battle that is played step by step can wait.
const BEFORE_ROUND: usize = 1;
const BEFORE_TURN: usize = 2;

impl Lower<'_> {
    pub fn battle(&self) {
        self.begin_battle();
        self.forever(|_| {
            self.block(|skipped| {
                self.begin_round(skipped);
                self.all_turns();
                self.end_round();
            });
        });
    }

    /// Emits the same battle as `battle`, returning at each checkpoint. A rollout runs on without returning.
    pub fn step(&self) {
        self.forever(|checkpoint| {
            self.next_part();
            self.jump_unless(self.cell(Slot::RolloutOwner), checkpoint);
        });
    }

    fn next_part(&self) {
        self.switch(self.load(self.slot(Slot::Phase), 0), 3, |phase| match phase {
            BEFORE_ROUND => self.block(|skipped| {
                self.begin_round(skipped);
                self.set_cell(Slot::Phase, BEFORE_TURN);
            }),
            BEFORE_TURN => self.labeled(
                1,
                |none_left| self.next_turn(none_left[0]),
                |_| {
                    self.end_round();
                    self.set_cell(Slot::Phase, BEFORE_ROUND);
                },
            ),
            _ => {
                self.begin_battle();
                self.set_cell(Slot::Phase, BEFORE_ROUND);
            }
        });
    }

    fn begin_battle(&self) {
        let starters = self.fixed(self.places_where(|place| !place.benched && !place.is_spare));
        self.then_test_outcome(|| {
            self.set_up();
            if self.outcome_inputs().is_some() {
                self.set_cell(Slot::OutcomeIsStale, true);
            }
            self.fire_on_all(Event::BattleStart);
            if self.has_listeners(Event::Entered) {
                self.for_each(&starters, |unit, _| {
                    self.when(self.is_in_play(unit), || {
                        _ = self.fire(Event::Entered, unit, self.no_event_args())
                    });
                });
            }
        });
    }

    fn begin_round(&self, skipped: Label) {
        self.record_round();
        let last = self.load(self.slot(Slot::Round), 0);
        self.when(self.le(self.last_round(), last), || self.finish(self.rules.timeout()));
        let round = self.add(last, 1);
        self.store(self.slot(Slot::Round), 0, round);
        self.release_places();
        self.round_checkpoint();
        self.trace(Emit::RoundStarted {});
        self.tick(ROUND_STARTS, 0);
        self.hand_out_turns();
        let skips = self.then_test_outcome(|| self.fire_on_all(Event::RoundStart));
        self.when(skips, || {
            self.trace(Emit::RoundSkipped {});
            self.jump(skipped);
        });
        if self.rules.picks_together {
            self.pick_together();
        }
        self.fix_queue();
        if self.has_listeners(Event::TurnsStart) || self.rules.on.contains_key(&Event::TurnsStart) {
            self.then_test_outcome(|| self.fire_on_all(Event::TurnsStart));
        }
    }

    fn end_round(&self) {
        for phase in (0..self.rules.phases.len()).map(Event::Phase) {
            self.trace(Emit::PhaseStarted { phase });
            self.then_test_outcome(|| self.fire_on_all(phase));
        }
        self.trace(Emit::PhaseStarted { phase: Event::RoundEnd });
        self.tick(ROUND_ENDS, 0);
        self.set_cell(Slot::Counting(Event::RoundEnd), 1);
        self.between_rounds(|| {
            self.then_test_outcome(|| {
                self.fire_on_all(Event::RoundEnd);
                self.count_down_round();
            })
        });
    }

    pub fn finish(&self, outcome: impl Into<Val>) {
        self.store(self.slot(Slot::Outcome), 0, outcome);
        self.emit(Stmt::Stop(ENDED));
    }

    /// Without a `lost` formula only a death can end the battle, so the test waits for one. With one, it waits for a change
    /// to what the formula reads, if that is known.
    pub(super) fn then_test_outcome<T>(&self, part: impl FnOnce() -> T) -> T {
        let (result, may_remove) = self.may_remove_units(part);
        let has_formula = self.rules.teams.iter().any(|team| team.lost.is_some());
        if has_formula && self.outcome_inputs().is_none() {
            self.test_outcome();
        } else if has_formula || may_remove {
            // The plain program does not show every write to this cell, so it is not read with `cell`.
            self.when(self.load(self.slot(Slot::OutcomeIsStale), 0), || {
                self.set_cell(Slot::OutcomeIsStale, false);
                self.test_outcome();
            });
        }
        result
    }

    /// For a team whose unit is about to act. The outcome has been tested by then, so this never happens:
    /// it shows the passes, once, what the check of every move asks.
    pub(super) fn win_if_unopposed(&self, team: TeamId) {
        if self.known.is_some() && self.rules.teams.iter().all(|team| team.lost.is_none()) {
            let foes = self.fixed(self.all_places() - self.roster_of(self.holder_for(team)));
            self.unless(self.any(&self.both(&self.members(Slot::Alive), &foes)), || {
                self.finish(Rules::win(team))
            });
        }
    }

    fn test_outcome(&self) {
        self.procedure(Routine::Outcome, Places::one(self.none_index), self.no_unit(), |no_unit: Unit| {
            let mut standing = Val::Int(0);
            let mut winner = Val::from(self.rules.draw());
            for (id, team) in self.rules.teams.iter_enumerated() {
                let stands =
                    match &team.lost {
                        Some(lost) => self.not(self.test(lost, &self.scope(no_unit))),
                        None => self.any(&self.both(
                            &self.members(Slot::Alive),
                            &self.fixed(self.roster_of(self.holder_for(id))),
                        )),
                    };
                standing = self.add(standing, stands);
                winner = self.select(stands, Rules::win(id), winner);
            }
            self.when(self.le(standing, 1), || self.finish(winner));
        });
    }
}

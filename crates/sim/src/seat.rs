//! One thread's place at one program: plays a battle, and answers its questions.

use skirmish_ir::engine::{Address, Host, Machine, NullHost, RngState};
use skirmish_ir::{CANCELLED, EntryId, Exit, RETURNED, TraceId, Val};
use skirmish_lang::rules::PlaceId;

use super::Simulator;
use super::lookahead::{Futures, Moment};
use crate::lower::{self, ADVANCE, ENDED, Note, Pick, SCORE, SUSPEND, SUSPENDED, Sequel};

pub struct Ending {
    pub outcome: usize,
    pub rounds: u64,
    pub turns: u64,
}

/// Where a machine holds an ending.
#[derive(Clone, Copy)]
pub(super) struct Scoreboard([Address; 3]);

impl Scoreboard {
    pub fn new(machine: &Machine, results: &lower::Results) -> Scoreboard {
        Scoreboard([results.outcome, results.rounds, results.turns].map(|array| machine.address(array)))
    }

    #[inline]
    pub fn read(self, machine: &Machine) -> Ending {
        let [outcome, rounds, turns] = self.0;
        Ending {
            outcome: machine.word(outcome) as usize,
            rounds: machine.word(rounds),
            turns: machine.word(turns),
        }
    }
}

/// Follows battles, and may take over their decisions.
pub trait Onlooker {
    fn begin_battle(&mut self, _stage: usize) {}

    fn note(&mut self, _note: &Note, _values: &[Val]) {}

    /// An error ends the battle with that exit.
    fn decide(&mut self, moment: &mut Moment) -> Result<Option<Pick>, Exit> {
        Ok(moment.think()?.pick)
    }

    fn end_battle(&mut self, _ending: &Ending, _seat: &Seat) {}
}

pub struct Unattended;

impl Onlooker for Unattended {}

pub struct Seat<'a> {
    pub simulator: &'a Simulator,
    pub(super) machine: Machine,
    /// For a program that asks.
    pub(super) futures: Option<Futures>,
    scoreboard: Scoreboard,
    /// Whether the program neither tells nor asks.
    is_silent: bool,
}

struct Conductor<'a, 'b> {
    simulator: &'a Simulator,
    futures: Option<&'b mut Futures>,
    onlooker: &'b mut dyn Onlooker,
    offered: Vec<Pick>,
    failure: Option<Exit>,
}

impl Host for Conductor<'_, '_> {
    fn trace(&mut self, id: TraceId, values: &[Val]) {
        let note = &self.simulator.lowered.notes[id.0 as usize];
        if let Note::Offered { id, names_target } = *note {
            let is_target =
                |place: &usize| values[place / 64].bits().is_some_and(|word| word >> (place % 64) & 1 == 1);
            let before = self.offered.len();
            let targets = (0..self.simulator.rules.places.len()).filter(is_target).filter(|_| names_target);
            self.offered.extend(targets.map(|place| Pick { id, target: Some(PlaceId::new(place)) }));
            if self.offered.len() == before {
                self.offered.push(Pick { id, target: None });
            }
        }
        self.onlooker.note(note, values);
    }

    fn answer(&mut self, question: i64, dice: &mut RngState) -> i64 {
        let Some(futures) = self.futures.as_deref_mut() else { return SUSPEND };
        let decided = self.onlooker.decide(&mut Moment::new(
            self.simulator,
            question.into(),
            &self.offered,
            *dice,
            futures,
        ));
        self.offered.clear();
        self.failure = decided.err();
        decided.map_or(SUSPEND, |pick| futures.log(question.into(), lower::answer(pick, Sequel::Real)))
    }
}

impl<'a> Seat<'a> {
    pub fn new(simulator: &'a Simulator) -> Self {
        let machine = simulator.machine();
        Seat {
            simulator,
            futures: simulator.lowered.rests.then(|| Futures::new(&machine, simulator)),
            scoreboard: Scoreboard::new(&machine, &simulator.lowered.results),
            is_silent: simulator.lowered.notes.is_empty() && !simulator.lowered.rests,
            machine,
        }
    }

    #[inline(always)]
    pub fn play(&mut self, dice: RngState, onlooker: &mut dyn Onlooker) -> Result<Ending, Exit> {
        if self.simulator.cancel.is_cancelled() {
            return Err(CANCELLED);
        }
        self.machine.begin_battle(dice);
        if let Some(futures) = &mut self.futures {
            futures.begin_battle(dice, &self.machine, self.simulator);
        }
        let mut exit = RETURNED;
        while exit == RETURNED {
            exit = self.run(ADVANCE, onlooker);
        }
        match if exit == ENDED { self.run(SCORE, onlooker) } else { exit } {
            RETURNED => Ok(self.scoreboard.read(&self.machine)),
            exit => Err(exit),
        }
    }

    #[inline(always)]
    pub(super) fn run(&mut self, entry: EntryId, onlooker: &mut dyn Onlooker) -> Exit {
        if self.is_silent { self.machine.run(entry, &mut NullHost) } else { self.conduct(entry, onlooker) }
    }

    fn conduct(&mut self, entry: EntryId, onlooker: &mut dyn Onlooker) -> Exit {
        self.futures.iter_mut().for_each(|futures| futures.rest(&self.machine));
        let mut host = Conductor {
            simulator: self.simulator,
            futures: self.futures.as_mut(),
            onlooker,
            offered: Vec::new(),
            failure: None,
        };
        let exit = self.machine.run(entry, &mut host);
        host.failure.filter(|_| exit == SUSPENDED).unwrap_or(exit)
    }

    /// Of what has just been scored: its metrics, then the question.
    #[inline]
    pub fn metrics(&self) -> impl Iterator<Item = f64> {
        self.machine.cells(self.simulator.lowered.results.metrics).iter().copied().map(f64::from_bits)
    }
}

//! Each team's hp and survivors after each round, for the battles that the host charts.

use super::context::Lower;
use super::group::Unit;
use super::places::Places;
use super::routine::Routine;
use super::state::Slot;

pub const CHARTED_ROUNDS: usize = 200;

/// Where a team's hp is after a round, with its survivors in the next cell. Round 0 is the start.
pub fn course_cell(teams: usize, round: usize, team: usize) -> usize {
    2 * (round * teams + team)
}

impl Lower<'_> {
    /// One round past those charted takes all that come later.
    pub fn course_cells(&self) -> usize {
        let rounds = (self.rules.max_rounds as usize).min(CHARTED_ROUNDS + 1);
        if self.options.tallies { course_cell(self.rules.teams.len(), rounds + 1, 0) } else { 1 }
    }

    pub fn chart_round(&self) {
        let write = |_: Unit| {
            let (teams, course) = (self.rules.teams.len(), self.slot(Slot::Course));
            let round = self.min(self.load(self.slot(Slot::Round), 0), CHARTED_ROUNDS + 1);
            for team in self.rules.teams.ids() {
                let (roster, hp) = (self.fixed(self.roster_of(self.holder_for(team))), self.var(0.0));
                self.unroll(&roster, |unit| self.set(hp, self.add(self.get(hp), self.read(Slot::Hp, unit))));
                let living = self.size_of(&self.both(&self.members(Slot::Alive), &roster));
                let cell =
                    self.add(self.mul(round, course_cell(teams, 1, 0)), course_cell(teams, 0, team.index()));
                self.store(course, cell, self.get(hp));
                self.store(course, self.add(cell, 1), self.as_number(living, self.nobody as f64));
            }
        };
        if self.tallies() {
            self.when(self.load(self.slot(Slot::IsCharted), 0), || {
                self.procedure(Routine::Chart, Places::one(self.nobody), self.no_one(), write)
            });
        }
    }
}

//! Puts a build into the inputs of a program that leaves its slots open.

use skirmish_base::monitor::Monitor;
use skirmish_ir::ASSUMPTION_FAILED;
use skirmish_lang::rules::{Opening, Rules};

use crate::seeds::build_draw;
use crate::{CompiledScenario, Ending, Failure, OwnPlayers, SampleRunner};

/// Gives the picks for each open slot.
pub type PicksFor<'a, 'b> = &'a dyn Fn(&Opening) -> &'b [u16];

fn inputs<'a>(rules: &'a Rules, picks: PicksFor<'a, '_>) -> impl Iterator<Item = f64> {
    rules.openings.iter().flat_map(move |opening| {
        let picks = picks(opening);
        (0..opening.inputs()[0]).map(move |nth| opening.input(picks, nth) as f64)
    })
}

impl CompiledScenario {
    /// The same programs, playing this build in every sample.
    pub fn with_build(&self, picks: PicksFor) -> CompiledScenario {
        let mut compiled = self.clone();
        compiled.stages.iter_mut().for_each(|stage| stage.build = inputs(&stage.rules, picks).collect());
        compiled
    }

    /// Whether two samples of one build can differ.
    pub fn has_chance(&self) -> bool {
        self.stages.iter().any(|stage| stage.has_chance)
    }
}

impl SampleRunner<'_> {
    fn set_build(&mut self, picks: PicksFor) {
        for runner in &mut self.runners {
            let stage = runner.simulator;
            for (input, value) in stage.lowered.build_inputs.iter().zip(inputs(&stage.rules, picks)) {
                runner.machine.set_input(*input, value);
            }
        }
    }

    /// Every stage draws the same picks for a slot. A player is trained on such samples, and so learns to play any build.
    #[cold]
    pub(super) fn draw_build(&mut self, seed: u64, number: u64) {
        let openings = self.runners.iter().flat_map(|runner| &runner.simulator.rules.openings);
        let key = |opening: &Opening| (opening.position, opening.team.map_or(0, |team| team.index() + 1));
        let mut drawn = std::collections::BTreeMap::new();
        for opening in openings {
            let (position, team) = key(opening);
            let mut nth = (position as u64) << 48 | (team as u64) << 32;
            drawn.entry(key(opening)).or_insert_with(|| {
                opening.slot.draw(&mut || {
                    nth += 1;
                    build_draw(seed, number, nth)
                })
            });
        }
        self.set_build(&|opening| &drawn[&key(opening)]);
    }
}

/// Plays one sample after another on one thread, each with a build of its own, and totals nothing.
pub struct BuildRunner<'a> {
    compiled: &'a CompiledScenario,
    runner: SampleRunner<'a>,
}

impl<'a> BuildRunner<'a> {
    pub fn new(compiled: &'a CompiledScenario) -> Self {
        let mut runner = SampleRunner::new(compiled);
        runner.draws_builds = false;
        BuildRunner { compiled, runner }
    }

    pub fn play(
        &mut self,
        picks: PicksFor,
        seed: u64,
        number: u64,
        monitor: &dyn Monitor,
    ) -> Result<Ending, Failure> {
        loop {
            self.runner.set_build(picks);
            match self.runner.play(seed, number, &mut OwnPlayers) {
                Err((stage, ASSUMPTION_FAILED)) => {
                    self.compiled.stages[stage].deoptimize(&self.runner.runners[stage].machine, monitor)
                }
                played => return played.map_err(|stop| self.compiled.failure(number, stop)),
            }
            *self = BuildRunner::new(self.compiled);
        }
    }

    /// Returns one of the scenario's own metrics in the latest sample.
    pub fn metric(&self, nth: usize) -> f64 {
        self.runner.last_battle().metrics().nth(nth).unwrap_or(0.0)
    }
}

//! One set of rules, lowered and handed to an engine.

use std::sync::{Arc, OnceLock};

use skirmish_base::monitor::{CancelToken, Monitor};
use skirmish_ir::engine::{Engine, Machine, Polish};
use skirmish_ir::{Draw, Op, Program, Stmt, Val};
use skirmish_lang::diagnostic::Diagnostic;
use skirmish_lang::rules::Rules;

use crate::lower::{self, Lowered, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EngineChoice {
    Auto,
    Native,
    Interpreter,
}

/// Rough costs, in interpreted statements, for choosing an engine. A wrong guess costs only time.
const COST_OF_COMPILING_A_STATEMENT: f64 = 3_000.0;
const COST_OF_A_UNIT_S_BATTLE: f64 = 5_000.0;
const RUNS_OF_A_STATEMENT: f64 = 10.0;
/// What a player imagines in one battle, for each of its rollouts: its options at all its decisions.
const BATTLES_OF_A_ROLLOUT: f64 = 100.0;
/// Fine code repays its compiling once interpreting would cost so many times as much as that.
const WORTH_POLISHING: f64 = 100.0;

#[derive(Clone)]
pub struct Simulator {
    pub rules: Arc<Rules>,
    pub lowered: Arc<Lowered>,
    /// The value of each input that `Options` opens, where it is not the scenario's own.
    pub inputs: Vec<f64>,
    /// Whether one battle can differ from another.
    pub(super) has_chance: bool,
    /// Looked at before each battle and each rollout.
    pub(super) cancel: CancelToken,
    engine: Arc<Engine>,
    /// For a scenario whose whole numbers, or whose battles, outgrow what `engine` assumed.
    careful: Arc<OnceLock<Arc<Engine>>>,
    /// Of that one.
    polish: Polish,
}

/// A player draws among equal options.
fn has_chance(lowered: &Lowered) -> bool {
    let is_sure = |draw: &Draw| matches!(draw, Draw::Chance(Val::Num(..=0.0 | 1.0..)));
    lowered.rests
        || lowered.program.count(|stmt| matches!(stmt, Stmt::Let(_, Op::Draw(draw)) if !is_sure(draw))) > 0
}

/// The answer after which a battle asks nothing more.
fn play_on() -> i64 {
    lower::answer(None, lower::Sequel::Whole)
}

fn warn_of_fallback(rules: &Rules, cause: &str, monitor: &dyn Monitor) {
    monitor.warn(&format!(
        "{} is interpreted, which gives the same figures but is up to 100 times slower. The native engine cannot be used: {cause}.",
        rules.name
    ));
}

impl Simulator {
    pub(super) fn new(
        rules: &Arc<Rules>,
        options: &Options,
        choice: EngineChoice,
        battles: u64,
        monitor: &dyn Monitor,
    ) -> Result<Self, Diagnostic> {
        let plain =
            lower::plain(rules, options).map_err(|fault| Diagnostic::general(fault.message, fault.remedy))?;
        // The specialized program may know that a draw is never made, but the reports must not show the engine.
        let has_chance =
            has_chance(&plain) || rules.stage.as_ref().is_some_and(|stage| stage.weight.is_some());
        let simulator = |lowered, engine| Simulator {
            rules: rules.clone(),
            has_chance,
            cancel: monitor.cancel_token(),
            lowered: Arc::new(lowered),
            inputs: Vec::new(),
            engine: Arc::new(engine),
            careful: Arc::default(),
            polish: Polish::Fine,
        };
        let size = plain.program.count(|_| true) as f64;
        let battle = (rules.places.len() as f64 * COST_OF_A_UNIT_S_BATTLE).max(size * RUNS_OF_A_STATEMENT);
        let rollouts: f64 = rules.teams.iter().map(|team| team.player.rollouts as f64).sum();
        let (playing, compiling) = (
            battles as f64 * (1.0 + rollouts * BATTLES_OF_A_ROLLOUT) * battle
                / rayon::current_num_threads() as f64,
            size * COST_OF_COMPILING_A_STATEMENT,
        );
        // What an onlooker has been told cannot be taken back, so only a silent batch can be played again.
        let speculate = !options.notes && !options.stepwise;
        // Futures outweigh any compiling.
        if choice == EngineChoice::Native
            || choice == EngineChoice::Auto && (plain.rests || compiling < playing)
        {
            let specialized = lower::specialized(rules, options, &plain);
            let is_brief = choice == EngineChoice::Auto && playing < compiling * WORTH_POLISHING;
            let polish = if is_brief { Polish::Rough } else { Polish::Fine };
            match Engine::native(specialized.program.clone(), polish, speculate, play_on()) {
                Ok(engine) => return Ok(simulator(specialized, engine)),
                Err(cause) if choice == EngineChoice::Native => {
                    return Err(Diagnostic::general(
                        format!("the native engine cannot be used: {cause}"),
                        "use --engine auto",
                    ));
                }
                Err(cause) => warn_of_fallback(rules, &cause, monitor),
            }
        } else if choice == EngineChoice::Auto && speculate {
            // One battle that costs as much as compiling is a loop without end, or at least worth compiling.
            let engine = Engine::impatient_interpreter(plain.program.clone(), compiling as u64);
            return Ok(Simulator { polish: Polish::Rough, ..simulator(plain, engine) });
        }
        let engine = Engine::interpreter(plain.program.clone());
        Ok(simulator(plain, engine))
    }

    /// As its engine runs it.
    pub fn program(&self) -> &Program {
        self.engine.program()
    }

    /// Returns `None` if battles start on the interpreter.
    pub fn compiled_with(&self) -> Option<Polish> {
        self.engine.compiled_with()
    }

    pub(super) fn machine(&self) -> Machine {
        let mut machine = Machine::new(self.careful.get().unwrap_or(&self.engine));
        self.lowered
            .inputs
            .iter()
            .zip(&self.inputs)
            .for_each(|(input, value)| machine.set_input(*input, *value));
        machine
    }

    /// From now on, new machines assume nothing of how large a number, or how long a battle, can grow.
    pub(super) fn take_care(&self, monitor: &dyn Monitor) {
        let program = || self.lowered.program.clone();
        self.careful.get_or_init(|| {
            Arc::new(Engine::native(program(), self.polish, false, play_on()).unwrap_or_else(|cause| {
                warn_of_fallback(&self.rules, &cause, monitor);
                Engine::interpreter(program())
            }))
        });
    }
}

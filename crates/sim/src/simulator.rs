//! One set of rules, lowered and handed to an engine.

use std::sync::{Arc, OnceLock};

use skirmish_base::monitor::{CancelToken, Monitor};
use skirmish_ir::engine::{Engine, Machine, OptLevel, Speculation};
use skirmish_ir::{Draw, Op, Program, Stmt, Val, chance};
use skirmish_lang::diagnostic::Diagnostic;
use skirmish_lang::rules::Rules;

use crate::lower::{self, Lowered, Options, Prompt};
use crate::players::policy::StagePolicy;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EngineChoice {
    Auto,
    Native,
    Interpreter,
}

/// Rough costs for choosing an engine, in statements of the baseline compiler's code. A wrong guess costs only time.
const COST_OF_COMPILING_A_STATEMENT: f64 = 10_000.0;
const COST_OF_INTERPRETING_A_STATEMENT: f64 = 5.0;
const COST_PER_UNIT_OF_A_BATTLE: f64 = 5_000.0;
const RUNS_OF_A_STATEMENT: f64 = 10.0;
/// Roughly how many battles' worth of turns each of a player's `rollouts` adds to one battle.
const BATTLES_OF_A_ROLLOUT: f64 = 100.0;
/// Full optimization pays off once the baseline compiler's code would cost this many times as much as compiling.
const FULL_OPTIMIZATION_RATIO: f64 = 30.0;

#[derive(Clone)]
pub struct Simulator {
    pub rules: Arc<Rules>,
    pub lowered: Arc<Lowered>,
    /// The value of each input that `Options` opens, where it is not the scenario's own.
    pub inputs: Vec<f64>,
    /// The inputs of the open slots of a build. If it is empty, each sample draws a build.
    pub(super) build: Vec<f64>,
    /// Whether one battle can differ from another.
    pub(super) has_chance: bool,
    /// Looked at before each battle and each rollout.
    pub(super) cancel: CancelToken,
    pub(super) policy: Option<Arc<StagePolicy>>,
    engine: Arc<Engine>,
    /// For a scenario whose whole numbers, or whose battles, outgrow what `engine` assumed: one engine that assumes less, and
    /// then one that assumes nothing.
    deoptimized: Arc<[OnceLock<Arc<Engine>>; 2]>,
    /// The level at which the deoptimized engines are compiled.
    opt_level: OptLevel,
}

/// A player draws among equal options.
fn has_chance(lowered: &Lowered) -> bool {
    let is_certain = |draw: &Draw| matches!(draw, Draw::Chance(Val::Num(..=0.0 | 1.0..)));
    lowered.has_checkpoints
        || lowered.has_menus()
        || lowered.program.count(|stmt| matches!(stmt, Stmt::Let(_, Op::Draw(draw)) if !is_certain(draw))) > 0
}

/// Compiles a program to native code. In the profiling run, a player picks at random. If the program has checkpoints it
/// then begins a rollout, since those are where the time goes.
fn native(
    lowered: &Lowered,
    program: Program,
    opt_level: OptLevel,
    speculation: Speculation,
    monitor: &dyn Monitor,
) -> Result<Engine, String> {
    let answer = |question, cells: &[u64], word| {
        let mut prompt = Prompt::default();
        lowered.prompt_layout.read(question, cells, &mut prompt);
        let pick = prompt.options.get(chance::below(word, prompt.options.len() as u64) as usize).copied();
        lower::answer(pick, lowered.has_checkpoints.then_some(lower::Rollout::Full))
    };
    Engine::native(program, opt_level, speculation, &answer, monitor.code_store())
}

/// Returns the engine for a program that cannot be optimized, and says so.
fn fall_back(rules: &Rules, program: Program, cause: &str, monitor: &dyn Monitor) -> Engine {
    let engine = Engine::interpreter(program).with_baseline();
    let (how, slower) =
        if engine.compiled_with().is_some() { ("not optimized", 10) } else { ("interpreted", 50) };
    let effect = format!("which gives the same figures but is up to {slower} times slower");
    monitor.warn(&format!("{} is {how}, {effect}. The native engine cannot be used: {cause}.", rules.name));
    engine
}

impl Simulator {
    pub(super) fn new(
        rules: &Arc<Rules>,
        options: &Options,
        choice: EngineChoice,
        battles: u64,
        monitor: &dyn Monitor,
    ) -> Result<Self, Diagnostic> {
        let mut plain =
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
            build: Vec::new(),
            policy: None,
            engine: Arc::new(engine),
            deoptimized: Arc::default(),
            opt_level: OptLevel::Full,
        };
        let size = plain.program.count(|_| true) as f64;
        // Where units are drawn from a long list, a battle runs the code of only a few of them.
        let share_in_play = (rules.places.len() as f64 / rules.roles.len() as f64).min(1.0);
        let battle = (rules.places.len() as f64 * COST_PER_UNIT_OF_A_BATTLE)
            .max(size * share_in_play * RUNS_OF_A_STATEMENT);
        let rollouts: f64 = rules
            .teams
            .iter()
            .filter(|team| team.player.looks_ahead())
            .map(|team| team.player.rollouts as f64)
            .sum();
        let playing = battles as f64 * (1.0 + rollouts * BATTLES_OF_A_ROLLOUT) * battle
            / rayon::current_num_threads() as f64;
        let compiling = size * COST_OF_COMPILING_A_STATEMENT;
        // A failed speculation replays the batch, and events that an observer has received cannot be taken
        // back.
        let speculate = !options.trace && !options.stepwise && !options.scores;
        let slowdown = if Engine::has_baseline() { 1.0 } else { COST_OF_INTERPRETING_A_STATEMENT };
        // Rollouts always cost more than compiling.
        if choice == EngineChoice::Native
            || choice == EngineChoice::Auto && (plain.has_checkpoints || compiling < playing * slowdown)
        {
            let is_brief = choice == EngineChoice::Auto && playing < compiling * FULL_OPTIMIZATION_RATIO;
            let (opt_level, specialized) = match is_brief {
                true => (OptLevel::Quick, lower::specialized(rules, options, &plain)),
                false => (OptLevel::Full, lower::specialized_twice(rules, options, &plain)),
            };
            // A brief run would lose more by compiling again than it could gain from hoping.
            let speculation = match (speculate, is_brief) {
                (false, _) => Speculation::None,
                (true, true) => Speculation::Likely,
                (true, false) => Speculation::Hopeful,
            };
            return match native(&specialized, specialized.program.clone(), opt_level, speculation, monitor) {
                Ok(engine) => Ok(simulator(specialized, engine)),
                Err(cause) if choice == EngineChoice::Native => Err(Diagnostic::general(
                    format!("the native engine cannot be used: {cause}"),
                    "use --engine auto",
                )),
                Err(cause) => {
                    let engine = fall_back(rules, std::mem::take(&mut plain.program), &cause, monitor);
                    Ok(simulator(plain, engine))
                }
            };
        }
        // The engine keeps the only copy of a program that no pass has changed.
        let program = std::mem::take(&mut plain.program);
        let engine = match choice {
            EngineChoice::Auto => {
                // One battle that costs as much as compiling is a loop without end, or at least worth compiling.
                let limit =
                    if speculate { (compiling / COST_OF_INTERPRETING_A_STATEMENT) as u64 } else { u64::MAX };
                Engine::interpreter_with_limit(program, limit).with_baseline()
            }
            _ => Engine::interpreter(program),
        };
        Ok(Simulator { opt_level: OptLevel::Quick, ..simulator(plain, engine) })
    }

    /// Returns the program as its engine runs it, after any optimization.
    pub fn program(&self) -> &Program {
        self.engine.program()
    }

    /// Returns `None` if battles start on the interpreter.
    pub fn compiled_with(&self) -> Option<OptLevel> {
        self.engine.compiled_with()
    }

    pub(super) fn machine(&self) -> Machine {
        let mut machine =
            Machine::new(self.deoptimized.iter().rev().find_map(OnceLock::get).unwrap_or(&self.engine));
        self.lowered
            .inputs
            .iter()
            .zip(&self.inputs)
            .chain(self.lowered.build_inputs.iter().zip(&self.build))
            .for_each(|(input, value)| machine.set_input(*input, *value));
        machine
    }

    /// From now on, new machines assume less than the one that `failed` of how large a number, or how long a battle, can grow.
    pub(super) fn deoptimize(&self, failed: &Machine, monitor: &dyn Monitor) {
        let is_interpreted = self.engine.compiled_with().is_none();
        let (engine, speculation) =
            match failed.is_for(&self.engine) && self.engine.compiled_with() == Some(OptLevel::Full) {
                true => (&self.deoptimized[0], Speculation::Likely),
                false => (&self.deoptimized[1], Speculation::None),
            };
        engine.get_or_init(|| {
            let program = if is_interpreted { self.engine.program() } else { &self.lowered.program };
            let compiled = native(&self.lowered, program.clone(), self.opt_level, speculation, monitor);
            Arc::new(
                compiled.unwrap_or_else(|cause| fall_back(&self.rules, program.clone(), &cause, monitor)),
            )
        });
    }
}

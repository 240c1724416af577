//! How much skill matters in a fight, and what the best player does that the script does not.

mod habits;
mod tricks;

pub use habits::Habit;
use rayon::prelude::*;
use skirmish_base::monitor::Monitor;
use skirmish_lang::Error;
use skirmish_lang::scenario::{Assignment, Document, Override};
use skirmish_sim::lower::{Options, score_cell};
use skirmish_sim::{CompiledScenario, Method, Observer, SampleRunner};
use skirmish_stats::Estimate;
pub use tricks::Trick;

use crate::figures::{MOVES, Plan};
use crate::highlights::rows_of;
use crate::{Findings, Prepared, RunConfig, Scenario};

/// Habits and tricks are each tried on at most this many samples.
const MAX_TRIAL_SAMPLES: u64 = 10_000;
const SAMPLES_PER_TASK: u64 = 200;
/// Many habits and tricks are tried, so a difference counts at this many standard errors.
const CLEAR_DIFFERENCE: f64 = 3.0;

/// One way of playing.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Random,
    Script,
    /// Best play, with this chance of a blunder.
    Best(f64),
}

impl Level {
    pub const ALL: [Level; 5] =
        [Level::Random, Level::Script, Level::Best(0.3), Level::Best(0.1), Level::Best(0.0)];

    /// Returns the overrides that make a team whose player plays its best play in this way.
    fn overrides(self, team: &str) -> Vec<Override> {
        let set = |key: &str, value: &str| {
            Override::Set(Assignment::written(&format!("teams.{team}.player.{key}"), value))
        };
        match self {
            Level::Random => vec![set("skill", "random")],
            Level::Script => vec![set("skill", "lookahead"), set("rollouts", "0")],
            Level::Best(0.0) => Vec::new(),
            Level::Best(blunder) => vec![set("skill", "best"), set("blunder", &blunder.to_string())],
        }
    }
}

pub struct LevelResult {
    pub level: Level,
    /// It is `None` if the figure is empty.
    pub estimate: Option<Estimate>,
    /// How the team's player came by its policy, if it has one.
    pub method: Option<Method>,
}

/// How much one unit uses one move. Each pair is the script's, and then the best player's.
pub struct MoveUse {
    pub stage: String,
    pub unit: String,
    pub name: String,
    /// The labels of the unit and of the move, or else their names.
    pub shown: [String; 2],
    /// The share of the unit's moves on its turns.
    pub shares: [Option<f64>; 2],
    /// The uses in a battle, those out of turn included.
    pub per_battle: [f64; 2],
}

pub struct SkillReport {
    pub team: String,
    pub figure: String,
    pub is_rate: bool,
    pub battles: u64,
    pub levels: Vec<LevelResult>,
    pub moves: Vec<MoveUse>,
    /// Whether a score is a rate: 1 for a win, or for a campaign that is cleared.
    pub has_usual_score: bool,
    /// The share of the best player's battles that end in a draw or a timeout, where its score counts those as half a win.
    pub half_wins: f64,
    /// The costliest first.
    pub habits: Vec<Habit>,
    /// The strongest first.
    pub tricks: Vec<Trick>,
}

/// Plays single samples of a fight under observers, to see what they score.
struct Trials<'a> {
    scenario: &'a Scenario,
    team: &'a str,
    seed: u64,
    samples: u64,
}

impl Trials<'_> {
    /// Returns each sample's score, and the observer that played it.
    fn play<O: Observer + Send>(
        &self,
        compiled: &CompiledScenario,
        observer: impl Fn() -> O + Sync,
    ) -> Result<Vec<(f64, O)>, Error> {
        let task = |nth: u64| {
            let mut runner = SampleRunner::new(compiled);
            let play = |number| {
                let mut observer = observer();
                runner.play(self.seed, number, &mut observer).map_err(|stop| {
                    Error::in_battle(compiled.failure(number, stop).problem, &self.scenario.sources)
                })?;
                let last = runner.last_battle();
                let teams = &last.simulator.rules.teams;
                let score = teams
                    .ids()
                    .find(|id| teams[*id].name == self.team)
                    .and_then(|id| last.metrics().nth(score_cell(id)));
                Ok((score.unwrap_or(0.0), observer))
            };
            (nth * SAMPLES_PER_TASK + 1..=self.samples.min((nth + 1) * SAMPLES_PER_TASK)).map(play).collect()
        };
        let tasks: Vec<Result<Vec<_>, Error>> =
            (0..self.samples.div_ceil(SAMPLES_PER_TASK)).into_par_iter().map(task).collect();
        Ok(tasks.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    fn scores<O: Observer + Send>(
        &self,
        compiled: &CompiledScenario,
        observer: impl Fn() -> O + Sync,
    ) -> Result<Vec<f64>, Error> {
        Ok(self.play(compiled, observer)?.into_iter().map(|(score, _)| score).collect())
    }
}

/// Returns the mean by which some scores exceed others that had the same dice, and its standard error.
fn lead(scores: &[f64], others: &[f64]) -> [f64; 2] {
    let count = scores.len() as f64;
    let leads = || scores.iter().zip(others).map(|(score, other)| score - other);
    let mean = leads().sum::<f64>() / count;
    [
        mean,
        (leads().map(|lead| (lead - mean) * (lead - mean)).sum::<f64>() / count / (count - 1.0).max(1.0))
            .sqrt(),
    ]
}

fn move_uses(team: &str, [script, best]: [&Findings; 2]) -> Vec<MoveUse> {
    let rows =
        rows_of(&script.rows, &MOVES).zip(rows_of(&best.rows, &MOVES)).filter(|(row, _)| row.keys[0] == team);
    let uses = rows.map(|(row, of_best)| MoveUse {
        stage: row.stage.clone(),
        unit: row.keys[1].clone(),
        name: row.keys[2].clone(),
        shown: [1, 2].map(|key| row.shown(key).to_owned()),
        shares: [row, of_best].map(|row| row.figure(MOVES.share).map(Estimate::value)),
        per_battle: [row, of_best].map(|row| row.value(MOVES.per_battle) + row.value(MOVES.acts_per_battle)),
    });
    // A unit that never has a turn, such as a summon that is never called, says nothing of either player.
    uses.filter(|used| used.shares != [None; 2] || used.per_battle != [0.0; 2]).collect()
}

/// Returns the figure that says how a team fares: its win rate, or in a campaign the rate of `cleared`.
pub fn usual_figure(scenario: &Scenario, team: &str) -> String {
    let mut rates = Plan::new(&scenario.stages).outcome_rates();
    let outcome = if scenario.rules().stage.is_some() { "cleared" } else { team };
    rates.swap_remove(rates.iter().position(|name| *name == format!("win_rates.{outcome}.rate")).unwrap_or(0))
}

/// Measures a team at each level of skill. In `scenario` the team plays its best, and has its policy.
pub fn measure(
    document: &Document,
    scenario: &Scenario,
    [team, figure]: [&str; 2],
    config: &RunConfig,
    battles: u64,
    monitor: &dyn Monitor,
) -> Result<SkillReport, Error> {
    let is_rate = Plan::new(&scenario.stages).figure(figure)?.is_rate();
    let mut levels = Vec::new();
    let mut findings = Vec::new();
    for level in Level::ALL {
        let at_level = match &level.overrides(team)[..] {
            [] => scenario.clone(),
            changes => {
                Scenario::new(document, &[&scenario.overrides, changes].concat(), None)?.adapting(scenario)
            }
        };
        let prepared = Prepared::new(at_level, Options::default(), config.engine, battles, monitor)?;
        let results = prepared.play(config.request(battles), monitor)?;
        let method = results.players.iter().find(|player| player.team == team).map(|player| player.method);
        levels.push(LevelResult {
            level,
            estimate: prepared.plan.estimate(prepared.plan.figure(figure)?, &results),
            method,
        });
        if matches!(level, Level::Script | Level::Best(0.0)) {
            findings.push(Findings::new(prepared.plan, results));
        }
    }
    let trials = Trials { scenario, team, seed: config.seed, samples: battles.min(MAX_TRIAL_SAMPLES) };
    let (mut habits, mut tricks) = (Vec::new(), Vec::new());
    if matches!(levels[levels.len() - 1].method, Some(Method::Exact | Method::Learned)) {
        let compile = |suggestions| {
            let options = Options { scores: true, suggestions, ..Options::default() };
            scenario.compile(&options, config.engine, battles, monitor)
        };
        let suggesting = compile(true)?;
        habits = habits::costliest(&trials, &suggesting)?;
        tricks = tricks::find(&trials, &compile(false)?, &suggesting)?;
    }
    let share = |outcome| {
        let Findings { plan, results, .. } = &findings[1];
        let rate = plan.find(&format!("win_rates.{outcome}.rate")).zip(results.as_ref());
        rate.and_then(|(rate, results)| plan.estimate(rate, results)).map_or(0.0, |rate| rate.value())
    };
    let has_usual_score = scenario.rules().has_usual_score(team);
    Ok(SkillReport {
        half_wins: if has_usual_score && scenario.rules().stage.is_none() {
            share("draw") + share("timeout")
        } else {
            0.0
        },
        team: team.to_owned(),
        figure: figure.to_owned(),
        is_rate,
        battles,
        levels,
        moves: move_uses(team, [&findings[0], &findings[1]]),
        has_usual_score,
        habits,
        tricks,
    })
}

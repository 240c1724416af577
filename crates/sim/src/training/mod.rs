//! Trains a policy on the fight itself. A model begins by imitating the team's AI, and then learns from its own play in
//! ever longer cycles, until one more would not pay.

mod episodes;
mod trainer;

use std::sync::Arc;

use episodes::{Manner, Outcome};
use skirmish_base::monitor::Monitor;
use skirmish_lang::diagnostic::Diagnostic;
use skirmish_lang::rules::Rules;
use skirmish_learn::Model;
use trainer::{Cycle, Models, Rewards, Trainer};

use crate::lower::{Ban, Options};
use crate::players::policy::{Contents, script_lowering, teams_with_policy};
use crate::{CompiledScenario, EngineChoice, Method, PlayerReport, Policy};

const LEARNING: Cycle = Cycle { steps: 0, rate: 0.008, entropy: [0.05, 0.005], lambda: 0.8, pull: 0.0 };
const IMITATION: Cycle = Cycle { steps: 60, rate: 0.01, entropy: [0.0; 2], ..LEARNING };
/// Where samples are long, imitation goes on until it has seen so many. After fewer, a model loses nearly every one as
/// soon as it explores, and then has nothing to learn from.
const IMITATED_SAMPLES: f64 = 2_500.0;
const MOST_IMITATION_STEPS: f64 = 600.0;
const SELF_PLAY: Cycle = Cycle { steps: 4_000, ..LEARNING };
/// Where the sides cannot see all, the probabilities themselves must be right, and that takes longer and less noise.
const MIXED_SELF_PLAY: Cycle =
    Cycle { steps: 10_000, rate: 0.004, entropy: [0.02, 0.003], lambda: 0.5, pull: 1.0 };
/// Self-play that adapts another policy takes one step in so many.
const ADAPTING_SAVING: u64 = 5;
/// The factor of the logits at the start of a cycle, since the one before left them too sure to try anything else.
const SOFTENING: f32 = 0.6;
/// The factor of the logits of a finished player that has no need to mix. It nearly always takes its best option, but
/// is not caught for ever in a loop between two that are alike.
const SHARPNESS: f32 = 3.0;
/// The steps and the learning rate of each cycle, when training begins from the AI and when it adapts another policy.
/// The gradients of a good player are mostly noise, so a lower rate takes it further.
const CYCLES: [(u64, f32); 4] = [(300, 0.008), (900, 0.008), (2_400, 0.005), (4_800, 0.003)];
const ADAPTING_CYCLES: [(u64, f32); 4] = [(200, 0.005), (400, 0.005), (900, 0.005), (2_400, 0.005)];
/// Learning can stall and then go on, so a training from the AI that is short of a perfect score takes this many.
const LEAST_CYCLES: usize = 3;
const BEST_RESPONSE_STEPS: u64 = 800;
/// As a share of the score's scale: a cycle that gains less has levelled off.
const LEAST_GAIN: f64 = 0.004;
/// From the third cycle on, one more is so long that it is played only after a gain of this much, and with this much
/// still to gain.
const GAIN_WORTH_A_LONG_CYCLE: f64 = 0.015;
/// Self-play has levelled off if no best response gains more than this.
const MAX_EXPLOITABILITY: f64 = 0.02;
/// A gain is clear at this many standard errors.
const CLEAR_GAIN: f64 = 2.5;
/// The work of measuring a policy, and the fewest and the most samples that it takes.
const MEASURING_WORK: f64 = 800_000.0;
const MEASURED_SAMPLES: [f64; 2] = [400.0, 40_000.0];
/// A model that has learned to stall would take very long to measure in full, so this many samples are tried first.
const PILOT_SAMPLES: u64 = 250;
/// The number of battles for which a training's programs are compiled.
const EXPECTED_BATTLES: u64 = 1_000_000;

/// A fault in a battle that a player was training on.
#[derive(Debug)]
pub struct TrainingFailure(pub Diagnostic);

#[derive(Clone, Copy)]
pub struct Training<'a> {
    pub stages: &'a [Arc<Rules>],
    pub ban: Option<Ban>,
    pub engine: EngineChoice,
    pub seed: u64,
    /// The policy of another version of the fight, to adapt.
    pub start: Option<&'a Policy>,
    /// Whether that policy is kept unless training clearly improves on it.
    pub keeps_start: bool,
    /// The share of the usual work to do. It is less than 1 only in tests.
    pub effort: f64,
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// Returns the mean gain from one list of outcomes to another, which played the same dice, and its standard error.
fn gain(before: &[Outcome], after: &[Outcome], value: impl Fn(&Outcome) -> f64) -> [f64; 2] {
    let gains = || before.iter().zip(after).map(|(before, after)| value(after) - value(before));
    let middle = mean(gains());
    [middle, (mean(gains().map(|gain| (gain - middle) * (gain - middle))) / before.len() as f64).sqrt()]
}

fn mean_score(outcomes: &[Outcome]) -> f64 {
    mean(outcomes.iter().map(|outcome| outcome.score))
}

struct Session<'a> {
    training: Training<'a>,
    compiled: &'a CompiledScenario,
    trainer: Trainer<'a>,
    models: Models,
    is_adapted: bool,
    /// Whether `models` are still those that the training began with.
    is_start_kept: bool,
    monitor: &'a dyn Monitor,
}

impl Training<'_> {
    fn compile(
        &self,
        options: Options,
        battles: u64,
        monitor: &dyn Monitor,
    ) -> Result<CompiledScenario, TrainingFailure> {
        let options = Options { scores: true, ban: self.ban, ..options };
        let battles = (battles as f64 * self.effort) as u64;
        CompiledScenario::new(self.stages, &options, self.engine, battles, monitor).map_err(TrainingFailure)
    }
}

pub fn train(training: Training, monitor: &dyn Monitor) -> Result<Policy, TrainingFailure> {
    monitor.trained(&training.stages[0].name, 0);
    let teams = teams_with_policy(training.stages);
    let earlier = match training.start.map(|policy| &policy.contents) {
        Some(Contents::Learned { models, .. }) => &models[..],
        _ => &[],
    };
    let adapted: Option<Models> =
        teams.iter().map(|team| earlier.iter().find(|(name, _)| name == team).cloned()).collect();
    let compiled = &training.compile(Options::default(), EXPECTED_BATTLES, monitor)?;
    let mut session = Session {
        training,
        compiled,
        trainer: Trainer::new(compiled, training.seed, monitor),
        is_adapted: adapted.is_some(),
        is_start_kept: adapted.is_some() && training.keeps_start,
        models: adapted.unwrap_or_else(|| teams.into_iter().map(|team| (team, Model::default())).collect()),
        monitor,
    };
    if !session.is_adapted {
        session.imitate()?;
    }
    let exploring = vec![Manner::Exploring; session.models.len()];
    let decides = session.trainer.survey(compiled, &mut session.models.clone(), &exploring)?;
    let hides = |rules: &Rules| rules.hidden_names().next().is_some();
    let is_mixed =
        decides.len() > 1 && training.stages.iter().any(|rules| rules.picks_together || hides(rules));
    let mut reports = if decides.len() == 1 {
        vec![session.train_one(decides[0])?]
    } else {
        session.self_play(is_mixed)?
    };
    for (report, decides) in reports.iter_mut().zip(decides) {
        report.training_battles = session.trainer.battles;
        // A team that never has a choice can still beat an AI that passes, and then it does not leave the play to that AI.
        if !decides && (report.script_score.is_none() || report.method == Method::Script) {
            (report.method, report.has_levelled_off) = (Method::NoDecisions, None);
        }
    }
    let mut policy = Policy {
        reports,
        contents: Contents::Learned {
            models: session.models,
            sharpness: if is_mixed { 1.0 } else { SHARPNESS },
        },
        is_unchanged: false,
    };
    policy.is_unchanged =
        training.start.is_some_and(|start| match (start.plays_script(), policy.plays_script()) {
            (false, false) => session.is_start_kept,
            (was_script, is_script) => was_script && is_script,
        });
    Ok(policy)
}

impl Session<'_> {
    /// Returns a seed and a number of samples on which to compare policies.
    fn trial(&mut self) -> (u64, u64) {
        let samples = (MEASURING_WORK / self.trainer.work_per_sample).min(MEASURED_SAMPLES[1])
            * self.training.effort.sqrt();
        (self.trainer.fresh_seed(), samples.max(MEASURED_SAMPLES[0]) as u64)
    }

    fn imitate(&mut self) -> Result<(), TrainingFailure> {
        let suggesting = self.training.compile(
            Options { suggestions: true, ..Options::default() },
            EXPECTED_BATTLES / 100,
            self.monitor,
        )?;
        let manners = vec![Manner::Imitating; self.models.len()];
        self.trainer.survey(&suggesting, &mut self.models, &manners)?;
        let steps = (IMITATED_SAMPLES * self.trainer.work_per_sample / trainer::WORK_OF_A_STEP as f64)
            .clamp(IMITATION.steps as f64, MOST_IMITATION_STEPS);
        let steps = (steps * self.training.effort.sqrt()).ceil() as u64;
        self.trainer.improve(&suggesting, &mut self.models, &manners, Cycle { steps, ..IMITATION })
    }

    /// Trains the models that are exploring for one cycle.
    fn explore(
        &mut self,
        models: &mut Models,
        manners: &[Manner],
        cycle: Cycle,
    ) -> Result<(), TrainingFailure> {
        for ((_, model), _) in
            models.iter_mut().zip(manners).filter(|(_, manner)| **manner == Manner::Exploring)
        {
            model.scale_logits(SOFTENING);
        }
        self.trainer.survey(self.compiled, models, manners)?;
        let steps = (cycle.steps as f64 * self.training.effort).ceil() as u64;
        self.trainer.improve(self.compiled, models, manners, Cycle { steps, ..cycle })
    }

    fn report(&self, at: usize, outcomes: &[Outcome], has_levelled_off: bool) -> PlayerReport {
        PlayerReport {
            team: self.models[at].0.clone(),
            method: Method::Learned,
            score: mean_score(outcomes),
            script_score: None,
            has_levelled_off: Some(has_levelled_off),
            exploitability: None,
            training_battles: 0,
            is_adapted: self.is_adapted,
        }
    }

    /// Trains in cycles and keeps the best model. Returns whether the gains had levelled off.
    fn train_in_cycles(&mut self, rewards: Rewards) -> Result<bool, TrainingFailure> {
        let trial = self.trial();
        let mut best = self
            .trainer
            .measure(self.compiled, &self.models, &[Manner::Playing(SHARPNESS)], trial)?
            .remove(0);
        let mut must_replace = self.is_adapted && !self.training.keeps_start;
        let mut models = self.models.clone();
        let (cycles, least_cycles) =
            if self.is_adapted { (&ADAPTING_CYCLES[..], 1) } else { (&CYCLES[..], LEAST_CYCLES) };
        for (earlier_cycles, &(steps, rate)) in cycles.iter().enumerate() {
            self.explore(&mut models, &[Manner::Exploring], Cycle { steps, rate, ..LEARNING })?;
            let first_few = self
                .trainer
                .measure(self.compiled, &models, &[Manner::Playing(SHARPNESS)], (trial.0, PILOT_SAMPLES))?
                .remove(0);
            let [pilot_gain, pilot_error] =
                gain(&best[..first_few.len()], &first_few, |outcome| rewards.aim(outcome));
            if pilot_gain < -2.0 * CLEAR_GAIN * pilot_error {
                models = self.models.clone();
                continue;
            }
            let outcomes =
                self.trainer.measure(self.compiled, &models, &[Manner::Playing(SHARPNESS)], trial)?.remove(0);
            let [gain, error] = gain(&best, &outcomes, |outcome| rewards.aim(outcome));
            let is_unchanged = error == 0.0 && gain == 0.0 && earlier_cycles > 0;
            if std::mem::take(&mut must_replace)
                || if self.is_start_kept { gain > CLEAR_GAIN * error } else { gain >= 0.0 }
            {
                (self.models, best, self.is_start_kept) = (models.clone(), outcomes, false);
            }
            let left_to_gain = if rewards.wants_wins {
                1.0 - mean(best.iter().map(|outcome| rewards.aim(outcome)))
            } else {
                f64::INFINITY
            };
            let is_level = gain < (LEAST_GAIN * rewards.scale).max(error);
            if left_to_gain < LEAST_GAIN / 2.0
                || is_unchanged
                || is_level && earlier_cycles + 1 >= least_cycles
            {
                return Ok(true);
            }
            if earlier_cycles + 1 >= LEAST_CYCLES
                && gain.min(left_to_gain) < GAIN_WORTH_A_LONG_CYCLE * rewards.scale
            {
                break;
            }
        }
        Ok(false)
    }

    /// Trains one team against whatever plays the others, and measures it against its own AI on fresh battles.
    fn train_one(&mut self, decides: bool) -> Result<PlayerReport, TrainingFailure> {
        let rewards = self.trainer.rewards[0];
        let has_levelled_off = !decides || self.train_in_cycles(rewards)?;
        let trial = self.trial();
        let scripted = self.training.compile(
            script_lowering(self.training.stages, Options::default()),
            trial.1,
            self.monitor,
        )?;
        let of_script = self.trainer.measure(&scripted, &self.models, &[Manner::Script], trial)?.remove(0);
        let of_model = self
            .trainer
            .measure(self.compiled, &self.models, &[Manner::Playing(SHARPNESS)], trial)?
            .remove(0);
        let [aim_gain, error] = gain(&of_script, &of_model, |outcome| rewards.aim(outcome));
        // A model that has beaten the AI before need not prove it again, or noise could switch between the two.
        let is_proven = self.is_adapted && self.training.start.is_some_and(|start| !start.plays_script());
        let is_better = aim_gain > if is_proven { 0.0 } else { CLEAR_GAIN * error }
            && mean_score(&of_model) >= mean_score(&of_script);
        Ok(PlayerReport {
            method: if is_better { Method::Learned } else { Method::Script },
            script_score: Some(mean_score(&of_script)),
            ..self.report(0, if is_better { &of_model } else { &of_script }, has_levelled_off)
        })
    }

    /// Trains all the teams against each other. Then each in turn trains a best response to the rest.
    fn self_play(&mut self, is_mixed: bool) -> Result<Vec<PlayerReport>, TrainingFailure> {
        let sides = self.models.len();
        let mut cycle = if is_mixed { MIXED_SELF_PLAY } else { SELF_PLAY };
        cycle.steps /= if self.is_adapted { ADAPTING_SAVING } else { 1 };
        let mut models = self.models.clone();
        // The second survey sees what the AI never did.
        self.explore(
            &mut models,
            &vec![Manner::Exploring; sides],
            Cycle { steps: cycle.steps / 8, entropy: [cycle.entropy[0]; 2], ..cycle },
        )?;
        self.explore(&mut models, &vec![Manner::Exploring; sides], cycle)?;
        (self.models, self.is_start_kept) = (models, false);
        let playing = vec![if is_mixed { Manner::Playing(1.0) } else { Manner::Playing(SHARPNESS) }; sides];
        let trial = self.trial();
        let outcomes = self.trainer.measure(self.compiled, &self.models, &playing, trial)?;
        let mut gains = Vec::new();
        for side in 0..sides {
            let (mut models, mut manners) = (self.models.clone(), playing.clone());
            manners[side] = Manner::Exploring;
            let steps = BEST_RESPONSE_STEPS / if self.is_adapted { 4 } else { 1 };
            self.explore(&mut models, &manners, Cycle { steps, ..LEARNING })?;
            manners[side] = Manner::Playing(SHARPNESS);
            let responding = self.trainer.measure(self.compiled, &models, &manners, trial)?.swap_remove(side);
            gains.push((mean_score(&responding) - mean_score(&outcomes[side])).max(0.0));
        }
        let has_levelled_off = gains
            .iter()
            .zip(&self.trainer.rewards)
            .all(|(gain, rewards)| *gain <= MAX_EXPLOITABILITY * rewards.scale);
        let report = |side: usize| PlayerReport {
            exploitability: Some(gains[side]),
            ..self.report(side, &outcomes[side], has_levelled_off)
        };
        Ok((0..sides).map(report).collect())
    }
}

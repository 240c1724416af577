//! The values of knobs that put figures on target.

pub mod each;
mod one;
mod several;

use std::cmp::Ordering;

use skirmish_base::monitor::Monitor;
use skirmish_base::number::parse_share;
use skirmish_lang::Error;
use skirmish_lang::scenario::{Assignment, Document, Node, Override, keys_of, without_operator};
use skirmish_sim::lower::Options;
use skirmish_sim::{Results, other_seed, stopping_point};
use skirmish_stats::{ALPHA, Estimate, Interval};

use super::knobs::Range;
use super::{Findings, Prepared, RunConfig, Scenario};

const FIRST_LOOK: u64 = 2_048;
/// An interval that reaches two margins from its figure.
const ROUGH_BLUR: f64 = 16.0;
/// Of a range's width, in a value that is tried.
const DIGITS: i32 = 4;

#[derive(Clone)]
pub struct Knob {
    pub path: String,
    /// From its lower end.
    pub range: Range,
    /// Nothing where the scenario has a formula, or several values.
    pub present: Option<f64>,
}

impl Knob {
    /// `PATH=LO..HI`. `within` goes before the path.
    pub fn parse(text: &str, within: &str, scenario: &Scenario) -> Result<Knob, Error> {
        let range = text.split_once('=').and_then(|(path, range)| {
            Some((path, Range::parse(range)?.ok().filter(|range| range.from != range.to)?))
        });
        let (path, range) = range.ok_or_else(|| {
            Error::general(
                format!("--vary {text} is not a knob with a range"),
                "write PATH=10..60 for whole numbers, PATH=10.0..60.0 for any, or PATH=10..60:5 for steps",
            )
        })?;
        let path = format!("{within}{}", path.trim());
        let present = match without_operator(&path) {
            (_, Some(operator)) => Some(f64::from(u8::from("*/".contains(operator)))),
            (path, None) => scenario.number_at(&keys_of(&scenario.tree, path)),
        };
        // From 0 to 1 in whole numbers is never what is meant for a chance.
        let is_share = text.ends_with("=0..1") && present.is_some_and(|present| present.fract() != 0.0);
        Ok(Knob {
            path,
            present,
            range: Range {
                from: range.from.min(range.to),
                to: range.from.max(range.to),
                step: range.step.filter(|_| !is_share),
            },
        })
    }

    fn width(&self) -> f64 {
        self.range.to - self.range.from
    }

    /// The nearest value that it can take.
    fn snapped(&self, value: f64) -> f64 {
        match self.range.step.zip(self.range.count()) {
            Some((step, count)) => {
                self.range.nth(((value - self.range.from) / step).round().clamp(0.0, count - 1.0))
            }
            None => self.range.rounded(value, DIGITS).clamp(self.range.from, self.range.to),
        }
    }

    fn start(&self) -> f64 {
        self.present.unwrap_or(self.range.from + self.width() / 2.0).clamp(self.range.from, self.range.to)
    }
}

impl Scenario {
    /// A param's value, or a number or percentage that stands at this path.
    pub fn number_at(&self, keys: &[&str]) -> Option<f64> {
        match keys {
            ["params", name] => {
                self.rules().params.iter().find(|param| param.name == *name).map(|param| param.value)
            }
            _ => self.tree.at(keys).and_then(Node::number),
        }
    }
}

#[derive(Clone)]
pub struct Target {
    pub figure: String,
    pub value: f64,
    pub is_rate: bool,
    /// The side of the value on which the figure may also lie, for `>=` and `<=`.
    pub bound: Option<Ordering>,
}

impl Target {
    /// `FIGURE=VALUE`, `FIGURE>=VALUE` or `FIGURE<=VALUE`.
    pub fn parse(text: &str, plan: &super::figures::Plan) -> Result<Target, Error> {
        let refusal =
            |cause: &str, remedy: String| Error::general(format!("in --target {text}: {cause}"), remedy);
        let parts =
            text.split_once('=').and_then(|(figure, value)| Some((figure.trim(), parse_share(value)?)));
        let (figure, value) = parts.ok_or_else(|| {
            refusal("there is no number to aim for", "write one such as win_rates.heroes.rate=60%".into())
        })?;
        let bound = [('>', Ordering::Greater), ('<', Ordering::Less)]
            .into_iter()
            .find(|(sign, _)| figure.ends_with(*sign));
        let figure = figure.trim_end_matches(['>', '<']).trim_end();
        let is_rate = plan.figure(figure)?.is_rate();
        if is_rate && !(0.0..=1.0).contains(&value) {
            return Err(refusal(
                "a rate is from 0 to 1",
                "write a share such as 0.6, or a percentage such as 60%".into(),
            ));
        }
        Ok(Target { figure: figure.to_owned(), value, is_rate, bound: bound.map(|(_, side)| side) })
    }

    /// Whether it has a bound, and the figure keeps to it.
    fn is_kept_by(&self, found: Estimate) -> bool {
        self.bound.is_some_and(|side| found.value().total_cmp(&self.value) != side.reverse())
    }
}

/// A setting of the knobs that has been played.
pub struct Trial {
    pub values: Vec<f64>,
    /// One for each target.
    pub found: Vec<Estimate>,
    results: Results,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    OnTarget,
    /// The target lies between the values that the knobs can take, or that so few battles can tell apart.
    Nearest,
    Missed,
}

/// Where a search ended.
#[derive(Default)]
struct Found {
    values: Vec<f64>,
    /// The best that were played, where `values` are worked out from them. The figures may jump between the two.
    tried: Option<Vec<f64>>,
    is_between_steps: bool,
    /// Values of a single knob to show beside it.
    neighbours: Vec<f64>,
    other_crossings: Vec<f64>,
    turns: bool,
}

pub struct Tuning {
    pub knobs: Vec<Knob>,
    pub values: Vec<f64>,
    pub reach: Reach,
    /// On battles that the search did not play, as are the findings.
    pub confirmed: Vec<Estimate>,
    pub findings: Findings,
    pub scenario: Scenario,
    pub neighbours: Vec<(f64, Estimate)>,
    /// Whether a single knob both raises and lowers its figure.
    pub turns: bool,
    /// Whether the battles ran out while a figure was still known far less well than was asked.
    pub is_rough: bool,
    pub other_crossings: Vec<f64>,
    pub trials: Vec<Trial>,
    pub battles: u64,
}

impl Tuning {
    /// After its encounter, if it is of one.
    pub fn overrides(&self) -> Vec<Override> {
        self.scenario
            .encounter
            .iter()
            .cloned()
            .map(Override::Encounter)
            .chain(settings(&self.knobs, &self.values))
            .collect()
    }
}

/// A spread is written without an interval, but a search must still know how blurred it is.
fn noise(found: Estimate) -> Option<Interval> {
    if let Estimate::Deviation { .. } = found { Some(found.plausible(ALPHA)) } else { found.interval(ALPHA) }
}

fn settings(knobs: &[Knob], values: &[f64]) -> Vec<Override> {
    knobs
        .iter()
        .zip(values)
        .map(|(knob, value)| Override::Knob(Assignment::number(&knob.path, *value)))
        .collect()
}

pub struct Tuner<'a> {
    pub document: &'a Document,
    pub overrides: &'a [Override],
    pub knobs: Vec<Knob>,
    pub targets: &'a [Target],
    /// Its precision is how near a target is near enough, in points of a rate or as a share of any other target.
    pub config: RunConfig,
    /// For one setting.
    pub most_battles: u64,
    pub monitor: &'a dyn Monitor,
    pub trials: Vec<Trial>,
}

impl Tuner<'_> {
    fn margin(&self, target: usize) -> f64 {
        let Target { is_rate, value, .. } = self.targets[target];
        self.config.precision.unwrap_or(0.0) * if is_rate || value == 0.0 { 1.0 } else { value.abs() }
    }

    /// How far a figure is above its target, in margins.
    fn miss(&self, target: usize, found: Estimate) -> f64 {
        (found.value() - self.targets[target].value) / self.margin(target)
    }

    /// How many times its battles a trial needs for every interval to reach half a margin.
    fn blur(&self, trial: &Trial) -> f64 {
        let reach = |(target, found): (usize, &Estimate)| {
            noise(*found).map_or(1.0, |ends| (ends.high - ends.low) / self.margin(target))
        };
        trial.found.iter().enumerate().map(reach).fold(0.0, f64::max).powi(2)
    }

    fn worst_miss(&self, trial: &Trial) -> f64 {
        trial
            .found
            .iter()
            .enumerate()
            .map(|(target, found)| self.miss(target, *found).abs())
            .fold(0.0, f64::max)
    }

    /// Whether each target is within a margin of its figure's interval.
    fn is_hit(&self, trial: &Trial) -> bool {
        trial.found.iter().zip(self.targets).enumerate().all(|(at, (own, target))| {
            let [low, high] = noise(*own).map_or([own.value(); 2], |ends| [ends.low, ends.high]);
            (low - self.margin(at)..=high + self.margin(at)).contains(&target.value)
        })
    }

    fn is_sharp(&self, trial: &Trial) -> bool {
        self.blur(trial) <= 1.0 || trial.results.played >= self.most_battles
    }

    fn sharp_battles(&self, trial: &Trial) -> u64 {
        ((trial.results.played as f64 * self.blur(trial) * 1.03) as u64).max(FIRST_LOOK)
    }

    fn scenario(&self, values: &[f64]) -> Result<Scenario, Error> {
        Scenario::new(self.document, &[self.overrides, &settings(&self.knobs, values)].concat(), None)
            .map_err(Error::without_warnings)
    }

    fn play(
        &self,
        values: &[f64],
        earlier: Option<Results>,
        battles: u64,
        config: RunConfig,
    ) -> Result<(Prepared, Trial), Error> {
        let battles = stopping_point(battles.min(self.most_battles)).min(self.most_battles);
        let prepared =
            Prepared::new(self.scenario(values)?, Options::default(), config.engine, battles, self.monitor)?;
        let figures: Vec<_> = self
            .targets
            .iter()
            .map(|target| prepared.plan.figure(&target.figure))
            .collect::<Result<_, _>>()?;
        let detail =
            if figures.iter().any(|figure| figure.needs_detail()) { u64::MAX } else { config.detail };
        let results =
            prepared.play_on(earlier, RunConfig { detail, ..config }.request(battles), self.monitor)?;
        let found = |(figure, target): (&_, &Target)| {
            let setting =
                Vec::from_iter(settings(&self.knobs, values).iter().map(ToString::to_string)).join(", ");
            let empty = || {
                Error::general(
                    format!("`{}` is empty at {setting}: what it is a rate of never happened", target.figure),
                    "narrow the range, or aim for another figure",
                )
            };
            prepared.plan.settled(*figure, &results).ok_or_else(empty)
        };
        let found = figures.iter().zip(self.targets).map(found).collect::<Result<_, _>>()?;
        Ok((prepared, Trial { values: values.to_vec(), found, results }))
    }

    /// The trial of these values, which has now had at least so many battles. All have the same dice.
    fn look(&mut self, values: &[f64], battles: u64) -> Result<usize, Error> {
        let config = RunConfig { seed: other_seed(self.config.seed), detail: 0, ..self.config };
        let Some(at) = self.trials.iter().position(|trial| trial.values == values) else {
            self.trials.push(self.play(values, None, battles, config)?.1);
            return Ok(self.trials.len() - 1);
        };
        if self.trials[at].results.played < battles.min(self.most_battles)
            && self.trials[at].results.has_chance
        {
            self.trials[at] = self.play(values, Some(self.trials[at].results.clone()), battles, config)?.1;
        }
        Ok(at)
    }

    /// Plays a trial on, by no more than it takes to make it sharp.
    fn look_closer(&mut self, at: usize) -> Result<(), Error> {
        let trial = &self.trials[at];
        let battles = self.sharp_battles(trial).clamp(trial.results.played + 1, 4 * trial.results.played);
        self.look(&trial.values.clone(), battles).map(drop)
    }

    pub fn tune(mut self) -> Result<Tuning, Error> {
        let ends: [fn(&Knob) -> f64; 2] = [|knob| knob.range.from, |knob| knob.range.to];
        ends.iter()
            .try_for_each(|end| self.scenario(&Vec::from_iter(self.knobs.iter().map(end))).map(drop))?;
        let mut found = if self.knobs.len() == 1 && self.targets.len() == 1 {
            self.search_one()?
        } else if self.targets.iter().any(|target| target.bound.is_some()) {
            return Err(Error::general(
                "`>=` and `<=` go with one knob and one target",
                "write each target with =",
            ));
        } else {
            self.search_several()?
        };
        let has_crossed = self.knobs.len() == 1 && self.targets.len() == 1 && found.tried.is_some();
        // In steps there is no slack: the answer is the last step that keeps to the bound.
        let is_strict = self.targets[0].bound.is_some() && self.knobs[0].range.step.is_some();
        let keeps_bound = |trial: &Trial| self.targets[0].is_kept_by(trial.found[0]);
        let distance = |trial: &&Trial| {
            trial
                .values
                .iter()
                .zip(&found.values)
                .zip(&self.knobs)
                .map(|((a, b), knob)| (a - b).abs() / knob.width())
                .sum::<f64>()
        };
        let battles = self
            .trials
            .iter()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .map_or(FIRST_LOOK, |trial| self.sharp_battles(trial));
        // On the fresh battles too, a value that is shown beside the answer must not look better than it.
        let mut finals = vec![self.play(&found.values, None, battles, self.config)?];
        let fallback =
            found.tried.take().filter(|tried| *tried != found.values && !self.is_hit(&finals[0].1));
        for values in fallback.into_iter().chain(found.neighbours.iter().map(|value| vec![*value])) {
            finals.push(self.play(&values, None, battles, self.config)?);
        }
        let mut spent: u64 = finals.iter().map(|(_, trial)| trial.results.played).sum();
        finals.sort_by(|a, b| self.worst_miss(&a.1).total_cmp(&self.worst_miss(&b.1)));
        finals.sort_by_key(|(_, trial)| is_strict && !keeps_bound(trial));
        let (prepared, fresh) = finals.remove(0);
        let beside = match self.knobs[0].range.step.filter(|_| !found.neighbours.is_empty()) {
            Some(step) => [-step, step].map(|step| self.knobs[0].snapped(fresh.values[0] + step)).into(),
            None => [found.neighbours.clone(), found.values[..found.neighbours.len()].to_vec()].concat(),
        };
        let mut neighbours = Vec::new();
        for value in beside.into_iter().filter(|value| *value != fresh.values[0]) {
            if finals.iter().all(|(_, trial)| trial.values != [value]) {
                finals.push(self.play(&[value], None, battles, self.config)?);
                spent += finals[finals.len() - 1].1.results.played;
            }
            neighbours.extend(
                finals
                    .iter()
                    .find(|(_, trial)| trial.values == [value])
                    .map(|(_, trial)| (value, trial.found[0])),
            );
        }
        let is_rough = fresh.results.played >= self.most_battles && self.blur(&fresh) > ROUGH_BLUR;
        Ok(Tuning {
            reach: match keeps_bound(&fresh) || !is_strict && self.is_hit(&fresh) {
                true => Reach::OnTarget,
                false if (found.is_between_steps || has_crossed && is_rough) && !is_strict => Reach::Nearest,
                false => Reach::Missed,
            },
            is_rough,
            battles: spent + self.trials.iter().map(|trial| trial.results.played).sum::<u64>(),
            knobs: self.knobs,
            values: fresh.values,
            confirmed: fresh.found,
            findings: Findings::new(prepared.plan, fresh.results),
            scenario: prepared.scenario,
            neighbours,
            turns: found.turns,
            other_crossings: found.other_crossings,
            trials: self.trials,
        })
    }
}

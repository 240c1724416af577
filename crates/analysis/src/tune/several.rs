//! The search for several knobs or targets. It takes Gauss-Newton steps within a trust region, and plays more
//! battles as it nears the answer. Of the settings that fit, it prefers the nearest to the present values. A
//! setting here gives each knob as a share of its range, and a miss is a figure's distance from its target in
//! margins.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::SeedableRng;
use skirmish_lang::Error;

use super::{INITIAL_BATTLES, SearchResult, Tuner};
use crate::knobs::latin_hypercube;

/// The passes of a descent, from coarse to fine.
const PASSES: [Pass; 2] = [
    Pass { battles: 2 * INITIAL_BATTLES, max_steps: 10, slope_span: 0.08 },
    Pass { battles: 16 * INITIAL_BATTLES, max_steps: 4, slope_span: 0.05 },
];
/// The weight of the ridge penalty: moving a knob over its whole range costs as much as missing a target by
/// one margin.
const COST_OF_MOVING: f64 = 1.0;
const MAX_COORDINATE_SWEEPS: usize = 200_000;
const STARTS_PER_KNOB: usize = 10;
/// This many stepped knobs are tried rounded both up and down. Any others are rounded to the nearest step.
const MAX_ROUNDED_BOTH_WAYS: usize = 6;
/// A setting is near the targets if the root of its summed squared misses is at most this.
const NEAR_MARGINS: f64 = 1.5;

struct Pass {
    /// The battles played for each trial.
    battles: u64,
    max_steps: usize,
    /// The share of a knob's range, on each side, over which its slopes are measured.
    slope_span: f64,
}

/// A linear model of the misses around the setting `origin`.
struct Model {
    origin: Vec<f64>,
    misses: Vec<f64>,
    /// The slope of each miss along each knob, indexed by knob and then by target.
    slopes: Vec<Vec<f64>>,
}

fn sum_of_squares(misses: &[f64]) -> f64 {
    misses.iter().map(|miss| miss * miss).sum()
}

impl Model {
    fn misses_at(&self, setting: &[f64]) -> Vec<f64> {
        let moved = |target: usize| {
            (0..setting.len())
                .map(|knob| self.slopes[knob][target] * (setting[knob] - self.origin[knob]))
                .sum::<f64>()
        };
        self.misses.iter().enumerate().map(|(target, miss)| miss + moved(target)).collect()
    }

    /// Finds the setting within `bounds` that minimizes the squared misses plus the penalty for moving from
    /// `anchor`, by coordinate descent.
    fn best(&self, anchor: &[f64], bounds: &[[f64; 2]]) -> Vec<f64> {
        let mut setting: Vec<_> =
            self.origin.iter().zip(bounds).map(|(centre, [low, high])| centre.clamp(*low, *high)).collect();
        let mut misses = self.misses_at(&setting);
        for _ in 0..MAX_COORDINATE_SWEEPS {
            let mut moved = 0.0;
            for (knob, slopes) in self.slopes.iter().enumerate() {
                let gradient = slopes.iter().zip(&misses).map(|(slope, miss)| slope * miss).sum::<f64>()
                    + COST_OF_MOVING * (setting[knob] - anchor[knob]);
                let step = (setting[knob] - gradient / (sum_of_squares(slopes) + COST_OF_MOVING))
                    .clamp(bounds[knob][0], bounds[knob][1])
                    - setting[knob];
                misses.iter_mut().zip(slopes).for_each(|(miss, slope)| *miss += slope * step);
                setting[knob] += step;
                moved += step.abs();
            }
            if moved < 1e-10 {
                break;
            }
        }
        setting
    }

    /// Returns each knob's bounds in the trust region that has these radii around the origin.
    fn trust_region(&self, radii: impl Iterator<Item = f64>) -> Vec<[f64; 2]> {
        self.origin
            .iter()
            .zip(radii)
            .map(|(centre, radius)| [(centre - radius).max(0.0), (centre + radius).min(1.0)])
            .collect()
    }
}

impl Tuner<'_> {
    fn values_at(&self, setting: &[f64]) -> Vec<f64> {
        self.knobs
            .iter()
            .zip(setting)
            .map(|(knob, share)| knob.snapped(knob.range.from + share * knob.width()))
            .collect()
    }

    fn setting_of(&self, values: &[f64]) -> Vec<f64> {
        self.knobs.iter().zip(values).map(|(knob, value)| (value - knob.range.from) / knob.width()).collect()
    }

    fn present_setting(&self) -> Vec<f64> {
        self.setting_of(&Vec::from_iter(self.knobs.iter().map(super::Knob::start)))
    }

    /// Lists each knob's step as a share of its range, raised to `minimum` if it is smaller.
    fn steps(&self, minimum: f64) -> impl Iterator<Item = f64> {
        self.knobs.iter().map(move |knob| (knob.range.step.unwrap_or(0.0) / knob.width()).max(minimum))
    }

    /// Plays the nearest setting that the knobs can take, and returns that setting and its misses.
    fn misses(&mut self, setting: &[f64], battles: u64) -> Result<(Vec<f64>, Vec<f64>), Error> {
        let values = self.values_at(setting);
        let trial = self.trial_at(&values, battles)?;
        let estimates = self.trials[trial].estimates.iter().enumerate();
        let misses = estimates.map(|(target, estimate)| self.miss(target, *estimate)).collect();
        Ok((self.setting_of(&values), misses))
    }

    /// Builds the linear model around a setting, by central differences over `offset` of each range.
    fn model(&mut self, setting: &[f64], battles: u64, offset: f64) -> Result<Model, Error> {
        let (origin, misses) = self.misses(setting, battles)?;
        let mut slopes = Vec::new();
        for (knob, offset) in Vec::from_iter(self.steps(offset).enumerate()) {
            let mut play_offset = |offset: f64| {
                let mut setting = origin.clone();
                setting[knob] += offset;
                self.misses(&setting, battles)
            };
            let (from, below) = play_offset(-offset)?;
            let (to, above) = play_offset(offset)?;
            slopes.push(
                below
                    .iter()
                    .zip(above)
                    .map(|(below, above)| (above - below) / (to[knob] - from[knob]).max(1e-12))
                    .collect(),
            );
        }
        Ok(Model { origin, misses, slopes })
    }

    /// Descends from a setting towards the targets, and returns the model around where it stopped.
    fn descend(&mut self, mut setting: Vec<f64>) -> Result<Model, Error> {
        let present = self.present_setting();
        let mut last = None;
        for Pass { battles, max_steps, slope_span } in PASSES {
            let mut radius = 4.0 * slope_span;
            let mut model = self.model(&setting, battles, slope_span)?;
            // A setting that is right still has squared misses of about this size, from sampling noise alone.
            let trial = self.trial_at(&self.values_at(&setting), battles)?;
            let noise = self.shortfall(&self.trials[trial]) / 8.0 * self.targets.len() as f64;
            for _ in 0..max_steps {
                let (next, misses) =
                    self.misses(&model.best(&present, &model.trust_region(self.steps(radius))), battles)?;
                if next.iter().zip(&model.origin).all(|(a, b)| (a - b).abs() < slope_span / 50.0) {
                    break;
                } else if sum_of_squares(&misses) <= sum_of_squares(&model.misses).max(noise) {
                    model = self.model(&next, battles, slope_span)?;
                } else {
                    radius /= 3.0;
                }
            }
            setting = last.insert(model).origin.clone();
        }
        Ok(last.expect("there are passes"))
    }

    /// Rounds each stepped knob of `ideal` up or down, plays the four combinations that the model favours,
    /// and returns the best.
    fn rounded(&mut self, model: &Model, ideal: &[f64], bounds: &[[f64; 2]]) -> Result<Vec<f64>, Error> {
        let present = self.present_setting();
        let mut corners = vec![bounds.to_vec()];
        for (nth, (knob, step)) in self.steps(0.0).enumerate().filter(|(_, step)| *step > 0.0).enumerate() {
            let roundings = if nth < MAX_ROUNDED_BOTH_WAYS {
                vec![f64::floor as fn(f64) -> f64, f64::ceil]
            } else {
                vec![f64::round as fn(f64) -> f64]
            };
            let pinned = |corner: &Vec<[f64; 2]>, rounding: &fn(f64) -> f64| {
                [&corner[..knob], &[[(rounding(ideal[knob] / step) * step).min(1.0); 2]], &corner[knob + 1..]]
                    .concat()
            };
            corners = corners
                .iter()
                .flat_map(|corner| roundings.iter().map(|rounding| pinned(corner, rounding)))
                .collect();
        }
        let mut settings: Vec<_> = corners.iter().map(|corner| model.best(&present, corner)).collect();
        settings.sort_by(|a, b| {
            sum_of_squares(&model.misses_at(a)).total_cmp(&sum_of_squares(&model.misses_at(b)))
        });
        let tried: Vec<_> = settings
            .iter()
            .take(4)
            .map(|setting| self.misses(setting, PASSES[1].battles))
            .collect::<Result<_, _>>()?;
        Ok(tried
            .into_iter()
            .min_by(|a, b| sum_of_squares(&a.1).total_cmp(&sum_of_squares(&b.1)))
            .map_or(ideal.to_vec(), |(setting, _)| setting))
    }

    pub(super) fn search_several(&mut self) -> Result<SearchResult, Error> {
        let present = self.present_setting();
        let slope_span = PASSES[1].slope_span;
        let residual = |tuner: &Self, model: &Model| {
            sum_of_squares(
                &model.misses_at(&model.best(&present, &model.trust_region(tuner.steps(slope_span)))),
            )
        };
        let mut model = self.descend(present.clone())?;
        // Where one side always wins, every slope is 0 and the descent is stuck, so other starts are tried.
        if residual(self, &model) > NEAR_MARGINS * NEAR_MARGINS {
            let starts = latin_hypercube(
                present.len(),
                STARTS_PER_KNOB * present.len(),
                &mut Xoshiro256PlusPlus::seed_from_u64(1),
            );
            let starts: Vec<_> =
                starts.iter().map(|start| self.misses(start, INITIAL_BATTLES)).collect::<Result<_, _>>()?;
            let (best, _) = starts
                .into_iter()
                .min_by(|a, b| sum_of_squares(&a.1).total_cmp(&sum_of_squares(&b.1)))
                .unwrap_or_default();
            let restarted = self.descend(best)?;
            if residual(self, &restarted) < residual(self, &model) {
                model = restarted;
            }
        }
        let bounds = model.trust_region(self.steps(slope_span));
        let is_between_steps =
            self.steps(0.0).any(|step| step > 0.0) && residual(self, &model) <= NEAR_MARGINS * NEAR_MARGINS;
        let mut setting = self.rounded(&model, &model.best(&present, &bounds), &bounds)?;
        let mut tried: Option<(f64, Vec<f64>)> = None;
        // The knobs without steps make up for the rounding of the others, using precise trials.
        let refinements = if self.steps(0.0).any(|step| step == 0.0) { 3 } else { 0 };
        for _ in 0..refinements {
            let trial = self.trial_at(&self.values_at(&setting), PASSES[1].battles)?;
            (model.origin, model.misses) =
                self.misses(&setting, self.battles_for_precision(&self.trials[trial]))?;
            if tried.as_ref().is_none_or(|(least_squares, _)| sum_of_squares(&model.misses) < *least_squares)
            {
                tried = Some((sum_of_squares(&model.misses), self.values_at(&model.origin)));
            }
            setting = model.best(
                &model.origin,
                &model.trust_region(self.steps(0.0).map(|step| if step > 0.0 { 0.0 } else { slope_span })),
            );
            if sum_of_squares(&model.misses) <= 1.0 {
                break;
            }
        }
        Ok(SearchResult {
            values: self.values_at(&setting),
            tried: tried.map(|(_, values)| values),
            is_between_steps,
            ..SearchResult::default()
        })
    }
}

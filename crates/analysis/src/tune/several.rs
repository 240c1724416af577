//! Several knobs or targets: Gauss-Newton steps within a trust region, on more battles as they near the
//! answer. Among the settings that fit, the one nearest the present values is taken.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::SeedableRng;
use skirmish_lang::Error;

use super::{FIRST_LOOK, Found, Tuner};
use crate::knobs::latin_hypercube;

/// The battles of each look, how many steps are taken at most, and over what share of a range slopes are measured.
const PASSES: [(u64, usize, f64); 2] = [(2 * FIRST_LOOK, 10, 0.08), (16 * FIRST_LOOK, 4, 0.05)];
/// Moving a knob over its whole range costs as much as missing a target by one margin.
const COST_OF_MOVING: f64 = 1.0;
const MOST_SWEEPS: usize = 200_000;
const STARTS_PER_KNOB: usize = 10;
/// Each of so many stepped knobs is tried rounded up and down.
const MOST_ROUNDED: usize = 6;
/// In margins.
const NEAR: f64 = 1.5;

/// The misses as straight lines through a trial. A setting here has each knob from 0 to 1.
struct Model {
    origin: Vec<f64>,
    misses: Vec<f64>,
    /// For each knob, of each miss.
    slopes: Vec<Vec<f64>>,
}

fn squares(misses: &[f64]) -> f64 {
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

    /// The best setting within these bounds, by turning one knob at a time.
    fn best(&self, home: &[f64], bounds: &[[f64; 2]]) -> Vec<f64> {
        let mut setting: Vec<_> =
            self.origin.iter().zip(bounds).map(|(own, [low, high])| own.clamp(*low, *high)).collect();
        let mut misses = self.misses_at(&setting);
        for _ in 0..MOST_SWEEPS {
            let mut moved = 0.0;
            for (knob, slopes) in self.slopes.iter().enumerate() {
                let pull = slopes.iter().zip(&misses).map(|(slope, miss)| slope * miss).sum::<f64>()
                    + COST_OF_MOVING * (setting[knob] - home[knob]);
                let step = (setting[knob] - pull / (squares(slopes) + COST_OF_MOVING))
                    .clamp(bounds[knob][0], bounds[knob][1])
                    - setting[knob];
                misses.iter_mut().zip(slopes).for_each(|(miss, slope)| *miss += slope * step);
                (setting[knob], moved) = (setting[knob] + step, moved + step.abs());
            }
            if moved < 1e-10 {
                break;
            }
        }
        setting
    }

    fn within(&self, radii: impl Iterator<Item = f64>) -> Vec<[f64; 2]> {
        self.origin
            .iter()
            .zip(radii)
            .map(|(own, radius)| [(own - radius).max(0.0), (own + radius).min(1.0)])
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

    fn home(&self) -> Vec<f64> {
        self.setting_of(&Vec::from_iter(self.knobs.iter().map(super::Knob::start)))
    }

    /// As shares of their ranges, or `least` where that is more.
    fn steps(&self, least: f64) -> impl Iterator<Item = f64> {
        self.knobs.iter().map(move |knob| (knob.range.step.unwrap_or(0.0) / knob.width()).max(least))
    }

    /// The nearest setting that the knobs can take, and its misses.
    fn misses(&mut self, setting: &[f64], battles: u64) -> Result<(Vec<f64>, Vec<f64>), Error> {
        let values = self.values_at(setting);
        let at = self.look(&values, battles)?;
        Ok((
            self.setting_of(&values),
            self.trials[at]
                .found
                .iter()
                .enumerate()
                .map(|(target, found)| self.miss(target, *found))
                .collect(),
        ))
    }

    fn model(&mut self, setting: &[f64], battles: u64, reach: f64) -> Result<Model, Error> {
        let ((origin, misses), mut slopes) = (self.misses(setting, battles)?, Vec::new());
        for (knob, reach) in Vec::from_iter(self.steps(reach).enumerate()) {
            let mut beside = |reach: f64| {
                let mut setting = origin.clone();
                setting[knob] += reach;
                self.misses(&setting, battles)
            };
            let ((from, below), (to, above)) = (beside(-reach)?, beside(reach)?);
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

    fn descend(&mut self, mut setting: Vec<f64>) -> Result<Model, Error> {
        let (home, mut last) = (self.home(), None);
        for (battles, steps, reach) in PASSES {
            let (mut radius, mut model) = (4.0 * reach, self.model(&setting, battles, reach)?);
            // What the noise of so few battles adds to the squared misses of a setting that is right.
            let at = self.look(&self.values_at(&setting), battles)?;
            let noise = self.blur(&self.trials[at]) / 8.0 * self.targets.len() as f64;
            for _ in 0..steps {
                let (next, misses) =
                    self.misses(&model.best(&home, &model.within(self.steps(radius))), battles)?;
                if next.iter().zip(&model.origin).all(|(a, b)| (a - b).abs() < reach / 50.0) {
                    break;
                } else if squares(&misses) <= squares(&model.misses).max(noise) {
                    model = self.model(&next, battles, reach)?;
                } else {
                    radius /= 3.0;
                }
            }
            setting = last.insert(model).origin.clone();
        }
        Ok(last.expect("there are passes"))
    }

    /// The best of the settings with each stepped knob rounded one way or the other.
    fn rounded(&mut self, model: &Model, ideal: &[f64], bounds: &[[f64; 2]]) -> Result<Vec<f64>, Error> {
        let (home, mut corners) = (self.home(), vec![bounds.to_vec()]);
        for (nth, (knob, step)) in self.steps(0.0).enumerate().filter(|(_, step)| *step > 0.0).enumerate() {
            let ways = if nth < MOST_ROUNDED {
                vec![f64::floor as fn(f64) -> f64, f64::ceil]
            } else {
                vec![f64::round as fn(f64) -> f64]
            };
            let pinned = |corner: &Vec<[f64; 2]>, way: &fn(f64) -> f64| {
                [&corner[..knob], &[[(way(ideal[knob] / step) * step).min(1.0); 2]], &corner[knob + 1..]]
                    .concat()
            };
            corners = corners.iter().flat_map(|corner| ways.iter().map(|way| pinned(corner, way))).collect();
        }
        let mut settings: Vec<_> = corners.iter().map(|corner| model.best(&home, corner)).collect();
        settings.sort_by(|a, b| squares(&model.misses_at(a)).total_cmp(&squares(&model.misses_at(b))));
        let tried: Vec<_> = settings
            .iter()
            .take(4)
            .map(|setting| self.misses(setting, PASSES[1].0))
            .collect::<Result<_, _>>()?;
        Ok(tried
            .into_iter()
            .min_by(|a, b| squares(&a.1).total_cmp(&squares(&b.1)))
            .map_or(ideal.to_vec(), |(setting, _)| setting))
    }

    pub(super) fn search_several(&mut self) -> Result<Found, Error> {
        let (home, reach) = (self.home(), PASSES[1].2);
        let left = |tuner: &Self, model: &Model| {
            squares(&model.misses_at(&model.best(&home, &model.within(tuner.steps(reach)))))
        };
        let mut model = self.descend(home.clone())?;
        // From where a side always wins, no slope leads anywhere.
        if left(self, &model) > NEAR * NEAR {
            let starts = latin_hypercube(
                home.len(),
                STARTS_PER_KNOB * home.len(),
                &mut Xoshiro256PlusPlus::seed_from_u64(1),
            );
            let starts: Vec<_> =
                starts.iter().map(|start| self.misses(start, FIRST_LOOK)).collect::<Result<_, _>>()?;
            let (best, _) =
                starts.into_iter().min_by(|a, b| squares(&a.1).total_cmp(&squares(&b.1))).unwrap_or_default();
            let other = self.descend(best)?;
            if left(self, &other) < left(self, &model) {
                model = other;
            }
        }
        let bounds = model.within(self.steps(reach));
        let is_between_steps = self.steps(0.0).any(|step| step > 0.0) && left(self, &model) <= NEAR * NEAR;
        let mut setting = self.rounded(&model, &model.best(&home, &bounds), &bounds)?;
        let mut tried: Option<(f64, Vec<f64>)> = None;
        // The knobs without steps take up what is left, as sharp trials show it.
        for _ in 0..if self.steps(0.0).any(|step| step == 0.0) { 3 } else { 0 } {
            let at = self.look(&self.values_at(&setting), PASSES[1].0)?;
            (model.origin, model.misses) = self.misses(&setting, self.sharp_battles(&self.trials[at]))?;
            if tried.as_ref().is_none_or(|(least, _)| squares(&model.misses) < *least) {
                tried = Some((squares(&model.misses), self.values_at(&model.origin)));
            }
            setting = model.best(
                &model.origin,
                &model.within(self.steps(0.0).map(|step| if step > 0.0 { 0.0 } else { reach })),
            );
            if squares(&model.misses) <= 1.0 {
                break;
            }
        }
        Ok(Found {
            values: self.values_at(&setting),
            tried: tried.map(|(_, values)| values),
            is_between_steps,
            ..Found::default()
        })
    }
}

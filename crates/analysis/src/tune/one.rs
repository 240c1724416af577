//! The search for one knob and one target. A coarse scan brackets the target, and the bracket is narrowed by
//! the method of false position. A value is played only until it is clear on which side of the target it
//! lies.

use skirmish_lang::Error;
use skirmish_stats::Difference;

use super::{INITIAL_BATTLES, SearchResult, Tuner};

const SCAN_POINTS: u32 = 9;
/// The chance allowed of putting a value on the wrong side of the target, or of taking noise for a turn of
/// the curve.
const ERROR_RATE: f64 = 0.001;
/// If no two values bracket the target, the gaps around the closest value are halved up to this many times.
const MAX_HALVINGS: usize = 3;
const MAX_DOUBLINGS: i32 = 10;
/// The miss, in margins, of a figure that equals its bound. It is too small to outweigh any real miss.
const JUST_PAST: f64 = 1e-9;

impl Tuner<'_> {
    fn value(&self, trial: usize) -> f64 {
        self.trials[trial].values[0]
    }

    /// Returns how far a trial's figure is above the target, in margins.
    fn signed_miss(&self, trial: usize) -> f64 {
        match (self.miss(0, self.trials[trial].estimates[0]), self.targets[0].bound) {
            // A figure that equals its bound satisfies it, so the search goes on to where it no longer does.
            (0.0, Some(side)) => f64::from(side as i8) * JUST_PAST,
            (miss, _) => miss,
        }
    }

    /// Returns the value that breaks ties: the present one, or the lowest if the target is a bound.
    fn preferred(&self) -> f64 {
        if self.targets[0].bound.is_some() { self.knobs[0].range.from } else { self.knobs[0].start() }
    }

    /// Returns whether a trial's figure differs from the target by more than noise.
    fn is_clear(&self, trial: usize) -> bool {
        let allowed = self.trials[trial].estimates[0].plausible(ERROR_RATE);
        !(allowed.low..=allowed.high).contains(&self.targets[0].value)
    }

    /// Returns whether a trial needs no more battles.
    fn is_settled(&self, trial: usize) -> bool {
        self.is_clear(trial) || self.is_precise(&self.trials[trial])
    }

    fn trials_by_value(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.trials.len());
        order.sort_by(|a, b| self.value(*a).total_cmp(&self.value(*b)));
        order
    }

    /// Returns where the target lies between two trials, from 0 to 1, by linear interpolation.
    fn crossing(&self, [a, b]: [usize; 2]) -> f64 {
        if self.signed_miss(a) == self.signed_miss(b) {
            0.5
        } else {
            self.signed_miss(a) / (self.signed_miss(a) - self.signed_miss(b))
        }
    }

    fn interpolate(&self, [a, b]: [usize; 2], crossing: f64) -> f64 {
        self.value(a) + crossing * (self.value(b) - self.value(a))
    }

    /// Lists the pairs of adjacent trials that lie on either side of the target, with the nearest to the
    /// preferred value first.
    fn brackets(&self) -> Vec<[usize; 2]> {
        let mut brackets: Vec<_> = self
            .trials_by_value()
            .windows(2)
            .map(|pair| [pair[0], pair[1]])
            .filter(|[a, b]| self.signed_miss(*a) * self.signed_miss(*b) <= 0.0)
            .collect();
        let distance =
            |pair: &[usize; 2]| (self.interpolate(*pair, self.crossing(*pair)) - self.preferred()).abs();
        brackets.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        brackets
    }

    /// Returns the trial that is closest to the target. Ties go to the one nearest the preferred value.
    fn closest(&self, among: &[usize]) -> usize {
        let rank =
            |trial: usize| (self.signed_miss(trial).abs(), (self.value(trial) - self.preferred()).abs());
        among
            .iter()
            .copied()
            .min_by(|a, b| rank(*a).partial_cmp(&rank(*b)).unwrap_or(std::cmp::Ordering::Equal))
            .unwrap_or(0)
    }

    /// Where every value keeps to a bound, returns the lowest that noise cannot tell from the closest one.
    fn lowest_alike(&self, closest: usize) -> usize {
        let target = &self.targets[0];
        let is_alike = |trial: &usize| {
            let both = [closest, *trial].map(|trial| self.trials[trial].estimates[0]);
            let allowed = Difference::Independent(both).plausible(ERROR_RATE);
            both.iter().all(|estimate| target.is_bound_met_by(*estimate))
                && (allowed.low..=allowed.high).contains(&0.0)
        };
        self.trials_by_value().into_iter().find(is_alike).unwrap_or(closest)
    }

    /// Lists ever further steps from `answer` towards the values that kept to the bound in the search. Fresh battles can
    /// put the bound some steps from where the search found it.
    pub(super) fn steps_towards_bound(&self, answer: f64) -> Vec<f64> {
        let knob = &self.knobs[0];
        let kept = self.trials.iter().filter(|trial| self.targets[0].is_bound_met_by(trial.estimates[0]));
        let nearest = kept
            .map(|trial| trial.values[0] - answer)
            .filter(|distance| *distance != 0.0)
            .min_by(|a, b| a.abs().total_cmp(&b.abs()));
        let Some((distance, step)) = nearest.zip(knob.range.step) else { return Vec::new() };
        let value =
            |doublings| knob.snapped(answer + step.abs().copysign(distance) * (1.0 + 2f64.powi(doublings)));
        let mut values = Vec::from_iter((0..MAX_DOUBLINGS).map(value));
        values.dedup();
        values
    }

    /// Returns whether the trials show the figure both rising and falling, beyond noise.
    fn is_non_monotonic(&self) -> bool {
        let order = self.trials_by_value();
        let mut rises_and_falls = [false; 2];
        for (nth, a) in order.iter().enumerate() {
            for b in &order[nth + 1..] {
                let allowed = Difference::Independent([a, b].map(|trial| self.trials[*trial].estimates[0]))
                    .plausible(ERROR_RATE / (order.len() * order.len()) as f64);
                rises_and_falls =
                    [rises_and_falls[0] || allowed.low > 1e-12, rises_and_falls[1] || allowed.high < -1e-12];
            }
        }
        rises_and_falls == [true; 2]
    }

    /// Takes one step in narrowing a bracket. Returns the answer, or plays more battles and returns `None`.
    fn narrow(&mut self, bracket @ [a, b]: [usize; 2]) -> Result<Option<SearchResult>, Error> {
        let knob = self.knobs[0].clone();
        let closer = self.closest(&bracket);
        if let Some(unsettled) = bracket.into_iter().find(|trial| !self.is_settled(*trial)) {
            return self.extend_trial(unsettled).map(|()| None);
        }
        let is_on_target = self.is_precise(&self.trials[closer]) && self.signed_miss(closer).abs() <= 1.0;
        if knob.range.step.is_none() && is_on_target || self.signed_miss(closer) == 0.0 {
            let value = if self.signed_miss(closer) == 0.0 {
                self.value(closer)
            } else {
                knob.snapped(self.interpolate(bracket, self.crossing(bracket)))
            };
            return Ok(Some(SearchResult {
                values: vec![value],
                tried: Some(vec![self.value(closer)]),
                ..SearchResult::default()
            }));
        }
        let inner = [self.crossing(bracket).clamp(0.1, 0.9), 0.5]
            .map(|crossing| knob.snapped(self.interpolate(bracket, crossing)));
        if let Some(value) = inner.into_iter().find(|value| self.value(a) < *value && *value < self.value(b))
        {
            return self.trial_at(&[value], INITIAL_BATTLES).map(|_| None);
        }
        // The knob has no value between the two. They are played until luck cannot decide which is closer.
        let intervals = bracket.map(|trial| self.trials[trial].estimates[0].plausible(ERROR_RATE));
        let could_tie = (intervals[0].low + intervals[1].low..=intervals[0].high + intervals[1].high)
            .contains(&(2.0 * self.targets[0].value));
        let imprecise = bracket
            .into_iter()
            .filter(|trial| could_tie && !self.is_precise(&self.trials[*trial]))
            .min_by_key(|trial| self.trials[*trial].results.played);
        if let Some(imprecise) = imprecise {
            return self.extend_trial(imprecise).map(|()| None);
        }
        let is_between_steps = knob.range.step.is_some();
        Ok(Some(SearchResult {
            values: vec![self.value(closer)],
            is_between_steps,
            neighbours: vec![self.value(a + b - closer)],
            ..SearchResult::default()
        }))
    }

    pub(super) fn search_one(&mut self) -> Result<SearchResult, Error> {
        let knob = self.knobs[0].clone();
        let mut halvings = 0;
        for value in (0..SCAN_POINTS)
            .map(|point| knob.range.from + knob.width() * f64::from(point) / f64::from(SCAN_POINTS - 1))
            .chain([knob.start()])
        {
            self.trial_at(&[knob.snapped(value)], INITIAL_BATTLES)?;
        }
        let mut result = loop {
            if let Some(bracket) = self.brackets().first() {
                match self.narrow(*bracket)? {
                    Some(result) => break result,
                    None => continue,
                }
            }
            let order = self.trials_by_value();
            let closest = self.closest(&order);
            let nth = order.iter().position(|trial| *trial == closest).unwrap_or(0);
            if !self.is_settled(closest) {
                self.extend_trial(closest)?;
            } else if halvings < MAX_HALVINGS && self.is_clear(closest) {
                halvings += 1;
                for neighbour in [nth.saturating_sub(1), nth, (nth + 1).min(order.len() - 1)] {
                    self.trial_at(
                        &[knob.snapped(self.interpolate([closest, order[neighbour]], 0.5))],
                        INITIAL_BATTLES << (halvings + 1),
                    )?;
                }
            } else {
                let values = vec![self.value(self.lowest_alike(closest))];
                let is_flat = values[0] != self.value(closest) || self.is_clear(closest);
                break SearchResult { values, is_flat, ..SearchResult::default() };
            }
        };
        if let Some(step) = knob.range.step {
            result.neighbours = [-step, step]
                .iter()
                .map(|step| knob.snapped(result.values[0] + step))
                .filter(|value| *value != result.values[0])
                .collect();
        }
        result.is_non_monotonic = self.is_non_monotonic();
        let others = self
            .brackets()
            .into_iter()
            .skip(1)
            .filter(|pair| result.is_non_monotonic && pair.iter().all(|trial| self.is_clear(*trial)));
        result.other_crossings = others
            .map(|pair| knob.snapped(knob.range.rounded(self.interpolate(pair, self.crossing(pair)), 2)))
            .collect();
        Ok(result)
    }
}

//! One knob and one target: a coarse scan, and then a bracket that narrows. A value is played only until
//! it is clear on which side of the target it lies.

use skirmish_lang::Error;
use skirmish_stats::Difference;

use super::{FIRST_LOOK, Found, Tuner};

const SCANNED: u32 = 9;
/// How often a value may be put on the wrong side of the target, or noise be taken for a turn of the curve.
const MISTAKES: f64 = 0.001;
/// Where no value is past the target, so many times the gaps around the closest are halved.
const MOST_HALVINGS: usize = 3;
/// In margins: too little to outweigh any real miss.
const JUST_PAST: f64 = 1e-9;

impl Tuner<'_> {
    fn value(&self, at: usize) -> f64 {
        self.trials[at].values[0]
    }

    fn off(&self, at: usize) -> f64 {
        match (self.miss(0, self.trials[at].found[0]), self.targets[0].bound) {
            // A figure that equals its bound keeps to it, and the search goes on to where it no longer does.
            (0.0, Some(side)) => f64::from(side as i8) * JUST_PAST,
            (miss, _) => miss,
        }
    }

    /// Among equally good values, the answer is the nearest to this: the present one, or for a bound the lowest.
    fn preferred(&self) -> f64 {
        if self.targets[0].bound.is_some() { self.knobs[0].range.from } else { self.knobs[0].start() }
    }

    fn is_clear(&self, at: usize) -> bool {
        let allowed = self.trials[at].found[0].plausible(MISTAKES);
        !(allowed.low..=allowed.high).contains(&self.targets[0].value)
    }

    fn is_settled(&self, at: usize) -> bool {
        self.is_clear(at) || self.is_sharp(&self.trials[at])
    }

    fn in_order(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.trials.len());
        order.sort_by(|a, b| self.value(*a).total_cmp(&self.value(*b)));
        order
    }

    /// How far from the first to the second the target lies, on a straight line.
    fn part(&self, [a, b]: [usize; 2]) -> f64 {
        if self.off(a) == self.off(b) { 0.5 } else { self.off(a) / (self.off(a) - self.off(b)) }
    }

    fn between(&self, [a, b]: [usize; 2], part: f64) -> f64 {
        self.value(a) + part * (self.value(b) - self.value(a))
    }

    /// Neighbours on either side of the target, the nearest to the preferred value first.
    fn brackets(&self) -> Vec<[usize; 2]> {
        let mut brackets: Vec<_> = self
            .in_order()
            .windows(2)
            .map(|pair| [pair[0], pair[1]])
            .filter(|[a, b]| self.off(*a) * self.off(*b) <= 0.0)
            .collect();
        let distance = |pair: &[usize; 2]| (self.between(*pair, self.part(*pair)) - self.preferred()).abs();
        brackets.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        brackets
    }

    /// Of equals, the nearest to the preferred value.
    fn closest(&self, among: &[usize]) -> usize {
        let rank = |at: usize| (self.off(at).abs(), (self.value(at) - self.preferred()).abs());
        among
            .iter()
            .copied()
            .min_by(|a, b| rank(*a).partial_cmp(&rank(*b)).unwrap_or(std::cmp::Ordering::Equal))
            .unwrap_or(0)
    }

    fn turns(&self) -> bool {
        let (order, mut ways) = (self.in_order(), [false; 2]);
        for (nth, a) in order.iter().enumerate() {
            for b in &order[nth + 1..] {
                let allowed = Difference::Independent([a, b].map(|at| self.trials[*at].found[0]))
                    .plausible(MISTAKES / (order.len() * order.len()) as f64);
                ways = [ways[0] || allowed.low > 1e-12, ways[1] || allowed.high < -1e-12];
            }
        }
        ways == [true; 2]
    }

    /// Gives the answer, or plays more and gives nothing.
    fn narrow(&mut self, bracket @ [a, b]: [usize; 2]) -> Result<Option<Found>, Error> {
        let (knob, closer) = (self.knobs[0].clone(), self.closest(&bracket));
        if let Some(open) = bracket.into_iter().find(|at| !self.is_settled(*at)) {
            return self.look_closer(open).map(|()| None);
        }
        let is_on_target = self.is_sharp(&self.trials[closer]) && self.off(closer).abs() <= 1.0;
        if knob.range.step.is_none() && is_on_target || self.off(closer) == 0.0 {
            let value = if self.off(closer) == 0.0 {
                self.value(closer)
            } else {
                knob.snapped(self.between(bracket, self.part(bracket)))
            };
            return Ok(Some(Found {
                values: vec![value],
                tried: Some(vec![self.value(closer)]),
                ..Found::default()
            }));
        }
        let inner =
            [self.part(bracket).clamp(0.1, 0.9), 0.5].map(|part| knob.snapped(self.between(bracket, part)));
        if let Some(value) = inner.into_iter().find(|value| self.value(a) < *value && *value < self.value(b))
        {
            return self.look(&[value], FIRST_LOOK).map(|_| None);
        }
        // No value lies between the two. Which is the nearer must not be down to luck.
        let ends = bracket.map(|at| self.trials[at].found[0].plausible(MISTAKES));
        let could_tie = (ends[0].low + ends[1].low..=ends[0].high + ends[1].high)
            .contains(&(2.0 * self.targets[0].value));
        let blurred = bracket
            .into_iter()
            .filter(|at| could_tie && !self.is_sharp(&self.trials[*at]))
            .min_by_key(|at| self.trials[*at].results.played);
        if let Some(blurred) = blurred {
            return self.look_closer(blurred).map(|()| None);
        }
        let is_between_steps = knob.range.step.is_some();
        Ok(Some(Found {
            values: vec![self.value(closer)],
            is_between_steps,
            neighbours: vec![self.value(a + b - closer)],
            ..Found::default()
        }))
    }

    pub(super) fn search_one(&mut self) -> Result<Found, Error> {
        let (knob, mut halvings) = (self.knobs[0].clone(), 0);
        for value in (0..SCANNED)
            .map(|at| knob.range.from + knob.width() * f64::from(at) / f64::from(SCANNED - 1))
            .chain([knob.start()])
        {
            self.look(&[knob.snapped(value)], FIRST_LOOK)?;
        }
        let mut found = loop {
            if let Some(bracket) = self.brackets().first() {
                match self.narrow(*bracket)? {
                    Some(found) => break found,
                    None => continue,
                }
            }
            let order = self.in_order();
            let (closest, nth) =
                (self.closest(&order), order.iter().position(|at| *at == self.closest(&order)).unwrap_or(0));
            if !self.is_settled(closest) {
                self.look_closer(closest)?;
            } else if halvings < MOST_HALVINGS && self.is_clear(closest) {
                halvings += 1;
                for beside in [nth.saturating_sub(1), nth, (nth + 1).min(order.len() - 1)] {
                    self.look(
                        &[knob.snapped(self.between([closest, order[beside]], 0.5))],
                        FIRST_LOOK << (halvings + 1),
                    )?;
                }
            } else {
                break Found { values: vec![self.value(closest)], ..Found::default() };
            }
        };
        if let Some(step) = knob.range.step {
            found.neighbours = [-step, step]
                .iter()
                .map(|step| knob.snapped(found.values[0] + step))
                .filter(|value| *value != found.values[0])
                .collect();
        }
        found.turns = self.turns();
        let others = self
            .brackets()
            .into_iter()
            .skip(1)
            .filter(|pair| found.turns && pair.iter().all(|at| self.is_clear(*at)));
        found.other_crossings = others
            .map(|pair| knob.snapped(knob.range.rounded(self.between(pair, self.part(pair)), 2)))
            .collect();
        Ok(found)
    }
}

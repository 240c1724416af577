//! How far a figure can move by the luck of training alone. Two policies that win equally often may play quite
//! differently, so this is measured for each figure, by training again.

use skirmish_base::monitor::Monitor;
use skirmish_lang::Error;
use skirmish_sim::lower::Options;
use skirmish_sim::{EngineChoice, Request, Results};

use crate::figures::{Figure, Plan};
use crate::{Prepared, Scenario};

const RETRAININGS: u64 = 3;
/// A difference counts only beyond this many times the range of the figure over the trainings. The range of four values
/// is about two standard deviations.
const RANGES: f64 = 2.0;

/// The results of the same battles under other trainings. The default has none, and allows for nothing.
#[derive(Default)]
pub struct TrainingNoise(Vec<Results>);

impl TrainingNoise {
    /// See `Scenario::retrained` for `from_own`.
    pub fn measure(
        scenario: &Scenario,
        from_own: bool,
        request: Request,
        monitor: &dyn Monitor,
    ) -> Result<TrainingNoise, Error> {
        let play = |nth| {
            let retrained = scenario.retrained(nth, from_own, monitor)?;
            Prepared::new(retrained, Options::default(), EngineChoice::Auto, request.last, monitor)?
                .play(request, monitor)
        };
        (0..RETRAININGS).map(play).collect::<Result<_, _>>().map(TrainingNoise)
    }

    /// Returns the difference in a figure that is put down to training. `own` is the figure under the policy in use.
    pub fn allowance(&self, plan: &Plan, figure: Figure, own: f64) -> f64 {
        let values = self
            .0
            .iter()
            .filter_map(|results| plan.estimate(figure, results))
            .map(|estimate| estimate.value());
        let [low, high] = values.fold([own; 2], |[low, high], value| [low.min(value), high.max(value)]);
        RANGES * (high - low)
    }
}

//! Adam, which moves each weight by its mean gradient over that gradient's usual size.

use multiversion::multiversion;

use crate::episode::Gradient;
use crate::model::Model;
use crate::rows::{NO_ROW, Row, WIDTH};

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.995;
/// It keeps a weight whose gradient is nearly always 0 from taking full steps.
const EPSILON: f32 = 1e-5;
/// It keeps the moments of an unused row from decaying into subnormal numbers, which are slow.
const FLOOR: f32 = 1e-25;
const DEVIATION_DECAY: f32 = 0.95;
/// Once every episode ends alike, the advantages are noise, which must not be magnified without end.
const LEAST_DEVIATION: f32 = 0.01;

pub struct Optimizer {
    /// For the actor and the critic, the running mean of each row's gradient and of its square.
    moments: [Vec<[Row; 2]>; 2],
    /// `MEAN_DECAY` and `SQUARE_DECAY`, each to the power of the steps taken.
    decayed: [f32; 2],
    advantage_variance: f32,
}

#[derive(Clone, Copy)]
struct StepSize {
    per_decision: f32,
    rate: f32,
    square_correction: f32,
}

/// Adds up the gradients in their order, steps by their mean, and clears them.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn update(weights: &mut [Row], moments: &mut [[Row; 2]], gradients: &mut [&mut [Row]], size: StepSize) {
    for (row, (weights, [means, squares])) in
        weights.iter_mut().zip(moments).enumerate().skip(NO_ROW as usize + 1)
    {
        let mut sum = Row::default();
        for gradient in &mut *gradients {
            let part = std::mem::take(&mut gradient[row]);
            sum.cells_mut().iter_mut().zip(part.cells()).for_each(|(sum, cell)| *sum += cell);
        }
        let (weights, means, squares) = (weights.cells_mut(), means.cells_mut(), squares.cells_mut());
        for at in 0..WIDTH {
            let gradient = sum.cells()[at] * size.per_decision;
            means[at] = MEAN_DECAY * means[at] + (1.0 - MEAN_DECAY) * gradient + FLOOR;
            squares[at] = SQUARE_DECAY * squares[at] + (1.0 - SQUARE_DECAY) * gradient * gradient + FLOOR;
            weights[at] += size.rate * means[at] / ((squares[at] * size.square_correction).sqrt() + EPSILON);
        }
    }
}

impl Optimizer {
    pub fn new(model: &Model) -> Optimizer {
        let moments = [&model.actor, &model.critic].map(|network| vec![[Row::default(); 2]; network.len()]);
        Optimizer { moments, decayed: [1.0; 2], advantage_variance: 0.1 }
    }

    /// Returns the recent standard deviation of the advantages.
    pub fn advantage_deviation(&self) -> f32 {
        self.advantage_variance.sqrt().max(LEAST_DEVIATION)
    }

    /// Takes one step, and clears the gradients.
    pub fn step(&mut self, model: &mut Model, gradients: Vec<&mut Gradient>, rate: f32) {
        let mut decisions = 0;
        let mut squared_advantages = 0.0;
        let mut by_network = [Vec::new(), Vec::new()];
        for gradient in gradients.into_iter().filter(|gradient| gradient.decisions > 0) {
            decisions += std::mem::take(&mut gradient.decisions);
            squared_advantages += std::mem::take(&mut gradient.squared_advantages);
            for output in model.outputs() {
                let of_output = std::mem::take(&mut gradient.actor[output.row as usize]);
                output
                    .parts
                    .iter()
                    .for_each(|part| gradient.actor[*part as usize].add_times(&of_output, 1.0));
            }
            by_network[0].push(&mut gradient.actor[..]);
            by_network[1].push(&mut gradient.critic[..]);
        }
        if decisions == 0 {
            return;
        }
        let per_decision = 1.0 / decisions as f32;
        self.advantage_variance +=
            (1.0 - DEVIATION_DECAY) * (squared_advantages * per_decision - self.advantage_variance);
        self.decayed =
            [self.decayed[0] * MEAN_DECAY, self.decayed[1] * SQUARE_DECAY].map(|power| power.max(FLOOR));
        for (at, weights) in [&mut model.actor, &mut model.critic].into_iter().enumerate() {
            let rate = rate / (1.0 - self.decayed[0]);
            let size = StepSize { per_decision, rate, square_correction: 1.0 / (1.0 - self.decayed[1]) };
            update(weights, &mut self.moments[at], &mut by_network[at], size);
        }
        model.add_up_outputs();
    }
}

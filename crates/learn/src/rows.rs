//! The arithmetic of a network. Its weights are one list of rows: an input or an output is the index of a row.
//!
//! Little changes from one decision to the next, so the hidden layer's sum is kept, and only the changes are added to it.
//! An input then counts at every later decision too, so its gradient is its change times the sum over all of those.

use multiversion::multiversion;
use serde::{Deserialize, Serialize};

const LANES: usize = 16;
const VECTORS: usize = 4;
pub const WIDTH: usize = LANES * VECTORS;

/// A row that stays 0. It stands for whatever the network has no row for.
pub const NO_ROW: u32 = 0;
pub const BIAS_ROW: u32 = 1;
/// The output of the critic.
pub const VALUE_ROW: u32 = 2;
pub const RESERVED_ROWS: usize = 3;

/// One number for each hidden unit.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[repr(align(64))]
pub struct Row(pub [[f32; LANES]; VECTORS]);

/// The row of an input, and how much that input has changed.
pub type Change = (u32, f32);

impl Row {
    #[inline(always)]
    pub fn cells(&self) -> &[f32] {
        self.0.as_flattened()
    }

    #[inline(always)]
    pub fn cells_mut(&mut self) -> &mut [f32] {
        self.0.as_flattened_mut()
    }

    #[inline(always)]
    pub fn add_times(&mut self, other: &Row, factor: f32) {
        self.cells_mut().iter_mut().zip(other.cells()).for_each(|(sum, cell)| *sum += cell * factor);
    }

    #[inline(always)]
    fn dot(&self, other: &Row) -> f32 {
        let mut lanes = [0.0; LANES];
        for (ours, theirs) in self.0.iter().zip(&other.0) {
            (0..LANES).for_each(|lane| lanes[lane] += ours[lane] * theirs[lane]);
        }
        let eight: [f32; 8] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 8]);
        let four: [f32; 4] = std::array::from_fn(|lane| eight[lane] + eight[lane + 4]);
        (four[0] + four[2]) + (four[1] + four[3])
    }
}

/// An output whose derivative is smaller than this is skipped. Most options are so unlikely that theirs is.
const LEAST_DERIVATIVE: f32 = 1e-4;

#[inline(always)]
fn rectified(mut sum: Row) -> Row {
    sum.cells_mut().iter_mut().for_each(|cell| *cell = if *cell > 0.0 { *cell } else { 0.0 });
    sum
}

/// Adds the changes to the hidden layer's sum, and works out the value of each output.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn forward(weights: &[Row], changes: &[Change], outputs: &[u32], kept_sum: &mut Row, values: &mut [f32]) {
    let mut sum = *kept_sum;
    for &(row, change) in changes {
        sum.add_times(&weights[row as usize], change);
    }
    *kept_sum = sum;
    let hidden = rectified(sum);
    for (value, output) in values.iter_mut().zip(outputs) {
        *value = hidden.dot(&weights[*output as usize]);
    }
}

/// Adds one decision to `gradient`, given its hidden layer's sum and the derivative with respect to each output. The
/// decisions must come from the last to the first, and `later` carries the derivative with respect to the sum.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn backward(
    weights: &[Row],
    changes: &[Change],
    outputs: &[u32],
    sum: &Row,
    derivatives: &[f32],
    later: &mut Row,
    gradient: &mut [Row],
) {
    let hidden = rectified(*sum);
    let mut own = Row::default();
    for (&derivative, &output) in derivatives.iter().zip(outputs) {
        if derivative.abs() >= LEAST_DERIVATIVE {
            own.add_times(&weights[output as usize], derivative);
            gradient[output as usize].add_times(&hidden, derivative);
        }
    }
    let mut total = *later;
    for at in 0..WIDTH {
        total.cells_mut()[at] += if hidden.cells()[at] > 0.0 { own.cells()[at] } else { 0.0 };
    }
    *later = total;
    for &(row, change) in changes {
        gradient[row as usize].add_times(&total, change);
    }
}

/// Returns a bit for each of up to 64 values that differs from the one before it.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn changed(earlier: &[f64], values: &[f64]) -> u64 {
    let mut bits = 0;
    for (at, (earlier, value)) in earlier.iter().zip(values).enumerate() {
        bits |= u64::from(earlier != value) << (at % 64);
    }
    bits
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weights() -> Vec<Row> {
        let cell = |row: usize, at: usize| if row == 0 { 0.0 } else { libm::sinf((row * WIDTH + at) as f32) };
        (0..5)
            .map(|row| Row(std::array::from_fn(|v| std::array::from_fn(|lane| cell(row, v * LANES + lane)))))
            .collect()
    }

    /// The changes before each of two decisions.
    const CHANGES: [&[Change]; 2] = [&[(BIAS_ROW, 1.0), (3, 0.5)], &[(4, -1.25), (3, 0.25)]];

    /// Returns the hidden layer's sum and the output at each decision.
    fn play(weights: &[Row]) -> [(Row, f32); 2] {
        let (mut sum, mut values) = (Row::default(), [0.0]);
        CHANGES.map(|changes| {
            forward(weights, changes, &[VALUE_ROW], &mut sum, &mut values);
            (sum, values[0])
        })
    }

    #[test]
    fn vector_code_gives_the_bits_of_scalar_code() {
        let weights = weights();
        let cell = |row: usize, at: usize| std::hint::black_box(weights[row].cells()[at]);
        let sum = |at| cell(1, at) + cell(3, at) * 0.5 + cell(4, at) * -1.25 + cell(3, at) * 0.25;
        let product = |at| sum(at).max(0.0) * cell(2, at);
        let mut sums =
            Vec::from_iter((0..LANES).map(|lane| (lane..WIDTH).step_by(LANES).map(product).sum::<f32>()));
        while let half @ 1.. = sums.len() / 2 {
            sums = (0..half).map(|lane| sums[lane] + sums[lane + half]).collect();
        }
        assert_eq!(play(&weights)[1].1.to_bits(), sums[0].to_bits());
    }

    #[test]
    fn the_gradient_is_the_slope_of_the_outputs() {
        const STEP: f32 = 0.01;
        let weights = weights();
        let played = play(&weights);
        let mut gradient = vec![Row::default(); weights.len()];
        let mut later = Row::default();
        for (changes, (sum, _)) in CHANGES.iter().zip(&played).rev() {
            backward(&weights, changes, &[VALUE_ROW], sum, &[1.0], &mut later, &mut gradient);
        }
        let total = |weights: &[Row]| play(weights).iter().map(|(_, output)| output).sum::<f32>();
        let is_smooth = |at: &usize| played.iter().all(|(sum, _)| sum.cells()[*at].abs() > 2.0 * STEP);
        for (row, at) in
            (1..weights.len()).flat_map(|row| (0..WIDTH).filter(is_smooth).map(move |at| (row, at)))
        {
            let mut moved = weights.clone();
            moved[row].cells_mut()[at] += STEP;
            let slope = (total(&moved) - total(&weights)) / STEP;
            assert!((slope - gradient[row].cells()[at]).abs() < 0.01, "row {row}, cell {at}");
        }
    }
}

//! The equilibrium of a zero-sum matrix game, by the simplex method.

/// Entries are scaled to lie from 1 to 2, and a number this small is then rounding error.
const TOLERANCE: f64 = 1e-12;

/// Returns the value of the game in which the player of the rows gains each entry, and the probabilities of the rows
/// and of the columns.
pub fn solve(matrix: &[Vec<f64>]) -> (f64, [Vec<f64>; 2]) {
    let (rows, columns) = (matrix.len(), matrix[0].len());
    let lowest = matrix.iter().flatten().copied().fold(f64::INFINITY, f64::min);
    let spread = matrix.iter().flatten().map(|entry| entry - lowest).fold(f64::MIN_POSITIVE, f64::max);
    // The columns' weights have the largest sum for which no row gains more than 1. Each row of the tableau has those
    // weights, a slack variable for each row, and its bound. The last row is the objective.
    let bound = columns + rows;
    let constraint = |(at, row): (usize, &Vec<f64>)| {
        let slacks = (0..rows).map(|other| f64::from(u8::from(other == at)));
        Vec::from_iter(row.iter().map(|entry| 1.0 + (entry - lowest) / spread).chain(slacks).chain([1.0]))
    };
    let mut tableau = Vec::from_iter(matrix.iter().enumerate().map(constraint));
    tableau.push((0..=bound).map(|at| if at < columns { -1.0 } else { 0.0 }).collect());
    let mut basis = Vec::from_iter(columns..bound);
    // Bland's rule takes the first variable that will do, both to enter and to leave, and so never cycles.
    while let Some(entering) = (0..bound).find(|at| tableau[rows][*at] < -TOLERANCE) {
        let ratio = |row: usize| tableau[row][bound].max(0.0) / tableau[row][entering];
        let candidates = (0..rows).filter(|row| tableau[*row][entering] > TOLERANCE);
        let Some(leaving) =
            candidates.min_by(|a, b| ratio(*a).total_cmp(&ratio(*b)).then(basis[*a].cmp(&basis[*b])))
        else {
            break;
        };
        let pivot = Vec::from_iter(tableau[leaving].iter().map(|cell| cell / tableau[leaving][entering]));
        for row in &mut tableau {
            let factor = row[entering];
            row.iter_mut().zip(&pivot).for_each(|(cell, of_pivot)| *cell -= factor * of_pivot);
        }
        tableau[leaving] = pivot;
        basis[leaving] = entering;
    }
    let total = tableau[rows][bound];
    let share = |weight: f64| if weight > TOLERANCE { weight / total } else { 0.0 };
    let of_column = |column| {
        basis.iter().position(|basic| *basic == column).map_or(0.0, |row| share(tableau[row][bound]))
    };
    let of_rows = tableau[rows][columns..bound].iter().copied().map(share).collect();
    (lowest + (1.0 / total - 1.0) * spread, [of_rows, (0..columns).map(of_column).collect()])
}

#[cfg(test)]
mod tests {
    use rand_xoshiro::Xoshiro256PlusPlus;
    use rand_xoshiro::rand_core::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn neither_side_can_gain_by_leaving_the_equilibrium() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        for _ in 0..2_000 {
            let [rows, columns, values] = [7, 7, 5].map(|most| 1 + rng.next_u64() as usize % most);
            let mut entry = |_| (rng.next_u64() as usize % values) as f64 - 2.0;
            let matrix = Vec::from_iter((0..rows).map(|_| Vec::from_iter((0..columns).map(&mut entry))));
            let (value, [of_rows, of_columns]) = solve(&matrix);
            for probabilities in [&of_rows, &of_columns] {
                assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-9, "{matrix:?}");
            }
            for row in &matrix {
                assert!(
                    row.iter().zip(&of_columns).map(|(entry, p)| entry * p).sum::<f64>() < value + 1e-9,
                    "{matrix:?}"
                );
            }
            for column in 0..columns {
                assert!(
                    matrix.iter().zip(&of_rows).map(|(row, p)| row[column] * p).sum::<f64>() > value - 1e-9,
                    "{matrix:?}"
                );
            }
        }
    }
}

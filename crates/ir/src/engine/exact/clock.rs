//! Finds for how long a step stays valid as the clock advances. The clock is not part of a state, so a step
//! can be reused until a comparison with the clock would give another result.

use super::code::{Code, Instruction, Register};
use crate::{Binary, Unary, Val};

/// Records, at each read of the clock, the constants that it is compared with.
pub fn find_thresholds(code: &mut Code) {
    let readers = code.readers();
    for pc in 0..code.instructions.len() {
        if let Instruction::Clock(register, _) = code.instructions[pc] {
            code.instructions[pc] = Instruction::Clock(register, thresholds(code, &readers, register));
        }
    }
}

fn thresholds(code: &Code, readers: &[Vec<usize>], time: Register) -> Option<Vec<f64>> {
    let mut constants = Vec::new();
    for pc in &readers[time as usize] {
        match code.instructions[*pc] {
            Instruction::Unary(number, Unary::ToNum(_), _) => {
                constants.extend(thresholds(code, readers, number)?)
            }
            Instruction::Binary(_, Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le, a, b) => match (a, b) {
                (Val::Int(n), _) | (_, Val::Int(n)) => constants.push(n as f64),
                (Val::Num(x), _) | (_, Val::Num(x)) => constants.push(x),
                _ => return None,
            },
            _ => return None,
        }
    }
    Some(constants)
}

/// Returns the last time at which every comparison has the same result as it has `now`.
pub fn valid_until(thresholds: Option<&[f64]>, now: u32) -> u32 {
    let Some(thresholds) = thresholds else { return now };
    let upcoming = thresholds.iter().filter(|threshold| f64::from(now) <= **threshold);
    upcoming.map(|threshold| now.max((threshold.ceil() - 1.0) as u32)).min().unwrap_or(u32::MAX)
}

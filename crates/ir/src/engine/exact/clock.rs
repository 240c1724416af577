//! For how long a step would go the same way. The clock is in no state, so this is what lets one step
//! stand for many times.

use super::code::{Code, Instruction, Register};
use crate::{Binary, Unary, Val};

/// Notes, at each reading of the clock, what it is compared to.
pub fn find_thresholds(code: &mut Code) {
    let readers = code.readers();
    for place in 0..code.instructions.len() {
        if let Instruction::Clock(register, _) = code.instructions[place] {
            code.instructions[place] = Instruction::Clock(register, thresholds(code, &readers, register));
        }
    }
}

fn thresholds(code: &Code, readers: &[Vec<usize>], time: Register) -> Option<Vec<f64>> {
    let mut found = Vec::new();
    for place in &readers[time as usize] {
        match code.instructions[*place] {
            Instruction::Unary(number, Unary::ToNum(_), _) => {
                found.extend(thresholds(code, readers, number)?)
            }
            Instruction::Binary(_, Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le, a, b) => match (a, b) {
                (Val::Int(n), _) | (_, Val::Int(n)) => found.push(n as f64),
                (Val::Num(x), _) | (_, Val::Num(x)) => found.push(x),
                _ => return None,
            },
            _ => return None,
        }
    }
    Some(found)
}

/// The last time at which a reading gives what it does `now`.
pub fn holds_until(thresholds: Option<&[f64]>, now: u32) -> u32 {
    let Some(thresholds) = thresholds else { return now };
    let to_come = thresholds.iter().filter(|threshold| f64::from(now) <= **threshold);
    to_come.map(|threshold| now.max((threshold.ceil() - 1.0) as u32)).min().unwrap_or(u32::MAX)
}

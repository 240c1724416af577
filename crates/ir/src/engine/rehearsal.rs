//! Interprets a few battles before a program is compiled, to see which way its branches go.

use std::sync::Arc;

use super::{Dice, Engine, Host, Machine, dice_of};
use crate::passes::Census;
use crate::{Program, RETURNED};

/// Any will do: a rehearsal decides only how fast the code is.
const DICE: Dice =
    [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344, 0xa409_3822_299f_31d0, 0x082e_fa98_ec4e_6c89];
const BATTLES: usize = 64;

struct Prompter<'a> {
    census: &'a mut Census,
    answer: i64,
}

impl Host for Prompter<'_> {
    fn answer(&mut self, question: i64, _: &mut Dice) -> i64 {
        self.census.hear(question).unwrap_or(self.answer)
    }
}

pub fn play(program: Program, census: &mut Census, answer: i64) {
    let (mut machine, mut dice) = (Machine::new(&Arc::new(Engine::interpreter(program))), DICE);
    let mut prompter = Prompter { census, answer };
    for _ in 0..BATTLES {
        machine.begin_battle(dice);
        while machine.run(0, &mut prompter) == RETURNED && !prompter.census.is_complete() {}
        dice = *dice_of(&mut machine.memory);
    }
}

//! Drops the instructions whose results are not used, and moves those that only a rarer block uses into that block.

use super::graph::*;

#[derive(Clone, Copy, PartialEq)]
enum Users {
    None,
    Block(usize),
    Many,
}

/// `is_table` says whether a region is never written.
pub fn sink(graph: &mut Graph, is_table: impl Fn(Region) -> bool) {
    let Graph { blocks, values, .. } = graph;
    let can_move = |instruction: &Instruction| {
        let is_fixed = |operand: &Operand| match operand {
            Operand::Value(value) => !values[value.index()].is_variable,
            other => *other != Operand::Word,
        };
        instruction.operands.iter().all(is_fixed)
            && match instruction.operation {
                Operation::Load(address) => is_table(address.region),
                other => !matches!(other, Operation::CallRust(_)),
            }
    };
    let mut users = vec![Users::None; values.len()];
    // Each block's instructions, last first.
    let mut placed: Vec<Vec<Instruction>> = vec![Vec::new(); blocks.len()];
    for (here, block) in blocks.iter().enumerate().rev() {
        for instruction in block.instructions.iter().rev() {
            let result = instruction
                .result
                .filter(|result| instruction.is_pure() && !values[result.index()].is_variable);
            let destination = match result.map(|result| users[result.index()]) {
                Some(Users::None) => continue,
                Some(Users::Block(user))
                    if blocks[user].frequency < block.frequency && can_move(instruction) =>
                {
                    user
                }
                _ => here,
            };
            for value in instruction.uses() {
                let known = &mut users[value.index()];
                let is_only_one = [Users::None, Users::Block(destination)].contains(known);
                *known = if is_only_one { Users::Block(destination) } else { Users::Many };
            }
            placed[destination].push(*instruction);
        }
    }
    for (block, mut instructions) in blocks.iter_mut().zip(placed) {
        instructions.reverse();
        block.instructions = instructions;
    }
}

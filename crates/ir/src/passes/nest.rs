//! Turns jumps into nested branches where it can, since the later passes see only along the nesting.

use rustc_hash::FxHashMap;

use super::rewrite::rewrite;
use crate::*;

/// The passes recurse as deep as the nesting, and some look at a statement once for each level.
const DEEPEST: usize = 48;

pub fn replace_jumps(program: &mut Program) {
    for function in &mut program.functions {
        move_arms_to_their_jumps(function);
        // Undoing one level of jumps brings the next within reach.
        for _ in 0..2 {
            function.body = nest(std::mem::take(&mut function.body), &[], 0);
        }
    }
}

/// How many there are to each label.
fn jumps_in(block: &Block) -> FxHashMap<Label, usize> {
    let mut jumps = FxHashMap::default();
    walk(block, &mut |stmt| {
        if let Stmt::Jump(label) = stmt {
            *jumps.entry(*label).or_default() += 1;
        }
    });
    jumps
}

/// An arm that has only one jump to it goes just before that jump, and a loop that never repeats is undone.
fn move_arms_to_their_jumps(function: &mut Function) {
    let jumps = jumps_in(&function.body);
    rewrite(function, &mut |mut stmt, out| {
        if let Stmt::Exits(body, arms) = &mut stmt {
            let is_lone =
                |(label, arm): &&mut (Label, Block)| jumps.get(label) == Some(&1) && !arm.is_empty();
            let mut lone: FxHashMap<_, _> =
                arms.iter_mut().filter(is_lone).map(|(label, arm)| (*label, std::mem::take(arm))).collect();
            insert_arms(body, &mut lone);
        }
        match stmt {
            Stmt::Loop(label, body)
                if !jumps.contains_key(&label) && body.last().is_some_and(Stmt::diverges) =>
            {
                body.into_iter().for_each(|stmt| out.push(stmt))
            }
            other => out.push(other),
        }
    });
}

fn insert_arms(block: &mut Block, arms: &mut FxHashMap<Label, Block>) {
    if arms.is_empty() {
        return;
    }
    block.iter_mut().for_each(|stmt| stmt.each_block(|inner| insert_arms(inner, arms)));
    if let Some(Stmt::Jump(label)) = block.last()
        && let Some(arm) = arms.remove(label)
    {
        block.splice(block.len() - 1..block.len() - 1, arm);
    }
}

/// A jump to one of `ends` does the same as falling out of the block.
fn nest(mut block: Block, ends: &[Label], depth: usize) -> Block {
    let jumps_to_end =
        |block: &Block| matches!(block.last(), Some(Stmt::Jump(label)) if ends.contains(label));
    if jumps_to_end(&block) {
        block.pop();
    }
    let (mut nested, mut rest) = (Block::with_capacity(block.len()), block.into_iter());
    while let Some(mut stmt) = rest.next() {
        match &mut stmt {
            Stmt::If(_, then, otherwise) if depth < DEEPEST && jumps_to_end(then) => {
                otherwise.extend(&mut rest)
            }
            Stmt::If(_, then, otherwise) if depth < DEEPEST && jumps_to_end(otherwise) => {
                then.extend(&mut rest)
            }
            _ => {}
        }
        let ends = if rest.len() == 0 && !matches!(stmt, Stmt::Loop(..)) { ends } else { &[] };
        let Stmt::Exits(body, arms) = stmt else {
            stmt.each_block(|inner| *inner = nest(std::mem::take(inner), ends, depth + 1));
            nested.push(stmt);
            continue;
        };
        let mut arms: Vec<_> =
            arms.into_iter().map(|(label, arm)| (label, nest(arm, ends, depth + 1))).collect();
        let empty = arms.iter().filter(|(_, arm)| arm.is_empty()).map(|(label, _)| *label);
        let body = nest(body, &ends.iter().copied().chain(empty).collect::<Vec<_>>(), depth + 1);
        let jumps = jumps_in(&body);
        arms.retain(|(label, _)| jumps.contains_key(label));
        if arms.is_empty() { nested.extend(body) } else { nested.push(Stmt::Exits(body, arms)) }
    }
    nested
}

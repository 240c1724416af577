//! Turns jumps into nested branches where it can, because later passes learn facts only from enclosing
//! blocks.

use rustc_hash::FxHashMap;

use super::rewrite::rewrite;
use crate::*;

/// Nesting is limited because passes recurse through it, and some visit a statement once for each level.
const MAX_DEPTH: usize = 48;

pub fn replace_jumps(program: &mut Program) {
    for function in &mut program.functions {
        move_arms_to_their_jumps(function);
        // Removing one level of jumps can expose another.
        for _ in 0..2 {
            function.body = nest(std::mem::take(&mut function.body), &[], 0);
        }
    }
}

/// Counts the jumps to each label.
fn jumps_in(block: &Block) -> FxHashMap<Label, usize> {
    let mut jumps = FxHashMap::default();
    walk(block, &mut |stmt| {
        if let Stmt::Jump(label) = stmt {
            *jumps.entry(*label).or_default() += 1;
        }
    });
    jumps
}

/// Moves each arm that has only one jump to just before that jump, and unwraps loops that never repeat.
fn move_arms_to_their_jumps(function: &mut Function) {
    let jumps = jumps_in(&function.body);
    rewrite(function, &mut |mut stmt, out| {
        if let Stmt::Labeled(body, arms) = &mut stmt {
            let has_one_jump =
                |(label, arm): &&mut (Label, Block)| jumps.get(label) == Some(&1) && !arm.is_empty();
            let mut single_use: FxHashMap<_, _> = arms
                .iter_mut()
                .filter(has_one_jump)
                .map(|(label, arm)| (*label, std::mem::take(arm)))
                .collect();
            insert_arms(body, &mut single_use);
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

/// `ends` has the labels for which a jump is equivalent to reaching the end of the block.
fn nest(mut block: Block, ends: &[Label], depth: usize) -> Block {
    let jumps_to_end =
        |block: &Block| matches!(block.last(), Some(Stmt::Jump(label)) if ends.contains(label));
    if jumps_to_end(&block) {
        block.pop();
    }
    let mut nested = Block::with_capacity(block.len());
    let mut remaining = block.into_iter();
    while let Some(mut stmt) = remaining.next() {
        match &mut stmt {
            Stmt::If(_, then, otherwise) if depth < MAX_DEPTH && jumps_to_end(then) => {
                otherwise.extend(&mut remaining)
            }
            Stmt::If(_, then, otherwise) if depth < MAX_DEPTH && jumps_to_end(otherwise) => {
                then.extend(&mut remaining)
            }
            _ => {}
        }
        let ends = if remaining.len() == 0 && !matches!(stmt, Stmt::Loop(..)) { ends } else { &[] };
        let Stmt::Labeled(body, arms) = stmt else {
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
        if arms.is_empty() { nested.extend(body) } else { nested.push(Stmt::Labeled(body, arms)) }
    }
    nested
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_rewrites, assert_unchanged};

    #[test]
    fn a_jump_over_the_remaining_code_becomes_an_else() {
        assert_rewrites(
            replace_jumps,
            "
            fn @main()
              i0 = draw chance 0.5
              labeled
                if i0
                  jump 0
                trace 0()
              label 0
              trace 1()
            ",
            "
            fn @main()
              i0 = draw chance 0.5
              if i0
              else
                trace 0()
              trace 1()
            ",
        );
    }

    #[test]
    fn an_arm_with_one_jump_moves_to_that_jump() {
        assert_rewrites(
            replace_jumps,
            "
            fn @main()
              i0 = draw chance 0.5
              labeled
                if i0
                  jump 0
                trace 0()
              label 0
                trace 1()
            ",
            "
            fn @main()
              i0 = draw chance 0.5
              if i0
                trace 1()
              else
                trace 0()
            ",
        );
    }

    #[test]
    fn a_loop_that_never_repeats_is_unwrapped() {
        assert_rewrites(
            replace_jumps,
            "
            fn @main()
              labeled
                loop 1
                  trace 0()
                  jump 0
              label 0
            ",
            "
            fn @main()
              trace 0()
            ",
        );
    }

    #[test]
    fn a_jump_out_of_a_real_loop_is_kept() {
        assert_unchanged(
            replace_jumps,
            "
            fn @main()
              labeled
                loop 1
                  trace 0()
                  i0 = draw chance 0.5
                  if i0
                    jump 0
              label 0
            ",
        );
    }

    #[test]
    fn an_arm_with_two_jumps_is_not_copied() {
        assert_unchanged(
            replace_jumps,
            "
            fn @main()
              i0 = draw chance 0.5
              i1 = draw chance 0.5
              labeled
                if i0
                  jump 0
                if i1
                  jump 0
              label 0
                trace 0()
            ",
        );
    }
}

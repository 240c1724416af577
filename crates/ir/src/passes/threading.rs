//! Jump threading. `a and b` leaves its result in a variable, which the next branch tests. Where `a` has already decided
//! that branch, the test is moved to the path that still needs it.

use super::rewrite::retain;
use crate::evaluate::fold;
use crate::*;

/// How many statements are searched, back from a branch, for its test and for a variable's value.
const MAX_LOOKBACK: usize = 8;
/// How many branches deep a test is moved. Passes recurse through the nesting that this adds.
const MAX_DEPTH: usize = 8;
/// The most statements in an arm that is copied.
const MAX_COPIED: usize = 3;

/// Gives the value of a variable at some point, if that is a known constant.
type Constants<'a> = &'a dyn Fn(Var) -> Option<Val>;

pub fn thread_branches(program: &mut Program) {
    for function in &mut program.functions {
        let mut uses = vec![0; function.temps as usize];
        retain(&mut function.body, &mut |stmt| {
            stmt.each_operand(|operand| {
                if let Val::Temp(id, _) = operand {
                    uses[*id as usize] += 1;
                }
            });
            true
        });
        thread_block(&mut function.body, &uses);
    }
}

fn thread_block(block: &mut Block, uses: &[u32]) {
    for mut stmt in std::mem::replace(block, Block::with_capacity(block.len())) {
        stmt.each_block(|inner| thread_block(inner, uses));
        let is_branch = matches!(stmt, Stmt::If(..));
        block.push(stmt);
        if is_branch && let Some(test) = take_last_test(block, uses) {
            append_test(block, test, &|_| None, MAX_DEPTH);
        }
    }
}

fn is_constant_declaration(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Declare(_, value) if value.bits().is_some())
}

/// Removes the branch that ends a block, with the computations between it and the branch before, if nothing else uses those.
/// Any declarations among them go before that earlier branch.
fn take_last_test(block: &mut Block, uses: &[u32]) -> Option<Block> {
    let is_between =
        |stmt: &&Stmt| is_constant_declaration(stmt) || matches!(stmt, Stmt::Let(_, op) if op.is_pure());
    let between = block.iter().rev().skip(1).take(MAX_LOOKBACK).take_while(is_between).count();
    let earlier = block.len().checked_sub(between + 2).filter(|at| matches!(block[*at], Stmt::If(..)))?;
    let mut operands = Vec::new();
    block[earlier + 1..].iter_mut().for_each(|stmt| stmt.each_operand(|operand| operands.push(*operand)));
    let is_used_only_here = |stmt: &Stmt| match stmt {
        Stmt::Let(temp @ Val::Temp(id, _), _) => {
            operands.iter().filter(|operand| *operand == temp).count() == uses[*id as usize] as usize
        }
        _ => true,
    };
    let reads_variable = |stmt: &Stmt| matches!(stmt, Stmt::Let(_, Op::Get(_)));
    if !block[earlier + 1..].iter().all(is_used_only_here) || !block[earlier + 1..].iter().any(reads_variable)
    {
        return None;
    }
    let (declarations, test): (Block, Block) = block.drain(earlier + 1..).partition(is_constant_declaration);
    block.splice(earlier..earlier, declarations);
    Some(test)
}

/// Adds a test to the end of a block, or to the end of the only arm of its last branch that needs it.
fn append_test(block: &mut Block, test: Block, at_start: Constants, depth: usize) {
    if depth > 0
        && let Some((Stmt::If(_, then, otherwise), earlier)) = block.split_last_mut()
        && [&then, &otherwise].iter().all(|arm| !arm.last().is_some_and(Stmt::diverges))
    {
        let before_branch = |var| value_after(earlier, var, at_start);
        let outcome = |arm: &Block| short_outcome(&test, &|var| value_after(arm, var, &before_branch));
        let found = match outcome(otherwise) {
            Some(taken) => Some((taken, otherwise, then)),
            None => outcome(then).map(|taken| (taken, then, otherwise)),
        };
        if let Some((taken, decided, undecided)) = found {
            decided.extend(taken);
            return append_test(undecided, test, &before_branch, depth - 1);
        }
    }
    block.extend(test);
}

fn value_after(block: &[Stmt], var: Var, at_start: Constants) -> Option<Val> {
    for stmt in block.iter().rev().take(MAX_LOOKBACK) {
        if let Stmt::Declare(written, value) | Stmt::Set(written, value) = stmt
            && *written == var
        {
            return value.bits().map(|_| *value);
        }
        let mut is_set_within = false;
        stmt.blocks().for_each(|inner| {
            walk(inner, &mut |stmt| is_set_within |= matches!(stmt, Stmt::Set(written, _) if *written == var))
        });
        if is_set_within {
            return None;
        }
    }
    (block.len() <= MAX_LOOKBACK).then(|| at_start(var))?
}

/// Returns a copy of the arm that a test takes, if the constants decide that, and if the arm is short and has no temps.
fn short_outcome(test: &[Stmt], constants: Constants) -> Option<Block> {
    let (Stmt::If(condition, then, otherwise), computations) = test.split_last()? else { return None };
    let mut known: Vec<(Val, Val)> = Vec::new();
    let value_of = |known: &[(Val, Val)], temp: Val| {
        known.iter().find(|pair| pair.0 == temp).map_or(temp, |pair| pair.1)
    };
    for stmt in computations {
        let Stmt::Let(result, op) = stmt else { return None };
        let mut op = op.clone();
        op.each_operand(|operand| *operand = value_of(&known, *operand));
        let value = if let Op::Get(var) = op { constants(var) } else { fold(&op) };
        known.extend(value.map(|value| (*result, value)));
    }
    let Val::Int(truth) = value_of(&known, *condition) else { return None };
    let arm = if truth != 0 { then } else { otherwise };
    let has_no_temps = |stmt: &Stmt| match stmt {
        Stmt::Set(_, value) | Stmt::Tally(_, Val::Int(_), value) => value.bits().is_some(),
        other => matches!(other, Stmt::Jump(_) | Stmt::Stop(_)),
    };
    (arm.len() <= MAX_COPIED && arm.iter().all(has_no_temps)).then(|| arm.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_rewrites, assert_unchanged};

    #[test]
    fn a_chain_of_ands_becomes_nested_branches() {
        assert_rewrites(
            thread_branches,
            "
            fn @main()
              i0 = draw chance 0.5
              var v0 = 0
              if i0
                i1 = draw chance 0.5
                v0 = i1
              i2 = v0
              var v1 = 0
              if i2
                i3 = draw chance 0.5
                v1 = i3
              i4 = v1
              if i4
                trace 0()
            ",
            "
            fn @main()
              i0 = draw chance 0.5
              var v0 = 0
              var v1 = 0
              if i0
                i1 = draw chance 0.5
                v0 = i1
                i2 = v0
                if i2
                  i3 = draw chance 0.5
                  v1 = i3
                  i4 = v1
                  if i4
                    trace 0()
            ",
        );
    }

    #[test]
    fn a_short_arm_is_copied_to_the_path_that_decides_it() {
        assert_rewrites(
            thread_branches,
            "
            array @refused: Int[1] Tally
            fn @main()
              i0 = draw chance 0.5
              var v0 = 0
              if i0
                i1 = draw chance 0.5
                v0 = i1
              i2 = v0
              if i2
                trace 0()
              else
                @refused[0] += 1
            ",
            "
            array @refused: Int[1] Tally
            fn @main()
              i0 = draw chance 0.5
              var v0 = 0
              if i0
                i1 = draw chance 0.5
                v0 = i1
                i2 = v0
                if i2
                  trace 0()
                else
                  @refused[0] += 1
              else
                @refused[0] += 1
            ",
        );
    }

    #[test]
    fn a_test_whose_value_is_used_later_stays() {
        assert_unchanged(
            thread_branches,
            "
            fn @main()
              i0 = draw chance 0.5
              var v0 = 0
              if i0
                i1 = draw chance 0.5
                v0 = i1
              i2 = v0
              if i2
                trace 0()
              trace 1(i2)
            ",
        );
    }
}

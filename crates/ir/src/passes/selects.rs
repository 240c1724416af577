//! Runs both sides of a branch and selects what to keep, where a rehearsal shows that this is cheaper. In a
//! fight most branches follow the dice, and a mispredicted one costs more than many instructions.

use super::rewrite::{Out, does_nothing, rewrite};
use crate::*;

/// All costs are in instructions, roughly.
const BRANCH: f64 = 2.0;
/// To work out whether an arm is taken.
const PREDICATE: f64 = 2.0;
const SURPRISE: f64 = 110.0;

pub fn flatten_branches(program: &mut Program) {
    for function in &mut program.functions {
        rewrite(function, &mut |stmt, out| match stmt {
            Stmt::If(condition, then, otherwise)
                if branch_waste(&then, &otherwise, Traffic::of(&then).passes) < 0.0 =>
            {
                let passes = Traffic::of(&then).passes;
                flatten(Val::Int(1), condition, [then, otherwise], passes, out);
            }
            other => out.push(other),
        });
    }
}

/// What a statement costs as it is, and when it is made to depend on a condition. Nothing if it cannot be.
fn cost(stmt: &Stmt) -> Option<[f64; 2]> {
    Some(match stmt {
        Stmt::Let(
            _,
            Op::Binary(Binary::Mod | Binary::Pow, ..) | Op::Ask(_) | Op::Draw(Draw::ChooseFrom(_)),
        ) => {
            return None;
        }
        Stmt::Let(_, Op::Draw(Draw::Choose(weights))) => {
            [16.0, 21.0].map(|draw| draw + 4.0 * weights.len() as f64)
        }
        Stmt::Let(_, Op::DrawIf(_, Draw::Choose(weights))) => [21.0 + 4.0 * weights.len() as f64; 2],
        Stmt::Let(_, Op::Draw(_)) => [16.0, 21.0],
        Stmt::Let(_, Op::DrawIf(..)) => [21.0, 22.0],
        Stmt::Let(_, Op::Get(_)) | Stmt::Declare(..) | Stmt::Traffic(_) => [0.0; 2],
        Stmt::Let(
            _,
            Op::Binary(Binary::Div, ..) | Op::Unary(Unary::Sqrt | Unary::Round | Unary::ToInt, _),
        ) => [6.0; 2],
        Stmt::Let(_, Op::Select(..)) => [2.0; 2],
        Stmt::Let(_, Op::Binary(op, ..)) if op.compares() => [1.0, 2.5],
        Stmt::Let(..) => [1.0; 2],
        Stmt::Set(..) => [0.5, 2.0],
        Stmt::Tally(_, _, Val::Int(1)) => [1.5; 2],
        Stmt::Store(..) | Stmt::Tally(..) | Stmt::Require(..) => [2.0, 4.0],
        _ => return None,
    })
}

/// What more it costs to do without a branch, in code that is passed so many times.
fn branch_waste(then: &Block, otherwise: &Block, passes: u32) -> f64 {
    let own = Traffic::of(then);
    let arm_waste = |arm: &Block| match does_nothing(arm) {
        true => 0.0,
        false => {
            f64::from(passes) * PREDICATE
                + flat_waste(arm, passes).min(guard_cost(Traffic::of(arm).runs, passes))
        }
    };
    arm_waste(then) + arm_waste(otherwise)
        - f64::from(own.passes) * BRANCH
        - f64::from(own.surprises) * SURPRISE
}

fn guard_cost(runs: u32, passes: u32) -> f64 {
    f64::from(passes) * BRANCH + f64::from(runs.min(passes.saturating_sub(runs))) * SURPRISE
}

/// What more an arm costs if it runs on every pass. It is infinite once it is plainly too much.
fn flat_waste(arm: &Block, passes: u32) -> f64 {
    let (runs, mut waste) = (Traffic::of(arm).runs, 0.0);
    for stmt in arm {
        waste += match (stmt, cost(stmt)) {
            (_, Some([plain, predicated])) => f64::from(passes) * predicated - f64::from(runs) * plain,
            (Stmt::If(_, then, otherwise), _) => branch_waste(then, otherwise, passes),
            _ => f64::INFINITY,
        };
        if waste > guard_cost(runs, passes) {
            return f64::INFINITY;
        }
    }
    waste
}

/// Writes a branch that is to have an effect only if `within`, which is 0 or 1.
fn flatten(within: Val, condition: Val, arms: [Block; 2], passes: u32, out: &mut Out) {
    for (mut arm, test) in
        arms.into_iter().zip([Binary::Ne, Binary::Eq]).filter(|(arm, _)| !does_nothing(arm))
    {
        let holds = out.int(test, condition, 0);
        let is_taken = if within == Val::Int(1) { holds } else { out.int(Binary::And, within, holds) };
        if flat_waste(&arm, passes).is_finite() {
            arm.into_iter().for_each(|stmt| predicate(stmt, is_taken, passes, out));
            continue;
        }
        let runs = Traffic::of(&arm).runs.min(passes);
        let traffic = |own| Stmt::Traffic(Traffic { runs: own, passes, surprises: runs.min(passes - runs) });
        arm.insert(0, traffic(runs));
        out.push(Stmt::If(is_taken, arm, vec![traffic(passes - runs)]));
    }
}

/// Makes a statement do nothing unless `condition` is 1.
fn predicate(stmt: Stmt, condition: Val, passes: u32, out: &mut Out) {
    let choose = |out: &mut Out, new: Val, old: Val| out.compute(new.ty(), Op::Select(condition, new, old));
    let predicated = match stmt {
        Stmt::If(inner, then, otherwise) => return flatten(condition, inner, [then, otherwise], passes, out),
        Stmt::Traffic(_) => return,
        Stmt::Let(result, Op::Draw(draw)) => Stmt::Let(result, Op::DrawIf(condition, draw)),
        Stmt::Let(result, Op::DrawIf(inner, draw)) => {
            Stmt::Let(result, Op::DrawIf(out.int(Binary::And, condition, inner), draw))
        }
        Stmt::Set(var, value) => {
            let old = out.compute(value.ty(), Op::Get(var));
            Stmt::Set(var, choose(out, value, old))
        }
        Stmt::Store(array, index, value) => {
            let old = out.compute(value.ty(), Op::Load(array, index));
            Stmt::Store(array, index, choose(out, value, old))
        }
        Stmt::Tally(array, index, value) => {
            Stmt::Tally(array, index, choose(out, value, Val::zero(value.ty())))
        }
        Stmt::Require(holds, exit) => Stmt::Require(choose(out, holds, Val::Int(1)), exit),
        other => other,
    };
    out.push(predicated);
}

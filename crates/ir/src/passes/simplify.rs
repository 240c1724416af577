//! Folds what earlier passes have made constant.

use super::rewrite::{Substitutes, rewrite};
use crate::evaluate::fold;
use crate::*;

pub fn fold_constants(program: &mut Program) {
    mark_tables(program);
    let arrays = &program.arrays;
    let table_cell = |array: ArrayId, index: Val| {
        let Array { purpose: Purpose::Table, start, .. } = &arrays[array.0] else { return None };
        Some(start[index.index().or((start.len() == 1).then_some(0))? & (start.len() - 1)])
    };
    for function in &mut program.functions {
        let mut substitutes = Substitutes::new(function);
        let mut is_set = vec![false; function.vars.len()];
        walk(&function.body, &mut |stmt| {
            if let Stmt::Set(var, _) = stmt {
                is_set[var.0] = true;
            }
        });
        let mut unchanging = vec![None; function.vars.len()];
        rewrite(function, &mut |mut stmt, out| {
            stmt.each_operand(|operand| *operand = substitutes.get(*operand));
            match stmt {
                Stmt::Let(result, ref op) => {
                    let known = match *op {
                        Op::Load(array, index) => table_cell(array, index),
                        Op::Get(var) => unchanging[var.0],
                        _ => fold(op),
                    };
                    known.map_or_else(|| out.push(stmt), |value| substitutes.insert(result, value));
                }
                Stmt::Declare(var, value) if !is_set[var.0] => unchanging[var.0] = Some(value),
                Stmt::If(Val::Int(condition), then, otherwise) => {
                    if condition != 0 { then } else { otherwise }.into_iter().for_each(|stmt| out.push(stmt));
                }
                Stmt::Require(Val::Int(0), exit) => out.push(Stmt::Stop(exit)),
                Stmt::Require(Val::Int(_), _) | Stmt::Tally(_, _, Val::Int(0) | Val::Num(0.0)) => {}
                other => out.push(other),
            }
        });
    }
}

/// State that nothing writes needs no reset.
fn mark_tables(program: &mut Program) {
    let mut written = vec![false; program.arrays.len()];
    for function in &program.functions {
        walk(&function.body, &mut |stmt| {
            if let Stmt::Store(array, ..) = stmt {
                written[array.0] = true;
            }
        });
    }
    for (array, written) in program.arrays.iter_mut().zip(written) {
        if array.purpose == Purpose::State && !written {
            array.purpose = Purpose::Table;
        }
    }
}

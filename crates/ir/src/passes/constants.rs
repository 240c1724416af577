//! Constant folding, which also sees through tables, variables and parameters that never change.

use super::rewrite::{Substitutes, rewrite};
use crate::evaluate::fold;
use crate::*;

pub fn fold_constants(program: &mut Program) {
    mark_tables(program);
    let arguments = constant_arguments(program);
    let arrays = &program.arrays;
    let table_cell = |array: ArrayId, index: Val| {
        let Array { purpose: Purpose::Table, start, .. } = &arrays[array.0] else { return None };
        Some(start[index.index().or((start.len() == 1).then_some(0))? & (start.len() - 1)])
    };
    for (function, arguments) in program.functions.iter_mut().zip(arguments) {
        let mut substitutes = Substitutes::new(function);
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            argument.into_iter().for_each(|constant| substitutes.insert(*parameter, constant));
        }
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
                    let folded = match *op {
                        Op::Load(array, index) => table_cell(array, index),
                        Op::Get(var) => unchanging[var.0],
                        _ => fold(op),
                    };
                    folded.map_or_else(|| out.push(stmt), |value| substitutes.insert(result, value));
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

/// Returns, for each parameter of each function that is called, the constant that every call passes, if there is one.
fn constant_arguments(program: &Program) -> Vec<Vec<Option<Val>>> {
    let mut passed: Vec<Vec<Option<Val>>> = vec![Vec::new(); program.functions.len()];
    for function in &program.functions {
        walk(&function.body, &mut |stmt| {
            let Stmt::Call { function, arguments, .. } = stmt else { return };
            let earlier = &mut passed[function.0];
            if earlier.is_empty() {
                earlier.extend(arguments.iter().map(|argument| argument.bits().map(|_| *argument)));
            }
            for (earlier, argument) in earlier.iter_mut().zip(arguments) {
                earlier.take_if(|constant| constant != argument);
            }
        });
    }
    passed
}

/// Turns state that is never written into a table, which needs no reset and whose loads can be folded.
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_rewrites, assert_unchanged};

    #[test]
    fn state_that_is_never_written_is_folded_into_its_uses() {
        assert_rewrites(
            fold_constants,
            "
            array @armor: Int[2] State = 9, 3
            fn @main()
              i0 = @armor[1]
              i1 = Lt i0, 5
              if i1
                trace 0(i0)
              else
                trace 1()
            ",
            "
            array @armor: Int[2] Table = 9, 3
            fn @main()
              trace 0(3)
            ",
        );
    }

    #[test]
    fn a_constant_check_is_removed_or_becomes_a_stop() {
        assert_rewrites(
            fold_constants,
            "
            fn @main()
              var v0 = 1
              i0 = v0
              require i0 else stop 2
              i1 = Sub i0, 1
              require i1 else stop 3
              trace 0()
            ",
            "
            fn @main()
              stop 3
            ",
        );
    }

    #[test]
    fn written_state_set_variables_and_inputs_are_not_folded() {
        assert_unchanged(
            fold_constants,
            "
            array @hp: Int[1] State = 5
            array @knob: Num[1] Input(1.0, 2.0) = 1.0
            fn @main()
              var v0 = 1
              v0 = 2
              @hp[0] = 4
              i0 = v0
              i1 = @hp[0]
              n2 = @knob[0]
              trace 0(i0, i1, n2)
            ",
        );
    }

    #[test]
    fn a_parameter_that_every_call_gives_the_same_constant_is_folded() {
        assert_rewrites(
            fold_constants,
            "
            fn @main()
              call @show(2, 3)
              call @show(2, 4)
            fn @show(i0, i1)
              trace 0(i0, i1)
              return
            ",
            "
            fn @main()
              call @show(2, 3)
              call @show(2, 4)
            fn @show(i0, i1)
              trace 0(2, i1)
              return
            ",
        );
    }
}

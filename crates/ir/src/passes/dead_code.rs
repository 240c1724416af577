//! Removes the code, state, parameters and results that no result depends on, so that a scenario pays nothing for features that it
//! does not use.

use super::rewrite::{does_nothing, retain};
use crate::*;

pub fn remove(program: &mut Program) {
    remove_uncalled(program);
    // Removing a branch can make its condition dead, which can empty another branch.
    for _ in 0..3 {
        if !sweep(program) {
            break;
        }
    }
}

/// Where one function's temps, variables and results begin in the numbering of storage locations. Arrays are numbered
/// first.
#[derive(Clone, Copy)]
struct Locations {
    temps: usize,
    vars: usize,
    results: usize,
}

impl Locations {
    fn of(self, value: Val) -> Option<usize> {
        if let Val::Temp(id, _) = value { Some(self.temps + id as usize) } else { None }
    }

    /// Returns the location that a statement writes, or `None` if the statement must be kept for another
    /// effect.
    fn written(self, stmt: &Stmt) -> Option<usize> {
        match stmt {
            Stmt::Let(result, op) if op.is_pure() => self.of(*result),
            Stmt::Declare(var, _) | Stmt::Set(var, _) => Some(self.vars + var.0),
            Stmt::Store(array, ..) => Some(array.0),
            _ => None,
        }
    }

    fn each_read(self, stmt: &mut Stmt, mut visit: impl FnMut(usize)) {
        match stmt {
            Stmt::Let(_, Op::Get(var)) => visit(self.vars + var.0),
            Stmt::Let(_, Op::Load(array, _) | Op::Running(array, _) | Op::Draw(Draw::ChooseFrom(array))) => {
                visit(array.0)
            }
            _ => {}
        }
        stmt.each_operand(|operand| self.of(*operand).into_iter().for_each(&mut visit));
    }
}

/// Empties each function that no entry can lead to.
fn remove_uncalled(program: &mut Program) {
    let mut is_called = vec![false; program.functions.len()];
    let mut waiting = program.entries.clone();
    while let Some(FunctionId(id)) = waiting.pop() {
        if !std::mem::replace(&mut is_called[id], true) {
            walk(&program.functions[id].body, &mut |stmt| {
                if let Stmt::Call { function, .. } = stmt {
                    waiting.push(*function);
                }
            });
        }
    }
    for (function, _) in program.functions.iter_mut().zip(is_called).filter(|(_, is_called)| !is_called) {
        *function = Function { name: std::mem::take(&mut function.name), ..Function::default() };
    }
}

/// Returns, for each location, whether anything that the host sees depends on it.
fn find_live(
    program: &mut Program,
    numbering: &[Locations],
    parameters: &[Vec<Val>],
    count: usize,
) -> Vec<bool> {
    let for_host = |array: &Array| {
        matches!(
            array.purpose,
            Purpose::Result | Purpose::Shared | Purpose::Prompt | Purpose::Tally | Purpose::Input(_)
        )
    };
    let mut worklist: Vec<usize> =
        (0..program.arrays.len()).filter(|id| for_host(&program.arrays[*id])).collect();
    // Each location has a linked list of the locations that it is computed from. `latest` has the heads of
    // the lists, and each entry of `sources` has a location and the next entry.
    let mut latest = vec![None; count];
    let mut sources: Vec<(usize, Option<usize>)> = Vec::new();
    let mut link = |written: Option<usize>, read: Option<usize>| match written.zip(read) {
        Some((location, read)) => {
            let earlier = latest[location].replace(sources.len());
            sources.push((read, earlier));
        }
        None => worklist.extend(read),
    };
    for (function, &locations) in program.functions.iter_mut().zip(numbering) {
        retain(&mut function.body, &mut |stmt| {
            match stmt {
                Stmt::Call { function, arguments, results } => {
                    let callee = numbering[function.0];
                    for (parameter, argument) in parameters[function.0].iter().zip(arguments) {
                        link(callee.of(*parameter), locations.of(*argument));
                    }
                    for (returned, result) in (callee.results..).zip(results) {
                        link(locations.of(*result), Some(returned));
                    }
                }
                Stmt::Return(values) => (locations.results..)
                    .zip(values)
                    .for_each(|(result, value)| link(Some(result), locations.of(*value))),
                _ => {
                    let written = locations.written(stmt);
                    locations.each_read(stmt, |read| link(written, Some(read)));
                }
            }
            true
        });
    }
    let mut is_live = vec![false; count];
    while let Some(location) = worklist.pop() {
        is_live[location] = true;
        worklist.extend(
            std::iter::successors(latest[location].take(), |index| sources[*index].1)
                .map(|index| sources[index].0),
        );
    }
    is_live
}

fn keep_where<T>(items: &mut Vec<T>, is_kept: impl Fn(usize) -> bool) {
    let mut positions = 0..;
    items.retain(|_| positions.next().is_some_and(&is_kept));
}

/// Returns whether a branch was removed.
fn sweep(program: &mut Program) -> bool {
    let mut count = program.arrays.len();
    let mut number = |function: &Function| {
        let vars = count + function.temps as usize;
        let locations = Locations { temps: count, vars, results: vars + function.vars.len() };
        count = locations.results + function.results.len();
        locations
    };
    let numbering = Vec::from_iter(program.functions.iter().map(&mut number));
    let parameters = Vec::from_iter(program.functions.iter().map(|function| function.parameters.clone()));
    let is_live = find_live(program, &numbering, &parameters, count);
    let is_passed =
        |id: usize, position: usize| numbering[id].of(parameters[id][position]).is_some_and(|at| is_live[at]);
    let is_returned = |id: usize, position: usize| is_live[numbering[id].results + position];
    let mut removed_branch = false;
    for (id, function) in program.functions.iter_mut().enumerate() {
        keep_where(&mut function.parameters, |position| is_passed(id, position));
        keep_where(&mut function.results, |position| is_returned(id, position));
        retain(&mut function.body, &mut |stmt| {
            match stmt {
                Stmt::Call { function: callee, arguments, results } => {
                    keep_where(arguments, |position| is_passed(callee.0, position));
                    keep_where(results, |position| is_returned(callee.0, position));
                }
                Stmt::Return(values) => keep_where(values, |position| is_returned(id, position)),
                _ => {}
            }
            let is_empty_branch =
                matches!(stmt, Stmt::If(..) | Stmt::Switch(..)) && stmt.blocks().all(does_nothing);
            removed_branch |= is_empty_branch;
            !is_empty_branch && numbering[id].written(stmt).is_none_or(|location| is_live[location])
        });
    }
    program
        .arrays
        .iter_mut()
        .zip(&is_live)
        .filter(|(_, is_live)| !**is_live)
        .for_each(|(array, _)| array.start.clear());
    removed_branch
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_rewrites, assert_unchanged};

    #[test]
    fn state_that_only_feeds_itself_is_removed() {
        assert_rewrites(
            remove,
            "
            array @unread: Int[1] State
            array @winner: Int[1] Result
            fn @main()
              i0 = ask 0
              i1 = @unread[0]
              i2 = Add i1, i0
              @unread[0] = i2
              @winner[0] = i0
            ",
            "
            array @unread: Int[0] State
            array @winner: Int[1] Result
            fn @main()
              i0 = ask 0
              @winner[0] = i0
            ",
        );
    }

    #[test]
    fn an_emptied_branch_is_removed_with_its_condition() {
        assert_rewrites(
            remove,
            "
            fn @main()
              i0 = ask 0
              i1 = Lt i0, 3
              var v0 = 0
              if i1
                v0 = 1
            ",
            "
            fn @main()
              i0 = ask 0
            ",
        );
    }

    #[test]
    fn unused_draws_and_the_state_that_they_read_are_kept() {
        assert_unchanged(
            remove,
            "
            array @weights: Num[2] State = 1.0, 1.0
            fn @main()
              @weights[0] = 3.0
              i0 = draw from @weights
              i1 = draw below 6
            ",
        );
    }

    #[test]
    fn unused_parameters_and_results_are_not_passed() {
        assert_rewrites(
            remove,
            "
            fn @main()
              i0 = ask 0
              i1 = Add i0, 1
              call @second(i1, i0) -> i2, i3
              trace 0(i3)
            fn @second(i0, i1) -> Int, Int
              return i0, i1
            ",
            "
            fn @main()
              i0 = ask 0
              call @second(i0) -> i3
              trace 0(i3)
            fn @second(i1) -> Int
              return i1
            ",
        );
    }
}

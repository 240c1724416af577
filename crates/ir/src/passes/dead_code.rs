//! Removes code and state that no result depends on, so that a scenario pays nothing for features that it
//! does not use.

use super::rewrite::{does_nothing, retain};
use crate::*;

pub fn remove(program: &mut Program) {
    // Removing a branch can make its condition dead, which can empty another branch.
    for _ in 0..3 {
        if !sweep(program) {
            break;
        }
    }
}

/// Where one function's temps and variables begin in the numbering of storage locations. Arrays are numbered
/// first.
#[derive(Clone, Copy)]
struct Locations {
    temps: usize,
    vars: usize,
}

impl Locations {
    /// Returns the location that a statement writes, or `None` if the statement must be kept for another
    /// effect.
    fn written(self, stmt: &Stmt) -> Option<usize> {
        match stmt {
            Stmt::Let(Val::Temp(id, _), op) if op.is_pure() => Some(self.temps + *id as usize),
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
        stmt.each_operand(|operand| {
            if let Val::Temp(id, _) = operand {
                visit(self.temps + *id as usize);
            }
        });
    }
}

/// Returns whether a branch was removed.
fn sweep(program: &mut Program) -> bool {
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
    let mut latest = vec![None; program.arrays.len()];
    let mut sources: Vec<(usize, Option<usize>)> = Vec::new();
    let mut numbering = Vec::new();
    for function in &mut program.functions {
        let locations = Locations { temps: latest.len(), vars: latest.len() + function.temps as usize };
        latest.resize(locations.vars + function.vars.len(), None);
        numbering.push(locations);
        retain(&mut function.body, &mut |stmt| {
            let written = locations.written(stmt);
            locations.each_read(stmt, |read| match written {
                Some(location) => {
                    let earlier = latest[location].replace(sources.len());
                    sources.push((read, earlier));
                }
                None => worklist.push(read),
            });
            true
        });
    }
    let mut is_live = vec![false; latest.len()];
    while let Some(location) = worklist.pop() {
        is_live[location] = true;
        worklist.extend(
            std::iter::successors(latest[location].take(), |index| sources[*index].1)
                .map(|index| sources[index].0),
        );
    }
    let mut removed_branch = false;
    for (function, locations) in program.functions.iter_mut().zip(numbering) {
        retain(&mut function.body, &mut |stmt| {
            let is_empty_branch =
                matches!(stmt, Stmt::If(..) | Stmt::Switch(..)) && stmt.blocks().all(does_nothing);
            removed_branch |= is_empty_branch;
            !is_empty_branch && locations.written(stmt).is_none_or(|location| is_live[location])
        });
    }
    program
        .arrays
        .iter_mut()
        .zip(is_live)
        .filter(|(_, is_live)| !is_live)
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
}

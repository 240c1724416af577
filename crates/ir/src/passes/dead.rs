//! Removes what no result depends on, state included, so that a feature that a scenario does not read
//! costs it nothing.

use super::rewrite::{does_nothing, retain};
use crate::*;

pub fn remove(program: &mut Program) {
    // Removing a branch can free its condition, and that another branch.
    for _ in 0..3 {
        if !sweep(program) {
            break;
        }
    }
}

/// Where one function's temps and variables begin, in a numbering of all that holds a value. The arrays
/// come first.
#[derive(Clone, Copy)]
struct Holders {
    temps: usize,
    vars: usize,
}

impl Holders {
    /// What a statement is there to write, unless it must stay anyway.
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

/// Whether it removed a branch.
fn sweep(program: &mut Program) -> bool {
    let for_host = |array: &Array| {
        matches!(array.purpose, Purpose::Result | Purpose::Shared | Purpose::Tally | Purpose::Input(_))
    };
    let mut waiting: Vec<usize> =
        (0..program.arrays.len()).filter(|id| for_host(&program.arrays[*id])).collect();
    // Each holder's latest source, and each source with the one before it.
    let (mut latest, mut sources) = (vec![None; program.arrays.len()], Vec::<(usize, Option<usize>)>::new());
    let mut numbering = Vec::new();
    for function in &mut program.functions {
        let holders = Holders { temps: latest.len(), vars: latest.len() + function.temps as usize };
        latest.resize(holders.vars + function.vars.len(), None);
        numbering.push(holders);
        retain(&mut function.body, &mut |stmt| {
            let written = holders.written(stmt);
            holders.each_read(stmt, |read| match written {
                Some(holder) => {
                    let earlier = latest[holder].replace(sources.len());
                    sources.push((read, earlier));
                }
                None => waiting.push(read),
            });
            true
        });
    }
    let mut is_live = vec![false; latest.len()];
    while let Some(holder) = waiting.pop() {
        is_live[holder] = true;
        waiting.extend(
            std::iter::successors(latest[holder].take(), |at| sources[*at].1).map(|at| sources[at].0),
        );
    }
    let mut removed_branch = false;
    for (function, holders) in program.functions.iter_mut().zip(numbering) {
        retain(&mut function.body, &mut |stmt| {
            let is_idle = matches!(stmt, Stmt::If(..) | Stmt::Switch(..)) && stmt.blocks().all(does_nothing);
            removed_branch |= is_idle;
            !is_idle && holders.written(stmt).is_none_or(|holder| is_live[holder])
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

//! Marks each arm of each branch with how often it ran in a rehearsal.

use rustc_hash::FxHashMap;

use super::rewrite::rewrite;
use crate::*;

/// A rehearsal is cut off after so many branches, which take a few milliseconds.
const BRANCHES: u32 = 40_000;

/// A guess may rest on the latest arms, which are hashed in so many bits each.
const BITS_OF_AN_ARM: u32 = 8;

#[derive(Clone, Default)]
struct Branch {
    runs: Vec<u32>,
    latest: usize,
    /// The misses of a guess that it goes as it did last time.
    changes: u32,
    /// Those of a guess that it goes as it did last time that it came after the same arms.
    novelties: u32,
}

/// Follows a copy of a program in which each arm asks the host whether to go on.
#[derive(Default)]
pub struct Census {
    branches: Vec<Branch>,
    /// Each arm's branch, and its number there.
    arms: Vec<(usize, usize)>,
    heard: u32,
    history: u64,
    sequels: FxHashMap<(usize, u64), usize>,
}

impl Census {
    /// The answer to an arm's question, which is below 0. Nothing for one of the program's own.
    pub fn hear(&mut self, question: i64) -> Option<i64> {
        let number = usize::try_from(!question).ok()?;
        let (id, arm) = *self.arms.get(number)?;
        let branch = &mut self.branches[id];
        let sequel = self.sequels.insert((id, self.history), arm).unwrap_or(branch.latest);
        branch.runs[arm] += 1;
        branch.changes += u32::from(std::mem::replace(&mut branch.latest, arm) != arm);
        branch.novelties += u32::from(sequel != arm);
        self.history = self.history << BITS_OF_AN_ARM ^ number as u64;
        self.heard += 1;
        Some((!self.is_complete()).into())
    }

    pub fn is_complete(&self) -> bool {
        self.heard >= BRANCHES
    }
}

fn is_branch(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::If(..) | Stmt::Switch(..))
}

pub fn measure(program: &mut Program, rehearse: impl FnOnce(Program, &mut Census)) {
    let (mut copy, mut census) = (program.clone(), Census::default());
    for function in &mut copy.functions {
        rewrite(function, &mut |mut stmt, out| {
            if is_branch(&stmt) {
                let arms = stmt.arms_mut();
                let branch = Branch { runs: vec![0; arms.len()], ..Branch::default() };
                for (at, arm) in arms.into_iter().enumerate() {
                    let (goes_on, question) = (out.function.temp(Ty::Int), !(census.arms.len() as i64));
                    let ask = Stmt::Let(goes_on, Op::Ask(question.into()));
                    arm.splice(0..0, [ask, Stmt::Require(goes_on, OUT_OF_RANGE)]);
                    census.arms.push((census.branches.len(), at));
                }
                census.branches.push(branch);
            }
            out.push(stmt);
        });
    }
    rehearse(copy, &mut census);
    let mut branches = census.branches.into_iter();
    for function in &mut program.functions {
        let mut is_rolled = vec![false; function.temps as usize];
        rewrite(function, &mut |mut stmt, out| {
            let mut reads_dice = false;
            stmt.each_operand(|value| {
                reads_dice |= matches!(*value, Val::Temp(id, _) if is_rolled[id as usize])
            });
            if let Stmt::Let(Val::Temp(id, _), op) = &stmt {
                is_rolled[*id as usize] = reads_dice || matches!(op, Op::Draw(_));
            }
            if is_branch(&stmt) {
                let Branch { runs, changes, novelties, .. } = branches.next().unwrap_or_default();
                let passes: u32 = runs.iter().sum();
                // The best of three guesses, of which the last is that it takes its commonest arm.
                let surprises = changes.min(novelties).min(passes - runs.iter().max().unwrap_or(&0));
                // What follows from the state can often be told from a longer history.
                let surprises = if reads_dice { surprises } else { surprises / 2 };
                for (arm, runs) in stmt.arms_mut().into_iter().zip(runs) {
                    arm.insert(0, Stmt::Traffic(Traffic { runs, passes, surprises }));
                }
            }
            out.push(stmt);
        });
    }
}

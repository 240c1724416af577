//! Annotates each arm of each branch with how often it ran in the profiling run.

use rustc_hash::FxHashMap;

use super::rewrite::rewrite;
use crate::*;

/// The profiling run stops after this many branches, which take a few milliseconds.
const MAX_BRANCHES: u32 = 40_000;

/// Each arm that is taken shifts the branch history by this many bits.
const HISTORY_BITS_PER_ARM: u32 = 8;

#[derive(Clone, Default)]
struct Branch {
    runs: Vec<u32>,
    last_arm: usize,
    /// The misses of a predictor that expects the same arm as last time.
    last_arm_misses: u32,
    /// The misses of a predictor that expects the arm that last followed the same history.
    history_misses: u32,
}

/// Collects the profile from an instrumented copy of a program, in which each arm asks the host whether to
/// continue.
#[derive(Default)]
pub struct Profiler {
    branches: Vec<Branch>,
    /// For each arm, the index of its branch and its index within that branch.
    arms: Vec<(usize, usize)>,
    recorded: u32,
    history: u64,
    predictions: FxHashMap<(usize, u64), usize>,
}

impl Profiler {
    /// Records that an arm was taken, and returns whether to continue. Arms ask negative questions, so this
    /// returns `None` for any other question, which belongs to the program itself.
    pub fn record(&mut self, question: i64) -> Option<i64> {
        let number = usize::try_from(!question).ok()?;
        let (id, arm) = *self.arms.get(number)?;
        let branch = &mut self.branches[id];
        let predicted = self.predictions.insert((id, self.history), arm).unwrap_or(branch.last_arm);
        branch.runs[arm] += 1;
        branch.last_arm_misses += u32::from(std::mem::replace(&mut branch.last_arm, arm) != arm);
        branch.history_misses += u32::from(predicted != arm);
        self.history = self.history << HISTORY_BITS_PER_ARM ^ number as u64;
        self.recorded += 1;
        Some((!self.is_complete()).into())
    }

    pub fn is_complete(&self) -> bool {
        self.recorded >= MAX_BRANCHES
    }
}

fn is_branch(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::If(..) | Stmt::Switch(..))
}

pub fn measure(program: &mut Program, run: impl FnOnce(Program, &mut Profiler)) {
    let mut instrumented = program.clone();
    let mut profiler = Profiler::default();
    for function in &mut instrumented.functions {
        rewrite(function, &mut |mut stmt, out| {
            if is_branch(&stmt) {
                let arms = stmt.arms_mut();
                let branch = Branch { runs: vec![0; arms.len()], ..Branch::default() };
                for (index, arm) in arms.into_iter().enumerate() {
                    let continues = out.function.temp(Ty::Int);
                    let question = !(profiler.arms.len() as i64);
                    let ask = Stmt::Let(continues, Op::Ask(question.into()));
                    arm.splice(0..0, [ask, Stmt::Require(continues, ASSUMPTION_FAILED)]);
                    profiler.arms.push((profiler.branches.len(), index));
                }
                profiler.branches.push(branch);
            }
            out.push(stmt);
        });
    }
    run(instrumented, &mut profiler);
    let mut branches = profiler.branches.into_iter();
    for function in &mut program.functions {
        let mut is_random = vec![false; function.temps as usize];
        let mut holds_draw = vec![false; function.vars.len()];
        rewrite(function, &mut |mut stmt, out| {
            let mut reads_draw = false;
            stmt.each_operand(|value| {
                reads_draw |= matches!(*value, Val::Temp(id, _) if is_random[id as usize])
            });
            match &stmt {
                Stmt::Let(Val::Temp(id, _), Op::Get(var)) => is_random[*id as usize] = holds_draw[var.0],
                Stmt::Let(Val::Temp(id, _), op) => {
                    is_random[*id as usize] = reads_draw || matches!(op, Op::Draw(_))
                }
                Stmt::Declare(var, _) | Stmt::Set(var, _) => holds_draw[var.0] |= reads_draw,
                _ => {}
            }
            if is_branch(&stmt) {
                let Branch { runs, last_arm_misses, history_misses, .. } =
                    branches.next().unwrap_or_default();
                let branch_runs: u32 = runs.iter().sum();
                // Take the best of three predictors. The third always expects the most frequent arm.
                let mispredictions =
                    last_arm_misses.min(history_misses).min(branch_runs - runs.iter().max().unwrap_or(&0));
                // A real processor has a longer history, which often predicts a branch that does not depend
                // on a draw.
                let mispredictions = if reads_draw { mispredictions } else { mispredictions / 2 };
                for (arm, runs) in stmt.arms_mut().into_iter().zip(runs) {
                    arm.insert(0, Stmt::Profile(ArmProfile { runs, branch_runs, mispredictions }));
                }
            }
            out.push(stmt);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::profiling;
    use crate::passes::testing::{assert_rewrites, assert_unchanged};

    fn profile(program: &mut Program) {
        measure(program, |instrumented, profiler| profiling::run(instrumented, profiler, &|_, _, _| 1));
    }

    /// The run has 64 battles, and the host always answers 1.
    #[test]
    fn each_arm_gets_its_count() {
        assert_rewrites(
            profile,
            "
            fn @main()
              i0 = ask 0
              switch i0
              case 0
                trace 0()
              case 1
              stop 2
            ",
            "
            fn @main()
              i0 = ask 0
              switch i0
              case 0
                profile 0 of 64, 0 mispredicted
                trace 0()
              case 1
                profile 64 of 64, 0 mispredicted
              stop 2
            ",
        );
    }

    /// The history predictor misses branches 1, 4, 5, 8 and 9, and has then seen every history. Its five misses
    /// are halved because the branch does not depend on a draw.
    #[test]
    fn a_regular_pattern_is_predicted_from_its_history() {
        assert_rewrites(
            profile,
            "
            fn @main()
              carried v0 = 0
              loop 0
                i0 = v0
                i1 = Add i0, 1
                v0 = i1
                i2 = Le 4, i1
                if i2
                  stop 2
            ",
            "
            fn @main()
              carried v0 = 0
              loop 0
                i0 = v0
                i1 = Add i0, 1
                v0 = i1
                i2 = Le 4, i1
                if i2
                  profile 64 of 256, 2 mispredicted
                  stop 2
                else
                  profile 192 of 256, 2 mispredicted
            ",
        );
    }

    /// The first battle runs 40,000 branches, and each of the other 63 is stopped at its first.
    #[test]
    fn an_endless_battle_is_cut_short_but_keeps_its_code() {
        assert_rewrites(
            profile,
            "
            fn @main()
              i0 = draw chance 1.0
              if i0
                trace 0()
            ",
            "
            fn @main()
              i0 = draw chance 1.0
              if i0
                profile 40063 of 40063, 0 mispredicted
                trace 0()
              else
                profile 0 of 40063, 0 mispredicted
            ",
        );
    }

    #[test]
    fn checks_and_selects_are_not_branches() {
        assert_unchanged(
            profile,
            "
            fn @main()
              i0 = draw chance 0.5
              i1 = select i0, 2, 3
              require i1 else stop 3
              stop 2
            ",
        );
    }
}

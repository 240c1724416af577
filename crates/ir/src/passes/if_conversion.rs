//! If-conversion: runs both arms of a branch and selects the results, where the profile shows that this is
//! cheaper. Most branches in a fight are random, and one misprediction costs as much as many instructions.

use super::rewrite::{Out, does_nothing};
use crate::*;

/// All costs are rough numbers of instructions.
const BRANCH_COST: f64 = 2.0;
/// The cost of computing whether an arm is taken.
const PREDICATE_COST: f64 = 2.0;
const DRAW_COST: f64 = 8.0;
const MISPREDICTION_COST: f64 = 140.0;

pub fn convert_branches(program: &mut Program) {
    for function in &mut program.functions {
        let body = std::mem::take(&mut function.body);
        function.body = Out::collect(function, |out| emit_block(body, None, out));
    }
}

/// Returns the cost of a statement as it is and when predicated, or `None` if it cannot be predicated.
fn cost(stmt: &Stmt) -> Option<[f64; 2]> {
    Some(match stmt {
        Stmt::Let(
            _,
            Op::Binary(Binary::Mod | Binary::Deposit | Binary::Pow | Binary::External, ..)
            | Op::Ask(_)
            | Op::Draw(Draw::ChooseFrom(_)),
        ) => {
            return None;
        }
        Stmt::Let(_, Op::Draw(Draw::Choose(weights))) => {
            [DRAW_COST, DRAW_COST + 3.0].map(|draw| draw + 4.0 * weights.len() as f64)
        }
        Stmt::Let(_, Op::DrawIf(_, Draw::Choose(weights))) => [DRAW_COST + 4.0 * weights.len() as f64; 2],
        Stmt::Let(_, Op::Draw(_)) => [DRAW_COST, DRAW_COST + 3.0],
        Stmt::Let(_, Op::DrawIf(..)) => [DRAW_COST; 2],
        Stmt::Let(_, Op::Get(_)) | Stmt::Declare(..) | Stmt::Profile(_) => [0.0; 2],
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

/// What a branch and the branches directly within it would cost in each form. Every cost is counted from that
/// of the code as it stands, so one below 0 is a gain.
struct BranchCosts {
    arms: [ArmCosts; 2],
    profile: ArmProfile,
}

struct ArmCosts {
    runs: u32,
    is_empty: bool,
    /// The sum of `cost` over its statements other than branches.
    straight: Option<[f64; 2]>,
    branches: Vec<BranchCosts>,
    /// The cost of its branches in their best forms, if it stays behind a branch of its own.
    best: f64,
}

impl ArmCosts {
    fn new(arm: &Block) -> ArmCosts {
        let mut straight = Some([0.0; 2]);
        let mut branches = Vec::new();
        for stmt in arm {
            match stmt {
                Stmt::If(_, then, otherwise) => branches.push(BranchCosts::new(then, otherwise)),
                _ => straight = straight.zip(cost(stmt)).map(|(sum, one)| [sum[0] + one[0], sum[1] + one[1]]),
            }
        }
        let best = branches.iter().map(|branch| branch.kept().min(branch.converted_alone())).sum();
        ArmCosts { runs: ArmProfile::of(arm).runs, is_empty: does_nothing(arm), straight, branches, best }
    }

    /// The cost of running it in all of `runs` runs.
    fn predicated(&self, runs: u32) -> f64 {
        self.straight.map_or(f64::INFINITY, |[plain, predicated]| {
            f64::from(runs) * predicated - f64::from(self.runs) * plain
                + self.branches.iter().map(|branch| branch.converted(runs)).sum::<f64>()
        })
    }
}

impl BranchCosts {
    fn new(then: &Block, otherwise: &Block) -> BranchCosts {
        BranchCosts { arms: [then, otherwise].map(ArmCosts::new), profile: ArmProfile::of(then) }
    }

    fn kept(&self) -> f64 {
        self.arms[0].best + self.arms[1].best
    }

    fn converted_alone(&self) -> f64 {
        self.converted(self.profile.branch_runs)
    }

    /// The cost of converting it within code that runs `runs` times.
    fn converted(&self, runs: u32) -> f64 {
        let arms = self.arms.iter().filter(|arm| !arm.is_empty);
        let arm_cost = |arm: &ArmCosts| {
            f64::from(runs) * PREDICATE_COST + arm.predicated(runs).min(self.guarded(arm, runs))
        };
        arms.map(arm_cost).sum::<f64>()
            - f64::from(self.profile.branch_runs) * BRANCH_COST
            - f64::from(self.profile.mispredictions) * MISPREDICTION_COST
    }

    /// How often a branch around one arm would be mispredicted in `runs` runs. It follows a pattern somewhat less
    /// than this one does.
    fn guard_mispredictions(&self, arm: &ArmCosts, runs: u32) -> f64 {
        let unguessed = |all: u32| f64::from(arm.runs.min(all.saturating_sub(arm.runs)));
        let share = f64::from(self.profile.mispredictions) / unguessed(self.profile.branch_runs).max(1.0);
        unguessed(runs) * share.clamp(0.5, 1.0)
    }

    fn guarded(&self, arm: &ArmCosts, runs: u32) -> f64 {
        f64::from(runs) * BRANCH_COST + self.guard_mispredictions(arm, runs) * MISPREDICTION_COST + arm.best
    }
}

/// Emits a block with each branch in its best form. `costs` has those of its own branches, if they are known.
fn emit_block(block: Block, costs: Option<&ArmCosts>, out: &mut Out) {
    let mut known = costs.iter().flat_map(|costs| &costs.branches);
    for mut stmt in block {
        if let Stmt::If(condition, then, otherwise) = stmt {
            match known.next() {
                Some(costs) => emit_branch(condition, [then, otherwise], costs, out),
                None => {
                    let costs = BranchCosts::new(&then, &otherwise);
                    emit_branch(condition, [then, otherwise], &costs, out)
                }
            }
        } else {
            stmt.each_block(|inner| *inner = out.nested(|out| emit_block(std::mem::take(inner), None, out)));
            out.push(stmt);
        }
    }
}

fn emit_branch(condition: Val, [then, otherwise]: [Block; 2], costs: &BranchCosts, out: &mut Out) {
    if costs.converted_alone() < costs.kept() {
        return convert(Val::Int(1), condition, [then, otherwise], costs, costs.profile.branch_runs, out);
    }
    let then = out.nested(|out| emit_block(then, Some(&costs.arms[0]), out));
    let otherwise = out.nested(|out| emit_block(otherwise, Some(&costs.arms[1]), out));
    out.push(Stmt::If(condition, then, otherwise));
}

/// Emits a converted branch that has an effect only if `enclosing` is 1. `enclosing` must be 0 or 1.
fn convert(enclosing: Val, condition: Val, arms: [Block; 2], costs: &BranchCosts, runs: u32, out: &mut Out) {
    let arms = arms.into_iter().zip([Binary::Ne, Binary::Eq]).zip(&costs.arms);
    for ((mut arm, test), arm_costs) in arms.filter(|(_, arm_costs)| !arm_costs.is_empty) {
        let holds = out.int(test, condition, 0);
        let is_taken = if enclosing == Val::Int(1) { holds } else { out.int(Binary::And, enclosing, holds) };
        if arm_costs.predicated(runs) <= costs.guarded(arm_costs, runs) {
            let mut branches = arm_costs.branches.iter();
            for stmt in arm {
                match stmt {
                    Stmt::If(inner, then, otherwise) => {
                        let costs = branches.next().expect("each branch of the arm has its costs");
                        convert(is_taken, inner, [then, otherwise], costs, runs, out)
                    }
                    other => predicate(other, is_taken, out),
                }
            }
            continue;
        }
        let mispredictions = costs.guard_mispredictions(arm_costs, runs) as u32;
        let profile =
            |arm_runs| Stmt::Profile(ArmProfile { runs: arm_runs, branch_runs: runs, mispredictions });
        let taken = arm_costs.runs.min(runs);
        arm.retain(|stmt| !matches!(stmt, Stmt::Profile(_)));
        arm.insert(0, profile(taken));
        let arm = out.nested(|out| emit_block(arm, Some(arm_costs), out));
        out.push(Stmt::If(is_taken, arm, vec![profile(runs - taken)]));
    }
}

/// Makes a statement that is not a branch do nothing unless `condition` is 1.
fn predicate(stmt: Stmt, condition: Val, out: &mut Out) {
    let choose = |out: &mut Out, new: Val, old: Val| out.compute(new.ty(), Op::Select(condition, new, old));
    let predicated = match stmt {
        Stmt::Profile(_) => return,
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_rewrites, assert_unchanged};

    #[test]
    fn an_unpredictable_store_becomes_a_select() {
        assert_rewrites(
            convert_branches,
            "
            array @hp: Int[1] Result = 9
            fn @main()
              i0 = draw chance 0.5
              if i0
                profile 50 of 100, 50 mispredicted
                @hp[0] = 1
              else
                profile 50 of 100, 50 mispredicted
            ",
            "
            array @hp: Int[1] Result = 9
            fn @main()
              i0 = draw chance 0.5
              i1 = Ne i0, 0
              i2 = @hp[0]
              i3 = select i1, 1, i2
              @hp[0] = i3
            ",
        );
    }

    #[test]
    fn draws_tallies_and_checks_have_no_effect_unless_their_arm_is_taken() {
        assert_rewrites(
            convert_branches,
            "
            array @damage: Int[1] Tally
            fn @main()
              i0 = draw chance 0.5
              if i0
                profile 50 of 100, 50 mispredicted
                i1 = draw below 6
                @damage[0] += i1
                require i1 else stop 2
              else
                profile 50 of 100, 50 mispredicted
            ",
            "
            array @damage: Int[1] Tally
            fn @main()
              i0 = draw chance 0.5
              i2 = Ne i0, 0
              i1 = draw below 6 if i2
              i3 = select i2, i1, 0
              @damage[0] += i3
              i4 = select i2, i1, 1
              require i4 else stop 2
            ",
        );
    }

    #[test]
    fn a_predictable_branch_is_kept() {
        assert_unchanged(
            convert_branches,
            "
            array @hp: Int[1] Result = 9
            fn @main()
              i0 = draw chance 0.5
              if i0
                profile 50 of 100, 0 mispredicted
                @hp[0] = 1
              else
                profile 50 of 100, 0 mispredicted
            ",
        );
    }

    #[test]
    fn a_branch_around_a_trace_is_kept() {
        assert_unchanged(
            convert_branches,
            "
            fn @main()
              i0 = draw chance 0.5
              if i0
                profile 50 of 100, 50 mispredicted
                trace 0()
              else
                profile 50 of 100, 50 mispredicted
            ",
        );
    }
}

//! Definite assignment: checks that each temp is assigned on every path to each read of it.
//!
//! A temp is assigned only once, so the sets of assigned temps form a tree, in which each assignment adds a
//! child to the current set. Where paths join, the temps assigned on both are those of the lowest common
//! ancestor. A loop needs no second visit, since going round it can only assign more. With skip pointers
//! each read and each join takes logarithmic time.

use rustc_hash::FxHashMap;

use super::ensure;
use crate::*;

/// A set of assigned temps, as an index into `Tree`.
#[derive(Clone, Copy, PartialEq)]
struct Set(usize);

const EMPTY: Set = Set(0);

#[derive(Clone, Copy)]
struct Node {
    depth: usize,
    parent: Set,
    /// An ancestor whose depth depends only on this node's depth, as in a skew-binary list (Myers, 1983).
    skip: Set,
}

struct Tree(Vec<Node>);

impl Tree {
    fn node(&self, set: Set) -> Node {
        self.0[set.0]
    }

    fn add_child(&mut self, parent: Set) -> Set {
        let near = self.node(parent);
        let middle = self.node(near.skip);
        let far = self.node(middle.skip);
        let skip = if near.depth - middle.depth == middle.depth - far.depth { middle.skip } else { parent };
        self.0.push(Node { depth: near.depth + 1, parent, skip });
        Set(self.0.len() - 1)
    }

    /// Returns the ancestor of `set` that is as deep as `other`, or `set` itself if it is no deeper.
    fn rise_to(&self, mut set: Set, other: Set) -> Set {
        let target = self.node(other).depth;
        while self.node(set).depth > target {
            let Node { parent, skip, .. } = self.node(set);
            set = if self.node(skip).depth >= target { skip } else { parent };
        }
        set
    }

    /// Returns the temps that are assigned on both of two paths. `None` stands for an unreachable path.
    fn join(&self, first: Option<Set>, second: Option<Set>) -> Option<Set> {
        let (Some(first), Some(second)) = (first, second) else { return first.or(second) };
        let mut sets = [self.rise_to(first, second), self.rise_to(second, first)];
        while sets[0] != sets[1] {
            let [a, b] = sets.map(|set| self.node(set));
            sets = if a.skip == b.skip { [a.parent, b.parent] } else { [a.skip, b.skip] };
        }
        Some(sets[0])
    }
}

pub fn verify(function: &Function) -> Result<(), String> {
    let mut checker = Checker {
        tree: Tree(vec![Node { depth: 0, parent: EMPTY, skip: EMPTY }]),
        assignments: vec![None; function.temps as usize],
        labels: FxHashMap::default(),
    };
    let assigned = checker.assign(&function.parameters, Some(EMPTY))?;
    // The body is cloned because `each_operand` is written for passes, and needs mutable access.
    checker.block(&mut function.body.clone(), assigned).map(drop)
}

/// Each method takes the temps that are assigned before some code, and returns those assigned after it.
/// `None` means that the point is unreachable.
struct Checker {
    tree: Tree,
    /// For each temp whose assignment has been seen, its type and the set that the assignment made.
    assignments: Vec<Option<(Ty, Set)>>,
    /// For each label in scope, the temps that are assigned at all the jumps to it so far.
    labels: FxHashMap<Label, Option<Set>>,
}

impl Checker {
    fn assign(&mut self, temps: &[Val], before: Option<Set>) -> Result<Option<Set>, String> {
        let mut set = before.unwrap_or(EMPTY);
        for temp in temps {
            let Val::Temp(id, ty) = *temp else { return Err("a constant is assigned".into()) };
            set = self.tree.add_child(set);
            let assignment = self.assignments.get_mut(id as usize).ok_or("a temp is not declared")?;
            ensure(assignment.replace((ty, set)).is_none(), "a temp is assigned twice")?;
        }
        Ok(before.map(|_| set))
    }

    /// Unreachable code may still be translated, so there a temp must at least be assigned earlier in the text.
    fn can_read(&self, operand: Val, assigned: Option<Set>) -> bool {
        let Val::Temp(id, ty) = operand else { return true };
        let Some(&Some((assigned_ty, origin))) = self.assignments.get(id as usize) else { return false };
        assigned_ty == ty && assigned.is_none_or(|set| self.tree.rise_to(set, origin) == origin)
    }

    fn block(&mut self, block: &mut Block, before: Option<Set>) -> Result<Option<Set>, String> {
        block.iter_mut().try_fold(before, |assigned, stmt| self.statement(stmt, assigned))
    }

    fn statement(&mut self, stmt: &mut Stmt, before: Option<Set>) -> Result<Option<Set>, String> {
        let mut can_read = true;
        stmt.each_operand(|operand| can_read &= self.can_read(*operand, before));
        ensure(can_read, "a temp is read that was not assigned on every path")?;
        match stmt {
            Stmt::Let(result, _) => self.assign(&[*result], before),
            Stmt::Call { results, .. } => self.assign(results, before),
            Stmt::If(..) | Stmt::Switch(..) => stmt.arms_mut().into_iter().try_fold(None, |after, arm| {
                let after_arm = self.block(arm, before)?;
                Ok(self.tree.join(after, after_arm))
            }),
            Stmt::Labeled(body, arms) => {
                arms.iter().try_for_each(|(label, _)| self.declare(*label))?;
                let mut after = self.block(body, before)?;
                let arrivals: Vec<_> =
                    arms.iter().map(|(label, _)| self.labels.remove(label).flatten()).collect();
                for ((_, arm), arrival) in arms.iter_mut().zip(arrivals) {
                    let after_arm = self.block(arm, arrival)?;
                    after = self.tree.join(after, after_arm);
                }
                Ok(after)
            }
            Stmt::Loop(label, body) => {
                self.declare(*label)?;
                self.block(body, before)?;
                self.labels.remove(label);
                Ok(None)
            }
            Stmt::Jump(label) => {
                let arrival = self.labels.get_mut(label).ok_or("a jump is outside its label's statement")?;
                *arrival = self.tree.join(*arrival, before);
                Ok(None)
            }
            Stmt::Return(_) | Stmt::Stop(_) => Ok(None),
            _ => Ok(before),
        }
    }

    fn declare(&mut self, label: Label) -> Result<(), String> {
        ensure(self.labels.insert(label, None).is_none(), "a label is declared within itself")
    }
}

#[cfg(test)]
mod tests {
    use crate::Layout;
    use crate::text::parser::parse;

    /// Verifies a function with the parameter `i0`. The lines of its body are separated by `|`.
    fn verify_body(body: &str) -> Result<(), String> {
        let program = parse(&format!("fn @f(i0)\n {}", body.replace('|', "\n ")));
        crate::verify::verify(&program, &Layout::new(&program))
    }

    fn assert_refused(body: &str, expected: &str) {
        let outcome = verify_body(body);
        assert!(outcome.as_ref().is_err_and(|message| message.contains(expected)), "{body}: {outcome:?}");
    }

    #[test]
    fn a_temp_that_some_path_does_not_assign_is_refused() {
        for body in [
            "if i0|  i1 = ask 0|trace 0(i1)",
            "if i0|  i1 = ask 0|else|  trace 0(i1)",
            "switch i0|case 0|  i1 = ask 0|case 1|  stop 2|case 2|trace 0(i1)",
            "labeled|  if i0|    jump 0|  i1 = ask 0|label 0|trace 0(i1)",
            "labeled|  if i0|    jump 0|  i1 = ask 0|  jump 0|label 0|  trace 0(i1)",
            "labeled|  if i0|    jump 0|label 0|  i1 = ask 0|trace 0(i1)",
            "labeled|  loop 1|    if i0|      jump 0|    i1 = ask 0|label 0|trace 0(i1)",
            "labeled|  jump 0|  i1 = ask 0|label 0|trace 0(i1)",
        ] {
            assert_refused(body, "not assigned on every path");
        }
    }

    #[test]
    fn a_temp_may_be_read_outside_its_block_if_every_path_assigns_it() {
        for body in [
            "if i0|  i1 = ask 0|else|  stop 2|trace 0(i1)",
            "switch i0|case 0|  return|case 1|  i1 = ask 0|trace 0(i1)",
            "labeled|  i1 = ask 0|  if i0|    jump 0|  i2 = ask 0|label 0|  trace 0(i1)|trace 0(i1)",
            "labeled|  loop 1|    i1 = ask 0|    if i1|      jump 0|label 0|trace 0(i1)",
            "labeled|  i1 = ask 0|label 0|  trace 0(i1)|trace 0(i1)",
        ] {
            assert_eq!(verify_body(body), Ok(()), "{body}");
        }
    }

    #[test]
    fn long_paths_keep_exactly_the_temps_from_before_they_parted() {
        let assign = |first: usize, count: usize, indent: &str| -> String {
            (first..first + count).map(|id| format!("{indent}i{id} = ask 0|")).collect()
        };
        for shared in 1..20 {
            for (left, right) in [(1, 1), (1, 17), (8, 7), (16, 16), (31, 3)] {
                let [before, then, otherwise] =
                    [assign(1, shared, ""), assign(100, left, "  "), assign(200, right, "  ")];
                let read = |id: usize| format!("{before}if i0|{then}else|{otherwise}trace 0(i{id})");
                assert_eq!(verify_body(&read(shared)), Ok(()));
                assert_refused(&read(100), "not assigned on every path");
                assert_refused(&read(200), "not assigned on every path");
            }
        }
    }

    #[test]
    fn second_assignments_and_stray_jumps_are_refused() {
        assert_refused("i0 = ask 0", "assigned twice");
        assert_refused("labeled|  jump 0|label 0|jump 0", "outside its label");
        assert_refused("labeled|  jump 0|label 0|  jump 1|label 1", "outside its label");
        assert_refused("loop 0|  loop 0", "within itself");
    }
}

//! What must hold of a program before it becomes machine code. `engine::native::Code::run` argues from it.
//!
//! The rules cover what touches memory or the stack. Any other operation only makes a number from numbers,
//! and no number is ever used as an address, so a new one needs no rule here.

use skirmish_base::limits;

use super::*;

/// A cell's offset in bytes has to fit 31 bits.
const MOST_WORDS: usize = 1 << 28;

fn demand(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.to_owned()) }
}

/// The error says what is amiss, and where.
pub fn verify(program: &Program, layout: &Layout) -> Result<(), String> {
    let words = layout.start.len();
    demand((Layout::DICE.end..=MOST_WORDS).contains(&words), "its memory is too large to address")?;
    for (id, Array { name, start, .. }) in program.arrays.iter().enumerate() {
        let cells = layout.of(ArrayId(id));
        let fits = cells.len() == start.len() && Layout::DICE.end <= cells.start && cells.end <= words;
        demand(start.is_empty() || start.len().is_power_of_two(), "no mask fits its length")
            .and(demand(fits, "it lies outside the memory"))
            .map_err(|fault| format!("in the array {name}, {fault}"))?;
    }
    for entry in &program.entries {
        let function = program.functions.get(entry.0).ok_or("an entry is no function")?;
        demand(
            function.parameters.is_empty() && function.results.is_empty(),
            "an entry takes or gives values",
        )?;
    }
    program.functions.iter().try_for_each(|function| {
        let mut verifier = Verifier { program, function, temps: vec![None; function.temps as usize] };
        // Operands are listed for passes, which change them.
        (verifier.assign(&function.parameters).and_then(|()| verifier.block(&mut function.body.clone())))
            .map_err(|fault| format!("in the function {}, {fault}", function.name))
    })
}

/// `frames` has the bytes of stack that a call of each function takes. Only a function that can lead back to
/// itself is open more than once, and then once more for each step of `limits::TRIGGER_DEPTH`.
pub fn verify_stack(program: &Program, frames: &[usize]) -> Result<(), String> {
    let mut calls = Vec::new();
    for (caller, function) in program.functions.iter().enumerate() {
        walk(&function.body, &mut |stmt| {
            if let Stmt::Call { function, .. } = stmt {
                calls.push((caller, function.0));
            }
        });
    }
    let below = after_a_cycle(frames.len(), calls.iter().copied());
    let above = after_a_cycle(frames.len(), calls.iter().map(|&(caller, callee)| (callee, caller)));
    let recursive = (0..frames.len()).filter(|id| below[*id] && above[*id]);
    let repeated: usize = recursive.map(|id| frames[id]).sum();
    let deepest = frames.iter().sum::<usize>() + repeated * limits::TRIGGER_DEPTH as usize;
    demand(deepest <= limits::NESTED_BYTES, "its calls within calls could outgrow the stack")
}

/// For each node, whether some cycle leads to it.
fn after_a_cycle(nodes: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<bool> {
    let (mut onward, mut ways_in) = (vec![Vec::new(); nodes], vec![0; nodes]);
    for (from, to) in edges {
        onward[from].push(to);
        ways_in[to] += 1;
    }
    let mut free: Vec<_> = (0..nodes).filter(|node| ways_in[*node] == 0).collect();
    while let Some(node) = free.pop() {
        for &next in &onward[node] {
            ways_in[next] -= 1;
            free.extend((ways_in[next] == 0).then_some(next));
        }
    }
    ways_in.into_iter().map(|ways| ways > 0).collect()
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
    /// The type of each that has been assigned.
    temps: Vec<Option<Ty>>,
}

fn types(values: &[Val]) -> Vec<Ty> {
    values.iter().map(|value| value.ty()).collect()
}

impl Verifier<'_> {
    fn assign(&mut self, temps: &[Val]) -> Result<(), String> {
        for temp in temps {
            let Val::Temp(id, ty) = *temp else { return Err("a constant is assigned".into()) };
            *self.temps.get_mut(id as usize).ok_or("a temp is not declared")? = Some(ty);
        }
        Ok(())
    }

    /// The index may be any integer, constant or not, since it is masked.
    fn cell(&self, array: ArrayId, index: Val, ty: Ty) -> Result<&Array, String> {
        let array = self.program.arrays.get(array.0).ok_or("an array is not declared")?;
        demand(!array.start.is_empty(), "an array is used that a pass has emptied")?;
        demand(index.ty() == Ty::Int, "an index is not an integer")?;
        demand(array.ty == ty, "a cell is used as another type").map(|()| array)
    }

    fn var(&self, var: Var, ty: Ty) -> Result<(), String> {
        demand(self.function.vars.get(var.0).is_some_and(|own| own.ty == ty), "a variable is not declared so")
    }

    fn op(&self, op: &Op, ty: Ty) -> Result<(), String> {
        match *op {
            Op::Load(array, index) => self.cell(array, index, ty).map(drop),
            Op::Draw(Draw::ChooseFrom(array)) | Op::DrawIf(_, Draw::ChooseFrom(array)) => {
                self.cell(array, Val::Int(0), Ty::Num).map(drop)
            }
            Op::Get(var) => self.var(var, ty),
            Op::Ask(question) => {
                demand([question.ty(), ty] == [Ty::Int; 2], "the host is asked for no integer")
            }
            Op::Binary(op, a, b) => {
                let gives = if op.compares() { Ty::Int } else { a.ty() };
                demand(a.ty() == b.ty() && ty == gives, "an operation mixes types")
            }
            Op::Select(condition, a, b) => {
                demand(types(&[condition, a, b]) == [Ty::Int, ty, ty], "a select mixes types")
            }
            _ => Ok(()),
        }
    }

    fn statement(&mut self, stmt: &Stmt) -> Result<(), String> {
        match stmt {
            Stmt::Let(result, op) => self.op(op, result.ty()).and(self.assign(&[*result])),
            Stmt::Declare(var, value) | Stmt::Set(var, value) => self.var(*var, value.ty()),
            Stmt::Store(array, index, value) | Stmt::Tally(array, index, value) => {
                demand(self.cell(*array, *index, value.ty())?.purpose != Purpose::Table, "a table is written")
            }
            Stmt::Switch(index, arms) => {
                demand(index.ty() == Ty::Int && !arms.is_empty(), "a switch has no arm to take")
            }
            Stmt::Call { function, arguments, results } => {
                let callee = self.program.functions.get(function.0).ok_or("a call is of no function")?;
                let fits = types(arguments) == types(&callee.parameters) && types(results) == callee.results;
                demand(fits, "a call does not fit its function").and(self.assign(results))
            }
            Stmt::Return(values) => demand(types(values) == self.function.results, "a return does not fit"),
            _ => Ok(()),
        }
    }

    fn block(&mut self, block: &mut Block) -> Result<(), String> {
        for stmt in block {
            let mut are_assigned = true;
            stmt.each_operand(|operand| {
                if let Val::Temp(id, ty) = *operand {
                    are_assigned &= self.temps.get(id as usize) == Some(&Some(ty));
                }
            });
            demand(are_assigned, "a temp is read that was not assigned")?;
            self.statement(stmt)?;
            let mut verdict = Ok(());
            stmt.each_block(|inner| {
                if verdict.is_ok() {
                    verdict = self.block(inner);
                }
            });
            verdict?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STATE: ArrayId = ArrayId(0);
    const TABLE: ArrayId = ArrayId(1);
    const INT: Val = Val::Temp(0, Ty::Int);
    const NUM: Val = Val::Temp(1, Ty::Num);

    fn call(function: usize, arguments: &[Val], results: &[Val]) -> Stmt {
        Stmt::Call { function: FunctionId(function), arguments: arguments.into(), results: results.into() }
    }

    /// An entry with this body, and a function from an integer to a double.
    fn program(body: Block) -> Program {
        let array =
            |purpose| Array { name: "cells".into(), ty: Ty::Num, purpose, start: vec![Val::Num(0.0); 4] };
        let reader = Function {
            parameters: vec![INT],
            results: vec![Ty::Num],
            temps: 2,
            body: vec![Stmt::Let(NUM, Op::Load(TABLE, INT)), Stmt::Return(vec![NUM])],
            ..Function::default()
        };
        let mut program = Builder::default().finish(vec![FunctionId(0)]);
        program.arrays = vec![array(Purpose::State), array(Purpose::Table)];
        program.functions = vec![Function { temps: 2, body, ..Function::default() }, reader];
        program
    }

    fn fault(program: &Program) -> String {
        verify(program, &Layout::new(program)).err().unwrap_or_default()
    }

    #[test]
    fn a_bad_statement_is_refused_however_deep_it_lies() {
        let (zero, half) = (Val::Int(0), Val::Num(0.5));
        assert_eq!(fault(&program(vec![call(1, &[zero], &[NUM]), Stmt::Store(STATE, zero, NUM)])), "");
        for (stmt, expected) in [
            (Stmt::Store(ArrayId(2), zero, half), "an array is not declared"),
            (Stmt::Store(STATE, half, half), "an index is not an integer"),
            (Stmt::Tally(STATE, zero, zero), "another type"),
            (Stmt::Store(TABLE, zero, half), "a table is written"),
            (Stmt::Store(STATE, INT, half), "was not assigned"),
            (Stmt::Let(INT, Op::Load(STATE, zero)), "another type"),
            (Stmt::Let(INT, Op::Draw(Draw::ChooseFrom(ArrayId(2)))), "an array is not declared"),
            (Stmt::Let(INT, Op::Binary(Binary::Add, zero, half)), "mixes types"),
            (Stmt::Let(NUM, Op::Select(zero, half, zero)), "mixes types"),
            (Stmt::Let(NUM, Op::Ask(zero)), "no integer"),
            (Stmt::Let(Val::Temp(2, Ty::Int), Op::Ask(zero)), "a temp is not declared"),
            (Stmt::Set(Var(0), zero), "a variable is not declared"),
            (Stmt::Switch(zero, Vec::new()), "no arm"),
            (call(2, &[], &[]), "no function"),
            (call(1, &[], &[NUM]), "does not fit"),
            (call(1, &[half], &[NUM]), "does not fit"),
            (call(1, &[zero], &[INT]), "does not fit"),
            (Stmt::Return(vec![zero]), "does not fit"),
        ] {
            let found = fault(&program(vec![Stmt::Loop(Label(0), vec![Stmt::If(zero, vec![], vec![stmt])])]));
            assert!(found.contains(expected), "{found:?} should say {expected:?}");
        }
    }

    #[test]
    fn bad_arrays_and_entries_are_refused() {
        let changed = |change: fn(&mut Program)| {
            let mut program = program(Vec::new());
            change(&mut program);
            program
        };
        assert!(fault(&changed(|own| own.arrays[0].start.truncate(3))).contains("no mask fits"));
        assert!(fault(&changed(|own| own.arrays[1].start.clear())).contains("emptied"));
        assert!(fault(&changed(|own| own.entries.push(FunctionId(1)))).contains("takes or gives"));
        assert!(fault(&changed(|own| own.entries.push(FunctionId(2)))).contains("no function"));
        let smaller = Layout::new(&changed(|own| own.arrays[1].start.truncate(2)));
        assert!(verify(&program(Vec::new()), &smaller).unwrap_err().contains("outside the memory"));
    }

    #[test]
    fn only_a_frame_that_can_recur_counts_many_times() {
        let (plain, large) = (program(vec![call(1, &[Val::Int(0)], &[NUM])]), limits::STACK_BYTES / 100);
        assert_eq!(verify_stack(&plain, &[large, large]), Ok(()));
        assert!(verify_stack(&plain, &[16, limits::STACK_BYTES]).is_err());
        let recursive = program(vec![call(0, &[], &[]), call(1, &[Val::Int(0)], &[NUM])]);
        assert_eq!(verify_stack(&recursive, &[16, large]), Ok(()));
        assert!(verify_stack(&recursive, &[large, 16]).is_err());
    }
}

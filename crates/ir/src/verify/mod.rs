//! Checks a program before it becomes machine code. The safety arguments in `engine::native` rely
//! on these checks.
//!
//! They cover everything that touches memory or the stack. Any other operation only computes a number, and no
//! number is used as an address, so a new one needs no rule here.

mod assignment;

use skirmish_base::limits;

use super::*;

/// A cell's offset in bytes has to fit 31 bits.
pub const MAX_WORDS: usize = 1 << 28;

fn ensure(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

/// The error says what is wrong, and where.
pub fn verify(program: &Program, layout: &Layout) -> Result<(), String> {
    let words = layout.start.len();
    ensure((Layout::RNG.end..=MAX_WORDS).contains(&words), "its memory is too large to address")?;
    for (id, Array { name, start, .. }) in program.arrays.iter().enumerate() {
        let cells = layout.of(ArrayId(id));
        let fits = cells.len() == start.len() && Layout::RNG.end <= cells.start && cells.end <= words;
        ensure(start.is_empty() || start.len().is_power_of_two(), "no mask fits its length")
            .and(ensure(fits, "it lies outside the memory"))
            .map_err(|problem| format!("in the array {name}, {problem}"))?;
    }
    for entry in &program.entries {
        let function = program.functions.get(entry.0).ok_or("an entry is no function")?;
        ensure(
            function.parameters.is_empty() && function.results.is_empty(),
            "an entry takes or gives values",
        )?;
    }
    program.functions.iter().try_for_each(|function| {
        (assignment::verify(function).and_then(|()| Verifier { program, function }.block(&function.body)))
            .map_err(|problem| format!("in the function {}, {problem}", function.name))
    })
}

/// Checks that the deepest chain of calls fits the stack. `frames` has the bytes that a call of each function
/// takes. Only a recursive function can be on the stack more than once, and `limits::TRIGGER_DEPTH` bounds
/// how often.
pub fn verify_stack(program: &Program, frames: &[usize]) -> Result<(), String> {
    let repeated: usize = frames
        .iter()
        .zip(recursive_functions(program))
        .filter(|(_, recurs)| *recurs)
        .map(|(bytes, _)| bytes)
        .sum();
    let deepest = frames.iter().sum::<usize>() + repeated * limits::TRIGGER_DEPTH as usize;
    ensure(deepest <= limits::RECURSION_BYTES, "its calls within calls could outgrow the stack")
}

/// Returns, for each function, whether it may be called from within itself.
pub fn recursive_functions(program: &Program) -> Vec<bool> {
    let mut calls = Vec::new();
    for (caller, function) in program.functions.iter().enumerate() {
        walk(&function.body, &mut |stmt| {
            if let Stmt::Call { function, .. } = stmt {
                calls.push((caller, function.0));
            }
        });
    }
    let count = program.functions.len();
    let called_from_cycle = reachable_from_cycle(count, calls.iter().copied());
    let calls_into_cycle =
        reachable_from_cycle(count, calls.iter().map(|&(caller, callee)| (callee, caller)));
    called_from_cycle.into_iter().zip(calls_into_cycle).map(|(from, into)| from && into).collect()
}

/// Returns, for each node, whether it can be reached from a cycle.
fn reachable_from_cycle(nodes: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<bool> {
    let mut successors = vec![Vec::new(); nodes];
    let mut in_degrees = vec![0; nodes];
    for (from, to) in edges {
        successors[from].push(to);
        in_degrees[to] += 1;
    }
    let mut sources: Vec<_> = (0..nodes).filter(|node| in_degrees[*node] == 0).collect();
    while let Some(node) = sources.pop() {
        for &next in &successors[node] {
            in_degrees[next] -= 1;
            sources.extend((in_degrees[next] == 0).then_some(next));
        }
    }
    in_degrees.into_iter().map(|degree| degree > 0).collect()
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
}

fn types(values: &[Val]) -> Vec<Ty> {
    values.iter().map(|value| value.ty()).collect()
}

impl Verifier<'_> {
    /// The index may be any integer, constant or not, since it is masked.
    fn cell(&self, array: ArrayId, index: Val, ty: Ty) -> Result<&Array, String> {
        let array = self.program.arrays.get(array.0).ok_or("an array is not declared")?;
        ensure(!array.start.is_empty(), "an array is used that a pass has emptied")?;
        ensure(index.ty() == Ty::Int, "an index is not an integer")?;
        ensure(array.ty == ty, "a cell is used as another type").map(|()| array)
    }

    fn var(&self, var: Var, ty: Ty) -> Result<(), String> {
        ensure(
            self.function.vars.get(var.0).is_some_and(|declared| declared.ty == ty),
            "a variable is not declared so",
        )
    }

    fn op(&self, op: &Op, ty: Ty) -> Result<(), String> {
        match *op {
            Op::Load(array, index) => self.cell(array, index, ty).map(drop),
            Op::Draw(Draw::ChooseFrom(array)) | Op::DrawIf(_, Draw::ChooseFrom(array)) => {
                self.cell(array, Val::Int(0), Ty::Num).map(drop)
            }
            Op::Get(var) => self.var(var, ty),
            Op::Ask(question) => {
                ensure([question.ty(), ty] == [Ty::Int; 2], "the host is asked for no integer")
            }
            Op::Binary(op, a, b) => {
                let result_type = if op.compares() { Ty::Int } else { a.ty() };
                ensure(a.ty() == b.ty() && ty == result_type, "an operation mixes types")
            }
            Op::Select(condition, a, b) => {
                ensure(types(&[condition, a, b]) == [Ty::Int, ty, ty], "a select mixes types")
            }
            _ => Ok(()),
        }
    }

    fn statement(&self, stmt: &Stmt) -> Result<(), String> {
        match stmt {
            Stmt::Let(result, op) => self.op(op, result.ty()),
            Stmt::Declare(var, value) | Stmt::Set(var, value) => self.var(*var, value.ty()),
            Stmt::Store(array, index, value) | Stmt::Tally(array, index, value) => {
                ensure(self.cell(*array, *index, value.ty())?.purpose != Purpose::Table, "a table is written")
            }
            Stmt::Switch(index, arms) => {
                ensure(index.ty() == Ty::Int && !arms.is_empty(), "a switch has no arm to take")
            }
            Stmt::Call { function, arguments, results } => {
                let callee = self.program.functions.get(function.0).ok_or("a call is of no function")?;
                let fits = types(arguments) == types(&callee.parameters) && types(results) == callee.results;
                ensure(fits, "a call does not fit its function")
            }
            Stmt::Return(values) => ensure(types(values) == self.function.results, "a return does not fit"),
            _ => Ok(()),
        }
    }

    fn block(&self, block: &Block) -> Result<(), String> {
        block.iter().try_for_each(|stmt| {
            self.statement(stmt)?;
            stmt.blocks().try_for_each(|inner| self.block(inner))
        })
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

    fn problem(program: &Program) -> String {
        verify(program, &Layout::new(program)).err().unwrap_or_default()
    }

    #[test]
    fn a_bad_statement_is_refused_however_deep_it_lies() {
        let zero = Val::Int(0);
        let half = Val::Num(0.5);
        assert_eq!(problem(&program(vec![call(1, &[zero], &[NUM]), Stmt::Store(STATE, zero, NUM)])), "");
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
            let message =
                problem(&program(vec![Stmt::Loop(Label(0), vec![Stmt::If(zero, vec![], vec![stmt])])]));
            assert!(message.contains(expected), "{message:?} should say {expected:?}");
        }
    }

    #[test]
    fn bad_arrays_and_entries_are_refused() {
        let changed = |change: fn(&mut Program)| {
            let mut program = program(Vec::new());
            change(&mut program);
            program
        };
        assert!(problem(&changed(|program| program.arrays[0].start.truncate(3))).contains("no mask fits"));
        assert!(problem(&changed(|program| program.arrays[1].start.clear())).contains("emptied"));
        assert!(problem(&changed(|program| program.entries.push(FunctionId(1)))).contains("takes or gives"));
        assert!(problem(&changed(|program| program.entries.push(FunctionId(2)))).contains("no function"));
        let smaller = Layout::new(&changed(|program| program.arrays[1].start.truncate(2)));
        assert!(verify(&program(Vec::new()), &smaller).unwrap_err().contains("outside the memory"));
    }

    #[test]
    fn only_a_frame_that_can_recur_counts_many_times() {
        let plain = program(vec![call(1, &[Val::Int(0)], &[NUM])]);
        let large = limits::STACK_BYTES / 100;
        assert_eq!(verify_stack(&plain, &[large, large]), Ok(()));
        assert!(verify_stack(&plain, &[16, limits::STACK_BYTES]).is_err());
        let recursive = program(vec![call(0, &[], &[]), call(1, &[Val::Int(0)], &[NUM])]);
        assert_eq!(verify_stack(&recursive, &[16, large]), Ok(()));
        assert!(verify_stack(&recursive, &[large, 16]).is_err());
    }
}

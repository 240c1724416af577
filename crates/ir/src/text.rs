//! A program as text, for reading what the lowering and the passes made.

use std::fmt::{Display, Formatter, Result};

use super::*;

impl Display for Val {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Val::Int(n) => write!(f, "{n}"),
            Val::Num(x) => write!(f, "{x:?}"),
            Val::Temp(id, Ty::Int) => write!(f, "i{id}"),
            Val::Temp(id, Ty::Num) => write!(f, "n{id}"),
        }
    }
}

fn list(values: &[Val]) -> String {
    values.iter().map(Val::to_string).collect::<Vec<_>>().join(", ")
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for Array { name, ty, purpose, start } in self.arrays.iter().filter(|array| !array.start.is_empty()) {
            writeln!(f, "{purpose:?} {name}: [{ty:?}; {}]", start.len())?;
        }
        for function in &self.functions {
            writeln!(f, "\nfn {}({})", function.name, list(&function.parameters))?;
            self.write_block(f, &function.body, 1)?;
        }
        Ok(())
    }
}

impl Program {
    fn cell(&self, array: ArrayId, index: Val) -> String {
        format!("{}[{index}]", self.arrays[array.0].name)
    }

    fn draw_text(&self, draw: &Draw) -> String {
        match draw {
            Draw::Below(bound) => format!("draw below {bound}"),
            Draw::Chance(probability) => format!("draw chance {probability}"),
            Draw::Uniform => "draw uniform".into(),
            Draw::Choose(weights) => format!("draw among {}", list(weights)),
            Draw::ChooseFrom(array) => format!("draw among {}", self.arrays[array.0].name),
        }
    }

    fn op_text(&self, op: &Op) -> String {
        match op {
            Op::Unary(op, operand) => format!("{op:?} {operand}"),
            Op::Binary(op, a, b) => format!("{op:?} {a}, {b}"),
            Op::Select(condition, a, b) => format!("{condition} ? {a} : {b}"),
            Op::Get(var) => format!("v{}", var.0),
            Op::Load(array, index) => self.cell(*array, *index),
            Op::Running(timer, index) => format!("running {}", self.cell(*timer, *index)),
            Op::Draw(draw) => self.draw_text(draw),
            Op::DrawIf(condition, draw) => format!("{} if {condition}", self.draw_text(draw)),
            Op::Ask(question) => format!("ask {question}"),
        }
    }

    fn write_block(&self, f: &mut Formatter, block: &Block, depth: usize) -> Result {
        let indent = "  ".repeat(depth);
        for stmt in block {
            let head = match stmt {
                Stmt::Let(result, op) => format!("{result} = {}", self.op_text(op)),
                Stmt::Declare(var, value) => format!("var v{} = {value}", var.0),
                Stmt::Set(var, value) => format!("v{} = {value}", var.0),
                Stmt::Store(array, index, value) => format!("{} = {value}", self.cell(*array, *index)),
                Stmt::Tally(array, index, value) => format!("{} += {value}", self.cell(*array, *index)),
                Stmt::Tick(clock, index) => format!("tick {}[{index}]", clock.id),
                Stmt::If(condition, ..) => format!("if {condition}"),
                Stmt::Switch(index, _) => format!("switch {index}"),
                Stmt::Exits(_, arms) => {
                    format!("exits {:?}", arms.iter().map(|(label, _)| label.0).collect::<Vec<_>>())
                }
                Stmt::Loop(label, _) => format!("loop {}", label.0),
                Stmt::Jump(label) => format!("jump {}", label.0),
                Stmt::Call { function, arguments, results } => {
                    format!("({}) = {}({})", list(results), self.functions[function.0].name, list(arguments))
                }
                Stmt::Return(values) => format!("return {}", list(values)),
                Stmt::Stop(exit) => format!("stop {exit}"),
                Stmt::Require(condition, exit) => format!("require {condition} else stop {exit}"),
                Stmt::Note(id, values) => format!("note {id}: {}", list(values)),
                Stmt::Traffic(Traffic { runs, passes, surprises }) => {
                    format!("# {runs} of {passes}, {surprises} surprises")
                }
            };
            writeln!(f, "{indent}{head}")?;
            for (at, inner) in stmt.blocks().enumerate().filter(|(_, inner)| !inner.is_empty()) {
                if at > 0 {
                    writeln!(f, "{indent}arm {at}")?;
                }
                self.write_block(f, inner, depth + 1)?;
            }
        }
        Ok(())
    }
}

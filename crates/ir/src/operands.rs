//! Visits the operands of a statement.

use crate::{Draw, Op, Stmt, Val};

impl Draw {
    fn each_operand(&mut self, mut visit: impl FnMut(&mut Val)) {
        match self {
            Draw::Below(a) | Draw::Chance(a) => visit(a),
            Draw::Choose(weights) => weights.iter_mut().for_each(visit),
            Draw::Uniform | Draw::ChooseFrom(_) => {}
        }
    }
}

impl Op {
    pub(crate) fn each_operand(&mut self, mut visit: impl FnMut(&mut Val)) {
        match self {
            Op::Unary(_, a) | Op::Load(_, a) | Op::Running(_, a) | Op::Ask(a) => visit(a),
            Op::Binary(_, a, b) => [a, b].into_iter().for_each(visit),
            Op::Select(condition, a, b) => [condition, a, b].into_iter().for_each(visit),
            Op::Draw(draw) => draw.each_operand(visit),
            Op::DrawIf(condition, draw) => {
                visit(condition);
                draw.each_operand(visit);
            }
            Op::Get(_) => {}
        }
    }

    pub(crate) fn is_pure(&self) -> bool {
        !matches!(self, Op::Draw(_) | Op::DrawIf(..) | Op::Ask(_))
    }
}

impl Stmt {
    /// Visits the statement's own operands, but not those in its nested blocks.
    pub(crate) fn each_operand(&mut self, mut visit: impl FnMut(&mut Val)) {
        match self {
            Stmt::Let(_, op) => op.each_operand(visit),
            Stmt::Declare(_, a) | Stmt::Set(_, a) | Stmt::Tick(_, a) | Stmt::Require(a, _) => visit(a),
            Stmt::If(a, ..) | Stmt::Switch(a, _) => visit(a),
            Stmt::Store(_, index, value) | Stmt::Tally(_, index, value) => {
                [index, value].into_iter().for_each(visit)
            }
            Stmt::Call { arguments: values, .. } | Stmt::Return(values) | Stmt::Trace(_, values) => {
                values.iter_mut().for_each(visit)
            }
            Stmt::Labeled(..) | Stmt::Loop(..) | Stmt::Jump(_) | Stmt::Stop(_) | Stmt::Profile(_) => {}
        }
    }
}

//! Warnings for formulas that are legal, but seldom mean what they seem to.

use skirmish_base::number::short_text;

use super::checker::Checker;
use super::scope::Scope;
use super::*;
use crate::script::{self, ExprKind, Operator};

impl Checker<'_> {
    pub fn lint_condition(&mut self, condition: &script::Expr, scope: &Scope) {
        if let ExprKind::Percent(share) = condition.kind {
            let remedy = format!("write chance({}%)", short_text(share * 100.0));
            self.warn(&scope.at(&condition.at), "a bare percentage is always true", remedy);
        }
    }

    pub fn lint_operands(
        &mut self,
        operator: Operator,
        left: &script::Expr,
        right: &script::Expr,
        scope: &Scope,
    ) {
        let field = |name| matches!(&left.kind, ExprKind::Field(_, field) if field.text == name);
        let (message, remedy) = match (operator, &left.kind, &right.kind) {
            (Operator::Compare(_), _, ExprKind::Number(bound)) if field("hp_ratio") && *bound > 1.0 => {
                ("`hp_ratio` is from 0 to 1", format!("write {}%, or compare `hp`", short_text(*bound)))
            }
            (Operator::Compare(_), _, ExprKind::Percent(_)) if field("hp") => {
                ("this compares hp with a fraction of one hp", "compare `hp_ratio`".to_owned())
            }
            (
                Operator::Arithmetic(Arithmetic::Add | Arithmetic::Subtract),
                ExprKind::Dice(_),
                ExprKind::Percent(_),
            ) => (
                "this changes the roll by a fraction of 1, not by a share of it",
                "multiply, as in d8 * 120%".to_owned(),
            ),
            _ => return,
        };
        self.warn(&scope.at(&right.at), message, remedy);
    }

    /// Warns of an amount of hp such as `3-5`, which is a subtraction and not a range.
    pub fn lint_range(&mut self, amount: &script::Expr, scope: &Scope) {
        if let ExprKind::Binary(Operator::Arithmetic(Arithmetic::Subtract), low, high) = &amount.kind
            && let (ExprKind::Number(low), ExprKind::Number(high)) = (&low.kind, &high.kind)
            && low < high
        {
            let message = format!("this is {}, which does nothing", short_text(low - high));
            self.warn(
                &scope.at(&amount.at),
                message,
                format!("for a range, write rand({}, {})", short_text(*low), short_text(*high)),
            );
        }
    }

    pub fn lint_fraction(&mut self, owner: &Node, key: &str) {
        if let Some(Node { value: crate::scenario::Value::Number(count), site, .. }) = owner.get(key)
            && count.fract() > 0.0
        {
            self.warn(site, format!("`{key}` is rounded down, to {}", count.floor()), "write a whole number");
        }
    }

    pub fn lint_multiplier(&mut self, amount: &Node) {
        if let Some(Ok(script::Expr { kind: ExprKind::Negate(size), .. })) =
            amount.text().map(script::formula)
            && let ExprKind::Percent(share) = size.kind
        {
            let remedy =
                format!("to lower it by that much, write \"{}%\"", short_text(100.0 - share * 100.0));
            self.warn(&amount.site, "this multiplier turns the stat negative", remedy);
        }
    }
}

//! A mapped sheet's `only`: a test of a row's cells, which may be numbers or text.

use skirmish_base::number::{self, parse_share};

use super::template::Template;
use crate::diagnostic::Diagnostic;
use crate::script::{self, Arithmetic, Comparison, Expr, ExprKind, Operator};

const FUNCTIONS: [(&str, usize); 8] = [
    ("contains", 2),
    ("floor", 1),
    ("ceil", 1),
    ("round", 1),
    ("abs", 1),
    ("min", 2),
    ("max", 2),
    ("mod", 2),
];

pub struct Filter {
    pub template: Template,
    test: Expr,
}

/// The value of a part of the test.
pub enum Term {
    Empty,
    Number(f64),
    /// A text. If it came from a cell, it carries the error to report when it is used as a number.
    Text(String, Option<Box<Diagnostic>>),
}

impl Term {
    fn of(truth: bool) -> Term {
        Term::Number(u8::from(truth).into())
    }

    fn is_true(&self) -> bool {
        !matches!(self, Term::Empty | Term::Number(0.0))
    }

    /// Returns the form in which terms are compared. Texts are equal if they make the same name, so `Fire`
    /// equals `fire`.
    fn folded(&self) -> String {
        match self {
            Term::Empty => String::new(),
            Term::Number(value) => number::exact_text(*value),
            Term::Text(text, _) => script::name_from(text).unwrap_or_else(|| text.clone()),
        }
    }
}

type Cells<'a> = &'a dyn Fn(usize) -> Result<Term, Diagnostic>;

impl Filter {
    pub fn new(template: Template) -> Result<Filter, Diagnostic> {
        let filter = Filter { test: template.syntax(script::formula)?, template };
        // Evaluating every branch on a row of empty cells reveals any error in the test itself.
        filter.value(&filter.test, &|_| Ok(Term::Empty), false)?;
        Ok(filter)
    }

    pub fn keeps(&self, cells: Cells) -> Result<bool, Diagnostic> {
        self.value(&self.test, cells, true).map(|term| term.is_true())
    }

    fn refusal(&self, expr: &Expr, message: &str) -> Diagnostic {
        let remedy = "`only` has cells, numbers and text in quotes, as in \"{CR} <= 5 and {Type} != 'boss'\"";
        Diagnostic::error(&self.template.site.within(expr.at.clone()), message, remedy)
    }

    /// Returns `None` for an empty cell.
    fn number(&self, term: Term, expr: &Expr) -> Result<Option<f64>, Diagnostic> {
        match term {
            Term::Empty => Ok(None),
            Term::Number(value) => Ok(Some(value)),
            Term::Text(_, problem) => {
                Err(problem.map_or_else(|| self.refusal(expr, "this is not a number"), |problem| *problem))
            }
        }
    }

    /// With `is_lazy`, `and` and `or` evaluate only what they need.
    fn value(&self, expr: &Expr, cells: Cells, is_lazy: bool) -> Result<Term, Diagnostic> {
        let value = |inner: &Expr| self.value(inner, cells, is_lazy);
        let number = |inner: &Expr| self.number(value(inner)?, inner);
        let both = |a, b| Ok::<_, Diagnostic>(number(a)?.zip(number(b)?));
        let computed =
            |result: Option<f64>| result.filter(|value| value.is_finite()).map_or(Term::Empty, Term::Number);
        Ok(match &expr.kind {
            ExprKind::Number(value) | ExprKind::Percent(value) => Term::Number(*value),
            ExprKind::Text(text) if text.is_empty() => Term::Empty,
            ExprKind::Text(text) => parse_share(text).map_or(Term::Text(text.clone(), None), Term::Number),
            ExprKind::Name(name) => {
                let cell = self.template.cells.iter().find(|(place, _)| expr.at.contains(&place.start));
                let (place, column) =
                    cell.ok_or_else(|| self.refusal(expr, &format!("`{name}` is not a cell")))?;
                match cells(*column)? {
                    Term::Number(value) if self.template.text[place.end..].starts_with('%') => {
                        Term::Number(value / 100.0)
                    }
                    term => term,
                }
            }
            ExprKind::Negate(inner) => computed(number(inner)?.map(|value| -value)),
            ExprKind::Not(inner) => Term::of(!value(inner)?.is_true()),
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), a, b) => {
                let first = value(a)?.is_true();
                let is_settled = is_lazy && first == (*operator == Operator::Or);
                Term::of(if is_settled { first } else { value(b)?.is_true() })
            }
            ExprKind::Binary(Operator::Compare(test @ (Comparison::Equal | Comparison::NotEqual)), a, b) => {
                Term::of((value(a)?.folded() == value(b)?.folded()) == (*test == Comparison::Equal))
            }
            ExprKind::Binary(Operator::Compare(test), a, b) => {
                Term::of(both(a, b)?.is_some_and(|(a, b)| match test {
                    Comparison::Less => a < b,
                    Comparison::AtMost => a <= b,
                    Comparison::Greater => a > b,
                    _ => a >= b,
                }))
            }
            ExprKind::Binary(Operator::Arithmetic(operator), a, b) => {
                computed(both(a, b)?.map(|(a, b)| match operator {
                    Arithmetic::Add => a + b,
                    Arithmetic::Subtract => a - b,
                    Arithmetic::Multiply => a * b,
                    Arithmetic::Divide => a / b,
                }))
            }
            ExprKind::Call(call) if FUNCTIONS.contains(&(&call.function.text, call.arguments.len())) => {
                match (call.function.text.as_str(), &call.arguments[..]) {
                    ("contains", [whole, part]) => {
                        let [whole, part] = [value(whole)?, value(part)?].map(|term| term.folded());
                        Term::of(whole.contains(part.trim_start_matches('_')))
                    }
                    ("min", [a, b]) => computed(both(a, b)?.map(|(a, b)| a.min(b))),
                    ("max", [a, b]) => computed(both(a, b)?.map(|(a, b)| a.max(b))),
                    (_, [a, b]) => computed(both(a, b)?.map(|(a, b)| number::modulo(a, b))),
                    (function, arguments) => computed(number(&arguments[0])?.map(match function {
                        "floor" => number::floor,
                        "ceil" => number::ceil,
                        "round" => number::round,
                        _ => f64::abs,
                    })),
                }
            }
            _ => return Err(self.refusal(expr, "this has no meaning in a test of a row")),
        })
    }
}

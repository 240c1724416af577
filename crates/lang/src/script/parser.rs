//! Parses tokens into syntax trees, by precedence climbing.

use skirmish_base::limits;

use super::lexer::{Token, TokenKind, tokens};
use super::*;

pub const KEYWORDS: [&str; 15] = [
    "where", "or", "and", "not", "true", "false", "let", "if", "else", "for", "in", "repeat", "break",
    "stop", "all",
];

const NOT_BINDING: u8 = 4;
const NEGATE_BINDING: u8 = 8;

type Parsed<T> = Result<T, SyntaxError>;

pub fn formula(text: &str) -> Parsed<Expr> {
    let mut parser = Parser { tokens: tokens(text, false)?, next: 0, depth: 0 };
    let expr = parser.expression(0)?;
    match parser.peek().kind {
        TokenKind::End => Ok(expr),
        _ => Err(parser.unexpected("an operator or the formula's end")),
    }
}

pub fn script(text: &str) -> Parsed<Vec<Statement>> {
    let mut parser = Parser { tokens: tokens(text, true)?, next: 0, depth: 0 };
    let statements = parser.statements()?;
    match parser.peek().kind {
        TokenKind::End => Ok(statements),
        _ => Err(SyntaxError::new(parser.peek().at.clone(), "this `}` closes nothing", "remove it")),
    }
}

/// An operator and how tightly it binds.
fn operator(text: &str) -> Option<(Operator, u8)> {
    Some(match text {
        "where" => (Operator::Where, 1),
        "or" => (Operator::Or, 2),
        "and" => (Operator::And, 3),
        "==" => (Operator::Compare(Comparison::Equal), 5),
        "!=" => (Operator::Compare(Comparison::NotEqual), 5),
        "<" => (Operator::Compare(Comparison::Less), 5),
        "<=" => (Operator::Compare(Comparison::AtMost), 5),
        ">" => (Operator::Compare(Comparison::Greater), 5),
        ">=" => (Operator::Compare(Comparison::AtLeast), 5),
        "+" => (Operator::Arithmetic(Arithmetic::Add), 6),
        "-" => (Operator::Arithmetic(Arithmetic::Subtract), 6),
        "*" => (Operator::Arithmetic(Arithmetic::Multiply), 7),
        "/" => (Operator::Arithmetic(Arithmetic::Divide), 7),
        _ => return None,
    })
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn ahead(&self, distance: usize) -> &Token<'a> {
        &self.tokens[(self.next + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &Token<'a> {
        self.ahead(0)
    }

    fn take(&mut self) -> Token<'a> {
        let token = self.peek().clone();
        self.next += usize::from(token.kind != TokenKind::End);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.next += usize::from(found);
        found
    }

    /// Takes `text` if it comes next, on this line or a later one.
    fn eat_past_lines(&mut self, text: &str) -> bool {
        let line_ends =
            self.tokens[self.next..].iter().take_while(|token| token.kind == TokenKind::LineEnd).count();
        let found = self.ahead(line_ends).text == text;
        self.next += if found { line_ends + 1 } else { 0 };
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    /// Where the last token taken ends.
    fn end(&self) -> usize {
        self.tokens[self.next.saturating_sub(1)].at.end
    }

    fn unexpected(&self, wanted: &str) -> SyntaxError {
        let token = self.peek();
        let found = match token.kind {
            TokenKind::End => "nothing more".to_owned(),
            TokenKind::LineEnd => "the end of the line".to_owned(),
            _ => format!("`{}`", token.text),
        };
        let digits_follow = matches!(self.ahead(1).kind, TokenKind::Number(_) | TokenKind::Percent(_));
        let before = |distance: usize| &self.tokens[self.next.saturating_sub(distance)];
        let remedy = match token.text {
            "*" if before(1).text == "*" => "for a power, write pow(x, y)".to_owned(),
            "=" if matches!(before(1).text, "==" | "!=") => format!("write `{}`", before(1).text),
            "(" if matches!(before(1).kind, TokenKind::Number(_)) => {
                "of an average and its dice, as in 19 (3d8+6), keep one; to multiply, write `*`".to_owned()
            }
            "(" if before(2).text == "." => {
                format!(
                    "a function stands alone, with nothing and no dot before it: write {}(…)",
                    before(1).text
                )
            }
            "," if digits_follow => {
                "write a number with a decimal point and no commas, such as 1.5".to_owned()
            }
            "=" if self.tokens[self.next.saturating_sub(1)].text == "/" => {
                "there is no `/=`: write `x *= 1 / 2`".to_owned()
            }
            "=" => "to compare, write `==`; only a script assigns, with =, +=, -= or *=".to_owned(),
            "all" => {
                "to reach every target, write count = \"all\" beside a `target` such as \"foes\"".to_owned()
            }
            "x" | "X" => "to multiply, write `*`".to_owned(),
            _ if self.tokens[self.next.saturating_sub(1)].text == "." => {
                "remove the dot, or name what to read; a range such as 10..20 is for `sweep --vary`"
                    .to_owned()
            }
            word if token.kind == TokenKind::Word && wanted.starts_with("an operator") => {
                format!("remove `{word}`, or put an operator before it")
            }
            "\n" => "to go on over several lines, put the formula in ( )".to_owned(),
            _ => format!("write {wanted} here"),
        };
        SyntaxError::new(token.at.clone(), format!("expected {wanted}, found {found}"), remedy)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == limits::NESTING {
            let message = format!("this is nested deeper than the limit of {}", limits::NESTING);
            return Err(SyntaxError::new(self.peek().at.clone(), message, "split it into simpler steps"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn name(&mut self) -> Parsed<Name> {
        if self.peek().kind != TokenKind::Word {
            return Err(self.unexpected("a name"));
        }
        let token = self.take();
        Ok(Name { text: token.text.to_owned(), at: token.at })
    }

    /// Takes operators that bind more tightly than `looser`.
    fn expression(&mut self, looser: u8) -> Parsed<Expr> {
        let mut left = self.operand()?;
        let mut compared = false;
        while let Some((operator, binding)) = operator(self.peek().text).filter(|found| found.1 > looser) {
            let sign = self.take();
            let compares = matches!(operator, Operator::Compare(_));
            if compared && compares {
                return Err(SyntaxError::new(sign.at, "comparisons do not chain", "write `a < x and x < b`"));
            }
            compared = compares;
            let right = self.expression(binding)?;
            let at = left.at.start..right.at.end;
            left = Expr { kind: ExprKind::Binary(operator, Box::new(left), Box::new(right)), at };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let start = self.peek().at.start;
        let mut kind = if self.eat("not") {
            ExprKind::Not(Box::new(self.nested(|parser| parser.expression(NOT_BINDING))?))
        } else if self.eat("-") {
            ExprKind::Negate(Box::new(self.nested(|parser| parser.expression(NEGATE_BINDING))?))
        } else {
            self.atom()?
        };
        loop {
            let expr = Expr { kind, at: start..self.end() };
            if self.eat(".") {
                kind = ExprKind::Field(Box::new(expr), self.name()?);
            } else if self.eat("[") {
                kind = ExprKind::Index(Box::new(expr), Box::new(self.nested(|parser| parser.expression(0))?));
                self.expect("]")?;
            } else {
                return Ok(expr);
            }
        }
    }

    fn atom(&mut self) -> Parsed<ExprKind> {
        let token = self.peek().clone();
        let kind = match (token.kind, token.text) {
            (TokenKind::Number(value), _) => ExprKind::Number(value),
            (TokenKind::Percent(value), _) => ExprKind::Percent(value),
            (TokenKind::Dice(dice), _) => ExprKind::Dice(dice),
            (_, "true") => ExprKind::Number(1.0),
            (_, "false") => ExprKind::Number(0.0),
            (TokenKind::Word, _) if self.ahead(1).text == "(" => {
                return self.nested(Self::call).map(ExprKind::Call);
            }
            (TokenKind::Word, word) if !KEYWORDS.contains(&word) => ExprKind::Name(word.to_owned()),
            (TokenKind::Text, quoted) => ExprKind::Text(quoted[1..quoted.len() - 1].to_owned()),
            (_, "[") => return self.names().map(ExprKind::Names),
            (_, "(") => {
                self.take();
                let inner = self.nested(|parser| parser.expression(0))?;
                return self.expect(")").map(|()| inner.kind);
            }
            _ => return Err(self.unexpected("a number, a name or `(`")),
        };
        self.take();
        Ok(kind)
    }

    fn names(&mut self) -> Parsed<Vec<Name>> {
        self.expect("[")?;
        let mut names = Vec::new();
        while self.peek().text != "]" {
            names.push(self.name()?);
            if !self.eat(",") {
                break;
            }
        }
        self.expect("]").map(|()| names)
    }

    fn call(&mut self) -> Parsed<Call> {
        let function = self.name()?;
        self.expect("(")?;
        let mut arguments = Vec::new();
        let mut options = Vec::new();
        while self.peek().text != ")" {
            if self.peek().kind == TokenKind::Word && self.ahead(1).text == "=" {
                let name = self.name()?;
                self.take();
                options.push((name, self.expression(0)?));
            } else {
                arguments.push(self.expression(0)?);
            }
            if !self.eat(",") {
                break;
            }
        }
        self.expect(")")?;
        Ok(Call { at: function.at.start..self.end(), function, arguments, options })
    }

    fn statements(&mut self) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        loop {
            while self.eat(";") || self.eat("\n") {}
            if matches!(self.peek().text, "" | "}") {
                return Ok(statements);
            }
            statements.push(self.statement()?);
            let ended_by_block = self.tokens[self.next - 1].text == "}";
            if !ended_by_block && !matches!(self.peek().text, "" | "}" | ";" | "\n") {
                return Err(self.unexpected("`;` or a new line"));
            }
        }
    }

    fn block(&mut self) -> Parsed<Vec<Statement>> {
        if !self.eat_past_lines("{") {
            return Err(self.unexpected("`{`"));
        }
        let opening = self.end() - 1..self.end();
        let statements = self.nested(Self::statements)?;
        if self.eat("}") {
            Ok(statements)
        } else {
            Err(SyntaxError::new(opening, "this `{` is never closed", "add `}` where the block ends"))
        }
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let start = self.peek().at.start;
        let headed = |head: &Expr| start..head.at.end;
        if !self.at_if_function() && self.eat("if") {
            let condition = self.expression(0)?;
            let then = self.block()?;
            let otherwise = match self.eat_past_lines("else") {
                true if self.peek().text == "if" => vec![self.statement()?],
                true => self.block()?,
                false => Vec::new(),
            };
            return Ok(Statement {
                at: headed(&condition),
                kind: StatementKind::If(condition, then, otherwise),
            });
        }
        if self.eat("for") {
            let name = self.name()?;
            self.expect("in")?;
            let group = self.expression(0)?;
            return Ok(Statement {
                at: headed(&group),
                kind: StatementKind::For(name, group, self.block()?),
            });
        }
        if self.eat("repeat") {
            let times = self.expression(0)?;
            return Ok(Statement { at: headed(&times), kind: StatementKind::Repeat(times, self.block()?) });
        }
        let kind = self.simple_statement()?;
        Ok(Statement { kind, at: start..self.end() })
    }

    /// Whether this is `if(c, a, b)`, as in `if(c, a, b).atk += 1`, and not `if (c) { }`.
    fn at_if_function(&self) -> bool {
        let mut depth = 0;
        let mut in_first_brackets = self.tokens[self.next..].iter().skip(1).map_while(|token| {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            (depth > 0).then_some((depth, token.text))
        });
        in_first_brackets.any(|found| found == (1, ","))
    }

    fn simple_statement(&mut self) -> Parsed<StatementKind> {
        if self.eat("break") {
            return Ok(StatementKind::Break);
        }
        if self.eat("stop") {
            return Ok(StatementKind::Stop { all: self.eat("all") });
        }
        if self.eat("let") {
            let name = self.name()?;
            self.expect("=")?;
            return Ok(StatementKind::Let(name, self.expression(0)?));
        }
        let left = self.expression(0)?;
        let operator = match self.peek().text {
            "=" => None,
            "+=" => Some(Arithmetic::Add),
            "-=" => Some(Arithmetic::Subtract),
            "*=" => Some(Arithmetic::Multiply),
            _ => return Ok(StatementKind::Bare(left)),
        };
        self.take();
        Ok(StatementKind::Assign(left, operator, self.expression(0)?))
    }
}

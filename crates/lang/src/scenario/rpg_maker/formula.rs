//! Damage formulas, and the scripts of conditions and variables, as formulas of the scenario.

use std::collections::BTreeMap;

use super::javascript::{self, Expr, Statement};
use super::names::Kind;
use super::term::{Term, Translated, rolled_twice};
use super::translator::{EX_PARAMETERS, Extra, PARAMETERS, SP_PARAMETERS, Translator};
use crate::script;

/// The key among a script's variables for the value of its last statement, which is the value of the script.
const RESULT: &str = "";

struct Reader<'t, 'a> {
    translator: &'t mut Translator<'a>,
    /// Whether `a`, `b` and `v` are known, as they are in a damage formula.
    is_damage: bool,
    /// A variable that holds a random number is `None` once it has been read.
    variables: BTreeMap<String, Option<Term>>,
}

/// Writes a chain of names, such as `a.states().length`, with `()` for any arguments.
fn spelling(expr: &Expr) -> String {
    match expr {
        Expr::Name(name) => name.clone(),
        Expr::Member(owner, name) => format!("{}.{name}", spelling(owner)),
        Expr::Call(function, _) => format!("{}()", spelling(function)),
        Expr::Index(both) => format!("{}[]", spelling(&both[0])),
        _ => "(…)".into(),
    }
}

fn unknown(expr: &Expr) -> String {
    format!("`{}`", spelling(expr))
}

impl Translator<'_> {
    /// The error says what could not be translated, in words that follow "it has".
    pub fn javascript(&mut self, text: &str, is_damage: bool) -> Result<String, String> {
        let variables = BTreeMap::from([(RESULT.to_owned(), Some(Term::undefined()))]);
        let mut reader = Reader { translator: self, is_damage, variables };
        reader.statements(&javascript::parse(text)?, true)?;
        let formula = reader.variable(RESULT)?.or_zero();
        script::formula(&formula).map(|_| formula).map_err(|_| "too many steps".into())
    }

    pub fn damage_formula(&mut self, text: &str) -> String {
        self.javascript(text, true).unwrap_or_else(|cause| {
            self.caveat(format!("a damage formula with {cause}, so it counts as 0"));
            "0".into()
        })
    }
}

impl Reader<'_, '_> {
    /// `gives_result` says whether the last of these can be the last of the script.
    fn statements(&mut self, statements: &[Statement], gives_result: bool) -> Result<(), String> {
        let last_value = statements
            .iter()
            .rposition(|statement| !matches!(statement, Statement::Assign { is_declaration: true, .. }));
        for (at, statement) in statements.iter().enumerate() {
            let gives_result = gives_result && Some(at) == last_value;
            match statement {
                Statement::Expr(expr) if gives_result => {
                    let value = self.term(expr)?;
                    self.variables.insert(RESULT.into(), Some(value));
                }
                Statement::Expr(expr) => {
                    if let Err(cause) = self.term(expr) {
                        self.translator.caveat(format!(
                            "a step of a formula with {cause}, so only the other steps count"
                        ));
                    }
                }
                Statement::Assign { name, value, .. } => {
                    let value = self.term(value)?;
                    self.variables
                        .insert(if gives_result { RESULT.into() } else { name.clone() }, Some(value));
                }
                Statement::If(test, then, otherwise) => {
                    self.branches(test, [then, otherwise], gives_result)?
                }
            }
        }
        Ok(())
    }

    /// Each variable that a branch sets becomes a choice between its two values.
    fn branches(
        &mut self,
        test: &Expr,
        branches: [&Vec<Statement>; 2],
        gives_result: bool,
    ) -> Result<(), String> {
        let test = self.term(test)?;
        let before = self.variables.clone();
        self.statements(branches[0], gives_result)?;
        let then = std::mem::replace(&mut self.variables, before);
        self.statements(branches[1], gives_result)?;
        let mut choices = 0;
        for name in std::collections::BTreeSet::from_iter(then.keys().chain(self.variables.keys()).cloned()) {
            let values = [&then, &self.variables]
                .map(|side| side.get(&name).cloned().unwrap_or(Some(Term::undefined())));
            let merged = match values {
                [Some(first), Some(second)] if first.or_zero() == second.or_zero() => Some(first),
                [Some(first), Some(second)] => {
                    choices += 1;
                    Some(Term::conditional(&test, &first, &second)?)
                }
                _ => None,
            };
            self.variables.insert(name, merged);
        }
        if choices > 1 && test.is_random { Err(rolled_twice()) } else { Ok(()) }
    }

    fn variable(&mut self, name: &str) -> Translated {
        let held = self.variables.get_mut(name).ok_or_else(|| format!("`{name}`"))?;
        let value = held.clone().ok_or_else(rolled_twice)?;
        held.take_if(|value| value.is_random);
        Ok(value)
    }

    fn terms(&mut self, exprs: &[Expr]) -> Result<Vec<Term>, String> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    fn term(&mut self, expr: &Expr) -> Translated {
        match expr {
            Expr::Number(value) => Ok(Term::number(*value)),
            Expr::Name(name) if name == "true" || name == "false" => Ok(Term::test(name)),
            Expr::Name(name) if name == "undefined" => Ok(Term::undefined()),
            Expr::Name(name) => self.variable(name),
            Expr::Unary(symbol, operand) => self.term(operand)?.unary(symbol),
            Expr::Binary(symbol, both) => self.term(&both[0])?.binary(symbol, self.term(&both[1])?),
            Expr::Conditional(parts) => {
                Term::conditional(&self.term(&parts[0])?, &self.term(&parts[1])?, &self.term(&parts[2])?)
            }
            Expr::Index(both) => match &**both {
                [Expr::Name(list), Expr::Number(id)] if list == "v" && self.is_damage => {
                    Ok(self.raw_variable(*id as usize))
                }
                _ => Err(unknown(expr)),
            },
            Expr::Member(owner, name) => match self.battler(owner) {
                Some(unit) => property(&unit, name),
                None => constant(&spelling(expr)),
            }
            .ok_or_else(|| unknown(expr)),
            Expr::Call(function, arguments) => self.call(function, arguments).ok_or_else(|| unknown(expr))?,
        }
    }

    /// `v[n]` is `undefined` until something sets the variable, even to 0.
    fn raw_variable(&mut self, id: usize) -> Term {
        let name = self.translator.read_var(Kind::Variable, id);
        self.translator.survey.tested_for_unset.insert(id);
        let flag = self.translator.set_flag(id).unwrap_or("false".into());
        Term::atom(&name).undefined_if(format!("not ({flag} or {name})"))
    }

    /// Returns a formula for the unit that an expression stands for, if it is one.
    fn battler(&mut self, expr: &Expr) -> Option<String> {
        match (spelling(expr).as_str(), expr) {
            (name @ ("a" | "b"), _) if self.is_damage && !self.variables.contains_key(name) => {
                Some(name.to_owned())
            }
            ("$gameActors.actor()", Expr::Call(_, arguments)) if let [Expr::Number(id)] = arguments[..] => {
                Some(self.translator.actor(id as usize))
            }
            (list @ ("$gameTroop.members()[]" | "$gameParty.members()[]"), Expr::Index(both))
                if let Expr::Number(index) = both[1] =>
            {
                let team = if list.starts_with("$gameTroop") { "troop" } else { "party" };
                Some(format!("member({team}, {})", (index as usize).saturating_add(1)))
            }
            _ => None,
        }
    }

    /// Returns `None` for a function that is not known.
    fn call(&mut self, function: &Expr, arguments: &[Expr]) -> Option<Translated> {
        let Expr::Member(owner, name) = function else { return None };
        let id = if let [Expr::Number(id)] = arguments { Some(*id as usize) } else { None };
        if let Some(unit) = self.battler(owner) {
            return self.method(&unit, name, id, arguments.is_empty()).map(Ok);
        }
        Some(Ok(match (spelling(function).as_str(), id) {
            ("$gameVariables.value", Some(id)) => Term::atom(self.translator.read_var(Kind::Variable, id)),
            ("$gameSwitches.value", Some(id)) => Term::test(self.translator.read_var(Kind::Switch, id)),
            ("$gameTroop.turnCount", _) => Term::atom("turn_count"),
            ("$gameParty.size", _) => Term::atom("count(roster(party))"),
            ("$gameParty.inBattle", _) => Term::test("in_battle"),
            _ if spelling(owner) == "Math" => {
                return self
                    .terms(arguments)
                    .map_or_else(|cause| Some(Err(cause)), |values| math(name, values));
            }
            _ if name == "clamp" && arguments.len() == 2 => {
                let values = [&**owner].into_iter().chain(arguments).map(|expr| self.term(expr));
                return Some(
                    values.collect::<Result<Vec<_>, _>>().and_then(|values| Term::call("clamp", &values)),
                );
            }
            _ => return None,
        }))
    }

    fn method(&mut self, unit: &str, name: &str, id: Option<usize>, has_no_arguments: bool) -> Option<Term> {
        let buff = |id: usize| PARAMETERS.get(id).map(|parameter| format!("{unit}.{parameter}_buff"));
        let mut rate = |extra| Term::atom(self.translator.extra_of(unit, extra).unwrap_or("1".into()));
        Some(match (name, id) {
            ("elementRate", Some(id)) => rate(Extra::ElementRate(id)),
            ("stateRate", Some(id)) => rate(Extra::StateRate(id)),
            ("isStateAffected", Some(id)) => Term::test(self.translator.is_in_state(unit, id)),
            ("param", Some(id)) => Term::atom(format!("{unit}.{}", PARAMETERS.get(id)?)),
            ("buff", Some(id)) => Term::atom(buff(id)?),
            ("isBuffAffected", Some(id)) => Term::test(format!("{} > 0", buff(id)?)),
            ("isDebuffAffected", Some(id)) => Term::test(format!("{} < 0", buff(id)?)),
            _ if !has_no_arguments => return None,
            ("hpRate", _) => Term::atom(format!("hp_share({unit})")),
            ("mpRate", _) => Term::atom(format!("mp_share({unit})")),
            ("tpRate", _) => Term::atom(format!("({unit}.tp / 100)")),
            ("maxTp", _) => Term::number(100.0),
            ("isActor", _) => Term::test(format!("{unit}.actor")),
            ("isEnemy", _) => Term::test(format!("not {unit}.actor")),
            ("isAlive", _) => Term::test(format!("{unit}.in_play")),
            ("isDead", _) => Term::test(format!("not {unit}.alive")),
            ("isDying", _) => Term::test(format!("is_dying({unit})")),
            ("isGuard", _) => Term::test(format!("is_guarding({unit})")),
            ("canMove", _) => Term::test(format!("can_move({unit})")),
            _ => return None,
        })
    }
}

fn property(unit: &str, name: &str) -> Option<Term> {
    let stat = match name {
        "mhp" => "max_hp",
        "mmp" => "max_mp",
        "level" => {
            return Some(Term::atom(format!("{unit}.level")).undefined_if(format!("not {unit}.actor")));
        }
        "hp" | "mp" | "tp" => name,
        _ => {
            PARAMETERS[2..].iter().chain(&EX_PARAMETERS).chain(&SP_PARAMETERS).find(|stat| **stat == name)?
        }
    };
    Some(Term::atom(format!("{unit}.{stat}")))
}

fn constant(spelling: &str) -> Option<Term> {
    Some(match spelling {
        "Math.PI" => Term::number(std::f64::consts::PI),
        "Math.E" => Term::number(std::f64::consts::E),
        "$gameParty.members().length" => Term::atom("count(roster(party))"),
        "$gameParty.aliveMembers().length" => Term::atom("count(party)"),
        "$gameParty.deadMembers().length" => Term::atom("count(roster(party) where not it.alive)"),
        "$gameTroop.aliveMembers().length" => Term::atom("count(troop)"),
        _ => return None,
    })
}

fn math(name: &str, values: Vec<Term>) -> Option<Translated> {
    Some(match (name, &values[..]) {
        ("min" | "max", [_, ..]) | ("floor" | "ceil" | "abs", [_]) => Term::call(name, &values),
        ("trunc", [_]) => Term::call("truncated", &values),
        // JavaScript rounds halves upward, and the format away from zero.
        ("round", [value]) => {
            value.clone().binary("+", Term::number(0.5)).and_then(|sum| Term::call("floor", &[sum]))
        }
        ("sqrt", [value]) => value.clone().power(Term::number(0.5)),
        ("pow", [base, exponent]) => base.clone().power(exponent.clone()),
        ("random", _) => Ok(Term::atom("uniform(0, 1)").random()),
        ("randomInt", [_]) => Term::call("random_below", &values).map(Term::random),
        _ => return None,
    })
}

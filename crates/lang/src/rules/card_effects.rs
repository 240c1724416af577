//! Checks the calls that move, make and choose cards.

use super::card_formulas::pile_holding;
use super::checker::{Checker, Definition, Fact};
use super::effect_arguments::option;
use super::effects::CheckedCall;
use super::formula::noun;
use super::scope::{Binding, Scope};
use super::*;
use crate::script::{self, Call, ExprKind};

impl Checker<'_> {
    fn pile_argument(&mut self, syntax: &script::Expr, scope: &Scope) -> Option<(Expr, PileId)> {
        let site = scope.at(&syntax.at);
        if let ExprKind::Field(_, field) = &syntax.kind
            && !matches!(scope.local(&field.text), Some(Binding::Local(_, Type::Unknown)))
        {
            let name = self.unaliased(&field.text, scope).to_owned();
            self.pile_named(&name, &scope.at(&field.at))?;
        }
        match self.expr(syntax, scope) {
            (pile, Type::Pile(id)) => return Some((pile, id)),
            (_, Type::Unknown | Type::Unresolved(_)) => {}
            (_, other) => self.error(
                &site,
                format!("expected a pile, found {}", noun(other)),
                "write one such as `self.discard`",
            ),
        }
        None
    }

    pub fn flag_option(&mut self, call: &Call, name: &str, scope: &Scope) -> bool {
        option(call, name).is_some_and(|flag| self.flag_argument(flag, scope))
    }

    fn placing(&mut self, call: &Call, scope: &Scope) -> Placing {
        match [self.flag_option(call, "bottom", scope), self.flag_option(call, "shuffled", scope)] {
            [true, true] => {
                self.error(
                    &scope.at(&call.at),
                    "a card that is shuffled in is not at the bottom",
                    "give one of the two",
                );
                Placing::Shuffled
            }
            [_, true] => Placing::Shuffled,
            [true, _] => Placing::Bottom,
            _ => Placing::Top,
        }
    }

    pub fn deal(&mut self, call: &Call, scope: &Scope) -> CheckedCall {
        let source = self.expr(&call.arguments[0], scope);
        let count = call.arguments.get(2).map(|count| self.number(count, scope));
        let placing = self.placing(call, scope);
        let (to, onto) = self.pile_argument(&call.arguments[1], scope)?;
        let pile = pile_holding(&source);
        match source.1 {
            Type::Card => {}
            _ if count.is_some() => self.note(Fact::TakesTop(pile)),
            _ if placing == Placing::Shuffled && self.rules.piles[onto].max.is_none() => {}
            _ => self.note(Fact::DealsAll { from: pile, to: onto }),
        }
        self.uses().facts.extend([Event::Drawn, Event::Moved].map(Fact::Raises));
        let from = self.coerce(source, Type::Cards, &scope.at(&call.arguments[0].at));
        Some((Operation::Deal { from, to, count, placing }, Some(Type::Number)))
    }

    pub fn create(&mut self, call: &Call, scope: &Scope) -> CheckedCall {
        let model = self.model_of_card(&call.arguments[0], scope);
        let placing = self.placing(call, scope);
        let is_lasting = option(call, "lasting").map_or(Expr::Number(0.0), |flag| self.number(flag, scope));
        let (to, _) = self.pile_argument(&call.arguments[1], scope)?;
        self.uses().facts.extend([Fact::CreatesCards, Fact::Raises(Event::Moved)]);
        Some((Operation::Create { model: model?, to, placing, is_lasting }, Some(Type::Card)))
    }

    /// Here a unit or a var of the same name does not hide a move.
    fn model_of_card(&mut self, syntax: &script::Expr, scope: &Scope) -> Option<Expr> {
        let site = scope.at(&syntax.at);
        if let ExprKind::Name(name) = &syntax.kind
            && !matches!(scope.local(name), Some(Binding::Local(..)))
        {
            let name = self.unaliased(name, scope).to_owned();
            let is_value = matches!(&*name, "card" | "move" | "incoming" | "it")
                || self.names.entries.get(&name).is_none() && self.names.globals.get(&name).is_some();
            if !is_value {
                let id = self.move_named(&name, &site)?;
                self.note(Fact::MakesCard(id));
                return Some(Expr::Move(Some(id)));
            }
        }
        match (self.expr(syntax, scope), self.current) {
            ((card, Type::Card), _) => Some(card),
            ((own @ Expr::Word(Word::Move), _), Definition::Move(id)) if self.open_functions.is_empty() => {
                self.note(Fact::MakesCard(id));
                Some(own)
            }
            (other, _) => {
                self.note(Fact::MakesAnyCard);
                Some(self.coerce(other, Type::Move, &site))
            }
        }
    }

    pub fn shuffle(&mut self, call: &Call, scope: &Scope) -> CheckedCall {
        Some((Operation::Shuffle(self.pile_argument(&call.arguments[0], scope)?.0), None))
    }

    pub fn destroy(&mut self, call: &Call, scope: &Scope) -> CheckedCall {
        Some((Operation::Destroy(self.typed(&call.arguments[0], Type::Cards, scope)), None))
    }

    pub fn choose(&mut self, call: &Call, scope: &Scope) -> CheckedCall {
        let by = match option(call, "by") {
            Some(unit) => self.typed(unit, Type::Unit, scope),
            None if scope.has(Word::SelfUnit) => Expr::Word(Word::SelfUnit),
            None => {
                self.refuse(
                    &scope.at(&call.at),
                    "no unit is acting here, so nobody can choose",
                    "say who does, as in by = hero",
                )
                .0
            }
        };
        let among = self.typed(&call.arguments[0], Type::Cards, scope);
        let score = call.arguments.get(1).map(|score| self.for_each_card(score, scope));
        let is_optional = self.flag_option(call, "optional", scope);
        Some((Operation::Choose { among, score, by, is_optional }, Some(Type::Card)))
    }
}

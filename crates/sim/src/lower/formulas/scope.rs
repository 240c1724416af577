//! What the words of a formula stand for at one point in the code.

use std::rc::Rc;

use skirmish_ir::{Label, Val, Var};
use skirmish_lang::rules::{CauseId, LocalId, MoveId, RoleId, StatusId, Type};

use crate::lower::combat::walking::Reach;
use crate::lower::context::Lower;
use crate::lower::emitter::cards::{Cards, CardsVar, NO_CARD};
use crate::lower::emitter::geometry::NO_CELL;
use crate::lower::emitter::group::{Group, GroupVar, Unit};
use crate::lower::host::tally::Credit;
use crate::lower::state::PileOf;

/// No move, and no cause.
pub const NO_MOVE: Val = Val::Int(0);

pub fn move_value(id: MoveId) -> Val {
    MoveId::encode(Some(id)).into()
}

#[derive(Clone)]
pub enum Value {
    Number(Val),
    /// The number 0 or 1, as an integer.
    Truth(Val),
    /// Also a team, or the battle.
    Unit(Unit),
    Group(Group),
    /// A move or a cause: an index into `Rules::causes`.
    Cause(Val),
    Card(Val),
    Cards(Cards),
    Pile(PileOf),
    Cell(Val),
}

#[derive(Clone)]
pub enum Local {
    Fixed(Value),
    Single(Var, Type),
    Group(Rc<GroupVar>),
    Cards(Rc<CardsVar>),
}

/// How a script ended.
pub const COMPLETED: i64 = 0;
pub const STOPPED_ALL: i64 = 1;
pub const CANCELLED: i64 = 2;

#[derive(Clone)]
pub struct Scope {
    pub me: Unit,
    /// Whose row of the reports this counts for.
    pub role: Val,
    pub target: Unit,
    pub source: Unit,
    pub applier: Unit,
    pub subject: Unit,
    pub it: Option<Unit>,
    pub it_card: Val,
    pub it_cell: Val,
    /// Where this is `None`, `cell` is that of a `walking`, which is passed as its cause.
    pub cell: Option<Val>,
    /// This is set while a unit may still walk before its move.
    pub reach: Option<Rc<Reach>>,
    /// The copy of the move that is being checked or performed. Where this is `None`, `card` is read from the state.
    pub card: Option<Val>,
    /// This is set while a unit picks its own move, for which it needs the card if the move is one.
    pub picking_as: Option<RoleId>,
    /// Whether it is certain that no move is being performed, as when a unit picks the move of its turn.
    pub is_between_moves: bool,
    pub targets: Option<Group>,
    pub amount: Option<Var>,
    /// What the move's `score` came to.
    pub score: Val,
    /// The cause of the event that the script responds to.
    pub cause: Val,
    pub performing: Val,
    pub incoming: Val,
    /// The cause of the damage that this script deals.
    pub own_cause: CauseId,
    /// Whether it is in the body of a `repeat`.
    pub is_repeated: bool,
    pub credit: Credit,
    /// In a status's script, what applied the status: an index into `Attribution::origins`.
    pub origin: Val,
    /// The status whose script this is.
    pub status: Option<StatusId>,
    /// A unit that counts as living, though it may just have fallen.
    pub presumed: Option<Unit>,
    pub locals: Vec<(LocalId, Local)>,
    /// Receives how the script ended.
    pub ending: Option<Var>,
    /// Whether an act that this script starts can cancel its event.
    pub cancellable: bool,
    pub script_end: Option<Label>,
    pub function_end: Option<Label>,
    pub loop_end: Option<Label>,
}

impl Scope {
    pub fn with_it(&self, member: Unit) -> Scope {
        Scope { it: Some(member), ..self.clone() }
    }
}

impl Lower<'_> {
    pub fn scope(&self, me: Unit) -> Scope {
        let no_unit = self.no_unit();
        Scope {
            me,
            role: self.role_of(me),
            target: no_unit,
            source: no_unit,
            applier: no_unit,
            subject: no_unit,
            it: None,
            it_card: NO_CARD,
            it_cell: NO_CELL,
            cell: None,
            reach: None,
            card: None,
            picking_as: None,
            is_between_moves: false,
            targets: None,
            amount: None,
            score: Val::Num(0.0),
            cause: NO_MOVE,
            performing: NO_MOVE,
            incoming: NO_MOVE,
            own_cause: CauseId::NONE,
            credit: Credit::Nothing,
            origin: Val::Int(0),
            status: None,
            presumed: None,
            locals: Vec::new(),
            ending: None,
            cancellable: false,
            script_end: None,
            function_end: None,
            loop_end: None,
            is_repeated: false,
        }
    }

    pub fn to_number(&self, value: Value) -> Val {
        match value {
            Value::Number(number) => number,
            Value::Truth(truth) => self.as_number(truth, 1.0),
            _ => unreachable!("the rules have checked that this is a number"),
        }
    }

    pub fn to_group(&self, value: Value) -> Group {
        match value {
            Value::Group(group) => group,
            Value::Unit(unit) => self.singleton(unit),
            _ => unreachable!("the rules have checked that this is a group"),
        }
    }

    pub fn to_cards(&self, value: Value) -> Cards {
        match value {
            Value::Cards(cards) => cards,
            Value::Card(card) => self.only_card(card),
            Value::Pile(pile) => self.cards_of(pile),
            _ => unreachable!("the rules have checked that these are cards"),
        }
    }

    /// Converts a value to the form in which a cell holds it.
    pub fn stored(&self, value: Value) -> Val {
        match value {
            Value::Unit(unit) | Value::Pile(PileOf { holder: unit, .. }) => unit.index,
            Value::Cause(id) | Value::Card(id) | Value::Cell(id) => id,
            number => self.to_number(number),
        }
    }

    pub(super) fn loaded(&self, stored: Val, holds: Type) -> Value {
        match holds {
            Type::Unit => Value::Unit(self.any_unit(stored)),
            Type::Team => Value::Unit(Unit::among(stored, (self.none_index..=self.whole_battle()).collect())),
            Type::Move | Type::Cause => Value::Cause(stored),
            Type::Card => Value::Card(stored),
            Type::Cell => Value::Cell(stored),
            Type::Pile(id) if self.rules.piles[id].is_shared => Value::Pile(PileOf {
                holder: Unit::among(stored, (self.none_index..=self.whole_battle()).collect()),
                id,
            }),
            Type::Pile(id) => Value::Pile(PileOf { holder: self.any_unit(stored), id }),
            _ => Value::Number(stored),
        }
    }

    /// A local that can be assigned. It starts as 0, `none` or the like.
    pub fn new_local(&self, holds: Type) -> Local {
        match holds {
            Type::Group => Local::Group(Rc::new(self.empty_group_var(self.all_places()))),
            Type::Cards => Local::Cards(Rc::new(self.cards_var(&self.no_cards()))),
            Type::Card => Local::Single(self.var(NO_CARD), holds),
            Type::Cell => Local::Single(self.var(NO_CELL), holds),
            Type::Unit | Type::Team | Type::Pile(_) => Local::Single(self.var(self.none_index), holds),
            Type::Move | Type::Cause => Local::Single(self.var(NO_MOVE), holds),
            _ => Local::Single(self.var(0.0), holds),
        }
    }

    pub(super) fn get_local(&self, local: &Local) -> Value {
        match local {
            Local::Fixed(value) => value.clone(),
            Local::Single(var, holds) => self.loaded(self.get(*var), *holds),
            Local::Group(var) => Value::Group(self.get_group(var)),
            Local::Cards(var) => Value::Cards(self.get_cards(var)),
        }
    }

    pub(super) fn set_local(&self, local: &Local, value: Value) {
        match local {
            Local::Fixed(_) => unreachable!("the rules list each local that is assigned"),
            Local::Single(var, _) => self.set(*var, self.stored(value)),
            Local::Group(var) => self.set_group(var, &self.to_group(value)),
            Local::Cards(var) => self.set_cards(var, &self.to_cards(value)),
        }
    }

    pub(super) fn local<'s>(&self, id: LocalId, scope: &'s Scope) -> &'s Local {
        let innermost = scope.locals.iter().rfind(|(known, _)| *known == id);
        &innermost.expect("the rules have checked that a local is in scope").1
    }

    pub(super) fn bind(&self, id: LocalId, holds: Type, value: Value, scope: &mut Scope) {
        let local = match self.rules.assigned_locals.contains(&id) {
            true => Some(self.new_local(holds)).inspect(|local| self.set_local(local, value.clone())),
            false => None,
        };
        scope.locals.push((id, local.unwrap_or(Local::Fixed(value))));
    }
}

//! What is counted, and in which cells. The program only ever adds to them.

use std::collections::{BTreeMap, HashMap};

use skirmish_ir::{ArrayId, Builder, Purpose, Stmt, Ty, Val};
use skirmish_lang::rules::*;

use super::context::Lower;
use super::group::Unit;
use super::scope::Scope;

/// Why a check refused a move, in the order tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    Forbidden,
    Cooldown,
    Spent,
    Cost,
    Condition,
    Chance,
    NoTarget,
    Unwanted,
}

impl Reason {
    /// By name.
    pub const ALL: [Reason; 8] = {
        use Reason::*;
        [Chance, Condition, Cooldown, Cost, Forbidden, NoTarget, Spent, Unwanted]
    };

    pub fn name(self) -> &'static str {
        ["forbidden", "cooldown", "spent", "cost", "condition", "chance", "no_target", "unwanted"]
            [self as usize]
    }
}

/// Each is kept for each role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tally {
    Uses(MoveId),
    Acts(MoveId),
    /// Picks that a choice's fallback yielded.
    Rescues(MoveId),
    Hits(MoveId),
    Misses(MoveId),
    Allowed(MoveId),
    Refused(MoveId, Reason),
    Decisions(ChoiceId),
    FirstDraws(ChoiceId),
    Rerolls(ChoiceId),
    Fallbacks(ChoiceId),
    Fires(TriggerId),
    Applied(StatusId),
    TurnsWith(StatusId),
    Turns,
    StunnedTurns,
    PassedTurns,
    Deaths,
    Dealt,
    Taken,
    Healing,
    MoveDamage(MoveId),
    Overkill(MoveId),
    StatusDamage(StatusId),
}

impl Tally {
    /// Whether it adds up hp, rather than counts.
    pub fn is_hp(self) -> bool {
        use Tally::*;
        matches!(self, Dealt | Taken | Healing | MoveDamage(_) | Overkill(_) | StatusDamage(_))
    }
}

/// What a script's damage is put down to.
#[derive(Clone, Copy)]
pub enum Credit {
    Nothing,
    Move(MoveId),
    /// A named one, which a unit has itself.
    Trigger(TriggerId),
    Status(StatusId),
}

/// The cell of `Ledger::hp` that no report reads.
pub const DISCARD: Val = Val::Int(0);

pub struct Ledger {
    pub counts: ArrayId,
    pub hp: ArrayId,
    /// The first of a run of cells: one for each role, and one for `none`.
    strips: HashMap<Tally, usize>,
    /// Where the role is known while lowering.
    singles: HashMap<(Tally, RoleId), usize>,
    /// The first of a run of cells of `hp`, one for each of `Rules::damage_targets`.
    pub damage: BTreeMap<(OriginId, CauseId), usize>,
    used: [usize; 2],
}

impl Ledger {
    pub(super) fn new(builder: &Builder) -> Ledger {
        let (counts, hp) = (
            builder.array("counts", Purpose::Tally, Ty::Int, 1),
            builder.array("hp", Purpose::Tally, Ty::Num, 1),
        );
        Ledger {
            counts,
            hp,
            strips: HashMap::new(),
            singles: HashMap::new(),
            damage: BTreeMap::new(),
            used: [0, 1],
        }
    }

    /// The cells whose sum is this tally: none if it can never happen.
    pub fn cells(&self, tally: Tally, role: RoleId) -> impl Iterator<Item = usize> {
        self.strips
            .get(&tally)
            .map(|first| first + role.index())
            .into_iter()
            .chain(self.singles.get(&(tally, role)).copied())
    }
}

impl Lower<'_> {
    /// A sum of doubles depends on how it is split, so hp always goes to the one cell of its strip.
    fn cell_for(&self, tally: Tally, role: Val) -> Val {
        let Ledger { counts, hp, strips, singles, used, .. } = &mut *self.ledger.borrow_mut();
        let (array, used) = if tally.is_hp() { (*hp, &mut used[1]) } else { (*counts, &mut used[0]) };
        let mut take = |cells: usize| {
            *used += cells;
            self.grow(array, *used);
            *used - cells
        };
        match role.index().filter(|_| !tally.is_hp()) {
            Some(role) => (*singles.entry((tally, RoleId::new(role))).or_insert_with(|| take(1))).into(),
            None => self.add(*strips.entry(tally).or_insert_with(|| take(self.rules.roles.len() + 1)), role),
        }
    }

    pub fn strip_for(&self, origin: OriginId, cause: CauseId) -> Val {
        let Ledger { hp, damage, used: [_, used], .. } = &mut *self.ledger.borrow_mut();
        let first = damage.entry((origin, cause)).or_insert_with(|| {
            let first = *used;
            *used += self.rules.damage_targets();
            self.grow(*hp, *used);
            first
        });
        (*first).into()
    }

    pub fn tally_by(&self, tally: Tally, role: Val, amount: Val) {
        if self.tallies() && amount != Val::Int(0) {
            let cell = self.cell_for(tally, role);
            let ledger = self.ledger.borrow();
            self.emit(Stmt::Tally(if tally.is_hp() { ledger.hp } else { ledger.counts }, cell, amount));
        }
    }

    pub fn tally(&self, tally: Tally, role: Val) {
        self.tally_by(tally, role, Val::Int(1));
    }

    /// The cells for the damage and the overkill of a script's hit on `target`.
    pub fn credit_cells(&self, scope: &Scope, target: Unit) -> [Val; 2] {
        match scope.credit {
            _ if !self.tallies() => [DISCARD; 2],
            Credit::Nothing | Credit::Trigger(_) => [DISCARD; 2],
            Credit::Status(id) => [self.cell_for(Tally::StatusDamage(id), scope.role), DISCARD],
            Credit::Move(id) => [Tally::MoveDamage(id), Tally::Overkill(id)].map(|tally| {
                self.select(self.is_same(scope.me, target), DISCARD, self.cell_for(tally, scope.role))
            }),
        }
    }

    pub fn credit(&self, cell: Val, hp: Val) {
        if self.tallies() && cell != DISCARD {
            self.emit(Stmt::Tally(self.ledger.borrow().hp, cell, hp));
        }
    }
}

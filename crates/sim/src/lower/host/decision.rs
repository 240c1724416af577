//! Decisions that the host makes, and the rollouts that it plays to make them.

use skirmish_ir::{Stmt, Val};
use skirmish_lang::rules::*;

use crate::lower::combat::check::CheckMode;
use crate::lower::combat::choice::{OfferVars, OnPick};
use crate::lower::context::Lower;
use crate::lower::emitter::group::{Group, Unit};
use crate::lower::formulas::scope::{Scope, move_value};
use crate::lower::state::Slot;
use crate::lower::{Emit, SUSPENDED};

/// What a program asks its host before a unit picks a move.
#[derive(Clone, Copy)]
pub struct Decider {
    pub place: PlaceId,
    /// If a player controls the unit, each legal move has been sent as `MoveOffered`. If not, the AI will
    /// pick.
    pub is_controlled: bool,
}

impl From<i64> for Decider {
    fn from(asked: i64) -> Decider {
        Decider { place: PlaceId::new(asked as usize / 2), is_controlled: asked % 2 == 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    pub id: MoveId,
    pub target: Option<PlaceId>,
}

/// How far a copy of a battle is played. The AI makes every decision in it after the first.
#[derive(Clone, Copy, PartialEq)]
pub enum Rollout {
    /// It stops after the player's `rounds`.
    Truncated = 1,
    /// It goes on to the end of the battle.
    Full = 2,
}

const MOVE_BITS: i64 = 32;
const TARGET_BITS: i64 = 16;
/// Ends the battle with `SUSPENDED`.
pub const SUSPEND: i64 = -1;

/// In `Slot::Aimed`: 0 if the AI picked, this if a player did and named no target, and else the target's
/// place plus `NAMED`.
const UNNAMED: usize = 1;
const NAMED: usize = 2;

/// Encodes the answer to a decision. `rollout` is `None` in the real battle.
pub fn answer(pick: Option<Pick>, rollout: Option<Rollout>) -> i64 {
    let rollout = rollout.map_or(0, |rollout| rollout as i64);
    let id = MoveId::encode(pick.map(|pick| pick.id));
    let aimed = pick.map_or(0, |pick| pick.target.map_or(UNNAMED, |place| place.index() + NAMED));
    id as i64 | (aimed as i64) << MOVE_BITS | rollout << (MOVE_BITS + TARGET_BITS)
}

/// A move that a player may pick, with the statuses of which the unit must bear one.
pub type Choosable = (MoveId, Option<Vec<StatusId>>);

/// A decision's moves, and how they are checked.
pub struct Menu<'a> {
    pub moves: &'a [Choosable],
    pub mode: CheckMode,
    pub at: Option<Unit>,
    pub when: Option<&'a Expr>,
}

impl Lower<'_> {
    fn player_of(&self, team: TeamId) -> Option<&Player> {
        let definition = &self.rules.teams[team];
        Some(&definition.player).filter(|player| {
            player.rollouts > 0 || self.options.human_team.as_ref() == Some(&definition.name)
        })
    }

    /// Whether some of these places are on a team with a player.
    pub fn may_be_controlled(&self, unit: Unit) -> bool {
        unit.possible
            .iter()
            .filter_map(|place| self.place_at(place))
            .any(|place| self.player_of(place.team).is_some())
    }

    /// Returns whether the program returns to its host before each turn, so that the host can copy the
    /// battle.
    pub fn has_checkpoints(&self) -> bool {
        self.options.stepwise || self.rules.teams.ids().any(|team| self.player_of(team).is_some())
    }

    fn is_controlled(&self, unit: Unit) -> Val {
        let teams = self.rules.teams.ids().filter_map(|team| Some((team, self.player_of(team)?)));
        teams.fold(false.into(), |any: Val, (team, player)| {
            let is_member = self.contains(&self.fixed(self.roster_of(self.holder_for(team))), unit);
            let controls = || {
                player
                    .controls
                    .as_ref()
                    .map_or(true.into(), |test| self.test(test, &self.scope(self.no_unit()).with_it(unit)))
            };
            self.or(any, self.value_when(is_member, false, controls))
        })
    }

    /// Hands what the host picks for a unit, or else what `ai` does, to `take`. Goes on if there is no move.
    pub fn decision(&self, menu: Menu, scope: &Scope, take: OnPick, ai: impl FnOnce()) {
        let me = scope.me;
        self.block(|none| {
            let may_ask = self.options.stepwise || self.may_be_controlled(me);
            self.when(
                self.value_when(may_ask.into(), false, || self.not(self.cell(Slot::RolloutOwner))),
                || {
                    self.when(self.is_controlled(me), || {
                        self.when(menu.when.map_or(true.into(), |when| self.test(when, scope)), || {
                            self.offer_menu(&menu, scope, take)
                        });
                        self.jump(none);
                    });
                    if self.options.stepwise {
                        self.ask_host(me, false);
                    }
                },
            );
            ai();
        });
    }

    fn offer_menu(&self, menu: &Menu, scope: &Scope, take: OnPick) {
        let me = scope.me;
        self.trace(Emit::MenuStarted { unit: me });
        let offer = |(id, granted_by): &Choosable| {
            let definition = &self.rules.moves[*id];
            let offer_vars = OfferVars::new(self, &[*id]);
            for (resource, _) in &definition.cost {
                let (slot, owner) = self.resource_cell(*resource, me);
                self.trace(Emit::ResourceHeld { resource: *resource, amount: self.read(slot, owner) });
            }
            self.block(|held| {
                self.when(
                    granted_by
                        .as_ref()
                        .map_or(true.into(), |statuses| self.bears_any(me, statuses.iter().copied())),
                    || {
                        self.check(*id, menu.mode, menu.at, scope, &|id, offer| {
                            self.trace_always(Emit::MoveOffered {
                                id,
                                names_target: definition.count.is_some(),
                                targets: &offer.targets,
                            });
                            offer_vars.pack(self, id, offer);
                            self.jump(held);
                        });
                    },
                );
            });
            offer_vars
        };
        let offers: Vec<_> = menu.moves.iter().map(offer).collect();
        let answer = self.ask_host(me, true);
        let picked = self.and(answer, (1i64 << MOVE_BITS) - 1);
        let aimed = self.and(self.shr(answer, MOVE_BITS), (1i64 << TARGET_BITS) - 1);
        for offer_vars in offers {
            for id in offer_vars.moves() {
                self.when(self.eq(picked, move_value(id)), || {
                    self.set_cell(Slot::Aimed, aimed);
                    take(id, offer_vars.unpack(self, id));
                });
            }
        }
    }

    fn ask_host(&self, me: Unit, is_controlled: bool) -> Val {
        self.report_state();
        let answer = self.ask(self.add(self.mul(me.index, 2), is_controlled));
        self.require(self.ne(answer, SUSPEND), || SUSPENDED);
        let rollout = self.shr(answer, MOVE_BITS + TARGET_BITS);
        self.set_cell(Slot::RolloutOwner, self.select(rollout, self.add(me.index, 1), 0));
        let rounds = self.by_place(me, |place| {
            self.place_at(place)
                .and_then(|place| self.rules.teams[place.team].player.rounds)
                .unwrap_or(self.rules.max_rounds)
                .into()
        });
        let last = self.sub(self.add(self.max(self.load(self.slot(Slot::Round), 0), 1), rounds), 1);
        self.set_cell(
            Slot::RoundsCut,
            self.select(
                self.eq(rollout, Rollout::Truncated as i64),
                self.max(self.sub(self.rules.max_rounds, last), 0),
                0,
            ),
        );
        answer
    }

    /// Returns the round after which a battle, or a rollout, times out.
    pub fn last_round(&self) -> Val {
        self.sub(
            self.rules.max_rounds,
            if self.has_checkpoints() { self.cell(Slot::RoundsCut) } else { Val::Int(0) },
        )
    }

    /// The target that a player named for the move that `me` is about to perform, if it is among these.
    pub fn named_target(&self, me: Unit, candidates: &Group) -> (Val, Unit) {
        if !self.may_be_controlled(me) {
            return (false.into(), self.no_unit());
        }
        let aimed = self.cell(Slot::Aimed);
        self.set_cell(Slot::Aimed, 0);
        let named = Unit::among(self.max(self.sub(aimed, NAMED), 0), self.all_places());
        (
            self.and(self.le(NAMED, aimed), self.contains(candidates, named)),
            Unit::among(named.index, candidates.possible),
        )
    }

    /// Has the units that pick together do so. If a rollout begins meanwhile, the foes who had picked pick
    /// again, since the deciding unit has not seen their picks.
    pub fn pick_unseen(&self, pickers: &Group, pick: impl FnOnce(&Group)) {
        if !self.has_checkpoints() {
            return pick(pickers);
        }
        let waiting = self.group_var(pickers, pickers.possible);
        self.forever(|done| {
            let before = self.cell(Slot::RolloutOwner);
            pick(&self.get_group(&waiting));
            self.jump_if(self.eq(before, self.cell(Slot::RolloutOwner)), done);
            let owner = self.rollout_owner();
            let knows =
                self.union(&self.after(owner), &self.group_by_place(owner, |place| self.roster_of(place)));
            self.set_group(&waiting, &self.except(pickers, &knows));
        });
    }

    fn rollout_owner(&self) -> Unit {
        Unit::among(self.max(self.sub(self.cell(Slot::RolloutOwner), 1), 0), self.all_places())
    }

    /// Scores a rollout that has ended, for the unit whose decision began it.
    pub fn score_rollout(&self) {
        for (team, player) in self.rules.teams.ids().filter_map(|team| Some((team, self.player_of(team)?))) {
            let owner = self.rollout_owner();
            let roster = self.roster_of(self.holder_for(team));
            self.when(self.contains(&self.fixed(roster), owner), || {
                let outcome = self.load(self.slot(Slot::Outcome), 0);
                let by_outcome = || {
                    self.select(
                        self.eq(outcome, Rules::win(team)),
                        1.0,
                        self.select(self.lt(outcome, self.rules.teams.len()), 0.0, 0.5),
                    )
                };
                let rollout_score =
                    player.score.as_ref().map_or_else(by_outcome, |Formula { expr, site }| {
                        let score = self.number(expr, &self.scope(Unit::among(owner.index, roster)));
                        self.small_enough_to_total(score, site);
                        score
                    });
                self.emit(Stmt::Store(self.slot(Slot::RolloutScore), Val::Int(0), rollout_score));
            });
        }
    }
}

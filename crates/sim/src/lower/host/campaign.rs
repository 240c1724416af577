//! What passes from one battle of a campaign to the next.
//!
//! It all lies in one array, which the host copies between the stages' programs: two cells of control,
//! the campaign's vars, then a block of kept state and one more for each slot, and last the counts of the offers. A block begins with
//! whether it has been written, and each value in it is followed by whether it is known.

use skirmish_base::limits;
use skirmish_ir::{Stmt, Unary, Val};
use skirmish_lang::diagnostic::Site;
use skirmish_lang::rules::*;

use super::kept_piles::pile_cells;
use super::kept_summons::summon_cells;
use crate::lower::context::Lower;
use crate::lower::emitter::group::Unit;
use crate::lower::state::{PileOf, Slot};
use crate::lower::{ENDED, Emit, StatusLoss};

use crate::lower::combat::status::LONGEST;
use skirmish_lang::rules::{RoleId, Timer};

/// The next stage; or after a `finish`, the number of stages plus the outcome.
pub const NEXT_STAGE: usize = 0;
/// Whether a battle has been played.
const BEGUN: usize = 1;
const FIRST_VAR: usize = 2;

/// Returns the cells that a kept value takes for one owner.
fn stride(stage: &Stage, kept: &Kept) -> usize {
    match kept {
        Kept::Pile(..) => pile_cells(&stage.campaign),
        Kept::Summons(_) => summon_cells(&stage.campaign),
        _ => 2,
    }
}

fn width(stage: &Stage, kept: &Kept) -> usize {
    stride(stage, kept)
        * if matches!(kept, Kept::Var(_) | Kept::Item(..) | Kept::Summons(_)) {
            1
        } else {
            stage.campaign.widest_team
        }
}

fn block_size(stage: &Stage) -> usize {
    1 + stage.kept.iter().map(|kept| width(stage, kept)).sum::<usize>()
}

/// Returns the first cell of a save slot's block, or with `None` that of the state for the next battle.
fn block_start(rules: &Rules, stage: &Stage, slot: Option<usize>) -> usize {
    FIRST_VAR + rules.vars.len() + block_size(stage) * slot.map_or(0, |slot| slot + 1)
}

pub(super) fn first_offer_cell(rules: &Rules) -> usize {
    rules.stage.as_ref().map_or(1, |stage| block_start(rules, stage, Some(stage.campaign.slots.len())))
}

pub fn carried_cells(rules: &Rules) -> usize {
    first_offer_cell(rules) + rules.stage.as_ref().map_or(0, |stage| 2 * stage.campaign.offer_rows.len())
}

/// Lists the numbers that a campaign reports by battle: each kept var, hp, stat and item, and each var of its own. Each
/// comes with the carried cells whose sum it is.
pub fn reported_by_battle(rules: &Rules) -> Vec<(String, Vec<usize>)> {
    let Some(stage) = &rules.stage else { return Vec::new() };
    let mut first = block_start(rules, stage, None) + 1;
    let mut reported = Vec::new();
    for kept in &stage.kept {
        let of_team = |team: TeamId, part: &str| Some(format!("{}.{part}", rules.teams[team].name));
        let name = match *kept {
            Kept::Var(id) => Some(rules.vars[id].name.clone()),
            Kept::Hp(team) => of_team(team, "hp"),
            Kept::Stat(team, id) => of_team(team, &rules.stats[id].name),
            Kept::Stacks(team, id) => of_team(team, &rules.statuses[id].name),
            Kept::Item(team, id) => of_team(team, &rules.moves[id].name),
            Kept::Pile(team, id) => of_team(team, &rules.piles[id].name),
            Kept::Summons(team) => of_team(team, "summons"),
            Kept::Kind(_) | Kept::TimeLeft(..) => None,
        };
        let cells = first..first + width(stage, kept);
        reported.extend(name.map(|name| (name, cells.clone().step_by(stride(stage, kept)).collect())));
        first = cells.end;
    }
    let own = rules.campaign_vars().filter(|id| rules.vars[*id].holds == skirmish_lang::rules::Type::Number);
    reported.extend(own.map(|id| (rules.vars[id].name.clone(), vec![FIRST_VAR + id.index()])));
    reported
}

impl<'a> Lower<'a> {
    fn block_at(&self, slot: Option<usize>) -> usize {
        block_start(self.rules, self.stage(), slot)
    }

    fn stage(&self) -> &'a Stage {
        self.rules.stage.as_ref().expect("the rules allow this only in a campaign")
    }

    pub(super) fn carried(&self, cell: impl Into<Val>) -> Val {
        self.load(self.slot(Slot::Carried), cell)
    }

    pub(super) fn carry(&self, cell: impl Into<Val>, value: impl Into<Val>) {
        self.store(self.slot(Slot::Carried), cell, value);
    }

    /// Visits each kept value that `wanted` selects, with its owner and its cell.
    fn each_kept(&self, wanted: impl Fn(Kept) -> bool, visit: impl Fn(Kept, Unit, Val)) {
        let mut first = self.block_at(None) + 1;
        for &kept in &self.stage().kept {
            match kept {
                _ if !wanted(kept) => {}
                Kept::Var(_) => visit(kept, Unit::at(0), first.into()),
                // An item that the team lacks in this stage stays as it is carried.
                Kept::Item(team, id) if self.rules.teams[team].items.iter().all(|(item, _)| *item != id) => {}
                Kept::Item(team, _) | Kept::Summons(team) => visit(kept, self.first_of(team), first.into()),
                Kept::Pile(team, id) if self.rules.piles[id].is_shared => {
                    visit(kept, Unit::at(self.holder_for(team)), first.into())
                }
                Kept::Pile(team, _)
                | Kept::Kind(team)
                | Kept::Stat(team, _)
                | Kept::Hp(team)
                | Kept::Stacks(team, _)
                | Kept::TimeLeft(team, _) => {
                    let roster = self.roster_of(self.holder_for(team)) - self.spare_places();
                    let front = roster.iter().next().unwrap_or(0);
                    self.times(roster.len(), |at, _| {
                        visit(
                            kept,
                            Unit::among(self.add(at, front), roster),
                            self.add(self.mul(at, stride(self.stage(), &kept)), first),
                        )
                    });
                }
            }
            first += width(self.stage(), &kept);
        }
    }

    pub(super) fn kind_of(&self, unit: Unit) -> Val {
        self.by_role(unit, |role| role.map_or(0, |role| role.kind.index()).into())
    }

    fn starting_kind(&self, unit: Unit) -> Val {
        self.by_place(unit, |place| self.place_at(place).map_or(0, |place| place.kind.index()).into())
    }

    pub fn is_as_it_started(&self, unit: Unit) -> Val {
        self.and(self.is_undrawn(unit), self.eq(self.kind_of(unit), self.starting_kind(unit)))
    }

    fn capture(&self) {
        self.each_kept(
            |_| true,
            |kept, owner, cell| {
                let value = match kept {
                    Kept::Var(id) => self.cell(Slot::Var(id)),
                    Kept::Stat(_, id) => self.read(Slot::Stat(id), owner),
                    Kept::Hp(_) => self.read(Slot::Hp, owner),
                    Kept::Pile(_, id) => self.capture_pile(self.pile_for(owner, id), cell),
                    Kept::Summons(team) => self.capture_summons(team, cell, self.stage()),
                    Kept::Stacks(_, id) => {
                        let stacks = self.rules.statuses[id]
                            .max_stacks
                            .map_or(1.0.into(), |_| self.read(Slot::Stacks(id), owner));
                        self.select(self.has(Slot::Borne(id), owner), stacks, 0.0)
                    }
                    Kept::TimeLeft(_, id) => self.select(
                        self.has(Slot::Borne(id), owner),
                        self.time_left(owner, Timer::Status(id)),
                        0.0,
                    ),
                    Kept::Item(_, id) => self.uses_left(owner, self.rules.own_limiter(id)),
                    Kept::Kind(_) => self.as_number(
                        self.select(self.is_as_it_started(owner), 0, self.add(self.kind_of(owner), 1)),
                        self.rules.kinds.len() as f64,
                    ),
                };
                self.carry(cell, value);
                self.carry(self.add(cell, 1), 1.0);
            },
        );
    }

    fn each_known(&self, wanted: impl Fn(Kept) -> bool, restore: impl Fn(Kept, Unit, Val)) {
        self.each_kept(wanted, |kept, owner, cell| {
            self.when(self.ne(self.carried(self.add(cell, 1)), 0.0), || {
                restore(kept, owner, self.carried(cell))
            });
        });
    }

    fn restore_vars(&self) {
        self.each_known(
            |kept| matches!(kept, Kept::Var(_)),
            |kept, _, value| {
                if let Kept::Var(id) = kept {
                    self.set_cell(Slot::Var(id), value)
                }
            },
        );
    }

    /// Restores each unit's kind and stats, and each team's items.
    fn restore_stats(&self) {
        self.each_known(
            |kept| matches!(kept, Kept::Kind(_)),
            |_, unit, value| {
                let made = self.unary(Unary::ToInt, value);
                let wanted = self.select(made, self.sub(made, 1), self.starting_kind(unit));
                let roles = self.roles_among(unit.possible);
                for kind in
                    roles.map(|role| self.rules.roles[*role].kind).collect::<std::collections::BTreeSet<_>>()
                {
                    self.when(
                        self.and(self.eq(wanted, kind.index()), self.ne(self.kind_of(unit), kind.index())),
                        || self.become_kind(unit, kind, false),
                    );
                }
            },
        );
        self.each_known(
            |kept| matches!(kept, Kept::Stat(..) | Kept::Item(..)),
            |kept, owner, value| match kept {
                Kept::Stat(_, id) => self.write(Slot::Stat(id), owner, value),
                Kept::Item(_, id) => self.set_uses(owner, self.rules.own_limiter(id), self.count_of(value)),
                _ => {}
            },
        );
    }

    /// Every kept pile is emptied before any is filled, so that there is room for the cards.
    fn restore_piles(&self) {
        let each_pile = |visit: &dyn Fn(PileOf, Val)| {
            self.each_kept(
                |kept| matches!(kept, Kept::Pile(..)),
                |kept, owner, cell| {
                    let Kept::Pile(_, id) = kept else { return };
                    self.when(self.ne(self.carried(self.add(cell, 1)), 0.0), || {
                        visit(self.pile_for(owner, id), cell)
                    });
                },
            )
        };
        self.unrecorded(|| {
            each_pile(&|pile, _| self.destroy(&self.cards_of(pile)));
            each_pile(&|pile, cell| self.restore_pile(pile, cell, self.stage()));
        });
    }

    fn restore_kept_summons(&self) {
        self.each_kept(
            |kept| matches!(kept, Kept::Summons(_)),
            |kept, _, cell| {
                let Kept::Summons(team) = kept else { return };
                self.when(self.ne(self.carried(self.add(cell, 1)), 0.0), || {
                    self.restore_summons(team, cell, self.stage())
                });
            },
        );
    }

    fn derive_from_kept_stats(&self) {
        let rules = self.rules;
        let is_kept = |team, stat| {
            self.stage()
                .kept
                .iter()
                .any(|kept| matches!(*kept, Kept::Stat(of, id) if (of, id) == (team, stat)))
        };
        for (at, place) in rules.places.iter_enumerated() {
            let derives = |role: &RoleId| {
                let kind = &rules.kinds[rules.roles[*role].kind];
                kind.derived_stats.len() + kind.learns.len() > 0
            };
            if !place.is_spare
                && place.roles.iter().any(derives)
                && rules.stats.ids().any(|stat| is_kept(place.team, stat))
            {
                self.switch_role(Unit::at(at.index()), |role, unit| {
                    self.derive_again(unit, &rules.kinds[rules.roles[role].kind], |stat| {
                        is_kept(place.team, stat)
                    })
                });
            }
        }
    }

    /// A kept status comes back with no applier.
    fn restore_statuses(&self) {
        self.each_kept(
            |kept| matches!(kept, Kept::Stacks(..)),
            |kept, unit, cell| {
                let Kept::Stacks(_, id) = kept else { return };
                self.when(self.ne(self.carried(self.add(cell, 1)), 0.0), || {
                    let stacks = self.carried(cell);
                    let left = self.count_of(self.carried(self.add(cell, width(self.stage(), &kept))));
                    self.take_statuses(unit, [id].into_iter(), StatusLoss::Shed, None, &self.scope(unit));
                    self.when(self.ne(stacks, 0.0), || {
                        let give = |duration| self.give_status(unit, id, self.no_unit(), duration, stacks);
                        let is_endless =
                            self.and(self.rules.statuses[id].can_be_endless, self.eq(left, LONGEST));
                        self.remember_origin(unit, id, &self.scope(self.no_unit()));
                        self.if_else(is_endless, || give(None), || give(Some(left)));
                    });
                });
            },
        );
    }

    fn restore_hp(&self, cut: bool) {
        self.each_known(
            |kept| matches!(kept, Kept::Hp(_)),
            |_, unit, hp| {
                self.write(Slot::Hp, unit, if cut { self.min(hp, self.stat(unit, MAX_HP)) } else { hp });
                self.mark(Slot::Alive, unit, self.lt(0.0, hp));
                self.when(self.eq(hp, 0.0), || {
                    let mortal = self.reached_statuses().filter(|id| !self.rules.statuses[*id].lasting);
                    self.take_statuses(unit, mortal, StatusLoss::Shed, None, &self.scope(unit));
                });
                self.trace(Emit::HpAdjusted { unit, hp: self.read(Slot::Hp, unit) });
            },
        );
    }

    /// Restores the campaign's vars and the kept ones, before the units are set up.
    pub fn carry_in_vars(&self) {
        if self.rules.stage.is_none() {
            return;
        }
        self.when(self.ne(self.carried(BEGUN), 0.0), || {
            self.rules
                .campaign_vars()
                .for_each(|id| self.set_cell(Slot::Var(id), self.carried(FIRST_VAR + id.index())));
        });
        self.restore_vars();
    }

    /// Restores the other kept state once the units have their stats. `give_starting_statuses` is called partway.
    pub fn carry_in(&self, give_starting_statuses: impl FnOnce()) {
        if self.rules.stage.is_none() {
            return give_starting_statuses();
        }
        self.outside_battle(|| self.restore_stats());
        self.restore_piles();
        self.derive_from_kept_stats();
        give_starting_statuses();
        self.outside_battle(|| self.restore_statuses());
        self.outside_battle(|| {
            self.each_known(
                |kept| matches!(kept, Kept::Stat(_, MAX_HP)),
                |_, unit, _| self.write(Slot::Hp, unit, self.stat(unit, MAX_HP)),
            );
            self.restore_hp(true);
        });
    }

    /// Restores the kept summons, once the other units are set up. They are the last of what is carried in.
    pub fn carry_in_summons(&self) {
        if self.rules.stage.is_none() {
            return;
        }
        self.outside_battle(|| self.restore_kept_summons());
        if self.options.for_solver {
            self.forget_carried();
        }
    }

    pub fn start_campaign(&self) {
        let Some(stage) = &self.rules.stage else { return };
        self.when(self.eq(self.carried(BEGUN), 0.0), || {
            self.outside_battle(|| self.run_script(&stage.on_start, &self.scope(self.no_unit())))
        });
    }

    pub fn next_stage(&self) {
        let Some(stage) = &self.rules.stage else { return };
        self.gather_kept_cards();
        self.outside_battle(|| self.run_script(&stage.next, &self.scope(self.no_unit())));
        self.fault_unless(
            false.into(),
            &stage.site,
            "this `next` ended without `go` or `finish`",
            "end it with one that no `if` guards",
        );
    }

    pub fn campaign_step(&self, step: Step, site: &Site) {
        let stage = self.stage();
        let kept = self.block_at(None);
        let copy = |from, to| {
            self.times(block_size(stage), |cell, _| {
                self.carry(self.add(cell, to), self.carried(self.add(cell, from)))
            })
        };
        self.trace(Emit::CampaignStep { step });
        let onward = match step {
            Step::Save(slot) => {
                self.capture();
                self.carry(kept, 1.0);
                return copy(kept, self.block_at(Some(slot)));
            }
            Step::Load(slot) => {
                let message = format!("the slot `{}` has not been saved yet", stage.campaign.slots[slot]);
                self.fault_unless(
                    self.ne(self.carried(self.block_at(Some(slot))), 0.0),
                    site,
                    &message,
                    "save it in `on.start`, or note in a var whether it has been",
                );
                copy(self.block_at(Some(slot)), kept);
                self.restore_vars();
                self.restore_stats();
                self.restore_statuses();
                self.restore_piles();
                self.restore_kept_summons();
                self.trace_piles();
                return self.restore_hp(false);
            }
            Step::Go(next) => next,
            Step::Finish(outcome) => stage.campaign.stages.len() + outcome,
        };
        self.capture();
        self.rules
            .campaign_vars()
            .for_each(|id| self.carry(FIRST_VAR + id.index(), self.cell(Slot::Var(id))));
        self.carry(BEGUN, 1.0);
        self.carry(NEXT_STAGE, onward as f64);
        if self.options.for_solver { self.show_carried() } else { self.emit(Stmt::Stop(ENDED)) }
    }

    /// Shows the solver what is carried on. If the campaign ends here, the solver answers with what the host of a
    /// sampled one would write to `NEXT_STAGE`.
    fn show_carried(&self) {
        self.trace_always(Emit::CampaignCheckpoint {});
        (0..carried_cells(self.rules)).for_each(|cell| self.write_prompt(cell, self.carried(cell)));
        self.carry(NEXT_STAGE, self.as_number(self.ask(Val::Int(0)), limits::COUNT));
        self.score_campaign();
        self.emit(Stmt::Return(Vec::new()));
    }

    /// Clears the cells that the battle has read and that `next` will write again, so that battles which began
    /// differently can merge in the solver.
    fn forget_carried(&self) {
        self.carry(NEXT_STAGE, 0.0);
        self.rules.campaign_vars().for_each(|id| self.carry(FIRST_VAR + id.index(), 0.0));
        self.each_kept(
            |_| true,
            |kept, _, cell| match kept {
                Kept::Pile(..) => self.clear_carried_pile(cell),
                Kept::Summons(_) => self.clear_carried_summons(cell, self.stage()),
                _ => [0, 1].into_iter().for_each(|at| self.carry(self.add(cell, at), 0.0)),
            },
        );
    }

    pub fn has_concluded(&self, outcome: usize) -> Val {
        self.eq(self.carried(NEXT_STAGE), (self.stage().campaign.stages.len() + outcome) as f64)
    }
}

//! Damage, healing and death.

use skirmish_base::{limits, number};
use skirmish_ir::{Ty, Unary, Val};
use skirmish_lang::rules::{Event, MAX_HP};

use super::context::Lower;
use super::group::Unit;
use super::routine::{Routine, Signature};
use super::scope::Scope;
use super::state::Slot;
use super::trigger::Happening;
use super::{DamageStep, Ending, Note, Tally};

impl Lower<'_> {
    /// Gives the hp lost. `credit` is the cells for that and for the overkill, and then its `damage_strip`.
    pub fn damage(&self, blow: Happening, raw: bool, credit: [Val; 3]) -> Val {
        let signature =
            Signature { routine: Routine::Damage { raw }, first: self.all_places(), results: &[Ty::Num] };
        let values = [blow.amount, blow.cause, blow.performing, credit[0], credit[1], credit[2]];
        self.routine(signature, &[blow.target, blow.source], &values, |units, values| {
            let blow = Happening {
                target: units[0],
                source: units[1],
                amount: values[0],
                cause: values[1],
                performing: values[2],
            };
            let target = blow.target;
            vec![self.value_when(self.lt(0.0, self.read(Slot::Hp, target)), 0.0, || {
                self.note(|| Note::Step(DamageStep::Base), &[target.index, blow.amount]);
                let amount = if raw { blow.amount } else { self.modified(blow) };
                let lands = self.and(self.lt(0.0, amount), self.lt(0.0, self.read(Slot::Hp, target)));
                self.unless(lands, || self.note(|| Note::Unharmed, &[target.index]));
                self.value_when(lands, 0.0, || {
                    self.wound(Happening { amount, ..blow }, [values[3], values[4], values[5]])
                })
            })]
        })[0]
    }

    fn modified(&self, mut blow: Happening) -> Val {
        let target = blow.target;
        if let Some(formula) = &self.rules.damage {
            blow.amount = self.number(formula, &self.hearing(self.no_one(), blow));
            self.note(|| Note::Step(DamageStep::Formula), &[target.index, blow.amount]);
        }
        for (event, unit, step) in
            [(Event::Dealing, blow.source, DamageStep::Dealing), (Event::Taking, target, DamageStep::Taking)]
        {
            if self.is_heard(event) {
                blow.amount = self.fire(event, unit, blow).amount;
                self.note(|| Note::Step(step), &[target.index, blow.amount]);
            }
        }
        blow.amount
    }

    fn wound(&self, blow: Happening, [credit, overkill, strip]: [Val; 3]) -> Val {
        let Happening { target, source, .. } = blow;
        // Each `max` changes nothing, but shows the passes that hp stays in its range.
        let (hp, amount) = (self.read(Slot::Hp, target), self.max(blow.amount, 0.0));
        let (left, lost) = (self.sub(hp, amount), self.var(amount));
        let lose = |lost: Val, left: Val| {
            self.write(Slot::Hp, target, left);
            self.note(|| Note::Damaged, &[target.index, source.index, lost, left]);
            self.tally_by(Tally::Taken, self.role_of(target), lost);
            let dealer = self.select_unit(self.is_same(source, target), self.no_one(), source);
            if dealer.index != self.no_one().index {
                self.tally_by(Tally::Dealt, self.role_of(dealer), lost);
            }
            self.credit(credit, lost);
            self.credit_damage(strip, target, lost);
        };
        let (is_heard, landed) =
            (self.is_heard(Event::Dealt), || Happening { amount: self.get(lost), ..blow });
        self.block(|fell| {
            let lose_all = || {
                self.set(lost, hp);
                lose(hp, 0.0.into());
                self.credit(overkill, self.min(self.max(self.sub(amount, hp), 0.0), limits::SUMMED_VALUE));
                if !is_heard {
                    self.jump_if(self.fall(landed()), fell);
                }
            };
            self.if_else(self.lt(left, number::TOLERANCE), lose_all, || lose(amount, self.max(left, 0.0)));
            if is_heard {
                self.fire(Event::Dealt, source, landed());
                self.when(self.is_dying(target), || self.jump_if(self.fall(landed()), fell));
            }
            self.fire(Event::Damaged, target, landed());
        });
        self.get(lost)
    }

    pub fn is_dying(&self, unit: Unit) -> Val {
        self.and(self.eq(self.read(Slot::Hp, unit), 0.0), self.has(Slot::Alive, unit))
    }

    /// Whether the target, which has no hp, fell: `dying` may save it.
    fn fall(&self, blow: Happening) -> Val {
        let signature = Signature { routine: Routine::Fall, first: self.all_places(), results: &[Ty::Int] };
        self.routine(
            signature,
            &[blow.target, blow.source],
            &[blow.amount, blow.cause, blow.performing],
            |units, values| {
                let blow = Happening {
                    target: units[0],
                    source: units[1],
                    amount: values[0],
                    cause: values[1],
                    performing: values[2],
                };
                let target = blow.target;
                self.fire(Event::Dying, target, blow);
                let falls = if self.is_heard(Event::Dying) { self.is_dying(target) } else { true.into() };
                self.when(falls, || {
                    self.mark(Slot::Alive, target, false);
                    self.tally(Tally::Deaths, self.role_of(target));
                    self.note(|| Note::Falls, &[target.index]);
                    self.fire(Event::Died, target, blow);
                    let mortal = self.reached_statuses().filter(|id| !self.rules.statuses[*id].lasting);
                    self.take_statuses(
                        target,
                        mortal,
                        Ending::Shed,
                        None,
                        &Scope { performing: blow.performing, ..self.scope(target) },
                    );
                    self.set_turns_left(target, 0.0.into());
                    self.fire(Event::Killed, blow.source, blow);
                });
                vec![falls]
            },
        )[0]
    }

    pub fn heal(&self, care: Happening) {
        let signature = Signature { routine: Routine::Heal, first: self.all_places(), results: &[] };
        self.routine(
            signature,
            &[care.target, care.source],
            &[care.amount, care.cause, care.performing],
            |units, values| {
                let (target, hp) = (units[0], self.read(Slot::Hp, units[0]));
                let healed = self
                    .unary(Unary::ZeroIfTiny, self.min(self.add(hp, values[0]), self.stat(target, MAX_HP)));
                self.when(self.and(self.has(Slot::Alive, target), self.lt(hp, healed)), || {
                    let gained = self.select(
                        self.eq(healed, self.add(hp, values[0])),
                        values[0],
                        self.sub(healed, hp),
                    );
                    self.write(Slot::Hp, target, healed);
                    self.tally_by(Tally::Healing, self.role_of(target), gained);
                    self.note(|| Note::Healed, &[target.index, gained, healed]);
                    self.fire(
                        Event::Healed,
                        target,
                        Happening {
                            target,
                            source: units[1],
                            amount: gained,
                            cause: values[1],
                            performing: values[2],
                        },
                    );
                });
                Vec::new()
            },
        );
    }

    pub fn revive(&self, unit: Unit, amount: Val) {
        self.unless(self.has(Slot::Alive, unit), || {
            let hp = self.unary(Unary::ZeroIfTiny, self.min(amount, self.stat(unit, MAX_HP)));
            self.when(self.lt(0.0, hp), || {
                self.write(Slot::Hp, unit, hp);
                self.mark(Slot::Alive, unit, true);
                self.set_turns_left(unit, 0.0.into());
                self.note(|| Note::Revived, &[unit.index, hp]);
            });
        });
    }
}

//! Dice and chance.

use skirmish_base::limits;
use skirmish_ir::{Draw, Unary, Val};
use skirmish_lang::diagnostic::Site;
use skirmish_lang::rules::{Dice, Expr, Random};

use super::scope::Scope;
use crate::lower::Emit;
use crate::lower::context::Lower;

/// More dice than this are rolled by a loop, and count as steps.
const MOST_UNROLLED_DICE: u64 = 10;

impl Lower<'_> {
    /// A whole number from 0 to below this one.
    fn below(&self, bound: Val) -> Val {
        self.as_number(self.draw(Draw::Below(self.unary(Unary::ToInt, bound))), 2.0 * limits::RAND_END)
    }

    fn die(&self, sides: Val) -> Val {
        self.add(self.below(sides), 1.0)
    }

    fn rolled(&self, value: Val, site: &Site) -> Val {
        self.trace(Emit::Rolled { site: site.clone(), value });
        value
    }

    /// What a die adds to its roll: its face, or in a pool 1 if that is `lowest_success` or more.
    fn worth(&self, face: Val, lowest_success: Option<Val>) -> Val {
        lowest_success.map_or(face, |lowest| self.as_number(self.le(lowest, face), 1.0))
    }

    fn die_with_rerolls(&self, sides: f64, rerolled: u64) -> Val {
        let first = self.die(sides.into());
        if rerolled == 0 {
            return first;
        }
        let faces = (1..64).filter(|face| rerolled >> face & 1 == 1);
        let again = faces.fold(false.into(), |any: Val, face| self.or(any, self.eq(first, f64::from(face))));
        self.value_when(again, first, || self.die(sides.into()))
    }

    pub(super) fn dice(&self, dice: Dice, lowest_success: Option<Val>, site: &Site) -> Val {
        let Dice { count, sides, keep, rerolled, explodes } = dice;
        let sides = sides as f64;
        let total = self.var(0.0);
        // The best dice so far, best first. Each new one passes down the row.
        let worst = |highest| if highest { 0.0 } else { sides };
        let kept: Vec<_> =
            keep.iter().flat_map(|keep| (0..keep.count).map(|_| self.var(worst(keep.highest)))).collect();
        let add_die = || {
            let face = self.die_with_rerolls(sides, rerolled);
            self.set(total, self.add(self.get(total), self.worth(face, lowest_success)));
            face
        };
        let roll = || {
            if explodes {
                return self.forever(|done| {
                    self.jump_unless(self.eq(add_die(), sides), done);
                    self.spend_steps(1, site);
                });
            }
            let mut die = add_die();
            for var in &kept {
                let low = self.min(die, self.get(*var));
                let high = self.max(die, self.get(*var));
                let (better, worse) =
                    if keep.is_some_and(|keep| keep.highest) { (high, low) } else { (low, high) };
                self.set(*var, better);
                die = worse;
            }
        };
        if count <= MOST_UNROLLED_DICE {
            (0..count).for_each(|_| roll());
        } else {
            self.spend_steps(count, site);
            self.times(count, |_, _| roll());
        }
        let worths = kept.iter().map(|var| self.worth(self.get(*var), lowest_success));
        self.rolled(worths.reduce(|sum, die| self.add(sum, die)).unwrap_or_else(|| self.get(total)), site)
    }

    /// `roll(count, sides)`.
    fn computed_dice(&self, count: Val, sides: Val, lowest_success: Option<Val>, site: &Site) -> Val {
        let count = self.count_of(count);
        let sides = self.unary(Unary::Floor, sides);
        let total = self.var(0.0);
        self.fault_unless(
            self.le(1.0, sides),
            site,
            "the dice of this `roll` have no sides",
            "write max(1, …) for the sides",
        );
        self.fault_unless(
            self.le(sides, limits::DIE_SIDES),
            site,
            "this passes the limit of 1e9 sides",
            "use rand(…)",
        );
        self.spend_steps(count, site);
        self.times(count, |_, _| {
            self.set(total, self.add(self.get(total), self.worth(self.die(sides), lowest_success)))
        });
        self.get(total)
    }

    pub(super) fn successes(&self, [pool, lowest]: &[Expr; 2], site: &Site, scope: &Scope) -> Val {
        let lowest = Some(self.number(lowest, scope));
        match pool {
            Expr::Dice(dice, _) => self.dice(*dice, lowest, site),
            Expr::Random(Random::Roll, both, _) => {
                let count = self.number(&both[0], scope);
                let sides = self.number(&both[1], scope);
                self.rolled(self.computed_dice(count, sides, lowest, site), site)
            }
            _ => unreachable!("the rules have checked that these are dice"),
        }
    }

    pub fn chance(&self, probability: &Expr, site: &Site, scope: &Scope) -> Val {
        let probability = self.number(probability, scope);
        let came_up = self.draw(Draw::Chance(probability));
        self.trace(Emit::ChanceDrawn { site: site.clone(), probability, came_up });
        came_up
    }

    pub(super) fn random(&self, random: Random, both: &[Expr; 2], site: &Site, scope: &Scope) -> Val {
        let a = self.number(&both[0], scope);
        let b = self.number(&both[1], scope);
        let in_order = "put the lower end first, or write max(low, high) as the upper";
        let value = match random {
            Random::Rand => {
                let low = self.unary(Unary::Ceil, a);
                let high = self.unary(Unary::Floor, b);
                self.fault_unless(
                    self.le(low, high),
                    site,
                    "`rand` has no whole number between its ends",
                    in_order,
                );
                let fits = self.and(self.le(-limits::RAND_END, low), self.le(high, limits::RAND_END));
                self.fault_unless(fits, site, "an end of `rand` passes the limit of 1e15", "use uniform(…)");
                self.add(low, self.below(self.add(self.sub(high, low), 1.0)))
            }
            Random::Uniform => {
                self.fault_unless(self.le(a, b), site, "`uniform` has no number between its ends", in_order);
                self.finite(self.add(a, self.mul(self.draw(Draw::Uniform), self.sub(b, a))), site)
            }
            Random::Roll => self.computed_dice(a, b, None, site),
        };
        self.rolled(value, site)
    }
}

//! Checks dice such as `4d6kh3`, and `successes`.

use skirmish_base::limits;
use skirmish_base::number::grouped;

use super::checker::{Checker, unknown};
use super::formula::Checked;
use super::scope::Scope;
use super::*;
use crate::diagnostic::Site;
use crate::script::{self, ExprKind, Operator};

/// Returns a message and a remedy if the dice are invalid.
fn fault(Dice { count, sides, keep, rerolled, explodes }: Dice) -> Option<(String, &'static str)> {
    let most = if keep.is_some() { limits::KEPT_DICE } else { limits::DICE };
    Some(if sides == 0 {
        (format!("the dice of {count}d0 have no sides"), "give a die 1 side or more")
    } else if count > most || sides as f64 > limits::DIE_SIDES {
        let sides = grouped(limits::DIE_SIDES as u64);
        (format!("this passes the limit of {most} dice of {sides} sides"), "roll fewer or smaller")
    } else if keep.is_some_and(|keep| keep.count == 0 || keep.count > count) {
        (format!("of {count} dice, from 1 to {count} must be left"), "write it like 4d6kh3 or 4d6dl1")
    } else if rerolled & 1 == 1 || rerolled.checked_ilog2().is_some_and(|face| u64::from(face) > sides) {
        (
            format!("only the faces from 1 to {} can be rerolled", sides.min(63)),
            "write it like 2d6r1 or 2d6r1r2",
        )
    } else if explodes && sides == 1 {
        ("a die with one side would explode for ever".into(), "give it 2 sides or more")
    } else if explodes && keep.is_some() {
        ("dice cannot both explode and be kept or dropped".into(), "write it like max(d8!, d6!)")
    } else {
        return None;
    })
}

impl Checker<'_> {
    pub fn dice(&mut self, dice: Dice, site: &Site, scope: &Scope) -> Checked {
        match fault(dice) {
            Some((message, remedy)) => self.refuse(site, message, remedy),
            None if self.may_roll(site, scope) => (Expr::Dice(dice, site.clone()), Type::Number),
            None => unknown(),
        }
    }

    /// Checks a call such as `successes(6d10, 8)`.
    pub fn successes(&mut self, arguments: &[script::Expr], site: Site, scope: &Scope) -> Option<Expr> {
        let errors = self.problems.len();
        let pool = self.number(&arguments[0], scope);
        let lowest = self.number(&arguments[1], scope);
        if matches!(pool, Expr::Dice(..) | Expr::Random(Random::Roll, ..)) {
            return Some(Expr::Successes(Box::new([pool, lowest]), site));
        }
        if self.problems.len() == errors {
            self.error(
                &scope.at(&arguments[0].at),
                "`successes` counts among dice, and this is not a roll of dice",
                "write successes(6d10, 8), or successes(roll(self.pool, 10), 8)",
            );
        }
        None
    }

    /// Warns of an amount such as `6d10 >= 8`. Other dice tools count the dice that pass, but here it
    /// compares their sum.
    pub fn lint_dice_pool(&mut self, amount: &script::Expr, scope: &Scope) {
        if let ExprKind::Binary(Operator::Compare(_), left, _) = &amount.kind
            && matches!(left.kind, ExprKind::Dice(_))
        {
            self.warn(
                &scope.at(&amount.at),
                "this tests the sum of the dice, so it is 0 or 1",
                "use `successes` to count the dice: successes(6d10, 8) is how many of 6d10 show 8 or more",
            );
        }
    }
}

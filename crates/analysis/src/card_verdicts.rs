//! Which cards, and which options of an offer, stand out.

use skirmish_stats::{ALPHA, Difference};

use crate::figures::*;

/// A card is unwanted if it is played on fewer than this share of its draws, and an option if it is taken so rarely.
const UNWANTED: f64 = 0.1;
const ALWAYS_TAKEN: f64 = 0.9;
/// A smaller change in the win rate is not worth naming, however clear it is.
const LEAST_EFFECT: f64 = 0.01;

/// A row, with the figure for which it stands out.
pub type Named<'a> = (&'a Row<Cell>, f64);

/// Each list has the most marked row first.
pub struct Verdicts<'a> {
    /// Those with which the win rate is clearly higher, and by how much.
    pub strong: Vec<Named<'a>>,
    /// Likewise lower. The change is negative.
    pub weak: Vec<Named<'a>>,
    pub unwanted: Vec<Named<'a>>,
    pub always_taken: Vec<Named<'a>>,
    /// Whether any row has both its win rates, and they are not both 0 or both 1.
    pub can_compare: bool,
}

fn verdicts<'a>(rows: &[&'a Row<Cell>], use_rate: Column, win_rates: [Column; 2]) -> Verdicts<'a> {
    let both = |row: &Row<Cell>| Some([row.figure(win_rates[1])?, row.figure(win_rates[0])?]);
    // The chance of naming any row by luck is `ALPHA`, however many there are.
    let effect = |row: &&'a Row<Cell>| {
        let [without, with] = both(row)?;
        let allowed = Difference::Independent([without, with]).plausible(ALPHA / rows.len() as f64);
        let change = with.value() - without.value();
        (change.abs() >= LEAST_EFFECT && !(allowed.low..=allowed.high).contains(&0.0))
            .then_some((*row, change))
    };
    let sorted = |mut named: Vec<Named<'a>>, sign: f64| {
        named.sort_by(|a, b| (sign * b.1).total_cmp(&(sign * a.1)));
        named
    };
    let (strong, weak) = rows.iter().filter_map(effect).partition(|(_, change)| *change > 0.0);
    let rates = || rows.iter().filter_map(|row| Some((*row, row.figure(use_rate)?.value())));
    Verdicts {
        strong: sorted(strong, 1.0),
        weak: sorted(weak, -1.0),
        unwanted: sorted(rates().filter(|(_, rate)| *rate < UNWANTED).collect(), -1.0),
        always_taken: sorted(rates().filter(|(_, rate)| *rate > ALWAYS_TAKEN).collect(), 1.0),
        can_compare: rows
            .iter()
            .filter_map(|row| both(row))
            .any(|[a, b]| ![0.0, 2.0].contains(&(a.value() + b.value()))),
    }
}

/// `rows` are those of `cards.csv` for one unit.
pub fn of_cards<'a>(rows: &[&'a Row<Cell>]) -> Verdicts<'a> {
    let mut verdicts = verdicts(rows, CARDS.plays_per_draw, [CARDS.win_rate_with, CARDS.win_rate_without]);
    // Junk in the opening hand can raise the win rate, since it is then not drawn later.
    let is_unwanted = |row| verdicts.unwanted.iter().any(|(other, _)| std::ptr::eq(*other, row));
    verdicts.strong.retain(|(row, _)| !is_unwanted(*row));
    verdicts
}

/// `rows` are those of `offers.csv` for one offer to one team.
pub fn of_offer<'a>(rows: &[&'a Row<Cell>]) -> Verdicts<'a> {
    let mut verdicts = verdicts(rows, OFFERS.take_rate, [OFFERS.win_rate_taken, OFFERS.win_rate_passed]);
    verdicts.unwanted.retain(|(row, _)| row.keys[2] != "none");
    verdicts
}

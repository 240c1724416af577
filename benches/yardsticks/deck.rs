//! `deck.toml` written by hand. `rustc -O deck.rs && ./deck [BATTLES] [SEED]`, on one thread.

mod dice;
use dice::Dice;

const NAMES: [&str; 7] = ["temper", "crack", "feint", "brace", "guard", "jab", "soot"];
const TEMPER: usize = 0;
const CRACK: usize = 1;
const FEINT: usize = 2;
const BRACE: usize = 3;
const GUARD: usize = 4;
const JAB: usize = 5;
const SOOT: usize = 6;
const COPIES: [usize; 7] = [1, 1, 2, 2, 4, 5, 0];
const COSTS: [u32; 6] = [1, 2, 1, 1, 1, 1];

struct Pile {
    cards: [u8; 128],
    len: usize,
}

impl Pile {
    fn push(&mut self, card: usize) {
        self.cards[self.len] = card as u8;
        self.len += 1;
    }
}

#[derive(Default)]
struct Tally {
    wins: u64,
    rounds: u64,
    dealt: [u64; 2],
    drawn: [u64; 7],
    played: [u64; 7],
    unplayed: [u64; 7],
    openings: [u64; 7],
    wins_after_opening: [u64; 7],
}

struct Piles {
    draw: Pile,
    discard: Pile,
    /// The copies of each card.
    hand: [u32; 7],
    held: u32,
}

impl Piles {
    /// Taking a card at random is the same as shuffling the pile and taking its top.
    fn draw(&mut self, dice: &mut Dice, tally: &mut Tally) {
        if self.held == 10 {
            return;
        }
        if self.draw.len == 0 {
            std::mem::swap(&mut self.draw, &mut self.discard);
        }
        if self.draw.len > 0 {
            let at = dice.below(self.draw.len as u32) as usize;
            let card = self.draw.cards[at] as usize;
            self.draw.len -= 1;
            self.draw.cards[at] = self.draw.cards[self.draw.len];
            self.hand[card] += 1;
            self.held += 1;
            tally.drawn[card] += 1;
        }
    }
}

fn battle(dice: &mut Dice, tally: &mut Tally) {
    let empty = || Pile { cards: [0; 128], len: 0 };
    let mut piles = Piles { draw: empty(), discard: empty(), hand: [0; 7], held: 0 };
    for card in 0..7 {
        (0..COPIES[card]).for_each(|_| piles.draw.push(card));
    }
    let (mut hp, mut golem_hp) = (50u32, 161 + dice.below(20));
    let (mut strength, mut golem_strength, mut exposed, mut opening) = (0, 0u32, 0u32, [0; 7]);
    'battle: for round in 0..30 {
        tally.rounds += 1;
        let intent = dice.below(4);
        let threat = [0, 6 + golem_strength, 12 + golem_strength, 12 + golem_strength][intent as usize];
        let (mut block, mut energy) = (0, 3);
        (0..5).for_each(|_| piles.draw(dice, tally));
        if round == 0 {
            opening = piles.hand;
        }
        while let Some(card) = (0..SOOT).find(|&card| {
            let is_wanted = (card != BRACE && card != GUARD) || block + 4 < threat;
            piles.hand[card] > 0 && energy >= COSTS[card] && is_wanted
        }) {
            piles.hand[card] -= 1;
            piles.held -= 1;
            energy -= COSTS[card];
            tally.played[card] += 1;
            match card {
                TEMPER => strength += 2,
                BRACE => block += 7,
                GUARD => block += 5,
                _ => {
                    let amount = strength + if card == JAB { 6 } else { 8 };
                    let lost = (if exposed > 0 { amount * 3 / 2 } else { amount }).min(golem_hp);
                    golem_hp -= lost;
                    tally.dealt[0] += lost as u64;
                }
            }
            if card == CRACK {
                exposed += 2;
            } else if card == FEINT || card == BRACE {
                piles.draw(dice, tally);
            }
            if card != TEMPER {
                piles.discard.push(card);
            }
            if golem_hp == 0 {
                break 'battle;
            }
        }
        for card in 0..7 {
            tally.unplayed[card] += piles.hand[card] as u64;
            (0..piles.hand[card]).for_each(|_| piles.discard.push(card));
        }
        (piles.hand, piles.held) = ([0; 7], 0);
        let lost = threat.saturating_sub(block).min(hp);
        hp -= lost;
        tally.dealt[1] += lost as u64;
        if hp == 0 {
            break;
        } else if intent == 0 {
            golem_strength += 2;
        } else if intent == 1 {
            (0..2).for_each(|_| piles.discard.push(SOOT));
        }
        exposed = exposed.saturating_sub(1);
    }
    let has_won = golem_hp == 0;
    tally.wins += has_won as u64;
    for card in 0..7 {
        tally.unplayed[card] += piles.hand[card] as u64;
        tally.openings[card] += (opening[card] > 0) as u64;
        tally.wins_after_opening[card] += (opening[card] > 0 && has_won) as u64;
    }
}

fn main() {
    let (battles, seed) = dice::arguments();
    let mut tally = Tally::default();
    (0..battles).for_each(|i| battle(&mut Dice::new(seed, i), &mut tally));
    let show = |name: &str, total: u64, of: u64| println!("{name} {:.7}", total as f64 / of as f64);
    show("win_rates.player.rate", tally.wins, battles);
    show("metrics.rounds.mean", tally.rounds, battles);
    show("units.player.hero.damage_dealt", tally.dealt[0], battles);
    show("units.boss.golem.damage_dealt", tally.dealt[1], battles);
    for (card, name) in NAMES.iter().enumerate() {
        let show = |column: &str, total, of| show(&format!("cards.player.hero.{name}.{column}"), total, of);
        show("drawn", tally.drawn[card], battles);
        show("played", tally.played[card], battles);
        show("unplayed", tally.unplayed[card], battles);
        show("opening_rate", tally.openings[card], battles);
        if card != SOOT {
            show("win_rate_with", tally.wins_after_opening[card], tally.openings[card]);
        }
    }
}

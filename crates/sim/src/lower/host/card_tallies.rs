//! What is counted of cards and offers. Which card is meant is known only as the battle runs, so these cells form a table.
//!
//! The solver leaves out what sets a choice or a hand against the outcome, since that would keep its states apart.

use skirmish_base::limits;
use skirmish_ir::{ArrayId, Unary, Val};
use skirmish_lang::rules::*;

use super::campaign::first_offer_cell;
use super::tally::Tally;
use crate::lower::context::Lower;
use crate::lower::emitter::Emitter;
use crate::lower::emitter::cards::Cards;
use crate::lower::emitter::group::Unit;
use crate::lower::formulas::scope::{NO_MOVE, move_value};
use crate::lower::state::{PileOf, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CardCount {
    /// Battles, by whether the card was in the opening hand and whether its team won.
    Opening {
        is_held: bool,
        has_won: bool,
    },
    Drawn,
    Played,
    /// The number played with its sign changed, so that adding `Drawn` gives those that were not.
    LessPlayed,
}

/// Times that an option was offered, by whether it was taken and whether its team went on to win.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OfferCount {
    pub is_taken: bool,
    pub has_won: bool,
}

const CELLS_PER_CARD: usize = 8;
const CELLS_PER_OPTION: usize = 4;

impl CardCount {
    fn position(self) -> usize {
        match self {
            CardCount::Opening { is_held, has_won } => 2 * usize::from(is_held) + usize::from(has_won),
            CardCount::Drawn => 4,
            CardCount::Played => 5,
            CardCount::LessPlayed => 6,
        }
    }
}

/// The first cells of the counts: those of the offers, those of each role that plays cards, and one such row that is not read.
pub struct CardTallies {
    offer_rows: usize,
    players: Vec<RoleId>,
    moves: Vec<MoveId>,
}

impl CardTallies {
    pub(super) fn new(emitter: &Emitter) -> CardTallies {
        let CardRules { players, moves, .. } = &emitter.rules.cards;
        CardTallies {
            offer_rows: emitter.rules.offer_rows().len(),
            players: players.clone(),
            moves: moves.clone(),
        }
    }

    fn first_cell(&self, player: usize) -> usize {
        self.offer_rows * CELLS_PER_OPTION + player * self.moves.len() * CELLS_PER_CARD
    }

    fn first_cell_of(&self, role: Option<RoleId>) -> usize {
        self.first_cell(
            role.and_then(|role| self.players.binary_search(&role).ok()).unwrap_or(self.players.len()),
        )
    }

    pub(super) fn cells(&self) -> usize {
        self.first_cell(self.players.len() + 1)
    }

    pub(super) fn cell(&self, tally: Tally, role: RoleId) -> Option<usize> {
        match tally {
            Tally::Card(id, count) => Some(
                self.first_cell_of(Some(role))
                    + self.moves.binary_search(&id).ok()? * CELLS_PER_CARD
                    + count.position(),
            ),
            Tally::Offer(row, OfferCount { is_taken, has_won }) => {
                Some(row * CELLS_PER_OPTION + 2 * usize::from(is_taken) + usize::from(has_won))
            }
            _ => None,
        }
    }
}

impl Lower<'_> {
    fn counts_outcomes(&self) -> bool {
        self.options.tallies && !self.options.for_solver
    }

    /// A team's shared hand is counted for its first role that plays cards.
    fn first_card_cell(&self, tallies: &CardTallies, holder: Unit) -> Val {
        let rules = self.rules;
        if holder.possible.iter().any(|at| at > self.none_index) {
            let role_of = |at| {
                rules
                    .cards
                    .players
                    .iter()
                    .copied()
                    .find(|role| self.holder_for(rules.roles[*role].team) == at)
            };
            return self.by_place(holder, |at| tallies.first_cell_of(role_of(at)).into());
        }
        let roles = rules.roles.ids().map(Some).chain([None]);
        self.look_up(
            &Vec::from_iter(roles.map(|role| tallies.first_cell_of(role).into())),
            self.role_of(holder),
        )
    }

    fn tally_card(&self, holder: Unit, kind: Val, position: impl Into<Val>, amount: i64) {
        let offset = self.add(self.mul(kind, CELLS_PER_CARD), position);
        self.tally_card_cell(|tallies| self.add(self.first_card_cell(tallies, holder), offset), amount);
    }

    pub fn count_drawn(&self, cards: &Cards, pile: PileOf) {
        if self.is_tallying() && self.rules.piles[pile.id].is_hand {
            self.each_card(cards, |card, _| {
                self.tally_card(
                    pile.holder,
                    self.card_kind(self.move_of_card(card)),
                    CardCount::Drawn.position(),
                    1,
                )
            });
        }
    }

    pub fn count_played(&self, id: MoveId, hand: PileOf) {
        for (count, amount) in
            [(CardCount::Played, 1), (CardCount::LessPlayed, -1)].into_iter().filter(|_| self.is_tallying())
        {
            self.tally_card(hand.holder, self.card_kind(move_value(id)), count.position(), amount);
        }
    }

    fn opening_cell(&self, unit: Unit, kind: Val) -> Val {
        self.add(self.mul(unit.index, self.rules.cards.moves.len().div_ceil(64)), self.shr(kind, 6))
    }

    /// The opening hand is what a unit holds as it comes to its first move. A summon has none.
    pub fn note_opening_hand(&self, me: Unit) {
        let rules = self.rules;
        let hand_of = |role: RoleId| rules.kinds[rules.roles[role].kind].plays;
        if !self.counts_outcomes() || self.roles_among(me.possible).all(|role| hand_of(*role).is_none()) {
            return;
        }
        self.unless(self.has(Slot::HasOpened, me), || {
            self.switch_role(me, |role, me| {
                let Some(hand) = hand_of(role) else { return };
                self.mark(Slot::HasOpened, me, true);
                self.each_card(&self.cards_of(self.pile_for(me, hand)), |card, _| {
                    let (opening, kind) = (self.slot(Slot::Opening), self.card_kind(self.move_of_card(card)));
                    let cell = self.opening_cell(me, kind);
                    self.store(opening, cell, self.or(self.load(opening, cell), self.shl(1, kind)));
                });
            })
        });
    }

    pub fn count_opening_hands(&self) {
        if !self.counts_outcomes() || self.rules.cards.players.is_empty() {
            return;
        }
        let starters = self.fixed(self.all_places() - self.spare_places());
        self.for_each(&self.both(&self.members(Slot::HasOpened), &starters), |unit, _| {
            let team =
                self.by_place(unit, |at| self.place_at(at).map_or(0, |place| Rules::win(place.team)).into());
            let has_won = self.eq(self.load(self.slot(Slot::Outcome), 0), team);
            self.times(self.rules.cards.moves.len(), |kind, _| {
                let is_held = self.and(
                    self.shr(self.load(self.slot(Slot::Opening), self.opening_cell(unit, kind)), kind),
                    1,
                );
                self.tally_card(unit, kind, self.add(self.shl(is_held, 1), has_won), 1);
            });
        });
    }

    /// Returns where a sample keeps two counts for each row of `offers.csv`, until its outcome is known.
    fn offer_counts(&self) -> (ArrayId, usize) {
        match &self.rules.stage {
            Some(_) => (self.slot(Slot::Carried), first_offer_cell(self.rules)),
            None => (self.slot(Slot::OfferCounts), 0),
        }
    }

    /// `offered` has each option, and whether it was offered.
    pub fn count_offer(&self, id: OfferId, to: Unit, offered: &[(MoveId, Val)], taken: Val) {
        let (counts, first) = self.offer_counts();
        let rows = self
            .rules
            .offer_rows()
            .iter()
            .enumerate()
            .filter(|(_, row)| row.1 == id && self.counts_outcomes());
        for (row, (team, _, option)) in rows {
            let members = self.places_where(|place| self.rules.teams[place.team].name == *team);
            let is_offered = offered
                .iter()
                .find(|(known, _)| Some(*known) == *option)
                .map_or(option.is_none().into(), |found| found.1);
            self.when(self.and(is_offered, self.contains(&self.fixed(members), to)), || {
                let cell = self.add(self.eq(taken, option.map_or(NO_MOVE, move_value)), first + 2 * row);
                self.store(counts, cell, self.add(self.load(counts, cell), 1.0));
            });
        }
    }

    /// Tallies the offers of a sample that has ended. A campaign is a win for its `team` if it is `cleared`, and otherwise for
    /// each other team.
    pub fn total_offers(&self) {
        let rules = self.rules;
        let (counts, first) = self.offer_counts();
        let mut row = 0;
        for rows in rules.offer_rows().chunk_by(|a, b| a.0 == b.0).filter(|_| self.counts_outcomes()) {
            let team = rules.teams.ids().find(|team| rules.teams[*team].name == rows[0].0);
            let has_won = match &rules.stage {
                Some(stage) => {
                    let cleared = stage.campaign.outcomes.iter().position(|outcome| outcome == "cleared");
                    self.eq(
                        cleared.map_or(false.into(), |outcome| self.has_concluded(outcome)),
                        team == Some(stage.team),
                    )
                }
                None => self.eq(self.load(self.slot(Slot::Outcome), 0), team.map_or(usize::MAX, Rules::win)),
            };
            self.times(2 * rows.len(), |nth, _| {
                let at = self.add(nth, 2 * row);
                let count =
                    self.unary(Unary::ToInt, self.min(self.load(counts, self.add(at, first)), limits::COUNT));
                self.tally_card_cell(|_| self.add(self.shl(at, 1), has_won), count);
            });
            row += rows.len();
        }
    }
}

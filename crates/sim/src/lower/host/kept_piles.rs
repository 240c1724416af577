//! The piles that a campaign keeps.
//!
//! A kept pile is carried as the number of its cards, whether that is known, and then the move and the stats of each card.

use skirmish_ir::{Unary, Val};
use skirmish_lang::rules::*;

use crate::lower::context::Lower;
use crate::lower::emitter::cards::Cards;
use crate::lower::emitter::group::Unit;
use crate::lower::state::{PileOf, Slot};

const FIRST_CARD: usize = 2;

/// Returns the cells that one kept pile takes.
pub(super) fn pile_cells(campaign: &Campaign) -> usize {
    FIRST_CARD + campaign.card_capacity * (1 + campaign.card_stats.len())
}

impl Lower<'_> {
    fn kept_piles(&self) -> impl Iterator<Item = (TeamId, PileId)> + Clone {
        let kept = self.rules.stage.iter().flat_map(|stage| &stage.kept);
        kept.filter_map(|kept| if let Kept::Pile(team, id) = *kept { Some((team, id)) } else { None })
    }

    /// The cards that are in the kept piles now.
    fn in_kept_piles(&self, only: Option<PileId>) -> Cards {
        let piles =
            self.kept_piles().filter(|(_, id)| only.is_none_or(|only| only == *id)).flat_map(|(team, id)| {
                let members = self.roster_of(self.holder_for(team)) - self.spare_places();
                members.iter().map(move |place| self.cards_of(self.pile_for(Unit::at(place), id)))
            });
        piles.fold(self.no_cards(), |all, pile| self.cards_in_either(&all, &pile))
    }

    /// The cards that go back to a kept pile when the battle ends.
    pub fn kept_cards(&self) -> Cards {
        self.kept_piles().fold(self.no_cards(), |all, (_, id)| {
            self.cards_in_either(&all, &self.card_set(Slot::KeptIn(id)))
        })
    }

    pub fn note_kept_cards(&self) {
        self.kept_piles()
            .for_each(|(_, id)| self.add_cards(Slot::KeptIn(id), 0, &self.in_kept_piles(Some(id))));
        if self.kept_piles().next().is_some() && self.tracks_owners() {
            self.each_card_holder(|holder| {
                self.add_cards(Slot::KeptBy, holder, &self.card_row(Slot::Owned, holder))
            });
        }
    }

    /// Has a card that was created in a battle go to a kept pile of its holder, which is its own pile if that is kept.
    pub fn keep_card(&self, card: Val, pile: PileOf) {
        let kept = self
            .kept_piles()
            .map(|(_, id)| id)
            .filter(|id| self.rules.piles[*id].is_shared == self.rules.piles[pile.id].is_shared);
        let Some(home) = kept.min_by_key(|id| *id != pile.id) else { return };
        let card = &self.only_card(card);
        self.add_cards(Slot::KeptIn(home), 0, card);
        if self.tracks_owners() {
            self.each_card_holder(|holder| self.remove_cards(Slot::KeptBy, holder, card));
            self.add_cards(Slot::KeptBy, pile.holder.index, card);
        }
    }

    /// Puts each kept card back as it began the battle, unless it is in a kept pile, and takes all others out of those piles.
    pub(super) fn gather_kept_cards(&self) {
        if self.kept_piles().next().is_none() {
            return;
        }
        let (kept, in_place) = (self.kept_cards(), self.in_kept_piles(None));
        self.unrecorded(|| self.destroy(&self.cards_except(&in_place, &kept)));
        let away = &self.cards_except(&kept, &in_place);
        self.lift(away, None);
        self.unplace(&kept);
        self.kept_piles().for_each(|(_, id)| {
            self.add_cards(Slot::InPile(id), 0, &self.cards_in_both(away, &self.card_set(Slot::KeptIn(id))))
        });
        if self.tracks_owners() {
            self.each_card_holder(|holder| {
                self.remove_cards(Slot::Owned, holder, away);
                self.add_cards(
                    Slot::Owned,
                    holder,
                    &self.cards_in_both(away, &self.card_row(Slot::KeptBy, holder)),
                );
            });
        }
        if !self.rules.cards.stats.is_empty() {
            self.each_card(&kept, |card, _| {
                for &stat in &self.rules.cards.stats {
                    self.give_card_stat(card, stat, self.load(self.slot(Slot::LastingStat(stat)), card));
                }
                self.note_change(card);
            });
        }
        self.trace_piles();
    }

    /// The cards are written by move, so that the same deck is always the same cells. Returns their number.
    pub(super) fn capture_pile(&self, pile: PileOf, first: Val) -> Val {
        let (carried, cards) = (self.slot(Slot::Carried), self.cards_of(pile));
        let next = self.var(self.add(first, FIRST_CARD));
        let write = |value| {
            self.store(carried, self.get(next), value);
            self.set(next, self.add(self.get(next), 1));
        };
        self.clear_carried_pile(first);
        self.times(self.rules.cards.moves.len(), |kind, _| {
            self.each_card(&self.cards_in_both(&cards, &self.card_row(Slot::Copies, kind)), |card, _| {
                write(self.as_number(self.move_of_card(card), self.rules.moves.len() as f64));
                self.rules.cards.stats.iter().for_each(|stat| write(self.card_stat(card, *stat)));
            })
        });
        self.as_number(self.count_cards(&cards), self.rules.cards.capacity as f64)
    }

    /// Only the solver compares the cells beyond a pile's last card.
    pub(super) fn clear_carried_pile(&self, first: Val) {
        if let Some(stage) = self.rules.stage.as_ref().filter(|_| self.options.for_solver) {
            self.times(pile_cells(&stage.campaign), |at, _| {
                self.store(self.slot(Slot::Carried), self.add(first, at), 0.0)
            });
        }
    }

    /// A pile that is carried has no order, and so comes back shuffled.
    pub(super) fn restore_pile(&self, pile: PileOf, first: Val, stage: &Stage) {
        let stats = &self.rules.cards.stats;
        let read = |cell| self.load(self.slot(Slot::Carried), cell);
        self.when(self.can_hold_cards(pile.holder), || {
            self.times(self.unary(Unary::ToInt, read(first)), |nth, _| {
                let cell = self.add(self.add(first, FIRST_CARD), self.mul(nth, 1 + stats.len()));
                let card = self.new_card(self.unary(Unary::ToInt, read(cell)), &stage.site);
                stats
                    .iter()
                    .zip(1usize..)
                    .for_each(|(stat, at)| self.give_card_stat(card, *stat, read(self.add(cell, at))));
                self.note_change(card);
                self.lay(&self.only_card(card), None, pile);
            })
        });
    }
}

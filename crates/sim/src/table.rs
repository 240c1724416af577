//! One thread's seat at each stage: plays one sample, which is a battle or a whole campaign.

use skirmish_ir::{Exit, RETURNED};
use skirmish_lang::rules::Campaign;

use super::seeds::{dice_for, encounter_draw, later_dice};
use super::{Ending, Game, Onlooker, Seat};
use crate::lower::{CONCLUDE, ENDED, NEXT, ONWARD};

/// The stage in which a sample stopped short, and why.
pub type Stop = (usize, Exit);

pub struct Table<'a> {
    pub(super) seats: Vec<Seat<'a>>,
    campaign: Option<&'a Campaign>,
    carried: Vec<u64>,
    /// Where the latest sample ended.
    last: usize,
}

impl<'a> Table<'a> {
    pub fn new(game: &'a Game) -> Self {
        Table {
            seats: game.stages.iter().map(Seat::new).collect(),
            campaign: game.campaign(),
            carried: Vec::new(),
            last: 0,
        }
    }

    /// For a campaign, the ending has its outcome, its battles in place of rounds, and all their turns.
    #[inline]
    pub fn play(&mut self, seed: u64, number: u64, onlooker: &mut impl Onlooker) -> Result<Ending, Stop> {
        match self.campaign {
            Some(campaign) => self.play_campaign(campaign, seed, number, onlooker),
            None => self.play_battle(dice_for(seed, number), onlooker),
        }
    }

    #[inline]
    fn play_battle(
        &mut self,
        dice: skirmish_ir::engine::RngState,
        onlooker: &mut impl Onlooker,
    ) -> Result<Ending, Stop> {
        let seat = &mut self.seats[self.last];
        onlooker.begin_battle(self.last);
        let ending = seat.play(dice, onlooker).map_err(|exit| (self.last, exit))?;
        onlooker.end_battle(&ending, seat);
        Ok(ending)
    }

    /// The stage that is to be played where the campaign has gone to `last`.
    fn drawn_stage(&self, campaign: &Campaign, draw: impl FnOnce() -> f64) -> usize {
        let weight =
            |stage: usize| self.seats[stage].simulator.rules.stage.as_ref().and_then(|own| own.weight);
        if weight(self.last).is_none() {
            return self.last;
        }
        let options = campaign
            .alternatives_of(self.last)
            .filter_map(|stage| Some((stage, weight(stage).filter(|own| *own > 0.0)?)));
        let mut left = draw() * options.clone().map(|(_, weight)| weight).sum::<f64>();
        let drawn = options.clone().find(|(_, weight)| {
            left -= weight;
            left < 0.0
        });
        drawn.or(options.clone().next_back()).map_or(self.last, |(stage, _)| stage)
    }

    fn play_campaign(
        &mut self,
        campaign: &Campaign,
        seed: u64,
        number: u64,
        onlooker: &mut impl Onlooker,
    ) -> Result<Ending, Stop> {
        let (mut whole, stages) =
            (Ending { outcome: campaign.timeout(), rounds: 0, turns: 0 }, campaign.stages.len());
        self.last = campaign.start;
        self.carried.clear();
        loop {
            self.last = self.drawn_stage(campaign, || encounter_draw(seed, number, whole.rounds));
            let (stage, array) = (self.last, self.seats[self.last].simulator.lowered.results.carried);
            let cells = self.seats[stage].machine.cells_mut(array);
            self.carried.resize(cells.len(), 0);
            cells.copy_from_slice(&self.carried);
            whole.turns += self.play_battle(later_dice(seed, number, whole.rounds), onlooker)?.turns;
            whole.rounds += 1;
            let seat = &mut self.seats[stage];
            let expect = |exit, wanted| if exit == wanted { Ok(()) } else { Err((stage, exit)) };
            expect(seat.run(NEXT, onlooker), ENDED)?;
            self.carried.copy_from_slice(seat.machine.cells(array));
            let onward = f64::from_bits(self.carried[ONWARD]) as usize;
            if onward < stages && whole.rounds < campaign.max_battles {
                self.last = onward;
                continue;
            }
            whole.outcome = onward.checked_sub(stages).unwrap_or(whole.outcome);
            seat.machine.cells_mut(array)[ONWARD] = ((stages + whole.outcome) as f64).to_bits();
            return expect(seat.run(CONCLUDE, onlooker), RETURNED).map(|()| whole);
        }
    }

    /// The seat that holds the latest sample's metrics.
    pub fn last_seat(&self) -> &Seat<'a> {
        &self.seats[self.last]
    }
}

//! From the battles of a batch to totals.

use std::collections::BTreeMap;

use skirmish_lang::rules::Rules;

use super::damage::{DamageCells, DamageRecorder};
use super::detail::Pending;
use super::exact::Factor;
use super::measures::Term;
use super::seat::Unattended;
use super::seeds::dice_for;
use super::table::Stop;
use super::totals::{Live, Running};
use super::{Ending, Game, Measures, Onlooker, Passage, Results, Seat, Series, Table, Totals};
use crate::lower::Ledger;

/// Where a term of a series is counted.
#[derive(Clone, Copy)]
enum Source {
    Count(usize),
    Hp(usize),
    Passage(usize, Passage),
}

/// For one stage's battles, or for whole campaigns.
struct Part {
    /// With the place among the live series of the one that each adds to.
    sources: Vec<(usize, Source)>,
    live: Live,
    totals: Totals,
    outcomes: Vec<u64>,
    metrics: usize,
    running: Vec<Running>,
    sums: Vec<f64>,
    values: Vec<Factor>,
    detail: Pending,
    squared_visits: u128,
    damage: DamageRecorder,
}

impl Part {
    fn new(measures: &Measures, ledger: &Ledger, outcomes: usize, own_metrics: usize, teams: usize) -> Self {
        let (mut sources, mut series, mut places) = (Vec::new(), vec![0], vec![None; measures.series.len()]);
        places[0] = Some(0);
        for (at, terms) in measures.series.iter().enumerate() {
            let (before, place) = (sources.len(), series.len());
            for term in terms {
                match *term {
                    Term::Tally(tally, role) => {
                        let source = if tally.is_hp() { Source::Hp } else { Source::Count };
                        sources.extend(ledger.cells(tally, role).map(|cell| (place, source(cell))));
                    }
                    Term::Passage(stage, passage) => sources.push((place, Source::Passage(stage, passage))),
                }
            }
            if sources.len() > before {
                places[at] = Some(place);
                series.push(at);
            }
        }
        let if_live =
            |(at, [top, bottom]): (usize, &[Series; 2])| Some((at, [places[top.0]?, places[bottom.0]?]));
        Part {
            sources,
            sums: vec![0.0; series.len()],
            values: Vec::new(),
            live: Live { ratios: measures.ratios.iter().enumerate().filter_map(if_live).collect(), series },
            totals: Totals::new(measures, outcomes, own_metrics + 2, teams),
            outcomes: vec![0; outcomes],
            metrics: own_metrics + 2,
            running: Vec::new(),
            detail: Pending::default(),
            squared_visits: 0,
            damage: DamageRecorder::default(),
        }
    }

    #[inline(always)]
    fn record(&mut self, number: u64, ending: &Ending, seat: &Seat, is_detailed: bool) {
        self.outcomes[ending.outcome] += 1;
        self.totals.notice(number, ending);
        let length = [ending.rounds, ending.turns].map(|count| count as i64 as f64);
        if self.running.is_empty() || is_detailed {
            self.take_note(length, seat, is_detailed);
        }
        let [rounds, turns, own @ ..] = &mut self.running[..] else { return };
        rounds.add(length[0]);
        turns.add(length[1]);
        if !own.is_empty() {
            own.iter_mut().zip(seat.metrics()).for_each(|(metric, value)| metric.add(value));
        }
    }

    /// What only a batch's first battle, or one of which detail is kept, needs.
    #[inline(never)]
    fn take_note(&mut self, length: [f64; 2], seat: &Seat, is_detailed: bool) {
        if self.running.is_empty() {
            self.running.extend(
                length.into_iter().chain(seat.metrics()).take(self.metrics).map(Running::starting_at),
            );
        }
        if is_detailed {
            self.detail.values.extend_from_slice(&length);
            self.detail.values.extend(seat.metrics().take(self.metrics - length.len()));
            let course = seat.machine.cells(seat.simulator.lowered.results.course);
            self.detail.chart(self.totals.detail.teams, length[0] as usize, course);
        }
    }

    fn end_batch(&mut self, seat: &Seat, passages: &[Vec<u64>]) {
        if self.running.is_empty() {
            return;
        }
        let ledger = &seat.simulator.lowered.ledger;
        let (counts, hp) = (seat.machine.cells(ledger.counts), seat.machine.cells(ledger.hp));
        self.sums.fill(0.0);
        self.sums[0] = self.outcomes.iter().sum::<u64>() as f64;
        for &(series, source) in &self.sources {
            self.sums[series] += match source {
                Source::Count(cell) => counts[cell] as i64 as f64,
                Source::Hp(cell) => f64::from_bits(hp[cell]),
                Source::Passage(stage, passage) => passages[stage][passage.place()] as f64,
            };
        }
        self.values.clear();
        self.values.extend(self.sums.iter().copied().map(Factor::from));
        self.totals.add_batch(&self.live, &self.outcomes, &self.values, &self.running);
        self.totals.detail.add_batch(&mut self.detail);
        self.totals.squared_visits += self.squared_visits;
        self.damage.add_batch(hp, self.values[0]);
    }

    fn totals(mut self) -> Totals {
        self.totals.damage = Some(self.damage.totals());
        self.totals
    }
}

/// How one campaign has fared at one stage so far.
#[derive(Clone, Copy, Default)]
struct Visit {
    battles: u64,
    cleared_on: Option<u64>,
}

pub struct Recorder {
    /// Each stage's, then the campaign's if there is one.
    parts: Vec<Part>,
    timeout: Option<usize>,
    number: u64,
    is_detailed: bool,
    has_chance: bool,
    stage: usize,
    won: bool,
    visits: Vec<Visit>,
    passages: Vec<Vec<u64>>,
    /// The stage and the tries of each clearing in this batch.
    clearings: Vec<(usize, u64)>,
    tries: Vec<BTreeMap<u64, u64>>,
    imagined_turns: u128,
    played: u64,
}

impl Onlooker for Recorder {
    #[inline]
    fn begin_battle(&mut self, stage: usize) {
        self.stage = stage;
    }

    #[inline]
    fn end_battle(&mut self, ending: &Ending, seat: &Seat) {
        self.parts[self.stage].record(self.number, ending, seat, self.is_detailed);
        let Some(stage) = &seat.simulator.rules.stage else { return };
        let visit = &mut self.visits[self.stage];
        self.won = ending.outcome == Rules::win(stage.team);
        visit.battles += 1;
        visit.cleared_on = visit.cleared_on.or(self.won.then_some(visit.battles));
        self.passages[self.stage][Passage::Wins.place()] += u64::from(self.won);
    }
}

impl Recorder {
    pub fn new(game: &Game, measures: &[Measures]) -> Self {
        let of_stage = |(stage, measures): (&super::Simulator, _)| {
            let (rules, ledger) = (&stage.rules, &stage.lowered.ledger);
            Part {
                damage: DamageRecorder::new(DamageCells::new(rules, ledger)),
                ..Part::new(measures, ledger, rules.outcomes().len(), rules.metrics.len(), rules.teams.len())
            }
        };
        let (mut parts, first, stages): (Vec<_>, _, _) =
            (game.stages.iter().zip(measures).map(of_stage).collect(), &game.stages[0], game.stages.len());
        if let Some(stage) = &first.rules.stage {
            parts.push(Part::new(
                &measures[stages],
                &first.lowered.ledger,
                stage.campaign.outcome_names().len(),
                stage.metrics.len(),
                0,
            ));
        }
        let endings = game.campaign().map_or(0, |campaign| campaign.outcome_names().len());
        Recorder {
            parts,
            timeout: game.campaign().map(|campaign| campaign.timeout()),
            number: 0,
            is_detailed: false,
            has_chance: game.stages.iter().any(|stage| stage.has_chance),
            stage: 0,
            won: false,
            visits: vec![Visit::default(); stages],
            passages: vec![vec![0; Passage::Ended(endings).place()]; stages],
            clearings: Vec::new(),
            tries: vec![BTreeMap::new(); stages],
            imagined_turns: 0,
            played: 0,
        }
    }

    /// Forgets a batch that was broken off.
    pub fn begin_batch(&mut self, table: &mut Table) {
        for part in &mut self.parts {
            part.outcomes.fill(0);
            part.running.clear();
            part.detail.clear();
            part.squared_visits = 0;
        }
        for seat in &mut table.seats {
            seat.machine.clear_tallies();
            seat.futures.iter_mut().for_each(|futures| futures.imagined_turns = 0);
        }
        self.visits.fill(Visit::default());
        self.passages.iter_mut().for_each(|counts| counts.fill(0));
        self.clearings.clear();
    }

    pub fn set_detailed(&mut self, table: &mut Table, is_detailed: bool) {
        self.is_detailed = is_detailed;
        for seat in &mut table.seats {
            seat.machine.cells_mut(seat.simulator.lowered.results.is_charted)[0] = is_detailed.into();
        }
    }

    /// The error has the number of the sample that stopped short.
    pub fn play(
        &mut self,
        table: &mut Table,
        seed: u64,
        mut numbers: impl Iterator<Item = u64>,
    ) -> Result<(), (u64, Stop)> {
        if let ([part], [seat]) = (&mut self.parts[..], &mut table.seats[..]) {
            let Some(first) = numbers.next() else { return Ok(()) };
            // Each battle's dice are mixed while the one before is played, so that it need not wait for them.
            let mut upcoming = Some((first, dice_for(seed, first)));
            while let Some((number, dice)) = upcoming {
                upcoming = numbers.next().map(|next| (next, dice_for(seed, next)));
                let ending = seat.play(dice, &mut Unattended).map_err(|exit| (number, (0, exit)))?;
                part.record(number, &ending, seat, self.is_detailed);
            }
            return Ok(());
        }
        numbers.try_for_each(|number| {
            self.number = number;
            let ending = table.play(seed, number, self).map_err(|stop| (number, stop))?;
            self.end_campaign(&ending, table.last_seat());
            Ok(())
        })
    }

    fn end_campaign(&mut self, ending: &Ending, seat: &Seat) {
        self.parts[self.visits.len()].record(self.number, ending, seat, self.is_detailed);
        self.passages[self.stage][Passage::GaveUp.place()] +=
            u64::from(!self.won && Some(ending.outcome) != self.timeout);
        self.passages[self.stage][Passage::Ended(ending.outcome).place()] += 1;
        for (stage, (visit, passage)) in self.visits.iter_mut().zip(&mut self.passages).enumerate() {
            let Visit { battles, cleared_on } = std::mem::take(visit);
            let part = &mut self.parts[stage];
            part.squared_visits += u128::from(battles * battles);
            if self.is_detailed {
                part.detail.visits.extend(std::iter::repeat_n(battles, battles as usize));
            }
            passage[Passage::Reached.place()] += u64::from(battles > 0);
            passage[Passage::Battles.place()] += battles;
            passage[Passage::Cleared.place()] += u64::from(cleared_on.is_some());
            passage[Passage::Tries.place()] += cleared_on.unwrap_or(0);
            self.clearings.extend(cleared_on.map(|tries| (stage, tries)));
        }
    }

    pub fn end_batch(&mut self, table: &mut Table, played: u64) {
        table.seats.iter_mut().for_each(|seat| seat.machine.apply_transfers());
        self.played += played;
        self.parts
            .iter_mut()
            .zip(table.seats.iter().cycle())
            .for_each(|(part, seat)| part.end_batch(seat, &self.passages));
        self.clearings.iter().for_each(|(stage, tries)| *self.tries[*stage].entry(*tries).or_default() += 1);
        self.imagined_turns += table
            .seats
            .iter()
            .filter_map(|seat| seat.futures.as_ref())
            .map(|futures| u128::from(futures.imagined_turns))
            .sum::<u128>();
    }

    pub fn results(self) -> Results {
        Results {
            parts: self.parts.into_iter().map(Part::totals).collect(),
            tries: self.tries,
            imagined_turns: self.imagined_turns,
            has_chance: self.has_chance,
            played: self.played,
        }
    }
}

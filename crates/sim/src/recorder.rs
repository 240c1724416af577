//! From the battles of a batch to totals.

use std::collections::BTreeMap;
use std::ops::Range;

use skirmish_lang::rules::Rules;

use super::cell_counts::CellRecorder;
use super::damage::{DamageCells, DamageRecorder};
use super::detail::Pending;
use super::exact_sum::Factor;
use super::lengths::Lengths;
use super::measures::Term;
use super::sample_runner::Stop;
use super::seeds::battle_rng;
use super::totals::{Live, Running};
use super::{
    BattleRunner, CompiledScenario, Ending, Measures, Observer, OwnPlayers, PlayerReport, Results,
    SampleRunner, Series, StageCount, Totals,
};
use crate::lower::{HISTORY_ROUNDS, TallyLayout, history_cell, reported_by_battle};

/// Where a term of a series is counted.
#[derive(Clone, Copy)]
enum Source {
    /// The position of a runner among those of the part, and a cell of its tallies.
    Count(usize, usize),
    Hp(usize, usize),
    StageCount(usize, StageCount),
}

/// For one stage's battles, or for whole campaigns.
struct Part {
    /// With the place among the live series of the one that each adds to.
    sources: Vec<(usize, Source)>,
    live: Live,
    shape: [usize; 5],
    totals: Totals,
    outcomes: Vec<u64>,
    lengths: Lengths,
    /// How many metrics the scenario has of its own.
    metrics: usize,
    /// Each of those in this batch. It is empty until the batch's first battle.
    running: Vec<Running>,
    sums: Vec<f64>,
    values: Vec<Factor>,
    detail: Pending,
    squared_visits: u128,
    damage: DamageRecorder,
    /// It is `None` for whole campaigns, whose stages may each have a map of their own.
    cells: Option<CellRecorder>,
    /// For whole campaigns: the latest one's course by battle, laid out as a battle's history is by round.
    course: Option<Vec<u64>>,
}

impl Part {
    fn new(
        measures: &Measures,
        tally_layouts: &[&TallyLayout],
        outcomes: usize,
        custom_metrics: usize,
        teams: usize,
    ) -> Self {
        let mut sources = Vec::new();
        let mut series = vec![0];
        let mut places = vec![None; measures.series.len()];
        places[0] = Some(0);
        for (at, terms) in measures.series.iter().enumerate() {
            let before = sources.len();
            let place = series.len();
            for term in terms {
                match *term {
                    Term::Tally(tally, role) => {
                        let source = if tally.is_hp() { Source::Hp } else { Source::Count };
                        for (runner, layout) in tally_layouts.iter().enumerate() {
                            sources
                                .extend(layout.cells(tally, role).map(|cell| (place, source(runner, cell))));
                        }
                    }
                    Term::StageCount(stage, stage_count) => {
                        sources.push((place, Source::StageCount(stage, stage_count)))
                    }
                }
            }
            if sources.len() > before {
                places[at] = Some(place);
                series.push(at);
            }
        }
        let if_live =
            |(at, [top, bottom]): (usize, &[Series; 2])| Some((at, [places[top.0]?, places[bottom.0]?]));
        let shape = [outcomes, measures.series.len(), measures.ratios.len(), custom_metrics + 2, teams];
        Part {
            shape,
            sources,
            sums: vec![0.0; series.len()],
            values: Vec::new(),
            live: Live { ratios: measures.ratios.iter().enumerate().filter_map(if_live).collect(), series },
            totals: Totals::new(shape),
            outcomes: vec![0; outcomes],
            metrics: custom_metrics,
            running: Vec::new(),
            lengths: Lengths::NONE,
            detail: Pending::default(),
            squared_visits: 0,
            damage: DamageRecorder::default(),
            cells: None,
            course: None,
        }
    }

    #[inline(always)]
    fn record(&mut self, number: u64, ending: &Ending, runner: &BattleRunner, is_detailed: bool) {
        let count = &mut self.outcomes[ending.outcome];
        *count += 1;
        let is_first = *count == 1;
        if self.lengths.add(ending) || is_first || is_detailed {
            self.record_slow_path(number, ending, runner, is_detailed);
        }
        if self.metrics > 0 {
            self.running.iter_mut().zip(runner.metrics()).for_each(|(metric, value)| metric.add(value));
        }
    }

    /// What few battles need: a batch's first with each outcome, its shortest and longest, and those of which detail is kept.
    #[inline(never)]
    fn record_slow_path(&mut self, number: u64, ending: &Ending, runner: &BattleRunner, is_detailed: bool) {
        self.totals.notice(number, ending);
        if self.running.is_empty() {
            self.running.extend(runner.metrics().take(self.metrics).map(Running::starting_at));
        }
        if is_detailed {
            self.detail.values.extend([ending.rounds, ending.turns].map(|count| count as f64));
            self.detail.values.extend(runner.metrics().take(self.metrics));
            let lowered = &runner.simulator.lowered;
            let (last, history) = match &self.course {
                Some(course) => (ending.rounds as usize - 1, &course[..]),
                None if !lowered.has_history => return,
                None => (ending.rounds as usize, runner.machine.cells(lowered.outputs.round_history)),
            };
            self.detail.add_history(self.totals.detail.teams, last, history);
        }
    }

    fn end_batch(&mut self, runners: &[BattleRunner], stage_counts: &[Vec<u64>]) {
        let battles = self.outcomes.iter().sum::<u64>();
        if battles == 0 {
            return;
        }
        self.running.splice(..0, self.lengths.as_metrics(battles));
        let tallies = Vec::from_iter(runners.iter().map(|runner| {
            let layout = &runner.simulator.lowered.tally_layout;
            [layout.counts, layout.hp].map(|array| runner.machine.cells(array))
        }));
        self.sums.fill(0.0);
        self.sums[0] = battles as f64;
        for &(series, source) in &self.sources {
            self.sums[series] += match source {
                Source::Count(runner, cell) => tallies[runner][0][cell] as i64 as f64,
                Source::Hp(runner, cell) => f64::from_bits(tallies[runner][1][cell]),
                Source::StageCount(stage, stage_count) => stage_counts[stage][stage_count.place()] as f64,
            };
        }
        self.values.clear();
        self.values.extend(self.sums.iter().copied().map(Factor::from));
        self.totals.add_batch(&self.live, &self.outcomes, &self.values, &self.running);
        self.totals.detail.add_batch(&mut self.detail);
        self.totals.squared_visits += self.squared_visits;
        self.damage.add_batch(tallies[0][1], self.values[0]);
        if let Some((cells, counts)) =
            self.cells.as_mut().zip(runners[0].simulator.lowered.tally_layout.on_map)
        {
            cells.add_batch(runners[0].machine.cells(counts), self.values[0]);
        }
    }

    fn take_totals(&mut self) -> Totals {
        let mut totals = std::mem::replace(&mut self.totals, Totals::new(self.shape));
        totals.damage = Some(self.damage.take());
        totals.cells = self.cells.as_mut().map(CellRecorder::take).unwrap_or_default();
        totals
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
    stage_counts: Vec<Vec<u64>>,
    /// The stage and the tries of each clearing in this batch.
    clearings: Vec<(usize, u64)>,
    tries: Vec<BTreeMap<u64, u64>>,
    rollout_turns: u128,
    played: u64,
    players: Vec<PlayerReport>,
    /// The carried cells of each number that a campaign reports by battle.
    by_battle: Vec<Vec<usize>>,
}

impl Observer for Recorder {
    #[inline]
    fn begin_battle(&mut self, stage: usize) {
        self.stage = stage;
    }

    #[inline]
    fn end_battle(&mut self, ending: &Ending, runner: &BattleRunner) {
        self.parts[self.stage].record(self.number, ending, runner, self.is_detailed);
        let Some(stage) = &runner.simulator.rules.stage else { return };
        let visit = &mut self.visits[self.stage];
        self.won = ending.outcome == Rules::win(stage.team);
        visit.battles += 1;
        visit.cleared_on = visit.cleared_on.or(self.won.then_some(visit.battles));
        self.stage_counts[self.stage][StageCount::Wins.place()] += u64::from(self.won);
    }

    fn end_stage(&mut self, carried: &[u64], goes_on: bool) {
        let course = self.parts.last_mut().and_then(|whole| whole.course.as_mut());
        let Some(course) = course.filter(|_| self.is_detailed) else { return };
        let width = history_cell(pairs_for(self.by_battle.len()), 1, 0);
        if course.len() <= HISTORY_ROUNDS * width {
            let total =
                |cells: &Vec<usize>| cells.iter().fold(0.0, |sum, cell| sum + f64::from_bits(carried[*cell]));
            let end = course.len() + width;
            course.extend(
                [f64::from(goes_on)].into_iter().chain(self.by_battle.iter().map(total)).map(f64::to_bits),
            );
            course.resize(end, 0);
        }
    }
}

/// A history has two cells for each team. A campaign's course fills them with whether it goes on, and then with these
/// many numbers.
fn pairs_for(numbers: usize) -> usize {
    (numbers + 1).div_ceil(2)
}

impl Recorder {
    pub fn new(compiled: &CompiledScenario, measures: &[Measures]) -> Self {
        let of_stage = |(stage, measures): (&super::Simulator, _)| {
            let rules = &stage.rules;
            let tally_layout = &stage.lowered.tally_layout;
            Part {
                damage: DamageRecorder::new(DamageCells::new(rules, tally_layout)),
                cells: Some(CellRecorder::default()),
                ..Part::new(
                    measures,
                    &[tally_layout],
                    rules.outcomes().len(),
                    rules.metrics.len(),
                    rules.teams.len(),
                )
            }
        };
        let (mut parts, first, stages): (Vec<_>, _, _) = (
            compiled.stages.iter().zip(measures).map(of_stage).collect(),
            &compiled.stages[0],
            compiled.stages.len(),
        );
        let start = compiled.campaign().map_or(first, |campaign| &compiled.stages[campaign.start]);
        let by_battle = Vec::from_iter(reported_by_battle(&start.rules).into_iter().map(|(_, cells)| cells));
        if let Some(stage) = &first.rules.stage {
            let outcomes = stage.campaign.outcome_names().len();
            let pairs = pairs_for(by_battle.len());
            let whole = Part::new(
                &measures[stages],
                &Vec::from_iter(compiled.stages.iter().map(|stage| &stage.lowered.tally_layout)),
                outcomes,
                stage.metrics.len(),
                pairs,
            );
            parts.push(Part { course: Some(Vec::new()), ..whole });
        }
        let endings = compiled.campaign().map_or(0, |campaign| campaign.outcome_names().len());
        Recorder {
            parts,
            timeout: compiled.campaign().map(|campaign| campaign.timeout()),
            number: 0,
            is_detailed: false,
            has_chance: compiled.stages.iter().any(|stage| stage.has_chance),
            stage: 0,
            won: false,
            visits: vec![Visit::default(); stages],
            stage_counts: vec![vec![0; StageCount::Ended(endings).place()]; stages],
            clearings: Vec::new(),
            tries: vec![BTreeMap::new(); stages],
            rollout_turns: 0,
            played: 0,
            players: compiled.player_reports(),
            by_battle,
        }
    }

    /// Starts a batch, discarding any that was broken off.
    pub fn begin_batch(&mut self, sample_runner: &mut SampleRunner) {
        for part in &mut self.parts {
            part.outcomes.fill(0);
            part.running.clear();
            part.lengths = Lengths::NONE;
            part.detail.clear();
            part.squared_visits = 0;
        }
        for runner in &mut sample_runner.runners {
            runner.machine.clear_tallies();
            runner.log.iter_mut().for_each(|log| log.rollout_turns = 0);
        }
        self.visits.fill(Visit::default());
        self.stage_counts.iter_mut().for_each(|counts| counts.fill(0));
        self.clearings.clear();
    }

    pub fn set_detailed(&mut self, sample_runner: &mut SampleRunner, is_detailed: bool) {
        self.is_detailed = is_detailed;
        sample_runner.runners.iter_mut().for_each(|runner| runner.set_records_history(is_detailed));
    }

    /// The error has the number of the sample that stopped short.
    pub fn play(
        &mut self,
        sample_runner: &mut SampleRunner,
        seed: u64,
        mut numbers: Range<u64>,
    ) -> Result<(), (u64, Stop)> {
        if let ([part], [runner]) = (&mut self.parts[..], &mut sample_runner.runners[..]) {
            // Each battle is seeded while the one before it is played, so that it need not wait.
            let mut upcoming = battle_rng(seed, numbers.start);
            for number in numbers {
                let rng = std::mem::replace(&mut upcoming, battle_rng(seed, number + 1));
                let ending = runner.play(rng, &mut OwnPlayers).map_err(|exit| (number, (0, exit)))?;
                part.record(number, &ending, runner, self.is_detailed);
            }
            return Ok(());
        }
        numbers.try_for_each(|number| {
            self.number = number;
            self.parts.iter_mut().flat_map(|part| &mut part.course).for_each(Vec::clear);
            let ending = sample_runner.play(seed, number, self).map_err(|stop| (number, stop))?;
            self.end_campaign(&ending, sample_runner.last_battle());
            Ok(())
        })
    }

    fn end_campaign(&mut self, ending: &Ending, runner: &BattleRunner) {
        self.parts[self.visits.len()].record(self.number, ending, runner, self.is_detailed);
        self.stage_counts[self.stage][StageCount::GaveUp.place()] +=
            u64::from(!self.won && Some(ending.outcome) != self.timeout);
        self.stage_counts[self.stage][StageCount::Ended(ending.outcome).place()] += 1;
        for (stage, (visit, stage_count)) in self.visits.iter_mut().zip(&mut self.stage_counts).enumerate() {
            let Visit { battles, cleared_on } = std::mem::take(visit);
            let part = &mut self.parts[stage];
            part.squared_visits += u128::from(battles * battles);
            if self.is_detailed {
                part.detail.visits.extend(std::iter::repeat_n(battles, battles as usize));
            }
            stage_count[StageCount::Reached.place()] += u64::from(battles > 0);
            stage_count[StageCount::Battles.place()] += battles;
            stage_count[StageCount::Cleared.place()] += u64::from(cleared_on.is_some());
            stage_count[StageCount::Tries.place()] += cleared_on.unwrap_or(0);
            self.clearings.extend(cleared_on.map(|tries| (stage, tries)));
        }
    }

    pub fn end_batch(&mut self, sample_runner: &mut SampleRunner, played: u64) {
        sample_runner.runners.iter_mut().for_each(|runner| runner.machine.apply_transfers());
        self.played += played;
        let runners = &sample_runner.runners[..];
        for (part, runners) in self.parts.iter_mut().zip(runners.chunks(1).chain([runners])) {
            part.end_batch(runners, &self.stage_counts);
        }
        self.clearings.iter().for_each(|(stage, tries)| *self.tries[*stage].entry(*tries).or_default() += 1);
        self.rollout_turns += sample_runner
            .runners
            .iter()
            .filter_map(|runner| runner.log.as_ref())
            .map(|log| u128::from(log.rollout_turns))
            .sum::<u128>();
    }

    /// Returns the results so far, and begins again from none.
    pub fn take_results(&mut self) -> Results {
        Results {
            parts: self.parts.iter_mut().map(Part::take_totals).collect(),
            tries: self.tries.iter_mut().map(std::mem::take).collect(),
            rollout_turns: std::mem::take(&mut self.rollout_turns),
            has_chance: self.has_chance,
            played: std::mem::take(&mut self.played),
            players: self.players.clone(),
        }
    }
}

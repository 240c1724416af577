//! Plays the points of a job: which share a program, which are interleaved, and on what threads.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use skirmish_base::monitor::{Monitor, Silent};
use skirmish_lang::Error;
use skirmish_lang::rules::ParamId;
use skirmish_sim::lower::Options;
use skirmish_sim::{CompiledScenario, Request, Results, Shard, in_order};

use super::figures::Plan;
use super::{Prepared, RunConfig, Scenario};

/// A longer point has all threads to itself, so that an interruption loses only that one.
const LONGEST_SIDE_BY_SIDE: u64 = 2_000_000;
/// Interleaving more points gains nothing, as their machines crowd each other out of the cache.
const MOST_INTERLEAVED: u64 = 8;
/// Interleaved points finish together, so an interruption loses them all.
const MOST_BATTLES_INTERLEAVED: u64 = 8_000_000;
/// Compiled programs that are kept at once for the points that share them.
const MOST_SHARED_PROGRAMS: usize = 32;

pub struct Point {
    pub battles: u64,
    /// The first point whose program it can use, which may be itself.
    pub leader: usize,
    /// The stage, and the value there, of each param in which it differs from that one.
    pub params: Vec<(usize, ParamId, f64)>,
}

/// The points of a job, which have all been checked.
pub struct Scheduler<'a> {
    pub points: Vec<Point>,
    pub scenario: Box<dyn Fn(usize) -> Result<Scenario, Error> + Sync + 'a>,
}

/// A program, and the params that it reads as inputs.
type Shared = (Prepared, Vec<ParamId>);

impl<'a> Scheduler<'a> {
    pub fn of(scenarios: &'a [Scenario], config: &RunConfig) -> Scheduler<'a> {
        let point = |(leader, scenario): (usize, &Scenario)| Point {
            battles: config.battles(scenario.rules()),
            leader,
            params: Vec::new(),
        };
        Scheduler {
            points: scenarios.iter().enumerate().map(point).collect(),
            scenario: Box::new(|at| Ok(scenarios[at].clone())),
        }
    }

    fn prepare(
        &self,
        leader: usize,
        points: &[usize],
        config: &RunConfig,
        shard: Shard,
        monitor: &dyn Monitor,
    ) -> Result<Shared, Error> {
        let (scenario, mut open) = ((self.scenario)(leader)?, BTreeMap::new());
        for &(_, id, value) in points.iter().flat_map(|at| &self.points[*at].params) {
            open.entry(id)
                .or_insert_with(|| Vec::from_iter(scenario.stages.iter().map(|rules| rules.params[id].value)))
                .push(value);
        }
        let battles =
            points.iter().fold(0u64, |sum, at| sum.saturating_add(self.points[*at].battles)) / shard.of;
        let (ids, options) = (
            open.keys().copied().collect(),
            Options { open_params: open.into_iter().collect(), ..Options::default() },
        );
        Ok((Prepared::new(scenario, options, config.engine, battles, monitor)?, ids))
    }

    fn compiled(&self, at: usize, (prepared, ids): &Shared) -> CompiledScenario {
        let inputs = prepared.scenario.stages.iter().enumerate().map(|(stage, rules)| {
            let own = |id: &ParamId| {
                self.points[at]
                    .params
                    .iter()
                    .find(|own| (own.0, own.1) == (stage, *id))
                    .map_or(rules.params[*id].value, |own| own.2)
            };
            ids.iter().map(own).collect()
        });
        prepared.compiled.with_inputs(inputs)
    }

    fn play_point(
        &self,
        at: usize,
        shared: &Shared,
        config: &RunConfig,
        shard: Shard,
        monitor: &dyn Monitor,
    ) -> Result<Results, Error> {
        let mut prepared = Prepared { compiled: self.compiled(at, shared), ..shared.0.clone() };
        prepared.play_as_asked(config, self.points[at].battles, shard, monitor).or_else(|_| {
            // Only a fault needs the point's own texts and overrides, for its message.
            prepared.scenario = (self.scenario)(at)?;
            prepared.play_as_asked(config, self.points[at].battles, shard, &Silent)
        })
    }

    /// Splits points into runs of neighbours that can be played interleaved.
    fn groups<'w>(&self, points: &'w [usize], most: impl Fn(&Point) -> usize) -> Vec<&'w [usize]> {
        let kind = |at: &usize| (self.points[*at].leader, self.points[*at].battles);
        let alike = points.chunk_by(|a, b| kind(a) == kind(b));
        alike.flat_map(|alike| alike.chunks(most(&self.points[alike[0]]))).collect()
    }

    /// After a fault they are played one by one, which finds the first that has it and keeps those before.
    fn play_group(
        &self,
        group: &[usize],
        shared: &Shared,
        config: &RunConfig,
        shard: Shard,
        monitor: &dyn Monitor,
    ) -> Vec<Result<Results, Error>> {
        if let [at] = *group {
            return vec![self.play_point(at, shared, config, shard, monitor)];
        }
        let variants = Vec::from_iter(group.iter().map(|at| self.compiled(*at, shared)));
        let request = Request { shard, ..config.request(self.points[group[0]].battles) };
        match CompiledScenario::run_interleaved(&variants, &shared.0.plan.measures, request, monitor) {
            Ok(all) => all.into_iter().map(Ok).collect(),
            Err(_) => group.iter().map(|at| self.play_point(*at, shared, config, shard, &Silent)).collect(),
        }
    }

    /// `digest` runs on the thread that played a point, and `take` gets what it made of each in order.
    pub fn play<T: Send>(
        &self,
        (wanted, shard): (&[usize], Shard),
        config: &RunConfig,
        monitor: &dyn Monitor,
        digest: impl Fn(usize, Arc<Plan>, Results) -> T + Sync,
        mut take: impl FnMut(T) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let mut followers: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        wanted.iter().for_each(|at| followers.entry(self.points[*at].leader).or_default().push(*at));
        let prepare = |leader: usize| self.prepare(leader, &followers[&leader], config, shard, monitor);
        let side_by_side =
            wanted.iter().all(|at| self.points[*at].battles / shard.of <= LONGEST_SIDE_BY_SIDE);
        let mut rest = wanted;
        // Shared programs are compiled before their points begin: a thread that waited for one could be the very one that is compiling it.
        while !rest.is_empty() {
            let mut leaders = BTreeSet::new();
            let fits = |at: &&usize| {
                let leader = self.points[**at].leader;
                let has_room = followers[&leader].len() == 1
                    || leaders.contains(&leader)
                    || leaders.len() < MOST_SHARED_PROGRAMS;
                leaders.extend((has_room && followers[&leader].len() > 1).then_some(leader));
                has_room
            };
            let window;
            (window, rest) = rest.split_at(rest.iter().take_while(fits).count());
            let programs: BTreeMap<_, _> = leaders
                .into_par_iter()
                .map(|leader| Ok((leader, prepare(leader)?)))
                .collect::<Result<_, Error>>()?;
            let most_interleaved = |point: &Point| match programs.get(&point.leader) {
                Some((prepared, _)) if config.precision.is_none() && !prepared.compiled.has_players() => {
                    (MOST_BATTLES_INTERLEAVED / (point.battles / shard.of).max(1)).clamp(1, MOST_INTERLEAVED)
                        as usize
                }
                _ => 1,
            };
            let groups = self.groups(window, most_interleaved);
            let work = |nth: usize| {
                let (group, leader) = (groups[nth], self.points[groups[nth][0]].leader);
                let shared = match programs.get(&leader) {
                    Some(shared) => shared,
                    None => &prepare(leader)?,
                };
                let played = group.iter().zip(self.play_group(group, shared, config, shard, monitor));
                Ok(Vec::from_iter(
                    played.map(|(at, results)| Ok(digest(*at, shared.0.plan.clone(), results?))),
                ))
            };
            let take_all = |_, all: Vec<Result<T, Error>>| all.into_iter().try_for_each(|made| take(made?));
            in_order(0..groups.len(), side_by_side, work, take_all)?;
        }
        Ok(())
    }
}

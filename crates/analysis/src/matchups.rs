//! Plays entrants against each other, or each against one team, from both sides.

use std::collections::HashMap;
use std::sync::Arc;

use skirmish_base::limits;
use skirmish_base::monitor::Monitor;
use skirmish_lang::Error;
use skirmish_lang::rules::{Place, Section, TeamId};
use skirmish_lang::scenario::{Document, Node, Value, parse_value};
use skirmish_sim::lower::Options;
use skirmish_sim::{CompiledScenario, Measures, Request, in_order, other_seed};
use skirmish_stats::{ALPHA, Estimate, Sampled, normal};

use super::figures::Plan;
use super::lineups::{self, entry, lined_up};
use super::{RunConfig, Scenario};

/// Where the entrants of a tournament come from.
pub enum Entrants<'a> {
    Teams,
    /// The units that have this tag. Each fights in the given number of copies, or by default in as many as
    /// the entry that draws them has.
    Tagged(&'a str, Option<u64>),
    /// Line-ups from the command line. Each is a unit, or `NAME=[UNIT, …]`.
    LineUps(&'a [String]),
}

/// One entrant's wins, draws and losses against another: first with its team listed first, and then with it
/// listed second.
#[derive(Clone, Copy, Default)]
pub struct Record(pub [[u64; 3]; 2]);

impl Record {
    /// Returns the wins, draws and losses from both sides together.
    pub fn counts(self) -> [u64; 3] {
        [0, 1, 2].map(|index| self.0[0][index] + self.0[1][index])
    }

    pub fn battles(self) -> u64 {
        self.counts().iter().sum()
    }

    /// Estimates the share of battles won, where a draw counts as half. Returns `None` if there were no
    /// battles.
    pub fn score(self) -> Option<Estimate> {
        let [wins, draws, _] = self.counts();
        let trials = self.battles();
        let value = (wins as f64 + draws as f64 / 2.0) / trials as f64;
        let chances = trials as f64;
        let variance = ((wins as f64 + draws as f64 / 4.0) / chances - value * value).max(0.0) / chances;
        // If nearly all battles are drawn, the variance rests on a few. It is steadied by adding two wins and
        // two losses, as in the Agresti-Coull interval.
        let variance = variance + 1.0 / (chances * chances);
        (trials > 0).then_some(match draws {
            0 => Estimate::Proportion { events: wins, trials },
            _ => Estimate::Share(Sampled {
                value,
                variance: (trials > 1).then_some(variance),
                freedom: chances - 1.0,
                chances,
            }),
        })
    }

    pub fn of_side(self, side: usize) -> Record {
        Record([self.0[side], [0; 3]])
    }

    pub fn plus(self, other: Record) -> Record {
        Record([0, 1].map(|side| [0, 1, 2].map(|index| self.0[side][index] + other.0[side][index])))
    }
}

/// The results of a tournament.
pub struct League {
    pub entrants: Vec<String>,
    /// The label of each entrant, which is empty if it has none.
    pub labels: Vec<String>,
    /// The entrants again, or the one team that they all play.
    pub opponents: Vec<String>,
    /// The records, indexed by entrant and then by opponent. An entrant has no battles against itself.
    pub records: Vec<Vec<Record>>,
    pub is_all_pairs: bool,
    /// The number of battles that each pair played.
    pub battles: u64,
    pub figure: Option<LeagueFigure>,
}

/// The figure that a league is ranked by, in place of its scores.
pub struct LeagueFigure {
    pub name: String,
    pub is_rate: bool,
    /// By entrant and then by opponent. Among all pairs it is measured with the entrant as the first team.
    pub values: Vec<Vec<Option<Estimate>>>,
}

/// Returns the mean of some estimates. Unless they `are_independent`, their errors are taken to add up.
fn average(estimates: &[Estimate], is_rate: bool, are_independent: bool) -> Option<Estimate> {
    let (count, [first, ..]) = (estimates.len() as f64, estimates) else { return None };
    let value = estimates.iter().map(|estimate| estimate.value()).sum::<f64>() / count;
    let error = |estimate: &Estimate| {
        estimate.interval(ALPHA).map(|ends| (ends.high - ends.low) / 2.0 / normal(ALPHA) / count)
    };
    let Some(errors) = estimates.iter().map(error).collect::<Option<Vec<_>>>() else {
        return Some(Estimate::Exact(value));
    };
    let variance = if are_independent {
        errors.iter().map(|error| error * error).sum()
    } else {
        errors.iter().sum::<f64>().powi(2)
    };
    // The errors are those of whole intervals, which have allowed for few samples already.
    let sampled = Sampled { value, variance: Some(variance), freedom: 1e9, chances: 1e9 };
    Some(match is_rate {
        _ if count == 1.0 => *first,
        true if value > 0.0 && value < 1.0 => Estimate::Share(sampled),
        true => *first,
        false => Estimate::Mean { sampled, range: 0.0, skew: 0.0 },
    })
}

impl LeagueFigure {
    /// Returns an entrant's mean over its opponents.
    pub fn of(&self, entrant: usize) -> Option<Estimate> {
        average(&Vec::from_iter(self.values[entrant].iter().flatten().copied()), self.is_rate, false)
    }
}

impl League {
    /// Returns an entrant's label, or its name if it has none.
    pub fn shown(&self, entrant: usize) -> &str {
        if self.labels[entrant].is_empty() { &self.entrants[entrant] } else { &self.labels[entrant] }
    }
}

/// A tournament that is ready to be played.
pub struct Tournament {
    document: Document,
    /// The fight as it was written, whose policy is adapted to each pair.
    base: Scenario,
    teams: Vec<Node>,
    pub entrants: Vec<String>,
    labels: Vec<String>,
    /// Each entrant's units. It is `None` if the entrants are the scenario's own teams.
    line_ups: Option<Vec<Vec<Node>>>,
    /// The indices of the teams that entrants play as: all the teams but the one in `against`.
    team_indices: Vec<usize>,
    against: Option<usize>,
    /// A line-up entry that can draw any of the entrants, so that one compiled program serves them all.
    shared_entry: Option<Node>,
    figure: Option<String>,
}

impl Tournament {
    /// Works out the entrants. `document` must already have the overrides applied.
    pub fn new(
        document: &Document,
        scenario: &Scenario,
        source: Entrants,
        against: Option<&str>,
        figure: Option<&str>,
    ) -> Result<Tournament, Error> {
        if scenario.rules().stage.is_some() {
            return Err(Error::general(
                "matchups are of single battles, and this is a campaign",
                "use a file that includes the same rules without [campaign] and [stages]",
            ));
        }
        let mut document = document.clone();
        let teams = lineups::teams_to_change(scenario)?;
        let site = &scenario.tree.site;
        // Expectations, builds and all other metrics than the figure are dropped, since they may name units that will be absent.
        if let Some(root) = document.root.table_mut() {
            root.retain(|key, _| !["expect", "builds"].contains(&key.as_str()));
            let is_ranked_by =
                |metric: &str| figure.is_some_and(|figure| figure.split('.').nth(1) == Some(metric));
            root.get_mut("metrics")
                .and_then(Node::table_mut)
                .iter_mut()
                .for_each(|metrics| metrics.retain(|metric, _| is_ranked_by(metric)));
        }
        let against = against.map(|name| lineups::team_named(scenario, name)).transpose()?;
        let mut team_indices = Vec::from_iter((0..teams.len()).filter(|team| Some(*team) != against));
        let mut shared_entry = None;
        let section = if matches!(source, Entrants::Teams) { Section::Teams } else { Section::Units };
        let label = |name: &String| scenario.rules().labels.of(section, name).to_owned();
        let (entrants, line_ups): (Vec<String>, _) = match source {
            Entrants::Teams => (
                team_indices
                    .iter()
                    .map(|team| scenario.rules().teams[TeamId::new(*team)].name.clone())
                    .collect(),
                None,
            ),
            Entrants::Tagged(tag, count) => {
                let names = lineups::tagged(scenario, tag)?;
                let drawn = |team: &usize| {
                    teams[*team]
                        .get("units")?
                        .items()
                        .iter()
                        .find(|place| lineups::draws_among(scenario, place, &names))
                };
                team_indices.sort_by_key(|team| against.is_some() && drawn(team).is_none());
                let default_count =
                    against.and(drawn(&team_indices[0])).and_then(|place| place.get("count").cloned());
                let count = count.map(|count| Node::new(Value::Number(count as f64), site)).or(default_count);
                // One program can serve only if no other place is drawn, since every drawn place becomes an
                // input. Nor can it if each pair has a policy of its own.
                let mut other_places = scenario
                    .rules()
                    .places
                    .iter()
                    .filter(|place| place.benched || Some(place.team.index()) == against);
                shared_entry = (other_places.all(|place| place.drawn.is_empty())
                    && !scenario.needs_policy()
                    && !tag.contains(','))
                .then(|| entry("draw", tag, count.clone(), site));
                let line_ups =
                    names.iter().map(|name| vec![entry("unit", name, count.clone(), site)]).collect();
                (names, Some(line_ups))
            }
            Entrants::LineUps(written) => {
                let mut line_up = |text: &String| {
                    let (name, units) = text
                        .split_once('=')
                        .filter(|(name, _)| !name.contains(['[', '{']))
                        .unwrap_or((text, text));
                    let units = if units.trim().starts_with('[') {
                        units.trim().to_owned()
                    } else {
                        format!("[{units}]")
                    };
                    (
                        name.trim().to_owned(),
                        parse_value(&units, &document.sources.add("--entrant", units.clone()))
                            .items()
                            .to_vec(),
                    )
                };
                let (names, line_ups) = written.iter().map(&mut line_up).unzip();
                (names, Some(line_ups))
            }
        };
        let duplicate = entrants
            .iter()
            .enumerate()
            .find(|(index, name)| entrants[..(*index).min(limits::ENTRANTS)].contains(name));
        match duplicate {
            _ if against.is_none() && entrants.len() < 2 => Err(Error::general(
                "there is only one entrant",
                "add another, or name a team to play --against",
            )),
            _ if against.is_none() && entrants.len() > limits::ENTRANTS => Err(Error::general(
                format!("there are more entrants than the limit of {} for all pairs", limits::ENTRANTS),
                "take a narrower tag, or play each --against one team",
            )),
            Some((_, name)) => Err(Error::general(
                format!("two entrants are named `{name}`"),
                "give each a name of its own, as in --entrant mages=mage,mage",
            )),
            None => Ok(Tournament {
                labels: entrants.iter().map(label).collect(),
                document,
                base: scenario.clone(),
                teams,
                entrants,
                line_ups,
                team_indices,
                against,
                shared_entry,
                figure: figure.map(str::to_owned),
            }),
        }
    }

    /// Lists the index of the entrant and of the opponent in each matchup.
    pub fn pairs(&self) -> Vec<[usize; 2]> {
        let count = self.entrants.len();
        (0..count)
            .flat_map(|a| if self.against.is_some() { 0..1 } else { a + 1..count }.map(move |b| [a, b]))
            .collect()
    }

    /// Compiles the fight of a pair, with the first entrant's team on this side. `line_up` gives an entrant's
    /// units.
    fn compile(
        &self,
        [a, b]: [usize; 2],
        side: usize,
        line_up: impl Fn(usize) -> Option<Vec<Node>>,
        config: &RunConfig,
        battles: u64,
        monitor: &dyn Monitor,
    ) -> Result<(Scenario, CompiledScenario, Option<Arc<Plan>>), Error> {
        let team = |entrant: usize, slot: usize| {
            line_up(entrant).map_or_else(
                || self.teams[self.team_indices[entrant]].clone(),
                |units| lined_up(&self.teams[self.team_indices[slot]], units),
            )
        };
        let mut teams = match self.against {
            Some(against) => vec![team(a, 0), self.teams[against].clone()],
            None => vec![team(a, side), team(b, 1 - side)],
        };
        teams.rotate_left(side);
        let mut document = self.document.clone();
        lineups::set_teams(&mut document, teams);
        let advice = Some("In a matchup there are only two teams, so a formula cannot name a team or unit that is left out.".to_owned());
        let scenario = Scenario::new(&document, &[], None)
            .map_err(|error| Error { advice, ..error.without_warnings() })?
            .adapting(&self.base);
        let options = Options {
            input_kinds: self.shared_entry.is_some(),
            tallies: self.figure.is_some(),
            ..Options::default()
        };
        let plan = self.figure.as_ref().map(|_| Arc::new(Plan::new(&scenario.stages)));
        scenario.compile(&options, config.engine, battles, monitor).map(|compiled| (scenario, compiled, plan))
    }

    /// Returns, for each place whose unit is drawn, its team and the position of each entrant among what it can draw.
    fn positions_in_draws(&self, scenario: &Scenario) -> Vec<(TeamId, Vec<f64>)> {
        let rules = scenario.rules();
        let of_place = |place: &Place| {
            let names = place.drawn.iter().map(|kind| &rules.kinds[*kind].name);
            let positions: HashMap<_, _> =
                names.enumerate().rev().map(|(position, name)| (name, position)).collect();
            (
                place.team,
                self.entrants.iter().map(|name| positions.get(name).map_or(0.0, |at| *at as f64)).collect(),
            )
        };
        rules.places.iter().filter(|place| !place.drawn.is_empty()).map(of_place).collect()
    }

    /// Plays `battles` battles of each pair, half of them from each side.
    pub fn play(&self, config: &RunConfig, battles: u64, monitor: &dyn Monitor) -> Result<League, Error> {
        let pairs = self.pairs();
        let mut shared = Vec::new();
        if let Some(place) = &self.shared_entry {
            let sides = if self.against.is_some() { 2 } else { 1 };
            for side in 0..sides {
                shared.push(self.compile(
                    [0, 0],
                    side,
                    |_| Some(vec![place.clone()]),
                    config,
                    battles.saturating_mul(pairs.len() as u64),
                    monitor,
                )?);
            }
        }
        let positions = Vec::from_iter(shared.iter().map(|(scenario, ..)| self.positions_in_draws(scenario)));
        let play = |task: usize| {
            let pair = pairs[task / 2];
            let side = task % 2;
            let (scenario, compiled, plan) = match shared.get(side).or(shared.first()) {
                Some((scenario, compiled, plan)) => {
                    let drawn = positions[side.min(shared.len() - 1)].iter();
                    let inputs =
                        drawn.map(|(team, positions)| positions[pair[team.index() ^ side]]).collect();
                    (scenario.clone(), compiled.with_inputs([inputs]), plan.clone())
                }
                None => self.compile(
                    pair,
                    side,
                    |entrant| Some(self.line_ups.as_ref()?[entrant].clone()),
                    config,
                    battles / 2,
                    monitor,
                )?,
            };
            // The two sides use different seeds, so that their battles are independent.
            let (side_battles, seed) = match side {
                0 => (battles.div_ceil(2), config.seed),
                _ => (battles / 2, other_seed(config.seed)),
            };
            let figure = plan.as_ref().zip(self.figure.as_ref()).map(|(plan, name)| plan.figure(name));
            let known = figure.as_ref().and_then(|figure| figure.as_ref().ok().copied());
            let detail = if known.is_some_and(|figure| figure.needs_detail()) { side_battles } else { 0 };
            let request = Request { detail, ..Request::first(side_battles, seed) };
            let no_measures = [Measures::default()];
            let results = compiled
                .run(plan.as_ref().map_or(&no_measures, |plan| &plan.measures[..]), request, monitor)
                .map_err(|failure| {
                    let entrants = if self.against.is_some() { &pair[..1] } else { &pair[..] };
                    let names =
                        Vec::from_iter(entrants.iter().map(|entrant| self.entrants[*entrant].as_str()));
                    let advice = format!("That is in a matchup of {}.", names.join(" and "));
                    Error { advice: Some(advice), ..Error::in_battle(failure.problem, &scenario.sources) }
                })?;
            let totals = results.whole();
            let [wins, losses] = [side, 1 - side].map(|team| results.whole().outcomes[team]);
            let figure = figure.map(|figure| {
                figure.map(|figure| (figure.is_rate(), plan.and_then(|plan| plan.estimate(figure, &results))))
            });
            Ok::<_, Error>(([wins, totals.battles() - wins - losses, losses], figure))
        };
        let opponents = self.against.map_or(self.entrants.clone(), |team| {
            Vec::from_iter(self.teams[team].get("name").and_then(Node::text).map(str::to_owned))
        });
        let mut records = vec![vec![Record::default(); opponents.len()]; self.entrants.len()];
        let mut values = vec![vec![Vec::new(); opponents.len()]; self.entrants.len()];
        // A figure that names one unit exists only in that unit's matchups.
        let mut is_rate = None;
        in_order(0..2 * pairs.len(), true, play, |task, (counts @ [wins, draws, losses], figure)| {
            let [a, b] = pairs[task / 2];
            let side = task % 2;
            let [own, other] = if side == 1 && self.against.is_none() { [b, a] } else { [a, b] };
            match figure {
                Some(Ok((is_one, estimate))) => {
                    is_rate = Some(Ok(is_one));
                    values[own][other].extend(estimate);
                }
                Some(Err(unknown)) => _ = is_rate.get_or_insert(Err(unknown)),
                None => {}
            }
            records[a][b].0[side] = counts;
            if self.against.is_none() {
                records[b][a].0[1 - side] = [losses, draws, wins];
            }
            Ok(())
        })?;
        let figure = self.figure.clone().zip(is_rate.transpose()?).map(|(name, is_rate)| {
            let row =
                |row: &Vec<Vec<Estimate>>| row.iter().map(|sides| average(sides, is_rate, true)).collect();
            LeagueFigure { name, is_rate, values: values.iter().map(row).collect() }
        });
        Ok(League {
            figure,
            entrants: self.entrants.clone(),
            labels: self.labels.clone(),
            opponents,
            records,
            is_all_pairs: self.against.is_none(),
            battles,
        })
    }
}

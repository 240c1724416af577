//! Entrants played against each other, or each against one team, from both sides.

use skirmish_base::limits;
use skirmish_base::monitor::Monitor;
use skirmish_lang::Error;
use skirmish_lang::rules::{Section, TeamId};
use skirmish_lang::scenario::{Document, Node, Value, parse_value};
use skirmish_sim::lower::Options;
use skirmish_sim::{CompiledScenario, Measures, Request, in_order, other_seed};
use skirmish_stats::{Estimate, Sampled};

use super::lineups::{self, entry, lined_up};
use super::{RunConfig, Scenario};

pub enum Entrants<'a> {
    Teams,
    /// Each fights in so many copies, or by default as many as the entry that draws them has.
    Tagged(&'a str, Option<u64>),
    /// Each a unit, or `NAME=[UNIT, …]`.
    LineUps(&'a [String]),
}

/// For one entrant against another: wins, draws and losses, when it is listed first and when second.
#[derive(Clone, Copy, Default)]
pub struct Record(pub [[u64; 3]; 2]);

impl Record {
    pub fn counts(self) -> [u64; 3] {
        [0, 1, 2].map(|at| self.0[0][at] + self.0[1][at])
    }

    pub fn battles(self) -> u64 {
        self.counts().iter().sum()
    }

    /// The share of battles won, where one that neither side wins is half. Nothing without a battle.
    pub fn score(self) -> Option<Estimate> {
        let ([wins, draws, _], trials) = (self.counts(), self.battles());
        let (value, chances) = ((wins as f64 + draws as f64 / 2.0) / trials as f64, trials as f64);
        let variance = ((wins as f64 + draws as f64 / 4.0) / chances - value * value).max(0.0) / chances;
        // Where nearly all are drawn, the variance rests on a few battles. Two more wins and losses steady it.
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
        Record([0, 1].map(|side| [0, 1, 2].map(|at| self.0[side][at] + other.0[side][at])))
    }
}

pub struct League {
    pub entrants: Vec<String>,
    /// Of each entrant. Empty where it has none.
    pub labels: Vec<String>,
    /// The entrants again, or the one team that they all meet.
    pub opponents: Vec<String>,
    /// A row for each entrant. One has no battles against itself.
    pub records: Vec<Vec<Record>>,
    pub is_all_pairs: bool,
    /// For each pair.
    pub battles: u64,
}

impl League {
    /// What people are shown for an entrant.
    pub fn shown(&self, entrant: usize) -> &str {
        if self.labels[entrant].is_empty() { &self.entrants[entrant] } else { &self.labels[entrant] }
    }
}

pub struct Tournament {
    document: Document,
    teams: Vec<Node>,
    pub entrants: Vec<String>,
    labels: Vec<String>,
    /// Each entrant's units. Nothing if the entrants are the teams themselves, whose numbers are in `seats`.
    lines: Option<Vec<Vec<Node>>>,
    seats: Vec<usize>,
    against: Option<usize>,
    /// A place that can be any of the entrants, so that one program serves them all.
    open_place: Option<Node>,
}

impl Tournament {
    /// `document` has had the overrides applied.
    pub fn new(
        document: &Document,
        scenario: &Scenario,
        entrants_from: Entrants,
        against: Option<&str>,
    ) -> Result<Tournament, Error> {
        if scenario.rules().stage.is_some() {
            return Err(Error::general(
                "matchups are of single battles, and this is a campaign",
                "use a file that includes the same rules without [campaign] and [stages]",
            ));
        }
        let (mut document, teams, site) = (document.clone(), lineups::teams(scenario), &scenario.tree.site);
        // They may name units that will be absent.
        document
            .root
            .table_mut()
            .iter_mut()
            .for_each(|root| root.retain(|key, _| key != "metrics" && key != "expect"));
        let against = against.map(|name| lineups::team_named(scenario, name)).transpose()?;
        let (mut seats, mut open_place) =
            (Vec::from_iter((0..teams.len()).filter(|team| Some(*team) != against)), None);
        let section = if matches!(entrants_from, Entrants::Teams) { Section::Teams } else { Section::Units };
        let label = |name: &String| scenario.rules().labels.of(section, name).to_owned();
        let (entrants, lines): (Vec<String>, _) = match entrants_from {
            Entrants::Teams => (
                seats.iter().map(|team| scenario.rules().teams[TeamId::new(*team)].name.clone()).collect(),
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
                seats.sort_by_key(|team| against.is_some() && drawn(team).is_none());
                let usual = against.and(drawn(&seats[0])).and_then(|place| place.get("count").cloned());
                let count = count.map(|count| Node::new(Value::Number(count as f64), site)).or(usual);
                // Any other place that is drawn would be opened too.
                let mut kept = scenario
                    .rules()
                    .places
                    .iter()
                    .filter(|place| place.benched || Some(place.team.index()) == against);
                open_place =
                    kept.all(|place| place.drawn.is_empty()).then(|| entry("draw", tag, count.clone(), site));
                let lines = names.iter().map(|name| vec![entry("unit", name, count.clone(), site)]).collect();
                (names, Some(lines))
            }
            Entrants::LineUps(written) => {
                let mut line = |text: &String| {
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
                let (names, lines) = written.iter().map(&mut line).unzip();
                (names, Some(lines))
            }
        };
        match entrants
            .iter()
            .enumerate()
            .find(|(at, name)| entrants[..(*at).min(limits::ENTRANTS)].contains(name))
        {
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
                teams,
                entrants,
                lines,
                seats,
                against,
                open_place,
            }),
        }
    }

    pub fn pairs(&self) -> Vec<[usize; 2]> {
        let count = self.entrants.len();
        (0..count)
            .flat_map(|a| if self.against.is_some() { 0..1 } else { a + 1..count }.map(move |b| [a, b]))
            .collect()
    }

    /// The two teams of a pair, with the first entrant's on this side. `line` gives an entrant's units.
    fn compile(
        &self,
        [a, b]: [usize; 2],
        side: usize,
        line: impl Fn(usize) -> Option<Vec<Node>>,
        config: &RunConfig,
        battles: u64,
        monitor: &dyn Monitor,
    ) -> Result<(Scenario, CompiledScenario), Error> {
        let team = |entrant: usize, seat: usize| {
            line(entrant).map_or_else(
                || self.teams[self.seats[entrant]].clone(),
                |units| lined_up(&self.teams[self.seats[seat]], units),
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
            .map_err(|error| Error { advice, ..error.without_warnings() })?;
        let options = Options { open_draws: self.open_place.is_some(), ..Options::default() };
        scenario.compile(&options, config.engine, battles, monitor).map(|compiled| (scenario, compiled))
    }

    pub fn play(&self, config: &RunConfig, battles: u64, monitor: &dyn Monitor) -> Result<League, Error> {
        let (pairs, mut shared) = (self.pairs(), Vec::new());
        if let Some(place) = &self.open_place {
            for side in 0..if self.against.is_some() { 2 } else { 1 } {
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
        let play = |job: usize| {
            let (pair, side) = (pairs[job / 2], job % 2);
            let (scenario, compiled) = match shared.get(side).or(shared.first()) {
                Some((scenario, compiled)) => {
                    let rules = scenario.rules();
                    let drawn = rules.places.iter().filter(|place| !place.drawn.is_empty());
                    let number = |place: &skirmish_lang::rules::Place| {
                        place
                            .drawn
                            .iter()
                            .position(|kind| {
                                rules.kinds[*kind].name == self.entrants[pair[place.team.index() ^ side]]
                            })
                            .unwrap_or(0) as f64
                    };
                    (scenario.clone(), compiled.with_inputs([drawn.map(number).collect()]))
                }
                None => self.compile(
                    pair,
                    side,
                    |entrant| Some(self.lines.as_ref()?[entrant].clone()),
                    config,
                    battles / 2,
                    monitor,
                )?,
            };
            // The two sides have dice of their own, so that their battles are independent.
            let request = Request {
                detail: 0,
                ..[
                    Request::first(battles.div_ceil(2), config.seed),
                    Request::first(battles / 2, other_seed(config.seed)),
                ][side]
            };
            let results =
                compiled.run(&[Measures::default()], request, monitor).map_err(|failure| Error {
                    advice: Some(format!(
                        "That is in a matchup of {}.",
                        Vec::from_iter(
                            pair.iter()
                                .take(if self.against.is_some() { 1 } else { 2 })
                                .map(|at| self.entrants[*at].as_str())
                        )
                        .join(" and ")
                    )),
                    ..Error::in_battle(failure.problem, &scenario.sources)
                })?;
            let (totals, [wins, losses]) =
                (results.whole(), [side, 1 - side].map(|team| results.whole().outcomes[team]));
            Ok::<_, Error>([wins, totals.battles() - wins - losses, losses])
        };
        let opponents = self.against.map_or(self.entrants.clone(), |team| {
            Vec::from_iter(self.teams[team].get("name").and_then(Node::text).map(str::to_owned))
        });
        let mut records = vec![vec![Record::default(); opponents.len()]; self.entrants.len()];
        in_order(0..2 * pairs.len(), true, play, |job, counts @ [wins, draws, losses]| {
            let ([a, b], side) = (pairs[job / 2], job % 2);
            records[a][b].0[side] = counts;
            if self.against.is_none() {
                records[b][a].0[1 - side] = [losses, draws, wins];
            }
            Ok(())
        })?;
        Ok(League {
            entrants: self.entrants.clone(),
            labels: self.labels.clone(),
            opponents,
            records,
            is_all_pairs: self.against.is_none(),
            battles,
        })
    }
}

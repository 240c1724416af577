//! `replay` and `play`: play one battle, and pass each event to a viewer as it happens.

use skirmish_analysis::replay::{self, Viewer};
use skirmish_analysis::{RunConfig, Scenario, lineups};
use skirmish_lang::Error;
use skirmish_lang::rules::TeamId;
use skirmish_sim::CompiledScenario;
use skirmish_sim::lower::Options;

use super::{Context, Input, Selection, inputs, policies};

pub struct Request {
    pub input: Input,
    pub selection: Selection,
    pub config: RunConfig,
    pub battle: Battle,
    /// Whether each outcome's chance is worked out before each decision.
    pub with_odds: bool,
}

pub enum Battle {
    Number(u64),
    /// The first battle at whose end this formula is true.
    FirstWhere(String),
}

/// A battle that is compiled and ready to be replayed.
pub struct Replay {
    pub scenario: Scenario,
    compiled: CompiledScenario,
    seed: u64,
    battle: u64,
    with_odds: bool,
}

pub enum Search {
    Found(Box<Replay>),
    /// No battle fits. This says how many were searched, and whether they were battles or campaigns.
    NotFound {
        searched: u64,
        noun: &'static str,
    },
}

pub fn find(request: &Request, context: &dyn Context) -> Result<Search, Error> {
    let config = &request.config;
    let filter =
        if let Battle::FirstWhere(formula) = &request.battle { Some(formula.as_str()) } else { None };
    let (_, scenario) = inputs::load_fight(&request.input, &request.selection, filter, context)?;
    let scenario = policies::find_one(scenario, context)?;
    let battle = match request.battle {
        Battle::Number(number) => number,
        Battle::FirstWhere(_) => {
            let searched = config.battles(scenario.rules());
            let compiled = scenario.compile(&Options::default(), config.engine, searched, context)?;
            let first_match = context.task(&scenario.rules().name, Some(searched), || {
                compiled
                    .find(config.request(searched), context)
                    .map_err(|failure| scenario.error(failure, config.seed))
            })?;
            let Some(number) = first_match else {
                return Ok(Search::NotFound { searched, noun: scenario.noun() });
            };
            number
        }
    };
    let options = Options { trace: true, stepwise: request.with_odds, ..Options::default() };
    let compiled = scenario.compile(&options, config.engine, 1, context)?;
    Ok(Search::Found(Box::new(Replay {
        scenario,
        compiled,
        seed: config.seed,
        battle,
        with_odds: request.with_odds,
    })))
}

pub struct PlayRequest {
    pub input: Input,
    pub selection: Selection,
    pub config: RunConfig,
    pub battle: u64,
    /// The team that the person plays. By default it is the first that has a `player`, or else the first, among
    /// those that do not play their best.
    pub team: Option<String>,
}

/// Returns the name of the team whose decisions the viewer will be asked for, and the battle.
pub fn play(request: &PlayRequest, context: &dyn Context) -> Result<(String, Replay), Error> {
    let (_, scenario) = inputs::load_fight(&request.input, &request.selection, None, context)?;
    let teams = &scenario.rules().teams;
    let team = match &request.team {
        None => {
            let open = || teams.iter().filter(|team| !team.player.needs_policy());
            open()
                .find(|team| team.player.is_declared)
                .or(open().next())
                .unwrap_or(&teams[TeamId::FIRST])
                .name
                .clone()
        }
        Some(name) => lineups::team_named(&scenario, name).map(|_| name.clone())?,
    };
    let scenario = policies::find_one(scenario, context)?;
    let options = Options { trace: true, human_team: Some(team.clone()), ..Options::default() };
    let compiled = scenario.compile(&options, request.config.engine, 1, context)?;
    Ok((
        team,
        Replay { scenario, compiled, seed: request.config.seed, battle: request.battle, with_odds: false },
    ))
}

impl Replay {
    /// Plays the battle. If it ends in an error, the viewer still receives every event before that.
    pub fn run(&self, viewer: &mut dyn Viewer) -> Result<(), Error> {
        let sources = &self.scenario.sources;
        replay::run(&self.compiled, sources, self.seed, self.battle, self.with_odds, viewer)
            .map_err(|failure| Error::in_battle(failure.problem, sources))
    }
}

//! A checked scenario. Every name has become an index, and each list of definitions is in name order.

use std::collections::{BTreeMap, BTreeSet};

use super::{Credits, Event, Expr, Labels, Script, Type};
use crate::diagnostic::Site;

pub type ParamId = usize;
pub type VarId = usize;
pub type StatId = usize;
pub type LocalId = usize;
pub type TeamId = usize;
pub type KindId = usize;
pub type RoleId = usize;
pub type PlaceId = usize;
pub type MoveId = usize;
pub type ChoiceId = usize;
pub type LimiterId = usize;
pub type StatusId = usize;
pub type TriggerId = usize;
pub type TableId = usize;
/// An index into `Rules::causes`. 0 is no cause and `no_move`; move `m` is `m + 1`.
pub type CauseId = usize;
pub type Tags = BTreeSet<String>;

/// `max_hp` is read, assigned and modified as the stats are.
pub const MAX_HP: StatId = 0;

#[derive(Debug, Default)]
pub struct Rules {
    pub name: String,
    /// Empty if the scenario has none.
    pub label: String,
    pub labels: Labels,
    pub description: String,
    pub battles: Option<u64>,
    pub params: Vec<Param>,
    /// All else that was worked out at load. Where these agree, params can differ in one program.
    pub fixed_at_load: Vec<f64>,
    pub vars: Vec<Variable>,
    pub stats: Vec<Stat>,
    pub max_rounds: u64,
    /// Compared in order. Empty for line order.
    pub initiative: Vec<Expr>,
    pub picks_together: bool,
    pub damage: Option<Expr>,
    pub on: BTreeMap<Event, TriggerId>,
    pub own_events: Vec<String>,
    pub phases: Vec<String>,
    pub own_outcomes: Vec<String>,
    pub teams: Vec<Team>,
    /// In line order.
    pub places: Vec<Place>,
    pub kinds: Vec<Kind>,
    pub roles: Vec<Role>,
    pub moves: Vec<Move>,
    pub choices: Vec<Choice>,
    /// The named ones, then each move's own, then each named trigger's own.
    pub limiters: Vec<Limiter>,
    pub statuses: Vec<Status>,
    /// The named ones, then the `on.EVENT` scripts.
    pub triggers: Vec<Trigger>,
    pub tables: Vec<Table>,
    pub causes: Vec<Tags>,
    pub credits: Credits,
    pub assigned_locals: BTreeSet<LocalId>,
    pub metrics: Vec<(String, Formula)>,
    pub question: Option<Formula>,
    /// Where these are the rules of one stage of a campaign.
    pub stage: Option<Stage>,
    pub expect: Vec<Expectation>,
}

impl Rules {
    pub fn draw(&self) -> usize {
        self.teams.len()
    }

    pub fn timeout(&self) -> usize {
        self.teams.len() + 1
    }

    /// Each team's win, `draw`, `timeout`, then the scenario's own.
    pub fn outcomes(&self) -> Vec<&str> {
        let teams = self.teams.iter().map(|team| team.name.as_str());
        teams.chain(["draw", "timeout"]).chain(self.own_outcomes.iter().map(String::as_str)).collect()
    }

    /// The names of a role's team and unit.
    pub fn role_names(&self, role: RoleId) -> [&str; 2] {
        [&self.teams[self.roles[role].team].name, &self.kinds[self.roles[role].kind].name]
    }

    /// The moves that trying `entry` may yield, in the order listed, with repeats.
    pub fn moves_under(&self, entry: Entry) -> Vec<MoveId> {
        match entry {
            Entry::Move(id) => vec![id],
            Entry::Choice(id) => {
                self.choices[id].entries().flat_map(|entry| self.moves_under(entry)).collect()
            }
        }
    }
}

/// A formula whose value can be at fault, with where it was written.
#[derive(Clone, Debug, Default)]
pub struct Formula {
    pub expr: Expr,
    pub site: Site,
}

#[derive(Debug)]
pub struct Param {
    pub name: String,
    pub value: f64,
}

#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub holds: Type,
    pub start: Expr,
}

#[derive(Debug, Default)]
pub struct Stat {
    pub name: String,
    pub holds: Type,
    /// One number for each unit in the battle.
    pub per_unit: bool,
    pub default: Expr,
}

#[derive(Debug)]
pub struct Team {
    pub name: String,
    pub lost: Option<Expr>,
    pub player: Player,
}

#[derive(Debug, Default)]
pub struct Player {
    pub is_declared: bool,
    pub controls: Option<Expr>,
    /// With 0, the team is left to its AI.
    pub rollouts: u64,
    pub rounds: Option<u64>,
    pub score: Option<Formula>,
    pub blunder: f64,
}

impl Player {
    pub const DEFAULT_ROLLOUTS: u64 = 16;
}

/// Where one unit stands in the line.
#[derive(Debug)]
pub struct Place {
    pub team: TeamId,
    pub kind: KindId,
    /// Where each battle draws its kind: those to draw among, of which `kind` is the first.
    pub drawn: Vec<KindId>,
    pub benched: bool,
    /// The role that it starts in, or those that it can draw; then those that `become` can give it.
    pub roles: Vec<RoleId>,
}

/// A `[units.X]` table.
#[derive(Debug, Default)]
pub struct Kind {
    pub name: String,
    pub tags: Tags,
    pub hp: Formula,
    pub turns: Expr,
    pub stats: BTreeMap<StatId, Expr>,
    pub statuses: Vec<StatusId>,
    pub ai: Vec<Entry>,
    pub moves: Vec<MoveId>,
    /// Its `on` scripts, then its `triggers` as listed.
    pub triggers: Vec<TriggerId>,
}

/// A kind of unit on one team: a row of the reports, and all that the battle can give it.
#[derive(Debug, Default)]
pub struct Role {
    pub team: TeamId,
    pub kind: KindId,
    pub moves: BTreeSet<MoveId>,
    pub choices: BTreeSet<ChoiceId>,
    pub statuses: BTreeSet<StatusId>,
    pub limiters: BTreeSet<LimiterId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Entry {
    Move(MoveId),
    Choice(ChoiceId),
}

/// What holds a move or a trigger back.
#[derive(Debug, Default)]
pub struct Gate {
    /// With its own limiter first.
    pub spends: Vec<LimiterId>,
    pub needs: Vec<LimiterId>,
    pub when: Option<Expr>,
    pub chance: Option<Formula>,
}

impl Gate {
    pub fn limiters(&self) -> impl Iterator<Item = LimiterId> {
        self.spends.iter().chain(&self.needs).copied()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purse {
    Stat(StatId),
    Var(VarId),
}

#[derive(Debug, Default)]
pub struct Move {
    pub name: String,
    pub description: String,
    pub tags: Tags,
    pub stats: BTreeMap<StatId, f64>,
    pub weight: Expr,
    pub priority: Expr,
    pub gate: Gate,
    pub cost: Vec<(Purse, Formula)>,
    /// Nothing for `target = "none"`.
    pub target: Option<Expr>,
    pub wants: Option<Expr>,
    pub aim: Option<Expr>,
    /// Nothing for `count = "all"`.
    pub count: Option<Expr>,
    pub accuracy: Option<Formula>,
    pub revives: bool,
    /// The locals of `before`, which last the move.
    pub locals: Vec<(LocalId, Type)>,
    pub before: Script,
    /// `revive`, `damage`, `heal` and `do`.
    pub on_hit: Script,
    pub after: Script,
    /// Whether `act` can start it.
    pub acted: bool,
}

#[derive(Debug)]
pub enum Options {
    First(Vec<Entry>),
    Odds { table: Vec<(Entry, Expr)>, attempts: Option<Formula> },
}

#[derive(Debug)]
pub struct Choice {
    pub name: String,
    pub when: Option<Expr>,
    pub options: Options,
    pub fallback: Option<Entry>,
}

impl Choice {
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let listed = match &self.options {
            Options::First(entries) => entries.clone(),
            Options::Odds { table, .. } => table.iter().map(|(entry, _)| *entry).collect(),
        };
        listed.into_iter().chain(self.fallback)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Period {
    #[default]
    Turn,
    Round,
    Move,
}

#[derive(Debug, Default)]
pub struct Limiter {
    pub name: String,
    pub cooldown: Option<Expr>,
    pub cooldown_in: Period,
    /// Whether it has a `cooldown`, or `set_cooldown` names it.
    pub can_cool: bool,
    pub uses: Option<Expr>,
    pub per: Option<Period>,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Reapply {
    #[default]
    Longest,
    Extend,
    Replace,
}

#[derive(Debug, Default)]
pub struct Status {
    pub name: String,
    pub cause: CauseId,
    pub duration: Option<Expr>,
    /// `RoundEnd`, `TurnStart` or `TurnEnd`.
    pub ticks: Event,
    pub reapply: Reapply,
    pub max_stacks: Option<f64>,
    pub add: BTreeMap<StatId, Formula>,
    pub multiply: BTreeMap<StatId, Formula>,
    pub stuns: bool,
    pub lasting: bool,
    pub forbids: Tags,
    pub moves: Vec<MoveId>,
    /// Its `on` scripts, then its `triggers` as listed, each with the cause of its damage here.
    pub triggers: Vec<(TriggerId, CauseId)>,
    pub reached: bool,
    /// Whether it is ever applied without a duration.
    pub can_be_endless: bool,
    /// Whether it is ever applied to a team or the battle.
    pub can_be_field: bool,
}

#[derive(Debug, Default)]
pub struct Trigger {
    /// Nothing for an `on.EVENT` script.
    pub name: Option<String>,
    pub site: Site,
    pub cause: CauseId,
    pub events: Vec<Event>,
    pub watch: Option<Expr>,
    pub order: f64,
    pub gate: Gate,
    pub script: Script,
    /// Whether its script can fire further events.
    pub raises_events: bool,
    /// Whether those can lead back to one of its own.
    pub can_recur: bool,
    /// Whether it can end in `stop all` or `cancel`.
    pub can_end_event: bool,
}

#[derive(Debug)]
pub enum Table {
    Rows {
        cells: Vec<(String, String, f64)>,
        default: f64,
    },
    /// By rising key; never empty.
    Steps(Vec<(f64, f64)>),
}

#[derive(Clone, Debug)]
pub struct Expectation {
    pub figure: String,
    /// Where in that its own key begins, after those of the tables that it is in.
    pub key_starts: usize,
    pub site: Site,
    pub low: f64,
    pub high: f64,
}

/// What all the stages of a campaign agree on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Campaign {
    pub stages: Vec<String>,
    pub start: usize,
    pub max_battles: u64,
    pub outcomes: Vec<String>,
    pub slots: Vec<String>,
    /// The most places that a team with kept state has in any stage.
    pub widest_team: usize,
    /// By a team's name, the kinds that it can bring from another battle.
    pub kept_kinds: BTreeMap<String, BTreeSet<KindId>>,
}

/// A stage that draws its encounter is one stage for each, named `STAGE/ENCOUNTER`. This gives `STAGE`.
pub fn written_name(stage: &str) -> &str {
    stage.split('/').next().unwrap_or(stage)
}

impl Campaign {
    /// The stages among which `go` draws, if it names this one, which is the first of them.
    pub fn drawn_with(&self, stage: usize) -> std::ops::Range<usize> {
        let is_alike = |other: &&String| written_name(other) == written_name(&self.stages[stage]);
        stage..stage + self.stages[stage..].iter().take_while(is_alike).count()
    }

    pub fn timeout(&self) -> usize {
        self.outcomes.len()
    }

    pub fn outcome_names(&self) -> Vec<&str> {
        self.outcomes.iter().map(String::as_str).chain(["timeout"]).collect()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Kept {
    Var(VarId),
    Kind(TeamId),
    Stat(TeamId, StatId),
    Hp(TeamId),
}

#[derive(Debug)]
pub struct Stage {
    pub name: String,
    pub campaign: Campaign,
    /// Whose win clears it.
    pub team: TeamId,
    pub kept: Vec<Kept>,
    /// Its odds, if it is one of several encounters that a stage draws among.
    pub weight: Option<f64>,
    /// This var and those after it are the campaign's own.
    pub first_var: VarId,
    pub on_start: Script,
    pub next: Script,
    /// Of `next`.
    pub site: Site,
    /// The campaign's, for when it ends here.
    pub metrics: Vec<(String, Formula)>,
    pub question: Option<Formula>,
}

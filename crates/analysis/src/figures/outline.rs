//! What a summary needs to know of a scenario besides its figures.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skirmish_lang::rules::{Role, RoleId, Rules, Section, Status, TeamId};

#[derive(Serialize, Deserialize)]
pub struct Outline {
    pub name: String,
    /// Empty if it has none.
    #[serde(default)]
    pub label: String,
    pub description: String,
    pub is_campaign: bool,
    /// How many outcomes are shown even if they never happen.
    pub main_outcomes: usize,
    /// A plain scenario has one, without a name.
    pub stages: Vec<StageOutline>,
}

#[derive(Serialize, Deserialize)]
pub struct StageOutline {
    pub name: String,
    pub teams: Vec<String>,
    #[serde(default)]
    pub team_labels: Vec<String>,
    pub max_rounds: u64,
    /// The keys of the moves that each unit lists itself. Others come with a status or an `act`, which
    /// may be meant for another unit.
    pub listed_moves: BTreeSet<Vec<String>>,
    /// The keys of the units that are in play as every battle starts.
    pub starters: BTreeSet<Vec<String>>,
    /// The statuses that do nothing but change stats.
    #[serde(default)]
    pub modifiers: BTreeSet<String>,
    /// Whether two teams are the same, but for the first one's moving first.
    #[serde(default)]
    pub favours_first_team: bool,
}

impl Outline {
    pub(super) fn new(stages: &[Arc<Rules>]) -> Outline {
        let campaign = stages[0].stage.as_ref().map(|stage| &stage.campaign);
        let first = &stages[campaign.map_or(0, |campaign| campaign.start)];
        Outline {
            name: first.name.clone(),
            label: first.label.clone(),
            description: first.description.clone(),
            is_campaign: campaign.is_some(),
            main_outcomes: campaign.map_or(first.teams.len(), |campaign| campaign.timeout()),
            stages: stages.iter().map(|rules| StageOutline::new(rules)).collect(),
        }
    }

    /// What people are shown.
    pub fn title(&self) -> String {
        crate::scenario::titled(&self.label, &self.name)
    }

    /// Empty for a campaign as a whole.
    pub fn stage_of(&self, part: usize) -> &str {
        self.stages.get(part).map_or("", |stage| &stage.name)
    }

    /// What `-n` counts.
    pub fn noun(&self) -> &'static str {
        if self.is_campaign { "campaign" } else { "battle" }
    }
}

impl StageOutline {
    fn new(rules: &Rules) -> StageOutline {
        let keys = |role, rest: &[&str]| {
            rules.role_names(role).iter().chain(rest).map(|key| key.to_string()).collect()
        };
        let listed = |(id, role): (RoleId, &Role)| {
            let kind = &rules.kinds[role.kind];
            let moves =
                kind.ai.iter().flat_map(|entry| rules.moves_under(*entry)).chain(kind.moves.iter().copied());
            moves.map(|own| keys(id, &[&rules.moves[own].name])).collect::<Vec<_>>()
        };
        let starters = rules.places.iter().filter(|place| !place.benched && place.drawn.is_empty());
        let only_modifies = |status: &&Status| {
            status.add.len() + status.multiply.len() > 0 && status.triggers.is_empty() && !status.stuns
        };
        let line_up = |team: TeamId| {
            let places = rules.places.iter().filter(move |place| place.team == team);
            places.map(|place| (place.kind, &place.drawn, place.benched))
        };
        StageOutline {
            modifiers: rules
                .statuses
                .iter()
                .filter(only_modifies)
                .map(|status| status.name.clone())
                .collect(),
            favours_first_team: rules.teams.len() == 2
                && rules.initiative.is_empty()
                && line_up(TeamId::FIRST).eq(line_up(TeamId::new(1))),
            name: rules.stage.as_ref().map_or(String::new(), |stage| stage.name.clone()),
            teams: rules.teams.iter().map(|team| team.name.clone()).collect(),
            team_labels: rules
                .teams
                .iter()
                .map(|team| rules.labels.of(Section::Teams, &team.name).to_owned())
                .collect(),
            max_rounds: rules.max_rounds,
            listed_moves: rules.roles.iter_enumerated().flat_map(listed).collect(),
            starters: starters.map(|place| keys(place.roles[0], &[])).collect(),
        }
    }
}

//! How hard each of a file's encounters is for its first team, and which stand out.

use skirmish_stats::{ALPHA, Difference, Estimate};

use super::Findings;
use super::figures::{BY_ROUND, METRICS, WIN_RATES};
use super::highlights::rows_of;

/// An encounter is a spike if its win rate, or its share of hp left, is this much below each neighbour's.
const SPIKE_IN_WIN_RATE: f64 = 0.1;
const SPIKE_IN_HP: f64 = 0.2;

/// How the first team fared in one encounter.
pub struct Difficulty {
    /// The encounter's index among the job's scenarios.
    pub point: usize,
    pub label: String,
    pub team: String,
    /// The team's label, or its name if it has none.
    pub team_shown: String,
    pub battles: u64,
    pub win_rate: Option<Estimate>,
    pub timeout_rate: f64,
    pub rounds: Option<Estimate>,
    /// The team's hp at the start and at the end of a battle. An exact solution has neither.
    pub hp: [Option<Estimate>; 2],
    pub is_spike: bool,
}

impl Difficulty {
    pub fn of(point: usize, findings: &Findings) -> Difficulty {
        let first = rows_of(&findings.rows, &WIN_RATES).next();
        let team = first.map_or("", |row| &row.keys[0]);
        let hp = rows_of(&findings.rows, &BY_ROUND)
            .filter(|row| row.keys[0] == team)
            .map(|row| row.figure(BY_ROUND.hp));
        let timeouts = rows_of(&findings.rows, &WIN_RATES).find(|row| row.keys[0] == "timeout");
        Difficulty {
            point,
            label: findings.plan.outline.label.clone(),
            team: team.to_owned(),
            team_shown: first.map_or("", |row| row.shown(0)).to_owned(),
            battles: findings.battles(),
            win_rate: first.and_then(|row| row.figure(WIN_RATES.rate)),
            timeout_rate: timeouts.map_or(0.0, |row| row.value(WIN_RATES.rate)),
            rounds: findings.metrics()[0].first().and_then(|row| row.figure(METRICS.mean)),
            hp: [hp.clone().next().flatten(), hp.last().flatten()],
            is_spike: false,
        }
    }

    /// Returns the team's final hp as a share of what it started with.
    pub fn hp_left(&self) -> Option<f64> {
        Some(self.hp[1]?.value() / self.hp[0]?.value()).filter(|share| share.is_finite())
    }

    fn is_far_harder_than(&self, other: &Difficulty) -> bool {
        let by_wins = self.win_rate.zip(other.win_rate).is_some_and(|(win_rate, other)| {
            let gap = Difference::Independent([win_rate, other]);
            gap.value() >= SPIKE_IN_WIN_RATE && gap.plausible(ALPHA).low > 0.0
        });
        let by_hp = || {
            let most_left = self.hp[1]?.plausible(ALPHA).high / self.hp[0]?.value();
            let least_left = other.hp[1]?.plausible(ALPHA).low / other.hp[0]?.value();
            Some(other.hp_left()? - self.hp_left()? >= SPIKE_IN_HP && most_left < least_left)
        };
        by_wins || by_hp() == Some(true)
    }
}

/// Marks each encounter that is far harder than all its neighbours in the list, beyond noise.
pub fn mark_spikes(list: &mut [Difficulty]) {
    for index in (0..list.len()).filter(|_| list.len() > 1).collect::<Vec<_>>() {
        let mut neighbours =
            [index.checked_sub(1), Some(index + 1)].into_iter().filter_map(|other| list.get(other?));
        list[index].is_spike = neighbours.all(|other| list[index].is_far_harder_than(other));
    }
}

//! The rows of `damage.csv` and `damage_by_tag.csv`, which are known by number until they happen.

use serde::{Deserialize, Serialize};
use skirmish_lang::rules::{Rules, Section};

use super::names::after;
use super::{DAMAGE, DAMAGE_BY_TAG, Report, Row};

/// A name, and its label.
type Labelled = [String; 2];

/// The keys of one stage's rows, which `Rules::damage_rows` numbers.
#[derive(Serialize, Deserialize)]
pub struct DamageKeys {
    /// Each one's team and unit. The last is nobody.
    dealers: Vec<[Labelled; 2]>,
    moves: Vec<Labelled>,
    tags: Vec<String>,
    targets: Vec<[Labelled; 2]>,
}

impl DamageKeys {
    pub(super) fn new(rules: &Rules) -> DamageKeys {
        let labelled = |section, name: &str| [name, rules.labels.of(section, name)].map(str::to_owned);
        let keys = |[team, unit]: [&str; 2]| [labelled(Section::Teams, team), labelled(Section::Units, unit)];
        let roles = || rules.roles.ids().map(|role| keys(rules.role_names(role)));
        DamageKeys {
            dealers: roles().chain([keys(["", ""])]).collect(),
            moves: rules.attribution.names.clone(),
            tags: rules.attribution.tags.clone(),
            targets: match rules.attribution.pools_targets {
                true => rules.teams.iter().map(|team| keys([&team.name, ""])).collect(),
                false => roles().collect(),
            },
        }
    }

    /// Whether the targets of each team share a row.
    pub fn pools_targets(&self) -> bool {
        self.targets.iter().any(|[_, [unit, _]]| unit.is_empty())
    }

    /// Nothing if there is no row of this number.
    pub fn row<T>(&self, number: u64, stage: &str, part: usize, cell: T) -> Option<Row<T>> {
        let (number, width) = (usize::try_from(number).ok()?, self.moves.len() + self.tags.len());
        let line = number.checked_div(self.targets.len())?;
        let (dealer, column) = (self.dealers.get(line.checked_div(width)?)?, line % width);
        let (report, means) = match self.moves.get(column) {
            Some(named) => (&*DAMAGE, named.clone()),
            None => (&*DAMAGE_BY_TAG, [self.tags[column - self.moves.len()].clone(), String::new()]),
        };
        let all = [&dealer[..], &[means], &self.targets[number % self.targets.len()]].concat();
        let [keys, labels] = [0, 1].map(|half| all.iter().map(|both| both[half].clone()).collect());
        Some(Row { report, stage: stage.to_owned(), part, keys, labels, cells: vec![cell] })
    }

    /// The number of the row that a figure's name means, from its team on.
    pub(super) fn find(&self, report: &Report, name: &str) -> Option<u64> {
        fn after_unit<'a>(name: &'a str, [[team, _], [unit, _]]: &[Labelled; 2]) -> Option<&'a str> {
            after(after(name, team)?, unit)
        }
        let means: Vec<(usize, &String)> = match report.name == DAMAGE.name {
            true => self.moves.iter().map(|[name, _]| name).enumerate().collect(),
            false => (self.moves.len()..).zip(&self.tags).collect(),
        };
        self.dealers.iter().enumerate().find_map(|(dealer, keys)| {
            let rest = after_unit(name, keys)?;
            means.iter().find_map(|(column, means)| {
                let rest = after(rest, means)?;
                let target = self.targets.iter().position(|keys| after_unit(rest, keys) == Some("damage"))?;
                let line = dealer * (self.moves.len() + self.tags.len()) + column;
                Some((line * self.targets.len() + target) as u64)
            })
        })
    }
}

//! The keys of `damage.csv` and `damage_by_tag.csv`. A run knows their rows only by number, and those that
//! have any damage are named here.

use serde::{Deserialize, Serialize};
use skirmish_lang::rules::{Rules, Section};

use super::names::strip_key;
use super::{DAMAGE, DAMAGE_BY_TAG, Report, Row};

/// A name, and its label.
type Labelled = [String; 2];

/// The keys of one stage's rows, which `Rules::damage_rows` numbers.
#[derive(Serialize, Deserialize)]
pub struct DamageKeys {
    /// The team and unit of each dealer. The last entry has empty names, for damage that no unit dealt.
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

    /// Returns whether the targets of each team share a row.
    pub fn pools_targets(&self) -> bool {
        self.targets.iter().any(|[_, [unit, _]]| unit.is_empty())
    }

    /// Builds the row of this number around its one cell. Returns `None` if there is no such row.
    pub fn row<T>(&self, number: u64, stage: &str, part: usize, cell: T) -> Option<Row<T>> {
        let number = usize::try_from(number).ok()?;
        let width = self.moves.len() + self.tags.len();
        let line = number.checked_div(self.targets.len())?;
        let dealer = self.dealers.get(line.checked_div(width)?)?;
        let column = line % width;
        let (report, cause) = match self.moves.get(column) {
            Some(named) => (&*DAMAGE, named.clone()),
            None => (&*DAMAGE_BY_TAG, [self.tags[column - self.moves.len()].clone(), String::new()]),
        };
        let labelled_keys = [&dealer[..], &[cause], &self.targets[number % self.targets.len()]].concat();
        let [keys, labels] =
            [0, 1].map(|half| labelled_keys.iter().map(|labelled| labelled[half].clone()).collect());
        Some(Row { report, stage: stage.to_owned(), part, keys, labels, cells: vec![cell] })
    }

    /// Returns the number of the row that a figure is in. `name` is the figure's name from its team on.
    pub(super) fn find(&self, report: &Report, name: &str) -> Option<u64> {
        fn after_unit<'a>(name: &'a str, [[team, _], [unit, _]]: &[Labelled; 2]) -> Option<&'a str> {
            strip_key(strip_key(name, team)?, unit)
        }
        let causes: Vec<(usize, &String)> = match report.name == DAMAGE.name {
            true => self.moves.iter().map(|[name, _]| name).enumerate().collect(),
            false => (self.moves.len()..).zip(&self.tags).collect(),
        };
        self.dealers.iter().enumerate().find_map(|(dealer, keys)| {
            let remainder = after_unit(name, keys)?;
            causes.iter().find_map(|(column, cause)| {
                let remainder = strip_key(remainder, cause)?;
                let target =
                    self.targets.iter().position(|keys| after_unit(remainder, keys) == Some("damage"))?;
                let line = dealer * (self.moves.len() + self.tags.len()) + column;
                Some((line * self.targets.len() + target) as u64)
            })
        })
    }
}

//! `policy.csv`: what the players of a solved fight pick in each situation that they come to.

use std::collections::HashMap;

use skirmish_analysis::solution::Exact;
use skirmish_lang::Error;
use skirmish_sim::PolicyRow;
use skirmish_sim::lower::{Feature, Holder, Observed};

use crate::report::output::Output;
use crate::report::tables::{Field, Heading, TableName};

const FIXED_COLUMNS: [&str; 9] =
    ["scenario", "stage", "unit", "move", "target", "probability", "per_battle", "first_round", "last_round"];

pub struct PolicyTable<'a> {
    fights: &'a [Exact],
    /// The names of the things seen that differ between rows.
    columns: Vec<String>,
}

fn is_listed(observed: &Observed) -> bool {
    !matches!(observed.feature, Feature::Deciding | Feature::Stage | Feature::Round)
}

impl<'a> PolicyTable<'a> {
    /// Returns `None` if no fight has a player with a decision to make.
    pub fn new(fights: &'a [Exact]) -> Option<Self> {
        fights.iter().find(|fight| !fight.solution.policy_rows.0.is_empty())?;
        let mut columns = Vec::new();
        for Exact { scenario, solution, .. } in fights {
            for (stage, (rules, observed)) in scenario.stages.iter().zip(&solution.observed).enumerate() {
                let rows = Vec::from_iter(solution.policy_rows.0.iter().filter(|row| row.stage == stage));
                let varies = |at: usize| rows.iter().any(|row| row.values[at] != rows[0].values[at]);
                for (_, observed) in
                    observed.iter().enumerate().filter(|(at, observed)| is_listed(observed) && varies(*at))
                {
                    let name = observed.name(rules);
                    columns.extend((!columns.contains(&name)).then_some(name));
                }
            }
        }
        Some(PolicyTable { fights, columns })
    }

    pub fn heading(&self) -> Heading {
        let columns = FIXED_COLUMNS.map(str::to_owned).into_iter().chain(self.columns.iter().cloned());
        Heading { name: TableName::POLICY, columns: columns.collect() }
    }

    pub fn write(&self, output: &mut Output) -> Result<(), Error> {
        for Exact { scenario, solution, .. } in self.fights {
            let columns_of = |(rules, observed): (&std::sync::Arc<_>, &std::sync::Arc<[Observed]>)| {
                let positions: HashMap<_, _> =
                    observed.iter().enumerate().map(|(at, observed)| (observed.name(rules), at)).collect();
                Vec::from_iter(
                    self.columns
                        .iter()
                        .map(|name| positions.get(name).map(|at| (*at, observed[*at].value_names(rules)))),
                )
            };
            let columns = Vec::from_iter(scenario.stages.iter().zip(&solution.observed).map(columns_of));
            for PolicyRow { stage, unit, rounds, values, picks, frequency } in &solution.policy_rows.0 {
                let rules = &scenario.stages[*stage];
                let seen = |column: &Option<(usize, Option<Vec<String>>)>| match column {
                    Some((at, Some(names))) => {
                        names.get(values[*at] as usize).map_or(Field::Empty, |name| Field::text(name))
                    }
                    Some((at, None)) => Field::Number(values[*at]),
                    None => Field::Empty,
                };
                let seen = Vec::from_iter(columns[*stage].iter().map(seen));
                for (pick, probability) in picks {
                    let fixed = [
                        Field::text(&rules.name),
                        Field::text(rules.stage.as_ref().map_or("", |stage| &stage.name)),
                        Field::text(&Holder::Unit(*unit).name(rules)),
                        Field::text(&pick.plain_name(rules)),
                        Field::text(
                            &pick.target.map_or(String::new(), |place| Holder::Unit(place).name(rules)),
                        ),
                        Field::Rate(*probability),
                        Field::Number(*frequency),
                        Field::Count(rounds[0].into()),
                        Field::Count(rounds[1].into()),
                    ];
                    output.add(TableName::POLICY, &[&fixed, &seen])?;
                }
            }
        }
        Ok(())
    }
}

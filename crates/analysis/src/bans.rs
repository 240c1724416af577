//! The moves, triggers and statuses that `explain` can take out of a fight.

use std::collections::HashSet;
use std::sync::Arc;

use skirmish_lang::rules::{Rules, TriggerId};
use skirmish_sim::lower::Ban;

use super::explain::Kind;
use super::figures::{Cell, MOVES, Row, STATUSES, TRIGGERS};

/// A move has its team before it, and then its unit if the ban is for that unit alone.
fn keys(rules: &Rules, ban: Ban) -> Option<Vec<&str>> {
    Some(match ban {
        Ban::Move(id, team) => vec![&rules.teams.get(team)?.name, &rules.moves.get(id)?.name],
        Ban::MoveOfRole(id, role) => {
            rules.roles.get(role)?;
            [&rules.role_names(role)[..], &[&rules.moves.get(id)?.name]].concat()
        }
        Ban::Trigger(id) => vec![rules.triggers.get(id)?.name.as_deref()?],
        Ban::Status(id) => vec![&rules.statuses.get(id)?.name],
    })
}

/// Each with the keys that name it.
pub fn all(stages: &[Arc<Rules>]) -> Vec<(Kind, Ban, Vec<&str>)> {
    let mut bans = Vec::new();
    for rules in stages {
        let triggers = |id: &TriggerId| (Kind::Trigger, Ban::Trigger(*id));
        for (at, role) in rules.roles.iter_enumerated() {
            for &id in &role.moves {
                let mut users =
                    rules.roles.iter().filter(|own| own.team == role.team && own.moves.contains(&id));
                bans.push((Kind::Move, Ban::Move(id, role.team)));
                bans.extend(users.nth(1).map(|_| (Kind::Move, Ban::MoveOfRole(id, at))));
            }
            bans.extend(rules.kinds[role.kind].triggers.iter().map(triggers));
        }
        for (id, status) in rules.statuses.iter_enumerated().filter(|(_, status)| status.reached) {
            bans.push((Kind::Status, Ban::Status(id)));
            bans.extend(status.triggers.iter().map(|(id, _)| triggers(id)));
        }
    }
    // A ban is by number, so it is tried only where that number has one name in every stage.
    let named = |(kind, ban): (Kind, Ban)| {
        let own = keys(&stages[0], ban)?;
        stages.iter().all(|rules| keys(rules, ban).as_ref() == Some(&own)).then_some((kind, ban, own))
    };
    let mut seen = HashSet::new();
    bans.into_iter().filter(|(_, ban)| seen.insert(*ban)).filter_map(named).collect()
}

/// Whether what a ban takes away never came into the battles that gave these rows.
pub fn is_unused(rules: &Rules, ban: Ban, rows: &[Row<Cell>]) -> bool {
    let keys = keys(rules, ban).unwrap_or_default();
    let Some((name, owner)) = keys.split_last() else { return false };
    let (report, columns) = match ban {
        Ban::Move(..) | Ban::MoveOfRole(..) => (&*MOVES, [MOVES.per_battle, MOVES.acts_per_battle]),
        Ban::Trigger(_) => (&*TRIGGERS, [TRIGGERS.per_battle; 2]),
        Ban::Status(_) => (&*STATUSES, [STATUSES.applied, STATUSES.uptime]),
    };
    let is_its = |row: &&Row<Cell>| {
        row.is_in(report) && row.keys[2] == *name && owner.iter().zip(&*row.keys).all(|(a, b)| a == b)
    };
    rows.iter().filter(is_its).all(|row| columns.iter().all(|column| row.value(*column) == 0.0))
}

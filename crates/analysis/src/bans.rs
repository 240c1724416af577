//! The moves, triggers and statuses that `explain` can take out of a fight.

use std::collections::HashSet;
use std::sync::Arc;

use skirmish_lang::rules::{Rules, TriggerId};
use skirmish_sim::lower::Ban;

use super::explain::Kind;
use super::figures::{Cell, MOVES, Row, STATUSES, TRIGGERS};

/// Returns the keys that name a ban, or `None` if these rules have no name for it. A move's name comes after
/// its team, and after its unit if the ban is for that unit alone.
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

/// Lists every ban that can be tried, with its kind and the keys that name it.
pub fn candidates(stages: &[Arc<Rules>]) -> Vec<(Kind, Ban, Vec<&str>)> {
    let mut bans = Vec::new();
    for rules in stages {
        let triggers = |id: &TriggerId| (Kind::Trigger, Ban::Trigger(*id));
        for (role_id, role) in rules.roles.iter_enumerated() {
            for &id in &role.moves {
                let mut users =
                    rules.roles.iter().filter(|other| other.team == role.team && other.moves.contains(&id));
                bans.push((Kind::Move, Ban::Move(id, role.team)));
                bans.extend(users.nth(1).map(|_| (Kind::Move, Ban::MoveOfRole(id, role_id))));
            }
            bans.extend(rules.kinds[role.kind].triggers.iter().map(triggers));
        }
        for (id, status) in rules.statuses.iter_enumerated().filter(|(_, status)| status.reached) {
            bans.push((Kind::Status, Ban::Status(id)));
            bans.extend(status.triggers.iter().map(|(id, _)| triggers(id)));
        }
    }
    // A ban refers to its definition by id, so it is tried only if that id has the same name in every stage.
    let named = |(kind, ban): (Kind, Ban)| {
        let first_keys = keys(&stages[0], ban)?;
        stages
            .iter()
            .all(|rules| keys(rules, ban).as_ref() == Some(&first_keys))
            .then_some((kind, ban, first_keys))
    };
    let mut seen = HashSet::new();
    bans.into_iter().filter(|(_, ban)| seen.insert(*ban)).filter_map(named).collect()
}

/// Returns whether the banned thing never came up in the battles that gave these rows.
pub fn is_unused(rules: &Rules, ban: Ban, rows: &[Row<Cell>]) -> bool {
    let keys = keys(rules, ban).unwrap_or_default();
    let Some((name, owner)) = keys.split_last() else { return false };
    let (report, columns) = match ban {
        Ban::Move(..) | Ban::MoveOfRole(..) => (&*MOVES, [MOVES.per_battle, MOVES.acts_per_battle]),
        Ban::Trigger(_) => (&*TRIGGERS, [TRIGGERS.per_battle; 2]),
        Ban::Status(_) => (&*STATUSES, [STATUSES.applied, STATUSES.uptime]),
    };
    let is_about_ban = |row: &&Row<Cell>| {
        row.is_in(report) && row.keys[2] == *name && owner.iter().zip(&*row.keys).all(|(a, b)| a == b)
    };
    rows.iter().filter(is_about_ban).all(|row| columns.iter().all(|column| row.value(*column) == 0.0))
}

//! Checks `spawn`, and gives each team the spare places that its summons need.

use std::collections::{BTreeMap, BTreeSet};

use skirmish_base::{limits, number};

use super::checker::{Checker, Fact};
use super::effect_arguments::option;
use super::effects::CheckedCall;
use super::names::Global;
use super::scope::Scope;
use super::*;
use crate::script::{Call, ExprKind};

/// The kinds of unit that can be spawned on each team.
pub type Summons = BTreeMap<TeamId, BTreeSet<KindId>>;

/// The team that a `spawn` adds to, as far as is known at load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SpawnTeam {
    Own,
    Named(TeamId),
    Any,
}

/// A team has up to so many more spare places than it can fill, so that a summon that has just fallen stays in its
/// place while scripts still speak of it.
const PLACES_FOR_FALLEN: usize = 8;

impl Checker<'_> {
    pub fn spawn(&mut self, call: &Call, scope: &Scope) -> CheckedCall {
        let team = self.typed(&call.arguments[0], Type::Team, scope);
        let passed = match &call.arguments[1].kind {
            ExprKind::Name(name) if scope.unit_meant_by(name) != name => {
                self.names.globals.get(scope.unit_meant_by(name))
            }
            _ => None,
        };
        let model = match passed {
            Some(Global::Kind(kind)) => BecomeInto::Kind(kind),
            _ => self.kind_or_unit(&call.arguments[1], scope),
        };
        let known_team = match &team {
            Expr::Team(id) => SpawnTeam::Named(*id),
            Expr::Field(of, Field::Team) if matches!(**of, Expr::Word(Word::SelfUnit)) => SpawnTeam::Own,
            _ => SpawnTeam::Any,
        };
        let kind = if let BecomeInto::Kind(kind) = model { Some(kind) } else { None };
        self.uses().facts.extend([Event::Spawned, Event::Entered, Event::Removed].map(Fact::Raises));
        self.uses().facts.extend([Fact::Spawns { team: known_team, kind }, Fact::Reorders]);
        let at = option(call, "at").map(|at| self.number(at, scope));
        let near = option(call, "near").map(|near| self.typed(near, Type::Cell, scope));
        let is_benched = self.flag_option(call, "benched", scope);
        Some((Operation::Spawn { team, model, at, near, is_benched }, Some(Type::Unit)))
    }

    /// Reads a team's `max_units` and `summon_slots`, and adds its spare places after the others.
    pub fn add_spare_places(&mut self, team: TeamId, node: &Node) {
        let [most, slots] = ["max_units", "summon_slots"].map(|key| {
            node.get(key).and_then(|most| self.constant(most)).map(|most| number::count(most) as usize)
        });
        self.rules.teams[team].max_units = most;
        self.rules.teams[team].has_summon_slots = slots.is_some();
        if let Some(kept) =
            self.campaign.kept_summons.get(&self.rules.teams[team].name).filter(|kept| !kept.is_empty())
        {
            self.summons.entry(team).or_default().extend(kept);
        }
        let Some(&kind) = self.summons.get(&team).and_then(BTreeSet::first) else { return };
        let filled = slots.unwrap_or(most.unwrap_or(limits::SUMMONS).max(1));
        let room = limits::UNITS.saturating_sub(self.rules.places.len());
        if filled > room {
            let message = format!(
                "with this team's summons, the battle has more units than the limit of {}",
                limits::UNITS
            );
            let key = if slots.is_some() { "summon_slots" } else { "max_units" };
            return self.error(
                &node.get(key).unwrap_or(node).site,
                message,
                format!("give the team a lower `{key}`"),
            );
        }
        for _ in 0..slots.unwrap_or((filled + filled.min(PLACES_FOR_FALLEN)).min(room)) {
            self.rules.places.push(Place {
                team,
                kind,
                drawn: Vec::new(),
                benched: false,
                is_spare: true,
                built: None,
                entry: 0,
                start: None,
                roles: Vec::new(),
            });
        }
    }
}

//! A fight as it stands, kept up from its notes, and those notes with names in place of indices.

use std::collections::BTreeMap;

use skirmish_ir::Val;
use skirmish_lang::diagnostic::Site;
use skirmish_lang::rules::*;
use skirmish_lang::scenario::Sources;
use skirmish_sim::lower::{DamageStep, Ending, Note, Reason};

use super::happened::Happened;

pub struct Board<'a> {
    pub rules: &'a Rules,
    sources: &'a Sources,
    /// Those that stand for names: the scenario's for people, and none for a program.
    labels: &'a Labels,
    pub round: u64,
    /// The moves and triggers under way, innermost last.
    pub open: Vec<Note>,
    pub names: Vec<String>,
    pub hp: Vec<f64>,
    pub benched: Vec<bool>,
    /// The stacks of each status on each holder.
    pub statuses: BTreeMap<(usize, StatusId), f64>,
    /// Of the decision at hand: what the unit can pay with, and what it cannot do.
    pub purses: BTreeMap<&'a str, f64>,
    pub refused: Vec<(MoveId, Reason)>,
}

/// A drawn place is named for each battle, as it starts.
fn place_names(rules: &Rules, labels: &Labels) -> Vec<String> {
    let kind_of = |place: &Place| labels.or_name(Section::Units, &rules.kinds[place.kind].name);
    let name = |(at, place): (PlaceId, &Place)| {
        let kind = kind_of(place);
        let copies = |among: &[Place]| {
            among.iter().filter(|other| kind_of(other) == kind && other.drawn.is_empty()).count()
        };
        if copies(rules.places.as_slice()) == 1 {
            kind.to_owned()
        } else {
            format!("{kind}#{}", copies(&rules.places.as_slice()[..=at.index()]))
        }
    };
    rules.places.iter_enumerated().map(name).collect()
}

impl<'a> Board<'a> {
    pub fn new(rules: &'a Rules, sources: &'a Sources, uses_labels: bool) -> Self {
        let labels = if uses_labels { &rules.labels } else { Labels::NONE };
        let (hp, benched) = rules.places.iter().map(|place| (0.0, place.benched)).unzip();
        Board {
            rules,
            sources,
            labels,
            round: 0,
            open: Vec::new(),
            names: place_names(rules, labels),
            hp,
            benched,
            statuses: BTreeMap::new(),
            purses: BTreeMap::new(),
            refused: Vec::new(),
        }
    }

    pub fn shown(&self, section: Section, name: &str) -> String {
        self.labels.or_name(section, name).to_owned()
    }

    pub fn move_name(&self, id: MoveId) -> String {
        self.shown(Section::Moves, &self.rules.moves[id].name)
    }

    pub fn status_name(&self, id: StatusId) -> String {
        self.shown(Section::Statuses, &self.rules.statuses[id].name)
    }

    pub fn team_name(&self, id: TeamId) -> String {
        self.shown(Section::Teams, &self.rules.teams[id].name)
    }

    /// The checks have seen to it that only one definition has this name.
    fn cooldown_name(&self, name: &str) -> String {
        let labels =
            [Section::Limiters, Section::Moves, Section::Triggers].map(|own| self.labels.of(own, name));
        labels.into_iter().find(|label| !label.is_empty()).unwrap_or(name).to_owned()
    }

    fn kind_name(&self, id: KindId) -> String {
        self.shown(Section::Units, &self.rules.kinds[id].name)
    }

    pub fn follow(&mut self, note: &Note, values: &[Val]) {
        let (rules, first) = (self.rules, values.first().and_then(|value| value.index()).unwrap_or(0));
        let number = |at: usize| f64::from_bits(values[at].bits().unwrap_or(0));
        match *note {
            Note::Starts => {
                if !rules.places[PlaceId::new(first)].drawn.is_empty() {
                    let name = self.kind_name(rules.roles[RoleId::new(values[3].index().unwrap_or(0))].kind);
                    self.names[first] = format!("{name}@{}", first + 1);
                }
                self.hp[first] = number(1);
            }
            Note::Revived | Note::Refitted => self.hp[first] = number(1),
            Note::Healed => self.hp[first] = number(2),
            Note::Damaged => self.hp[first] = number(3),
            Note::Enters | Note::Leaves => self.benched[first] = matches!(note, Note::Leaves),
            Note::Applied(id) => _ = self.statuses.insert((first, id), number(2)),
            Note::Lost(id, _) => _ = self.statuses.remove(&(first, id)),
            Note::Becomes(kind) if !rules.places[PlaceId::new(first)].drawn.is_empty() => {
                (self.names[first], self.hp[first]) =
                    (format!("{}@{}", self.kind_name(kind), first + 1), number(1));
            }
            Note::Becomes(kind) => {
                let (original, now) = (&place_names(rules, self.labels)[first], self.kind_name(kind));
                self.names[first] = if rules.places[PlaceId::new(first)].kind == kind {
                    original.clone()
                } else {
                    format!("{now}({original})")
                };
                self.hp[first] = number(1);
            }
            Note::Uses { .. } | Note::Fires(..) => self.open.push(note.clone()),
            Note::Done | Note::Fired => _ = self.open.pop(),
            Note::Menu => (self.purses, self.refused) = Default::default(),
            Note::Holds(Resource::Stat(id)) => _ = self.purses.insert(&rules.stats[id].name, number(0)),
            Note::Holds(Resource::Var(id)) => _ = self.purses.insert(&rules.vars[id].name, number(0)),
            Note::Refused(id, reason) => self.refused.push((id, reason)),
            _ => {}
        }
    }

    /// How many moves and named triggers are under way.
    pub fn depth(&self) -> usize {
        self.open
            .iter()
            .filter(|note| !matches!(note, Note::Fires(id, _) if self.rules.triggers[*id].name.is_none()))
            .count()
    }

    fn status_at_work(&self) -> Option<String> {
        if let Note::Fires(_, Some(id)) = self.open.last()? { Some(self.status_name(*id)) } else { None }
    }

    pub fn holder(&self, index: usize) -> String {
        let team = |index: usize| {
            let team = self.rules.teams.ids().nth(index - self.names.len() - 1);
            team.map(|team| format!("team {}", self.team_name(team)))
        };
        match self.names.get(index) {
            Some(name) => name.clone(),
            None if index == self.names.len() => "none".into(),
            None => team(index).unwrap_or("the battle".into()),
        }
    }

    pub fn unit_name(&self, place: PlaceId) -> String {
        self.holder(place.index())
    }

    fn trigger_name(&self, id: TriggerId) -> String {
        let trigger = &self.rules.triggers[id];
        trigger
            .name
            .as_ref()
            .map_or_else(|| trigger.site.key.to_string(), |name| self.shown(Section::Triggers, name))
    }

    fn formula(&self, site: &Site) -> (String, String) {
        (
            self.sources
                .text(site.span)
                .trim_matches(['"', '\''])
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
            site.key.to_string(),
        )
    }

    pub fn happened(&self, note: &Note, values: &[Val]) -> Option<Happened> {
        let rules = self.rules;
        let int = |at: usize| values[at].bits().unwrap_or(0);
        let number = |at: usize| f64::from_bits(int(at)) + 0.0;
        let who = |at: usize| self.names.get(int(at) as usize).cloned();
        let name = |at: usize| self.holder(int(at) as usize);
        let move_name = |id: MoveId| self.move_name(id);
        let choice_name = |id: ChoiceId| self.shown(Section::Choices, &rules.choices[id].name);
        Some(match note {
            Note::Starts => {
                let team = self.team_name(rules.places[PlaceId::new(int(0) as usize)].team);
                let label = rules
                    .labels
                    .of(Section::Units, rules.role_names(RoleId::new(int(3) as usize))[1])
                    .to_owned();
                Happened::Unit { unit: name(0), label, team, hp: number(1), benched: int(2) != 0 }
            }
            Note::Round => Happened::Round,
            Note::RoundSkipped => Happened::RoundSkipped,
            Note::Stage(event) => Happened::Phase { phase: event.name(rules).to_owned() },
            Note::Turn => Happened::Turn { unit: name(0) },
            Note::Stunned => Happened::Stunned { unit: name(0) },
            Note::Passes => Happened::Pass { unit: name(0) },
            Note::Picks(id) => Happened::Pick { unit: name(0), r#move: move_name(*id) },
            Note::Uses { id, acted } => {
                let targets = self
                    .names
                    .iter()
                    .enumerate()
                    .filter(|(place, _)| int(1 + place / 64) >> (place % 64) & 1 == 1);
                Happened::Move {
                    unit: name(0),
                    r#move: move_name(*id),
                    targets: targets.map(|(_, name)| name.clone()).collect(),
                    acted: *acted,
                }
            }
            Note::Done
            | Note::Fired
            | Note::Refitted
            | Note::Menu
            | Note::Holds(_)
            | Note::Offered { .. } => return None,
            Note::Campaign(Step::Go(_) | Step::Finish(_)) => return None,
            Note::Campaign(Step::Save(slot)) => {
                Happened::Save { slot: rules.stage.as_ref()?.campaign.slots[*slot].clone() }
            }
            Note::Campaign(Step::Load(slot)) => {
                Happened::Load { slot: rules.stage.as_ref()?.campaign.slots[*slot].clone() }
            }
            Note::Misses => Happened::Miss { unit: name(0), target: who(1) },
            Note::Cancelled(skirmish_lang::rules::Event::RoundStart) => return None,
            Note::Cancelled(event) => {
                Happened::Cancel { unit: name(0), during: event.name(rules).to_owned() }
            }
            Note::Damaged => Happened::Damage {
                target: name(0),
                source: who(1),
                status: self.status_at_work(),
                amount: number(2),
                hp: number(3),
            },
            Note::Unharmed => Happened::NoDamage { target: name(0) },
            Note::Healed => Happened::Heal { target: name(0), amount: number(1), hp: number(2) },
            Note::Falls => Happened::Death { unit: name(0) },
            Note::Revived => Happened::Revive { unit: name(0), hp: number(1) },
            Note::Applied(id) => {
                let in_turns =
                    who(0).is_some() && rules.statuses[*id].ticks != skirmish_lang::rules::Event::RoundEnd;
                let (status, duration) = (self.status_name(*id), Some(int(1)).filter(|left| *left > 0));
                Happened::Apply {
                    holder: name(0),
                    status,
                    duration,
                    counted_in: if in_turns { "turn" } else { "round" },
                    stacks: number(2),
                }
            }
            Note::Lost(id, ending) => {
                let how = match ending {
                    Ending::Expired => "expired",
                    Ending::Removed => "removed",
                    Ending::Shed => "shed",
                };
                Happened::Lose { holder: name(0), status: self.status_name(*id), how }
            }
            Note::Fires(id, status) => {
                let (status, named) =
                    (status.map(|id| self.status_name(id)), rules.triggers[*id].name.is_some());
                Happened::Trigger { unit: who(0), trigger: self.trigger_name(*id), status, named }
            }
            Note::Assigned { name: assigned, holds } => {
                let value = match holds {
                    Type::Unit => name(1).into(),
                    Type::Move => MoveId::decode(int(1) as usize).map_or("no_move".into(), move_name).into(),
                    _ => number(1).into(),
                };
                Happened::Assign { unit: who(0), name: assigned.clone(), value }
            }
            Note::AssignedPerUnit(id) => {
                let [owner, other] =
                    [int(0) as usize / (self.names.len() + 1), int(0) as usize % (self.names.len() + 1)]
                        .map(|at| self.holder(at));
                Happened::Assign {
                    unit: Some(owner),
                    name: format!("{}[{other}]", rules.stats[*id].name),
                    value: number(1).into(),
                }
            }
            Note::CooldownSet(id) => Happened::SetCooldown {
                unit: name(0),
                name: self.cooldown_name(&rules.limiters[*id].name),
                length: int(1),
            },
            Note::Says(text) => Happened::Say { unit: who(0), text: text.clone() },
            Note::Enters => Happened::Enter { unit: name(0) },
            Note::Leaves => Happened::Leave { unit: name(0) },
            Note::Becomes(kind) => {
                Happened::Become { unit: name(0), now: self.kind_name(*kind), hp: number(1) }
            }
            Note::Initiative => {
                Happened::Initiative { unit: name(0), values: (1..values.len()).map(number).collect() }
            }
            Note::Refused(id, reason) => {
                Happened::Refusal { unit: name(0), r#move: move_name(*id), reason: reason.name() }
            }
            Note::Held(id, reason) => {
                Happened::Held { unit: who(0), trigger: self.trigger_name(*id), reason: reason.name() }
            }
            Note::Drew(choice, entry) => {
                let entry = match *entry {
                    Entry::Move(id) => move_name(id),
                    Entry::Choice(id) => choice_name(id),
                };
                Happened::Draw {
                    unit: name(0),
                    choice: choice.map(choice_name),
                    entry,
                    weight: number(1),
                    total: number(2),
                }
            }
            Note::FallsBack(id) => Happened::Fallback { unit: name(0), choice: choice_name(*id) },
            Note::Rolled(site) | Note::Chance(site) | Note::Chose(site) => match (note, self.formula(site)) {
                (Note::Rolled(_), (formula, key)) => Happened::Roll { formula, key, value: number(0) },
                (Note::Chance(_), (formula, key)) => Happened::Chance {
                    formula,
                    key,
                    probability: number(0).clamp(0.0, 1.0),
                    came_up: int(1) != 0,
                },
                (_, (formula, key)) => Happened::Select { formula, key, unit: who(0) },
            },
            Note::Step(step) => {
                let step = match step {
                    DamageStep::Base => "base",
                    DamageStep::Formula => "rules.damage",
                    DamageStep::Dealing => "dealing",
                    DamageStep::Taking => "taking",
                };
                Happened::DamageStep { target: name(0), step, amount: number(1) }
            }
        })
    }
}

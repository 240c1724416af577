//! What each number and each rule is worth: the fight with one change, paired with the fight as it is.

use skirmish_base::monitor::Monitor;
use skirmish_base::number::{round_to_15_digits, short_text};
use skirmish_lang::Error;
use skirmish_lang::rules::{Rules, Section};
use skirmish_lang::scenario::keys::{MOVE, UNIT, of_unit_or_move};
use skirmish_lang::scenario::{Assignment, Document, Node, Override, Trait, Value};
use skirmish_sim::in_order;
use skirmish_sim::lower::{Ban, Options};
use skirmish_stats::{ALPHA, Estimate};

use super::compare::{Contrast, Side, scale};
use super::{Prepared, RunConfig, Scenario, bans, lineups};

/// A move does not matter if its ban is shown to be worth less than this share of the figure's scale.
pub const NEGLIGIBLE: f64 = 0.01;
/// A team cannot win without a move if its rate then is shown to be below this, and below this share of what it was.
const HOPELESS: [f64; 2] = [0.01, 0.1];

/// The kinds of change that can be tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Param,
    Stat,
    Odds,
    Move,
    Trigger,
    Status,
    Order,
}

impl Kind {
    pub const ALL: [Kind; 7] =
        [Kind::Param, Kind::Stat, Kind::Odds, Kind::Move, Kind::Trigger, Kind::Status, Kind::Order];

    /// As `--only` and `effects.csv` spell it.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Param => "param",
            Kind::Stat => "stat",
            Kind::Odds => "odds",
            Kind::Move => "move",
            Kind::Trigger => "trigger",
            Kind::Status => "status",
            Kind::Order => "order",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Kind::Param => "A step in each param",
            Kind::Stat => "A step in each unit's hp and stats, and in each move's numbers",
            Kind::Odds => "A step in each weight of a move, or of an odds table",
            Kind::Move => "Each move banned, for each team, and for each unit where several have it",
            Kind::Trigger => "Each named trigger banned",
            Kind::Status => "Each status banned",
            Kind::Order => "A team going first, against its going last",
        }
    }
}

/// One change to try.
pub struct Perturbation {
    pub kind: Kind,
    pub name: String,
    /// Of the definition that it changes. Empty if that has none.
    pub label: String,
    pub change: String,
    /// What it is measured from, where that is not the fight as it is.
    from: Option<Box<Document>>,
    how: How,
}

impl Perturbation {
    /// Its name, with the label in place of the definition's own.
    pub fn shown(&self) -> String {
        match (self.kind, &self.name.splitn(3, '.').collect::<Vec<_>>()[..]) {
            _ if self.label.is_empty() => self.name.clone(),
            (Kind::Move, [team, _]) => format!("{team}.{}", self.label),
            (Kind::Move, [team, unit, _]) => format!("{team}.{unit}.{}", self.label),
            (_, [_, _, key]) => format!("{} {key}", self.label),
            _ => self.label.clone(),
        }
    }
}

enum How {
    Set(Assignment),
    Ban(Ban),
    Document(Box<Document>),
}

pub struct Effect {
    pub perturbation: Perturbation,
    pub contrast: Contrast,
    /// The outcome that all but never comes without it, and that outcome's rate with it and without.
    pub needed_for: Option<(String, [Estimate; 2])>,
    /// Whether it bans what never came into a battle, so that it shows nothing of what that is worth.
    pub is_unused: bool,
}

impl Effect {
    /// 0 for what may be noise.
    pub fn worth(&self) -> f64 {
        if self.contrast.is_significant { self.contrast.change() } else { 0.0 }
    }

    pub fn is_negligible(&self) -> bool {
        let bound =
            NEGLIGIBLE * scale(self.contrast.is_rate, self.contrast.sides[0].map_or(0.0, Estimate::value));
        self.contrast
            .difference
            .and_then(|own| own.interval(ALPHA))
            .is_some_and(|ends| -bound < ends.low && ends.high < bound)
    }
}

pub struct Explanation {
    pub figure: String,
    pub is_rate: bool,
    pub base: Estimate,
    pub battles: u64,
    /// The largest first.
    pub effects: Vec<Effect>,
    /// Changes that the scenario does not allow, or under which a battle cannot go on.
    pub skipped: Vec<String>,
}

pub struct Explainer<'a> {
    /// With the overrides applied.
    pub document: &'a Document,
    pub scenario: &'a Scenario,
    pub figure: &'a str,
    /// As a share of each number.
    pub step: f64,
}

impl Explainer<'_> {
    /// A step down and a step up. A whole number stays whole, a chance stays one, and dice are scaled.
    fn steps(&self, kind: Kind, keys: &[&str]) -> Vec<Perturbation> {
        let name = keys[usize::from(kind == Kind::Param)..].join(".");
        let last = keys[keys.len() - 1];
        let declared = of_unit_or_move(last);
        let is_chance = last.ends_with("chance") || declared.is_some_and(|key| key.has(Trait::Probability));
        let is_stepped_hp =
            declared.is_some_and(|key| key.has(Trait::HpAmount) && key.rank(Trait::SteppedAsStat).is_some());
        let section = match keys[0] {
            "units" => Some(Section::Units),
            "moves" => Some(Section::Moves),
            "choices" => Some(Section::Choices),
            _ => None,
        };
        let label = section.map_or("", |section| self.scenario.rules().labels.of(section, keys[1]));
        let perturbation = |change: String, operator: &str, value: f64| Perturbation {
            kind,
            name: name.clone(),
            label: label.to_owned(),
            change,
            from: None,
            how: How::Set(Assignment::number(&(keys.join(".") + operator), value)),
        };
        let written = self.scenario.tree.at(keys).map(|node| &node.value);
        let ways: Vec<_> = match (self.scenario.number_at(keys), written) {
            (Some(now), Some(Value::Bool(_))) => vec![(now, 1.0 - now)],
            (Some(now), _) => {
                let is_whole = now.fract() == 0.0
                    && !is_chance
                    && !matches!(written, Some(Value::Text(text)) if text.trim_end().ends_with('%'));
                let step = if is_whole {
                    (now.abs() * self.step).round().max(1.0)
                } else if now == 0.0 {
                    self.step
                } else {
                    now.abs() * self.step
                };
                [now - step, now + step]
                    .into_iter()
                    .map(|to| {
                        (
                            now,
                            if is_chance { round_to_15_digits(to).min(1.0) } else { round_to_15_digits(to) },
                        )
                    })
                    .filter(|(_, to)| *to != now && (*to >= 0.0 || now < 0.0))
                    .collect()
            }
            (None, Some(Value::Text(text)))
                if !is_chance
                    && self.scenario.tree.at(&["params", text.trim()]).is_none()
                    && is_stepped_hp =>
            {
                return [1.0 - self.step, 1.0 + self.step]
                    .map(|factor| {
                        perturbation(format!("× {}", short_text(factor)), "*", round_to_15_digits(factor))
                    })
                    .into();
            }
            _ => Vec::new(),
        };
        ways.into_iter()
            .map(|(now, to)| perturbation(format!("{} → {}", short_text(now), short_text(to)), "", to))
            .collect()
    }

    fn numbers(&self) -> Vec<Perturbation> {
        let (tree, mut paths) = (&self.scenario.tree, Vec::new());
        let (mut units, mut moves, mut choices) = (
            std::collections::BTreeSet::new(),
            std::collections::BTreeSet::new(),
            std::collections::BTreeSet::new(),
        );
        for (rules, role) in
            self.scenario.stages.iter().flat_map(|rules| rules.roles.iter().map(move |role| (rules, role)))
        {
            units.insert(rules.kinds[role.kind].name.as_str());
            moves.extend(role.moves.iter().map(|id| rules.moves[*id].name.as_str()));
            choices.extend(role.choices.iter().map(|id| rules.choices[*id].name.as_str()));
        }
        let inner = |keys: &[&str]| {
            Vec::from_iter(tree.at(keys).into_iter().flat_map(Node::children).map(|(key, _)| key))
        };
        paths.extend(tree.entries("params").map(|(name, _)| (Kind::Param, vec!["params", name])));
        let unit_stats = UNIT.names_ranked_by(Trait::SteppedAsStat);
        let move_stats = MOVE.names_ranked_by(Trait::SteppedAsStat);
        let move_odds = MOVE.names_ranked_by(Trait::SteppedAsOdds);
        for unit in units {
            paths.extend(unit_stats.iter().map(|key| (Kind::Stat, vec!["units", unit, key])));
            paths.extend(
                inner(&["units", unit, "stats"])
                    .into_iter()
                    .map(|stat| (Kind::Stat, vec!["units", unit, "stats", stat])),
            );
        }
        for own in moves {
            paths.extend(move_stats.iter().map(|key| (Kind::Stat, vec!["moves", own, key])));
            paths.extend(
                inner(&["moves", own, "stats"])
                    .into_iter()
                    .map(|stat| (Kind::Stat, vec!["moves", own, "stats", stat])),
            );
            paths.extend(move_odds.iter().map(|key| (Kind::Odds, vec!["moves", own, key])));
        }
        for choice in choices {
            paths.extend(
                inner(&["choices", choice, "odds"])
                    .into_iter()
                    .map(|entry| (Kind::Odds, vec!["choices", choice, "odds", entry])),
            );
        }
        paths.iter().flat_map(|(kind, keys)| self.steps(*kind, keys)).collect()
    }

    fn bans(&self) -> Vec<Perturbation> {
        let perturbation = |(kind, ban, keys): (Kind, Ban, Vec<&str>)| {
            let section = match ban {
                Ban::Move(..) | Ban::MoveOfRole(..) => Section::Moves,
                Ban::Trigger(_) => Section::Triggers,
                Ban::Status(_) => Section::Statuses,
            };
            let label = self.scenario.rules().labels.of(section, keys[keys.len() - 1]).to_owned();
            Perturbation {
                kind,
                label,
                name: keys.join("."),
                change: "banned".into(),
                from: None,
                how: How::Ban(ban),
            }
        };
        bans::all(&self.scenario.stages).into_iter().map(perturbation).collect()
    }

    /// For the team whose win rate is the figure, or else the first.
    fn order(&self) -> Perturbation {
        let names = Vec::from_iter(self.scenario.rules().teams.iter().map(|team| &team.name));
        let team = names.iter().position(|name| self.figure == format!("win_rates.{name}.rate")).unwrap_or(0);
        let [first, last] = [true, false].map(|is_first| {
            let mut document = self.document.clone();
            if let Some(keys) = document.root.at(&["rules", "initiative"]).cloned() {
                let text = format!("self.team {} {}.team", if is_first { "==" } else { "!=" }, names[team]);
                let key = Node::new(Value::Text(text.clone()), &document.sources.add("going first", text));
                let initiative = Node::new(Value::List([&[key], keys.items()].concat()), &keys.site);
                document.root.merge(initiative.under("initiative").under("rules"));
            } else {
                let mut teams = lineups::teams(self.scenario);
                let own = teams.remove(team.min(teams.len() - 1));
                teams.insert(if is_first { 0 } else { teams.len() }, own);
                lineups::set_teams(&mut document, teams);
            }
            Box::new(document)
        });
        Perturbation {
            kind: Kind::Order,
            name: names[team].clone(),
            label: self.scenario.rules().labels.of(Section::Teams, names[team]).to_owned(),
            change: "last → first".into(),
            from: Some(last),
            how: How::Document(first),
        }
    }

    pub fn perturbations(&self, kinds: &[Kind]) -> Vec<Perturbation> {
        self.numbers()
            .into_iter()
            .chain(self.bans())
            .chain([self.order()])
            .filter(|perturbation| kinds.is_empty() || kinds.contains(&perturbation.kind))
            .collect()
    }

    pub fn explain(
        &self,
        perturbations: Vec<Perturbation>,
        config: &RunConfig,
        battles: u64,
        false_alarms: f64,
        monitor: &dyn Monitor,
    ) -> Result<Explanation, Error> {
        let prepared =
            Prepared::new(self.scenario.clone(), Options::default(), config.engine, battles, monitor)?;
        let (figure, outcomes) = (prepared.plan.figure(self.figure)?, prepared.plan.outcome_rates());
        let request = RunConfig { detail: if figure.needs_detail() { u64::MAX } else { 0 }, ..*config }
            .request(battles);
        let base = Side::play(&prepared, request, monitor)?;
        let empty = || {
            Error::general(
                format!("`{}` is empty: what it is a rate of never happened", self.figure),
                "name another --figure",
            )
        };
        let mut explanation = Explanation {
            figure: self.figure.to_owned(),
            is_rate: figure.is_rate(),
            base: base.estimate(self.figure).ok_or_else(empty)?,
            battles,
            effects: Vec::new(),
            skipped: Vec::new(),
        };
        let play = |document: &Document, overrides: &[Override], ban| {
            let prepared = Prepared::new(
                Scenario::new(document, overrides, None)?,
                Options { ban, ..Options::default() },
                config.engine,
                battles,
                monitor,
            )?;
            Side::play(&prepared, request, monitor)
        };
        let attempt = |perturbation: &Perturbation| {
            let side = match &perturbation.how {
                How::Set(change) => play(self.document, &[Override::Set(change.clone())], None),
                How::Ban(ban) => play(self.document, &[], Some(*ban)),
                How::Document(document) => play(document, &[], None),
            };
            let (side, from) = (
                side.ok()?,
                perturbation.from.as_ref().map(|document| play(document, &[], None)).transpose().ok()?,
            );
            let mut contrast = from
                .as_ref()
                .unwrap_or(&base)
                .contrast(&side, self.figure)
                .filter(|contrast| contrast.difference.is_some())?;
            contrast.judge(false_alarms / perturbations.len() as f64);
            let needed_for = match perturbation.how {
                How::Ban(Ban::Move(_, team)) => Some(if prepared.plan.outline.is_campaign {
                    self.figure
                } else {
                    &outcomes[Rules::win(team)]
                }),
                _ => None,
            };
            let rates = needed_for
                .filter(|name| name.starts_with("win_rates."))
                .and_then(|name| Some((name.to_owned(), [base.estimate(name)?, side.estimate(name)?])));
            let is_hopeless = |(_, [with, without]): &(_, [Estimate; 2])| {
                without
                    .interval(ALPHA)
                    .is_some_and(|ends| ends.high < HOPELESS[0].min(HOPELESS[1] * with.value()))
            };
            Some((contrast, rates.filter(is_hopeless)))
        };
        let mut found = Vec::new();
        in_order(
            0..perturbations.len(),
            true,
            |at| Ok::<_, Error>(attempt(&perturbations[at])),
            |_, own| {
                found.push(own);
                Ok(())
            },
        )?;
        for (perturbation, found) in perturbations.into_iter().zip(found) {
            match found {
                Some((contrast, needed_for)) => {
                    let is_unused = matches!(perturbation.how, How::Ban(ban)
                        if !contrast.is_significant && bans::is_unused(self.scenario.rules(), ban, &base.findings.rows));
                    explanation.effects.push(Effect { perturbation, contrast, needed_for, is_unused })
                }
                None => explanation.skipped.push(format!("{} {}", perturbation.name, perturbation.change)),
            }
        }
        explanation.effects.sort_by(|a, b| b.worth().abs().total_cmp(&a.worth().abs()));
        Ok(explanation)
    }
}

//! Which rows a scenario has, and what each cell measures.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::*;
use crate::lower::{Reason, Tally};
use crate::rules::*;
use crate::sim::Passage;

/// The rows of one role.
struct RolePlan<'a> {
    plan: &'a mut Plan,
    rules: &'a Rules,
    role: RoleId,
}

impl Plan {
    pub fn new(stages: &[Arc<Rules>]) -> Plan {
        let mut plan = Plan {
            outline: Outline::new(stages),
            measures: Vec::new(),
            rows: Vec::new(),
            damage: stages.iter().map(|rules| DamageKeys::new(rules)).collect(),
            named: Default::default(),
        };
        for rules in stages {
            let first_row = plan.rows.len();
            plan.measures.push(Measures::default());
            if rules.stage.is_none() {
                plan.outcomes(&rules.outcomes());
            }
            for role in 0..rules.roles.len() {
                let mut own = RolePlan { plan: &mut plan, rules, role };
                own.moves();
                own.choices();
                own.triggers_and_statuses();
                own.unit();
            }
            plan.metrics(&["rounds", "turns"], &rules.metrics);
            label(&mut plan.rows[first_row..], &rules.labels);
        }
        if let Some(Stage { campaign, metrics, .. }) = &stages[0].stage {
            plan.measures.push(Measures::default());
            plan.outcomes(&campaign.outcome_names());
            plan.metrics(&["battles"], metrics);
            let first_row = plan.rows.len();
            for (stage, name) in campaign.stages.iter().enumerate() {
                plan.endings(stage, name, &campaign.outcome_names());
            }
            // Last, where `independent` finds them.
            campaign.stages.iter().enumerate().for_each(|(stage, name)| plan.passage(stage, name));
            label(&mut plan.rows[first_row..], &stages[0].labels);
        }
        plan
    }

    fn measures(&mut self) -> &mut Measures {
        self.measures.last_mut().expect("a part has been begun")
    }

    fn add(&mut self, report: &'static Report, keys: &[&str], cells: Vec<Measure>) {
        debug_assert_eq!((keys.len(), cells.len()), (report.keys.len(), report.columns.len()));
        let keys = keys.iter().map(|key| key.to_string()).collect();
        let part = self.measures.len() - 1;
        let stage = self.outline.stage_of(part).to_owned();
        self.rows.push(Row { report, stage, part, keys, labels: Arc::default(), cells });
    }

    fn outcomes(&mut self, names: &[&str]) {
        for (id, name) in names.iter().enumerate() {
            self.add(
                &WIN_RATES,
                &[name],
                vec![Measure::Count(Series::BATTLES), Measure::OutcomeCount(id), Measure::OutcomeRate(id)],
            );
        }
    }

    /// The totals keep two measures of length before the scenario's own metrics.
    fn metrics(&mut self, lengths: &[&str], own: &[(String, Formula)]) {
        let own =
            (2..).zip(own).map(|(metric, (name, formula))| (metric, name.as_str(), is_truth(&formula.expr)));
        for (metric, name, is_truth) in
            lengths.iter().enumerate().map(|(metric, name)| (metric, *name, false)).chain(own)
        {
            let mut cells = vec![
                Measure::Mean { metric, is_truth },
                Measure::Deviation(metric),
                Measure::Least(metric),
                Measure::Greatest(metric),
            ];
            cells.extend(PERCENTILES.map(|share| Measure::Percentile { metric, share }));
            cells.push(Measure::Detailed);
            self.add(&METRICS, &[name], cells);
        }
    }

    fn endings(&mut self, stage: usize, name: &str, outcomes: &[&str]) {
        for (id, outcome) in outcomes.iter().enumerate() {
            let measures = self.measures();
            let [ended, reached] =
                [Passage::Ended(id), Passage::Reached].map(|own| measures.passage(stage, own));
            let cells = vec![Measure::Count(ended), Measure::Share(measures.ratio(ended, reached))];
            self.add(&ENDINGS, &[name, outcome], cells);
        }
    }

    fn passage(&mut self, stage: usize, name: &str) {
        use Passage::*;
        let measures = self.measures();
        let [reached, battles, wins, cleared, tries, gave_up] =
            [Reached, Battles, Wins, Cleared, Tries, GaveUp].map(|passage| measures.passage(stage, passage));
        let cells = vec![
            Measure::Count(reached),
            Measure::Share(measures.ratio(reached, Series::BATTLES)),
            Measure::Count(battles),
            Measure::Count(wins),
            Measure::Share(measures.ratio(wins, battles)),
            Measure::Count(cleared),
            Measure::Amount(measures.ratio(tries, cleared)),
            Measure::Tries { stage, share: 0.5 },
            Measure::Tries { stage, share: 0.9 },
            Measure::Count(gave_up),
            Measure::Share(measures.ratio(gave_up, reached)),
        ];
        self.add(&STAGES, &[name], cells);
    }
}

fn label(rows: &mut [Row<Measure>], labels: &Labels) {
    let of_key = |(column, key): (&&str, &String)| {
        let section = match *column {
            "team" | "outcome" => Section::Teams,
            "unit" => Section::Units,
            "move" => Section::Moves,
            "choice" => Section::Choices,
            "status" => Section::Statuses,
            "trigger" => Section::Triggers,
            "stage" => Section::Stages,
            _ => return String::new(),
        };
        labels.of(section, key).to_owned()
    };
    for row in rows.iter_mut().filter(|_| !labels.is_empty()) {
        row.labels = row.report.keys.iter().zip(&*row.keys).map(of_key).collect();
    }
}

/// Whether a formula is always 0 or 1, so that its mean is a rate.
fn is_truth(expr: &Expr) -> bool {
    use Expr::*;
    matches!(
        expr,
        Not(_)
            | And(_)
            | Or(_)
            | Compare(..)
            | Chance(..)
            | Won(_)
            | Concluded(_)
            | Any(_)
            | Tagged(..)
            | Field(_, crate::rules::Field::Alive)
    )
}

impl RolePlan<'_> {
    fn add(&mut self, report: &'static Report, keys: &[&str], cells: Vec<Measure>) {
        self.plan.add(report, &[&self.rules.role_names(self.role), keys].concat(), cells);
    }

    fn series(&mut self, tallies: &[Tally]) -> Series {
        self.plan.measures().series(self.role, tallies.iter().copied())
    }

    fn count(&mut self, tallies: &[Tally]) -> Measure {
        Measure::Count(self.series(tallies))
    }

    fn ratio(&mut self, top: &[Tally], bottom: Series) -> Ratio {
        let top = self.series(top);
        self.plan.measures().ratio(top, bottom)
    }

    fn share(&mut self, part: Tally, whole: Series) -> Measure {
        Measure::Share(self.ratio(&[part], whole))
    }

    fn per_battle(&mut self, tally: Tally) -> Measure {
        Measure::Amount(self.ratio(&[tally], Series::BATTLES))
    }

    fn moves(&mut self) {
        use Tally::*;
        let rules = self.rules;
        let moves = &rules.roles[self.role].moves;
        let all_uses = self.series(&moves.iter().copied().map(Uses).collect::<Vec<_>>());
        let can_forbid = rules.statuses.iter().any(|status| status.reached && !status.forbids.is_empty());
        for &id in moves {
            let (name, attempts) = (rules.moves[id].name.as_str(), self.series(&[Hits(id), Misses(id)]));
            let cells = vec![
                self.count(&[Uses(id)]),
                self.per_battle(Uses(id)),
                self.share(Uses(id), all_uses),
                self.count(&[Acts(id)]),
                self.per_battle(Acts(id)),
                self.count(&[Hits(id)]),
                self.count(&[Misses(id)]),
                self.share(Hits(id), attempts),
                self.per_battle(MoveDamage(id)),
                self.per_battle(Overkill(id)),
                self.count(&[Rescues(id)]),
            ];
            self.add(&MOVES, &[name], cells);
            let checks =
                self.series(&[&[Allowed(id)], &Reason::ALL.map(|reason| Refused(id, reason))[..]].concat());
            if rules.moves[id].gate.limiters().any(|limiter| rules.limiters[limiter].can_cool) {
                let hits = Refused(id, Reason::Cooldown);
                let cells = vec![Measure::Count(checks), self.count(&[hits]), self.share(hits, checks)];
                self.add(&COOLDOWNS, &[name], cells);
            }
            for reason in Reason::ALL.into_iter().filter(|reason| can_forbid || *reason != Reason::Forbidden)
            {
                let cells = vec![self.count(&[Refused(id, reason)]), self.share(Refused(id, reason), checks)];
                self.add(&REFUSALS, &[name, reason.name()], cells);
            }
        }
    }

    fn choices(&mut self) {
        use Tally::*;
        for &id in &self.rules.roles[self.role].choices {
            let (decisions, draws) = (self.series(&[Decisions(id)]), [FirstDraws(id), Rerolls(id)]);
            let cells = vec![
                Measure::Count(decisions),
                self.count(&draws),
                self.count(&[Rerolls(id)]),
                self.count(&[Fallbacks(id)]),
                self.share(Fallbacks(id), decisions),
                Measure::Amount(self.ratio(&draws, decisions)),
            ];
            self.add(&REROLLS, &[&self.rules.choices[id].name], cells);
        }
    }

    fn triggers_and_statuses(&mut self) {
        let rules = self.rules;
        let mut triggers: BTreeSet<_> =
            rules.kinds[rules.roles[self.role].kind].triggers.iter().copied().collect();
        let turns = self.series(&[Tally::Turns]);
        for (id, status) in rules.statuses.iter().enumerate().filter(|(_, status)| status.reached) {
            triggers.extend(status.triggers.iter().map(|(trigger, _)| trigger));
            let cells = vec![
                self.per_battle(Tally::Applied(id)),
                self.share(Tally::TurnsWith(id), turns),
                self.per_battle(Tally::StatusDamage(id)),
            ];
            self.add(&STATUSES, &[&status.name], cells);
        }
        for id in triggers {
            if let Some(name) = &rules.triggers[id].name {
                let cells = vec![self.count(&[Tally::Fires(id)]), self.per_battle(Tally::Fires(id))];
                self.add(&TRIGGERS, &[name], cells);
            }
        }
    }

    fn unit(&mut self) {
        use Tally::*;
        let cells = [Dealt, Taken, Healing, Deaths, Turns, StunnedTurns, PassedTurns]
            .map(|tally| self.per_battle(tally));
        self.add(&UNITS, &[], cells.into());
    }
}

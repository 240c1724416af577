//! The reports, and their columns.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    /// Grows with the number of battles.
    Count(&'static str),
    /// From 0 to 1, and followed by the ends of its interval.
    Rate(&'static str),
    /// Followed by the ends of its interval.
    Mean(&'static str),
    /// The ends of its interval come after all the other figures, so that those stay where they were.
    Percentile(&'static str),
    Statistic(&'static str),
}

impl Column {
    pub fn name(self) -> &'static str {
        let (Column::Count(name)
        | Column::Rate(name)
        | Column::Mean(name)
        | Column::Percentile(name)
        | Column::Statistic(name)) = self;
        name
    }

    /// Whether the ends of an interval follow it.
    pub fn has_interval(self) -> bool {
        matches!(self, Column::Rate(_) | Column::Mean(_))
    }
}

pub struct Report {
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub columns: &'static [Column],
}

impl Report {
    /// Whether its rows depend on the battles. The last key of each is then a number.
    pub fn is_detail(&self) -> bool {
        [HISTOGRAMS.name, BY_ROUND.name].contains(&self.name)
    }

    /// Whether a baseline keeps its cells. The other reports have rows only for what happened.
    pub fn is_in_baseline(&self) -> bool {
        !self.is_detail() && ![DAMAGE.name, DAMAGE_BY_TAG.name].contains(&self.name)
    }

    /// Its last columns, each with the key whose label it gives.
    pub fn label_columns(&self) -> &'static [(&'static str, usize)] {
        match self.keys {
            [_, _, "move", _, "target"] => &[("unit_label", 1), ("target_label", 4), ("label", 2)],
            [_, _, "tag", _, "target"] => &[("unit_label", 1), ("target_label", 4)],
            ["team", "unit"] => &[("label", 1)],
            ["team", "unit", ..] => &[("unit_label", 1), ("label", 2)],
            ["team" | "outcome" | "stage", ..] => &[("label", 0)],
            _ => &[],
        }
    }

    /// Whether it has the column `stage`, after its figures.
    pub fn is_by_stage(&self) -> bool {
        ![WIN_RATES.name, STAGES.name, ENDINGS.name].contains(&self.name)
    }
}

use Column::{Count as C, Mean as M, Percentile as P, Rate as R, Statistic as S};

pub const WIN_RATES: Report =
    Report { name: "win_rates", keys: &["outcome"], columns: &[C("battles"), C("count"), R("rate")] };
pub const MOVES: Report = Report {
    name: "moves",
    keys: &["team", "unit", "move"],
    columns: &[
        C("uses"),
        M("per_battle"),
        R("share"),
        C("acts"),
        M("acts_per_battle"),
        C("hits"),
        C("misses"),
        R("hit_rate"),
        M("damage"),
        M("overkill"),
        C("by_fallback"),
    ],
};
pub const COOLDOWNS: Report = Report {
    name: "cooldowns",
    keys: &["team", "unit", "move"],
    columns: &[C("checks"), C("hits"), R("hit_rate")],
};
pub const REROLLS: Report = Report {
    name: "rerolls",
    keys: &["team", "unit", "choice"],
    columns: &[
        C("decisions"),
        C("draws"),
        C("rerolls"),
        C("fallbacks"),
        R("fallback_rate"),
        M("draws_per_decision"),
    ],
};
pub const REFUSALS: Report =
    Report { name: "refusals", keys: &["team", "unit", "move", "reason"], columns: &[C("count"), R("rate")] };
pub const TRIGGERS: Report =
    Report { name: "triggers", keys: &["team", "unit", "trigger"], columns: &[C("fires"), M("per_battle")] };
pub const UNITS: Report = Report {
    name: "units",
    keys: &["team", "unit"],
    columns: &[
        M("damage_dealt"),
        M("damage_taken"),
        M("healing"),
        M("deaths"),
        M("turns"),
        M("stunned_turns"),
        M("passed_turns"),
    ],
};
pub const METRICS: Report = Report {
    name: "metrics",
    keys: &["metric"],
    columns: &[
        M("mean"),
        S("sd"),
        S("min"),
        S("max"),
        P("p5"),
        P("p10"),
        P("p25"),
        P("median"),
        P("p75"),
        P("p90"),
        P("p95"),
        C("detail_battles"),
    ],
};
pub const STATUSES: Report = Report {
    name: "statuses",
    keys: &["team", "unit", "status"],
    columns: &[M("applied"), R("uptime"), M("damage")],
};
pub const STAGES: Report = Report {
    name: "stages",
    keys: &["stage"],
    columns: &[
        C("reached"),
        R("reach_rate"),
        C("battles"),
        C("wins"),
        R("win_rate"),
        C("cleared"),
        M("tries_mean"),
        P("tries_median"),
        P("tries_p90"),
        C("gave_up"),
        R("give_up_rate"),
    ],
};
pub const ENDINGS: Report =
    Report { name: "endings", keys: &["stage", "outcome"], columns: &[C("count"), R("rate")] };
pub const HISTOGRAMS: Report = Report {
    name: "histograms",
    keys: &["metric", "value"],
    columns: &[S("up_to"), C("count"), R("share"), C("detail_battles")],
};
pub const BY_ROUND: Report = Report {
    name: "by_round",
    keys: &["team", "round"],
    columns: &[M("hp"), M("survivors"), C("detail_battles")],
};
pub const DAMAGE: Report = Report {
    name: "damage",
    keys: &["team", "unit", "move", "target_team", "target"],
    columns: &[M("damage")],
};
pub const DAMAGE_BY_TAG: Report = Report {
    name: "damage_by_tag",
    keys: &["team", "unit", "tag", "target_team", "target"],
    columns: &[M("damage")],
};
pub const REPORTS: [&Report; 15] = [
    &WIN_RATES,
    &MOVES,
    &COOLDOWNS,
    &REROLLS,
    &REFUSALS,
    &TRIGGERS,
    &UNITS,
    &METRICS,
    &STATUSES,
    &STAGES,
    &ENDINGS,
    &HISTOGRAMS,
    &BY_ROUND,
    &DAMAGE,
    &DAMAGE_BY_TAG,
];

/// Those of `METRICS`.
pub const PERCENTILES: [f64; 7] = [0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95];

/// By the column that ends a figure's name.
pub fn is_rate(figure: &str) -> bool {
    let name = figure.rsplit('.').next();
    REPORTS
        .iter()
        .flat_map(|report| report.columns)
        .any(|column| matches!(column, Column::Rate(own) if Some(*own) == name))
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for &'static Report {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let name = String::deserialize(from)?;
        REPORTS
            .into_iter()
            .find(|report| report.name == name)
            .ok_or_else(|| serde::de::Error::custom("there is no such report"))
    }
}

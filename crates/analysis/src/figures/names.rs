//! Figures by name, such as `win_rates.heroes.rate`.

use skirmish_lang::diagnostic::{Diagnostic, closest, suggest};
use skirmish_sim::lower::HISTORY_ROUNDS;

use super::*;

/// `7`, `3..5` or `10..inf`.
fn ends(text: &str) -> Option<(f64, f64)> {
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    Some((low.parse().ok()?, high.parse().ok()?)).filter(|(low, high)| low <= high)
}

pub(super) fn after<'a>(name: &'a str, key: &str) -> Option<&'a str> {
    if key.is_empty() { Some(name) } else { name.strip_prefix(key)?.strip_prefix('.') }
}

impl Plan {
    /// Nothing for a count, which grows with the battles.
    pub fn find(&self, name: &str) -> Option<Figure> {
        self.find_cell(name).filter(|(_, is_count)| !is_count).map(|(figure, _)| figure)
    }

    fn rows_named(&self, name: &str) -> impl Iterator<Item = &Row<Measure>> {
        let named = self.named.get_or_init(|| {
            let mut named = HashMap::<_, Vec<_>>::new();
            for (at, row) in self.rows.iter().enumerate() {
                let name = row.name().split('.').filter(|key| !key.is_empty()).collect::<Vec<_>>().join(".");
                named.entry(name).or_default().push(at);
            }
            named
        });
        named.get(name).into_iter().flatten().map(|at| &self.rows[*at])
    }

    fn find_cell(&self, name: &str) -> Option<(Figure, bool)> {
        let (report, rest) = name.split_once('.')?;
        let in_row = |row: &Row<Measure>| {
            let column = row.keys.iter().try_fold(after(rest, &row.stage)?, |rest, key| after(rest, key))?;
            let (column, measure) =
                row.report.columns.iter().zip(&row.cells).find(|(own, _)| own.name == column)?;
            Some((Figure { part: row.part, measure: *measure }, column.kind == ColumnKind::Count))
        };
        let in_part = |part| {
            Some((
                Figure {
                    part,
                    measure: self.find_detail(report, part, after(rest, self.outline.stage_of(part))?)?,
                },
                false,
            ))
        };
        self.rows_named(name.rsplit_once('.')?.0)
            .find_map(in_row)
            .or_else(|| (0..self.measures.len()).find_map(in_part))
    }

    fn find_detail(&self, report: &str, part: usize, rest: &str) -> Option<Measure> {
        if let Some(report) = [&*DAMAGE, &*DAMAGE_BY_TAG].into_iter().find(|own| own.name == report) {
            return self.damage.get(part)?.find(report, rest).map(Measure::Damage);
        }
        let (key, rest) = rest.split_once('.')?;
        let (value, column) = rest.rsplit_once('.')?;
        match column {
            "share" if report == HISTOGRAMS.name => {
                let ((_, metric), (low, high)) =
                    (self.metrics_of(part).find(|(name, _)| *name == key)?, ends(value)?);
                Some(Measure::Between { metric, low, high, is_rounded: false })
            }
            "hp" | "survivors" if report == BY_ROUND.name => Some(Measure::RoundHistory {
                team: self.outline.stages.get(part)?.teams.iter().position(|team| team == key)?,
                round: value.parse().ok().filter(|round| *round <= HISTORY_ROUNDS)?,
                of_survivors: column == "survivors",
            }),
            _ => None,
        }
    }

    /// Or an error without a site.
    pub fn figure(&self, name: &str) -> Result<Figure, Diagnostic> {
        match self.find_cell(name) {
            Some((figure, false)) => return Ok(figure),
            Some(_) => {
                return Err(Diagnostic::general(
                    format!("`{name}` grows with the number of battles"),
                    "name a rate, a share or a mean per battle",
                ));
            }
            None => {}
        }
        let cells = self.rows.iter().flat_map(Row::named_cells);
        let known: Vec<_> =
            cells.filter(|(_, column, _)| column.kind != ColumnKind::Count).map(|(name, ..)| name).collect();
        let known = known.iter().map(String::as_str);
        let near =
            closest(name, known.clone()).or_else(|| known.clone().find(|known| known.starts_with(name)));
        let is_alike = |known: &&str| {
            known.split('.').next() == name.split('.').next()
                && known.rsplit('.').next() == name.rsplit('.').next()
        };
        let usual = format!(
            "a figure is a report's name, a row's keys and a column, as in \"{}\"",
            self.outcome_rates().first().map_or("", String::as_str)
        );
        let general = match name.split('.').next() {
            Some("histograms") => {
                "write one such as \"histograms.rounds.5.share\" or \"histograms.rounds.10..inf.share\""
            }
            Some("by_round") => "write one such as \"by_round.heroes.3.hp\"",
            Some("damage" | "damage_by_tag") => {
                "write the team, the unit, its move or tag, and the target, as in \"damage.heroes.knight.slash.monsters.goblin.damage\""
            }
            _ => &usual,
        };
        Err(Diagnostic::general(
            format!("the reports have no figure `{name}`"),
            near.map_or_else(
                || suggest(name, known.filter(is_alike), general),
                |near| format!("did you mean `{near}`?"),
            ),
        ))
    }

    /// The rate of each outcome, by name.
    pub fn outcome_rates(&self) -> Vec<String> {
        self.rows.iter().filter(|row| row.is_in(&WIN_RATES)).map(|row| row.name() + ".rate").collect()
    }
}

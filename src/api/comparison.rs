//! The result of `Scenario::compare`.

use std::fmt;

use anstream::adapter::strip_str;
use skirmish_analysis::compare::Contrast;
use skirmish_lang::diagnostic::suggest;
use skirmish_stats::ALPHA;

use super::{Error, Figure, Table};
use crate::report::comparison::Compared;
use crate::report::text::WIDEST;

/// What differs between two scenarios. It displays as the command's summary.
pub struct Comparison {
    compared: Compared,
    warnings: Vec<String>,
}

/// One figure on both sides of a [`Comparison`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The name of the changed scenario. For an encounter it is `FILE/ENCOUNTER`.
    pub scenario: String,
    /// The name of the figure.
    pub figure: String,
    /// The figure's value before the change, if it has one.
    pub before: Option<f64>,
    /// The figure's value after the change, if it has one.
    pub after: Option<f64>,
    /// `after` less `before`, with its 95% interval.
    pub change: Option<Figure>,
    /// Whether the change is beyond noise, allowing for all the figures that were compared.
    pub is_significant: bool,
}

impl Difference {
    fn new(scenario: &str, contrast: &Contrast) -> Difference {
        let [before, after] = contrast.sides.map(|side| side.map(|estimate| estimate.value()));
        Difference {
            scenario: scenario.to_owned(),
            figure: contrast.figure.clone(),
            before,
            after,
            change: contrast
                .difference
                .map(|difference| Figure::new(difference.value(), difference.interval(ALPHA))),
            is_significant: contrast.is_significant,
        }
    }
}

impl Comparison {
    pub(super) fn new(compared: Compared, mut warnings: Vec<String>) -> Comparison {
        warnings.extend_from_slice(&compared.notes);
        Comparison { compared, warnings }
    }

    /// The figures that moved beyond noise. In each fight the outcomes come first, and then the largest changes.
    pub fn moved(&self) -> Vec<Difference> {
        let comparisons = self.compared.comparisons.iter();
        comparisons
            .flat_map(|fight| {
                fight.moved().into_iter().map(|contrast| Difference::new(&fight.scenario, contrast))
            })
            .collect()
    }

    /// One figure, such as `win_rates.heroes.rate`, whether it moved or not. The comparison must be of one fight.
    pub fn difference(&self, figure: &str) -> Result<Difference, Error> {
        let [fight] = &self.compared.comparisons[..] else {
            return Err(Error::input(
                format!(
                    "this comparison is of {} encounters, and a figure is of one",
                    self.compared.comparisons.len()
                ),
                "pick an `encounter` on both sides before comparing, or read the table",
            ));
        };
        let contrast =
            fight.contrasts.iter().find(|contrast| contrast.figure == figure).ok_or_else(|| {
                let known = fight.contrasts.iter().map(|contrast| contrast.figure.as_str());
                Error::input(
                    format!("`{figure}` was not compared"),
                    suggest(
                        figure,
                        known,
                        "name a rate or a mean that both sides have: the table lists them",
                    ),
                )
            })?;
        Ok(Difference::new(&fight.scenario, contrast))
    }

    /// Returns a table of every figure, as in `differences.csv`.
    pub fn table(&self) -> Table {
        Table::of_rows(self.compared.rows())
    }

    /// Returns the warnings that the command would have printed, and notes on the encounters that only one
    /// side has.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        write!(to, "{}", strip_str(self.compared.summary(WIDEST).trim_end()))
    }
}

impl fmt::Debug for Comparison {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, to)
    }
}

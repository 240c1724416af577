//! Writes and reads `baseline.csv`, which holds each figure of a run with what is known of its noise. It does
//! not depend on the random numbers that were drawn, so it stays valid in a release that draws differently.

use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;
use skirmish_analysis::baseline::{Baseline, Figures};
use skirmish_base::number::{exact_text, significant};
use skirmish_lang::Error;
use skirmish_lang::diagnostic::escaped_for_spreadsheet;
use skirmish_stats::{Estimate, Sampled};

use super::manifest::Manifest;

pub const FILE: &str = "baseline.csv";
const REMEDY: &str = "restore it, or write it again with `skirmish check --baseline DIR --update`";
const HEADER: [&str; 9] =
    ["scenario", "figure", "value", "kind", "standard_error", "samples", "freedom", "range", "skew"];

#[derive(Deserialize)]
struct Line {
    scenario: String,
    figure: String,
    value: Option<f64>,
    kind: String,
    standard_error: Option<f64>,
    samples: Option<f64>,
    freedom: Option<f64>,
    range: Option<f64>,
    /// Release 0.1 did not write this column.
    #[serde(default)]
    skew: Option<f64>,
}

impl Line {
    /// Returns `None` if the line is invalid, and `Some(None)` if it records a figure that has no value.
    fn estimate(&self) -> Option<Option<Estimate>> {
        if self.kind == "empty" {
            return Some(None);
        }
        let is_size = |number: &f64| (0.0..1e150).contains(number);
        let value = self.value.filter(|value| is_size(&value.abs()))?;
        let is_rate = (0.0..=1.0).contains(&value);
        let chances = self.samples.filter(|samples| (1.0..1e19).contains(samples));
        let sampled = || {
            let variance = self.standard_error.map(|error| error * error);
            Some(Sampled { value, variance, freedom: self.freedom.filter(is_size)?, chances: chances? })
                .filter(|_| self.standard_error.iter().all(is_size))
        };
        Some(Some(match self.kind.as_str() {
            "exact" => Estimate::Exact(value),
            "proportion" if is_rate => {
                Estimate::Proportion { events: (value * chances?).round() as u64, trials: chances? as u64 }
            }
            "share" if is_rate => Estimate::Share(sampled()?),
            "amount" if value >= 0.0 => Estimate::Amount(sampled()?),
            "mean" => Estimate::Mean {
                sampled: sampled()?,
                range: self.range.filter(is_size)?,
                skew: Some(self.skew.unwrap_or(0.0)).filter(|skew| is_size(&skew.abs()))?,
            },
            _ => return None,
        }))
    }
}

/// Returns a scenario's name as release 0.1 wrote it.
fn with_apostrophe(name: &str) -> String {
    if name.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name.into() }
}

pub struct Writer<W: Write>(csv::Writer<W>);

impl<W: Write> Writer<W> {
    pub fn begin(to: W) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(to);
        writer.write_record(HEADER)?;
        Ok(Writer(writer))
    }

    pub fn add(&mut self, scenario: &str, figures: &Figures) -> io::Result<()> {
        let text = |number: Option<f64>, digits| {
            number.map_or(String::new(), |number| exact_text(significant(number, digits)))
        };
        for (name, figure) in &figures.0 {
            let (kind, sampled, shape) = match *figure {
                None => ("empty", None, None),
                Some(Estimate::Proportion { .. }) => ("proportion", None, None),
                Some(Estimate::Share(sampled)) => ("share", Some(sampled), None),
                Some(Estimate::Amount(sampled)) => ("amount", Some(sampled), None),
                Some(Estimate::Mean { sampled, range, skew }) => ("mean", Some(sampled), Some([range, skew])),
                Some(_) => ("exact", None, None),
            };
            let trials = if let Some(Estimate::Proportion { trials, .. }) = *figure {
                Some(trials as f64)
            } else {
                None
            };
            let value = figure.map(Estimate::value);
            let error = sampled.and_then(|sampled| sampled.variance).map(f64::sqrt);
            // The value keeps the digits that are significant given its noise, and three more.
            let digits = match value.zip(error) {
                Some((value, error)) if error > 0.0 => {
                    (libm::log10(value.abs() / error) + 4.0).clamp(4.0, 17.0)
                }
                _ if value.is_some_and(|value| value.abs() >= 1e3) => 17.0,
                _ => 12.0,
            };
            let numbers = [
                text(error, 3),
                text(trials.or(sampled.map(|sampled| sampled.chances)), 16),
                text(sampled.map(|sampled| sampled.freedom), 3),
                text(shape.map(|[range, _]| range), 3),
                text(shape.map(|[_, skew]| skew), 3),
            ];
            self.0.write_record(
                [&*escaped_for_spreadsheet(scenario), name, &text(value, digits as usize), kind]
                    .into_iter()
                    .chain(numbers.iter().map(String::as_str)),
            )?;
        }
        self.0.flush()
    }
}

pub fn read(folder: &Path) -> Result<Baseline, Error> {
    let manifest = Manifest::read(folder, REMEDY)?;
    if manifest.files.contains_key(super::shards::FILE) {
        return Err(Error::general(
            format!("{} is one shard of a run", folder.display()),
            "join the shards with `skirmish merge`, and name the folder that it writes",
        ));
    }
    manifest.verify(folder, FILE, REMEDY)?;
    let damaged = |cause: String| {
        Error::general(format!("{} is damaged: in its {FILE}, {cause}", folder.display()), REMEDY)
    };
    let is_first_release = manifest.release.starts_with("0.1.");
    let written = |name: &str| {
        if is_first_release { with_apostrophe(name) } else { escaped_for_spreadsheet(name).into_owned() }
    };
    let mut scenarios: std::collections::BTreeMap<_, _> = manifest
        .scenarios
        .iter()
        .map(|scenario| (written(&scenario.name), (scenario, Figures::default())))
        .collect();
    let mut reader = csv::Reader::from_path(folder.join(FILE)).map_err(|error| damaged(error.to_string()))?;
    for (number, line) in (2..).zip(reader.deserialize::<Line>()) {
        let line = line.map_err(|error| damaged(error.to_string()))?;
        let ((_, figures), estimate) = scenarios
            .get_mut(&line.scenario)
            .zip(line.estimate())
            .ok_or_else(|| damaged(format!("line {number} makes no sense")))?;
        figures.0.insert(line.figure, estimate);
    }
    for (scenario, figures) in scenarios.values_mut().filter(|_| is_first_release) {
        figures.correct_stage_sample_sizes(scenario.battles);
    }
    let scenarios = scenarios
        .into_values()
        .map(|(scenario, figures)| (scenario.name.clone(), (scenario.battles, figures)))
        .collect();
    let mut policies = Vec::new();
    if manifest.files.contains_key(super::policies::FILE) {
        manifest.verify(folder, super::policies::FILE, REMEDY)?;
        policies = super::policies::read(&folder.join(super::policies::FILE), REMEDY)?;
    }
    Ok(Baseline {
        policies,
        overrides: manifest.overrides,
        seed: manifest.seed,
        filter: manifest.filter,
        has_rounded_cuts: is_first_release,
        scenarios,
    })
}

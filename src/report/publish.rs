//! The reports of a job, written as its points come in.

use std::fs::File;
use std::io::BufWriter;

use maud::{Markup, html};

use super::output::{Destination, Output};
use super::table::{Field, Heading};
use super::{encounters, page, plot, summary, tidy};
use crate::analysis::Findings;
use crate::analysis::baseline::Figures;
use crate::analysis::difficulty::{Difficulty, mark_spikes};
use crate::analysis::figures::REPORTS;
use crate::analysis::job::Job;
use crate::analysis::surface::Surface;
use crate::analysis::sweep::Reading;
use crate::scenario::Trouble;
use crate::store::baseline;
use crate::store::manifest::Manifest;

/// Later scenarios have only their outcomes on the page, and later encounters only their lines.
const MOST_SECTIONS: usize = 40;

/// All that is written of one point. Any thread can make it.
pub struct Digest {
    point: usize,
    findings: Findings,
    /// Whether it is one of several encounters of a file, which share one summary.
    pub is_in_list: bool,
    rows: Vec<Vec<Field>>,
    part: Part,
}

enum Part {
    Scenario { summary: String, section: Markup, figures: Figures },
    Point(Reading),
}

impl Digest {
    /// `width` is the terminal's.
    pub fn new(job: &Job, point: usize, findings: Findings, width: usize) -> Digest {
        let is_in_list = job.is_in_list(point);
        let part = match job.sweep.as_ref().zip(findings.results.as_ref()) {
            Some((grid, results)) => {
                Part::Point(Reading::new(&grid.figures, &findings.plan, results, job.precision))
            }
            None => Part::Scenario {
                summary: if is_in_list {
                    String::new()
                } else {
                    summary::render(job, &job.scenarios[point], &findings, width)
                },
                section: match is_in_list && point >= MOST_SECTIONS {
                    true => html! {},
                    false => page::scenario::section(job, point, &findings, point < MOST_SECTIONS),
                },
                figures: Figures::of(&findings),
            },
        };
        Digest { point, is_in_list, rows: findings.rows.iter().map(tidy::fields).collect(), findings, part }
    }

    /// For the terminal. A sweep has one for all its points, at the end.
    pub fn summary(&self) -> &str {
        if let Part::Scenario { summary, .. } = &self.part { summary } else { "" }
    }

    pub fn findings(&self) -> &Findings {
        &self.findings
    }
}

pub struct Publisher<'a> {
    job: &'a Job,
    baseline: Option<baseline::Writer<BufWriter<File>>>,
    pub output: Output,
    manifest: Manifest,
    /// Of the page.
    pub sections: Vec<Markup>,
    readings: Vec<Reading>,
    /// The encounters so far of the file at hand.
    encounters: Vec<Difficulty>,
    /// Those of campaigns too.
    pub battles: u64,
}

impl<'a> Publisher<'a> {
    /// `extra` are tables that the caller fills.
    pub fn begin(job: &'a Job, to: &Destination, extra: Vec<Heading>) -> Result<Self, Trouble> {
        let knobs = job.sweep.as_ref().map_or(&[][..], |grid| &grid.knobs);
        let reports = REPORTS.iter().map(|report| tidy::heading(report, knobs));
        let has_encounters = job.sweep.is_none() && job.scenarios.iter().any(|own| own.encounter.is_some());
        let overviews =
            job.sweep.as_ref().map(tidy::summary_heading).or(has_encounters.then(encounters::heading));
        let headings = extra.into_iter().chain(overviews).chain(reports).collect();
        let mut output =
            Output::begin(to, headings, job.sweep.is_none().then_some(baseline::FILE).as_slice())?;
        let baseline = job
            .sweep
            .is_none()
            .then(|| output.folder.create(baseline::FILE).and_then(baseline::Writer::begin))
            .transpose();
        let baseline = baseline.map_err(|error| output.folder.unwritable(error))?;
        Ok(Publisher {
            job,
            baseline,
            output,
            manifest: Manifest::new(job),
            sections: Vec::new(),
            readings: Vec::new(),
            encounters: Vec::new(),
            battles: 0,
        })
    }

    /// Gives the summary of a file's encounters, for a terminal of this width, if this is the last of them.
    pub fn add(
        &mut self,
        Digest { point, findings, rows, part, .. }: Digest,
        width: usize,
    ) -> Result<String, Trouble> {
        let (name, values) =
            (&findings.plan.outline.name, self.job.sweep.as_ref().map(|grid| &grid.points[point][..]));
        let leading = tidy::leading_fields(name, values.unwrap_or(&[]));
        findings
            .rows
            .iter()
            .zip(&rows)
            .try_for_each(|(row, fields)| self.output.add(row.report.name, &[&leading, fields]))?;
        if let Some(results) = &findings.results {
            self.manifest.count(if values.is_some() { 0 } else { point }, results);
            let counted = results.parts[..findings.plan.outline.stages.len()]
                .iter()
                .fold(0u64, |sum, stage| sum.saturating_add(stage.battles()));
            // Those that `--where` leaves out were played too.
            self.battles = self.battles.saturating_add(counted.max(results.played));
        }
        match part {
            Part::Point(reading) => {
                self.output.add("summary", &[&leading, &tidy::summary_fields(&reading)])?;
                self.readings.push(reading);
            }
            Part::Scenario { section, figures, .. } => {
                self.sections.push(section);
                self.baseline
                    .iter_mut()
                    .try_for_each(|baseline| baseline.add(name, &figures))
                    .map_err(|error| self.output.folder.unwritable(error))?;
                let is_encounter = self.job.scenarios[point].encounter.is_some();
                self.encounters.extend(is_encounter.then(|| Difficulty::of(point, &findings)));
            }
        }
        if self.job.are_listed_together(point, point + 1) {
            Ok(String::new())
        } else {
            self.close_list(width)
        }
    }

    fn close_list(&mut self, width: usize) -> Result<String, Trouble> {
        let mut list = std::mem::take(&mut self.encounters);
        mark_spikes(&mut list);
        list.iter()
            .try_for_each(|own| self.output.add("encounters", &[&encounters::fields(self.job, own)]))?;
        if list.len() < 2 {
            return Ok(String::new());
        }
        let overview = encounters::section(self.job, &list, |point| point < MOST_SECTIONS);
        self.sections.insert(self.sections.len() - list.len(), overview);
        Ok(encounters::render(self.job, &list, width))
    }

    /// Gives a sweep's summary, for a terminal of this width.
    pub fn finish(self, width: usize) -> Result<String, Trouble> {
        let Publisher { job, baseline, output, manifest, sections, readings, .. } = self;
        drop(baseline);
        let surface = job.sweep.as_ref().map(|grid| Surface::new(grid, &readings));
        let title = job.name().map_or_else(|| format!("{} scenarios", job.scenarios.len()), str::to_owned);
        let linked = job.scenarios.iter().enumerate().filter(|(at, _)| !job.is_in_list(*at));
        let body = html! {
            @if job.name().is_none() {
                nav { @for (at, subject) in linked { a href={ "#s" (at) } { (subject.name) } " " } }
            }
            @for section in sections { (section) }
            @if let Some(surface) = &surface { (page::sweep::section(job, surface)) }
        };
        output.finish(&page::document(&title, job, body), manifest)?;
        Ok(surface.map_or(String::new(), |surface| plot::render(job, &surface, width)))
    }
}

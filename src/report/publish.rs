//! The reports of a job, written as its points come in.

use std::fs::File;
use std::io::BufWriter;

use maud::{Markup, html};
use skirmish_analysis::Findings;
use skirmish_analysis::baseline::Figures;
use skirmish_analysis::difficulty::{Difficulty, mark_spikes};
use skirmish_analysis::figures::REPORTS;
use skirmish_analysis::job::Job;
use skirmish_analysis::surface::Surface;
use skirmish_analysis::sweep::PointSummary;
use skirmish_lang::Error;

use super::output::{Destination, Output};
use super::table::{Field, Heading};
use super::{encounters, page, tidy};
use crate::store::baseline;
use crate::store::manifest::Manifest;

/// Later scenarios have only their outcomes on the page, and later encounters only their lines.
const MOST_SECTIONS: usize = 40;

/// All that is written of one point. Any thread can make it.
pub struct Digest {
    point: usize,
    findings: Findings,
    rows: Vec<Vec<Field>>,
    part: Part,
}

enum Part {
    Scenario { section: Markup, figures: Figures },
    Point(PointSummary),
}

impl Digest {
    pub fn new(job: &Job, point: usize, findings: Findings) -> Digest {
        let is_in_list = job.is_in_list(point);
        let part = match job.sweep.as_ref().zip(findings.results.as_ref()) {
            Some((grid, results)) => {
                Part::Point(PointSummary::new(&grid.figures, &findings.plan, results, job.precision))
            }
            None => Part::Scenario {
                section: match is_in_list && point >= MOST_SECTIONS {
                    true => html! {},
                    false => page::scenario::section(job, point, &findings, point < MOST_SECTIONS),
                },
                figures: Figures::of(&findings),
            },
        };
        Digest { point, rows: findings.rows.iter().map(tidy::fields).collect(), findings, part }
    }
}

/// A scenario, or a point of a sweep, whose battles are over.
pub struct Finished {
    pub point: usize,
    pub findings: Findings,
    /// All the encounters of its file, if there are several and this is the last.
    pub encounters: Vec<Difficulty>,
}

pub struct Publisher<'a> {
    job: &'a Job,
    baseline: Option<baseline::Writer<BufWriter<File>>>,
    pub output: Output,
    manifest: Manifest,
    /// Of the page.
    pub sections: Vec<Markup>,
    point_summaries: Vec<PointSummary>,
    /// The encounters so far of the file at hand.
    encounters: Vec<Difficulty>,
    /// Those of campaigns too.
    pub battles: u64,
}

impl<'a> Publisher<'a> {
    /// `extra` are tables that the caller fills.
    pub fn begin(job: &'a Job, to: &Destination, extra: Vec<Heading>) -> Result<Self, Error> {
        let knobs = job.sweep.as_ref().map_or(&[][..], |grid| &grid.knobs);
        let reports = REPORTS.iter().map(|report| tidy::heading(report, knobs));
        let has_encounters = job.sweep.is_none() && job.scenarios.iter().any(|own| own.encounter.is_some());
        let overviews = job
            .sweep
            .as_ref()
            .map(|grid| tidy::summary_heading(knobs, &grid.figures))
            .or(has_encounters.then(encounters::heading));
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
            point_summaries: Vec::new(),
            encounters: Vec::new(),
            battles: 0,
        })
    }

    pub fn add(&mut self, Digest { point, findings, rows, part }: Digest) -> Result<Finished, Error> {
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
            Part::Point(point_summary) => {
                self.output.add("summary", &[&leading, &tidy::summary_fields(&point_summary)])?;
                self.point_summaries.push(point_summary);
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
        let is_last = !self.job.are_listed_together(point, point + 1);
        let encounters = if is_last { self.close_list()? } else { Vec::new() };
        Ok(Finished { point, findings, encounters })
    }

    fn close_list(&mut self) -> Result<Vec<Difficulty>, Error> {
        let mut list = std::mem::take(&mut self.encounters);
        mark_spikes(&mut list);
        list.iter()
            .try_for_each(|own| self.output.add("encounters", &[&encounters::fields(self.job, own)]))?;
        if list.len() < 2 {
            return Ok(Vec::new());
        }
        let overview = encounters::section(self.job, &list, |point| point < MOST_SECTIONS);
        self.sections.insert(self.sections.len() - list.len(), overview);
        Ok(list)
    }

    /// Gives the figures of a sweep's summary, which are none for any other job.
    pub fn finish(self) -> Result<Vec<PointSummary>, Error> {
        let Publisher { job, baseline, output, manifest, sections, point_summaries, .. } = self;
        drop(baseline);
        let surface = job.sweep.as_ref().map(|grid| Surface::new(grid, &point_summaries));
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
        Ok(point_summaries)
    }
}

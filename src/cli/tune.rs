use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::flags::{self, Out, Play, parse_precision};
use super::{Answer, inputs, terminal};
use crate::analysis::figures::Plan;
use crate::analysis::job::Job;
use crate::analysis::tune::{Knob, Reach, Target, Tuner, Tuning, each};
use crate::analysis::{Effort, Progress, Scenario, lineups};
use crate::report::output::{Destination, Output};
use crate::report::publish::{Digest, Publisher};
use crate::report::tuning::Column;
use crate::report::{page, tuning};
use crate::rules::Section;
use crate::scenario::{Draft, Override, Trouble};
use crate::sim::in_order;
use crate::store::manifest::Manifest;

/// Find the values of knobs that put figures on target, and exit with 1 if they are out of reach
#[derive(Args)]
#[command(
    after_help = "Example: skirmish tune scenarios/first_duel.toml --vary knight_hp=10..60 --target win_rates.heroes.rate=75%",
    mut_arg("battles", |flag| flag.help("The most battles to play at one setting [default: the file's `battles`, or 1m]")),
)]
pub struct Tune {
    /// The scenario
    file: PathBuf,
    /// A knob and its range: 10..60 for whole numbers, 10.0..60.0 for any, 10..60:5 for steps
    #[arg(long, value_name = "PATH=LO..HI", required = true)]
    vary: Vec<String>,
    /// A figure and the value that it should have, as in metrics.rounds.mean=8; with >= or <=, a bound to keep to
    #[arg(long = "target", value_name = "FIGURE=VALUE", required = true)]
    targets: Vec<String>,
    /// How near a target is near enough, in points of a rate or as a share of a mean
    #[arg(long, value_name = "MARGIN", default_value = "0.5%", value_parser = parse_precision)]
    precision: f64,
    /// Put the values into the file, keeping its comments and layout
    #[arg(long, conflicts_with_all = ["values", "names"])]
    write: bool,
    /// Tune each unit with this tag in a fight of its own; a PATH is then within the unit, as in hp=5..200
    #[arg(long, value_name = "TAG")]
    each: Option<String>,
    /// The team that each unit fights on [default: where such units are drawn, or else the last]
    #[arg(long, value_name = "NAME", requires = "each")]
    team: Option<String>,
    #[command(flatten)]
    play: Play,
    #[command(flatten)]
    out: Out,
}

/// What each way of tuning starts from.
struct Search<'a> {
    draft: &'a Draft,
    targets: &'a [Target],
    effort: Effort,
    job: Job,
    to: &'a Destination,
}

/// The section, row and key where a knob's value would be kept: a definition's own row for a path such as
/// `units.rat.hp`, and otherwise the encounter's.
fn place_in_table<'a>(path: &'a str, scenario: &'a Scenario) -> [&'a str; 3] {
    match path.splitn(3, '.').collect::<Vec<_>>()[..] {
        [section, name, key] if scenario.sources.table_row(section, name).is_some() => [section, name, key],
        _ => ["encounters", scenario.encounter.as_deref().unwrap_or(""), path],
    }
}

impl Tune {
    fn tune(
        &self,
        (draft, scenario): (&Draft, &Scenario),
        overrides: &[Override],
        within: &str,
        targets: &[Target],
        effort: Effort,
        progress: Progress,
    ) -> Result<Tuning, Trouble> {
        let knobs: Vec<_> = self
            .keys()
            .zip(&self.vary)
            .map(|(key, text)| Knob::parse(&text[text.find(key).unwrap_or(0)..], within, scenario))
            .collect::<Result<_, _>>()?;
        if let Some(twice) =
            (0..knobs.len()).find(|at| knobs[..*at].iter().any(|earlier| earlier.path == knobs[*at].path))
        {
            return Err(Trouble::general(
                format!("`{}` is varied twice", knobs[twice].path),
                "give it one range",
            ));
        }
        let (most_battles, effort) =
            (effort.battles(scenario.rules()), Effort { precision: Some(self.precision), ..effort });
        Tuner { draft, overrides, knobs, targets, effort, most_battles, progress, trials: Vec::new() }.tune()
    }

    /// The paths, which with `--each` are within a unit.
    fn keys(&self) -> impl Iterator<Item = &str> {
        let paths = self.vary.iter().map(|text| text.split('=').next().unwrap_or("").trim());
        paths.map(|path| path.strip_prefix("units.*.").filter(|_| self.each.is_some()).unwrap_or(path))
    }

    fn conclude<'a>(
        &self,
        draft: &Draft,
        tunings: impl Iterator<Item = &'a Tuning> + Clone,
    ) -> Result<Answer, Trouble> {
        let found: Vec<_> = tunings
            .clone()
            .filter(|tuning| tuning.reach != Reach::Missed)
            .flat_map(Tuning::overrides)
            .collect();
        if self.write && !found.is_empty() {
            draft.rewrite(&found)?;
            terminal::mention(&format!(
                "The values are written into {}, where they override any sheet or include.",
                self.file.display()
            ));
        } else if self.write {
            terminal::mention(&format!("{} is left as it was.", self.file.display()));
        }
        Ok(if tunings.into_iter().any(|tuning| tuning.reach == Reach::Missed) {
            Answer::No
        } else {
            Answer::Done
        })
    }

    fn targets(&self, scenario: &Scenario) -> Result<Vec<Target>, Trouble> {
        let plan = Plan::new(&scenario.stages);
        self.targets.iter().map(|text| Target::parse(text, &plan)).collect()
    }

    pub fn execute(self) -> Result<Answer, Trouble> {
        let (start, effort) = (Instant::now(), self.play.effort());
        let (draft, scenarios) = match &self.each {
            Some(_) => inputs::file_or_one(&self.file, &self.play.overrides)
                .map(|(draft, one)| (draft, vec![one]))?,
            None => inputs::fights(&self.file, &self.play.overrides, None)?,
        };
        let to = self.out.destination(&self.file, "tune", &scenarios);
        let job = Job::new(flags::command(effort.seed), &scenarios, &effort);
        let search = Search { draft: &draft, targets: &self.targets(&scenarios[0])?, effort, job, to: &to };
        let tunings = match (&self.each, &scenarios[..]) {
            (Some(tag), _) => self.tune_each_unit(search, &scenarios[0], tag)?,
            (None, [only]) => vec![self.tune_fight(search, only)?],
            (None, _) => self.tune_each_encounter(search, &scenarios)?,
        };
        terminal::mention_reports(tunings.iter().map(|found| found.battles).sum(), start, &to.folder);
        self.conclude(&draft, tunings.iter())
    }

    fn tune_fight(
        &self,
        Search { draft, targets, effort, job, to }: Search,
        scenario: &Scenario,
    ) -> Result<Tuning, Trouble> {
        let parts: Vec<_> = self.keys().map(|path| place_in_table(path, scenario)).collect();
        let is_one_section = parts.iter().all(|own| own[0] == parts[0][0]);
        let distinct = |at: usize| {
            let mut seen = HashSet::new();
            Vec::from_iter(parts.iter().map(|own| own[at]).filter(|own| is_one_section && seen.insert(*own)))
        };
        let (names, keys) = (Vec::from_iter(distinct(1).into_iter().map(str::to_owned)), distinct(2));
        let column =
            Some(Column::new(&scenario.sources, parts[0][0], &names)).filter(Column::is_of_mapped_table);
        let headings = || {
            Vec::from_iter(
                [tuning::heading()].into_iter().chain(column.iter().map(|own| own.heading(&keys, targets))),
            )
        };

        // The folder is tried before the search, and taken after it, when the job is known.
        drop(Publisher::begin(&job, to, headings())?);
        let found = terminal::with_progress("tune", None, |progress| {
            self.tune((draft, scenario), &scenario.overrides, "", targets, effort, progress)
        })?;
        let (job, width) =
            (Job::new(job.command, std::slice::from_ref(&found.scenario), &effort), terminal::width());
        let mut publisher = Publisher::begin(&job, to, headings())?;
        terminal::summarize(&tuning::render(&found, targets, width))?;
        tuning::rows(&found).try_for_each(|row| publisher.output.add("tuned", &[&row]))?;
        for (column, name) in column.iter().flat_map(|column| names.iter().map(move |name| (column, name))) {
            let value = |key: &&str| {
                parts.iter().position(|own| own[1..] == [name.as_str(), key]).map(|at| found.values[at])
            };
            publisher
                .output
                .add("column", &[&column.fields(name, keys.iter().map(value), &found, targets)])?;
        }
        publisher.sections.push(tuning::section(&found, targets));
        publisher.add(Digest::new(&job, 0, found.findings.clone(), width), width)?;
        publisher.finish(width).map(|_| found)
    }

    /// Searches side by side, and gives each answer with what people are shown for it.
    fn tune_all(
        shown: Vec<String>,
        tune: impl Fn(usize, Progress) -> Result<Tuning, Trouble> + Sync,
    ) -> Result<Vec<(String, Tuning)>, Trouble> {
        let mut tunings = Vec::new();
        terminal::with_progress("tune", None, |progress| {
            in_order(
                0..shown.len(),
                true,
                |at| tune(at, progress),
                |at, found| {
                    tunings.push((shown[at].clone(), Tuning { trials: Vec::new(), ..found }));
                    Ok(())
                },
            )
        })?;
        Ok(tunings)
    }

    fn tune_each_encounter(
        &self,
        Search { draft, targets, effort, job, to }: Search,
        scenarios: &[Scenario],
    ) -> Result<Vec<Tuning>, Trouble> {
        let (keys, width) = (Vec::from_iter(self.keys()), terminal::width());
        let names: Vec<_> = scenarios.iter().filter_map(|own| own.encounter.clone()).collect();
        let column = Column::new(&draft.sources, "encounters", &names);
        let headings = || vec![tuning::heading(), column.heading(&keys, targets)];
        drop(Publisher::begin(&job, to, headings())?);
        let tunings =
            Tune::tune_all(scenarios.iter().map(Scenario::short_title).collect(), |at, progress| {
                let own = &scenarios[at];
                let found = self.targets(own).and_then(|targets| {
                    self.tune((draft, own), &own.overrides, "", &targets, effort, progress)
                });
                found.map_err(|trouble| Trouble {
                    advice: trouble.advice.or(Some(format!("That is in the encounter {}.", names[at]))),
                    ..trouble
                })
            })?;
        let confirmed: Vec<_> = tunings.iter().map(|(_, found)| found.scenario.clone()).collect();
        let job = Job { overrides: job.overrides, ..Job::new(job.command, &confirmed, &effort) };
        let mut publisher = Publisher::begin(&job, to, headings())?;
        terminal::summarize(&tuning::render_roster("encounter", &tunings, &keys, targets, width))?;
        publisher.sections.push(tuning::roster_section("encounter", &tunings, &keys, targets));
        for (at, (_, found)) in tunings.iter().enumerate() {
            tuning::rows(found).try_for_each(|row| publisher.output.add("tuned", &[&row]))?;
            publisher.output.add(
                "column",
                &[&column.fields(&names[at], found.values.iter().copied().map(Some), found, targets)],
            )?;
            publisher.add(Digest::new(&job, at, found.findings.clone(), width), width)?;
        }
        publisher.finish(width).map(|_| tunings.into_iter().map(|(_, found)| found).collect())
    }

    fn tune_each_unit(
        &self,
        Search { draft, targets, effort, job, to }: Search,
        scenario: &Scenario,
        tag: &str,
    ) -> Result<Vec<Tuning>, Trouble> {
        let (units, keys) = (lineups::tagged(scenario, tag)?, Vec::from_iter(self.keys()));
        let column = Column::new(&scenario.sources, "units", &units);
        let mut output = Output::begin(to, vec![tuning::heading(), column.heading(&keys, targets)], &[])?;
        let overridden = draft.overridden(&scenario.overrides, &mut Vec::new());
        let shown = units.iter().map(|unit| scenario.rules().labels.or_name(Section::Units, unit).to_owned());
        let tunings = Tune::tune_all(shown.collect(), |at, progress| {
            let own = each::with_unit(&overridden, scenario, &units, &units[at], self.team.as_deref())?;
            self.tune((&own, scenario), &[], &format!("units.{}.", units[at]), targets, effort, progress)
        })?;
        for (unit, (_, found)) in units.iter().zip(&tunings) {
            tuning::rows(found).try_for_each(|row| output.add("tuned", &[&row]))?;
            output.add(
                "column",
                &[&column.fields(unit, found.values.iter().copied().map(Some), found, targets)],
            )?;
        }
        terminal::summarize(&tuning::render_roster("unit", &tunings, &keys, targets, terminal::width()))?;
        let body = tuning::roster_section("unit", &tunings, &keys, targets);
        output.finish(&page::document(&scenario.title(), &job, body), Manifest::new(&job))?;
        Ok(tunings.into_iter().map(|(_, found)| found).collect())
    }
}

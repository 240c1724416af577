use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::flags::{self, FalseAlarms, Play, parse_margin, parse_precision};
use super::{Answer, inputs, terminal};
use crate::analysis::baseline::{Change, Figures};
use crate::analysis::check::{Checked, Standard, Suite, has_question};
use crate::analysis::job::Job;
use crate::analysis::slate::Slate;
use crate::analysis::{Effort, Findings, Scenario};
use crate::number::parse_battles;
use crate::report::text::{plural, wrapped};
use crate::report::verdicts::{self, Outcome};
use crate::report::{junit, markdown};
use crate::scenario::{Draft, Trouble};
use crate::sim::{Shard, in_order, other_seed};
use crate::store::baseline;
use crate::store::folder::Folder;
use crate::store::manifest::Manifest;

/// Test the figures in [expect], and those of an earlier run, and exit with 1 if the battles contradict one
#[derive(Args)]
#[command(
    after_help = "Example: skirmish check scenarios --baseline balance --junit balance.xml",
    mut_arg("battles", |flag| flag.help("How many battles to play of each scenario [default: as many as it takes to decide]")),
)]
pub struct Check {
    /// Scenario files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder of an earlier run, or of --update, whose every rate, mean and distribution should hold
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// Write the baseline anew, and check nothing
    #[arg(long, requires = "baseline", conflicts_with_all = ["junit", "markdown", "strict", "encounters"])]
    update: bool,
    /// Ignore a change up to this size, in points of a rate or as a share of a mean
    #[arg(long, value_name = "MARGIN", default_value = "0%", value_parser = parse_margin)]
    tolerance: f64,
    /// A figure passes when it is shown to be this near what is expected
    #[arg(long, value_name = "MARGIN", default_value = "1%", value_parser = parse_precision)]
    resolution: f64,
    #[command(flatten)]
    false_alarms: FalseAlarms,
    /// Also fail on what is undecided, has come or has gone
    #[arg(long)]
    strict: bool,
    /// Without -n, give up on deciding after so many [default: four times the file's battles, or the baseline's]
    #[arg(long, value_name = "N", value_parser = parse_battles, conflicts_with = "battles")]
    max_battles: Option<u64>,
    /// Write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the verdicts as Markdown, for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    #[command(flatten)]
    play: Play,
}

fn unwritable(path: &Path, error: std::io::Error) -> Trouble {
    Trouble::general(format!("cannot write {}: {error}", path.display()), "choose another file")
}

/// Opened before the battles, so that a bad path costs no wait, but not emptied until there is a result.
fn open(path: &Path, scenarios: &[Scenario]) -> Result<std::fs::File, Trouble> {
    let mut inputs = scenarios
        .iter()
        .flat_map(|scenario| &scenario.sources.files)
        .filter_map(|file| file.canonicalize().ok());
    if path.canonicalize().is_ok_and(|path| inputs.any(|input| input == path)) {
        return Err(unwritable(path, std::io::Error::other("it is read by the scenario")));
    }
    let folder = std::fs::create_dir_all(path.with_file_name(""));
    folder
        .and_then(|()| std::fs::File::options().append(true).create(true).open(path))
        .map_err(|error| unwritable(path, error))
}

impl Check {
    pub fn execute(self) -> Result<Answer, Trouble> {
        let (overrides, mut effort) = (self.play.overrides.all(), self.play.effort());
        if let Some(folder) = self.baseline.as_ref().filter(|_| self.update) {
            let question = Manifest::read(folder, "").ok().and_then(|earlier| earlier.question);
            return update(
                folder,
                &inputs::scenarios(&self.paths, &[], &overrides, question.as_deref())?,
                question,
                &effort,
            );
        }
        let earlier = self.baseline.as_deref().map(baseline::read).transpose()?;
        let scenarios = inputs::scenarios(
            &self.paths,
            &self.play.overrides.encounters,
            &overrides,
            earlier.as_ref().and_then(|earlier| earlier.question.as_deref()),
        )?;
        if let Some(question) = earlier.as_ref().and_then(|earlier| earlier.question.as_ref()) {
            terminal::mention(&format!(
                "The baseline is of the battles where {question}, and is held against those."
            ));
        }
        if earlier.as_ref().is_some_and(|earlier| earlier.seed == effort.seed) {
            effort.seed = other_seed(effort.seed);
            terminal::mention(&format!(
                "Playing with --seed {}, so that the battles are not the baseline's own.",
                effort.seed
            ));
        }
        let standard = Standard {
            false_alarms: self.false_alarms.rate,
            tolerance: self.tolerance,
            resolution: self.resolution,
            most_battles: self.max_battles,
        };
        let suite = |scenario: &Scenario| {
            Suite::new(
                scenario.clone(),
                earlier.as_ref().map(|earlier| earlier.scenarios.get(&scenario.rules().name)),
                &effort,
                &standard,
            )
        };
        // A baseline's `--where` is no part of what [expect] says.
        let of_all_battles = |scenario: &Scenario| {
            Suite::new(
                Scenario::new(&Draft::read(&scenario.path)?, &scenario.overrides, None)?,
                None,
                &effort,
                &standard,
            )
        };
        let apart =
            scenarios.iter().filter(|own| has_question(own.rules()) && !own.rules().expect.is_empty());
        let suites = inputs::all(scenarios.iter().map(suite).chain(apart.map(of_all_battles)))?;
        self.junit.iter().chain(&self.markdown).try_for_each(|path| open(path, &scenarios).map(drop))?;

        let names = earlier.iter().flat_map(|earlier| earlier.scenarios.keys());
        // Those that --encounter leaves out have not gone.
        let gone = names
            .filter(|_| self.play.overrides.encounters.is_empty())
            .filter(|name| scenarios.iter().all(|scenario| scenario.rules().name != **name));
        let mut outcome = Outcome {
            checked: Vec::new(),
            gone: gone.map(|name| Change { noun: "scenario", name: name.clone(), is_new: false }).collect(),
            baseline: self
                .baseline
                .as_ref()
                .map_or(String::new(), |folder| folder.join(baseline::FILE).display().to_string()),
            is_strict: self.strict,
        };
        let show =
            |fails: bool, text: &str| if fails { terminal::print(text) } else { terminal::summarize(text) };
        let (figures, total) = (
            suites.iter().map(Suite::figures).sum(),
            suites.iter().map(Suite::most_battles).fold(0, u64::saturating_add),
        );
        terminal::with_progress("check", Some(total), |progress| {
            in_order(
                0..suites.len(),
                true,
                |at| suites[at].play(&effort, &standard, figures, progress),
                |_, checked: Checked| {
                    show(
                        outcome.fails(checked.ruling()),
                        &verdicts::render(&checked, &outcome.baseline, terminal::width()),
                    )?;
                    outcome.checked.push(checked);
                    Ok(())
                },
            )
        })?;
        let (fails, conclusion) = (outcome.fails(outcome.ruling()), outcome.conclusion());
        let conclusion: String =
            conclusion.iter().map(|sentence| wrapped(sentence, terminal::width())).collect();
        show(fails, &format!("{}\n{conclusion}", verdicts::render_changes(&outcome.gone)))?;
        let write = |path: &Path, text: std::io::Result<String>| {
            text.and_then(|text| std::fs::File::create(path)?.write_all(text.as_bytes()))
                .map_err(|error| unwritable(path, error))
        };
        self.junit.iter().try_for_each(|path| write(path, junit::render(&outcome)))?;
        self.markdown.iter().try_for_each(|path| write(path, Ok(markdown::render(&outcome))))?;
        Ok(if fails { Answer::No } else { Answer::Done })
    }
}

fn update(
    path: &Path,
    scenarios: &[Scenario],
    question: Option<String>,
    effort: &Effort,
) -> Result<Answer, Trouble> {
    let (job, slate) = (
        Job { question, ..Job::new(flags::command(effort.seed), scenarios, effort) },
        Slate::of(scenarios, effort),
    );
    let inputs: Vec<_> = scenarios.iter().flat_map(|scenario| scenario.sources.files.clone()).collect();
    let dropped = Manifest::read(path, "")
        .into_iter()
        .flat_map(|earlier| earlier.scenarios)
        .filter(|own| job.scenarios.iter().all(|now| now.name != own.name));
    let (mut folder, mut manifest) = (
        Folder::claim(path, &[baseline::FILE.to_owned()], &inputs)?,
        Manifest::new(&job).without_scenarios(),
    );
    let mut writer = folder
        .create(baseline::FILE)
        .and_then(baseline::Writer::begin)
        .map_err(|error| folder.unwritable(error))?;
    let take = |(at, findings): (usize, Findings)| {
        findings.results.iter().for_each(|results| manifest.count(at, results));
        writer.add(&job.scenarios[at].name, &Figures::of(&findings)).map_err(|error| folder.unwritable(error))
    };
    let (all, total) = (
        Vec::from_iter(0..scenarios.len()),
        slate.points.iter().map(|point| point.battles).fold(0, u64::saturating_add),
    );
    terminal::with_progress("baseline", Some(total), |progress| {
        slate.play(
            (&all, Shard::WHOLE),
            effort,
            progress,
            |at, plan, results| (at, Findings::new(plan, results)),
            take,
        )
    })?;
    drop(writer);
    folder.commit(manifest)?;
    dropped.for_each(|own| {
        terminal::mention(&format!("The scenario {} is no longer in the baseline.", own.name))
    });
    terminal::mention(&format!(
        "The baseline of {} is in {}",
        plural(scenarios.len() as u64, "scenario"),
        path.display()
    ));
    Ok(Answer::Done)
}

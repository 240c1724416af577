use std::path::{Path, PathBuf};

use clap::Args;

use super::flags::{self, FalseAlarms, Play, parse_margin, parse_precision};
use super::{Answer, inputs, terminal};
use crate::analysis::baseline::{Baseline, Change, Figures};
use crate::analysis::check::{Checked, Standard, Suite, has_question};
use crate::analysis::guard::is_chosen;
use crate::analysis::job::Job;
use crate::analysis::slate::Slate;
use crate::analysis::{Effort, Findings, Scenario, encounters};
use crate::file;
use crate::number::parse_battles;
use crate::report::text::{plural, wrapped};
use crate::report::verdicts::{self, Outcome};
use crate::report::{junit, markdown};
use crate::scenario::{Draft, Override, Trouble};
use crate::sim::{Shard, in_order, other_seed};
use crate::store::baseline;
use crate::store::folder::Folder;
use crate::store::manifest::Manifest;

const USUAL_RESOLUTION: f64 = 0.01;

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
    /// Guard only those of the baseline's figures that fit, as in "moves.*.share" [default: outcomes and metrics]
    #[arg(long = "figure", value_name = "PATTERN", requires = "baseline")]
    patterns: Vec<String>,
    /// Write the baseline anew, and check nothing
    #[arg(long, requires = "baseline", conflicts_with_all = ["junit", "markdown", "strict", "encounters"])]
    update: bool,
    /// Ignore a change up to this size, in points of a rate or as a share of a mean
    #[arg(long, value_name = "MARGIN", default_value = "0%", value_parser = parse_margin)]
    tolerance: f64,
    /// A figure passes when it is shown to be this near what is expected [default: 1%]
    #[arg(long, value_name = "MARGIN", value_parser = parse_precision)]
    resolution: Option<f64>,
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
    let remedy = if file::is_full(&error) { "make room on the disk" } else { "choose another file" };
    Trouble::general(format!("cannot write {}: {error}", path.display()), remedy)
}

/// Before the battles, so that a bad path costs no wait.
fn try_writing(path: &Path, scenarios: &[Scenario]) -> Result<(), Trouble> {
    let mut inputs = scenarios
        .iter()
        .flat_map(|scenario| &scenario.sources.files)
        .filter_map(|file| file.canonicalize().ok());
    if path.canonicalize().is_ok_and(|path| inputs.any(|input| input == path)) {
        return Err(unwritable(path, std::io::Error::other("it is read by the scenario")));
    }
    std::fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| file::try_replacing(path))
        .map_err(|error| unwritable(path, error))
}

impl Check {
    /// One for each variant that has an `expect`, and for each fight that it speaks of.
    fn variant_suites(
        &self,
        path: &Path,
        effort: &Effort,
        standard: &Standard,
    ) -> Result<Vec<Suite>, Trouble> {
        let (draft, flags, mut suites) = (Draft::read(path)?, &self.play.overrides, Vec::new());
        for variant @ (name, _) in &draft.variants_with_expectations() {
            let overrides = [&[Override::Variant(name.to_string())], &flags.all()[..]].concat();
            for fight in encounters::fights(&draft, &flags.encounters, &overrides, None)? {
                suites.push(Suite::of_variant(fight, variant, effort, standard)?);
            }
        }
        suites.retain(|suite| !suite.is_empty());
        Ok(suites)
    }

    fn suites(
        &self,
        scenarios: &[Scenario],
        earlier: Option<&Baseline>,
        effort: &Effort,
        standard: &Standard,
    ) -> Result<Vec<Suite>, Trouble> {
        let suite = |scenario: &Scenario| Suite::new(scenario.clone(), earlier, effort, standard);
        // A baseline's `--where` is no part of what [expect] says.
        let of_all_battles = |own: &Scenario| {
            Suite::new(Scenario::new(&Draft::read(&own.path)?, &own.overrides, None)?, None, effort, standard)
        };
        let apart =
            scenarios.iter().filter(|own| has_question(own.rules()) && !own.rules().expect.is_empty());
        let mut suites = inputs::all(scenarios.iter().map(suite).chain(apart.map(of_all_battles)))?;
        let is_idle =
            |pattern: &&String| !suites.iter().flat_map(Suite::guarded).any(|name| is_chosen(name, pattern));
        if let Some(pattern) = self.patterns.iter().find(is_idle) {
            return Err(Trouble::general(
                format!("--figure {pattern} fits no figure of the baseline"),
                "write a name from its baseline.csv, or a pattern such as \"win_rates.*\" or \"moves.*.share\"",
            ));
        }
        let has_variant = self.play.overrides.all().iter().any(|own| matches!(own, Override::Variant(_)));
        for file in scenarios.chunk_by(|a, b| a.path == b.path).filter(|_| !has_variant) {
            let of_variants = self.variant_suites(&file[0].path, effort, standard)?;
            let has_only_those = |own: &Suite| own.is_empty() && own.scenario().path == file[0].path;
            suites.retain(|own| of_variants.is_empty() || !has_only_those(own));
            suites.extend(of_variants);
        }
        // With --figure, a scenario that has none of those figures is not asked about.
        let is_left_out = |own: &Suite| own.is_empty() && !self.patterns.is_empty();
        suites.retain(|own| !is_left_out(own));
        Ok(suites)
    }

    pub fn execute(self) -> Result<Answer, Trouble> {
        let (overrides, mut effort) = (self.play.overrides.all(), self.play.effort());
        if let Some(folder) = self.baseline.as_ref().filter(|_| self.update) {
            if !self.patterns.is_empty() {
                terminal::mention(
                    "A baseline keeps every figure. --figure chooses among them when it is checked.",
                );
            }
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
            resolution: self.resolution.unwrap_or(USUAL_RESOLUTION),
            may_coarsen: self.resolution.is_none()
                && !self.strict
                && effort.battles.or(self.max_battles).is_none(),
            patterns: &self.patterns,
            most_battles: self.max_battles,
        };
        let suites = self.suites(&scenarios, earlier.as_ref(), &effort, &standard)?;
        self.junit.iter().chain(&self.markdown).try_for_each(|path| try_writing(path, &scenarios))?;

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
            text.and_then(|text| file::replace(path, text.as_bytes()))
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

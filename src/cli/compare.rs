use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use maud::html;

use super::flags::{self, FalseAlarms, Out, Play};
use super::{Answer, inputs, terminal};
use crate::analysis::baseline::{Baseline, Change, Figures};
use crate::analysis::compare::{self, Comparison, Side};
use crate::analysis::job::Job;
use crate::analysis::{Effort, Prepared, Progress, Scenario, encounters};
use crate::lower::Options;
use crate::report::output::Output;
use crate::report::text::{sentence, wrapped};
use crate::report::{comparison, page};
use crate::scenario::{Override, Trouble};
use crate::store::baseline;
use crate::store::manifest::{self, Manifest};

/// Say what differs between two versions of a fight, beyond noise
#[derive(Args)]
#[command(after_help = "Example: skirmish compare scenarios/first_duel.toml --set units.goblin.hp=14")]
pub struct Compare {
    /// A scenario file, a folder of them, or a folder of reports
    a: PathBuf,
    /// The same, after the change; --set and --variant apply to this side only [default: A]
    b: Option<PathBuf>,
    #[command(flatten)]
    play: Play,
    #[command(flatten)]
    false_alarms: FalseAlarms,
    #[command(flatten)]
    out: Out,
}

enum Version {
    Scenario(Box<Scenario>),
    Stored((u64, Figures)),
}

impl Version {
    fn scenario(&self) -> Option<&Scenario> {
        if let Version::Scenario(own) = self { Some(own) } else { None }
    }
}

fn stored(path: &Path) -> Result<Option<Baseline>, Trouble> {
    [manifest::FILE, baseline::FILE, "win_rates.csv"]
        .iter()
        .any(|file| path.join(file).exists())
        .then(|| baseline::read(path))
        .transpose()
}

/// By name, with the encounters of a file in their own order.
fn versions(
    path: &Path,
    stored: Option<Baseline>,
    (wanted, overrides): (&[String], &[Override]),
    question: Option<&str>,
) -> Result<Vec<(String, Version)>, Trouble> {
    let Some(stored) = stored else {
        let mut scenarios = inputs::scenarios(&[path.to_owned()], wanted, overrides, question)?;
        scenarios.sort_by(|a, b| a.file_name().cmp(b.file_name()));
        return Ok(scenarios
            .into_iter()
            .map(|own| (own.rules().name.clone(), Version::Scenario(Box::new(own))))
            .collect());
    };
    if !overrides.is_empty() {
        let message = format!("--set and --variant cannot change the reports in {}", path.display());
        return Err(Trouble::general(message, "give a scenario as B"));
    }
    Ok(stored.scenarios.into_iter().map(|(name, figures)| (name, Version::Stored(figures))).collect())
}

/// The file and the encounter, if this is the name of one.
fn split(name: &str) -> Option<(&str, &str)> {
    name.split_once('/')
}

/// Leaves out the stored encounters that `--encounter` does not pick. Reports keep no labels, so one that
/// the other side picked by its label stays too.
fn pick_stored(side: &mut Vec<(String, Version)>, other: &[(String, Version)], wanted: &[String]) {
    let encounter = |name: &str| split(name).map_or("", |(_, encounter)| encounter).to_owned();
    let names: Vec<_> = side.iter().map(|(name, _)| encounter(name)).collect();
    let (mut picked, _) =
        encounters::pick(wanted, &Vec::from_iter(names.iter().map(|name| [name.as_str(), ""])));
    picked.extend(other.iter().filter_map(|(_, version)| version.scenario()?.encounter.as_deref()));
    side.retain(|(name, version)| {
        wanted.is_empty() || version.scenario().is_some() || picked.contains(&*encounter(name))
    });
}

type Pair = (String, [Version; 2]);

/// Two single scenarios are paired whatever their names, and so are the encounters of two single files.
fn paired(a: Vec<(String, Version)>, b: Vec<(String, Version)>) -> (Vec<Pair>, Vec<Change>) {
    let is_one_file = |side: &[(String, Version)]| {
        let mut files = side.iter().map(|(name, _)| split(name).map(|(file, _)| file));
        files.next().flatten().is_some_and(|first| files.all(|file| file == Some(first)))
    };
    let (is_one_pair, are_single_files) = (a.len() == 1 && b.len() == 1, is_one_file(&a) && is_one_file(&b));
    let key = |name: &str| match split(name) {
        _ if is_one_pair => String::new(),
        Some((_, encounter)) if are_single_files => encounter.to_owned(),
        _ => name.to_owned(),
    };
    let order: HashMap<_, _> = a.iter().enumerate().map(|(at, (name, _))| (key(name), at)).collect();
    let is_b_stored = b.iter().all(|(_, version)| version.scenario().is_none());
    let mut earlier: BTreeMap<_, _> = a.into_iter().map(|own| (key(&own.0), own)).collect();
    let (mut pairs, mut new) = (Vec::new(), Vec::new());
    for (name, after) in b {
        match earlier.remove(&key(&name)) {
            Some((_, before)) => pairs.push((name, [before, after])),
            None => new.push(Change { noun: "scenario", name, is_new: true }),
        }
    }
    pairs.sort_by_key(|(name, _)| is_b_stored.then(|| order[&key(name)]));
    let gone = earlier.into_values().map(|(name, _)| Change { noun: "scenario", name, is_new: false });
    (pairs, gone.chain(new).collect())
}

fn compare(
    name: &str,
    pair: [Version; 2],
    effort: &Effort,
    progress: Progress,
) -> Result<Comparison, Trouble> {
    let battles =
        pair.iter().filter_map(Version::scenario).map(|own| effort.battles(own.rules())).max().unwrap_or(0);
    let play = |scenario: Box<Scenario>| {
        Side::play(
            &Prepared::new(*scenario, Options::default(), effort.engine, battles)?,
            effort.request(battles),
            progress,
        )
    };
    let figures = |version| match version {
        Version::Stored(figures) => Ok(figures),
        Version::Scenario(scenario) => {
            play(scenario).map(|side| (side.findings.battles(), Figures::of(&side.findings)))
        }
    };
    Ok(match pair {
        [Version::Scenario(a), Version::Scenario(b)] => Comparison::paired([&play(a)?, &play(b)?]),
        [a, b] => Comparison::independent(name, [&figures(a)?, &figures(b)?]),
    })
}

impl Compare {
    pub fn execute(self) -> Result<Answer, Trouble> {
        let (start, overrides, paths) =
            (Instant::now(), self.play.overrides.all(), [&self.a, self.b.as_ref().unwrap_or(&self.a)]);
        if self.b.is_none() && overrides.is_empty() {
            return Err(Trouble::general(
                "there is nothing to compare it with",
                "give a second file or folder, or a --set or --variant",
            ));
        }
        let [a, b] = [stored(paths[0])?, stored(paths[1])?];
        let question = a.iter().chain(&b).find_map(|stored| stored.question.clone());
        let is_unlike = a.iter().zip(&b).any(|(a, b)| a.question != b.question);
        let caveat = question.as_ref().map(|question| match is_unlike {
            true => {
                "The two sides were run with different --where, so they count different battles.".to_owned()
            }
            false => format!("Both sides count only the battles where {question}."),
        });
        let wanted = &self.play.overrides.encounters[..];
        let mut a = versions(paths[0], a, (wanted, &[]), question.as_deref())?;
        let mut b = versions(paths[1], b, (wanted, &overrides), question.as_deref())?;
        pick_stored(&mut a, &b, wanted);
        pick_stored(&mut b, &a, wanted);
        let scenarios: Vec<_> = b.iter().chain(&a).filter_map(|(_, own)| own.scenario().cloned()).collect();
        let (pairs, changes) = paired(a, b);
        let entry = |(name, pair): &Pair| {
            let played = pair.iter().rev().find_map(Version::scenario);
            comparison::Entry {
                title: played.map_or_else(
                    || split(name).map_or(name.clone(), |(_, own)| own.to_owned()),
                    Scenario::short_title,
                ),
                team: played.map(|own| own.rules().teams[0].name.clone()),
            }
        };
        let entries: Vec<_> = pairs.iter().map(entry).collect();
        if pairs.is_empty() {
            return Err(Trouble::general(
                "the two sides have no scenario of the same name",
                "compare one file with another, or name the scenarios alike",
            ));
        }

        let (effort, to) = (self.play.effort(), self.out.destination(&self.a, "compare", &scenarios));
        if let Some(side) = paths
            .iter()
            .find(|side| side.canonicalize().ok() == to.folder.canonicalize().ok())
            .filter(|side| side.join(manifest::FILE).exists())
        {
            return Err(Trouble::general(
                format!("the comparison would replace the reports in {}", side.display()),
                "choose another folder with --out",
            ));
        }
        let mut output = Output::begin(&to, vec![comparison::heading()], &[])?;
        let each = |progress: Progress| {
            pairs
                .into_iter()
                .map(|(name, pair)| compare(&name, pair, &effort, progress))
                .collect::<Result<Vec<_>, _>>()
        };
        let total =
            scenarios.iter().map(|scenario| effort.battles(scenario.rules())).fold(0, u64::saturating_add);
        let mut comparisons = terminal::with_progress("compare", Some(total), each)?;
        compare::judge(&mut comparisons, self.false_alarms.rate);

        let (width, changes) = (
            terminal::width(),
            Vec::from_iter(
                changes.iter().map(|change| sentence(&comparison::come_or_gone(change))).chain(caveat),
            ),
        );
        let listed: Vec<_> = comparisons.iter().zip(&entries).collect();
        let file = |own: &Comparison| split(&own.scenario).map(|(file, _)| file.to_owned());
        let lists: Vec<_> =
            listed.chunk_by(|(a, _), (b, _)| file(a).is_some() && file(a) == file(b)).collect();
        for list in &lists {
            terminal::summarize(&match list {
                [(only, _)] => comparison::render(only, width),
                _ => comparison::render_list(&file(list[0].0).unwrap_or_default(), list, width),
            })?;
        }
        for own in &comparisons {
            own.contrasts.iter().try_for_each(|contrast| {
                output.add("differences", &[&comparison::fields(&own.scenario, contrast)])
            })?;
        }
        changes.iter().try_for_each(|change| terminal::summarize(&wrapped(change, width)))?;
        let mut names = paths.map(|path| path.display().to_string());
        names[1].extend(
            overrides
                .iter()
                .enumerate()
                .map(|(at, own)| format!("{}{own}", if at == 0 { " with " } else { ", " })),
        );
        let body = html! { (page::notes(&changes)) @for list in lists.iter().filter(|list| list.len() > 1) { (comparison::list_card(list)) } @for own in &comparisons { (comparison::section(own, &names)) } };
        let job = Job::new(flags::command(effort.seed), &scenarios, &effort);
        output.finish(&page::document("What the change did", &job, body), Manifest::new(&job))?;
        terminal::mention_reports(total, start, &to.folder);
        Ok(Answer::Done)
    }
}

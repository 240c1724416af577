//! Standard output for results, and standard error for progress and diagnostics.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};
use skirmish_analysis::Scenario;
use skirmish_base::monitor::Monitor;
use skirmish_base::number::grouped;
use skirmish_lang::Error;
use skirmish_lang::diagnostic::Diagnostic;
use skirmish_lang::scenario::Sources;

use crate::commands::{Completed, Context};
use crate::report::diagnostics;
use crate::report::text::{NARROWEST, WIDEST, plural, sanitized, shortened};
use crate::store::folder;

/// A shorter wait needs no bar.
const QUIET_START: Duration = Duration::from_millis(300);
const STATES_BETWEEN_NEWS: usize = 1_000_000;
const MOST_PROBLEMS_SHOWN: usize = 200;

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);
static IS_QUIET: AtomicBool = AtomicBool::new(false);
static IS_RESUMABLE: AtomicBool = AtomicBool::new(false);
/// The solver's states at its latest report, in units of `STATES_BETWEEN_NEWS`.
static STATES_TOLD: AtomicUsize = AtomicUsize::new(0);
/// A search would otherwise repeat a warning at every setting.
static WARNINGS_SHOWN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A battle can be too long to wait for. So at Ctrl-C the process just ends, with the status given, once
/// every folder is as it was.
pub fn begin(is_quiet: bool, interrupted: i32) {
    IS_QUIET.store(is_quiet, Relaxed);
    // Without a handler Ctrl-C still ends the process.
    let _ = ctrlc::set_handler(move || {
        let _at_rest = folder::abandon_all();
        clear_bar();
        tell(match IS_RESUMABLE.load(Relaxed) {
            true => "Interrupted. The finished points are kept: add --resume to the same command to go on.",
            false => "Interrupted.",
        });
        std::process::exit(interrupted);
    });
}

pub fn is_quiet() -> bool {
    IS_QUIET.load(Relaxed)
}

fn clear_bar() {
    locked(&BAR).take().inspect(|bar| bar.finish_and_clear());
}

fn beside_the_bar<T>(write: impl FnOnce() -> T) -> T {
    let bar = locked(&BAR).clone();
    match bar {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

/// Of standard output, within what the summaries are laid out for.
pub fn width() -> usize {
    let measured = || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
    let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    stated.or_else(measured).unwrap_or(WIDEST).clamp(NARROWEST, WIDEST)
}

/// A closed pipe is not an error: the reader has what it wanted.
pub fn print(text: &str) -> Result<(), Error> {
    let mut out = anstream::stdout();
    match beside_the_bar(|| out.write_all(text.as_bytes()).and_then(|()| out.flush())) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::output(format!("cannot write the output: {error}"), "send it somewhere else"))
        }
        _ => Ok(()),
    }
}

/// Prints what `--quiet` leaves out.
pub fn summarize(text: &str) -> Result<(), Error> {
    if is_quiet() || text.is_empty() { Ok(()) } else { print(text) }
}

pub fn tell(text: &str) {
    // There is nowhere left to report that this failed.
    let _ = beside_the_bar(|| writeln!(anstream::stderr(), "{text}"));
}

/// Tells what `--quiet` leaves out. It may have users' words.
pub fn mention(text: &str) {
    if !is_quiet() {
        tell(&sanitized(text));
    }
}

pub fn mention_reports(battles: u64, start: Instant, folder: &Path) {
    let played = if battles > 0 {
        format!("Played {} in {:.2} s. ", plural(battles, "battle"), start.elapsed().as_secs_f64())
    } else {
        String::new()
    };
    mention(&format!("{played}The reports are in {}", folder.display()));
}

/// Prints a result's summary first, since that is still of use if its reports could not be written.
pub fn conclude<T>(
    completed: Completed<T>,
    start: Instant,
    summary: impl FnOnce(&T) -> String,
) -> Result<T, Error> {
    summarize(&summary(&completed.result))?;
    if let Some(folder) = completed.written? {
        mention_reports(completed.battles, start, &folder);
    }
    Ok(completed.result)
}

fn report(problems: &[Diagnostic], sources: &Sources) {
    let shown: Vec<_> = problems.iter().filter(|problem| problem.is_error() || !is_quiet()).collect();
    shown
        .iter()
        .take(MOST_PROBLEMS_SHOWN)
        .for_each(|problem| tell(&(diagnostics::render(problem, sources) + "\n")));
    if shown.len() > MOST_PROBLEMS_SHOWN {
        tell(&format!("and {} more", shown.len() - MOST_PROBLEMS_SHOWN));
    }
}

pub fn complain(error: &Error) {
    for Error { problems, sources, advice, .. } in error.all() {
        report(problems, sources);
        advice.iter().for_each(|advice| tell(&sanitized(advice)));
    }
}

/// Shows a command's progress and warnings on standard error.
pub struct Terminal;

impl Monitor for Terminal {
    fn played(&self, battles: u64) {
        let Some(bar) = locked(&BAR).clone() else { return };
        if bar.is_hidden() && bar.elapsed() > QUIET_START {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(battles);
    }

    fn explored(&self, states: usize) {
        let now = states / STATES_BETWEEN_NEWS;
        if STATES_TOLD.swap(now, Relaxed) < now {
            mention(&format!("{} states so far", grouped(states as u64)));
        }
    }

    fn warn(&self, text: &str) {
        if locked(&WARNINGS_SHOWN).insert(text.to_owned()) {
            mention(&format!("warning: {text}"));
        }
    }

    fn compiled(&self, program: &dyn Display) {
        if std::env::var_os("SKIRMISH_SHOW_PROGRAM").is_some() {
            tell(&program.to_string());
        }
    }
}

impl Context for Terminal {
    fn begin_task(&self, name: &str, total: Option<u64>) {
        if is_quiet() || !std::io::stderr().is_terminal() {
            return;
        }
        let rate = |state: &ProgressState, to: &mut dyn std::fmt::Write| {
            to.write_str(&grouped(state.per_sec() as u64)).unwrap_or_default()
        };
        let template = match total {
            Some(_) => "{msg} {wide_bar:.cyan} {percent:>3}%  {rate} battles/s  {eta} left",
            None => "{msg}  {human_pos} battles  {rate}/s",
        };
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden())
            .with_message(shortened(&sanitized(name), 24))
            .with_style(style.with_key("rate", rate));
        *locked(&BAR) = Some(bar);
    }

    fn end_task(&self) {
        clear_bar();
    }

    fn notify(&self, text: &str) {
        mention(text);
    }

    fn loaded(&self, scenario: &Scenario) {
        report(&scenario.warnings, &scenario.sources);
    }

    fn became_resumable(&self) {
        IS_RESUMABLE.store(true, Relaxed);
    }
}

//! Standard output for results, and standard error for progress and diagnostics.

use std::collections::BTreeSet;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

use crate::analysis::Progress;
use crate::diagnostic::Diagnostic;
use crate::report::diagnostics;
use crate::report::text::{harmless, plural, shortened};
use crate::scenario::{Sources, Trouble};
use crate::store::folder;

/// A shorter wait needs no bar.
const QUIET_START: Duration = Duration::from_millis(300);
const MOST_PROBLEMS_SHOWN: usize = 200;
const WIDTHS: (usize, usize) = (40, 100);

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);
static IS_QUIET: AtomicBool = AtomicBool::new(false);
static PARTING_WORDS: Mutex<String> = Mutex::new(String::new());

static WARNINGS: Warnings = Warnings(Mutex::new(BTreeSet::new()));

/// Shows what the layers below warn of while they work. It keeps what it has shown, since a search would
/// repeat a warning at every setting.
struct Warnings(Mutex<BTreeSet<String>>);

impl log::Log for Warnings {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &log::Record) {
        let text = record.args().to_string();
        if self.enabled(record.metadata()) && locked(&self.0).insert(text.clone()) {
            mention(&format!("warning: {text}"));
        }
    }

    fn flush(&self) {}
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A battle can be too long to wait for. So at Ctrl-C the process just ends, with the status given, once
/// every folder is as it was.
pub fn begin(is_quiet: bool, interrupted: i32) {
    IS_QUIET.store(is_quiet, Relaxed);
    // A program that embeds the command may have a logger of its own.
    if log::set_logger(&WARNINGS).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    // Without a handler Ctrl-C still ends the process.
    let _ = ctrlc::set_handler(move || {
        let _at_rest = folder::abandon_all();
        clear_bar();
        tell(&format!("Interrupted.{}", locked(&PARTING_WORDS)));
        std::process::exit(interrupted);
    });
}

pub fn say_if_interrupted(words: &str) {
    *locked(&PARTING_WORDS) = format!(" {words}");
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
    stated.or_else(measured).unwrap_or(WIDTHS.1).clamp(WIDTHS.0, WIDTHS.1)
}

/// A closed pipe is not an error: the reader has what it wanted.
pub fn print(text: &str) -> Result<(), Trouble> {
    let mut out = anstream::stdout();
    match beside_the_bar(|| out.write_all(text.as_bytes()).and_then(|()| out.flush())) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Trouble::general(format!("cannot write the output: {error}"), "send it somewhere else"))
        }
        _ => Ok(()),
    }
}

/// Prints what `--quiet` leaves out.
pub fn summarize(text: &str) -> Result<(), Trouble> {
    if IS_QUIET.load(Relaxed) || text.is_empty() { Ok(()) } else { print(text) }
}

pub fn tell(text: &str) {
    // There is nowhere left to report that this failed.
    let _ = beside_the_bar(|| writeln!(anstream::stderr(), "{text}"));
}

/// Tells what `--quiet` leaves out. It may have users' words.
pub fn mention(text: &str) {
    if !IS_QUIET.load(Relaxed) {
        tell(&harmless(text));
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

pub fn report(problems: &[Diagnostic], sources: &Sources) {
    let shown: Vec<_> =
        problems.iter().filter(|problem| problem.is_error() || !IS_QUIET.load(Relaxed)).collect();
    shown
        .iter()
        .take(MOST_PROBLEMS_SHOWN)
        .for_each(|problem| tell(&(diagnostics::render(problem, sources) + "\n")));
    if shown.len() > MOST_PROBLEMS_SHOWN {
        tell(&format!("and {} more", shown.len() - MOST_PROBLEMS_SHOWN));
    }
}

pub fn complain(Trouble { problems, sources, advice }: &Trouble) {
    report(problems, sources);
    advice.iter().for_each(|advice| tell(&harmless(advice)));
}

/// Gives `work` a way to say that more battles are done, of a total if that is known. The bar shows on a
/// terminal only.
pub fn with_progress<T>(name: &str, total: Option<u64>, work: impl FnOnce(Progress) -> T) -> T {
    let rate = |state: &ProgressState, to: &mut dyn std::fmt::Write| {
        to.write_str(&crate::number::grouped(state.per_sec() as u64)).unwrap_or_default()
    };
    let template = if total.is_some() {
        "{msg} {wide_bar:.cyan} {percent:>3}%  {rate} battles/s  {eta} left"
    } else {
        "{msg}  {human_pos} battles  {rate}/s"
    };
    let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden())
        .with_message(shortened(&harmless(name), 24));
    bar.set_style(
        ProgressStyle::with_template(template)
            .unwrap_or_else(|_| ProgressStyle::default_bar())
            .with_key("rate", rate),
    );
    *locked(&BAR) = Some(bar.clone());
    let is_wanted = !IS_QUIET.load(Relaxed) && std::io::IsTerminal::is_terminal(&std::io::stderr());
    let (start, shown) = (Instant::now(), std::sync::Once::new());
    let result = work(&|done| {
        if is_wanted {
            if !shown.is_completed() && start.elapsed() > QUIET_START {
                shown.call_once(|| bar.set_draw_target(ProgressDrawTarget::stderr()));
            }
            bar.inc(done);
        }
    });
    clear_bar();
    result
}

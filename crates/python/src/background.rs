//! Runs long work on a thread of its own, while the calling thread waits without the interpreter's lock.
//!
//! Python runs signal handlers only on its main thread, and only when asked, so the caller wakes often to ask.
//! The work never touches Python. It can therefore be abandoned, even while the interpreter shuts down.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use skirmish::{Cancel, Error, Options};

use crate::error::exception;
use crate::options::Keywords;

const WAKE_INTERVAL: Duration = Duration::from_millis(100);

/// Runs work that cannot be cancelled. After Ctrl-C it goes on to its end, and its result is dropped.
pub fn run<T: Send + 'static>(
    py: Python,
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    wait(py, work, || Ok(()))
}

/// Runs work that takes options. An exception from a signal handler or from the progress callback cancels it.
pub fn play<T: Send + 'static>(
    py: Python,
    keywords: Keywords,
    work: impl FnOnce(&Options) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let cancel = Cancel::new();
    let mut options = keywords.options()?.cancel_with(&cancel);
    let callback = keywords.progress()?;
    let latest = Arc::new(Mutex::new((0, None)));
    if callback.is_some() {
        let latest = latest.clone();
        options = options.on_progress(move |progress| {
            *latest.lock().unwrap_or_else(PoisonError::into_inner) = (progress.done, progress.total);
        });
    }
    let report = || {
        let done_and_total = *latest.lock().unwrap_or_else(PoisonError::into_inner);
        callback.as_ref().map_or(Ok(()), |callback| callback.call1(done_and_total).map(drop))
    };
    // The exception does not wait for the threads to stop, since one battle can be very long.
    let result = wait(py, move || work(&options), report).inspect_err(|_| cancel.cancel())?;
    report()?;
    Ok(result)
}

fn wait<T: Send + 'static>(
    py: Python,
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
    on_wake: impl Fn() -> PyResult<()>,
) -> PyResult<T> {
    let (sender, mut receiver) = mpsc::channel();
    thread::Builder::new().name("skirmish".into()).spawn(move || {
        // Sending fails only if the caller has stopped waiting.
        let _ = sender.send(panic::catch_unwind(AssertUnwindSafe(work)));
    })?;
    loop {
        // `detach` needs a closure that is `Send`, which a shared borrow of a receiver is not.
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(WAKE_INTERVAL)) {
            Ok(Ok(result)) => return result.map_err(|error| exception(py, &error)),
            Ok(Err(payload)) => return Err(bug(&*payload)),
            Err(RecvTimeoutError::Disconnected) => return Err(bug(&"its thread ended without a result")),
            Err(RecvTimeoutError::Timeout) => py.check_signals().and_then(|()| on_wake())?,
        }
    }
}

fn bug(payload: &dyn Any) -> PyErr {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("it panicked");
    PyRuntimeError::new_err(format!("skirmish has a bug: {message}"))
}

/// Lets the tests see what becomes of a panic, since no input is known to cause one.
#[pyfunction]
pub fn panic_for_test(py: Python) -> PyResult<()> {
    run(py, || panic!("a test asked for this panic"))
}

//! The `skirmish` command, and its parser for the Dask driver.

use std::ffi::OsString;
use std::io::{self, Write};
use std::{iter, panic};

use pyo3::exceptions::PySystemExit;
use pyo3::prelude::*;
use skirmish::embedding;

/// The status with which a Rust program ends after a panic.
const PANICKED: u8 = 101;

type Flag = (String, Vec<OsString>);

/// The help quotes the program's name, which under `python -m` would be `__main__.py`.
fn after_program_name(words: Vec<OsString>) -> Vec<OsString> {
    iter::once("skirmish".into()).chain(words).collect()
}

/// Returns the exit status. The command takes over Ctrl-C for good, so the process should exit afterwards.
#[pyfunction]
pub fn run_command(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| {
        let status = panic::catch_unwind(|| embedding::run(after_program_name(words))).unwrap_or(PANICKED);
        // A Rust program flushes as it exits, and ignores a failure. Python does not know of this buffer.
        let _ = io::stdout().flush();
        status
    })
}

/// Returns the positional words and the flags. As argparse does, it prints help or an error and raises `SystemExit`.
#[pyfunction]
pub fn parse_command(words: Vec<OsString>) -> PyResult<(Vec<OsString>, Vec<Flag>)> {
    let words = embedding::parse(after_program_name(words)).map_err(PySystemExit::new_err)?;
    Ok((words.positionals, words.flags))
}

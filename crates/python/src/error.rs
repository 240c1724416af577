//! Turns errors and problems into the classes of `skirmish._errors`.

use pyo3::prelude::*;
use skirmish::{Error, ErrorKind, Problem};

pub fn problems<'py>(py: Python<'py>, problems: &[Problem]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let class = py.import("skirmish._errors")?.getattr("Problem")?;
    let convert = |Problem { message, remedy, file, line, key, .. }: &Problem| {
        class.call1((message, remedy, file, line, key))
    };
    problems.iter().map(convert).collect()
}

pub fn exception(py: Python, error: &Error) -> PyErr {
    let kind = match error.kind() {
        ErrorKind::Input => "input",
        ErrorKind::Battle => "battle",
        ErrorKind::NoValue => "no_value",
        ErrorKind::Unsolvable => "unsolvable",
        // No call writes a file, and a cancelled call raises the exception that cancelled it.
        _ => "other",
    };
    let instance = problems(py, error.problems()).and_then(|problems| {
        py.import("skirmish._errors")?.call_method1("Error", (error.to_string(), kind, problems))
    });
    instance.map_or_else(|failure| failure, PyErr::from_value)
}

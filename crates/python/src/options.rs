//! Reads keyword arguments into `Options`. `_arguments.py` has already checked their types.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use skirmish::{Engine, Options};

/// The options that were given, by their Python names.
#[derive(FromPyObject)]
pub struct Keywords<'py>(Bound<'py, PyDict>);

impl<'py> Keywords<'py> {
    pub fn progress(&self) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.0.get_item("progress")
    }

    pub fn options(&self) -> PyResult<Options> {
        let mut options = Options::new();
        for (name, value) in &self.0 {
            options = match name.extract()? {
                "battles" => options.battles(value.extract()?),
                "seed" => options.seed(value.extract()?),
                "engine" => options.engine(engine(value.extract()?)?),
                "threads" => options.threads(value.extract()?),
                "precision" => options.precision(value.extract()?),
                "where" => options.only_where(value.extract::<String>()?),
                "detail" => options.detail(value.extract()?),
                "false_alarms" => options.false_alarms(value.extract()?),
                "baseline" => options.baseline(value.extract::<PathBuf>()?),
                "guard" => value.extract::<Vec<String>>()?.into_iter().fold(options, Options::guard),
                "tolerance" => options.tolerance(value.extract()?),
                "resolution" => options.resolution(value.extract()?),
                "max_battles" => options.max_battles(value.extract()?),
                "memory" => options.memory(value.extract()?),
                "progress" => options,
                unknown => return Err(PyValueError::new_err(format!("there is no option `{unknown}`"))),
            };
        }
        Ok(options)
    }
}

fn engine(name: &str) -> PyResult<Engine> {
    match name {
        "auto" => Ok(Engine::Auto),
        "native" => Ok(Engine::Native),
        "interpreter" => Ok(Engine::Interpreter),
        unknown => Err(PyValueError::new_err(format!("there is no engine `{unknown}`"))),
    }
}

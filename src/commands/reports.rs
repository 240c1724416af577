//! Decides where a command's reports go.

use std::path::{Path, PathBuf};

use skirmish_analysis::Scenario;
use skirmish_lang::Error;

use crate::report::output::Destination;
use crate::report::tables::Excel;

#[derive(Clone)]
pub struct ReportOptions {
    /// The command line that the reports quote.
    pub command: String,
    /// The folder to write. By default it is one under `reports/` that is named after the input.
    pub folder: Option<PathBuf>,
    pub excel: Option<Excel>,
    pub has_workbook: bool,
}

impl ReportOptions {
    /// Returns where to write. Unless a folder was given, that is `reports/INPUT/WITHIN`.
    pub fn destination(&self, input: &Path, within: impl AsRef<Path>, scenarios: &[Scenario]) -> Destination {
        let default = || {
            let named_after = if input.is_dir() {
                input.canonicalize().unwrap_or_default()
            } else {
                input.with_extension("")
            };
            Path::new("reports")
                .join(named_after.file_name().unwrap_or("scenarios".as_ref()))
                .join(within)
                .components()
                .collect()
        };
        Destination {
            folder: self.folder.clone().unwrap_or_else(default),
            excel: self.excel,
            has_workbook: self.has_workbook,
            inputs: files_read(scenarios),
        }
    }
}

pub fn files_read(scenarios: &[Scenario]) -> Vec<PathBuf> {
    scenarios.iter().flat_map(|scenario| scenario.sources.files.clone()).collect()
}

/// Returns the command line that the reports quote, or an empty string if there are no reports.
pub fn quoted_command(reports: Option<&ReportOptions>) -> String {
    reports.map_or(String::new(), |reports| reports.command.clone())
}

/// A command's result. It is given even if its reports could not be written, so that the battles are not lost.
pub struct Completed<T> {
    pub result: T,
    pub battles: u64,
    /// The folder of the reports, if one was written.
    pub written: Result<Option<PathBuf>, Error>,
}

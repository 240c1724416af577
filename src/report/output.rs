//! Writes a command's folder of reports: its tables, its page and its manifest.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use skirmish_lang::Error;

use crate::report::tables::workbook::{Workbook, catch_write_panic};
use crate::report::tables::{Csv, Excel, Field, Heading, TableName, TableRow};
use crate::store::folder::Folder;
use crate::store::manifest::Manifest;

const PAGE: &str = "report.html";
const WORKBOOK: &str = "report.xlsx";

#[derive(Clone)]
pub struct Destination {
    pub folder: PathBuf,
    pub excel: Option<Excel>,
    pub has_workbook: bool,
    /// The files that were read, none of which may be replaced.
    pub inputs: Vec<PathBuf>,
}

pub struct Output {
    tables: Vec<(TableName, Csv<BufWriter<File>>)>,
    workbook: Option<Workbook>,
    /// This field is last, so that the other fields close their files before the folder removes them.
    pub folder: Folder,
}

impl Output {
    /// Claims the folder and begins each table, so that a folder that cannot be written fails before any work
    /// is done. `others` names any further files that the caller will write.
    pub fn begin(to: &Destination, headings: Vec<Heading>, others: &[&str]) -> Result<Output, Error> {
        let file = |heading: &Heading| format!("{}.csv", heading.name);
        let others = others.iter().copied().chain([PAGE]).chain(to.has_workbook.then_some(WORKBOOK));
        let names: Vec<_> = headings.iter().map(file).chain(others.map(str::to_owned)).collect();
        let mut output = Output {
            tables: Vec::new(),
            workbook: None,
            folder: Folder::claim(&to.folder, &names, &to.inputs)?,
        };
        for heading in &headings {
            let csv =
                output.folder.create(&file(heading)).and_then(|file| Csv::begin(file, heading, to.excel));
            output.tables.push((heading.name, csv.map_err(|error| output.folder.unwritable(error))?));
        }
        let workbook = to
            .has_workbook
            .then(|| catch_write_panic(|| Workbook::begin(headings, &output.folder.scratch())))
            .transpose();
        output.workbook = workbook.map_err(|error| output.folder.unwritable(error))?;
        Ok(output)
    }

    /// Adds a row to a table whose columns are fixed.
    pub fn add_row<R: TableRow>(&mut self, row: R) -> Result<(), Error> {
        self.add(R::TABLE, &[&row.into_fields()])
    }

    /// Adds a row, given as consecutive runs of fields. The table's heading must have been passed to `begin`.
    pub fn add(&mut self, table: TableName, parts: &[&[Field]]) -> Result<(), Error> {
        let at = self.tables.iter().position(|(name, _)| *name == table).expect("it was begun");
        let fields = parts.iter().copied().flatten();
        let in_workbook = self
            .workbook
            .as_mut()
            .map_or(Ok(()), |workbook| catch_write_panic(|| workbook.add(at, fields.clone())));
        in_workbook
            .and_then(|()| self.tables[at].1.add(fields))
            .map_err(|error| self.folder.unwritable(error))
    }

    pub fn finish(self, page: &str, manifest: Manifest) -> Result<(), Error> {
        let Output { tables, workbook, mut folder } = self;
        let write = || {
            tables.into_iter().try_for_each(|(_, csv)| csv.finish())?;
            if let Some(workbook) = workbook {
                let mut file = folder.create(WORKBOOK)?;
                catch_write_panic(|| workbook.finish(&mut file)).and_then(|()| file.flush())?;
            }
            folder.write(PAGE, page.as_bytes())
        };
        write().map_err(|error| folder.unwritable(error))?;
        folder.commit(manifest)
    }
}

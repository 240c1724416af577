//! `schema --out`: writes the scenario format's JSON Schema to a file.

use std::path::Path;

use skirmish_lang::Error;

use crate::report::schema;
use crate::store::file;

pub fn write(path: &Path) -> Result<(), Error> {
    let cannot_write = |cause: String| {
        Error::output(format!("cannot write {}: {cause}", path.display()), "choose another file")
    };
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        return Err(cannot_write("the schema is JSON, and would replace a scenario".into()));
    }
    let parent = path.with_file_name("");
    std::fs::create_dir_all(parent)
        .and_then(|()| file::replace(path, schema::document().as_bytes()))
        .map_err(|error| cannot_write(error.to_string()))
}

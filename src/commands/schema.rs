//! `schema --out`: writes the format's JSON Schema to a file.

use std::path::Path;

use skirmish_lang::Error;

use crate::report::schema;
use crate::store::file;

pub fn write(path: &Path) -> Result<(), Error> {
    let refusal = |cause: String| {
        Error::output(format!("cannot write {}: {cause}", path.display()), "choose another file")
    };
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) {
        return Err(refusal("the schema is JSON, and would replace a scenario".into()));
    }
    std::fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| file::replace(path, schema::document().as_bytes()))
        .map_err(|error| refusal(error.to_string()))
}

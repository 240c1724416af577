//! Builds all of `scenarios/` into the binary, so that each shipped scenario is a template of `skirmish init`.

use std::io;
use std::path::Path;

/// Appends the path of each file under `scenarios/PREFIX`. The paths are relative to `scenarios/`, and use
/// `/`.
fn list_files(prefix: &str, paths: &mut Vec<String>) -> io::Result<()> {
    for entry in Path::new("scenarios").join(prefix).read_dir()? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        // Editors and spreadsheets leave companions beside a file, and a run leaves its reports.
        if name.starts_with(['.', '~']) || name == "reports" {
            continue;
        } else if entry.path().is_dir() {
            list_files(&format!("{prefix}{name}/"), paths)?;
        } else if [".toml", ".csv", ".xlsx"].iter().any(|ending| name.ends_with(ending)) {
            paths.push(format!("{prefix}{name}"));
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=scenarios");
    let mut paths = Vec::new();
    list_files("", &mut paths)?;
    paths.sort();
    let entry = |path: &String| {
        format!(
            "({path:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/scenarios/\", {path:?}))),\n"
        )
    };
    let folder = std::env::var_os("OUT_DIR").ok_or(io::Error::other("cargo sets OUT_DIR"))?;
    let entries: String = paths.iter().map(entry).collect();
    std::fs::write(Path::new(&folder).join("shipped.rs"), format!("&[\n{entries}]"))
}

//! Writes the files of `init`. Either all are written or none is, and nothing is ever replaced.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use skirmish_lang::Error;

/// Writes the files, and returns those that were new. The first must not exist yet. Any other may exist
/// already, if it has the same contents.
pub fn write(files: &[(PathBuf, Vec<u8>)]) -> Result<Vec<&Path>, Error> {
    let mut missing = Vec::new();
    for (at, (path, contents)) in files.iter().enumerate() {
        let (cause, remedy) = match path.symlink_metadata() {
            _ if path.is_dir() || path.file_name().is_none() => ("is a folder", "name a new file"),
            _ if at > 0 && *path == files[0].0 => {
                ("is a file that the template needs", "choose another name")
            }
            Err(_) => {
                missing.push((path.as_path(), contents));
                continue;
            }
            Ok(_) if at == 0 => ("is already there", "choose another name, or remove it first"),
            Ok(_) if has_contents(path, contents) => continue,
            Ok(_) => ("is already there, and differs from the template's", "start in another folder"),
        };
        return Err(Error::output(format!("{} {cause}, so nothing was written", path.display()), remedy));
    }
    let mut created = Vec::new();
    for (path, contents) in &missing {
        if let Err(error) = create(path, contents, &mut created) {
            created.iter().rev().for_each(|path| _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path)));
            let message = format!("cannot write {}, so nothing was written: {error}", path.display());
            return Err(Error::output(message, "name a file in a folder that you can write to"));
        }
    }
    Ok(missing.into_iter().map(|(path, _)| path).collect())
}

/// Compares without carriage returns, since git may have changed the file's line ends.
fn has_contents(path: &Path, contents: &[u8]) -> bool {
    let plain = |bytes: &[u8]| Vec::from_iter(bytes.iter().copied().filter(|byte| *byte != b'\r'));
    path.is_file() && fs::read(path).is_ok_and(|existing| plain(&existing) == plain(contents))
}

/// Creates a file and its folders. Each is added to `created` at once, so that the caller can undo a failure.
fn create<'a>(path: &'a Path, contents: &[u8], created: &mut Vec<&'a Path>) -> io::Result<()> {
    let folders: Vec<_> = path.ancestors().skip(1).filter(|folder| folder.file_name().is_some()).collect();
    for folder in folders.into_iter().rev().filter(|folder| !folder.is_dir()) {
        fs::create_dir(folder)?;
        created.push(folder);
    }
    let mut file = File::create_new(path)?;
    created.push(path);
    file.write_all(contents)
}

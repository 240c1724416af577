//! The files of `init`: all are written or none is, and nothing is ever replaced.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use skirmish_lang::Error;

/// The first file must be new. Any other may be there already, with the same contents. Gives those written.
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
    let mut made = Vec::new();
    for (path, contents) in &missing {
        if let Err(error) = create(path, contents, &mut made) {
            made.iter().rev().for_each(|path| _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path)));
            let message = format!("cannot write {}, so nothing was written: {error}", path.display());
            return Err(Error::output(message, "name a file in a folder that you can write to"));
        }
    }
    Ok(missing.into_iter().map(|(path, _)| path).collect())
}

/// Git may have changed its line ends.
fn has_contents(path: &Path, contents: &[u8]) -> bool {
    let plain = |bytes: &[u8]| Vec::from_iter(bytes.iter().copied().filter(|byte| *byte != b'\r'));
    path.is_file() && fs::read(path).is_ok_and(|there| plain(&there) == plain(contents))
}

/// Adds each folder and file to `made` as soon as it is there.
fn create<'a>(path: &'a Path, contents: &[u8], made: &mut Vec<&'a Path>) -> io::Result<()> {
    let folders: Vec<_> = path.ancestors().skip(1).filter(|folder| folder.file_name().is_some()).collect();
    for folder in folders.into_iter().rev().filter(|folder| !folder.is_dir()) {
        fs::create_dir(folder)?;
        made.push(folder);
    }
    let mut file = File::create_new(path)?;
    made.push(path);
    file.write_all(contents)
}

//! The only way in which a scenario's files are read.

use std::io;
use std::path::{Path, PathBuf};

pub trait Files: Sync {
    /// Reads a file, or only its first `most` bytes if it is longer.
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>>;

    /// Gives the same path for every spelling of one file's path, and `None` if there is no such file.
    fn canonical(&self, path: &Path) -> Option<PathBuf>;
}

/// Has no files, so that a scenario cannot include or read anything.
pub struct NoFiles;

impl Files for NoFiles {
    fn read(&self, _: &Path, _: u64) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn canonical(&self, _: &Path) -> Option<PathBuf> {
        None
    }
}

/// Gives `text` as the contents of `path`, and takes all other files from `others`.
pub struct WithText<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    pub others: &'a dyn Files,
}

impl Files for WithText<'_> {
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>> {
        if path != self.path {
            return self.others.read(path, most);
        }
        Ok(self.text.bytes().take(most as usize).collect())
    }

    fn canonical(&self, path: &Path) -> Option<PathBuf> {
        if path == self.path { Some(path.to_owned()) } else { self.others.canonical(path) }
    }
}

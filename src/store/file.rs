//! Replacing a single file, so that it is either whole or as it was.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

pub fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::FileTooLarge | ErrorKind::QuotaExceeded)
}

/// Such as `/dev/stdout`, or a pipe.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|own| path.starts_with(own))
        || path.metadata().is_ok_and(|there| !there.is_file() && !there.is_dir())
}

/// An empty file beside the real one, with its permissions, and the real one's path.
fn stand_in(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    // A temporary file would otherwise be its owner's alone.
    let file = tempfile::Builder::new().make_in(real.with_file_name(""), |name| File::create_new(name))?;
    if real.exists() {
        file.as_file()
            .set_permissions(File::options().append(true).open(&real)?.metadata()?.permissions())?;
    }
    Ok((file, real))
}

/// Fails if `replace` would, as far as that can be told beforehand.
pub fn try_replacing(path: &Path) -> io::Result<()> {
    if is_stream(path) { Ok(()) } else { stand_in(path).map(drop) }
}

pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    if is_stream(path) {
        return File::options().append(true).open(path)?.write_all(contents);
    }
    let (mut file, real) = stand_in(path)?;
    file.as_file_mut().write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(real).map(drop).map_err(io::Error::from)
}

//! Replaces a single file atomically, so that it is either complete or as it was.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

pub fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::FileTooLarge | ErrorKind::QuotaExceeded)
}

/// Returns whether the path is a stream, such as `/dev/stdout` or a pipe, which can only be appended to.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream))
        || path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Creates an empty temporary file beside the real one, with the same permissions. Also returns the real
/// file's path, with any links resolved.
fn temporary_beside(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    // The file is created by hand, since by default only its owner could read a temporary file.
    let file = tempfile::Builder::new().make_in(real.with_file_name(""), |name| File::create_new(name))?;
    if real.exists() {
        file.as_file()
            .set_permissions(File::options().append(true).open(&real)?.metadata()?.permissions())?;
    }
    Ok((file, real))
}

/// Fails if `replace` would, as far as that can be told beforehand.
pub fn try_replacing(path: &Path) -> io::Result<()> {
    if is_stream(path) { Ok(()) } else { temporary_beside(path).map(drop) }
}

pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    if is_stream(path) {
        return File::options().append(true).open(path)?.write_all(contents);
    }
    let (mut file, real) = temporary_beside(path)?;
    file.as_file_mut().write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(real).map(drop).map_err(io::Error::from)
}

//! Waits for a file to be saved, for `run --watch`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use skirmish_lang::Error;

use crate::commands::inputs;

/// A save can be several writes and renames, so the files must stay as they are for this long.
const SETTLING_TIME: Duration = Duration::from_millis(150);

/// A file's modification time and length, or `None` if the file is missing.
type FileVersion = Option<(SystemTime, u64)>;

/// Finds saved files by polling. The system's own notifications are tied to a folder, and stop for good when
/// that folder is removed and made again, as a change of branch does.
pub struct Watcher {
    /// The folders in which every scenario file is watched, even one that is added later.
    folders: Vec<PathBuf>,
    files: BTreeMap<PathBuf, FileVersion>,
    last_poll: SystemTime,
}

fn file_version(file: &Path) -> FileVersion {
    let metadata = file.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Watcher {
    pub fn new(given: &[PathBuf]) -> Result<Watcher, Error> {
        if let Some((path, error)) = given.iter().find_map(|path| Some((path, path.metadata().err()?))) {
            let message = format!("cannot watch the files: {}: {error}", path.display());
            return Err(Error::general(message, "check the path, or run without --watch"));
        }
        let (folders, files): (_, Vec<_>) = given.iter().cloned().partition(|path| path.is_dir());
        let files = files.into_iter().map(|file| (file, None)).collect();
        let mut watcher = Watcher { folders, files, last_poll: SystemTime::now() };
        watcher.poll();
        Ok(watcher)
    }

    /// Watches files that have just been read. One that was written since the last poll counts as changed,
    /// since it may have been read before the write ended.
    pub fn add<'a>(&mut self, files: impl IntoIterator<Item = &'a PathBuf>) {
        let since = self.last_poll..=SystemTime::now();
        for file in files {
            self.files
                .entry(file.clone())
                .or_insert_with(|| file_version(file).filter(|(time, _)| !since.contains(time)));
        }
    }

    /// Returns a file that has changed since the last poll, if there is one.
    fn poll(&mut self) -> Option<PathBuf> {
        self.last_poll = SystemTime::now();
        for file in self.folders.iter().filter_map(|folder| inputs::files_in(folder).ok()).flatten() {
            self.files.entry(file).or_default();
        }
        let mut changed = None;
        for (file, earlier) in self.files.iter_mut().filter(|(file, _)| !file.is_dir()) {
            if std::mem::replace(earlier, file_version(file)) != *earlier {
                changed.get_or_insert(file.clone());
            }
        }
        changed
    }

    /// Blocks until a file is saved and the writes have settled, and returns that file's name.
    pub fn wait(&mut self) -> PathBuf {
        let mut saved = None;
        loop {
            std::thread::sleep(SETTLING_TIME);
            match (self.poll(), &saved) {
                (Some(file), _) => _ = saved.get_or_insert(file),
                (None, Some(file)) => return file.file_name().map_or(file.clone(), PathBuf::from),
                (None, None) => {}
            }
        }
    }
}

//! Waiting for a file to be saved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use skirmish_lang::Error;

use crate::commands::inputs;

/// A save can be several writes and renames, so the files must stay as they are for this long.
const SETTLING: Duration = Duration::from_millis(150);

/// When a file was written, and its length. Nothing if it is missing.
type Stamp = Option<(SystemTime, u64)>;

/// It looks at the files again and again. The system's own notices are tied to a folder, and end for good
/// when that is removed and made again, as a change of branch does.
pub struct Watcher {
    /// Those in which any scenario counts, even a new one.
    folders: Vec<PathBuf>,
    files: BTreeMap<PathBuf, Stamp>,
    last_look: SystemTime,
}

fn stamp(file: &Path) -> Stamp {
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
        let mut watcher = Watcher { folders, files, last_look: SystemTime::now() };
        watcher.look();
        Ok(watcher)
    }

    /// Those that have just been read. One that was written since the last look may have been read too soon.
    pub fn add<'a>(&mut self, files: impl IntoIterator<Item = &'a PathBuf>) {
        let since = self.last_look..=SystemTime::now();
        for file in files {
            self.files
                .entry(file.clone())
                .or_insert_with(|| stamp(file).filter(|(time, _)| !since.contains(time)));
        }
    }

    /// Gives a file that has changed since the last look.
    fn look(&mut self) -> Option<PathBuf> {
        self.last_look = SystemTime::now();
        for file in self.folders.iter().filter_map(|folder| inputs::files_in(folder).ok()).flatten() {
            self.files.entry(file).or_default();
        }
        let mut changed = None;
        for (file, earlier) in self.files.iter_mut().filter(|(file, _)| !file.is_dir()) {
            if std::mem::replace(earlier, stamp(file)) != *earlier {
                changed.get_or_insert(file.clone());
            }
        }
        changed
    }

    /// Gives the name of a file that was saved.
    pub fn wait(&mut self) -> PathBuf {
        let mut saved = None;
        loop {
            std::thread::sleep(SETTLING);
            match (self.look(), &saved) {
                (Some(file), _) => _ = saved.get_or_insert(file),
                (None, Some(file)) => return file.file_name().map_or(file.clone(), PathBuf::from),
                (None, None) => {}
            }
        }
    }
}

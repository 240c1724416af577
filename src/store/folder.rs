//! A folder of reports, which is either replaced or left as it was.
//!
//! Files are written aside, in `WORK/new`. Then the old ones are moved to `WORK/old`, the manifest first, and
//! the new ones take their places, the manifest last. A move that fails undoes the others, and whoever next
//! claims the folder finishes the moves of a process that was killed. A claim moves each file to `WORK/tried`
//! and back, to find one that cannot be replaced before any work is done.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use skirmish_lang::Error;

use super::manifest::{self, Manifest, checksum};

const WORK: &str = ".skirmish-work";
/// A virus scanner or a program that syncs a folder holds a new file for a moment.
const PAUSES_IN_MILLISECONDS: [u64; 6] = [20, 50, 100, 200, 400, 800];
const CLOSE_FILE_REMEDY: &str = "close it in any program that has it open";

/// The folders that are claimed. No file is made or moved while another thread holds this.
static CLAIMS: Mutex<Vec<Claim>> = Mutex::new(Vec::new());

struct Claim {
    work: PathBuf,
    lock: File,
    /// The folders that were created for the claim, innermost first. Each is removed again if it is left
    /// empty.
    created: Vec<PathBuf>,
}

impl Claim {
    /// Removes the working files and unlocks the folder. Whatever cannot be removed now is removed by the
    /// next claim.
    fn release(self) {
        let _ = fs::remove_dir_all(&self.work);
        drop(self.lock);
        let _ = self.created.iter().try_for_each(fs::remove_dir);
    }
}

fn claims() -> MutexGuard<'static, Vec<Claim>> {
    CLAIMS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Releases every claim, leaving each folder as it was, and blocks all writing while the returned guard
/// lives. Call it before ending the process early.
pub fn abandon_all() -> impl Sized {
    let mut claims = claims();
    claims.drain(..).for_each(Claim::release);
    claims
}

fn lock(work: &Path) -> io::Result<File> {
    let busy = || io::Error::other("another skirmish is writing there");
    fs::create_dir_all(work)?;
    let path = work.join("lock");
    let token = format!("{}\n", std::process::id());
    let file = File::options().create(true).read(true).append(true).open(&path)?;
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => return Err(busy()),
        // Some network drives have no locks.
        Err(fs::TryLockError::Error(_)) => return Ok(file),
        Ok(()) => {}
    }
    // The last owner may have removed the file between our opening and locking it. The one that is there
    // now is ours only if it grows by what we write.
    let length = file.metadata()?.len();
    (&file).write_all(token.as_bytes())?;
    let is_ours = fs::metadata(&path).is_ok_and(|metadata| metadata.len() == length + token.len() as u64);
    if is_ours { Ok(file) } else { Err(busy()) }
}

/// Renames a file, and tries again after each pause if that fails.
fn rename_with_retries(from: &Path, to: &Path) -> io::Result<()> {
    let mut pauses = PAUSES_IN_MILLISECONDS.into_iter();
    loop {
        match (fs::rename(from, to), pauses.next()) {
            (Err(error), Some(pause)) if error.kind() != io::ErrorKind::NotFound => {
                std::thread::sleep(Duration::from_millis(pause))
            }
            (result, _) => return result,
        }
    }
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    folder.read_dir()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

/// Guesses from its first bytes whether we wrote a file. This serves a folder whose manifest is lost or
/// damaged.
fn looks_like_a_report(file: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(file).and_then(|file| file.take(400).read_to_end(&mut start));
    let start = encoding_rs::UTF_8.decode(&start).0;
    ["scenario,", "scenario;", "figure,a,b,", "figure;a;b;", "{\n  \"format\":", "{\r\n  \"format\":"]
        .iter()
        .any(|mark| start.starts_with(mark))
        || start.contains("content=\"skirmish")
        || start.contains(" heading {\"format\":")
}

pub struct Folder {
    pub path: PathBuf,
    earlier: Option<Manifest>,
    written: Vec<String>,
}

impl Folder {
    /// Finds out whether these files can be written, and keeps other runs out. `inputs` are never replaced.
    pub fn claim(path: &Path, names: &[String], inputs: &[PathBuf]) -> Result<Folder, Error> {
        let mut folder = Folder { path: path.to_owned(), earlier: None, written: Vec::new() };
        folder.lock_and_recover().map_err(|error| folder.unwritable(error))?;
        folder.earlier = Manifest::read(path, "").ok();
        let inputs: Vec<_> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
        let has_reports = names.iter().any(|name| looks_like_a_report(&path.join(name)));
        for name in names.iter().map(String::as_str).chain([manifest::FILE]) {
            let file = path.join(name);
            let is_ours = match &folder.earlier {
                Some(earlier) => earlier.files.contains_key(name) || name == manifest::FILE,
                None => looks_like_a_report(&file) || name == manifest::FILE && has_reports,
            };
            let cause = match file.canonicalize() {
                Ok(file) if file.is_dir() => "is a folder",
                Ok(file) if inputs.contains(&file) => "is read by the scenario",
                Ok(_) if !is_ours => "is not a report of ours, and would be replaced",
                _ => continue,
            };
            return Err(folder.unwritable(io::Error::other(format!("{name} {cause}"))));
        }
        let earlier = folder.earlier.iter().flat_map(|earlier| earlier.files.keys());
        let stale = earlier.filter(|name| !names.contains(name) && folder.is_as_written(name));
        let mut leaving = names.iter().chain(stale).map(String::as_str).chain([manifest::FILE]);
        leaving.try_for_each(|name| folder.try_moving(name))?;
        drop(leaving);
        Ok(folder)
    }

    /// Returns whether the earlier run wrote this file, and nobody has changed it since.
    fn is_as_written(&self, name: &str) -> bool {
        let is_plain = Path::new(name).file_name().is_some_and(|file_name| file_name == name);
        is_plain && self.earlier.as_ref().is_some_and(|earlier| earlier.verify(&self.path, name, "").is_ok())
    }

    fn try_moving(&self, name: &str) -> Result<(), Error> {
        let _claims = claims();
        let file = self.path.join(name);
        let aside = self.work("tried").join(name);
        match rename_with_retries(&file, &aside).and_then(|()| rename_with_retries(&aside, &file)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::output(
                format!("cannot replace {}, so nothing was played: {error}", file.display()),
                format!("{CLOSE_FILE_REMEDY}, or choose another folder with --out"),
            )),
            _ => Ok(()),
        }
    }

    /// Locks the folder, and finishes or clears whatever a killed process left in it.
    fn lock_and_recover(&self) -> io::Result<()> {
        let mut claims = claims();
        let work = self.path.join(WORK);
        let is_missing = |path: &&Path| !path.as_os_str().is_empty() && path.symlink_metadata().is_err();
        let created: Vec<_> = self.path.ancestors().take_while(is_missing).map(Path::to_owned).collect();
        if let Some(file) =
            self.path.ancestors().nth(created.len()).filter(|path| path.exists() && !path.is_dir())
        {
            return Err(io::Error::other(format!("{} is not a folder", file.display())));
        }
        let lock = lock(&work).inspect_err(|_| created.iter().for_each(|path| _ = fs::remove_dir(path)))?;
        claims.push(Claim { work, lock, created });
        let [new, old, tried] = ["new", "old", "tried"].map(|part| self.work(part));
        fs::create_dir_all(&tried)?;
        names_in(&tried)?.iter().try_for_each(|name| fs::rename(tried.join(name), self.path.join(name)))?;
        if old.exists() && new.join(manifest::FILE).exists() {
            self.remove_stale_after_a_kill(&old, &new);
            let mut names = names_in(&new)?;
            names.sort_by_key(|name| name == manifest::FILE);
            names.iter().try_for_each(|name| fs::rename(new.join(name), self.path.join(name)))?;
        }
        [&old, &new].into_iter().filter(|part| part.exists()).try_for_each(fs::remove_dir_all)?;
        fs::create_dir(new)
    }

    /// Removes the earlier run's unchanged files that the killed run did not write. One that cannot be
    /// removed is left, as a user's own file would be.
    fn remove_stale_after_a_kill(&self, old: &Path, new: &Path) {
        let earlier = Manifest::read(old, "").or_else(|_| Manifest::read(&self.path, ""));
        let (Ok(earlier), Ok(later), Ok(present)) = (earlier, Manifest::read(new, ""), names_in(&self.path))
        else {
            return;
        };
        let is_stale =
            |name: &&String| !later.files.contains_key(*name) && earlier.verify(&self.path, name, "").is_ok();
        present.iter().filter(is_stale).for_each(|name| _ = fs::remove_file(self.path.join(name)));
    }

    fn work(&self, part: &str) -> PathBuf {
        self.path.join(WORK).join(part)
    }

    /// Returns a folder for temporary files, which is removed when the claim is released.
    pub fn scratch(&self) -> PathBuf {
        self.path.join(WORK)
    }

    pub fn unwritable(&self, error: io::Error) -> Error {
        let remedy = match crate::store::file::is_full(&error) {
            true => "make room on the disk, or choose another folder with --out",
            false => "choose another folder with --out",
        };
        Error::output(format!("cannot write the reports to {}: {error}", self.path.display()), remedy)
    }

    /// Creates a file that `commit` will move into place. The caller must flush it before then.
    pub fn create(&mut self, name: &str) -> io::Result<BufWriter<File>> {
        let _claims = claims();
        self.written.push(name.to_owned());
        Ok(BufWriter::with_capacity(1 << 16, File::create(self.work("new").join(name))?))
    }

    pub fn write(&mut self, name: &str, contents: &[u8]) -> io::Result<()> {
        let mut file = self.create(name)?;
        file.write_all(contents).and_then(|()| file.flush())
    }

    /// Moves the new files into place. A file that only the earlier run wrote is removed, unless someone has
    /// changed it.
    pub fn commit(mut self, mut manifest: Manifest) -> Result<(), Error> {
        let [new, old] = ["new", "old"].map(|part| self.work(part));
        let mut write_manifest = || {
            for name in &self.written {
                manifest.files.insert(name.clone(), checksum(File::open(new.join(name))?)?);
            }
            self.write(manifest::FILE, (serde_json::to_string_pretty(&manifest)? + "\n").as_bytes())
        };
        write_manifest().map_err(|error| self.unwritable(error))?;
        let present = names_in(&self.path).map_err(|error| self.unwritable(error))?;
        let is_stale = |name: &&String| !self.written.contains(name) && self.is_as_written(name);
        let leaving = self
            .written
            .iter()
            .rev()
            .filter(|name| present.contains(name))
            .chain(present.iter().filter(is_stale));
        let moves: Vec<_> = leaving
            .map(|name| (name, &self.path, &old))
            .chain(self.written.iter().map(|name| (name, &new, &self.path)))
            .collect();
        let _claims = claims();
        fs::create_dir(&old).map_err(|error| self.unwritable(error))?;
        for (done, (name, from, to)) in moves.iter().enumerate() {
            if let Err(error) = rename_with_retries(&from.join(name), &to.join(name)) {
                moves[..done]
                    .iter()
                    .rev()
                    .for_each(|(name, from, to)| _ = rename_with_retries(&to.join(name), &from.join(name)));
                let message = format!(
                    "cannot replace {}, so the earlier reports are left as they were: {error}",
                    self.path.join(name).display()
                );
                let remedy = self.keep(&new).map_or(format!("{CLOSE_FILE_REMEDY}, and run again"), |kept| {
                    format!(
                        "the new reports are in {}; before the next run, {CLOSE_FILE_REMEDY}",
                        kept.display()
                    )
                });
                return Err(Error::output(message, remedy));
            }
        }
        Ok(())
    }

    /// Moves reports that cannot be put in place into a folder of their own, and returns that folder.
    fn keep(&self, reports: &Path) -> Option<PathBuf> {
        let mut places = (1..).map(|count| self.path.join(format!("unplaced-{count}")));
        let free = places.find(|place| place.symlink_metadata().is_err())?;
        rename_with_retries(reports, &free).ok().map(|()| free)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        claims().extract_if(.., |claim| claim.work == self.scratch()).for_each(Claim::release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replace(path: &Path, names: [&str; 3], text: &str) -> Result<(), Error> {
        let manifest =
            r#"{"format":1,"release":"","command":"","seed":1,"overrides":[],"files":{},"scenarios":[]}"#;
        let mut folder = Folder::claim(path, &names.map(str::to_owned), &[])?;
        names.iter().for_each(|name| folder.write(name, text.as_bytes()).unwrap());
        folder.commit(serde_json::from_str(manifest).unwrap())
    }

    #[test]
    fn a_move_that_fails_undoes_the_others() {
        let folder = tempfile::tempdir().unwrap();
        let read = || ["a", "b", "c", manifest::FILE].map(|name| fs::read(folder.path().join(name)).unwrap());
        assert!(replace(folder.path(), ["a", "b", "c"], "earlier").is_ok());
        let earlier = read();
        // Unix moves a file that is held open, but no system moves one twice.
        let error = replace(folder.path(), ["a", "a", "b"], "later").err().unwrap();
        assert!(error.problems[0].message.contains("the earlier reports are left as they were"));
        assert_eq!((read(), names_in(folder.path()).unwrap().len()), (earlier, 5));
        assert_eq!(fs::read(folder.path().join("unplaced-1/b")).unwrap(), b"later");
    }
}

//! The command as its users run it.

mod api;
mod bad_input;
mod baselines;
mod campaigns;
mod cases;
mod check;
mod compare;
mod damage;
mod dice;
mod docs;
mod encounters;
mod explain;
mod fixtures;
mod folder;
mod guard;
mod intervals;
mod labels;
mod limits;
mod matchups;
mod messages;
mod overrides;
mod play;
mod rebuilds;
mod replay;
mod run;
mod running;
mod shards;
mod sheets;
mod show;
mod solve;
mod spread;
mod starting;
mod sweep;
mod tables;
mod terminal;
mod tune;
mod validate;
mod watch;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

const ENGINES: &[&str] = if cfg!(feature = "native") { &["interpreter", "native"] } else { &["interpreter"] };

/// Two units, `knight` and `goblin`, to be completed with `moves.slash`.
const TEAMS: &str = r#"teams = [{ name = "heroes", units = ["knight"] }, { name = "monsters", units = ["goblin"] }]
units.knight = { hp = 30, moves = ["slash"] }
units.goblin = { hp = 24, moves = ["slash"] }
"#;

fn project(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path).display().to_string()
}

fn toml_files(folder: &str) -> Vec<String> {
    let paths = Path::new(&project(folder))
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path().display().to_string());
    let files: Vec<_> = paths.filter(|path| path.ends_with(".toml")).collect();
    assert!(!files.is_empty());
    files
}

struct Finished {
    status: i32,
    out: String,
    err: String,
}

impl Finished {
    fn of(command: &mut Command) -> Finished {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Finished { status: output.status.code().unwrap_or(-1), out, err }
    }

    #[track_caller]
    fn with_status(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        self
    }

    /// Those of which `check` had some figure to test.
    fn scenarios_checked(&self) -> usize {
        let is_verdict = |line: &&str| line.starts_with("ok ") || line.starts_with("undecided ");
        self.out.lines().filter(is_verdict).filter(|line| !line.contains("nothing to check")).count()
    }

    /// On either stream, however the lines are wrapped.
    #[track_caller]
    fn saying(self, words: &str) -> Self {
        let all = format!("{}{}", self.out, self.err);
        assert!(
            Vec::from_iter(all.split_whitespace()).join(" ").contains(words),
            "`{words}` is not in:\n{all}"
        );
        self
    }

    #[track_caller]
    fn assert_refused(self, words: &str) {
        let err = self.with_status(2).err;
        assert!(err.contains(words), "`{words}` is not in:\n{err}");
    }
}

/// An empty folder to work in.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Desk {
        Desk(tempfile::tempdir().unwrap())
    }

    /// With `fight.toml`: `TEAMS` and then `rest`.
    fn with_fight(rest: &str) -> Desk {
        let desk = Desk::new();
        desk.write("fight.toml", format!("{TEAMS}{rest}\n"));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skirmish"));
        command.current_dir(self.0.path()).args(arguments).env_remove("CLICOLOR_FORCE");
        command
    }

    fn skirmish(&self, arguments: &[&str]) -> Finished {
        Finished::of(&mut self.command(arguments))
    }

    /// For arguments with no spaces in them.
    fn line(&self, line: &str) -> Finished {
        self.skirmish(&line.split(' ').collect::<Vec<_>>())
    }

    #[track_caller]
    fn done(&self, line: &str) -> Finished {
        self.line(line).with_status(0)
    }

    #[track_caller]
    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "`{from}` is not in {name}");
        self.write(name, text.replace(from, to));
    }

    fn manifest(&self, folder: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(&format!("{folder}/manifest.json"))).unwrap()
    }

    /// Changes a report and its checksum, as if it had been written so.
    fn rewrite(&self, folder: &str, name: &str, text: &str) {
        let mut manifest = self.manifest(folder);
        manifest["files"][name] = format!("{:08x}", crc32fast::hash(text.as_bytes())).into();
        self.write(&format!("{folder}/{name}"), text);
        self.write(&format!("{folder}/manifest.json"), format!("{manifest:#}"));
    }

    /// Everything in a folder, by name. A folder in it has no bytes.
    fn bytes(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = self.path(folder).read_dir().unwrap().map(Result::unwrap);
        entries
            .map(|own| {
                (own.file_name().into_string().unwrap(), std::fs::read(own.path()).unwrap_or_default())
            })
            .collect()
    }

    #[track_caller]
    fn assert_alike(&self, first: &str, second: &str) {
        let (a, b) = (self.bytes(first), self.bytes(second));
        let differing: Vec<_> =
            a.keys().chain(b.keys()).filter(|name| a.get(*name) != b.get(*name)).collect();
        assert!(!a.is_empty() && differing.is_empty(), "{first} and {second} differ in {differing:?}");
    }

    /// The header too.
    fn rows(&self, report: &str) -> Vec<Vec<String>> {
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_path(self.path(report)).unwrap();
        reader.deserialize().map(Result::unwrap).collect()
    }

    #[track_caller]
    fn column(&self, report: &str, name: &str) -> Vec<String> {
        let rows = self.rows(report);
        let at = rows[0].iter().position(|own| own == name).unwrap();
        rows[1..].iter().map(|row| row[at].clone()).collect()
    }

    /// Everything in a folder, by name.
    fn files(&self, folder: &str) -> BTreeMap<String, String> {
        let entries = self.path(folder).read_dir().unwrap().map(Result::unwrap);
        entries
            .map(|entry| {
                (entry.file_name().into_string().unwrap(), std::fs::read_to_string(entry.path()).unwrap())
            })
            .collect()
    }

    /// A cell of the row whose keys, after `scenario`, are these.
    fn cell(&self, report: &str, keys: &[&str], column: &str) -> String {
        let mut reader = csv::Reader::from_path(self.path(report)).unwrap();
        let at = reader.headers().unwrap().iter().position(|name| name == column).unwrap();
        reader
            .records()
            .map(Result::unwrap)
            .find(|row| row.iter().skip(1).take(keys.len()).eq(keys.iter().copied()))
            .unwrap()[at]
            .to_owned()
    }

    fn number(&self, report: &str, keys: &[&str], column: &str) -> f64 {
        self.cell(report, keys, column).parse().unwrap()
    }
}

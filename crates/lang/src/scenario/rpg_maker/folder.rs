//! Finds and reads the files of a project.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use skirmish_base::limits;
use skirmish_base::number::grouped;

use super::data::{Map, MapInfo, Plugin, Project, Records};
use crate::Files;
use crate::diagnostic::{Diagnostic, Site};
use crate::scenario::sources::{Sources, decoded};

/// A plugin whose source names none of these cannot change how a battle goes.
const BATTLE_CLASSES: [&str; 9] = [
    "BattleManager",
    "Game_Action",
    "Game_Battler",
    "Game_Actor",
    "Game_Enemy",
    "Game_Unit",
    "Game_Troop",
    "maxBattleMembers",
    "$data",
];

/// A project's folder, from which files are read.
pub struct Folder<'a> {
    files: &'a dyn Files,
    /// Every path that is asked for is added to its list, so that `--watch` sees it.
    sources: &'a mut Sources,
    data: PathBuf,
    /// Where the project is named, if that is in a file.
    named_at: Option<&'a Site>,
}

/// Returns the folder that has `System.json`. `project` may also be the file that the editor opens, or `data/` itself.
pub fn data_folder(files: &dyn Files, project: &Path) -> Option<PathBuf> {
    let is_project_file =
        project.extension().is_some_and(|ending| ending == "rpgproject" || ending == "rmmzproject");
    let folder = if is_project_file { project.with_file_name("") } else { project.to_owned() };
    let candidates = [folder.join("data"), folder.join("www").join("data"), folder];
    let has = |data: &Path, file| files.canonical(&data.join(file)).is_some();
    candidates.into_iter().find(|data| has(data, "System.json") || has(data, "Troops.json"))
}

impl<'a> Folder<'a> {
    pub fn open(
        files: &'a dyn Files,
        sources: &'a mut Sources,
        project: &Path,
        named_at: Option<&'a Site>,
    ) -> Result<Self, Diagnostic> {
        let Some(data) = data_folder(files, project) else {
            sources.files.push(project.join("data").join("System.json"));
            let message = match files.canonical(project) {
                Some(_) => {
                    format!("{} is no RPG Maker project: it has no data/System.json", project.display())
                }
                None => format!("{} is no RPG Maker project: there is no such folder", project.display()),
            };
            let remedy = "name the folder of an MV or MZ project, which has Game.rpgproject or game.rmmzproject. \
                Older versions of RPG Maker cannot be read";
            return Err(Diagnostic { site: named_at.cloned(), ..Diagnostic::general(message, remedy) });
        };
        Ok(Folder { files, sources, data, named_at })
    }

    fn refusal(&self, path: &Path, cause: String, remedy: &str) -> Diagnostic {
        let message = format!("cannot read {}: {cause}", path.display());
        Diagnostic { site: self.named_at.cloned(), ..Diagnostic::general(message, remedy) }
    }

    fn text(&mut self, path: &Path) -> Result<String, Diagnostic> {
        self.sources.files.push(path.to_owned());
        let remedy = "open the project in RPG Maker and save it, or restore the file from a backup";
        let bytes = self.files.read(path, limits::PROJECT_FILE_BYTES + 1);
        let bytes = bytes.map_err(|error| self.refusal(path, error.to_string(), remedy))?;
        if bytes.len() as u64 > limits::PROJECT_FILE_BYTES {
            let cause =
                format!("it is larger than the limit of {} bytes", grouped(limits::PROJECT_FILE_BYTES));
            return Err(self.refusal(path, cause, "lower the number of records in the editor"));
        }
        decoded(&bytes).map_err(|cause| self.refusal(path, cause, remedy))
    }

    fn parsed<T: DeserializeOwned>(&self, path: &Path, text: &str) -> Result<T, Diagnostic> {
        let remedy = "restore the file from a backup. If the game was deployed with its data compressed or encrypted, \
            name the editor's own project";
        serde_json::from_str(text)
            .map_err(|error| self.refusal(path, format!("it is damaged: {error}"), remedy))
    }

    fn json<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, Diagnostic> {
        let path = self.data.join(format!("{name}.json"));
        let text = self.text(&path)?;
        self.parsed(&path, &text)
    }

    pub fn project(&mut self) -> Result<Project, Diagnostic> {
        Ok(Project {
            system: self.json("System")?,
            actors: self.json("Actors")?,
            classes: self.json("Classes")?,
            skills: self.json("Skills")?,
            items: self.json("Items")?,
            weapons: self.json("Weapons")?,
            armors: self.json("Armors")?,
            enemies: self.json("Enemies")?,
            troops: self.json("Troops")?,
            states: self.json("States")?,
            common_events: self.json("CommonEvents")?,
            plugins: self.battle_plugins()?,
        })
    }

    pub fn map_infos(&mut self) -> Result<Records<MapInfo>, Diagnostic> {
        self.json("MapInfos")
    }

    pub fn map(&mut self, id: usize) -> Result<Map, Diagnostic> {
        self.json(&format!("Map{id:03}"))
    }

    /// The list in `plugins.js` is JSON. A plugin's source is only searched, and one that cannot be read is listed.
    fn battle_plugins(&mut self) -> Result<Vec<String>, Diagnostic> {
        let scripts = self.data.with_file_name("js");
        let path = scripts.join("plugins.js");
        if self.files.canonical(&path).is_none() {
            return Ok(Vec::new());
        }
        let text = self.text(&path)?;
        let after_name = text.split_once("$plugins").map_or(&*text, |(_, rest)| rest);
        let list = after_name.trim().trim_start_matches('=').trim_end_matches(';');
        let plugins: Vec<Plugin> = self.parsed(&path, list)?;
        let may_change_battles = |name: &String| {
            let source = self
                .files
                .read(&scripts.join("plugins").join(format!("{name}.js")), limits::PROJECT_FILE_BYTES);
            let source = source.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            source.map_or(true, |source| BATTLE_CLASSES.iter().any(|class| source.contains(class)))
        };
        Ok(plugins
            .into_iter()
            .filter(|plugin| plugin.status)
            .map(|plugin| plugin.name)
            .filter(may_change_battles)
            .collect())
    }
}

//! What a `run` or a `sweep` plays: a list of points, each a scenario or a setting of the knobs.

use serde::{Deserialize, Serialize};
use skirmish_lang::scenario::Override;
use skirmish_sim::Shard;

use super::{RunConfig, Scenario};

/// With so many points for each shard, a shard takes whole points.
const POINTS_PER_SHARD: u64 = 8;

/// All that the reports need besides the results. A shard keeps it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub release: String,
    /// Without the flags that cannot change a figure.
    pub command: String,
    pub seed: u64,
    pub overrides: Vec<String>,
    #[serde(rename = "question")]
    pub filter: Option<String>,
    pub precision: Option<f64>,
    pub detail: u64,
    pub scenarios: Vec<JobScenario>,
    pub sweep: Option<Grid>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct JobScenario {
    pub name: String,
    pub file: String,
    /// The one of its file that it is.
    #[serde(default)]
    pub encounter: Option<String>,
    /// With a precision, the most.
    pub battles: u64,
    pub warnings: Vec<String>,
    /// The command to replay a battle, less its number.
    pub replay: String,
    /// After `include`, sheets, overrides and `like`.
    pub resolved: serde_json::Value,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub knobs: Vec<String>,
    /// How many of them move together in each dimension.
    pub axes: Vec<usize>,
    /// Each one's value of each knob.
    pub points: Vec<Vec<String>>,
    /// Those of `summary.csv`.
    pub figures: Vec<String>,
    pub variants: serde_json::Value,
    /// If the first knob is the encounter: what people are shown for each, in order.
    #[serde(default)]
    pub encounter_labels: Vec<String>,
    /// The overrides of those, so that shards of other encounters are told apart.
    #[serde(default)]
    pub encounters: serde_json::Value,
}

impl JobScenario {
    pub fn file_name(&self) -> &str {
        super::scenario::file_name(&self.name, self.encounter.as_deref())
    }
}

impl Job {
    pub fn new(command: String, scenarios: &[Scenario], config: &RunConfig) -> Job {
        let subject = |scenario: &Scenario| JobScenario {
            name: scenario.rules().name.clone(),
            file: scenario.path.display().to_string(),
            encounter: scenario.encounter.clone(),
            battles: config.battles(scenario.rules()),
            warnings: scenario.warning_lines(),
            replay: scenario.replay_command(config.seed),
            resolved: serde_json::to_value(&scenario.tree).unwrap_or_default(),
        };
        Job {
            release: env!("CARGO_PKG_VERSION").to_owned(),
            command,
            seed: config.seed,
            overrides: scenarios
                .iter()
                .take(1)
                .flat_map(|first| &first.overrides)
                .filter(|own| !matches!(own, Override::Encounter(_)))
                .map(ToString::to_string)
                .collect(),
            filter: None,
            precision: config.precision,
            detail: config.detail,
            scenarios: scenarios.iter().map(subject).collect(),
            sweep: None,
        }
    }

    pub fn points(&self) -> usize {
        self.sweep.as_ref().map_or(self.scenarios.len(), |grid| grid.points.len())
    }

    /// Of its one scenario, or of the one file whose encounters it has.
    pub fn name(&self) -> Option<&str> {
        match &self.scenarios[..] {
            [only] => Some(&only.name),
            all => (1..all.len())
                .all(|at| self.are_listed_together(0, at))
                .then(|| all.first().map(JobScenario::file_name))?,
        }
    }

    /// Whether both are encounters of one file.
    pub fn are_listed_together(&self, a: usize, b: usize) -> bool {
        let file =
            |at: usize| self.scenarios.get(at).filter(|own| own.encounter.is_some()).map(|own| &own.file);
        file(a).is_some() && file(a) == file(b)
    }

    /// Whether it is one of several encounters of a file, which are summed up in a line each.
    pub fn is_in_list(&self, at: usize) -> bool {
        self.are_listed_together(at, at + 1) || self.are_listed_together(at, at.wrapping_sub(1))
    }

    /// The first thing in which two jobs differ so that their results cannot be mixed.
    pub fn difference(&self, other: &Job) -> Option<&'static str> {
        fn each<'a, T>(job: &'a Job, part: impl Fn(&'a JobScenario) -> T) -> Vec<T> {
            job.scenarios.iter().map(part).collect()
        }
        let [own, others] = [self, other].map(|job| each(job, |subject| (&subject.name, &subject.resolved)));
        let differences = [
            ("release", self.release != other.release),
            ("scenario", own != others),
            ("seed", self.seed != other.seed),
            (
                "number of battles",
                each(self, |subject| subject.battles) != each(other, |subject| subject.battles),
            ),
            ("sweep", self.sweep != other.sweep),
            ("--where", self.filter != other.filter),
            ("--precision", self.precision != other.precision),
            ("--detail", self.detail != other.detail),
        ];
        differences.into_iter().find(|(_, differs)| *differs).map(|(what, _)| what)
    }

    /// The points that a shard has a part in, and which batches of each it plays.
    pub fn share_of(&self, shard: Shard) -> (Vec<usize>, Shard) {
        let is_long_sweep = self.sweep.is_some() && self.points() as u64 >= POINTS_PER_SHARD * shard.of;
        match is_long_sweep || self.precision.is_some() {
            true => {
                ((shard.index as usize..self.points()).step_by(shard.of as usize).collect(), Shard::WHOLE)
            }
            false => ((0..self.points()).collect(), shard),
        }
    }
}

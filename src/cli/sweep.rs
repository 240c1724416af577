use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;

use clap::{ArgGroup, Args};

use super::flags::{self, Out, Play, Sampling};
use super::jobs::Task;
use super::{Answer, inputs};
use crate::analysis::job::{Grid, Job};
use crate::analysis::knobs::{self, Axis};
use crate::analysis::{Scenario, sweep};
use crate::scenario::{Draft, Trouble, read_points, trace_to_points};

/// Play a scenario at many settings of its knobs, and draw how the figures move
#[derive(Args)]
#[command(
    after_help = "Example: skirmish sweep scenarios/first_duel.toml --vary units.knight.hp=20..40 -n 20k",
    group = ArgGroup::new("knobs").required(true).multiple(true),
)]
pub struct Sweep {
    /// The scenario
    file: PathBuf,
    /// A knob and its values: 10,12,15 or 10..20, 0.1..0.5:0.05 for steps, 15..25/100 for so many. Several make a grid
    #[arg(long, value_name = "PATH=VALUES", group = "knobs")]
    vary: Vec<String>,
    /// Move the knobs of --vary together: the first value of each, then the second of each
    #[arg(long, requires = "vary")]
    together: bool,
    /// Take a point from each row of a CSV or xlsx file whose headers are paths
    #[arg(long, value_name = "FILE", group = "knobs")]
    rows: Option<PathBuf>,
    /// Play the file as it stands and each of its variants, side by side
    #[arg(long, group = "knobs")]
    variants: bool,
    /// Play only N points, spread evenly over the grid
    #[arg(long, value_name = "N", value_parser = crate::number::parse_battles)]
    sample: Option<u64>,
    /// A figure for summary.csv and the charts [default: each outcome's rate, and the mean length]
    #[arg(long = "figure", value_name = "FIGURE")]
    figures: Vec<String>,
    /// Go on from the finished points of an interrupted sweep
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    play: Play,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    out: Out,
}

impl Sweep {
    fn axes(&self, draft: &Draft) -> Result<Vec<Axis>, Trouble> {
        let mut axes = Vec::new();
        if self.variants {
            if draft.variants().len() < 2 {
                return Err(Trouble::general(
                    format!("{} has no variants", self.file.display()),
                    "add a table such as [variants.hard], with overrides below it",
                ));
            }
            axes.push(Axis::of_rows(
                vec!["variant".into()],
                draft.variants().into_iter().map(|name| vec![name.to_owned()]).collect(),
            ));
        }
        if let Some(file) = &self.rows {
            let (knobs, rows) = read_points(file, &draft.root)?;
            if rows.is_empty() {
                return Err(Trouble::general(
                    format!("{} has no row below its header", file.display()),
                    "add one for each point",
                ));
            }
            axes.push(Axis::of_rows(knobs, rows));
        }
        let varied: Vec<_> = self.vary.iter().map(|text| Axis::parse(text)).collect::<Result<_, _>>()?;
        axes.extend(if self.together { vec![Axis::together(&varied)?] } else { varied });
        Ok(axes)
    }

    pub fn execute(self) -> Result<Answer, Trouble> {
        let (start, question) = (Instant::now(), self.sampling.question.as_deref());
        let (draft, fights) = &inputs::fights(&self.file, &self.play.overrides, question)?;
        let (base, is_list) = (&fights[0], fights.len() > 1);
        let overrides = &if is_list { self.play.overrides.all() } else { base.overrides.clone() };
        let (axes, mut named) = (self.axes(draft)?, BTreeSet::new());
        let traced = |trouble| match &self.rows {
            Some(file) => trace_to_points(file, &draft.root, trouble),
            None => trouble,
        };
        let mut grid = Grid {
            knobs: axes.iter().flat_map(|axis| axis.knobs.clone()).collect(),
            axes: axes.iter().map(|axis| axis.knobs.len()).collect(),
            points: self
                .sample
                .map_or_else(|| knobs::grid(&axes), |count| knobs::sample(&axes, count as usize))?,
            figures: self.figures.iter().filter(|figure| named.insert(*figure)).cloned().collect(),
            variants: serde_json::to_value(draft.root.get("variants")).unwrap_or_default(),
            ..Grid::default()
        };
        if is_list {
            let names: Vec<_> = fights.iter().filter_map(|own| own.encounter.clone()).collect();
            grid.points = knobs::for_each_encounter(&names, &grid.points)?;
            grid.knobs.insert(0, "encounter".into());
            grid.axes.insert(0, 1);
            grid.encounter_labels = fights.iter().map(Scenario::short_title).collect();
            grid.encounters = serde_json::to_value(draft.encounters.written()).unwrap_or_default();
        }
        if grid.figures.is_empty() {
            grid.figures = sweep::usual_figures(
                &sweep::Sweep { draft, overrides, question, grid: &grid }.scenario(0).map_err(traced)?,
            );
        }
        let (effort, scenarios) = (&self.sampling.effort(&self.play), std::slice::from_ref(base));
        let sweep = sweep::Sweep { draft, overrides, question, grid: &grid };
        let mut job = Job {
            question: self.sampling.question.clone(),
            sweep: Some(grid.clone()),
            ..Job::new(flags::command(effort.seed), scenarios, effort)
        };
        if is_list {
            (job.scenarios[0].name, job.scenarios[0].encounter) = (base.file_name().to_owned(), None);
            job.scenarios[0].resolved["description"] =
                serde_json::to_value(draft.root.get("description")).unwrap_or_default();
        }
        let mut to = self.out.destination(&self.file, self.sampling.folder("sweep"), scenarios);
        to.inputs.extend(self.rows.clone());
        let task = Task {
            job: &job,
            slate: &sweep.slate(effort).map_err(traced)?,
            effort,
            to: &to,
            start,
            resumes: self.resume,
            lists_battles: self.sampling.each_battle,
        };
        match self.sampling.shard {
            Some(shard) => task.write_shard(shard, &self.play),
            None => task.publish(|_| Ok(())),
        }
        .map(|()| Answer::Done)
    }
}

//! Names resolved, types checked, slips and suspicions found. It never lets a bad scenario past it.

mod calls;
mod campaign;
mod checker;
mod constant;
mod course;
mod credits;
mod cycles;
mod dice;
mod effects;
mod event;
mod expect;
mod expr;
mod formula;
mod functions;
mod keys;
mod labels;
mod lasting;
mod lint;
mod members;
mod model;
mod moves;
mod names;
mod players;
mod reach;
mod scope;
mod sections;
mod slips;
mod statements;
mod statuses;
mod tags;
mod teams;
mod triggers;
mod units;

use std::sync::Arc;

use checker::Checker;
pub use credits::{Credits, Means, Origin, OriginId};
pub use event::Event;
pub use expr::*;
pub use labels::{Labels, Section};
pub use model::*;

use crate::diagnostic::Diagnostic;
use crate::scenario::{Node, Trees};

/// Gives a scenario's rules, or those of each stage of a campaign, unless `problems` has an error.
/// `question` is a formula to evaluate as each battle, or campaign, ends. Warnings of what is never used go
/// to `unused`.
pub fn check(
    trees: &Trees,
    stem: &str,
    question: Option<&Node>,
    problems: &mut Vec<Diagnostic>,
    unused: &mut Vec<Diagnostic>,
) -> Option<Vec<Arc<Rules>>> {
    let all = if trees.stages.is_empty() {
        let checked = check_one(&trees.whole, stem, question, None, Campaign::default(), problems);
        unused.extend(checked.unused);
        vec![checked.rules]
    } else {
        course::check_stages(&trees.stages, stem, question, problems, unused)
    };
    Some(all.into_iter().map(Arc::new).collect()).filter(|_| !problems.iter().any(Diagnostic::is_error))
}

fn check_one(
    root: &Node,
    stem: &str,
    question: Option<&Node>,
    stage: Option<usize>,
    campaign: Campaign,
    problems: &mut Vec<Diagnostic>,
) -> course::Checked {
    let mut checker = Checker { campaign, ..Checker::new(root, problems) };
    checker.declare_names();
    checker.read_scenario(stem);
    checker.read_campaign(stage, question);
    checker.read_functions();
    checker.check_tag_uses();
    checker.refuse_cycles();
    checker.find_reach();
    checker.find_credits();
    let unused = if checker.problems.iter().any(Diagnostic::is_error) { Vec::new() } else { checker.lint() };
    course::Checked { rules: checker.rules, campaign: checker.campaign, steps: checker.steps, unused }
}

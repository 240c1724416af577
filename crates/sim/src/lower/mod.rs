//! Rules to IR: the one place where the rules of combat are written. Every engine runs what it makes.
//!
//! Which draws a battle makes depends on the rules and on the values in play alone. What the lowering
//! happens to know, and whether it traces or tallies, may remove code but never a draw: so a selection of a
//! unit draws exactly when it has more than one candidate, and a chance always does.

mod budget;
mod combat;
mod context;
mod emitter;
mod fault;
mod formulas;
mod host;
mod routine;
mod state;

use std::sync::{Arc, Mutex};

use context::{Facts, Lower};
pub use emitter::holders::Holder;
pub use fault::Fault;
pub use host::campaign::reported_by_battle;
pub(crate) use host::campaign::{NEXT_STAGE, carried_cells};
pub use host::card_tallies::{CardCount, OfferCount};
pub use host::cell_tallies::CellCount;
pub use host::decision::Rollout;
pub(crate) use host::decision::{SUSPEND, answer};
pub use host::features::{Feature, Observed};
pub(crate) use host::features::{TOGETHER, observed};
pub use host::pick::{Hints, Pick, PickKind};
pub(crate) use host::prompt::{Prompt, PromptLayout};
pub use host::round_history::HISTORY_ROUNDS;
pub(crate) use host::round_history::history_cell;
pub use host::scores::{hp_share_cell, score_cell};
pub(crate) use host::tally::TallyLayout;
pub use host::tally::{Reason, Tally};
use host::trace::Emit;
pub(crate) use host::trace::TracePoint;
pub use host::trace::{Arrival, CardArrival, DamageStep, StatusLoss, TraceEvent, UnitPair};
use skirmish_ir::engine::exact::HostInterface;
use skirmish_ir::{ArrayId, EntryId, Exit, Program};
use skirmish_lang::rules::{MoveId, ParamId, Rules, StatusId, TeamId, TriggerId};

/// The entry that plays a battle to its end, or to its next checkpoint if it has any.
pub const ADVANCE: EntryId = EntryId(0);
/// The entry that evaluates the metrics of a battle that has ended.
pub const SCORE: EntryId = EntryId(1);
/// The entry that scores a rollout that has ended.
pub(crate) const SCORE_ROLLOUT: EntryId = EntryId(2);
/// The entry that runs a stage's `next`, after `SCORE`.
pub(crate) const NEXT: EntryId = EntryId(3);
/// The entry that evaluates a campaign's metrics, after its last `NEXT`.
pub(crate) const CONCLUDE: EntryId = EntryId(4);

pub const ENDED: Exit = Exit::custom(0);
/// The host answered `SUSPEND`.
pub const SUSPENDED: Exit = Exit::custom(1);
const FIRST_FAULT: usize = 2;

#[derive(Clone, Default)]
pub struct Options {
    pub tallies: bool,
    /// Report every event of the battle to the host.
    pub trace: bool,
    /// Ask the AI what it would pick before each decision of a player. A lookahead is always told.
    pub suggestions: bool,
    /// Leave to their AI the teams whose players need a policy.
    pub scripted: bool,
    /// Evaluate each team's score in place of the metrics, as `score_cell` lays them out.
    pub scores: bool,
    /// Ask the host at every decision, and not only at a player's.
    pub stepwise: bool,
    /// Report only the solver's checkpoints, and leave it to the host to limit the steps.
    pub for_solver: bool,
    /// Leave it to the host to limit the turns of a round, so that their count does not keep states apart.
    pub host_limits_turns: bool,
    /// The name of a team for which the host decides, whether or not it has a player.
    pub human_team: Option<String>,
    /// Params to read from `Lowered::inputs`, each with every value that it will be given.
    pub input_params: Vec<(ParamId, Vec<f64>)>,
    /// Each drawn place takes its number among the kinds from an input, after those of the params.
    pub input_kinds: bool,
    pub ban: Option<Ban>,
}

/// What is taken out of the game, to see what it was worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ban {
    Move(MoveId, TeamId),
    /// For one kind of unit on one team.
    MoveOfRole(MoveId, skirmish_lang::rules::RoleId),
    Trigger(TriggerId),
    Status(StatusId),
}

/// Where a battle that has been scored leaves its results.
#[derive(Clone, Copy)]
pub struct Outputs {
    pub outcome: ArrayId,
    pub rounds: ArrayId,
    pub turns: ArrayId,
    /// The scenario's metrics, or after `CONCLUDE` the campaign's, followed by the filter's value.
    pub metrics: ArrayId,
    pub rollout_score: ArrayId,
    /// What a campaign takes from one battle to the next.
    pub carried: ArrayId,
    /// While the host keeps this at 1, a battle that tallies writes `round_history`.
    pub records_history: ArrayId,
    /// As `history_cell` lays it out.
    pub round_history: ArrayId,
    /// For each move as a battle encodes it, how much it had to do with a fault.
    pub blamed: ArrayId,
}

pub struct Lowered {
    pub program: Program,
    /// Whether the program returns before each turn, with all its state in memory, and asks its host to
    /// decide.
    pub(crate) has_checkpoints: bool,
    /// As `Options::host_limits_turns` asked.
    pub(crate) leaves_turns_to_host: bool,
    /// Whether `SCORE` does more than write the last round of the history.
    pub(crate) needs_scoring: bool,
    /// A program that counts nothing for the reports has no room for a history either.
    pub(crate) has_history: bool,
    pub outputs: Outputs,
    pub(crate) prompt_layout: PromptLayout,
    pub(crate) tally_layout: TallyLayout,
    pub(crate) trace_points: Vec<TracePoint>,
    pub(crate) inputs: Vec<ArrayId>,
    pub(crate) build_inputs: Vec<ArrayId>,
    /// Those of the program, and then those that `Lowered::explained` has completed.
    faults: Mutex<Vec<Fault>>,
    facts: Facts,
}

impl Lowered {
    /// Returns what the exact engine must know of a program that was lowered for the solver.
    pub(crate) fn interface(&self) -> HostInterface {
        HostInterface {
            start_entry: ADVANCE,
            end_exit: ENDED,
            score_entry: SCORE,
            outcome: self.outputs.outcome,
            observed: self.outputs.metrics,
            clock: self.outputs.rounds,
        }
    }

    /// Returns what a player sees at each decision. It is empty unless some player needs a policy.
    pub fn observed(&self) -> &Arc<[Observed]> {
        &self.prompt_layout.observed
    }

    /// Returns whether the program can ask a player to decide.
    pub fn has_menus(&self) -> bool {
        !self.prompt_layout.menus.is_empty()
    }
}

/// Assumes nothing about which unit can do what, and writes each routine once.
pub fn plain(rules: &Rules, options: &Options) -> Result<Lowered, Fault> {
    let needs_policy = !options.scripted && rules.teams.iter().any(|team| team.player.needs_policy());
    let observed = if needs_policy { observed(rules, options.ban)? } else { Vec::new() };
    plain_observing(rules, options, observed.into())
}

fn plain_observing(rules: &Rules, options: &Options, observed: Arc<[Observed]>) -> Result<Lowered, Fault> {
    let lowered = Lower::new(rules, options, observed, None).program();
    lowered.facts.excess.map_or(Ok(lowered), |excess| Err(excess.fault()))
}

/// Lowers again with what the plain program shows: which state is never written, who can bear each
/// status, and which routines are small enough to write out where they are used.
pub fn specialized(rules: &Rules, options: &Options, plain: &Lowered) -> Lowered {
    Lower::new(
        rules,
        options,
        plain.observed().clone(),
        Some((&plain.facts.usage, &plain.facts.routine_costs)),
    )
    .program()
}

/// Lowers a third time, with what the specialized program shows. Its routines have been written out for their units, so it
/// knows much better who can bear each status.
pub fn specialized_twice(rules: &Rules, options: &Options, plain: &Lowered) -> Lowered {
    let usage = specialized(rules, options, plain).facts.usage;
    Lower::new(rules, options, plain.observed().clone(), Some((&usage, &plain.facts.routine_costs))).program()
}

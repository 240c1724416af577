//! One lowering in progress, and the entry points of the program that it makes.
//!
//! It is built in layers, each of which dereferences to the one below and cannot reach those above: `Builder`
//! emits IR, `Emitter` adds units and groups, `State` adds the battle's state, and `Lower` adds formulas and combat.
//! Code is emitted from nested closures that all share the lowering, so whatever changes is in a `Cell` or a
//! `RefCell`, private to the module that owns it.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::ops::Deref;
use std::sync::Arc;

use skirmish_ir::{ArrayId, Purpose, Ty};
use skirmish_lang::rules::{IdVec, KindId, LimiterId, ParamId, Place, Rules};

use super::budget::{Budget, ExceededLimit};
use super::combat::listeners::{Listeners, listeners};
use super::emitter::Emitter;
use super::host::tally::TallyAllocator;
use super::routine::{Routine, RoutineCosts, Routines};
use super::state::{Slot, State, Usage};
use super::{Lowered, Observed, Options, Outputs, PromptLayout};

/// What the plain lowering found out about its program, for the specialized lowering to use.
pub struct Facts {
    pub usage: Usage,
    pub arrays: HashMap<Slot, ArrayId>,
    pub routine_costs: RoutineCosts,
    /// If this is set, the program was cut short and must not be run.
    pub excess: Option<ExceededLimit>,
}

/// Where the code that is being emitted runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Setting {
    Battle,
    /// In a campaign's `on.start` or `next`, or where kept state is restored. No trigger fires, and nothing is tallied.
    OutsideBattle,
    /// In a move that `act` starts from there. Triggers fire, but nothing is tallied and no player is asked.
    MoveOutsideBattle,
}

pub struct Lower<'a> {
    state: State<'a>,
    pub budget: Budget,
    pub routines: Routines<'a>,
    pub tally_cells: TallyAllocator,
    pub listeners: Listeners,
    /// The limiters that each kind can have, on any team.
    pub limiters_of_kinds: IdVec<KindId, BTreeSet<LimiterId>>,
    pub inputs: Vec<ArrayId>,
    pub build_inputs: Vec<ArrayId>,
    pub prompt_layout: RefCell<PromptLayout>,
    /// It also applies within the routines that are called, so each of those has a separate function for each setting.
    setting: Cell<Setting>,
}

impl<'a> Deref for Lower<'a> {
    type Target = State<'a>;

    fn deref(&self) -> &State<'a> {
        &self.state
    }
}

/// Declares the values that the host can change without recompiling: one for each of `Options::input_params`, then,
/// under `Options::input_kinds`, one for each place whose kind of unit is drawn at random. Readers rely on this order.
fn declare_inputs(emitter: &Emitter) -> Vec<ArrayId> {
    let Emitter { rules, options, .. } = emitter;
    let param_input = |(id, values): &(ParamId, Vec<f64>)| {
        let array = emitter.array(&rules.params[*id].name, Purpose::Input(values.clone()), Ty::Num, 1);
        emitter.set_start(array, 0, rules.params[*id].value.into());
        array
    };
    let kind_input = |place: &Place| {
        let kind_indices = (0..place.drawn.len()).map(|index| index as f64).collect();
        emitter.array("drawn", Purpose::Input(kind_indices), Ty::Num, 1)
    };
    let open_places = rules.places.iter().filter(|place| options.input_kinds && !place.drawn.is_empty());
    options.input_params.iter().map(param_input).chain(open_places.map(kind_input)).collect()
}

fn declare_build_inputs(emitter: &Emitter) -> Vec<ArrayId> {
    let declare = |opening: &skirmish_lang::rules::Opening| {
        let [inputs, most] = opening.inputs();
        Vec::from_iter((0..inputs).map(|_| {
            emitter.array("built", Purpose::Input((0..=most).map(|value| value as f64).collect()), Ty::Num, 1)
        }))
    };
    emitter.rules.openings.iter().flat_map(declare).collect()
}

impl<'a> Lower<'a> {
    pub fn new(
        rules: &'a Rules,
        options: &'a Options,
        observed: Arc<[Observed]>,
        known: Option<(&'a Usage, &'a RoutineCosts)>,
    ) -> Self {
        let mut emitter = Emitter::new(rules, options);
        emitter.expects_few_cards = known.is_some() && super::emitter::cards::usually_fit_one_word(rules);
        // A short run would spend more on filling the table than it saved.
        if known.is_none() || options.for_solver {
            emitter.path_table = None.into();
        }
        let mut limiters_of_kinds = IdVec::from_iter(rules.kinds.iter().map(|_| BTreeSet::new()));
        rules.roles.iter().for_each(|role| limiters_of_kinds[role.kind].extend(&role.limiters));
        Lower {
            limiters_of_kinds,
            inputs: declare_inputs(&emitter),
            build_inputs: declare_build_inputs(&emitter),
            prompt_layout: RefCell::new(PromptLayout::new(observed, rules.places.len())),
            tally_cells: TallyAllocator::new(&emitter),
            state: State::new(emitter, known.map(|(usage, _)| usage)),
            budget: Budget::starting_here(),
            routines: Routines::new(known.map(|(_, costs)| costs)),
            listeners: listeners(rules),
            setting: Cell::new(Setting::Battle),
        }
    }

    pub fn program(self) -> Lowered {
        let entry = |name: &str, body: &dyn Fn()| {
            let id = self.declare(name.into(), &[]);
            self.define(id, &[], |_| {
                body();
                Vec::new()
            });
            id
        };
        let has_checkpoints = self.has_checkpoints();
        let leaves_turns_to_host = self.options.host_limits_turns;
        let needs_scoring = Cell::new(false);
        // The order must match the ids `ADVANCE`, `SCORE`, `SCORE_ROLLOUT`, `NEXT` and `CONCLUDE`.
        let entries = vec![
            entry("advance", &|| if has_checkpoints { self.step() } else { self.battle() }),
            entry("score", &|| {
                self.record_round();
                let size = self.size();
                self.report_round();
                self.score_battle();
                self.count_opening_hands();
                if self.rules.stage.is_none() {
                    self.total_offers();
                }
                // The exact engine goes on from a battle's end to this entry alone.
                if self.options.for_solver {
                    self.next_stage();
                }
                needs_scoring.set(self.size() > size);
            }),
            entry("score_rollout", &|| self.score_rollout()),
            entry("next", &|| {
                if !self.options.for_solver {
                    self.next_stage()
                }
            }),
            entry("conclude", &|| {
                if !self.options.for_solver {
                    self.score_campaign();
                    if self.rules.stage.is_some() {
                        self.total_offers();
                    }
                }
            }),
        ];
        let [outcome, rounds, turns, metrics, rollout_score, carried] =
            [Slot::Outcome, Slot::Round, Slot::TurnsBegun, Slot::Metrics, Slot::RolloutScore, Slot::Carried]
                .map(|slot| self.slot(slot));
        let has_history = self.options.tallies;
        let [records_history, round_history, blamed] =
            [Slot::RecordsHistory, Slot::RoundHistory, Slot::Blamed].map(|slot| self.slot(slot));
        let known_inputs = self.outcome_inputs().cloned();
        let has_lost_formula = self.rules.teams.iter().any(|team| team.lost.is_some());
        let finds_inputs = has_lost_formula && !self.is_specialized() && !self.options.for_solver;
        let (emitter, mut usage, arrays) = self.state.into_parts();
        let (builder, faults, trace_points) = emitter.into_parts();
        let program = builder.finish(entries);
        usage.outcome_inputs = match self.routines.function_of(Routine::Outcome).filter(|_| finds_inputs) {
            Some(function) => program.inputs_of(function).map(|inputs| {
                arrays.iter().filter(|(_, array)| inputs.contains(array)).map(|(slot, _)| *slot).collect()
            }),
            None => known_inputs,
        };
        Lowered {
            program,
            has_checkpoints,
            leaves_turns_to_host,
            needs_scoring: needs_scoring.get(),
            has_history,
            outputs: Outputs {
                outcome,
                rounds,
                turns,
                metrics,
                rollout_score,
                carried,
                records_history,
                round_history,
                blamed,
            },
            tally_layout: self.tally_cells.into_layout(),
            trace_points,
            prompt_layout: self.prompt_layout.into_inner(),
            inputs: self.inputs,
            build_inputs: self.build_inputs,
            faults: faults.into(),
            facts: Facts {
                usage,
                arrays,
                routine_costs: self.routines.into_costs(),
                excess: self.budget.excess(),
            },
        }
    }

    /// Emits code that runs outside a battle, where no trigger fires and nothing is tallied.
    pub fn outside_battle(&self, body: impl FnOnce()) {
        self.in_setting(Setting::OutsideBattle, body);
    }

    pub fn in_setting<T>(&self, setting: Setting, body: impl FnOnce() -> T) -> T {
        let outer = self.setting.replace(setting);
        let result = body();
        self.setting.set(outer);
        result
    }

    /// Emits code that is neither counted nor traced.
    pub fn unrecorded(&self, emit: impl FnOnce()) {
        let was_muted = self.is_muted.replace(true);
        self.outside_battle(emit);
        self.is_muted.set(was_muted);
    }

    pub fn setting(&self) -> Setting {
        self.setting.get()
    }

    /// Whether the code being emitted should add to the tallies.
    pub fn is_tallying(&self) -> bool {
        self.options.tallies && self.setting() == Setting::Battle
    }
}

//! The parts of a battle's state, and the shape of the array that holds each.

use skirmish_ir::{Clock, Purpose, Val};
use skirmish_lang::rules::*;

use super::State;
use crate::lower::emitter::cards::card_words;
use crate::lower::host::campaign::carried_cells;
use crate::lower::host::round_history::history_cells;

/// Ticks for a unit as its turn begins.
pub const TURNS: Clock = Clock { id: 0, per_index: true };
pub const ROUND_STARTS: Clock = Clock { id: 1, per_index: false };
/// Ticks as `round_end` begins, so that a status applied during it keeps its whole duration.
pub const ROUND_ENDS: Clock = Clock { id: 2, per_index: false };
pub const MOVES: Clock = Clock { id: 3, per_index: false };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Hp,
    Stat(StatId),
    PerUnit(StatId),
    Turns,
    TurnsLeft,
    Role,
    LastMove,
    Streak,
    Picked,
    /// A unit's pick while others are still picking, and until its turn. Pick 0 is for its next turn.
    Plan(usize),
    /// What `Aimed` was for that pick.
    PlanAimed(usize),
    Cooldown(LimiterId),
    /// The uses left; with `per`, those allowed in each period.
    Uses(LimiterId),
    /// With `per`: the uses made in the period of the latest.
    Used(LimiterId),
    /// With `per`: runs until that period ends.
    Period(LimiterId),
    Duration(StatusId),
    /// The duration, in rounds, of a field whose status counts turns when it is on a unit.
    FieldDuration(StatusId),
    Applier(StatusId),
    /// What its damage is put down to: an index into `Attribution::origins`.
    Origin(StatusId),
    Stacks(StatusId),
    Queue,
    Initiative(usize),

    /// Where the line can change: the place at each position, and the position of each place.
    Line,
    Position,
    /// The places that hold a unit, living or fallen. A despawned summon frees its place.
    Occupied,
    /// The spare places that have held a living unit since this turn or round began.
    Busy,
    /// The number of the cell that a unit stands on.
    Cell,
    /// The points of its `walk` that a unit has spent in this turn.
    Walked,
    /// Those who have made a move with a `range` in this turn, and so do not walk on towards their goal.
    Engaged,
    /// Two sets of cells, on their way into or out of a routine.
    PassedCells,
    /// A ring of the latest sets of cells that a walk could step to next.
    Frontiers,
    /// The cells at each cost of the latest short walk.
    CellsByCost,
    /// These three have a value for each cell.
    CellDuration(StatusId),
    CellApplier(StatusId),
    CellOrigin(StatusId),
    /// The move of each card.
    CardMove,
    CardStat(StatId),
    /// What a card's stat goes back to when the battle ends.
    LastingStat(StatId),
    /// The order of the `Placed` cards in their pile: above 0 on top of its shuffled cards, and below 0 under them.
    Rank,
    /// A row of card sets for each move of `CardRules::moves`.
    Copies,
    /// The cards in this pile, whoever has it.
    InPile(PileId),
    /// A row for each holder: the cards that are its own.
    Owned,
    /// `InPile` and `Owned` for the cards that a campaign keeps, as the battle began.
    KeptIn(PileId),
    KeptBy,
    /// The numbers that some card has.
    Existing,
    /// The cards with a stat that is not their move's.
    Changed,
    /// The cards whose position in their pile is settled. The others are shuffled, and the next is drawn when it is needed.
    Placed,
    /// The card that is being played, or that an event is about.
    Card,
    /// The units that have begun their first moves.
    HasOpened,
    /// For each unit, a bit for each move of `CardRules::moves` that was in its hand then.
    Opening,
    /// In a plain scenario, two counts for each row of `offers.csv`: passed over, and taken.
    OfferCounts,
    /// For each move, how much it had to do with a fault.
    Blamed,

    Alive,
    Benched,
    HasTurn,
    Borne(StatusId),
    /// Those whose status has a duration, where it can also have none.
    Timed(StatusId),
    Firing(TriggerId),
    Performing(MoveId),
    /// Those who passed the move's test in `learns`.
    Knows(MoveId),

    Var(VarId),
    Phase,
    /// No unit before this in the queue has a turn left.
    Cursor,
    /// Those whose turn may be still to come, in order, a few bits each.
    Pending,
    /// The whole queue, in the form of `Pending`.
    PackedQueue,
    TurnsThisRound,
    Steps,
    Depth,
    /// Whether a unit has fallen since the outcome was tested, or anything has changed that a `lost` formula reads.
    OutcomeIsStale,
    /// Whose clock has ticked, with the countdown after this event still to come: a place plus 1.
    Counting(Event),
    /// Whom a player has aimed the move at that is about to be performed.
    Aimed,
    /// Whom `redirect` has named in the `targeted` that is under way: a place plus 1.
    Redirected,
    /// In a rollout, the place of the unit whose decision began it, plus 1.
    RolloutOwner,
    /// In a rollout, how many rounds short of `max_rounds` it ends.
    RoundsCut,
    RolloutScore,
    Carried,
    /// What the host reads when it is asked a question. It grows as its cells are written.
    Prompt,
    /// For each status, whether the prompt shows it on nobody.
    ShownBlank,
    RecordsHistory,
    RoundHistory,
    Round,
    TurnsBegun,
    Outcome,
    Metrics,
}

/// Ticks for a unit as one of the scenario's own events begins on it.
pub fn clock_of_event(event: usize) -> Clock {
    Clock { id: MOVES.id + 1 + event, per_index: true }
}

fn clock(period: Period) -> Clock {
    match period {
        Period::Turn => TURNS,
        Period::Round => ROUND_STARTS,
        Period::Move => MOVES,
    }
}

impl State<'_> {
    /// Returns a slot's purpose, the value that each of its cells starts with, and its length.
    pub(super) fn shape(&self, slot: Slot) -> (Purpose, Val, usize) {
        use Slot::*;
        let rules = self.rules;
        let integer = Val::Int(0);
        let number = Val::Num(0.0);
        let empty = |holds| match holds {
            Type::Unit => self.none_index.into(),
            Type::Move | Type::Cell => integer,
            _ => number,
        };
        let column = |start| (Purpose::State, start, self.holder_count);
        let card_sets = |rows| (Purpose::State, integer, rows * card_words(rules));
        let timer = |clock| (Purpose::Timer(clock), integer, self.holder_count);
        match slot {
            Hp | Turns | TurnsLeft | Stacks(_) => column(number),
            Stat(id) => column(empty(rules.stats[id].holds)),
            PerUnit(_) => (Purpose::State, number, (self.unit_count + 1).pow(2)),
            Role => column(rules.roles.len().into()),
            Applier(_) => column(self.none_index.into()),
            Cell | Walked | LastMove | Streak | Picked | Plan(_) | PlanAimed(_) | Uses(_) | Used(_)
            | Queue | Line | Position | Origin(_) => column(integer),
            Cooldown(id) => timer(clock(rules.limiters[id].cooldown_in)),
            Period(id) => timer(clock(rules.limiters[id].per.unwrap_or_default())),
            Duration(id) if let Event::Custom(event) = rules.statuses[id].ticks => {
                timer(clock_of_event(event))
            }
            Duration(id) if rules.statuses[id].ticks != Event::RoundEnd => timer(TURNS),
            Duration(_) | FieldDuration(_) => timer(ROUND_ENDS),
            Initiative(_) => (Purpose::Scratch, number, self.unit_count),
            Engaged | Alive | Benched | Occupied | Busy | HasOpened | HasTurn | Borne(_) | Timed(_)
            | Firing(_) | Performing(_) | Knows(_) => (Purpose::State, integer, self.words()),
            Var(id) => (Purpose::State, empty(rules.vars[id].holds), 1),
            Phase | Cursor | Pending | PackedQueue | TurnsThisRound | Steps | Depth | OutcomeIsStale
            | Counting(_) | Aimed | Card | Redirected | RolloutOwner | RoundsCut => {
                (Purpose::State, integer, 1)
            }
            Round | TurnsBegun | Outcome => (Purpose::Result, integer, 1),
            Metrics if self.options.scores => (Purpose::Result, number, 2 * rules.teams.len()),
            Metrics => (
                Purpose::Result,
                number,
                rules.stage.iter().fold(rules.metrics.len(), |most, stage| most.max(stage.metrics.len())) + 1,
            ),
            PassedCells => (Purpose::Scratch, integer, 2 * self.window.words()),
            Frontiers | CellsByCost => (Purpose::Scratch, integer, 1),
            CellDuration(_) => (Purpose::Timer(ROUND_STARTS), integer, self.grid().numbers()),
            CellApplier(_) => (Purpose::State, self.none_index.into(), self.grid().numbers()),
            CellOrigin(_) => (Purpose::State, integer, self.grid().numbers()),
            CardMove | Rank => (Purpose::State, integer, rules.cards.capacity + 1),
            CardStat(_) | LastingStat(_) => (Purpose::State, number, rules.cards.capacity + 1),
            Copies => card_sets(rules.cards.moves.len()),
            Owned | KeptBy => card_sets(self.whole_battle()),
            InPile(_) | KeptIn(_) | Existing | Changed | Placed => card_sets(1),
            Opening => (Purpose::State, integer, self.unit_count * rules.cards.moves.len().div_ceil(64)),
            OfferCounts => (Purpose::State, number, 2 * rules.offer_rows().len()),
            Blamed => (Purpose::Shared, integer, rules.moves.len() + 1),
            RolloutScore => (Purpose::Result, number, 1),
            RecordsHistory => (Purpose::Shared, integer, 1),
            RoundHistory => (Purpose::Shared, number, history_cells(rules, self.options)),
            ShownBlank => (Purpose::Shared, integer, rules.statuses.len()),
            Prompt => (Purpose::Prompt, number, 1),
            Carried => (Purpose::Shared, number, carried_cells(rules)),
        }
    }

    /// Returns whether a team or the battle can have a cell of this slot.
    pub(super) fn is_held_beyond_units(&self, slot: Slot) -> bool {
        use Slot::*;
        matches!(slot, Cooldown(id) | Uses(id) | Used(id) | Period(id) if self.rules.limiters[id].is_shared)
            || matches!(slot, Borne(id) | Timed(id) | Duration(id) | FieldDuration(id) | Applier(id) | Origin(id) | Stacks(id) if self.rules.statuses[id].can_be_field)
    }
}

//! What a program with `Options::notes` tells its host. Each comment lists the values that come with it.

use skirmish_lang::diagnostic::Site;
use skirmish_lang::rules::*;

use super::Reason;

#[derive(Clone, Copy, Debug)]
pub enum DamageStep {
    Base,
    Formula,
    Dealing,
    Taking,
}

/// How a status was lost.
#[derive(Clone, Copy, Debug)]
pub enum Ending {
    Expired,
    Removed,
    /// To death or `become`.
    Shed,
}

#[derive(Clone, Debug)]
pub enum Note {
    /// Unit, hp, whether it is benched.
    Starts,
    Round,
    RoundSkipped,
    /// The part of the round after the turns: a phase, or `round_end`.
    Stage(Event),
    /// Unit.
    Turn,
    /// Unit.
    Stunned,
    /// Unit.
    Passes,
    /// Unit.
    Picks(MoveId),
    /// Unit, then the words of its targets.
    Uses {
        id: MoveId,
        acted: bool,
    },
    /// Unit.
    Done,
    /// Unit, target.
    Misses,
    /// The event's unit.
    Cancelled(Event),
    /// Unit, source, hp lost, hp left.
    Damaged,
    /// Unit.
    Unharmed,
    /// Unit, hp gained, hp.
    Healed,
    /// Unit, hp after its `max_hp` has changed.
    Refitted,
    /// Unit.
    Falls,
    /// Unit, hp.
    Revived,
    /// Holder, time left or 0 for no end, stacks.
    Applied(StatusId),
    /// Holder.
    Lost(StatusId, Ending),
    /// Unit.
    Fires(TriggerId, Option<StatusId>),
    /// A trigger's script has ended.
    Fired,
    /// Unit or `none`, new value.
    Assigned {
        name: String,
        holds: Type,
    },
    /// The cell, which is the owner times one more than the units, plus the other unit; new value.
    AssignedPerUnit(StatId),
    /// Unit, length.
    CooldownSet(LimiterId),
    /// Unit or `none`.
    Says(String),
    /// Unit.
    Enters,
    /// Unit.
    Leaves,
    /// Unit, hp.
    Becomes(KindId),
    Campaign(Step),
    /// Unit. A player's moves are about to be checked.
    Menu,
    /// What is in it.
    Holds(Resource),
    /// The words of its targets. This one is told whatever the options.
    Offered {
        id: MoveId,
        names_target: bool,
    },
    /// Unit, then each key.
    Initiative,
    /// Unit.
    Refused(MoveId, Reason),
    /// Unit.
    Held(TriggerId, Reason),
    /// Unit, weight, total weight.
    Drew(Option<ChoiceId>, Entry),
    /// Unit.
    FallsBack(ChoiceId),
    /// Value.
    Rolled(Site),
    /// Probability, whether it came up.
    Chance(Site),
    /// The unit drawn, or `none`.
    Chose(Site),
    /// Unit, amount.
    Step(DamageStep),
}

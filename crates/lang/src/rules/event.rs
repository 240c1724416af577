//! The events that triggers hear, and what each provides.

use super::{Rules, Word};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Event {
    BattleStart,
    RoundStart,
    #[default]
    RoundEnd,
    TurnStart,
    TurnEnd,
    Entered,
    Using,
    Targeted,
    Hit,
    Missed,
    Used,
    Dealing,
    Taking,
    Dealt,
    Dying,
    Died,
    Killed,
    Damaged,
    Healed,
    Applying,
    Expired,
    Removed,
    /// One of `rules.events`.
    Own(usize),
    /// One of `rules.phases`.
    Phase(usize),
}

use Event::*;

const BUILT_IN: [(&str, Event); 22] = [
    ("battle_start", BattleStart),
    ("round_start", RoundStart),
    ("round_end", RoundEnd),
    ("turn_start", TurnStart),
    ("turn_end", TurnEnd),
    ("entered", Entered),
    ("using", Using),
    ("targeted", Targeted),
    ("hit", Hit),
    ("missed", Missed),
    ("used", Used),
    ("dealing", Dealing),
    ("taking", Taking),
    ("dealt", Dealt),
    ("dying", Dying),
    ("died", Died),
    ("killed", Killed),
    ("damaged", Damaged),
    ("healed", Healed),
    ("applying", Applying),
    ("expired", Expired),
    ("removed", Removed),
];

impl Event {
    pub const OF_DAMAGE: [Event; 8] = [Dealing, Taking, Dealt, Dying, Died, Removed, Killed, Damaged];

    /// The file's own first, since they hide an event that the format gains later.
    pub fn all(rules: &Rules) -> impl Iterator<Item = (&str, Event)> {
        let own = rules.own_events.iter().enumerate().map(|(id, name)| (name.as_str(), Own(id)));
        let phases = rules.phases.iter().enumerate().map(|(id, name)| (name.as_str(), Phase(id)));
        own.chain(phases).chain(BUILT_IN)
    }

    pub fn is_built_in(name: &str) -> bool {
        BUILT_IN.iter().any(|(known, _)| *known == name)
    }

    pub fn name(self, rules: &Rules) -> &str {
        Self::all(rules).find(|(_, event)| *event == self).map_or("", |(name, _)| name)
    }

    /// Whether it goes round all the units, after `rules.on` has run with no `self`.
    pub fn is_battle_wide(self) -> bool {
        matches!(self, BattleStart | RoundStart | RoundEnd | Phase(_))
    }

    pub fn provides(self) -> &'static [Word] {
        use Word::{Amount, Cause, Source, Target};
        match self {
            BattleStart | RoundStart | RoundEnd | TurnStart | TurnEnd | Entered | Expired | Phase(_) => &[],
            Using | Used => &[Source],
            Targeted | Hit | Missed => &[Source, Target],
            Removed => &[Cause],
            Dealing | Taking | Dealt | Dying | Died | Killed | Damaged | Healed | Applying | Own(_) => {
                &[Source, Target, Amount, Cause]
            }
        }
    }

    pub fn lets_amount_change(self) -> bool {
        matches!(self, Dealing | Taking | Applying | Own(_))
    }

    pub fn can_be_cancelled(self) -> bool {
        matches!(self, Using | Targeted | Applying)
    }
}

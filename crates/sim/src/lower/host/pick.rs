//! What a player can pick, and the integer that stands for it between a program and its host.

use skirmish_ir::Val;
use skirmish_lang::rules::{MoveId, PlaceId, Rules};

use crate::lower::context::Lower;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PickKind {
    Perform,
    /// A card, at `choose`.
    Choose,
    /// An option of an offer.
    Take,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    pub kind: PickKind,
    /// This is `None` for ending the turn, or for choosing or taking nothing.
    pub id: Option<MoveId>,
    pub target: Option<PlaceId>,
    /// This is 0 but for a card that a script has changed. Those of one move that differ are numbered from 1.
    pub version: usize,
}

/// A code has the move in its lowest bits, then the version, and then the kind.
const ID_BITS: usize = 21;
const VERSION_BITS: usize = 9;
/// Picking nothing has this version, since a code of 0 means that there was nothing to pick.
const VERSION_OF_NOTHING: usize = 1;
/// A learned player tells so many versions of a card apart by their numbers, and takes any later one for the last.
const LEARNED_VERSIONS: usize = 3;
const KINDS: [(PickKind, &str); 3] =
    [(PickKind::Perform, ""), (PickKind::Choose, "choose "), (PickKind::Take, "take ")];

impl Pick {
    pub fn of_move(id: MoveId, target: Option<PlaceId>) -> Pick {
        Pick { kind: PickKind::Perform, id: Some(id), target, version: 0 }
    }

    /// The code leaves out the target.
    pub(crate) fn code(self) -> u64 {
        let version = if self.id.is_some() { self.version } else { VERSION_OF_NOTHING };
        (MoveId::encode(self.id) | version << ID_BITS | (self.kind as usize) << (ID_BITS + VERSION_BITS))
            as u64
    }

    pub(crate) fn from_code(code: u64, target: Option<PlaceId>) -> Pick {
        let bits = |lowest: usize, count: usize| code as usize >> lowest & ((1 << count) - 1);
        let id = MoveId::decode(bits(0, ID_BITS));
        let kind = KINDS[bits(ID_BITS + VERSION_BITS, 2).min(KINDS.len() - 1)].0;
        Pick { kind, id, target, version: id.map_or(0, |_| bits(ID_BITS, VERSION_BITS)) }
    }

    /// Returns its position among `action_names`, for rules that have so many moves.
    #[inline]
    pub(crate) fn action(self, moves: usize) -> usize {
        let form = self.kind as usize * LEARNED_VERSIONS + self.version.min(LEARNED_VERSIONS - 1);
        form * (moves + 1) + self.id.map_or(moves, MoveId::index)
    }

    /// Returns words such as `strike`, `take strike` or `end turn`. `name_of` gives those for a move.
    pub fn name(self, name_of: impl FnOnce(MoveId) -> String) -> String {
        let verb = KINDS[self.kind as usize].1;
        match (self.id, self.version) {
            (None, _) if self.kind == PickKind::Perform => "end turn".into(),
            (None, _) => format!("{verb}nothing"),
            (Some(id), 0) => format!("{verb}{}", name_of(id)),
            (Some(id), version) => format!("{verb}{}{}", name_of(id), "+".repeat(version)),
        }
    }

    pub fn plain_name(self, rules: &Rules) -> String {
        self.name(|id| rules.moves[id].name.clone())
    }

    /// Lists all that a learned player can pick, without the targets. Saved policies depend on these names.
    pub(crate) fn action_names(rules: &Rules) -> Vec<String> {
        let forms = if rules.piles.is_empty() && rules.offers.is_empty() {
            1
        } else {
            KINDS.len() * LEARNED_VERSIONS
        };
        let of_form = |form: usize| {
            let (kind, version) = (KINDS[form / LEARNED_VERSIONS].0, form % LEARNED_VERSIONS);
            rules
                .moves
                .ids()
                .map(Some)
                .chain([None])
                .map(move |id| Pick { kind, id, target: None, version }.plain_name(rules))
        };
        (0..forms).flat_map(of_form).collect()
    }
}

impl Lower<'_> {
    pub fn pick_code(&self, kind: PickKind, of_move: Val, version: Val) -> Val {
        self.or(self.or(of_move, self.shl(version, ID_BITS)), (kind as usize) << (ID_BITS + VERSION_BITS))
    }

    pub fn pass_code(&self, kind: PickKind) -> Val {
        Pick { kind, id: None, target: None, version: 0 }.code().into()
    }

    pub fn move_of_code(&self, code: Val) -> Val {
        self.and(code, (1usize << ID_BITS) - 1)
    }
}

//! The order of a round with initiative. It is sorted without a branch on the keys, since dice decide them.

use skirmish_base::limits;
use skirmish_ir::{Binary, Draw, Purpose, Ty, Unary, Val, Var};

use skirmish_lang::rules::{Expr, Random};

use crate::lower::Emit;
use crate::lower::context::Lower;
use crate::lower::emitter::group::{Group, MOST_UNROLLED, Unit};
use crate::lower::state::Slot;

/// Up to this many units are sorted in straight code.
const MOST_RANKED: usize = 12;
/// Enough bits for a unit's place, in a fight of at most `MOST_RANKED` units.
const PLACE_BITS: i64 = 4;
/// The most statements that one unit's initiative may take, if it is to be written out for each unit and not looped over.
const LONGEST_UNROLLED: usize = 40;

/// The most bits in a unit's lot, which breaks ties.
const MOST_LOT_BITS: usize = 8;

fn has_dice(expr: &Expr) -> bool {
    match expr {
        Expr::Dice(..) | Expr::Random(Random::Rand | Random::Roll, ..) => true,
        Expr::Arithmetic(_, both, _) => both.iter().any(has_dice),
        _ => false,
    }
}

impl Lower<'_> {
    pub fn has_initiative(&self) -> bool {
        !self.rules.initiative.is_empty()
    }

    pub fn queued(&self, position: Val) -> Unit {
        Unit::among(self.load(self.slot(Slot::Queue), position), self.all_places())
    }

    /// Those of some positions in the queue, held as a group, at which the members of `units` stand.
    pub(super) fn positions_of(&self, units: &Group, among: &Group) -> Group {
        self.filter(among, |position| self.contains(units, self.queued(position.index)))
    }

    pub(super) fn fix_queue(&self) {
        if !self.has_initiative() {
            return;
        }
        let before = self.size();
        self.roll_initiative(Val::Int(0));
        if self.unit_count <= MOST_UNROLLED && self.size() - before <= LONGEST_UNROLLED {
            (1..self.unit_count).for_each(|place| self.roll_initiative(place.into()));
        } else {
            self.times(self.unit_count - 1, |earlier, _| self.roll_initiative(self.add(earlier, 1)));
        }
        let lots = self.draw_lots();
        self.unless(self.is_still_in_order(), || self.sort_and_shuffle(lots));
        self.set_cell(Slot::Cursor, 0);
        if self.lists_pending() {
            let units = (0..self.unit_count).rev().map(|position| self.queued(position.into()));
            let prepend = |later, unit: Unit| self.or(self.shl(later, PLACE_BITS), unit.index);
            self.set_cell(Slot::PackedQueue, units.clone().fold(Val::Int(0), prepend));
            let pending = units.fold(Val::Int(0), |later, unit| {
                self.select(self.has(Slot::HasTurn, unit), prepend(later, unit), later)
            });
            self.set_cell(Slot::Pending, pending);
        }
    }

    fn roll_initiative(&self, place: Val) {
        let scope = self.scope(Unit::among(place, self.all_places()));
        // An empty place comes last, and ties with nobody.
        let is_unit = self.contains(&self.all_units(), scope.me);
        let last = || self.sub(-limits::COUNT / 2.0, self.as_number(place, self.unit_count as f64));
        let last = if is_unit == Val::Int(1) { Val::Num(0.0) } else { last() };
        let key = |formula| self.value_when(is_unit, last, || self.number(formula, &scope));
        let keys: Vec<_> = self.rules.initiative.iter().map(key).collect();
        keys.iter()
            .enumerate()
            .for_each(|(key, value)| self.store(self.slot(Slot::Initiative(key)), place, *value));
        self.when(is_unit, || {
            self.trace(Emit::Initiative { unit: scope.me, keys: &keys[..keys.len().min(8)] })
        });
    }

    /// Dice tie in most rounds, and shuffling each tie takes branches that cannot be predicted. So each unit gets a few random bits
    /// as its last key, all from one draw, and only those whose lots also tie are shuffled. The solver could not follow so wide a draw.
    fn lot_bits(&self) -> usize {
        let is_rolled = matches!(&self.rules.initiative[..], [only] if has_dice(only));
        match is_rolled && self.unit_count <= MOST_RANKED && !self.options.for_solver {
            true => MOST_LOT_BITS.min(48 / self.unit_count),
            false => 0,
        }
    }

    fn key_count(&self) -> usize {
        self.rules.initiative.len() + usize::from(self.lot_bits() > 0)
    }

    /// Returns every unit's lot in one word, the first lowest.
    fn draw_lots(&self) -> Val {
        match self.lot_bits() {
            0 => Val::Int(0),
            bits => self.draw(Draw::Below((1u64 << (bits * self.unit_count)).into())),
        }
    }

    fn store_lots(&self, lots: Val) {
        let bits = self.lot_bits();
        for place in (0..self.unit_count).filter(|_| bits > 0) {
            let lot = self.and(self.shr(lots, bits * place), (1 << bits) - 1);
            self.store(self.slot(Slot::Initiative(1)), place, self.as_number(lot, f64::from(1 << bits)));
        }
    }

    /// Whether the last round's queue is in order, with no tie. That is usual unless dice decide it. For the solver, a
    /// look at the old queue would keep states apart.
    fn is_still_in_order(&self) -> Val {
        if self.known.is_none() || self.options.for_solver || self.rules.initiative.iter().any(has_dice) {
            return false.into();
        }
        let is_ahead = |at: Val| self.is_quicker(self.queued(at).index, self.queued(self.add(at, 1)).index);
        if self.unit_count <= MOST_RANKED {
            return (1..self.unit_count)
                .fold(true.into(), |all: Val, next| self.and(all, is_ahead((next - 1).into())));
        }
        let is_in_order = self.var(true);
        self.times(self.unit_count - 1, |at, done| {
            self.set(is_in_order, is_ahead(at));
            self.jump_unless(self.get(is_in_order), done);
        });
        self.get(is_in_order)
    }

    /// Every sort leaves ties in line order, so it does not matter to the battle which is used.
    fn sort_and_shuffle(&self, lots: Val) {
        let leader = self.var(0);
        let latest = self.var(0);
        let swap = |position| self.swap_tied(position, leader, latest);
        if self.unit_count > MOST_RANKED {
            self.sort_by_merging();
            return self.times(self.unit_count - 1, |before, _| {
                let position = self.add(before, 1);
                self.when(self.ties_at(position), || swap(position));
            });
        }
        let tied = self.empty_group_var((1..self.unit_count).collect());
        let mark_ties = |ties: &dyn Fn(usize) -> Val| {
            let bits =
                (1..self.unit_count).fold(Val::Int(0), |bits, at| self.or(bits, self.shl(ties(at), at)));
            self.set_group(&tied, &self.group(self.all_places(), |_| bits));
        };
        let by_network = || {
            let sorted = self.sort_by_network(lots);
            // Two that tie differ only in their places. The sign of this shows at little cost whether any are so close.
            let closeness = sorted.windows(2).fold(Val::Int(0), |signs, pair| {
                self.or(signs, self.sub(self.sub(pair[1], pair[0]), self.unit_count))
            });
            self.when(self.lt(closeness, 0), || {
                mark_ties(&|at| {
                    let difference = self.binary(Binary::Xor, sorted[at - 1], sorted[at]);
                    self.binary(Binary::LtUnsigned, difference, (1 << PLACE_BITS).into())
                })
            });
        };
        self.if_else(self.can_pack_keys(), by_network, || {
            self.store_lots(lots);
            self.sort_by_rank();
            mark_ties(&|at| self.ties_at(at.into()));
        });
        self.for_each(&self.get_group(&tied), |position, _| swap(position.index));
    }

    fn first_keys(&self) -> impl Iterator<Item = Val> {
        (0..self.unit_count).map(|place| self.load(self.slot(Slot::Initiative(0)), place))
    }

    /// The passes can nearly always settle this. The plain program does without, and so checks the network.
    fn can_pack_keys(&self) -> Val {
        if self.known.is_none() || self.rules.initiative.len() > 1 {
            return false.into();
        }
        self.first_keys().fold(true.into(), |so_far: Val, key| {
            let is_whole = self.eq(self.unary(Unary::Floor, key), key);
            self.and(so_far, self.and(is_whole, self.le(self.unary(Unary::Abs, key), limits::COUNT)))
        })
    }

    /// Batcher's merge exchange, on integers that hold a key above a place. Returns them in order.
    fn sort_by_network(&self, lots: Val) -> Vec<Val> {
        let bits = self.lot_bits() as i64;
        let lots = self.shl(lots, PLACE_BITS);
        let pack = |(place, key): (usize, Val)| {
            let lot = self.and(self.shr(lots, bits * place as i64), ((1 << bits) - 1) << PLACE_BITS);
            let key = self.shl(self.unary(Unary::ToInt, key), bits + PLACE_BITS);
            self.sub(place, self.or(key, lot))
        };
        let mut packed: Vec<Val> = self.first_keys().enumerate().map(pack).collect();
        for run in (0..).map(|doublings| 1 << doublings).take_while(|run| *run < self.unit_count) {
            for gap in std::iter::successors(Some(run), |gap| (*gap > 1).then_some(gap / 2)) {
                let is_compared = |at: &usize| {
                    (at / gap).is_multiple_of(2) == (gap == run) && at / (2 * run) == (at + gap) / (2 * run)
                };
                for at in (0..self.unit_count - gap).filter(is_compared) {
                    let a = packed[at];
                    let b = packed[at + gap];
                    packed[at] = self.min(a, b);
                    packed[at + gap] = self.max(a, b);
                }
            }
        }
        for (position, both) in packed.iter().enumerate() {
            self.store(self.slot(Slot::Queue), position, self.and(*both, (1 << PLACE_BITS) - 1));
        }
        packed
    }

    /// Each key of one unit, with that of another.
    fn key_pairs(&self, a: Val, b: Val) -> impl DoubleEndedIterator<Item = [Val; 2]> {
        let columns = (0..self.key_count()).map(|key| self.slot(Slot::Initiative(key)));
        columns.map(move |column| [a, b].map(|unit| self.load(column, unit)))
    }

    fn is_quicker(&self, a: Val, b: Val) -> Val {
        self.key_pairs(a, b).rev().fold(false.into(), |by_later_keys, [key, other]| {
            self.or(self.lt(other, key), self.and(self.eq(key, other), by_later_keys))
        })
    }

    fn sort_by_rank(&self) {
        let mut ranks: Vec<Val> = (0..self.unit_count).map(Val::from).collect();
        for earlier in 0..self.unit_count {
            for later in earlier + 1..self.unit_count {
                let overtakes = self.is_quicker(later.into(), earlier.into());
                ranks[earlier] = self.add(ranks[earlier], overtakes);
                ranks[later] = self.sub(ranks[later], overtakes);
            }
            self.store(self.slot(Slot::Queue), ranks[earlier], earlier);
        }
    }

    fn sort_by_merging(&self) {
        let queue = self.slot(Slot::Queue);
        let units = self.unit_count;
        let runs = self.array("runs", Purpose::Scratch, Ty::Int, units + 1);
        self.times(units, |place, _| self.store(queue, place, place));
        self.times(units.next_power_of_two().ilog2() as usize, |doublings, _| {
            let width = self.shl(1, doublings);
            let start = self.var(0);
            self.times(units, |at, _| self.store(runs, at, self.load(queue, at)));
            self.forever(|merged| {
                let first = self.get(start);
                let middle = self.min(self.add(first, width), units);
                let end = self.min(self.add(middle, width), units);
                let heads = [first, middle].map(|head| self.var(head));
                self.times(self.sub(end, first), |taken, _| {
                    let [left, right] = heads.map(|head| self.get(head));
                    let [a, b] = [left, right].map(|head| self.load(runs, head));
                    let overtakes = self.or(self.le(middle, left), self.is_quicker(b, a));
                    let takes_right = self.and(self.lt(right, end), overtakes);
                    self.store(queue, self.add(first, taken), self.select(takes_right, b, a));
                    self.set(heads[0], self.sub(self.add(left, 1), takes_right));
                    self.set(heads[1], self.add(right, takes_right));
                });
                self.set(start, end);
                self.jump_if(self.le(units, end), merged);
            });
        });
    }

    /// Whether the unit at a position ties with the one before it.
    fn ties_at(&self, position: Val) -> Val {
        let pairs = self.key_pairs(self.queued(position).index, self.queued(self.sub(position, 1)).index);
        pairs.fold(true.into(), |so_far: Val, [key, other]| self.and(so_far, self.eq(key, other)))
    }

    /// A unit that ties with those just before it trades places with one of them, or with itself. `leader`
    /// is where the tie of the `latest` to trade began.
    fn swap_tied(&self, position: Val, leader: Var, latest: Var) {
        let queue = self.slot(Slot::Queue);
        let before = self.sub(position, 1);
        let first = self.select(self.eq(self.get(latest), before), self.get(leader), before);
        self.set(leader, first);
        self.set(latest, position);
        let other = self.add(first, self.draw(Draw::Below(self.add(self.sub(position, first), 1))));
        let units = [position, other].map(|at| self.load(queue, at));
        self.store(queue, position, units[1]);
        self.store(queue, other, units[0]);
    }

    /// Whether `Slot::Pending` is kept, so that the search for the next turn need not stop at the fallen.
    fn lists_pending(&self) -> bool {
        let pays = self.has_single_turns() || self.known.is_some() && !self.options.for_solver;
        pays && self.has_initiative() && self.unit_count <= MOST_RANKED && !self.has_free_order()
    }

    /// Makes the search for the next turn begin at the front of the queue.
    pub(super) fn rewind_queue(&self) {
        match self.lists_pending() {
            true => self.set_cell(Slot::Pending, self.load(self.slot(Slot::PackedQueue), 0)),
            false => self.set_cell(Slot::Cursor, 0),
        }
    }

    /// Returns the next unit to act. The group must not be empty, and each member must have a turn left.
    pub(super) fn first_in_queue(&self, ready: &Group) -> Unit {
        let next = self.var(0);
        let unit = || Unit::among(self.get(next), self.all_places());
        self.forever(|found| {
            if self.lists_pending() {
                let pending = self.load(self.slot(Slot::Pending), 0);
                self.set(next, self.and(pending, (1 << PLACE_BITS) - 1));
                let is_ready = self.contains(ready, unit());
                let stays = match self.has_single_turns() {
                    true => false.into(),
                    false => self.and(is_ready, self.le(2.0, self.read(Slot::TurnsLeft, unit()))),
                };
                self.set_cell(Slot::Pending, self.select(stays, pending, self.shr(pending, PLACE_BITS)));
                return self.jump_if(is_ready, found);
            }
            let position = self.cell(Slot::Cursor);
            self.set(next, self.queued(position).index);
            let is_ready = self.contains(ready, unit());
            self.set_cell(
                Slot::Cursor,
                self.add(position, self.or(self.not(is_ready), self.has_single_turns())),
            );
            self.jump_if(is_ready, found);
        });
        unit()
    }
}

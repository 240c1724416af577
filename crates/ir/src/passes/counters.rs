//! Replaces tallies of constants with a few execution counters, from which the host computes the tallies.
//!
//! Control that enters a branch leaves by one of its arms. So the most frequent arm needs no counter: it runs
//! as often as the branch does, minus the other arms. A failed `Require` breaks this rule, but it also ends
//! the batch. Adjacent tallies of the same amount share a counter too.

use std::collections::{BTreeMap, HashMap};

use super::rewrite::{does_nothing, rewrite};
use crate::*;

/// A sum with more terms gets a counter of its own, so that the host's work after a batch stays small.
const MAX_TERMS: usize = 24;

/// How often a point in the code runs, as a linear combination: it maps counters to their factors.
type Frequency = BTreeMap<usize, i64>;

fn add(frequency: &mut Frequency, other: &Frequency, scale: i64) {
    for (counter, factor) in other {
        *frequency.entry(*counter).or_default() += factor * scale;
    }
    frequency.retain(|_, factor| *factor != 0);
}

struct Walker<'a> {
    arrays: &'a [Array],
    counters: ArrayId,
    counter_count: usize,
    arrivals: HashMap<Label, Frequency>,
    tally_formulas: BTreeMap<(ArrayId, usize), Frequency>,
}

pub fn replace_tallies(program: &mut Program) {
    let counters = ArrayId(program.arrays.len());
    let mut walker = Walker {
        arrays: &program.arrays,
        counters,
        counter_count: 0,
        arrivals: HashMap::new(),
        tally_formulas: BTreeMap::new(),
    };
    for function in &mut program.functions {
        walker.block(&mut function.body, None);
    }
    // Only the counters that some tally needs are kept.
    let mut cells = HashMap::new();
    let mut transfers = Vec::new();
    for (to, frequency) in walker.tally_formulas {
        for (counter, factor) in frequency {
            let next = cells.len();
            let from = (counters, *cells.entry(counter).or_insert(next));
            transfers.push(Transfer { from, to, cells: 1, factor });
        }
    }
    // These transfers go first, because their targets may be the sources of an earlier pass's transfers.
    program.transfers.splice(0..0, transfers);
    let start = vec![Val::Int(0); cells.len().next_power_of_two()];
    program.arrays.push(Array { name: "counters".into(), ty: Ty::Int, purpose: Purpose::Tally, start });
    for function in &mut program.functions {
        rewrite(function, &mut |stmt, out| match stmt {
            Stmt::Tally(array, Val::Int(counter), amount) if array == counters => {
                cells
                    .get(&(counter as usize))
                    .into_iter()
                    .for_each(|cell| out.push(Stmt::Tally(array, (*cell).into(), amount)));
            }
            other => out.push(other),
        });
    }
}

impl Walker<'_> {
    fn new_counter(&mut self, amount: Val, out: &mut Block) -> Frequency {
        out.push(Stmt::Tally(self.counters, self.counter_count.into(), amount));
        self.counter_count += 1;
        Frequency::from([(self.counter_count - 1, 1)])
    }

    fn count(&mut self, out: &mut Block) -> Frequency {
        self.new_counter(Val::Int(1), out)
    }

    /// Returns the cell and the amount, if the statement is an integer tally with a constant index.
    fn constant_index_tally(&self, stmt: &Stmt) -> Option<((ArrayId, usize), Val)> {
        let &Stmt::Tally(id, Val::Int(cell), amount) = stmt else { return None };
        let array = &self.arrays[id.0];
        (array.purpose == Purpose::Tally && amount.ty() == Ty::Int)
            .then(|| ((id, cell as usize & (array.start.len() - 1)), amount))
    }

    /// Returns how often the block is entered and how often its end is reached. It adds a counter for the
    /// first unless that is `known`.
    fn block(&mut self, block: &mut Block, known: Option<Frequency>) -> [Frequency; 2] {
        let mut remaining = std::mem::take(block).into_iter().peekable();
        block.extend(remaining.next_if(|stmt| matches!(stmt, Stmt::Profile(_))));
        let entering = known.unwrap_or_else(|| self.count(block));
        let mut frequency = entering.clone();
        while let Some(mut stmt) = remaining.next() {
            if frequency.len() > MAX_TERMS {
                frequency = self.count(block);
            }
            if let Some((total, amount)) = self.constant_index_tally(&stmt) {
                if let Val::Int(amount) = amount {
                    add(self.tally_formulas.entry(total).or_default(), &frequency, amount);
                    continue;
                }
                let has_same_amount =
                    |next: &Stmt| self.constant_index_tally(next).is_some_and(|next| next.1 == amount);
                let same_amount: Block = std::iter::from_fn(|| remaining.next_if(has_same_amount)).collect();
                if !same_amount.is_empty() {
                    let shared = self.new_counter(amount, block);
                    let totals: Vec<_> =
                        same_amount.iter().filter_map(|next| self.constant_index_tally(next)).collect();
                    for total in totals.into_iter().map(|(total, _)| total).chain([total]) {
                        add(self.tally_formulas.entry(total).or_default(), &shared, 1);
                    }
                    continue;
                }
            }
            match &mut stmt {
                Stmt::If(..) | Stmt::Switch(..) => frequency = self.branch(stmt.arms_mut(), frequency),
                Stmt::Labeled(body, arms) => {
                    [_, frequency] = self.block(body, Some(frequency));
                    for (label, arm) in arms {
                        let arriving = self.arrivals.remove(label).unwrap_or_default();
                        add(&mut frequency, &self.block(arm, Some(arriving))[1], 1);
                    }
                }
                Stmt::Loop(_, body) => _ = self.block(body, None),
                Stmt::Jump(label) => add(self.arrivals.entry(*label).or_default(), &frequency, 1),
                _ => {}
            }
            let diverges = stmt.diverges();
            let may_stop = matches!(stmt, Stmt::Call { .. });
            block.push(stmt);
            if diverges {
                return [entering, Frequency::new()];
            } else if may_stop {
                frequency = self.count(block);
            }
        }
        [entering, frequency]
    }

    fn branch(&mut self, mut arms: Vec<&mut Block>, mut entering: Frequency) -> Frequency {
        // The last arm gets no counter. An empty arm goes last, because if-conversion is cheaper if it stays
        // empty.
        arms.sort_by_key(|arm| (does_nothing(arm), ArmProfile::of(arm).runs));
        let mut leaving = Frequency::new();
        let last = arms.len() - 1;
        for (index, arm) in arms.into_iter().enumerate() {
            let [entered, left] = self.block(arm, (index == last).then(|| entering.clone()));
            add(&mut entering, &entered, -1);
            add(&mut leaving, &left, 1);
        }
        leaving
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::assert_rewrites;

    #[test]
    fn the_most_frequent_arm_is_counted_by_subtraction() {
        assert_rewrites(
            replace_tallies,
            "
            array @totals: Int[4] Tally
            fn @main()
              i0 = draw chance 0.25
              @totals[0] += 1
              if i0
                profile 25 of 100, 25 mispredicted
                @totals[1] += 1
              else
                profile 75 of 100, 25 mispredicted
                @totals[2] += 3
            ",
            "
            array @totals: Int[4] Tally
            array @counters: Int[2] Tally
            transfer @totals[0] += 1 * @counters[0], length 1
            transfer @totals[1] += 1 * @counters[1], length 1
            transfer @totals[2] += 3 * @counters[0], length 1
            transfer @totals[2] += -3 * @counters[1], length 1
            fn @main()
              @counters[0] += 1
              i0 = draw chance 0.25
              if i0
                profile 25 of 100, 25 mispredicted
                @counters[1] += 1
              else
                profile 75 of 100, 25 mispredicted
            ",
        );
    }

    #[test]
    fn tallies_of_the_same_amount_share_a_counter() {
        assert_rewrites(
            replace_tallies,
            "
            array @totals: Int[2] Tally
            fn @main()
              i0 = draw below 6
              @totals[0] += i0
              @totals[1] += i0
            ",
            "
            array @totals: Int[2] Tally
            array @counters: Int[1] Tally
            transfer @totals[0] += 1 * @counters[0], length 1
            transfer @totals[1] += 1 * @counters[0], length 1
            fn @main()
              i0 = draw below 6
              @counters[0] += i0
            ",
        );
    }

    #[test]
    fn code_after_a_call_is_counted_again_since_the_call_may_stop() {
        assert_rewrites(
            replace_tallies,
            "
            array @totals: Int[1] Tally
            fn @main()
              call @turn()
              @totals[0] += 1
            fn @turn()
              i0 = draw chance 0.5
              if i0
                stop 2
            ",
            "
            array @totals: Int[1] Tally
            array @counters: Int[1] Tally
            transfer @totals[0] += 1 * @counters[0], length 1
            fn @main()
              call @turn()
              @counters[0] += 1
            fn @turn()
              i0 = draw chance 0.5
              if i0
                stop 2
            ",
        );
    }

    #[test]
    fn tallies_of_doubles_or_with_a_computed_index_are_kept() {
        assert_rewrites(
            replace_tallies,
            "
            array @totals: Int[2] Tally
            array @damage: Num[1] Tally
            fn @main()
              i0 = draw below 2
              @totals[i0] += 1
              @damage[0] += 0.5
            ",
            "
            array @totals: Int[2] Tally
            array @damage: Num[1] Tally
            array @counters: Int[1] Tally
            fn @main()
              i0 = draw below 2
              @totals[i0] += 1
              @damage[0] += 0.5
            ",
        );
    }
}

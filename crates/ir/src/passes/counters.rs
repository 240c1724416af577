//! Counts how often a few places are passed, in place of the many tallies that follow from that.
//!
//! What enters a branch leaves by one of its arms. So the commonest arm needs no counter: it runs as often
//! as the branch does, less the other arms. A failed `Require` breaks this, but it also ends the batch.
//! Several tallies of one amount share a counter too.

use std::collections::{BTreeMap, HashMap};

use super::rewrite::{does_nothing, rewrite};
use crate::*;

/// A longer sum gets a counter of its own, so that settling a batch stays cheap.
const MOST_TERMS: usize = 24;

/// How often a place is passed: some counters, each with its factor.
type Flow = BTreeMap<usize, i64>;

fn add(flow: &mut Flow, other: &Flow, times: i64) {
    for (counter, factor) in other {
        *flow.entry(*counter).or_default() += factor * times;
    }
    flow.retain(|_, factor| *factor != 0);
}

struct Walker<'a> {
    arrays: &'a [Array],
    counters: ArrayId,
    made: usize,
    arrivals: HashMap<Label, Flow>,
    owed: BTreeMap<(ArrayId, usize), Flow>,
}

pub fn replace_tallies(program: &mut Program) {
    let counters = ArrayId(program.arrays.len());
    let mut walker = Walker {
        arrays: &program.arrays,
        counters,
        made: 0,
        arrivals: HashMap::new(),
        owed: BTreeMap::new(),
    };
    for function in &mut program.functions {
        walker.block(&mut function.body, None);
    }
    // Only those that some tally needs are kept.
    let (mut cells, mut transfers) = (HashMap::new(), Vec::new());
    for (to, flow) in walker.owed {
        for (counter, times) in flow {
            let next = cells.len();
            let from = (counters, *cells.entry(counter).or_insert(next));
            transfers.push(Transfer { from, to, cells: 1, times });
        }
    }
    // They go first, as an earlier pass may have left their targets to be transferred in turn.
    program.transfers.splice(0..0, transfers);
    let start = vec![Val::Int(0); cells.len().next_power_of_two()];
    program.arrays.push(Array { name: "passed".into(), ty: Ty::Int, purpose: Purpose::Tally, start });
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
    fn add_up(&mut self, amount: Val, out: &mut Block) -> Flow {
        out.push(Stmt::Tally(self.counters, self.made.into(), amount));
        self.made += 1;
        Flow::from([(self.made - 1, 1)])
    }

    fn count(&mut self, out: &mut Block) -> Flow {
        self.add_up(Val::Int(1), out)
    }

    /// The cell and the amount of a tally of whole numbers whose cell is known.
    fn fixed_tally(&self, stmt: &Stmt) -> Option<((ArrayId, usize), Val)> {
        let &Stmt::Tally(id, Val::Int(cell), amount) = stmt else { return None };
        let array = &self.arrays[id.0];
        (array.purpose == Purpose::Tally && amount.ty() == Ty::Int)
            .then(|| ((id, cell as usize & (array.start.len() - 1)), amount))
    }

    /// Gives what enters a block, which is counted unless it is known, and what falls out of it.
    fn block(&mut self, block: &mut Block, known: Option<Flow>) -> [Flow; 2] {
        let mut rest = std::mem::take(block).into_iter().peekable();
        block.extend(rest.next_if(|stmt| matches!(stmt, Stmt::Traffic(_))));
        let entering = known.unwrap_or_else(|| self.count(block));
        let mut flow = entering.clone();
        while let Some(mut stmt) = rest.next() {
            if flow.len() > MOST_TERMS {
                flow = self.count(block);
            }
            if let Some((total, amount)) = self.fixed_tally(&stmt) {
                if let Val::Int(amount) = amount {
                    add(self.owed.entry(total).or_default(), &flow, amount);
                    continue;
                }
                let is_alike = |next: &Stmt| self.fixed_tally(next).is_some_and(|next| next.1 == amount);
                let alike: Block = std::iter::from_fn(|| rest.next_if(is_alike)).collect();
                if !alike.is_empty() {
                    let shared = self.add_up(amount, block);
                    let totals: Vec<_> = alike.iter().filter_map(|next| self.fixed_tally(next)).collect();
                    for total in totals.into_iter().map(|(total, _)| total).chain([total]) {
                        add(self.owed.entry(total).or_default(), &shared, 1);
                    }
                    continue;
                }
            }
            match &mut stmt {
                Stmt::If(..) | Stmt::Switch(..) => flow = self.branch(stmt.arms_mut(), flow),
                Stmt::Exits(body, arms) => {
                    [_, flow] = self.block(body, Some(flow));
                    for (label, arm) in arms {
                        let arriving = self.arrivals.remove(label).unwrap_or_default();
                        add(&mut flow, &self.block(arm, Some(arriving))[1], 1);
                    }
                }
                Stmt::Loop(_, body) => _ = self.block(body, None),
                Stmt::Jump(label) => add(self.arrivals.entry(*label).or_default(), &flow, 1),
                _ => {}
            }
            let (diverges, may_stop) = (stmt.diverges(), matches!(stmt, Stmt::Call { .. }));
            block.push(stmt);
            if diverges {
                return [entering, Flow::new()];
            } else if may_stop {
                flow = self.count(block);
            }
        }
        [entering, flow]
    }

    fn branch(&mut self, mut arms: Vec<&mut Block>, mut entering: Flow) -> Flow {
        // An arm that does nothing stays so, as the branch is then easier to flatten.
        arms.sort_by_key(|arm| (does_nothing(arm), Traffic::of(arm).runs));
        let (mut leaving, last) = (Flow::new(), arms.len() - 1);
        for (at, arm) in arms.into_iter().enumerate() {
            let [entered, left] = self.block(arm, (at == last).then(|| entering.clone()));
            add(&mut entering, &entered, -1);
            add(&mut leaving, &left, 1);
        }
        leaving
    }
}

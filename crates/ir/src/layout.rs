//! Where a program's arrays lie in one block of 64-bit words.

use std::ops::Range;

use super::{ArrayId, Program, Purpose, Transfer, Ty};

pub struct Layout {
    places: Vec<Range<usize>>,
    /// The words that are reset for each battle. They directly follow the generator's state.
    pub state: Range<usize>,
    /// The words of the prompt, which lie past the generator's state. The range is empty if there is none.
    pub prompt: Range<usize>,
    /// Two words that belong to no array, in which native code keeps its way back to the host.
    #[cfg(all(feature = "native", target_arch = "x86_64"))]
    pub native: Range<usize>,
    pub start: Vec<u64>,
    /// The transfers to integers, in order, and then the transfers to doubles. The second kind can come last
    /// because no transfer reads a double.
    pub transfers: [Vec<WordTransfer>; 2],
}

/// One cell of a `Transfer`.
pub struct WordTransfer {
    pub from: usize,
    pub to: usize,
    pub factor: i64,
}

impl Layout {
    pub const RNG: Range<usize> = 0..2;
    /// A smaller state is padded to this, so that it can be reset by a copy of a known length.
    pub const SHORT_STATE: Range<usize> = 2..18;

    pub fn new(program: &Program) -> Layout {
        Layout::in_order(program, &Vec::from_iter(0..program.arrays.len()))
    }

    /// The short arrays are the busiest, and an instruction is shorter if its cell is near the start.
    #[cfg(feature = "native")]
    pub fn shortest_first(program: &Program) -> Layout {
        let mut order = Vec::from_iter(0..program.arrays.len());
        order.sort_by_key(|id| program.arrays[*id].start.len());
        Layout::in_order(program, &order)
    }

    fn in_order(program: &Program, order: &[usize]) -> Layout {
        let is_state =
            |purpose: &Purpose| matches!(purpose, Purpose::State | Purpose::Timer(_) | Purpose::Result);
        let mut places = vec![0..0; program.arrays.len()];
        let mut start = vec![0; Self::RNG.end];
        let mut place_all = |of_state| {
            for (&id, array) in order.iter().map(|id| (id, &program.arrays[*id])) {
                if is_state(&array.purpose) == of_state {
                    places[id] = start.len()..start.len() + array.start.len();
                    start.extend(array.start.iter().map(|value| value.bits().unwrap_or(0)));
                }
            }
            start.resize(start.len().max(Self::SHORT_STATE.end), 0);
            start.len()
        };
        let state = Self::RNG.end..place_all(true);
        place_all(false);
        let mut transfers = [Vec::new(), Vec::new()];
        for &Transfer { from, to, cells, factor } in &program.transfers {
            let list = &mut transfers[usize::from(program.arrays[to.0.0].ty == Ty::Num)];
            let [from, to] = [from, to].map(|(array, cell)| places[array.0].start + cell);
            list.extend((0..cells).map(|index| WordTransfer { from: from + index, to: to + index, factor }));
        }
        let prompt = program.prompt().map_or(Self::RNG.end..Self::RNG.end, |array| places[array.0].clone());
        start.extend([0; 2]);
        Layout {
            #[cfg(all(feature = "native", target_arch = "x86_64"))]
            native: start.len() - 2..start.len(),
            places,
            state,
            prompt,
            start,
            transfers,
        }
    }

    pub fn of(&self, array: ArrayId) -> Range<usize> {
        self.places[array.0].clone()
    }
}

//! Finds where each value is needed, and what it would gain from a register.

use std::ops::Range;

use super::graph::*;

/// Instruction `n` of a function reads its operands at position `2n`, and writes its result at `2n + 1`.
pub type Span = Range<u32>;

#[derive(Clone, Default)]
pub struct Lifetime {
    /// Sorted, and without overlap.
    pub spans: Vec<Span>,
    /// How many more instructions would run if the value had no register.
    pub benefit: f32,
    /// A cell that holds the value for as long as it is needed, so that it needs no place on the stack.
    pub home: Option<Address>,
    pub crosses_call: bool,
}

pub struct Liveness {
    pub lifetimes: Vec<Lifetime>,
    /// For each block, the values that are needed after each of its calls, last call first.
    pub kept_over_calls: Vec<Vec<Vec<Value>>>,
    pub positions: usize,
}

/// Returns, for each block, the values that are needed after it.
fn live_out(graph: &Graph) -> Vec<Vec<Value>> {
    const NOWHERE: usize = usize::MAX;
    let mut predecessors = vec![Vec::new(); graph.blocks.len()];
    let mut last_assigned_in = vec![NOWHERE; graph.values.len()];
    // Each entry has a value, whether the block needs it from before rather than assigns it, and the block.
    let mut mentions = Vec::new();
    for (id, block) in graph.blocks.iter().enumerate() {
        block.successors.iter().for_each(|successor| predecessors[*successor].push(id));
        for instruction in &block.instructions {
            let from_before = instruction.uses().filter(|value| last_assigned_in[value.index()] != id);
            mentions.extend(from_before.map(|value| (value.index(), true, id)));
            if let Some(result) = instruction.result {
                last_assigned_in[result.index()] = id;
                mentions.push((result.index(), false, id));
            }
        }
    }
    mentions.sort_unstable();
    let mut live_out = vec![Vec::new(); graph.blocks.len()];
    let mut last_assigned = vec![NOWHERE; graph.blocks.len()];
    let mut waiting = Vec::new();
    for (value, is_needed, id) in mentions {
        if !is_needed {
            last_assigned[id] = value;
            continue;
        }
        waiting.push(id);
        while let Some(needing) = waiting.pop() {
            for &earlier in &predecessors[needing] {
                if live_out[earlier].last() != Some(&Value(value as u32)) {
                    live_out[earlier].push(Value(value as u32));
                    waiting.extend((last_assigned[earlier] != value).then_some(earlier));
                }
            }
        }
    }
    live_out
}

/// Returns whether an instruction can change a cell.
fn overwrites(instruction: &Instruction, cell: Address, is_table: &impl Fn(Region) -> bool) -> bool {
    match instruction.operation {
        Operation::Store(written) | Operation::Tally(written, _) => {
            written.region == cell.region && (written.cell == cell.cell || instruction.operands[0] != ZERO)
        }
        Operation::Call(_) => cell.region != Region::Incoming && !is_table(cell.region),
        _ => false,
    }
}

/// Gives a home to each value that is loaded from a fixed cell, and to each that is computed only to be stored at once.
fn with_homes(graph: &Graph) -> Vec<Lifetime> {
    let mut lifetimes = vec![Lifetime::default(); graph.values.len()];
    let mut uses = vec![0u32; graph.values.len()];
    let instructions = graph.blocks.iter().flat_map(|block| &block.instructions);
    instructions.flat_map(Instruction::uses).for_each(|value| uses[value.index()] += 1);
    for pair in graph.blocks.iter().flat_map(|block| block.instructions.windows(2)) {
        let [first, second] = [pair[0], pair[1]];
        let Some(result) = first.result else { continue };
        let is_stored = second.operands[..2] == [ZERO, Operand::Value(result)] && uses[result.index()] == 1;
        lifetimes[result.index()].home = match (first.operation, second.operation) {
            (Operation::Load(cell), _) if first.operands[0] == ZERO => Some(cell),
            (Operation::Int(_), Operation::Store(cell)) if is_stored => Some(cell),
            _ => continue,
        };
    }
    lifetimes
}

/// Also removes the assignments to variables that nothing reads.
pub fn analyze(graph: &mut Graph, is_table: impl Fn(Region) -> bool) -> Liveness {
    let live_out = live_out(graph);
    let mut lifetimes = with_homes(graph);
    let mut assignments = vec![0.0; lifetimes.len()];
    let mut kept_over_calls = vec![Vec::new(); graph.blocks.len()];
    let positions = 2 * graph.blocks.iter().map(|block| block.instructions.len()).sum::<usize>();
    let mut position = positions as u32;
    // Where the span of each live value ends, and 0 for any other.
    let mut ends = vec![0; lifetimes.len()];
    for ((block, mut live), calls) in graph.blocks.iter_mut().zip(live_out).zip(&mut kept_over_calls).rev() {
        live.iter().for_each(|value| ends[value.index()] = position);
        let mut kept = Vec::with_capacity(block.instructions.len());
        for instruction in block.instructions.iter().rev() {
            position -= 2;
            if let Some(result) = instruction.result {
                let end = std::mem::take(&mut ends[result.index()]);
                if end == 0 && instruction.is_pure() {
                    continue;
                }
                live.iter().rposition(|value| *value == result).map(|at| live.swap_remove(at));
                lifetimes[result.index()].spans.push(position + 1..end.max(position + 2));
                assignments[result.index()] += block.frequency;
            }
            if let Operation::Store(_) | Operation::Tally(..) | Operation::Call(_) = instruction.operation {
                for value in &live {
                    lifetimes[value.index()].home.take_if(|cell| overwrites(instruction, *cell, &is_table));
                }
            }
            if let Operation::Call(_) | Operation::CallRust(_) = instruction.operation {
                for value in &live {
                    lifetimes[value.index()].benefit -= 2.0 * block.frequency;
                    lifetimes[value.index()].crosses_call = true;
                }
                calls.push(live.clone());
            }
            for value in instruction.uses() {
                lifetimes[value.index()].benefit += block.frequency;
                if ends[value.index()] == 0 {
                    ends[value.index()] = position + 1;
                    live.push(value);
                }
            }
            kept.push(*instruction);
        }
        for value in live {
            let end = std::mem::take(&mut ends[value.index()]);
            match lifetimes[value.index()].spans.last_mut() {
                Some(later) if later.start == end => later.start = position,
                _ => lifetimes[value.index()].spans.push(position..end),
            }
        }
        kept.reverse();
        block.instructions = kept;
    }
    for (lifetime, assigned) in lifetimes.iter_mut().zip(assignments) {
        lifetime.spans.reverse();
        // A value that stays in its home is never loaded, whereas one on the stack must be stored there.
        lifetime.benefit += if lifetime.home.is_some() { -assigned } else { assigned };
    }
    Liveness { lifetimes, kept_over_calls, positions }
}

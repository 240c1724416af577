//! Removes the values, state, draws and branches that cannot affect what the host sees. Unlike an
//! optimization pass, it may drop a draw. It may also drop a check on state, or on a continuous draw, that
//! nothing else reads.

use super::code::{Code, Instruction};

/// What each instruction reads and defines. Its nodes number the registers, then the arrays, then the
/// branches.
struct Graph {
    uses: Vec<Vec<usize>>,
    defines: Vec<Option<usize>>,
    definers: Vec<Vec<usize>>,
}

impl Graph {
    fn new(code: &Code, arrays: usize) -> Graph {
        let first_array = code.registers();
        let first_branch = first_array + arrays;
        let mut graph = Graph {
            uses: Vec::new(),
            defines: Vec::new(),
            definers: vec![Vec::new(); first_branch + code.instructions.len()],
        };
        for (pc, (instruction, parent)) in code.instructions.iter().zip(&code.parents).enumerate() {
            let registers = instruction.registers_read().map(|register| register as usize);
            let array = instruction.array_read().map(|array| first_array + array.0);
            graph
                .uses
                .push(registers.chain(array).chain(parent.map(|position| first_branch + position)).collect());
            let defines = match instruction {
                Instruction::Branch { .. } => Some(first_branch + pc),
                _ => (instruction.result().map(|register| register as usize))
                    .or(instruction.cell_written().map(|cell| first_array + cell.array.0)),
            };
            defines.into_iter().for_each(|node| graph.definers[node].push(pc));
            graph.defines.push(defines);
        }
        graph
    }

    /// Marks these instructions and all that they depend on.
    fn keep(&self, mut worklist: Vec<usize>, kept: &mut [bool]) {
        let mut is_needed = vec![false; self.definers.len()];
        while let Some(pc) = worklist.pop() {
            kept[pc] = true;
            for &node in &self.uses[pc] {
                if !std::mem::replace(&mut is_needed[node], true) {
                    worklist.extend(&self.definers[node]);
                }
            }
        }
    }

    /// Marks all the instructions that depend on these.
    fn dependants(&self, mut worklist: Vec<usize>) -> Vec<bool> {
        let mut users = vec![Vec::new(); self.definers.len()];
        let mut depends = vec![false; self.uses.len()];
        for (pc, uses) in self.uses.iter().enumerate() {
            uses.iter().for_each(|node| users[*node].push(pc));
        }
        while let Some(pc) = worklist.pop() {
            depends[pc] = true;
            self.defines[pc].into_iter().for_each(|node| worklist.append(&mut users[node]));
        }
        depends
    }
}

pub fn prune(code: &mut Code, arrays: usize) {
    use Instruction::*;
    let graph = Graph::new(code, arrays);
    let mut kept = vec![false; code.instructions.len()];
    let positions_where = |test: &dyn Fn(usize, &Instruction) -> bool| {
        let instructions = code.instructions.iter().enumerate();
        instructions.filter(|(pc, instruction)| test(*pc, instruction)).map(|(pc, _)| pc).collect()
    };
    let has_effect = |pc: usize, instruction: &Instruction| {
        graph.defines[pc].is_none() && !matches!(instruction, Nop | Leave(_) | Require(..))
    };
    graph.keep(positions_where(&has_effect), &mut kept);
    let is_costly = |instruction: &Instruction| {
        instruction.cell_written().is_some() || matches!(instruction, Draw(_, crate::Draw::Uniform))
    };
    let depends_on_removed =
        graph.dependants(positions_where(&|pc, instruction| !kept[pc] && is_costly(instruction)));
    graph.keep(
        positions_where(&|pc, instruction| matches!(instruction, Require(..)) && !depends_on_removed[pc]),
        &mut kept,
    );
    for (instruction, _) in code.instructions.iter_mut().zip(kept).filter(|(_, kept)| !kept) {
        *instruction = match instruction {
            Branch { end, .. } | Leave(end) => Leave(*end),
            _ => Nop,
        };
    }
}

/// A loop that makes no draw cannot multiply branches, so none need wait at its end.
pub fn skip_merges_in_drawless_loops(code: &mut Code) {
    let mut draws = vec![false; code.routines.len()];
    let may_draw = |instructions: &[Instruction], draws: &[bool]| {
        instructions.iter().any(|instruction| match instruction {
            Instruction::Call { callee, .. } => draws[*callee],
            _ => matches!(instruction, Instruction::Draw(..)),
        })
    };
    loop {
        let bodies = code.routines.iter().map(|routine| &code.instructions[routine.span.clone()]);
        let updated: Vec<_> = bodies.map(|instructions| may_draw(instructions, &draws)).collect();
        if updated == std::mem::replace(&mut draws, updated.clone()) {
            break;
        }
    }
    for pc in 0..code.instructions.len() {
        if let [Instruction::Merge, Instruction::Jump(head), ..] = code.instructions[pc..]
            && !may_draw(&code.instructions[head..pc], &draws)
        {
            code.instructions[pc] = Instruction::Nop;
        }
    }
}

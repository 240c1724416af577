//! Removes all that the host learns nothing from: values, state, draws, and the branches around them.
//! Unlike a pass, it may drop a draw, and a check on state or on a continuous draw that nothing else reads.

use super::code::{Code, Instruction};

/// What an instruction depends on, or gives: registers, then arrays, then branches.
struct Graph {
    needs: Vec<Vec<usize>>,
    gives: Vec<Option<usize>>,
    givers: Vec<Vec<usize>>,
}

impl Graph {
    fn new(code: &Code, arrays: usize) -> Graph {
        let (first_array, first_branch) = (code.registers(), code.registers() + arrays);
        let mut graph = Graph {
            needs: Vec::new(),
            gives: Vec::new(),
            givers: vec![Vec::new(); first_branch + code.instructions.len()],
        };
        for (place, (instruction, parent)) in code.instructions.iter().zip(&code.parents).enumerate() {
            let registers = instruction.registers_read().map(|register| register as usize);
            let array = instruction.array_read().map(|array| first_array + array.0);
            graph.needs.push(registers.chain(array).chain(parent.map(|at| first_branch + at)).collect());
            let gives = match instruction {
                Instruction::Branch { .. } => Some(first_branch + place),
                _ => (instruction.result().map(|register| register as usize))
                    .or(instruction.cell_written().map(|cell| first_array + cell.array.0)),
            };
            gives.into_iter().for_each(|given| graph.givers[given].push(place));
            graph.gives.push(gives);
        }
        graph
    }

    /// Marks these instructions and all that they depend on.
    fn keep(&self, mut waiting: Vec<usize>, kept: &mut [bool]) {
        let mut is_needed = vec![false; self.givers.len()];
        while let Some(place) = waiting.pop() {
            kept[place] = true;
            for &need in &self.needs[place] {
                if !std::mem::replace(&mut is_needed[need], true) {
                    waiting.extend(&self.givers[need]);
                }
            }
        }
    }

    /// Marks all the instructions that depend on these.
    fn dependants(&self, mut waiting: Vec<usize>) -> Vec<bool> {
        let (mut takers, mut depends) = (vec![Vec::new(); self.givers.len()], vec![false; self.needs.len()]);
        for (place, needs) in self.needs.iter().enumerate() {
            needs.iter().for_each(|need| takers[*need].push(place));
        }
        while let Some(place) = waiting.pop() {
            depends[place] = true;
            self.gives[place].into_iter().for_each(|given| waiting.append(&mut takers[given]));
        }
        depends
    }
}

pub fn prune(code: &mut Code, arrays: usize) {
    use Instruction::*;
    let (graph, mut kept) = (Graph::new(code, arrays), vec![false; code.instructions.len()]);
    let places = |test: &dyn Fn(usize, &Instruction) -> bool| {
        let all = code.instructions.iter().enumerate();
        all.filter(|(place, instruction)| test(*place, instruction)).map(|(place, _)| place).collect()
    };
    let has_effect = |place: usize, instruction: &Instruction| {
        graph.gives[place].is_none() && !matches!(instruction, Nothing | Leave(_) | Require(..))
    };
    graph.keep(places(&has_effect), &mut kept);
    let is_costly = |instruction: &Instruction| {
        instruction.cell_written().is_some() || matches!(instruction, Draw(_, crate::Draw::Uniform))
    };
    let is_stale = graph.dependants(places(&|place, instruction| !kept[place] && is_costly(instruction)));
    graph.keep(
        places(&|place, instruction| matches!(instruction, Require(..)) && !is_stale[place]),
        &mut kept,
    );
    for (instruction, _) in code.instructions.iter_mut().zip(kept).filter(|(_, kept)| !kept) {
        *instruction = match instruction {
            Branch { end, .. } | Leave(end) => Leave(*end),
            _ => Nothing,
        };
    }
}

/// A loop that makes no draw cannot multiply branches, so none need wait at its end.
pub fn open_sure_loops(code: &mut Code) {
    let mut draws = vec![false; code.routines.len()];
    let may_draw = |instructions: &[Instruction], draws: &[bool]| {
        instructions.iter().any(|instruction| match instruction {
            Instruction::Call { callee, .. } => draws[*callee],
            _ => matches!(instruction, Instruction::Draw(..)),
        })
    };
    loop {
        let own = code.routines.iter().map(|routine| &code.instructions[routine.places.clone()]);
        let found: Vec<_> = own.map(|instructions| may_draw(instructions, &draws)).collect();
        if found == std::mem::replace(&mut draws, found.clone()) {
            break;
        }
    }
    for place in 0..code.instructions.len() {
        if let [Instruction::Gather, Instruction::Jump(head), ..] = code.instructions[place..]
            && !may_draw(&code.instructions[head..place], &draws)
        {
            code.instructions[place] = Instruction::Nothing;
        }
    }
}

//! Turns the statements of a function into a graph of instructions.

use rustc_hash::FxHashMap;

use super::graph::{self, *};
use crate::{ArmProfile, ArrayId, Binary, Function, Label, Op, Program, Stmt, Ty, Val, walk};

/// A switch with more arms uses a jump table. A shorter one is predicted better as comparisons.
const MAX_COMPARED_ARMS: usize = 12;
/// How often an arm is taken to run if the profiling run never took it.
const UNSEEN_RUNS: f32 = 0.1;
/// How often a loop is taken to repeat where there is no profile.
const LOOP_REPEATS: f32 = 4.0;

/// A condition with its operands.
#[derive(Clone, Copy)]
pub struct Predicate {
    pub condition: Condition,
    pub operands: [Operand; 2],
}

impl Predicate {
    pub fn new(test: Test, flag: Flag, a: Operand, b: Operand) -> Predicate {
        Predicate { condition: Condition { test, flag }, operands: [a, b] }
    }

    pub fn negated(mut self) -> Predicate {
        self.condition.flag = self.condition.flag.negated();
        self
    }
}

/// What is known of a temp. Each gets instructions of its own, which are dropped later if its users have only needed these parts.
#[derive(Clone, Copy)]
pub struct Temp<'a> {
    pub operand: Operand,
    pub definition: Option<&'a Op>,
    /// Holds exactly if the temp is not 0.
    pub predicate: Option<Predicate>,
    /// No value of it, taken as unsigned, is larger. Memory is only safe if this is true.
    pub largest: u64,
}

impl Temp<'_> {
    pub fn of(operand: Operand) -> Self {
        let largest = if let Operand::Constant(bits) = operand { bits } else { u64::MAX };
        Temp { operand, definition: None, predicate: None, largest }
    }
}

/// A successor of a block that is still to be filled in.
struct Edge {
    block: usize,
    position: usize,
    frequency: f32,
}

/// What holds only until the end of a block of statements.
enum Scoped {
    Masked(Operand, usize),
    Variable(usize),
    Advanced(Operand),
}

pub struct Selector<'a> {
    pub program: &'a Program,
    /// For each array, a bound on its cells, as `Temp::largest`.
    pub largest_cells: &'a [u64],
    graph: Graph,
    temps: Vec<Temp<'a>>,
    /// For each variable that is in scope, a bound on all that it can have been given so far.
    pub largest_in_variables: Vec<Option<u64>>,
    /// For a weighted draw, the predicates that its result is at most 0, at most 1, and so on.
    pub thresholds: FxHashMap<Operand, Vec<Predicate>>,
    masked: FxHashMap<(Operand, usize), Operand>,
    /// For a value to which a constant was added before it was stored: that sum, and the constant.
    advanced: FxHashMap<Operand, (Operand, i64)>,
    scoped: Vec<Scoped>,
    jumps: FxHashMap<Label, Vec<Edge>>,
    profiled_branches: usize,
}

/// The function's variables are its first values.
pub fn select<'a>(function: &'a Function, program: &'a Program, largest_cells: &'a [u64]) -> Graph {
    let values = function.vars.iter().map(|var| ValueKind { ty: var.ty, is_variable: true }).collect();
    let blocks = vec![graph::Block { frequency: 1.0, ..Default::default() }];
    let mut selector = Selector {
        program,
        largest_cells,
        graph: Graph { blocks, values, outgoing_words: 0 },
        temps: vec![Temp::of(ZERO); function.temps as usize],
        largest_in_variables: vec![None; function.vars.len()],
        thresholds: FxHashMap::default(),
        masked: FxHashMap::default(),
        advanced: FxHashMap::default(),
        scoped: Vec::new(),
        jumps: FxHashMap::default(),
        profiled_branches: 0,
    };
    selector.receive(Region::Incoming, &function.parameters);
    if selector.block(&function.body) {
        selector.emit(Operation::Return, &[]);
    }
    selector.graph
}

impl<'a> Selector<'a> {
    pub fn temp(&self, value: Val) -> Temp<'a> {
        match value {
            Val::Temp(id, _) => self.temps[id as usize],
            constant => Temp::of(Operand::Constant(constant.bits().unwrap_or(0))),
        }
    }

    pub fn operand(&self, value: Val) -> Operand {
        self.temp(value).operand
    }

    pub fn predicate(&self, value: Val) -> Predicate {
        let Temp { operand, predicate, .. } = self.temp(value);
        predicate.unwrap_or(Predicate::new(Test::Compare, Flag::NOT_EQUAL, operand, ZERO))
    }

    /// Once a clock has been advanced, a deadline is worked out from its new value, so that the old one needs no register.
    pub fn advanced(&self, old: Val) -> Option<(Operand, i64)> {
        self.advanced.get(&self.operand(old)).copied()
    }

    fn define(&mut self, result: Val, temp: Temp<'a>) {
        if let Val::Temp(id, _) = result {
            self.temps[id as usize] = temp;
        }
    }

    fn current(&mut self) -> &mut graph::Block {
        self.graph.blocks.last_mut().expect("a graph has its entry from the start")
    }

    fn push(&mut self, operation: Operation, result: Option<Value>, given: &[Operand]) {
        let operands = std::array::from_fn(|position| given.get(position).copied().unwrap_or(ZERO));
        self.current().instructions.push(Instruction { operation, result, operands });
    }

    pub fn emit(&mut self, operation: Operation, operands: &[Operand]) {
        self.push(operation, None, operands);
    }

    pub fn compute(&mut self, ty: Ty, operation: Operation, operands: &[Operand]) -> Operand {
        let result = Value(self.graph.values.len() as u32);
        self.graph.values.push(ValueKind { ty, is_variable: false });
        self.push(operation, Some(result), operands);
        Operand::Value(result)
    }

    /// Returns a cell as an address and an index to add to it. Their sum lies in the array, whatever `index` is.
    pub fn cell(&mut self, array: ArrayId, index: Val) -> (Address, Operand) {
        let length = self.program.arrays[array.0].start.len();
        assert!(length.is_power_of_two());
        let mask = length - 1;
        let at = |cell| Address { region: Region::Array(array), cell };
        let temp = self.temp(index);
        if let Operand::Constant(constant) = temp.operand {
            return (at(constant as usize & mask), ZERO);
        }
        if let Some(&Op::Binary(Binary::Add, base, Val::Int(offset @ 0..))) = temp.definition
            && let Temp { operand: base @ Operand::Value(_), largest, .. } = self.temp(base)
            && largest.saturating_add(offset as u64) <= mask as u64
        {
            return (at(offset as usize), base);
        }
        (at(0), self.within(temp, mask))
    }

    fn within(&mut self, index: Temp, mask: usize) -> Operand {
        if index.largest <= mask as u64 {
            return index.operand;
        }
        self.masked.get(&(index.operand, mask)).copied().unwrap_or_else(|| {
            let masked = self.int(IntOp::And, index.operand, Operand::Constant(mask as u64));
            self.masked.insert((index.operand, mask), masked);
            self.scoped.push(Scoped::Masked(index.operand, mask));
            masked
        })
    }

    fn send(&mut self, region: Region, values: &[Val]) {
        for (cell, value) in values.iter().enumerate() {
            self.emit(Operation::Store(Address { region, cell }), &[ZERO, self.operand(*value)]);
        }
    }

    fn receive(&mut self, region: Region, temps: &[Val]) {
        for (cell, temp) in temps.iter().enumerate() {
            let operand = self.compute(temp.ty(), Operation::Load(Address { region, cell }), &[]);
            self.define(*temp, Temp::of(operand));
        }
    }

    /// Ends the current block, and returns its edges.
    fn end(&mut self, operation: Operation, operands: &[Operand], frequencies: &[f32]) -> Vec<Edge> {
        self.emit(operation, operands);
        self.current().successors = vec![0; frequencies.len()];
        let block = self.graph.blocks.len() - 1;
        frequencies
            .iter()
            .enumerate()
            .map(|(position, &frequency)| Edge { block, position, frequency })
            .collect()
    }

    fn jump(&mut self) -> Vec<Edge> {
        let frequency = self.current().frequency;
        self.end(Operation::Jump, &[], &[frequency])
    }

    fn branch(&mut self, Predicate { condition, operands }: Predicate, frequencies: [f32; 2]) -> Vec<Edge> {
        self.end(Operation::Branch(condition), &operands, &frequencies)
    }

    fn connect(&mut self, edges: &[Edge], target: usize) {
        edges.iter().for_each(|edge| self.graph.blocks[edge.block].successors[edge.position] = target);
    }

    /// Continues in a new block to which the edges lead. Returns whether there are any.
    fn enter(&mut self, edges: &[Edge]) -> bool {
        if !edges.is_empty() {
            self.connect(edges, self.graph.blocks.len());
            let frequency = edges.iter().map(|edge| edge.frequency).sum();
            self.graph.blocks.push(graph::Block { frequency, ..Default::default() });
        }
        !edges.is_empty()
    }

    /// Returns whether the end of the block can be reached.
    fn block(&mut self, block: &'a [Stmt]) -> bool {
        let outer = self.scoped.len();
        let falls_through = block.iter().all(|stmt| self.statement(stmt));
        for scoped in self.scoped.drain(outer..) {
            match scoped {
                Scoped::Masked(index, mask) => _ = self.masked.remove(&(index, mask)),
                Scoped::Advanced(value) => _ = self.advanced.remove(&value),
                Scoped::Variable(var) => self.largest_in_variables[var] = None,
            }
        }
        falls_through
    }

    /// Writes an arm that begins at these edges, and returns the edges that leave its end.
    fn arm(&mut self, edges: &[Edge], arm: &'a [Stmt]) -> Vec<Edge> {
        if self.enter(edges) && self.block(arm) { self.jump() } else { Vec::new() }
    }

    /// Returns how often each arm of a branch runs. A profile also corrects the frequency of the current block.
    fn frequencies(&mut self, arms: &[&Vec<Stmt>]) -> Vec<f32> {
        let profiles = arms.iter().map(|arm| ArmProfile::of(arm));
        let branch_runs = profiles.clone().map(|profile| profile.branch_runs).max().unwrap_or(0);
        if branch_runs == 0 {
            return vec![self.current().frequency / arms.len() as f32; arms.len()];
        }
        self.profiled_branches += 1;
        self.current().frequency = branch_runs as f32;
        profiles.map(|profile| (profile.runs as f32).max(UNSEEN_RUNS)).collect()
    }

    fn arms(&mut self, edges: Vec<Edge>, arms: &[&'a Vec<Stmt>]) -> bool {
        let leaving =
            Vec::from_iter(edges.into_iter().zip(arms).flat_map(|(edge, arm)| self.arm(&[edge], arm)));
        self.enter(&leaving)
    }

    fn assign(&mut self, var: usize, value: Val) {
        let Temp { operand, largest, .. } = self.temp(value);
        self.largest_in_variables[var] = self.largest_in_variables[var].map(|so_far| so_far.max(largest));
        self.push(Operation::Move, Some(Value(var as u32)), &[operand]);
    }

    /// Returns whether the next statement can be reached.
    fn statement(&mut self, stmt: &'a Stmt) -> bool {
        match stmt {
            Stmt::Let(result, op) => {
                let temp = self.op(op, result.ty());
                self.define(*result, Temp { definition: Some(op), ..temp });
            }
            Stmt::Declare(var, value) => {
                if self.largest_in_variables[var.0].is_none() {
                    self.largest_in_variables[var.0] = Some(0);
                    self.scoped.push(Scoped::Variable(var.0));
                }
                self.assign(var.0, *value);
            }
            Stmt::Set(var, value) => self.assign(var.0, *value),
            Stmt::Store(array, index, value) => {
                let (address, index) = self.cell(*array, *index);
                let Temp { operand, definition, .. } = self.temp(*value);
                self.emit(Operation::Store(address), &[index, operand]);
                if let Some(&Op::Binary(Binary::Add, old @ Val::Temp(..), Val::Int(step))) = definition
                    && self.advanced(old).is_none()
                {
                    self.advanced.insert(self.operand(old), (operand, step));
                    self.scoped.push(Scoped::Advanced(self.operand(old)));
                }
            }
            Stmt::Tally(array, index, amount) => {
                let (address, index) = self.cell(*array, *index);
                self.emit(Operation::Tally(address, amount.ty()), &[index, self.operand(*amount)]);
            }
            Stmt::Tick(..) => unreachable!("timers have been replaced by deadlines"),
            Stmt::If(condition, then, otherwise) => {
                let frequencies = self.frequencies(&[then, otherwise]);
                let edges = self.branch(self.predicate(*condition), [frequencies[0], frequencies[1]]);
                return self.arms(edges, &[then, otherwise]);
            }
            Stmt::Switch(index, arms) => {
                let arms = Vec::from_iter(arms);
                let frequencies = self.frequencies(&arms);
                let edges = self.switch(*index, &frequencies);
                return self.arms(edges, &arms);
            }
            Stmt::Labeled(body, arms) => return self.labeled(body, arms),
            Stmt::Loop(label, body) => self.repeat(*label, body),
            Stmt::Jump(label) => {
                let edges = self.jump();
                self.jumps.entry(*label).or_default().extend(edges);
            }
            Stmt::Call { function, arguments, results } => {
                self.graph.outgoing_words = self.graph.outgoing_words.max(arguments.len()).max(results.len());
                self.send(Region::Outgoing, arguments);
                self.emit(Operation::Call(*function), &[]);
                self.receive(Region::Outgoing, results);
            }
            Stmt::Return(values) => {
                self.send(Region::Incoming, values);
                self.emit(Operation::Return, &[]);
            }
            Stmt::Stop(exit) => self.emit(Operation::Stop(*exit), &[]),
            Stmt::Require(condition, exit) => {
                let Predicate { condition, operands } = self.predicate(*condition);
                self.emit(Operation::Require(condition, *exit), &operands);
            }
            Stmt::Trace(id, values) => {
                self.graph.outgoing_words = self.graph.outgoing_words.max(values.len());
                self.send(Region::Outgoing, values);
                self.emit(Operation::CallRust(Import::Trace), &super::calls::trace_operands(*id, values));
            }
            Stmt::Profile(_) => {}
        }
        !stmt.diverges()
    }

    fn labeled(&mut self, body: &'a [Stmt], arms: &'a [(Label, Vec<Stmt>)]) -> bool {
        let (entering, profiled_branches) = (self.current().frequency, self.profiled_branches);
        let mut leaving = if self.block(body) { self.jump() } else { Vec::new() };
        for (label, arm) in arms {
            let edges = self.jumps.remove(label).unwrap_or_default();
            leaving.extend(self.arm(&edges, arm));
        }
        let is_reached = self.enter(&leaving);
        // The guess for a loop would otherwise make all that follows it seem to run more often.
        if is_reached && self.profiled_branches == profiled_branches {
            self.current().frequency = self.current().frequency.min(entering);
        }
        is_reached
    }

    fn repeat(&mut self, label: Label, body: &'a Vec<Stmt>) {
        walk(body, &mut |stmt| {
            if let Stmt::Declare(var, _) | Stmt::Set(var, _) = stmt {
                self.largest_in_variables[var.0] = self.largest_in_variables[var.0].and(Some(u64::MAX));
            }
        });
        let head = self.graph.blocks.len();
        let mut entering = self.jump();
        entering[0].frequency *= LOOP_REPEATS;
        let mut repeating = self.arm(&entering, body);
        repeating.extend(self.jumps.remove(&label).unwrap_or_default());
        self.connect(&repeating, head);
    }

    /// Returns an edge for each arm. The most frequent arm is the one left after all the tests, so that each test usually fails.
    fn switch(&mut self, index: Val, frequencies: &[f32]) -> Vec<Edge> {
        let last = frequencies.len() - 1;
        if frequencies.len() > MAX_COMPARED_ARMS {
            let (index, last) = (self.operand(index), Operand::Constant(last as u64));
            let bounded =
                self.choose(Ty::Int, Predicate::new(Test::Compare, Flag::BELOW, index, last), index, last);
            return self.end(Operation::Table, &[bounded], frequencies);
        }
        let is_at_most = self.thresholds_of(index, last);
        let most_frequent =
            (0..=last).max_by(|a, b| frequencies[*a].total_cmp(&frequencies[*b])).unwrap_or(0);
        let mut remaining: f32 = frequencies.iter().sum();
        let mut edges = Vec::new();
        for arm in (0..most_frequent).chain((most_frequent + 1..=last).rev()) {
            remaining = (remaining - frequencies[arm]).max(frequencies[most_frequent]);
            let is_taken = if arm < most_frequent { is_at_most[arm] } else { is_at_most[arm - 1].negated() };
            let mut both = self.branch(is_taken, [frequencies[arm], remaining]);
            self.enter(&both.split_off(1));
            edges.extend(both.into_iter().map(|edge| (arm, edge)));
        }
        edges.extend(self.jump().into_iter().map(|edge| (most_frequent, edge)));
        edges.sort_by_key(|(arm, _)| *arm);
        edges.into_iter().map(|(_, edge)| edge).collect()
    }

    /// Returns the predicates that an index is at most 0, at most 1, and so on. They need not wait for the index itself if it is
    /// a weighted draw, or is from a table that counts up from 0.
    fn thresholds_of(&mut self, index: Val, count: usize) -> Vec<Predicate> {
        let is_below = |operand, bound: usize| {
            Predicate::new(Test::Compare, Flag::BELOW, operand, Operand::Constant(bound as u64))
        };
        let temp = self.temp(index);
        if let Some(thresholds) = self.thresholds.get(&temp.operand).filter(|known| known.len() >= count) {
            return thresholds.clone();
        }
        if let Some(&Op::Load(table, position)) = temp.definition
            && let Some(steps) = self.program.arrays[table.0].steps().filter(|steps| steps.len() >= count)
        {
            let position = self.within(self.temp(position), self.program.arrays[table.0].start.len() - 1);
            return steps.into_iter().map(|step| is_below(position, step)).collect();
        }
        (1..=count).map(|bound| is_below(temp.operand, bound)).collect()
    }
}

impl crate::Array {
    /// Returns where each value after 0 begins, if this is a table that counts up from 0.
    fn steps(&self) -> Option<Vec<usize>> {
        let cells = self.start.iter().map(|cell| cell.index()).collect::<Option<Vec<_>>>()?;
        let counts_up = cells[0] == 0 && cells.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) <= 1);
        (counts_up && self.purpose == crate::Purpose::Table)
            .then(|| (1..cells.len()).filter(|at| cells[*at] > cells[at - 1]).collect())
    }
}

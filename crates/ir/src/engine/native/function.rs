//! One function's statements in Cranelift's terms.

use cranelift_codegen::ir::{
    self as clif, AbiParam, BlockArg, InstBuilder, JumpTableData, MemFlagsData, Signature, StackSlotData,
    StackSlotKind, Value, types,
};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};
use rustc_hash::FxHashMap;

use super::draws::Spin;
use super::{calls, machine_type};
use crate::*;

/// A longer switch jumps through a table. A shorter one is predicted better as comparisons.
const MOST_COMPARED_ARMS: usize = 12;
/// In statements.
const LARGEST_HOLDING_DICE: usize = 500;
/// An arm is cold if it runs less than once in so many passes.
const COLD: u32 = 16;

pub struct Shared<'a> {
    program: &'a Program,
    pub layout: &'a Layout,
    ids: &'a [FuncId],
    /// Whether a call of each function can end in a stop.
    can_stop: Vec<bool>,
}

impl<'a> Shared<'a> {
    pub fn new(program: &'a Program, layout: &'a Layout, ids: &'a [FuncId]) -> Self {
        let (mut can_stop, mut changed) = (vec![false; ids.len()], true);
        while std::mem::take(&mut changed) {
            for (id, function) in program.functions.iter().enumerate().rev() {
                walk(&function.body, &mut |stmt| {
                    let stops = match stmt {
                        Stmt::Call { function, .. } => can_stop[function.0],
                        other => matches!(other, Stmt::Stop(_) | Stmt::Require(..)),
                    };
                    changed |= stops && !std::mem::replace(&mut can_stop[id], true);
                });
            }
        }
        Shared { program, layout, ids, can_stop }
    }
}

pub struct Translator<'a> {
    pub b: FunctionBuilder<'a>,
    pub shared: &'a Shared<'a>,
    module: &'a mut JITModule,
    pub is_x86: bool,
    pub memory: Value,
    pub host: Value,
    temps: Vec<Option<Value>>,
    pub vars: Vec<cranelift_frontend::Variable>,
    labels: FxHashMap<Label, clif::Block>,
    /// Returns the exit that it is given.
    stop: clif::Block,
    /// The point and the running totals of each weighted draw, for a switch on it to compare directly.
    pub spins: FxHashMap<Value, Spin>,
    /// Whether the code being written seldom runs, and so belongs out of the way.
    is_cold: bool,
    /// Whether the draw being written leads straight to another, to which it hands the dice.
    pub draws_again: bool,
    pub handed_dice: Option<[Value; 4]>,
    /// In a function that keeps the dice out of memory.
    pub held_dice: Option<[cranelift_frontend::Variable; 4]>,
}

fn is_draw(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Let(_, Op::Draw(_) | Op::DrawIf(..)))
}

/// Whether it goes straight on, and leaves the dice alone.
fn is_quiet(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Let(_, op) => op.is_pure(),
        other => matches!(other, Stmt::Declare(..) | Stmt::Set(..) | Stmt::Store(..) | Stmt::Tally(..)),
    }
}

/// Whether it draws often, and has few enough other values to leave four registers to the dice.
fn has_room_for_dice(function: &Function) -> bool {
    let (mut size, mut draws, mut shares_them) = (0, 0, false);
    walk(&function.body, &mut |stmt| {
        size += 1;
        draws += usize::from(is_draw(stmt));
        shares_them |= matches!(stmt, Stmt::Call { .. } | Stmt::Let(_, Op::Ask(_)));
    });
    size <= LARGEST_HOLDING_DICE && draws > 1 && !shares_them
}

pub fn translate(
    function: &Function,
    shared: &Shared,
    module: &mut JITModule,
    target: &mut clif::Function,
    context: &mut FunctionBuilderContext,
) {
    let mut b = FunctionBuilder::new(target, context);
    let (entry, stop) = (b.create_block(), b.create_block());
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    b.seal_block(entry);
    let exit = b.append_block_param(stop, types::I64);
    let parameters = b.block_params(entry).to_vec();
    let vars = function.vars.iter().map(|var| b.declare_var(machine_type(var.ty))).collect();
    let (memory, host, temps) = (parameters[0], parameters[1], vec![None; function.temps as usize]);
    let config = module.target_config();
    let mut translator = Translator {
        b,
        shared,
        is_x86: module.isa().name() == "x64",
        module,
        memory,
        host,
        temps,
        vars,
        labels: FxHashMap::default(),
        stop,
        spins: FxHashMap::default(),
        is_cold: false,
        draws_again: false,
        handed_dice: None,
        held_dice: None,
    };
    translator.define_all(&function.parameters, &parameters[2..]);
    if has_room_for_dice(function) {
        translator.hold_dice();
    }
    if translator.block(&function.body) {
        translator.put_dice_back();
        let returned = translator.int(RETURNED.into());
        translator.b.ins().jump(stop, &[returned.into()]);
    }
    translator.enter(stop);
    translator.b.set_cold_block(stop);
    let results: Vec<_> = [exit]
        .into_iter()
        .chain(function.results.iter().map(|ty| translator.value(Val::zero(*ty))))
        .collect();
    translator.b.ins().return_(&results);
    translator.b.finalize(config);
}

impl Translator<'_> {
    pub fn int(&mut self, n: i64) -> Value {
        self.b.ins().iconst(types::I64, n)
    }

    pub fn value(&mut self, operand: Val) -> Value {
        match operand {
            Val::Int(n) => self.int(n),
            Val::Num(x) => self.b.ins().f64const(x),
            Val::Temp(id, _) => self.temps[id as usize].expect("a temp is assigned before every use"),
        }
    }

    pub fn values(&mut self, operands: &[Val]) -> Vec<Value> {
        operands.iter().map(|operand| self.value(*operand)).collect()
    }

    fn define_all(&mut self, temps: &[Val], values: &[Value]) {
        for (temp, value) in temps.iter().zip(values) {
            if let Val::Temp(id, _) = temp {
                self.temps[*id as usize] = Some(*value);
            }
        }
    }

    /// Cranelift is not told that arrays lie apart: the passes have used that, and its analysis is slow.
    pub fn flags(&self, array: ArrayId) -> MemFlagsData {
        match self.shared.program.arrays[array.0].purpose {
            Purpose::Table => MemFlagsData::trusted().with_readonly().with_can_move(),
            _ => MemFlagsData::trusted(),
        }
    }

    /// A cell as a base and an offset. The mask keeps it inside its array, whatever the index.
    pub fn address(&mut self, array: ArrayId, index: Val) -> (Value, i32) {
        let cells = self.shared.layout.of(array);
        assert!(cells.len().is_power_of_two());
        let (mask, offset) = (cells.len() - 1, |cell: usize| {
            i32::try_from(cell * 8).expect("the limits keep memory far below 2 GB")
        });
        if let Some(known) = index.index() {
            return (self.memory, offset(cells.start + (known & mask)));
        }
        let (index, mask, scale) = (self.value(index), self.int(mask as i64), self.int(3));
        let masked = self.b.ins().band(index, mask);
        let bytes = self.b.ins().ishl(masked, scale);
        (self.b.ins().iadd(self.memory, bytes), offset(cells.start))
    }

    /// Calls a C function of ours.
    pub fn call_out(
        &mut self,
        function: *const (),
        arguments: &[Value],
        result: Option<types::Type>,
    ) -> Option<Value> {
        let mut signature = Signature::new(self.module.isa().default_call_conv());
        signature
            .params
            .extend(arguments.iter().map(|value| AbiParam::new(self.b.func.dfg.value_type(*value))));
        signature.returns.extend(result.map(AbiParam::new));
        let (signature, address) = (self.b.import_signature(signature), self.int(function as i64));
        let call = self.b.ins().call_indirect(signature, address, arguments);
        self.b.inst_results(call).first().copied()
    }

    /// Goes on in a block that every jump to has been written.
    fn enter(&mut self, block: clif::Block) {
        self.b.switch_to_block(block);
        self.b.seal_block(block);
        if self.is_cold {
            self.b.set_cold_block(block);
        }
    }

    /// Whether its end can be reached.
    fn block(&mut self, block: &Block) -> bool {
        block.iter().enumerate().all(|(at, stmt)| {
            self.draws_again =
                is_draw(stmt) && block[at + 1..].iter().find(|later| !is_quiet(later)).is_some_and(is_draw);
            self.statement(stmt)
        })
    }

    /// Writes each arm in its block, and goes on after them all. `falls_out` says whether the current
    /// block joins them.
    fn arms<'s>(
        &mut self,
        falls_out: bool,
        arms: impl IntoIterator<Item = (clif::Block, &'s Block)>,
    ) -> bool {
        let (after, mut reached) = (self.b.create_block(), falls_out);
        if falls_out {
            self.b.ins().jump(after, &[]);
        }
        for (block, arm) in arms {
            let (Traffic { runs, passes, .. }, was_cold) = (Traffic::of(arm), self.is_cold);
            self.is_cold |= runs * COLD < passes;
            self.enter(block);
            if self.block(arm) {
                self.b.ins().jump(after, &[]);
                reached = true;
            }
            self.is_cold = was_cold;
        }
        if reached {
            self.enter(after);
        }
        reached
    }

    /// Cranelift lays out the second target of a branch straight after it, which is where the likelier belongs.
    fn branch_away_unless(&mut self, condition: Value, likely: clif::Block, unlikely: clif::Block) {
        let ty = self.b.func.dfg.value_type(condition);
        let zero = self.b.ins().iconst(ty, 0);
        let fails = self.compare(Binary::Eq, condition, zero);
        self.b.ins().brif(fails, unlikely, &[], likely, &[]);
    }

    fn stop_if(&mut self, condition: Value, truth: bool, exit: Value) {
        let (onward, stopping) = (self.b.create_block(), self.b.create_block());
        let (then, otherwise) = if truth { (stopping, onward) } else { (onward, stopping) };
        self.b.ins().brif(condition, then, &[], otherwise, &[]);
        self.enter(stopping);
        self.b.set_cold_block(stopping);
        self.b.ins().jump(self.stop, &[BlockArg::Value(exit)]);
        self.enter(onward);
    }

    /// Whether what follows it can be reached.
    fn statement(&mut self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Let(result, op) => {
                let value = self.op(op, result.ty());
                self.define_all(&[*result], &[value]);
            }
            Stmt::Declare(var, value) | Stmt::Set(var, value) => {
                let value = self.value(*value);
                self.b.def_var(self.vars[var.0], value);
            }
            Stmt::Store(array, index, value) | Stmt::Tally(array, index, value) => {
                let ((base, offset), flags, mut stored) =
                    (self.address(*array, *index), self.flags(*array), self.value(*value));
                if let Stmt::Tally(..) = stmt {
                    let total = self.b.ins().load(machine_type(value.ty()), flags, base, offset);
                    stored = self.binary(Binary::Add, value.ty(), total, stored);
                }
                self.b.ins().store(flags, stored, base, offset);
            }
            Stmt::Tick(..) => unreachable!("timers have become stamps"),
            Stmt::If(condition, then, otherwise) => {
                let (condition, blocks) =
                    (self.value(*condition), [self.b.create_block(), self.b.create_block()]);
                if Traffic::of(then).runs > Traffic::of(otherwise).runs {
                    self.branch_away_unless(condition, blocks[0], blocks[1]);
                } else {
                    self.b.ins().brif(condition, blocks[0], &[], blocks[1], &[]);
                }
                return self.arms(false, blocks.into_iter().zip([then, otherwise]));
            }
            Stmt::Switch(index, arms) => {
                let (index, blocks) =
                    (self.value(*index), arms.iter().map(|_| self.b.create_block()).collect::<Vec<_>>());
                let commonest = (0..arms.len()).max_by_key(|at| Traffic::of(&arms[*at]).runs);
                self.switch(index, &blocks, commonest.unwrap_or(0));
                return self.arms(false, blocks.into_iter().zip(arms));
            }
            Stmt::Exits(body, arms) => {
                let blocks: Vec<_> = arms.iter().map(|_| self.b.create_block()).collect();
                self.labels.extend(arms.iter().map(|(label, _)| *label).zip(blocks.iter().copied()));
                let falls_out = self.block(body);
                return self.arms(falls_out, blocks.into_iter().zip(arms.iter().map(|(_, arm)| arm)));
            }
            Stmt::Loop(label, body) => {
                let head = self.b.create_block();
                self.labels.insert(*label, head);
                self.b.ins().jump(head, &[]);
                self.b.switch_to_block(head);
                if self.is_cold {
                    self.b.set_cold_block(head);
                }
                if self.block(body) {
                    self.b.ins().jump(head, &[]);
                }
                self.b.seal_block(head);
            }
            Stmt::Jump(label) => drop(self.b.ins().jump(self.labels[label], &[])),
            Stmt::Call { function, arguments, results } => self.call(*function, arguments, results),
            Stmt::Return(values) => {
                self.put_dice_back();
                let results = [vec![self.int(RETURNED.into())], self.values(values)].concat();
                self.b.ins().return_(&results);
            }
            Stmt::Stop(exit) => {
                self.put_dice_back();
                let exit = self.int((*exit).into());
                self.b.ins().jump(self.stop, &[exit.into()]);
            }
            Stmt::Require(condition, exit) => {
                let (condition, exit) = (self.value(*condition), self.int((*exit).into()));
                self.stop_if(condition, false, exit);
            }
            Stmt::Note(id, values) => self.note(*id, values),
            Stmt::Traffic(_) => {}
        }
        !stmt.diverges()
    }

    /// The commonest arm is what is left after the tests, so that each test is best guessed to fail.
    fn switch(&mut self, index: Value, arms: &[clif::Block], commonest: usize) {
        let Some((_, earlier)) = arms.split_last() else { return };
        if arms.len() > MOST_COMPARED_ARMS {
            let bound = self.int(earlier.len() as i64);
            let bounded = self.b.ins().umin(index, bound);
            let index = self.b.ins().ireduce(types::I32, bounded);
            let targets: Vec<_> = arms.iter().map(|arm| self.b.func.dfg.block_call(*arm, &[])).collect();
            let table = self
                .b
                .create_jump_table(JumpTableData::new(targets[earlier.len()], &targets[..earlier.len()]));
            self.b.ins().br_table(index, table);
            return;
        }
        let spin = self.spins.remove(&index).filter(|spin| spin.totals.len() == earlier.len());
        let spin = spin.unwrap_or_else(|| {
            let totals = (1..arms.len()).map(|at| self.int(at as i64)).collect();
            Spin { point: index, totals }
        });
        for at in (0..commonest).chain((commonest + 1..arms.len()).rev()) {
            let next = self.b.create_block();
            let is_below =
                self.compare(Binary::Below, spin.point, spin.totals[at - usize::from(at > commonest)]);
            if at < commonest {
                self.b.ins().brif(is_below, arms[at], &[], next, &[]);
            } else {
                self.branch_away_unless(is_below, next, arms[at]);
            }
            self.enter(next);
        }
        self.b.ins().jump(arms[commonest], &[]);
    }

    fn call(&mut self, function: FunctionId, arguments: &[Val], results: &[Val]) {
        let callee = self.module.declare_func_in_func(self.shared.ids[function.0], self.b.func);
        let arguments = [vec![self.memory, self.host], self.values(arguments)].concat();
        let call = self.b.ins().call(callee, &arguments);
        let returned = self.b.inst_results(call).to_vec();
        self.define_all(results, &returned[1..]);
        if self.shared.can_stop[function.0] {
            self.stop_if(returned[0], true, returned[0]);
        }
    }

    fn note(&mut self, id: usize, values: &[Val]) {
        assert!(values.len() <= calls::MOST_NOTED);
        let slot = self.b.create_sized_stack_slot(StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            8 * values.len().max(1) as u32,
            3,
        ));
        let (address, mut kinds) = (self.b.ins().stack_addr(types::I64, slot, 0), 0);
        for (at, value) in values.iter().enumerate() {
            kinds |= i64::from(value.ty() == Ty::Num) << at;
            let value = self.value(*value);
            self.b.ins().store(MemFlagsData::trusted(), value, address, 8 * at as i32);
        }
        let arguments =
            [self.host, self.int(id as i64), address, self.int(values.len() as i64), self.int(kinds)];
        self.call_out(calls::note as *const (), &arguments, None);
    }
}

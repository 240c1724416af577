//! Translates the statements of one function to Cranelift IR.

use cranelift_codegen::ir::{
    self as clif, AbiParam, BlockArg, InstBuilder, JumpTableData, MemFlagsData, Signature, StackSlotData,
    StackSlotKind, Value, types,
};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};
use rustc_hash::FxHashMap;

use super::calls::{Caller, Import};
use super::draws::WeightedDraw;
use super::machine_type;
use crate::*;

/// A switch with more arms uses a jump table. A shorter one is predicted better as comparisons.
const MAX_COMPARED_ARMS: usize = 12;
/// An arm is cold if it is taken less than once in this many runs of its branch.
const COLD_RATIO: u32 = 16;

pub struct ModuleContext<'a> {
    pub program: &'a Program,
    pub layout: &'a Layout,
    ids: &'a [FuncId],
    /// Whether a call of each function can end in a stop.
    can_stop: Vec<bool>,
}

impl<'a> ModuleContext<'a> {
    pub fn new(program: &'a Program, layout: &'a Layout, ids: &'a [FuncId]) -> Self {
        let mut can_stop = vec![false; ids.len()];
        let mut changed = true;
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
        ModuleContext { program, layout, ids, can_stop }
    }
}

pub struct Translator<'a> {
    pub builder: FunctionBuilder<'a>,
    pub shared: &'a ModuleContext<'a>,
    module: &'a mut JITModule,
    pub is_x86: bool,
    pub memory: Value,
    pub host: Value,
    temps: Vec<Option<Value>>,
    pub vars: Vec<cranelift_frontend::Variable>,
    labels: FxHashMap<Label, clif::Block>,
    /// The block that returns from the function with the exit code that it is passed.
    stop: clif::Block,
    /// The point and the running totals of each weighted draw, for a switch on it to compare directly.
    pub weighted_draws: FxHashMap<Value, WeightedDraw>,
    /// Whether the code being written seldom runs, so that it should be placed after the hot code.
    is_cold: bool,
    /// Whether another draw follows this one in straight code, so that the generator's state need not be
    /// stored between them.
    pub draws_again: bool,
    pub unstored_rng: Option<[Value; 2]>,
}

fn is_draw(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Let(_, Op::Draw(_) | Op::DrawIf(..)))
}

/// Returns whether the statement neither branches nor uses the generator.
fn is_straight_line(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Let(_, op) => op.is_pure(),
        other => matches!(other, Stmt::Declare(..) | Stmt::Set(..) | Stmt::Store(..) | Stmt::Tally(..)),
    }
}

pub fn translate(
    function: &Function,
    shared: &ModuleContext,
    module: &mut JITModule,
    target: &mut clif::Function,
    context: &mut FunctionBuilderContext,
) {
    let mut builder = FunctionBuilder::new(target, context);
    let entry = builder.create_block();
    let stop = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.seal_block(entry);
    let exit = builder.append_block_param(stop, types::I64);
    let parameters = builder.block_params(entry).to_vec();
    let vars = function.vars.iter().map(|var| builder.declare_var(machine_type(var.ty))).collect();
    let memory = parameters[0];
    let host = parameters[1];
    let temps = vec![None; function.temps as usize];
    let config = module.target_config();
    let mut translator = Translator {
        builder,
        shared,
        is_x86: module.isa().name() == "x64",
        module,
        memory,
        host,
        temps,
        vars,
        labels: FxHashMap::default(),
        stop,
        weighted_draws: FxHashMap::default(),
        is_cold: false,
        draws_again: false,
        unstored_rng: None,
    };
    translator.define_all(&function.parameters, &parameters[2..]);
    if translator.block(&function.body) {
        let returned = translator.int(RETURNED.0.into());
        translator.builder.ins().jump(stop, &[returned.into()]);
    }
    translator.enter(stop);
    translator.builder.set_cold_block(stop);
    let results: Vec<_> = [exit]
        .into_iter()
        .chain(function.results.iter().map(|ty| translator.value(Val::zero(*ty))))
        .collect();
    translator.builder.ins().return_(&results);
    translator.builder.finalize(config);
}

impl Translator<'_> {
    pub fn int(&mut self, n: i64) -> Value {
        self.builder.ins().iconst(types::I64, n)
    }

    pub fn value(&mut self, operand: Val) -> Value {
        match operand {
            Val::Int(n) => self.int(n),
            Val::Num(x) => self.builder.ins().f64const(x),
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

    /// Cranelift is not told that arrays never alias. The passes have already used that, and its alias
    /// analysis is slow.
    pub fn flags(&self, array: ArrayId) -> MemFlagsData {
        match self.shared.program.arrays[array.0].purpose {
            Purpose::Table => MemFlagsData::trusted().with_readonly().with_can_move(),
            _ => MemFlagsData::trusted(),
        }
    }

    /// Returns a cell's address as a base and an offset. The mask keeps it inside its array, whatever the
    /// index.
    pub fn address(&mut self, array: ArrayId, index: Val) -> (Value, i32) {
        let cells = self.shared.layout.of(array);
        assert!(cells.len().is_power_of_two());
        let mask = cells.len() - 1;
        let offset = |cell: usize| i32::try_from(cell * 8).expect("the limits keep memory far below 2 GB");
        if let Some(constant) = index.index() {
            return (self.memory, offset(cells.start + (constant & mask)));
        }
        let index = self.value(index);
        let mask = self.int(mask as i64);
        let scale = self.int(3);
        let masked = self.builder.ins().band(index, mask);
        let bytes = self.builder.ins().ishl(masked, scale);
        (self.builder.ins().iadd(self.memory, bytes), offset(cells.start))
    }

    pub fn import(&mut self, import: Import) -> Value {
        let offset = std::mem::offset_of!(Caller, imports) as i32;
        let imports = self.builder.ins().load(types::I64, MemFlagsData::trusted(), self.host, offset);
        self.builder.ins().load(types::I64, MemFlagsData::trusted(), imports, 8 * import as i32)
    }

    /// Calls a Rust function that has the C calling convention.
    pub fn call_rust(
        &mut self,
        function: Import,
        arguments: &[Value],
        result: Option<types::Type>,
    ) -> Option<Value> {
        let mut signature = Signature::new(self.module.isa().default_call_conv());
        signature
            .params
            .extend(arguments.iter().map(|value| AbiParam::new(self.builder.func.dfg.value_type(*value))));
        signature.returns.extend(result.map(AbiParam::new));
        let signature = self.builder.import_signature(signature);
        let address = self.import(function);
        let call = self.builder.ins().call_indirect(signature, address, arguments);
        self.builder.inst_results(call).first().copied()
    }

    /// Continues in a block and seals it, so every jump to it must already have been written.
    fn enter(&mut self, block: clif::Block) {
        self.builder.switch_to_block(block);
        self.builder.seal_block(block);
        if self.is_cold {
            self.builder.set_cold_block(block);
        }
    }

    /// Returns whether the end of the block can be reached.
    fn block(&mut self, block: &Block) -> bool {
        block.iter().enumerate().all(|(index, stmt)| {
            self.draws_again = is_draw(stmt)
                && block[index + 1..].iter().find(|later| !is_straight_line(later)).is_some_and(is_draw);
            self.statement(stmt)
        })
    }

    /// Writes each arm in its block, and continues where they join. `falls_through` says whether the current
    /// block joins them too. Returns whether the join can be reached.
    fn arms<'s>(
        &mut self,
        falls_through: bool,
        arms: impl IntoIterator<Item = (clif::Block, &'s Block)>,
    ) -> bool {
        let after = self.builder.create_block();
        let mut reached = falls_through;
        if falls_through {
            self.builder.ins().jump(after, &[]);
        }
        for (block, arm) in arms {
            let ArmProfile { runs, branch_runs, .. } = ArmProfile::of(arm);
            let was_cold = self.is_cold;
            self.is_cold |= runs * COLD_RATIO < branch_runs;
            self.enter(block);
            if self.block(arm) {
                self.builder.ins().jump(after, &[]);
                reached = true;
            }
            self.is_cold = was_cold;
        }
        if reached {
            self.enter(after);
        }
        reached
    }

    /// Cranelift places the second target of a branch directly after it, so the likely target goes second.
    fn branch_likely(&mut self, condition: Value, likely: clif::Block, unlikely: clif::Block) {
        let ty = self.builder.func.dfg.value_type(condition);
        let zero = self.builder.ins().iconst(ty, 0);
        let fails = self.compare(Binary::Eq, condition, zero);
        self.builder.ins().brif(fails, unlikely, &[], likely, &[]);
    }

    fn stop_if(&mut self, condition: Value, truth: bool, exit: Value) {
        let next = self.builder.create_block();
        let stopping = self.builder.create_block();
        let (then, otherwise) = if truth { (stopping, next) } else { (next, stopping) };
        self.builder.ins().brif(condition, then, &[], otherwise, &[]);
        self.enter(stopping);
        self.builder.set_cold_block(stopping);
        self.builder.ins().jump(self.stop, &[BlockArg::Value(exit)]);
        self.enter(next);
    }

    /// Returns whether the next statement can be reached.
    fn statement(&mut self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Let(result, op) => {
                let value = self.op(op, result.ty());
                self.define_all(&[*result], &[value]);
            }
            Stmt::Declare(var, value) | Stmt::Set(var, value) => {
                let value = self.value(*value);
                self.builder.def_var(self.vars[var.0], value);
            }
            Stmt::Store(array, index, value) | Stmt::Tally(array, index, value) => {
                let (base, offset) = self.address(*array, *index);
                let flags = self.flags(*array);
                let mut stored = self.value(*value);
                if let Stmt::Tally(..) = stmt {
                    let total = self.builder.ins().load(machine_type(value.ty()), flags, base, offset);
                    stored = self.binary(Binary::Add, value.ty(), total, stored);
                }
                self.builder.ins().store(flags, stored, base, offset);
            }
            Stmt::Tick(..) => unreachable!("timers have been replaced by deadlines"),
            Stmt::If(condition, then, otherwise) => {
                let condition = self.value(*condition);
                let blocks = [self.builder.create_block(), self.builder.create_block()];
                if ArmProfile::of(then).runs > ArmProfile::of(otherwise).runs {
                    self.branch_likely(condition, blocks[0], blocks[1]);
                } else {
                    self.builder.ins().brif(condition, blocks[0], &[], blocks[1], &[]);
                }
                return self.arms(false, blocks.into_iter().zip([then, otherwise]));
            }
            Stmt::Switch(index, arms) => {
                let index = self.value(*index);
                let blocks = arms.iter().map(|_| self.builder.create_block()).collect::<Vec<_>>();
                let most_frequent =
                    (0..arms.len()).max_by_key(|position| ArmProfile::of(&arms[*position]).runs);
                self.switch(index, &blocks, most_frequent.unwrap_or(0));
                return self.arms(false, blocks.into_iter().zip(arms));
            }
            Stmt::Labeled(body, arms) => {
                let blocks: Vec<_> = arms.iter().map(|_| self.builder.create_block()).collect();
                self.labels.extend(arms.iter().map(|(label, _)| *label).zip(blocks.iter().copied()));
                let falls_through = self.block(body);
                return self.arms(falls_through, blocks.into_iter().zip(arms.iter().map(|(_, arm)| arm)));
            }
            Stmt::Loop(label, body) => {
                let head = self.builder.create_block();
                self.labels.insert(*label, head);
                self.builder.ins().jump(head, &[]);
                self.builder.switch_to_block(head);
                if self.is_cold {
                    self.builder.set_cold_block(head);
                }
                if self.block(body) {
                    self.builder.ins().jump(head, &[]);
                }
                self.builder.seal_block(head);
            }
            Stmt::Jump(label) => drop(self.builder.ins().jump(self.labels[label], &[])),
            Stmt::Call { function, arguments, results } => self.call(*function, arguments, results),
            Stmt::Return(values) => {
                let results = [vec![self.int(RETURNED.0.into())], self.values(values)].concat();
                self.builder.ins().return_(&results);
            }
            Stmt::Stop(exit) => {
                let exit = self.int(exit.0.into());
                self.builder.ins().jump(self.stop, &[exit.into()]);
            }
            Stmt::Require(condition, exit) => {
                let condition = self.value(*condition);
                let exit = self.int(exit.0.into());
                self.stop_if(condition, false, exit);
            }
            Stmt::Trace(id, values) => self.trace(*id, values),
            Stmt::Profile(_) => {}
        }
        !stmt.diverges()
    }

    /// The most frequent arm is the one left after all the tests, so that each test usually fails.
    fn switch(&mut self, index: Value, arms: &[clif::Block], most_frequent: usize) {
        let Some((_, earlier)) = arms.split_last() else { return };
        if arms.len() > MAX_COMPARED_ARMS {
            let bound = self.int(earlier.len() as i64);
            let bounded = self.builder.ins().umin(index, bound);
            let index = self.builder.ins().ireduce(types::I32, bounded);
            let targets: Vec<_> =
                arms.iter().map(|arm| self.builder.func.dfg.block_call(*arm, &[])).collect();
            let table = self
                .builder
                .create_jump_table(JumpTableData::new(targets[earlier.len()], &targets[..earlier.len()]));
            self.builder.ins().br_table(index, table);
            return;
        }
        let weighted =
            self.weighted_draws.remove(&index).filter(|weighted| weighted.totals.len() == earlier.len());
        let weighted = weighted.unwrap_or_else(|| {
            let totals = (1..arms.len()).map(|position| self.int(position as i64)).collect();
            WeightedDraw { point: index, totals }
        });
        for position in (0..most_frequent).chain((most_frequent + 1..arms.len()).rev()) {
            let next = self.builder.create_block();
            let is_below = self.compare(
                Binary::LtUnsigned,
                weighted.point,
                weighted.totals[position - usize::from(position > most_frequent)],
            );
            if position < most_frequent {
                self.builder.ins().brif(is_below, arms[position], &[], next, &[]);
            } else {
                self.branch_likely(is_below, next, arms[position]);
            }
            self.enter(next);
        }
        self.builder.ins().jump(arms[most_frequent], &[]);
    }

    fn call(&mut self, function: FunctionId, arguments: &[Val], results: &[Val]) {
        let callee = self.module.declare_func_in_func(self.shared.ids[function.0], self.builder.func);
        let arguments = [vec![self.memory, self.host], self.values(arguments)].concat();
        let call = self.builder.ins().call(callee, &arguments);
        let returned = self.builder.inst_results(call).to_vec();
        self.define_all(results, &returned[1..]);
        if self.shared.can_stop[function.0] {
            self.stop_if(returned[0], true, returned[0]);
        }
    }

    fn trace(&mut self, id: TraceId, values: &[Val]) {
        assert!(values.len() <= crate::engine::native::trace::MAX_VALUES);
        let slot = self.builder.create_sized_stack_slot(StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            8 * values.len().max(1) as u32,
            3,
        ));
        let address = self.builder.ins().stack_addr(types::I64, slot, 0);
        let mut kinds = 0;
        for (index, value) in values.iter().enumerate() {
            kinds |= i64::from(value.ty() == Ty::Num) << index;
            let value = self.value(*value);
            self.builder.ins().store(MemFlagsData::trusted(), value, address, 8 * index as i32);
        }
        let arguments =
            [self.host, self.int(id.0.into()), address, self.int(values.len() as i64), self.int(kinds)];
        self.call_rust(Import::Trace, &arguments, None);
    }
}

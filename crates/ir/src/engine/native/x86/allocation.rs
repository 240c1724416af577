//! Register allocation. A value has one place for its whole life, and those that gain most choose first. So rare code
//! never takes a register from frequent code, and no moves are needed where paths join.

use super::assembler::*;
use super::graph::*;
use super::liveness::{Lifetime, Span};
use crate::Ty;

/// Those that a Rust function may overwrite come first.
const INT_REGISTERS: [u8; 9] = [RCX, RSI, RDI, R8, R9, R10, R11, RBP, R12];
const NUM_REGISTERS: [u8; 12] = [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14];
/// A value that lives for no more positions than this would go through the stack on the critical path, so it counts for more.
const SHORT_LIFE: usize = 16;
const SHORT_LIFE_WEIGHT: f32 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    Register(u8),
    Home(Address),
    Stack(usize),
}

pub struct Allocation {
    pub locations: Vec<Location>,
    pub stack_words: usize,
}

/// The positions at which a register is taken, a bit for each.
#[derive(Clone)]
struct Occupancy(Vec<u64>);

/// Returns each word of a bit set that a span touches, and the span's bits in it.
fn words_of(span: &Span) -> impl Iterator<Item = (usize, u64)> {
    let (first, last) = (span.start as usize, span.end as usize - 1);
    (first / 64..=last / 64).map(move |word| {
        let (low, high) = (first.max(64 * word) % 64, last.min(64 * word + 63) % 64);
        (word, u64::MAX << low & u64::MAX >> (63 - high))
    })
}

impl Occupancy {
    fn take_if_free(&mut self, spans: &[Span]) -> bool {
        let is_free = spans.iter().flat_map(words_of).all(|(word, bits)| self.0[word] & bits == 0);
        if is_free {
            spans.iter().flat_map(words_of).for_each(|(word, bits)| self.0[word] |= bits);
        }
        is_free
    }
}

fn overlap(few: &[Span], many: &[Span]) -> bool {
    few.iter().any(|span| {
        many.get(many.partition_point(|other| other.end <= span.start))
            .is_some_and(|other| other.start < span.end)
    })
}

/// Returns the operands that save a move if they share the result's register.
fn tied_operands(instruction: &Instruction) -> &[Operand] {
    let operands = &instruction.operands;
    match instruction.operation {
        Operation::Move | Operation::Int(IntOp::Sub) => &operands[..1],
        Operation::Int(IntOp::Shl | IntOp::Shr) if operands[1].value().is_none() => &operands[..1],
        Operation::Int(IntOp::And | IntOp::Or | IntOp::Xor | IntOp::Mul | IntOp::Add) => &operands[..2],
        Operation::Select(_) => &operands[2..],
        _ => &[],
    }
}

fn leader(leaders: &mut [usize], mut value: usize) -> usize {
    while leaders[value] != value {
        leaders[value] = leaders[leaders[value]];
        value = leaders[value];
    }
    value
}

/// Joins the lifetimes of tied values that do not overlap. Returns, for each value, the one whose lifetime now includes its own.
fn coalesce(graph: &Graph, lifetimes: &mut [Lifetime]) -> Vec<usize> {
    let mut leaders = Vec::from_iter(0..lifetimes.len());
    let mut blocks = Vec::from_iter(&graph.blocks);
    blocks.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
    for instruction in blocks.into_iter().flat_map(|block| &block.instructions) {
        let Some(result) = instruction.result else { continue };
        for tied in tied_operands(instruction).iter().filter_map(|operand| operand.value()) {
            let mut pair = [result, tied].map(|value| leader(&mut leaders, value.index()));
            pair.sort_by_key(|value| lifetimes[*value].spans.len());
            let Ok([small, large]) = lifetimes.get_disjoint_mut(pair) else { break };
            if graph.values[result.index()].ty == graph.values[tied.index()].ty
                && small.home.or(large.home).is_none()
                && !overlap(&small.spans, &large.spans)
            {
                for span in std::mem::take(&mut small.spans) {
                    large.spans.insert(large.spans.partition_point(|other| other.start < span.start), span);
                }
                large.benefit += small.benefit;
                large.crosses_call |= small.crosses_call;
                leaders[pair[0]] = pair[1];
                break;
            }
        }
    }
    (0..leaders.len()).map(|value| leader(&mut leaders, value)).collect()
}

pub fn allocate(graph: &Graph, mut lifetimes: Vec<Lifetime>, positions: usize) -> Allocation {
    let leaders = coalesce(graph, &mut lifetimes);
    let priority = |lifetime: &Lifetime| {
        let is_short =
            lifetime.spans.iter().map(Span::len).sum::<usize>() <= SHORT_LIFE && lifetime.home.is_none();
        lifetime.benefit * if is_short { SHORT_LIFE_WEIGHT } else { 1.0 }
    };
    let needed = lifetimes.iter().enumerate().filter(|(_, lifetime)| !lifetime.spans.is_empty());
    let mut order = Vec::from_iter(needed.map(|(value, lifetime)| (priority(lifetime), value)));
    order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let mut occupancy = [(); 2].map(|()| vec![Occupancy(vec![0; positions.div_ceil(64)]); 16]);
    let mut locations = vec![Location::Register(RAX); lifetimes.len()];
    let mut stack_words = 0;
    for (priority, value) in order {
        let Lifetime { spans, home, crosses_call, .. } = &lifetimes[value];
        let ty = graph.values[value].ty;
        let mut registers = if ty == Ty::Int { INT_REGISTERS.iter() } else { NUM_REGISTERS.iter() };
        let takes = |register: &&u8| occupancy[ty as usize][**register as usize].take_if_free(spans);
        let register = match crosses_call {
            _ if priority <= 0.0 => None,
            true => registers.rfind(takes),
            false => registers.find(takes),
        };
        let in_memory = || {
            stack_words += usize::from(home.is_none());
            home.map_or_else(|| Location::Stack(stack_words - 1), Location::Home)
        };
        locations[value] = register.map_or_else(in_memory, |register| Location::Register(*register));
    }
    Allocation { locations: leaders.into_iter().map(|leader| locations[leader]).collect(), stack_words }
}

//! A timer becomes the time at which it runs out, so that a tick is one addition however many there are.

use std::collections::BTreeMap;

use super::rewrite::{Out, rewrite};
use crate::*;

pub fn replace_timers(program: &mut Program) {
    let (mut clocks, mut timers) = (BTreeMap::new(), BTreeMap::new());
    for id in 0..program.arrays.len() {
        let Purpose::Timer(clock) = program.arrays[id].purpose else { continue };
        let length = program.arrays[id].start.len();
        if length > 0 {
            let time = *clocks.entry(clock).or_insert_with(|| {
                let start = vec![Val::Int(0); if clock.per_index { length } else { 1 }];
                program.arrays.push(Array {
                    name: format!("clock{}", clock.id),
                    ty: Ty::Int,
                    purpose: Purpose::State,
                    start,
                });
                ArrayId(program.arrays.len() - 1)
            });
            program.arrays[id].purpose = Purpose::State;
            timers.insert(ArrayId(id), (clock, time));
        }
    }
    let now = |timer: ArrayId, index: Val, out: &mut Out| {
        let (clock, time) = timers[&timer];
        out.compute(Ty::Int, Op::Load(time, if clock.per_index { index } else { Val::Int(0) }))
    };
    for function in &mut program.functions {
        rewrite(function, &mut |stmt, out| match stmt {
            Stmt::Let(result, Op::Running(timer, index)) => {
                let (now, end) = (now(timer, index, out), out.compute(Ty::Int, Op::Load(timer, index)));
                out.push(Stmt::Let(result, Op::Binary(Binary::Lt, now, end)));
            }
            Stmt::Let(result, Op::Load(timer, index)) if timers.contains_key(&timer) => {
                let (now, end) = (now(timer, index, out), out.compute(Ty::Int, Op::Load(timer, index)));
                let left = out.int(Binary::Sub, end, now);
                out.push(Stmt::Let(result, Op::Binary(Binary::Max, left, Val::Int(0))));
            }
            Stmt::Store(timer, index, left) if timers.contains_key(&timer) => {
                let now = now(timer, index, out);
                let end = out.int(Binary::Add, now, left);
                out.push(Stmt::Store(timer, index, end));
            }
            Stmt::Tick(clock, index) => {
                if let Some(&time) = clocks.get(&clock) {
                    let now = out.compute(Ty::Int, Op::Load(time, index));
                    let next = out.int(Binary::Add, now, 1);
                    out.push(Stmt::Store(time, index, next));
                }
            }
            other => out.push(other),
        });
    }
}

//! Stores each timer as its deadline instead of its time left, so that a tick is one addition however many
//! timers there are.

use std::collections::BTreeMap;

use super::rewrite::{Out, rewrite};
use crate::*;

pub fn replace_timers(program: &mut Program) {
    let mut clocks = BTreeMap::new();
    let mut timers = BTreeMap::new();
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
                let now = now(timer, index, out);
                let end = out.compute(Ty::Int, Op::Load(timer, index));
                out.push(Stmt::Let(result, Op::Binary(Binary::Lt, now, end)));
            }
            Stmt::Let(result, Op::Load(timer, index)) if timers.contains_key(&timer) => {
                let now = now(timer, index, out);
                let end = out.compute(Ty::Int, Op::Load(timer, index));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::{assert_rewrites, assert_unchanged};

    #[test]
    fn a_timer_is_stored_as_its_deadline() {
        assert_rewrites(
            replace_timers,
            "
            array @stun: Int[1] Timer clock(0)
            fn @main()
              i0 = ask 0
              @stun[0] = i0
              tick clock(0)[0]
              i1 = running @stun[0]
              i2 = @stun[0]
              trace 0(i1, i2)
            ",
            "
            array @stun: Int[1] State
            array @clock0: Int[1] State
            fn @main()
              i0 = ask 0
              i3 = @clock0[0]
              i4 = Add i3, i0
              @stun[0] = i4
              i5 = @clock0[0]
              i6 = Add i5, 1
              @clock0[0] = i6
              i7 = @clock0[0]
              i8 = @stun[0]
              i1 = Lt i7, i8
              i9 = @clock0[0]
              i10 = @stun[0]
              i11 = Sub i10, i9
              i2 = Max i11, 0
              trace 0(i1, i2)
            ",
        );
    }

    #[test]
    fn an_indexed_clock_keeps_a_time_for_each_index() {
        assert_rewrites(
            replace_timers,
            "
            array @stun: Int[2] Timer indexed_clock(0) = 1, 1
            fn @main()
              i0 = ask 0
              tick indexed_clock(0)[i0]
              i1 = running @stun[1]
              trace 0(i1)
            ",
            "
            array @stun: Int[2] State = 1, 1
            array @clock0: Int[2] State
            fn @main()
              i0 = ask 0
              i2 = @clock0[i0]
              i3 = Add i2, 1
              @clock0[i0] = i3
              i4 = @clock0[1]
              i5 = @stun[1]
              i1 = Lt i4, i5
              trace 0(i1)
            ",
        );
    }

    #[test]
    fn other_state_is_left_alone() {
        assert_unchanged(
            replace_timers,
            "
            array @hp: Int[1] State
            fn @main()
              @hp[0] = 2
              i0 = @hp[0]
              trace 0(i0)
            ",
        );
    }
}

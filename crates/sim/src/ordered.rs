//! Many small jobs on all threads, with their results in order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// Passes each job's result to `consume` in the order of the jobs, as soon as all earlier ones have been consumed.
/// Stops at the first error in that order, so the error does not depend on the number of threads. Without
/// `in_parallel` the jobs run one at a time, which leaves the whole pool free for each job's own parallel work.
pub fn in_order<T: Send, E: Send>(
    jobs: Range<usize>,
    in_parallel: bool,
    work: impl Fn(usize) -> Result<T, E> + Sync,
    consume: impl FnMut(usize, T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let next_to_start = AtomicUsize::new(jobs.start);
    let reorder_buffer = Mutex::new((jobs.start, BTreeMap::new(), consume, Ok(())));
    let run_jobs = |_| {
        while let Some(job) = Some(next_to_start.fetch_add(1, Relaxed)).filter(|job| *job < jobs.end) {
            let result = work(job);
            let (next_to_consume, finished, consume, outcome) =
                &mut *reorder_buffer.lock().unwrap_or_else(PoisonError::into_inner);
            finished.insert(job, result);
            while let (true, Some(result)) = (outcome.is_ok(), finished.remove(next_to_consume)) {
                *outcome = result.and_then(|value| consume(*next_to_consume, value));
                *next_to_consume += 1;
            }
            if outcome.is_err() {
                next_to_start.store(jobs.end, Relaxed);
            }
        }
    };
    let workers = if in_parallel { rayon::current_num_threads() } else { 1 };
    (0..workers).into_par_iter().with_max_len(1).for_each(run_jobs);
    let (_, _, _, outcome) = reorder_buffer.into_inner().unwrap_or_else(PoisonError::into_inner);
    outcome
}

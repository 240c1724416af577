//! Many small jobs on all threads, with their results in order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// Gives each job's result to `take` as soon as all before it have been taken, and stops at the first
/// error in that order. Unless `in_parallel`, each job has all the threads to itself.
pub fn in_order<T: Send, E: Send>(
    jobs: Range<usize>,
    in_parallel: bool,
    work: impl Fn(usize) -> Result<T, E> + Sync,
    take: impl FnMut(usize, T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let next = AtomicUsize::new(jobs.start);
    let queue = Mutex::new((jobs.start, BTreeMap::new(), take, Ok(())));
    let run_jobs = |_| {
        while let Some(job) = Some(next.fetch_add(1, Relaxed)).filter(|job| *job < jobs.end) {
            let done = work(job);
            let (due, waiting, take, outcome) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.insert(job, done);
            while let (true, Some(done)) = (outcome.is_ok(), waiting.remove(due)) {
                *outcome = done.and_then(|result| take(*due, result));
                *due += 1;
            }
            if outcome.is_err() {
                next.store(jobs.end, Relaxed);
            }
        }
    };
    let workers = if in_parallel { rayon::current_num_threads() } else { 1 };
    (0..workers).into_par_iter().with_max_len(1).for_each(run_jobs);
    queue.into_inner().unwrap_or_else(PoisonError::into_inner).3
}

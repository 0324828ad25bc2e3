//! Runs the host backend's queues: each on a thread of its own, or step by step from a seed.

use super::queues::{Capture, Mark, QueueId, Queues, Work};
use crate::driver::{Code, Status};
use crate::sync::Lock;
use std::cell::Cell;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

/// How long a stream's thread outlives its work.
const LINGER: Duration = Duration::from_millis(200);

thread_local!(static IN_STREAM: Cell<bool> = const { Cell::new(false) });

#[derive(Default)]
pub struct Schedule {
    pub queues: Queues,
    /// With a seed there are no threads: work runs when somebody waits for it or steps it.
    pub seed: Option<u64>,
    workers: Vec<(QueueId, JoinHandle<()>)>,
    exiting: bool,
}

#[derive(Default)]
pub struct Scheduler {
    state: Mutex<Schedule>,
    changed: Condvar,
}

pub type Locked<'a> = MutexGuard<'a, Schedule>;

impl Scheduler {
    pub fn lock(&self) -> Locked<'_> {
        self.state.hold()
    }

    /// Queues work after `extra` and the stream's earlier work. A capture swallows it.
    pub fn submit(&'static self, state: &mut Schedule, id: QueueId, extra: Option<Mark>, work: Work) -> Status<Mark> {
        match state.queues.queue(id).capture {
            Capture::Active => return Ok(Mark::default()),
            Capture::Broken => return Err(Code::CAPTURE_INVALIDATED),
            Capture::Off => state.queues.break_captures(state.queues.captures_touching(id), Code::CAPTURE_IMPLICIT)?,
        }
        if state.seed.is_none() && !state.queues.queue(id).has_worker {
            state.workers.extract_if(.., |worker| worker.1.is_finished()).for_each(|worker| _ = worker.1.join());
            let worker = std::thread::Builder::new().name("thc-stream".into()).spawn(move || self.serve(id));
            state.workers.push((id, worker.map_err(|_| Code::OUT_OF_MEMORY)?));
            state.queues.queue(id).has_worker = true;
        }
        let mut after = state.queues.predecessors(id);
        after.extend(extra);
        self.changed.notify_all();
        Ok(state.queues.push(id, after, work))
    }

    fn run<'a>(&'a self, state: Locked<'a>, id: QueueId, work: Work) -> Locked<'a> {
        drop(state);
        IN_STREAM.set(true);
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        IN_STREAM.set(false);
        let mut state = self.lock();
        state.queues.finish(id);
        self.changed.notify_all();
        state
    }

    fn serve(&self, id: QueueId) {
        let (mut state, mut lingered) = (self.lock(), false);
        loop {
            if let Some(work) = state.queues.start_next(id) {
                (state, lingered) = (self.run(state, id, work), false);
            } else if state.queues.is_idle(id) && (lingered || state.exiting || state.queues.find(id).is_none()) {
                return state.queues.find(id).into_iter().for_each(|queue| queue.has_worker = false);
            } else {
                let woken = self.changed.wait_timeout(state, LINGER).unwrap_or_else(PoisonError::into_inner);
                (state, lingered) = (woken.0, woken.1.timed_out());
            }
        }
    }

    /// Runs one operation, drawn from the seed. False when there is no seed or nothing can run.
    pub fn step<'a>(&'a self, mut state: Locked<'a>) -> (Locked<'a>, bool) {
        let Some(seed) = state.seed else { return (state, false) };
        let ready = state.queues.ready();
        if ready.is_empty() {
            return (state, false);
        }
        let seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        state.seed = Some(seed);
        let id = ready[(seed >> 33) as usize % ready.len()];
        let work = state.queues.start_next(id).expect("a ready queue");
        (self.run(state, id, work), true)
    }

    pub fn wait<'a>(&'a self, mut state: Locked<'a>, marks: &[Mark]) -> Status {
        while !marks.iter().all(|mark| state.queues.reached(*mark)) {
            if IN_STREAM.get() {
                return Err(Code::NOT_PERMITTED);
            }
            let stepped;
            (state, stepped) = self.step(state);
            if !stepped {
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
        Ok(())
    }

    /// With a seed, a failed poll lets one operation run, so that a polling loop ends.
    pub fn poll<'a>(&'a self, state: Locked<'a>, marks: &[Mark]) -> bool {
        let reached = marks.iter().all(|mark| state.queues.reached(*mark));
        if !reached {
            drop(self.step(state));
        }
        reached
    }

    /// Ends the threads that have no work, so that leak checkers see none at exit.
    pub fn join_idle_workers(&self) {
        let mut state = self.lock();
        state.exiting = true;
        let Schedule { workers, queues, .. } = &mut *state;
        let idle: Vec<_> = workers.extract_if(.., |worker| queues.is_idle(worker.0)).collect();
        drop(state);
        self.changed.notify_all();
        // Another thread may give one of them new work meanwhile, and exit must not wait for that.
        for (id, worker) in idle {
            while !worker.is_finished() && self.lock().queues.is_idle(id) {
                std::thread::yield_now();
            }
            if worker.is_finished() {
                let _ = worker.join();
            }
        }
    }
}

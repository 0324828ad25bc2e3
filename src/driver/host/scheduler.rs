//! Runs the host backend's queues: each on a thread of its own, step by step from a seed, or in simulated time.

use super::costs;
use super::graph::{Action, Work};
use super::queues::{Mark, QueueId, Queues};
use crate::driver::{Code, Status};
use crate::sync::Lock;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// How long a stream's thread outlives its work.
const LINGER: Duration = Duration::from_millis(200);

/// How long a launch waits for a full queue to move.
const PATIENCE: Duration = Duration::from_millis(100);

thread_local!(static IN_STREAM: Cell<bool> = const { Cell::new(false) });

/// When queued work runs. Only the first has threads; the others repeat exactly.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Pace {
    #[default]
    Threads,
    /// When somebody waits for it, polls it or steps it, in an order drawn from this seed.
    Seeded(u64),
    /// When a clock that only calls and waits advance has reached its end.
    Simulated,
}

impl Schedule {
    pub fn clock(&self) -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        if self.pace == Pace::Threads { START.elapsed() } else { self.now }
    }
}

#[derive(Default)]
pub struct Schedule {
    pub queues: Queues,
    pace: Pace,
    /// The clock, unless the pace is that of threads.
    now: Duration,
    workers: Vec<(QueueId, JoinHandle<()>)>,
    exiting: bool,
}

#[derive(Default)]
pub struct Scheduler {
    state: Mutex<Schedule>,
    changed: Condvar,
    /// Lets other paces skip the lock for a cost.
    simulates_time: AtomicBool,
}

pub type Locked<'a> = MutexGuard<'a, Schedule>;

impl Scheduler {
    pub fn lock(&self) -> Locked<'_> {
        self.state.hold()
    }

    /// Call before any work is queued.
    pub fn set_pace(&self, pace: Pace) {
        self.lock().pace = pace;
        self.simulates_time.store(pace == Pace::Simulated, Relaxed);
    }

    pub fn simulates_time(&self) -> bool {
        self.simulates_time.load(Relaxed)
    }

    /// In simulated time, lets `cost` pass, and runs the work that is due by then.
    pub fn spend(&self, cost: Duration) {
        if self.simulates_time() {
            let state = self.lock();
            let until = state.now + cost;
            drop(self.run_until(state, until));
        }
    }

    fn run_until<'a>(&'a self, mut state: Locked<'a>, until: Duration) -> Locked<'a> {
        while let Some((id, due)) = state.queues.first_due()
            && due <= until
        {
            let work = state.queues.start_next(id).expect("a ready queue");
            state.now = state.now.max(due);
            state = self.run(state, id, work);
        }
        state.now = state.now.max(until);
        state
    }

    /// As on a GPU, a thread that launches faster than its stream runs is held back.
    pub fn wait_for_room<'a>(&'a self, mut state: Locked<'a>, id: QueueId) -> Locked<'a> {
        if state.pace == Pace::Threads && state.queues.is_full_and_moving(id) && !IN_STREAM.get() {
            let woken = self.changed.wait_timeout_while(state, PATIENCE, |state| state.queues.is_full_and_moving(id));
            let waited;
            (state, waited) = woken.unwrap_or_else(PoisonError::into_inner);
            if waited.timed_out() {
                state.queues.queue(id).is_stalled = true;
            }
        }
        state
    }

    /// Queues work after `extra` and the stream's earlier work. In simulated time it `lasts` so long. In a
    /// capture it becomes a node instead.
    pub fn submit(
        &'static self,
        state: &mut Schedule,
        id: QueueId,
        extra: Option<Mark>,
        lasts: Duration,
        work: Work,
    ) -> Status<Mark> {
        if state.queues.queue(id).position.is_some() {
            return state.queues.add_node(id, Action::Run(work.into())).map(|()| Mark::default());
        }
        state.queues.break_captures(state.queues.captures_touching(id), Code::CAPTURE_IMPLICIT)?;
        if state.pace == Pace::Threads && state.queues.queue(id).worker.is_none() {
            for (_, finished) in state.workers.extract_if(.., |(_, worker)| worker.is_finished()) {
                let _ = finished.join();
            }
            let has_work = Arc::new(Condvar::new());
            let own = has_work.clone();
            let worker = std::thread::Builder::new().name("thc-stream".into()).spawn(move || self.serve(id, &own));
            state.workers.push((id, worker.map_err(|_| Code::OUT_OF_MEMORY)?));
            state.queues.queue(id).worker = Some(has_work);
        }
        if state.pace == Pace::Simulated
            && let Some(room_at) = state.queues.full_until(id)
        {
            state.now = state.now.max(room_at);
        }
        let mut after = state.queues.predecessors(id);
        after.extend(extra);
        let start = after.iter().map(|mark| mark.due).fold(state.now + costs::LATENCY, Duration::max);
        match &state.queues.queue(id).worker {
            Some(has_work) => has_work.notify_one(),
            None => self.notify(),
        }
        Ok(state.queues.push(id, after, work, start + lasts))
    }

    fn notify(&self) {
        if !self.simulates_time() {
            self.changed.notify_all();
        }
    }

    fn run<'a>(&'a self, state: Locked<'a>, id: QueueId, work: Work) -> Locked<'a> {
        drop(state);
        IN_STREAM.set(true);
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        IN_STREAM.set(false);
        let mut state = self.lock();
        state.queues.finish(id);
        self.notify();
        state
    }

    fn serve(&self, id: QueueId, has_work: &Condvar) {
        let (mut state, mut lingered) = (self.lock(), false);
        loop {
            if let Some(work) = state.queues.start_next(id) {
                (state, lingered) = (self.run(state, id, work), false);
            } else if !state.queues.is_idle(id) {
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            } else if lingered || state.exiting || state.queues.find(id).is_none() {
                if let Some(queue) = state.queues.find(id) {
                    queue.worker = None;
                }
                return;
            } else {
                let woken = has_work.wait_timeout(state, LINGER).unwrap_or_else(PoisonError::into_inner);
                (state, lingered) = (woken.0, woken.1.timed_out());
            }
        }
    }

    /// Runs one operation, drawn from the seed. False when there is no seed or nothing can run.
    pub fn step<'a>(&'a self, mut state: Locked<'a>) -> (Locked<'a>, bool) {
        let Pace::Seeded(seed) = state.pace else { return (state, false) };
        let ready = state.queues.ready();
        if ready.is_empty() {
            return (state, false);
        }
        let seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        state.pace = Pace::Seeded(seed);
        state.now += costs::LAUNCH;
        let id = ready[(seed >> 33) as usize % ready.len()];
        let work = state.queues.start_next(id).expect("a ready queue");
        (self.run(state, id, work), true)
    }

    pub fn wait<'a>(&'a self, mut state: Locked<'a>, marks: &[Mark]) -> Status {
        if state.pace == Pace::Simulated
            && let Some(last) = marks.iter().map(|mark| mark.due).max()
        {
            state = self.run_until(state, last);
        }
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
        if reached {
            drop(state);
            self.spend(costs::QUERY_WITH_SUCCESS);
        } else {
            drop(self.step(state));
            self.spend(costs::QUERY_IN_VAIN);
        }
        reached
    }

    /// Ends the threads that have no work, so that leak checkers see none at exit.
    pub fn join_idle_workers(&self) {
        let mut state = self.lock();
        state.exiting = true;
        let Schedule { workers, queues, .. } = &mut *state;
        let idle: Vec<_> = workers.extract_if(.., |worker| queues.is_idle(worker.0)).collect();
        for (id, _) in &idle {
            queues.find(*id).and_then(|queue| queue.worker.as_ref()).into_iter().for_each(|worker| worker.notify_one());
        }
        drop(state);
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

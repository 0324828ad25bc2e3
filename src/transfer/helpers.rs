//! Threads that share a large copy with its caller, and sleep in between.

use crate::error::{Error, ErrorKind, Result};
use crate::sync::Lock;
use crossbeam_utils::Backoff;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex};

/// With the caller, enough to fill the link when each core manages only about 3 GB/s, as on a busy server.
const MOST_HELPERS: usize = 15;
/// Waking a thread takes the waker some microseconds, so each wakes only this many others.
const WOKEN_BY_EACH: usize = 3;

struct Pool {
    threads: ThreadPool,
    /// A task is given out only for an idle thread, so that none waits behind another caller's.
    idle: AtomicUsize,
    /// A forked child has none of the threads.
    process: u32,
}

static POOL: LazyLock<Option<Pool>> = LazyLock::new(|| {
    let count = MOST_HELPERS.min(std::thread::available_parallelism().ok()?.get() - 1);
    let builder = (count > 0).then(|| ThreadPoolBuilder::new().num_threads(count))?;
    let threads = builder.thread_name(|_| "thc-transfer".into()).build().ok()?;
    Some(Pool { threads, idle: AtomicUsize::new(count), process: std::process::id() })
});

/// Items that several threads take in turn.
pub struct Queue<T> {
    items: Vec<T>,
    taken: AtomicUsize,
}

impl<T> Queue<T> {
    pub fn new(items: Vec<T>) -> Self {
        Self { items, taken: AtomicUsize::new(0) }
    }

    pub fn take(&self) -> Option<&T> {
        self.items.get(self.taken.fetch_add(1, SeqCst))
    }

    fn is_empty(&self) -> bool {
        self.taken.load(SeqCst) >= self.items.len()
    }

    fn abandon(&self) {
        self.taken.fetch_max(self.items.len(), SeqCst);
    }
}

struct Shared<T, Help> {
    queue: Queue<T>,
    help: Help,
    unwoken: AtomicUsize,
    at_work: AtomicUsize,
    failure: Mutex<Option<Error>>,
}

/// Has the caller run `work`, and up to `helpers` other threads `help`. `work` must empty the queue, or fail. Returns
/// once nothing runs on its items any more: a helper that wakes later finds none, and is not waited for.
pub fn share<T, Help>(
    items: Vec<T>,
    helpers: usize,
    work: impl FnOnce(&Queue<T>) -> Result<()>,
    help: Help,
) -> Result<()>
where
    T: Send + Sync + 'static,
    Help: Fn(&Queue<T>) -> Result<()> + Send + Sync + 'static,
{
    let helpers = helpers.min(items.len().saturating_sub(1));
    let pool = if helpers > 0 { POOL.as_ref().filter(|pool| pool.process == std::process::id()) } else { None };
    let Some(pool) = pool else { return work(&Queue::new(items)) };
    let (queue, at_work, failure) = (Queue::new(items), AtomicUsize::new(0), Mutex::default());
    let shared = Arc::new(Shared { queue, help, unwoken: AtomicUsize::new(helpers), at_work, failure });
    wake_helpers(pool, &shared);
    shared.attempt(|| work(&shared.queue));
    // They have at most two items left each, which is less than sleeping would cost.
    let backoff = Backoff::new();
    while shared.at_work.load(SeqCst) > 0 {
        backoff.snooze();
    }
    shared.failure.hold().take().map_or(Ok(()), Err)
}

fn wake_helpers<T, Help>(pool: &'static Pool, shared: &Arc<Shared<T, Help>>)
where
    T: Send + Sync + 'static,
    Help: Fn(&Queue<T>) -> Result<()> + Send + Sync + 'static,
{
    let take_one = |count: &AtomicUsize| count.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok();
    for _ in (0..WOKEN_BY_EACH).take_while(|_| take_one(&shared.unwoken) && take_one(&pool.idle)) {
        let shared = shared.clone();
        pool.threads.spawn(move || {
            shared.at_work.fetch_add(1, SeqCst);
            if !shared.queue.is_empty() {
                wake_helpers(pool, &shared);
                shared.attempt(|| (shared.help)(&shared.queue));
            }
            pool.idle.fetch_add(1, SeqCst);
            shared.at_work.fetch_sub(1, SeqCst);
        });
    }
}

impl<T, Help> Shared<T, Help> {
    /// A panic must not let the caller return while others still use its memory.
    fn attempt(&self, work: impl FnOnce() -> Result<()>) {
        let panicked = |_| Err(Error::new(ErrorKind::Internal, "internal error: a transfer's thread panicked"));
        if let Err(error) = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked) {
            self.queue.abandon();
            self.failure.hold().get_or_insert(error);
        }
    }
}

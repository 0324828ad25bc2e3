//! Threads that share the CPU's part of a large copy with its caller, and sleep in between.

use super::Direction;
use crate::driver::{Operand, cpu};
use crate::error::{Error, ErrorKind, Result};
use crate::scalar::Conversion;
use crate::strided::Plan;
use crossbeam_deque::Injector;
use crossbeam_utils::Backoff;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// Less is best copied by the caller alone, and left in its cache.
pub const LEAST_SHARED_BYTES: usize = 512 << 10;
/// With the caller, enough to fill the link when each core manages only about 3 GB/s, as on a busy server.
const MOST_HELPERS: usize = 15;
const BYTES_PER_HELPER: usize = 256 << 10;
/// What a thread takes at a time.
const PART_BYTES: usize = 64 << 10;
/// Waking a thread takes the waker some microseconds, so it wakes only this many at a time.
const WOKEN_AT_ONCE: usize = 3;
/// A helper that has had no work for this long goes back to sleep, as when the stream is held up.
const PATIENCE: Duration = Duration::from_micros(500);

struct Pool {
    threads: ThreadPool,
    /// Only an idle thread is asked to help, so that no request waits behind another caller's copy.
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

/// Tells when some copies are done: each of their parts holds it until then.
#[derive(Default)]
pub struct Ticket(Arc<()>);

impl Ticket {
    pub fn is_done(&mut self) -> bool {
        Arc::strong_count(&self.0) == 1 && Arc::get_mut(&mut self.0).is_some()
    }
}

struct Part {
    plan: Plan,
    conversion: Conversion,
    _ticket: Arc<()>,
}

#[derive(Default)]
struct Shared {
    pool: Option<&'static Pool>,
    /// Whether the sources are buffers that a device writes next.
    is_download: bool,
    parts: Injector<Part>,
    /// How many more helpers are welcome.
    vacancies: AtomicUsize,
    /// The threads that may hold a part.
    at_work: AtomicUsize,
    is_closed: AtomicBool,
    has_panicked: AtomicBool,
}

/// The caller and its helpers. The caller must go on calling [`Self::work`], as there may be no helper. Once this is
/// dropped, no thread touches the memory that it was given.
pub struct Copiers(Arc<Shared>);

impl Copiers {
    /// Wakes helpers for reading or writing that many bytes. A copy within the host has no direction.
    pub fn for_bytes(bytes: usize, direction: Option<Direction>) -> Self {
        let helpers = (bytes / BYTES_PER_HELPER).saturating_sub(1).min(MOST_HELPERS);
        let pool = if helpers > 0 { POOL.as_ref().filter(|pool| pool.process == std::process::id()) } else { None };
        let is_download = direction == Some(Direction::Download);
        let shared = Arc::new(Shared { pool, is_download, vacancies: helpers.into(), ..Shared::default() });
        shared.wake_helpers();
        Self(shared)
    }

    /// The plan's memory must stay until the ticket is done, or this is dropped.
    pub fn give(&self, plan: &Plan, conversion: Conversion, ticket: &Ticket) {
        plan.for_each_part(PART_BYTES / plan.target.unit.max(plan.source.unit), &mut |plan| {
            self.0.parts.push(Part { plan, conversion, _ticket: ticket.0.clone() });
        });
    }

    /// Copies one part, or pauses if there is none.
    pub fn work(&self, backoff: &Backoff) {
        if self.0.copy_a_part() { backoff.reset() } else { backoff.snooze() }
    }

    /// Once every ticket is done.
    pub fn outcome(&self) -> Result<()> {
        let panicked = || Error::new(ErrorKind::Internal, "internal error: a copying thread panicked");
        if self.0.has_panicked.load(SeqCst) { Err(panicked()) } else { Ok(()) }
    }
}

impl Drop for Copiers {
    fn drop(&mut self) {
        self.0.is_closed.store(true, SeqCst);
        // They have at most a part left each, which is less than sleeping would cost.
        let backoff = Backoff::new();
        while self.0.at_work.load(SeqCst) > 0 {
            backoff.snooze();
        }
    }
}

fn take_one(count: &AtomicUsize) -> bool {
    count.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok()
}

impl Shared {
    fn wake_helpers(self: &Arc<Self>) {
        let Some(pool) = self.pool else { return };
        for _ in (0..WOKEN_AT_ONCE).take_while(|_| take_one(&self.vacancies)) {
            if !take_one(&pool.idle) {
                self.vacancies.fetch_add(1, SeqCst);
                return;
            }
            let shared = self.clone();
            pool.threads.spawn(move || {
                shared.help();
                pool.idle.fetch_add(1, SeqCst);
                shared.vacancies.fetch_add(1, SeqCst);
            });
        }
    }

    fn help(self: &Arc<Self>) {
        let (backoff, mut idle_since) = (Backoff::new(), Instant::now());
        if !self.is_closed.load(SeqCst) {
            self.wake_helpers();
        }
        while !self.is_closed.load(SeqCst) && idle_since.elapsed() < PATIENCE {
            if self.copy_a_part() {
                idle_since = Instant::now();
                backoff.reset();
            } else {
                backoff.snooze();
            }
        }
    }

    fn copy_a_part(self: &Arc<Self>) -> bool {
        if self.parts.is_empty() {
            return false;
        }
        self.at_work.fetch_add(1, SeqCst);
        let part = if self.is_closed.load(SeqCst) { None } else { self.parts.steal().success() };
        if let Some(part) = &part {
            if !self.parts.is_empty() {
                self.wake_helpers();
            }
            let copy = || cpu::copy_far(Operand::vouched_for(&part.plan), part.conversion);
            if catch_unwind(AssertUnwindSafe(copy)).is_err() {
                self.has_panicked.store(true, SeqCst);
            }
            // A source with gaps shares its span with other parts.
            let (source, span) = (part.plan.source, part.plan.source_span());
            if self.is_download && span == part.plan.count() * source.unit {
                cpu::demote(source.address..source.address + span);
            }
        }
        self.at_work.fetch_sub(1, SeqCst);
        part.is_some()
    }
}

//! What a garbage collector goes by: how much device memory is live, whoever gave it.

use super::caller;
use crate::memory::Shelf;
use crate::runtime::{self, TABLE, thread};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

/// What storages hold of other allocators' memory, and what callers report through `THCHeapUpdate`.
static OUTSIDE_BYTES: AtomicIsize = AtomicIsize::new(0);
/// Most programs have no collector, and so never pay for that count.
static ANY_COLLECTOR: AtomicBool = AtomicBool::new(false);

pub fn note_collector() {
    ANY_COLLECTOR.store(true, Relaxed);
}

#[inline(always)]
pub fn is_collected() -> bool {
    ANY_COLLECTOR.load(Relaxed)
}

pub fn add_outside_bytes(bytes: isize) {
    OUTSIDE_BYTES.fetch_add(bytes, Relaxed);
}

/// Whether a storage must count this memory itself, as no allocator of ours does.
pub fn must_be_counted(address: usize) -> bool {
    let is_plain = || runtime::latest_contexts().any(|context| context.plain().containing(address).is_some());
    TABLE.find(address).is_none() && !is_plain()
}

/// What is live, to within 32 MiB a thread. Takes no lock.
pub fn rough_bytes() -> isize {
    let own: isize = runtime::latest_contexts().map(|context| context.cache.rough_allocated_bytes()).sum();
    own.saturating_add(OUTSIDE_BYTES.load(Relaxed))
}

/// What is live, to tell whether a garbage collector has freed anything.
#[derive(Clone, Copy)]
pub struct Holdings {
    all_bytes: usize,
    /// Other threads may allocate as fast as the collector frees, which would hide that in the sum of all.
    this_threads_bytes: i64,
    frees_to_callers: u64,
}

impl Holdings {
    pub fn now() -> Self {
        Self {
            all_bytes: runtime::latest_contexts().map(|context| context.cache.allocated_bytes()).sum(),
            this_threads_bytes: runtime::latest_contexts()
                .filter_map(thread::shelf)
                .map(Shelf::net_allocated_bytes)
                .sum(),
            frees_to_callers: caller::MAILBOX.with(|mailbox| mailbox.free_count.get()),
        }
    }

    pub fn has_anything_been_freed(self) -> bool {
        let now = Self::now();
        now.all_bytes < self.all_bytes
            || now.this_threads_bytes < self.this_threads_bytes
            || now.frees_to_callers > self.frees_to_callers
    }
}

//! A state's garbage collector, and when it is due.

use crate::allocator;
use crate::ffi::abi::types::{THCGCHandler, THCState, or_default};
use std::ffi::c_void;
use std::sync::atomic::{AtomicIsize, Ordering::*};

/// What callers report through `THCHeapUpdate`.
static OUTSIDE_BYTES: AtomicIsize = AtomicIsize::new(0);
const FIRST_SOFT_LIMIT_BYTES: isize = 300_000_000;

#[derive(Clone, Copy)]
pub struct Collector {
    function: unsafe extern "C-unwind" fn(*mut c_void),
    state: &'static THCState,
}

impl Collector {
    #[inline]
    pub unsafe fn of(state: *const THCState) -> Option<Self> {
        let state = or_default(state);
        // SAFETY: `THCSetGCHandler` stored this type.
        let function = unsafe { std::mem::transmute::<*mut (), THCGCHandler>(state.gc_function.load(Acquire)) };
        function.map(|function| Self { function, state })
    }

    #[inline(never)]
    pub unsafe fn after_due_run(state: *const THCState) -> Option<Self> {
        let collector = Self::of(state)?;
        collector.run_if_due();
        Some(collector)
    }

    pub unsafe fn run(self) {
        (self.function)(self.state.gc_data.load(Relaxed));
    }

    /// As in THC: collects when the heap passes a soft limit, which grows if that did not help much.
    unsafe fn run_if_due(self) {
        let heap_bytes = || allocator::rough_allocated_bytes().saturating_add(OUTSIDE_BYTES.load(Relaxed));
        let limit = self.state.heap_soft_limit.load(Relaxed).max(FIRST_SOFT_LIMIT_BYTES);
        if heap_bytes() > limit {
            // The limit is raised by two fifths before the collector runs, as that may call the library or never return.
            let grown = limit.max(heap_bytes());
            self.state.heap_soft_limit.store(grown.saturating_add(grown / 5 * 2), Relaxed);
            self.run();
            if heap_bytes() <= limit / 5 * 4 {
                self.state.heap_soft_limit.store(limit, Relaxed);
            }
        }
    }
}

/// Counts device memory from elsewhere, and collects if that makes it due.
pub unsafe fn count_outside_bytes(state: *const THCState, bytes: isize) {
    OUTSIDE_BYTES.fetch_add(bytes, Relaxed);
    if bytes > 0 {
        Collector::after_due_run(state);
    }
}

//! A state's garbage collector, and when it is due.

use crate::allocator::heap;
use crate::ffi::abi::types::{THCGCHandler, THCState, or_default};
use std::ffi::c_void;
use std::sync::atomic::Ordering::*;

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

    #[inline]
    pub unsafe fn after_due_run(state: *const THCState) -> Option<Self> {
        let collector = Self::of(state)?;
        collector.run_if_due();
        Some(collector)
    }

    pub unsafe fn run(self) {
        (self.function)(self.state.gc_data.load(Relaxed));
    }

    /// As in THC: collects when the heap passes a soft limit, which grows if that did not help much.
    #[inline(never)]
    unsafe fn run_if_due(self) {
        let limit = self.state.heap_soft_limit.load(Relaxed).max(FIRST_SOFT_LIMIT_BYTES);
        if heap::rough_bytes() > limit {
            // The limit is raised by two fifths before the collector runs, as that may call the library or never return.
            let grown = limit.max(heap::rough_bytes());
            self.state.heap_soft_limit.store(grown.saturating_add(grown / 5 * 2), Relaxed);
            self.run();
            if heap::rough_bytes() <= limit / 5 * 4 {
                self.state.heap_soft_limit.store(limit, Relaxed);
            }
        }
    }
}

/// Counts device memory from elsewhere, and collects if that makes it due.
pub unsafe fn count_outside_bytes(state: *const THCState, bytes: isize) {
    heap::add_outside_bytes(bytes);
    if bytes > 0 {
        Collector::after_due_run(state);
    }
}

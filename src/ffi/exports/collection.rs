//! Telling a state of its garbage collector, and of memory that the collector could free.

use crate::allocator::heap;
use crate::ffi::abi::types::*;
use crate::ffi::boundary::collector::count_outside_bytes;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Relaxed, Release};

/// The handler is called when the heap has grown much, and when memory runs out, for as long as it frees something. It
/// may raise. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCSetGCHandler(state: *mut THCState, handler: THCGCHandler, data: *mut c_void) {
    heap::note_collector();
    or_default(state).gc_data.store(data, Relaxed);
    or_default(state).gc_function.store(handler.map_or(null_mut(), |handler| handler as *mut ()), Release);
}

/// Counts device memory from elsewhere towards the next collection. Waits only if the GC handler does.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCHeapUpdate(state: *mut THCState, bytes: isize) {
    count_outside_bytes(state, bytes);
}

//! What the headers tell the library about the code that includes them.

use super::host_allocators::THCCachingHostAllocator;
use crate::driver::loaded::SymbolScope;
use crate::ffi::abi::types::*;
use crate::ffi::boundary::raise::{Failure, THROWER};
use crate::runtime::{self, kernels};
use crate::{memory, stream};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

/// Says whether some of the program was built with CUDA's headers, and so may have kernels. The headers call it. A
/// binding without them calls it first, with false, to allow the fallback to the host backend. With true after that
/// fallback, it ends the program. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THC_noteCode(hasCudaHeaders: bool) {
    kernels::note_caller(hasCudaHeaders);
    if hasCudaHeaders && let Err(error) = runtime::refuse_kernels_after_fallback() {
        // No handler is called, as none may jump out of the loader.
        Failure::new("THC_noteCode", error).exit();
    }
}

/// Says that some of the program was written for THC's cache, which then keeps THC's rules. The archive with the global
/// `state` calls it. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THC_noteLegacyCode() {
    memory::note_legacy_program();
}

/// Says that some of the program is in the 1.x dialect. The headers call it. From then on, a failure that has no handler
/// goes to `thrower`, if that is not NULL. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn THC_note1xCode(thrower: THCThrower) {
    memory::note_legacy_program();
    let pinned = &raw mut THCCachingHostAllocator;
    let _ = THC_defaultState.host_allocator.compare_exchange(null_mut(), pinned, Relaxed, Relaxed);
    if let Some(thrower) = thrower
        && THROWER.set(thrower).is_ok()
    {
        SymbolScope::keep_loaded(thrower as usize);
    }
}

/// Says that some of the program is built with `--default-stream per-thread`, so that threads share no block on stream
/// 0. The headers call it for such code. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THC_notePerThreadDefaultStream() {
    stream::note_per_thread_default();
}

//! Pinned and managed memory.

use crate::allocator::host_memory::{self, HostMemory};
use crate::driver::Code;
use crate::error::Error;
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{NO_STATE, call, freeing, status};
use crate::ffi::boundary::pointers::stream_or_current;
use crate::runtime::{self, device::CURRENT};
use crate::stream::current;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

macro_rules! host_allocator {
    ($name:ident, $pristine:ident, $kind:expr) => {
        #[unsafe(no_mangle)]
        pub static mut $name: THAllocator = THAllocator { ..$pristine };
        static $pristine: THAllocator = {
            unsafe extern "C-unwind" fn malloc(_: *mut c_void, bytes: isize) -> *mut c_void {
                allocate(concat!(stringify!($name), ".malloc"), $kind, bytes)
            }
            unsafe extern "C-unwind" fn free(_: *mut c_void, pointer: *mut c_void) {
                give_back(concat!(stringify!($name), ".free"), NO_STATE, $kind, pointer)
            }
            THAllocator { malloc: Some(malloc), realloc: None, free: Some(free) }
        };
    };
}
host_allocator!(THCudaHostAllocator, UNCACHED, HostMemory::Pinned);
host_allocator!(THCCachingHostAllocator, CACHED, HostMemory::CachedPinned);
host_allocator!(THCUVAAllocator, MANAGED, HostMemory::Managed);

unsafe fn allocate(name: &str, kind: HostMemory, bytes: isize) -> *mut c_void {
    call(name, NO_STATE, || {
        let bytes = usize::try_from(bytes).map_err(|_| Error::invalid(format!("Invalid memory size: {bytes}")))?;
        Ok(kind.allocate(bytes)? as *mut c_void)
    })
}

unsafe fn give_back(name: &str, state: *const THCState, kind: HostMemory, pointer: *mut c_void) {
    // A program with a state of its own was written for THC's cache, which waited only for recorded streams.
    let counts_current_stream = state.as_ref().is_none_or(THCState::is_default);
    freeing(name, state, || match kind.free(pointer as usize, counts_current_stream) {
        // Reported only under `THC_DEBUG`, because memory that went with a reset gets the same answer.
        Err(Code::INVALID_VALUE) if runtime::is_debugging() => {
            Err(Error::invalid(format!("{pointer:p} has been freed, or is from another allocator"))
                .naming_the_function())
        }
        outcome => Ok(outcome?),
    })
}

unsafe fn table_of(state: *mut THCState) -> *const THAllocator {
    let table = or_default(state).host_allocator.load(Relaxed);
    if table.is_null() { &raw const THCudaHostAllocator } else { table }
}

/// From the state's pinned allocator. The caller frees it with THCudaHostFree. May wait for memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaHostAlloc(state: *mut THCState, bytes: usize) -> *mut c_void {
    (*table_of(state)).malloc.map_or(null_mut(), |malloc| malloc(null_mut(), bytes as isize))
}

/// Gives a block back to the state's pinned allocator. Unless that is the caching one, waits for the device.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaHostFree(state: *mut THCState, pointer: *mut c_void) {
    let free = (*table_of(state)).free;
    if free.map(|free| free as usize) == CACHED.free.map(|free| free as usize) {
        // The table's function knows no state.
        give_back("THCudaHostFree", state, HostMemory::CachedPinned, pointer);
    } else if let Some(free) = free {
        free(null_mut(), pointer);
    }
}

/// THCCachingHostAllocator_recordEvent on the current stream. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaHostRecord(state: *mut THCState, pointer: *mut c_void) {
    call("THCudaHostRecord", state, || host_memory::record_stream(pointer as usize, current::get(CURRENT)?))
}

/// The block around the pointer is kept for all the work that is queued on the stream before its free. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingHostAllocator_recordEvent(
    pointer: *mut c_void,
    stream: *mut THCStream,
) -> cudaError_t {
    status("THCCachingHostAllocator_recordEvent", NO_STATE, None, || {
        host_memory::record_stream(pointer as usize, stream_or_current(stream, 2)?)
    })
}

/// Gives the driver the idle pinned memory. Waits for running work.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingHostAllocator_emptyCache() {
    call("THCCachingHostAllocator_emptyCache", NO_STATE, || runtime::get().map(|runtime| runtime.empty_pinned_cache()))
}

/// The most idle pinned memory to keep. With 0, the default, that follows the program's recent peak. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingHostAllocator_setIdleLimit(bytes: usize) {
    call("THCCachingHostAllocator_setIdleLimit", NO_STATE, || {
        runtime::get().map(|runtime| runtime.pinned.set_idle_limit(bytes))
    })
}

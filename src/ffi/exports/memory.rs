//! Raw device memory, and the controls of the caching allocator.

use super::device_allocators::{add_cache_info, free_as, is_own_free, table_of};
use super::state::allocator_of;
use crate::allocator;
use crate::config::CacheMode;
use crate::driver::free_lock;
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{NO_STATE, call, status};
use crate::ffi::boundary::collector::Collector;
use crate::ffi::boundary::pointers::{output, stream_or_current};
use crate::memory::CurrentLane;
use crate::stream::current;
use std::ffi::{c_int, c_void};

/// From the state's allocator, for the current stream. Asks the GC handler before it gives up. The caller frees it with
/// THCudaFree. May wait for memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaMalloc(
    state: *mut THCState,
    pointer: *mut *mut c_void,
    bytes: usize,
) -> cudaError_t {
    status(
        "THCudaMalloc",
        state,
        Collector::of(state),
        #[inline(always)]
        move || {
            let (place, home) = (output(pointer, 2)?, current::home()?);
            place.write(allocator::obtain(allocator_of(state)?, bytes, home, None)?.address as *mut c_void);
            Ok(())
        },
    )
}

/// The caching allocator counts the current stream as a user of the block, and does not wait. The plain one waits for
/// the device. Both also take a pointer from cudaMalloc.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaFree(state: *mut THCState, pointer: *mut c_void) -> cudaError_t {
    let table = *table_of(state);
    if is_own_free(&table) {
        return status(
            "THCudaFree",
            state,
            None,
            #[inline(always)]
            move || free_as(pointer, CurrentLane::MayUseBlock),
        );
    }
    table.free.map_or(0, |free| free(table.state, pointer))
}

/// For the current device. What the state's allocator has cached counts as free, and what its limit forbids does not.
/// Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaMemGetInfo(
    state: *mut THCState,
    freeBytes: *mut usize,
    totalBytes: *mut usize,
) -> cudaError_t {
    THCudaMemGetInfoCached(state, freeBytes, totalBytes, &mut 0)
}

/// As THCudaMemGetInfo, and the largest block that could be had. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaMemGetInfoCached(
    state: *mut THCState,
    freeBytes: *mut usize,
    totalBytes: *mut usize,
    largestBlock: *mut usize,
) -> cudaError_t {
    let code = status("THCudaMemGetInfo", state, None, || {
        let places = (output(freeBytes, 2)?, output(totalBytes, 3)?);
        let (free, total) = allocator::controls::free_and_total_bytes(allocator_of(state)?)?;
        output(largestBlock, 4)?.write(free);
        places.0.write(free);
        places.1.write(total);
        Ok(())
    });
    let (table, mut cached) = (*table_of(state), 0);
    let Some(cache_info) = table.cache_info.filter(|_| code == 0) else { return code };
    let code = cache_info(table.state, super::device::THCDevice_tryGet(), &mut cached, largestBlock);
    *freeBytes += cached;
    code
}

/// The driver allocation around a pointer, for cudaIpcGetMemHandle. `bytes` may be NULL. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_getBaseAllocation(
    pointer: *mut c_void,
    bytes: *mut usize,
) -> *mut c_void {
    call("THCCachingAllocator_getBaseAllocation", NO_STATE, || {
        let base = allocator::base_allocation(pointer as usize)?;
        if !bytes.is_null() {
            bytes.write(base.len());
        }
        Ok(base.start as *mut c_void)
    })
}

/// Once freed, the block around the pointer waits for the stream. NULL and foreign pointers are ignored. The host does
/// not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_recordStream(pointer: *mut c_void, stream: *mut THCStream) {
    call("THCCachingAllocator_recordStream", NO_STATE, || {
        allocator::operand::record_stream(pointer as usize, pointer as usize, stream_or_current(stream, 2)?)
    })
}

pub type THCMutex = libc::pthread_mutex_t;

/// Held while the device cache gives memory back to the driver. Hold it while launching a collective on several devices.
/// Meanwhile, a request of this thread that needs such a free is out of memory. It lives for ever. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THCCachingAllocator_getCudaFreeMutex() -> *mut THCMutex {
    free_lock::raw()
}

/// Gives the driver the idle memory of every device. Waits for running work.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_emptyCache() {
    call("THCCachingAllocator_emptyCache", NO_STATE, allocator::controls::empty_cache)
}

/// Adds to `cachedBytes`, and raises `largestBlock`. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_cacheInfo(
    device: c_int,
    cachedBytes: *mut usize,
    largestBlock: *mut usize,
) {
    call("THCCachingAllocator_cacheInfo", NO_STATE, || add_cache_info(device, cachedBytes, largestBlock))
}

/// Limits the reserved bytes, and trims the cache to that. 0 means no limit. May wait for running work.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_setLimit(device: c_int, bytes: usize) {
    call("THCCachingAllocator_setLimit", NO_STATE, || allocator::controls::set_limit(device, bytes))
}

/// Keeps reserved memory near `ratio` times the peak of live memory, by making streams wait for each other. It refuses no
/// request. 0 means no target. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_setTarget(device: c_int, ratio: f64) {
    call("THCCachingAllocator_setTarget", NO_STATE, || allocator::controls::set_target(device, ratio))
}

/// Chooses the mode, and a target unless that is 0, for every device. THC_ALLOCATOR and THC_MEMORY_TARGET override them.
/// Changing the mode is an error while memory is allocated, and no other thread may allocate meanwhile. It does not
/// start the driver, so the process can still fork. Waits only to give back the memory of another mode.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_setDefaults(expandable: bool, target: f64) {
    let mode = if expandable { CacheMode::Expandable } else { CacheMode::Caching };
    call("THCCachingAllocator_setDefaults", NO_STATE, || allocator::controls::set_defaults(mode, target))
}

/// Grows the cache to `bytes` now, for any stream to use. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_reserve(device: c_int, bytes: usize) {
    call("THCCachingAllocator_reserve", NO_STATE, || allocator::controls::reserve(device, bytes))
}

/// Gives idle memory back until at most `keepBytes` are reserved, and returns how much. May wait for running work.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_trim(device: c_int, keepBytes: usize) -> usize {
    call("THCCachingAllocator_trim", NO_STATE, || allocator::controls::trim(device, keepBytes))
}

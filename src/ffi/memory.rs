//! Raw device memory, and the tables of the device allocators.

use super::call::{call, plain_status, status};
use super::collector::Collector;
use super::pointers::{output, stream_or_current};
use super::state::allocator_of;
use super::types::*;
use crate::allocator;
use crate::allocator::caller::Allocator;
use crate::driver::{RawStream, free_lock};
use crate::error::{Error, Result};
use crate::memory::CurrentLane;
use crate::stream::current;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

const PRISTINE: THCDeviceAllocator = THCDeviceAllocator {
    malloc: Some(caching_malloc),
    realloc: None,
    free: Some(caching_free),
    empty_cache: Some(caching_empty_cache),
    cache_info: Some(caching_cache_info),
    state: null_mut(),
};

static mut CACHING: THCDeviceAllocator = PRISTINE;

/// Frees what cudaIpcOpenMemHandle gave. The allocator context is the device's number.
#[unsafe(no_mangle)]
static mut THCIpcAllocator: THCDeviceAllocator = THCDeviceAllocator {
    malloc: Some(ipc_malloc),
    free: Some(ipc_free),
    empty_cache: None,
    cache_info: None,
    ..PRISTINE
};

/// NULL is the caching allocator. Without a `context`, the table's own state is used.
#[inline]
pub(super) unsafe fn device_allocator(table: *mut THCDeviceAllocator, context: Option<*mut c_void>) -> Allocator {
    let table = if table.is_null() { &raw mut CACHING } else { table };
    // A caller may have put functions of its own into our table.
    let hooks = |table: THCDeviceAllocator| {
        (table.malloc.map(|f| f as usize), table.free.map(|f| f as usize), table.realloc.is_some())
    };
    let builtin = table == &raw mut CACHING && hooks(*table) == hooks(PRISTINE);
    Allocator::new(table as usize, context.unwrap_or((*table).state) as usize, builtin)
}

#[inline(never)]
unsafe extern "C-unwind" fn caching_malloc(
    _: *mut c_void,
    place: *mut *mut c_void,
    bytes: usize,
    stream: cudaStream_t,
) -> cudaError_t {
    plain_status("the caching allocator's malloc", || {
        let place = output(place, 2)?;
        place.write(allocator::allocate(bytes, RawStream(stream as usize))? as *mut c_void);
        Ok(())
    })
}

#[inline(never)]
unsafe extern "C-unwind" fn caching_free(_: *mut c_void, pointer: *mut c_void) -> cudaError_t {
    plain_status("the caching allocator's free", || free_as(pointer, CurrentLane::Bystander))
}

#[inline(always)]
fn free_as(pointer: *mut c_void, role: allocator::Role) -> Result<()> {
    allocator::free(pointer as usize, role).map_err(|code| code.because(format_args!("{pointer:p}")))
}

unsafe extern "C-unwind" fn caching_empty_cache(_: *mut c_void) -> cudaError_t {
    status("the caching allocator's emptyCache", None, allocator::empty_cache)
}

unsafe extern "C-unwind" fn caching_cache_info(
    _: *mut c_void,
    device: c_int,
    cached: *mut usize,
    largest: *mut usize,
) -> cudaError_t {
    status("the caching allocator's cacheInfo", None, || add_cache_info(device, cached, largest))
}

unsafe fn add_cache_info(device: c_int, cached: *mut usize, largest: *mut usize) -> Result<()> {
    let figures = (allocator::stats(device)?.cached, allocator::largest_free_bytes(device)?);
    output(cached, 2)?;
    output(largest, 3)?;
    *cached = (*cached).wrapping_add(figures.0);
    *largest = (*largest).max(figures.1);
    Ok(())
}

unsafe extern "C-unwind" fn ipc_malloc(_: *mut c_void, _: *mut *mut c_void, _: usize, _: cudaStream_t) -> cudaError_t {
    call::<()>("THCIpcAllocator.malloc", || Err(Error::state("THCIpcAllocator.malloc() not supported")));
    crate::driver::Code::NOT_SUPPORTED.0
}

unsafe extern "C-unwind" fn ipc_free(device: *mut c_void, pointer: *mut c_void) -> cudaError_t {
    status("THCIpcAllocator.free", None, || Ok(allocator::close_ipc_handle(pointer as usize, device as c_int)?))
}

/// From the state's allocator, for the current stream. Asks the GC handler before it gives up.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaMalloc(
    state: *mut THCState,
    pointer: *mut *mut c_void,
    bytes: usize,
) -> cudaError_t {
    status("THCudaMalloc", Collector::of(state), || {
        let (place, home) = (output(pointer, 2)?, current::home()?);
        place.write(allocator::obtain(allocator_of(state)?, bytes, home, None)?.address as *mut c_void);
        Ok(())
    })
}

/// The caching allocator counts the current stream as a user of the block. It also takes a pointer from cudaMalloc.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaFree(state: *mut THCState, pointer: *mut c_void) -> cudaError_t {
    let table = *table_of(state);
    if table.free.map(|free| free as usize) == PRISTINE.free.map(|free| free as usize) {
        return status("THCudaFree", None, || free_as(pointer, CurrentLane::User));
    }
    table.free.map_or(0, |free| free(table.state, pointer))
}

#[inline]
unsafe fn table_of(state: *mut THCState) -> *const THCDeviceAllocator {
    let table = or_default(state).device_allocator.load(std::sync::atomic::Ordering::Relaxed);
    if table.is_null() { &raw const CACHING } else { table }
}

/// For the current device. What the state's allocator has cached counts as free, and what its limit forbids does not.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaMemGetInfo(
    state: *mut THCState,
    freeBytes: *mut usize,
    totalBytes: *mut usize,
) -> cudaError_t {
    THCudaMemGetInfoCached(state, freeBytes, totalBytes, &mut 0)
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaMemGetInfoCached(
    state: *mut THCState,
    freeBytes: *mut usize,
    totalBytes: *mut usize,
    largestBlock: *mut usize,
) -> cudaError_t {
    let code = status("THCudaMemGetInfo", None, || {
        let places = (output(freeBytes, 2)?, output(totalBytes, 3)?);
        let (free, total) = allocator::free_and_total_bytes(allocator_of(state)?)?;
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

/// The default device allocator. THC_ALLOCATOR chooses how it gets its memory.
#[unsafe(no_mangle)]
pub extern "C" fn THCCachingAllocator_get() -> *mut THCDeviceAllocator {
    &raw mut CACHING
}

/// The driver allocation around a pointer, for cudaIpcGetMemHandle. `bytes` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_getBaseAllocation(
    pointer: *mut c_void,
    bytes: *mut usize,
) -> *mut c_void {
    call("THCCachingAllocator_getBaseAllocation", || {
        let base = allocator::base_allocation(pointer as usize)?;
        if !bytes.is_null() {
            bytes.write(base.len());
        }
        Ok(base.start as *mut c_void)
    })
}

/// Once freed, the block around the pointer waits for the stream. NULL and foreign pointers are ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_recordStream(pointer: *mut c_void, stream: *mut THCStream) {
    call("THCCachingAllocator_recordStream", || {
        allocator::record_stream(pointer as usize, stream_or_current(stream, 2)?)
    })
}

pub(super) type THCMutex = libc::pthread_mutex_t;

/// Held around every driver free. Hold it while launching a collective on several devices. Meanwhile, make no request
/// that runs out of memory, as that may have to free.
#[unsafe(no_mangle)]
pub extern "C" fn THCCachingAllocator_getCudaFreeMutex() -> *mut THCMutex {
    free_lock::raw()
}

/// Gives the driver the idle memory of every device. Waits for running work.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_emptyCache() {
    call("THCCachingAllocator_emptyCache", allocator::empty_cache)
}

/// Adds to `cachedBytes`, and raises `largestBlock`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_cacheInfo(
    device: c_int,
    cachedBytes: *mut usize,
    largestBlock: *mut usize,
) {
    call("THCCachingAllocator_cacheInfo", || add_cache_info(device, cachedBytes, largestBlock))
}

/// Limits the reserved bytes, and trims the cache to that. 0 means no limit.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_setLimit(device: c_int, bytes: usize) {
    call("THCCachingAllocator_setLimit", || allocator::set_limit(device, bytes))
}

/// Grows the cache to `bytes` now, for any stream to use.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_reserve(device: c_int, bytes: usize) {
    call("THCCachingAllocator_reserve", || allocator::reserve(device, bytes))
}

/// Gives idle memory back until at most `keepBytes` are reserved, and returns how much. May wait for running work.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_trim(device: c_int, keepBytes: usize) -> usize {
    call("THCCachingAllocator_trim", || allocator::trim(device, keepBytes))
}

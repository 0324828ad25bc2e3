//! The tables of the device allocators.

use crate::allocator;
use crate::allocator::caller::Allocator;
use crate::driver::RawStream;
use crate::error::{Error, Result};
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{call, status};
use crate::ffi::boundary::pointers::output;
use crate::memory::CurrentLane;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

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
pub unsafe fn device_allocator(table: *mut THCDeviceAllocator, context: Option<*mut c_void>) -> Allocator {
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
    status("the caching allocator's malloc", None, || {
        let place = output(place, 2)?;
        place.write(allocator::allocate(bytes, RawStream(stream as usize))? as *mut c_void);
        Ok(())
    })
}

#[inline(never)]
unsafe extern "C-unwind" fn caching_free(_: *mut c_void, pointer: *mut c_void) -> cudaError_t {
    status("the caching allocator's free", None, || free_as(pointer, CurrentLane::Bystander))
}

#[inline(always)]
pub fn free_as(pointer: *mut c_void, role: allocator::Role) -> Result<()> {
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

pub unsafe fn add_cache_info(device: c_int, cached: *mut usize, largest: *mut usize) -> Result<()> {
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

/// The default device allocator. THC_ALLOCATOR chooses how it gets its memory. It lives for ever. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THCCachingAllocator_get() -> *mut THCDeviceAllocator {
    &raw mut CACHING
}

#[inline]
pub unsafe fn table_of(state: *mut THCState) -> *const THCDeviceAllocator {
    let table = or_default(state).device_allocator.load(Relaxed);
    if table.is_null() { &raw const CACHING } else { table }
}

#[inline]
pub fn is_own_free(table: &THCDeviceAllocator) -> bool {
    table.free.map(|free| free as usize) == PRISTINE.free.map(|free| free as usize)
}

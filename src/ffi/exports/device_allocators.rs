//! The tables of the device allocators.

use crate::allocator;
use crate::allocator::caller::Allocator;
use crate::driver::RawStream;
use crate::error::{Error, Result};
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{NO_STATE, call, guarded, status};
use crate::ffi::boundary::pointers::output;
use crate::ffi::boundary::raise::Failure;
use crate::memory::CurrentLane;
use crate::runtime::context::Builtin;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

const PRISTINE_CACHING: THCDeviceAllocator = THCDeviceAllocator {
    malloc: Some(caching_malloc),
    realloc: None,
    free: Some(caching_free),
    empty_cache: Some(caching_empty_cache),
    cache_info: Some(caching_cache_info),
    state: null_mut(),
};
const PRISTINE_PLAIN: THCDeviceAllocator = THCDeviceAllocator {
    malloc: Some(plain_malloc),
    free: Some(plain_free),
    empty_cache: None,
    cache_info: None,
    ..PRISTINE_CACHING
};

static mut CACHING: THCDeviceAllocator = PRISTINE_CACHING;
pub static mut PLAIN: THCDeviceAllocator = PRISTINE_PLAIN;

/// Frees what cudaIpcOpenMemHandle gave. The allocator context is the device's number.
#[unsafe(no_mangle)]
static mut THCIpcAllocator: THCDeviceAllocator =
    THCDeviceAllocator { malloc: Some(ipc_malloc), free: Some(ipc_free), ..PRISTINE_PLAIN };

/// NULL is the caching allocator. Without a `context`, the table's own state is used.
#[inline(always)]
pub unsafe fn device_allocator(table: *mut THCDeviceAllocator, context: Option<*mut c_void>) -> Allocator {
    let table = if table.is_null() { &raw mut CACHING } else { table };
    // A caller may have put functions of its own into our table.
    let hooks = |table: THCDeviceAllocator| {
        (table.malloc.map(|f| f as usize), table.free.map(|f| f as usize), table.realloc.is_some())
    };
    let builtin = if table == &raw mut CACHING {
        (hooks(*table) == hooks(PRISTINE_CACHING)).then_some(Builtin::Cache)
    } else {
        (table == &raw mut PLAIN && hooks(*table) == hooks(PRISTINE_PLAIN)).then_some(Builtin::Plain)
    };
    Allocator::new(table as usize, context.unwrap_or((*table).state) as usize, builtin)
}

#[inline(never)]
unsafe extern "C-unwind" fn caching_malloc(
    _: *mut c_void,
    place: *mut *mut c_void,
    bytes: usize,
    stream: cudaStream_t,
) -> cudaError_t {
    code_of("the caching allocator's malloc", guarded(move || malloc(Builtin::Cache, place, bytes, stream)))
}

#[inline(never)]
unsafe extern "C-unwind" fn plain_malloc(
    _: *mut c_void,
    place: *mut *mut c_void,
    bytes: usize,
    stream: cudaStream_t,
) -> cudaError_t {
    code_of("the plain allocator's malloc", guarded(move || malloc(Builtin::Plain, place, bytes, stream)))
}

#[inline(always)]
unsafe fn malloc(from: Builtin, place: *mut *mut c_void, bytes: usize, stream: cudaStream_t) -> Result<()> {
    output(place, 2)?.write(allocator::allocate(from, bytes, RawStream(stream as usize))? as *mut c_void);
    Ok(())
}

#[inline(never)]
unsafe extern "C-unwind" fn caching_free(_: *mut c_void, pointer: *mut c_void) -> cudaError_t {
    code_of("the caching allocator's free", guarded(move || free_as(pointer, CurrentLane::DoesNotUseBlock)))
}

#[inline(never)]
unsafe extern "C-unwind" fn plain_free(_: *mut c_void, pointer: *mut c_void) -> cudaError_t {
    code_of("the plain allocator's free", guarded(move || free_as(pointer, CurrentLane::MayUseBlock)))
}

/// Our own allocators run no caller's code, so they need no more of the boundary than this.
#[inline(always)]
fn code_of(name: &str, outcome: Result<()>) -> cudaError_t {
    #[cold]
    #[inline(never)]
    fn remember(name: &str, error: Error) -> cudaError_t {
        Failure::new(name, error).remember()
    }
    outcome.map_or_else(|error| remember(name, error), |()| 0)
}

#[inline(always)]
pub fn free_as(pointer: *mut c_void, current_use: allocator::CurrentUse) -> Result<()> {
    allocator::free(pointer as usize, current_use).map_err(|code| code.because(format_args!("{pointer:p}")))
}

unsafe extern "C-unwind" fn caching_empty_cache(_: *mut c_void) -> cudaError_t {
    status("the caching allocator's emptyCache", NO_STATE, None, allocator::controls::empty_cache)
}

unsafe extern "C-unwind" fn caching_cache_info(
    _: *mut c_void,
    device: c_int,
    cached: *mut usize,
    largest: *mut usize,
) -> cudaError_t {
    status("the caching allocator's cacheInfo", NO_STATE, None, || add_cache_info(device, cached, largest))
}

pub unsafe fn add_cache_info(device: c_int, cached: *mut usize, largest: *mut usize) -> Result<()> {
    let figures = (allocator::controls::stats(device)?.cached, allocator::controls::largest_free_bytes(device)?);
    output(cached, 2)?;
    output(largest, 3)?;
    *cached = (*cached).wrapping_add(figures.0);
    *largest = (*largest).max(figures.1);
    Ok(())
}

unsafe extern "C-unwind" fn ipc_malloc(_: *mut c_void, _: *mut *mut c_void, _: usize, _: cudaStream_t) -> cudaError_t {
    call::<()>("THCIpcAllocator.malloc", NO_STATE, || Err(Error::state("THCIpcAllocator.malloc() not supported")));
    crate::driver::Code::NOT_SUPPORTED.0
}

unsafe extern "C-unwind" fn ipc_free(device: *mut c_void, pointer: *mut c_void) -> cudaError_t {
    status("THCIpcAllocator.free", NO_STATE, None, || {
        Ok(allocator::close_ipc_handle(pointer as usize, device as c_int)?)
    })
}

/// The caching device allocator. THC_ALLOCATOR chooses how it gets its memory. It lives for ever. Does not wait.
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
    let address = |table: &THCDeviceAllocator| table.free.map(|free| free as usize);
    address(table) == address(&PRISTINE_CACHING) || address(table) == address(&PRISTINE_PLAIN)
}

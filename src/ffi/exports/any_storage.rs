//! Storages whose element type is known at run time. Each function takes any storage handle.

use super::state::allocator_of;
use crate::error::{Error, Result};
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{allocating, call, freeing};
use crate::ffi::boundary::pointers::{borrowed, given, object, release, retain, slice, slice_mut};
use crate::scalar::{NegativeToByte, Scalar, Value};
use crate::storage::{Storage, byte_count};
use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

pub fn scalar(number: THCScalarType) -> Result<Scalar> {
    Scalar::from_number(number)
        .ok_or_else(|| Error::argument(1, format!("invalid scalar type: {number} is not a THCScalarType")))
}

/// On the current device, for the current stream. The contents are arbitrary. The caller frees it. May wait for memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_newWithSize(
    state: *mut THCState,
    scalarType: THCScalarType,
    size: isize,
) -> *mut THCAnyStorage {
    allocating("THCStorage_newWithSize", state, || {
        Storage::new(scalar(scalarType)?, size, allocator_of(state)?).map(given)
    })
}

/// `value` points to one element of the storage's type. Waits.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_set(
    state: *mut THCState,
    storage: *mut c_void,
    index: isize,
    value: *const c_void,
) {
    call("THCStorage_set", state, || {
        let storage = object(storage, 1)?;
        let bytes = slice(value.cast(), storage.scalar().bytes() as isize, "value", 3)?;
        storage.set(index, Value::new(storage.scalar(), bytes))
    })
}

/// `value` points to room for one element of the storage's type. Waits.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_get(
    state: *mut THCState,
    storage: *const c_void,
    index: isize,
    value: *mut c_void,
) {
    call("THCStorage_get", state, || {
        let storage = object(storage, 1)?;
        let place = slice_mut(value.cast(), storage.scalar().bytes() as isize, "pointer for the result", 3)?;
        place.copy_from_slice(normalised(storage.get(storage.scalar(), index)?).bytes());
        Ok(())
    })
}

/// The device address of the first element, or NULL. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_data(state: *mut THCState, storage: *const c_void) -> *mut c_void {
    call("THCStorage_data", state, || Ok(object(storage, 1)?.data() as *mut c_void))
}

/// The number of elements. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_size(state: *mut THCState, storage: *const c_void) -> isize {
    call("THCStorage_size", state, || Ok(object(storage, 1)?.size.load(Relaxed)))
}

/// The element type that it was made with. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_scalarType(state: *mut THCState, storage: *const c_void) -> THCScalarType {
    call("THCStorage_scalarType", state, || Ok(object(storage, 1)?.scalar() as THCScalarType))
}

/// The device of its memory. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_getDevice(state: *mut THCState, storage: *const c_void) -> c_int {
    call("THCStorage_getDevice", state, || Ok(object(storage, 1)?.device()))
}

/// The number of references. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_refcount(state: *mut THCState, storage: *const c_void) -> c_int {
    call("THCStorage_refcount", state, || Ok(object(storage, 1)?.count.get()))
}

/// Its TH_STORAGE_ or TH_TENSOR_ bits. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_flag(state: *mut THCState, storage: *const c_void) -> c_char {
    call("THCStorage_flag", state, || Ok(object(storage, 1)?.flag.load(Relaxed) as c_char))
}

/// The allocator that frees its memory. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_allocator(
    state: *mut THCState,
    storage: *const c_void,
) -> *mut THCDeviceAllocator {
    call("THCStorage_allocator", state, || Ok(object(storage, 1)?.allocator.load(Relaxed) as *mut THCDeviceAllocator))
}

/// What its allocator is passed. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_allocatorContext(
    state: *mut THCState,
    storage: *const c_void,
) -> *mut c_void {
    call(
        "THCStorage_allocatorContext",
        state,
        || Ok(object(storage, 1)?.allocator_context.load(Relaxed) as *mut c_void),
    )
}

/// The storage that this one is a view of, or NULL. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_view(state: *mut THCState, storage: *const c_void) -> *mut THCAnyStorage {
    call("THCStorage_view", state, || Ok(object(storage, 1)?.view.load().map_or(null_mut(), borrowed)))
}

/// Keeps the common prefix. The memory is then on the current device, and `data` may have changed. May wait for memory,
/// or in the allocator's free.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_resize(state: *mut THCState, storage: *mut c_void, size: isize) {
    allocating("THCStorage_resize", state, || {
        let storage = object(storage, 1)?;
        storage.resize(byte_count(size, storage.scalar())?)
    })
}

/// Keeps the common prefix. The memory is then on the current device, and `data` may have changed. May wait for memory,
/// or in the allocator's free.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_resizeBytes(state: *mut THCState, storage: *mut c_void, bytes: isize) {
    allocating("THCStorage_resizeBytes", state, || object(storage, 1)?.resize(byte_count(bytes, Scalar::Byte)?))
}

/// Adds a reference. NULL is ignored. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_retain(state: *mut THCState, storage: *mut c_void) {
    call("THCStorage_retain", state, || retain(storage))
}

/// Drops a reference. NULL is ignored. Waits only if the allocator's free does.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_free(state: *mut THCState, storage: *mut c_void) {
    freeing("THCStorage_free", state, || release(storage))
}

/// As THCStorage_data, for your own work on the current stream. That stream first follows the earlier work on the
/// memory, and counts as a user until the storage is freed. Borrowed. The host does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_dataForCurrentStream(
    state: *mut THCState,
    storage: *const c_void,
) -> *mut c_void {
    call("THCStorage_dataForCurrentStream", state, || Ok(object(storage, 1)?.data_for_current_stream()? as *mut c_void))
}

/// Copies on the device, taking each storage's elements for the type given. A negative float wraps to a Byte. Does not
/// wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStorage_convert(
    state: *mut THCState,
    target: *mut c_void,
    targetType: THCScalarType,
    source: *mut c_void,
    sourceType: THCScalarType,
) {
    allocating("THCStorage_convert", state, || {
        object(target, 1)?.copy(scalar(targetType)?, object(source, 2)?, scalar(sourceType)?, NegativeToByte::Wraps)
    })
}

//! The bodies of the storage exports that take more than a line.

use super::*;
use crate::allocator::caller::Allocator;
use crate::error::{Result, require};
use crate::ffi::boundary::pointers::null;
use crate::ffi::exports::device_allocators::device_allocator;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;

/// NULL means the state's allocator.
#[inline]
pub unsafe fn chosen_allocator(
    state: *mut THCState,
    table: *mut THCDeviceAllocator,
    context: *mut c_void,
) -> Result<Allocator> {
    if table.is_null() { allocator_of(state) } else { Ok(device_allocator(table, Some(context))) }
}

pub unsafe fn storage_of(state: *mut THCState, scalar: Scalar, elements: &[u8]) -> Result<*mut THCStorage> {
    let storage = Storage::new(scalar, (elements.len() / scalar.bytes()) as isize, allocator_of(state)?)?;
    storage.write_all(scalar, elements, scalar)?;
    Ok(given(storage))
}

pub unsafe fn storage_of_file(
    state: *mut THCState,
    scalar: Scalar,
    path: *const c_char,
    size: isize,
    shared: c_int,
) -> Result<*mut THCStorage> {
    if path.is_null() {
        return Err(null("path", 1));
    }
    let path = std::path::Path::new(OsStr::from_bytes(CStr::from_ptr(path).to_bytes()));
    require!(
        shared == 0,
        3,
        "cannot share {}: device memory holds a copy, so changes would not reach the file",
        path.display()
    );
    Storage::from_file(scalar, path, size, allocator_of(state)?).map(given)
}

/// In the classic dialect.
pub unsafe fn copy_storage(target: *mut THCStorage, to: Scalar, source: *mut THCStorage, from: Scalar) -> Result<()> {
    object(target, 1)?.copy(to, object(source, 2)?, from, NegativeToByte::GivesZero)
}

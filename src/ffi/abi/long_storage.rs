//! The `THLongStorage` in which sizes and strides cross.

use super::types::*;
use crate::error::{Error, Result};
use crate::ffi::boundary::pointers::slice;
use crate::storage::{FREEMEM, REFCOUNTED, RESIZABLE};
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

/// `None` for NULL.
pub unsafe fn read<'a>(storage: *const THLongStorage, position: i32) -> Result<Option<&'a [i64]>> {
    storage.as_ref().map(|storage| slice(storage.data.cast(), storage.size, "size storage", position)).transpose()
}

/// Everything in it comes from `malloc`, so that the caller's `THLongStorage_free` can free it.
pub unsafe fn new(values: &[i64]) -> Result<*mut THLongStorage> {
    unsafe extern "C-unwind" fn malloc(_: *mut c_void, bytes: isize) -> *mut c_void {
        libc::malloc(bytes as usize)
    }
    unsafe extern "C-unwind" fn realloc(_: *mut c_void, data: *mut c_void, bytes: isize) -> *mut c_void {
        libc::realloc(data, bytes as usize)
    }
    unsafe extern "C-unwind" fn free(_: *mut c_void, data: *mut c_void) {
        libc::free(data)
    }
    static mut ALLOCATOR: THAllocator = THAllocator { malloc: Some(malloc), realloc: Some(realloc), free: Some(free) };

    let storage = libc::malloc(size_of::<THStorage>()).cast::<THStorage>();
    let data = libc::malloc(size_of_val(values).max(1));
    if storage.is_null() || data.is_null() {
        libc::free(storage.cast());
        libc::free(data);
        return Err(Error::out_of_memory("no host memory for a size storage"));
    }
    data.cast::<i64>().copy_from(values.as_ptr(), values.len());
    storage.write(THStorage {
        data,
        size: values.len() as isize,
        refcount: 1,
        flag: (REFCOUNTED | RESIZABLE | FREEMEM) as c_char,
        allocator: &raw mut ALLOCATOR,
        allocator_context: null_mut(),
        view: null_mut(),
    });
    Ok(storage)
}

//! Safe forms of libTHC's C functions, and of DLPack's structs. Pointers are integers, as Python has them.
#![allow(unsafe_code, non_snake_case)]

pub mod dlpack;
pub mod memory;
pub mod streams;
pub mod tensors;

use crate::error::{Error, Result};
use std::ffi::{CStr, c_char, c_int};

pub const CURRENT_DEVICE: i32 = -1;
const ERRORS_RETURN: c_int = 1;

unsafe extern "C" {
    safe fn THC_setErrorMode(mode: c_int) -> c_int;
    safe fn THC_clearError();
    safe fn THC_lastError() -> c_int;
    safe fn THC_lastErrorMessage() -> *const c_char;
    safe fn THC_backend() -> *const c_char;
}

/// Runs C calls without raising. A finaliser may use only this: it can run between a call that Python makes through
/// `thc.bind` and the check of its error, which must not be cleared.
fn quietly<T>(calls: impl FnOnce() -> T) -> T {
    let mode = THC_setErrorMode(ERRORS_RETURN);
    let value = calls();
    THC_setErrorMode(mode);
    value
}

/// Runs C calls, whose last failure becomes the error.
fn checked<T>(calls: impl FnOnce() -> T) -> Result<T> {
    THC_clearError();
    let (value, code) = (quietly(calls), THC_lastError());
    if code == 0 {
        return Ok(value);
    }
    // SAFETY: it is a C string until this thread's next failure.
    Err(Error { code, message: unsafe { CStr::from_ptr(THC_lastErrorMessage()) }.to_string_lossy().into_owned() })
}

pub fn is_on_gpu() -> Result<bool> {
    // SAFETY: unless it has failed, it gives a static C string.
    checked(|| THC_backend()).map(|name| unsafe { CStr::from_ptr(name) } == c"cuda")
}

//! The library's identity, and devices.

use crate::ffi::boundary::call::{NO_STATE, call, guarded};
use crate::runtime;
use crate::runtime::device;
use std::ffi::{c_char, c_int};

/// Such as "1.2.3". It lives for ever. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THC_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// "cuda" or "host". It lives for ever. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC_backend() -> *const c_char {
    call("THC_backend", NO_STATE, || Ok(runtime::get()?.backend_name().as_ptr()))
}

/// Never raises: 0 when there is none. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THCDevice_count() -> c_int {
    guarded(|| Ok(runtime::get()?.devices.len() as c_int)).unwrap_or(0)
}

/// The CUDA runtime's current device. Creates no context. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCDevice_get() -> c_int {
    call("THCDevice_get", NO_STATE, || Ok(runtime::get()?.current_device()?.0 as c_int))
}

/// Never raises: -1 on failure. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THCDevice_tryGet() -> c_int {
    guarded(|| Ok(runtime::get()?.current_device()?.0 as c_int)).unwrap_or(-1)
}

/// Makes the device this thread's current one, for the CUDA runtime too. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCDevice_set(device: c_int) {
    call("THCDevice_set", NO_STATE, || device::set(device))
}

/// Sets the device. Returns the previous one, or -1 if the thread had no context. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCDevice_exchange(device: c_int) -> c_int {
    call("THCDevice_exchange", NO_STATE, || device::exchange(device))
}

/// Undoes THCDevice_exchange, -1 included. Never raises. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THCDevice_restore(previous: c_int) {
    let _ = guarded(|| device::restore(previous));
}

/// Leaves the current device as it was. Waits for all work on the device.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCDevice_synchronize(device: c_int) {
    call("THCDevice_synchronize", NO_STATE, || device::synchronize(device))
}

//! `cudaDeviceProp`, whose layout changes with the CUDA version. So only the program's own runtime can fill it.

use crate::config::MAX_DEVICES;
use crate::driver::loaded::SymbolScope;
use crate::driver::{Code, process};
use crate::error::{Error, Result};
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{NO_STATE, call};
use crate::ffi::original;
use crate::runtime;
use crate::runtime::device::CURRENT;
use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::*};

/// By device. They are never freed, as callers keep the pointers.
static KNOWN: [AtomicPtr<THCDeviceProperties>; MAX_DEVICES] = [const { AtomicPtr::new(null_mut()) }; MAX_DEVICES];

/// Asks the program's own THC or CUDA runtime, as only that knows the layout which the program expects. It lives for
/// ever. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceProperties(
    _state: *mut THCState,
    device: c_int,
) -> *mut THCDeviceProperties {
    properties("THCState_getDeviceProperties", device).unwrap_or(null_mut())
}

/// Those of the current device. It lives for ever. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentDeviceProperties(state: *mut THCState) -> *mut THCDeviceProperties {
    // Every launch asks, and with one device the driver need not be.
    let first = KNOWN[0].load(Acquire);
    if !first.is_null() && or_default(state).device_count.load(Relaxed) == 1 && !process::is_forked() {
        return first;
    }
    properties("THCState_getCurrentDeviceProperties", CURRENT).unwrap_or(null_mut())
}

unsafe fn properties(name: &str, device: c_int) -> Option<*mut THCDeviceProperties> {
    let device = call(name, NO_STATE, || Ok(Some(runtime::get()?.device(device)?.index)))?;
    if KNOWN[device].load(Acquire).is_null() {
        let answer = match original::properties::Source::find() {
            Some(original) => original.ask(name, device)?,
            None => call(name, NO_STATE, || ask_shared_runtime(device).map(Some))?,
        };
        let _ = KNOWN[device].compare_exchange(null_mut(), answer, AcqRel, Acquire);
    }
    Some(KNOWN[device].load(Acquire))
}

fn ask_shared_runtime(device: usize) -> Result<*mut THCDeviceProperties> {
    /// Several times the size of any version's struct.
    type Room = [u64; 512];
    let runtime = SymbolScope::having(c"cudaGetDeviceProperties", "libcudart");
    let names = [c"cudaGetDeviceProperties_v2", c"cudaGetDeviceProperties"];
    // SAFETY: both names have this signature.
    let function = names
        .iter()
        .find_map(|name| unsafe { runtime?.function::<unsafe extern "C" fn(*mut Room, c_int) -> c_int>(name) });
    let function = function.ok_or_else(|| {
        Error::state("device properties come from the program's CUDA runtime, and no shared libcudart is loaded")
    })?;
    let mut room = Box::new([0; 512]);
    // SAFETY: the room is larger than what the function writes.
    match unsafe { function(&mut *room, device as c_int) } {
        0 => Ok(Box::into_raw(room).cast()),
        code => Err(Code(code).into()),
    }
}

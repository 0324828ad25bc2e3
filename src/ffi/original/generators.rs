//! The original's random generators. We only keep them, and have the original make and free them.

use super::{PrivateState, function};
use crate::error::{Error, Result};
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{NO_STATE, call};
use crate::runtime;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;

/// Several times the original's struct.
const RNG_STATE_BYTES: usize = 256;

type InitFunction = unsafe extern "C-unwind" fn(*mut THCState, c_int, c_int);

/// `None` after a failure whose handler returned.
pub unsafe fn make(name: &str) -> Option<*mut c_void> {
    let (init, devices, current, room) = call(name, NO_STATE, || {
        let runtime = runtime::get()?;
        let (init, current) = (init_function()?, runtime.current_device()?.0 as c_int);
        let room = libc::calloc(1, RNG_STATE_BYTES);
        if room.is_null() {
            return Err(Error::out_of_memory("no host memory for the generators"));
        }
        Ok(Some((init, runtime.devices.len() as c_int, current, room)))
    })?;
    // In a private state, so that no other thread sees them half made.
    init(PrivateState::new(room).as_state(), devices, current);
    Some(room)
}

unsafe fn init_function() -> Result<InitFunction> {
    function(c"THCRandom_init")
        .ok_or_else(|| Error::state("libTHC has no random numbers: run the program under thc-run, with its own THC"))
}

/// Never raises. The original frees their device memory through the allocator of `state`, which is initialised.
pub unsafe fn free(state: *const THCState, generators: *mut c_void) {
    /// The original would raise a failure, as after a reset.
    unsafe extern "C-unwind" fn free_quietly(state: *mut c_void, pointer: *mut c_void) -> cudaError_t {
        let table = *or_default(state.cast()).device_allocator.load(Relaxed);
        if let Some(free) = table.free {
            free(table.state, pointer);
        }
        0
    }
    let mut quiet = THCDeviceAllocator {
        malloc: None,
        realloc: None,
        free: Some(free_quietly),
        empty_cache: None,
        cache_info: None,
        state: state.cast_mut().cast(),
    };
    let mut private = PrivateState::new(generators);
    (*private.as_state()).device_allocator.store(&raw mut quiet, Relaxed);
    if let Some(shutdown) = function::<unsafe extern "C-unwind" fn(*mut THCState)>(c"THCRandom_shutdown") {
        shutdown(private.as_state());
    }
    libc::free(generators);
}

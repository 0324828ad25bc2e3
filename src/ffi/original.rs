//! The program's own THC, which `thc-run` loads behind libTHC.
//!
//! Its calls to the functions that we export come to us. Calls to it may raise through our frames, so they are made
//! outside the panic guard, with nothing held.

use super::call::call;
use super::types::*;
use crate::driver::loaded::SymbolScope;
use crate::error::Result;
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::sync::atomic::Ordering::Relaxed;

/// The original's own definition, even of a function that we replace.
pub unsafe fn function<Function: Copy>(name: &CStr) -> Option<Function> {
    // Random numbers are what every THC has and libTHC has not.
    let original = SymbolScope::around(SymbolScope::having(c"THCRandom_init", "libTHC.so")?.find(c"THCRandom_init")?)?;
    original.function(name)
}

/// A state that only the original's functions fill, in its own layout. Ours never sets the first field.
#[repr(C)]
pub struct PrivateState {
    /// The classic `rngState`.
    generators: *mut c_void,
    /// Several times the rest of any version's struct.
    rest: [usize; 63],
}

impl PrivateState {
    pub fn new(generators: *mut c_void) -> Self {
        Self { generators, rest: [0; 63] }
    }

    pub fn as_state(&mut self) -> *mut THCState {
        std::ptr::from_mut(self).cast()
    }

    /// NULL for any state but a private one.
    pub unsafe fn generators_of(state: *const THCState) -> *mut c_void {
        if state.is_null() { std::ptr::null_mut() } else { state.cast::<*mut c_void>().read() }
    }
}

/// Never raises. The original frees their device memory through the allocator of `state`, which is initialised.
pub unsafe fn free_generators(state: *const THCState, generators: *mut c_void) {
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

/// One guarded step of an export that has several. `None` if it failed and the error handler returned.
pub unsafe fn step<T: Copy>(name: &str, body: impl Fn() -> Result<T> + Copy) -> Option<T> {
    let outcome = Cell::new(None);
    call(name, || {
        outcome.set(Some(body()?));
        Ok(())
    });
    outcome.get()
}

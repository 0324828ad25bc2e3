//! The program's own THC, which `thc-run` loads behind libTHC.
//!
//! Its calls to the functions that we export come to us. Calls to it may raise through our frames, so they are made
//! outside the panic guard, with nothing held.

pub mod generators;
pub mod properties;

use crate::driver::loaded::SymbolScope;
use crate::ffi::abi::types::*;
use std::ffi::{CStr, c_void};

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

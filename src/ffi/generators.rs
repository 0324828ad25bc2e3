//! The random generators of a state. They are the original THC's: we only keep them, and have them made and freed.

use super::original::{self, PrivateState, step};
use super::state::ready;
use super::types::*;
use crate::error::{Error, Result};
use crate::runtime;
use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::*;

pub enum THCRNGState {}

/// Several times the original's struct.
const RNG_STATE_BYTES: usize = 256;

type InitFunction = unsafe extern "C-unwind" fn(*mut THCState, c_int, c_int);

/// The generators of the program's own THC, made on first use. Without one it fails: see thc-run.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getRngState(state: *mut THCState) -> *mut THCRNGState {
    // The original asks for them while it makes or frees them.
    let private = PrivateState::generators_of(state);
    if !private.is_null() {
        return private.cast();
    }
    get_or_make(state).map_or(null_mut(), |address| address as *mut THCRNGState)
}

unsafe fn get_or_make(state: *mut THCState) -> Option<usize> {
    const NAME: &str = "THCState_getRngState";
    let known = step(NAME, || Ok(ready(state)?.resources()?.generators.load(Acquire)))?;
    if known != 0 {
        return Some(known);
    }
    let (init, devices, current) = step(NAME, || {
        let runtime = runtime::get()?;
        Ok((init_function()?, runtime.devices.len() as c_int, runtime.current_device()?.0 as c_int))
    })?;
    let made = step(NAME, || {
        let room = libc::calloc(1, RNG_STATE_BYTES);
        if room.is_null() { Err(Error::out_of_memory("no host memory for the generators")) } else { Ok(room) }
    })?;
    // In a private state, so that no other thread sees them half made.
    init(PrivateState::new(made).as_state(), devices, current);
    let stored =
        step(NAME, || Ok(ready(state)?.resources()?.generators.compare_exchange(0, made as usize, AcqRel, Acquire)))?;
    match stored {
        Ok(_) => Some(made as usize),
        Err(of_another_thread) => {
            original::free_generators(state, made);
            Some(of_another_thread)
        }
    }
}

unsafe fn init_function() -> Result<InitFunction> {
    original::function(c"THCRandom_init")
        .ok_or_else(|| Error::state("libTHC has no random numbers: run the program under thc-run, with its own THC"))
}

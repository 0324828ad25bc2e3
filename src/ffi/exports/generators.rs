//! The random generators of a state, which are the original THC's.

use super::state::ready;
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::call;
use crate::ffi::original::{PrivateState, generators};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::*;

pub enum THCRNGState {}

/// The generators of the program's own THC, made on first use. Without one it fails: see thc-run. Borrowed. May wait on
/// first use.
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
    let known = call(NAME, state, || Ok(Some(ready(state)?.resources()?.generators.load(Acquire))))?;
    if known != 0 {
        return Some(known);
    }
    let made = generators::make(NAME)?;
    let store = || Ok(Some(ready(state)?.resources()?.generators.compare_exchange(0, made as usize, AcqRel, Acquire)));
    match call(NAME, state, store)? {
        Ok(_) => Some(made as usize),
        Err(of_another_thread) => {
            generators::free(state, made);
            Some(of_another_thread)
        }
    }
}

//! `checkGPU` is variadic, so each export jumps to a C function, which calls back for each tensor.

use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::call;
use crate::ffi::boundary::pointers::optional;
use crate::ffi::boundary::quick;
use crate::ffi::exports::state::ready;
use crate::runtime;
use std::ffi::{c_int, c_uint};
use std::sync::atomic::Ordering::Relaxed;

unsafe extern "C-unwind" {
    pub fn thc_check_gpu(state: *mut THCState, count: c_uint, ...) -> c_int;
}

/// A tail call, which leaves the arguments in their registers and on the stack.
#[cfg(target_arch = "x86_64")]
macro_rules! jump {
    () => {
        "jmp {}"
    };
}
#[cfg(target_arch = "aarch64")]
macro_rules! jump {
    () => {
        "b {}"
    };
}
pub(super) use jump;

// A hidden name for the C side. With `no_mangle` it would be exported.
std::arch::global_asm!(
    ".text",
    ".balign 4",
    ".globl thc_is_within_reach",
    ".hidden thc_is_within_reach",
    "thc_is_within_reach:",
    jump!(),
    sym is_within_reach
);

/// `known_device` keeps the current device from one tensor to the next, as asking the driver is most of the cost.
unsafe extern "C-unwind" fn is_within_reach(
    state: *mut THCState,
    tensor: *mut THCAnyTensor,
    known_device: *mut c_int,
) -> c_int {
    if let Some((_, storage)) = quick::with_storage(tensor) {
        let has_one_device = or_default(state).device_count.load(Relaxed) == 1;
        if storage.device() == if has_one_device { 0 } else { *known_device } {
            return 1;
        }
    }
    call("checkGPU", state, move || {
        let storage = match optional(tensor, 3)? {
            Some(tensor) => tensor.view()?.storage,
            None => None,
        };
        let state = ready(state)?;
        let current = runtime::get()?.current_device()?.0 as c_int;
        *known_device = current;
        let device = storage.map_or(current, |storage| storage.device());
        if device == current {
            return Ok(1);
        }
        Ok((state.kernel_peer_access.load(Relaxed) != 0 && state.resources()?.peer_access(current, device)?).into())
    })
}

//! A device's properties, as the original's own CUDA runtime gives them.

use super::{PrivateState, function};
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{NO_STATE, call};
use crate::runtime::{self, device};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::*};

pub struct Source {
    init: unsafe extern "C-unwind" fn(*mut THCState),
    get_current: unsafe extern "C-unwind" fn(*mut THCState) -> *mut THCDeviceProperties,
}

impl Source {
    /// `None` where the process has no original.
    pub unsafe fn find() -> Option<Self> {
        Some(Self { init: function(c"THCudaInit")?, get_current: function(c"THCState_getCurrentDeviceProperties")? })
    }

    /// The original's runtime is usually static, and then has no symbol to call. But the original's `THCudaInit` asks it
    /// about every device. The cost is that of the original alone: from CUDA 12 on, each device gets a context.
    pub unsafe fn ask(self, name: &str, device: usize) -> Option<*mut THCDeviceProperties> {
        static INITIALISED: AtomicPtr<THCState> = AtomicPtr::new(null_mut());
        let callers_context = call(name, NO_STATE, || Ok(Some(runtime::get()?.driver.current_context()?)))?;
        if INITIALISED.load(Acquire).is_null() {
            let private = Box::leak(Box::new(PrivateState::new(null_mut()))).as_state();
            (self.init)(private);
            INITIALISED.store(private, Release);
        }
        call(name, NO_STATE, || device::set(device as i32).map(Some))?;
        let answer = (self.get_current)(INITIALISED.load(Acquire));
        call(name, NO_STATE, || Ok(Some(runtime::get()?.driver.set_current_context(callers_context)?)))?;
        Some(answer)
    }
}

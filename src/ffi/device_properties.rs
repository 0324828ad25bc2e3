//! `cudaDeviceProp`, whose layout changes with the CUDA version.

use super::call::call;
use super::lookup;
use super::types::*;
use crate::driver::Code;
use crate::error::{Error, Result};
use crate::runtime;
use crate::runtime::device::CURRENT;
use crate::sync::Lock;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_int, c_void};
use std::sync::Mutex;

/// Asks the program's own CUDA runtime, as only that knows the layout which the program expects.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceProperties(
    _state: *mut THCState,
    device: c_int,
) -> *mut THCDeviceProperties {
    call("THCState_getDeviceProperties", || properties(device))
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentDeviceProperties(_state: *mut THCState) -> *mut THCDeviceProperties {
    call("THCState_getCurrentDeviceProperties", || properties(CURRENT))
}

fn properties(device: c_int) -> Result<*mut THCDeviceProperties> {
    const RUNTIMES: [&CStr; 4] = [c"libcudart.so.13", c"libcudart.so.12", c"libcudart.so.11.0", c"libcudart.so"];
    /// Several times the size of any version's struct.
    type Room = [u64; 512];
    static KNOWN: Mutex<BTreeMap<usize, Box<Room>>> = Mutex::new(BTreeMap::new());
    let device = runtime::get()?.device(device)?.index;
    if let Some(known) = KNOWN.hold().get_mut(&device) {
        return Ok(known.as_mut_ptr().cast());
    }
    let names = [c"cudaGetDeviceProperties_v2", c"cudaGetDeviceProperties"];
    let function = names.iter().find_map(|name| lookup::loaded_symbol(&RUNTIMES, name)).ok_or_else(|| {
        Error::state("device properties come from the program's CUDA runtime, and no shared libcudart is loaded")
    })?;
    let mut room = Box::new([0; 512]);
    // SAFETY: this is the function's signature, and the room is larger than what it writes.
    let code = unsafe {
        std::mem::transmute::<*mut c_void, unsafe extern "C" fn(*mut Room, c_int) -> c_int>(function)(
            &mut *room,
            device as c_int,
        )
    };
    if code != 0 {
        return Err(Code(code).into());
    }
    Ok(KNOWN.hold().entry(device).or_insert(room).as_mut_ptr().cast())
}

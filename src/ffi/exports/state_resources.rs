//! A state's indexed streams, scratch space and peer access.

use super::state::ready;
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{allocating, call};
use crate::runtime::device::CURRENT;
use crate::state::scratch_bytes;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;

/// Makes streams 1 to `count` available on every device. Each is created on first use. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_reserveStreams(state: *mut THCState, count: c_int, nonBlocking: c_int) {
    call("THCState_reserveStreams", || ready(state)?.resources()?.reserve_streams(count, nonBlocking != 0))
}

/// How many streams THCState_reserveStreams has made available. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getNumStreams(state: *mut THCState) -> c_int {
    call("THCState_getNumStreams", || Ok(ready(state)?.resources()?.stream_count() as c_int))
}

/// Index 0 is the default stream. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceStream(
    state: *mut THCState,
    device: c_int,
    index: c_int,
) -> cudaStream_t {
    call("THCState_getDeviceStream", || Ok(ready(state)?.resources()?.stream(device, index)?.raw().0 as cudaStream_t))
}

/// -1 when the current stream is not one of the state's. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentStreamIndex(state: *mut THCState) -> c_int {
    call("THCState_getCurrentStreamIndex", || {
        Ok(ready(state)?.resources()?.current_index()?.map_or(-1, |index| index as c_int))
    })
}

/// Sets this thread's stream on every device. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_setCurrentStreamIndex(state: *mut THCState, index: c_int) {
    call("THCState_setCurrentStreamIndex", || ready(state)?.resources()?.set_current_index(index))
}

/// NULL when the current stream is not one of the state's. Borrowed. May wait for memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentDeviceScratchSpace(state: *mut THCState) -> *mut c_void {
    allocating("THCState_getCurrentDeviceScratchSpace", state, || {
        let resources = ready(state)?.resources()?;
        let Some(index) = resources.current_index()? else { return Ok(std::ptr::null_mut()) };
        Ok(resources.scratch(CURRENT, index as c_int)? as *mut c_void)
    })
}

/// Device memory for the work of one indexed stream, made on first use. Borrowed. May wait for memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceScratchSpace(
    state: *mut THCState,
    device: c_int,
    index: c_int,
) -> *mut c_void {
    allocating("THCState_getDeviceScratchSpace", state, || {
        Ok(ready(state)?.resources()?.scratch(device, index)? as *mut c_void)
    })
}

/// The bytes of a scratch space. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentDeviceScratchSpaceSize(_state: *mut THCState) -> usize {
    call("THCState_getCurrentDeviceScratchSpaceSize", || scratch_bytes(CURRENT))
}

/// The bytes of a scratch space. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceScratchSpaceSize(_state: *mut THCState, device: c_int) -> usize {
    call("THCState_getDeviceScratchSpaceSize", || scratch_bytes(device))
}

/// Whether `device` can use the memory of `peer`. Turns that on, unless the state has refused it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getPeerToPeerAccess(
    state: *mut THCState,
    device: c_int,
    peer: c_int,
) -> c_int {
    call("THCState_getPeerToPeerAccess", || Ok(ready(state)?.resources()?.peer_access(device, peer)?.into()))
}

/// Allows or refuses `device` the memory of `peer`. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_setPeerToPeerAccess(
    state: *mut THCState,
    device: c_int,
    peer: c_int,
    enable: c_int,
) {
    call("THCState_setPeerToPeerAccess", || ready(state)?.resources()?.set_peer_access(device, peer, enable != 0))
}

/// Whether checkGPU accepts tensors of peers. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getKernelPeerToPeerAccessEnabled(state: *mut THCState) -> c_int {
    or_default(state).kernel_peer_access.load(Relaxed)
}

/// Sets whether checkGPU accepts tensors of peers. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_setKernelPeerToPeerAccessEnabled(state: *mut THCState, enable: c_int) {
    or_default(state).kernel_peer_access.store(enable, Relaxed);
}

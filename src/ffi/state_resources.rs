//! A state's indexed streams, scratch space and peer access.

use super::call::{allocating, call};
use super::state::ready;
use super::types::*;
use crate::runtime::device::CURRENT;
use crate::state::scratch_bytes;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;

/// Makes streams 1 to `count` available on every device. Each is created on first use.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_reserveStreams(state: *mut THCState, count: c_int, nonBlocking: c_int) {
    call("THCState_reserveStreams", || ready(state)?.resources()?.reserve_streams(count, nonBlocking != 0))
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getNumStreams(state: *mut THCState) -> c_int {
    call("THCState_getNumStreams", || Ok(ready(state)?.resources()?.stream_count() as c_int))
}

/// Index 0 is the default stream.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceStream(
    state: *mut THCState,
    device: c_int,
    index: c_int,
) -> cudaStream_t {
    call("THCState_getDeviceStream", || Ok(ready(state)?.resources()?.stream(device, index)?.raw().0 as cudaStream_t))
}

/// -1 when the current stream is not one of the state's.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentStreamIndex(state: *mut THCState) -> c_int {
    call("THCState_getCurrentStreamIndex", || {
        Ok(ready(state)?.resources()?.current_index()?.map_or(-1, |index| index as c_int))
    })
}

/// Sets this thread's stream on every device.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_setCurrentStreamIndex(state: *mut THCState, index: c_int) {
    call("THCState_setCurrentStreamIndex", || ready(state)?.resources()?.set_current_index(index))
}

/// NULL when the current stream is not one of the state's.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentDeviceScratchSpace(state: *mut THCState) -> *mut c_void {
    allocating("THCState_getCurrentDeviceScratchSpace", state, || {
        let resources = ready(state)?.resources()?;
        let Some(index) = resources.current_index()? else { return Ok(std::ptr::null_mut()) };
        Ok(resources.scratch(CURRENT, index as c_int)? as *mut c_void)
    })
}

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

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentDeviceScratchSpaceSize(_state: *mut THCState) -> usize {
    call("THCState_getCurrentDeviceScratchSpaceSize", || scratch_bytes(CURRENT))
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceScratchSpaceSize(_state: *mut THCState, device: c_int) -> usize {
    call("THCState_getDeviceScratchSpaceSize", || scratch_bytes(device))
}

/// Whether `device` can use the memory of `peer`. Turns that on, unless the state has refused it.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getPeerToPeerAccess(
    state: *mut THCState,
    device: c_int,
    peer: c_int,
) -> c_int {
    call("THCState_getPeerToPeerAccess", || Ok(ready(state)?.resources()?.peer_access(device, peer)?.into()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_setPeerToPeerAccess(
    state: *mut THCState,
    device: c_int,
    peer: c_int,
    enable: c_int,
) {
    call("THCState_setPeerToPeerAccess", || ready(state)?.resources()?.set_peer_access(device, peer, enable != 0))
}

/// Whether checkGPU accepts tensors of peers.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getKernelPeerToPeerAccessEnabled(state: *mut THCState) -> c_int {
    or_default(state).kernel_peer_access.load(Relaxed)
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_setKernelPeerToPeerAccessEnabled(state: *mut THCState, enable: c_int) {
    or_default(state).kernel_peer_access.store(enable, Relaxed);
}

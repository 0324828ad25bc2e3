//! A state's indexed streams, scratch space and peer access.

use super::state::{allocator_of, ready};
use crate::error::Result;
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{allocating, call};
use crate::runtime::context::Builtin;
use crate::runtime::device::CURRENT;
use crate::state::scratch_bytes;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;

/// Makes streams 1 to `count` available on every device. Each is created on first use. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_reserveStreams(state: *mut THCState, count: c_int, nonBlocking: c_int) {
    call("THCState_reserveStreams", state, || ready(state)?.resources()?.reserve_streams(count, nonBlocking != 0))
}

/// How many streams THCState_reserveStreams has made available. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getNumStreams(state: *mut THCState) -> c_int {
    call("THCState_getNumStreams", state, || Ok(ready(state)?.resources()?.stream_count() as c_int))
}

/// Index 0 is the default stream. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceStream(
    state: *mut THCState,
    device: c_int,
    index: c_int,
) -> cudaStream_t {
    call("THCState_getDeviceStream", state, || {
        Ok(ready(state)?.resources()?.stream(device, index)?.raw().0 as cudaStream_t)
    })
}

/// -1 when the current stream is not one of the state's. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentStreamIndex(state: *mut THCState) -> c_int {
    call("THCState_getCurrentStreamIndex", state, || {
        Ok(ready(state)?.resources()?.current_index()?.map_or(-1, |index| index as c_int))
    })
}

/// Sets this thread's stream on every device. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_setCurrentStreamIndex(state: *mut THCState, index: c_int) {
    call("THCState_setCurrentStreamIndex", state, || ready(state)?.resources()?.set_current_index(index))
}

/// NULL when the current stream is not one of the state's. Borrowed. May wait for memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentDeviceScratchSpace(state: *mut THCState) -> *mut c_void {
    allocating("THCState_getCurrentDeviceScratchSpace", state, || {
        let Some(index) = ready(state)?.resources()?.current_index()? else { return Ok(std::ptr::null_mut()) };
        scratch(state, CURRENT, index as c_int)
    })
}

/// Device memory for the work of one indexed stream, made on first use. Borrowed. May wait for memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceScratchSpace(
    state: *mut THCState,
    device: c_int,
    index: c_int,
) -> *mut c_void {
    allocating("THCState_getDeviceScratchSpace", state, || scratch(state, device, index))
}

unsafe fn scratch(state: *mut THCState, device: c_int, index: c_int) -> Result<*mut c_void> {
    let from = allocator_of(state)?.builtin().unwrap_or(Builtin::Cache);
    Ok(ready(state)?.resources()?.scratch(device, index, from)? as *mut c_void)
}

/// The bytes of a scratch space. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentDeviceScratchSpaceSize(state: *mut THCState) -> usize {
    call("THCState_getCurrentDeviceScratchSpaceSize", state, || scratch_bytes(CURRENT))
}

/// The bytes of a scratch space. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceScratchSpaceSize(state: *mut THCState, device: c_int) -> usize {
    call("THCState_getDeviceScratchSpaceSize", state, || scratch_bytes(device))
}

/// Whether `device` can use the memory of `peer`. Turns that on, unless a state has refused it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getPeerToPeerAccess(
    state: *mut THCState,
    device: c_int,
    peer: c_int,
) -> c_int {
    call("THCState_getPeerToPeerAccess", state, || Ok(ready(state)?.resources()?.peer_access(device, peer)?.into()))
}

/// Allows or refuses `device` the memory of `peer`. A refusal turns the access off for the whole process, until this
/// state ends. May wait for running work.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_setPeerToPeerAccess(
    state: *mut THCState,
    device: c_int,
    peer: c_int,
    enable: c_int,
) {
    call("THCState_setPeerToPeerAccess", state, || {
        ready(state)?.resources()?.set_peer_access(device, peer, enable != 0)
    })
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

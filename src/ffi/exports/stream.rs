//! Streams. NULL means the current stream, except in retain and free.

use super::state::ready;
use crate::driver::RawStream;
use crate::error::{Error, Result, require};
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{NO_STATE, call, freeing};
use crate::ffi::boundary::pointers::{borrowed, given, optional, release, retain, stream_or_current};
use crate::runtime;
use crate::runtime::device::CURRENT;
use crate::stream::{self, Stream, current};
use std::ffi::{c_int, c_longlong, c_void};

/// A counted stream on the current device. The caller frees it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_new(flags: c_int) -> *mut THCStream {
    call("THCStream_new", NO_STATE, || Stream::new(CURRENT, checked_flags(flags, 1)?, 0).map(given))
}

/// As THCStream_new. A lower priority is more urgent, and is clamped. The caller frees it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_newWithPriority(flags: c_int, priority: c_int) -> *mut THCStream {
    call("THCStream_newWithPriority", NO_STATE, || Stream::new(CURRENT, checked_flags(flags, 1)?, priority).map(given))
}

/// Always a distinct stream. A lower priority is more urgent, and is clamped. The caller frees it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_newOnDevice(device: c_int, flags: c_int, priority: c_int) -> *mut THCStream {
    call("THCStream_newOnDevice", NO_STATE, || Stream::new(device, checked_flags(flags, 2)?, priority).map(given))
}

/// Someone else's stream, which must live until the last THCStream_free. It is never destroyed here. The caller frees
/// it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_wrap(stream: cudaStream_t, device: c_int) -> *mut THCStream {
    call("THCStream_wrap", NO_STATE, || Stream::wrap(RawStream(stream as usize), device).map(given))
}

/// Someone else's stream, as a handle that lives for ever and may outlive it. Its freed memory passes to other streams
/// as a raw stream's does. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_fromExternal(stream: cudaStream_t, device: c_int) -> *mut THCStream {
    call("THCStream_fromExternal", NO_STATE, || stream::from_external(RawStream(stream as usize), device).map(borrowed))
}

/// Lives for ever. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_defaultStream(device: c_int) -> *mut THCStream {
    call("THCStream_defaultStream", NO_STATE, || {
        Ok(borrowed(stream::default_stream(runtime::get()?.device(device)?.index)))
    })
}

/// The next of 32 non-blocking streams, which live for ever. The priority is clamped to 0 .. -3. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_fromPool(priority: c_int, device: c_int) -> *mut THCStream {
    call("THCStream_fromPool", NO_STATE, || stream::from_pool(priority, device).map(borrowed))
}

/// THCStream_fromPool, with priority -1 or 0. It lives for ever. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn getStreamFromPool(isHighPriority: bool, device: c_int) -> *mut THCStream {
    call("getStreamFromPool", NO_STATE, || stream::from_pool(-c_int::from(isHighPriority), device).map(borrowed))
}

/// Adds a reference. NULL is ignored. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_retain(stream: *mut THCStream) {
    call("THCStream_retain", NO_STATE, || retain(stream))
}

/// Returns at once. Queued work still runs. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_free(stream: *mut THCStream) {
    freeing("THCStream_free", NO_STATE, || release(stream))
}

/// This thread's stream on a device. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_current(device: c_int) -> *mut THCStream {
    call("THCStream_current", NO_STATE, || current::get(device).map(borrowed))
}

/// Makes the stream current on its own device. Returns the previous one, which the caller frees. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_exchange(stream: *mut THCStream) -> *mut THCStream {
    call("THCStream_exchange", NO_STATE, || current::exchange(stream_or_current(stream, 1)?).map(given))
}

/// The native stream. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_stream(stream: *mut THCStream) -> cudaStream_t {
    call("THCStream_stream", NO_STATE, || stream_or_current(stream, 1).map(native))
}

/// The stream's device. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_device(stream: *mut THCStream) -> c_int {
    call("THCStream_device", NO_STATE, || Ok(stream_or_current(stream, 1)?.device() as c_int))
}

/// The number of references. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_refcount(stream: *mut THCStream) -> c_int {
    call("THCStream_refcount", NO_STATE, || Ok(stream_or_current(stream, 1)?.count.get()))
}

/// The stream's priority. Lower is more urgent. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_priority(stream: *mut THCStream) -> c_int {
    call("THCStream_priority", NO_STATE, || Ok(stream_or_current(stream, 1)?.settings()?.1))
}

/// 0 or cudaStreamNonBlocking. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_flags(stream: *mut THCStream) -> c_int {
    call("THCStream_flags", NO_STATE, || Ok(stream_or_current(stream, 1)?.settings()?.0 as c_int))
}

/// The greatest priority is the lower number. Either pointer may be NULL. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_priorityRange(device: c_int, least: *mut c_int, greatest: *mut c_int) {
    call("THCStream_priorityRange", NO_STATE, || {
        let range = stream::priority_range(device)?;
        for (place, priority) in [(least, range.0), (greatest, range.1)].into_iter().filter(|pair| !pair.0.is_null()) {
            place.write(priority);
        }
        Ok(())
    })
}

/// Whether all queued work is complete. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_query(stream: *mut THCStream) -> bool {
    call("THCStream_query", NO_STATE, || stream_or_current(stream, 1)?.query())
}

/// Waits for all work on the stream.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_synchronize(stream: *mut THCStream) {
    call("THCStream_synchronize", NO_STATE, || stream_or_current(stream, 1)?.synchronize())
}

/// Later work on `stream` waits for what is now queued on `other`. The host does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_waitStream(stream: *mut THCStream, other: *mut THCStream) {
    call("THCStream_waitStream", NO_STATE, || stream_or_current(stream, 1)?.wait_for(stream_or_current(other, 2)?))
}

/// The stream waits until the callback returns. It runs on another thread, and must not call CUDA or libTHC. The host
/// does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCStream_addCallback(
    stream: *mut THCStream,
    callback: THCCallback,
    data: *mut c_void,
) {
    call("THCStream_addCallback", NO_STATE, || {
        let (callback, data) =
            (callback.ok_or_else(|| crate::ffi::boundary::pointers::null("callback", 2))?, data as usize);
        stream_or_current(stream, 1)?.add_callback(Box::new(move || callback(data as *mut c_void)))
    })
}

/// This thread's stream on the current device. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getStream(state: *mut THCState) -> *mut THCStream {
    call("THCState_getStream", state, || current::get(CURRENT).map(borrowed))
}

/// This thread's stream on a device. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getStreamOnDevice(state: *mut THCState, device: c_int) -> *mut THCStream {
    call("THCState_getStreamOnDevice", state, || current::get(device).map(borrowed))
}

/// The stream must be on the current device. It is retained while it is current. A classic state's choice does not move
/// the work of another classic state. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_setStream(state: *mut THCState, stream: *mut THCStream) {
    call("THCState_setStream", state, || set_on(state, CURRENT, optional(stream, 2)?))
}

/// As THCState_setStream, for a stream on that device. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_setStreamOnDevice(
    state: *mut THCState,
    device: c_int,
    stream: *mut THCStream,
) {
    call("THCState_setStreamOnDevice", state, || set_on(state, device, optional(stream, 3)?))
}

/// With a NULL state this gives the NULL stream, as in THC. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentStream(state: *mut THCState) -> cudaStream_t {
    call("THCState_getCurrentStream", state, || {
        if state.is_null() { Ok(std::ptr::null_mut()) } else { current::get(CURRENT).map(native) }
    })
}

/// This thread's native stream on a device. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentStreamOnDevice(state: *mut THCState, device: c_int) -> cudaStream_t {
    call("THCState_getCurrentStreamOnDevice", state, || current::get(device).map(native))
}

/// Keeps the current stream busy for a number of device clock cycles. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC_sleep(state: *mut THCState, cycles: c_longlong) {
    call("THC_sleep", state, || {
        require!(cycles >= 0, 2, "invalid number of cycles: {cycles} is negative");
        let (stream, _entered) = current::get(CURRENT)?.enter()?;
        Ok(stream.driver().spin(cycles as u64, stream.raw)?)
    })
}

fn checked_flags(flags: c_int, position: c_int) -> Result<u32> {
    require!(matches!(flags, 0 | 1), position, "invalid stream flags: {flags} is neither 0 nor cudaStreamNonBlocking");
    Ok(flags as u32)
}

#[inline]
fn native(stream: &Stream) -> cudaStream_t {
    stream.raw().0 as cudaStream_t
}

unsafe fn set_on(state: *mut THCState, device: c_int, stream: Option<&'static Stream>) -> Result<()> {
    let device = runtime::get()?.device(device)?.index;
    match stream {
        Some(stream) if stream.device() != device => Err(Error::invalid(format!(
            "invalid stream; expected stream for device {device}, but was on {}",
            stream.device()
        ))),
        Some(stream) => ready(state)?.set_current(stream),
        None => Ok(()),
    }
}

//! Events, and the hook that is told of synchronisation.

use crate::driver::EventOptions;
use crate::error::require;
use crate::event::Event;
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{NO_STATE, call, freeing};
use crate::ffi::boundary::pointers::{given, object, release, retain, stream_or_current};
use crate::runtime::hook::{self, Hook};
use std::ffi::{c_int, c_void};

/// `flags` combines THC_EVENT_TIMING, THC_EVENT_BLOCKING_SYNC and THC_EVENT_EXTERNAL. The caller frees it. Does not
/// wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCEvent_new(flags: c_int) -> *mut THCEvent {
    call("THCEvent_new", NO_STATE, || {
        require!(
            flags & !7 == 0,
            1,
            "invalid event flags: {flags} is not made of THC_EVENT_TIMING, THC_EVENT_BLOCKING_SYNC and THC_EVENT_EXTERNAL"
        );
        Event::new(EventOptions { timing: flags & 1 != 0, blocking_sync: flags & 2 != 0 }, flags & 4 != 0).map(given)
    })
}

/// Adds a reference. NULL is ignored. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCEvent_retain(event: *mut THCEvent) {
    call("THCEvent_retain", NO_STATE, || retain(event))
}

/// Drops a reference. NULL is ignored. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCEvent_free(event: *mut THCEvent) {
    freeing("THCEvent_free", NO_STATE, || release(event))
}

/// The first record ties the event to that stream's device. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCEvent_record(event: *mut THCEvent, stream: *mut THCStream) {
    call("THCEvent_record", NO_STATE, || object(event, 1)?.record(stream_or_current(stream, 2)?))
}

/// The stream, of any device, waits for the event. Does nothing until the event is recorded. The host does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCEvent_block(event: *mut THCEvent, stream: *mut THCStream) {
    call("THCEvent_block", NO_STATE, || object(event, 1)?.block(stream_or_current(stream, 2)?))
}

/// True until recorded, and again once the recorded work is complete. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCEvent_query(event: *mut THCEvent) -> bool {
    call("THCEvent_query", NO_STATE, || object(event, 1)?.query())
}

/// Waits for the last record.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCEvent_synchronize(event: *mut THCEvent) {
    call("THCEvent_synchronize", NO_STATE, || object(event, 1)?.synchronize())
}

/// In milliseconds. Both must be timed, recorded on one device, and complete. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCEvent_elapsedTime(start: *mut THCEvent, end: *mut THCEvent) -> f64 {
    call("THCEvent_elapsedTime", NO_STATE, || object(start, 1)?.elapsed_ms(object(end, 2)?))
}

/// -1 until recorded. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCEvent_device(event: *mut THCEvent) -> c_int {
    call("THCEvent_device", NO_STATE, || Ok(object(event, 1)?.device().map_or(-1, |device| device as c_int)))
}

/// NULL until recorded. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCEvent_event(event: *mut THCEvent) -> cudaEvent_t {
    call("THCEvent_event", NO_STATE, || Ok(object(event, 1)?.raw().0 as cudaEvent_t))
}

/// For the whole process. The hook runs on the calling thread, and must return. NULL removes it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC_setSyncHook(hook: THCSyncHook, data: *mut c_void) {
    let data = data as usize;
    hook::set(hook.map(|hook| -> Hook {
        Box::new(move |kind, event, stream| {
            hook(kind as THCSyncKind, event.0 as cudaEvent_t, stream.0 as cudaStream_t, data as *mut c_void)
        })
    }));
}

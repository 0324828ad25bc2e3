//! Devices, streams and events.

use super::{checked, quietly};
use crate::error::Result;
use std::ffi::c_int;

// These are safe for the handles that the types below own, and are given no others.
unsafe extern "C" {
    safe fn THCDevice_get() -> c_int;
    safe fn THCDevice_exchange(device: c_int) -> c_int;
    safe fn THCDevice_restore(previous: c_int);
    safe fn THCDevice_synchronize(device: c_int);
    safe fn THCStream_fromPool(priority: c_int, device: c_int) -> usize;
    safe fn THCStream_wrap(native: usize, device: c_int) -> usize;
    safe fn THCStream_current(device: c_int) -> usize;
    safe fn THCStream_exchange(stream: usize) -> usize;
    safe fn THCStream_retain(stream: usize);
    safe fn THCStream_free(stream: usize);
    safe fn THCStream_device(stream: usize) -> c_int;
    safe fn THCStream_stream(stream: usize) -> usize;
    safe fn THCStream_priority(stream: usize) -> c_int;
    safe fn THCStream_query(stream: usize) -> bool;
    safe fn THCStream_synchronize(stream: usize);
    safe fn THCStream_waitStream(stream: usize, other: usize);
    safe fn THCCachingAllocator_recordStream(address: usize, stream: usize);
    safe fn THCEvent_new(flags: c_int) -> usize;
    safe fn THCEvent_free(event: usize);
    safe fn THCEvent_record(event: usize, stream: usize);
    safe fn THCEvent_block(event: usize, stream: usize);
    safe fn THCEvent_query(event: usize) -> bool;
    safe fn THCEvent_synchronize(event: usize);
    safe fn THCEvent_elapsedTime(start: usize, end: usize) -> f64;
    safe fn THCEvent_device(event: usize) -> c_int;
    safe fn THCEvent_event(event: usize) -> usize;
}

pub fn current_device() -> Result<i32> {
    checked(|| THCDevice_get())
}

pub fn synchronize_device(device: i32) -> Result<()> {
    checked(|| THCDevice_synchronize(device))
}

/// While this lives, a device is this thread's.
pub struct CurrentDevice(c_int);

impl CurrentDevice {
    pub fn set(device: i32) -> Result<Self> {
        checked(|| THCDevice_exchange(device)).map(Self)
    }
}

impl Drop for CurrentDevice {
    fn drop(&mut self) {
        THCDevice_restore(self.0);
    }
}

/// While this lives, a stream is current on its device.
pub struct CurrentStream(Stream);

impl Drop for CurrentStream {
    fn drop(&mut self) {
        THCStream_free(quietly(|| THCStream_exchange(self.0.0)));
    }
}

/// One reference.
pub struct Stream(usize);

impl Stream {
    pub fn from_pool(priority: i32, device: i32) -> Result<Self> {
        checked(|| THCStream_fromPool(priority, device)).map(Self)
    }

    /// The Python caller vouches for `native`, as with ctypes.
    pub fn wrap(native: usize, device: i32) -> Result<Self> {
        checked(|| THCStream_wrap(native, device)).map(Self)
    }

    /// The Python caller vouches for `handle`, as with ctypes.
    pub fn share(handle: usize) -> Result<Self> {
        checked(|| THCStream_retain(handle)).map(|()| Self(handle))
    }

    pub fn current(device: i32) -> Result<Self> {
        Self::share(checked(|| THCStream_current(device))?)
    }

    pub fn make_current(&self) -> Result<CurrentStream> {
        checked(|| THCStream_exchange(self.0)).map(|previous| CurrentStream(Self(previous)))
    }

    /// As [`Self::make_current`], for a finaliser.
    pub fn make_current_quietly(&self) -> Option<CurrentStream> {
        let previous = quietly(|| THCStream_exchange(self.0));
        (previous != 0).then(|| CurrentStream(Self(previous)))
    }

    pub fn handle(&self) -> usize {
        self.0
    }

    pub fn device(&self) -> Result<i32> {
        checked(|| THCStream_device(self.0))
    }

    pub fn native(&self) -> Result<usize> {
        checked(|| THCStream_stream(self.0))
    }

    pub fn priority(&self) -> Result<i32> {
        checked(|| THCStream_priority(self.0))
    }

    pub fn query(&self) -> Result<bool> {
        checked(|| THCStream_query(self.0))
    }

    pub fn synchronize(&self) -> Result<()> {
        checked(|| THCStream_synchronize(self.0))
    }

    pub fn wait_for(&self, other: &Self) -> Result<()> {
        checked(|| THCStream_waitStream(self.0, other.0))
    }

    pub fn uses(&self, address: usize) -> Result<()> {
        checked(|| THCCachingAllocator_recordStream(address, self.0))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        THCStream_free(self.0);
    }
}

/// One reference. No stream means the current one.
pub struct Event(usize);

impl Event {
    pub fn new(with_timing: bool) -> Result<Self> {
        checked(|| THCEvent_new(with_timing.into())).map(Self)
    }

    pub fn handle(&self) -> usize {
        self.0
    }

    pub fn record(&self, stream: Option<&Stream>) -> Result<()> {
        checked(|| THCEvent_record(self.0, stream.map_or(0, Stream::handle)))
    }

    pub fn block(&self, stream: Option<&Stream>) -> Result<()> {
        checked(|| THCEvent_block(self.0, stream.map_or(0, Stream::handle)))
    }

    pub fn query(&self) -> Result<bool> {
        checked(|| THCEvent_query(self.0))
    }

    pub fn synchronize(&self) -> Result<()> {
        checked(|| THCEvent_synchronize(self.0))
    }

    pub fn elapsed_ms(&self, end: &Self) -> Result<f64> {
        checked(|| THCEvent_elapsedTime(self.0, end.0))
    }

    pub fn device(&self) -> Result<i32> {
        checked(|| THCEvent_device(self.0))
    }

    pub fn native(&self) -> Result<usize> {
        checked(|| THCEvent_event(self.0))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        THCEvent_free(self.0);
    }
}

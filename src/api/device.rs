//! Devices and their memory.

use super::callback::admit;
use super::number;
use crate::error::Result;
use crate::memory::MemoryStats;
use crate::runtime::device;
use crate::{allocator, runtime};
use std::fmt;
use std::marker::PhantomData;

/// The devices and their memory, by number.
#[derive(Debug)]
pub struct Device;

/// While this lives, a device is this thread's.
#[must_use]
pub struct CurrentDevice(i32, PhantomData<*const ()>);

impl Drop for CurrentDevice {
    fn drop(&mut self) {
        let _ = device::restore(self.0);
    }
}

impl fmt::Debug for CurrentDevice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("CurrentDevice").finish_non_exhaustive()
    }
}

impl Device {
    /// How many there are.
    pub fn count() -> Result<usize> {
        admit()?;
        Ok(runtime::get()?.devices.len())
    }

    /// This thread's device, shared with the CUDA runtime.
    pub fn current() -> Result<usize> {
        admit()?;
        Ok(runtime::get()?.current_device()?.0)
    }

    /// Makes a device this thread's.
    pub fn set_current(device: usize) -> Result<()> {
        admit()?;
        device::set(number(device))
    }

    /// Makes a device this thread's, until the guard is dropped.
    pub fn make_current(device: usize) -> Result<CurrentDevice> {
        admit()?;
        device::exchange(number(device)).map(|previous| CurrentDevice(previous, PhantomData))
    }

    /// Waits for all work on a device.
    pub fn synchronize(device: usize) -> Result<()> {
        admit()?;
        device::synchronize(number(device))
    }

    /// What the allocator holds on a device.
    pub fn memory_stats(device: usize) -> Result<MemoryStats> {
        admit()?;
        allocator::controls::stats(number(device))
    }

    /// Starts the peaks of [`MemoryStats`] afresh.
    pub fn reset_peaks(device: usize) -> Result<()> {
        admit()?;
        allocator::controls::reset_peaks(number(device))
    }

    /// Grows the cache to `bytes` now, for any stream to use.
    pub fn reserve_memory(device: usize, bytes: usize) -> Result<()> {
        admit()?;
        allocator::controls::reserve(number(device), bytes)
    }

    /// Gives idle memory back until at most `keep_bytes` are reserved, and tells how much. May wait for running work.
    pub fn trim_memory(device: usize, keep_bytes: usize) -> Result<usize> {
        admit()?;
        allocator::controls::trim(number(device), keep_bytes)
    }

    /// Limits the reserved bytes, and gives back idle memory above that. `None` lifts the limit.
    pub fn set_memory_limit(device: usize, bytes: Option<usize>) -> Result<()> {
        admit()?;
        allocator::controls::set_limit(number(device), bytes.map_or(0, |bytes| bytes.max(1)))
    }

    /// Keeps reserved memory near `ratio` times the peak of live memory, by making streams wait for each other. It refuses
    /// no request. `None` lifts the target.
    pub fn set_memory_target(device: usize, ratio: Option<f64>) -> Result<()> {
        admit()?;
        allocator::controls::set_target(number(device), ratio.unwrap_or(0.0))
    }

    /// Gives the driver the idle memory of every device.
    pub fn empty_caches() -> Result<()> {
        admit()?;
        allocator::controls::empty_cache()
    }
}

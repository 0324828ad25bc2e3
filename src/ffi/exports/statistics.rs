//! What the two caching allocators hold.

use crate::error::{Result, require};
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{NO_STATE, call};
use crate::ffi::boundary::pointers::null;
use crate::memory::MemoryStats;
use crate::{allocator, runtime};
use std::ffi::c_int;

/// What THCMemoryStats calls allocated. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_currentMemoryAllocated(device: c_int) -> u64 {
    call("THCCachingAllocator_currentMemoryAllocated", NO_STATE, || {
        Ok(allocator::controls::counts(device)?.allocated as u64)
    })
}

/// What THCMemoryStats calls peakAllocated. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_maxMemoryAllocated(device: c_int) -> u64 {
    call("THCCachingAllocator_maxMemoryAllocated", NO_STATE, || {
        Ok(allocator::controls::counts(device)?.peak_allocated as u64)
    })
}

/// What THCMemoryStats calls reserved. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_currentMemoryCached(device: c_int) -> u64 {
    call("THCCachingAllocator_currentMemoryCached", NO_STATE, || {
        Ok(allocator::controls::counts(device)?.reserved as u64)
    })
}

/// What THCMemoryStats calls peakReserved. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_maxMemoryCached(device: c_int) -> u64 {
    call("THCCachingAllocator_maxMemoryCached", NO_STATE, || {
        Ok(allocator::controls::counts(device)?.peak_reserved as u64)
    })
}

/// How many requests have made their thread wait for the device, because memory was short or outgrown. Does not itself
/// wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_hostWaits(device: c_int) -> u64 {
    call("THCCachingAllocator_hostWaits", NO_STATE, || Ok(allocator::controls::counts(device)?.host_waits))
}

/// How many requests have made their stream wait for another, under a target or a limit. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_streamWaits(device: c_int) -> u64 {
    call("THCCachingAllocator_streamWaits", NO_STATE, || Ok(allocator::controls::counts(device)?.stream_waits))
}

/// Set `structSize` first. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_getStats(device: c_int, stats: *mut THCMemoryStats) {
    call("THCCachingAllocator_getStats", NO_STATE, || write_stats(stats, 2, allocator::controls::stats(device)?))
}

/// Set `structSize` first. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingHostAllocator_getStats(stats: *mut THCMemoryStats) {
    call("THCCachingHostAllocator_getStats", NO_STATE, || write_stats(stats, 1, runtime::get()?.pinned.stats()))
}

/// Writes the fields that both the caller's struct and ours have.
unsafe fn write_stats(place: *mut THCMemoryStats, position: c_int, stats: MemoryStats) -> Result<()> {
    if place.is_null() {
        return Err(null("pointer for the result", position));
    }
    let struct_size = place.cast::<usize>().read();
    require!(struct_size >= 16, position, "invalid structSize: {struct_size}; set it to sizeof(THCMemoryStats)");
    let MemoryStats { allocated, cached, pending, reserved, peak_allocated, peak_reserved, graphs, .. } = stats;
    let driver_allocations = stats.driver_allocations as usize;
    let figures = [allocated, cached, pending, reserved, peak_allocated, peak_reserved, driver_allocations, graphs];
    let whole = THCMemoryStats { struct_size, figures: figures.map(|figure| figure as u64) };
    place.cast::<u64>().copy_from((&raw const whole).cast(), struct_size.min(size_of_val(&whole)) / 8);
    Ok(())
}

/// Lowers both peaks to the present figures. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCCachingAllocator_resetPeaks(device: c_int) {
    call("THCCachingAllocator_resetPeaks", NO_STATE, || allocator::controls::reset_peaks(device))
}

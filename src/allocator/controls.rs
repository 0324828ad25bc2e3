//! The limits and the figures of a device, which its cache and its plain allocator share.

use super::caller::Allocator;
use super::{imports, in_context};
use crate::config::{self, CacheMode};
use crate::driver::{Status, free_lock};
use crate::error::{Error, Result, require};
use crate::memory::MemoryStats;
use crate::runtime::context::{Builtin, Context};
use crate::runtime::{self, guests};

/// The holder of the free mutex could wait for ever, behind a thread that needs the mutex.
fn check_free_mutex() -> Result<()> {
    if free_lock::is_held_by_this_thread() {
        return Err(Error::state("the cache cannot give memory back while this thread holds the free mutex"));
    }
    Ok(())
}

/// Gives the driver the idle memory of every device.
pub fn empty_cache() -> Result<()> {
    let runtime = runtime::get()?;
    check_free_mutex()?;
    imports::give_back_unheld();
    let empty = |context: &'static Context| {
        context.plain().release_idle();
        context.cache.empty()
    };
    let outcomes: Vec<_> = runtime.live_contexts().map(empty).collect();
    Ok(outcomes.into_iter().collect::<Status>()?)
}

/// On the reserved bytes; 0 means none. Idle memory above the limit goes back to the driver.
pub fn set_limit(device: i32, bytes: usize) -> Result<()> {
    let runtime = runtime::get()?;
    let slot = runtime.device(device)?;
    slot.set_limit(bytes);
    for guest in runtime.live_guests().filter(|guest| guest.device() == slot.index) {
        guest.cache.set_limit(bytes);
    }
    if bytes > 0 {
        trim(device, bytes)?;
    }
    Ok(())
}

/// On reserved memory, as a ratio to the peak of live memory; 0 means none.
pub fn set_target(device: i32, ratio: f64) -> Result<()> {
    let runtime = runtime::get()?;
    let slot = runtime.device(device)?;
    check_target(ratio)?;
    slot.set_target(ratio);
    for guest in runtime.live_guests().filter(|guest| guest.device() == slot.index) {
        guest.cache.set_target(ratio);
    }
    Ok(())
}

fn check_target(ratio: f64) -> Result<()> {
    require!(
        config::is_target(ratio),
        2,
        "invalid target: {ratio} is neither a ratio of 1 or more, such as 1.5, nor 0"
    );
    Ok(())
}

/// For every device, where the environment sets none. Does not start the driver.
pub fn set_defaults(mode: CacheMode, target: f64) -> Result<()> {
    check_target(target)?;
    let started = runtime::for_freeing();
    if started.is_some_and(|runtime| runtime.config.mode.is_none() && runtime.config.cache_mode() != mode) {
        empty_cache()?;
        if runtime::latest_contexts().any(|context| context.cache.reserved_bytes() > 0) {
            return Err(Error::state("the allocator's mode cannot change while device memory is allocated"));
        }
    }
    config::PROGRAMS_MODE.store(mode);
    config::PROGRAMS_TARGET.store(target);
    let devices =
        started.filter(|runtime| target > 0.0 && runtime.config.memory_target == 0.0).map(|runtime| &runtime.devices);
    devices.into_iter().flatten().try_for_each(|device| set_target(device.index as i32, target))
}

pub fn reserve(device: i32, bytes: usize) -> Result<()> {
    let context = runtime::get()?.context(device)?;
    if context.is_cache_off { Ok(()) } else { context.cache.reserve(bytes) }
}

pub fn trim(device: i32, keep_bytes: usize) -> Result<usize> {
    let Some(context) = existing(device)?.filter(|context| context.cache.reserved_bytes() > keep_bytes) else {
        return Ok(0);
    };
    check_free_mutex()?;
    Ok(context.plain().release_idle() + context.cache.trim(keep_bytes)?)
}

/// The thread's context if it is on the device, and else the primary one. Creates none.
fn existing(device: i32) -> Result<Option<&'static Context>> {
    let runtime = runtime::get()?;
    let device = runtime.device(device)?;
    if guests::have_been_seen()
        && let Some(current) = runtime.current_context_on(device.index)?
    {
        return Ok(Some(current));
    }
    Ok(device.existing()?)
}

/// As [`stats`] in a fixed time, for all figures but `cached`, `pending` and `graphs`.
pub fn counts(device: i32) -> Result<MemoryStats> {
    Ok(existing(device)?.map(|context| context.cache.counts()).unwrap_or_default())
}

pub fn stats(device: i32) -> Result<MemoryStats> {
    let Some(context) = existing(device)? else { return Ok(MemoryStats::default()) };
    let stats = context.cache.stats();
    Ok(MemoryStats { graphs: stats.pending.min(stats.graphs + context.plain().held_bytes()), ..stats })
}

pub fn largest_free_bytes(device: i32) -> Result<usize> {
    Ok(existing(device)?.map_or(0, |context| context.cache.largest_free_bytes()))
}

pub fn reset_peaks(device: i32) -> Result<()> {
    if let Some(context) = existing(device)? {
        context.cache.reset_peaks();
    }
    Ok(())
}

/// How much more `allocator` could take from the current device, and the device's size.
pub fn free_and_total_bytes(allocator: Allocator) -> Result<(usize, usize)> {
    let runtime = runtime::get()?;
    let context = runtime.current_context()?;
    let free_bytes = in_context(runtime, context.device() as i32, || runtime.driver.free_memory_bytes())?;
    let room_bytes = if allocator.is_builtin() { context.cache.room_bytes() } else { usize::MAX };
    // The plain allocator has no `cacheInfo` to tell of the blocks that it keeps.
    let kept_bytes = if allocator.builtin() == Some(Builtin::Plain) { context.plain().kept_bytes() } else { 0 };
    Ok((free_bytes.min(room_bytes) + kept_bytes, runtime.devices[context.device()].info.total_bytes))
}

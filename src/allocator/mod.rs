//! The library's own allocators, by address: which cache a pointer belongs to, and what to do with
//! one that belongs to none.

pub mod caller;
pub mod host_memory;

use crate::config::AllocatorMode;
use crate::driver::{Code, RawStream, Status, free_lock, process};
use crate::error::{Error, Result};
use crate::memory::{CurrentLane, Lane, MemoryStats, Requester, Shelf};
use crate::runtime::context::Context;
use crate::runtime::{self, Runtime, TABLE};
use crate::runtime::{guests, thread};
use crate::stream::{Home, Stream, current, lane_of_raw};
use caller::{Allocator, Grant, OldBlock};
use std::ops::Range;

/// On the current device, for a stream that may be gone after this call. NULL for 0 bytes.
#[inline(always)]
pub fn allocate(bytes: usize, stream: RawStream) -> Result<usize> {
    let (Home { queue, shelf }, entered) = current::entered_home()?;
    let is_current = stream == queue.raw;
    let lane = if is_current { queue.lane } else { lane_of_raw(queue.context, &entered, stream, shelf)? };
    if bytes == 0 { Ok(0) } else { queue.context.cache.allocate(bytes, Requester { lane, stream, shelf }) }
}

/// From the library's allocator, or from a caller's as in "Note: the repeated call".
#[inline(always)]
pub fn obtain(allocator: Allocator, bytes: usize, home: Home, old: Option<OldBlock>) -> Result<Grant> {
    let context = home.queue.context;
    match bytes {
        0 if allocator.is_builtin() || old.is_none() => Ok(Grant { address: 0, context }),
        _ if allocator.is_builtin() => Ok(Grant { address: context.cache.allocate(bytes, home.requester())?, context }),
        _ => obtain_from_caller(allocator, bytes, home, old),
    }
}

#[inline(never)]
fn obtain_from_caller(allocator: Allocator, bytes: usize, home: Home, old: Option<OldBlock>) -> Result<Grant> {
    caller::allocate(allocator, bytes, old, || Ok((home.queue.context, home.queue.raw)))
}

/// As [`obtain`], for a new block on the current stream. `bytes` must not be 0.
#[inline(always)]
pub fn obtain_here(allocator: Allocator, bytes: usize) -> Result<Grant> {
    if allocator.is_builtin() {
        return obtain(allocator, bytes, current::home()?, None);
    }
    caller::allocate(allocator, bytes, None, || current::home().map(|home| (home.queue.context, home.queue.raw)))
}

/// How a free treats the thread's current stream: one of the variants of [`CurrentLane`].
pub type Role = fn(&'static Lane) -> CurrentLane;

/// Frees a block of ours, or a pointer from the caller's own `cudaMalloc`.
#[inline(always)]
pub fn free(address: usize, role: Role) -> Status {
    if let Some(Home { queue, shelf }) = current::home_for_free()
        && process::is_running()
        && queue.context.cache.free(address, role(queue.lane), shelf)
    {
        return Ok(());
    }
    free_away(address, role)
}

#[inline(never)]
fn free_away(address: usize, role: Role) -> Status {
    let Some(runtime) = runtime::for_freeing().filter(|_| address != 0) else { return Ok(()) };
    let Some(context) = TABLE.context_of(address).and_then(|number| runtime.context_numbered(number)) else {
        return free_unknown(runtime, address);
    };
    if free_away_in(context, address, role) { Ok(()) } else { Err(Code::INVALID_DEVICE_POINTER) }
}

/// Counts the current stream as a user. False when the context has no such live block.
#[inline(always)]
pub fn free_in(context: &'static Context, address: usize) -> bool {
    match current::home_for_free() {
        Some(Home { queue, shelf }) if queue.context.is(context) => {
            context.cache.free(address, CurrentLane::User(queue.lane), shelf)
        }
        _ => free_away_in(context, address, CurrentLane::User),
    }
}

/// In another context than the one that the thread allocated in last.
#[inline(never)]
fn free_away_in(context: &'static Context, address: usize, role: Role) -> bool {
    let mut working = context;
    if let Some(runtime) = runtime::for_freeing().filter(|_| guests::have_been_seen()) {
        working = runtime.current_context_on(context.device()).ok().flatten().unwrap_or(context);
    }
    context.cache.free(address, role(current::lane(working)), thread::shelf(context))
}

#[cold]
fn free_unknown(runtime: &Runtime, address: usize) -> Status {
    if owner(runtime, address).is_some() {
        return Err(Code::INVALID_DEVICE_POINTER);
    }
    let device = runtime.driver.device_of(address).ok_or(Code::INVALID_DEVICE_POINTER)?;
    in_context(runtime, device as i32, || free_lock::holding(|| runtime.driver.free(address)))
}

pub fn in_context<T>(runtime: &Runtime, device: i32, work: impl FnOnce() -> Status<T>) -> Status<T> {
    let context = runtime.context(device).map_err(|error| Code(error.cuda_code()))?;
    let _entered = context.life.enter_beside_captures()?;
    work()
}

pub fn live_contexts(runtime: &Runtime) -> impl Iterator<Item = &'static Context> + '_ {
    let primaries = runtime.devices.iter().filter_map(|device| device.existing().unwrap_or_else(|_| device.latest()));
    primaries.chain(runtime.live_guests())
}

/// The context whose memory holds `address`, and the segment or range around it.
pub fn owner(runtime: &Runtime, address: usize) -> Option<(&'static Context, Range<usize>)> {
    live_contexts(runtime).find_map(|context| Some((context, context.cache.base_allocation(address)?)))
}

/// The device whose memory this is. `None` for memory that every device can reach.
pub fn device_of(address: usize) -> Result<Option<usize>> {
    let runtime = runtime::get()?;
    match runtime.driver.device_of(address) {
        // To the host backend's devices, all of the process's memory is in reach.
        None if !runtime.driver.is_pinned(address) && runtime.host_backend.is_none() => {
            Err(invalid_pointer(address, "it is neither device nor pinned memory"))
        }
        device => Ok(device),
    }
}

fn invalid_pointer(address: usize, reason: &str) -> Error {
    Error::invalid(format!("invalid device pointer: {address:#x}: {reason}"))
        .with_cuda_code(Code::INVALID_DEVICE_POINTER.0)
}

/// What `cudaIpcGetMemHandle` takes for a pointer of ours.
pub fn base_allocation(address: usize) -> Result<Range<usize>> {
    let runtime = runtime::get()?;
    let (_, base) =
        owner(runtime, address).ok_or_else(|| invalid_pointer(address, "it is not from the caching allocator"))?;
    if runtime.config.allocator == AllocatorMode::Expandable {
        return Err(Error::state(
            "with THC_ALLOCATOR=expandable, memory has no base allocation and cudaIpcGetMemHandle cannot share it: \
             use THC_ALLOCATOR=caching",
        ));
    }
    Ok(base)
}

/// Keeps the block that holds `address` from reuse while `stream` may work on it. Other pointers are ignored.
#[inline]
pub fn record_stream(address: usize, stream: &Stream) -> Result<()> {
    let (runtime, queue) = (runtime::get()?, stream.enter()?.0);
    if address != 0 && !queue.context.cache.record_use(address, queue.lane) {
        for context in live_contexts(runtime).filter(|context| !context.is(queue.context)) {
            if context.cache.record_use(address, queue.lane) {
                break;
            }
        }
    }
    Ok(())
}

/// Gives the driver the idle memory of every device.
pub fn empty_cache() -> Result<()> {
    let outcomes: Vec<_> = live_contexts(runtime::get()?).map(|context| context.cache.empty()).collect();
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

pub fn reserve(device: i32, bytes: usize) -> Result<()> {
    runtime::get()?.context(device)?.cache.reserve(bytes)
}

pub fn trim(device: i32, keep_bytes: usize) -> Result<usize> {
    Ok(existing(device)?.map_or(Ok(0), |context| context.cache.trim(keep_bytes))?)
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

pub fn stats(device: i32) -> Result<MemoryStats> {
    Ok(existing(device)?.map(|context| context.cache.stats()).unwrap_or_default())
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

/// What all devices have allocated, to within 32 MiB a thread. Takes no lock.
pub fn rough_allocated_bytes() -> isize {
    runtime::latest_contexts().map(|context| context.cache.rough_allocated_bytes()).sum()
}

/// What is live, to tell whether a garbage collector has freed anything.
#[derive(Clone, Copy)]
pub struct Holdings {
    all_bytes: usize,
    /// Other threads may allocate as fast as the collector frees, which would hide that in the sum of all.
    this_threads_bytes: i64,
    frees_to_callers: u64,
}

impl Holdings {
    pub fn now() -> Self {
        Self {
            all_bytes: runtime::latest_contexts().map(|context| context.cache.allocated_bytes()).sum(),
            this_threads_bytes: runtime::latest_contexts()
                .filter_map(thread::shelf)
                .map(Shelf::net_allocated_bytes)
                .sum(),
            frees_to_callers: caller::MAILBOX.with(|mailbox| mailbox.free_count.get()),
        }
    }

    pub fn has_anything_been_freed(self) -> bool {
        let now = Self::now();
        now.all_bytes < self.all_bytes
            || now.this_threads_bytes < self.this_threads_bytes
            || now.frees_to_callers > self.frees_to_callers
    }
}

/// How much more `allocator` could take from the current device, and the device's size.
pub fn free_and_total_bytes(allocator: Allocator) -> Result<(usize, usize)> {
    let runtime = runtime::get()?;
    let context = runtime.current_context()?;
    let free_bytes = in_context(runtime, context.device() as i32, || runtime.driver.free_memory_bytes())?;
    let room_bytes = if allocator.is_builtin() { context.cache.room_bytes() } else { usize::MAX };
    Ok((free_bytes.min(room_bytes), runtime.devices[context.device()].info.total_bytes))
}

pub fn close_ipc_handle(address: usize, device: i32) -> Status {
    let Some(runtime) = runtime::for_freeing().filter(|_| address != 0) else { return Ok(()) };
    in_context(runtime, device, || {
        // Unlike a free, closing does not wait for work that uses the memory.
        runtime.driver.synchronize_context()?;
        free_lock::holding(|| runtime.driver.close_ipc_handle(address))
    })
}

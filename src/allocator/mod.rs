//! Which allocator a request or a pointer belongs to, and the one way to use memory.

pub mod caller;
pub mod controls;
pub mod heap;
pub mod host_memory;
pub mod imports;
pub mod operand;

use crate::config::CacheMode;
use crate::driver::{Code, RawStream, Status, process};
use crate::error::{Error, Result};
use crate::memory::{CurrentLane, Lane, Requester};
use crate::runtime::context::{Builtin, Context};
use crate::runtime::{self, Runtime, TABLE, guests, thread};
use crate::stream::{Home, current, lane_of_raw};
use caller::{Allocator, Grant, OldBlock};
use std::ops::Range;

/// On the current device, for a stream that may be gone after this call. NULL for 0 bytes.
#[inline(always)]
pub fn allocate(from: Builtin, bytes: usize, stream: RawStream) -> Result<usize> {
    let (Home { stream: current, shelf }, entered) = current::entered_home()?;
    let is_current = stream == current.raw;
    let lane = if is_current { current.lane } else { lane_of_raw(current.context, &entered, stream, shelf)? };
    if bytes == 0 { Ok(0) } else { current.context.allocate(from, bytes, Requester { lane, stream, shelf }) }
}

/// From the library's allocator, or from a caller's as in "Note: the repeated call".
#[inline(always)]
pub fn obtain(allocator: Allocator, bytes: usize, home: Home, old: Option<OldBlock>) -> Result<Grant> {
    let context = home.stream.context;
    match allocator.builtin() {
        builtin if bytes == 0 && (builtin.is_some() || old.is_none()) => Ok(Grant { address: 0, context }),
        Some(from) => Ok(Grant { address: context.allocate(from, bytes, home.requester())?, context }),
        None => obtain_from_caller(allocator, bytes, home, old),
    }
}

#[inline(never)]
fn obtain_from_caller(allocator: Allocator, bytes: usize, home: Home, old: Option<OldBlock>) -> Result<Grant> {
    caller::allocate(allocator, bytes, old, || Ok((home.stream.context, home.stream.raw)))
}

/// As [`obtain`], for a new block on the current stream. `bytes` must not be 0.
#[inline(always)]
pub fn obtain_here(allocator: Allocator, bytes: usize) -> Result<Grant> {
    if allocator.is_builtin() {
        return obtain(allocator, bytes, current::home()?, None);
    }
    caller::allocate(allocator, bytes, None, || current::home().map(|home| (home.stream.context, home.stream.raw)))
}

/// One of the variants of [`CurrentLane`].
pub type CurrentUse = fn(&'static Lane) -> CurrentLane;

/// Frees a block of ours, or a pointer from the caller's own `cudaMalloc`.
#[inline(always)]
pub fn free(address: usize, current_use: CurrentUse) -> Status {
    if let Some(Home { stream, shelf }) = current::home_for_free()
        && process::is_running()
        && stream.context.cache.free(address, current_use(stream.lane), shelf)
    {
        return Ok(());
    }
    free_of_unknown_owner(address, current_use)
}

#[inline(never)]
fn free_of_unknown_owner(address: usize, current_use: CurrentUse) -> Status {
    let Some(runtime) = runtime::for_freeing().filter(|_| address != 0) else { return Ok(()) };
    if let Some(context) = TABLE.context_of(address).and_then(|number| runtime.context_numbered(number)) {
        let was_live = free_cached_when_not_home(context, address, current_use);
        return if was_live { Ok(()) } else { Err(Code::INVALID_DEVICE_POINTER) };
    }
    if runtime.latest_contexts().any(|context| free_plain(runtime, context, address)) {
        return Ok(());
    }
    free_callers_own(runtime, address)
}

/// Counts the current stream as a user. False when the context's cache has no such live block.
#[inline(always)]
pub fn free_cached(context: &'static Context, address: usize) -> bool {
    match current::home_for_free() {
        Some(Home { stream, shelf }) if stream.context.is(context) => {
            context.cache.free(address, CurrentLane::MayUseBlock(stream.lane), shelf)
        }
        _ => free_cached_when_not_home(context, address, CurrentLane::MayUseBlock),
    }
}

#[inline(never)]
fn free_cached_when_not_home(context: &'static Context, address: usize, current_use: CurrentUse) -> bool {
    let (on_own_device, on_current_device) = current_lanes(context);
    if let Some(CurrentLane::MayUseBlock(lane)) = on_current_device.map(current_use) {
        let _ = context.cache.add_user_of(address, lane);
    }
    context.cache.free(address, current_use(on_own_device), thread::shelf(context))
}

/// For a block that goes to a caller's `free`, which may pass it on to the cache's.
#[inline(always)]
pub fn count_current_use(context: &'static Context, address: usize) {
    let is_own = |home: Home, slot| home.stream.context.is(context) && home.stream.lane.owns(slot);
    if TABLE.find(address).is_some_and(|slot| !current::home_for_free().is_some_and(|home| is_own(home, slot))) {
        add_current_users(context, address);
    }
}

#[inline(never)]
fn add_current_users(context: &'static Context, address: usize) {
    let (on_own_device, on_current_device) = current_lanes(context);
    for lane in [Some(on_own_device), on_current_device].into_iter().flatten() {
        let _ = context.cache.add_user_of(address, lane);
    }
}

/// The streams that may use memory of `owner` at its free: the current one of its device, and that of the current
/// device if that is another.
fn current_lanes(owner: &'static Context) -> (&'static Lane, Option<&'static Lane>) {
    match guests::may_be_several_contexts().then(current::bound_context).flatten() {
        Some(bound) if bound.device() == owner.device() => (current::lane(bound), None),
        bound => (current::lane(owner), bound.map(current::lane)),
    }
}

/// Waits for the device, and for those that can reach it. False when the context has no such live block.
fn free_plain(runtime: &Runtime, context: &'static Context, address: usize) -> bool {
    let (on_own_device, on_current_device) = current_lanes(context);
    let last_users = [Some(on_own_device), on_current_device].into_iter().flatten();
    if !context.plain().prepare_free(address, last_users) {
        return false;
    }
    for peer in runtime.latest_contexts().filter(|peer| runtime.may_reach(peer.device(), context.device())) {
        let _ = peer.life.wait_like_free();
    }
    context.plain().free(address)
}

/// For a block whose context is gone. Only a plain one of a green context is still there.
pub fn free_after_context(context: &'static Context, address: usize) {
    if let Some((runtime, allocation)) = runtime::for_freeing().zip(context.plain().disown(address)) {
        runtime.free_leftovers(context.device(), &[allocation], &[]);
    }
}

#[cold]
fn free_callers_own(runtime: &Runtime, address: usize) -> Status {
    if is_in_our_memory(runtime, address) {
        return Err(Code::INVALID_DEVICE_POINTER);
    }
    let device = runtime.driver.device_of(address).ok_or(Code::INVALID_DEVICE_POINTER)?;
    in_context(runtime, device as i32, || runtime.driver.free(address))
}

fn is_in_our_memory(runtime: &Runtime, address: usize) -> bool {
    owner(runtime, address).is_some() || runtime.live_contexts().any(|context| context.plain().has_freed(address))
}

fn in_context<T>(runtime: &Runtime, device: i32, work: impl FnOnce() -> Status<T>) -> Status<T> {
    let context = runtime.context(device).map_err(|error| Code(error.cuda_code()))?;
    let _entered = context.life.enter_beside_captures()?;
    work()
}

/// The context whose memory holds `address`, and the segment, range or plain block around it.
pub fn owner(runtime: &Runtime, address: usize) -> Option<(&'static Context, Range<usize>)> {
    let around = |context: &'static Context| {
        context.cache.source.containing(address).or_else(|| context.plain().containing(address))
    };
    runtime.live_contexts().find_map(|context| Some((context, around(context)?)))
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
    let (context, base) =
        owner(runtime, address).ok_or_else(|| invalid_pointer(address, "it is not from the caching allocator"))?;
    if runtime.config.cache_mode() == CacheMode::Expandable && context.plain().containing(address).is_none() {
        return Err(Error::state(
            "with THC_ALLOCATOR=expandable, memory has no base allocation and cudaIpcGetMemHandle cannot share it: \
             use THC_ALLOCATOR=caching",
        ));
    }
    Ok(base)
}

pub fn close_ipc_handle(address: usize, device: i32) -> Status {
    let Some(runtime) = runtime::for_freeing().filter(|_| address != 0) else { return Ok(()) };
    in_context(runtime, device, || {
        // Unlike a free, closing does not wait for work that uses the memory.
        runtime.driver.wait_like_free()?;
        runtime.driver.close_ipc_handle(address)
    })
}

//! The current stream, in the forms that work and frees need.

use super::{Home, ResolvedStream, Stream, chosen, default_stream, raw};
use crate::driver::{Entered, RawStream, process};
use crate::error::Result;
use crate::handle::Owned;
use crate::memory::Lane;
use crate::runtime::context::Context;
use crate::runtime::{self, device, guests, thread};

/// Borrowed. After a reset it is the default stream again. Creates no context.
#[inline]
pub fn get(device: i32) -> Result<&'static Stream> {
    let runtime = runtime::get()?;
    // With one device and its default stream, the driver need not be asked which device is current.
    if device == device::CURRENT && runtime.devices.len() == 1 && chosen::get(0)?.is_none() {
        return Ok(default_stream(0));
    }
    let (device, live) =
        if device == device::CURRENT { runtime.current_device()? } else { (runtime.device(device)?.index, None) };
    let is_usable = |stream: &&Stream| match (live, stream.context.load()) {
        (Some(live), Some(own)) if own.is(live) => true,
        _ => !stream.is_stale(),
    };
    Ok(chosen::get(device)?.filter(is_usable).unwrap_or_else(|| default_stream(device)))
}

/// The stream for work on the memory of a live context: the current one of its device. That may belong to another
/// context there.
#[inline]
pub fn resolve(context: &'static Context) -> Result<ResolvedStream> {
    if let Some(stream) = chosen::get(context.device())?
        && let Some(own) = stream.context.load()
        && (own.is(context) || !own.life.was_reset())
    {
        return stream.resolve_in(own);
    }
    let runtime = runtime::get()?;
    let current = if guests::have_been_seen() { runtime.current_context_on(context.device())? } else { None };
    Ok(ResolvedStream::default_of(current.unwrap_or(context)))
}

/// The current context and its current stream. A thread with no context gets device 0's.
#[inline(always)]
pub fn home() -> Result<Home> {
    match confirmed_home() {
        Some((home, _)) => Ok(home),
        None => find_home(),
    }
}

/// As [`home`], with the proof that its context is current.
#[inline(always)]
pub fn entered_home() -> Result<(Home, Entered)> {
    if let Some(confirmed) = confirmed_home() {
        return Ok(confirmed);
    }
    let home = find_home()?;
    Ok((home, home.stream.context.life.enter()?))
}

/// As [`entered_home`], if its context is current already. Creates and binds none.
#[inline(always)]
pub fn home_if_bound() -> Option<(Home, Entered)> {
    confirmed_home().or_else(|| {
        let live = runtime::get().ok()?.current_device().ok()?.1?;
        Some((find_home().ok().filter(|home| home.stream.context.is(live))?, live.life.if_current()?))
    })
}

#[inline(always)]
fn confirmed_home() -> Option<(Home, Entered)> {
    let home = last_home().filter(|_| !process::is_forked())?;
    Some((home, home.stream.context.life.if_current()?))
}

/// Its context may no longer be current, nor alive.
#[inline(always)]
fn last_home() -> Option<Home> {
    let home = chosen::last_home()?;
    // Another thread may have loaded code with a per-thread default stream since.
    if raw::is_per_thread_default() && std::ptr::eq(home.stream.lane, home.stream.context.cache.lanes.default_lane()) {
        return None;
    }
    Some(home)
}

/// The last home, if it is right for a block of its context. That takes no driver call, unless the thread could have
/// changed to another context.
#[inline(always)]
pub fn home_for_free() -> Option<Home> {
    if guests::may_be_several_contexts() { confirmed_home().map(|(home, _)| home) } else { last_home() }
}

#[inline(never)]
fn find_home() -> Result<Home> {
    let context = runtime::get()?.current_context()?;
    let mut stream = resolve(context)?;
    if stream.raw.is_default() {
        stream.lane = raw::default_lane(stream.context)?;
    }
    let home = Home { stream, shelf: thread::shelf(stream.context) };
    // An external stream may be destroyed while it is current, and its handle be given to another.
    let keeps_its_lane = stream.lane.is_ordered() && (stream.raw.is_default() || stream.lane.handle() == stream.raw);
    chosen::set_home(Some(home).filter(|_| keeps_its_lane));
    Ok(home)
}

/// The lane of the current stream on the device of `context`, for a free. It touches no stream that may be gone.
pub fn lane(context: &'static Context) -> &'static Lane {
    let lanes = context.cache.lanes;
    let stream = chosen::existing(context.device());
    let lane = match stream.and_then(|stream| Some((stream, stream.context.load()?))) {
        Some((stream, own)) if own.is(context) || !own.life.was_reset() => match stream.lane.load() {
            None if stream.raw() == RawStream::PER_THREAD => raw::per_thread_lane(own).ok(),
            None => own.cache.lanes.branch_of_handle(stream.raw()).or(stream.last_lane.load()),
            lane => lane,
        },
        _ => raw::default_lane(context).ok(),
    };
    lane.unwrap_or(lanes.unordered())
}

/// The thread's context, if it has one. Creates and binds none.
pub fn bound_context() -> Option<&'static Context> {
    let runtime = runtime::for_freeing()?;
    let (device, known) = runtime.current_device().ok()?;
    known.or_else(|| runtime.current_context_on(device).ok()?)
}

/// Makes `stream` current on its own device, for all states, and gives the one that was.
#[inline(never)]
pub fn exchange(stream: &'static Stream) -> Result<Owned<Stream>> {
    runtime::get()?.device(stream.device() as i32)?;
    chosen::choose(stream)
}

//! The streams that live for ever: each device's default stream, its pools, and the handles of external streams.

use super::Stream;
use crate::config::MAX_DEVICES;
use crate::driver::RawStream;
use crate::error::Result;
use crate::handle;
use crate::memory::Ownership;
use crate::runtime;
use crate::runtime::context::Context;
use crate::sync::Lock;
use crossbeam_utils::CachePadded;
use crossbeam_utils::atomic::AtomicCell;
use once_cell::race::OnceBox;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const POOL_STREAMS: usize = 32;
/// As in PyTorch: from 0 down to -3.
const PRIORITIES: usize = 4;

#[derive(Default)]
struct StreamPool {
    turn: CachePadded<AtomicUsize>,
    streams: [AtomicCell<Option<&'static Stream>>; POOL_STREAMS],
    /// Every stream made, those from before a reset too. Held while one is made.
    made: Mutex<Vec<&'static Stream>>,
}

/// One for each context number. Only those of primary contexts use their default stream, which serves the whole device.
#[derive(Default)]
struct Permanent {
    default: Stream,
    /// From the least urgent on.
    pools: [StreamPool; PRIORITIES],
    /// By context id and native handle.
    external: Mutex<BTreeMap<(u64, usize), &'static Stream>>,
}

#[inline]
fn numbered(number: usize) -> &'static Permanent {
    static DEVICES: [OnceBox<Permanent>; MAX_DEVICES] = [const { OnceBox::new() }; MAX_DEVICES];
    DEVICES[number].get_or_init(|| {
        let streams = Box::<Permanent>::default();
        streams.default.device.store(number as i32, Relaxed);
        handle::mark_live(&streams.default);
        streams
    })
}

#[inline]
pub fn default_stream(device: usize) -> &'static Stream {
    &numbered(device).default
}

/// The next stream of a pool, in turn. The priority is clamped.
#[inline]
pub fn from_pool(priority: i32, device: i32) -> Result<&'static Stream> {
    let context = runtime::get()?.context(device)?;
    let priority = priority.clamp(1 - PRIORITIES as i32, 0);
    let pool = &numbered(context.life.number).pools[priority.unsigned_abs() as usize];
    let slot = &pool.streams[pool.turn.fetch_add(1, Relaxed) % POOL_STREAMS];
    match slot.load().filter(|stream| belongs_to(stream, context)) {
        Some(stream) => Ok(stream),
        None => fill(pool, slot, context, priority),
    }
}

#[inline]
fn belongs_to(stream: &Stream, context: &Context) -> bool {
    stream.context.load().is_some_and(|own| own.is(context))
}

#[cold]
fn fill(
    pool: &StreamPool,
    slot: &AtomicCell<Option<&'static Stream>>,
    context: &'static Context,
    priority: i32,
) -> Result<&'static Stream> {
    let mut made = pool.made.hold();
    if let Some(stream) = slot.load().filter(|stream| belongs_to(stream, context)) {
        return Ok(stream);
    }
    let stream = Stream::create(context, RawStream::NON_BLOCKING_FLAG, priority, Ownership::Immortal, || {
        Box::leak(Box::default())
    })?;
    handle::mark_live(stream);
    made.push(stream);
    slot.store(Some(stream));
    Ok(stream)
}

/// A handle for someone else's stream that may outlive it. The stream is touched only by calls that are given the handle,
/// or that work on it while it is current, so to the allocator it is a raw stream.
pub fn from_external(raw: RawStream, device: i32) -> Result<&'static Stream> {
    let runtime = runtime::get()?;
    let device = runtime.device(device)?.index;
    if raw.is_default() {
        return Ok(default_stream(device));
    }
    let context = runtime.context(device as i32)?;
    let mut known = numbered(context.life.number).external.hold();
    Ok(known.entry((context.life.id, raw.0)).or_insert_with(|| {
        let stream = Box::leak(Box::<Stream>::default());
        stream.initialise(context, raw, None, (RawStream::NON_BLOCKING_FLAG, 0), Ownership::Immortal);
        // The handle may come to mean another stream, so the driver is asked each time.
        stream.settings_are_guessed.store(true, Relaxed);
        stream.wrapped.store(true, Relaxed);
        handle::mark_live(stream);
        stream
    }))
}

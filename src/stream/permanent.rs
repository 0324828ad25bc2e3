//! The streams that live for ever: each device's default stream and its pools.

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
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const POOL_STREAMS: usize = 32;

#[derive(Default)]
struct StreamPool {
    turn: CachePadded<AtomicUsize>,
    streams: [AtomicCell<Option<&'static Stream>>; POOL_STREAMS],
    /// Every stream made, those from before a reset too. Held while one is made.
    made: Mutex<Vec<&'static Stream>>,
}

#[derive(Default)]
struct Permanent {
    default: Stream,
    /// Ordinary, then urgent.
    pools: [StreamPool; 2],
}

#[inline]
fn of_device(device: usize) -> &'static Permanent {
    static DEVICES: [OnceBox<Permanent>; MAX_DEVICES] = [const { OnceBox::new() }; MAX_DEVICES];
    DEVICES[device].get_or_init(|| {
        let streams = Box::<Permanent>::default();
        streams.default.device.store(device as i32, Relaxed);
        handle::mark_live(&streams.default);
        streams
    })
}

#[inline]
pub fn default_stream(device: usize) -> &'static Stream {
    &of_device(device).default
}

/// The next stream of a pool, in turn.
#[inline]
pub fn from_pool(urgent: bool, device: i32) -> Result<&'static Stream> {
    let context = runtime::get()?.context(device)?;
    let pool = &of_device(context.device()).pools[usize::from(urgent)];
    let slot = &pool.streams[pool.turn.fetch_add(1, Relaxed) % POOL_STREAMS];
    match slot.load().filter(|stream| belongs_to(stream, context)) {
        Some(stream) => Ok(stream),
        None => fill(pool, slot, context, urgent),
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
    urgent: bool,
) -> Result<&'static Stream> {
    let mut made = pool.made.hold();
    if let Some(stream) = slot.load().filter(|stream| belongs_to(stream, context)) {
        return Ok(stream);
    }
    let priority = if urgent { -1 } else { 0 };
    let stream = Stream::create(context, RawStream::NON_BLOCKING_FLAG, priority, Ownership::Immortal, || {
        Box::leak(Box::default())
    })?;
    handle::mark_live(stream);
    made.push(stream);
    slot.store(Some(stream));
    Ok(stream)
}

//! Streams: counted, default, pooled or someone else's.

pub mod chosen;
pub mod current;
mod permanent;
mod raw;
mod resolved;

pub use permanent::{default_stream, from_external, from_pool};
pub use raw::{lane_of_raw, note_per_thread_default};
pub use resolved::{Home, NullOrder, ResolvedStream};

use crate::driver::{Driver, Entered, RawStream, process};
use crate::error::{Error, Result, require};
use crate::handle::{self, Count, Handle, Owned, Tag};
use crate::memory::{Lane, Ownership};
use crate::runtime;
use crate::runtime::context::Context;
use crate::runtime::{device, thread};
use crossbeam_utils::atomic::AtomicCell;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicUsize, Ordering::Relaxed};

/// Begins with the classic `THCStream`.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Stream {
    pub(crate) raw: AtomicUsize,
    pub(crate) device: AtomicI32,
    pub(crate) count: Count,
    tag: Tag<Self>,
    /// `None` for a default stream, which outlives resets.
    context: AtomicCell<Option<&'static Context>>,
    /// `None` where the handle may mean another stream in each thread, context or call.
    lane: AtomicCell<Option<&'static Lane>>,
    /// If `lane` is `None`: the one that the handle meant when it was last used outside a capture.
    last_lane: AtomicCell<Option<&'static Lane>>,
    flags: AtomicU32,
    priority: AtomicI32,
    settings_are_guessed: AtomicBool,
    counted: AtomicBool,
    wrapped: AtomicBool,
    /// One of `THCState_reserveStreams`.
    indexed: AtomicBool,
}

impl Handle for Stream {
    const NAME: &'static str = "stream";
    const LIVE: u32 = u32::from_be_bytes(*b"strm");
    handle::pool!(Stream);

    #[inline]
    fn tag(&self) -> &Tag<Self> {
        &self.tag
    }

    #[inline]
    fn retain(&self) {
        if self.counted.load(Relaxed) {
            self.count.increment();
        }
    }

    #[inline]
    fn release(&'static self) {
        if self.counted.load(Relaxed) && self.count.decrement() {
            self.destroy();
        }
    }

    #[inline]
    fn last_holder(&self) -> Option<&'static str> {
        let is_last = self.counted.load(Relaxed) && self.count.is_one();
        (is_last && chosen::is_latest(self)).then_some("this thread, whose current stream it is")
    }

    fn describe(&self) -> String {
        format!("on device {}, refcount {}", self.device(), self.count.get())
    }
}

impl Stream {
    /// A stream of its own. The priority is clamped to the device's range.
    pub fn new(device: i32, flags: u32, priority: i32) -> Result<Owned<Self>> {
        let context = runtime::get()?.context(device)?;
        Self::create(context, flags, priority, Ownership::Owned, handle::create).map(Owned::adopt)
    }

    /// One of a state's indexed streams.
    pub fn new_indexed(device: i32, flags: u32) -> Result<Owned<Self>> {
        Self::new(device, flags, 0).inspect(|stream| stream.indexed.store(true, Relaxed))
    }

    fn create(
        context: &'static Context,
        flags: u32,
        priority: i32,
        ownership: Ownership,
        object: fn() -> &'static Self,
    ) -> Result<&'static Self> {
        let (driver, entered) = (context.life.driver, context.life.enter_beside_captures()?);
        let (least, greatest) = driver.priority_range()?;
        let priority = priority.clamp(greatest, least);
        let raw = driver.create_stream(flags, priority)?;
        let lane = context
            .cache
            .lanes
            .add_stream(&entered, raw, ownership, flags == 0)
            .inspect_err(|_| _ = driver.destroy_stream(raw))?;
        Ok(object().initialise(context, raw, Some(lane), (flags, priority), ownership))
    }

    fn initialise(
        &self,
        context: &'static Context,
        raw: RawStream,
        lane: Option<&'static Lane>,
        (flags, priority): (u32, i32),
        ownership: Ownership,
    ) -> &Self {
        self.raw.store(raw.0, Relaxed);
        self.device.store(context.device() as i32, Relaxed);
        self.count.start();
        self.context.store(Some(context));
        self.lane.store(lane);
        self.last_lane.store(None);
        self.indexed.store(false, Relaxed);
        self.flags.store(flags, Relaxed);
        self.priority.store(priority, Relaxed);
        self.settings_are_guessed.store(false, Relaxed);
        self.counted.store(ownership != Ownership::Immortal, Relaxed);
        self.wrapped.store(ownership == Ownership::Foreign, Relaxed);
        self
    }

    /// Someone else's stream, which must live until the last reference is released.
    pub fn wrap(raw: RawStream, device: i32) -> Result<Owned<Self>> {
        let runtime = runtime::get()?;
        if raw.is_default() {
            return Ok(Owned::share(default_stream(runtime.device(device)?.index)));
        }
        let expected = runtime.context(device)?;
        let (driver, entered) = (expected.life.driver, expected.life.enter_beside_captures()?);
        let capturing = driver.is_capturing(raw)?;
        let context = if capturing { expected } else { runtime.context_with_handle(driver.stream_context(raw)?)? };
        require!(
            context.device() == expected.device(),
            2,
            "invalid device: the stream is not on device {}",
            expected.device()
        );
        // Asking for the flags would break the capture. Non-blocking is the safe guess: copies that wait then run on
        // the stream itself.
        let settings = if capturing { (RawStream::NON_BLOCKING_FLAG, 0) } else { Self::ask_settings(driver, raw)? };
        let hold = || context.cache.lanes.add_stream(&entered, raw, Ownership::Foreign, settings.0 == 0);
        let lane = (raw != RawStream::PER_THREAD).then(hold).transpose()?;
        // With no lane left for it, it is treated as a raw stream, whose captures are still noticed.
        let lane = lane.filter(|lane| lane.is_ordered());
        let stream = handle::create::<Self>().initialise(context, raw, lane, settings, Ownership::Foreign);
        stream.settings_are_guessed.store(capturing, Relaxed);
        Ok(Owned::adopt(stream))
    }

    fn ask_settings(driver: &dyn Driver, raw: RawStream) -> Result<(u32, i32)> {
        Ok((driver.stream_flags(raw)?, driver.stream_priority(raw)?))
    }

    /// Queued work still runs.
    fn destroy(&'static self) {
        if let (true, Some(context), Some(lane)) = (process::is_running(), self.context.load(), self.lane.load()) {
            // Blocks on the shelf would miss the lane's last fence.
            if let Some(shelf) = thread::shelf(context) {
                context.cache.flush(shelf);
            }
            let ownership = if self.wrapped.load(Relaxed) { Ownership::Foreign } else { Ownership::Owned };
            if context.cache.lanes.remove_stream(lane, ownership) && !context.life.was_reset() {
                let _entered = context.life.enter_beside_captures();
                let _ = context.life.driver.destroy_stream(self.raw());
            }
        }
        handle::recycle(self);
    }

    #[inline]
    pub fn raw(&self) -> RawStream {
        RawStream(self.raw.load(Relaxed))
    }

    #[inline]
    pub fn device(&self) -> usize {
        self.device.load(Relaxed) as usize
    }

    /// The flags and the priority.
    pub fn settings(&self) -> Result<(u32, i32)> {
        if !self.settings_are_guessed.load(Relaxed) {
            return Ok((self.flags.load(Relaxed), self.priority.load(Relaxed)));
        }
        let (stream, _entered) = self.enter()?;
        if stream.driver().is_capturing(stream.raw)? {
            return Err(Error::state(
                "the stream was wrapped during its capture or is external, and cannot be asked until that ends",
            ));
        }
        Self::ask_settings(stream.driver(), stream.raw)
    }

    /// Whether the device was reset since the stream was made.
    pub fn is_stale(&self) -> bool {
        self.context.load().is_some_and(|context| context.life.was_reset())
    }

    /// The stream in a form to queue work on, with its context made current.
    #[inline]
    pub fn enter(&self) -> Result<(ResolvedStream, Entered)> {
        let runtime = runtime::get()?;
        let Some(context) = self.context.load() else {
            let context = runtime.context(self.device() as i32)?;
            return Ok((ResolvedStream::default_of(context), device::enter(context)?));
        };
        let entered = device::enter(context)?;
        Ok((self.resolve_in(context)?, entered))
    }

    #[inline]
    fn resolve_in(&self, context: &'static Context) -> Result<ResolvedStream> {
        let raw = self.raw();
        let null_order = match self.flags.load(Relaxed) {
            0 => NullOrder::Blocking,
            _ if self.indexed.load(Relaxed) => NullOrder::WaitingCopies,
            _ => NullOrder::NonBlocking,
        };
        let lane = match self.lane.load() {
            Some(lane) => lane,
            None => {
                let lane = lane_of_raw(context, &context.life.enter()?, raw, thread::shelf(context))?;
                if !lane.is_branch() {
                    self.last_lane.store(Some(lane));
                }
                lane
            }
        };
        Ok(ResolvedStream { context, raw, lane, null_order })
    }

    pub fn query(&self) -> Result<bool> {
        let stream = self.enter()?.0;
        let _entered = stream.context.life.enter_beside_captures()?;
        Ok(stream.driver().query_stream(stream.raw)?)
    }

    pub fn synchronize(&self) -> Result<()> {
        self.enter()?.0.synchronize()
    }

    /// Later work on this stream waits for what is now queued on `other`.
    pub fn wait_for(&self, other: &Self) -> Result<()> {
        let (other, _) = other.enter()?;
        self.enter()?.0.wait_for(other)
    }

    /// The stream waits until `callback` returns. It must make no CUDA call.
    pub fn add_callback(&self, callback: Box<dyn FnOnce() + Send>) -> Result<()> {
        let (stream, _entered) = self.enter()?;
        if stream.driver().is_capturing(stream.raw)? {
            return Err(Error::state("a callback runs once, so it cannot be captured into a graph"));
        }
        Ok(stream.driver().add_callback(stream.raw, callback)?)
    }
}

/// The least and the greatest priority. The greatest is the lower number.
pub fn priority_range(device: i32) -> Result<(i32, i32)> {
    let life = runtime::get()?.context(device)?.life;
    let _entered = life.enter()?;
    Ok(life.driver.priority_range()?)
}

//! The current stream of each thread and device.

use super::home::{self, Home};
use super::{ResolvedStream, Stream, default_stream, raw};
use crate::config::MAX_DEVICES;
use crate::driver::{Entered, RawStream, process};
use crate::error::Result;
use crate::handle::{Handle, Owned};
use crate::memory::Lane;
use crate::runtime;
use crate::runtime::context::Context;
use crate::runtime::device;
use crate::runtime::{guests, thread};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::rc::Rc;

/// Gives the stream for a device, at the time when one is first needed there.
pub type Chooser = Rc<dyn Fn(usize) -> Result<Owned<Stream>>>;

struct Current {
    /// Each holds a reference. `None` is the default stream.
    streams: [Cell<Option<&'static Stream>>; MAX_DEVICES],
    /// A bit for each device whose stream `chooser` has yet to give.
    undecided: Cell<u64>,
    chooser: ManuallyDrop<Cell<Option<Chooser>>>,
    watched: Cell<bool>,
}

crate::sync::lasting_local! {
    static CURRENT: Current = Current {
        streams: [const { Cell::new(None) }; MAX_DEVICES],
        undecided: Cell::new(0),
        chooser: ManuallyDrop::new(Cell::new(None)),
        watched: Cell::new(false),
    };
}

impl Current {
    /// `None` is the default stream. The stream may be from before a reset.
    #[inline]
    fn chosen(&self, device: usize) -> Result<Option<&'static Stream>> {
        if self.undecided.get() >> device & 1 == 1 {
            self.decide(device)?;
        }
        Ok(self.streams[device].get())
    }

    #[cold]
    fn decide(&self, device: usize) -> Result<()> {
        let chooser = self.chooser.take();
        self.chooser.set(chooser.clone());
        let stream = chooser.map_or_else(|| Ok(Owned::share(default_stream(device))), |choose| choose(device))?;
        self.replace(stream);
        Ok(())
    }

    #[inline]
    fn replace(&self, stream: Owned<Stream>) -> Owned<Stream> {
        let device = stream.device();
        self.watch();
        home::forget();
        self.undecided.set(self.undecided.get() & !(1 << device));
        let kept = Some(stream.keep()).filter(|stream| stream.context.load().is_some());
        Owned::adopt(self.streams[device].replace(kept).unwrap_or_else(|| default_stream(device)))
    }

    #[inline]
    fn watch(&self) {
        if !self.watched.replace(true) {
            thread::at_end(|| choose_everywhere(None));
        }
    }
}

/// Borrowed. After a reset it is the default stream again. Creates no context.
#[inline]
pub fn get(device: i32) -> Result<&'static Stream> {
    let runtime = runtime::get()?;
    CURRENT.with(|current| {
        // With one device and its default stream, the driver need not be asked which device is current.
        if device == device::CURRENT && runtime.devices.len() == 1 && current.chosen(0)?.is_none() {
            return Ok(default_stream(0));
        }
        let (device, live) =
            if device == device::CURRENT { runtime.current_device()? } else { (runtime.device(device)?.index, None) };
        let is_usable = |stream: &&Stream| match (live, stream.context.load()) {
            (Some(live), Some(own)) if own.is(live) => true,
            _ => !stream.is_stale(),
        };
        Ok(current.chosen(device)?.filter(is_usable).unwrap_or_else(|| default_stream(device)))
    })
}

/// The stream for work on the memory of a live context: the current one of its device. That may belong to another
/// context there.
#[inline]
pub fn resolve(context: &'static Context) -> Result<ResolvedStream> {
    if let Some(stream) = CURRENT.with(|current| current.chosen(context.device()))?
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
    Ok((home, home.queue.context.life.enter()?))
}

/// As [`home`], if its context is current already. Creates and binds none.
#[inline(always)]
pub fn home_if_bound() -> Option<Home> {
    if let Some((home, _)) = confirmed_home() {
        return Some(home);
    }
    let (_, live_context) = runtime::get().ok()?.current_device().ok()?;
    live_context.and_then(|live| find_home().ok().filter(|home| home.queue.context.is(live)))
}

#[inline(always)]
fn confirmed_home() -> Option<(Home, Entered)> {
    let home = last_home().filter(|_| !process::is_forked())?;
    Some((home, home.queue.context.life.if_current()?))
}

/// Its context may no longer be current, nor alive.
#[inline(always)]
fn last_home() -> Option<Home> {
    let home = home::last()?;
    // Another thread may have loaded code with a per-thread default stream since.
    if raw::is_per_thread_default() && std::ptr::eq(home.queue.lane, home.queue.context.cache.lanes().default_lane()) {
        return None;
    }
    Some(home)
}

/// The last home, if it is right for a block of its context. That takes no driver call, unless the thread could have
/// changed to another context of the same device.
#[inline(always)]
pub fn home_for_free() -> Option<Home> {
    if guests::have_been_seen() { confirmed_home().map(|(home, _)| home) } else { last_home() }
}

#[inline(never)]
fn find_home() -> Result<Home> {
    let context = runtime::get()?.current_context()?;
    let mut queue = resolve(context)?;
    if queue.raw.is_default() {
        queue.lane = raw::default_lane(queue.context)?;
    }
    let home = Home { queue, shelf: thread::shelf(queue.context) };
    // The thread has the shelf only until it ends.
    CURRENT.with(Current::watch);
    // An external stream may be destroyed while it is current, and its handle be given to another.
    if queue.lane.is_ordered() && (queue.raw.is_default() || queue.lane.handle() == queue.raw) {
        home::remember(home);
    } else {
        home::forget();
    }
    Ok(home)
}

/// The lane of the current stream on the device of `context`, for a free. It touches no stream that may be gone.
pub fn lane(context: &'static Context) -> &'static Lane {
    let lanes = context.cache.lanes();
    let stream = CURRENT.with(|current| current.streams[context.device()].get());
    let lane = match stream.and_then(|stream| Some((stream, stream.context.load()?))) {
        Some((stream, own)) if own.is(context) || !own.life.was_reset() => match stream.lane.load() {
            None if stream.raw() == RawStream::PER_THREAD => raw::per_thread_lane(own).ok(),
            None => own.cache.branch_of_handle(stream.raw()).or(stream.last_lane.load()),
            lane => lane,
        },
        _ => raw::default_lane(context).ok(),
    };
    lane.unwrap_or(lanes.unordered())
}

/// Makes `stream` current on its own device, and gives the one that was.
#[inline]
pub fn exchange(stream: &'static Stream) -> Result<Owned<Stream>> {
    let device = runtime::get()?.device(stream.device() as i32)?.index;
    CURRENT.with(|current| current.chosen(device).map(|_| current.replace(Owned::share(stream))))
}

/// Sets the stream of every device, without touching those that the thread never uses.
/// With `None`, the default streams.
pub fn choose_everywhere(chooser: Option<Chooser>) {
    CURRENT.with(|current| {
        current.watch();
        home::forget();
        current.undecided.set(if chooser.is_some() { u64::MAX } else { 0 });
        current.chooser.set(chooser);
        for stream in current.streams.iter().filter_map(Cell::take) {
            stream.release();
        }
    });
}

/// Whether `stream` is this thread's on its device.
pub fn is(stream: &Stream) -> bool {
    CURRENT.with(|current| current.streams[stream.device()].get().is_some_and(|own| std::ptr::eq(own, stream)))
}

/// Goes back to the default stream if `stream` is current.
pub fn abandon(stream: &Stream) {
    if is(stream) {
        CURRENT.with(|current| current.replace(Owned::share(default_stream(stream.device()))));
    }
}

//! Events. The driver's object comes with the first record, on that device.

use crate::driver::{
    BesideCaptures, Code, ContextLife, Entered, EventOptions, NativeEvent, RawEvent, RawStream, Status,
};
use crate::error::{Error, Result, require};
use crate::handle::{self, Count, Handle, Owned, Tag};
use crate::memory::Mark;
use crate::runtime;
use crate::runtime::hook::{self, SyncKind};
use crate::stream::{ResolvedStream, Stream};
use crate::sync::{Lock, thread_number};
use crossbeam_utils::atomic::AtomicCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// The order of the fields leaves no padding where another type has its [`Tag`].
#[derive(Default)]
#[repr(C, align(64))]
pub struct Event {
    raw: AtomicUsize,
    count: Count,
    /// `None` until recorded.
    life: AtomicCell<Option<&'static ContextLife>>,
    /// The driver's event. It is kept when this object is recycled, as the next user most likely wants the same kind.
    /// The graphs that have a node for it share it.
    native: Mutex<Option<Box<Native>>>,
    tag: Tag<Self>,
    timing: AtomicBool,
    blocking_sync: AtomicBool,
    /// In a capture it becomes a node, which each launch records or waits for.
    external: AtomicBool,
    /// For a timed event: whether it was last recorded in a capture, where it only stands for an edge.
    is_edge: AtomicBool,
}

struct Native {
    event: Arc<NativeEvent>,
    options: EventOptions,
    /// The last to record it, which may have been in a capture that is still open. See Note: events and captures.
    thread: u64,
    /// Where the last record was.
    mark: Option<Mark>,
}

impl Handle for Event {
    const NAME: &'static str = "event";
    const LIVE: u32 = u32::from_be_bytes(*b"evnt");
    handle::pool!(Event);

    #[inline]
    fn tag(&self) -> &Tag<Self> {
        &self.tag
    }

    fn retain(&self) {
        self.count.increment();
    }

    #[inline]
    fn release(&'static self) {
        if !self.count.decrement() {
            return;
        }
        if let Some(runtime) = runtime::for_freeing().filter(|_| self.life.load().is_some()) {
            hook::notify(SyncKind::EventDelete, self.raw(), RawStream::NULL);
            if runtime.config.debug || self.external.load(Relaxed) {
                self.native.hold().take();
            }
        }
        handle::recycle(self);
    }

    fn describe(&self) -> String {
        format!("refcount {}", self.count.get())
    }
}

impl Event {
    #[inline]
    pub fn new(options: EventOptions, external: bool) -> Result<Owned<Self>> {
        runtime::get()?;
        let event = handle::create::<Self>();
        event.count.start();
        event.timing.store(options.timing, Relaxed);
        event.blocking_sync.store(options.blocking_sync, Relaxed);
        event.external.store(external, Relaxed);
        event.life.store(None);
        Ok(Owned::adopt(event))
    }

    pub fn device(&self) -> Option<usize> {
        self.life.load().map(|life| life.device)
    }

    /// NULL until recorded.
    #[inline]
    pub fn raw(&self) -> RawEvent {
        RawEvent(self.life.load().map_or(0, |_| self.raw.load(Relaxed)))
    }

    #[inline]
    pub fn record(&self, stream: &Stream) -> Result<()> {
        let (stream, entered) = stream.enter()?;
        let mut native = self.native.hold();
        let (is_first, thread) = (self.life.load().is_none(), thread_number());
        let native_event = match (self.life.load(), &mut *native) {
            (Some(own), Some(native)) => Self::check_context(own, entered.life).map(|()| native)?,
            (_, place) => self.prepare_native(&entered, thread, place)?,
        };
        native_event.mark = None;
        if self.external.load(Relaxed) {
            self.record_external(&native_event.event, stream)?;
        } else {
            let mark = stream.lane.mark();
            self.record_ordinary(native_event.event.raw, stream)?;
            native_event.mark = Some(mark);
        }
        native_event.thread = thread;
        self.raw.store(native_event.event.raw.0, Relaxed);
        self.life.store(Some(native_event.event.life));
        drop(native);
        if is_first {
            hook::notify(SyncKind::EventCreate, self.raw(), RawStream::NULL);
        }
        hook::notify(SyncKind::EventRecord, self.raw(), stream.raw);
        Ok(())
    }

    #[inline]
    fn check_context(own: &ContextLife, streams: &ContextLife) -> Result<()> {
        let (device, other) = (own.device, streams.device);
        require!(device == other, 2, "the event belongs to device {device}, but the stream is on device {other}");
        if own.id != streams.id && own.was_reset() { Err(Code::CONTEXT_DESTROYED.into()) } else { Ok(()) }
    }

    /// For the first record.
    #[inline]
    fn prepare_native<'a>(
        &self,
        entered: &Entered,
        thread: u64,
        place: &'a mut Option<Box<Native>>,
    ) -> Status<&'a mut Box<Native>> {
        let options =
            EventOptions { timing: self.timing.load(Relaxed), blocking_sync: self.blocking_sync.load(Relaxed) };
        let suits =
            |kept: &Native| (kept.event.life.id, kept.options, kept.thread) == (entered.life.id, options, thread);
        let native = match place.take().filter(|kept| !self.external.load(Relaxed) && suits(kept)) {
            Some(kept) => kept,
            None => Box::new(Native { event: Arc::new(entered.callers_event(options)?), options, thread, mark: None }),
        };
        Ok(place.insert(native))
    }

    #[inline]
    fn record_ordinary(&self, raw: RawEvent, stream: ResolvedStream) -> Status {
        let is_edge =
            self.timing.load(Relaxed) && !stream.raw.is_default() && stream.driver().is_capturing(stream.raw)?;
        stream.driver().record_event(raw, stream.raw)?;
        self.is_edge.store(is_edge, Relaxed);
        Ok(())
    }

    #[cold]
    fn record_external(&self, event: &Arc<NativeEvent>, stream: ResolvedStream) -> Status {
        self.is_edge.store(false, Relaxed);
        if stream.lane.give_event_to_graph(event)? {
            stream.driver().capture_record(event.raw, stream.raw)
        } else {
            stream.driver().record_event(event.raw, stream.raw)
        }
    }

    /// `None` until recorded.
    fn enter(&self) -> Result<Option<(&'static ContextLife, BesideCaptures)>> {
        runtime::get()?;
        Ok(self.life.load().map(|life| life.enter_beside_captures().map(|scope| (life, scope))).transpose()?)
    }

    /// Later work on `stream`, of any device, waits for the last record.
    pub fn block(&self, stream: &Stream) -> Result<()> {
        runtime::get()?;
        let Some(life) = self.life.load() else { return Ok(()) };
        life.check_alive()?;
        let (stream, _entered) = stream.enter()?;
        let native = self.native.hold();
        let Native { event, mark, .. } = native.as_deref().expect("a recorded event has the driver's");
        if self.external.load(Relaxed) && stream.lane.give_event_to_graph(event)? {
            life.driver.capture_wait(stream.raw, event.raw)?;
        } else {
            life.driver.wait_event(stream.raw, event.raw)?;
        }
        if let Some(mark) = *mark
            && life.driver.is_capturing(stream.raw) == Ok(false)
        {
            stream.lane.note_wait(mark);
        }
        drop(native);
        hook::notify(SyncKind::EventWait, self.raw(), stream.raw);
        Ok(())
    }

    pub fn query(&self) -> Result<bool> {
        Ok(self.enter()?.map_or(Ok(true), |(life, _entered)| life.driver.query_event(self.raw()))?)
    }

    pub fn synchronize(&self) -> Result<()> {
        let Some((life, _entered)) = self.enter()? else { return Ok(()) };
        hook::notify(SyncKind::Event, self.raw(), RawStream::NULL);
        Ok(life.driver.synchronize_event(self.raw())?)
    }

    pub fn elapsed_ms(&self, end: &Self) -> Result<f64> {
        let both = [(1, "start", self), (2, "end", end)];
        for (position, name, event) in both {
            require!(event.device().is_some(), position, "the {name} event has not been recorded");
        }
        for (position, name, event) in both {
            require!(
                event.timing.load(Relaxed),
                position,
                "the {name} event was made without timing: pass THC_EVENT_TIMING"
            );
            require!(
                !event.is_edge.load(Relaxed),
                position,
                "the {name} event was recorded in a graph capture, and launches do not record it: pass THC_EVENT_EXTERNAL"
            );
        }
        if let (Some(first), Some(second)) = (self.device(), end.device())
            && first != second
        {
            return Err(Error::argument(2, format!("the events are on two devices, {first} and {second}")));
        }
        for (_, name, event) in both {
            if !event.query()? {
                let message = format!("the {name} event has not finished: synchronize it first");
                return Err(Error::state(message).with_cuda_code(Code::NOT_READY.0));
            }
        }
        Ok(self.enter()?.map_or(Ok(0.0), |(life, _entered)| life.driver.elapsed_ms(self.raw(), end.raw()))?.into())
    }
}

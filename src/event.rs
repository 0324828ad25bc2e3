//! Events. The driver's object comes with the first record, from that device's pool.

use crate::driver::{
    BesideCaptures, Code, ContextLife, Entered, EventOptions, PooledEvent, RawEvent, RawStream, Status,
};
use crate::error::{Error, Result, require};
use crate::handle::{self, Count, Handle, Owned, Tag};
use crate::runtime;
use crate::runtime::hook::{self, SyncKind};
use crate::stream::{ResolvedStream, Stream};
use crate::sync::Lock;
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
    native: Mutex<Option<Arc<PooledEvent>>>,
    tag: Tag<Self>,
    timing: AtomicBool,
    blocking_sync: AtomicBool,
    /// In a capture it becomes a node, which each launch records or waits for.
    external: AtomicBool,
    /// For a timed event: whether it was last recorded in a capture, where it only stands for an edge.
    is_edge: AtomicBool,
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
        let (queue, entered) = stream.enter()?;
        let life = queue.context.life;
        if self.life.load().is_none() && self.record_first(&entered, queue)? {
            hook::notify(SyncKind::EventCreate, self.raw(), RawStream::NULL);
        } else {
            match self.life.load() {
                Some(own) if own.device != life.device => {
                    let message = format!(
                        "the event belongs to device {}, but the stream is on device {}",
                        own.device, life.device
                    );
                    return Err(Error::argument(2, message));
                }
                Some(own) if own.id != life.id && own.was_reset() => return Err(Code::CONTEXT_DESTROYED.into()),
                _ if self.external.load(Relaxed) => self.record_external(self.native(), queue)?,
                _ => self.record_ordinary(self.raw(), queue)?,
            }
        }
        hook::notify(SyncKind::EventRecord, self.raw(), queue.raw);
        Ok(())
    }

    /// False if another thread came first.
    #[inline]
    fn record_first(&self, entered: &Entered, queue: ResolvedStream) -> Result<bool> {
        let life = entered.life;
        let mut native = self.native.hold();
        if self.life.load().is_some() {
            return Ok(false);
        }
        let options =
            EventOptions { timing: self.timing.load(Relaxed), blocking_sync: self.blocking_sync.load(Relaxed) };
        let is_external = self.external.load(Relaxed);
        let event = match &*native {
            _ if is_external => native.insert(Arc::new(entered.unused_event(options)?)),
            Some(kept) if kept.life.id == life.id && kept.options == options => kept,
            _ => native.insert(Arc::new(entered.event(options)?)),
        };
        let raw = event.raw;
        if is_external {
            self.record_external(event.clone(), queue)?;
        } else {
            self.record_ordinary(raw, queue)?;
        }
        self.raw.store(raw.0, Relaxed);
        self.life.store(Some(life));
        Ok(true)
    }

    /// Only once it is recorded.
    fn native(&self) -> Arc<PooledEvent> {
        self.native.hold().clone().expect("a recorded event has the driver's")
    }

    #[inline]
    fn record_ordinary(&self, raw: RawEvent, queue: ResolvedStream) -> Status {
        let is_edge = self.timing.load(Relaxed) && !queue.raw.is_default() && queue.driver().is_capturing(queue.raw)?;
        queue.driver().record_event(raw, queue.raw)?;
        self.is_edge.store(is_edge, Relaxed);
        Ok(())
    }

    #[cold]
    fn record_external(&self, event: Arc<PooledEvent>, queue: ResolvedStream) -> Status {
        self.is_edge.store(false, Relaxed);
        if queue.context.cache.give_event_to_graph(queue.lane, &event)? {
            queue.driver().capture_record(event.raw, queue.raw)
        } else {
            queue.driver().record_event(event.raw, queue.raw)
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
        let (queue, _entered) = stream.enter()?;
        if self.external.load(Relaxed) && queue.context.cache.give_event_to_graph(queue.lane, &self.native())? {
            life.driver.capture_wait(queue.raw, self.raw())?;
        } else {
            life.driver.wait_event(queue.raw, self.raw())?;
        }
        hook::notify(SyncKind::EventWait, self.raw(), queue.raw);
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

//! Events. The driver's object comes with the first record, from that device's pool.

use crate::driver::{BesideCaptures, Code, ContextLife, Entered, EventOptions, PooledEvent, RawEvent, RawStream};
use crate::error::{Error, Result, require};
use crate::handle::{self, Count, Handle, Owned, Tag};
use crate::runtime;
use crate::runtime::hook::{self, SyncKind};
use crate::stream::Stream;
use crate::sync::Lock;
use crossbeam_utils::atomic::AtomicCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

#[derive(Default)]
#[repr(align(64))]
pub struct Event {
    tag: Tag<Self>,
    count: Count,
    timing: AtomicBool,
    blocking_sync: AtomicBool,
    /// `None` until recorded.
    life: AtomicCell<Option<&'static ContextLife>>,
    raw: AtomicUsize,
    /// The driver's event. It is kept when this object is recycled, as the next user most likely wants the same kind.
    native: Mutex<Option<PooledEvent>>,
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
            if runtime.config.debug {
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
    pub fn new(options: EventOptions) -> Result<Owned<Self>> {
        runtime::get()?;
        let event = handle::create::<Self>();
        event.count.start();
        event.timing.store(options.timing, Relaxed);
        event.blocking_sync.store(options.blocking_sync, Relaxed);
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
        if self.life.load().is_none() && self.record_first(&entered, queue.raw)? {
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
                _ => life.driver.record_event(self.raw(), queue.raw)?,
            }
        }
        hook::notify(SyncKind::EventRecord, self.raw(), queue.raw);
        Ok(())
    }

    /// False if another thread came first.
    #[inline]
    fn record_first(&self, entered: &Entered, stream: RawStream) -> Result<bool> {
        let life = entered.life;
        let mut native = self.native.hold();
        if self.life.load().is_some() {
            return Ok(false);
        }
        let options =
            EventOptions { timing: self.timing.load(Relaxed), blocking_sync: self.blocking_sync.load(Relaxed) };
        let raw = match &*native {
            Some(kept) if kept.life.id == life.id && kept.options == options => kept.raw,
            _ => native.insert(entered.event(options)?).raw,
        };
        life.driver.record_event(raw, stream)?;
        self.raw.store(raw.0, Relaxed);
        self.life.store(Some(life));
        Ok(true)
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
        life.driver.wait_event(queue.raw, self.raw())?;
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

//! A stream, resolved for one operation.

use crate::driver::{Driver, EventOptions, RawEvent, RawStream};
use crate::error::Result;
use crate::memory::{Lane, Requester};
use crate::runtime::context::Context;
use crate::runtime::hook::{self, SyncKind};
use crate::runtime::thread;

/// Whether a stream is ordered with the NULL stream. It is a whole word, because the padding after a `bool` is copied
/// in overlapping pieces, on which the processor stalls in every allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
pub enum NullOrder {
    Blocking,
    NonBlocking,
}

#[derive(Clone, Copy)]
pub struct ResolvedStream {
    pub context: &'static Context,
    pub raw: RawStream,
    pub lane: &'static Lane,
    pub null_order: NullOrder,
}

impl ResolvedStream {
    #[inline]
    pub fn default_of(context: &'static Context) -> Self {
        Self {
            context,
            raw: RawStream::NULL,
            lane: context.cache.lanes().default_lane(),
            null_order: NullOrder::Blocking,
        }
    }

    #[inline]
    pub fn driver(self) -> &'static dyn Driver {
        self.context.life.driver
    }

    /// The stream for a copy that waits. For a blocking stream that is the NULL stream, so that, as in cutorch, the
    /// copy waits for every blocking stream.
    pub fn for_waiting(self) -> Self {
        if self.null_order == NullOrder::Blocking { Self::default_of(self.context) } else { self }
    }

    /// `bytes` must not be 0.
    #[inline]
    pub fn allocate(self, bytes: usize) -> Result<usize> {
        self.context
            .cache
            .allocate(bytes, Requester { lane: self.lane, stream: self.raw, shelf: thread::shelf(self.context) })
    }

    pub fn announce_wait(self) {
        hook::notify(SyncKind::Stream, RawEvent::default(), self.raw);
    }

    pub fn synchronize(self) -> Result<()> {
        let _entered = self.context.life.enter_beside_captures()?;
        self.announce_wait();
        Ok(self.lane.clean_by(|| self.driver().synchronize_stream(self.raw))?)
    }

    /// Later work here waits for what is now queued on `other`, which may be on another device.
    pub fn wait_for(self, other: Self) -> Result<()> {
        let event = {
            let entered = other.context.life.enter_beside_captures()?;
            let event = entered.event(EventOptions::default())?;
            other.driver().record_event(event.raw, other.raw)?;
            event
        };
        let _entered = self.context.life.enter()?;
        self.driver().wait_event(self.raw, event.raw)?;
        hook::notify(SyncKind::EventCreate, event.raw, RawStream::NULL);
        hook::notify(SyncKind::EventRecord, event.raw, other.raw);
        hook::notify(SyncKind::EventWait, event.raw, self.raw);
        hook::notify(SyncKind::EventDelete, event.raw, RawStream::NULL);
        Ok(())
    }
}

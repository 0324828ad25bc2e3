//! A stream, resolved for one operation.

use crate::driver::{Driver, RawEvent, RawStream};
use crate::error::Result;
use crate::memory::{Lane, Requester, Shelf};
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
    /// It is not, but as in cutorch its copies that wait are.
    WaitingCopies,
}

#[derive(Clone, Copy)]
pub struct ResolvedStream {
    pub context: &'static Context,
    pub raw: RawStream,
    pub lane: &'static Lane,
    pub null_order: NullOrder,
}

/// All that an allocation needs to know about its thread, found by one look at a thread-local.
#[derive(Clone, Copy)]
pub struct Home {
    pub stream: ResolvedStream,
    pub shelf: Option<&'static Shelf>,
}

impl Home {
    #[inline(always)]
    pub fn requester(self) -> Requester {
        Requester { lane: self.stream.lane, stream: self.stream.raw, shelf: self.shelf }
    }
}

impl ResolvedStream {
    #[inline]
    pub fn default_of(context: &'static Context) -> Self {
        Self {
            context,
            raw: RawStream::NULL,
            lane: context.cache.lanes.default_lane(),
            null_order: NullOrder::Blocking,
        }
    }

    #[inline]
    pub fn driver(self) -> &'static dyn Driver {
        self.context.life.driver
    }

    /// Call before a copy that waits, with the context entered. In cutorch that ran on the NULL stream, which follows
    /// every blocking stream. So this one now follows the NULL stream, unless the program chose it to be apart.
    #[inline]
    pub fn follow_null_stream(self) -> Result<Self> {
        let is_apart = self.raw.is_default() || self.null_order == NullOrder::NonBlocking;
        // Any use of the NULL stream breaks the capture of a blocking stream.
        if !is_apart && !self.driver().is_capturing(RawStream::NULL)? && !self.driver().is_capturing(self.raw)? {
            self.wait_for(Self::default_of(self.context))?;
        }
        Ok(self)
    }

    /// With the calling thread's shelf.
    #[inline]
    pub fn home(self) -> Home {
        Home { stream: self, shelf: thread::shelf(self.context) }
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
        let entered = other.context.life.enter_beside_captures()?;
        let (event, mark) = (entered.event()?, other.lane.mark());
        let is_captured = event.record(other.raw)?;
        drop(entered);
        let _entered = self.context.life.enter()?;
        self.driver().wait_event(self.raw, event.raw)?;
        if !is_captured {
            self.lane.note_wait(mark);
        }
        hook::notify(SyncKind::EventCreate, event.raw, RawStream::NULL);
        hook::notify(SyncKind::EventRecord, event.raw, other.raw);
        hook::notify(SyncKind::EventWait, event.raw, self.raw);
        hook::notify(SyncKind::EventDelete, event.raw, RawStream::NULL);
        Ok(())
    }
}

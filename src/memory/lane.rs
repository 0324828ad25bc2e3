//! One stream, as the allocator sees it.

use super::arena::Arena;
use super::timeline::Timeline;
use super::{Epoch, LaneId};
use crate::driver::{Code, Gpu, RawStream};
use crate::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::*};
use crate::sync::{Lock, Mutex};
use crossbeam_utils::CachePadded;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Stands for one stream at a time.
    Ordered,
    /// Shared by streams that have no lane. Its freed blocks wait for a context synchronise.
    Unordered,
    /// Shared by raw streams under capture, which cannot be identified. Its freed blocks are held.
    Captured,
}

pub struct Lane {
    pub(super) id: LaneId,
    pub(super) kind: Kind,
    gpu: &'static Gpu,
    pub(super) arena: CachePadded<Mutex<Arena>>,
    timeline: CachePadded<Mutex<Timeline>>,
    epoch: AtomicU64,
    /// A copy of the timeline's, to be read without its lock.
    clean: AtomicU64,
    /// The native stream while it is held, and so cannot name another. Otherwise 0.
    handle: AtomicUsize,
    /// The stream is never destroyed, so it can be asked about without a lock.
    immortal: AtomicBool,
    /// The driver's identity of a caller's raw stream, once this lane is bound to it for good.
    pub(super) raw_stream_id: AtomicU64,
    users: AtomicUsize,
}

/// A lane that uses a block of another. While one exists, the lane stays with its stream.
pub(super) struct User(&'static Lane);

impl User {
    pub fn new(lane: &'static Lane) -> Self {
        lane.users.fetch_add(1, Relaxed);
        Self(lane)
    }

    pub fn ticket(&self) -> Ticket {
        self.0.ticket()
    }
}

impl Clone for User {
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl std::ops::Deref for User {
    type Target = Lane;
    fn deref(&self) -> &Lane {
        self.0
    }
}

impl Drop for User {
    fn drop(&mut self) {
        self.0.users.fetch_sub(1, Release);
    }
}

/// A point in a lane's time.
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    pub lane: &'static Lane,
    pub epoch: Epoch,
}

impl Ticket {
    /// Whether the work queued before this point was known to be complete at the last poll.
    pub fn is_done(self) -> bool {
        self.epoch <= self.lane.clean()
    }

    /// Makes sure that a fence follows this point. True if one had to be recorded.
    pub fn fence(self) -> bool {
        !self.is_done() && self.lane.fence(self.epoch)
    }

    pub fn poll(self) -> bool {
        if !self.is_done() {
            self.lane.poll();
        }
        self.is_done()
    }

    /// Whether polling alone will see this point pass.
    pub fn is_fenced(self) -> bool {
        self.lane.timeline.hold().fenced() >= self.epoch
    }
}

impl Lane {
    pub(super) fn new(id: LaneId, kind: Kind, gpu: &'static Gpu) -> Self {
        Self {
            id,
            kind,
            gpu,
            arena: Default::default(),
            timeline: Default::default(),
            epoch: AtomicU64::new(1),
            clean: AtomicU64::new(0),
            handle: AtomicUsize::new(0),
            immortal: AtomicBool::new(false),
            raw_stream_id: AtomicU64::new(u64::MAX),
            users: AtomicUsize::new(0),
        }
    }

    #[inline]
    pub(super) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    /// Whether the lane stands for one stream, and will go on doing so.
    #[inline(always)]
    pub fn is_ordered(&self) -> bool {
        self.kind == Kind::Ordered
    }

    #[inline]
    pub(super) fn epoch(&self) -> Epoch {
        self.epoch.load(SeqCst)
    }

    pub(super) fn clean(&self) -> Epoch {
        self.clean.load(SeqCst)
    }

    #[inline]
    pub(super) fn handle(&self) -> RawStream {
        RawStream(self.handle.load(Acquire))
    }

    pub(super) fn ticket(&'static self) -> Ticket {
        Ticket { lane: self, epoch: self.epoch() }
    }

    /// Starts a new epoch, and gives the one that ended.
    pub(super) fn end_epoch(&self) -> Epoch {
        self.epoch.fetch_add(1, SeqCst)
    }

    pub(super) fn mark_clean(&self, epoch: Epoch) {
        let mut timeline = self.timeline.hold();
        timeline.mark_clean(epoch);
        self.clean.store(timeline.clean(), SeqCst);
    }

    /// From now on the stream may be asked about and recorded on.
    pub(super) fn attach(&self, stream: RawStream, immortal: bool) {
        self.timeline.hold().attach(stream);
        self.immortal.store(immortal, Release);
        self.handle.store(stream.0, Release);
    }

    /// Records a last fence, and never touches the stream again. `for_good`: it gets no more work.
    pub(super) fn detach(&self, for_good: bool) {
        self.handle.store(0, Release);
        let mut timeline = self.timeline.hold();
        let epoch = self.epoch();
        if let Ok(_scope) = self.gpu.enter_beside_captures() {
            let _ = timeline.fence(self.gpu, || self.end_epoch());
        }
        timeline.detach(epoch, for_good);
    }

    /// Whether no block depends on what the stream does from now on.
    pub(super) fn is_unused(&self) -> bool {
        self.users.load(Acquire) == 0 && self.arena.hold().is_idle(self.clean())
    }

    /// Whether all work queued until `detach` is complete.
    pub(super) fn has_drained(&self) -> bool {
        self.poll();
        self.timeline.hold().has_drained()
    }

    #[inline(always)]
    pub(super) fn is_capturing(&self) -> bool {
        match self.handle() {
            RawStream::NULL => self.kind == Kind::Captured,
            stream => self.ask_whether_capturing(stream),
        }
    }

    #[inline(always)]
    fn ask_whether_capturing(&self, stream: RawStream) -> bool {
        // After a reset the handle dangles, and nothing of the old context runs.
        if self.gpu.was_reset() {
            return false;
        }
        if self.immortal.load(Acquire) {
            return self.gpu.driver.is_capturing(stream) != Ok(false);
        }
        self.ask_under_lock()
    }

    /// The lock keeps the stream from being destroyed meanwhile.
    #[inline(never)]
    fn ask_under_lock(&self) -> bool {
        self.timeline.hold().is_capturing(self.gpu)
    }

    /// A failed record leaves the epoch unfenced, so its memory stays out of use.
    fn fence(&self, epoch: Epoch) -> bool {
        let mut timeline = self.timeline.hold();
        if timeline.fenced() >= epoch {
            return false;
        }
        if let Ok(_scope) = self.gpu.enter_beside_captures() {
            let _ = timeline.fence(self.gpu, || self.end_epoch());
        }
        timeline.fenced() >= epoch
    }

    pub(super) fn poll(&self) {
        let mut timeline = self.timeline.hold();
        match self.gpu.enter_beside_captures() {
            Ok(_scope) => _ = timeline.poll(self.gpu),
            Err(Code::CONTEXT_DESTROYED) => timeline.mark_clean(self.end_epoch()),
            Err(_) => {}
        }
        if timeline.has_ended() {
            timeline.mark_clean(self.end_epoch());
        }
        self.clean.store(timeline.clean(), SeqCst);
    }

    /// For a lane of another device, whose own cache is not at hand.
    pub(super) fn synchronize_context(&self) {
        let epoch = self.end_epoch();
        if let Ok(()) | Err(Code::CONTEXT_DESTROYED) =
            self.gpu.enter().and_then(|_scope| self.gpu.driver.synchronize_context())
        {
            self.mark_clean(epoch);
        }
    }

    /// For the NULL stream, on which a fence would make blocking streams wait for each other.
    /// The context must be current.
    pub(super) fn clean_if_idle(&self) {
        let (driver, epoch) = (self.gpu.driver, self.end_epoch());
        if driver.is_capturing(RawStream::NULL) == Ok(false) && driver.query_stream(RawStream::NULL) == Ok(true) {
            self.mark_clean(epoch);
        }
    }
}

//! One stream, as the allocator sees it.

pub mod arena;
mod blocks;
mod donors;
pub mod graphs;
pub mod history;
pub mod order;
pub mod pending_queue;
mod point;
pub mod registry;
mod timeline;
pub mod users;

use super::counters::Counters;
use super::extent::Extent;
use super::table::{BlockTable, Slot};
use super::{Epoch, LaneId, MAX_LANES};
use crate::driver::{BesideCaptures, Code, ContextLife, Operand, RawStream, Status};
use crate::scalar::{Scalar, Value};
use crate::strided::Strided;
use crate::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::*};
use crate::sync::{Lock, Ranked, rank, thread_number};
use arena::{Arena, Block};
use crossbeam_utils::CachePadded;
use once_cell::race::OnceBox;
use timeline::Timeline;

const NO_STREAM_ID: u64 = u64::MAX;
/// In place of a thread's number.
const ANY_THREAD: u64 = 0;
const NO_THREAD: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LaneKind {
    /// Stands for one stream at a time.
    Ordered,
    /// Shared by streams that have no lane. Its freed blocks wait for a context synchronise.
    Unordered,
    /// Stands for one stream in one capture at a time. See Note: graphs.
    Branch,
    /// Has no stream. Its memory is clean, and for any lane to borrow.
    Spare,
}

/// All lanes of one context, and the books that they share.
pub struct Lanes {
    life: &'static ContextLife,
    table: &'static BlockTable,
    pub(super) counters: &'static Counters,
    slots: &'static [OnceBox<Lane>; MAX_LANES],
    count: AtomicUsize,
    registry: Ranked<registry::Registry, { rank::REGISTRY }>,
    donors: Ranked<donors::Donors, { rank::DONORS }>,
    captures: graphs::Captures,
    has_captured_blocking_stream: AtomicBool,
}

pub struct Lane {
    pub(super) id: LaneId,
    pub(super) kind: LaneKind,
    life: &'static ContextLife,
    pub(super) lanes: &'static Lanes,
    pub(super) arena: CachePadded<Ranked<Arena, { rank::ARENA }>>,
    timeline: CachePadded<Ranked<Timeline, { rank::TIMELINE }>>,
    epoch: AtomicU64,
    /// A copy of the timeline's, to be read without its lock.
    clean: AtomicU64,
    /// The native stream while we keep it alive, so that the handle cannot come to mean another. Otherwise 0.
    handle: AtomicUsize,
    /// Whether the stream is never destroyed. If so, it can be asked about without a lock.
    immortal: AtomicBool,
    /// Whether the stream waits for earlier work on the NULL stream. False where that is not known.
    blocking: AtomicBool,
    /// The driver's id of the caller's raw stream that this lane stands for, or `NO_STREAM_ID`.
    raw_stream_id: AtomicU64,
    /// For a lane with no stream to ask: whether a capture may concern it. Always so for a branch.
    near_capture: AtomicBool,
    branch: Ranked<Option<graphs::Branch>, { rank::BRANCH }>,
    /// Who may record on the stream. See Note: events and captures.
    recorder: AtomicU64,
    /// Whether another thread has left a fence to the recorder.
    is_fence_wanted: AtomicBool,
    /// Points of other lanes that the stream has been made to wait for.
    waited_for: Ranked<Vec<LanePoint>, { rank::BRANCH }>,
    users: AtomicUsize,
    /// Once its stream has been seen at work beside another, it keeps the memory that it has used after this epoch. See
    /// Note: when lanes lend.
    pub(super) keeps_after: AtomicU64,
    /// Whether it has itself missed beside another stream's work. If not, a wait for it ends its keeping.
    pub(super) has_missed_beside_others: AtomicBool,
}

/// A point in a lane's time.
#[derive(Clone, Copy)]
pub(super) struct LanePoint {
    pub lane: &'static Lane,
    pub epoch: Epoch,
}

pub(super) type Points = smallvec::SmallVec<[LanePoint; 1]>;

impl Lane {
    fn new(id: LaneId, kind: LaneKind, lanes: &'static Lanes) -> Self {
        Self {
            id,
            kind,
            life: lanes.life,
            lanes,
            arena: Default::default(),
            timeline: Default::default(),
            epoch: AtomicU64::new(1),
            clean: AtomicU64::new(0),
            handle: AtomicUsize::new(0),
            immortal: AtomicBool::new(false),
            blocking: AtomicBool::new(false),
            raw_stream_id: AtomicU64::new(NO_STREAM_ID),
            near_capture: AtomicBool::new(kind == LaneKind::Branch),
            branch: Ranked::default(),
            recorder: AtomicU64::new(ANY_THREAD),
            is_fence_wanted: AtomicBool::new(false),
            waited_for: Ranked::default(),
            users: AtomicUsize::new(0),
            keeps_after: AtomicU64::new(Epoch::MAX),
            has_missed_beside_others: AtomicBool::new(false),
        }
    }

    #[inline]
    pub(super) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    /// For a block of the lane's context.
    #[inline]
    pub fn owns(&self, block: &Slot) -> bool {
        block.get().lane() == self.id
    }

    /// Whether the lane stands for one stream, and will go on doing so. A branch does not.
    #[inline(always)]
    pub fn is_ordered(&self) -> bool {
        self.kind == LaneKind::Ordered
    }

    #[inline]
    pub(super) fn epoch(&self) -> Epoch {
        self.epoch.load(SeqCst)
    }

    pub(super) fn clean(&self) -> Epoch {
        self.clean.load(SeqCst)
    }

    #[inline]
    pub fn handle(&self) -> RawStream {
        RawStream(self.handle.load(Acquire))
    }

    pub(super) fn point(&'static self) -> LanePoint {
        LanePoint { lane: self, epoch: self.epoch() }
    }

    /// Starts a new epoch, and gives the one that ended.
    pub(super) fn end_epoch(&self) -> Epoch {
        self.epoch.fetch_add(1, SeqCst)
    }

    /// For work that has run. A graph's can run again, so that stays dirty.
    pub(super) fn mark_clean(&self, epoch: Epoch) {
        if !self.has_missed_beside_others.load(Relaxed) {
            self.keeps_after.store(Epoch::MAX, Relaxed);
        }
        let mut timeline = self.timeline.hold();
        if !self.has_live_graph() {
            timeline.mark_clean(epoch);
            self.clean.store(timeline.clean(), SeqCst);
        }
    }

    /// Runs `wait`, which waits for all work of the lane's stream, and so makes its free memory clean.
    #[inline]
    pub fn clean_by<T, E>(&self, wait: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        // Another blocking lane's memory may have had work on the NULL stream, which such a wait need not cover.
        let is_covered = self.is_ordered() && (!self.is_blocking() || self.is_null_stream());
        let epoch = is_covered.then(|| self.end_epoch());
        let outcome = wait()?;
        if let Some(epoch) = epoch {
            self.mark_clean(epoch);
        }
        Ok(outcome)
    }

    /// From now on the stream may be asked about and recorded on.
    pub(super) fn attach(&self, stream: RawStream, immortal: bool, blocking: bool) {
        self.blocking.store(blocking, Relaxed);
        self.timeline.hold().attach(stream);
        self.recorder.store(if stream == RawStream::PER_THREAD { thread_number() } else { ANY_THREAD }, Relaxed);
        self.immortal.store(immortal, Release);
        self.handle.store(stream.0, Release);
    }

    /// Records a last fence, and never touches the stream again. With `for_good`, the stream gets no more work.
    pub(super) fn detach(&self, for_good: bool) {
        self.handle.store(0, Release);
        self.blocking.store(false, Relaxed);
        let mut timeline = self.timeline.hold();
        let epoch = self.epoch();
        if let Ok(entered) = self.life.enter_beside_captures() {
            timeline.reachable_stream().map(|stream| timeline.fence(&entered, stream, || self.end_epoch()));
        }
        timeline.detach(epoch, for_good);
        self.forget_overlap();
    }

    pub(super) fn is_blocking(&self) -> bool {
        if self.is_branch() { self.origin().is_blocking() } else { self.blocking.load(Relaxed) }
    }

    /// Overwrites a freed block in stream order, where the stream can be reached. All ones are a NaN in every float type.
    #[cold]
    pub(super) fn poison(&self, block: Block) {
        let Extent { address, bytes, .. } = self.arena.hold().extent(block);
        let timeline = self.timeline.hold();
        if let Some(stream) = timeline.reachable_stream()
            && let Ok(entered) = self.life.enter()
            && !timeline.is_capturing(self.life)
            && self.may_record()
        {
            // Its next life comes later in this stream's order.
            let _ = entered.driver().fill(
                Operand::vouched_for(&Strided::dense(address, Scalar::Byte, bytes)),
                Value::new(Scalar::Byte, &[0xff]),
                stream,
            );
        }
    }

    /// Whether the stream is gone, and so will ask for no more memory.
    pub(super) fn is_closed(&self) -> bool {
        self.timeline.hold().is_closed() || self.has_gone_graph()
    }

    pub(super) fn is_spare(&self) -> bool {
        self.kind == LaneKind::Spare
    }

    pub(super) fn forget_overlap(&self) {
        self.keeps_after.store(Epoch::MAX, Relaxed);
        self.has_missed_beside_others.store(false, Relaxed);
    }

    pub(super) fn has_overlapped(&self) -> bool {
        self.keeps_after.load(Relaxed) != Epoch::MAX
    }

    /// Whether the stream is a caller's, and may be gone once the call that names it is over.
    pub fn is_raw(&self) -> bool {
        self.kind == LaneKind::Unordered
            || (self.is_ordered() && self.handle() == RawStream::NULL && !self.is_null_stream())
    }

    /// Whether we held the stream, and have not been given it since.
    fn was_let_go(&self) -> bool {
        self.is_ordered() && self.is_raw() && self.raw_stream_id.load(Acquire) == NO_STREAM_ID
    }

    /// Whether no block depends on what the stream does from now on.
    pub(super) fn is_unused(&self) -> bool {
        self.users.load(Acquire) == 0 && self.arena.hold().is_idle_since(self.clean())
    }

    /// Whether all work queued until `detach` is complete.
    pub(super) fn has_drained(&self) -> bool {
        self.poll();
        self.timeline.hold().has_drained()
    }

    /// A failed record leaves the epoch unfenced, so its memory stays out of use.
    fn fence(&self, epoch: Epoch) -> bool {
        let mut timeline = self.timeline.hold();
        if timeline.fenced() >= epoch || self.is_branch() {
            return false;
        }
        if let Some(stream) = timeline.reachable_stream().filter(|_| self.may_record())
            && let Ok(entered) = self.life.enter_beside_captures()
            && timeline.fence(&entered, stream, || self.end_epoch()) == Ok(false)
        {
            self.note_capture();
        }
        let is_fenced = timeline.fenced() >= epoch;
        if !is_fenced {
            self.is_fence_wanted.store(true, Relaxed);
        }
        is_fenced
    }

    pub(super) fn poll(&self) {
        let mut timeline = self.timeline.hold();
        if !self.is_branch() {
            match self.life.enter_beside_captures() {
                Ok(entered) => timeline.poll(&entered),
                Err(Code::CONTEXT_DESTROYED) => timeline.mark_clean(self.end_epoch()),
                Err(_) => {}
            }
        }
        if timeline.has_ended() || self.has_gone_graph() {
            timeline.mark_clean(self.end_epoch());
        }
        self.clean.store(timeline.clean(), SeqCst);
    }

    /// The last resort, for a lane on which no fence can be recorded.
    pub(super) fn wait_for_context(&self) -> Status {
        let epoch = self.end_epoch();
        match self.life.wait_like_free() {
            Ok(()) | Err(Code::CONTEXT_DESTROYED) => self.mark_clean(epoch),
            Err(code) => return Err(code),
        }
        Ok(())
    }

    pub fn life(&self) -> &'static ContextLife {
        self.life
    }

    /// Learns whether the work before `epoch` has run, and tells whether it is known to be running still.
    pub(super) fn is_at_work(&'static self, entered: &BesideCaptures, epoch: Epoch) -> bool {
        let point = LanePoint { lane: self, epoch };
        if !self.is_null_stream() || !self.lanes.any_blocking() {
            return !point.observe() && point.fence_number().is_some();
        }
        // A fence on the NULL stream would make blocking streams wait for each other, and even asking breaks the capture
        // of one, which may begin at any time.
        if !self.lanes.has_captured_blocking_stream.load(Relaxed) && self.life.id == entered.life.id {
            let (driver, epoch) = (entered.driver(), self.end_epoch());
            if driver.is_capturing(RawStream::NULL) == Ok(false) && driver.query_stream(RawStream::NULL) == Ok(true) {
                self.mark_clean(epoch);
            }
        }
        !point.has_passed()
    }
}

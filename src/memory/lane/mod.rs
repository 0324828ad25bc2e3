//! One stream, as the allocator sees it.

pub mod arena;
mod branch;
pub mod captures;
pub mod history;
pub mod order;
pub mod registry;
mod timeline;

use super::extent::Extent;
use super::graph::Graph;
use super::pending_queue::Awaited;
use super::table::Slot;
use super::{Epoch, LaneId};
use crate::driver::{BesideCaptures, Code, ContextLife, Entered, Operand, RawStream, Status};
use crate::scalar::{Scalar, Value};
use crate::strided::Strided;
use crate::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::*};
use crate::sync::{Lock, Ranked, rank, thread_number};
use arena::{Arena, Block};
use crossbeam_utils::CachePadded;
use std::sync::Arc;
use std::time::Duration;
use timeline::{Fence, Timeline};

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

pub struct Lane {
    pub(super) id: LaneId,
    pub(super) kind: LaneKind,
    life: &'static ContextLife,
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
    branch: Ranked<Option<Branch>, { rank::BRANCH }>,
    /// Who may record on the stream. See Note: events and captures.
    recorder: AtomicU64,
    /// Whether another thread has left a fence to the recorder.
    is_fence_wanted: AtomicBool,
    /// Points of other lanes that the stream has been made to wait for.
    waited_for: Ranked<Vec<LanePoint>, { rank::BRANCH }>,
    users: AtomicUsize,
    /// When another lane last found the stream at work.
    pub(super) seen_at_work: Timestamp,
    /// When another lane last borrowed from it.
    pub(super) lent: Timestamp,
}

/// What only a branch has.
struct Branch {
    graph: Arc<Graph>,
    origin: LaneUse,
    /// The stream's handle, which may dangle once the capture has ended.
    handle: RawStream,
    /// Points of other lanes that the branch's later work comes after.
    follows: Vec<LanePoint>,
}

/// A time on the driver's clock, or never.
#[derive(Default)]
pub(super) struct Timestamp(AtomicU64);

impl Timestamp {
    pub fn set(&self, now: Duration) {
        self.0.store(now.as_nanos() as u64 + 1, Relaxed);
    }

    pub fn clear(&self) {
        self.0.store(0, Relaxed);
    }

    pub fn is_within(&self, period: Duration, now: Duration) -> bool {
        self.0.load(Relaxed).checked_sub(1).is_some_and(|then| now < Duration::from_nanos(then) + period)
    }
}

/// A lane that uses a block of another. While one exists, the lane stays with its stream.
pub(super) struct LaneUse(&'static Lane);

impl LaneUse {
    pub fn new(lane: &'static Lane) -> Self {
        lane.users.fetch_add(1, Relaxed);
        Self(lane)
    }

    pub fn lane(&self) -> &'static Lane {
        self.0
    }

    pub fn point(&self) -> LanePoint {
        self.0.point()
    }
}

impl Clone for LaneUse {
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl std::ops::Deref for LaneUse {
    type Target = Lane;
    fn deref(&self) -> &Lane {
        self.0
    }
}

impl Drop for LaneUse {
    fn drop(&mut self) {
        self.0.users.fetch_sub(1, Release);
    }
}

/// A point in a lane's time.
#[derive(Clone, Copy)]
pub(super) struct LanePoint {
    pub lane: &'static Lane,
    pub epoch: Epoch,
}

impl Awaited for LanePoint {
    /// Whether the work queued before this point was known to be complete at the last poll.
    fn has_passed(self) -> bool {
        self.epoch <= self.lane.clean()
    }

    fn is_on_lane_of(self, other: Self) -> bool {
        self.lane.is(other.lane)
    }
}

impl LanePoint {
    /// For each lane, the latest of `points` that has not passed.
    pub fn latest_of(points: impl Iterator<Item = Self>) -> Vec<Self> {
        let mut latest: Vec<Self> = Vec::new();
        for point in points.filter(|point| !point.has_passed()) {
            match latest.iter_mut().find(|known| known.is_on_lane_of(point)) {
                Some(known) => known.epoch = known.epoch.max(point.epoch),
                None => latest.push(point),
            }
        }
        latest
    }

    /// Makes sure that a fence follows this point. True if one had to be recorded.
    pub fn fence(self) -> bool {
        !self.has_passed() && self.lane.fence(self.epoch)
    }

    pub fn poll(self) -> bool {
        if !self.has_passed() {
            self.lane.poll();
        }
        self.has_passed()
    }

    /// Learns whether the point has passed, and if not, sees to it that a later call can. Never waits.
    pub fn observe(self) -> bool {
        self.poll() || (self.fence() && self.poll())
    }

    /// Has later work on `stream` wait for this point. False where no fence can follow it.
    pub fn order_before(self, entered: &Entered, stream: RawStream) -> Status<bool> {
        self.fence();
        let timeline = self.lane.timeline.hold();
        match timeline.fence_after(self.epoch) {
            Some(event) => entered.driver().wait_event(stream, event.raw).map(|()| true),
            None => Ok(self.epoch <= timeline.clean()),
        }
    }

    /// Waits on the host, if a fence can follow the point. Tells whether it has passed.
    pub fn wait(self) -> bool {
        if self.observe() {
            return true;
        }
        let fence = self.lane.timeline.hold().fence_after(self.epoch);
        if let Some(event) = fence
            && let Ok(entered) = self.lane.life.enter_beside_captures()
        {
            let _ = entered.driver().synchronize_event(event.raw);
        }
        self.poll()
    }

    /// Whether polling alone will see this point pass.
    pub fn is_fenced(self) -> bool {
        self.lane.timeline.hold().fenced() >= self.epoch
    }
}

impl Lane {
    pub(super) fn new(id: LaneId, kind: LaneKind, life: &'static ContextLife) -> Self {
        Self {
            id,
            kind,
            life,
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
            seen_at_work: Timestamp::default(),
            lent: Timestamp::default(),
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
        self.seen_at_work.clear();
        self.lent.clear();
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

    /// Whether no block depends on what the stream does from now on.
    pub(super) fn is_unused(&self) -> bool {
        self.users.load(Acquire) == 0 && self.arena.hold().is_idle(self.clean())
    }

    /// Whether all work queued until `detach` is complete.
    pub(super) fn has_drained(&self) -> bool {
        self.poll();
        self.timeline.hold().has_drained()
    }

    pub(super) fn is_capturing(&self) -> bool {
        match self.handle() {
            RawStream::NULL => self.is_branch() && self.graph().is_being_captured() != Ok(false),
            stream => self.ask_whether_capturing(stream),
        }
    }

    /// False where no graph needs to know of what happens on this lane now.
    #[inline(always)]
    pub(super) fn may_concern_graph(&self) -> bool {
        match self.handle() {
            RawStream::NULL => self.near_capture.load(Relaxed),
            stream => self.ask_whether_capturing(stream),
        }
    }

    /// The same with one driver call, for a caller who is working on the stream, which is therefore alive.
    #[inline(always)]
    pub(super) fn work_may_concern_graph(&self) -> bool {
        match self.handle() {
            RawStream::NULL => self.near_capture.load(Relaxed),
            stream => {
                let is_capturing = self.life.driver.is_capturing(stream) != Ok(false);
                if is_capturing || self.recorder.load(Relaxed) != ANY_THREAD {
                    self.become_recorder();
                }
                is_capturing
            }
        }
    }

    /// For a thread that is working on a stream which not all may record on.
    #[cold]
    fn become_recorder(&self) {
        self.recorder.store(thread_number(), Relaxed);
        if self.is_fence_wanted.load(Relaxed) && self.fence(self.epoch()) {
            self.is_fence_wanted.store(false, Relaxed);
        }
    }

    #[cold]
    fn note_capture(&self) {
        if self.handle() != RawStream::NULL {
            let _ = self.recorder.compare_exchange(ANY_THREAD, NO_THREAD, Relaxed, Relaxed);
        }
    }

    pub(super) fn has_been_captured(&self) -> bool {
        let is_restricted = self.recorder.load(Relaxed) != ANY_THREAD && self.handle() != RawStream::PER_THREAD;
        is_restricted || self.with_branch(|branch| branch.handle != RawStream::NULL) == Some(true)
    }

    fn may_record(&self) -> bool {
        [ANY_THREAD, thread_number()].contains(&self.recorder.load(Relaxed))
    }

    #[inline(always)]
    fn ask_whether_capturing(&self, stream: RawStream) -> bool {
        // After a reset the handle dangles, and nothing of the old context runs.
        if self.life.was_reset() {
            return false;
        }
        let is_capturing = if self.immortal.load(Acquire) {
            self.life.driver.is_capturing(stream) != Ok(false)
        } else {
            self.ask_under_lock()
        };
        if is_capturing {
            self.note_capture();
        }
        is_capturing
    }

    /// The lock keeps the stream from being destroyed meanwhile.
    #[inline(never)]
    fn ask_under_lock(&self) -> bool {
        self.timeline.hold().is_capturing(self.life)
    }

    /// A failed record leaves the epoch unfenced, so its memory stays out of use.
    fn fence(&self, epoch: Epoch) -> bool {
        let mut timeline = self.timeline.hold();
        if timeline.fenced() >= epoch || self.is_branch() {
            return false;
        }
        if let Some(stream) = timeline.reachable_stream().filter(|_| self.may_record())
            && let Ok(entered) = self.life.enter_beside_captures()
            && timeline.fence(&entered, stream, || self.end_epoch()) == Ok(Fence::Captured)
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

    pub(super) fn belongs_to(&self, life: &ContextLife) -> bool {
        std::ptr::eq(self.life, life)
    }

    /// For the NULL stream, on which a fence would make blocking streams wait for each other.
    pub(super) fn clean_if_idle(&self, entered: &BesideCaptures) {
        let (driver, epoch) = (entered.driver(), self.end_epoch());
        if driver.is_capturing(RawStream::NULL) == Ok(false) && driver.query_stream(RawStream::NULL) == Ok(true) {
            self.mark_clean(epoch);
        }
    }
}

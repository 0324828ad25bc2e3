//! Making one stream's work follow a point of another, without waiting twice.

use super::{Lane, LanePoint};
use crate::driver::{Entered, RawStream, Status};
use crate::sync::Lock;
use crate::sync::atomic::Ordering::Acquire;

/// A point that an event of the caller's follows.
#[derive(Clone, Copy)]
pub struct Mark(LanePoint);

/// The work that used a block's memory before the block was allocated.
#[must_use]
pub struct EarlierLife(Option<LanePoint>);

impl EarlierLife {
    /// For memory that has none, or whose own stream uses it.
    pub const OVER: Self = Self(None);

    #[inline]
    pub(in crate::memory) fn until(point: LanePoint) -> Self {
        // A graph's work is over whenever the program says so.
        Self(Some(point).filter(|point| !point.has_passed() && !point.lane.is_branch()))
    }

    /// Has later work on `stream`, which goes to `lane`, follow it.
    #[inline(always)]
    pub fn order_before(self, lane: &Lane, stream: RawStream) -> Status {
        self.0.map_or(Ok(()), |point| lane.follow(point, stream))
    }
}

impl Lane {
    /// Call just before an event is recorded on the stream.
    #[inline]
    pub fn mark(&'static self) -> Mark {
        Mark(LanePoint { lane: self, epoch: self.end_epoch() })
    }

    /// Call once the stream has been made to wait for the event of `mark`, outside any capture.
    pub fn note_wait(&self, Mark(point): Mark) {
        if self.is_ordered() && point.lane.is_ordered() {
            let mut waited_for = self.waited_for.hold();
            waited_for.retain(|known| !known.has_passed());
            match waited_for.iter_mut().find(|known| known.is_on_lane_of(point)) {
                Some(known) => known.epoch = known.epoch.max(point.epoch),
                None => waited_for.push(point),
            }
        }
    }

    pub(super) fn is_null_stream(&self) -> bool {
        self.immortal.load(Acquire) && self.handle() == RawStream::NULL
    }

    pub(in crate::memory) fn is_known_to_follow(&self, point: LanePoint) -> bool {
        let other = point.lane;
        let is_implicit =
            (self.is_null_stream() && other.is_blocking()) || (other.is_null_stream() && self.is_blocking());
        let has_waited = || self.waited_for.hold().iter().any(|known| known.covers(point));
        (is_implicit && std::ptr::eq(other.life, self.life)) || self.follows(point) || has_waited()
    }

    /// Has later work on `stream`, which is this lane's, wait for the point. Where no fence can follow the point, the
    /// host waits.
    #[inline(never)]
    pub(super) fn follow(&self, point: LanePoint, stream: RawStream) -> Status {
        if self.is_branch() {
            // A graph can have no edge to work outside it. What its own streams did before is left to the launch.
            point.wait();
            return Ok(());
        }
        if self.is_known_to_follow(point) || point.poll() {
            return Ok(());
        }
        if self.wait_in_stream(&self.life.enter()?, point, stream)? { Ok(()) } else { point.lane.wait_for_context() }
    }

    /// False where no fence can follow the point.
    pub(in crate::memory) fn wait_in_stream(
        &self,
        entered: &Entered,
        point: LanePoint,
        stream: RawStream,
    ) -> Status<bool> {
        let waits = point.order_before(entered, stream)?;
        if waits {
            self.note_wait(Mark(point));
        }
        Ok(waits)
    }

    /// The point after the work so far on `stream`, which is this lane's. A fence follows it even if the stream is raw.
    pub(in crate::memory) fn fenced_point(&'static self, entered: &Entered, stream: RawStream) -> Status<LanePoint> {
        let point = self.point();
        if self.is_ordered() {
            self.timeline.hold().fence(entered, stream, || self.end_epoch())?;
        }
        Ok(point)
    }

    /// The point after all work that we can know of. For a wrapped stream that was let go, that is its last fence.
    pub(in crate::memory) fn last_point(&'static self) -> LanePoint {
        let last_epoch = if self.was_let_go() { self.timeline.hold().last_fenced_epoch() } else { None };
        LanePoint { lane: self, epoch: last_epoch.unwrap_or_else(|| self.epoch()) }
    }
}

//! The streams that use memory which is in no device cache: a pinned block, a plain one or an import.

use super::lane::arena::LaneUses;
use super::lane::{Lane, LanePoint, LaneUse};
use super::pending_queue::{Awaited, Points};
use crate::driver::{ContextLife, Entered, RawStream, Status};
use crate::sync::Lock;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// One record covers all work on a stream until the memory is freed.
#[derive(Default)]
pub struct Users(LaneUses);

/// The work that freed memory must outlive.
pub struct LastUses(pub(super) Points<LanePoint>);

impl Users {
    /// `lane` is a stream's, or its branch in a capture.
    pub fn add(&mut self, lane: &'static Lane) {
        if self.0.iter().any(|known| known.is(lane)) {
            return;
        }
        // The branch of a raw stream is all that we know of that stream, until another has its handle.
        let is_replaced =
            |known: &Lane| known.unidentified_handle().is_none_or(|own| lane.unidentified_handle() == Some(own));
        self.0.retain(|known| !(known.has_gone_graph() && is_replaced(known)));
        self.0.push(LaneUse::new(lane));
        // After the capture, the program works on the stream itself.
        if lane.is_branch() && lane.origin().is_ordered() {
            self.add(lane.origin());
        }
    }

    /// At the free. `branch_of` gives the branch of a lane that is being captured just now.
    pub fn finish(self, branch_of: impl Fn(&'static Lane) -> Option<&'static Lane>) -> LastUses {
        self.finish_before_wait_for(None, branch_of)
    }

    /// As [`Self::finish`], without the streams of a context that the caller will wait for anyway.
    pub(super) fn finish_before_wait_for(
        self,
        context: Option<&ContextLife>,
        branch_of: impl Fn(&'static Lane) -> Option<&'static Lane>,
    ) -> LastUses {
        let is_covered = |lane: &&Lane| !lane.is_branch() && context.is_some_and(|context| lane.belongs_to(context));
        let lanes = self.0.iter().map(LaneUse::lane).flat_map(|lane| [Some(lane), branch_of(lane)]).flatten();
        let lanes = lanes.filter(|lane| !is_covered(lane));
        let mut points: Points<_> = lanes.map(Lane::last_point).collect();
        points.extend(unseen_uses());
        LastUses(points)
    }
}

impl LastUses {
    /// Whether a graph that can still run is among them.
    pub fn are_held(&self) -> bool {
        self.0.iter().any(|point| point.is_held())
    }

    /// Waits on the host, and tells whether they are over. They are not while they are held, nor after a failure.
    pub fn wait(&self) -> bool {
        let has_run = |point: &LanePoint| point.wait() || point.lane.wait_for_context().is_ok();
        !self.are_held() && self.0.iter().all(has_run)
    }
}

static UNSEEN: Mutex<Vec<LanePoint>> = Mutex::new(Vec::new());
static ANY_UNSEEN: AtomicBool = AtomicBool::new(false);

/// For work that has just been queued on `stream`, and that finds its memory through pointers on the device. Until it
/// has run, it counts as a user of all that is freed.
pub fn note_unseen_operands(entered: &Entered, lane: &'static Lane, stream: RawStream) -> Status {
    let point = lane.fenced_point(entered, stream)?;
    let mut unseen = UNSEEN.hold();
    unseen.retain(|earlier| !earlier.is_on_lane_of(point));
    unseen.push(point);
    ANY_UNSEEN.store(true, Relaxed);
    Ok(())
}

#[inline(always)]
pub(super) fn any_unseen_operands() -> bool {
    ANY_UNSEEN.load(Relaxed)
}

pub(super) fn unseen_uses() -> Vec<LanePoint> {
    if !any_unseen_operands() {
        return Vec::new();
    }
    let mut unseen = UNSEEN.hold();
    unseen.retain(|point| !point.poll());
    ANY_UNSEEN.store(!unseen.is_empty(), Relaxed);
    unseen.clone()
}

//! What a lane does as a branch. See Note: graphs.

use super::{Branch, Lane, LaneKind, LanePoint, LaneUse};
use crate::driver::{Capture, Entered, RawStream, Status};
use crate::memory::Epoch;
use crate::memory::graph::Graph;
use crate::memory::pending_queue::{Awaited, Points};
use crate::sync::Lock;
use std::sync::Arc;

impl LanePoint {
    /// Whether it is in a graph that can still run. No wait makes such a point pass.
    pub fn is_held(self) -> bool {
        self.lane.has_live_graph() && !self.has_passed()
    }
}

impl Lane {
    #[inline(always)]
    pub fn is_branch(&self) -> bool {
        self.kind == LaneKind::Branch
    }

    #[inline]
    pub(super) fn with_branch<T>(&self, look: impl FnOnce(&mut Branch) -> T) -> Option<T> {
        if self.is_branch() { self.branch.hold().as_mut().map(look) } else { None }
    }

    /// The lane must be new, or vacant.
    pub(super) fn become_branch(&self, graph: Arc<Graph>, origin: &'static Lane, handle: RawStream) {
        origin.note_capture();
        // So that no poll takes the new graph's work for the old one's.
        let _timeline = self.timeline.hold();
        *self.branch.hold() = Some(Branch { graph, origin: LaneUse::new(origin), handle, follows: Vec::new() });
    }

    /// Whether another capture can take the branch over, memory and all.
    pub(super) fn is_vacant_branch(&self) -> bool {
        if !self.has_gone_graph() {
            return false;
        }
        self.poll();
        self.is_unused()
    }

    pub(in crate::memory) fn graph(&self) -> Arc<Graph> {
        self.with_branch(|branch| branch.graph.clone()).expect("only a branch is asked")
    }

    pub(in crate::memory) fn origin(&self) -> &'static Lane {
        self.with_branch(|branch| branch.origin.lane()).expect("only a branch is asked")
    }

    /// For a branch whose stream could not be identified: the handle that it had.
    pub(in crate::memory) fn unidentified_handle(&self) -> Option<RawStream> {
        self.with_branch(|branch| (!branch.origin.is_ordered()).then_some(branch.handle)).flatten()
    }

    pub(in crate::memory) fn has_live_graph(&self) -> bool {
        self.with_branch(|branch| branch.graph.is_gone()) == Some(false)
    }

    pub(in crate::memory) fn has_gone_graph(&self) -> bool {
        self.with_branch(|branch| branch.graph.is_gone()) == Some(true)
    }

    pub(in crate::memory) fn shares_graph_with(&self, other: &Self) -> bool {
        self.is_branch() && other.is_branch() && Arc::ptr_eq(&self.graph(), &other.graph())
    }

    /// Whether later work on this lane comes after the point, with no further wait.
    pub(in crate::memory) fn follows(&self, point: LanePoint) -> bool {
        if point.lane.is(self) {
            return self.is_ordered() || self.is_branch();
        }
        let covers = |known: &LanePoint| known.is_on_lane_of(point) && known.epoch >= point.epoch;
        self.with_branch(|branch| branch.follows.iter().any(covers)) == Some(true)
    }

    pub(super) fn note_that_it_follows(&self, point: LanePoint) {
        self.with_branch(|branch| branch.follows = LanePoint::latest_of(branch.follows.iter().copied().chain([point])));
    }

    /// No work uses memory that this lane freed in `epoch` once these have passed.
    pub(in crate::memory) fn waits_for(&'static self, epoch: Epoch) -> Points<LanePoint> {
        [LanePoint { lane: self, epoch }].into()
    }

    /// Runs `ask` on the lane's stream, if that can be reached. It cannot be destroyed meanwhile.
    pub(super) fn with_stream<T>(&self, ask: impl FnOnce(RawStream) -> T) -> Option<T> {
        self.timeline.hold().reachable_stream().map(ask)
    }

    pub(in crate::memory) fn running_capture(&self, entered: &Entered) -> Status<Option<(Capture, RawStream)>> {
        let ask = |stream| Ok(entered.driver().capture_of(stream)?.map(|capture| (capture, stream)));
        self.with_stream(ask).unwrap_or(Ok(None))
    }
}

//! What a lane does as a branch. See Note: graphs.

use super::graph::Graph;
use crate::driver::{Capture, Entered, RawStream, Status};
use crate::memory::lane::users::LaneUse;
use crate::memory::lane::{Lane, LaneKind, LanePoint};
use crate::sync::Lock;
use std::sync::Arc;

/// What only a branch has.
pub struct Branch {
    graph: Arc<Graph>,
    origin: LaneUse,
    /// The stream's handle, which may dangle once the capture has ended.
    pub handle: RawStream,
    /// Points of other lanes that the branch's later work comes after.
    follows: Vec<LanePoint>,
}

impl Lane {
    #[inline(always)]
    pub fn is_branch(&self) -> bool {
        self.kind == LaneKind::Branch
    }

    #[inline]
    pub(in crate::memory::lane) fn with_branch<T>(&self, look: impl FnOnce(&mut Branch) -> T) -> Option<T> {
        if self.is_branch() { self.branch.hold().as_mut().map(look) } else { None }
    }

    /// The lane must be new, or vacant. Without a `graph`, it stands for those whose end we cannot learn.
    pub(in crate::memory::lane) fn become_branch(
        &self,
        graph: Option<Arc<Graph>>,
        origin: &'static Lane,
        handle: RawStream,
    ) {
        let graph = graph.unwrap_or_else(|| Arc::new(Graph::unknown(self.life)));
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
        self.with_branch(|branch| branch.follows.iter().any(|known| known.covers(point))) == Some(true)
    }

    pub(super) fn note_that_it_follows(&self, point: LanePoint) {
        self.with_branch(|branch| branch.follows = LanePoint::latest_of(branch.follows.iter().copied().chain([point])));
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

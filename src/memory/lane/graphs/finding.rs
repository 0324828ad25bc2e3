//! Finding the branch that a stream's work goes to, and making one for a capture that is new. See Note: graphs.

use crate::driver::{BesideCaptures, Capture, NativeEvent, RawStream, Status};
use crate::error::{Error, Result};
use crate::memory::lane::{Lane, Lanes};
use crate::sync::Lock;
use std::sync::Arc;

impl Lane {
    /// For the lane of a stream that is in a capture.
    fn find_or_add_branch(
        &'static self,
        entered: &BesideCaptures,
        captured: (Capture, RawStream),
    ) -> Status<&'static Lane> {
        let lanes = self.lanes;
        if let Some(branch) = lanes.captures.find(captured.0, captured.1) {
            return Ok(branch);
        }
        // Pending blocks keep the branches of gone graphs from being used again.
        lanes.poll_all_pending();
        let add = || lanes.captures.find_or_add(entered, lanes, captured, self);
        let branch = add()?;
        if !branch.is(lanes.of_unknown_graphs()) {
            return Ok(branch);
        }
        // So do live blocks that such graphs used.
        for lane in lanes.all() {
            lane.arena.hold().all_users().for_each(|users| lane.replace_gone_branches(users));
        }
        add()
    }

    /// The same for the thread that is working on the stream.
    fn watched_branch(
        &'static self,
        entered: &BesideCaptures,
        captured: (Capture, RawStream),
    ) -> Status<&'static Lane> {
        let branch = self.find_or_add_branch(entered, captured)?;
        self.lanes.captures.watch(entered, self.lanes, captured).map(|()| branch)
    }

    /// The lane that a new block for this one belongs to.
    pub(in crate::memory) fn lane_for_allocation(&'static self) -> Result<&'static Lane> {
        let entered = self.life.enter_beside_captures()?;
        let captured = self.running_capture(&entered)?;
        captured.map_or(Ok(self), |captured| self.watched_branch(&entered, captured))?.unless_unknown_graph()
    }

    fn branch_of_held(&'static self) -> Status<Option<&'static Lane>> {
        let entered = self.life.enter_beside_captures()?;
        self.running_capture(&entered)?.map(|captured| self.find_or_add_branch(&entered, captured)).transpose()
    }

    #[cold]
    fn ask_for_branch(&'static self) -> Status<Option<&'static Lane>> {
        if self.is_branch() || self.life.was_reset() {
            return Ok(self.is_branch().then_some(self));
        }
        if self.handle() != RawStream::NULL {
            return self.branch_of_held();
        }
        let branch = self.lanes.last_handle(self).and_then(|stream| self.lanes.branch_of_handle(stream));
        if branch.is_none() {
            self.lanes.captures.clear_capture_hint(self.lanes, self);
        }
        Ok(branch)
    }

    /// The branch that work on this lane goes to just now. For a call that cannot fail.
    #[inline]
    pub fn branch_now(&'static self) -> Option<&'static Lane> {
        self.may_concern_graph().then(|| self.ask_for_branch().unwrap_or(Some(self.lanes.of_unknown_graphs())))?
    }

    /// The same for a lane that the caller is working on.
    #[inline]
    pub fn branch_for_work(&'static self) -> Option<&'static Lane> {
        self.work_may_concern_graph().then(|| self.ask_for_branch().unwrap_or(Some(self.lanes.of_unknown_graphs())))?
    }

    /// The lane that the caller's work goes to: the branch in a capture, and else this one.
    #[inline(always)]
    pub fn lane_for_work(&'static self) -> Result<&'static Lane> {
        if self.work_may_concern_graph() {
            self.ask_for_branch()?.unwrap_or(self).unless_unknown_graph()
        } else {
            Ok(self)
        }
    }

    /// Refuses a graph that has no lane of its own, as nothing would tell when its memory is free again.
    fn unless_unknown_graph(&'static self) -> Result<&'static Lane> {
        if self.is(self.lanes.of_unknown_graphs()) {
            return Err(Error::state(
                "too many graphs: a context has room for about 6,000. Destroy some, and free what was allocated in them",
            ));
        }
        Ok(self)
    }

    /// For a branch whose stream could not be identified: the capture that its handle is in now.
    pub(super) fn later_branch(&self) -> Option<&'static Lane> {
        self.lanes.branch_of_handle(self.unidentified_handle().filter(|_| !self.life.was_reset())?)
    }

    /// As `branch_now`, and a branch gives way to a later one.
    pub fn latest_branch(&'static self) -> Option<&'static Lane> {
        self.later_branch().or_else(|| self.branch_now())
    }

    /// If the caller's work on this lane is being captured, keeps the event for as long as that graph lives, and says so.
    pub fn give_event_to_graph(&'static self, event: &Arc<NativeEvent>) -> Status<bool> {
        let branch = if self.work_may_concern_graph() { self.ask_for_branch()? } else { None };
        Ok(branch.map(|branch| branch.graph().keep_event(event)).is_some())
    }
}

impl Lanes {
    #[cold]
    pub(in crate::memory) fn branch_of_raw(&self, stream: RawStream) -> Status<&'static Lane> {
        let (entered, origin) = (self.life.enter_beside_captures()?, self.unordered());
        entered
            .driver()
            .capture_of(stream)?
            .map_or(Ok(origin), |capture| origin.watched_branch(&entered, (capture, stream)))
    }

    /// The branch of a handle that may dangle. That is known if we hold the stream, or watch its capture.
    pub fn branch_of_handle(&self, stream: RawStream) -> Option<&'static Lane> {
        match self.holding(stream) {
            Some(lane) => lane.branch_of_held().unwrap_or(Some(self.of_unknown_graphs())),
            None => self.captures.running_on(stream),
        }
    }
}

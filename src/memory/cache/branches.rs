//! Finding the branch that a stream's work goes to, and making one for a capture that is new. See Note: graphs.

use super::Cache;
use super::graphs::replace_gone_branches;
use crate::driver::{BesideCaptures, Capture, RawStream, Status};
use crate::error::{Error, Result};
use crate::memory::lane::Lane;
use crate::sync::Lock;

impl Cache {
    fn find_or_add_branch(
        &'static self,
        entered: &BesideCaptures,
        (capture, stream): (Capture, RawStream),
        origin: &'static Lane,
    ) -> Status<&'static Lane> {
        if let Some(branch) = self.captures.find(capture, stream) {
            return Ok(branch);
        }
        // Pending blocks keep the branches of gone graphs from being used again.
        self.settle_all();
        let add = || self.captures.find_or_add(entered, &self.lanes, (capture, stream), origin);
        let branch = add()?;
        if !branch.is(self.lanes.of_unknown_graphs()) {
            return Ok(branch);
        }
        // So do live blocks that such graphs used.
        for lane in self.lanes.all() {
            lane.arena.hold().all_users().for_each(|users| replace_gone_branches(users, lane));
        }
        add()
    }

    /// For the thread that is working on the stream.
    pub(super) fn watched_branch(
        &'static self,
        entered: &BesideCaptures,
        captured: (Capture, RawStream),
        origin: &'static Lane,
    ) -> Status<&'static Lane> {
        let branch = self.find_or_add_branch(entered, captured, origin)?;
        self.captures.watch(entered, &self.lanes, captured).map(|()| branch)
    }

    #[cold]
    pub(super) fn branch_of_raw(&'static self, stream: RawStream) -> Status<&'static Lane> {
        let (entered, origin) = (self.life.enter_beside_captures()?, self.lanes.unordered());
        match entered.driver().capture_of(stream)? {
            Some(capture) => self.watched_branch(&entered, (capture, stream), origin),
            None => Ok(origin),
        }
    }

    /// The branch of a handle that may dangle. That is known if we hold the stream, or watch its capture.
    pub fn branch_of_handle(&'static self, stream: RawStream) -> Option<&'static Lane> {
        match self.lanes.holding(stream) {
            Some(lane) => self.branch_of_held(lane).unwrap_or(Some(self.lanes.of_unknown_graphs())),
            None => self.captures.running_on(stream),
        }
    }

    fn branch_of_held(&'static self, lane: &'static Lane) -> Status<Option<&'static Lane>> {
        let entered = self.life.enter_beside_captures()?;
        let captured = lane.running_capture(&entered)?;
        captured.map(|captured| self.find_or_add_branch(&entered, captured, lane)).transpose()
    }

    pub(super) fn cache_of(&'static self, lane: &Lane) -> Option<&'static Self> {
        if lane.belongs_to(self.life) { Some(self) } else { (self.settings.cache_of)(lane.life()) }
    }

    /// The branch that work on a lane, of any context, goes to just now.
    #[cold]
    pub(super) fn ask_for_branch(&'static self, lane: &'static Lane) -> Status<Option<&'static Lane>> {
        if lane.is_branch() {
            return Ok(Some(lane));
        }
        if !lane.belongs_to(self.life) {
            return self.cache_of(lane).map_or(Ok(None), |cache| cache.ask_for_branch(lane));
        }
        if lane.handle() != RawStream::NULL {
            return self.branch_of_held(lane);
        }
        let branch = self.lanes.last_handle(lane).and_then(|stream| self.branch_of_handle(stream));
        if branch.is_none() {
            self.captures.clear_capture_hint(&self.lanes, lane);
        }
        Ok(branch)
    }

    /// The same for a call that cannot fail.
    fn branch_now(&'static self, lane: &'static Lane) -> Option<&'static Lane> {
        self.ask_for_branch(lane).unwrap_or(Some(self.lanes.of_unknown_graphs()))
    }

    /// For a lane that the caller is working on.
    #[inline]
    pub fn branch_for_work(&'static self, lane: &'static Lane) -> Option<&'static Lane> {
        if lane.work_may_concern_graph() { self.branch_now(lane) } else { None }
    }

    /// The lane that the caller's work on `lane` goes to: its branch in a capture, and else itself.
    #[inline(always)]
    pub fn lane_for_work(&'static self, lane: &'static Lane) -> Result<&'static Lane> {
        if lane.work_may_concern_graph() {
            self.known_branch(self.ask_for_branch(lane)?.unwrap_or(lane))
        } else {
            Ok(lane)
        }
    }

    /// Refuses a graph that has no lane of its own, as nothing would tell when its memory is free again.
    pub(super) fn known_branch(&self, lane: &'static Lane) -> Result<&'static Lane> {
        if lane.is(self.lanes.of_unknown_graphs()) {
            return Err(Error::state(
                "too many graphs: a context has room for about 6,000. Destroy some, and free what was allocated in them",
            ));
        }
        Ok(lane)
    }

    /// For a branch whose stream could not be identified: the capture that its handle is in now.
    pub fn later_branch_of(&'static self, branch: &Lane) -> Option<&'static Lane> {
        self.cache_of(branch)?.branch_of_handle(branch.unidentified_handle()?)
    }

    /// For any lane.
    #[inline]
    pub fn branch_of(&'static self, lane: &'static Lane) -> Option<&'static Lane> {
        if lane.may_concern_graph() { self.branch_now(lane) } else { None }
    }
}

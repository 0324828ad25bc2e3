//! The queued uses of one piece of memory, so that later uses can be ordered after them.
//!
//! A use is only a point, so noting one makes no driver call and keeps no stream alive. The limit is that of Note:
//! epochs: a stream that waits for a point also waits for what was queued between the point and its fence.

use super::{Lane, LanePoint};
use crate::driver::RawStream;
use crate::error::Result;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy)]
struct Use {
    point: LanePoint,
    access: Access,
}

impl Use {
    fn conflicts_with(&self, access: Access) -> bool {
        self.access == Access::Write || access == Access::Write
    }
}

/// Has at most one read and one write for each lane.
#[derive(Clone, Default)]
pub struct History(SmallVec<[Use; 1]>);

impl History {
    /// An allocation counts as a write, because earlier work on its stream may still use the block.
    #[inline]
    pub fn allocated_on(lane: &'static Lane) -> Self {
        if lane.is_branch() {
            return Self::default();
        }
        Self(SmallVec::from_buf([Use { point: lane.point(), access: Access::Write }]))
    }

    /// Has later work on `stream`, whose lane is `lane`, wait for the uses that conflict with `access`.
    ///
    /// A capture cannot wait for work outside it, so there the order is left to the program.
    pub fn order(&mut self, access: Access, lane: &'static Lane, stream: RawStream) -> Result<()> {
        self.0.retain(|earlier| !earlier.point.has_passed());
        let needs_wait =
            |earlier: &Use| earlier.conflicts_with(access) && !(lane.is_ordered() && earlier.point.lane.is(lane));
        if !self.0.iter().any(needs_wait) || lane.life.enter()?.driver().is_capturing(stream)? {
            return Ok(());
        }
        for earlier in self.0.iter().filter(|earlier| needs_wait(earlier)) {
            lane.follow(earlier.point, stream)?;
        }
        if access == Access::Write {
            // Whoever waits for this write then waits for the earlier uses too.
            self.0.clear();
            self.note(access, lane);
        }
        Ok(())
    }

    /// For work that has just been queued. That of a branch has only been captured.
    pub fn note(&mut self, access: Access, lane: &'static Lane) {
        if lane.is_branch() {
            return;
        }
        let is_superseded =
            |earlier: &Use| earlier.point.lane.is(lane) && (access == Access::Write || earlier.access == Access::Read);
        self.0.retain(|earlier| !is_superseded(earlier));
        self.0.push(Use { point: lane.point(), access });
    }

    /// For work that was ordered, and has run.
    pub fn note_finished(&mut self, access: Access) {
        self.0.retain(|earlier| !earlier.conflicts_with(access));
    }

    /// Keeps work that is queued from now on out of the waits for these uses.
    pub fn fence(&self) {
        for earlier in &self.0 {
            earlier.point.fence();
        }
    }

    /// Waits on the host for the uses that conflict with `access`.
    pub fn wait(&self, access: Access) -> Result<()> {
        for Use { point, .. } in self.0.iter().filter(|earlier| earlier.conflicts_with(access)) {
            if !point.wait() {
                point.lane.wait_for_context()?;
            }
        }
        Ok(())
    }
}
